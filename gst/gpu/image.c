/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Imports a plane of a dma-buf as a VkImage with a DRM format modifier, and copies its pixels.
 */
#include "image.h"

#include "external.h"

struct VkfImage {
  VkfDevice *device;
  VkfImageShape shape;
  VkImage handle;
  VkDeviceMemory memory;
};

static gboolean
is_importable (
    const VkfPhysicalDevice *physical, VkFormat format, guint64 modifier, const gint size[2])
{
  for (guint i = 0; format && i < physical->external.n_modifiers; i++)
    if (physical->external.modifiers[i] == modifier)
      return vkf_can_import_image (physical->handle, format, modifier, size);
  return FALSE;
}

/* `tiling` is the struct of the pNext chain that names the shape's modifier. */
static gboolean
create_image (const VkfDevice *device, const VkfImageShape *shape, gint width, gconstpointer tiling,
    VkImage *image, GError **error)
{
  const VkExternalMemoryImageCreateInfo external_info = {
    VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, tiling,
    vkf_handle_to_vulkan (VKF_HANDLE_DMABUF)
  };
  const VkImageCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
    .pNext = &external_info,
    .imageType = VK_IMAGE_TYPE_2D,
    .format = vkf_plane_format (shape->n_samples, shape->sample_bytes),
    .extent = { (guint32) width, (guint32) shape->size[1], 1 },
    .mipLevels = 1,
    .arrayLayers = 1,
    .samples = VK_SAMPLE_COUNT_1_BIT,
    .tiling = VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT,
    .usage = VKF_IMAGE_USAGE,
  };

  if (!is_importable (
          &device->physical, info.format, shape->modifier, (gint[]){ width, shape->size[1] }))
    return vkf_refuse (error, VKF_ERROR_FAILED,
        "%s cannot import a plane of %dx%d with the modifier 0x%016" G_GINT64_MODIFIER "x",
        vkf_device_get_name (device), shape->size[0], shape->size[1], shape->modifier);
  return VKF_CALL (error, vkCreateImage, device->handle, &info, NULL, image);
}

gboolean
vkf_image_measure (
    VkfDevice *device, VkfImageShape *shape, guint64 *size, guint64 *alignment, GError **error)
{
  const uint64_t modifier = shape->modifier;
  const VkImageDrmFormatModifierListCreateInfoEXT tiling = {
    VK_STRUCTURE_TYPE_IMAGE_DRM_FORMAT_MODIFIER_LIST_CREATE_INFO_EXT, NULL, 1, &modifier
  };
  const VkImageSubresource plane = { VK_IMAGE_ASPECT_MEMORY_PLANE_0_BIT_EXT };
  VkMemoryRequirements requirements;
  VkSubresourceLayout layout;
  VkImage image;

  if (!create_image (device, shape, shape->size[0], &tiling, &image, error))
    return FALSE;
  vkGetImageSubresourceLayout (device->handle, image, &plane, &layout);
  vkGetImageMemoryRequirements (device->handle, image, &requirements);
  vkDestroyImage (device->handle, image, NULL);
  shape->stride = layout.rowPitch;
  *size = requirements.size;
  *alignment = requirements.alignment;
  return TRUE;
}

static gboolean
create_and_bind (VkfImage *self, gint fd, GError **error)
{
  const VkfImageShape *shape = &self->shape;
  const VkSubresourceLayout layout = { .offset = shape->offset, .rowPitch = shape->stride };
  const VkImageDrmFormatModifierExplicitCreateInfoEXT tiling = {
    .sType = VK_STRUCTURE_TYPE_IMAGE_DRM_FORMAT_MODIFIER_EXPLICIT_CREATE_INFO_EXT,
    .drmFormatModifier = shape->modifier,
    .drmFormatModifierPlaneCount = 1,
    .pPlaneLayouts = &layout,
  };
  /* RADV takes no other stride for a tiled image than the one that its width needs. A linear image
   * keeps its width, because its last row may end with the picture. */
  gint width = shape->modifier == VKF_MODIFIER_LINEAR
      ? shape->size[0]
      : (gint) shape->stride / (shape->n_samples * shape->sample_bytes);
  VkDevice device = self->device->handle;
  VkMemoryDedicatedAllocateInfo dedicated = { VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO };
  VkMemoryRequirements requirements;

  if (!create_image (self->device, shape, width, &tiling, &dedicated.image, error))
    return FALSE;
  self->handle = dedicated.image;

  vkGetImageMemoryRequirements (device, self->handle, &requirements);
  return vkf_dmabuf_import (
             self->device->heap, fd, &requirements, &dedicated, &self->memory, error) &&
      VKF_CALL (error, vkBindImageMemory, device, self->handle, self->memory, 0);
}

VkfImage *
vkf_image_import (VkfDevice *device, gint fd, const VkfImageShape *shape, GError **error)
{
  VkfImage *self = g_atomic_rc_box_new (VkfImage);

  *self = (VkfImage){ device, *shape };
  if (!create_and_bind (self, fd, error))
    g_clear_pointer (&self, vkf_image_unref);
  return self;
}

VkfImage *
vkf_image_ref (VkfImage *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
image_clear (gpointer data)
{
  VkfImage *self = data;

  vkDestroyImage (self->device->handle, self->handle, NULL);
  vkf_heap_free_memory (self->device->heap, self->memory);
}

void
vkf_image_unref (VkfImage *self)
{
  g_atomic_rc_box_release_full (self, image_clear);
}

/* Acquires the image from VK_QUEUE_FAMILY_FOREIGN_EXT for use in `layout`, or releases it. Its
 * layout outside is GENERAL, because a transition from UNDEFINED may discard the pixels. */
static void
transfer_ownership (const VkfImage *self, VkfJob *job, VkImageLayout layout, gboolean acquires)
{
  guint32 ours = self->device->physical.families[VKF_QUEUE_COMPUTE];
  const VkImageMemoryBarrier barrier = {
    .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
    .srcAccessMask = acquires ? 0 : VK_ACCESS_TRANSFER_WRITE_BIT,
    .dstAccessMask = acquires ? VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT : 0,
    .oldLayout = acquires ? VK_IMAGE_LAYOUT_GENERAL : layout,
    .newLayout = acquires ? layout : VK_IMAGE_LAYOUT_GENERAL,
    .srcQueueFamilyIndex = acquires ? VK_QUEUE_FAMILY_FOREIGN_EXT : ours,
    .dstQueueFamilyIndex = acquires ? ours : VK_QUEUE_FAMILY_FOREIGN_EXT,
    .image = self->handle,
    .subresourceRange = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 },
  };

  vkCmdPipelineBarrier (job->commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
      VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}

void
vkf_image_copy (VkfImage *self, VkfJob *job, VkfUse rows, gsize offset, gint stride)
{
  const VkfImageShape *shape = &self->shape;
  const VkImageLayout layout =
      rows.writes ? VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  const VkBufferImageCopy region = {
    .bufferOffset = offset,
    .bufferRowLength = (guint32) (stride / (shape->n_samples * shape->sample_bytes)),
    .imageSubresource = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1 },
    .imageExtent = { (guint32) shape->size[0], (guint32) shape->size[1], 1 },
  };

  if (!vkf_job_begin_transfer (job, &rows, 1))
    return;
  vkf_job_hold (job, vkf_image_ref (self), (GDestroyNotify) vkf_image_unref);
  transfer_ownership (self, job, layout, TRUE);
  if (rows.writes)
    vkCmdCopyImageToBuffer (job->commands, self->handle, layout, rows.buffer->handle, 1, &region);
  else
    vkCmdCopyBufferToImage (job->commands, rows.buffer->handle, self->handle, layout, 1, &region);
  transfer_ownership (self, job, layout, FALSE);
}
