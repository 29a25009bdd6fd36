/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Wraps twins as a kind's memory, and waits for the other API before a buffer is used again.
 */
#include "twin-pool.h"

#include "twin.h"

/* Beyond this, frames take so long that a turn of the GPU no longer counts. */
#define MAX_BYTES_A_TURN (256 << 20)

#define VKF_TYPE_TWIN_POOL (vkf_twin_pool_get_type ())
G_DECLARE_FINAL_TYPE (VkfTwinPool, vkf_twin_pool, VKF, TWIN_POOL, GstBufferPool)

struct _VkfTwinPool {
  GstBufferPool parent;
  const VkfKind *kind;
  VkfClient *client; /* the stocks hold it */
  GstMiniObject *common;
  guint n_parts; /* the frame, or the tensors */
  VkfFrameInfo infos[2];
  VkfTwins *stocks[2];
};

G_DEFINE_TYPE (VkfTwinPool, vkf_twin_pool, GST_TYPE_BUFFER_POOL)

#define PARENT_CLASS GST_BUFFER_POOL_CLASS (vkf_twin_pool_parent_class)

static GstFlowReturn
fail (VkfTwinPool *self, GError *error)
{
  g_prefix_error (&error, "Cannot make the output in %s: ", self->kind->feature);
  vkf_client_fail (self->client, error);
  g_error_free (error);
  return GST_FLOW_ERROR;
}

static GstFlowReturn
alloc_buffer (GstBufferPool *pool, GstBuffer **result, GstBufferPoolAcquireParams *params)
{
  VkfTwinPool *self = VKF_TWIN_POOL (pool);
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  GError *error = NULL;

  for (guint i = 0; i < self->n_parts; i++) {
    VkfTwin *twin = vkf_twins_take (self->stocks[i], &error);

    if (!twin || !self->kind->wrap (twin, &self->infos[i], self->common, buffer, &error))
      return fail (self, error);
  }
  *result = g_steal_pointer (&buffer);
  return GST_FLOW_OK;
}

static GstFlowReturn
acquire_buffer (GstBufferPool *pool, GstBuffer **result, GstBufferPoolAcquireParams *params)
{
  VkfTwinPool *self = VKF_TWIN_POOL (pool);
  GstFlowReturn flow = PARENT_CLASS->acquire_buffer (pool, result, params);
  GError *error = NULL;

  for (guint i = 0; flow == GST_FLOW_OK && i < self->n_parts; i++) {
    VkfTwin *twin = vkf_memory_get_twin (gst_buffer_peek_memory (*result, i));

    if (!self->kind->reclaim_twin (twin, &error)) {
      gst_clear_buffer (result);
      flow = fail (self, error);
    }
  }
  return flow;
}

/* Downstream may have replaced the memory. */
static void
release_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    VkfTwin *twin = vkf_memory_get_twin (gst_buffer_peek_memory (buffer, i));

    if (twin && twin->kind->release_twin)
      twin->kind->release_twin (twin);
  }
  PARENT_CLASS->release_buffer (pool, buffer);
}

static void
finalize (GObject *object)
{
  VkfTwinPool *self = VKF_TWIN_POOL (object);

  for (guint i = 0; i < self->n_parts; i++)
    vkf_twins_unref (self->stocks[i]);
  gst_clear_mini_object (&self->common);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
vkf_twin_pool_class_init (VkfTwinPoolClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_BUFFER_POOL_CLASS (klass)->alloc_buffer = alloc_buffer;
  GST_BUFFER_POOL_CLASS (klass)->acquire_buffer = acquire_buffer;
  GST_BUFFER_POOL_CLASS (klass)->release_buffer = release_buffer;
}

static void
vkf_twin_pool_init (VkfTwinPool *self)
{
}

/* The pool takes its oldest buffer, so with enough of them the wait for that is long over. */
static void
start (VkfTwinPool *self)
{
  GstBufferPool *pool = GST_BUFFER_POOL (self);
  GstStructure *config = gst_buffer_pool_get_config (pool);
  g_autoptr (GstBuffer) first = NULL;
  gsize size, count = 0;

  if (alloc_buffer (pool, &first, NULL) != GST_FLOW_OK) {
    gst_structure_free (config);
    return;
  }
  size = gst_buffer_get_size (first);
  if (vkf_memory_get_twin (gst_buffer_peek_memory (first, 0))->semaphore)
    count = MIN (MAX_BYTES_A_TURN / size, VKF_FRAMES_A_TURN);
  gst_clear_buffer (&first);

  gst_buffer_pool_config_set_params (config, NULL, (guint) size, (guint) count, 0);
  if (gst_buffer_pool_set_config (pool, config))
    gst_buffer_pool_set_active (pool, TRUE);
}

GstBufferPool *
vkf_twin_pool_open (const VkfKind *kind, VkfClient *client, GstObject *context,
    const VkfFrameInfo *info, GstBufferPool *offered)
{
  VkfTwinPool *self = gst_object_ref_sink (g_object_new (VKF_TYPE_TWIN_POOL, NULL));

  self->kind = kind;
  self->client = client;
  self->common = kind->begin_pool ? kind->begin_pool (context, offered) : NULL;
  self->infos[self->n_parts++] = *info;
  if (info->n_transposed)
    vkf_frame_info_get_transposed (info, &self->infos[self->n_parts++]);
  for (guint i = 0; i < self->n_parts; i++)
    self->stocks[i] =
        vkf_twins_new (kind, client, context, vkf_frame_info_bytes (&self->infos[i]), FALSE);
  start (self);
  return GST_BUFFER_POOL (self);
}
