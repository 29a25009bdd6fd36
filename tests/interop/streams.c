/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests an interop backend's memory in long streams and with changing caps, and checks for
 * leaks. */
#include "cases.h"
#include "common/test-model.h"

#define N_NUMBERED 10000
#define DOUBLE "vkscale {on} %s method=nearest-neighbour ! {memory},width=%d,height=%d"

typedef struct {
  gint side;
  gint n_made, n_checked; /* written by the source's thread and the sink's thread, respectively */
} Numbers;

static guint32
pixel_of (gint number)
{
  return GUINT32_TO_LE ((guint32) number | 0xff000000);
}

static GstPadProbeReturn
paint_number (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Numbers *numbers = data;
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (probe);
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_WRITE));
  for (gsize i = 0; i < map.size / 4; i++)
    ((guint32 *) map.data)[i] = pixel_of (numbers->n_made);
  gst_buffer_unmap (buffer, &map);
  numbers->n_made++;
  return GST_PAD_PROBE_OK;
}

/* Checks a frame in the sink. It sleeps regularly, so that every queue and pool fills up. */
static void
check_number (GstElement *sink, GstBuffer *buffer, GstPad *pad, Numbers *numbers)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  gint side = 2 * numbers->side, number = numbers->n_checked++;
  gsize stride = meta ? (gsize) meta->stride[0] : 4 * (gsize) side;
  GstMapInfo map;

  if (number % 100 == 0)
    g_usleep (10000);
  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    ck_abort_msg ("frame %d cannot be mapped", number);
  for (gint y = 0; y < side; y++) {
    const guint32 *row = (const guint32 *) (map.data + (gsize) y * stride);

    for (gint x = 0; x < side; x++)
      if (row[x] != pixel_of (number))
        ck_abort_msg ("frame %d shows %d at %d,%d", number, row[x] & 0xffffff, x, y);
  }
  gst_buffer_unmap (buffer, &map);
}

void
run_numbered (gint count, gint side, const gchar *properties)
{
  g_autoptr (TestRun) run = test_run_new_pipeline ("%s",
      test_memory_expand ("videotestsrc pattern=black num-buffers=%d ! "
                          "video/x-raw,format=RGBA,width=%d,height=%d ! identity name=source ! "
                          "{up} ! {work} ! " DOUBLE " ! queue max-size-buffers=12 ! "
                          "{down} ! fakesink name=sink signal-handoffs=true",
          count, side, side, properties, 2 * side, 2 * side));
  Numbers numbers = { side };

  gst_pad_add_probe (test_run_pad (run, "source", "sink"), GST_PAD_PROBE_TYPE_BUFFER, paint_number,
      &numbers, NULL);
  g_signal_connect (test_run_element (run, "sink"), "handoff", G_CALLBACK (check_number), &numbers);
  test_run_finish (run);
  test_run_assert_no_error (run);
  ck_assert_int_eq (numbers.n_checked, count);
}

/* The second iteration has larger frames, which keep a GPU busy for long enough to expose missing
 * synchronisation. llvmpipe imports frames of 380x380, but fails on frames that fill whole
 * memory pages, such as 384x384. */
GST_START_TEST (test_numbered_frames)
{
  const gint count = __i__ ? 1000 * (gint) test_suite_depth () : N_NUMBERED;

  test_memory_begin (NULL);
  run_numbered (count, __i__ ? 380 : 4, "");
  routes_assert ("input", test_memory.input_route, count);
  routes_assert ("output", test_memory.output_route, count);
}
GST_END_TEST

static guint
count_fds (void)
{
  g_autoptr (GDir) folder = g_dir_open ("/proc/self/fd", 0, NULL);
  guint count = 0;

  while (g_dir_read_name (folder))
    count++;
  return count;
}

GST_START_TEST (test_nothing_is_left)
{
  VkfTestLayerCounts before, after;
  guint n_fds;

  test_memory_begin (NULL);
  run_numbered (20, 4, "");
  before = vkf_test_layer_counts ();
  n_fds = count_fds ();
  for (gint i = 0; i < 5; i++)
    run_numbered (20, 4, "");
  after = vkf_test_layer_counts ();
  ck_assert_int_le (count_fds (), n_fds);
  ck_assert_int_eq (after.live_imports, 0);
  ck_assert_int_eq (after.live_objects, before.live_objects);
}
GST_END_TEST

/* Each input in GPU memory comes from a pipeline that has ended, and so from a different
 * context. */
GST_START_TEST (test_memory_and_size_change)
{
  static const struct {
    gboolean takes, gives;
    gint width, out_width;
  } steps[] = { { 0, 0, 64, 40 }, { 1, 0, 64, 40 }, { 1, 1, 64, 40 }, { 1, 1, 64, 40 },
    { 1, 1, 90, 40 }, { 1, 1, 90, 70 }, { 0, 1, 90, 70 }, { 0, 1, 70, 70 }, { 1, 1, 70, 70 },
    { 1, 0, 70, 70 }, { 0, 0, 64, 40 } };
  g_autoptr (TestModel) model = test_model_new (3, 1, 1, NULL);
  g_autofree gchar *element = __i__
      ? g_strdup_printf ("vkupscale model=%s tile-size=48", model->path)
      : g_strdup ("vkscale");
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (NULL);
  run = test_run_new_sync (test_memory_expand ("%s {on}", element), NULL, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    gint out_width = test_memory_round_width (steps[i].out_width);
    g_autoptr (TestFrame) frame =
        random_frame ("NV12", test_memory_round_width (steps[i].width), 48);
    g_autoptr (TestFrame) expected = NULL;
    g_autoptr (GstSample) sample = NULL;
    g_autoptr (GstBuffer) output = NULL, copy = NULL;
    g_autoptr (GstCaps) caps = NULL;

    test_frame_fill_random (frame, test_suite_seed () + i);
    expected = test_process (frame, "%s ! video/x-raw,width=%d,height=48", element, out_width);
    sample = steps[i].takes ? test_memory_upload (frame) : NULL;
    gst_harness_set_sink_caps_str (run->harness,
        test_memory_expand (
            "%s,width=%d,height=48", steps[i].gives ? "{memory}" : "video/x-raw", out_width));
    gst_harness_set_src_caps (run->harness,
        sample ? gst_caps_ref (gst_sample_get_caps (sample)) : test_frame_caps (frame));
    output = gst_harness_push_and_pull (run->harness,
        sample ? gst_buffer_ref (gst_sample_get_buffer (sample))
               : test_frame_to_buffer (frame, NULL));

    caps = gst_pad_get_current_caps (run->harness->sinkpad);
    ck_assert_int_eq (caps_have_feature (caps, test_memory.feature), steps[i].gives);
    assert_buffer_shows (output, expected, test_memory_expand ("step %u", i));
    if (test_memory.read_back)
      continue;
    copy = gst_buffer_copy_deep (output);
    assert_buffer_shows (copy, expected, "a deep copy");
  }
  fail_unless (test_memory.needs_common_context || routes_count ("input", THROUGH_HOST) == 0);
  ck_assert_int_eq (routes_count ("output", THROUGH_HOST), 0);
}
GST_END_TEST

/* The input and the output change to system memory one at a time, so that no event on the other pad
 * triggers the renegotiation. */
GST_START_TEST (test_upscaler_changes_to_system_memory)
{
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 20, 12), expected = NULL;
  g_autoptr (TestRun) run = NULL;
  g_autoptr (GstSample) sample = NULL;
  const gchar *element;

  test_memory_begin (NULL);
  element = test_memory_expand ("vkupscale {on} model=%s tile-size=%d", model->path, __i__ / 2 * 8);
  expected = test_process (frame, "%s", element);
  sample = test_memory_upload (frame);
  run = test_run_new_sync (element, NULL, NULL);
  gst_harness_set_sink_caps_str (run->harness, test_memory_expand ("{memory}"));
  gst_harness_set_src_caps (run->harness, gst_caps_ref (gst_sample_get_caps (sample)));
  for (gint step = 0; step < 3; step++) {
    gboolean changes_input = step == 1 + __i__ % 2, takes_foreign = step < 1 + __i__ % 2;
    g_autoptr (GstBuffer) output = NULL;

    if (changes_input)
      gst_harness_set_src_caps (run->harness, test_frame_caps (frame));
    else if (step > 0)
      gst_harness_set_sink_caps_str (run->harness, "video/x-raw");
    ck_assert_int_eq (gst_harness_push (run->harness,
                          takes_foreign ? gst_buffer_ref (gst_sample_get_buffer (sample))
                                        : test_frame_to_buffer (frame, NULL)),
        GST_FLOW_OK);
    output = gst_harness_pull (run->harness);
    assert_buffer_shows (output, expected, test_memory_expand ("step %d", step));
  }
}
GST_END_TEST

/* A downstream copy of a buffer keeps its memory from returning to the pool. Downstream's writes to
 * a buffer must not appear in later frames. */
GST_START_TEST (test_consumer_copies_and_paints)
{
  g_autoptr (TestRun) run = NULL;
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 32, 20);

  test_memory_begin (NULL);
  run = test_run_new_sync (test_memory_expand ("vkscale {on}"), NULL, NULL);
  gst_harness_set_sink_caps_str (run->harness, test_memory_expand ("{memory}"));
  gst_harness_set_src_caps (run->harness, test_frame_caps (frame));
  for (guint i = 0; i < 60; i++) {
    g_autoptr (GstBuffer) output = NULL;

    test_frame_fill_random (frame, test_suite_seed () + i);
    output = gst_harness_push_and_pull (run->harness, test_frame_to_buffer (frame, NULL));
    if (i % 2) {
      g_autoptr (GstBuffer) original = output;

      output = gst_buffer_copy (original);
    }
    assert_buffer_shows (output, frame, "output");
    if (!test_memory.read_back)
      ck_assert_int_eq (gst_buffer_memset (output, 0, 0x55, 64), 64);
  }
  ck_assert_int_le (vkf_test_layer_count_calls ("vkGetMemoryFdKHR"), 10);
}
GST_END_TEST

GST_START_TEST (test_system_memory_under_foreign_caps)
{
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 32, 20);
  g_autoptr (TestRun) run = NULL;
  g_autoptr (GstSample) sample = NULL;
  g_autoptr (GstBuffer) output = NULL;

  test_memory_begin (NULL);
  sample = test_memory_upload (frame);
  run = test_run_new_sync (test_memory_expand ("vkscale {on}"), NULL, NULL);
  gst_harness_set_sink_caps_str (run->harness, "video/x-raw");
  gst_harness_set_src_caps (run->harness, gst_caps_ref (gst_sample_get_caps (sample)));
  output = gst_harness_push_and_pull (run->harness, test_frame_to_buffer (frame, NULL));
  assert_buffer_shows (output, frame, "output");
  routes_assert ("input", THROUGH_HOST, 1);
}
GST_END_TEST

/* After the Vulkan device is lost, CUDA or OpenGL must not wait forever for a frame. */
GST_START_TEST (test_device_is_lost)
{
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 32, 20);
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  g_autoptr (TestRun) run = NULL;

  test_memory_begin_with_faults (test_memory.device_to_lose);
  run = test_run_new (caps, "%s", test_memory_expand ("{up} ! " DOUBLE " ! {down}", "", 64, 40));
  vkf_test_layer_lose_device (4 + (guint) __i__);
  for (gint i = 0; i < 20; i++)
    test_run_push (run, test_frame_to_buffer (frame, NULL));
  test_run_finish (run);
  test_run_assert_error (run, "VK_ERROR_DEVICE_LOST");
}
GST_END_TEST

void
add_stream_cases (Suite *suite)
{
  TCase *tcase = test_memory_add_case (suite, "streams");

  test_add_loop (tcase, test_numbered_frames, 2, TEST_LONG, TEST_FULL);
  test_add (tcase, test_nothing_is_left, TEST_LONG);
  test_add_loop (tcase, test_memory_and_size_change, 2, TEST_LONG, TEST_FULL);
  test_add_sweep (tcase, test_upscaler_changes_to_system_memory, 4, 0, 3);
  test_add (tcase, test_consumer_copies_and_paints, TEST_QUICK);
  test_add (tcase, test_system_memory_under_foreign_caps, TEST_LONG);
  test_add_loop (tcase, test_device_is_lost, 3, TEST_LONG);
}
