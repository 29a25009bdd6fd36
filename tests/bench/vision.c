/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vkfilters-bench-vision times classifiers in vknetwork beside PyTorch, and a detector in vkdetect.
 *
 * classifier-peers.py describes the files in the classifiers' folder. */

#include "allocations.h"
#include "loop.h"
#include "plugin-log.h"
#include "program.h"
#include "util.h"

#include <gst/video/video.h>
#include <math.h>
#include <stdlib.h>

#define MIN_DB 35

typedef struct {
  gint side, batch; /* of the classifiers' input */
  gint width, height; /* of the detector's frames */
} Sizes;

typedef struct {
  gchar *classifiers, *peers, *detector;
  gchar *properties; /* of vkdetect, or NULL */
  gdouble seconds;
  Sizes sizes;
  BenchReport report;
} Options;

/* ---- Classifiers ---- */

static GBytes *
read_file (const Options *options, const gchar *name, const gchar *suffix)
{
  g_autofree gchar *path = g_strconcat (options->classifiers, "/", name, suffix, NULL);
  g_autoptr (GError) error = NULL;
  gchar *contents;
  gsize size;

  if (!g_file_get_contents (path, &contents, &size, &error))
    bench_fail ("%s", error->message);
  return g_bytes_new_take (contents, size);
}

/* Returns the first `count` images as a float16 tensor in device memory. */
static GstSample *
upload_images (const Options *options, gint count)
{
  const gint side = options->sizes.side;
  const gsize image_size = sizeof (gfloat) * 3 * side * side;
  g_autoptr (GBytes) images = read_file (options, "images", ".f32");
  g_autofree gchar *dimensions = g_strdup_printf ("%d:%d:3:%d", side, side, count);
  g_autoptr (GstCaps) caps = gst_caps_new_simple ("other/tensors", "format", G_TYPE_STRING,
      "static", "num_tensors", G_TYPE_INT, 1, "types", G_TYPE_STRING, "float32", "dimensions",
      G_TYPE_STRING, dimensions, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
  g_autoptr (GstBuffer) buffer = NULL;
  g_autoptr (GstSample) sample = NULL;

  if (g_bytes_get_size (images) != image_size * options->sizes.batch)
    bench_fail ("images.f32 does not hold %d images of %dx%d", options->sizes.batch, side, side);
  buffer = gst_buffer_new_wrapped_bytes (images);
  gst_buffer_set_size (buffer, (gssize) image_size * count);
  sample = gst_sample_new (buffer, caps, NULL, NULL);
  return bench_loop_play (sample, "vkscale ! other/tensors,types=float16", NULL, TRUE, 0, NULL);
}

/* Returns the ratio of signal to error in decibels, for the logits of the first `count` images. */
static gdouble
compare_logits (const Options *options, const gchar *name, GstSample *output, gint count)
{
  g_autoptr (GBytes) file = read_file (options, name, ".f32");
  const gfloat *expected = g_bytes_get_data (file, NULL);
  const gsize size = g_bytes_get_size (file) / options->sizes.batch * count;
  GstBuffer *buffer = gst_sample_get_buffer (output);
  g_autofree gfloat *logits = g_malloc (size);
  gdouble signal = 0, error = 0;

  if (gst_buffer_get_size (buffer) != size || gst_buffer_extract (buffer, 0, logits, size) != size)
    bench_fail ("the result of %s does not have the size of PyTorch's", name);
  for (gsize i = 0; i < size / sizeof (gfloat); i++) {
    signal += pow (expected[i], 2);
    error += pow (logits[i] - expected[i], 2);
  }
  return 10 * log10 (signal / (error + 1e-20));
}

/* `peers` is the output of classifier-peers.py, or NULL. */
static void
run_classifier (Options *options, const gchar *name, gint count, GBytes *peers)
{
  BenchReport *report = &options->report;
  g_autofree gchar *job = g_strdup_printf ("%s-%d", name, count);
  g_autofree gchar *text = g_strdup_printf (
      "a batch of %d at %dx%d, float16", count, options->sizes.side, options->sizes.side);
  g_autofree gchar *model = g_strconcat (options->classifiers, "/", name, ".onnx", NULL);
  const gdouble pytorch_ms = peers ? bench_program_find_figure (peers, job) : 0;
  g_autoptr (GstSample) input = upload_images (options, count);
  BenchLoopFigures figures;
  g_autoptr (GstSample) output = bench_loop_play (
      input, "vknetwork name=it precision=float16", model, TRUE, options->seconds, &figures);
  const gdouble decibels = compare_logits (options, name, output, count);

  bench_report_job (report, job, text);
  bench_report_figure (report, "vknetwork", figures.frame_ms, "ms");
  bench_report_figure (report, "agreement with PyTorch in float32", decibels, "dB");
  if (!(decibels >= MIN_DB)) {
    g_autoptr (GError) error = g_error_new (BENCH_ERROR, 0, "the logits are not PyTorch's");

    bench_report_failure (report, error);
  }
  if (pytorch_ms > 0) {
    bench_report_figure (report, "pytorch in a CUDA graph", pytorch_ms, "ms");
    bench_report_target (report, "of PyTorch's time", figures.frame_ms / pytorch_ms, "x",
        BENCH_AT_MOST, count == 1 ? 1 : 1.5);
  }
}

static void
run_classifiers (Options *options)
{
  static const gchar *const names[] = { "resnet18", "resnet50", "mobilenet_v2" };
  g_autofree gchar *side = g_strdup_printf ("%d", options->sizes.side);
  g_autofree gchar *batch = g_strdup_printf ("%d", options->sizes.batch);
  g_autoptr (GBytes) peers = options->peers
      ? bench_program_run (
            (const gchar *[]){ "python3", options->peers, options->classifiers, side, batch, NULL })
      : NULL;
  GstElement *holder = bench_hold_device ();

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    run_classifier (options, names[i], 1, peers);
    run_classifier (options, names[i], options->sizes.batch, peers);
  }
  bench_element_free (holder);
}

/* ---- The detector ---- */

/* Returns the number of detections in the first frame. */
static guint
detect (const Options *options, BenchLoopFigures *figures)
{
  g_autoptr (GstSample) frame = bench_loop_new_noise (options->sizes.width, options->sizes.height);
  g_autofree gchar *element = g_strconcat ("vkdetect name=it ", options->properties, NULL);
  g_autoptr (GstSample) output =
      bench_loop_play (frame, element, options->detector, FALSE, options->seconds, figures);

  return gst_buffer_get_n_meta (
      gst_sample_get_buffer (output), GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

static void
run_detector (Options *options)
{
  BenchReport *report = &options->report;
  g_autofree gchar *name = g_path_get_basename (options->detector);
  g_autofree gchar *text = g_strdup_printf (
      "%s, NV12 %dx%d in system memory", name, options->sizes.width, options->sizes.height);
  BenchAllocations counts = { 0 };
  BenchLoopFigures figures;
  gdouble launch;

  bench_report_job (report, "detect", text);
  bench_report_figure (report, "detections in a frame", detect (options, &figures), "");
  bench_report_target (report, "vkdetect", figures.timed_frames ? 1e3 / figures.frame_ms : 0, "fps",
      BENCH_AT_LEAST, 600);

  /* The count has a run of its own, and comes last, because the log slows the plugin down. */
  bench_log_start (BENCH_MEMORY_LOG);
  launch = bench_now ();
  detect (options, &figures);
  bench_allocations_add (&counts, launch, figures.start, figures.end, figures.timed_frames);
  bench_log_stop (BENCH_MEMORY_LOG);
  bench_allocations_report (&counts, report);
}

int
main (int argc, char **argv)
{
  Options options = { .seconds = 1.5, .sizes = { 224, 32, 1920, 1080 } };
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_autofree gchar *csv_path = NULL;
  gboolean is_smoke = FALSE;
  const GOptionEntry entries[] = {
    { "classifiers", 0, 0, G_OPTION_ARG_FILENAME, &options.classifiers,
        "Time the classifiers in this folder", "FOLDER" },
    { "peers", 0, 0, G_OPTION_ARG_FILENAME, &options.peers,
        "The path of classifier-peers.py, which fills that folder and times PyTorch", "FILE" },
    { "detector", 0, 0, G_OPTION_ARG_FILENAME, &options.detector,
        "Time vkdetect with this model; the target is for YOLOv8n at 640", "FILE" },
    { "properties", 0, 0, G_OPTION_ARG_STRING, &options.properties,
        "Properties of vkdetect, such as threshold=0.9", "TEXT" },
    { "csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_path, "Also write the figures here", "FILE" },
    { "seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.seconds, "Time a measurement (1.5)", "S" },
    { "smoke", 0, 0, G_OPTION_ARG_NONE, &is_smoke, "Run each job once, on a tiny input" },
    { NULL },
  };

  /* A lingering device would keep one run's buffers for the next, and so hide allocations. */
  g_setenv ("GST_VKF_LINGER_MS", "0", TRUE);
  bench_init (&arguments, "- times classifiers and a detector", entries);
  if (arguments[1] || (!options.classifiers && (options.peers || !options.detector)))
    bench_fail ("give --classifiers, --detector or both; --peers needs --classifiers");
  if (is_smoke) {
    options.seconds = 0;
    options.sizes = (Sizes){ 32, 2, 64, 36 };
  }

  bench_report_open (&options.report, csv_path, !is_smoke);
  if (options.classifiers)
    run_classifiers (&options);
  if (options.detector)
    run_detector (&options);
  bench_report_close (&options.report);
  g_free (options.classifiers);
  g_free (options.peers);
  g_free (options.detector);
  g_free (options.properties);
  return options.report.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
