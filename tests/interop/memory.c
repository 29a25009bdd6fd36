/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes the GPU memory that a program tests, such as memory:GLMemory. Also counts, from the
 * debug log, how each buffer is transferred (its route): shared, copied on the device, or copied
 * through the host. */
#include "memory.h"

static const gchar *const directions[] = { "input", "output" };
static const gchar *const routes[] = { SHARED, ON_DEVICE, THROUGH_HOST };
static gint counts[2][3];
static const gchar *last_host_copy = ""; /* interned */

static GstElement *device_keeper;
static GStringChunk *texts;

static void
count_line (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message, gpointer data)
{
  if (!g_str_equal (gst_debug_category_get_name (category), "vkfmemory"))
    return;
  if (strstr (gst_debug_message_get (message), THROUGH_HOST))
    g_atomic_pointer_set (&last_host_copy, g_intern_string (gst_debug_message_get (message)));
  for (guint i = 0; i < 6; i++) {
    g_autofree gchar *text = g_strdup_printf (" %s is %s", directions[i / 3], routes[i % 3]);

    if (strstr (gst_debug_message_get (message), text))
      g_atomic_int_inc (&counts[i / 3][i % 3]);
  }
}

__attribute__ ((constructor)) static void
listen_to_log (void)
{
  test_suite_listen (count_line);
}

void
routes_reset (void)
{
  gst_debug_set_active (TRUE);
  gst_debug_set_threshold_for_name ("vkfmemory", GST_LEVEL_LOG);
  for (guint i = 0; i < 6; i++)
    g_atomic_int_set (&counts[i / 3][i % 3], 0);
}

gint
routes_count (const gchar *direction, const gchar *route)
{
  for (guint i = 0; i < 6; i++)
    if (g_str_equal (directions[i / 3], direction) && g_str_equal (routes[i % 3], route))
      return g_atomic_int_get (&counts[i / 3][i % 3]);
  g_assert_not_reached ();
}

void
routes_assert (const gchar *direction, const gchar *route, gint count)
{
  for (guint i = 0; i < G_N_ELEMENTS (routes); i++) {
    gint got = routes_count (direction, routes[i]);
    gint expected = g_str_equal (routes[i], route) ? count : 0;

    fail_unless (expected < 0 ? got > 0 : got == expected, "%s was %s %d times, expected %d. %s",
        direction, routes[i], got, expected,
        (const gchar *) g_atomic_pointer_get (&last_host_copy));
  }
}

static void
begin (const gchar *devices, VkfTestLayerPlace place)
{
  g_auto (GStrv) each = g_strsplit (devices ? devices : "", ",", -1);
  g_autoptr (GString) listing = g_string_new (NULL);

  for (gchar **device = each; *device; device++)
    g_string_append_printf (
        listing, "%s%s%s", listing->len ? "," : "", test_memory.traits, *device);
  if (!devices && *test_memory.traits)
    g_string_printf (listing, "%ssoftware", test_memory.traits);
  vkf_test_layer_enable (place);
  vkf_test_layer_simulate (listing->str);

  device_keeper = gst_element_factory_make ("vkscale", NULL);
  ck_assert_int_eq (
      gst_element_set_state (device_keeper, GST_STATE_READY), GST_STATE_CHANGE_SUCCESS);
  texts = g_string_chunk_new (1024);
  routes_reset ();
}

void
test_memory_begin (const gchar *devices)
{
  begin (devices,
      devices && strchr (devices, ',') ? VKF_TEST_LAYER_ABOVE_VALIDATION
                                       : VKF_TEST_LAYER_BELOW_VALIDATION);
}

void
test_memory_begin_with_faults (const gchar *device)
{
  begin (device, VKF_TEST_LAYER_ABOVE_VALIDATION);
}

static void
end_test (void)
{
  gst_element_set_state (device_keeper, GST_STATE_NULL);
  gst_clear_object (&device_keeper);
  g_clear_pointer (&texts, g_string_chunk_free);
}

TCase *
test_memory_add_case (Suite *suite, const gchar *name)
{
  TCase *tcase = test_suite_add_bare_case (suite, name);

  tcase_add_checked_fixture (tcase, NULL, end_test);
  return tcase;
}

const gchar *
test_memory_expand (const gchar *format, ...)
{
  g_autoptr (GString) text = g_string_new (NULL);
  va_list arguments;

  va_start (arguments, format);
  g_string_vprintf (text, format, arguments);
  va_end (arguments);
  g_string_replace (text, "{up}", "{upload} ! {memory}", 0);
  g_string_replace (text, "{upload}", test_memory.upload, 0);
  g_string_replace (text, "{down}", test_memory.download, 0);
  g_string_replace (text, "{work}", test_memory.work, 0);
  g_string_replace (text, "{memory}", "video/x-raw({feature})", 0);
  g_string_replace (text, "{feature}", test_memory.feature, 0);
  g_string_replace (text, "{on}", "external-memory={nick}", 0);
  g_string_replace (text, "{nick}", test_memory.nick, 0);
  return g_string_chunk_insert (texts, text->str);
}

gboolean
test_memory_has_format (const gchar *format)
{
  g_auto (GStrv) formats = g_strsplit (test_memory.formats, " ", -1);

  return g_strv_contains ((const gchar *const *) formats, format);
}

gint
test_memory_round_width (gint width)
{
  return GST_ROUND_UP_N (width, MAX (test_memory.upload_width_multiple, 1));
}

static GstPadProbeReturn
wait_by_reading (GstPad *pad, GstPadProbeInfo *probe, gpointer frame)
{
  gst_buffer_unref (test_memory.read_back (GST_PAD_PROBE_INFO_BUFFER (probe), frame));
  return GST_PAD_PROBE_OK;
}

TestRun *
test_memory_run_upload (const TestFrame *frame, const gchar *rest)
{
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  TestRun *run = test_run_new (caps, "%s", test_memory_expand ("{up}%s", rest));

  /* vulkanupload frees its source buffer when it stops, without waiting for the GPU. */
  if (test_memory.read_back)
    gst_pad_add_probe (test_run_pad (run, "sink", "sink"), GST_PAD_PROBE_TYPE_BUFFER,
        wait_by_reading, (gpointer) frame, NULL);
  test_run_push (run, test_frame_to_buffer (frame, NULL));
  test_run_finish (run);
  test_run_assert_samples (run, 1);
  return run;
}

GstSample *
test_memory_upload (const TestFrame *frame)
{
  g_autoptr (TestRun) run = test_memory_run_upload (frame, "");

  return gst_sample_ref (test_run_sample (run, 0));
}

void
assert_buffer_shows (GstBuffer *buffer, const TestFrame *expected, const gchar *what)
{
  g_autoptr (TestFrame) got = test_frame_new_like (expected, expected->width, expected->height);
  g_autoptr (GstBuffer) mappable =
      test_memory.read_back ? test_memory.read_back (buffer, expected) : gst_buffer_ref (buffer);

  test_frame_read (got, mappable);
  test_frame_assert_close (got, expected, 0, what);
}

gboolean
caps_have_feature (const GstCaps *caps, const gchar *feature)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    if (gst_caps_features_contains (gst_caps_get_features (caps, i), feature))
      return TRUE;
  return FALSE;
}

TestFrame *
random_frame (const gchar *format, gint width, gint height)
{
  TestFrame *frame = test_frame_new (format, width, height);

  test_frame_fill_random (frame, test_suite_seed () + (guint32) (width * height));
  return frame;
}
