/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vkfilters-bench-network times Real-ESRGAN's models and those that network-models.py writes, and
 * compares them with PyTorch and ncnn.
 *
 * Each measurement has a process of its own, so that memory and caches start afresh. */

#include "loop.h"
#include "program.h"
#include "report.h"
#include "util.h"

#include <glib/gstdio.h>
#include <stdlib.h>

#define SMOKE_DIVISOR 60
#define SMOKE_MIN_SIDE 16

typedef struct {
  const gchar *name;
  const gchar *model; /* or NULL to enlarge with vkscale, for comparison */
  gint width, height;
  /* TRUE: vkupscale on NV12 in system memory; FALSE: vknetwork on tensors in device memory. */
  gboolean is_video;
  const gchar *properties; /* or NULL */
  gdouble max_ms; /* a target for run_against_pytorch (), or 0 */
} Job;

enum {
  COMPACT,
  COMPACT_FLOAT16,
  COMPACT_FLOAT32,
  COMPACT_VIDEO,
  COMPACT_TILES,
  PLUS,
  PLUS_VIDEO,
  SPAN,
  PLKSR,
  PLKSR_ONNX,
  SWINIR,
  ESRGAN_PTH,
  NO_MODEL,
  N_JOBS
};

static const Job jobs[N_JOBS] = {
  { "animevideov3", "realesr-animevideov3-x4.param", 1920, 1080 },
  { "animevideov3-float16", "realesr-animevideov3-x4.param", 1920, 1080, FALSE,
      "precision=float16" },
  { "animevideov3-float32", "realesr-animevideov3-x4.param", 1920, 1080, FALSE,
      "precision=float32" },
  { "animevideov3-nv12", "realesr-animevideov3-x4.param", 1920, 1080, TRUE },
  { "animevideov3-tiles", "realesr-animevideov3-x4.param", 1920, 1080, TRUE, "tile-size=400" },
  { "x4plus", "realesrgan-x4plus.param", 960, 540 },
  { "x4plus-nv12", "realesrgan-x4plus.param", 960, 540, TRUE },
  { "span", "span-x2.pth", 1920, 1080, .max_ms = 6.5 },
  { "realplksr", "realplksr-x4.pth", 256, 256 },
  { "realplksr-onnx", "realplksr-x4.onnx", 256, 256 },
  { "swinir-light", "swinir-light-x4.onnx", 256, 256 },
  { "esrgan-pth", "esrgan-x4.pth", 960, 540, TRUE },
  { "no-model", NULL, 960, 540, TRUE },
};

typedef struct {
  gchar *program, *models, *peers;
  gdouble seconds;
  gboolean is_smoke;
  BenchReport report;
} Options;

/* ---- One measurement ---- */

static gchar *
model_path (const Options *options, const Job *job)
{
  return job->model ? g_build_filename (options->models, job->model, NULL) : NULL;
}

static gint
input_side (const Options *options, gint side)
{
  return options->is_smoke ? MAX (side / SMOKE_DIVISOR, SMOKE_MIN_SIDE) : side;
}

static gchar *
describe_elements (const Job *job, gint width, gint height)
{
  if (!job->model)
    return g_strdup_printf ("vkscale ! video/x-raw,width=%d,height=%d", 4 * width, 4 * height);
  return g_strdup_printf (job->is_video
          ? "vkupscale name=it %s ! queue max-size-bytes=0 max-size-buffers=2"
          : "vknetwork name=it %s",
      job->properties ? job->properties : "");
}

static void
measure_here (const Options *options, const Job *job)
{
  gint width = input_side (options, job->width), height = input_side (options, job->height);
  g_autofree gchar *model = model_path (options, job);
  g_autoptr (GstSample) frame = bench_loop_new_noise (width, height);
  g_autoptr (GstSample) input = job->is_video
      ? gst_sample_ref (frame)
      : bench_loop_play (frame, "vkscale ! other/tensors", NULL, TRUE, 0, NULL);
  g_autofree gchar *elements = describe_elements (job, width, height);
  BenchLoopFigures figures;
  g_autoptr (GstSample) output =
      bench_loop_play (input, elements, model, !job->is_video, options->seconds, &figures);

  if (gst_buffer_get_size (gst_sample_get_buffer (output)) <
      3 * gst_buffer_get_size (gst_sample_get_buffer (input)))
    bench_fail ("%s did not enlarge", job->name);
  fwrite (&figures, sizeof figures, 1, stdout);
}

/* ---- The parent process ---- */

static BenchLoopFigures
measure (Options *options, gint job, gdouble seconds)
{
  g_autofree gchar *which = g_strdup_printf ("--job=%d", job);
  g_autofree gchar *time = g_strdup_printf ("--seconds=%g", seconds);
  g_autoptr (GBytes) output = bench_program_run ((const gchar *[]){
      options->program, which, time, options->models, options->is_smoke ? "--smoke" : NULL, NULL });
  BenchLoopFigures figures;

  if (g_bytes_get_size (output) != sizeof figures)
    bench_fail ("%s gave no figures", jobs[job].name);
  memcpy (&figures, g_bytes_get_data (output, NULL), sizeof figures);
  return figures;
}

/* Starts the job's section of the report. Returns FALSE if its model is absent. */
static gboolean
announce (Options *options, const Job *job)
{
  g_autofree gchar *text = g_strdup_printf ("%s, %dx%d", job->model, job->width, job->height);
  g_autofree gchar *model = model_path (options, job);

  bench_report_job (&options->report, job->name, text);
  if (g_file_test (model, G_FILE_TEST_EXISTS))
    return TRUE;
  bench_report_note (&options->report, "left out", "the folder has no such model");
  return FALSE;
}

static void
report_peers (Options *options, const Job *job)
{
  g_autofree gchar *model = model_path (options, job);
  g_autofree gchar *width = g_strdup_printf ("%d", job->width);
  g_autofree gchar *height = g_strdup_printf ("%d", job->height);

  bench_report_program (&options->report,
      (const gchar *[]){ "python3", options->peers, model, width, height, NULL }, "ms");
}

/* Returns PyTorch's milliseconds for a frame, or 0 if network-peers.py left PyTorch out. */
static gdouble
time_pytorch (Options *options, const Job *job)
{
  g_autofree gchar *model = model_path (options, job);
  g_autofree gchar *width = g_strdup_printf ("%d", job->width);
  g_autofree gchar *height = g_strdup_printf ("%d", job->height);
  g_autoptr (GBytes) output = bench_program_run (
      (const gchar *[]){ "python3", options->peers, "--only=pytorch", model, width, height, NULL });

  return bench_program_find_figure (output, "pytorch");
}

/* Measures the first frame twice: with an empty shader cache, and with the cache that results. */
static void
measure_first_frames (Options *options, gint job, BenchLoopFigures *cold, BenchLoopFigures *warm)
{
  gchar *cache = bench_shader_cache_new ();

  *cold = measure (options, job, 0);
  *warm = measure (options, job, 0);
  bench_shader_cache_free (cache);
}

static void
run_compact (Options *options)
{
  BenchReport *report = &options->report;
  BenchLoopFigures network, other;

  if (!announce (options, &jobs[COMPACT]))
    return;
  network = measure (options, COMPACT, options->seconds);
  bench_report_target (report, "vknetwork", network.frame_ms, "ms", BENCH_AT_MOST, 5.5);
  bench_report_target (report, "device memory", network.device_mb, "MB", BENCH_AT_MOST, 1500);
  other = measure (options, COMPACT_VIDEO, options->seconds);
  bench_report_figure (report, "vkupscale, NV12 to NV12", other.frame_ms, "ms");
  bench_report_target (report, "its share of vknetwork's rate",
      network.frame_ms / MAX (other.frame_ms, 1e-9), "", BENCH_AT_LEAST, 0.85);
  bench_report_target (report, "its device memory", other.device_mb, "MB", BENCH_AT_MOST, 1500);

  if (!options->is_smoke) {
    gdouble tiles_ms = measure (options, COMPACT_TILES, options->seconds).frame_ms;

    bench_report_figure (report, "vkupscale, tile-size=400", tiles_ms, "ms");
    bench_report_target (report, "of the time for whole frames", tiles_ms / other.frame_ms, "x",
        BENCH_AT_MOST, 1.35);
    bench_report_target (report, "vknetwork, precision=float32",
        measure (options, COMPACT_FLOAT32, options->seconds).frame_ms, "ms", BENCH_AT_MOST, 45);
    bench_report_figure (report, "vknetwork, precision=float16",
        measure (options, COMPACT_FLOAT16, options->seconds).frame_ms, "ms");
  }

  g_setenv ("GST_VKF_MATRICES", "0", TRUE);
  other = measure (options, COMPACT, options->seconds);
  g_unsetenv ("GST_VKF_MATRICES");
  bench_report_target (report, "vknetwork, plain kernels", other.frame_ms, "ms", BENCH_AT_MOST, 28);
  if (options->peers)
    report_peers (options, &jobs[COMPACT]);
}

static void
run_plus (Options *options)
{
  BenchReport *report = &options->report;
  BenchLoopFigures cold, warm;

  if (!announce (options, &jobs[PLUS]))
    return;
  bench_report_target (report, "vknetwork", measure (options, PLUS, options->seconds).frame_ms,
      "ms", BENCH_AT_MOST, 52);
  if (options->peers)
    report_peers (options, &jobs[PLUS]);

  measure_first_frames (options, PLUS_VIDEO, &cold, &warm);
  bench_report_target (
      report, "first frame, empty shader cache", cold.first_frame_s, "s", BENCH_AT_MOST, 3);
  bench_report_target (
      report, "first frame, the second time", warm.first_frame_s, "s", BENCH_AT_MOST, 1);
}

static void
run_against_pytorch (Options *options, gint job)
{
  BenchReport *report = &options->report;
  BenchLoopFigures network;
  gdouble pytorch_ms;

  if (!announce (options, &jobs[job]))
    return;
  network = measure (options, job, options->seconds);
  if (jobs[job].max_ms > 0)
    bench_report_target (
        report, "vknetwork", network.frame_ms, "ms", BENCH_AT_MOST, jobs[job].max_ms);
  else
    bench_report_figure (report, "vknetwork", network.frame_ms, "ms");
  bench_report_figure (report, "device memory", network.device_mb, "MB");
  pytorch_ms = options->peers ? time_pytorch (options, &jobs[job]) : 0;
  if (pytorch_ms > 0) {
    bench_report_figure (report, "pytorch", pytorch_ms, "ms");
    bench_report_target (
        report, "of PyTorch's time", network.frame_ms / pytorch_ms, "x", BENCH_AT_MOST, 1);
  }
}

static void
run_loading (Options *options)
{
  BenchReport *report = &options->report;
  g_autofree gchar *model = model_path (options, &jobs[ESRGAN_PTH]);
  BenchLoopFigures cold, warm;
  gdouble without_mb;
  GStatBuf file;

  if (!announce (options, &jobs[ESRGAN_PTH]) || g_stat (model, &file) != 0)
    return;
  measure_first_frames (options, ESRGAN_PTH, &cold, &warm);
  without_mb = measure (options, NO_MODEL, 0).peak_host_mb;
  bench_report_target (
      report, "first frame, empty shader cache", cold.first_frame_s, "s", BENCH_AT_MOST, 2);
  bench_report_target (
      report, "first frame, the second time", warm.first_frame_s, "s", BENCH_AT_MOST, 2);
  bench_report_figure (report, "peak host memory, empty cache", cold.peak_host_mb, "MB");
  bench_report_figure (report, "peak host memory, second time", warm.peak_host_mb, "MB");
  bench_report_figure (report, "the same with vkscale instead", without_mb, "MB");
  bench_report_target (report, "difference, of the file's size",
      (warm.peak_host_mb - without_mb) * 1e6 / (gdouble) file.st_size, "x", BENCH_AT_MOST, 3);
}

int
main (int argc, char **argv)
{
  Options options = { argv[0], .seconds = 3 };
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_autofree gchar *csv_path = NULL;
  gint job = -1;
  const GOptionEntry entries[] = {
    { "csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_path, "Also write the figures here", "FILE" },
    { "seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.seconds, "Time a measurement (3)", "S" },
    { "peers", 0, 0, G_OPTION_ARG_FILENAME, &options.peers, "The path of network-peers.py",
        "FILE" },
    { "smoke", 0, 0, G_OPTION_ARG_NONE, &options.is_smoke, "Fewer jobs, on tiny frames" },
    { "job", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_INT, &job },
    { NULL },
  };

  bench_init (
      &arguments, "FOLDER - that holds Real-ESRGAN's or network-models.py's models", entries);
  options.models = arguments[1];
  if (!options.models || job >= N_JOBS)
    bench_fail ("name the folder of the models");
  if (options.is_smoke)
    options.seconds = 0;

  if (job >= 0) {
    measure_here (&options, &jobs[job]);
  } else {
    bench_report_open (&options.report, csv_path, !options.is_smoke);
    run_compact (&options);
    if (!options.is_smoke)
      run_plus (&options);
    for (gint i = SPAN; i <= SWINIR; i++)
      run_against_pytorch (&options, i);
    run_loading (&options);
    bench_report_close (&options.report);
  }
  g_free (options.peers);
  return EXIT_SUCCESS;
}
