/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Every element against the reference, on jobs drawn at random.
 *
 * VKF_TEST_SEED is the first job's seed and VKF_TEST_COUNT the number of jobs an element. */
#include "job.h"

#define DEFAULT_COUNT 3

static void
check_random_jobs (JobElement element, const gchar *test)
{
  guint count = test_suite_env_number ("VKF_TEST_COUNT", DEFAULT_COUNT * test_suite_depth ());

  for (guint i = 0; i < count; i++) {
    Job job = job_draw (element, test_suite_seed () + i, NULL, NULL);
    g_autofree gchar *note = g_strdup_printf (
        "VKF_TEST_SEED=%u VKF_TEST_COUNT=1 GST_CHECKS=%s repeats ", job.seed, test);

    job.note = note;
    job_check (&job);
  }
}

GST_START_TEST (test_random_scale)
{
  check_random_jobs (JOB_SCALE, __func__);
}
GST_END_TEST

GST_START_TEST (test_random_border)
{
  check_random_jobs (JOB_BORDER, __func__);
}
GST_END_TEST

GST_START_TEST (test_random_tta)
{
  check_random_jobs (JOB_TTA, __func__);
}
GST_END_TEST

GST_START_TEST (test_random_merge)
{
  check_random_jobs (JOB_MERGE, __func__);
}
GST_END_TEST

static Suite *
property_suite (void)
{
  Suite *suite = suite_create ("property");
  TCase *tcase = test_suite_add_case (suite, "general");

  tcase_add_test (tcase, test_random_scale);
  tcase_add_test (tcase, test_random_border);
  tcase_add_test (tcase, test_random_tta);
  tcase_add_test (tcase, test_random_merge);
  return suite;
}

VKF_CHECK_MAIN (property)
