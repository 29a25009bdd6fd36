/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Builds pipelines from elements, and turns their bus messages into errors and warnings.
 */
#include "pipeline.h"

#include "console.h"
#include "interrupt.h"

VkuPipeline *
vku_pipeline_new (void)
{
  return gst_object_ref_sink (gst_pipeline_new (NULL));
}

void
vku_pipeline_free (VkuPipeline *pipeline)
{
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (pipeline);
}

GstElement *
vku_pipeline_add (VkuPipeline *pipeline, const gchar *factory, GError **error)
{
  GstElement *element = gst_element_factory_make (factory, NULL);

  if (element)
    gst_bin_add (GST_BIN (pipeline), element);
  else
    (void) vku_fail (error,
        "GStreamer has no element %s. Install its plugin, or add the plugin's folder to "
        "GST_PLUGIN_PATH",
        factory);
  return element;
}

GstAppSink *
vku_pipeline_add_sink (VkuPipeline *pipeline, guint max_buffers, GError **error)
{
  GstElement *sink = vku_pipeline_add (pipeline, "appsink", error);

  if (sink)
    g_object_set (sink, "sync", FALSE, "async", FALSE, "enable-last-sample", FALSE, "max-buffers",
        max_buffers, NULL);
  return (GstAppSink *) sink;
}

gboolean
vku_pipeline_set_state (VkuPipeline *pipeline, GstState state, GError **error)
{
  if (gst_element_set_state (pipeline, state) != GST_STATE_CHANGE_FAILURE)
    return TRUE;
  return vku_pipeline_check (pipeline, NULL, error) &&
      vku_fail (error, "An element did not reach the %s state", gst_element_state_get_name (state));
}

/* GStreamer's own elements often leave the cause to the last line of the debug text. */
static GError *
parse_problem (GstMessage *message)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *debug = NULL;
  const gchar *cause;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, &debug);
  else
    gst_message_parse_warning (message, &error, &debug);
  cause = debug ? strrchr (g_strchomp (debug), '\n') : NULL;
  if (!cause || strstr (error->message, cause + 1))
    return g_steal_pointer (&error);
  return g_error_new (error->domain, error->code, "%s (%s)", error->message, cause + 1);
}

gboolean
vku_pipeline_check (VkuPipeline *pipeline, const gchar *subject, GError **error)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  for (;;) {
    g_autoptr (GstMessage) message =
        gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
    g_autoptr (GError) problem = message ? parse_problem (message) : NULL;

    if (!message)
      return TRUE;
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      g_propagate_error (error, g_steal_pointer (&problem));
      return FALSE;
    }
    vku_report (subject, "%s", problem->message);
  }
}

GstSample *
vku_pipeline_pull (VkuPipeline *pipeline, GstAppSink *sink, const gchar *subject, GError **error)
{
  while (!vku_is_interrupted ()) {
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (sink, VKU_POLL_INTERVAL_MS * GST_MSECOND);
    const gboolean has_ended = gst_app_sink_is_eos (sink);

    if (!vku_pipeline_check (pipeline, subject, error))
      return NULL;
    if (sample || has_ended)
      return g_steal_pointer (&sample);
  }
  (void) vku_fail (error, "Interrupted");
  return NULL;
}
