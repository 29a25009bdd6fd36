/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Creates Vulkan buffers over imported host pointers.
 */
#include "host-import.h"

#define GST_CAT_DEFAULT vkf_memory_debug

/* Imported host memory is never flushed or invalidated, so its memory type must be coherent. */
static gboolean
find_import_type (const VkfGpuBuffer *buffer, guint32 *type)
{
  const VkfHeap *heap = buffer->heap;
  VkMemoryHostPointerPropertiesEXT pointer = {
    VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT
  };
  const VkMemoryRequirements *requirements = &buffer->requirements;

  if (requirements->size > buffer->size ||
      !VKF_CALL_EXTENSION (NULL, vkGetMemoryHostPointerPropertiesEXT, heap->device,
          vkf_handle_to_vulkan (buffer->handle_type), buffer->data, &pointer))
    return FALSE;
  for (*type = 0; *type < heap->types.properties.memoryTypeCount; ++*type)
    if ((pointer.memoryTypeBits & requirements->memoryTypeBits & (1U << *type)) &&
        vkf_memory_type_has (&heap->types, *type, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
      return TRUE;
  return FALSE;
}

VkfGpuBuffer *
vkf_gpu_buffer_import (VkfHeap *heap, gpointer data, gsize size)
{
  VkDeviceSize page = heap->physical->import_alignment;
  gsize page_offset = (guintptr) data % page;
  const VkImportMemoryHostPointerInfoEXT import = {
    .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
    .handleType = vkf_handle_to_vulkan (VKF_HANDLE_HOST_POINTER),
    .pHostPointer = (guint8 *) data - page_offset,
  };
  VkfGpuBuffer *buffer = vkf_gpu_buffer_new_unbound (
      heap, VKF_ON_HOST, VKF_HANDLE_HOST_POINTER, GST_ROUND_UP_N (page_offset + size, page), NULL);
  guint32 type;

  if (buffer)
    buffer->data = import.pHostPointer;
  if (!buffer || !find_import_type (buffer, &type) ||
      !vkf_gpu_buffer_allocate (buffer, type, buffer->size, &import, NULL)) {
    GST_DEBUG ("cannot import %p, so it will be copied", data);
    g_clear_pointer (&buffer, vkf_gpu_buffer_destroy);
    return NULL;
  }
  GST_LOG ("import %" G_GSIZE_FORMAT " bytes at %p", size, data);
  return buffer;
}
