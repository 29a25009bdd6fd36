/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The matrices between grey, RGB and YUV. They act on values in 0..1, with chroma around 0.
 *
 * It keeps no state, so any thread may call it. Arguments are borrowed.
 */
#pragma once

#include "format/info.h"

typedef struct {
  gdouble at[3][3]; /* row, column */
} VkfMatrix;

VkfMatrix vkf_matrix_to_rgb (const VkfFrameInfo *info);
VkfMatrix vkf_matrix_from_rgb (const VkfFrameInfo *info);
/* Entries that are 0 or 1 in theory are exactly so. */
VkfMatrix vkf_matrix_between (const VkfFrameInfo *src, const VkfFrameInfo *dst);

/* Between linear RGBs, taking white to white. FALSE if they are the same. */
gboolean vkf_matrix_between_primaries (
    GstVideoColorPrimaries from, GstVideoColorPrimaries to, VkfMatrix *matrix);
/* What each adds to white's luminance of 1 */
void vkf_primaries_get_luminance (GstVideoColorPrimaries primaries, gdouble luminance[3]);
