/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Downloads a file with GStreamer's source element for its URL.
 */
#include "download.h"

#include "console.h"
#include "pipeline.h"
#include "staged-file.h"

/* Four times the largest known model. A server that sends more cannot fill the disk. */
#define MAX_MEGABYTES 270

static gboolean
receive (VkuPipeline *pipeline, GstAppSink *sink, VkuStagedFile *file, GChecksum *checksum,
    GError **error)
{
  g_autoptr (GError) cause = NULL;
  gint64 n_received = 0, n_expected = -1;

  for (;;) {
    g_autoptr (GstSample) sample = vku_pipeline_pull (pipeline, sink, NULL, &cause);
    g_autofree gpointer data = NULL;
    gsize size;

    if (!sample)
      break;
    gst_buffer_extract_dup (gst_sample_get_buffer (sample), 0, G_MAXSSIZE, &data, &size);
    n_received += (gint64) size;
    if (n_received / 1000000 >= MAX_MEGABYTES)
      return vku_fail (error, "The server sends more than %d MB", MAX_MEGABYTES);
    g_checksum_update (checksum, data, (gssize) size);
    if (!vku_staged_file_write (file, data, size, error))
      return FALSE;
    gst_element_query_duration (pipeline, GST_FORMAT_BYTES, &n_expected);
    vku_progress_update (
        (gdouble) n_received / 1e6, n_expected > 0 ? (gdouble) n_received / n_expected : -1);
  }
  /* souphttpsrc names an HTTP status, but its errors for a failed connection say little. */
  if (cause ? n_received > 0 || g_error_matches (cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SEEK)
            : n_received < n_expected)
    return vku_fail (error, "The connection was cut");
  if (g_error_matches (cause, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED))
    return vku_fail (error, "The server cannot be reached");
  return !cause || vku_fail (error, "%s", cause->message);
}

gboolean
vku_download (const gchar *url, const gchar *sha256, const gchar *destination, GError **error)
{
  g_autoptr (VkuPipeline) pipeline = vku_pipeline_new ();
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  g_autoptr (VkuStagedFile) file = NULL;
  GstElement *source;
  GstAppSink *sink;
  gboolean is_received;

  if (!gst_uri_is_valid (url))
    return vku_fail (error, "This is not a URL");
  if (!(source = gst_element_make_from_uri (GST_URI_SRC, url, NULL, NULL)))
    return vku_fail (error, "GStreamer has no source for this URL. Install gst-plugins-good");
  gst_bin_add (GST_BIN (pipeline), source);
  if (!(sink = vku_pipeline_add_sink (pipeline, 16, error)) ||
      !(file = vku_staged_file_new (destination, error)))
    return FALSE;
  gst_element_link (source, GST_ELEMENT (sink));

  vku_progress_begin ("MB");
  is_received = vku_pipeline_set_state (pipeline, GST_STATE_PLAYING, error) &&
      receive (pipeline, sink, file, checksum, error);
  vku_progress_end ();
  if (!is_received)
    return FALSE;
  if (!g_str_equal (g_checksum_get_string (checksum), sha256))
    return vku_fail (error, "The SHA-256 of the download is %s instead of %s",
        g_checksum_get_string (checksum), sha256);
  return vku_staged_file_commit (file, destination, TRUE, error);
}
