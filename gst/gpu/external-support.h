/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes which memory and semaphores a GPU can share with other APIs, such as CUDA and OpenGL.
 */
#pragma once

#include "check.h"

#define VKF_UUID_BYTES 16
#define VKF_MAX_MODIFIERS 32
#define VKF_MODIFIER_LINEAR G_GUINT64_CONSTANT (0)
#define VKF_MAX_SHARING_EXTENSIONS 5

#define VKF_BUFFER_USAGE \
  (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | \
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | \
      VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)
#define VKF_IMAGE_USAGE (VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)

/* The external memory handle type that a buffer is imported from or exported as */
typedef enum {
  VKF_HANDLE_NONE,
  VKF_HANDLE_HOST_POINTER,
  VKF_HANDLE_OPAQUE_FD, /* for another API of the same driver */
  VKF_HANDLE_DMABUF,
  VKF_N_HANDLES
} VkfHandleType;

typedef struct {
  gboolean exports, imports;
  gboolean is_dedicated; /* needs a dedicated allocation; the importing API must know that */
} VkfHandleSupport;

typedef struct {
  guint8 device_uuid[VKF_UUID_BYTES], driver_uuid[VKF_UUID_BYTES];
  gboolean is_nvidia; /* NVIDIA's proprietary driver, which CUDA needs */
  VkfHandleSupport buffers[VKF_N_HANDLES]; /* filled in only for the two fd types */
  gboolean exports_binary_semaphores, exports_timelines;
  /* The DRM format modifiers with which every result of vkf_plane_format () can be imported */
  guint64 modifiers[VKF_MAX_MODIFIERS];
  guint n_modifiers;

  const gchar *extensions[VKF_MAX_SHARING_EXTENSIONS]; /* device extensions to enable for sharing */
  guint n_extensions;
} VkfExternalSupport;

/* Fills in `external`. `extensions` is the NULL-terminated list of the device's extensions. */
void vkf_external_support_query (
    VkfExternalSupport *external, VkPhysicalDevice device, const gchar *const *extensions);

VkExternalMemoryHandleTypeFlagBits vkf_handle_to_vulkan (VkfHandleType handle_type);

/* Returns the format with `n_samples` samples per pixel, or VK_FORMAT_UNDEFINED if we use none. */
VkFormat vkf_plane_format (gint n_samples, gint sample_bytes);
/* Returns whether a dma-buf can be imported as an image with VKF_IMAGE_USAGE and `size` pixels. */
gboolean vkf_can_import_image (
    VkPhysicalDevice device, VkFormat format, guint64 modifier, const gint size[2]);
