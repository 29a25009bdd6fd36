/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes the planes of a frame in a dma-buf, to Vulkan and to GStreamer.
 */
#pragma once

#include "gpu/image.h"
#include "interop/shared-buffer.h"

/* Returns the shape of a plane's image, with an offset and a stride of 0. */
VkfImageShape vkf_dmabuf_describe_plane (const VkfFrameInfo *info, gint plane, guint64 modifier);

/* Appends the dma-buf `fd`, which belongs to `shared`, and a GstVideoMeta with the layout of `info`
 * to `buffer`. Takes ownership of `shared`. */
void vkf_dmabuf_wrap (
    VkfSharedBuffer *shared, gint fd, const VkfFrameInfo *info, GstBuffer *buffer);
