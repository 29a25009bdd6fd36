/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A gst-check main under which GLib warnings and Vulkan validation messages are fatal.
 *
 * Environment:
 *   VKF_TEST_DATA         the folder tests/data
 *   VKF_TEST_VALIDATION   0 runs without the Khronos validation layer
 *   VKF_TEST_EXTRA_LAYER  the name of a Vulkan layer to put below it
 *   VKF_TEST_DEPTH        multiplies random cases; above 1, no sweep is thinned (default 1)
 *   VKF_TEST_SEED         seeds all random data (default 1)
 *
 * Each test, and each round of a loop test, is a forked process. Vulkan does not survive a fork,
 * so the function that builds the suite must take no element beyond NULL. */
#pragma once

#include <gst/check/gstcheck.h>

/* Like GST_CHECK_MAIN: runs the suite that name_suite() returns. */
#define VKF_CHECK_MAIN(name) \
  int main (int argc, char **argv) \
  { \
    test_suite_init (&argc, &argv); \
    return gst_check_run_suite (name##_suite (), #name, __FILE__); \
  }

void test_suite_init (int *argc, char ***argv);

/* Adds a case whose tests each keep one element at READY, so that all pipelines of a test share
 * the device and its compiled shaders. */
TCase *test_suite_add_case (Suite *suite, const gchar *name);

/* Adds a case whose tests start before Vulkan does and can let the device die. */
TCase *test_suite_add_bare_case (Suite *suite, const gchar *name);

/* Adds a case whose tests never touch Vulkan. */
TCase *test_suite_add_unit_case (Suite *suite, const gchar *name);

/* Puts the named layer, or none, below the validation layer of instances created from now on. */
void test_suite_set_extra_layer (const gchar *name);

gboolean test_suite_validates (void);
guint test_suite_depth (void);
/* Whether a thinned sweep runs this case: one in `count` does, and the seed says which. Compiling
 * shaders is most of a software device's time, so sweeps that need many are thinned. */
gboolean test_suite_takes (guint index, guint count);
/* Adds the rounds of a loop test that such a sweep runs. */
#define test_suite_add_thinned_loop(tcase, test, rounds, count) \
  for (gint taken = 0; taken < (gint) (rounds); taken++) { \
    if (test_suite_takes (taken, count)) \
      tcase_add_loop_test (tcase, test, taken, taken + 1); \
  }
guint32 test_suite_seed (void);
guint test_suite_env_number (const gchar *variable, guint fallback);
gchar *test_suite_data_path (const gchar *name);

/* Has the function hear GStreamer's log, which is then printed only with GST_DEBUG. Call it before
 * gst_init (), since GStreamer leaks its list of log functions at every later change. */
void test_suite_listen (GstLogFunction function);
