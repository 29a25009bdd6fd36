/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs a gst-launch description between appsrc and appsink. */
#include "common/test-run.h"

#include "common/test-packing.h"

#include <gst/app/app.h>
#include <gst/check/gstcheck.h>

#define FRAME_RATE 30
#define HANG_TIMEOUT (200 * GST_SECOND)

#define FORMAT_ARGUMENTS(text, format) \
  G_STMT_START \
  { \
    va_list arguments; \
    va_start (arguments, format); \
    (text) = g_strdup_vprintf (format, arguments); \
    va_end (arguments); \
  } \
  G_STMT_END

static GstFlowReturn
collect_sample (GstAppSink *sink, gpointer samples)
{
  GstSample *sample = gst_app_sink_pull_sample (sink);

  if (sample)
    g_ptr_array_add (samples, sample);
  return GST_FLOW_OK;
}

TestRun *
test_run_new (const GstCaps *caps, const gchar *chain, ...)
{
  TestRun *run = g_new0 (TestRun, 1);
  GstAppSinkCallbacks callbacks = { .new_sample = collect_sample };
  g_autoptr (GstCaps) source_caps = gst_caps_copy (caps);
  g_autoptr (GstElement) sink = NULL;
  g_autofree gchar *description = NULL;
  GError *error = NULL;

  FORMAT_ARGUMENTS (run->chain, chain);
  description = g_strdup_printf (
      "appsrc name=src format=time ! %s ! appsink name=sink sync=false", run->chain);
  run->pipeline = gst_parse_launch (description, &error);
  if (error)
    ck_abort_msg ("%s: %s", run->chain, error->message);
  run->samples = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  run->errors = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  run->warnings = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);

  if (!gst_structure_has_field (gst_caps_get_structure (caps, 0), "framerate"))
    gst_caps_set_simple (source_caps, "framerate", GST_TYPE_FRACTION, FRAME_RATE, 1, NULL);
  run->source = gst_bin_get_by_name (GST_BIN (run->pipeline), "src");
  gst_app_src_set_caps (GST_APP_SRC (run->source), source_caps);
  sink = gst_bin_get_by_name (GST_BIN (run->pipeline), "sink");
  gst_app_sink_set_callbacks (GST_APP_SINK (sink), &callbacks, run->samples, NULL);
  /* Keeps what is posted on the way down to NULL. */
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (run->pipeline), FALSE);
  return run;
}

void
test_run_push (TestRun *run, GstBuffer *buffer)
{
  if (run->n_pushed == 0)
    gst_element_set_state (run->pipeline, GST_STATE_PLAYING);
  if (!GST_BUFFER_PTS_IS_VALID (buffer)) {
    buffer = gst_buffer_make_writable (buffer);
    GST_BUFFER_PTS (buffer) = run->n_pushed * GST_SECOND / FRAME_RATE;
    GST_BUFFER_DURATION (buffer) = GST_SECOND / FRAME_RATE;
  }
  run->n_pushed++;
  gst_app_src_push_buffer (GST_APP_SRC (run->source), buffer);
}

/* Takes the message, and tells whether it ends the run. */
static gboolean
record_message (TestRun *run, GstMessage *message)
{
  GstMessageType type = GST_MESSAGE_TYPE (message);

  if (type == GST_MESSAGE_ERROR && !run->error)
    gst_message_parse_error (message, &run->error, NULL);
  if (type == GST_MESSAGE_ERROR || type == GST_MESSAGE_WARNING)
    g_ptr_array_add (type == GST_MESSAGE_ERROR ? run->errors : run->warnings, message);
  else
    gst_message_unref (message);
  return type == GST_MESSAGE_ERROR || type == GST_MESSAGE_EOS;
}

void
test_run_finish (TestRun *run)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (run->pipeline);
  GstMessage *message;

  if (run->n_pushed == 0)
    gst_element_set_state (run->pipeline, GST_STATE_PLAYING);
  gst_app_src_end_of_stream (GST_APP_SRC (run->source));
  do {
    message = gst_bus_timed_pop (bus, HANG_TIMEOUT);
    if (!message)
      ck_abort_msg ("%s: neither EOS nor an error came", run->chain);
  } while (!record_message (run, message));
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
  while ((message = gst_bus_pop (bus)))
    record_message (run, message);
}

void
test_run_free (TestRun *run)
{
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (run->pipeline), TRUE);
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
  gst_object_unref (run->source);
  gst_object_unref (run->pipeline);
  g_ptr_array_unref (run->samples);
  g_ptr_array_unref (run->errors);
  g_ptr_array_unref (run->warnings);
  g_clear_error (&run->error);
  g_free (run->chain);
  g_free (run);
}

TestRun *
test_run_frame (const TestFrame *frame, const gchar *chain, ...)
{
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  g_autofree gchar *text = NULL;
  TestRun *run;

  FORMAT_ARGUMENTS (text, chain);
  run = test_run_new (caps, "%s", text);
  test_run_push (run, test_frame_to_buffer (frame, NULL));
  test_run_finish (run);
  return run;
}

void
test_run_assert_samples (const TestRun *run, guint count)
{
  if (run->error) {
    gchar *debug;

    gst_message_parse_error (run->errors->pdata[0], NULL, &debug);
    ck_abort_msg ("%s: %s (%s)", run->chain, run->error->message, GST_STR_NULL (debug));
  }
  fail_unless (run->samples->len == count, "%s: %u buffers came, expected %u", run->chain,
      run->samples->len, count);
}

void
test_run_assert_error (const TestRun *run, const gchar *text)
{
  const gchar *message = run->error ? run->error->message : "no error";

  fail_unless (run->error && strstr (message, text),
      "%s: got \"%s\", expected an error with \"%s\"", run->chain, message, text);
}

GstSample *
test_run_sample (const TestRun *run, guint index)
{
  fail_unless (index < run->samples->len, "%s: there is no buffer %u", run->chain, index);
  return run->samples->pdata[index];
}

GstBuffer *
test_run_buffer (const TestRun *run, guint index)
{
  return gst_sample_get_buffer (test_run_sample (run, index));
}

TestFrame *
test_process (const TestFrame *frame, const gchar *chain, ...)
{
  g_autofree gchar *text = NULL;
  g_autoptr (TestRun) run = NULL;

  FORMAT_ARGUMENTS (text, chain);
  run = test_run_frame (frame, "%s", text);
  test_run_assert_samples (run, 1);
  return test_frame_from_sample (test_run_sample (run, 0), TEST_NCHW);
}
