/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Writes the storage buffer from which an image kernel gets its taps (source indices and weights).
 * shaders/lib/interface.h describes the layout of the buffer's tables.
 */
#pragma once

#include "interface.h"
#include "plan/pass.h"

typedef enum {
  VKF_TABLES_DEFAULT,
  /* Makes the first source columns monotonic, so a workgroup's end pixels bound all its reads. */
  VKF_TABLES_ORDERED,
  /* Omits the table of an axis whose outputs copy evenly spaced samples (see VKF_TAPS_FORMULA). */
  VKF_TABLES_OR_FORMULAS
} VkfTableStyle;

typedef struct {
  GArray *words; /* of gint32; the caller creates and frees the array */
  gint32 tap_modes; /* the value of VKF_SPEC_TAPS */
} VkfTables;

/* Appends the tables of `pass` and describes each in `axes`. Fails if they exceed the size that
 * every device can bind. */
gboolean vkf_tables_write (VkfTables *tables, VkfAxisTable *axes, const VkfPass *pass,
    VkfTableStyle style, GError **error);

/* Returns the first source index of each VkfTapRange; the caller frees the array. `ordered` lowers
 * indices to make them monotonic. Sets `count` to the taps per range, with zero-weight padding. */
gint *vkf_tables_find_starts (const VkfTaps *taps, gboolean ordered, gint *count);
