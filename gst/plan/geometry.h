/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Where a part of the input lies in the output.
 */
#pragma once

#include "caps/size.h"

typedef enum {
  VKF_ANCHOR_CENTER,
  VKF_ANCHOR_TOP_LEFT
} VkfAnchor;

typedef struct {
  VkfRect src;
  VkfRect dst;
} VkfGeometry;

/* `crop` counts from the corner of `visible`, and its size 0 reaches to the edge. */
gboolean vkf_crop_region (VkfRect visible, VkfRect crop, VkfRect *region, GError **error);

/* The largest rectangle of the input's shape that fits the output */
VkfRect vkf_letterbox (const VkfPictureSize *in, const VkfPictureSize *out,
    const gint subsampling[2], VkfAnchor anchor);

gdouble vkf_geometry_to_output (const VkfGeometry *geometry, gint direction, gdouble position);
gdouble vkf_geometry_to_input (const VkfGeometry *geometry, gint direction, gdouble position);
/* Cuts an input rectangle to the part that is shown and maps that; FALSE if none is. */
gboolean vkf_geometry_map_rect (const VkfGeometry *geometry, VkfRect *rect);
