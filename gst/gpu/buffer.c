/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses memory types, allocates Vulkan buffers, and caches freed buffers for reuse.
 */
#include "buffer.h"

#include "fork.h"

#define GST_CAT_DEFAULT vkf_memory_debug

/* Allocating a 2160p frame takes 25 ms. When caps are renegotiated, all buffers of the old
 * GstBufferPool are freed, and the cache lets the new pool reuse them. */
#define MAX_CACHED_BYTES (256 << 20)
#define MAX_CACHED_BUFFERS 32
/* Sizes are multiples of this, so a shader can read all 4 bytes of the data's last 32-bit word. */
#define SIZE_ALIGNMENT 4096

static gboolean
create_buffer (VkfGpuBuffer *buffer, GError **error)
{
  const VkfPhysicalDevice *physical = buffer->heap->physical;
  const VkExternalMemoryBufferCreateInfo external = {
    .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
    .handleTypes = vkf_handle_to_vulkan (buffer->handle_type),
  };
  /* The compute and upload queues share a buffer, unless it is also shared with another API. Then
   * only the compute queue uses it, with queue family ownership transfers. */
  gboolean has_two_queues = physical->n_families > 1 && !vkf_gpu_buffer_is_shared (buffer);
  const VkBufferCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
    .pNext = buffer->handle_type ? &external : NULL,
    .size = buffer->size,
    .usage = VKF_BUFFER_USAGE,
    .sharingMode = has_two_queues ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
    .queueFamilyIndexCount = physical->n_families,
    .pQueueFamilyIndices = physical->families,
  };
  VkBuffer created;

  if (!VKF_CALL (error, vkCreateBuffer, buffer->heap->device, &info, NULL, &created))
    return FALSE;
  buffer->handle = created;
  vkGetBufferMemoryRequirements (buffer->heap->device, created, &buffer->requirements);
  return TRUE;
}

/* Returns a higher number for a better memory type, and 0 for one that cannot serve `location`. */
static gint
rate_type (VkMemoryPropertyFlags flags, VkfLocation location, gboolean is_discrete)
{
  const VkMemoryPropertyFlags ordinary = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT |
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
      VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  gboolean local = (flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0;
  gboolean visible = (flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0;

  if (flags & ~ordinary)
    return 0;
  if (location == VKF_ON_DEVICE)
    return 1 + 2 * local + !visible;
  /* The host-visible part of a discrete GPU's own memory is scarce, and slow for the CPU. */
  return visible *
      (1 + 4 * !!(flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) + 2 * (local != is_discrete) +
          !!(flags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT));
}

/* `usable` is the memoryTypeBits of a buffer's memory requirements. */
static void
choose_memory_types (VkfMemoryTypes *types, const VkfPhysicalDevice *physical, guint32 usable)
{
  VkPhysicalDeviceType device_type = physical->properties.deviceType;
  gboolean is_discrete = device_type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  guint32 host;

  vkGetPhysicalDeviceMemoryProperties (physical->handle, &types->properties);
  for (VkfLocation location = VKF_ON_HOST; location <= VKF_ON_DEVICE; location++) {
    gint best = 0;

    for (guint32 i = 0; i < types->properties.memoryTypeCount; i++) {
      gint rating =
          rate_type (types->properties.memoryTypes[i].propertyFlags, location, is_discrete);

      if ((usable & (1U << i)) && rating > best) {
        best = rating;
        types->index[location] = i;
      }
    }
  }

  host = types->index[VKF_ON_HOST];
  types->is_cached = vkf_memory_type_has (types, host, VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  /* Unified means that the GPU works in host memory. Integrated GPUs are recognised by their device
   * type, because AMD's mark little of that memory DEVICE_LOCAL. */
  types->is_unified = device_type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ||
      (!is_discrete && vkf_memory_type_has (types, host, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT));
}

VkfHeap *
vkf_heap_new (const VkfPhysicalDevice *physical, VkDevice device, GError **error)
{
  g_autofree VkfHeap *heap = g_new0 (VkfHeap, 1);
  VkfGpuBuffer probe = { .heap = heap, .size = SIZE_ALIGNMENT };

  heap->physical = physical;
  heap->device = device;

  /* `probe` only yields memoryTypeBits, which Vulkan makes equal for buffers of equal usage. */
  if (!create_buffer (&probe, error))
    return NULL;
  vkDestroyBuffer (device, probe.handle, NULL);

  choose_memory_types (&heap->types, physical, probe.requirements.memoryTypeBits);
  g_mutex_init (&heap->lock);
  return g_steal_pointer (&heap);
}

void
vkf_heap_free_memory (VkfHeap *heap, VkDeviceMemory memory)
{
  if (!memory)
    return;
  vkFreeMemory (heap->device, memory, NULL);
  g_atomic_int_add (&heap->allocations, -1);
}

void
vkf_gpu_buffer_destroy (VkfGpuBuffer *buffer)
{
  if (buffer->is_counted)
    g_atomic_pointer_add (&buffer->heap->device_bytes, -(gssize) buffer->size);
  vkDestroyBuffer (buffer->heap->device, buffer->handle, NULL);
  vkf_heap_free_memory (buffer->heap, buffer->memory);
  g_free (buffer);
}

/* Frees the oldest buffers until the cache is within its limits. Returns whether any was freed. */
static gboolean
trim_cache (VkfHeap *heap, guint max_buffers)
{
  GSList *evicted = NULL;
  gboolean freed;

  g_mutex_lock (&heap->lock);
  while (heap->cache.length > max_buffers || heap->cached_bytes > MAX_CACHED_BYTES) {
    VkfGpuBuffer *oldest = g_queue_pop_tail (&heap->cache);

    heap->cached_bytes -= oldest->size;
    evicted = g_slist_prepend (evicted, oldest);
  }
  g_mutex_unlock (&heap->lock);

  freed = evicted != NULL;
  g_slist_free_full (evicted, (GDestroyNotify) vkf_gpu_buffer_destroy);
  return freed;
}

guint64
vkf_heap_get_available_bytes (VkfHeap *heap)
{
  const VkfMemoryTypes *types = &heap->types;
  guint32 type = types->index[types->is_unified ? VKF_ON_HOST : VKF_ON_DEVICE];
  guint32 index = types->properties.memoryTypes[type].heapIndex;
  guint64 size = types->properties.memoryHeaps[index].size, used, room;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT
  };
  VkPhysicalDeviceMemoryProperties2 properties = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget
  };

  trim_cache (heap, 0);
  used = g_atomic_pointer_get (&heap->device_bytes);
  room = size - MIN (used, size);
  /* Only VK_EXT_memory_budget accounts for other processes and other APIs. */
  if (!heap->physical->reports_budget)
    return room;
  vkGetPhysicalDeviceMemoryProperties2 (heap->physical->handle, &properties);
  return MIN (
      budget.heapBudget[index] - MIN (budget.heapUsage[index], budget.heapBudget[index]), room);
}

void
vkf_heap_free (VkfHeap *heap)
{
  trim_cache (heap, 0);
  g_mutex_clear (&heap->lock);
  g_free (heap);
}

static VkfGpuBuffer *
take_from_cache (VkfHeap *heap, VkfLocation location, VkDeviceSize size)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&heap->lock);

  for (GList *item = heap->cache.head; item; item = item->next) {
    VkfGpuBuffer *buffer = item->data;

    if (buffer->location == location && buffer->size >= size && buffer->size <= size + size / 4) {
      g_queue_delete_link (&heap->cache, item);
      heap->cached_bytes -= buffer->size;
      buffer->cleared = FALSE;
      return buffer;
    }
  }
  return NULL;
}

static gboolean
check_limits (VkfHeap *heap, VkDeviceSize size, GError **error)
{
  guint32 max_count = heap->physical->properties.limits.maxMemoryAllocationCount;

  if (size > heap->physical->max_allocation)
    return vkf_refuse (error, VKF_ERROR_NO_SPACE,
        "A buffer of %" G_GUINT64_FORMAT " bytes exceeds the device's limit of %" G_GUINT64_FORMAT,
        (guint64) size, (guint64) heap->physical->max_allocation);
  return (guint32) g_atomic_int_get (&heap->allocations) < max_count ||
      vkf_refuse (error, VKF_ERROR_NO_SPACE,
          "The buffers in use have reached the device's limit of %u allocations", max_count);
}

gboolean
vkf_heap_allocate (VkfHeap *heap, guint32 type, VkDeviceSize size, gconstpointer next,
    VkDeviceMemory *memory, GError **error)
{
  const VkMemoryAllocateInfo info = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, size, type };
  VkDeviceMemory allocated;

  if (!VKF_CALL (error, vkAllocateMemory, heap->device, &info, NULL, &allocated))
    return FALSE;
  *memory = allocated;
  g_atomic_int_inc (&heap->allocations);
  return TRUE;
}

VkDeviceSize
vkf_gpu_buffer_round_size (gsize size)
{
  return GST_ROUND_UP_N ((VkDeviceSize) MAX (size, 1), (VkDeviceSize) SIZE_ALIGNMENT);
}

VkfGpuBuffer *
vkf_gpu_buffer_new_unbound (VkfHeap *heap, VkfLocation location, VkfHandleType handle_type,
    VkDeviceSize size, GError **error)
{
  VkfGpuBuffer *buffer = g_new (VkfGpuBuffer, 1);

  *buffer = (VkfGpuBuffer){
    .heap = heap, .location = location, .handle_type = handle_type, .size = size
  };
  g_atomic_ref_count_init (&buffer->references);
  if (!check_limits (heap, size, error) || !create_buffer (buffer, error))
    g_clear_pointer (&buffer, vkf_gpu_buffer_destroy);
  return buffer;
}

gboolean
vkf_gpu_buffer_bind (VkfGpuBuffer *buffer, GError **error)
{
  VkDevice device = buffer->heap->device;
  const VkBufferDeviceAddressInfo address = { VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
    buffer->handle };

  if (!VKF_CALL (error, vkBindBufferMemory, device, buffer->handle, buffer->memory, 0))
    return FALSE;
  buffer->address = vkGetBufferDeviceAddress (device, &address);
  return TRUE;
}

gboolean
vkf_gpu_buffer_allocate (
    VkfGpuBuffer *buffer, guint32 type, VkDeviceSize size, gconstpointer next, GError **error)
{
  VkfHeap *heap = buffer->heap;
  const VkMemoryAllocateFlagsInfo flags = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, next,
    VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT };

  buffer->coherent = vkf_memory_type_has (&heap->types, type, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  return vkf_heap_allocate (heap, type, size, &flags, &buffer->memory, error) &&
      vkf_gpu_buffer_bind (buffer, error);
}

static VkfGpuBuffer *
allocate (VkfHeap *heap, VkfLocation location, VkDeviceSize size, GError **error)
{
  VkfGpuBuffer *buffer = vkf_gpu_buffer_new_unbound (heap, location, VKF_HANDLE_NONE, size, error);
  gpointer data = NULL;

  if (!buffer)
    return NULL;
  if (!vkf_gpu_buffer_allocate (
          buffer, heap->types.index[location], buffer->requirements.size, NULL, error) ||
      (location == VKF_ON_HOST &&
          !VKF_CALL (
              error, vkMapMemory, heap->device, buffer->memory, 0, VK_WHOLE_SIZE, 0, &data))) {
    vkf_gpu_buffer_destroy (buffer);
    return NULL;
  }

  buffer->data = data;
  buffer->is_counted = location == VKF_ON_DEVICE || heap->types.is_unified;
  if (buffer->is_counted)
    g_atomic_pointer_add (&heap->device_bytes, (gssize) size);
  GST_LOG ("allocate %" G_GUINT64_FORMAT " bytes on the %s", (guint64) size,
      location == VKF_ON_HOST ? "host" : "device");
  return buffer;
}

gboolean
vkf_heap_try_allocating (VkfHeap *heap, gsize size, GError **error)
{
  VkfGpuBuffer *buffer = allocate (heap, heap->types.is_unified ? VKF_ON_HOST : VKF_ON_DEVICE,
      vkf_gpu_buffer_round_size (size), error);

  if (!buffer)
    return FALSE;
  vkf_gpu_buffer_destroy (buffer);
  return TRUE;
}

VkfGpuBuffer *
vkf_gpu_buffer_new (VkfHeap *heap, VkfLocation location, gsize size, GError **error)
{
  VkDeviceSize rounded = vkf_gpu_buffer_round_size (size);
  VkfGpuBuffer *buffer;

  if (!vkf_fork_allows_gpu (error))
    return NULL;
  if (heap->types.is_unified)
    location = VKF_ON_HOST;

  buffer = take_from_cache (heap, location, rounded);
  if (!buffer)
    buffer = allocate (heap, location, rounded, error);
  if (!buffer && trim_cache (heap, 0)) {
    g_clear_error (error);
    buffer = allocate (heap, location, rounded, error);
  }
  if (buffer)
    g_atomic_ref_count_init (&buffer->references);
  return buffer;
}

VkfGpuBuffer *
vkf_gpu_buffer_ref (VkfGpuBuffer *buffer)
{
  g_atomic_ref_count_inc (&buffer->references);
  return buffer;
}

void
vkf_gpu_buffer_unref (VkfGpuBuffer *buffer)
{
  VkfHeap *heap = buffer->heap;

  if (!g_atomic_ref_count_dec (&buffer->references) || !vkf_fork_allows_gpu (NULL))
    return;
  if (buffer->handle_type || buffer->size > MAX_CACHED_BYTES) {
    vkf_gpu_buffer_destroy (buffer);
    return;
  }

  /* Unflushed CPU cache lines could overwrite what the GPU writes once the buffer is reused. */
  vkf_gpu_buffer_flush (buffer, NULL);
  g_mutex_lock (&heap->lock);
  g_queue_push_head (&heap->cache, buffer);
  heap->cached_bytes += buffer->size;
  g_mutex_unlock (&heap->lock);
  trim_cache (heap, MAX_CACHED_BUFFERS);
}

gboolean
vkf_gpu_buffer_flush (VkfGpuBuffer *buffer, GError **error)
{
  const VkMappedMemoryRange range = { VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, NULL, buffer->memory,
    0, VK_WHOLE_SIZE };

  return buffer->coherent || !buffer->data ||
      VKF_CALL (error, vkFlushMappedMemoryRanges, buffer->heap->device, 1, &range);
}

gboolean
vkf_gpu_buffer_invalidate (VkfGpuBuffer *buffer, GError **error)
{
  const VkMappedMemoryRange range = { VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, NULL, buffer->memory,
    0, VK_WHOLE_SIZE };

  return buffer->coherent ||
      VKF_CALL (error, vkInvalidateMappedMemoryRanges, buffer->heap->device, 1, &range);
}

VkBufferMemoryBarrier
vkf_gpu_buffer_describe_transfer (const VkfGpuBuffer *buffer, guint32 ours, gboolean acquires)
{
  guint32 theirs = buffer->handle_type == VKF_HANDLE_DMABUF ? VK_QUEUE_FAMILY_FOREIGN_EXT
                                                            : VK_QUEUE_FAMILY_EXTERNAL;

  return (VkBufferMemoryBarrier){
    .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
    .srcAccessMask = acquires ? 0 : VK_ACCESS_MEMORY_WRITE_BIT,
    .dstAccessMask = acquires ? VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT : 0,
    .srcQueueFamilyIndex = acquires ? theirs : ours,
    .dstQueueFamilyIndex = acquires ? ours : theirs,
    .buffer = buffer->handle,
    .size = VK_WHOLE_SIZE,
  };
}
