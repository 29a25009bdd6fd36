/* SPDX-License-Identifier: LGPL-2.1-or-later
 * VkfGpuBuffer is a VkBuffer with a VkDeviceMemory of its own. VkfHeap is a device's allocator of
 * such buffers, with a cache of freed buffers.
 *
 * Any thread may create and free buffers. A buffer does not keep its heap alive, so whoever holds a
 * buffer must also keep the VkfDevice open.
 */
#pragma once

#include "physical-device.h"

typedef enum {
  VKF_ON_HOST, /* host-visible and mapped */
  VKF_ON_DEVICE
} VkfLocation;

/* The Vulkan memory types that a heap allocates from */
typedef struct {
  VkPhysicalDeviceMemoryProperties properties;
  guint32 index[2]; /* the memory type index for each VkfLocation */
  gboolean is_unified; /* the GPU works in host memory, so every buffer can be VKF_ON_HOST */
  gboolean is_cached; /* the type for VKF_ON_HOST is HOST_CACHED, so the CPU reads it fast */
} VkfMemoryTypes;

static inline gboolean
vkf_memory_type_has (const VkfMemoryTypes *types, guint32 index, VkMemoryPropertyFlags flag)
{
  return (types->properties.memoryTypes[index].propertyFlags & flag) != 0;
}

typedef struct {
  const VkfPhysicalDevice *physical;
  VkDevice device;
  VkfMemoryTypes types;
  gint allocations; /* atomic: the number of live VkDeviceMemory objects */
  gsize device_bytes; /* atomic: bytes in device (or unified) memory; omits imports and exports */

  GMutex lock;
  GQueue cache; /* freed buffers, newest first */
  VkDeviceSize cached_bytes;
} VkfHeap;

/* Identifies a command among all that have been recorded for the device. */
typedef struct {
  guint64 timeline_value; /* the timeline semaphore's value once the command has completed */
  guint64 command; /* counts the device's commands from 1, in the order of recording */
} VkfSyncPoint;

typedef struct {
  gatomicrefcount references;

  /* These fields are constant once the buffer has been created. */
  VkfHeap *heap;
  VkfLocation location;
  VkfHandleType handle_type;
  gboolean coherent;
  gboolean is_counted; /* `size` is included in the heap's device_bytes */
  VkBuffer handle;
  VkMemoryRequirements requirements;
  VkDeviceMemory memory;
  VkDeviceSize size; /* may be more than was requested */
  VkDeviceAddress address;
  guint8 *data; /* the mapping; NULL for VKF_ON_DEVICE */

  /* The scheduler's lock (scheduler.h) guards these fields. */
  VkfSyncPoint last_write, last_use;
  gboolean cleared; /* zeroed since vkf_gpu_buffer_new (), and then written only by shaders */
} VkfGpuBuffer;

/* `physical` and `device` must outlive the heap. */
VkfHeap *vkf_heap_new (const VkfPhysicalDevice *physical, VkDevice device, GError **error);
void vkf_heap_free (VkfHeap *heap);
/* Empties the cache, and estimates how many more bytes this process can allocate on the device. */
guint64 vkf_heap_get_available_bytes (VkfHeap *heap);
/* Tests whether `size` bytes can be allocated on the device, and frees them again at once. */
gboolean vkf_heap_try_allocating (VkfHeap *heap, gsize size, GError **error);

/* Returns a buffer with undefined contents. It may come from the cache, as allocating is slow. */
VkfGpuBuffer *vkf_gpu_buffer_new (VkfHeap *heap, VkfLocation location, gsize size, GError **error);
VkfGpuBuffer *vkf_gpu_buffer_ref (VkfGpuBuffer *buffer);
void vkf_gpu_buffer_unref (VkfGpuBuffer *buffer);

/* Flush after the CPU writes, and invalidate before it reads. Coherent memory is left alone. */
gboolean vkf_gpu_buffer_flush (VkfGpuBuffer *buffer, GError **error);
gboolean vkf_gpu_buffer_invalidate (VkfGpuBuffer *buffer, GError **error);

/* Returns whether the memory is shared with another API through a file descriptor. */
static inline gboolean
vkf_gpu_buffer_is_shared (const VkfGpuBuffer *buffer)
{
  return buffer->handle_type >= VKF_HANDLE_OPAQUE_FD;
}

/* Returns the barrier by which the queue family `ours` acquires a shared buffer, or releases it. */
VkBufferMemoryBarrier vkf_gpu_buffer_describe_transfer (
    const VkfGpuBuffer *buffer, guint32 ours, gboolean acquires);

/* ---- The steps of creating a buffer, for code that imports or exports memory ---- */

/* Wraps vkAllocateMemory (), and counts the allocation. `next` is its pNext chain. */
gboolean vkf_heap_allocate (VkfHeap *heap, guint32 type, VkDeviceSize size, gconstpointer next,
    VkDeviceMemory *memory, GError **error);
/* Frees the result of vkf_heap_allocate (). `memory` may be VK_NULL_HANDLE. */
void vkf_heap_free_memory (VkfHeap *heap, VkDeviceMemory memory);

VkDeviceSize vkf_gpu_buffer_round_size (gsize size);
/* Creates a buffer that has no memory yet. */
VkfGpuBuffer *vkf_gpu_buffer_new_unbound (VkfHeap *heap, VkfLocation location,
    VkfHandleType handle_type, VkDeviceSize size, GError **error);
/* Allocates memory of the type index `type`, with the pNext chain `next`, and binds it. */
gboolean vkf_gpu_buffer_allocate (
    VkfGpuBuffer *buffer, guint32 type, VkDeviceSize size, gconstpointer next, GError **error);
gboolean vkf_gpu_buffer_bind (VkfGpuBuffer *buffer, GError **error);
/* Frees `buffer`, even if it lacks its VkBuffer or memory, without caching it. */
void vkf_gpu_buffer_destroy (VkfGpuBuffer *buffer);
