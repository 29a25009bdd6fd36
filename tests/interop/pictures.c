/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests that an interop backend's memory on the input, the output or both gives the same pixels
 * as system memory. */
#include "cases.h"
#include "common/test-model.h"

#define ODD_HEIGHT (45 + test_memory.uploads_even_heights_only)

static const gchar *const main_formats[] = { "RGBA", "NV12", "I420", "P010_10LE" };

/* Uploaders drop region of interest metas, so this adds one after the upload, as a detector
 * would. */
static GstPadProbeReturn
add_region (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  info->data = gst_buffer_make_writable (info->data);
  if (!gst_buffer_get_video_region_of_interest_meta (info->data))
    gst_buffer_add_video_region_of_interest_meta (info->data, "it", 3, 2, 20, 17);
  return GST_PAD_PROBE_OK;
}

/* `chain` must end in caps whose media type is written {out}. `takes` and `gives` select GPU memory
 * for the input and the output. */
static TestRun *
run_chain (const TestFrame *frame, const TestPlanes *planes, gboolean takes, gboolean gives,
    const gchar *chain)
{
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  g_autoptr (GString) text = g_string_new (chain);
  g_autoptr (GstElement) roi = NULL;
  TestRun *run;

  g_string_replace (text, "{out}", gives ? "{memory}" : "video/x-raw", 0);
  run = test_run_new (caps, "%s", test_memory_expand ("%s%s", takes ? "{up} ! " : "", text->str));
  roi = gst_bin_get_by_name (GST_BIN (run->pipeline), "roi");
  if (roi)
    gst_pad_add_probe (roi->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, add_region, NULL, NULL);
  routes_reset ();
  /* Push three frames, so that the last one gets recycled buffers. */
  for (gint i = 0; i < 3; i++)
    test_run_push (run, test_frame_to_buffer (frame, planes));
  test_run_finish (run);
  return run;
}

static void
assert_same_on_all_routes (const TestFrame *frame, const TestPlanes *planes, const gchar *chain,
    const gchar *input_route, const gchar *output_route)
{
  g_autoptr (TestRun) plain = run_chain (frame, planes, FALSE, FALSE, chain);

  test_run_assert_samples (plain, MAX (plain->samples->len, 3));
  routes_assert ("input", SHARED, 0);
  routes_assert ("output", SHARED, 0);
  for (gint sides = 1; sides <= 3; sides++) {
    gboolean takes = sides & 1, gives = sides >> 1;
    g_autoptr (TestRun) run = run_chain (frame, planes, takes, gives, chain);

    test_run_assert_samples (run, plain->samples->len);
    routes_assert ("input", input_route, takes ? 3 : 0);
    routes_assert ("output", output_route, gives ? (gint) run->samples->len : 0);
    for (guint i = 0; i < run->samples->len; i++) {
      g_autoptr (TestFrame) expected =
          test_frame_from_sample (test_run_sample (plain, i), TEST_NCHW);

      ck_assert_int_eq (gives,
          caps_have_feature (gst_sample_get_caps (test_run_sample (run, i)), test_memory.feature));
      assert_buffer_shows (test_run_buffer (run, i), expected, run->chain);
    }
  }
}

static void
assert_same (const TestFrame *frame, const TestPlanes *planes, const gchar *chain)
{
  assert_same_on_all_routes (
      frame, planes, chain, test_memory.input_route, test_memory.output_route);
}

/* GStreamer's uploaders need strides that are multiples of both the pixel size and 4 bytes. */
static TestPlanes
pad_planes (const TestFrame *frame)
{
  TestPlanes planes = test_planes_default (frame);

  planes.size = 64;
  for (guint p = 0; p < frame->format->video->n_planes; p++) {
    planes.stride[p] += 12 * (gint) (p + 1);
    planes.offset[p] = planes.size;
    planes.size += (gsize) planes.stride[p] * test_frame_plane_height (frame, p);
  }
  return planes;
}

GST_START_TEST (test_odd_sizes_and_padded_planes)
{
  g_autoptr (TestFrame) odd =
      random_frame (main_formats[__i__], test_memory_round_width (67), ODD_HEIGHT);
  g_autoptr (TestFrame) even =
      random_frame (main_formats[__i__], test_memory_round_width (130), 46);
  const TestPlanes padded = pad_planes (even);

  test_memory_begin (NULL);
  assert_same (odd, NULL, "vkscale {on} ! {out},width=101,height=33");
  assert_same (even, &padded, "vkscale {on} ! {out},width=101,height=33");
}
GST_END_TEST

/* When only the memory type changes, premultiply, gamma-decode and method must not change any
 * bit. */
GST_START_TEST (test_every_format_moves_unchanged)
{
  g_auto (GStrv) formats = g_strsplit (test_memory.formats, " ", -1);
  g_autoptr (TestFrame) frame = random_frame (formats[__i__], 38, 23), got = NULL;

  test_memory_begin (NULL);
  got = test_process (frame, "%s",
      test_memory_expand ("vkscale {on} premultiply=true ! {memory} ! "
                          "vkscale {on} gamma-decode=true method=lanczos ! video/x-raw"));
  test_frame_assert_close (got, frame, 0, formats[__i__]);
  routes_assert ("output", test_memory.output_route, 1);
  routes_assert ("input", test_memory.output_route, 1);
}
GST_END_TEST

GST_START_TEST (test_every_element)
{
  static const gchar *const chains[] = {
    "vkborderfill {on} left=3 bottom=2 border-mode=reflect ! {out}",
    "vkborderfill {on} inside=true left=4 ! {out}",
    "vktta {on} tile-width=24 tile-height=24 padding=2 variants=identity+rotate-cw ! {out}",
    "vktta {on} tile-width=24 variants=identity ! vkttamerge {on} ! {out}",
    "vknetwork {on} model=%s ! {out}",
    "vkupscale {on} model=%s ! {out}",
    "vkupscale {on} model=%s tile-size=24 ! {out},width=51,height=47",
    "vkroi name=roi {on} ! {out},width=16,height=12",
  };
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) frame = random_frame ("NV12", test_memory_round_width (42), 30);
  g_autoptr (GString) chain = g_string_new (chains[__i__]);

  test_memory_begin (NULL);
  g_string_replace (chain, "%s", model->path, 0);
  assert_same (frame, NULL, chain->str);
}
GST_END_TEST

/* The box depends on the pixels that vkdetect has read, and vkroi reads the same memory again. */
GST_START_TEST (test_detected_frames_stay_in_their_memory)
{
  g_autoptr (TestModel) model = test_model_new_detector ();
  g_autoptr (TestFrame) frame = random_frame ("NV12", test_memory_round_width (42), 30);
  g_autofree gchar *chain =
      g_strdup_printf ("vkdetect {on} model=%s size=%d ! vkroi {on} ! {out},width=16,height=12",
          model->path, TEST_DETECTOR_SIZE);
  g_autoptr (TestRun) plain = NULL, shared = NULL;
  g_autoptr (TestFrame) expected = NULL;

  test_memory_begin (NULL);
  plain = run_chain (frame, NULL, FALSE, FALSE, chain);
  shared = run_chain (frame, NULL, TRUE, FALSE, chain);
  test_run_assert_samples (shared, 3);
  routes_assert ("input", test_memory.input_route, 6);
  expected = test_frame_from_sample (test_run_sample (plain, 2), TEST_NCHW);
  assert_buffer_shows (test_run_buffer (shared, 2), expected, chain);
}
GST_END_TEST

/* Alpha bypasses the tiles: it travels in the tile meta, in our own memory. */
GST_START_TEST (test_tiles_in_foreign_memory)
{
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 42, 30), got = NULL;

  test_memory_begin (NULL);
  got = test_process (frame, "%s",
      test_memory_expand ("vktta {on} tile-width=24 tile-height=24 variants=identity+flip-x ! "
                          "{memory} ! vkttamerge {on} ! video/x-raw"));
  test_frame_assert_close (got, frame, 0, "merged");
  routes_assert ("input", test_memory.output_route, 8);
}
GST_END_TEST

/* At an output height of 30, GStreamer's default interlaced layout has an extra chroma row, for
 * which other APIs' layouts have no room. */
GST_START_TEST (test_interlaced)
{
  g_autoptr (TestFrame) frame =
      random_frame (test_memory_has_format ("I420") ? "I420" : "NV12", 64, 44);

  frame->interlace_mode = "interleaved";
  test_memory_begin (NULL);
  assert_same (frame, NULL, "vkscale {on} ! {out},width=48,height=30");
  /* Doubling the frame rate makes the element deinterlace. */
  assert_same (frame, NULL, "vkscale {on} ! {out},framerate=60/1");
}
GST_END_TEST

GST_START_TEST (test_discrete_gpu)
{
  g_autoptr (TestFrame) frame = random_frame ("NV12", test_memory_round_width (67), ODD_HEIGHT);

  test_memory_begin ("discrete+non-coherent");
  assert_same (frame, NULL, "vkscale {on} ! {out},width=101,height=33");
}
GST_END_TEST

GST_START_TEST (test_peer_on_another_gpu)
{
  g_autoptr (TestFrame) frame = random_frame (main_formats[__i__], 67, 46);

  test_memory_begin ("software+other-gpu");
  assert_same_on_all_routes (
      frame, NULL, "vkscale {on} ! {out},width=101,height=33", THROUGH_HOST, THROUGH_HOST);
}
GST_END_TEST

GST_START_TEST (test_sharing_fails)
{
  g_autoptr (TestFrame) frame = random_frame ("NV12", 67, 46);

  test_memory_begin_with_faults (NULL);
  vkf_test_layer_fail ("vkGetMemoryFdKHR", 1, G_MAXUINT, VK_ERROR_TOO_MANY_OBJECTS);
  assert_same_on_all_routes (
      frame, NULL, "vkscale {on} ! {out},width=101,height=33", THROUGH_HOST, THROUGH_HOST);
  /* Each pipeline may try once for its input, its output and the pool that it proposes upstream,
   * but not for each frame. */
  ck_assert_int_le (vkf_test_layer_count_calls ("vkGetMemoryFdKHR"), 6);
}
GST_END_TEST

void
add_picture_cases (Suite *suite)
{
  g_auto (GStrv) formats = g_strsplit (test_memory.formats, " ", -1);
  const TestSet with_contexts = test_memory.has_contexts ? TEST_LONG : TEST_UNSUPPORTED;
  TCase *tcase = test_memory_add_case (suite, "pictures");

  test_add_loop (tcase, test_odd_sizes_and_padded_planes, G_N_ELEMENTS (main_formats), TEST_FULL,
      TEST_LONG, test_memory_has_format ("I420") ? TEST_FULL : TEST_UNSUPPORTED,
      test_memory_has_format ("P010_10LE") ? TEST_FULL : TEST_UNSUPPORTED);
  test_add_sweep (tcase, test_every_format_moves_unchanged, g_strv_length (formats), 0, 8);
  test_add_sweep (tcase, test_every_element, 8, 0, 3);
  test_add (tcase, test_detected_frames_stay_in_their_memory, TEST_LONG);
  test_add (tcase, test_tiles_in_foreign_memory, TEST_LONG);
  test_add (tcase, test_interlaced, TEST_LONG);
  test_add (tcase, test_discrete_gpu, TEST_LONG);
  test_add_loop (tcase, test_peer_on_another_gpu, G_N_ELEMENTS (main_formats), with_contexts);
  test_add (tcase, test_sharing_fails, with_contexts);
}
