/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests that large realistic jobs are within the limits: 8K frames, vktta on whole 2160p frames,
 * and tiling in bounded memory. */
#include "common/test-common.h"
#include "test-layer.h"

#include <gst/app/app.h>

#define WIDTH_8K 7680
#define HEIGHT_8K 4320
#define WIDTH_4K 3840
#define HEIGHT_4K 2160

/* Frames here are raw bytes, because TestFrames of this size would take gigabytes. */
static guint32
noise_at (guint index)
{
  guint32 hash = (index + test_suite_seed ()) * 0x9e3779b1u;

  return hash ^ hash >> 15;
}

static GstBuffer *
new_noise (gsize size)
{
  guint32 *words = g_malloc (size);

  for (guint i = 0; i < size / 4; i++)
    words[i] = noise_at (i);
  return gst_buffer_new_wrapped (words, size);
}

static GstCaps *
new_caps (const gchar *format, gint width, gint height)
{
  return gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, format, "width", G_TYPE_INT,
      width, "height", G_TYPE_INT, height, "framerate", GST_TYPE_FRACTION, 30, 1, NULL);
}

static guint
halved (guint x, guint y)
{
  return (2 * y + 1) * WIDTH_8K + 2 * x + 1;
}

static guint
doubled (guint x, guint y)
{
  return y / 2 * WIDTH_4K + x / 2;
}

static guint
wrapped (guint x, guint y)
{
  return y % HEIGHT_8K * WIDTH_8K + x % WIDTH_8K;
}

static guint
unchanged (guint x, guint y)
{
  return y * WIDTH_4K + x;
}

static const struct {
  const gchar *device, *chain;
  guint in_width, in_height, out_width, out_height;
  guint (*source_of) (guint x, guint y);
} jobs[] = {
  { NULL, "vkscale method=nearest-neighbour ! video/x-raw,width=3840,height=2160", WIDTH_8K,
      HEIGHT_8K, WIDTH_4K, HEIGHT_4K, halved },
  { NULL, "vkscale method=nearest-neighbour ! video/x-raw,width=7680,height=4320", WIDTH_4K,
      HEIGHT_4K, WIDTH_8K, HEIGHT_8K, doubled },
  /* The output is larger than the smallest maxStorageBufferRange that Vulkan allows. */
  { "discrete+minimum-limits", "vkborderfill right=64 bottom=64 border-mode=wrap", WIDTH_8K,
      HEIGHT_8K, WIDTH_8K + 64, HEIGHT_8K + 64, wrapped },
  { NULL, "vktta tensor-type=float16 ! other/tensors ! vkttamerge", WIDTH_4K, HEIGHT_4K, WIDTH_4K,
      HEIGHT_4K, unchanged },
};

GST_START_TEST (test_big_frame)
{
  const __typeof__ (jobs[0]) *job = &jobs[__i__];
  g_autoptr (GstCaps) caps = new_caps ("RGBA", (gint) job->in_width, (gint) job->in_height);
  g_autoptr (TestRun) run = test_run_new (caps, "%s", job->chain);
  GstMapInfo map;

  vkf_test_layer_simulate (job->device);
  test_run_push (run, new_noise ((gsize) job->in_width * job->in_height * 4));
  test_run_finish (run);
  test_run_assert_samples (run, 1);

  fail_unless (gst_buffer_map (test_run_buffer (run, 0), &map, GST_MAP_READ));
  ck_assert_uint_eq (map.size, (gsize) job->out_width * job->out_height * 4);
  const guint32 *pixel = (const guint32 *) map.data;
  for (guint y = 0; y < job->out_height; y++) {
    for (guint x = 0; x < job->out_width; x++, pixel++) {
      if (*pixel != noise_at (job->source_of (x, y)))
        ck_abort_msg ("%s: the pixel at %u,%u is wrong", job->chain, x, y);
    }
  }
  gst_buffer_unmap (test_run_buffer (run, 0), &map);
}
GST_END_TEST

/* The frame's 220 tiles would take 511 MB if they were all allocated at once. */
GST_START_TEST (test_tile_memory_is_bounded)
{
  g_autoptr (GstCaps) caps = new_caps ("NV12", WIDTH_4K, HEIGHT_4K);
  g_autoptr (TestRun) run = test_run_new_pipeline (
      "appsrc name=src format=time ! "
      "vktta tile-width=200 tile-height=200 ! other/tensors,types=float16 ! queue ! "
      "appsink name=sink sync=false max-buffers=1");
  GstElement *source = test_run_element (run, "src"), *sink = test_run_element (run, "sink");
  guint n_tiles = 0;

  gst_app_src_set_caps (GST_APP_SRC (source), caps);
  test_run_start (run);
  gst_app_src_push_buffer (GST_APP_SRC (source), new_noise (WIDTH_4K * HEIGHT_4K * 3 / 2));
  gst_app_src_end_of_stream (GST_APP_SRC (source));
  for (GstSample *tile;
       (tile = gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 60 * GST_SECOND));) {
    /* Pull slowly at first, so that vktta gets as far ahead as it can. */
    g_usleep (n_tiles++ < 10 ? 100 * G_TIME_SPAN_MILLISECOND : 0);
    gst_sample_unref (tile);
  }
  test_run_stop (run);

  ck_assert_int_eq (n_tiles, 220);
  /* The peak includes the input frame. */
  guint64 peak = vkf_test_layer_counts ().peak_bytes;
  fail_unless (peak > 0 && peak < 100 * 1000 * 1000, "%" G_GUINT64_FORMAT " bytes were held", peak);
  GST_INFO ("at most %" G_GUINT64_FORMAT " bytes were held", peak);
}
GST_END_TEST

static Suite *
big_frames_suite (void)
{
  Suite *suite = suite_create ("big-frames");
  TCase *tcase = test_suite_add_bare_case (suite, "big-frames");

  vkf_test_layer_enable (VKF_TEST_LAYER_BELOW_VALIDATION);
  test_add_loop (tcase, test_big_frame, G_N_ELEMENTS (jobs), TEST_LONG, TEST_FULL);
  test_add (tcase, test_tile_memory_is_bounded, TEST_FULL);
  return suite;
}

VKF_CHECK_MAIN (big_frames)
