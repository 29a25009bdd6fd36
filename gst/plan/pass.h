/* SPDX-License-Identifier: LGPL-2.1-or-later
 * What a planner wants done: one picture is read, filtered by taps, converted and written.
 *
 * A pass says nothing of kernels or devices; gst/exec turns it into a dispatch. It has one owner,
 * and is never shared between threads.
 */
#pragma once

#include "color/constant.h"
#include "color/conversion.h"
#include "taps.h"

typedef enum {
  VKF_ROUNDING_NEAREST,
  VKF_ROUNDING_TOWARD_ZERO,
  VKF_ROUNDING_UP
} VkfRounding;

typedef struct {
  VkfFrameInfo src, dst; /* whole frames, or a field of each */
  VkfConversion conversion;
  VkfConstantColor constant; /* what taps outside the source see */
  VkfRounding rounding;
  gboolean is_filter; /* its taps come from a scaling method, so neighbours may share many */
  gint n_upright, n_transposed; /* variants that it reads or writes at once */
  VkfTaps *taps[VKF_N_VARIANTS][VKF_N_PAIRS][2]; /* owned, or NULL; by the output's direction */
} VkfPass;

/* It converts, and has no taps yet. */
VkfPass *vkf_pass_new (const VkfFrameInfo *src, const VkfFrameInfo *dst);
void vkf_pass_free (VkfPass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfPass, vkf_pass_free)

/* An array that owns passes, of which each reads what the one before it wrote */
GPtrArray *vkf_passes_new (void);

/* One bit for each source component that a grid of the destination needs */
guint vkf_pass_needs (const VkfPass *pass, gint dst_grid);
/* Whether the destination's grid pair / 2 needs anything from the source's grid pair % 2 */
gboolean vkf_pass_uses_pair (const VkfPass *pass, gint pair);
gint vkf_pass_max_taps (const VkfPass *pass, gint direction);
gboolean vkf_pass_any_taps (const VkfPass *pass, gboolean (*test) (const VkfTaps *));

/* Which picture is made from which. The frames are borrowed. */
typedef struct {
  const VkfFrameInfo *src, *dst;
  VkfField src_field, dst_field;
} VkfPictures;

/* A pass between them, for showing `region` of the source frame */
VkfPass *vkf_pass_new_for_pictures (const VkfPictures *pictures, VkfRect region);
