/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests vkroi's output against the float64 reference, and against vkscale with the same crop. */
#include "job.h"

#include <math.h>

/* Returns a random vkscale job, reduced to the properties that vkroi also has. */
static Job
draw_job (guint32 seed, const gchar *in, const gchar *out)
{
  Job job = job_draw (JOB_SCALE, seed, in, out);
  const RefScale drawn = job.scale;

  job.scale = (RefScale){ drawn.method, .edge = drawn.edge, .envelope = drawn.envelope,
    .add_borders = drawn.add_borders, .anchor_top_left = drawn.anchor_top_left,
    .premultiply = drawn.premultiply, .constant = drawn.constant, .fit = drawn.fit,
    .direction = drawn.direction };
  job.n_images = 0;
  job.interlaced = job.moves = FALSE;
  job.is_region = TRUE;
  return job;
}

static void
check_against_vkscale (Job job)
{
  g_autoptr (TestFrame) cut = job_output (&job);
  g_autoptr (TestFrame) scaled = NULL;

  job.is_region = FALSE;
  scaled = job_output (&job);
  test_frame_assert_close (
      cut, scaled, cut->format->is_float ? 1 / 255.0 : 1, job_method_nicks[job.scale.method]);
}

GST_START_TEST (test_every_method)
{
  const RefMethod method = __i__;

  check_against_vkscale ((Job){ JOB_SCALE, "GRAY16_LE", "GRAY16_LE", 150, 40, 37, 45,
      { method, .add_borders = TRUE }, .crop = { 21, 3, 111, 30 }, .is_region = TRUE });
  job_check (&(Job){ JOB_SCALE, "GRAY16_LE", "GRAY16_LE", 150, 40, 37, 45, { method },
      .crop = { 21, 3, 37, 9 }, .is_region = TRUE });
}
GST_END_TEST

GST_START_TEST (test_every_format_in_and_out)
{
  for (guint i = 0; i < test_suite_depth (); i++) {
    Job job = draw_job (test_suite_seed () * 1000 + i * job_n_formats () + __i__,
        job_format (__i__), job_format (__i__ + i + 10));

    job_check (&job);
  }
}
GST_END_TEST

GST_START_TEST (test_decoded_video_to_a_tensor)
{
  for (RefMethod method = REF_BILINEAR; method <= REF_BILINEAR2; method += 3) {
    check_against_vkscale ((Job){ JOB_SCALE, "NV12", "float16", 321, 201, 64, 96,
        { method, .fit = REF_FIT_COVER }, .crop = { 33, 17, 250, 171 }, .is_region = TRUE });
  }
}
GST_END_TEST

GST_START_TEST (test_orientations_while_scaling)
{
  for (GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_90R;
       direction <= GST_VIDEO_ORIENTATION_UR_LL; direction++) {
    gboolean is_tensor = direction % 2 != 0;

    job_check (&(Job){ JOB_SCALE, "NV12", is_tensor ? "float32" : "NV12", 97, 61, 32, 24,
        { is_tensor ? REF_BILINEAR : REF_BILINEAR2, .add_borders = TRUE, .direction = direction },
        .crop = { 13, 7, 71, 38 }, .is_region = TRUE });
  }
}
GST_END_TEST

/* ---- Batches ---- */

static TestRun *
cut_regions (const TestFrame *in, const RefRect *regions, guint count, const gchar *chain)
{
  g_autoptr (GstCaps) caps = test_frame_caps (in);
  TestRun *run = test_run_new (caps, "%s", chain);
  GstBuffer *buffer = test_frame_to_buffer (in, NULL);

  for (const RefRect *r = regions; r < regions + count; r++)
    gst_buffer_add_video_region_of_interest_meta (buffer, "it", r->x, r->y, r->width, r->height);
  test_run_push (run, buffer);
  test_run_finish (run);
  return run;
}

static TestFrame *
extract_image (const TestFrame *batch, gint index)
{
  TestFrame *image = test_frame_new_tensor (
      batch->format->name, batch->layout, batch->width, batch->height, batch->n_components, 1);

  for (gint c = 0; c < image->n_components; c++)
    memcpy (image->samples[c], test_frame_at (batch, c, 0, index * batch->height),
        test_frame_n_samples (image, c) * sizeof (gdouble));
  return image;
}

/* Checks that each image of a batch shows its region, and that unused images are zero. */
static void
assert_batches (const TestRun *run, const TestFrame *in, const RefRect *regions, guint count,
    guint batch_size, const RefScale *scale)
{
  test_run_assert_samples (run, (count + batch_size - 1) / batch_size);
  for (guint b = 0; b < run->samples->len; b++) {
    g_autoptr (TestFrame) batch = test_frame_from_sample (test_run_sample (run, b), TEST_NCHW);

    for (guint i = 0; i < batch_size; i++) {
      guint index = b * batch_size + i;
      g_autoptr (TestFrame) image = extract_image (batch, (gint) i);
      g_autofree gchar *what = g_strdup_printf ("image %u", index);
      g_autoptr (RefResult) expected =
          index < count ? ref_scale (in, regions[index], image, &(RefValues){ 0 }, scale) : NULL;

      if (expected)
        ref_result_assert (expected, image, what);
      else
        test_frame_assert_flat (image, (gdouble[4]){ 0 }, 0, what);
    }
  }
}

#define GREY_BARS .add_borders = TRUE, .constant = { 0xff808080 }
#define TO_BATCH(dimensions) \
  "vkroi border-color=0xff808080 ! other/tensors,types=float16,dimensions=" dimensions

GST_START_TEST (test_a_thousand_regions)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_suite_seed ());
  g_autoptr (TestFrame) in = test_frame_new ("NV12", 97, 61);
  RefRect regions[1000];

  test_frame_fill_random (in, 1);
  for (RefRect *r = regions; r < regions + G_N_ELEMENTS (regions); r++) {
    r->x = g_rand_int_range (rand, 0, in->width);
    r->y = g_rand_int_range (rand, 0, in->height);
    r->width = g_rand_int_range (rand, 0, in->width - r->x) + 1;
    r->height = g_rand_int_range (rand, 0, in->height - r->y) + 1;
  }
  regions[0] = (RefRect){ 96, 60, 1, 1 };

  /* The filter parameters of 300 regions are too large for one vkCmdUpdateBuffer (). */
  g_autoptr (TestRun) run = cut_regions (in, regions, 1000, TO_BATCH ("7:5:3:300"));
  assert_batches (run, in, regions, 1000, 300, &(RefScale){ REF_BILINEAR, GREY_BARS });
}
GST_END_TEST

GST_START_TEST (test_regions_are_cut_to_the_frame)
{
  static const RefRect given[] = { { 90, 50, 30, 30 }, { 97, 0, 5, 5 }, { -10, -4, 30, 20 },
    { 5, 5, 0, 9 }, { -20, 3, 20, 9 }, { 1, 2, -1, G_MAXINT }, { G_MAXINT, G_MAXINT, 9, 9 } };
  static const RefRect cut[] = { { 90, 50, 7, 11 }, { 0, 0, 20, 16 }, { 1, 2, 96, 59 } };
  g_autoptr (TestFrame) in = test_frame_new ("NV12", 97, 61);

  test_frame_fill_random (in, 2);
  g_autoptr (TestRun) run = cut_regions (in, given, G_N_ELEMENTS (given), TO_BATCH ("7:5:3:2"));
  assert_batches (run, in, cut, G_N_ELEMENTS (cut), 2, &(RefScale){ REF_BILINEAR, GREY_BARS });
}
GST_END_TEST

/* The second and fourth regions need more filter taps than one shader invocation may loop over. */
GST_START_TEST (test_huge_regions_among_small_ones)
{
  static const RefRect regions[] = { { 3, 3, 20, 30 }, { 0, 0, 1000, 900 }, { 9, 9, 400, 300 },
    { 100, 1, 890, 880 } };
  g_autoptr (TestFrame) in = test_frame_new ("GRAY8", 1000, 900);

  test_frame_fill_random (in, 3);
  g_autoptr (TestRun) run = cut_regions (in, regions, G_N_ELEMENTS (regions),
      "vkroi method=lanczos fit=fill ! other/tensors,types=float32,dimensions=3:3:1:5");
  assert_batches (run, in, regions, G_N_ELEMENTS (regions), 5, &(RefScale){ REF_LANCZOS });
}
GST_END_TEST

/* These regions' weight tables take 22 MiB. The buffer holds 16 MiB, so the batch is split. */
GST_START_TEST (test_weights_larger_than_their_buffer)
{
  g_autoptr (TestFrame) in = test_frame_new ("GRAY8", 2000, 8);
  RefRect regions[400];

  test_frame_fill_random (in, 5);
  for (gint i = 0; i < (gint) G_N_ELEMENTS (regions); i++)
    regions[i] = (RefRect){ i % 97, i % 8, 1900 - i % 89, 1 };

  g_autoptr (TestRun) run = cut_regions (in, regions, G_N_ELEMENTS (regions),
      "vkroi method=lanczos fit=fill ! other/tensors,types=float32,dimensions=512:1:1:403");
  assert_batches (run, in, regions, G_N_ELEMENTS (regions), 403, &(RefScale){ REF_LANCZOS });
}
GST_END_TEST

GST_START_TEST (test_infinity_stays_where_it_has_weight)
{
  g_autoptr (TestFrame) in = test_frame_new_tensor ("float32", TEST_NCHW, 40, 40, 1, 1);

  test_frame_fill_random (in, 4);
  *test_frame_at (in, 0, 20, 20) = INFINITY;
  for (RefMethod method = REF_BILINEAR; method <= REF_LANCZOS; method += 2) {
    job_check (&(Job){ JOB_SCALE, .frame = in, .out = "float32/nchw/1", .out_width = 11,
        .out_height = 33, .scale = { method }, .crop = { 4, 2, 33, 33 }, .is_region = TRUE });
  }
}
GST_END_TEST

static Suite *
roi_suite (void)
{
  Suite *suite = suite_create ("roi");
  TCase *tcase = test_suite_add_pixel_case (suite, "general");

  test_add_sweep (tcase, test_every_method, REF_N_METHODS, 0, 7);
  test_add_sweep (tcase, test_every_format_in_and_out, job_n_formats (), 0, 53);
  test_add (tcase, test_decoded_video_to_a_tensor, TEST_QUICK);
  test_add (tcase, test_orientations_while_scaling, TEST_FULL);
  test_add (tcase, test_a_thousand_regions, TEST_LONG);
  test_add (tcase, test_regions_are_cut_to_the_frame, TEST_QUICK);
  test_add (tcase, test_huge_regions_among_small_ones, TEST_LONG);
  test_add (tcase, test_weights_larger_than_their_buffer, TEST_LONG);
  test_add (tcase, test_infinity_stays_where_it_has_weight, TEST_LONG);
  return suite;
}

VKF_CHECK_MAIN (roi)
