/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs the pipeline given as arguments, with the plugin linked into the program. */

#include <gst/gst.h>

GST_PLUGIN_STATIC_DECLARE (vkfilters);

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstPlugin) plugin = NULL;
  g_autoptr (GstElement) pipeline = NULL;
  g_autoptr (GstMessage) message = NULL;

  gst_init (&argc, &argv);
  GST_PLUGIN_STATIC_REGISTER (vkfilters);
  plugin = gst_registry_find_plugin (gst_registry_get (), "vkfilters");
  g_assert_nonnull (plugin);
  g_assert_null (gst_plugin_get_filename (plugin));

  pipeline = gst_parse_launchv ((const gchar **) argv + 1, &error);
  g_assert_no_error (error);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  g_assert_no_error (error);
  return 0;
}
