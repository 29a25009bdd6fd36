/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests each fast path against the general kernels (GST_VKF_FAST_PATHS=0) and the float64
 * reference, and checks in the debug log that the fast path ran. */
#include "job.h"
#include "kernels.h"

#define BARS .add_borders = TRUE, .constant = { 0xff4080c0 }

typedef struct {
  const gchar *kernel; /* the fast kernel that must run */
  Job job;
  enum {
    SAME = 0,
    OTHER_ORDER = 1, /* the sums are added in another order, which may change the rounding */
  } traits;
} Case;

/* The sizes span several workgroups, and are not multiples of the pixels for each invocation. */
static const Case cases[] = {
  { "bilinear", { JOB_SCALE, "RGBA", "RGBA", 301, 171, 139, 77, { REF_BILINEAR } }, SAME },
  { "bilinear", { JOB_SCALE, "RGBA", "BGRx", 67, 45, 149, 101, { REF_BILINEAR } }, OTHER_ORDER },
  { "bilinear",
      { JOB_SCALE, "NV12", "NV12", 601, 171, 277, 75, { REF_BILINEAR }, .padded_rows = TRUE },
      SAME },
  { "bilinear", { JOB_SCALE, "I420", "float16", 321, 181, 128, 128, { REF_BILINEAR, BARS } },
      SAME },
  { "bilinear",
      { JOB_SCALE, "YUY2", "P010_10LE", 99, 50, 130, 70, { REF_BILINEAR }, .interlaced = TRUE },
      OTHER_ORDER },
  { "bilinear",
      { JOB_SCALE, "GRAY16_BE", "GRAY8", 90, 60, 77, 131,
          { REF_BILINEAR, .edge = REF_EDGE_CONSTANT, .rounding = REF_ROUND_UP,
              .direction = GST_VIDEO_ORIENTATION_180 } },
      OTHER_ORDER },
  { "bilinear",
      { JOB_SCALE, "NV12", "NV12", 301, 171, 139, 99,
          { REF_BILINEAR, BARS, .zoom = 1.37, .pan = { -0.4, 0.5 },
              .direction = GST_VIDEO_ORIENTATION_180 },
          .moves = TRUE },
      SAME },
  { "bilinear",
      { JOB_SCALE, "RGBA", "RGBA", 67, 45, 149, 101,
          { REF_AUTO, .premultiply = TRUE, .zoom = 1.37 }, .moves = TRUE },
      OTHER_ORDER },
  { "bilinear", { JOB_SCALE, "NV12", "BGRx", 50, 27, 148, 81, { REF_BILINEAR } }, OTHER_ORDER },
  { "bilinear",
      { JOB_SCALE, "I420", "P010_10LE", 61, 45, 29, 19, { REF_BILINEAR, .gamma_decode = TRUE } },
      OTHER_ORDER },
};

static TestFrame *
run_with_fast_paths (const Job *job, gboolean enabled)
{
  g_setenv ("GST_VKF_FAST_PATHS", enabled ? "1" : "0", TRUE);
  kernels_reset ();
  return job_output (job);
}

GST_START_TEST (test_equals_the_plain_path)
{
  const Case *c = &cases[__i__];
  g_autoptr (TestFrame) plain = run_with_fast_paths (&c->job, FALSE);
  g_autoptr (TestFrame) fast = NULL;
  gdouble rounding = plain->format->is_float ? 1e-3 : 1;

  fail_unless_equals_int (kernels_count_recorded (c->kernel), 0);
  fast = run_with_fast_paths (&c->job, TRUE);
  fail_unless (kernels_count_recorded (c->kernel) > 0);
  test_frame_assert_close (fast, plain, c->traits & OTHER_ORDER ? rounding : 0, c->kernel);
}
GST_END_TEST

GST_START_TEST (test_random_jobs)
{
  const guint i = __i__;
  Job job = job_draw (i % 4 < 3 ? JOB_SCALE : JOB_BORDER, test_suite_seed () * 1000 + i,
      test_video_formats ()[(i + 1) % TEST_N_COMMON_FORMATS], NULL);

  g_setenv ("GST_VKF_FAST_PATHS", "1", TRUE);
  job_check (&job);
}
GST_END_TEST

/* If the letterbox bars were not filled separately, the filter would write all 640 rows, through an
 * intermediate float picture of 335 MB. */
GST_START_TEST (test_large_bars_are_painted_apart)
{
  g_unsetenv ("GST_VKF_FAST_PATHS");
  kernels_reset ();
  job_check (&(Job){ JOB_SCALE, "RGBA", "RGBA", 32768, 8, 640, 640, { REF_LANCZOS, BARS } });
  fail_unless_equals_int (kernels_count_matching ("* to RGBA 640x1, *"), 1);
  g_setenv ("GST_VKF_FAST_PATHS", "1", TRUE);
  job_check (&(Job){ JOB_SCALE, "GRAY8", "I420", 9, 500, 641, 401, { REF_BILINEAR, BARS } });
  fail_unless_equals_int (kernels_count_matching ("* to I420 *x401, *"), 3);
}
GST_END_TEST

GST_START_TEST (test_size_decides)
{
  g_unsetenv ("GST_VKF_FAST_PATHS");
  for (gint side = 255; side <= 256; side++) {
    kernels_reset ();
    job_check (&(Job){ JOB_SCALE, "RGBA", "RGBA", side, side, 100, 100, { REF_BILINEAR } });
    fail_unless_equals_int (kernels_count_recorded ("bilinear"), side == 256);
  }
}
GST_END_TEST

static Suite *
fast_paths_suite (void)
{
  Suite *suite = suite_create ("fast-paths");
  TCase *tcase = test_suite_add_shared_case (suite, "general");

  test_add_loop (tcase, test_equals_the_plain_path, G_N_ELEMENTS (cases), TEST_QUICK, TEST_LONG,
      TEST_QUICK, TEST_LONG);
  test_add_loop (tcase, test_random_jobs, 2 * test_suite_depth (), TEST_LONG);
  test_add (tcase, test_large_bars_are_painted_apart, TEST_LONG);
  test_add (tcase, test_size_decides, TEST_QUICK);
  return suite;
}

VKF_CHECK_MAIN (fast_paths)
