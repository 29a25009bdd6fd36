/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Converts caps to VkfFrameInfo and back to tensor dimensions, and reads GstVideoCropMeta.
 */
#pragma once

#include "info.h"
#include "tensor-caps.h"

/* Fails unless `name`, which may be NULL, is a supported video format. */
gboolean vkf_check_video_format (const gchar *name, GError **error);

/* `structure` is fixed video or tensor caps. Tensor caps do not say NCHW or NHWC; `layout` does. */
gboolean vkf_frame_info_from_structure (
    VkfFrameInfo *info, const GstStructure *structure, VkfTensorLayout layout, GError **error);

gboolean vkf_frame_info_from_tensors (
    VkfFrameInfo *info, const VkfTensorSet *set, VkfTensorLayout layout, GError **error);
/* Describes tensors of any shape; see VkfFrameInfo.is_flat. */
gboolean vkf_frame_info_from_flat_tensors (
    VkfFrameInfo *info, const VkfTensorSet *set, GError **error);
void vkf_frame_info_to_tensors (const VkfFrameInfo *info, VkfTensorSet *set);

/* The contents of a buffer's GstVideoCropMeta; all zero if the buffer has none */
typedef struct {
  gint frame_size[2]; /* the uncropped size from GstVideoMeta, or 0 for the size in the caps */
  VkfRect visible;
} VkfBufferCrop;

VkfBufferCrop vkf_buffer_read_crop (GstBuffer *buffer, const VkfFrameInfo *info);

/* Returns the name of the caps field that has the extent along `axis`. */
static inline const gchar *
vkf_extent_field (gint axis)
{
  return axis == VKF_X ? "width" : "height";
}
