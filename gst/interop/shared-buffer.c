/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Creates and pools the Vulkan buffers that are shared with CUDA, OpenGL, dma-buf users or another
 * VkDevice.
 */
#include "shared-buffer.h"

#include <string.h>

#include "gpu/fork.h"
#include "memory/allocator.h"

struct VkfSharedPool {
  const VkfInteropBackend *backend;
  VkfDeviceContext *context;
  GstObject *api_context;
  gsize size;
  gboolean must_share;

  GAsyncQueue *idle;
  GError *share_error; /* why sharing first failed; set once, atomically */
};

#define SHARED_BUFFER_KEY g_quark_from_static_string ("vkf-shared-buffer")

static void
close_members (VkfSharedBuffer *shared)
{
  /* Free the semaphore first, which blocks until Vulkan's queued operations on it have finished. */
  g_clear_pointer (&shared->semaphore, vkf_external_semaphore_free);
  shared->backend->close_buffer (shared);
  g_clear_pointer (&shared->mirrored, vkf_mirrored_buffer_free);
}

static void
shared_buffer_free (gpointer data)
{
  VkfSharedBuffer *shared = data;

  if (!vkf_fork_allows_gpu (NULL))
    return;
  close_members (shared);
  g_clear_error (&shared->share_error);
  g_free (shared);
}

VkfSharedPool *
vkf_shared_pool_new (const VkfInteropBackend *backend, VkfDeviceContext *context,
    GstObject *api_context, gsize size, gboolean must_share)
{
  VkfSharedPool *self = g_atomic_rc_box_new (VkfSharedPool);

  *self = (VkfSharedPool){ backend, vkf_device_context_ref (context),
    api_context ? gst_object_ref (api_context) : NULL, size, must_share,
    g_async_queue_new_full (shared_buffer_free) };
  return self;
}

static void
shared_pool_clear (gpointer data)
{
  VkfSharedPool *self = data;

  g_async_queue_unref (self->idle);
  g_clear_error (&self->share_error);
  gst_clear_object (&self->api_context);
  vkf_device_context_unref (self->context);
}

void
vkf_shared_pool_unref (VkfSharedPool *self)
{
  g_atomic_rc_box_release_full (self, shared_pool_clear);
}

gboolean
vkf_shared_pool_is_for (const VkfSharedPool *self, const GstObject *api_context, gsize size)
{
  return self->api_context == api_context && self->size == size;
}

static VkfSharedBuffer *
shared_buffer_new (VkfSharedPool *self, GError **error)
{
  VkfSharedBuffer *shared = g_malloc0 (self->backend->shared_buffer_size);
  GError *reason = NULL;

  *shared = (VkfSharedBuffer){ NULL, self->backend, self->context, self->api_context };
  if (!g_atomic_pointer_get (&self->share_error)) {
    if (self->backend->share_buffer (shared, self->size, &reason))
      return shared;
    close_members (shared);
    if (!g_atomic_pointer_compare_and_exchange (&self->share_error, NULL, reason))
      g_error_free (reason);
  }
  shared->share_error = g_error_copy (self->share_error);

  if (self->must_share || !self->backend->open_host_buffer) {
    g_propagate_error (error, g_steal_pointer (&shared->share_error));
    g_free (shared);
    return NULL;
  }
  shared->mirrored = vkf_mirrored_buffer_new (
      vkf_shared_buffer_get_device (shared), VKF_ON_HOST, self->size, TRUE, error);
  if (!shared->mirrored || !self->backend->open_host_buffer (shared, self->size, error))
    g_clear_pointer (&shared, shared_buffer_free);
  return shared;
}

VkfSharedBuffer *
vkf_shared_pool_acquire (VkfSharedPool *self, GError **error)
{
  VkfSharedBuffer *shared = g_async_queue_try_pop (self->idle);

  if (!shared)
    shared = shared_buffer_new (self, error);
  if (shared)
    shared->shared_pool = g_atomic_rc_box_acquire (self);
  return shared;
}

void
vkf_shared_buffer_release (VkfSharedBuffer *shared)
{
  VkfSharedPool *shared_pool = g_steal_pointer (&shared->shared_pool);

  g_async_queue_push (shared_pool->idle, shared);
  vkf_shared_pool_unref (shared_pool);
}

void
vkf_shared_buffer_attach (VkfSharedBuffer *shared, GstMemory *memory, gboolean owns)
{
  gst_mini_object_set_qdata (GST_MINI_OBJECT (memory), SHARED_BUFFER_KEY, shared,
      owns ? (GDestroyNotify) vkf_shared_buffer_release : NULL);
  vkf_memory_set_render_target (memory, shared->mirrored);
}

VkfSharedBuffer *
vkf_memory_get_shared_buffer (GstMemory *memory)
{
  return gst_mini_object_get_qdata (GST_MINI_OBJECT (memory), SHARED_BUFFER_KEY);
}

gboolean
vkf_shared_buffer_export (VkfSharedBuffer *shared, VkfHandleType handle_type, gsize size,
    VkfExport *export, GError **error)
{
  VkfDevice *device = vkf_shared_buffer_get_device (shared);
  VkfGpuBuffer *buffer =
      vkf_gpu_buffer_new_exported (device->heap, handle_type, size, export, error);

  if (buffer)
    shared->mirrored = vkf_mirrored_buffer_new_shared (device, buffer);
  return buffer != NULL;
}

gboolean
vkf_shared_buffer_check_gpu (const VkfSharedBuffer *shared, GError **error)
{
  const VkfDevice *device = vkf_shared_buffer_get_device (shared);
  guint8 uuid[VKF_UUID_BYTES];

  if (!shared->backend->identify (shared->api_context, uuid) ||
      memcmp (uuid, device->physical.external.device_uuid, sizeof uuid) != 0)
    return vkf_refuse (
        error, VKF_ERROR_FAILED, "The peer element does not use %s", vkf_device_get_name (device));
  return shared->backend->supports (device) ||
      vkf_refuse (
          error, VKF_ERROR_FAILED, "%s cannot share such memory", vkf_device_get_name (device));
}

gboolean
vkf_shared_buffer_signal (VkfSharedBuffer *shared, guint64 value, GError **error)
{
  if (!vkf_external_semaphore_signal (shared->semaphore, value, error))
    return FALSE;
  /* If the Vulkan device is lost, the other API's wait for the semaphore would never notice. So
   * have a thread of the VkfDeviceContext wait for this submission too, and report the loss. */
  vkf_device_context_watch (shared->context, shared->semaphore->last_timeline_value);
  return TRUE;
}
