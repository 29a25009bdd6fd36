/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Pipelines of numbered frames, in which every output must show its own frame.
 */
#include "stream.h"

#define HANG_SECONDS 120
#define NEUTRAL_CHROMA 128

/* Neighbours are far apart, and no level comes again for 211 frames. */
static guint8
level_of (const Stream *stream, GstBuffer *buffer)
{
  /* Timestamps are rounded down, by less than a microsecond. */
  guint64 number =
      gst_util_uint64_scale (GST_BUFFER_PTS (buffer) + GST_USECOND, STREAM_FRAME_RATE, GST_SECOND);

  return 20 + (stream->first_number + number) * 37 % 211;
}

static GstPadProbeReturn
paint_frame (GstPad *pad, GstPadProbeInfo *probe, gpointer stream)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (probe);
  GstVideoInfo info;
  GstMapInfo map;

  /* Maps of our memory fail after a fault, and the pad loses its caps on the way to READY. */
  if (!caps || !gst_video_info_from_caps (&info, caps) ||
      !gst_buffer_map (buffer, &map, GST_MAP_WRITE))
    return GST_PAD_PROBE_DROP;
  gsize luma_size = GST_VIDEO_INFO_IS_YUV (&info) ? info.offset[1] : map.size;
  memset (map.data, level_of (stream, buffer), luma_size);
  memset (map.data + luma_size, NEUTRAL_CHROMA, map.size - luma_size);
  gst_buffer_unmap (buffer, &map);
  return GST_PAD_PROBE_OK;
}

gboolean
stream_check_buffer (const Stream *stream, const GstCaps *caps, GstBuffer *buffer)
{
  guint8 level = level_of (stream, buffer);
  GstVideoInfo info;
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return FALSE;
  gsize stride = map.size, row_size = map.size, n_rows = 1;
  if (gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-raw")) {
    const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

    gst_video_info_from_caps (&info, caps);
    stride = meta ? meta->stride[0] : info.stride[0];
    row_size = (gsize) info.width * GST_VIDEO_INFO_COMP_PSTRIDE (&info, 0);
    n_rows = info.height;
  }
  if (row_size == 0 || map.size < (n_rows - 1) * stride + row_size)
    ck_abort_msg ("%s: %zu bytes are too few for the caps", stream->description, map.size);
  for (gsize y = 0; y < n_rows; y++) {
    for (gsize x = 0; x < row_size; x++) {
      if (map.data[y * stride + x] != level) {
        ck_abort_msg ("%s: at %" GST_TIME_FORMAT ", byte %zu of row %zu is %u, expected %u",
            stream->description, GST_TIME_ARGS (GST_BUFFER_PTS (buffer)), x, y,
            map.data[y * stride + x], level);
      }
    }
  }
  gst_buffer_unmap (buffer, &map);
  return TRUE;
}

static void
check_output (GstElement *sink, GstBuffer *buffer, GstPad *pad, Stream *stream)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  if (!caps)
    return;
  if (stream_check_buffer (stream, caps, buffer))
    g_atomic_int_inc (&stream->n_checked);
  else
    g_atomic_int_inc (&stream->n_unmappable);
}

static void
connect_sink (const GValue *item, gpointer stream)
{
  GObject *sink = g_value_get_object (item);

  if (g_signal_lookup ("handoff", G_OBJECT_TYPE (sink)))
    g_signal_connect (sink, "handoff", G_CALLBACK (check_output), stream);
}

Stream *
stream_new (gint n_frames, const gchar *caps, const gchar *rest, ...)
{
  static gint n_streams;
  Stream *stream = g_new0 (Stream, 1);
  GError *error = NULL;
  va_list arguments;

  va_start (arguments, rest);
  g_autofree gchar *tail = g_strdup_vprintf (rest, arguments);
  va_end (arguments);
  stream->description = g_strdup_printf (
      "videotestsrc name=src pattern=black num-buffers=%d ! "
      "capsfilter name=caps caps-change-mode=delayed caps=\"%s,framerate=%d/1\" ! %s",
      n_frames, caps, STREAM_FRAME_RATE, tail);
  stream->pipeline = gst_parse_launch (stream->description, &error);
  if (error)
    ck_abort_msg ("%s: %s", stream->description, error->message);
  /* So that a frame of another stream shows too. */
  stream->first_number = 13 * g_atomic_int_add (&n_streams, 1);
  stream->errors = g_ptr_array_new_with_free_func (g_free);
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (stream->pipeline), FALSE);

  gst_pad_add_probe (
      stream_pad (stream, "src", "src"), GST_PAD_PROBE_TYPE_BUFFER, paint_frame, stream, NULL);
  GstIterator *sinks = gst_bin_iterate_sinks (GST_BIN (stream->pipeline));
  gst_iterator_foreach (sinks, connect_sink, stream);
  gst_iterator_free (sinks);
  return stream;
}

void
stream_free (Stream *stream)
{
  if (stream->pipeline) {
    stream_stop (stream);
    gst_object_unref (stream->pipeline);
  }
  g_ptr_array_unref (stream->errors);
  g_free (stream->description);
  g_free (stream);
}

GstElement *
stream_element (Stream *stream, const gchar *name)
{
  GstElement *element = gst_bin_get_by_name (GST_BIN (stream->pipeline), name);

  gst_object_unref (element);
  return element;
}

GstPad *
stream_pad (Stream *stream, const gchar *element, const gchar *pad)
{
  GstPad *found = gst_element_get_static_pad (stream_element (stream, element), pad);

  gst_object_unref (found);
  return found;
}

void
stream_start (Stream *stream)
{
  gst_element_set_state (stream->pipeline, GST_STATE_PLAYING);
}

static gboolean
is_ours (GstObject *source)
{
  GstElementFactory *factory =
      GST_IS_ELEMENT (source) ? gst_element_get_factory (GST_ELEMENT (source)) : NULL;

  return factory && g_str_has_prefix (GST_OBJECT_NAME (factory), "vk");
}

/* Records the next EOS or error, and tells whether one came in time. */
static gboolean
record_ending (Stream *stream, GstClockTime timeout)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (stream->pipeline), timeout, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;
  g_autofree gchar *debug = NULL;

  if (!message)
    return FALSE;
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS) {
    stream->reached_eos |= stream->errors->len == 0;
    return TRUE;
  }
  gst_message_parse_error (message, &error, &debug);
  if (is_ours (GST_MESSAGE_SRC (message)))
    g_ptr_array_add (stream->errors, g_strdup (error->message));
  else if (stream->n_other_errors++ == 0)
    g_printerr ("A stock element failed: %s\n", debug);
  return TRUE;
}

void
stream_await_frames (Stream *stream, gint count)
{
  gint target = g_atomic_int_get (&stream->n_checked) + count;
  gint64 deadline = g_get_monotonic_time () + HANG_SECONDS * G_TIME_SPAN_SECOND;

  while (g_atomic_int_get (&stream->n_checked) < target) {
    if (record_ending (stream, GST_MSECOND))
      stream_assert_clean (stream, -1);
    if (g_get_monotonic_time () > deadline)
      ck_abort_msg ("%s: frames stopped coming", stream->description);
  }
}

void
stream_await_end (Stream *stream)
{
  if (!record_ending (stream, HANG_SECONDS * GST_SECOND))
    ck_abort_msg ("%s: neither EOS nor an error came", stream->description);
}

void
stream_stop (Stream *stream)
{
  fail_unless (gst_element_set_state (stream->pipeline, GST_STATE_NULL) == GST_STATE_CHANGE_SUCCESS,
      "%s: cannot go to NULL", stream->description);
  while (record_ending (stream, 0))
    continue;
}

void
stream_forgive_stock_errors (Stream *stream)
{
  while (record_ending (stream, 0))
    continue;
  stream->n_other_errors = 0;
}

void
stream_run (Stream *stream)
{
  stream_start (stream);
  stream_await_end (stream);
  stream_stop (stream);
}

void
stream_assert_clean (Stream *stream, gint n_checked)
{
  gint got = g_atomic_int_get (&stream->n_checked);

  if (stream->errors->len > 0)
    ck_abort_msg ("%s: %s", stream->description, (gchar *) stream->errors->pdata[0]);
  fail_unless (stream->n_other_errors == 0, "%s: a stock element failed", stream->description);
  fail_unless (
      g_atomic_int_get (&stream->n_unmappable) == 0, "%s: a map failed", stream->description);
  fail_unless (n_checked < 0 || got == n_checked, "%s: %d frames came, expected %d",
      stream->description, got, n_checked);
}

void
stream_assert_error (Stream *stream, const gchar *text)
{
  const gchar *first = stream->errors->len > 0 ? stream->errors->pdata[0] : "";

  fail_unless (stream->errors->len == 1 && strstr (first, text),
      "%s: expected one error with \"%s\", got %u: \"%s\"", stream->description, text,
      stream->errors->len, first);
  fail_if (stream->reached_eos, "%s: EOS came before \"%s\"", stream->description, first);
}
