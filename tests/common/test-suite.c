/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Provides a gst-check main () under which GLib warnings and Vulkan validation messages are fatal,
 * and creates TCases with or without an open Vulkan device. */
#include "common/test-suite.h"

#include <vulkan/vulkan.h>

#define VALIDATION_LAYER "VK_LAYER_KHRONOS_validation"

static GstElement *device_keeper;

guint
test_suite_env_number (const gchar *variable, guint fallback)
{
  const gchar *text = g_getenv (variable);
  guint64 number = fallback;

  if (text && *text && !g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT, &number, NULL))
    g_error ("%s=%s is not a number", variable, text);
  return (guint) number;
}

gboolean
test_suite_validates (void)
{
  return test_suite_env_number ("VKF_TEST_VALIDATION", 1) != 0;
}

guint
test_suite_depth (void)
{
  return MAX (test_suite_env_number ("VKF_TEST_DEPTH", 1), 1);
}

guint32
test_suite_seed (void)
{
  return test_suite_env_number ("VKF_TEST_SEED", 1);
}

gchar *
test_suite_data_path (const gchar *name)
{
  const gchar *folder = g_getenv ("VKF_TEST_DATA");

  if (!folder)
    g_error ("Set VKF_TEST_DATA to the folder tests/data");
  return g_build_filename (folder, name, NULL);
}

void
test_suite_set_extra_layer (const gchar *name)
{
  g_autoptr (GString) layers = g_string_new (test_suite_validates () ? VALIDATION_LAYER : "");

  if (name && *name)
    g_string_append_printf (layers, "%s%s", layers->len ? G_SEARCHPATH_SEPARATOR_S : "", name);
  if (layers->len)
    g_setenv ("VK_INSTANCE_LAYERS", layers->str, TRUE);
  else
    g_unsetenv ("VK_INSTANCE_LAYERS");
}

/* gst-check catches the warnings of only a few log domains, and not those of libgstvideo. */
static void
fail_on_warning (const gchar *domain, GLogLevelFlags level, const gchar *message, gpointer data)
{
  g_log_default_handler (domain, level, message, data);
  if (level & (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING))
    g_abort ();
}

void
test_suite_init (int *argc, char ***argv)
{
  if (test_suite_validates ()) {
    g_autofree gchar *settings = test_suite_data_path ("vk_layer_settings.txt");

    if (!g_file_test (settings, G_FILE_TEST_IS_REGULAR))
      g_error ("%s is missing", settings);
    g_setenv ("VK_LAYER_SETTINGS_PATH", settings, TRUE);
  }
  /* Close the Vulkan device as soon as it is unused. Tests configure the next device to be opened,
   * and count leaks after a device has closed. */
  g_setenv ("GST_VKF_LINGER_MS", "0", TRUE);
  test_suite_set_extra_layer (g_getenv ("VKF_TEST_EXTRA_LAYER"));
  gst_check_init (argc, argv);
  g_log_set_default_handler (fail_on_warning, NULL);
}

/* The Vulkan loader silently ignores a missing layer in VK_INSTANCE_LAYERS. */
static void
require_validation_layer (void)
{
  VkLayerProperties *layers;
  gboolean found = FALSE;
  uint32_t count = 0;

  if (!test_suite_validates ())
    return;
  vkEnumerateInstanceLayerProperties (&count, NULL);
  layers = g_new0 (VkLayerProperties, count);
  vkEnumerateInstanceLayerProperties (&count, layers);
  for (uint32_t i = 0; i < count; i++)
    found |= g_str_equal (layers[i].layerName, VALIDATION_LAYER);
  g_free (layers);
  fail_unless (found, VALIDATION_LAYER " is not installed; VKF_TEST_VALIDATION=0 runs without it");
}

static void
keep_device (void)
{
  const gchar *test_layer_device = g_getenv ("VKF_TEST_DEVICE");

  device_keeper = gst_element_factory_make ("vkscale", "device-keeper");
  fail_unless (device_keeper != NULL, "The vkfilters plugin is not on GST_PLUGIN_PATH");
  fail_unless (gst_element_set_state (device_keeper, GST_STATE_READY) == GST_STATE_CHANGE_SUCCESS,
      "There is no usable Vulkan device");
  if (test_layer_device && *test_layer_device) {
    g_autofree gchar *name = NULL;

    g_object_get (device_keeper, "device-name", &name, NULL);
    fail_unless (g_str_has_prefix (name, "simulated "), "The test layer is not active on %s", name);
  }
}

static void
release_device (void)
{
  gst_element_set_state (device_keeper, GST_STATE_NULL);
  gst_clear_object (&device_keeper);
}

TCase *
test_suite_add_unit_case (Suite *suite, const gchar *name)
{
  return test_cases_new_group (suite, name, TEST_PROCESS_PER_CASE);
}

TCase *
test_suite_add_bare_case (Suite *suite, const gchar *name)
{
  TCase *tcase = test_cases_new_group (suite, name, TEST_PROCESS_PER_CASE);

  tcase_add_checked_fixture (tcase, require_validation_layer, NULL);
  return tcase;
}

static TCase *
add_case_with_device (Suite *suite, const gchar *name, TestProcessMode mode)
{
  TCase *tcase = test_cases_new_group (suite, name, mode);

  tcase_add_checked_fixture (tcase, require_validation_layer, NULL);
  tcase_add_checked_fixture (tcase, keep_device, release_device);
  return tcase;
}

TCase *
test_suite_add_case (Suite *suite, const gchar *name)
{
  return add_case_with_device (suite, name, TEST_PROCESS_PER_CASE);
}

TCase *
test_suite_add_shared_case (Suite *suite, const gchar *name)
{
  return add_case_with_device (suite, name, TEST_PROCESS_SHARED);
}

TCase *
test_suite_add_pixel_case (Suite *suite, const gchar *name)
{
  return add_case_with_device (suite, name, TEST_PROCESS_SHARED_BOTH_KERNELS);
}

void
test_suite_listen (GstLogFunction function)
{
  if (!g_getenv ("GST_DEBUG"))
    gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_add_log_function (function, NULL, NULL);
}

static const gchar *counted_text;
static gint n_counted_lines;

static void
count_line (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message, gpointer data)
{
  if (strstr (gst_debug_message_get (message), counted_text))
    g_atomic_int_inc (&n_counted_lines);
}

const gint *
test_suite_count_log_lines (const gchar *text)
{
  counted_text = text;
  test_suite_listen (count_line);
  return &n_counted_lines;
}
