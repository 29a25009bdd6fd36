/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests which peers get an interop backend's memory, and which GPU an element chooses. */
#include "cases.h"
#include "common/test-model.h"

static gboolean
pad_has_feature (const TestRun *run, const gchar *element_name)
{
  GstElement *element = test_run_element (run, element_name);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (element->srcpads->data);

  return caps_have_feature (caps, test_memory.feature);
}

static TestRun *
preroll (const TestFrame *frame, const gchar *chain)
{
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  TestRun *run = test_run_new (caps, "%s", chain);

  test_run_push (run, test_frame_to_buffer (frame, NULL));
  fail_unless (gst_element_get_state (run->pipeline, NULL, NULL, GST_CLOCK_TIME_NONE) ==
          GST_STATE_CHANGE_SUCCESS,
      "%s does not start", chain);
  return run;
}

GST_START_TEST (test_output_only_where_named)
{
  static const struct {
    const gchar *downstream;
    gboolean gets_it;
  } sinks[] = {
    { "identity", FALSE },
    { "video/x-raw(ANY)", FALSE },
    { "video/x-raw(ANY),height=22 ! identity ! {memory};video/x-raw", TRUE },
    { "vkborderfill {on} left=2", FALSE },
    { "video/x-raw;{memory}", FALSE },
    { "{memory};video/x-raw", TRUE },
    { "queue ! {memory};video/x-raw", TRUE },
    { "{memory},width=5;video/x-raw", FALSE },
    /* videocrop's caps allow any memory, but it can crop only system memory. */
    { "videocrop left=2 ! {memory};video/x-raw", FALSE },
    { "videoconvert ! {memory}", TRUE },
  };
  g_autoptr (TestFrame) frame = random_frame ("NV12", 32, 20);

  test_memory_begin (NULL);
  for (guint i = 0; i < G_N_ELEMENTS (sinks); i++) {
    g_autoptr (TestRun) run = preroll (frame,
        test_memory_expand ("{up} ! vkborderfill {on} name=e top=2 ! %s", sinks[i].downstream));

    fail_unless (pad_has_feature (run, "e") == sinks[i].gets_it, "wrong memory in %s", run->chain);
    test_run_finish (run);
    test_run_assert_samples (run, 1);
  }
}
GST_END_TEST

GST_START_TEST (test_passthrough)
{
  g_autoptr (TestFrame) frame = random_frame ("NV12", 32, 20);
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (NULL);
  run = test_memory_run_upload (frame, " ! vkscale {on} ! {memory}");
  assert_buffer_shows (test_run_buffer (run, 0), frame, "passed");
  ck_assert_int_eq (vkf_test_layer_count_calls ("vkQueueSubmit"), 0);
}
GST_END_TEST

GST_START_TEST (test_property_switches_it_off)
{
  static const gchar *const names[] = { "vkscale", "vkborderfill", "vktta", "vkttamerge",
    "vknetwork", "vkupscale" };
  g_autoptr (GstCaps) foreign = NULL;

  test_memory_begin (NULL);
  foreign = gst_caps_from_string (test_memory_expand ("{memory}"));
  for (guint i = 0; i < 2 * G_N_ELEMENTS (names); i++) {
    g_autoptr (GstElement) element = gst_element_factory_make (names[i / 2], NULL);
    gboolean is_on = i % 2;

    gst_util_set_object_arg (G_OBJECT (element), "external-memory", is_on ? test_memory.nick : "0");
    for (const GList *pad = element->pads; pad; pad = pad->next) {
      g_autoptr (GstCaps) all = gst_pad_query_caps (pad->data, NULL);
      g_autoptr (GstCaps) filtered = gst_pad_query_caps (pad->data, foreign);

      ck_assert_int_eq (caps_have_feature (all, test_memory.feature), is_on);
      ck_assert_int_eq (!gst_caps_is_empty (filtered), is_on);
    }
  }
}
GST_END_TEST

static void
assert_device (const TestRun *run, const gchar *element_name, const gchar *kind)
{
  GstElement *element = test_run_element (run, element_name);
  g_autofree gchar *name = NULL;

  g_object_get (element, "device-name", &name, NULL);
  fail_unless (strstr (name, kind) != NULL, "%s: %s is on %s", run->chain, element_name, name);
}

GST_START_TEST (test_follows_the_peers_gpu)
{
  static const struct {
    const gchar *devices, *chain, *kind, *direction;
  } cases[] = {
    { "discrete+other-gpu,integrated", "{up} ! vkscale name=e ! video/x-raw", "integrated",
        "input" },
    { "discrete+other-gpu,integrated", "vkscale name=e ! {memory}", "integrated", "output" },
    { "discrete+other-gpu,integrated",
        "{up} ! vkborderfill top=2 ! queue ! vkborderfill name=e top=2", "integrated", "input" },
    { "discrete+other-gpu,integrated", "vktta ! vkttamerge name=e ! {memory}", "integrated",
        "output" },
    { "discrete+other-gpu,discrete+uncached", "{up} ! vknetwork name=e model=%s", "uncached",
        "input" },
    { "discrete+other-gpu,integrated", "{up} ! vkscale name=e device-index=0 ! video/x-raw",
        "discrete" },
    { "discrete+other-gpu,integrated", "{up} ! vkupscale name=e model=%s", "discrete" },
    { "integrated+other-gpu,software", "{up} ! vkscale name=e ! video/x-raw", "integrated" },
  };
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 16, 12);
  g_autoptr (GString) chain = g_string_new (cases[__i__].chain);
  const gchar *direction = cases[__i__].direction;
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (cases[__i__].devices);
  g_string_replace (chain, "%s", model->path, 0);
  run = preroll (frame, test_memory_expand ("%s", chain->str));
  assert_device (run, "e", cases[__i__].kind);
  test_run_finish (run);
  test_run_assert_samples (run, 1);
  ck_assert_int_eq (routes_count (direction ? direction : "input", THROUGH_HOST), !direction);
}
GST_END_TEST

/* The whole frame needs 21 MB. The element's first GPU has that much, but the peer's GPU, to which
 * it moves, does not. */
GST_START_TEST (test_tiles_fit_the_peers_gpu)
{
  g_autoptr (TestModel) model = test_model_new (3, 1, 1, &(TestBallast){ 1, 128, 1 });
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 320, 256);
  g_autoptr (TestRun) run = NULL;

  test_memory_begin ("discrete+other-gpu,discrete+16-megabytes");
  run = preroll (
      frame, test_memory_expand ("{up} ! vkupscale name=e model=%s ! video/x-raw", model->path));
  assert_device (run, "e", "16-megabytes");
  test_run_finish (run);
  test_run_assert_samples (run, 1);
}
GST_END_TEST

void
add_negotiation_cases (Suite *suite)
{
  const TestSet with_contexts = test_memory.has_contexts ? TEST_LONG : TEST_UNSUPPORTED;
  TCase *tcase = test_memory_add_case (suite, "negotiation");

  test_add (tcase, test_output_only_where_named, TEST_LONG);
  test_add (tcase, test_passthrough, TEST_QUICK);
  test_add (tcase, test_property_switches_it_off, TEST_QUICK);
  test_add_loop (tcase, test_follows_the_peers_gpu, 8, with_contexts);
  test_add (tcase, test_tiles_fit_the_peers_gpu, with_contexts);
}
