/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Answers upstream's allocation query for a GstVkfElement, sends the query downstream, and manages
 * the pool of output buffers. A `backend` gives access to GPU memory that is not the plugin's.
 */
#include "element.h"
#include "format/parse.h"
#include "memory/allocator.h"
#include "memory/pool.h"
#include "memory/upload-pool.h"

#define GST_CAT_DEFAULT vkf_debug

/* ---- Input ---- */

/* Returns FALSE if the query's caps are unusable. `info` is set only if `is_video`. */
static gboolean
parse_query (GstQuery *query, gboolean *is_video, VkfFrameInfo *info)
{
  g_autoptr (GstCaps) system_caps = NULL;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  if (!caps || !gst_caps_is_fixed (caps))
    return FALSE;
  system_caps = vkf_caps_to_system_memory (caps);
  if (gst_caps_is_empty (system_caps))
    return FALSE;
  *is_video = !vkf_structure_is_tensor (gst_caps_get_structure (system_caps, 0));
  return !*is_video ||
      vkf_frame_info_from_structure (
          info, gst_caps_get_structure (system_caps, 0), VKF_TENSOR_LAYOUT_AUTO, NULL);
}

gboolean
vkf_element_propose_allocation (GstVkfElement *self, GstQuery *query)
{
  gboolean is_video;
  VkfFrameInfo info;

  if (!parse_query (query, &is_video, &info))
    return FALSE;
  gst_query_add_allocation_meta (query, vkf_device_memory_meta_api_get_type (), NULL);
  if (is_video && info.format.video_format != GST_VIDEO_FORMAT_UNKNOWN) {
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
    if (GST_VKF_ELEMENT_GET_CLASS (self)->takes_crop_meta &&
        info.interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE)
      gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  }
  return vkf_element_propose_memory (self, query);
}

gboolean
vkf_element_propose_memory (GstVkfElement *self, GstQuery *query)
{
  const VkfInteropBackend *backend;
  g_autoptr (GstAllocator) allocator = NULL;
  g_autoptr (GstBufferPool) pool = NULL;
  gboolean needs_pool, is_video;
  VkfFrameInfo info;
  GstCaps *caps;

  if (!parse_query (query, &is_video, &info))
    return FALSE;
  gst_query_parse_allocation (query, &caps, &needs_pool);
  backend = vkf_backend_of_caps (caps);
  if (backend && backend->propose && is_video)
    backend->propose (query, self->parent.sinkpad, self->context);
  else if (backend && is_video)
    /* Unfinished GPU work holds input buffers, so ask upstream for spare buffers in its pool. */
    gst_query_add_allocation_pool (query, NULL, (guint) info.image_bytes, VKF_JOBS_IN_FLIGHT, 0);
  if (backend)
    return TRUE;

  /* Propose our host-visible memory only if it has VK_MEMORY_PROPERTY_HOST_CACHED_BIT. A decoder
   * reads its reference frames back, which in uncached memory costs far more than a frame copy. */
  if (!vkf_device_context_get_device (self->context)->heap->types.is_cached)
    return TRUE;
  allocator = vkf_allocator_new (self->context, VKF_ON_HOST);
  gst_query_add_allocation_param (query, allocator, NULL);

  /* Tensors get no pool: NNStreamer appends its memories to a buffer that it assumes is empty. */
  if (!is_video)
    return TRUE;
  if (needs_pool)
    pool = vkf_pool_new_for_upstream (allocator, caps, info.image_bytes);
  gst_query_add_allocation_pool (query, pool, (guint) info.image_bytes, 0, 0);
  return TRUE;
}

/* ---- Output ---- */

static gboolean
send_allocation_query (GstVkfElement *self, GstCaps *caps)
{
  const VkfInteropBackend *backend = vkf_backend_of_caps (caps);
  gboolean needs_pool = backend ? backend->new_pool_data != NULL
                                : !vkf_structure_is_tensor (gst_caps_get_structure (caps, 0));
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, needs_pool);
  VkfAllocation *allocation = &self->allocation;
  GstPad *pad = self->parent.srcpad;
  g_autoptr (GstBufferPool) pool = NULL;
  gboolean stays_on_device;
  guint size = 0;

  /* A GstGLBaseFilter in passthrough creates no GstGLContext. It asks its peers for one during the
   * allocation query and never again, so find or create one before that query. */
  if (vkf_backend_has_context (backend)) {
    GstObject *api_context =
        backend->find_context (pad, vkf_device_context_get_device (self->context), NULL);

    gst_clear_object (&api_context);
  }
  if (!gst_pad_peer_query (pad, query) && GST_PAD_IS_FLUSHING (pad))
    return FALSE;

  stays_on_device = backend ||
      gst_query_find_allocation_meta (query, vkf_device_memory_meta_api_get_type (), NULL);
  allocation->target = stays_on_device ? VKF_TARGET_DEVICE : VKF_TARGET_HOST;
  allocation->takes_video_meta =
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);

  /* Shaders cannot write to downstream's pool, so the pool is kept only if the backend reads its
   * configuration, or if it belongs to vulkanupload, which needs buffers from that pool. */
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &pool, &size, NULL, NULL);
  allocation->requires_pool = pool && !backend && vkf_upload_pool_activate (pool, caps, size);
  gst_clear_object (&allocation->pool);
  if (allocation->requires_pool || (backend && backend->new_pool_data))
    allocation->pool = g_steal_pointer (&pool);
  GST_INFO_OBJECT (pad, "output goes to the %s", stays_on_device ? "device" : "host");
  return TRUE;
}

gboolean
vkf_element_query_allocation (GstVkfElement *self)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (self->parent.srcpad);
  gint n_reconfigures = g_atomic_int_get (&self->n_reconfigures);

  self->is_settled = TRUE;
  if (caps && caps == self->allocation_caps && n_reconfigures == self->allocation_serial)
    return TRUE;
  if (!caps || !send_allocation_query (self, caps))
    return FALSE;
  gst_caps_replace (&self->allocation_caps, caps);
  self->allocation_serial = n_reconfigures;
  return TRUE;
}

gboolean
vkf_element_open_output_pool (
    GstVkfElement *self, GstCaps *src_caps, const VkfFrameInfo *out, GError **error)
{
  gboolean has_same_caps =
      self->output_pool && gst_caps_is_equal (src_caps, self->output_pool_caps);
  gint n_reconfigures = g_atomic_int_get (&self->n_reconfigures);
  g_autoptr (GstObject) api_context = NULL;
  const VkfInteropBackend *backend;

  self->is_settled = TRUE;
  gst_caps_replace (&self->output_pool_caps, src_caps);
  if (has_same_caps && n_reconfigures == self->output_pool_serial)
    return TRUE;

  backend = vkf_backend_of_caps (src_caps);
  if (vkf_backend_has_context (backend))
    api_context = backend->find_context (
        self->parent.srcpad, vkf_device_context_get_device (self->context), error);
  self->output_pool_serial = n_reconfigures;
  if (has_same_caps && api_context == vkf_output_pool_get_context (self->output_pool))
    return TRUE;

  g_clear_pointer (&self->output_pool, vkf_output_pool_free);
  if (api_context || !vkf_backend_has_context (backend))
    self->output_pool = vkf_output_pool_new (self->context, src_caps, api_context, out, error);
  return self->output_pool != NULL;
}

GstBuffer *
vkf_element_acquire_output (GstVkfElement *self)
{
  return vkf_output_pool_take (self->output_pool,
      self->allocation.target == VKF_TARGET_DEVICE ? VKF_ON_DEVICE : VKF_ON_HOST,
      self->allocation.pool);
}

gboolean
vkf_element_hand_over (GstVkfElement *self, GstBuffer **output, const VkfFrameInfo *picture)
{
  g_autoptr (GError) error = NULL;
  GstBuffer *copy;

  if (vkf_frame_info_repeats_edge (picture)) {
    if (!self->edge_repeater)
      self->edge_repeater = vkf_edge_repeater_new (self->context);
    if (!vkf_edge_repeater_run (self->edge_repeater, picture, vkf_buffer_get_mirrored (*output, 0)))
      return FALSE;
  }
  if (!self->allocation.requires_pool)
    return vkf_buffer_hand_over (*output, self->context, &self->output_log);

  copy = vkf_upload_pool_copy (self->allocation.pool, self->allocation_caps, *output, &error);
  if (!copy) {
    vkf_device_context_fail (self->context, error);
    return FALSE;
  }
  gst_buffer_unref (*output);
  *output = copy;
  return TRUE;
}
