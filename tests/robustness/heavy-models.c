/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests that a slow model is split into several submissions, and that a model that needs much
 * memory runs on tiles. A TestBallast adds layers that only cost time and memory. */
#include "common/test-common.h"
#include "common/test-model.h"
#include "test-layer.h"

/* With this, a frame takes several hundred submissions on a software device. */
#define SLOW_BALLAST (&(TestBallast){ 3, 64, 3 })
#define SLOW_CAPS "video/x-raw,format=RGB,width=256,height=256,framerate=30/1"
#define MAX_IN_FLIGHT 4

typedef struct {
  TestRun *run;
  GstBuffer *buffer;
} Push;

static gpointer
push (gpointer data)
{
  Push *self = data;

  return GINT_TO_POINTER (gst_harness_push (self->run->harness, self->buffer));
}

/* The Vulkan queues are blocked, so the GPU's speed does not matter. The element submits a few
 * batches of `frame` and waits, and is then flushed. */
static TestRun *
new_run_flushed_during (const TestModel *model, const gchar *caps, const TestFrame *frame)
{
  g_autofree gchar *chain = g_strdup_printf ("vknetwork model=%s", model->path);
  GstSegment segment;
  GThread *thread;
  Push job;

  vkf_test_layer_enable_alone ();
  vkf_test_layer_simulate ("software");
  job = (Push){ test_run_new_sync (chain, NULL, NULL), test_frame_to_buffer (frame, NULL) };
  gst_harness_set_src_caps_str (job.run->harness, caps);
  vkf_test_layer_reset ();
  vkf_test_layer_hold_queues ();
  thread = g_thread_new ("push", push, &job);
  while (vkf_test_layer_count_calls ("vkQueueSubmit") < MAX_IN_FLIGHT)
    g_usleep (1000);
  gst_harness_push_event (job.run->harness, gst_event_new_flush_start ());
  vkf_test_layer_release_queues ();
  ck_assert_int_eq (GPOINTER_TO_INT (g_thread_join (thread)), GST_FLOW_FLUSHING);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (job.run->harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (job.run->harness, gst_event_new_segment (&segment));
  return job.run;
}

/* After the flush, the element must not submit the rest of the frame. */
GST_START_TEST (test_the_rest_of_a_frame_is_abandoned)
{
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, SLOW_BALLAST);
  g_autoptr (TestFrame) frame = test_frame_new ("RGB", 256, 256),
                        small = test_frame_new ("RGB", 5, 3);
  g_autoptr (TestRun) run = new_run_flushed_during (model, SLOW_CAPS, frame);
  g_autoptr (TestFrame) got = NULL, expected = NULL;
  g_autoptr (GstBuffer) output = NULL;

  ck_assert_int_le (vkf_test_layer_count_calls ("vkQueueSubmit"), MAX_IN_FLIGHT + 1);
  gst_harness_set_src_caps_str (
      run->harness, "video/x-raw,format=RGB,width=5,height=3,framerate=30/1");
  test_frame_fill_random (small, 1);
  output = gst_harness_push_and_pull (run->harness, test_frame_to_buffer (small, NULL));
  got = test_frame_new ("RGB", 10, 6);
  test_frame_read (got, output);
  expected = test_model_expect (model, small, (RefRect){ 0, 0, 5, 3 }, got, NULL);
  test_frame_assert_close (got, expected, 0.9, "the frame after the flush");
}
GST_END_TEST

/* A dark frame does not overflow float16, so it must not make the element switch to float32. */
GST_START_TEST (test_the_overflow_of_an_abandoned_frame_is_forgotten)
{
  g_autoptr (TestModel) model = test_model_new_overflowing_early (SLOW_BALLAST);
  g_autoptr (TestFrame) frame = test_frame_new ("RGB", 256, 256),
                        dark = test_frame_new ("RGB", 256, 256);
  g_autoptr (TestFrame) got = test_frame_new ("RGB", 256, 256), expected = NULL;
  g_autoptr (TestRun) run = NULL;
  g_autoptr (GstBuffer) output = NULL;

  test_frame_fill_random (frame, 1);
  run = new_run_flushed_during (model, SLOW_CAPS, frame);
  output = gst_harness_push_and_pull (run->harness, test_frame_to_buffer (dark, NULL));
  test_frame_read (got, output);
  expected = test_model_expect (model, dark, (RefRect){ 0, 0, 256, 256 }, got, NULL);
  test_frame_assert_close (got, expected, 0.9, "the frame after the flush");
  test_run_poll (run, 0);
  ck_assert_int_eq (run->warnings->len, 0);
}
GST_END_TEST

/* Processes one frame, then blocks the Vulkan queues and pushes two more frames. */
static TestRun *
new_run_with_held_frames (const gchar *element, const TestModel *model, const TestFrame *in)
{
  g_autofree gchar *chain = g_strdup_printf ("%s model=%s", element, model->path);
  TestRun *run;

  vkf_test_layer_enable_alone ();
  vkf_test_layer_simulate ("discrete");
  run = test_run_new_sync (chain, NULL, NULL);
  gst_harness_set_caps_str (run->harness, "video/x-raw,format=RGB,width=5,height=3,framerate=30/1",
      "video/x-raw,format=RGB");
  gst_buffer_unref (gst_harness_push_and_pull (run->harness, test_frame_to_buffer (in, NULL)));

  vkf_test_layer_reset ();
  vkf_test_layer_hold_queues ();
  for (gint n = 0; n < 2; n++)
    ck_assert_int_eq (
        gst_harness_push (run->harness, test_frame_to_buffer (in, NULL)), GST_FLOW_OK);
  ck_assert_int_ge (vkf_test_layer_count_calls ("vkQueueSubmit"), 2);
  ck_assert_int_eq (gst_harness_buffers_in_queue (run->harness), 0);
  return run;
}

/* The pending frames must come out without further input, in the format that downstream now
 * accepts. */
GST_START_TEST (test_held_frames_follow_downstream)
{
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) in = test_frame_new ("RGB", 5, 3);
  TestRun *run;

  test_frame_fill_random (in, 1);
  run = new_run_with_held_frames (__i__ ? "vkupscale padding=0" : "vknetwork", model, in);
  gst_harness_set_sink_caps_str (run->harness, "video/x-raw,format=BGRA");
  vkf_test_layer_release_queues ();
  for (gint n = 0; n < 4; n++) {
    g_autoptr (GstBuffer) output = n < 2
        ? gst_harness_pull (run->harness)
        : gst_harness_push_and_pull (run->harness, test_frame_to_buffer (in, NULL));
    g_autoptr (TestFrame) got = test_frame_new ("BGRA", 10, 6);
    g_autoptr (TestFrame) expected =
        test_model_expect (model, in, (RefRect){ 0, 0, 5, 3 }, got, NULL);

    test_frame_read (got, output);
    test_frame_assert_close (got, expected, 0.9, "a frame in the new format");
  }
  test_run_free (run);
}
GST_END_TEST

GST_START_TEST (test_a_flush_drops_held_frames)
{
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) in = test_frame_new ("RGB", 5, 3);
  TestRun *run = new_run_with_held_frames ("vknetwork", model, in);
  GstSegment segment;

  gst_harness_push_event (run->harness, gst_event_new_flush_start ());
  vkf_test_layer_release_queues ();
  gst_harness_push_event (run->harness, gst_event_new_flush_stop (TRUE));
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (run->harness, gst_event_new_segment (&segment));
  ck_assert_int_eq (gst_harness_push (run->harness, test_frame_to_buffer (in, NULL)), GST_FLOW_OK);
  gst_harness_push_event (run->harness, gst_event_new_eos ());
  ck_assert_int_eq (gst_harness_buffers_in_queue (run->harness), 1);
  test_run_free (run);
}
GST_END_TEST

/* The work is split into submissions in the middle of layers, so a wrong split would leave a
 * seam. */
GST_START_TEST (test_submission_batches_make_one_picture)
{
  g_autoptr (TestModel) model = test_model_new (3, 4, 1, NULL);
  g_autoptr (TestFrame) in = test_frame_new ("RGB", 301, 317), got = NULL, expected = NULL;

  vkf_test_layer_simulate ("software");
  test_frame_fill_random (in, 1);
  got = test_process (in, "vknetwork model=%s precision=float32", model->path);
  ck_assert_int_ge (vkf_test_layer_count_calls ("vkQueueSubmit"), 3);
  expected = test_model_expect (model, in, (RefRect){ 0, 0, 301, 317 }, got, NULL);
  test_frame_assert_close (got, expected, 0.51, "the frame of several submissions");
}
GST_END_TEST

/* This needs 256 bytes of device memory for each pixel in float16. */
#define WIDE_BALLAST (&(TestBallast){ 1, 128, 1 })

/* Checks that the output equals that for a whole frame with reflected padding, whatever the tile
 * size. */
static void
assert_enlarged (const TestFrame *got, const TestFrame *in, const TestModel *model)
{
  const RefBorder border = { 1, 1, 1, 1, REF_PAD_REFLECT };
  const RefValues none = { 0 };
  g_autoptr (TestFrame) like = test_frame_new_tensor (
      "float32", TEST_NCHW, in->width + 2, in->height + 2, model->n_channels, 1);
  g_autoptr (TestFrame) padded = test_frame_from_result (
      ref_border (in, (RefRect){ 0, 0, in->width, in->height }, like, &none, &border));
  g_autoptr (TestFrame) made = test_model_apply (model, padded, NULL);
  g_autoptr (TestFrame) expected = test_frame_from_result (
      ref_border (made, (RefRect){ model->scale, model->scale, got->width, got->height }, got,
          &none, &(RefBorder){ 0 }));

  test_frame_assert_close (got, expected, 0.9, "the enlarged frame");
}

GST_START_TEST (test_tiles_are_chosen_to_fit)
{
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, WIDE_BALLAST);
  g_autoptr (TestFrame) in = test_frame_new ("RGB", 480, 270), got = NULL;
  g_autoptr (TestRun) whole = NULL, too_large = NULL;

  vkf_test_layer_simulate ("discrete+16-megabytes");
  test_frame_fill_random (in, 1);
  whole = test_run_frame (in, "vknetwork model=%s", model->path);
  test_run_assert_error (whole, "tiles");
  too_large = test_run_frame (in, "vkupscale model=%s tile-size=400", model->path);
  test_run_assert_error (too_large, "lower tile-size");

  got = test_process (in, "vkupscale model=%s padding=2", model->path);
  assert_enlarged (got, in, model);
}
GST_END_TEST

/* A whole frame needs 10 MB, so the device has room for one element's but not for both. The
 * elements start at the same time. */
GST_START_TEST (test_two_elements_share_a_small_device)
{
  g_autoptr (TestModel) model = test_model_new (3, 1, 1, WIDE_BALLAST);
  g_autoptr (TestFrame) in = test_frame_new ("RGB", 240, 150), got = NULL;

  vkf_test_layer_simulate ("discrete+16-megabytes");
  test_frame_fill_random (in, 1);
  got = test_process (in,
      "tee name=t ! queue ! vkupscale model=%s precision=float16 padding=2 ! fakesink "
      "t. ! queue ! vkupscale model=%s precision=float16 padding=2",
      model->path, model->path);
  assert_enlarged (got, in, model);
}
GST_END_TEST

/* The whole frame fits in float16. After the overflow, float32 fits only with tiles. */
GST_START_TEST (test_float32_gets_smaller_tiles)
{
  g_autoptr (TestModel) model = test_model_new_overflowing (2, FALSE);
  g_autoptr (TestFrame) in = test_frame_new ("RGB", 320, 240), got = NULL;

  vkf_test_layer_simulate ("discrete+16-megabytes");
  test_frame_fill_random (in, 1);
  got = test_process (in, "vkupscale model=%s padding=2", model->path);
  assert_enlarged (got, in, model);
}
GST_END_TEST

/* Fails each allocation in turn, as if another program had taken the memory. If the allocation is
 * for an input or output buffer, smaller tiles cannot help, and an error is allowed. */
GST_START_TEST (test_a_failed_allocation_gives_smaller_tiles)
{
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) in = test_frame_new ("RGB", 130, 5);
  guint nth = 0, n_recovered = 0;

  vkf_test_layer_simulate ("discrete");
  test_frame_fill_random (in, 1);
  do {
    g_autoptr (TestRun) run = NULL;
    g_autoptr (TestFrame) got = NULL;

    vkf_test_layer_reset ();
    vkf_test_layer_fail ("vkAllocateMemory", ++nth, 1, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    run = test_run_frame (in, "vkupscale model=%s padding=2", model->path);
    if (run->errors->len > 0)
      continue;
    test_run_assert_samples (run, 1);
    got = test_frame_from_sample (test_run_sample (run, 0), TEST_NCHW);
    assert_enlarged (got, in, model);
    n_recovered += vkf_test_layer_counts ().faults > 0;
  } while (vkf_test_layer_counts ().faults > 0);
  /* It must recover at least for the tensor arena, the weights and three intermediate pictures. */
  ck_assert_int_ge (n_recovered, 5);
}
GST_END_TEST

/* If any allocation or compilation fails for good, there must be an error. Otherwise the frame must
 * come out. */
GST_START_TEST (test_faults)
{
  const gchar *call = __i__ ? "vkAllocateMemory" : "vkCreateComputePipelines";
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) in = test_frame_new ("RGB", 5, 3);
  guint nth = 0;

  vkf_test_layer_simulate ("discrete");
  do {
    g_autoptr (TestRun) run = NULL;

    vkf_test_layer_reset ();
    vkf_test_layer_fail (call, ++nth, G_MAXINT, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    run = test_run_frame (in, "vkupscale model=%s", model->path);
    ck_assert_int_eq (run->errors->len > 0, vkf_test_layer_counts ().faults > 0);
    fail_unless (run->errors->len > 0 || run->samples->len == 1);
  } while (vkf_test_layer_counts ().faults > 0);
  ck_assert_int_gt (nth, 3);
}
GST_END_TEST

static Suite *
heavy_models_suite (void)
{
  Suite *suite = suite_create ("heavy-models");
  TCase *tests = test_suite_add_bare_case (suite, "limits");

  vkf_test_layer_enable (VKF_TEST_LAYER_ABOVE_VALIDATION);
  test_add (tests, test_the_rest_of_a_frame_is_abandoned, TEST_LONG);
  test_add (tests, test_the_overflow_of_an_abandoned_frame_is_forgotten, TEST_LONG);
  test_add_loop (tests, test_held_frames_follow_downstream, 2, TEST_LONG, TEST_FULL);
  test_add (tests, test_a_flush_drops_held_frames, TEST_LONG);
  test_add (tests, test_submission_batches_make_one_picture, TEST_LONG);
  test_add (tests, test_tiles_are_chosen_to_fit, TEST_LONG);
  test_add (tests, test_two_elements_share_a_small_device, TEST_FULL);
  test_add (tests, test_float32_gets_smaller_tiles, TEST_LONG);
  test_add (tests, test_a_failed_allocation_gives_smaller_tiles, TEST_LONG);
  test_add_loop (tests, test_faults, 2, TEST_FULL, TEST_LONG);
  return suite;
}

VKF_CHECK_MAIN (heavy_models)
