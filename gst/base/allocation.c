/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Both ends of the allocation query.
 */
#include "allocation.h"

#include "format/parse.h"
#include "memory/pool.h"

#define GST_CAT_DEFAULT vkf_debug

gboolean
vkf_allocation_propose (GstQuery *query, VkfClient *client, gboolean takes_crop_meta)
{
  g_autoptr (GstAllocator) allocator = NULL;
  g_autoptr (GstBufferPool) pool = NULL;
  gboolean needs_pool, is_video;
  VkfFrameInfo info;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, &needs_pool);
  if (!caps || !gst_caps_is_fixed (caps))
    return FALSE;
  is_video = !vkf_structure_is_tensor (gst_caps_get_structure (caps, 0));
  if (is_video &&
      !vkf_frame_info_from_structure (
          &info, gst_caps_get_structure (caps, 0), VKF_TENSOR_LAYOUT_AUTO, NULL))
    return FALSE;

  gst_query_add_allocation_meta (query, vkf_device_memory_meta_api_get_type (), NULL);
  if (is_video && info.format.video_format != GST_VIDEO_FORMAT_UNKNOWN) {
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
    if (takes_crop_meta && info.interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE)
      gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  }

  /* Decoders read their own frames back, which uncached memory makes far slower than a copy. */
  if (!vkf_heap_get_types (vkf_client_get_device (client)->heap)->is_cached)
    return TRUE;
  allocator = vkf_allocator_new (client, VKF_ON_HOST);
  gst_query_add_allocation_param (query, allocator, NULL);

  /* NNStreamer appends its tensors to what it takes for an empty buffer, so tensors get no pool. */
  if (!is_video)
    return TRUE;
  if (needs_pool)
    pool = vkf_pool_new_for_offer (allocator, caps, info.image_bytes);
  gst_query_add_allocation_pool (query, pool, (guint) info.image_bytes, 0, 0);
  return TRUE;
}

/* Shaders cannot write to downstream's pool, so only its metas are of interest. */
gboolean
vkf_allocation_ask (GstPad *pad, GstCaps *caps, VkfTarget *target, gboolean *takes_video_meta)
{
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);

  if (!gst_pad_peer_query (pad, query) && GST_PAD_IS_FLUSHING (pad))
    return FALSE;

  *takes_video_meta = gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  *target = gst_query_find_allocation_meta (query, vkf_device_memory_meta_api_get_type (), NULL)
      ? VKF_TARGET_DEVICE
      : VKF_TARGET_HOST;
  GST_INFO_OBJECT (pad, "output goes to the %s", *target == VKF_TARGET_HOST ? "host" : "device");
  return TRUE;
}
