/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Allocation, import, and a cache of freed blocks.
 */
#include "block.h"

#include "fork.h"

#define GST_CAT_DEFAULT vkf_memory_debug

/* Allocating a 2160p frame takes 25 ms, and a renegotiation frees a whole pool at once. */
#define MAX_CACHED_BYTES (256 << 20)
#define MAX_CACHED_BLOCKS 32
/* Sizes are rounded up to this, which also lets shaders read the whole of a last word. */
#define GRANULE 4096

#define HOST_POINTER VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT

struct VkfHeap {
  const VkfAdapter *adapter;
  VkDevice device;
  VkfMemoryTypes types;
  gint allocations; /* atomic */

  GMutex lock;
  GQueue cache; /* newest first */
  VkDeviceSize cached_bytes;
};

static gboolean
create_buffer (VkfBlock *block, GError **error)
{
  const VkfAdapter *adapter = block->heap->adapter;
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

  if (!VKF_CALL (error, vkCreateBuffer, block->heap->device, &info, NULL, &buffer))
    return FALSE;
  block->buffer = buffer;
  return TRUE;
}

VkfHeap *
vkf_heap_new (const VkfAdapter *adapter, VkDevice device, GError **error)
{
  g_autofree VkfHeap *heap = g_new0 (VkfHeap, 1);
  VkfBlock probe = { .heap = heap, .size = GRANULE };
  VkMemoryRequirements requirements;

  heap->adapter = adapter;
  heap->device = device;

  /* All buffers of the same usage take the same memory types. */
  if (!create_buffer (&probe, error))
    return NULL;
  vkGetBufferMemoryRequirements (device, probe.buffer, &requirements);
  vkDestroyBuffer (device, probe.buffer, NULL);

  vkf_memory_types_choose (&heap->types, adapter, requirements.memoryTypeBits);
  g_mutex_init (&heap->lock);
  return g_steal_pointer (&heap);
}

const VkfMemoryTypes *
vkf_heap_get_types (const VkfHeap *heap)
{
  return &heap->types;
}

static void
destroy (VkfBlock *block)
{
  VkfHeap *heap = block->heap;

  vkDestroyBuffer (heap->device, block->buffer, NULL);
  if (block->memory) {
    vkFreeMemory (heap->device, block->memory, NULL);
    g_atomic_int_add (&heap->allocations, -1);
  }
  g_free (block);
}

/* Returns whether it freed anything. */
static gboolean
trim_cache (VkfHeap *heap, guint max_blocks)
{
  gboolean freed = FALSE;

  g_mutex_lock (&heap->lock);
  while (heap->cache.length > max_blocks || heap->cached_bytes > MAX_CACHED_BYTES) {
    VkfBlock *oldest = g_queue_pop_tail (&heap->cache);

    heap->cached_bytes -= oldest->size;
    destroy (oldest);
    freed = TRUE;
  }
  g_mutex_unlock (&heap->lock);
  return freed;
}

guint64
vkf_heap_get_room (VkfHeap *heap)
{
  const VkfMemoryTypes *types = &heap->types;
  guint32 type = types->index[types->is_unified ? VKF_ON_HOST : VKF_ON_DEVICE];
  guint32 index = types->properties.memoryTypes[type].heapIndex;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT
  };
  VkPhysicalDeviceMemoryProperties2 properties = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget
  };

  if (!heap->adapter->reports_budget)
    return types->properties.memoryHeaps[index].size;
  trim_cache (heap, 0);
  vkGetPhysicalDeviceMemoryProperties2 (heap->adapter->handle, &properties);
  return MIN (budget.heapBudget[index] - MIN (budget.heapUsage[index], budget.heapBudget[index]),
      types->properties.memoryHeaps[index].size);
}

void
vkf_heap_free (VkfHeap *heap)
{
  trim_cache (heap, 0);
  g_mutex_clear (&heap->lock);
  g_free (heap);
}

static VkfBlock *
take_from_cache (VkfHeap *heap, VkfLocation location, VkDeviceSize size)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heap->lock);

  for (GList *item = heap->cache.head; item; item = item->next) {
    VkfBlock *block = item->data;

    if (block->location == location && block->size >= size && block->size <= size + size / 4) {
      g_queue_delete_link (&heap->cache, item);
      heap->cached_bytes -= block->size;
      block->cleared = FALSE;
      return block;
    }
  }
  return NULL;
}

static gboolean
check_limits (VkfHeap *heap, VkDeviceSize size, GError **error)
{
  guint32 max_count = heap->adapter->properties.limits.maxMemoryAllocationCount;

  if (size > heap->adapter->max_allocation)
    return vkf_refuse (error, VKF_ERROR_NO_SPACE,
        "A buffer of %" G_GUINT64_FORMAT " bytes exceeds the device's limit of %" G_GUINT64_FORMAT,
        (guint64) size, (guint64) heap->adapter->max_allocation);
  return (guint32) g_atomic_int_get (&heap->allocations) < max_count ||
      vkf_refuse (error, VKF_ERROR_NO_SPACE,
          "The buffers in use have reached the device's limit of %u allocations", max_count);
}

static gboolean
bind_memory (VkfBlock *block, guint32 type, VkDeviceSize size, const void *import, GError **error)
{
  VkfHeap *heap = block->heap;
  const VkMemoryAllocateFlagsInfo flags = {
    .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
    .pNext = import,
    .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT,
  };
  const VkMemoryAllocateInfo info = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, size, type };
  const VkBufferDeviceAddressInfo address = { VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
    block->buffer };
  VkDeviceMemory memory;

  if (!VKF_CALL (error, vkAllocateMemory, heap->device, &info, NULL, &memory))
    return FALSE;
  block->memory = memory;
  g_atomic_int_inc (&heap->allocations);

  if (!VKF_CALL (error, vkBindBufferMemory, heap->device, block->buffer, memory, 0))
    return FALSE;
  block->address = vkGetBufferDeviceAddress (heap->device, &address);
  block->coherent = vkf_memory_type_has (&heap->types, type, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  return TRUE;
}

static VkfBlock *
allocate (VkfHeap *heap, VkfLocation location, VkDeviceSize size, GError **error)
{
  VkfBlock *block = g_new (VkfBlock, 1);
  VkMemoryRequirements requirements;
  gpointer data = NULL;

  *block = (VkfBlock){ .heap = heap, .location = location, .size = size };
  if (!check_limits (heap, size, error) || !create_buffer (block, error))
    goto failed;
  vkGetBufferMemoryRequirements (heap->device, block->buffer, &requirements);
  if (!bind_memory (block, heap->types.index[location], requirements.size, NULL, error))
    goto failed;
  if (location == VKF_ON_HOST &&
      !VKF_CALL (error, vkMapMemory, heap->device, block->memory, 0, VK_WHOLE_SIZE, 0, &data))
    goto failed;

  block->data = data;
  GST_LOG ("allocate %" G_GUINT64_FORMAT " bytes on the %s", (guint64) size,
      location == VKF_ON_HOST ? "host" : "device");
  return block;

failed:
  destroy (block);
  return NULL;
}

VkfBlock *
vkf_block_new (VkfHeap *heap, VkfLocation location, gsize size, GError **error)
{
  VkDeviceSize rounded = GST_ROUND_UP_N ((VkDeviceSize) MAX (size, 1), (VkDeviceSize) GRANULE);
  VkfBlock *block;

  if (!vkf_fork_allows_gpu (error))
    return NULL;
  if (heap->types.is_unified)
    location = VKF_ON_HOST;

  block = take_from_cache (heap, location, rounded);
  if (!block)
    block = allocate (heap, location, rounded, error);
  if (!block && trim_cache (heap, 0)) {
    g_clear_error (error);
    block = allocate (heap, location, rounded, error);
  }
  if (block)
    g_atomic_ref_count_init (&block->references);
  return block;
}

/* Nobody would flush or invalidate foreign memory, so it must be coherent. */
static gboolean
find_import_type (const VkfBlock *block, guint32 *type)
{
  const VkfHeap *heap = block->heap;
  PFN_vkGetMemoryHostPointerPropertiesEXT get_properties =
      (PFN_vkGetMemoryHostPointerPropertiesEXT) vkGetDeviceProcAddr (
          heap->device, "vkGetMemoryHostPointerPropertiesEXT");
  VkMemoryHostPointerPropertiesEXT pointer = {
    VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT
  };
  VkMemoryRequirements requirements;

  vkGetBufferMemoryRequirements (heap->device, block->buffer, &requirements);
  if (!get_properties || requirements.size > block->size ||
      get_properties (heap->device, HOST_POINTER, block->data, &pointer) != VK_SUCCESS)
    return FALSE;
  for (*type = 0; *type < heap->types.properties.memoryTypeCount; ++*type)
    if ((pointer.memoryTypeBits & requirements.memoryTypeBits & (1U << *type)) &&
        vkf_memory_type_has (&heap->types, *type, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
      return TRUE;
  return FALSE;
}

VkfBlock *
vkf_block_import (VkfHeap *heap, gpointer data, gsize size)
{
  VkDeviceSize page = heap->adapter->import_alignment;
  gsize lead = (guintptr) data % page;
  VkfBlock *block = g_new (VkfBlock, 1);
  const VkImportMemoryHostPointerInfoEXT import = {
    .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
    .handleType = HOST_POINTER,
    .pHostPointer = (guint8 *) data - lead,
  };
  guint32 type;

  *block = (VkfBlock){ .heap = heap,
    .imported = TRUE,
    .data = import.pHostPointer,
    .size = GST_ROUND_UP_N (lead + size, page) };
  if (!check_limits (heap, block->size, NULL) || !create_buffer (block, NULL) ||
      !find_import_type (block, &type) || !bind_memory (block, type, block->size, &import, NULL)) {
    GST_DEBUG ("cannot import %p, so it will be copied", data);
    destroy (block);
    return NULL;
  }
  GST_LOG ("import %" G_GSIZE_FORMAT " bytes at %p", size, data);
  g_atomic_ref_count_init (&block->references);
  return block;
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
  VkfHeap *heap = block->heap;

  if (!g_atomic_ref_count_dec (&block->references) || !vkf_fork_allows_gpu (NULL))
    return;
  if (block->imported || block->size > MAX_CACHED_BYTES) {
    destroy (block);
    return;
  }

  /* Lines left dirty in the CPU's cache could later land on the next user's pixels. */
  vkf_block_flush (block, NULL);
  g_mutex_lock (&heap->lock);
  g_queue_push_head (&heap->cache, block);
  heap->cached_bytes += block->size;
  g_mutex_unlock (&heap->lock);
  trim_cache (heap, MAX_CACHED_BLOCKS);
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
      VKF_CALL (error, vkFlushMappedMemoryRanges, block->heap->device, 1, &range);
}

gboolean
vkf_block_invalidate (VkfBlock *block, GError **error)
{
  VkMappedMemoryRange range = whole_range (block);

  return block->coherent ||
      VKF_CALL (error, vkInvalidateMappedMemoryRanges, block->heap->device, 1, &range);
}
