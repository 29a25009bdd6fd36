/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The Vulkan device that all elements on one GPU share.
 */
#pragma once

#include "adapter.h"

typedef struct VkfHeaps VkfHeaps;
typedef struct VkfPipelines VkfPipelines;
typedef struct VkfScheduler VkfScheduler;

typedef struct {
  gint references;
  guint serial; /* no two devices of a process have the same */
  gboolean is_default; /* what index -1 chooses */

  VkInstance instance;
  VkfAdapter adapter;
  VkDevice handle;

  VkfHeaps *heaps;
  VkfPipelines *pipelines;
  VkfScheduler *scheduler;
} VkfDevice;

/* A device that has failed is never handed out again. */
VkfDevice *vkf_device_acquire (gint index, GError **error);
VkfDevice *vkf_device_ref (VkfDevice *device);
void vkf_device_unref (VkfDevice *device);

static inline gboolean
vkf_device_is_software (const VkfDevice *device)
{
  return device->adapter.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}
