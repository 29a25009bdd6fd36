/* SPDX-License-Identifier: LGPL-2.1-or-later
 * memory:DMABuf. Its users have no semaphores, so the CPU does the waiting.
 */
#include <gst/allocators/gstdmabuf.h>
#include <unistd.h>

#include "caps.h"
#include "input.h"

/* The most that the importers of AMD, Intel and NVIDIA ask of rows */
#define ROW_ALIGNMENT 256

typedef struct {
  VkfTwin parent;
  gint fd; /* while there is a storage */
} Twin;

static gboolean
suits (const VkfDevice *device)
{
  return device->adapter.sharing.buffers[VKF_HANDLE_DMABUF].imports;
}

static gboolean
share_twin (VkfTwin *twin, gsize size, GError **error)
{
  VkfExport export;

  if (!vkf_twin_export (twin, VKF_HANDLE_DMABUF, size, &export, error))
    return FALSE;
  *(Twin *) twin = (Twin){ *twin, export.fd };
  return TRUE;
}

static void
close_twin (VkfTwin *twin)
{
  if (twin->storage)
    close (((Twin *) twin)->fd);
}

static gboolean
reclaim_twin (VkfTwin *twin, GError **error)
{
  return vkf_dmabuf_wait (((Twin *) twin)->fd, TRUE, error);
}

static gboolean
lay_out (GstObject *context, VkfFrameInfo *info, GError **error)
{
  return vkf_frame_info_align_rows (info, ROW_ALIGNMENT, error);
}

static gboolean
wrap (VkfTwin *twin, const VkfFrameInfo *info, GstMiniObject *common, GstBuffer *buffer,
    GError **error)
{
  g_autoptr (GstAllocator) allocator = gst_dmabuf_allocator_new ();
  GstVideoInfo video = vkf_frame_info_to_video (info);
  GstMemory *memory = gst_dmabuf_allocator_alloc_with_flags (
      allocator, ((Twin *) twin)->fd, video.size, GST_FD_MEMORY_FLAG_DONT_CLOSE);

  vkf_twin_attach (twin, memory, TRUE);
  gst_buffer_append_memory (buffer, memory);
  gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, info->format.video_format,
      (guint) video.width, (guint) video.height, (guint) info->format.n_planes, video.offset,
      video.stride);
  return TRUE;
}

static gboolean
hand_over (VkfTwin *twin, GstBuffer *buffer, GstMemory *memory, GError **error)
{
  return vkf_storage_wait (twin->storage, error);
}

static gboolean
passes_through (const GstCaps *caps)
{
  return vkf_dmabuf_get_modifier (caps) == VKF_MODIFIER_LINEAR;
}

const VkfKind vkf_dmabuf_kind = {
  .flag = VKF_MEMORY_DMABUF,
  .feature = GST_CAPS_FEATURE_MEMORY_DMABUF,
  .suits = suits,
  .dress = vkf_dmabuf_dress,
  .undress = vkf_dmabuf_undress,
  .passes_through = passes_through,
  .read = vkf_dmabuf_read,
  .twin_size = sizeof (Twin),
  .share_twin = share_twin,
  .close_twin = close_twin,
  .reclaim_twin = reclaim_twin,
  .best_output_route = VKF_ROUTE_SHARED,
  .lay_out = lay_out,
  .wrap = wrap,
  .hand_over = hand_over,
};
