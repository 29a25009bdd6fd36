/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests the separable kernel's blocks of adjacent outputs against the float64 reference. Random
 * jobs seldom have the simple scaling ratios for which the kernel unrolls its filter. */
#include "job.h"
#include "kernels.h"

#define BARS .add_borders = TRUE, .constant = { 0xff4080c0 }
#define DIRECTION(name) .direction = GST_VIDEO_ORIENTATION_##name
#define LOOPS "*, blocks*"
#define UNROLLED "*, unrolled blocks*"

/* The sizes span several workgroups, and most are not multiples of a block. */
static const struct {
  const gchar *log; /* a pattern for the kernel's line in the debug log */
  Job job;
} cases[] = {
  { UNROLLED, { JOB_SCALE, "RGBA", "RGBA", 584, 70, 292, 35, { REF_LANCZOS } } },
  { LOOPS, { JOB_SCALE, "NV12", "NV12", 1101, 53, 535, 27, { REF_LANCZOS }, .crop = { 3, 1 } } },
  { UNROLLED, { JOB_SCALE, "NV12", "NV12", 1101, 57, 734, 38, { REF_CATROM, DIRECTION (180) } } },
  { UNROLLED, { JOB_SCALE, "BGRx", "NV12", 522, 74, 261, 37, { REF_CATROM } } },
  { UNROLLED,
      { JOB_SCALE, "I420_10LE", "float16", 70, 21, 160, 42,
          { REF_CATROM, .edge = REF_EDGE_CONSTANT, DIRECTION (VERT) } } },
  { LOOPS, { JOB_SCALE, "RGB", "RGB", 600, 100, 162, 27, { REF_LANCZOS }, .padded_rows = TRUE } },
  { UNROLLED, { JOB_SCALE, "NV12", "I420", 150, 134, 67, 75, { REF_AUTO, DIRECTION (90R) } } },
  { UNROLLED,
      { JOB_SCALE, "RGBA", "BGRA", 111, 99, 33, 37,
          { REF_MITCHELL, .premultiply = TRUE, DIRECTION (90L) } } },
  { UNROLLED,
      { JOB_SCALE, "NV12", "NV12", 268, 38, 134, 19, { REF_LANCZOS, .gamma_decode = TRUE } } },
  { UNROLLED,
      { JOB_SCALE, "YUY2", "UYVY", 301, 80, 132, 16, { REF_AREA, DIRECTION (HORIZ) },
          .crop = { 3, 5, 297, 72 } } },
  { UNROLLED, { JOB_SCALE, "v210", "Y41B", 201, 36, 134, 24, { REF_SPLINE } } },
  { UNROLLED, { JOB_SCALE, "I420", "RGBx", 140, 96, 70, 48, { REF_CATROM }, .interlaced = TRUE } },
  { UNROLLED,
      { JOB_SCALE, "A420", "RGBA", 90, 60, 45, 70, { REF_CATROM, BARS, .premultiply = TRUE } } },
  { LOOPS, { JOB_SCALE, "GRAY16_LE", "GRAY16_BE", 900, 700, 223, 35, { REF_LANCZOS } } },
  { UNROLLED, { JOB_SCALE, "RGBA", "RGBA", 801, 57, 534, 38, { REF_AUTO } } },
  { LOOPS, { JOB_SCALE, "RGBx", "RGB", 361, 90, 45, 11, { REF_LANCZOS } } },
  { LOOPS, { JOB_SCALE, "GBR", "RGB16", 9, 6, 3, 2, { REF_LANCZOS } } },
};

GST_START_TEST (test_loop_and_unrolled_filter_equal_the_reference)
{
  g_autoptr (TestFrame) looped = NULL;
  g_autoptr (TestFrame) unrolled = NULL;

  g_setenv ("GST_VKF_FAST_PATHS", "0", TRUE);
  kernels_reset ();
  looped = job_output (&cases[__i__].job);
  fail_unless (kernels_count_matching (LOOPS) > 0);

  g_setenv ("GST_VKF_FAST_PATHS", "1", TRUE);
  kernels_reset ();
  unrolled = job_output (&cases[__i__].job);
  fail_unless (kernels_count_matching (cases[__i__].log) > 0);
  /* With gamma-decode, the conversion to linear light has a fast path that rounds differently. */
  test_frame_assert_close (unrolled, looped, cases[__i__].job.scale.gamma_decode, "unrolled");
}
GST_END_TEST

/* Random formats and settings, at a ratio of 1/2, 2/3, 3/2, 2 or 3 on each axis */
GST_START_TEST (test_random_jobs_at_simple_ratios)
{
  static const gint sixths[] = { 3, 4, 9, 12, 18 };
  const guint i = __i__, seed = test_suite_seed () * 1000 + i;
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  Job job = job_draw (JOB_SCALE, seed, test_video_formats ()[i % TEST_N_COMMON_FORMATS], NULL);
  const gint units[] = { g_rand_int_range (rand, 1, 25), g_rand_int_range (rand, 1, 8) };
  gboolean transposes = job.scale.direction == GST_VIDEO_ORIENTATION_90R ||
      job.scale.direction == GST_VIDEO_ORIENTATION_90L ||
      job.scale.direction == GST_VIDEO_ORIENTATION_UL_LR ||
      job.scale.direction == GST_VIDEO_ORIENTATION_UR_LL;

  job_check (&(Job){ JOB_SCALE, job.in, job.out,
      units[0] * sixths[g_rand_int_range (rand, 0, G_N_ELEMENTS (sixths))],
      units[1] * sixths[g_rand_int_range (rand, 0, G_N_ELEMENTS (sixths))], 6 * units[transposes],
      6 * units[!transposes],
      { i % 2 ? REF_CATROM : REF_LANCZOS, .edge = job.scale.edge, .constant = job.scale.constant,
          .rounding = job.scale.rounding, .direction = job.scale.direction,
          .premultiply = job.scale.premultiply } });
}
GST_END_TEST

/* The cropped picture has one colour, and the rest is noise, which blocks load with a weight of 0.
 */
GST_START_TEST (test_flat_crop_stays_flat)
{
  g_autoptr (TestFrame) in = test_frame_new ("RGBA", 601, 81);
  g_autoptr (TestFrame) out = NULL;
  const gdouble color[] = { 255, 1, 127, 254 };

  test_frame_fill_random (in, test_suite_seed ());
  for (gint i = 0; i < 4 * 584 * 66; i++)
    *test_frame_at (in, i % 4, 9 + i / 4 % 584, 7 + i / 4 / 584) = color[i % 4];
  out = job_output (&(Job){ JOB_SCALE, .frame = in, .out = "RGBA", .out_width = 292 - __i__ * 9,
      .out_height = 33 - __i__ * 2, .scale = { REF_LANCZOS, .rounding = REF_ROUND_TOWARD_ZERO },
      .crop = { 9, 7, 584, 66 } });
  test_frame_assert_flat (out, color, 0, "the crop");
}
GST_END_TEST

/* A block also loads samples from beyond the edge between the two halves. */
GST_START_TEST (test_flat_area_beside_an_edge_is_not_truncated)
{
  g_autoptr (TestFrame) in = test_frame_new ("GRAY8", 200, 100);
  g_autoptr (TestFrame) out = NULL;

  for (gint i = 0; i < 200 * 100; i++)
    *test_frame_at (in, 0, i % 200, i / 200) = i % 200 >= 93 && i / 200 >= 45 ? 201 : 0;
  out = job_output (&(Job){ JOB_SCALE, .frame = in, .out = "GRAY8", .out_width = 100,
      .out_height = 50, .scale = { REF_LANCZOS, .rounding = REF_ROUND_TOWARD_ZERO } });
  for (gint y = 26; y < 50; y++)
    for (gint x = 50; x < 100; x++)
      fail_unless (*test_frame_at (out, 0, x, y) == 201, "at %d, %d", x, y);
}
GST_END_TEST

/* The same filter must give the same samples, whether the frame is small or large. */
GST_START_TEST (test_size_does_not_change_the_result)
{
  g_autoptr (TestFrame) large = test_frame_new ("GRAY8", 400, 200);
  g_autoptr (TestFrame) small = test_frame_new ("GRAY8", 128, 64);
  g_autoptr (TestFrame) from_large = NULL;
  g_autoptr (TestFrame) from_small = NULL;

  g_unsetenv ("GST_VKF_FAST_PATHS");
  test_frame_fill_random (large, test_suite_seed ());
  for (gint i = 0; i < 128 * 64; i++)
    *test_frame_at (small, 0, i % 128, i / 128) = *test_frame_at (large, 0, i % 128, i / 128);
  from_large = job_output (&(Job){ JOB_SCALE, .frame = large, .out = "float32/nchw/1",
      .out_width = 200, .out_height = 100, .scale = { REF_LANCZOS } });
  from_small = job_output (&(Job){ JOB_SCALE, .frame = small, .out = "float32/nchw/1",
      .out_width = 64, .out_height = 32, .scale = { REF_LANCZOS } });
  for (gint y = 0; y < 29; y++)
    for (gint x = 0; x < 61; x++)
      fail_unless (*test_frame_at (from_large, 0, x, y) == *test_frame_at (from_small, 0, x, y),
          "at %d, %d", x, y);
}
GST_END_TEST

static Suite *
separable_suite (void)
{
  Suite *suite = suite_create ("separable");
  TCase *tcase = test_suite_add_shared_case (suite, "general");
  TCase *both = test_suite_add_pixel_case (suite, "both");

  test_add_loop (tcase, test_loop_and_unrolled_filter_equal_the_reference, G_N_ELEMENTS (cases),
      TEST_QUICK, TEST_QUICK, TEST_LONG);
  test_add_loop (both, test_random_jobs_at_simple_ratios, 2 * test_suite_depth (), TEST_FULL);
  test_add_loop (both, test_flat_crop_stays_flat, 2, TEST_QUICK, TEST_LONG);
  test_add (both, test_flat_area_beside_an_edge_is_not_truncated, TEST_LONG);
  test_add (tcase, test_size_does_not_change_the_result, TEST_LONG);
  return suite;
}

VKF_CHECK_MAIN (separable)
