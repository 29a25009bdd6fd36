/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A VkDevice with the objects that its users share. A process opens each GPU once, and keeps it
 * open for some seconds after its last user has gone, because opening it and compiling shaders take
 * far longer than a short stream. The fields are constant and the objects have their own locks.
 */
#pragma once

#include "pipeline.h"
#include "scheduler.h"
#include "tuning.h"

typedef struct {
  guint serial; /* unique in the process, and never 0 */
  VkfPhysicalDevice physical;
  const VkfTuning *tuning;
  VkDevice handle;
  VkfForeignDevice foreign; /* all zero unless the device is from vkf_device_adopt () */

  VkfHeap *heap;
  VkfPipelines *pipelines;
  VkfScheduler *scheduler;
} VkfDevice;

/* Returns the shared device, and opens it if necessary. A device that has failed is never returned
 * again. `index` and `warning` have the same meaning as in vkf_physical_device_choose (). */
VkfDevice *vkf_device_acquire (gint index, gchar **warning, GError **error);
/* Acquires the shared VkfDevice that runs on another's VkDevice. It has no cooperative matrices,
 * and is closed as soon as it is unused. */
VkfDevice *vkf_device_adopt (const VkfForeignDevice *foreign, GError **error);
/* Call this once for each acquisition, after freeing all buffers and finishing all GPU work. */
void vkf_device_release (VkfDevice *device);

static inline const gchar *
vkf_device_get_name (const VkfDevice *device)
{
  return device->physical.properties.deviceName;
}

/* Returns whether the GPU works in host memory, so that nothing is uploaded or downloaded. */
static inline gboolean
vkf_device_is_unified (const VkfDevice *device)
{
  return device->heap->types.is_unified;
}

/* Returns the most invocations that a one-dimensional workgroup can have. */
static inline guint
vkf_device_max_workgroup_size (const VkfDevice *device)
{
  const VkPhysicalDeviceLimits *limits = &device->physical.properties.limits;

  return MIN (limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]);
}

static inline guint
vkf_device_max_shared_bytes (const VkfDevice *device)
{
  return device->physical.properties.limits.maxComputeSharedMemorySize;
}
