/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Every video format is read as GStreamer unpacks it, and written as GStreamer packs it.
 *
 * The tests' frames go through those very functions, and every byte of an output is compared with
 * what they pack. The other side has 16 bits, in which no two numbers of a format are alike. */
#include "job.h"

/* The first fills every format's last group of pixels; the others end within it in every way. */
static const gint sizes[][2] = { { 48, 4 }, { 1, 1 }, { 14, 3 }, { 27, 6 }, { 16, 9 }, { 137, 5 } };

static const gchar *
widest_of_its_family (const gchar *format)
{
  return test_format_get (format)->family == TEST_FAMILY_YUV ? "AYUV64" : "ARGB64";
}

static void
check_sizes (const gchar *in, const gchar *out)
{
  for (guint s = 0; s < G_N_ELEMENTS (sizes); s++) {
    job_check (&(Job){ JOB_SCALE, in, out, sizes[s][0], sizes[s][1], sizes[s][0], sizes[s][1],
        { REF_NEAREST }, .padded_rows = s % 2, .seed = test_suite_seed () + s });
  }
}

GST_START_TEST (test_every_format_is_read)
{
  const gchar *const *formats = test_video_formats ();

  for (guint i = 0; formats[i]; i++) {
    if (test_suite_takes (i, 2))
      check_sizes (formats[i], widest_of_its_family (formats[i]));
  }
  check_sizes ("RGB8P", "ARGB64");
}
GST_END_TEST

GST_START_TEST (test_every_format_is_written)
{
  const gchar *const *formats = test_video_formats ();

  /* A thinned run writes the formats that it does not read. */
  for (guint i = 0; formats[i]; i++) {
    if (test_suite_takes (i + 1, 2))
      check_sizes (widest_of_its_family (formats[i]), formats[i]);
  }
}
GST_END_TEST

static Suite *
packing_suite (void)
{
  Suite *suite = suite_create ("packing");
  TCase *tcase = test_suite_add_case (suite, "general");

  tcase_add_test (tcase, test_every_format_is_read);
  tcase_add_test (tcase, test_every_format_is_written);
  return suite;
}

VKF_CHECK_MAIN (packing)
