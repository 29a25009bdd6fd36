/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Answers the physical device queries about dma-bufs and DRM format modifiers for the test layer's
 * simulated devices. */
#include "layer.h"

#define DMA_BUF VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT
#define MAX_SIDE 16384

static const VkExternalMemoryProperties sharable = { VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT |
      VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT,
  DMA_BUF, DMA_BUF };

/* Like real drivers, this lists a modifier that needs a second memory plane (COMPRESSED), and one
 * that few formats support (RARE). */
static guint
list_modifiers (VkFormat format, VkDrmFormatModifierPropertiesEXT modifiers[4])
{
  const VkFormatFeatureFlags copy =
      VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;

  modifiers[0] = (VkDrmFormatModifierPropertiesEXT){ VKF_TEST_MODIFIER_LINEAR, 1, copy };
  modifiers[1] = (VkDrmFormatModifierPropertiesEXT){ VKF_TEST_MODIFIER_COMPRESSED, 2, copy };
  modifiers[2] = (VkDrmFormatModifierPropertiesEXT){ VKF_TEST_MODIFIER_TILED, 1, copy };
  modifiers[3] = (VkDrmFormatModifierPropertiesEXT){ VKF_TEST_MODIFIER_RARE, 1, copy };
  if (!dmabuf_pixel_bytes (format))
    return 0;
  return format == VK_FORMAT_R8_UNORM ? 4 : 3;
}

void
layer_GetPhysicalDeviceFormatProperties2 (
    VkPhysicalDevice handle, VkFormat format, VkFormatProperties2 *properties)
{
  PhysicalDevice device = resolve_physical_device (handle);
  VkDrmFormatModifierPropertiesListEXT *list =
      find_in_chain (properties, VK_STRUCTURE_TYPE_DRM_FORMAT_MODIFIER_PROPERTIES_LIST_EXT);
  VkDrmFormatModifierPropertiesList2EXT *wide =
      find_in_chain (properties, VK_STRUCTURE_TYPE_DRM_FORMAT_MODIFIER_PROPERTIES_LIST_2_EXT);
  VkFormatProperties2 plain = { VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2 };
  gboolean plays = (device.traits & TRAIT_DMA_BUF) && (list || wide);
  VkDrmFormatModifierPropertiesEXT modifiers[4];
  guint count = list_modifiers (format, modifiers);

  instance_of (handle)->next.GetPhysicalDeviceFormatProperties2 (
      device.real, format, plays ? &plain : properties);
  if (!plays)
    return;
  properties->formatProperties = plain.formatProperties;
  if (list)
    return_list (modifiers, count, sizeof modifiers[0], &list->drmFormatModifierCount,
        list->pDrmFormatModifierProperties);
  if (!wide)
    return;
  if (wide->pDrmFormatModifierProperties)
    count = MIN (count, wide->drmFormatModifierCount);
  wide->drmFormatModifierCount = count;
  for (guint i = 0; wide->pDrmFormatModifierProperties && i < count; i++)
    wide->pDrmFormatModifierProperties[i] =
        (VkDrmFormatModifierProperties2EXT){ modifiers[i].drmFormatModifier,
          modifiers[i].drmFormatModifierPlaneCount, modifiers[i].drmFormatModifierTilingFeatures };
}

VkResult
layer_GetPhysicalDeviceImageFormatProperties2 (VkPhysicalDevice handle,
    const VkPhysicalDeviceImageFormatInfo2 *info, VkImageFormatProperties2 *properties)
{
  PhysicalDevice device = resolve_physical_device (handle);
  VkExternalImageFormatProperties *external =
      find_in_chain (properties, VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES);

  if (!(device.traits & TRAIT_DMA_BUF) || info->tiling != VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT)
    return instance_of (handle)->next.GetPhysicalDeviceImageFormatProperties2 (
        device.real, info, properties);
  if (!dmabuf_pixel_bytes (info->format))
    return VK_ERROR_FORMAT_NOT_SUPPORTED;
  properties->imageFormatProperties = (VkImageFormatProperties){ { MAX_SIDE, MAX_SIDE, 1 }, 1, 1,
    VK_SAMPLE_COUNT_1_BIT, G_MAXUINT32 };
  if (external)
    external->externalMemoryProperties = sharable;
  return VK_SUCCESS;
}

void
layer_GetPhysicalDeviceExternalBufferProperties (VkPhysicalDevice handle,
    const VkPhysicalDeviceExternalBufferInfo *info, VkExternalBufferProperties *properties)
{
  PhysicalDevice device = resolve_physical_device (handle);

  if ((device.traits & TRAIT_DMA_BUF) && info->handleType == DMA_BUF)
    properties->externalMemoryProperties = sharable;
  else
    instance_of (handle)->next.GetPhysicalDeviceExternalBufferProperties (
        device.real, info, properties);
}
