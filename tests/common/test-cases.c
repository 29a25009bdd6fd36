/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Assigns each test case to one of the sets "quick", "long" and "full", and runs the cases of the
 * sets that VKF_TEST_SETS names.
 *
 * Check can fork for every test or for none. Forking for every test makes lavapipe compile the same
 * kernels again and again, and without a fork one crash ends the program. So check is given a
 * single test for each TCase, which runs one or many of our cases in the process that check forks.
 * After a failure, the remaining cases continue in a new process. */
#include "common/test-suite.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* gstcheck.h defines this as a macro that filters tests by GST_CHECKS. This file needs Check's own
 * function, and applies GST_CHECKS in is_case_wanted (). */
#undef _tcase_add_test

#define FAST_PATHS "GST_VKF_FAST_PATHS"
/* The timeout of one case. It only detects hangs, so it allows for sanitizers on a busy machine. */
#define TIMEOUT_SECONDS 300

typedef struct {
  TFun function;
  const gchar *name;
  gint round, expected_signal;
  TestSet set;
} Case;

typedef struct {
  TCase *tcase;
  const gchar *name;
  TestProcessMode mode;
  GArray *cases; /* only those that will run */
} Group;

/* The case that is running. This is in shared memory, so that the parent learns which case ended
 * the forked process. */
typedef struct {
  const Group *group;
  guint index;
  /* The GST_VKF_FAST_PATHS setting, as a string literal for failure messages. */
  const gchar *kernels;
} Progress;

static const gchar *const set_names[] = { "quick", "long", "full", NULL };

static GList *groups;
static guint n_skipped;
static Progress *progress;

/* ---- In the forked process ---- */

static void
print_cpu_time (const Case *c)
{
  static gdouble previous;
  gdouble now = (gdouble) clock () / CLOCKS_PER_SEC;

  g_print ("Time: %.2f s, %s, %s:%d\n", now - previous, set_names[c->set], c->name, c->round);
  previous = now;
}

static void
run_with_kernels (const Case *c, gboolean fast)
{
  progress->kernels = fast ? " (" FAST_PATHS "=1)" : " (" FAST_PATHS "=0)";
  g_setenv (FAST_PATHS, fast ? "1" : "0", TRUE);
  c->function (c->round);
  progress->kernels = "";
}

static void
run_case (const Case *c, TestProcessMode mode)
{
  g_autofree gchar *fast_paths = g_strdup (g_getenv (FAST_PATHS));

  signal (SIGALRM, SIG_DFL);
  alarm (TIMEOUT_SECONDS * test_suite_depth ());
  if (mode == TEST_PROCESS_SHARED_BOTH_KERNELS) {
    run_with_kernels (c, TRUE);
    run_with_kernels (c, FALSE);
  } else {
    c->function (c->round);
  }
  /* Restore GST_VKF_FAST_PATHS, so that the next case in this process does not inherit it. */
  if (fast_paths)
    g_setenv (FAST_PATHS, fast_paths, TRUE);
  else
    g_unsetenv (FAST_PATHS);
  if (test_suite_env_number ("VKF_TEST_TIMES", 0))
    print_cpu_time (c);
}

/* The only test function that Check sees. It leaves progress->index at the last case that it
 * began. */
static void
run_cases (int unused)
{
  const Group *group = progress->group;

  for (;; progress->index++) {
    run_case (&g_array_index (group->cases, Case, progress->index), group->mode);
    if (group->mode == TEST_PROCESS_PER_CASE || progress->index + 1 == group->cases->len)
      return;
  }
}

/* ---- Adding cases ---- */

TCase *
test_cases_new_group (Suite *suite, const gchar *name, TestProcessMode mode)
{
  Group *group = g_new (Group, 1);

  if (suite_tcase (suite, name))
    g_error ("The suite already has a TCase named %s", name);
  *group = (Group){ tcase_create (name), name, mode, g_array_new (FALSE, FALSE, sizeof (Case)) };
  groups = g_list_append (groups, group);
  /* Disable Check's timeout. run_case () sets one for each case instead. */
  tcase_set_timeout (group->tcase, 0);
  _tcase_add_test (group->tcase, run_cases, "cases", 0, 0, 0, 1);
  suite_add_tcase (suite, group->tcase);
  return group->tcase;
}

static Group *
find_group (const TCase *tcase)
{
  for (const GList *item = groups; item; item = item->next) {
    if (((Group *) item->data)->tcase == tcase)
      return item->data;
  }
  g_error ("A TCase must come from one of the test_suite_add_*case () functions");
}

static gboolean
is_set_wanted (TestSet set)
{
  const gchar *text = g_getenv ("VKF_TEST_SETS");
  g_auto (GStrv) wanted = g_strsplit (text && *text ? text : "quick", ",", -1);

  for (gchar **name = wanted; *name; name++) {
    if (!g_strv_contains (set_names, *name))
      g_error ("VKF_TEST_SETS=%s: the sets are quick, long and full", text);
  }
  return g_strv_contains ((const gchar *const *) wanted, set_names[set]);
}

/* Deals the wanted cases out to VKF_TEST_SHARDS processes, of which this is VKF_TEST_SHARD. */
static gboolean
is_in_shard (void)
{
  static guint n_dealt;
  guint n_shards = MAX (test_suite_env_number ("VKF_TEST_SHARDS", 1), 1);

  return n_dealt++ % n_shards == test_suite_env_number ("VKF_TEST_SHARD", 0);
}

static gboolean
is_case_wanted (const Case *c)
{
  const gchar *names = g_getenv ("GST_CHECKS");

  if (c->set == TEST_UNSUPPORTED || !_gst_check_run_test_func (c->name))
    return FALSE;
  return (names && *names) || is_set_wanted (c->set);
}

void
test_cases_add (
    TCase *tcase, TFun function, const gchar *name, gint round, TestSet set, gint expected_signal)
{
  Case c = { function, name, round, expected_signal, set };
  Group *group = find_group (tcase);

  g_assert (!expected_signal || group->mode == TEST_PROCESS_PER_CASE);
  if (set < TEST_FULL && test_suite_env_number ("VKF_TEST_DEFER", 0))
    c.set++;
  if (_gst_check_list_tests)
    g_print (
        "Test: %s:%d, %s\n", name, round, c.set <= TEST_FULL ? set_names[c.set] : "unsupported");
  else if (is_case_wanted (&c) && is_in_shard ())
    g_array_append_val (group->cases, c);
  else
    n_skipped++;
}

void
test_cases_add_loop (TCase *tcase, TFun function, const gchar *name, guint n_rounds,
    const TestSet *sets, guint n_sets)
{
  for (guint round = 0; round < n_rounds; round++)
    test_cases_add (tcase, function, name, (gint) round, sets[MIN (round, n_sets - 1)], 0);
}

void
test_cases_add_sweep (TCase *tcase, TFun function, const gchar *name, guint n_rounds,
    guint quick_step, guint long_step)
{
  for (guint round = 0; round < n_rounds; round++) {
    TestSet set = TEST_FULL;

    if (quick_step > 0 && round % quick_step == 0)
      set = TEST_QUICK;
    else if (long_step > 0 && round % long_step == 0)
      set = TEST_LONG;
    test_cases_add (tcase, function, name, (gint) round, set, 0);
  }
}

void
test_cases_add_quick (TCase *tcase, TFun function, const gchar *name, gint expected_signal,
    gint exit_value, gint start, gint end)
{
  if (exit_value != 0)
    g_error ("%s: tcase_add_exit_test () is not supported", name);
  for (gint round = start; round < end; round++)
    test_cases_add (tcase, function, name, round, TEST_QUICK, expected_signal);
}

/* ---- In the parent ---- */

/* Returns CK_PASS if the last forked process ended as expected. Otherwise prints the failure in
 * Check's format, and returns CK_FAILURE or CK_ERROR. */
static gint
report_last_process (SRunner *runner)
{
  const Case *c = &g_array_index (progress->group->cases, Case, progress->index);
  TestResult **results = srunner_results (runner);
  TestResult *result = results[srunner_ntests_run (runner) - 1];
  const gchar *message = tr_msg (result);
  gint type = tr_rtype (result);

  free (results);
  if (c->expected_signal) {
    g_autofree gchar *expected = g_strdup_printf ("Received signal %d ", c->expected_signal);

    if (type == CK_ERROR && g_str_has_prefix (message, expected))
      return CK_PASS;
    if (type == CK_PASS) {
      type = CK_FAILURE;
      message = "The expected signal did not come";
    }
  }
  if (type != CK_PASS) {
    g_print ("%s:%d:%s:%s:%s:%d: %s%s%s\n", GST_STR_NULL (tr_lfile (result)), tr_lno (result),
        type == CK_FAILURE ? "F" : "E", progress->group->name, c->name, c->round,
        type == CK_ERROR ? "(after this point) " : "", message, progress->kernels);
  }
  return type;
}

int
test_cases_run (Suite *suite)
{
  SRunner *runner = srunner_create (suite);
  guint n_cases = 0, n_failures = 0, n_errors = 0;

  progress =
      mmap (NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (progress == MAP_FAILED)
    g_error ("Cannot map shared memory");
  for (const GList *item = groups; item; item = item->next) {
    const Group *group = item->data;

    for (guint next = 0; next < group->cases->len; next = progress->index + 1) {
      gint type;

      *progress = (Progress){ group, next, "" };
      fflush (stdout);
      srunner_run (runner, NULL, group->name, CK_SILENT);
      type = report_last_process (runner);
      n_failures += type == CK_FAILURE;
      n_errors += type == CK_ERROR;
    }
    n_cases += group->cases->len;
  }
  srunner_free (runner);

  g_print ("%u%%: Checks: %u, Failures: %u, Errors: %u\nSkipped: %u\n",
      n_cases ? 100 * (n_cases - n_failures - n_errors) / n_cases : 100, n_cases, n_failures,
      n_errors, n_skipped);
  return n_failures + n_errors > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
