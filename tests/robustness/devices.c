/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests which Vulkan device is chosen, how long it stays open, and the error if none is usable. */
#include "chains.h"
#include "common/test-common.h"
#include "test-layer.h"
#include "transfers.h"

#include <glib/gstdio.h>
#include <math.h>

static const gchar *const element_names[] = { "vkscale", "vkborderfill", "vktta", "vkttamerge" };

static void
assert_start_fails (const gchar *element, gint index, const gchar *text)
{
  g_autoptr (TestRun) run =
      test_numbered_new (1, SMALL_RGBA, "%s device-index=%d ! fakesink", element, index);

  ck_assert_int_eq (
      gst_element_set_state (run->pipeline, GST_STATE_READY), GST_STATE_CHANGE_FAILURE);
  test_run_stop (run);
  test_run_assert_one_error (run, text);
  ck_assert_int_eq (vkf_test_layer_counts ().live_objects, 0);
}

static void
hide_drivers (void)
{
  g_setenv ("VK_DRIVER_FILES", "/nonexistent.json", TRUE);
  g_setenv ("VK_ICD_FILENAMES", "/nonexistent.json", TRUE);
}

GST_START_TEST (test_choice)
{
  static const struct {
    const gchar *devices;
    gint index;
    const gchar *name;
  } choices[] = {
    { "software,discrete", -1, "simulated discrete" },
    { "software,integrated,discrete", -1, "simulated discrete" },
    { "discrete,integrated,software", -1, "simulated discrete" },
    { "software,integrated", -1, "simulated integrated" },
    { "discrete+no-8bit-storage,software", -1, "simulated software" },
    { "software,discrete", 0, "simulated software" },
    { "discrete,software,integrated", 2, "simulated integrated" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (choices); i++) {
    g_autoptr (TestRun) run = test_numbered_new (
        1, SMALL_RGBA, "vkscale name=e device-index=%d ! fakesink", choices[i].index);
    g_autofree gchar *name = NULL;

    vkf_test_layer_simulate (choices[i].devices);
    gst_element_set_state (run->pipeline, GST_STATE_READY);
    g_object_get (test_run_element (run, "e"), "device-name", &name, NULL);
    fail_unless (g_strcmp0 (name, choices[i].name) == 0, "index %d of %s is %s", choices[i].index,
        choices[i].devices, GST_STR_NULL (name));
  }
}
GST_END_TEST

GST_START_TEST (test_missing_feature_is_named)
{
  static const gchar *const lacks[][2] = {
    { "discrete+no-8bit-storage", "storageBuffer8BitAccess" },
    { "discrete+no-16bit-storage", "storageBuffer16BitAccess" },
    { "discrete+no-timeline", "timelineSemaphore" },
    { "discrete+no-device-address", "bufferDeviceAddress" },
    { "discrete+vulkan-1.1", "1.2" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (lacks); i++) {
    vkf_test_layer_simulate (lacks[i][0]);
    assert_start_fails ("vkscale", -1, lacks[i][1]);
  }
  /* An explicit device-index must not fall back to another device. */
  vkf_test_layer_simulate ("software,discrete+no-timeline");
  assert_start_fails ("vkscale", 1, "timelineSemaphore");
}
GST_END_TEST

GST_START_TEST (test_bad_index)
{
  vkf_test_layer_simulate ("software,discrete");
  for (guint i = 0; i < G_N_ELEMENTS (element_names); i++)
    assert_start_fails (element_names[i], 2,
        "device-index=2. Found 2: device-index=0 is simulated software; device-index=1 is");
}
GST_END_TEST

GST_START_TEST (test_no_driver)
{
  hide_drivers ();
  for (guint i = 0; i < G_N_ELEMENTS (element_names); i++)
    assert_start_fails (element_names[i], -1, "Vulkan driver");
}
GST_END_TEST

/* Queries caps and properties in GST_STATE_NULL, as gst-inspect-1.0 and autopluggers do. */
GST_START_TEST (test_inspection_does_not_touch_vulkan)
{
  for (guint i = 0; i < G_N_ELEMENTS (element_names); i++) {
    g_autoptr (GstElement) element =
        gst_object_ref_sink (gst_element_factory_make (element_names[i], NULL));
    g_autoptr (GstCaps) caps = gst_pad_query_caps (element->sinkpads->data, NULL);
    guint n_properties;
    g_autofree GParamSpec **properties =
        g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &n_properties);

    fail_if (gst_caps_is_empty (caps));
    for (guint p = 0; p < n_properties; p++) {
      g_auto (GValue) value = G_VALUE_INIT;

      g_object_get_property (G_OBJECT (element), properties[p]->name, &value);
      fail_unless (g_param_spec_get_blurb (properties[p]) != NULL, "%s has no description",
          properties[p]->name);
    }
  }
  ck_assert_int_eq (vkf_test_layer_count_calls ("vkCreateInstance"), 0);
}
GST_END_TEST

GST_START_TEST (test_elements_share_one_device)
{
  g_autoptr (TestRun) first = test_numbered_new (1, SMALL_RGBA, ALL_ELEMENTS " ! fakesink");
  g_autoptr (TestRun) second =
      test_numbered_new (1, SMALL_RGBA, "vkscale device-index=1 ! fakesink");

  vkf_test_layer_simulate ("software,discrete");
  gst_element_set_state (first->pipeline, GST_STATE_READY);
  gst_element_set_state (second->pipeline, GST_STATE_READY);
  ck_assert_int_eq (vkf_test_layer_count_calls ("vkCreateDevice"), 1);
  test_run_stop (first);
  ck_assert_int_gt (vkf_test_layer_counts ().live_objects, 0);
  test_run_stop (second);
  ck_assert_int_eq (vkf_test_layer_counts ().live_objects, 0);
}
GST_END_TEST

/* The elements are on different devices, so the second must not use the first one's VkBuffers. */
GST_START_TEST (test_frames_cross_between_devices)
{
  g_autoptr (TestRun) run = test_numbered_new (
      6, LARGE_RGBA, BORDER " device-index=0 ! " BORDER " device-index=1 ! " CHECKED_SINK);

  vkf_test_layer_simulate ("discrete,discrete+non-coherent");
  test_run_finish (run);
  test_numbered_assert_clean (run, 6);
  ck_assert_int_eq (vkf_test_layer_count_calls ("vkCreateDevice"), 2);
}
GST_END_TEST

GST_START_TEST (test_gpu_that_is_passed_over_is_named_once)
{
  static const struct {
    const gchar *devices;
    gboolean warns;
  } cases[] = {
    { "discrete+no-8bit-storage,software", TRUE },
    { "discrete+no-8bit-storage,discrete", FALSE },
    { "software", FALSE },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run = test_numbered_new (1, SMALL_RGBA, ALL_ELEMENTS " ! fakesink");

    g_autoptr (GstMessage) message = NULL;
    g_autoptr (GError) warning = NULL;

    vkf_test_layer_simulate (cases[i].devices);
    gst_element_set_state (run->pipeline, GST_STATE_READY);
    message = gst_bus_pop_filtered (run->bus, GST_MESSAGE_WARNING);
    fail_unless ((message != NULL) == cases[i].warns, "%s", cases[i].devices);
    fail_if (gst_bus_pop_filtered (run->bus, GST_MESSAGE_WARNING));
    if (message) {
      gst_message_parse_warning (message, &warning, NULL);
      fail_unless (strstr (warning->message, "storageBuffer8BitAccess"), "%s", warning->message);
    }
  }
}
GST_END_TEST

GST_START_TEST (test_integrated_gpus_move_no_frames)
{
  static const gchar *const devices[] = { "integrated", "integrated+carve-out" };

  for (guint i = 0; i < G_N_ELEMENTS (devices); i++) {
    g_autoptr (TestRun) run = test_numbered_new (3, SMALL_RGBA, ALL_ELEMENTS " ! " CHECKED_SINK);

    vkf_test_layer_simulate (devices[i]);
    transfers_reset ();
    test_run_finish (run);
    test_numbered_assert_clean (run, 3);
    ck_assert_int_eq (transfers_count ().uploads + transfers_count ().downloads, 0);
  }
}
GST_END_TEST

/* Without the SignedZeroInfNanPreserve execution mode, a driver may optimise away the shaders'
 * checks for NaN. On a device that lacks the mode, requesting it is invalid. */
GST_START_TEST (test_shaders_ask_to_keep_nan)
{
  gboolean is_offered = __i__;
  g_autoptr (TestFrame) frame = test_frame_new_tensor ("float32", TEST_NCHW, 4, 4, 1, 1);
  g_autoptr (TestFrame) got = NULL;

  vkf_test_layer_simulate (is_offered ? "discrete" : "discrete+no-nan-preserve");
  test_frame_fill_flat (frame, (gdouble[]){ NAN });
  got = test_process (frame, "vkscale ! video/x-raw,format=GRAY8,width=7");
  test_frame_assert_flat (got, (gdouble[]){ 0 }, 0, "NaN");
  ck_assert_int_eq (vkf_test_layer_counts ().nan_preserving_shaders,
      is_offered ? vkf_test_layer_count_calls ("vkCreateShaderModule") : 0);
}
GST_END_TEST

/* The GPU's own driver may be all that is installed. */
static gboolean
has_lavapipe (void)
{
  return !g_getenv ("VK_DRIVER_FILES") && !g_getenv ("VK_ICD_FILENAMES");
}

/* The loader skips a driver whose manifest says is_portability_driver, as MoltenVK's does, unless
 * the instance asks for such drivers. Here lavapipe plays one. */
GST_START_TEST (test_portability_driver)
{
  static const gchar manifest[] =
      "{ \"file_format_version\": \"1.0.1\", \"ICD\": { \"library_path\": \"libvulkan_lvp.so\", "
      "\"api_version\": \"1.2.0\", \"is_portability_driver\": true } }";
  g_autoptr (TestFrame) frame = test_frame_new ("GRAY8", 5, 3), got = NULL;
  g_autofree gchar *path = NULL;

  fail_unless (g_close (g_file_open_tmp ("vkfilters-XXXXXX.json", &path, NULL), NULL));
  fail_unless (g_file_set_contents (path, manifest, -1, NULL));
  g_setenv ("VK_DRIVER_FILES", path, TRUE);
  vkf_test_layer_simulate ("integrated+portability-subset");
  test_frame_fill_flat (frame, (gdouble[]){ 77 });
  got = test_process (frame, "vkscale ! video/x-raw,width=7");
  test_frame_assert_flat (got, (gdouble[]){ 77 }, 0, "scaled");
  g_unlink (path);
}
GST_END_TEST

static Suite *
devices_suite (void)
{
  Suite *suite = suite_create ("devices");
  TCase *tcase = test_suite_add_bare_case (suite, "devices");

  vkf_test_layer_enable (VKF_TEST_LAYER_ABOVE_VALIDATION);
  test_add (tcase, test_choice, TEST_QUICK);
  test_add (tcase, test_missing_feature_is_named, TEST_QUICK);
  test_add (tcase, test_bad_index, TEST_QUICK);
  test_add (tcase, test_no_driver, TEST_QUICK);
  test_add (tcase, test_portability_driver, has_lavapipe () ? TEST_QUICK : TEST_UNSUPPORTED);
  test_add (tcase, test_inspection_does_not_touch_vulkan, TEST_QUICK);
  test_add (tcase, test_elements_share_one_device, TEST_QUICK);
  test_add (tcase, test_frames_cross_between_devices, TEST_LONG);
  test_add (tcase, test_gpu_that_is_passed_over_is_named_once, TEST_QUICK);
  test_add (tcase, test_integrated_gpus_move_no_frames, TEST_LONG);
  test_add_loop (tcase, test_shaders_ask_to_keep_nan, 2, TEST_LONG);
  return suite;
}

VKF_CHECK_MAIN (devices)
