/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Sends one input through elements again and again, and times their output. */

#include "loop.h"

#include "rig.h"
#include "usage.h"
#include "util.h"

#include <gst/video/video.h>
#include <sys/resource.h>

#define WARM_UP_SHARE 0.25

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

GstSample *
bench_loop_play (GstSample *input, const gchar *elements, const gchar *model, gboolean on_device,
    gdouble seconds, BenchLoopFigures *figures)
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
    *figures = (BenchLoopFigures){ 1e3 * (times[last] - times[first]) / MAX (last - first, 1),
      times[0] - start, (gdouble) usage.ru_maxrss * 1024 / 1e6, bench_usage (&gpu).device_mb,
      times[first], times[last], last - first };
    bench_gpu_clear (&gpu);
  }
  bench_element_free (pipeline);
  return run.first;
}

/* The input is noise, because a GPU needs less power for flat pictures, and would run at an
 * unrealistically high clock rate. */
GstSample *
bench_loop_new_noise (gint width, gint height)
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
