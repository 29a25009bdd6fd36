/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vknetwork gives a model the right numbers and makes the right picture of its result, whatever
 * the formats around it. tests/network has the operators. */
#include "common/test-model.h"
#include "harness.h"

#define CODE 0.51 /* rounding, and float32's error */
#define WHOLE(frame) ((RefRect){ 0, 0, (frame)->width, (frame)->height })

static GstHarness *
new_network (
    const TestModel *model, const gchar *properties, const gchar *input, const gchar *wanted)
{
  g_autofree gchar *chain = g_strdup_printf ("vknetwork model=%s %s", model->path, properties);

  return harness_new (chain, input, wanted);
}

static void
check_frame (GstHarness *harness, const TestModel *model, const RefRect *region,
    const RefValues *values, gdouble tolerance)
{
  g_autoptr (TestFrame) in = harness_new_frame (harness, test_suite_seed ());
  g_autoptr (TestFrame) got = harness_process_frame (harness, in);
  g_autoptr (TestFrame) expected =
      test_model_expect (model, in, region ? *region : WHOLE (in), got, values);

  ck_assert_int_eq (got->width, (region ? region->width : in->width) * model->scale);
  test_frame_assert_close (got, expected, tolerance, "the model's result");
}

static const struct {
  const gchar *input, *wanted, *properties;
  gint n_channels, scale;
  gdouble tolerance;
} formats[] = {
  { VIDEO (RGB, 13, 9), NULL, "precision=float32", 3, 3, CODE },
  { VIDEO (NV12, 13, 9), NULL, "precision=float32", 3, 3, CODE },
  { VIDEO (BGRA, 13, 9), NULL, "precision=float32", 3, 3, CODE },
  { VIDEO (I420, 14, 10), "video/x-raw,format=P010_10LE", "precision=float32", 3, 3, CODE },
  { VIDEO (GRAY8, 13, 9), "video/x-raw,format=RGBA", "precision=float32", 3, 3, CODE },
  { VIDEO (RGBA, 13, 9), NULL, "precision=float32", 4, 2, CODE },
  { VIDEO (GRAY16_LE, 13, 9), NULL, "precision=float32", 1, 1, 0.6 },
  { VIDEO (YUY2, 13, 9), "other/tensors", "", 3, 2, 2e-3 },
  { VIDEO (NV12, 14, 10), NULL, "", 3, 2, 0.9 },
  { VIDEO (A420, 13, 9), NULL, "precision=float32", 3, 2, CODE },
  { VIDEO (v210, 13, 9), NULL, "precision=float32", 3, 2, CODE },
  /* These are read and written in place, at addresses that no word divides. */
  { TENSORS (float16, "13:9:3:3"), NULL, "", 3, 1, 2e-3 },
  { TENSORS (float16, "13:9:3:3"), NULL, "", 3, 2, 2e-3 },
  { TENSORS (float32, "13:9:3:2"), NULL, "precision=float32", 3, 3, 1e-6 },
  { TENSORS (float32, "13:9:4:2"), NULL, "precision=float32", 3, 3, 1e-5 },
  { TENSORS (uint8, "13:9:3:3"), NULL, "precision=float32", 3, 3, CODE },
};

GST_START_TEST (test_formats)
{
  g_autoptr (TestModel) model =
      test_model_new (formats[__i__].n_channels, formats[__i__].scale, 1, NULL);
  g_autoptr (GstHarness) harness =
      new_network (model, formats[__i__].properties, formats[__i__].input, formats[__i__].wanted);

  check_frame (harness, model, NULL, NULL, formats[__i__].tolerance);
  check_frame (harness, model, NULL, NULL, formats[__i__].tolerance);
}
GST_END_TEST;

GST_START_TEST (test_values_are_applied_and_undone)
{
  const RefValues values = { TRUE, 3, 3, { 0.4, 0.5, 0.6 }, { 0.5, 0.25, 2 } };
  g_autoptr (TestModel) model = test_model_new (3, 3, 1, NULL);
  g_autoptr (GstHarness) harness = new_network (model,
      "precision=float32 channel-order=bgr mean=\"<0.4,0.5,0.6>\" std=\"<0.5,0.25,2.0>\"",
      __i__ ? VIDEO (RGB, 13, 9) : TENSORS (float32, "13:9:3:1"), NULL);

  check_frame (harness, model, NULL, &values, __i__ ? CODE : 1e-5);
}
GST_END_TEST;

GST_START_TEST (test_one_channel_works_on_luma)
{
  g_autoptr (TestModel) model = test_model_new (1, __i__ == 1 ? 1 : 2, 1, NULL);
  g_autoptr (GstHarness) harness = new_network (
      model, "precision=float32", __i__ == 2 ? VIDEO (A420, 13, 9) : VIDEO (I420, 13, 9), NULL);
  g_autoptr (TestFrame) in = harness_new_frame (harness, 1);
  g_autoptr (TestFrame) got = harness_process_frame (harness, in);
  g_autoptr (TestFrame) luma = test_frame_new_tensor ("float32", TEST_NCHW, 13, 9, 1, 1);
  g_autoptr (TestFrame) expected = test_frame_from_result (
      ref_scale (in, WHOLE (in), got, &(RefValues){ 0 }, &(RefScale){ REF_CATROM }));
  g_autoptr (TestFrame) made = NULL;

  for (gsize i = 0; i < test_frame_n_samples (in, 0); i++)
    luma->samples[0][i] = (in->samples[0][i] - 16) / 219;
  made = test_model_apply (model, luma, NULL);
  test_frame_clamp (made);
  for (gsize i = 0; i < test_frame_n_samples (got, 0); i++)
    expected->samples[0][i] = made->samples[0][i] * 219 + 16;
  test_frame_assert_close (got, expected, CODE, "luma by the model, and chroma by catrom");
}
GST_END_TEST;

GST_START_TEST (test_changes_while_playing)
{
  g_autoptr (TestModel) triple = test_model_new (3, 3, 1, NULL),
                        other = test_model_new (3, 3, -1, NULL);
  g_autoptr (TestModel) twice = test_model_new (3, 2, 1, NULL);
  g_autoptr (GstHarness) harness =
      new_network (triple, "precision=float32", VIDEO (RGB, 13, 9), NULL);

  check_frame (harness, triple, NULL, NULL, CODE);
  g_object_set (harness->element, "model", other->path, NULL);
  check_frame (harness, other, NULL, NULL, CODE);
  harness_set_properties (harness, "crop-x=3 crop-y=1 crop-width=7 crop-height=5");
  check_frame (harness, other, &(RefRect){ 3, 1, 7, 5 }, NULL, CODE);

  g_object_set (harness->element, "model", triple->path, NULL);
  g_object_set (harness->element, "model", twice->path, NULL);
  harness_set_properties (
      harness, "crop-x=0 crop-y=0 crop-width=0 crop-height=0 precision=float16");
  check_frame (harness, twice, NULL, NULL, 0.9);
  harness_set_input (harness, VIDEO (RGB, 5, 21));
  check_frame (harness, twice, NULL, NULL, 0.9);
}
GST_END_TEST;

GST_START_TEST (test_caps)
{
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autofree gchar *chain = g_strdup_printf ("vknetwork model=%s", model->path);
  const Negotiation cases[] = {
    { chain, VIDEO (NV12, 14, 10) ",pixel-aspect-ratio=4/3,framerate=25/1", NULL,
        VIDEO (NV12, 28, 20) ",pixel-aspect-ratio=4/3,framerate=25/1" },
    { chain, VIDEO (NV12, 14, 12) ",interlace-mode=interleaved,field-order=top-field-first", NULL,
        VIDEO (NV12, 28, 24) ",interlace-mode=progressive" },
    { chain, VIDEO (NV12, 14, 10), SIZED (30, 20), NULL },
  };

  harness_check_negotiations (cases, G_N_ELEMENTS (cases));
}
GST_END_TEST;

GST_START_TEST (test_upstream_learns_the_size)
{
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) in = test_frame_new ("RGB", 50, 50);
  g_autoptr (TestFrame) got =
      test_process (in, "vkscale ! vknetwork model=%s ! " VIDEO (RGB, 26, 18), model->path);

  ck_assert_int_eq (got->width, 26);
}
GST_END_TEST;

static const gchar *const elements[] = { "vknetwork", "vkupscale" };

static gint
get_scale (GstElement *element)
{
  gint scale;

  g_object_get (element, "scale", &scale, NULL);
  return scale;
}

static void
assert_one_error (GstBus *bus, const gchar *text)
{
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  fail_unless (message != NULL, "no error says '%s'", text);
  gst_message_parse_error (message, &error, NULL);
  fail_unless (strstr (error->message, text), "'%s' does not say '%s'", error->message, text);
  fail_if (gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR));
}

GST_START_TEST (test_model_follows_the_state)
{
  g_autoptr (TestModel) model = test_model_new (3, 3, 1, NULL);
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make (elements[__i__], NULL));
  g_autoptr (GstBus) bus = gst_bus_new ();

  gst_element_set_bus (element, bus);
  g_object_set (element, "model", "absent.param", NULL);
  ck_assert_int_eq (gst_element_set_state (element, GST_STATE_READY), GST_STATE_CHANGE_FAILURE);
  assert_one_error (bus, "absent.param");

  g_object_set (element, "model", NULL, NULL);
  ck_assert_int_eq (gst_element_set_state (element, GST_STATE_READY), GST_STATE_CHANGE_SUCCESS);
  ck_assert_int_eq (gst_element_set_state (element, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
  assert_one_error (bus, "model");

  g_object_set (element, "model", model->path, NULL);
  ck_assert_int_eq (get_scale (element), 3);
  ck_assert_int_eq (gst_element_set_state (element, GST_STATE_PLAYING), GST_STATE_CHANGE_SUCCESS);
  g_object_set (element, "model", "absent.onnx", NULL);
  assert_one_error (bus, "absent.onnx");
  ck_assert_int_eq (get_scale (element), 3);

  gst_element_set_state (element, GST_STATE_NULL);
  ck_assert_int_eq (get_scale (element), 0);
  g_object_set (element, "model", model->path, NULL);
  ck_assert_int_eq (gst_element_set_state (element, GST_STATE_READY), GST_STATE_CHANGE_SUCCESS);
  ck_assert_int_eq (get_scale (element), 3);
  gst_element_set_state (element, GST_STATE_NULL);
  gst_element_set_bus (element, NULL);
  gst_bus_set_flushing (bus, TRUE);
}
GST_END_TEST;

GST_START_TEST (test_overflow_warns_once)
{
  g_autoptr (TestModel) model = test_model_new (3, 2, 6e5, NULL);
  g_autoptr (TestFrame) in = test_frame_new ("NV12", 14, 10);
  g_autoptr (GstCaps) caps = test_frame_caps (in);
  g_autoptr (TestRun) run = test_run_new (
      caps, "vknetwork model=%s precision=%s", model->path, __i__ ? "float32" : "float16");
  g_autoptr (GError) warning = NULL;

  test_frame_fill_random (in, 1);
  for (gint i = 0; i < 3; i++)
    test_run_push (run, test_frame_to_buffer (in, NULL));
  test_run_finish (run);
  test_run_assert_samples (run, 3);
  ck_assert_int_eq (run->warnings->len, !__i__);
  if (run->warnings->len > 0) {
    gst_message_parse_warning (run->warnings->pdata[0], &warning, NULL);
    fail_unless (strstr (warning->message, "precision=float32"));
  }
}
GST_END_TEST;

static Suite *
network_suite (void)
{
  Suite *suite = suite_create ("network");
  TCase *tests = test_suite_add_case (suite, "vknetwork");

  test_suite_add_thinned_loop (tests, test_formats, G_N_ELEMENTS (formats), 2);
  tcase_add_loop_test (tests, test_values_are_applied_and_undone, 0, 2);
  tcase_add_loop_test (tests, test_one_channel_works_on_luma, 0, 3);
  tcase_add_test (tests, test_changes_while_playing);
  tcase_add_test (tests, test_caps);
  tcase_add_test (tests, test_upstream_learns_the_size);
  tcase_add_loop_test (tests, test_model_follows_the_state, 0, G_N_ELEMENTS (elements));
  tcase_add_loop_test (tests, test_overflow_warns_once, 0, 2);
  return suite;
}

VKF_CHECK_MAIN (network)
