/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Derives the image shapes and the GstVideoMeta of a frame in a dma-buf.
 */
#include "planes.h"

#include <gst/allocators/gstdmabuf.h>

#include "interop/support.h"

VkfImageShape
vkf_dmabuf_describe_plane (const VkfFrameInfo *info, gint plane, guint64 modifier)
{
  gint n_samples = vkf_frame_info_pixel_stride (info, plane);
  gint sample_bytes = vkf_format_sample_size (&info->format);

  return (VkfImageShape){ modifier, 0, 0,
    { (gint) vkf_frame_info_row_bytes (info, plane) / (n_samples * sample_bytes),
        vkf_frame_info_plane_rows (info, plane) },
    n_samples, sample_bytes };
}

void
vkf_dmabuf_wrap (VkfSharedBuffer *shared, gint fd, const VkfFrameInfo *info, GstBuffer *buffer)
{
  g_autoptr (GstAllocator) allocator = gst_dmabuf_allocator_new ();
  GstVideoInfo video = vkf_frame_info_to_video (info);
  GstMemory *memory = gst_dmabuf_allocator_alloc_with_flags (
      allocator, fd, video.size, GST_FD_MEMORY_FLAG_DONT_CLOSE);

  vkf_shared_buffer_attach (shared, memory, TRUE);
  gst_buffer_append_memory (buffer, memory);
  gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, info->format.video_format,
      (guint) video.width, (guint) video.height, (guint) info->format.n_planes, video.offset,
      video.stride);
}
