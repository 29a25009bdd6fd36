/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Creates VkfGpuBuffers whose memory is imported from a file descriptor, or exported as one.
 */
#pragma once

#include "buffer.h"

/* What another API needs to import an exported buffer */
typedef struct {
  gint fd; /* the caller must close it or pass it on */
  guint64 size;
  gboolean is_dedicated;
  guint32 memory_type;
} VkfExport;

/* The buffers from these three functions are VKF_ON_DEVICE, even with unified memory. job.c
 * acquires them from the external queue family in each submission, and releases them at its end. */
VkfGpuBuffer *vkf_gpu_buffer_new_exported (
    VkfHeap *heap, VkfHandleType handle_type, gsize size, VkfExport *export, GError **error);
/* Imports a buffer of `size` bytes that another VkDevice of the same GPU and driver has exported as
 * VKF_HANDLE_OPAQUE_FD. Takes ownership of `export->fd`. */
VkfGpuBuffer *vkf_gpu_buffer_import_exported (
    VkfHeap *heap, gsize size, const VkfExport *export, GError **error);
/* Imports all bytes of the dma-buf. The caller keeps ownership of `fd`. */
VkfGpuBuffer *vkf_gpu_buffer_import_dmabuf (VkfHeap *heap, gint fd, GError **error);

/* Returns the size in bytes, or 0 if it cannot be determined. */
guint64 vkf_dmabuf_get_size (gint fd);
/* Imports a dma-buf as the memory for a buffer or image with the given `requirements`. `next` is
 * the allocation's pNext chain. The caller keeps ownership of `fd`. */
gboolean vkf_dmabuf_import (VkfHeap *heap, gint fd, const VkMemoryRequirements *requirements,
    gconstpointer next, VkDeviceMemory *memory, GError **error);
