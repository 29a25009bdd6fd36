/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Interlaced frames against the reference, in which each field is a picture of its own. */
#include "job.h"

#define I420 "I420/bt601/mpeg2"

GST_START_TEST (test_scaling)
{
  static const RefMethod methods[] = { REF_NEAREST, REF_BILINEAR, REF_CATROM };
  static const gint heights[][2] = { { 24, 12 }, { 12, 28 }, { 15, 9 }, { 2, 6 }, { 1, 4 },
    { 14, 10 }, { 10, 1 } };

  for (gsize m = 0; m < G_N_ELEMENTS (methods); m++) {
    for (gsize i = 0; i < 2 * G_N_ELEMENTS (heights); i++) {
      const gchar *format = i % 2 ? I420 : "RGBA";

      job_check (&(Job){ JOB_SCALE, format, format, 10, heights[i / 2][0], 14, heights[i / 2][1],
          { methods[m] }, .interlaced = TRUE });
    }
  }
}
GST_END_TEST

GST_START_TEST (test_borders)
{
  static const gchar *const pairs[][2] = { { I420, I420 }, { I420, "RGB" }, { "RGB", "NV12" } };

  for (RefPad pad = 0; pad < REF_N_PADS; pad++) {
    for (guint i = 0; i < 4 * G_N_ELEMENTS (pairs); i++) {
      const gchar *const *pair = pairs[i / 4];

      job_check (&(Job){ JOB_BORDER, pair[0], pair[1], 6, 12 + pad % 4,
          .border = { .top = i % 4, .bottom = 5, pad, .constant = { 0xff4080c0 } },
          .crop.y = (pad + test_suite_seed ()) % 3, .interlaced = TRUE, .seed = i });
    }
  }
}
GST_END_TEST

/* A crop alone moves rows as vkborderfill does, and a letterbox may begin on either field. */
GST_START_TEST (test_crops_and_bars)
{
  for (gint y = 0; y < 4; y++) {
    job_check (&(Job){
        JOB_SCALE, I420, I420, 8, 18, 8, 18 - y, { REF_CATROM }, .crop.y = y, .interlaced = TRUE });
    job_check (&(Job){ JOB_SCALE, I420, "RGB", 16, 12, 8, 8 + 2 * y,
        { REF_BILINEAR2, .add_borders = TRUE }, .interlaced = TRUE });
  }
}
GST_END_TEST

GST_START_TEST (test_further_formats)
{
  static const gchar *const formats[] = { "YUV9", "A420", "v210", "RGB8P" };

  for (guint i = 0; i < 4 * G_N_ELEMENTS (formats); i++) {
    const gchar *in = formats[i / 4], *out = formats[i / 4 % 3];
    gint height = 2 + 3 * (gint) (i % 4);

    job_check (&(Job){
        JOB_SCALE, in, out, 10, height, 14, 19 - height, { REF_BILINEAR }, .interlaced = TRUE });
  }
}
GST_END_TEST

static Suite *
fields_suite (void)
{
  Suite *suite = suite_create ("fields");
  TCase *tcase = test_suite_add_case (suite, "fields");

  tcase_add_test (tcase, test_scaling);
  tcase_add_test (tcase, test_borders);
  tcase_add_test (tcase, test_crops_and_bars);
  tcase_add_test (tcase, test_further_formats);
  return suite;
}

VKF_CHECK_MAIN (fields)
