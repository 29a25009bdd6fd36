/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Records and submits copies between images and a buffer in a GstVulkanOperation, which waits for
 * the images' timeline semaphores and keeps track of their layouts.
 */
#include "copy.h"

#define refuse(error, ...) vkf_refuse (error, VKF_ERROR_READ, __VA_ARGS__)

/* The VkFormats of GStreamer's images. All multi-planar ones among them are 4:2:0. */
static const struct {
  VkFormat format;
  gint texel_bytes[VKF_MAX_COMPONENTS]; /* for each plane */
} image_formats[] = {
  { VK_FORMAT_R8_UNORM, { 1 } },
  { VK_FORMAT_R8G8_UNORM, { 2 } },
  { VK_FORMAT_R16_UNORM, { 2 } },
  { VK_FORMAT_R10X6_UNORM_PACK16, { 2 } },
  { VK_FORMAT_R16G16_UNORM, { 4 } },
  { VK_FORMAT_R10X6G10X6_UNORM_2PACK16, { 4 } },
  { VK_FORMAT_R8G8B8A8_UNORM, { 4 } },
  { VK_FORMAT_R8G8B8A8_SRGB, { 4 } },
  { VK_FORMAT_B8G8R8A8_UNORM, { 4 } },
  { VK_FORMAT_B8G8R8A8_SRGB, { 4 } },
  { VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, { 1, 2 } },
  { VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM, { 1, 1, 1 } },
  { VK_FORMAT_G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, { 2, 4 } },
};

/* Guards the barrier state in GstVulkanImageMemory, which the branches of a tee share. */
G_LOCK_DEFINE_STATIC (barriers);

static gint
get_texel_bytes (VkFormat format, gint plane)
{
  for (gsize i = 0; i < G_N_ELEMENTS (image_formats); i++)
    if (image_formats[i].format == format)
      return image_formats[i].texel_bytes[plane];
  return 0;
}

static gint
get_pixel_stride (GstVideoFormat format, gint plane)
{
  const GstVideoFormatInfo *info = gst_video_format_get_info (format);
  gint components[GST_VIDEO_MAX_COMPONENTS];

  gst_video_format_info_component (info, (guint) plane, components);
  return GST_VIDEO_FORMAT_INFO_PSTRIDE (info, components[0]);
}

static GstVulkanImageMemory *
peek_image (GstBuffer *images, gint plane)
{
  return (GstVulkanImageMemory *) gst_buffer_peek_memory (
      images, MIN ((guint) plane, gst_buffer_n_memory (images) - 1));
}

static gboolean
describe_region (GstBuffer *images, const VkfFrameInfo *info, gint plane, VkBufferImageCopy *region,
    GError **error)
{
  const VkImageCreateInfo *image = &peek_image (images, plane)->create_info;
  gboolean is_multi_planar = get_texel_bytes (image->format, 1) > 0;
  gint texel_bytes = get_pixel_stride (info->format.video_format, plane);
  guint32 subsampling = is_multi_planar && plane > 0 ? 2 : 1;

  *region = (VkBufferImageCopy){
    .bufferOffset = info->layout.offset[plane],
    .bufferRowLength = (guint32) (info->layout.stride[plane] / texel_bytes),
    .imageSubresource.aspectMask =
        is_multi_planar ? VK_IMAGE_ASPECT_PLANE_0_BIT << plane : VK_IMAGE_ASPECT_COLOR_BIT,
    .imageSubresource.layerCount = 1,
    .imageExtent = { (guint32) vkf_frame_info_row_bytes (info, plane) / (guint32) texel_bytes,
        (guint32) vkf_frame_info_plane_rows (info, plane), 1 },
  };
  if (gst_buffer_n_memory (images) != (guint) (is_multi_planar ? 1 : info->format.n_planes) ||
      get_texel_bytes (image->format, is_multi_planar ? plane : 0) != texel_bytes)
    return refuse (error, "%u Vulkan images of VkFormat %d cannot hold the planes of %s",
        gst_buffer_n_memory (images), image->format, info->format.name);
  if (image->extent.width / subsampling < region->imageExtent.width ||
      image->extent.height / subsampling < region->imageExtent.height)
    return refuse (error, "A Vulkan image of %ux%u is too small for plane %d of %s at %dx%d",
        image->extent.width, image->extent.height, plane, info->format.name, info->size[VKF_X],
        info->size[VKF_Y]);
  return TRUE;
}

static gboolean
check_images (GstBuffer *images, const GstVulkanQueue *queue, gboolean writes, GError **error)
{
  for (guint i = 0; i < gst_buffer_n_memory (images); i++) {
    const GstVulkanImageMemory *image = peek_image (images, (gint) i);

    if (!gst_is_vulkan_image_memory ((GstMemory *) image) || image->device != queue->device)
      return refuse (error, "The planes are not all Vulkan images of one device");
    if (!(image->usage &
            (writes ? VK_IMAGE_USAGE_TRANSFER_DST_BIT : VK_IMAGE_USAGE_TRANSFER_SRC_BIT)))
      return refuse (
          error, "A Vulkan image lacks VK_IMAGE_USAGE_TRANSFER_%s_BIT", writes ? "DST" : "SRC");
  }
  return TRUE;
}

/* Orders all work before this barrier ahead of all work after it. If the buffer is imported, also
 * acquires it from the device that exported it, or releases it. */
static void
record_buffer_barrier (VkCommandBuffer commands, const GstVulkanQueue *queue,
    const VkfGpuBuffer *buffer, gboolean acquires)
{
  const VkAccessFlags all = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  const VkMemoryBarrier memory = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
    VK_ACCESS_MEMORY_WRITE_BIT, all };
  const VkBufferMemoryBarrier ownership =
      vkf_gpu_buffer_describe_transfer (buffer, queue->family, acquires);

  vkCmdPipelineBarrier (commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
      VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory,
      vkf_gpu_buffer_is_shared (buffer) ? 1 : 0, &ownership, 0, NULL);
}

/* libgstvulkan creates images for concurrent use by all queues, so no ownership is transferred. */
static void
record_image_barriers (
    VkCommandBuffer commands, GstBuffer *images, VkAccessFlags access, VkImageLayout layout)
{
  for (guint i = 0; i < gst_buffer_n_memory (images); i++) {
    const GstVulkanImageMemory *image = peek_image (images, (gint) i);
    const VkImageMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = access,
      .oldLayout = image->barrier.image_layout,
      .newLayout = layout,
      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .image = image->image,
      .subresourceRange = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 },
    };

    vkCmdPipelineBarrier (commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
        VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
  }
}

static gboolean
submit (GstVulkanOperation *operation, const GstVulkanQueue *queue, gboolean writes,
    GstBuffer *images, const VkfLinearFrame *linear, const VkBufferImageCopy *regions,
    GError **error)
{
  VkAccessFlags access = writes ? VK_ACCESS_TRANSFER_WRITE_BIT : VK_ACCESS_TRANSFER_READ_BIT;
  VkImageLayout layout =
      writes ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  VkBuffer buffer = linear->buffer->handle;
  VkCommandBuffer commands;

  if (!gst_vulkan_operation_begin (operation, error))
    return FALSE;
  commands = operation->cmd_buf->cmd;
  record_buffer_barrier (commands, queue, linear->buffer, TRUE);
  record_image_barriers (commands, images, access, layout);
  for (gint plane = 0; plane < linear->info->format.n_planes; plane++) {
    VkImage image = peek_image (images, plane)->image;

    if (writes)
      vkCmdCopyBufferToImage (commands, buffer, image, layout, 1, &regions[plane]);
    else
      vkCmdCopyImageToBuffer (commands, image, layout, buffer, 1, &regions[plane]);
  }
  record_buffer_barrier (commands, queue, linear->buffer, FALSE);

  gst_vulkan_operation_add_dependency_frame (
      operation, images, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  gst_vulkan_operation_update_frame (
      operation, images, VK_PIPELINE_STAGE_TRANSFER_BIT, access, layout, NULL);
  return gst_vulkan_operation_end (operation, error);
}

gboolean
vkf_vulkan_copy (GstVulkanOperation *operation, GstVulkanQueue *queue, VkfCopyDirection direction,
    GstBuffer *images, const VkfLinearFrame *linear, GError **error)
{
  gboolean writes = direction == VKF_BUFFER_TO_IMAGES, is_submitted;
  VkBufferImageCopy regions[VKF_MAX_COMPONENTS];
  g_autoptr (GError) cause = NULL;

  if (!check_images (images, queue, writes, error))
    return FALSE;
  for (gint plane = 0; plane < linear->info->format.n_planes; plane++)
    if (!describe_region (images, linear->info, plane, &regions[plane], error))
      return FALSE;

  G_LOCK (barriers);
  is_submitted = submit (operation, queue, writes, images, linear, regions, &cause);
  G_UNLOCK (barriers);
  if (is_submitted)
    return TRUE;
  gst_vulkan_operation_reset (operation);
  /* The code of a GST_VULKAN_ERROR is a VkResult. */
  return vkf_check_result (cause->code < 0 ? cause->code : VK_ERROR_UNKNOWN,
      "The copy of a Vulkan image", VKF_HERE, error);
}
