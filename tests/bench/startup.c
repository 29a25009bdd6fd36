/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Measures a pipeline's start while the driver's shader cache is empty: the time to the first
 * frame, and the frames of a live source that QoS drops. */

#include "bench.h"

#include "rig.h"
#include "util.h"

#define CHILD_TIMEOUT 120
#define LIVE_FRAMES 90

static const gchar *const cold_jobs[] = { "nv12-default", "rgba-default", "nv12-lanczos",
  "rgba-lanczos", "hdr-down", "kernel-hdr-lanczos", "kernel-gamma" };

static gboolean
ask_with_empty_cache (
    Bench *self, const gchar *request, gdouble figures[BENCH_CHILD_FIGURES], GError **error)
{
  gchar *cache = bench_shader_cache_new ();
  BenchChild *child = bench_child_new (self->child_command);
  gboolean has_answer = bench_child_ask (child, request, CHILD_TIMEOUT, figures, error);

  bench_child_free (child);
  bench_shader_cache_free (cache);
  return has_answer;
}

gboolean
bench_measure_cold_start (Bench *self, GError **error)
{
  gdouble figures[BENCH_CHILD_FIGURES];

  for (guint i = 0; i < (self->seconds > 0 ? G_N_ELEMENTS (cold_jobs) : 1); i++) {
    g_autofree gchar *request = g_strconcat ("first-frame ", cold_jobs[i], NULL);

    if (!ask_with_empty_cache (self, request, figures, error))
      return FALSE;
    bench_report_target (&self->report, cold_jobs[i], figures[0], "s", BENCH_AT_MOST, 1);
  }
  return TRUE;
}

static void
count_frame (GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer count)
{
  ++*(gdouble *) count;
}

gboolean
bench_answer_live_start (Bench *self, gdouble *n_lost, GError **error)
{
  const BenchJob job = bench_job_get ("nv12-lanczos", self->divisor);
  const gint n_frames = LIVE_FRAMES / self->divisor;
  g_autofree gchar *template = g_strdup_printf (
      "videotestsrc is-live=true pattern=black num-buffers=%d ! video/x-raw,{in},framerate=30/1 ! "
      "%s ! fakesink name=sink sync=true qos=true signal-handoffs=true",
      n_frames, job.elements);
  g_autofree gchar *description = bench_job_expand (&job, template);
  GstElement *pipeline = gst_parse_launch (description, error);
  g_autoptr (GstElement) sink = NULL;
  gdouble n_shown = 0;

  if (!pipeline)
    return FALSE;
  sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_signal_connect (sink, "handoff", G_CALLBACK (count_frame), &n_shown);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  bench_rig_ended (pipeline, GST_CLOCK_TIME_NONE, error);
  bench_element_free (pipeline);
  *n_lost = n_frames - n_shown;
  return *error == NULL;
}

gboolean
bench_measure_live_start (Bench *self, GError **error)
{
  gdouble figures[BENCH_CHILD_FIGURES];

  if (!ask_with_empty_cache (self, "live-start", figures, error))
    return FALSE;
  bench_report_target (&self->report, "frames lost to QoS", figures[0], "", BENCH_AT_MOST, 0);
  return TRUE;
}
