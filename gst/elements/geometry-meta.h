/* SPDX-License-Identifier: LGPL-2.1-or-later
 * GstVkfGeometryMeta: where a rectangle of the first frame lies in this one.
 *
 * Buffers are borrowed, and any thread that may write `dst` may call these.
 */
#pragma once

#include <gst/gst.h>

#include "plan/geometry.h"

#define VKF_GEOMETRY_META "GstVkfGeometryMeta"

/* What the meta says: a rectangle of the first frame is turned, and fills one of this frame. */
typedef struct {
  VkfArea source;
  VkfRect dest;
  VkfTurn turn;
} VkfPlacement;

/* FALSE if the buffer has no such meta */
gboolean vkf_placement_read (VkfPlacement *placement, GstBuffer *buffer);
void vkf_placement_write (const VkfPlacement *placement, GstStructure *fields);
/* Sets `value`, which has the right type, to the n-th of the fields that it writes. */
void vkf_placement_get_value (const VkfPlacement *placement, guint n, GValue *value);
/* `before` is NULL where the geometry's input is the first frame. */
VkfPlacement vkf_placement_continue (const VkfPlacement *before, const VkfGeometry *geometry);

void vkf_geometry_meta_register (void);
void vkf_geometry_meta_add (GstBuffer *buffer, const VkfPlacement *placement);

/* Continues the meta of `src` through `geometry`. If there is none, `begin` begins one. */
void vkf_geometry_meta_map (
    GstBuffer *dst, GstBuffer *src, const VkfGeometry *geometry, gboolean begin);
