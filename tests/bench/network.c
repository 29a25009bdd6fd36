/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vkfilters-bench-network times Real-ESRGAN's models and those that network-models.py writes, and
 * compares them with PyTorch and ncnn.
 *
 * Each measurement has a process of its own, so that memory and caches start afresh. */

#include "report.h"
#include "rig.h"
#include "usage.h"
#include "util.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <gst/video/video.h>
#include <stdlib.h>
#include <sys/resource.h>

#define SMOKE_DIVISOR 60
#define SMOKE_MIN_SIDE 16
#define WARM_UP_SHARE 0.25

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

typedef struct {
  gdouble frame_ms, first_frame_s, peak_host_mb, device_mb;
} Figures;

/* ---- One measurement ---- */

typedef struct {
  GstBuffer *input;
  gdouble seconds; /* how long to continue after the first frame */
  gboolean maps;
  guint n_sent;
  gint is_over; /* atomic */
  GArray *arrivals;
  GstSample *first;
} Run;

static GstFlowReturn
produce (gpointer data, GstBufferPool *pool, GstBuffer **buffer)
{
  Run *run = data;

  if (g_atomic_int_get (&run->is_over) || (run->seconds == 0 && run->n_sent == 1))
    return GST_FLOW_EOS;
  run->n_sent++;
  *buffer = gst_buffer_ref (run->input);
  return GST_FLOW_OK;
}

static void
consume (gpointer data, GstPad *pad, GstBuffer *buffer)
{
  Run *run = data;
  GstMapInfo map;
  gdouble now;

  if (run->maps && gst_buffer_map (buffer, &map, GST_MAP_READ))
    gst_buffer_unmap (buffer, &map);
  now = bench_now ();
  g_array_append_val (run->arrivals, now);
  if (!run->first) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

    run->first = gst_sample_new (buffer, caps, NULL, NULL);
  }
  if (now > g_array_index (run->arrivals, gdouble, 0) + run->seconds)
    g_atomic_int_set (&run->is_over, TRUE);
}

/* Runs the elements on `input` repeatedly, and returns the first output. `figures` may be NULL. */
static GstSample *
play (GstSample *input, const gchar *elements, const gchar *model, gboolean on_device,
    gdouble seconds, Figures *figures)
{
  g_autoptr (GArray) arrivals = g_array_new (FALSE, FALSE, sizeof (gdouble));
  g_autoptr (GError) error = NULL;
  g_autoptr (GstBuffer) frame = gst_buffer_copy (gst_sample_get_buffer (input));
  Run run = { frame, seconds, !on_device, .arrivals = arrivals };
  const BenchRig rig = { gst_sample_get_caps (input), BENCH_POOL_NONE, 0, on_device, produce,
    consume, &run };
  GstElement *pipeline = bench_rig_build (&rig, elements, &error);
  const gdouble start = bench_now ();

  /* With precision=auto, an element waits for the GPU on each DISCONT frame, which would distort
   * the timing. */
  GST_BUFFER_FLAG_UNSET (frame, GST_BUFFER_FLAG_DISCONT);
  if (pipeline && model)
    gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "it::model", model, NULL);
  if (pipeline) {
    gst_element_set_state (pipeline, GST_STATE_PLAYING);
    bench_rig_ended (pipeline, GST_CLOCK_TIME_NONE, &error);
  }
  if (error)
    bench_fail ("%s", error->message);

  if (figures) {
    const gdouble *times = (gconstpointer) arrivals->data;
    guint last = arrivals->len - 1, first = (guint) (last * WARM_UP_SHARE);
    BenchGpu gpu = { 0 };
    struct rusage usage;

    getrusage (RUSAGE_SELF, &usage);
    bench_gpu_find (&gpu);
    *figures = (Figures){ 1e3 * (times[last] - times[first]) / MAX (last - first, 1),
      times[0] - start, (gdouble) usage.ru_maxrss * 1024 / 1e6, bench_usage (&gpu).device_mb };
    bench_gpu_clear (&gpu);
  }
  bench_element_free (pipeline);
  return run.first;
}

/* The input is noise, because a GPU needs less power for flat pictures, and would run at an
 * unrealistically high clock rate. */
static GstSample *
new_noise (gint width, gint height)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GstBuffer) buffer = NULL;
  g_autoptr (GstCaps) caps = NULL;
  GstVideoInfo info;
  guint8 *bytes;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_NV12, (guint) width, (guint) height);
  bytes = g_malloc (info.size);
  for (gsize i = 0; i < info.size; i++)
    bytes[i] = (guint8) g_rand_int_range (random, 64, 192);
  buffer = gst_buffer_new_wrapped (bytes, info.size);
  caps = gst_video_info_to_caps (&info);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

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
  g_autoptr (GstSample) frame = new_noise (width, height);
  g_autoptr (GstSample) input = job->is_video
      ? gst_sample_ref (frame)
      : play (frame, "vkscale ! other/tensors", NULL, TRUE, 0, NULL);
  g_autofree gchar *elements = describe_elements (job, width, height);
  Figures figures;
  g_autoptr (GstSample) output =
      play (input, elements, model, !job->is_video, options->seconds, &figures);

  if (gst_buffer_get_size (gst_sample_get_buffer (output)) <
      3 * gst_buffer_get_size (gst_sample_get_buffer (input)))
    bench_fail ("%s did not enlarge", job->name);
  fwrite (&figures, sizeof figures, 1, stdout);
}

/* ---- The parent process ---- */

static GBytes *
run_program (const gchar *const *arguments)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GSubprocess) child =
      g_subprocess_newv (arguments, G_SUBPROCESS_FLAGS_STDOUT_PIPE, &error);
  GBytes *output;

  if (!child || !g_subprocess_communicate (child, NULL, NULL, &output, NULL, &error))
    bench_fail ("%s", error->message);
  if (!g_subprocess_get_successful (child))
    bench_fail ("%s failed", arguments[0]);
  return output;
}

static Figures
measure (Options *options, gint job, gdouble seconds)
{
  g_autofree gchar *which = g_strdup_printf ("--job=%d", job);
  g_autofree gchar *time = g_strdup_printf ("--seconds=%g", seconds);
  g_autoptr (GBytes) output = run_program ((const gchar *[]){
      options->program, which, time, options->models, options->is_smoke ? "--smoke" : NULL, NULL });
  Figures figures;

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
  g_autoptr (GBytes) output = run_program (
      (const gchar *[]){ "python3", options->peers, "--only=pytorch", model, width, height, NULL });
  g_autofree gchar *line = g_strndup (g_bytes_get_data (output, NULL), g_bytes_get_size (output));
  const gchar *tab = line ? strchr (line, '\t') : NULL;

  return tab ? g_ascii_strtod (tab, NULL) : 0;
}

/* Measures the first frame twice: with an empty shader cache, and with the cache that results. */
static void
measure_first_frames (Options *options, gint job, Figures *cold, Figures *warm)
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
  Figures network, other;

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
  Figures cold, warm;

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
  Figures network;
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
  Figures cold, warm;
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
