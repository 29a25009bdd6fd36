/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The base class' allocation: what it offers upstream, and where its output lives.
 */
#include "transform-private.h"

#include "memory/pool.h"

#define GST_CAT_DEFAULT vkf_debug

/* A tensor's size does not depend on its layout, which vkttamerge may not know yet. */
static gboolean
describe_proposal (GstCaps *caps, VkfFrameInfo *info)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);

  return vkf_frame_info_from_structure (info, structure, VKF_TENSOR_LAYOUT_NCHW, NULL) ||
      vkf_frame_info_from_structure (info, structure, VKF_TENSOR_LAYOUT_NHWC, NULL);
}

static gsize
second_tensor_bytes (const VkfFrameInfo *info)
{
  return info->image_bytes * (gsize) info->n_transposed;
}

gboolean
vkf_transform_propose_allocation (GstVkfTransform *self, GstQuery *query)
{
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  g_autoptr (GstAllocator) allocator = NULL;
  g_autoptr (GstBufferPool) pool = NULL;
  gboolean needs_pool;
  VkfFrameInfo info;
  GstCaps *caps;

  if (gst_base_transform_is_passthrough (base))
    return gst_pad_peer_query (base->srcpad, query);

  gst_query_parse_allocation (query, &caps, &needs_pool);
  if (!caps || !gst_caps_is_fixed (caps) || !describe_proposal (caps, &info))
    return FALSE;

  gst_query_add_allocation_meta (query, vkf_device_memory_meta_api_get_type (), NULL);
  if (info.format.video_format != GST_VIDEO_FORMAT_UNKNOWN) {
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
    if (!VKF_TRANSFORM_GET_CLASS (self)->is_inverse)
      gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  }

  /* Decoders read their own frames back, which uncached memory makes far slower than a copy. */
  if (!vkf_device_has_cached_memory (self->client->device))
    return TRUE;
  allocator = vkf_allocator_new (self->client, VKF_ON_HOST);
  if (needs_pool)
    pool = vkf_pool_new (
        allocator, caps, vkf_frame_info_buffer_bytes (&info), second_tensor_bytes (&info));
  gst_query_add_allocation_param (query, allocator, NULL);
  gst_query_add_allocation_pool (query, pool, (guint) vkf_frame_info_buffer_bytes (&info), 0, 0);
  return TRUE;
}

void
vkf_transform_drop_pool (GstVkfTransform *self)
{
  g_clear_pointer (&self->pool, vkf_pool_close);
  g_atomic_int_set (&self->pool_is_stale, TRUE);
}

/* Shaders cannot write to downstream's pool, so only its metas are of interest. */
gboolean
vkf_transform_ask_downstream (GstVkfTransform *self)
{
  GstPad *pad = GST_BASE_TRANSFORM_SRC_PAD (self);
  g_autoptr (GstQuery) query = NULL;
  VkfTarget target;

  if (!g_atomic_int_compare_and_exchange (&self->pool_is_stale, TRUE, FALSE))
    return TRUE;

  query = gst_query_new_allocation (self->out_caps, FALSE);
  if (!gst_pad_peer_query (pad, query) && GST_PAD_IS_FLUSHING (pad)) {
    g_atomic_int_set (&self->pool_is_stale, TRUE);
    return FALSE;
  }

  self->downstream_takes_video_meta =
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  target = gst_query_find_allocation_meta (query, vkf_device_memory_meta_api_get_type (), NULL)
      ? VKF_TARGET_DEVICE
      : VKF_TARGET_HOST;
  GST_INFO_OBJECT (self, "output goes to the %s", target == VKF_TARGET_HOST ? "host" : "device");
  if (target != self->target) {
    vkf_transform_unplan (self);
    g_clear_pointer (&self->pool, vkf_pool_close);
  }
  self->target = target;
  return TRUE;
}

GstBuffer *
vkf_transform_new_output (GstVkfTransform *self)
{
  GstBuffer *buffer = NULL;

  if (!self->pool) {
    g_autoptr (GstAllocator) allocator = vkf_allocator_new (
        self->client, self->target == VKF_TARGET_DEVICE ? VKF_ON_DEVICE : VKF_ON_HOST);

    self->pool = vkf_pool_new (allocator, NULL, vkf_frame_info_buffer_bytes (&self->out),
        second_tensor_bytes (&self->out));
    gst_buffer_pool_set_active (self->pool, TRUE);
  }
  gst_buffer_pool_acquire_buffer (self->pool, &buffer, NULL);
  return buffer;
}

VkfStorage *
vkf_transform_storage (GstVkfTransform *self, GstBuffer *buffer, guint memory)
{
  return vkf_memory_get_storage (gst_buffer_peek_memory (buffer, memory), self->client->device);
}
