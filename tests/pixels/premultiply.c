/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests filtering with premultiplied alpha, in each kernel and for each way of storing alpha. */
#include "job.h"
#include "kernels.h"

#define TRANSLUCENT_EDGE .edge = REF_EDGE_CONSTANT, .constant = { 0x60306090 }

/* The first N_KERNELS cases cover each kernel that has a premultiplying build. */
#define N_KERNELS 6

static const struct {
  const gchar *kernel;
  Job job;
} cases[] = {
  { "gather", { JOB_SCALE, "ARGB", "RGBA", 61, 45, 29, 19, { REF_BILINEAR } } },
  { "separable",
      { JOB_SCALE, "GBRA_10LE", "RGBA_F16LE", 31, 25, 40, 17,
          { REF_LANCZOS, .direction = GST_VIDEO_ORIENTATION_90R } } },
  { "separable",
      { JOB_SCALE, "Y410", "AYUV", 61, 45, 29, 19, { REF_AUTO, .zoom = 1.3 }, .moves = TRUE } },
  { "gather",
      { JOB_SCALE, "AV12", "RGBA", 61, 45, 20, 50, { REF_AUTO }, .crop = { 3, 5, 51, 37 },
          .is_region = TRUE } },
  { "bilinear", { JOB_SCALE, "ABGR", "RGBA", 91, 45, 44, 19, { REF_BILINEAR } } },
  { "separable", { JOB_SCALE, "ARGB", "RGBA", 120, 48, 60, 24, { REF_AUTO } } },
  { "separable", { JOB_SCALE, "BGRA", "A420", 61, 45, 29, 19, { REF_AUTO, TRANSLUCENT_EDGE } } },
  { "separable",
      { JOB_SCALE, "A420", "A420", 31, 22, 45, 38, { REF_CATROM, TRANSLUCENT_EDGE },
          .interlaced = TRUE } },
  { "separable",
      { JOB_SCALE, "RGBA", "RGBA", 31, 25, 40, 33,
          { REF_CATROM, TRANSLUCENT_EDGE, .gamma_decode = TRUE } } },
  { "separable", { JOB_SCALE, "RGBA", "A420", 32, 24, 32, 24, { REF_AUTO } } },
  /* This filter is too wide for a single dispatch. */
  { "gather", { JOB_SCALE, "A420", "A420", 701, 91, 7, 18, { REF_LANCZOS } } },
  { "bilinear", { JOB_SCALE, "A420", "RGBA", 31, 25, 68, 59, { REF_BILINEAR } } },
  { "bilinear", { JOB_SCALE, "RGBA", "RGBA", 31, 25, 68, 59, { REF_AUTO, TRANSLUCENT_EDGE } } },
  { "separable", { JOB_SCALE, "A420_10BE", "A420", 121, 47, 56, 26, { REF_LANCZOS } } },
};

static TestFrame *
new_input (const Job *job)
{
  TestFrame *in = job_frame_new (job->in, job->width, job->height);

  in->interlace_mode = job->interlaced ? "interleaved" : NULL;
  test_frame_fill_random (in, test_suite_seed ());
  return in;
}

static TestFrame *
run_case (gsize index, const TestFrame *in, gboolean premultiply)
{
  const gchar *kernel = cases[index].kernel;
  Job job = cases[index].job;
  g_autofree gchar *float_copy = g_strdup_printf ("* to float32 %dx%d, *", in->width, in->height);
  TestFrame *out;

  g_setenv ("GST_VKF_FAST_PATHS", g_str_equal (kernel, "bilinear") ? "1" : "0", TRUE);
  job.frame = in;
  job.scale.premultiply = premultiply;
  kernels_reset ();
  out = job_output (&job);
  fail_unless (!premultiply || kernels_count_recorded (kernel) > 0, "%s did not run", kernel);
  fail_unless_equals_int (kernels_count_matching (float_copy), job.scale.gamma_decode);
  return out;
}

/* Alpha alternates between transparent, opaque and random, in patches wider than most filters. */
GST_START_TEST (test_equals_the_reference)
{
  g_autoptr (TestFrame) in = new_input (&cases[__i__].job);

  for (gint y = 0; y < in->height; y++) {
    for (gint x = 0; x < in->width; x++) {
      gint patch = (x / 15 + y / 13) % 3;

      if (patch < 2)
        *test_frame_at (in, 3, x, y) = patch * test_format_max (in->format, 3);
    }
  }
  test_frame_free (run_case (__i__, in, TRUE));
}
GST_END_TEST

GST_START_TEST (test_equal_alpha_gives_the_plain_filters_bits)
{
  g_autoptr (TestFrame) in = new_input (&cases[__i__].job);
  const gdouble alphas[] = { 0, 1, test_format_max (in->format, 3) };

  for (gsize i = 0; i < G_N_ELEMENTS (alphas); i++) {
    g_autoptr (TestFrame) plain = NULL;
    g_autoptr (TestFrame) premultiplied = NULL;

    for (gsize k = 0; k < test_frame_n_samples (in, 3); k++)
      in->samples[3][k] = alphas[i];
    plain = run_case (__i__, in, FALSE);
    premultiplied = run_case (__i__, in, TRUE);
    test_frame_assert_close (premultiplied, plain, 0, cases[__i__].kernel);
  }
}
GST_END_TEST

/* Sends a white disc on transparent black through `chain`. For vkroi, the whole frame is a region
 * of interest. */
static TestFrame *
scale_disc (const gchar *chain)
{
  g_autoptr (TestFrame) in = test_frame_new ("RGBA", 40, 40);
  g_autoptr (GstCaps) caps = test_frame_caps (in);
  g_autoptr (TestRun) run = test_run_new (caps, "%s", chain);
  GstBuffer *buffer;

  for (gint i = 0; i < 4 * 40 * 40; i++) {
    gint x = i / 4 % 40, y = i / 4 / 40;

    *test_frame_at (in, i % 4, x, y) = (x - 20) * (x - 20) + (y - 20) * (y - 20) < 200 ? 255 : 0;
  }
  buffer = test_frame_to_buffer (in, NULL);
  gst_buffer_add_video_region_of_interest_meta (buffer, "all", 0, 0, 40, 40);
  test_run_push (run, buffer);
  test_run_finish (run);
  test_run_assert_samples (run, 1);
  return test_frame_from_sample (test_run_sample (run, 0), TEST_NCHW);
}

GST_START_TEST (test_no_dark_rim_by_default)
{
  static const gchar *const chains[] = {
    "vkscale ! video/x-raw,width=17,height=17",
    "vkscale ! video/x-raw,width=93,height=93",
    "vkscale rounding=toward-zero ! video/x-raw,width=17,height=17",
    "vkroi ! video/x-raw,width=17,height=17",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (TestFrame) out = scale_disc (chains[i]);
    gint n_translucent = 0;

    for (gsize k = 0; k < test_frame_n_samples (out, 3); k++) {
      n_translucent += out->samples[3][k] > 0 && out->samples[3][k] < 255;
      for (gint c = 0; c < 3 && out->samples[3][k] > 0; c++)
        fail_unless (out->samples[c][k] == 255, "%s: %g under an alpha of %g", chains[i],
            out->samples[c][k], out->samples[3][k]);
    }
    fail_unless (n_translucent > 20, "%s: the disc has no soft edge", chains[i]);
  }
}
GST_END_TEST

GST_START_TEST (test_white_flattened_on_white_has_no_rim)
{
  g_autoptr (TestFrame) out = scale_disc (
      "vkscale flatten-alpha=true border-color=0xffffffff ! video/x-raw,format=RGB,width=17");

  test_frame_assert_flat (out, (gdouble[4]){ 255, 255, 255 }, 0, "flattened");
}
GST_END_TEST

GST_START_TEST (test_tensors_and_dropped_alpha_are_not_premultiplied)
{
  static const gchar *const pairs[][2] = { { "RGBA", "float32/nchw/4" }, { "uint8/nhwc/4", "RGBA" },
    { "RGBA", "RGBx" } };

  for (gsize i = 0; i < G_N_ELEMENTS (pairs); i++) {
    Job job = { JOB_SCALE, pairs[i][0], pairs[i][1], 19, 12, 27, 17, { REF_BILINEAR } };
    g_autoptr (TestFrame) plain = job_output (&job);
    g_autoptr (TestFrame) asked = NULL;

    job.scale.premultiply = TRUE;
    asked = job_output (&job);
    test_frame_assert_close (asked, plain, 0, pairs[i][1]);
  }
}
GST_END_TEST

GST_START_TEST (test_random_jobs)
{
  g_autoptr (GPtrArray) formats = g_ptr_array_new ();
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_suite_seed ());

  for (const gchar *const *name = test_video_formats (); *name; name++)
    if (test_format_get (*name)->has_alpha)
      g_ptr_array_add (formats, (gpointer) *name);
  for (guint i = 0; i < 2 * test_suite_depth (); i++) {
    const gchar *in = formats->pdata[g_rand_int_range (rand, 0, (gint) formats->len)];
    const gchar *out = formats->pdata[g_rand_int_range (rand, 0, (gint) formats->len)];
    Job job = job_draw (JOB_SCALE, g_rand_int (rand), in, out);

    job.scale.premultiply = TRUE;
    job_check (&job);
  }
}
GST_END_TEST

static Suite *
premultiply_suite (void)
{
  Suite *suite = suite_create ("premultiply");
  TCase *kernels = test_suite_add_shared_case (suite, "kernels");
  TCase *tcase = test_suite_add_pixel_case (suite, "general");

  test_add_loop (kernels, test_equals_the_reference, G_N_ELEMENTS (cases), TEST_QUICK, TEST_QUICK,
      TEST_LONG, TEST_LONG, TEST_QUICK, TEST_LONG);
  test_add_loop (kernels, test_equal_alpha_gives_the_plain_filters_bits, N_KERNELS, TEST_LONG,
      TEST_LONG, TEST_FULL, TEST_FULL, TEST_LONG, TEST_FULL);
  test_add (tcase, test_no_dark_rim_by_default, TEST_LONG);
  test_add (tcase, test_white_flattened_on_white_has_no_rim, TEST_LONG);
  test_add (tcase, test_tensors_and_dropped_alpha_are_not_premultiplied, TEST_LONG);
  test_add (tcase, test_random_jobs, TEST_FULL);
  return suite;
}

VKF_CHECK_MAIN (premultiply)
