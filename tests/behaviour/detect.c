/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests how vkdetect treats buffers and their metas. Its boxes are tested in tests/python. */
#include "caps-strings.h"
#include "common/test-common.h"
#include "common/test-model.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define ROI_API GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE

static TestRun *
new_detector (const TestModel *model, const gchar *rest)
{
  g_autofree gchar *chain =
      g_strdup_printf ("vkdetect model=%s size=%d %s", model->path, TEST_DETECTOR_SIZE, rest);

  return test_run_new_sync (chain, VIDEO (RGBx, 64, 64), NULL);
}

static GstBuffer *
new_flat_frame (TestRun *run, guint8 level)
{
  GstBuffer *frame = test_run_new_input_buffer (run);

  gst_buffer_memset (frame, 0, level, gst_buffer_get_size (frame));
  return frame;
}

static void
assert_box (GstBuffer *frame, gint id, const gchar *expected)
{
  const GstVideoRegionOfInterestMeta *roi =
      gst_buffer_get_video_region_of_interest_meta_id (frame, id);
  g_autofree gchar *text = NULL;

  ck_assert_ptr_ne (roi, NULL);
  text = g_strdup_printf (
      "%s %ux%u+%u+%u", g_quark_to_string (roi->roi_type), roi->w, roi->h, roi->x, roi->y);
  ck_assert_str_eq (text, expected);
}

GST_START_TEST (test_boxes_follow_frames_caps_and_properties)
{
  g_autoptr (TestModel) model = test_model_new_detector ();
  g_autoptr (TestRun) run = new_detector (model, "");
  g_autoptr (GstBuffer) black = test_run_process (run, new_flat_frame (run, 0));
  g_autoptr (GstBuffer) white = test_run_process (run, new_flat_frame (run, 255));
  g_autoptr (GstBuffer) small = NULL, rejected = NULL;

  assert_box (black, 0, "3 8x8+8+8");
  assert_box (white, 0, "3 40x40+8+8");
  test_run_set_input (run, VIDEO (GRAY8, 16, 16));
  small = test_run_process (run, new_flat_frame (run, 255));
  assert_box (small, 0, "3 10x10+2+2");
  test_run_set_properties (run, "threshold=0.8");
  rejected = test_run_process (run, new_flat_frame (run, 255));
  ck_assert_uint_eq (gst_buffer_get_n_meta (rejected, ROI_API), 0);
}
GST_END_TEST

/* A tee gives the same buffer to each of its branches. */
GST_START_TEST (test_a_shared_buffer_keeps_its_own_metas)
{
  g_autoptr (TestModel) model = test_model_new_detector ();
  g_autoptr (TestRun) run = new_detector (model, "");
  g_autoptr (GstBuffer) frame = new_flat_frame (run, 0), result = NULL;

  gst_buffer_add_video_region_of_interest_meta (frame, "earlier", 1, 2, 3, 4)->id = 7;
  result = test_run_process (run, gst_buffer_ref (frame));
  ck_assert_uint_eq (gst_buffer_get_n_meta (frame, ROI_API), 1);
  ck_assert_ptr_eq (gst_buffer_peek_memory (result, 0), gst_buffer_peek_memory (frame, 0));
  assert_box (result, 7, "earlier 3x4+1+2");
  assert_box (result, 8, "3 8x8+8+8");
}
GST_END_TEST

GST_START_TEST (test_the_model_sees_what_the_crop_meta_selects)
{
  g_autoptr (TestModel) model = test_model_new_detector ();
  g_autoptr (TestRun) run = new_detector (model, "");
  g_autoptr (GstBuffer) frame = new_flat_frame (run, 0);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (frame);
  const gsize half = gst_buffer_get_size (frame) / 2;

  gst_buffer_memset (frame, half, 255, half);
  crop->x = 10;
  crop->y = crop->width = crop->height = 32;
  frame = test_run_process (run, frame);
  assert_box (frame, 0, "3 20x20+14+36");
}
GST_END_TEST

GST_START_TEST (test_vkroi_crops_each_detection_once)
{
  static const gchar *const rests[] = { "! vkroi",
    "! vkscale ! video/x-raw,width=51,height=37 ! vkroi" };
  g_autoptr (TestModel) model = test_model_new_detector ();
  g_autoptr (TestRun) run = new_detector (model, rests[__i__]);

  test_run_push (run, new_flat_frame (run, 255));
  ck_assert_uint_eq (gst_harness_buffers_in_queue (run->harness), 1);
}
GST_END_TEST

#ifdef HAVE_ANALYTICS
GST_START_TEST (test_analytics_detection)
{
  g_autoptr (TestModel) model = test_model_new_detector ();
  g_autoptr (TestRun) run = new_detector (model, "");
  g_autoptr (GstBuffer) frame = test_run_process (run, new_flat_frame (run, 255));
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (frame);
  GstAnalyticsODMtd detection;
  GstVideoRectangle box;
  gfloat confidence;

  ck_assert_uint_eq (gst_analytics_relation_get_length (meta), 1);
  fail_unless (gst_analytics_relation_meta_get_od_mtd (meta, 0, &detection));
  gst_analytics_od_mtd_get_location (&detection, &box.x, &box.y, &box.w, &box.h, &confidence);
  fail_unless (box.x == 8 && box.y == 8 && box.w == 40 && box.h == 40 && confidence == 0.75F);
  ck_assert_str_eq (g_quark_to_string (gst_analytics_od_mtd_get_obj_type (&detection)), "3");
}
GST_END_TEST
#endif

static Suite *
detect_suite (void)
{
  Suite *suite = suite_create ("detect");
  TCase *tcase = test_suite_add_shared_case (suite, "general");

  test_add (tcase, test_boxes_follow_frames_caps_and_properties, TEST_QUICK);
  test_add (tcase, test_a_shared_buffer_keeps_its_own_metas, TEST_QUICK);
  test_add (tcase, test_the_model_sees_what_the_crop_meta_selects, TEST_QUICK);
  test_add_sweep (tcase, test_vkroi_crops_each_detection_once, 2, 1, 2);
#ifdef HAVE_ANALYTICS
  test_add (tcase, test_analytics_detection, TEST_QUICK);
#else
  test_add_unsupported (tcase, "test_analytics_detection");
#endif
  return suite;
}

VKF_CHECK_MAIN (detect)
