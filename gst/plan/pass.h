/* SPDX-License-Identifier: LGPL-2.1-or-later
 * One dispatch, worked out in full: kernel, specialisation, constants and tables.
 */
#pragma once

#include "color/conversion.h"
#include "taps.h"

typedef enum {
  VKF_ROUNDING_NEAREST,
  VKF_ROUNDING_TOWARD_ZERO,
  VKF_ROUNDING_UP
} VkfRounding;

/* What a planner wants done */
typedef struct {
  VkfFrameInfo src, dst;
  VkfConversion conversion;
  VkfRounding rounding;
  gint n_upright, n_transposed; /* variants in one dispatch */
  VkfTaps *taps[VKF_N_VARIANTS][VKF_N_PAIRS][2]; /* owned; by the output's direction */
} VkfRecipe;

void vkf_recipe_init (VkfRecipe *recipe, const VkfFrameInfo *src, const VkfFrameInfo *dst);
void vkf_recipe_clear (VkfRecipe *recipe);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VkfRecipe, vkf_recipe_clear)

/* Whether the destination's grid pair / 2 needs anything from the source's grid pair % 2 */
gboolean vkf_recipe_uses_pair (const VkfRecipe *recipe, gint pair);
gint vkf_recipe_max_taps (const VkfRecipe *recipe, gint direction);

typedef struct {
  gint kernel; /* VKF_KERNEL_* */
  gint32 specs[VKF_N_SPECS];
  VkfConstants constants;
  GArray *tables; /* of gint32 */

  VkfFrameInfo src, dst;
  guint64 taps_per_pixel; /* a measure of its time */
  gboolean reads_whole_words; /* adjacent ones, and each about once */
  gboolean writes_whole_words; /* adjacent ones, even without staging */
  gint staged_layers; /* 0 if its stores cannot be staged, or need not be */
  gint margin; /* pixels that workgroups cover beyond the width */
  gint line_quads[VKF_N_PAIRS]; /* the most that a tile of VKF_KERNEL_SCALE reads from a row */
} VkfPass;

VkfPass *vkf_pass_new (gint kernel, const VkfRecipe *recipe, GError **error);
void vkf_pass_free (VkfPass *pass);
