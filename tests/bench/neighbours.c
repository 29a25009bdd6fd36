/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vkfilters-bench-neighbours measures the elements between CUDA, OpenGL or Vulkan elements. A Peer
 * is an alternative pipeline that is measured for comparison. */

#include "foreign.h"
#include "report.h"
#include "rig.h"
#include "util.h"

#include <gst/video/video.h>
#include <stdlib.h>

#define MAX_STREAMS 7
#define WARM_UP_FRAMES 40
#define CHECKED_FRAME 20
#define PATIENCE_SECONDS 120
#define POLL_US 2000

#define CUDA "video/x-raw(memory:CUDAMemory)"
#define GL "video/x-raw(memory:GLMemory)"
#define VULKAN "video/x-raw(memory:VulkanImage)"
#define UHD ",width=3840,height=2160"
#define FHD ",width=1920,height=1080"
#define DECODER "multifilesrc name=file%u loop=true ! h265parse ! nvh265dec ! " CUDA
/* This matches the peers, which filter with two taps and do not premultiply alpha. */
#define SCALE "vkscale method=bilinear premultiply=false"
#define NORMALISE "vkscale mean=<0.485,0.456,0.406> std=<0.229,0.224,0.225> ! other/tensors"
#define TENSOR ",types=float16,dimensions=640:640:3:1"
#define QUEUE "queue silent=true max-size-buffers=8 max-size-bytes=0 max-size-time=0"

typedef struct {
  const gchar *name, *elements;
  gdouble target; /* the least ratio of our frame rate to this peer's, or 0 for no target */
  gboolean is_reference; /* our element through system memory, which must give the same bytes */
} Peer;

typedef struct {
  const gchar *name, *description;
  const gchar *needs; /* an element that must be installed */
  const gchar *source; /* NULL for the benchmark's own source, which outputs CUDA memory */
  guint n_streams;
  const gchar *ours;
  gdouble target_fps;
  Peer peers[4];
} Job;

/* clang-format off */
static const Job jobs[] = {
  { "decode-scale", "seven HEVC 2160p decoders, each to NV12 1080p in CUDA memory", "nvh265dec",
    DECODER, MAX_STREAMS, SCALE " ! " CUDA FHD, 0, {
      { "cudaconvertscale", "cudaconvertscale ! " CUDA FHD, 0.95 },
      { "vkfilters through the host", "cudadownload ! video/x-raw ! " SCALE " ! video/x-raw" FHD,
        .is_reference = TRUE } } },
  { "decode-tensor", "the same, to normalised float16 640x640 in CUDA memory", "nvh265dec",
    DECODER, MAX_STREAMS, NORMALISE "(memory:CUDAMemory)" TENSOR, 0, {
      { "the decoders alone", "identity", 0.95 },
      { "vkfilters through the host", "cudadownload ! video/x-raw ! " NORMALISE TENSOR,
        .is_reference = TRUE } } },
  { "cuda", "NV12 2160p to 1080p, CUDA memory to CUDA memory", "cudaconvertscale",
    NULL, 1, SCALE " ! " CUDA FHD, 6000, {
      { "cudaconvertscale", "cudaconvertscale ! " CUDA FHD },
      { "vkfilters through the host", "cudadownload ! video/x-raw ! " SCALE " ! video/x-raw" FHD,
        .is_reference = TRUE } } },
  { "gl", "RGBA 2160p to 1080p, OpenGL memory to OpenGL memory", "gltestsrc",
    "gltestsrc name=file%u pattern=checkers-8 ! " GL ",format=RGBA" UHD, 1, SCALE " ! " GL FHD, 0, {
      { "glcolorscale", "glcolorscale ! " GL FHD },
      { "gldownload ! vkscale ! glupload",
        "gldownload ! video/x-raw ! " SCALE " ! video/x-raw" FHD " ! glupload ! " GL, 2, TRUE } } },
  { "vulkan", "RGBA 2160p to 1080p, Vulkan images to Vulkan images", "vulkanupload",
    "videotestsrc num-buffers=1 ! video/x-raw,format=RGBA" UHD " ! vulkanupload ! " VULKAN
    " ! imagefreeze", 1, SCALE " ! " VULKAN FHD, 0, {
      { "vulkandownload ! vkscale ! vulkanupload",
        "vulkandownload ! video/x-raw ! " SCALE " ! video/x-raw" FHD " ! vulkanupload ! " VULKAN, 5,
        TRUE } } },
};
/* clang-format on */

typedef struct {
  gint arrived; /* atomic */
  gchar *checksum; /* the checksum of frame CHECKED_FRAME */
} Stream;

typedef struct {
  const gchar *clip;
  gdouble seconds;
  BenchReport report;
} Bench;

typedef struct {
  Stream streams[MAX_STREAMS];
  guint n_streams, sent;
  BenchRig rig;
  GstElement *pipeline;
} Run;

/* Returns a checksum of the pixels without row padding, because strides differ between memory
 * types. */
static gchar *
sum_up (GstPad *pad, GstBuffer *buffer)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GstBuffer) pixels = bench_foreign_make_mappable (buffer, caps);
  GstVideoFrame from, to;
  GstVideoInfo info;
  GstMapInfo map;
  gchar *checksum;

  if (gst_buffer_get_video_meta (buffer) && gst_video_info_from_caps (&info, caps)) {
    gst_buffer_unref (pixels);
    pixels = gst_buffer_new_allocate (NULL, info.size, NULL);
    if (!gst_video_frame_map (&from, &info, buffer, GST_MAP_READ) ||
        !gst_video_frame_map (&to, &info, pixels, GST_MAP_WRITE))
      bench_fail ("the output cannot be mapped");
    gst_video_frame_copy (&to, &from);
    gst_video_frame_unmap (&from);
    gst_video_frame_unmap (&to);
  }
  if (!gst_buffer_map (pixels, &map, GST_MAP_READ))
    bench_fail ("the output cannot be mapped");
  checksum = g_compute_checksum_for_data (G_CHECKSUM_MD5, map.data, map.size);
  gst_buffer_unmap (pixels, &map);
  return checksum;
}

static void
consume (gpointer data, GstPad *pad, GstBuffer *buffer)
{
  Stream *stream = data;

  bench_foreign_finish (buffer);
  if (g_atomic_int_get (&stream->arrived) == CHECKED_FRAME)
    stream->checksum = sum_up (pad, buffer);
  g_atomic_int_inc (&stream->arrived);
}

static GstPadProbeReturn
on_buffer (GstPad *pad, GstPadProbeInfo *info, gpointer stream)
{
  consume (stream, pad, GST_PAD_PROBE_INFO_BUFFER (info));
  return GST_PAD_PROBE_OK;
}

/* CUDA writes to each frame first, so that the GPU must switch between CUDA and Vulkan for each. */
static GstFlowReturn
produce (gpointer data, GstBufferPool *pool, GstBuffer **buffer)
{
  Run *run = data;
  GstFlowReturn flow = gst_buffer_pool_acquire_buffer (pool, buffer, NULL);
  GstMapInfo map;

  if (flow != GST_FLOW_OK)
    return flow;
  if (run->sent == CHECKED_FRAME && gst_buffer_map (*buffer, &map, GST_MAP_WRITE)) {
    for (gsize i = 0; i < map.size; i++)
      map.data[i] = (guint8) (i % gst_buffer_get_video_meta (*buffer)->stride[0] % 251);
    gst_buffer_unmap (*buffer, &map);
  }
  GST_BUFFER_PTS (*buffer) = run->sent * GST_MSECOND;
  if (bench_foreign_stamp (*buffer, (guint8) run->sent++))
    return GST_FLOW_OK;
  gst_clear_buffer (buffer);
  return GST_FLOW_ERROR;
}

static gboolean
build_with_own_source (Run *run, const gchar *elements, GError **error)
{
  g_autofree gchar *chain = g_strconcat (elements, " ! " QUEUE, NULL);

  /* consume () takes the Run as a Stream, which works because `streams` is its first member. */
  run->rig = (BenchRig){ gst_caps_from_string (CUDA ",format=NV12,framerate=1000/1" UHD),
    BENCH_POOL_OFFERED, 8, .produce = produce, .consume = consume, .data = run };
  run->pipeline = bench_rig_build (&run->rig, chain, error);
  return run->pipeline != NULL;
}

static gboolean
build (const Bench *bench, Run *run, const Job *job, const gchar *elements, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  run->n_streams = job->n_streams;
  if (!job->source)
    return build_with_own_source (run, elements, error);
  for (guint i = 0; i < run->n_streams; i++) {
    g_autofree gchar *number = g_strdup_printf ("%u", i);

    g_string_append_printf (text,
        "%s ! %s ! " QUEUE " ! fakesink name=sink%u async=false enable-last-sample=false ",
        job->source, elements, i);
    g_string_replace (text, "%u", number, 0);
  }
  run->pipeline = gst_parse_launch_full (text->str, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  for (guint i = 0; run->pipeline && i < run->n_streams; i++) {
    g_autofree gchar *source_name = g_strdup_printf ("file%u", i);
    g_autofree gchar *sink_name = g_strdup_printf ("sink%u", i);
    g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (run->pipeline), source_name);
    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (run->pipeline), sink_name);
    /* multifilesrc treats its location as a printf format, so escape any "%". */
    g_autoptr (GString) location = g_string_new (bench->clip);

    g_string_replace (location, "%", "%%", 0);
    if (g_str_equal (job->source, DECODER))
      g_object_set (source, "location", location->str, NULL);
    gst_pad_add_probe (
        sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, on_buffer, &run->streams[i], NULL);
  }
  return run->pipeline != NULL;
}

static gint
count_frames (Run *run, gint *fewest)
{
  gint total = 0;

  *fewest = G_MAXINT;
  for (guint i = 0; i < run->n_streams; i++) {
    gint arrived = g_atomic_int_get (&run->streams[i].arrived);

    total += arrived;
    *fewest = MIN (*fewest, arrived);
  }
  return total;
}

static gboolean
time_run (const Bench *bench, Run *run, gdouble *fps, GError **error)
{
  gdouble start = bench_now ();
  gint fewest = 0, before = 0;

  gst_element_set_state (run->pipeline, GST_STATE_PLAYING);
  while (fewest < WARM_UP_FRAMES && bench_now () - start < PATIENCE_SECONDS) {
    if (bench_rig_ended (run->pipeline, POLL_US * GST_USECOND, error))
      break;
    before = count_frames (run, &fewest);
  }
  start = bench_now ();
  if (fewest >= WARM_UP_FRAMES &&
      !bench_rig_ended (run->pipeline, (GstClockTime) (bench->seconds * GST_SECOND), error)) {
    *fps = (count_frames (run, &fewest) - before) / (bench_now () - start);
    return TRUE;
  }
  if (!*error)
    g_set_error (error, BENCH_ERROR, 0, "frames stopped coming");
  return FALSE;
}

/* Fails unless all streams have the same checksum. The caller frees `checksum`. */
static gboolean
measure (const Bench *bench, const Job *job, const gchar *elements, gdouble *fps, gchar **checksum,
    GError **error)
{
  Run run = { 0 };
  gboolean succeeded =
      build (bench, &run, job, elements, error) && time_run (bench, &run, fps, error);

  g_clear_pointer (&run.pipeline, bench_element_free);
  gst_clear_caps (&run.rig.caps);
  *checksum = g_strdup (run.streams[0].checksum);
  for (guint i = 0; i < run.n_streams; i++) {
    if (succeeded && g_strcmp0 (run.streams[i].checksum, *checksum) != 0) {
      g_set_error (error, BENCH_ERROR, 0, "the streams' pictures differ");
      succeeded = FALSE;
    }
    g_free (run.streams[i].checksum);
  }
  return succeeded;
}

static gboolean
run_job (Bench *bench, const Job *job, GError **error)
{
  BenchReport *report = &bench->report;
  g_autofree gchar *our_checksum = NULL;
  gdouble ours, theirs;

  if (!measure (bench, job, job->ours, &ours, &our_checksum, error))
    return FALSE;
  if (job->target_fps > 0)
    bench_report_target (report, "vkfilters", ours, "fps", BENCH_AT_LEAST, job->target_fps);
  else
    bench_report_figure (report, "vkfilters", ours, "fps");

  for (const Peer *peer = job->peers; peer->name; peer++) {
    g_autofree gchar *checksum = NULL;

    if (!measure (bench, job, peer->elements, &theirs, &checksum, error))
      return FALSE;
    if (peer->is_reference && !g_str_equal (checksum, our_checksum)) {
      g_set_error (error, BENCH_ERROR, 0, "the picture differs from that through the host");
      return FALSE;
    }
    bench_report_figure (report, peer->name, theirs, "fps");
    if (peer->target > 0)
      bench_report_target (
          report, "ours over that", ours / theirs, "x", BENCH_AT_LEAST, peer->target);
  }
  return TRUE;
}

int
main (int argc, char **argv)
{
  Bench bench = { .seconds = 2 };
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_autofree gchar *csv_path = NULL, *clip = NULL, *device = NULL;
  const GOptionEntry entries[] = {
    { "clip", 0, 0, G_OPTION_ARG_FILENAME, &clip, "A raw HEVC stream of 2160p", "FILE" },
    { "csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_path, "Also write the figures here", "FILE" },
    { "seconds", 0, 0, G_OPTION_ARG_DOUBLE, &bench.seconds, "Time a measurement (2)", "S" },
    { NULL },
  };
  GstElement *holder;

  if (!g_getenv ("DISPLAY") && !g_getenv ("WAYLAND_DISPLAY")) {
    g_setenv ("GST_GL_PLATFORM", "egl", FALSE);
    g_setenv ("GST_GL_WINDOW", "egl-device", FALSE);
  }
  bench_init (&arguments, "[JOB...] - decode-scale, decode-tensor, cuda, gl or vulkan", entries);
  bench.clip = clip;
  holder = bench_hold_device ();
  g_object_get (holder, "device-name", &device, NULL);
  bench_report_open (&bench.report, csv_path, TRUE);
  bench_report_job (&bench.report, "machine", device);

  for (const Job *job = jobs; job < jobs + G_N_ELEMENTS (jobs); job++) {
    g_autoptr (GstElementFactory) factory = gst_element_factory_find (job->needs);
    g_autoptr (GError) error = NULL;

    if (arguments[1] && !g_strv_contains ((const gchar *const *) arguments + 1, job->name))
      continue;
    bench_report_job (&bench.report, job->name, job->description);
    if (!factory)
      bench_report_note (&bench.report, job->needs, "not installed");
    else if (!clip && g_strcmp0 (job->source, DECODER) == 0)
      bench_report_note (&bench.report, "--clip", "not given");
    else if (!run_job (&bench, job, &error))
      bench_report_failure (&bench.report, error);
  }
  bench_report_close (&bench.report);
  bench_element_free (holder);
  return bench.report.failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
