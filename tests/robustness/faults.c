/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests that a failed Vulkan call gives one error that names the call, and causes no wrong frame,
 * leak or hang. */
#include "chains.h"
#include "common/test-common.h"
#include "test-layer.h"

#define N_FRAMES 2
#define FOREVER G_MAXUINT

/* The simulated device on which the plugin uses the most Vulkan functions. */
#define BUSIEST_DEVICE "discrete+non-coherent"

typedef struct {
  const gchar *device;
  const gchar *chain;
  const gchar *const *calls; /* the functions to make fail, or NULL for all */
  guint max_positions; /* the most calls of each function to try as the first failing one */
} Scenario;

static const gchar *const streaming_calls[] = { "vkAllocateMemory", "vkCreateComputePipelines",
  "vkQueueSubmit", "vkWaitSemaphores", NULL };

static const Scenario scenarios[] = {
  { BUSIEST_DEVICE, SCALE, NULL, FOREVER },
  { NULL, FOREIGN_MEMORY SCALE " ! queue", streaming_calls, FOREVER },
  { BUSIEST_DEVICE, FOREIGN_MEMORY ALL_ELEMENTS " ! queue", streaming_calls, 4 },
  { BUSIEST_DEVICE, FOREIGN_MEMORY ALL_ELEMENTS " ! queue", streaming_calls, FOREVER },
};

static TestRun *
run_chain (gint n_frames, const gchar *caps, const gchar *chain)
{
  TestRun *run = test_numbered_new (n_frames, caps, "%s ! " CHECKED_SINK, chain);

  test_run_finish (run);
  return run;
}

static void
assert_nothing_left (const gchar *what)
{
  guint n_left = vkf_test_layer_counts ().live_objects;

  fail_unless (n_left == 0, "%s: %u Vulkan objects are left", what, n_left);
  /* The plugin keeps its first VkInstance, so that the driver stays loaded. */
  ck_assert_int_le (vkf_test_layer_counts ().live_instances, 1);
}

static void
assert_works (const gchar *chain)
{
  vkf_test_layer_reset ();
  g_autoptr (TestRun) run = run_chain (N_FRAMES, SMALL_RGBA, chain);
  test_numbered_assert_clean (run, N_FRAMES);
}

static void
fail_call (const gchar *chain, const gchar *call, guint nth, guint count)
{
  g_autofree gchar *what = g_strdup_printf ("%s number %u fails in %s", call, nth, chain);
  g_autofree gchar *message = g_strdup_printf ("%s failed: VK_ERROR_OUT_OF_DEVICE_MEMORY", call);
  TestRun *run = test_numbered_new (N_FRAMES, SMALL_RGBA, "%s ! " CHECKED_SINK, chain);

  g_free (run->chain);
  run->chain = g_strdup (what);
  vkf_test_layer_reset ();
  vkf_test_layer_fail (call, nth, count, VK_ERROR_OUT_OF_DEVICE_MEMORY);
  test_run_start (run);
  test_run_await_end (run);
  /* The chosen call may come only during the change to GST_STATE_NULL, where no frame depends on
   * it, or not at all. No error is required then. */
  gboolean must_report = vkf_test_layer_counts ().faults > 0 && count == FOREVER;
  test_run_stop (run);

  if (!must_report && run->errors->len == 0)
    test_numbered_assert_clean (run, N_FRAMES);
  else
    test_run_assert_one_error (run, message);
  test_run_free (run);
  assert_nothing_left (what);
}

GST_START_TEST (test_each_call_fails)
{
  const Scenario *scenario = &scenarios[__i__];
  const gchar *const *calls = scenario->calls ? scenario->calls : vkf_test_layer_call_names ();
  g_autoptr (GArray) totals = g_array_new (FALSE, FALSE, sizeof (guint));

  vkf_test_layer_simulate (scenario->device);
  assert_works (scenario->chain);
  fail_unless (vkf_test_layer_count_calls ("vkQueueSubmit") >= N_FRAMES);
  for (guint c = 0; calls[c]; c++) {
    guint total = vkf_test_layer_count_calls (calls[c]);
    g_array_append_val (totals, total);
  }

  for (guint c = 0; calls[c]; c++) {
    guint total = g_array_index (totals, guint, c);
    guint n_positions = MIN (total, scenario->max_positions);

    for (guint i = 1; i <= n_positions; i++)
      fail_call (scenario->chain, calls[c], i * total / n_positions, FOREVER);
  }
  assert_works (scenario->chain);
}
GST_END_TEST

/* After a single failed call, the plugin must either output all frames correctly or post an
 * error. */
GST_START_TEST (test_passing_fault)
{
  vkf_test_layer_simulate (BUSIEST_DEVICE);
  for (guint c = 0; streaming_calls[c]; c++) {
    for (guint nth = 1; nth <= 2; nth++)
      fail_call (SCALE, streaming_calls[c], nth, 1);
  }
}
GST_END_TEST

static const struct {
  const gchar *device, *chain;
  guint submission;
} losses[] = {
  { NULL, SCALE " ! " CHECKED_SINK, 1 },
  { NULL, SCALE " ! queue ! " CHECKED_SINK, 5 },
  /* The device is lost at the last frame, which is never mapped, so only the wait at EOS can
   * notice. */
  { NULL, SCALE " ! fakesink", 8 },
  { BUSIEST_DEVICE, SCALE " ! queue ! " BORDER " ! " CHECKED_SINK, 6 },
  { BUSIEST_DEVICE, FOREIGN_MEMORY ALL_ELEMENTS " ! " CHECKED_SINK, 17 },
  { NULL,
      "tee name=t ! queue ! " SCALE " ! " CHECKED_SINK " t. ! queue ! " BORDER " ! " CHECKED_SINK,
      7 },
};

GST_START_TEST (test_device_is_lost)
{
  TestRun *run = test_numbered_new (8, SMALL_RGBA, "%s", losses[__i__].chain);

  vkf_test_layer_simulate (losses[__i__].device);
  vkf_test_layer_lose_device (losses[__i__].submission);
  test_run_start (run);
  test_run_await_end (run);

  /* A new pipeline must get a new device, although the failed pipeline still holds the lost one. */
  assert_works (SCALE);
  ck_assert_int_eq (vkf_test_layer_count_calls ("vkCreateDevice"), 1);

  test_run_stop (run);
  test_run_assert_one_error (run, "failed: VK_ERROR_DEVICE_LOST");
  test_run_free (run);
  assert_nothing_left (losses[__i__].chain);
}
GST_END_TEST

GST_START_TEST (test_same_pipeline_restarts_after_loss)
{
  g_autoptr (TestRun) run = test_numbered_new (4, SMALL_RGBA, SCALE " ! " CHECKED_SINK);

  vkf_test_layer_lose_device (2);
  test_run_finish (run);
  test_run_assert_one_error (run, "VK_ERROR_DEVICE_LOST");

  test_run_reset (run);
  test_run_finish (run);
  test_numbered_assert_clean (run, 4);
}
GST_END_TEST

GST_START_TEST (test_every_pipeline_hears_of_a_loss)
{
  g_autoptr (TestRun) one = test_numbered_new (-1, SMALL_RGBA, SCALE " ! " CHECKED_SINK);
  g_autoptr (TestRun) other = test_numbered_new (-1, SMALL_RGBA, BORDER " ! " CHECKED_SINK);
  TestRun *runs[] = { one, other };

  for (guint i = 0; i < 2; i++) {
    test_run_start (runs[i]);
    test_numbered_await_frames (runs[i], 2);
  }
  vkf_test_layer_fail ("vkQueueSubmit", 1, FOREVER, VK_ERROR_DEVICE_LOST);
  for (guint i = 0; i < 2; i++) {
    test_run_await_end (runs[i]);
    test_run_stop (runs[i]);
    test_run_assert_one_error (runs[i], "VK_ERROR_DEVICE_LOST");
  }
}
GST_END_TEST

GST_START_TEST (test_frame_that_never_ran_cannot_be_read)
{
  g_autoptr (TestFrame) frame = test_frame_new ("RGBA", 64, 48);
  GstMapInfo map;

  vkf_test_layer_lose_device (1);
  g_autoptr (TestRun) run = test_run_new_sync (BORDER, NULL, NULL);
  gst_harness_set_src_caps_str (run->harness, SMALL_RGBA ",framerate=30/1");
  gst_harness_push (run->harness, test_frame_to_buffer (frame, NULL));

  /* If the element noticed the loss before pushing, there is no output. */
  g_autoptr (GstBuffer) output = gst_harness_try_pull (run->harness);
  fail_if (output && gst_buffer_map (output, &map, GST_MAP_READ));
  ck_assert_int_eq (
      gst_harness_push (run->harness, test_frame_to_buffer (frame, NULL)), GST_FLOW_ERROR);
}
GST_END_TEST

GST_START_TEST (test_failed_import_falls_back_to_copying)
{
  const gchar *const calls[] = { "import", "vkGetMemoryHostPointerPropertiesEXT" };

  for (guint c = 0; c < G_N_ELEMENTS (calls); c++) {
    vkf_test_layer_reset ();
    vkf_test_layer_fail (calls[c], 1, FOREVER, VK_ERROR_INVALID_EXTERNAL_HANDLE);
    TestRun *run = run_chain (12, LARGE_RGBA, FOREIGN_MEMORY SCALE);
    test_numbered_assert_clean (run, 12);
    test_run_free (run);
    assert_nothing_left (calls[c]);

    guint n_attempts = vkf_test_layer_counts ().faults;
    fail_unless (n_attempts >= 1 && n_attempts <= 4, "%u tries of %s", n_attempts, calls[c]);
  }
}
GST_END_TEST

/* A frame of 1 MiB that a kernel reads repeatedly is uploaded in a submission of its own. */
GST_START_TEST (test_device_is_lost_around_an_upload)
{
  g_autoptr (TestRun) run = test_numbered_new (6, "video/x-raw,format=RGBA,width=512,height=512",
      "vktta padding=0 variants=identity+rotate-cw ! queue ! " CHECKED_SINK);

  vkf_test_layer_simulate (BUSIEST_DEVICE);
  test_run_finish (run);
  test_numbered_assert_clean (run, 12);
  ck_assert_int_ge (vkf_test_layer_count_calls ("vkQueueSubmit"), 12);

  for (guint submission = 3; submission <= 5; submission++) {
    test_run_reset (run);
    vkf_test_layer_reset ();
    vkf_test_layer_lose_device (submission);
    test_run_finish (run);
    test_run_assert_one_error (run, "VK_ERROR_DEVICE_LOST");
    assert_nothing_left (run->chain);
  }
}
GST_END_TEST

static Suite *
faults_suite (void)
{
  Suite *suite = suite_create ("faults");
  TCase *tcase = test_suite_add_bare_case (suite, "faults");

  vkf_test_layer_enable (VKF_TEST_LAYER_ABOVE_VALIDATION);
  test_add_loop (tcase, test_each_call_fails, G_N_ELEMENTS (scenarios), TEST_LONG, TEST_FULL);
  test_add (tcase, test_passing_fault, TEST_LONG);
  test_add_loop (tcase, test_device_is_lost, G_N_ELEMENTS (losses), TEST_QUICK, TEST_LONG);
  test_add (tcase, test_device_is_lost_around_an_upload, TEST_LONG);
  test_add (tcase, test_same_pipeline_restarts_after_loss, TEST_LONG);
  test_add (tcase, test_every_pipeline_hears_of_a_loss, TEST_LONG);
  test_add (tcase, test_frame_that_never_ran_cannot_be_read, TEST_QUICK);
  test_add (tcase, test_failed_import_falls_back_to_copying, TEST_LONG);
  return suite;
}

VKF_CHECK_MAIN (faults)
