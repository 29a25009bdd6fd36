/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Allocates an element's output buffers, in the plugin's own memory or in that of another API:
 * CUDA, OpenGL, dma-buf or libgstvulkan. In the latter case shaders write to a Vulkan buffer that
 * the other API can access too, called a shared buffer.
 */
#include "output-pool.h"

#include "backends.h"
#include "memory/pool.h"
#include "shared-buffer.h"

/* The GPU time-slices between Vulkan and CUDA or OpenGL, and each context switch takes time. With
 * preallocated buffers, Vulkan can process several frames per switch. Frames that are large enough
 * to reach this limit take so long to process that the cost of a switch is negligible. */
#define MAX_PREALLOCATED_BYTES (256 << 20)

/* ---- A GstBufferPool of an interop backend's memory ---- */

#define VKF_TYPE_INTEROP_POOL (vkf_interop_pool_get_type ())
G_DECLARE_FINAL_TYPE (VkfInteropPool, vkf_interop_pool, VKF, INTEROP_POOL, GstBufferPool)

struct _VkfInteropPool {
  GstBufferPool parent;
  const VkfInteropBackend *backend;
  VkfDeviceContext *context; /* kept alive by `shared_pools` */
  gpointer pool_data;
  guint n_tensors; /* 1 for video */
  VkfFrameInfo infos[VKF_MAX_TENSORS];
  VkfSharedPool *shared_pools[VKF_MAX_TENSORS];
};

G_DEFINE_TYPE (VkfInteropPool, vkf_interop_pool, GST_TYPE_BUFFER_POOL)

#define PARENT_CLASS GST_BUFFER_POOL_CLASS (vkf_interop_pool_parent_class)

static GstFlowReturn
fail (VkfInteropPool *self, GError *error)
{
  g_prefix_error (&error, "Cannot make the output in %s: ", self->backend->feature);
  vkf_device_context_fail (self->context, error);
  g_error_free (error);
  return GST_FLOW_ERROR;
}

static GstFlowReturn
alloc_buffer (GstBufferPool *pool, GstBuffer **result, GstBufferPoolAcquireParams *params)
{
  VkfInteropPool *self = VKF_INTEROP_POOL (pool);
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  GError *error = NULL;

  for (guint i = 0; i < self->n_tensors; i++) {
    VkfSharedBuffer *shared = vkf_shared_pool_acquire (self->shared_pools[i], &error);

    if (!shared || !self->backend->wrap (shared, &self->infos[i], self->pool_data, buffer, &error))
      return fail (self, error);
  }
  *result = g_steal_pointer (&buffer);
  return GST_FLOW_OK;
}

static GstFlowReturn
acquire_buffer (GstBufferPool *pool, GstBuffer **result, GstBufferPoolAcquireParams *params)
{
  VkfInteropPool *self = VKF_INTEROP_POOL (pool);
  GstFlowReturn flow = PARENT_CLASS->acquire_buffer (pool, result, params);
  GError *error = NULL;

  for (guint i = 0; flow == GST_FLOW_OK && i < self->n_tensors; i++) {
    VkfSharedBuffer *shared = vkf_memory_get_shared_buffer (gst_buffer_peek_memory (*result, i));

    if (!self->backend->reclaim_buffer (shared, &error)) {
      gst_clear_buffer (result);
      flow = fail (self, error);
    }
  }
  return flow;
}

/* Downstream may have replaced a GstMemory by one that has no shared buffer. */
static void
release_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    VkfSharedBuffer *shared = vkf_memory_get_shared_buffer (gst_buffer_peek_memory (buffer, i));

    if (shared && shared->backend->on_release)
      shared->backend->on_release (shared);
  }
  PARENT_CLASS->release_buffer (pool, buffer);
}

static void
finalize (GObject *object)
{
  VkfInteropPool *self = VKF_INTEROP_POOL (object);

  for (guint i = 0; i < self->n_tensors; i++)
    vkf_shared_pool_unref (self->shared_pools[i]);
  if (self->pool_data)
    self->backend->free_pool_data (self->pool_data);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
vkf_interop_pool_class_init (VkfInteropPoolClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_BUFFER_POOL_CLASS (klass)->alloc_buffer = alloc_buffer;
  GST_BUFFER_POOL_CLASS (klass)->acquire_buffer = acquire_buffer;
  GST_BUFFER_POOL_CLASS (klass)->release_buffer = release_buffer;
}

static void
vkf_interop_pool_init (VkfInteropPool *self)
{
}

/* Creates and activates a pool, and never returns NULL. If allocating fails, the error goes to
 * vkf_device_context_fail (), and the pool stays inactive, so vkf_pool_take () returns NULL. */
static GstBufferPool *
open_interop_pool (
    const VkfInteropBackend *backend, VkfDeviceContext *context, const VkfOutputParams *params)
{
  VkfInteropPool *self = gst_object_ref_sink (g_object_new (VKF_TYPE_INTEROP_POOL, NULL));
  GstBufferPool *pool = GST_BUFFER_POOL (self);
  g_autoptr (GstBuffer) first = NULL;
  GstStructure *config;
  gsize size, count = 0;

  self->backend = backend;
  self->context = context;
  self->pool_data = backend->new_pool_data ? backend->new_pool_data (params) : NULL;
  self->n_tensors = vkf_frame_info_n_tensors (params->info);
  for (guint i = 0; i < self->n_tensors; i++) {
    vkf_frame_info_get_tensor (params->info, i, &self->infos[i]);
    self->shared_pools[i] = vkf_shared_pool_new (
        backend, context, params->api_context, vkf_frame_info_bytes (&self->infos[i]), FALSE);
  }

  if (alloc_buffer (pool, &first, NULL) != GST_FLOW_OK)
    return pool;
  size = gst_buffer_get_size (first);
  /* Reusing a buffer waits until the other API has read it. GstBufferPool reuses the oldest buffer
   * first, so with enough preallocated buffers that wait does not block. */
  if (vkf_memory_get_shared_buffer (gst_buffer_peek_memory (first, 0))->semaphore)
    count = MIN (MAX_PREALLOCATED_BYTES / size, VKF_INTEROP_JOBS_IN_FLIGHT);
  gst_clear_buffer (&first);

  config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_set_params (config, NULL, (guint) size, (guint) count, 0);
  if (gst_buffer_pool_set_config (pool, config))
    gst_buffer_pool_set_active (pool, TRUE);
  return pool;
}

/* ---- VkfOutputPool, which wraps a VkfInteropPool or a pool from vkf_pool_open () ---- */

struct VkfOutputPool {
  VkfDeviceContext *context;
  const VkfInteropBackend *backend;
  GstObject *api_context;
  GstCaps *caps;
  VkfFrameInfo info;

  GstBufferPool *pool;
  VkfLocation home;
};

VkfOutputPool *
vkf_output_pool_new (VkfDeviceContext *context, GstCaps *caps, GstObject *api_context,
    const VkfFrameInfo *info, GError **error)
{
  const VkfInteropBackend *backend = vkf_backend_of_caps (caps);
  VkfOutputPool *self = g_new (VkfOutputPool, 1);

  if (backend && backend->choose_output)
    backend = backend->choose_output (caps);
  *self = (VkfOutputPool){ context, backend, api_context ? gst_object_ref (api_context) : NULL,
    gst_caps_ref (caps) };
  vkf_frame_info_get_padded (info, &self->info);
  if (backend && !vkf_format_is_tensor (&info->format) &&
      !backend->choose_layout (api_context, &self->info, error))
    g_clear_pointer (&self, vkf_output_pool_free);
  return self;
}

void
vkf_output_pool_free (VkfOutputPool *self)
{
  g_clear_pointer (&self->pool, vkf_pool_close);
  gst_clear_object (&self->api_context);
  gst_caps_unref (self->caps);
  g_free (self);
}

GstObject *
vkf_output_pool_get_context (const VkfOutputPool *self)
{
  return self->api_context;
}

gboolean
vkf_output_pool_apply_layout (const VkfOutputPool *self, VkfFrameInfo *info)
{
  if (!self->backend || vkf_format_is_tensor (&info->format) ||
      (vkf_layout_is_equal (&info->layout, &self->info.layout) &&
          info->image_bytes == self->info.image_bytes))
    return FALSE;
  info->layout = self->info.layout;
  info->image_bytes = self->info.image_bytes;
  info->has_gaps = self->info.has_gaps;
  return TRUE;
}

GstBuffer *
vkf_output_pool_take (VkfOutputPool *self, VkfLocation home, GstBufferPool *downstream_pool)
{
  if (!self->backend && home != self->home)
    g_clear_pointer (&self->pool, vkf_pool_close);
  self->home = home;
  if (!self->pool && self->backend)
    self->pool = open_interop_pool (self->backend, self->context,
        &(VkfOutputParams){ self->api_context, self->caps, &self->info, downstream_pool });
  else if (!self->pool)
    self->pool = vkf_pool_open (self->context, home, &self->info);
  return vkf_pool_take (self->pool);
}

gboolean
vkf_buffer_hand_over (GstBuffer *buffer, VkfDeviceContext *context, VkfTransferLog *log)
{
  const VkfDevice *device = vkf_device_context_get_device (context);
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);
    VkfSharedBuffer *shared =
        vkf_memory_get_mirrored (memory, device) ? NULL : vkf_memory_get_shared_buffer (memory);

    if (!shared)
      break;
    if (!shared->backend->hand_over (shared, buffer, memory, &error)) {
      vkf_device_context_fail (context, error);
      return FALSE;
    }
    if (i == 0)
      vkf_transfer_log (log, context, shared->backend,
          shared->share_error ? VKF_TRANSFER_HOST : shared->backend->best_output_path,
          shared->share_error);
  }
  return TRUE;
}
