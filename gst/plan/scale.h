/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Plans the passes that scale a picture.
 */
#pragma once

#include "filter.h"
#include "geometry.h"
#include "pass.h"

typedef struct {
  VkfFilter filter;
  VkfRounding rounding;
  gboolean gamma_decode;
  gboolean premultiply;
} VkfScaling;

/* Returns VkfPasses, of which each reads what the one before it wrote. Most jobs need one. */
GPtrArray *vkf_plan_scale (const VkfFrameInfo *src, const VkfFrameInfo *dst,
    const VkfGeometry *geometry, gboolean interlaced, const VkfScaling *scaling,
    const VkfBorder *border, GError **error);
