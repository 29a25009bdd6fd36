/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Shared buffers: the Vulkan buffers behind CUDA, OpenGL and dma-buf memory, and their pools.
 *
 * Exporting and importing take milliseconds, so buffers are reused. A buffer in use references its
 * pool, which references `context` and `api_context`, so the buffer may outlive its element. Any
 * thread may acquire and release buffers, except between its own calls of vkf_job_begin () and
 * vkf_job_submit ().
 */
#pragma once

#include "backend.h"

/* Each backend extends this struct. */
struct VkfSharedBuffer {
  VkfSharedPool *shared_pool; /* NULL while the buffer is idle in the pool */
  const VkfInteropBackend *backend;
  VkfDeviceContext *context;
  GstObject *api_context; /* GstCudaContext, GstGLContext or GstVulkanQueue; NULL for dma-bufs */

  VkfMirroredBuffer *mirrored; /* what compute shaders access */
  VkfExternalSemaphore *semaphore; /* NULL if the CPU waits for each API's work instead */
  GError *share_error; /* if set, sharing failed and the data is copied through the host */
};

/* Creates a pool of buffers of `size` bytes. `must_share` forbids the fallback to host copies. */
VkfSharedPool *vkf_shared_pool_new (const VkfInteropBackend *backend, VkfDeviceContext *context,
    GstObject *api_context, gsize size, gboolean must_share);
void vkf_shared_pool_unref (VkfSharedPool *shared_pool);
gboolean vkf_shared_pool_is_for (
    const VkfSharedPool *shared_pool, const GstObject *api_context, gsize size);

/* Returns an idle or a new buffer. Once sharing has failed, the pool does not attempt it again. */
VkfSharedBuffer *vkf_shared_pool_acquire (VkfSharedPool *shared_pool, GError **error);
void vkf_shared_buffer_release (VkfSharedBuffer *shared);

/* Attaches `shared` to `memory`. With `owns`, freeing `memory` releases `shared`. */
void vkf_shared_buffer_attach (VkfSharedBuffer *shared, GstMemory *memory, gboolean owns);
/* Returns the buffer that is attached to `memory` (transfer none), or NULL. */
VkfSharedBuffer *vkf_memory_get_shared_buffer (GstMemory *memory);

/* Allocates `shared->mirrored` in exportable device memory. The caller owns `export->fd`. */
gboolean vkf_shared_buffer_export (VkfSharedBuffer *shared, VkfHandleType handle_type, gsize size,
    VkfExport *export, GError **error);
/* Fails unless the API context is on the Vulkan device's GPU, and the device can share memory. */
gboolean vkf_shared_buffer_check_gpu (const VkfSharedBuffer *shared, GError **error);

/* Signals `shared->semaphore` to `value` (0 if it is binary) after all Vulkan work submitted so
 * far. Call it on the streaming thread of the element that owns `shared->context`. If the device
 * fails later, that element posts the error, so the caller need not check. */
gboolean vkf_shared_buffer_signal (VkfSharedBuffer *shared, guint64 value, GError **error);

static inline VkfDevice *
vkf_shared_buffer_get_device (const VkfSharedBuffer *shared)
{
  return vkf_device_context_get_device (shared->context);
}
