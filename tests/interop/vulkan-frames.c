/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Copies test frames to and from Vulkan images. Like Vulkan's decoders and encoders, it relies on
 * the layout and the semaphore that GstVulkanImageMemory records. */
#include "vulkan-frames.h"

#define ALL VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
#define ANY_ACCESS (VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT)

GstVulkanDevice *
vulkan_device_open (void)
{
  g_autoptr (GstVulkanInstance) instance = gst_vulkan_instance_new ();

  fail_unless (gst_vulkan_instance_open (instance, NULL));
  return gst_vulkan_instance_create_device (instance, NULL);
}

GstBuffer *
vulkan_image_new (
    GstVulkanDevice *device, VkFormat format, guint width, guint height, VkImageUsageFlags usage)
{
  GstMemory *image = gst_vulkan_image_memory_alloc (device, format, width, height,
      VK_IMAGE_TILING_OPTIMAL, usage, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  GstBuffer *buffer = gst_buffer_new ();

  fail_unless (image != NULL, "cannot make an image of VkFormat %d", format);
  gst_buffer_append_memory (buffer, image);
  return buffer;
}

static GstVulkanImageMemory *
peek_image (GstBuffer *images, guint n)
{
  return (GstVulkanImageMemory *) gst_buffer_peek_memory (images, n);
}

static void
record_barriers (VkCommandBuffer commands, GstBuffer *images)
{
  for (guint i = 0; i < gst_buffer_n_memory (images); i++) {
    const VkImageMemoryBarrier barrier = { VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, NULL, 0,
      ANY_ACCESS, peek_image (images, i)->barrier.image_layout, VK_IMAGE_LAYOUT_GENERAL,
      VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED, peek_image (images, i)->image,
      { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 } };

    vkCmdPipelineBarrier (commands, ALL, ALL, 0, 0, NULL, 0, NULL, 1, &barrier);
  }
}

/* `linear` has GStreamer's default layout for `info`. */
static void
copy_frame (GstBuffer *images, GstMemory *linear, const GstVideoInfo *info, gboolean writes)
{
  g_autoptr (GstVulkanQueue) queue =
      gst_vulkan_device_select_queue (peek_image (images, 0)->device, VK_QUEUE_GRAPHICS_BIT);
  g_autoptr (GstVulkanCommandPool) pool = gst_vulkan_queue_create_command_pool (queue, NULL);
  g_autoptr (GstVulkanOperation) operation = gst_vulkan_operation_new (pool);
  gboolean is_multi_planar = gst_buffer_n_memory (images) < GST_VIDEO_INFO_N_PLANES (info);
  VkBuffer buffer = ((GstVulkanBufferMemory *) linear)->buffer;

  fail_unless (gst_vulkan_operation_begin (operation, NULL));
  record_barriers (operation->cmd_buf->cmd, images);
  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES (info); p++) {
    VkImage image = peek_image (images, is_multi_planar ? 0 : p)->image;
    const VkBufferImageCopy region = { info->offset[p],
      info->stride[p] / GST_VIDEO_INFO_COMP_PSTRIDE (info, p), 0,
      { is_multi_planar ? VK_IMAGE_ASPECT_PLANE_0_BIT << p : VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1 },
      { 0 }, { GST_VIDEO_INFO_COMP_WIDTH (info, p), GST_VIDEO_INFO_COMP_HEIGHT (info, p), 1 } };

    if (writes)
      vkCmdCopyBufferToImage (
          operation->cmd_buf->cmd, buffer, image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    else
      vkCmdCopyImageToBuffer (
          operation->cmd_buf->cmd, image, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &region);
  }
  gst_vulkan_operation_add_dependency_frame (operation, images, ALL, ALL);
  gst_vulkan_operation_update_frame (
      operation, images, ALL, ANY_ACCESS, VK_IMAGE_LAYOUT_GENERAL, NULL);
  fail_unless (gst_vulkan_operation_end (operation, NULL));
  fail_unless (gst_vulkan_operation_wait (operation));
}

static GstBuffer *
new_linear (GstBuffer *images, const TestFrame *frame, GstVideoInfo *info)
{
  GstBuffer *linear = gst_buffer_new ();

  gst_video_info_set_format (info, frame->format->video->format, frame->width, frame->height);
  gst_buffer_append_memory (linear,
      gst_vulkan_buffer_memory_alloc (peek_image (images, 0)->device, info->size,
          VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
          VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT));
  gst_buffer_add_video_meta (
      linear, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT (info), frame->width, frame->height);
  return linear;
}

void
vulkan_frame_write (GstBuffer *images, const TestFrame *frame)
{
  g_autoptr (GstBuffer) pixels = test_frame_to_buffer (frame, NULL);
  GstVideoInfo info;
  g_autoptr (GstBuffer) linear = new_linear (images, frame, &info);
  GstMapInfo map;

  fail_unless (gst_buffer_map (linear, &map, GST_MAP_WRITE));
  gst_buffer_extract (pixels, 0, map.data, info.size);
  gst_buffer_unmap (linear, &map);
  copy_frame (images, gst_buffer_peek_memory (linear, 0), &info, TRUE);
}

GstBuffer *
vulkan_frame_read (GstBuffer *images, const TestFrame *frame)
{
  GstVideoInfo info;
  GstBuffer *linear;

  if (!gst_is_vulkan_image_memory (gst_buffer_peek_memory (images, 0)))
    return gst_buffer_ref (images);
  linear = new_linear (images, frame, &info);
  copy_frame (images, gst_buffer_peek_memory (linear, 0), &info, FALSE);
  return linear;
}
