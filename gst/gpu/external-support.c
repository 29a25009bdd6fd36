/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Queries which memory, semaphores and dma-buf images a GPU can share with other APIs.
 */
#include "external-support.h"

#include <string.h>

/* Indexed by bytes per sample - 1, and then by samples per pixel - 1 */
static const VkFormat plane_formats[2][4] = {
  { VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, 0, VK_FORMAT_R8G8B8A8_UNORM },
  { VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM, 0, VK_FORMAT_R16G16B16A16_UNORM },
};

VkFormat
vkf_plane_format (gint n_samples, gint sample_bytes)
{
  return n_samples <= 4 && sample_bytes <= 2 ? plane_formats[sample_bytes - 1][n_samples - 1]
                                             : VK_FORMAT_UNDEFINED;
}

VkExternalMemoryHandleTypeFlagBits
vkf_handle_to_vulkan (VkfHandleType handle_type)
{
  static const VkExternalMemoryHandleTypeFlagBits types[] = {
    [VKF_HANDLE_HOST_POINTER] = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
    [VKF_HANDLE_OPAQUE_FD] = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT,
    [VKF_HANDLE_DMABUF] = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT,
  };

  return types[handle_type];
}

static gboolean
enable_extension (VkfExternalSupport *self, const gchar *const *extensions, const gchar *name)
{
  if (!g_strv_contains (extensions, name))
    return FALSE;
  self->extensions[self->n_extensions++] = name;
  return TRUE;
}

static VkfHandleSupport
find_buffer_support (VkPhysicalDevice device, VkfHandleType handle_type)
{
  const VkPhysicalDeviceExternalBufferInfo info = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
    .usage = VKF_BUFFER_USAGE,
    .handleType = vkf_handle_to_vulkan (handle_type),
  };
  VkExternalBufferProperties properties = { VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES };
  VkExternalMemoryFeatureFlags features;

  vkGetPhysicalDeviceExternalBufferProperties (device, &info, &properties);
  features = properties.externalMemoryProperties.externalMemoryFeatures;
  return (VkfHandleSupport){
    .exports = (features & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT) != 0,
    .imports = (features & VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT) != 0,
    .is_dedicated = (features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT) != 0,
  };
}

static gboolean
exports_semaphores (VkPhysicalDevice device, VkSemaphoreType type)
{
  const VkSemaphoreTypeCreateInfo typed = { VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
    type };
  const VkPhysicalDeviceExternalSemaphoreInfo info = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO, &typed,
    VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT
  };
  VkExternalSemaphoreProperties properties = { VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES };

  vkGetPhysicalDeviceExternalSemaphoreProperties (device, &info, &properties);
  return (properties.externalSemaphoreFeatures & VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT) != 0;
}

gboolean
vkf_can_import_image (
    VkPhysicalDevice device, VkFormat format, guint64 modifier, const gint size[2])
{
  const VkPhysicalDeviceImageDrmFormatModifierInfoEXT tiling = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_DRM_FORMAT_MODIFIER_INFO_EXT,
    .drmFormatModifier = modifier,
  };
  const VkPhysicalDeviceExternalImageFormatInfo handle = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO, &tiling,
    vkf_handle_to_vulkan (VKF_HANDLE_DMABUF)
  };
  const VkPhysicalDeviceImageFormatInfo2 info = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
    .pNext = &handle,
    .format = format,
    .type = VK_IMAGE_TYPE_2D,
    .tiling = VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT,
    .usage = VKF_IMAGE_USAGE,
  };
  VkExternalImageFormatProperties external = { VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES };
  VkImageFormatProperties2 properties = { VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2, &external };
  const VkExtent3D *max = &properties.imageFormatProperties.maxExtent;

  return vkGetPhysicalDeviceImageFormatProperties2 (device, &info, &properties) == VK_SUCCESS &&
      (external.externalMemoryProperties.externalMemoryFeatures &
          VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT) &&
      (guint32) size[0] <= max->width && (guint32) size[1] <= max->height;
}

/* The vendor codes and bit fields are those of Linux's drm_fourcc.h. */
static gboolean
is_compressed (guint64 modifier)
{
  guint64 value = modifier & (G_MAXUINT64 >> 8);

  switch (modifier >> 56) {
    case 1: /* Intel: all but the tilings X, Y, Yf and 4 */
      return value > 3 && value != 9;
    case 2: /* AMD: DCC */
      return (value >> 13 & 1) != 0;
    case 3: /* NVIDIA: the compression type of a block-linear layout */
      return (value >> 23 & 7) != 0;
    default:
      return FALSE;
  }
}

/* Returns the DRM format modifiers with which `format` can be imported. Those with compression are
 * left out, because it depends on the format, and each plane is imported with a format of its own.
 */
static GArray *
list_modifiers (VkPhysicalDevice device, VkFormat format)
{
  const VkFormatFeatureFlags transfers =
      VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;
  VkDrmFormatModifierPropertiesListEXT list = {
    VK_STRUCTURE_TYPE_DRM_FORMAT_MODIFIER_PROPERTIES_LIST_EXT
  };
  VkFormatProperties2 properties = { VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, &list };
  g_autofree VkDrmFormatModifierPropertiesEXT *all = NULL;
  GArray *usable = g_array_new (FALSE, FALSE, sizeof (guint64));

  vkGetPhysicalDeviceFormatProperties2 (device, format, &properties);
  list.pDrmFormatModifierProperties = all =
      g_new0 (VkDrmFormatModifierPropertiesEXT, list.drmFormatModifierCount + 1);
  vkGetPhysicalDeviceFormatProperties2 (device, format, &properties);
  for (guint32 i = 0; i < list.drmFormatModifierCount; i++)
    if (all[i].drmFormatModifierPlaneCount == 1 && !is_compressed (all[i].drmFormatModifier) &&
        (all[i].drmFormatModifierTilingFeatures & transfers) == transfers &&
        vkf_can_import_image (device, format, all[i].drmFormatModifier, (gint[]){ 1, 1 }))
      g_array_append_val (usable, all[i].drmFormatModifier);
  return usable;
}

/* Removes the modifiers from `self` with which `format` cannot be imported. */
static void
intersect_modifiers (VkfExternalSupport *self, VkPhysicalDevice device, VkFormat format)
{
  g_autoptr (GArray) usable = list_modifiers (device, format);
  guint n_kept = 0;

  for (guint i = 0; i < self->n_modifiers; i++) {
    guint n = 0;

    while (n < usable->len && g_array_index (usable, guint64, n) != self->modifiers[i])
      n++;
    if (n < usable->len)
      self->modifiers[n_kept++] = self->modifiers[i];
  }
  self->n_modifiers = n_kept;
}

static void
find_modifiers (VkfExternalSupport *self, VkPhysicalDevice device)
{
  g_autoptr (GArray) usable = list_modifiers (device, plane_formats[0][0]);

  for (guint i = 0; i < MIN (usable->len, VKF_MAX_MODIFIERS); i++)
    self->modifiers[self->n_modifiers++] = g_array_index (usable, guint64, i);
  for (gint i = 1; i < 8; i++)
    if (plane_formats[i / 4][i % 4])
      intersect_modifiers (self, device, plane_formats[i / 4][i % 4]);
}

void
vkf_external_support_query (
    VkfExternalSupport *self, VkPhysicalDevice device, const gchar *const *extensions)
{
  VkPhysicalDeviceDriverProperties driver = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES };
  VkPhysicalDeviceIDProperties ids = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, &driver };
  VkPhysicalDeviceProperties2 properties = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids };

  vkGetPhysicalDeviceProperties2 (device, &properties);
  *self = (VkfExternalSupport){ .is_nvidia = driver.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY };
  memcpy (self->device_uuid, ids.deviceUUID, VKF_UUID_BYTES);
  memcpy (self->driver_uuid, ids.driverUUID, VKF_UUID_BYTES);

  if (!enable_extension (self, extensions, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME))
    return;
  self->buffers[VKF_HANDLE_OPAQUE_FD] = find_buffer_support (device, VKF_HANDLE_OPAQUE_FD);

  if (enable_extension (self, extensions, VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME)) {
    self->exports_binary_semaphores = exports_semaphores (device, VK_SEMAPHORE_TYPE_BINARY);
    self->exports_timelines = exports_semaphores (device, VK_SEMAPHORE_TYPE_TIMELINE);
  }

  if (!enable_extension (self, extensions, VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME) ||
      !enable_extension (self, extensions, VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME))
    return;
  self->buffers[VKF_HANDLE_DMABUF] = find_buffer_support (device, VKF_HANDLE_DMABUF);
  if (enable_extension (self, extensions, VK_EXT_IMAGE_DRM_FORMAT_MODIFIER_EXTENSION_NAME))
    find_modifiers (self, device);
}
