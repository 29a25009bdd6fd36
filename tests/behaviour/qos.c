/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests that QoS drops late frames, but not those that an element's own start has made late. */
#include "caps-strings.h"
#include "common/test-common.h"

#define FRAME_DURATION (GST_SECOND / 25)
#define N_FRAMES 12

/* `lateness` is what the sink reports for each frame that it gets, in frames. `output` has an x for
 * each frame that comes out. */
static const struct {
  const gchar *name;
  gboolean is_live;
  gint lateness[N_FRAMES];
  const gchar *output;
} cases[] = {
  { "a slow start", TRUE, { 6, 5, 4, 3, 2, 1 }, "xxxxxxxxxxxx" },
  { "overload after a slow start", TRUE, { 3, 2, 1, 0, 0, 2 }, "xxxxxx--xxxx" },
  { "overload from the start", TRUE, { 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2 }, "xxxxxxxxx--x" },
  { "overload after a start in time", TRUE, { 0, 2 }, "xx--xxxxxxxx" },
  { "a source that is not live", FALSE, { 2 }, "x--xxxxxxxxx" },
};

static const gchar *const chains[] = { "vkscale crop-x=2", "vkborderfill left=2",
  "vktta padding=0 ! vkttamerge" };

static GstPadProbeReturn
count_qos_event (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  *(gint *) count += GST_EVENT_TYPE (GST_PAD_PROBE_INFO_EVENT (info)) == GST_EVENT_QOS;
  return GST_PAD_PROBE_OK;
}

static void
check_case (gsize index, const gchar *chain)
{
  g_autoptr (TestRun) run = test_run_new_sync (chain, VIDEO (RGB, 20, 10), NULL);
  gchar output[N_FRAMES + 1] = "";
  gint n_upstream = 0;

  gst_harness_set_live (run->harness, cases[index].is_live);
  gst_pad_add_probe (
      run->harness->srcpad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, count_qos_event, &n_upstream, NULL);
  for (gint frame = 0; frame < N_FRAMES; frame++) {
    GstBuffer *buffer = test_run_new_input_buffer (run);
    guint before = gst_harness_buffers_received (run->harness);

    GST_BUFFER_PTS (buffer) = frame * FRAME_DURATION;
    test_run_push (run, buffer);
    output[frame] = gst_harness_buffers_received (run->harness) > before ? 'x' : '-';
    if (output[frame] == 'x')
      gst_harness_push_upstream_event (run->harness,
          gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1,
              cases[index].lateness[frame] * FRAME_DURATION, frame * FRAME_DURATION));
    /* A decoder upstream would drop frames too. */
    if (frame == 0)
      ck_assert_int_eq (n_upstream, !cases[index].is_live || cases[index].lateness[0] == 0);
  }
  fail_unless (g_str_equal (output, cases[index].output), "%s, %s: %s instead of %s", chain,
      cases[index].name, output, cases[index].output);
}

GST_START_TEST (test_dropped_frames)
{
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    check_case (i, chains[__i__]);
}
GST_END_TEST

static Suite *
qos_suite (void)
{
  Suite *suite = suite_create ("qos");
  TCase *tcase = test_suite_add_shared_case (suite, "qos");

  tcase_add_loop_test (tcase, test_dropped_frames, 0, G_N_ELEMENTS (chains));
  return suite;
}

VKF_CHECK_MAIN (qos)
