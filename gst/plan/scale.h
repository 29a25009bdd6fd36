/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Plans the passes (filter steps; see pass.h) that scale a picture. The caller frees the results,
 * which are NULL on error. Geometries count frame rows, even if `pictures` are fields.
 */
#pragma once

#include "pass.h"

typedef struct {
  VkfFilter filter;
  VkfRounding rounding;
  gboolean gamma_decode; /* filter in linear light */
  gboolean premultiply;
  gboolean reads_clamped; /* the source's floats are within 0..1, which allows faster filtering */
} VkfScaling;

/* Returns VkfPasses: an optional conversion to linear light, the filter, and any letterbox
 * fills. */
GPtrArray *vkf_plan_scale (const VkfPictures *pictures, const VkfGeometry *geometry,
    const VkfScaling *scaling, const VkfBorder *border, GError **error);

/* Returns VkfPasses that scale a viewport (the part of the source that is shown) that changes per
 * frame. The last pass gets its geometry when it runs, and the GPU computes the weights. That
 * geometry may differ from `widest` only in the viewport, which may move or be smaller. */
GPtrArray *vkf_plan_zoom (const VkfPictures *pictures, const VkfGeometry *widest,
    const VkfScaling *scaling, const VkfBorder *border, GError **error);

/* Returns a pass that scales a region of one frame into each image of a batch, with shader-computed
 * weights. All regions have `orientation`. Of `scaling`, it uses `filter` and `premultiply`. */
VkfPass *vkf_plan_regions (const VkfPictures *pictures, VkfOrientation orientation,
    const VkfScaling *scaling, const VkfBorder *border, GError **error);
