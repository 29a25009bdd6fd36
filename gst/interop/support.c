/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds contexts, narrows formats, and logs routes.
 */
#include "support.h"

#include "format/parse.h"

#define GST_CAT_DEFAULT vkf_memory_debug

GstContext *
vkf_context_find (GstPad *pad, const gchar *type)
{
  GstElement *element = GST_PAD_PARENT (pad);
  g_autoptr (GstPad) other =
      gst_element_get_static_pad (element, GST_PAD_IS_SRC (pad) ? "sink" : "src");
  g_autoptr (GstQuery) query = gst_query_new_context (type);
  GstContext *context = NULL;

  if (gst_pad_peer_query (pad, query) || gst_pad_peer_query (other, query))
    gst_query_parse_context (query, &context);
  if (context)
    return gst_context_ref (context);

  context = gst_element_get_context (element, type);
  if (context)
    return context;
  gst_element_post_message (element, gst_message_new_need_context (GST_OBJECT (element), type));
  return gst_element_get_context (element, type);
}

void
vkf_context_publish (GstPad *pad, GstContext *context)
{
  GstElement *element = GST_PAD_PARENT (pad);

  gst_element_set_context (element, context);
  gst_element_post_message (element, gst_message_new_have_context (GST_OBJECT (element), context));
}

gboolean
vkf_structure_keep_format_list (GstStructure *structure, const GValue *possible)
{
  const GValue *wanted = gst_structure_get_value (structure, "format");
  GValue both = G_VALUE_INIT;

  if (vkf_structure_is_tensor (structure) || !wanted ||
      !gst_value_intersect (&both, wanted, possible))
    return FALSE;
  gst_structure_take_value (structure, "format", &both);
  return TRUE;
}

gboolean
vkf_structure_keep_formats (GstStructure *structure, GstStaticCaps *possible)
{
  g_autoptr (GstCaps) caps = gst_static_caps_get (possible);

  return vkf_structure_keep_format_list (
      structure, gst_structure_get_value (gst_caps_get_structure (caps, 0), "format"));
}

GstVideoInfo
vkf_frame_info_to_video (const VkfFrameInfo *info)
{
  GstVideoInfo video;

  gst_video_info_set_format (
      &video, info->format.video_format, (guint) info->size[VKF_X], (guint) info->size[VKF_Y]);
  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    video.offset[plane] = info->layout.offset[plane];
    video.stride[plane] = info->layout.stride[plane];
  }
  video.size = info->image_bytes;
  return video;
}

void
vkf_route_log (VkfRouteLog *log, const VkfClient *client, const VkfKind *kind, VkfMemoryRoute route,
    const GError *why)
{
  static const gchar *const routes[] = {
    [VKF_ROUTE_SHARED] = "shared",
    [VKF_ROUTE_DEVICE_COPY] = "copied on the device",
    [VKF_ROUTE_HOST] = "copied through the host",
  };
  gchar *text;

  if (gst_debug_category_get_threshold (GST_CAT_DEFAULT) < GST_LEVEL_INFO)
    return;
  text = g_strdup_printf ("%s: %s %s is %s%s%s", vkf_client_get_name (client), kind->feature,
      log->direction, routes[route], why ? ": " : "", why ? why->message : "");
  GST_CAT_LEVEL_LOG (GST_CAT_DEFAULT, g_strcmp0 (text, log->told) ? GST_LEVEL_INFO : GST_LEVEL_LOG,
      NULL, "%s", text);
  g_free (log->told);
  log->told = text;
}
