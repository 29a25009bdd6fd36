/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Measures what the elements cost besides throughput: CPU time, latency, start-up time and
 * memory. */

#include "bench.h"

#include "allocations.h"
#include "plugin-log.h"
#include "usage.h"
#include "util.h"

#define CHILD_TIMEOUT 120
#define STREAMS 16

static gboolean
ask_fresh_child (
    Bench *self, const gchar *request, gdouble figures[BENCH_CHILD_FIGURES], GError **error)
{
  g_autoptr (BenchChild) child = bench_child_new (self->child_command);

  return bench_child_ask (child, request, CHILD_TIMEOUT, figures, error);
}

static gboolean
measure_cpu (Bench *self, GError **error)
{
  /* Measure for longer than usual, because some operating systems count CPU time in ticks of 10
   * ms. */
  const BenchRun run = { 3 * self->seconds };
  BenchTiming timing;

  if (!bench_measure_ours (self, "stream", FALSE, &run, &timing, error))
    return FALSE;
  bench_report_target (
      &self->report, "streaming thread a frame", timing.cpu_time * 1e6, "us", BENCH_AT_MOST, 50);
  return TRUE;
}

static gboolean
measure_regions (Bench *self, GError **error)
{
  const BenchJob job = bench_job_get ("kernel-regions", self->divisor);
  const BenchSetup setup = { &job, job.elements, .window = bench_window (self), .rotation = 3,
    .device_output = TRUE };
  BenchTiming timing;

  if (!bench_measure (&setup, &(BenchRun){ 3 * self->seconds }, &timing, error))
    return FALSE;
  bench_report_target (
      &self->report, "in vkroi a frame", timing.element_cpu_time * 1e6, "us", BENCH_AT_MOST, 100);
  bench_report_figure (&self->report, "streaming thread a frame", timing.cpu_time * 1e6, "us");
  return TRUE;
}

static gboolean
measure_latency (Bench *self, GError **error)
{
  const BenchRun run = { self->seconds };
  BenchTiming timing;

  if (!bench_measure_ours (self, "stream", TRUE, &run, &timing, error))
    return FALSE;
  bench_report_figure (&self->report, "from push to mapped", timing.transit_time * 1e6, "us");
  bench_report_target (
      &self->report, "frames held back", timing.progress.held_back, "", BENCH_AT_MOST, 0);
  bench_report_target (&self->report, "declared latency",
      (gdouble) timing.declared_latency / GST_USECOND, "us", BENCH_AT_MOST, 0);
  return TRUE;
}

gdouble
bench_answer_bare_device (void)
{
  gdouble start = bench_now ();
  BenchGpu gpu;

  bench_gpu_find (&gpu);
  bench_gpu_open (&gpu);
  gdouble seconds = bench_now () - start;
  bench_gpu_clear (&gpu);
  return seconds;
}

/* The time includes loading the plugin, but not gst_init (). */
gboolean
bench_answer_first_frame (Bench *self, const gchar *job_name, gdouble *seconds, GError **error)
{
  BenchJob job = bench_job_get (job_name, self->divisor);
  const BenchSetup setup = { &job, job.elements, .frame_limit = 1 };
  gdouble start = bench_now ();
  g_autoptr (BenchStream) stream = bench_stream_start (&setup, error);

  if (!stream || !bench_stream_finish (stream, error))
    return FALSE;
  *seconds = g_array_index (bench_stream_arrivals (stream), gdouble, 0) - start;
  return TRUE;
}

static gboolean
measure_first_frame (Bench *self, GError **error)
{
  g_autoptr (GArray) bare = g_array_new (FALSE, FALSE, sizeof (gdouble));
  g_autoptr (GArray) ours = g_array_new (FALSE, FALSE, sizeof (gdouble));
  gdouble figures[BENCH_CHILD_FIGURES];

  /* The median of three discards the first process, which fills the driver's shader cache. */
  for (guint i = 0; i < (self->seconds > 0 ? 3 : 1); i++) {
    if (!ask_fresh_child (self, "first-frame stream", figures, error))
      return FALSE;
    g_array_append_val (ours, figures[0]);
    if (!ask_fresh_child (self, "bare-device", figures, error))
      return FALSE;
    g_array_append_val (bare, figures[0]);
  }
  bench_report_figure (&self->report, "bare device", bench_median (bare) * 1e3, "ms");
  bench_report_figure (&self->report, "first frame", bench_median (ours) * 1e3, "ms");
  bench_report_target (&self->report, "later by", (bench_median (ours) - bench_median (bare)) * 1e3,
      "ms", BENCH_AT_MOST, 100);
  return TRUE;
}

static gboolean
measure_streams (Bench *self, GError **error)
{
  const BenchRun alone = { self->seconds }, together = { 2 * self->seconds, STREAMS };
  BenchTiming one, many;

  if (!bench_measure_ours (self, "stream", FALSE, &alone, &one, error) ||
      !bench_measure_ours (self, "stream", FALSE, &together, &many, error))
    return FALSE;
  bench_report_figure (&self->report, "one stream", 1 / one.frame_time, "fps");
  bench_report_figure (&self->report, "sixteen streams in all", 1 / many.frame_time, "fps");
  bench_report_target (
      &self->report, "of one stream", one.frame_time / many.frame_time, "x", BENCH_AT_LEAST, 0.9);
  return TRUE;
}

typedef struct {
  const BenchGpu *gpu;
  BenchUsage usage;
} Footprint;

static void
read_footprint (gpointer data)
{
  Footprint *footprint = data;

  footprint->usage = bench_usage (footprint->gpu);
}

/* `megabytes` is the host and device memory in use while streaming, minus that of an idle
 * device. */
gboolean
bench_answer_footprint (
    Bench *self, const gchar *job_name, gdouble *frame_time, gdouble *megabytes, GError **error)
{
  GstElement *holder = bench_hold_device ();
  Footprint footprint = { &self->gpu };
  const BenchRun run = { self->seconds, .while_running = read_footprint, .data = &footprint };
  BenchTiming timing;

  bench_gpu_find (&self->gpu);
  BenchUsage idle = bench_usage (&self->gpu);
  gboolean measured = bench_measure_ours (self, job_name, FALSE, &run, &timing, error);

  if (measured) {
    *frame_time = timing.frame_time;
    *megabytes =
        footprint.usage.host_mb - idle.host_mb + footprint.usage.device_mb - idle.device_mb;
  }
  bench_gpu_clear (&self->gpu);
  bench_element_free (holder);
  return measured;
}

static gboolean
measure_growth (Bench *self, GError **error)
{
  gdouble small[BENCH_CHILD_FIGURES], large[BENCH_CHILD_FIGURES];

  if (!ask_fresh_child (self, "footprint small", small, error) ||
      !ask_fresh_child (self, "footprint tenfold", large, error))
    return FALSE;
  bench_report_figure (&self->report, "time a frame", small[0] * 1e6, "us");
  bench_report_target (&self->report, "time grows", large[0] / small[0], "x", BENCH_AT_MOST, 10);
  bench_report_figure (&self->report, "host and device memory", small[1], "MB");
  bench_report_target (&self->report, "memory grows", large[1] / small[1], "x", BENCH_AT_MOST, 10);
  return TRUE;
}

static gboolean
measure_allocations (Bench *self, GError **error)
{
  static const gchar *const jobs[] = { "chain", "rgba-malloc" };
  const BenchRun run = { self->seconds };
  BenchAllocations counts = { 0 };
  gboolean measured = TRUE;

  bench_log_start (BENCH_MEMORY_LOG);
  for (guint i = 0; measured && i < G_N_ELEMENTS (jobs); i++) {
    gdouble launch = bench_now ();
    BenchTiming timing;

    measured = bench_measure_ours (self, jobs[i], FALSE, &run, &timing, error);
    if (measured)
      bench_allocations_add (&counts, launch, timing.start, timing.end, timing.timed_frames);
  }
  bench_log_stop (BENCH_MEMORY_LOG);

  if (measured)
    bench_allocations_report (&counts, &self->report);
  return measured;
}

void
bench_run_costs (Bench *self)
{
  /* Measurements that read the debug log come last, because enabling the log permanently makes
   * every debug statement a little slower. */
  static const struct {
    const gchar *name, *description;
    gboolean (*measure) (Bench *self, GError **error);
  } costs[] = {
    { "cost-cpu", "RGBA 1080p to 720p, source and queue included", measure_cpu },
    { "cost-regions", "kernel-regions from system memory", measure_regions },
    { "cost-latency", "RGBA 1080p to 720p, one frame at a time", measure_latency },
    { "cost-first-frame", "RGBA 1080p to 720p in a new process", measure_first_frame },
    { "cost-cold-start", "the first frame with an empty shader cache", bench_measure_cold_start },
    { "cost-live-start", "nv12-lanczos on a live source, empty cache", bench_measure_live_start },
    { "cost-streams", "RGBA 1080p to 720p in one process", measure_streams },
    { "cost-growth", "RGBA 720p halved by lanczos, then ten times the pixels", measure_growth },
    { "cost-allocations", "all four elements in a chain, and rgba-malloc", measure_allocations },
  };

  for (guint i = 0; i < G_N_ELEMENTS (costs); i++) {
    g_autoptr (GError) error = NULL;

    if (!bench_selects (self, costs[i].name))
      continue;
    bench_report_job (&self->report, costs[i].name, costs[i].description);
    if (!costs[i].measure (self, &error))
      bench_report_failure (&self->report, error);
  }
}
