/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Carries a frame's metas to its output, through any change of geometry.
 *
 * Buffers are borrowed, and any thread that may write `dst` may call these.
 */
#pragma once

#include <gst/gst.h>

#include "plan/geometry.h"

typedef struct {
  VkfGeometry geometry;
  gint in_size[2], out_size[2];
  gboolean keeps_colors;
} VkfMetaMapping;

/* Attaches GstVkfGeometryMeta if `src` has one, or with `announce` if the picture moves. */
void vkf_metas_map (
    GstBuffer *dst, GstBuffer *src, const VkfMetaMapping *mapping, gboolean announce);
/* All that does not describe memory, unchanged */
void vkf_metas_copy (GstBuffer *dst, GstBuffer *src);
/* For one of several buffers that show parts of a frame: nothing that depends on position */
void vkf_metas_copy_to_part (GstBuffer *dst, GstBuffer *src);
/* The same for a buffer that shows some of a frame's regions */
void vkf_metas_copy_to_region (GstBuffer *dst, GstBuffer *src);
