/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A Vulkan buffer with an allocation of its own.
 */
#pragma once

#include "device.h"

typedef enum {
  VKF_ON_HOST,
  VKF_ON_DEVICE
} VkfLocation;

/* A point in the queue's work */
typedef struct {
  guint64 ticket; /* the job */
  guint64 command;
} VkfMoment;

typedef struct {
  gatomicrefcount references;
  VkfDevice *device;
  VkfLocation side;
  gboolean imported;
  gboolean coherent;

  VkBuffer buffer;
  VkDeviceMemory memory;
  VkDeviceSize size;
  VkDeviceAddress address;
  guint8 *data; /* on the host side */

  /* Under the queue's lock */
  VkfMoment last_write, last_use;
  gboolean cleared;
} VkfBlock;

VkfHeaps *vkf_heaps_new (VkfDevice *device, GError **error);
void vkf_heaps_free (VkfHeaps *heaps);

/* Whether the host's memory is the GPU's own too, so that nothing needs a device side */
gboolean vkf_device_is_unified (const VkfDevice *device);
/* Whether the CPU reads the host side at full speed */
gboolean vkf_device_has_cached_memory (const VkfDevice *device);

VkfBlock *vkf_block_new (VkfDevice *device, VkfLocation side, gsize size, GError **error);
/* Covers the pages that the range touches, from the block's `data` on. NULL if the driver refuses.
 */
VkfBlock *vkf_block_import (VkfDevice *device, gpointer data, gsize size);
VkfBlock *vkf_block_ref (VkfBlock *block);
void vkf_block_unref (VkfBlock *block);

/* These do nothing to coherent memory. */
gboolean vkf_block_flush (VkfBlock *block, GError **error);
gboolean vkf_block_invalidate (VkfBlock *block, GError **error);
