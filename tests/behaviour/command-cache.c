/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests that a model's layers are recorded once, and that executing the recording gives the same
 * bytes as recording the layers for each frame, which the plugin does when it times each one. */
#include "caps-strings.h"
#include "common/test-common.h"
#include "common/test-model.h"

#define N_FRAMES 6

static const struct {
  gboolean detects;
  const gchar *element, *input;
} cases[] = {
  { FALSE, "vknetwork", VIDEO (RGB, 13, 9) },
  { FALSE, "vkupscale tile-size=32", VIDEO (NV12, 70, 38) },
  { TRUE, "vknetwork", TENSORS (float32, "32:32:3:5") },
};

static const gint *n_recordings;

__attribute__ ((constructor)) static void
listen_to_log (void)
{
  n_recordings = test_suite_count_log_lines ("into a secondary command buffer");
}

static TestRun *
new_run (const TestModel *model, gint index)
{
  g_autofree gchar *chain =
      g_strdup_printf ("%s model=%s precision=float32", cases[index].element, model->path);

  return test_run_new_sync (chain, cases[index].input, NULL);
}

static GBytes *
process_frame (TestRun *run, guint32 number)
{
  g_autoptr (TestFrame) frame = test_run_new_input_frame (run, test_suite_seed () + number);
  g_autoptr (GstBuffer) output = test_run_process (run, test_frame_to_buffer (frame, NULL));
  gpointer data;
  gsize size;

  gst_buffer_extract_dup (output, 0, G_MAXSIZE, &data, &size);
  return g_bytes_new_take (data, size);
}

GST_START_TEST (test_cached_commands_agree_with_recording_each_frame)
{
  g_autoptr (TestModel) model =
      cases[__i__].detects ? test_model_new_detector () : test_model_new_overflowing (2, TRUE);
  g_autoptr (TestRun) timed = new_run (model, __i__), cached = new_run (model, __i__);
  g_autoptr (GPtrArray) expected = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  gint n_first_recordings = 0;

  gst_debug_set_threshold_for_name ("vkfilters", GST_LEVEL_DEBUG);
  gst_debug_set_threshold_for_name ("vkftiming", GST_LEVEL_TRACE);
  for (guint32 n = 0; n < N_FRAMES; n++)
    g_ptr_array_add (expected, process_frame (timed, n));
  ck_assert_int_eq (*n_recordings, 0);
  fail_if (g_bytes_equal (expected->pdata[0], expected->pdata[1]));

  gst_debug_set_threshold_for_name ("vkftiming", GST_LEVEL_NONE);
  for (guint32 n = 0; n < N_FRAMES; n++) {
    g_autoptr (GBytes) got = process_frame (cached, n);

    fail_unless (g_bytes_equal (got, expected->pdata[n]), "Frame %u differs", n);
    if (n == 0)
      n_first_recordings = *n_recordings;
  }
  ck_assert_int_gt (n_first_recordings, 0);
  ck_assert_int_eq (*n_recordings, n_first_recordings);
}
GST_END_TEST

static Suite *
command_cache_suite (void)
{
  Suite *suite = suite_create ("command-cache");

  test_add_loop (test_suite_add_case (suite, "command-cache"),
      test_cached_commands_agree_with_recording_each_frame, G_N_ELEMENTS (cases), TEST_QUICK,
      TEST_LONG);
  return suite;
}

VKF_CHECK_MAIN (command_cache)
