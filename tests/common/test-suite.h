/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Provides a gst-check main () under which GLib warnings and Vulkan validation messages are fatal.
 * test-cases.h tells how to add tests, and which of them run.
 *
 * Environment:
 *   VKF_TEST_DATA         the folder tests/data
 *   VKF_TEST_VALIDATION   0 runs without the Khronos validation layer
 *   VKF_TEST_EXTRA_LAYER  the name of a Vulkan layer to put below the validation layer
 *   VKF_TEST_DEPTH        multiplies the number of random cases (default 1)
 *   VKF_TEST_SEED         seeds all random data (default 1)
 *
 * Tests run in forked processes. Vulkan does not survive a fork, so the function that builds the
 * suite must leave every element in GST_STATE_NULL. */
#pragma once

#include "common/test-cases.h"

/* Like GST_CHECK_MAIN: runs the suite that name_suite() returns. */
#define VKF_CHECK_MAIN(name) \
  int main (int argc, char **argv) \
  { \
    test_suite_init (&argc, &argv); \
    return test_cases_run (name##_suite ()); \
  }

void test_suite_init (int *argc, char ***argv);

/* Adds a TCase whose tests run one after another in one process, in which an element at READY keeps
 * the Vulkan device open. Each kernel is then compiled only once, which saves most of the time on
 * lavapipe. The tests must leave the device usable, and the environment as it was, except for
 * GST_VKF_FAST_PATHS. */
TCase *test_suite_add_shared_case (Suite *suite, const gchar *name);

/* Like test_suite_add_shared_case (), but each test runs twice: with GST_VKF_FAST_PATHS=1 and 0. */
TCase *test_suite_add_pixel_case (Suite *suite, const gchar *name);

/* Adds a TCase whose tests each get a process of their own, with a new device that stays open. */
TCase *test_suite_add_case (Suite *suite, const gchar *name);

/* Adds a TCase whose tests each get a process of their own, in which Vulkan has not been used. */
TCase *test_suite_add_bare_case (Suite *suite, const gchar *name);

/* Adds a TCase whose tests never use Vulkan. */
TCase *test_suite_add_unit_case (Suite *suite, const gchar *name);

/* Enables the named layer below the validation layer, for every VkInstance created from now on.
 * NULL enables no extra layer. */
void test_suite_set_extra_layer (const gchar *name);

gboolean test_suite_validates (void);
guint test_suite_depth (void);
guint32 test_suite_seed (void);
guint test_suite_env_number (const gchar *variable, guint fallback);
gchar *test_suite_data_path (const gchar *name);

/* Passes GStreamer's debug log to the function. The log is then printed only if GST_DEBUG is set.
 * Call this before gst_init (), since GStreamer leaks its list of log functions at every later
 * change. */
void test_suite_listen (GstLogFunction function);

/* Returns a counter of the debug lines that contain `text`. Call it at most once in a process. */
const gint *test_suite_count_log_lines (const gchar *text);
