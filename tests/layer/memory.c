/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements the test layer's device memory: guard zones around allocations, simulated memory
 * types, and non-coherent memory that is stale until it is flushed or invalidated. */
#include "layer.h"

#include <string.h>

/* A multiple of every alignment that Vulkan can require of a buffer or a mapping. */
#define GUARD_SIZE ((gsize) 4096)
#define GUARD_BYTE 0xc3
#define FRESH_BYTE 0xa7
#define STALE_BYTE 0x5d

#define HOST_COHERENT (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

typedef struct {
  VkDeviceSize size;
  VkMemoryPropertyFlags shown_flags;
  gboolean imported, is_in_first_heap;
  guint8 *data; /* the bytes between the guard zones, or NULL without guard zones */
  guint8 *host_cache; /* for non-coherent memory, the copy that vkMapMemory () returns */
} Allocation;

static gboolean
type_has (const VkPhysicalDeviceMemoryProperties *memory, guint type, VkMemoryPropertyFlags flags)
{
  return (memory->memoryTypes[type].propertyFlags & flags) == flags;
}

static guint32
types_with (const VkPhysicalDeviceMemoryProperties *memory, VkMemoryPropertyFlags flags)
{
  guint32 types = 0;

  for (guint type = 0; type < memory->memoryTypeCount; type++)
    types |= (guint32) type_has (memory, type, flags) << type;
  return types;
}

static VkResult
query_importable_types (Device *device, const void *pointer, guint32 *types)
{
  VkMemoryHostPointerPropertiesEXT properties = {
    .sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT,
  };
  VkResult result = device->next.GetMemoryHostPointerPropertiesEXT (
      device->handle, VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT, pointer, &properties);

  *types = properties.memoryTypeBits;
  return result;
}

/* Returns the real memory type behind a simulated type, which is always host memory. */
static guint
backing_type (Device *device, const VkImportMemoryHostPointerInfoEXT *import)
{
  guint32 types = types_with (&device->real_memory, HOST_COHERENT);
  guint32 cached = types_with (&device->real_memory, VK_MEMORY_PROPERTY_HOST_CACHED_BIT);

  if (import)
    query_importable_types (device, import->pHostPointer, &types);
  return g_bit_nth_lsf (types & cached ? types & cached : types, -1);
}

static Allocation *
allocation_of (Device *device, VkDeviceMemory memory)
{
  layer_lock ();
  Allocation *allocation = g_hash_table_lookup (device->allocations, memory);
  layer_unlock ();
  return allocation;
}

static gboolean
exceeds_minimum_limits (Device *device, VkDeviceSize size)
{
  layer_lock ();
  guint count = g_hash_table_size (device->allocations);
  layer_unlock ();
  return count >= MINIMUM_ALLOCATION_COUNT || size > MINIMUM_ALLOCATION_SIZE;
}

static gboolean
is_in_first_heap (const Device *device, const VkMemoryAllocateInfo *info)
{
  return device->shown_memory.memoryTypes[info->memoryTypeIndex].heapIndex == 0;
}

static gboolean
exceeds_small_heap (Device *device, const VkMemoryAllocateInfo *info)
{
  layer_lock ();
  VkDeviceSize bytes = device->first_heap_bytes + info->allocationSize;
  layer_unlock ();
  return (device->traits & (TRAIT_1_GIGABYTE | TRAIT_16_MEGABYTES)) &&
      is_in_first_heap (device, info) && bytes > device->shown_memory.memoryHeaps[0].size;
}

static void
add_guards (Device *device, VkDeviceMemory memory, Allocation *allocation)
{
  guint8 *start;

  if (device->next.MapMemory (device->handle, memory, 0, VK_WHOLE_SIZE, 0, (void **) &start))
    g_error ("the test layer cannot map memory");
  allocation->data = start + GUARD_SIZE;
  memset (start, GUARD_BYTE, GUARD_SIZE);
  memset (allocation->data, FRESH_BYTE, allocation->size);
  memset (allocation->data + allocation->size, GUARD_BYTE, GUARD_SIZE);

  if ((allocation->shown_flags & HOST_COHERENT) == VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) {
    allocation->host_cache = g_aligned_alloc (1, allocation->size, GUARD_SIZE);
    memset (allocation->host_cache, STALE_BYTE, allocation->size);
  }
}

static void
check_guards (const Allocation *allocation)
{
  const guint8 *before = allocation->data - GUARD_SIZE;
  const guint8 *after = allocation->data + allocation->size;

  for (gsize i = 0; i < GUARD_SIZE; i++) {
    if (before[i] != GUARD_BYTE || after[i] != GUARD_BYTE) {
      g_critical ("something wrote %s a Vulkan allocation of %" G_GUINT64_FORMAT " bytes",
          before[i] != GUARD_BYTE ? "before" : "past", allocation->size);
      return;
    }
  }
}

VkResult
layer_AllocateMemory (VkDevice handle, const VkMemoryAllocateInfo *info,
    const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
  Device *device = device_of (handle);
  const VkImportMemoryHostPointerInfoEXT *import =
      find_in_chain (info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
  gboolean is_imported =
      import || find_in_chain (info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
  const VkExportMemoryAllocateInfo *export =
      find_in_chain (info->pNext, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
  gboolean is_exported = export != NULL;
  VkMemoryAllocateInfo real = *info;

  RETURN_IF_FAULT (is_imported ? "import" : "vkAllocateMemory");
  if ((device->traits & TRAIT_MINIMUM_LIMITS) &&
      exceeds_minimum_limits (device, info->allocationSize))
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (exceeds_small_heap (device, info))
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (export && export->handleTypes == VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT &&
      !type_has (&device->shown_memory, info->memoryTypeIndex, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT))
    g_critical ("a dma-buf is exported that AMD's kernel driver would not let anyone map");

  /* Exported memory gets no guard zones, because CUDA or OpenGL would not know their offset. It is
   * device-local, because those APIs do not import host memory from a discrete GPU. */
  if (device->traits && is_exported)
    real.memoryTypeIndex =
        g_bit_nth_lsf (types_with (&device->real_memory, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), -1);
  else if (device->traits)
    real.memoryTypeIndex = backing_type (device, import);
  gboolean guarded = !is_imported && !is_exported &&
      type_has (&device->real_memory, real.memoryTypeIndex, HOST_COHERENT) &&
      !find_in_chain (info->pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
  if (guarded)
    real.allocationSize += 2 * GUARD_SIZE;
  VkResult result = device->next.AllocateMemory (handle, &real, allocator, memory);
  if (result != VK_SUCCESS)
    return result;

  Allocation *allocation = g_new0 (Allocation, 1);
  allocation->size = info->allocationSize;
  allocation->shown_flags = device->shown_memory.memoryTypes[info->memoryTypeIndex].propertyFlags;
  allocation->imported = is_imported;
  allocation->is_in_first_heap = is_in_first_heap (device, info);
  if (guarded)
    add_guards (device, *memory, allocation);

  count_objects (device, 1);
  layer_lock ();
  g_hash_table_insert (device->allocations, *memory, allocation);
  device->first_heap_bytes += allocation->is_in_first_heap ? allocation->size : 0;
  layer_counts.live_imports += allocation->imported;
  layer_counts.live_bytes += is_imported ? 0 : allocation->size;
  layer_counts.peak_bytes = MAX (layer_counts.peak_bytes, layer_counts.live_bytes);
  layer_unlock ();
  return VK_SUCCESS;
}

void
layer_FreeMemory (VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks *allocator)
{
  Device *device = device_of (handle);

  if (memory == VK_NULL_HANDLE)
    return;
  wait_if_held ("vkFreeMemory");
  Allocation *allocation = allocation_of (device, memory);
  if (allocation->data)
    check_guards (allocation);

  count_objects (device, -1);
  layer_lock ();
  g_hash_table_remove (device->allocations, memory);
  device->first_heap_bytes -= allocation->is_in_first_heap ? allocation->size : 0;
  layer_counts.live_imports -= allocation->imported;
  layer_counts.live_bytes -= allocation->imported ? 0 : allocation->size;
  layer_unlock ();

  g_aligned_free (allocation->host_cache);
  g_free (allocation);
  device->next.FreeMemory (handle, memory, allocator);
}

VkResult
layer_MapMemory (VkDevice handle, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
    VkMemoryMapFlags flags, void **data)
{
  Device *device = device_of (handle);
  Allocation *allocation = allocation_of (device, memory);

  RETURN_IF_FAULT ("vkMapMemory");
  if (!(allocation->shown_flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)) {
    g_critical ("vkMapMemory of memory that is not host-visible");
    return VK_ERROR_MEMORY_MAP_FAILED;
  }
  if (!allocation->data)
    return device->next.MapMemory (handle, memory, offset, size, flags, data);
  *data = (allocation->host_cache ? allocation->host_cache : allocation->data) + offset;
  return VK_SUCCESS;
}

void
layer_UnmapMemory (VkDevice handle, VkDeviceMemory memory)
{
  Device *device = device_of (handle);

  if (!allocation_of (device, memory)->data)
    device->next.UnmapMemory (handle, memory);
}

static void
synchronise_cache (const Allocation *allocation, const VkMappedMemoryRange *range, gboolean flush)
{
  VkDeviceSize start = range->offset;
  VkDeviceSize end = range->size == VK_WHOLE_SIZE ? allocation->size : start + range->size;

  if (start > end || end > allocation->size || start % SIMULATED_ATOM_SIZE != 0 ||
      (end % SIMULATED_ATOM_SIZE != 0 && end != allocation->size))
    g_critical ("a mapped range is outside its memory, or not made of whole atoms");
  else if (flush)
    memcpy (allocation->data + start, allocation->host_cache + start, end - start);
  else
    memcpy (allocation->host_cache + start, allocation->data + start, end - start);
}

static VkResult
synchronise (VkDevice handle, guint count, const VkMappedMemoryRange *ranges, gboolean flush)
{
  Device *device = device_of (handle);
  VkResult result = VK_SUCCESS;

  RETURN_IF_FAULT (flush ? "vkFlushMappedMemoryRanges" : "vkInvalidateMappedMemoryRanges");
  for (guint i = 0; i < count && result == VK_SUCCESS; i++) {
    const Allocation *allocation = allocation_of (device, ranges[i].memory);

    if (allocation->host_cache)
      synchronise_cache (allocation, &ranges[i], flush);
    else if (!allocation->data && flush)
      result = device->next.FlushMappedMemoryRanges (handle, 1, &ranges[i]);
    else if (!allocation->data)
      result = device->next.InvalidateMappedMemoryRanges (handle, 1, &ranges[i]);
  }
  return result;
}

VkResult
layer_FlushMappedMemoryRanges (VkDevice handle, uint32_t count, const VkMappedMemoryRange *ranges)
{
  return synchronise (handle, count, ranges, TRUE);
}

VkResult
layer_InvalidateMappedMemoryRanges (
    VkDevice handle, uint32_t count, const VkMappedMemoryRange *ranges)
{
  return synchronise (handle, count, ranges, FALSE);
}

VkResult
layer_BindBufferMemory (
    VkDevice handle, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset)
{
  Device *device = device_of (handle);

  RETURN_IF_FAULT ("vkBindBufferMemory");
  if (allocation_of (device, memory)->data)
    offset += GUARD_SIZE;
  return device->next.BindBufferMemory (handle, buffer, memory, offset);
}

VkResult
layer_BindImageMemory (VkDevice handle, VkImage image, VkDeviceMemory memory, VkDeviceSize offset)
{
  Device *device = device_of (handle);

  RETURN_IF_FAULT ("vkBindImageMemory");
  if (allocation_of (device, memory)->data)
    offset += GUARD_SIZE;
  return device->next.BindImageMemory (handle, image, memory, offset);
}

void
layer_GetBufferMemoryRequirements (
    VkDevice handle, VkBuffer buffer, VkMemoryRequirements *requirements)
{
  Device *device = device_of (handle);

  device->next.GetBufferMemoryRequirements (handle, buffer, requirements);
  if (device->traits)
    requirements->memoryTypeBits = types_with (&device->shown_memory, 0);
}

VkResult
layer_GetMemoryHostPointerPropertiesEXT (VkDevice handle, VkExternalMemoryHandleTypeFlagBits type,
    const void *pointer, VkMemoryHostPointerPropertiesEXT *properties)
{
  Device *device = device_of (handle);

  RETURN_IF_FAULT ("vkGetMemoryHostPointerPropertiesEXT");
  VkResult result =
      device->next.GetMemoryHostPointerPropertiesEXT (handle, type, pointer, properties);
  if (device->traits && result == VK_SUCCESS && properties->memoryTypeBits != 0)
    properties->memoryTypeBits = types_with (&device->shown_memory, HOST_COHERENT);
  return result;
}
