/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Creates Vulkan buffers whose memory is imported from a file descriptor, or exported as one.
 */
#include "config.h"

#include "external.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "fork.h"

#define GST_CAT_DEFAULT vkf_memory_debug

/* Chooses the heap's VKF_ON_DEVICE memory type if its bit is in `allowed`, else the lowest bit. */
static gboolean
choose_type (const VkfHeap *heap, guint32 allowed, guint32 *type, GError **error)
{
  guint32 usual = heap->types.index[VKF_ON_DEVICE];

  *type = allowed & (1U << usual) ? usual : (guint32) g_bit_nth_lsf (allowed, -1);
  return allowed || vkf_refuse (error, VKF_ERROR_FAILED, "No type of memory can be shared");
}

/* Returns `info`, filled in, if the driver requires a dedicated allocation, and otherwise NULL. */
static gconstpointer
chain_dedicated_info (const VkfGpuBuffer *buffer, VkMemoryDedicatedAllocateInfo *info)
{
  *info = (VkMemoryDedicatedAllocateInfo){ VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
    .buffer = buffer->handle };
  return buffer->heap->physical->external.buffers[buffer->handle_type].is_dedicated ? info : NULL;
}

/* Returns the host-visible types among `allowed`, and of those only the device-local ones if there
 * are any. Returns `allowed` if none is host-visible. */
static guint32
prefer_mappable (const VkfMemoryTypes *types, guint32 allowed)
{
  guint32 visible = 0, local = 0;

  for (guint32 i = 0; i < types->properties.memoryTypeCount; i++) {
    if (vkf_memory_type_has (types, i, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT))
      visible |= allowed & (1U << i);
    if (vkf_memory_type_has (types, i, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
      local |= 1U << i;
  }
  if (visible & local)
    return visible & local;
  return visible ? visible : allowed;
}

static gboolean
export_buffer (VkfGpuBuffer *buffer, VkfExport *export, GError **error)
{
  VkfHeap *heap = buffer->heap;
  VkMemoryDedicatedAllocateInfo dedicated;
  const VkExportMemoryAllocateInfo exported = { VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
    chain_dedicated_info (buffer, &dedicated), vkf_handle_to_vulkan (buffer->handle_type) };
  VkMemoryGetFdInfoKHR info = { VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR,
    .handleType = vkf_handle_to_vulkan (buffer->handle_type) };
  guint32 allowed = buffer->requirements.memoryTypeBits;

  /* Anyone may mmap () a dma-buf, which AMD's kernel driver allows only for host-visible memory. */
  if (buffer->handle_type == VKF_HANDLE_DMABUF)
    allowed = prefer_mappable (&heap->types, allowed);
  *export = (VkfExport){ -1, buffer->requirements.size, exported.pNext != NULL };
  if (!choose_type (heap, allowed, &export->memory_type, error) ||
      !vkf_gpu_buffer_allocate (buffer, export->memory_type, export->size, &exported, error))
    return FALSE;
  info.memory = buffer->memory;
  return VKF_CALL_EXTENSION (error, vkGetMemoryFdKHR, heap->device, &info, &export->fd);
}

VkfGpuBuffer *
vkf_gpu_buffer_new_exported (
    VkfHeap *heap, VkfHandleType handle_type, gsize size, VkfExport *export, GError **error)
{
  VkfGpuBuffer *buffer = NULL;

  if (!heap->physical->external.buffers[handle_type].exports)
    (void) vkf_refuse (error, VKF_ERROR_FAILED, "%s cannot export %s",
        heap->physical->properties.deviceName,
        handle_type == VKF_HANDLE_DMABUF ? "dma-bufs" : "memory");
  else if (vkf_fork_allows_gpu (error))
    buffer = vkf_gpu_buffer_new_unbound (
        heap, VKF_ON_DEVICE, handle_type, vkf_gpu_buffer_round_size (size), error);

  if (buffer && !export_buffer (buffer, export, error))
    g_clear_pointer (&buffer, vkf_gpu_buffer_destroy);
  if (buffer)
    GST_LOG ("export %" G_GSIZE_FORMAT " bytes", size);
  return buffer;
}

VkfGpuBuffer *
vkf_gpu_buffer_import_exported (VkfHeap *heap, gsize size, const VkfExport *export, GError **error)
{
  VkfGpuBuffer *buffer = vkf_gpu_buffer_new_unbound (
      heap, VKF_ON_DEVICE, VKF_HANDLE_OPAQUE_FD, vkf_gpu_buffer_round_size (size), error);
  VkMemoryDedicatedAllocateInfo dedicated;
  const VkImportMemoryFdInfoKHR import = { VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR,
    buffer ? chain_dedicated_info (buffer, &dedicated) : NULL,
    vkf_handle_to_vulkan (VKF_HANDLE_OPAQUE_FD), export->fd };

  if (buffer && vkf_gpu_buffer_allocate (buffer, export->memory_type, export->size, &import, error))
    return buffer;
  /* A successful vkAllocateMemory () has taken ownership of the fd. */
  if (!buffer || !buffer->memory)
    close (export->fd);
  g_clear_pointer (&buffer, vkf_gpu_buffer_destroy);
  return NULL;
}

#ifdef HAVE_DMABUF

guint64
vkf_dmabuf_get_size (gint fd)
{
  off_t size = lseek (fd, 0, SEEK_END);

  return (guint64) MAX (size, 0);
}

gboolean
vkf_dmabuf_import (VkfHeap *heap, gint fd, const VkMemoryRequirements *requirements,
    gconstpointer next, VkDeviceMemory *memory, GError **error)
{
  /* Images need no address, but ANV refuses to import one dma-buf both with and without it. */
  const VkMemoryAllocateFlagsInfo flags = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, next,
    VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT };
  VkImportMemoryFdInfoKHR import = { VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, &flags,
    vkf_handle_to_vulkan (VKF_HANDLE_DMABUF) };
  VkMemoryFdPropertiesKHR properties = { VK_STRUCTURE_TYPE_MEMORY_FD_PROPERTIES_KHR };
  guint32 type;

  if (requirements->size > vkf_dmabuf_get_size (fd))
    return vkf_refuse (error, VKF_ERROR_FAILED, "The dma-buf is smaller than the driver needs");
  if (!VKF_CALL_EXTENSION (
          error, vkGetMemoryFdPropertiesKHR, heap->device, import.handleType, fd, &properties) ||
      !choose_type (heap, properties.memoryTypeBits & requirements->memoryTypeBits, &type, error))
    return FALSE;

  /* A successful import takes ownership of the fd, so pass a duplicate. */
  import.fd = fcntl (fd, F_DUPFD_CLOEXEC, 0);
  if (import.fd < 0)
    return vkf_refuse (error, VKF_ERROR_NO_SPACE, "Cannot copy an fd: %s", g_strerror (errno));
  if (vkf_heap_allocate (heap, type, requirements->size, &import, memory, error))
    return TRUE;
  close (import.fd);
  return FALSE;
}

VkfGpuBuffer *
vkf_gpu_buffer_import_dmabuf (VkfHeap *heap, gint fd, GError **error)
{
  guint64 size = vkf_dmabuf_get_size (fd);
  VkMemoryDedicatedAllocateInfo dedicated;
  VkfGpuBuffer *buffer = NULL;

  if (!heap->physical->external.buffers[VKF_HANDLE_DMABUF].imports || size == 0)
    (void) vkf_refuse (error, VKF_ERROR_FAILED, "%s cannot import this dma-buf",
        heap->physical->properties.deviceName);
  else
    buffer = vkf_gpu_buffer_new_unbound (heap, VKF_ON_DEVICE, VKF_HANDLE_DMABUF, size, error);
  if (!buffer)
    return NULL;

  if (!vkf_dmabuf_import (heap, fd, &buffer->requirements,
          chain_dedicated_info (buffer, &dedicated), &buffer->memory, error) ||
      !vkf_gpu_buffer_bind (buffer, error))
    g_clear_pointer (&buffer, vkf_gpu_buffer_destroy);
  if (buffer)
    GST_LOG ("import %" G_GUINT64_FORMAT " bytes of a dma-buf", size);
  return buffer;
}

#endif
