/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Counts how frames move, from the plugin's vkfmemory log.
 */
#include "traffic.h"

#include "common/test-suite.h"

#define CATEGORY "vkfmemory"

static Traffic traffic;
G_LOCK_DEFINE_STATIC (traffic);

static void
count_line (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message, gpointer data)
{
  if (!g_str_equal (gst_debug_category_get_name (category), CATEGORY))
    return;
  const gchar *text = gst_debug_message_get (message);
  G_LOCK (traffic);
  traffic.uploads += g_str_has_prefix (text, "upload ");
  traffic.downloads += g_str_has_prefix (text, "download ");
  traffic.copies += g_str_has_prefix (text, "copy ");
  traffic.imports += g_str_has_prefix (text, "import ");
  G_UNLOCK (traffic);
}

__attribute__ ((constructor)) static void
listen_to_log (void)
{
  test_suite_listen (count_line);
}

void
traffic_reset (void)
{
  gst_debug_set_active (TRUE);
  gst_debug_set_threshold_for_name (CATEGORY, GST_LEVEL_LOG);
  G_LOCK (traffic);
  traffic = (Traffic){ 0 };
  G_UNLOCK (traffic);
}

Traffic
traffic_counts (void)
{
  G_LOCK (traffic);
  Traffic counts = traffic;
  G_UNLOCK (traffic);
  return counts;
}
