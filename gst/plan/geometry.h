/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Where a part of the input lies in the output. These are plain values.
 */
#pragma once

#include "format/rect.h"

typedef enum {
  VKF_ANCHOR_CENTER,
  VKF_ANCHOR_TOP_LEFT
} VkfAnchor;

/* `src` of the input is shown in `dst` of the output. */
typedef struct {
  VkfRect src;
  VkfRect dst;
} VkfGeometry;

typedef struct {
  gint size[2];
  VkfFraction pixel_aspect;
} VkfPictureSize;

/* `crop` counts from the corner of `whole`, and is cut to it; a size of 0 reaches to the edge.
 * FALSE if nothing is left. */
gboolean vkf_crop_rect (VkfRect whole, VkfRect crop, VkfRect *part);

/* The length in `direction` that gives `out`, with its other length and pixels, the input's shape
 */
gdouble vkf_fitting_length (const VkfPictureSize *in, const VkfPictureSize *out, gint direction);

/* The largest rectangle of the input's shape that fits the output. Its origin is a multiple of
 * 1 << subsampling. */
VkfRect vkf_letterbox (const VkfPictureSize *in, const VkfPictureSize *out,
    const gint subsampling[2], VkfAnchor anchor);

/* A position counts pixels from the frame's edge. */
gdouble vkf_geometry_to_output (const VkfGeometry *geometry, gint direction, gdouble position);
gdouble vkf_geometry_to_input (const VkfGeometry *geometry, gint direction, gdouble position);
/* Cuts an input rectangle to the part that is shown and maps that; FALSE if none is. */
gboolean vkf_geometry_map_rect (const VkfGeometry *geometry, VkfRect *rect);
