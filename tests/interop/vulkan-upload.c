/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests our system-memory output into GStreamer's vulkanupload, which must receive buffers from its
 * own pool. */
#include "common/test-common.h"

#define TO_IMAGE "vulkanupload ! video/x-raw(memory:VulkanImage) ! vulkandownload"
#define TO_BUFFER "vulkanupload ! video/x-raw(memory:VulkanBuffer)"
#define N_FRAMES 3
/* GStreamer 1.26 knows no VkFormat for the chroma planes of I420. */
#define PLANAR (GST_CHECK_VERSION (1, 24, 0) ? "NV12" : "I420")

static const struct {
  const gchar *format, *element, *upload;
} cases[] = {
  { "NV12", "vkscale video-direction=180", TO_IMAGE },
  { "RGBA", "vkscale video-direction=180", TO_BUFFER },
  { PLANAR, "vkborderfill left=2 bottom=2", "queue ! " TO_BUFFER },
  { "NV12", "vktta tile-width=32 variants=identity ! vkttamerge", TO_BUFFER },
};

static TestRun *
run_frames (const gchar *format, const gchar *element, const gchar *upload)
{
  g_autoptr (TestFrame) frame = test_frame_new (format, 64, 32);
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  TestRun *run = test_run_new (caps, "%s ! video/x-raw,format=%s ! %s", element, format, upload);

  for (guint i = 0; i < N_FRAMES; i++) {
    GstBuffer *buffer;

    test_frame_fill_random (frame, test_suite_seed () + i);
    buffer = test_frame_to_buffer (frame, NULL);
    gst_buffer_add_video_time_code_meta_full (buffer, 30, 1, NULL, 0, 1, 2, 3, i, 0);
    test_run_push (run, buffer);
  }
  test_run_finish (run);
  test_run_assert_samples (run, N_FRAMES);
  return run;
}

GST_START_TEST (test_vulkanupload_gets_the_frames)
{
  const gchar *format = cases[__i__].format, *element = cases[__i__].element;
  g_autoptr (TestRun) direct = run_frames (format, element, "identity");
  g_autoptr (TestRun) uploaded = run_frames (format, element, cases[__i__].upload);

  for (guint i = 0; i < N_FRAMES; i++) {
    g_autoptr (TestFrame) expected =
        test_frame_from_sample (test_run_sample (direct, i), TEST_NCHW);
    g_autoptr (TestFrame) got = test_frame_new_like (expected, expected->width, expected->height);
    GstBuffer *buffer = test_run_buffer (uploaded, i);

    test_frame_read (got, buffer);
    test_frame_assert_close (got, expected, 0, uploaded->chain);
    ck_assert_uint_eq (GST_BUFFER_PTS (buffer), GST_BUFFER_PTS (test_run_buffer (direct, i)));
    if (g_str_has_suffix (uploaded->chain, TO_BUFFER))
      ck_assert_uint_eq (gst_buffer_get_video_time_code_meta (buffer)->tc.frames, i);
  }
}
GST_END_TEST

static Suite *
vulkan_upload_suite (void)
{
  Suite *suite = suite_create ("vulkan-upload");
  TCase *tcase = test_suite_add_shared_case (suite, "vulkan-upload");

  /* conda-forge builds GStreamer without its Vulkan plugin. */
  if (gst_registry_check_feature_version (gst_registry_get (), "vulkanupload", 1, 22, 0))
    test_add_loop (
        tcase, test_vulkanupload_gets_the_frames, G_N_ELEMENTS (cases), TEST_QUICK, TEST_LONG);
  else
    test_add_loop (
        tcase, test_vulkanupload_gets_the_frames, G_N_ELEMENTS (cases), TEST_UNSUPPORTED);
  return suite;
}

VKF_CHECK_MAIN (vulkan_upload)
