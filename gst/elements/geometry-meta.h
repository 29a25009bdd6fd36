/* SPDX-License-Identifier: LGPL-2.1-or-later
 * GstVkfGeometryMeta: where a rectangle of the first frame lies in this one.
 *
 * Buffers are borrowed, and any thread that may write `dst` may call these.
 */
#pragma once

#include <gst/gst.h>

#include "plan/geometry.h"

#define VKF_GEOMETRY_META "GstVkfGeometryMeta"

void vkf_geometry_meta_register (void);

/* Continues the meta of `src` through `geometry`. If there is none, `begin` begins one. */
void vkf_geometry_meta_map (
    GstBuffer *dst, GstBuffer *src, const VkfGeometry *geometry, gboolean begin);
