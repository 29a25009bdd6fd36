/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Memory types, allocation, import, and a cache of freed blocks.
 */
#include "block.h"

#define GST_CAT_DEFAULT vkf_memory_debug

/* Allocating a 2160p frame takes 25 ms, and a renegotiation frees a whole pool at once. */
#define MAX_CACHED_BYTES (256 << 20)
#define MAX_CACHED_BLOCKS 32
/* Sizes are rounded up to this, which also lets shaders read the whole of a last word. */
#define GRANULE 4096

#define HOST_POINTER VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT

struct VkfHeaps {
  VkPhysicalDeviceMemoryProperties properties;
  guint32 types[2]; /* by side */
  gint allocations;

  GMutex lock;
  GQueue cache; /* newest first; these hold no reference to the device */
  VkDeviceSize cached_bytes;
};

static VkMemoryPropertyFlags
type_flags (const VkfHeaps *heaps, guint32 type)
{
  return heaps->properties.memoryTypes[type].propertyFlags;
}

static gboolean
is_discrete (const VkfDevice *device)
{
  return device->adapter.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

gboolean
vkf_device_is_unified (const VkfDevice *device)
{
  return !is_discrete (device) &&
      (type_flags (device->heaps, device->heaps->types[VKF_ON_HOST]) &
          VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

gboolean
vkf_device_has_cached_memory (const VkfDevice *device)
{
  return (type_flags (device->heaps, device->heaps->types[VKF_ON_HOST]) &
             VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0;
}

/* 0 if a type cannot serve the side */
static gint
rate_type (const VkfDevice *device, VkMemoryPropertyFlags flags, VkfLocation side)
{
  const VkMemoryPropertyFlags ordinary = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT |
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
      VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  gboolean local = (flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0;
  gboolean visible = (flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0;

  if (flags & ~ordinary)
    return 0;
  if (side == VKF_ON_DEVICE)
    return 1 + 2 * local + !visible;
  /* What a discrete GPU shows of its own memory is scarce, and slow for the CPU. */
  return visible *
      (1 + 4 * !!(flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) +
          2 * (local != is_discrete (device)) + !!(flags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT));
}

static gboolean
create_buffer (VkfBlock *block, GError **error)
{
  const VkfAdapter *adapter = &block->device->adapter;
  const VkExternalMemoryBufferCreateInfo external = {
    .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
    .handleTypes = HOST_POINTER,
  };
  const VkBufferCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
    .pNext = block->imported ? &external : NULL,
    .size = block->size,
    .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
    .sharingMode = adapter->n_families > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
    .queueFamilyIndexCount = adapter->n_families,
    .pQueueFamilyIndices = adapter->families,
  };
  VkBuffer buffer;

  if (!VKF_CALL (error, vkCreateBuffer, block->device->handle, &info, NULL, &buffer))
    return FALSE;
  block->buffer = buffer;
  return TRUE;
}

VkfHeaps *
vkf_heaps_new (VkfDevice *device, GError **error)
{
  VkfBlock probe = { .device = device, .size = GRANULE };
  VkMemoryRequirements requirements;
  VkfHeaps *heaps;

  /* All buffers of the same usage take the same memory types. */
  if (!create_buffer (&probe, error))
    return NULL;
  vkGetBufferMemoryRequirements (device->handle, probe.buffer, &requirements);
  vkDestroyBuffer (device->handle, probe.buffer, NULL);

  heaps = g_new0 (VkfHeaps, 1);
  g_mutex_init (&heaps->lock);
  vkGetPhysicalDeviceMemoryProperties (device->adapter.handle, &heaps->properties);
  for (VkfLocation side = VKF_ON_HOST; side <= VKF_ON_DEVICE; side++) {
    gint best = 0;

    for (guint32 type = 0; type < heaps->properties.memoryTypeCount; type++) {
      gint rating = rate_type (device, type_flags (heaps, type), side);

      if ((requirements.memoryTypeBits & (1U << type)) && rating > best) {
        best = rating;
        heaps->types[side] = type;
      }
    }
  }
  return heaps;
}

static void
destroy (VkfBlock *block, VkfHeaps *heaps)
{
  vkDestroyBuffer (block->device->handle, block->buffer, NULL);
  if (block->memory) {
    vkFreeMemory (block->device->handle, block->memory, NULL);
    g_atomic_int_add (&heaps->allocations, -1);
  }
  g_free (block);
}

/* Returns whether it freed anything. */
static gboolean
trim_cache (VkfHeaps *heaps, guint max_blocks)
{
  gboolean freed = FALSE;

  g_mutex_lock (&heaps->lock);
  while (heaps->cache.length > max_blocks || heaps->cached_bytes > MAX_CACHED_BYTES) {
    VkfBlock *oldest = g_queue_pop_tail (&heaps->cache);

    heaps->cached_bytes -= oldest->size;
    destroy (oldest, heaps);
    freed = TRUE;
  }
  g_mutex_unlock (&heaps->lock);
  return freed;
}

void
vkf_heaps_free (VkfHeaps *heaps)
{
  trim_cache (heaps, 0);
  g_mutex_clear (&heaps->lock);
  g_free (heaps);
}

static VkfBlock *
take_from_cache (VkfHeaps *heaps, VkfLocation side, VkDeviceSize size)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heaps->lock);

  for (GList *item = heaps->cache.head; item; item = item->next) {
    VkfBlock *block = item->data;

    if (block->side == side && block->size >= size && block->size <= size + size / 4) {
      g_queue_delete_link (&heaps->cache, item);
      heaps->cached_bytes -= block->size;
      block->cleared = FALSE;
      return block;
    }
  }
  return NULL;
}

static gboolean
check_limits (const VkfDevice *device, VkDeviceSize size, GError **error)
{
  guint32 max_count = device->adapter.properties.limits.maxMemoryAllocationCount;

  if (size > device->adapter.max_allocation)
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
        "A buffer of %" G_GUINT64_FORMAT " bytes exceeds the device's limit of %" G_GUINT64_FORMAT,
        (guint64) size, (guint64) device->adapter.max_allocation);
  else if ((guint32) g_atomic_int_get (&device->heaps->allocations) >= max_count)
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
        "The buffers in use have reached the device's limit of %u allocations", max_count);
  else
    return TRUE;
  return FALSE;
}

static gboolean
bind_memory (VkfBlock *block, guint32 type, VkDeviceSize size, const void *import, GError **error)
{
  VkfDevice *device = block->device;
  const VkMemoryAllocateFlagsInfo flags = {
    .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
    .pNext = import,
    .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT,
  };
  const VkMemoryAllocateInfo info = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, size, type };
  const VkBufferDeviceAddressInfo address = { VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
    block->buffer };
  VkDeviceMemory memory;

  if (!VKF_CALL (error, vkAllocateMemory, device->handle, &info, NULL, &memory))
    return FALSE;
  block->memory = memory;
  g_atomic_int_inc (&device->heaps->allocations);

  if (!VKF_CALL (error, vkBindBufferMemory, device->handle, block->buffer, memory, 0))
    return FALSE;
  block->address = vkGetBufferDeviceAddress (device->handle, &address);
  block->coherent = (type_flags (device->heaps, type) & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
  return TRUE;
}

static VkfBlock *
allocate (VkfDevice *device, VkfLocation side, VkDeviceSize size, GError **error)
{
  VkfBlock *block = g_new (VkfBlock, 1);
  VkMemoryRequirements requirements;
  gpointer data = NULL;

  *block = (VkfBlock){ .device = device, .side = side, .size = size };
  if (!check_limits (device, size, error) || !create_buffer (block, error))
    goto failed;
  vkGetBufferMemoryRequirements (device->handle, block->buffer, &requirements);
  if (!bind_memory (block, device->heaps->types[side], requirements.size, NULL, error))
    goto failed;
  if (side == VKF_ON_HOST &&
      !VKF_CALL (error, vkMapMemory, device->handle, block->memory, 0, VK_WHOLE_SIZE, 0, &data))
    goto failed;

  block->data = data;
  GST_LOG ("allocate %" G_GUINT64_FORMAT " bytes on the %s", (guint64) size,
      side == VKF_ON_HOST ? "host" : "device");
  return block;

failed:
  destroy (block, device->heaps);
  return NULL;
}

static VkfBlock *
hand_out (VkfBlock *block)
{
  g_atomic_ref_count_init (&block->references);
  vkf_device_ref (block->device);
  return block;
}

VkfBlock *
vkf_block_new (VkfDevice *device, VkfLocation side, gsize size, GError **error)
{
  VkDeviceSize rounded = GST_ROUND_UP_N ((VkDeviceSize) MAX (size, 1), (VkDeviceSize) GRANULE);
  VkfBlock *block = take_from_cache (device->heaps, side, rounded);

  if (!block)
    block = allocate (device, side, rounded, error);
  if (!block && trim_cache (device->heaps, 0)) {
    g_clear_error (error);
    block = allocate (device, side, rounded, error);
  }
  return block ? hand_out (block) : NULL;
}

/* Nobody would flush or invalidate foreign memory, so it must be coherent. */
static gboolean
find_import_type (const VkfBlock *block, guint32 *type)
{
  VkfDevice *device = block->device;
  PFN_vkGetMemoryHostPointerPropertiesEXT get_properties =
      (PFN_vkGetMemoryHostPointerPropertiesEXT) vkGetDeviceProcAddr (
          device->handle, "vkGetMemoryHostPointerPropertiesEXT");
  VkMemoryHostPointerPropertiesEXT pointer = {
    VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT
  };
  VkMemoryRequirements requirements;

  vkGetBufferMemoryRequirements (device->handle, block->buffer, &requirements);
  if (!get_properties || requirements.size > block->size ||
      get_properties (device->handle, HOST_POINTER, block->data, &pointer) != VK_SUCCESS)
    return FALSE;
  for (*type = 0; *type < device->heaps->properties.memoryTypeCount; ++*type)
    if ((pointer.memoryTypeBits & requirements.memoryTypeBits & (1U << *type)) &&
        (type_flags (device->heaps, *type) & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
      return TRUE;
  return FALSE;
}

VkfBlock *
vkf_block_import (VkfDevice *device, gpointer data, gsize size)
{
  VkDeviceSize page = device->adapter.import_alignment;
  gsize lead = (guintptr) data % page;
  VkfBlock *block = g_new (VkfBlock, 1);
  const VkImportMemoryHostPointerInfoEXT import = {
    .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
    .handleType = HOST_POINTER,
    .pHostPointer = (guint8 *) data - lead,
  };
  guint32 type;

  *block = (VkfBlock){ .device = device,
    .imported = TRUE,
    .data = import.pHostPointer,
    .size = GST_ROUND_UP_N (lead + size, page) };
  if (!check_limits (device, block->size, NULL) || !create_buffer (block, NULL) ||
      !find_import_type (block, &type) || !bind_memory (block, type, block->size, &import, NULL)) {
    GST_DEBUG ("cannot import %p, so it will be copied", data);
    destroy (block, device->heaps);
    return NULL;
  }
  GST_LOG ("import %" G_GSIZE_FORMAT " bytes at %p", size, data);
  return hand_out (block);
}

VkfBlock *
vkf_block_ref (VkfBlock *block)
{
  g_atomic_ref_count_inc (&block->references);
  return block;
}

void
vkf_block_unref (VkfBlock *block)
{
  VkfDevice *device = block->device;
  VkfHeaps *heaps = device->heaps;

  if (!g_atomic_ref_count_dec (&block->references))
    return;

  if (block->imported || block->size > MAX_CACHED_BYTES) {
    destroy (block, heaps);
  } else {
    /* Lines left dirty in the CPU's cache could later land on the next user's pixels. */
    vkf_block_flush (block, NULL);
    g_mutex_lock (&heaps->lock);
    g_queue_push_head (&heaps->cache, block);
    heaps->cached_bytes += block->size;
    g_mutex_unlock (&heaps->lock);
    trim_cache (heaps, MAX_CACHED_BLOCKS);
  }
  vkf_device_unref (device);
}

static VkMappedMemoryRange
whole_range (const VkfBlock *block)
{
  return (VkMappedMemoryRange){ VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, NULL, block->memory, 0,
    VK_WHOLE_SIZE };
}

gboolean
vkf_block_flush (VkfBlock *block, GError **error)
{
  VkMappedMemoryRange range = whole_range (block);

  return block->coherent || !block->data ||
      VKF_CALL (error, vkFlushMappedMemoryRanges, block->device->handle, 1, &range);
}

gboolean
vkf_block_invalidate (VkfBlock *block, GError **error)
{
  VkMappedMemoryRange range = whole_range (block);

  return block->coherent ||
      VKF_CALL (error, vkInvalidateMappedMemoryRanges, block->device->handle, 1, &range);
}
