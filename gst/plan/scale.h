/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Plans the passes that scale a picture.
 *
 * It keeps no state, so any thread may call it. Arguments are borrowed.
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

/* The geometry counts pixels of the frames, also for fields. There is one pass, or two where the
 * source must first be turned into linear or premultiplied light. The caller frees the array. */
GPtrArray *vkf_plan_scale (const VkfPictures *pictures, const VkfGeometry *geometry,
    const VkfScaling *scaling, const VkfBorder *border, GError **error);
