/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests memory:VulkanImage next to GStreamer's Vulkan elements, and with images as Vulkan's video
 * decoders and encoders have them. */
#include "cases.h"
#include "common/test-model.h"
#include "vulkan-frames.h"

#define TRANSFERS (VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)
#define NV12_IMAGE VK_FORMAT_G8_B8R8_2PLANE_420_UNORM
#define SIZE "width=100,height=34"

const TestMemory test_memory = {
  .nick = "vulkan",
  .feature = "memory:VulkanImage",
  .upload = "vulkanupload",
  .download = "vulkandownload ! video/x-raw",
  .work = "identity",
  .traits = "",
  .input_route = ON_DEVICE,
  .output_route = ON_DEVICE,
  .formats = "RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR AYUV YUY2 UYVY NV12 NV21",
  /* vulkanupload and vulkandownload take a plane's width in bytes for its stride. */
  .upload_width_multiple = 4,
  .needs_common_context = TRUE,
  .read_back = vulkan_frame_read,
};

/* vulkancolorconvert must give the same result when we share images with it as when the frames go
 * through vulkandownload and vulkanupload. */
GST_START_TEST (test_vulkancolorconvert)
{
  static const gchar *const formats[] = { "NV12", "BGRA" };
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 64, 44), got = NULL, expected = NULL;

  test_memory_begin (NULL);
  expected = test_process (frame, "%s",
      test_memory_expand ("{up} ! vulkancolorconvert ! {memory},format=%s ! {down} ! vkscale ! "
                          "video/x-raw," SIZE
                          " ! {up} ! vulkancolorconvert ! {memory},format=RGBA ! {down}",
          formats[__i__]));
  routes_assert ("input", ON_DEVICE, 0);
  got = test_process (frame, "%s",
      test_memory_expand ("{up} ! vulkancolorconvert ! {memory},format=%s ! vkscale ! {memory},"
                          "format=%s," SIZE " ! vulkancolorconvert ! {memory},format=RGBA ! {down}",
          formats[__i__], formats[__i__]));
  test_frame_assert_close (got, expected, 0, formats[__i__]);
  routes_assert ("input", ON_DEVICE, 1);
  routes_assert ("output", ON_DEVICE, 1);
}
GST_END_TEST

/* ---- Which device an element uses ---- */

/* Our elements must stay on one device among themselves, and a model on the plugin's own. */
GST_START_TEST (test_adopts_or_shares)
{
  static const struct {
    const gchar *chain;
    gint n_adoptions;
  } cases[] = {
    { "vkscale video-direction=180", 1 },
    { "vkscale video-direction=180 device-index=0", 0 },
    { "vkscale video-direction=180 ! queue ! vkborderfill left=4", 0 },
    { "vkupscale model=%s", 0 },
    { "vkborderfill left=4 ! vkupscale model=%s", 0 },
  };
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 16, 12), got = NULL, expected = NULL;
  g_autoptr (GString) chain = g_string_new (cases[__i__].chain);
  const gint *n_adoptions = test_suite_count_log_lines ("switching to the peer's device");

  test_memory_begin (NULL);
  gst_debug_set_threshold_for_name ("vkfilters", GST_LEVEL_INFO);
  g_string_replace (chain, "%s", model->path, 0);
  expected = test_process (frame, "%s", chain->str);
  got = test_process (frame, "%s", test_memory_expand ("{up} ! %s ! {down}", chain->str));
  test_frame_assert_close (got, expected, 0, chain->str);
  routes_assert ("input", ON_DEVICE, 1);
  routes_assert ("output", ON_DEVICE, 1);
  ck_assert_int_eq (*n_adoptions, cases[__i__].n_adoptions);
}
GST_END_TEST

/* The common cases adopt the peer's device. With a device-index, the two devices share buffers. */
GST_START_TEST (test_numbered_frames_on_two_devices)
{
  test_memory_begin (NULL);
  run_numbered (500, 60, "device-index=0");
  routes_assert ("input", ON_DEVICE, 500);
  routes_assert ("output", ON_DEVICE, 500);
}
GST_END_TEST

static GstPadProbeReturn
answer_with_device (GstPad *pad, GstPadProbeInfo *probe, gpointer device)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (probe);

  return GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT &&
          gst_vulkan_device_handle_context_query (GST_PAD_PARENT (pad), query, device)
      ? GST_PAD_PROBE_HANDLED
      : GST_PAD_PROBE_OK;
}

/* Returns the ID of the probe that answers for the source. */
static gulong
put_source_on (TestRun *run, GstVulkanDevice *device)
{
  return gst_pad_add_probe (test_run_pad (run, "src", "src"), GST_PAD_PROBE_TYPE_QUERY_UPSTREAM,
      answer_with_device, device, NULL);
}

/* Returns a run of `chain` that takes Vulkan images like `frame`. Its source is on `device`, or
 * names no device if that is NULL. */
static TestRun *
new_run_on (GstVulkanDevice *device, const TestFrame *frame, const gchar *chain)
{
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  TestRun *run;

  gst_caps_set_features_simple (caps, gst_caps_features_from_string (test_memory.feature));
  run = test_run_new (caps, "%s", test_memory_expand ("%s", chain));
  if (device)
    put_source_on (run, device);
  return run;
}

/* An application's device cannot import memory. An image filter adopts it, and a model cannot. */
GST_START_TEST (test_device_of_the_application)
{
  static const struct {
    const gchar *chain, *route;
  } cases[] = {
    { "vkscale video-direction=180", ON_DEVICE },
    { "vkscale video-direction=180 ! vkborderfill left=3", ON_DEVICE },
    { "vkupscale model=%s", THROUGH_HOST },
  };
  g_autoptr (TestModel) model = test_model_new (3, 2, 1, NULL);
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 19, 13);
  g_autoptr (GString) chain = g_string_new (cases[__i__].chain);
  g_autoptr (GPtrArray) expected =
      g_ptr_array_new_with_free_func ((GDestroyNotify) test_frame_free);
  g_autoptr (GstVulkanDevice) device = NULL;
  g_autoptr (TestRun) run = NULL;
  GstBuffer *inputs[3];

  test_memory_begin (NULL);
  device = vulkan_device_open ();
  g_string_replace (chain, "%s", model->path, 0);
  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
    test_frame_fill_random (frame, test_suite_seed () + i);
    g_ptr_array_add (expected, test_process (frame, "%s", chain->str));
    inputs[i] = vulkan_image_new (device, VK_FORMAT_R8G8B8A8_UNORM, 19, 13, TRANSFERS);
    vulkan_frame_write (inputs[i], frame);
  }
  run = new_run_on (device, frame, test_memory_expand ("%s ! {memory}", chain->str));
  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++)
    test_run_push (run, inputs[i]);
  test_run_finish (run);

  test_run_assert_samples (run, expected->len);
  for (guint i = 0; i < expected->len; i++) {
    GstBuffer *output = test_run_buffer (run, i);

    fail_unless (((GstVulkanImageMemory *) gst_buffer_peek_memory (output, 0))->device == device);
    assert_buffer_shows (output, expected->pdata[i], chain->str);
  }
  routes_assert ("input", cases[__i__].route, (gint) expected->len);
  routes_assert ("output", cases[__i__].route, (gint) expected->len);
}
GST_END_TEST

/* A peer may drop its device in READY, and come back with another. */
GST_START_TEST (test_restart_on_another_device)
{
  const gchar *element = "vkscale video-direction=180";
  g_autoptr (TestFrame) frame = random_frame ("RGBA", 19, 13), expected = NULL;
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (NULL);
  expected = test_process (frame, "%s", element);
  run = new_run_on (NULL, frame, test_memory_expand ("%s ! {memory}", element));
  for (gint i = 0; i < 3; i++) {
    g_autoptr (GstVulkanDevice) device = vulkan_device_open ();
    const gulong probe = put_source_on (run, device);
    GstBuffer *input = vulkan_image_new (device, VK_FORMAT_R8G8B8A8_UNORM, 19, 13, TRANSFERS);
    GstBuffer *output;

    vulkan_frame_write (input, frame);
    test_run_push (run, input);
    test_run_finish (run);
    test_run_assert_samples (run, 1);
    output = test_run_buffer (run, 0);
    fail_unless (((GstVulkanImageMemory *) gst_buffer_peek_memory (output, 0))->device == device);
    assert_buffer_shows (output, expected, element);
    gst_pad_remove_probe (test_run_pad (run, "src", "src"), probe);
    test_run_reset (run);
  }
  routes_assert ("input", ON_DEVICE, 3);
  routes_assert ("output", ON_DEVICE, 3);
}
GST_END_TEST

/* ---- Decoders and encoders ---- */

/* A decoder's frame is one multi-planar image of the coded size. The decoder goes on using it as a
 * reference picture, starting from the layout and the semaphore value that its memory records. */
GST_START_TEST (test_image_of_a_decoder)
{
  static const struct {
    const gchar *name;
    VkFormat format;
  } formats[] = { { "NV12", NV12_IMAGE }, { "I420", VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM },
    { "P010_10LE", VK_FORMAT_G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16 } };
  const gchar *chain = "vkscale ! video/x-raw," SIZE;
  g_autoptr (TestFrame) frame = random_frame (formats[__i__].name, 66, 38), expected = NULL;
  g_autoptr (GstVulkanDevice) device = NULL;
  g_autoptr (GstBuffer) image = NULL;
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (NULL);
  expected = test_process (frame, "%s", chain);
  device = vulkan_device_open ();
  image = vulkan_image_new (device, formats[__i__].format, 80, 48, TRANSFERS);
  vulkan_frame_write (image, frame);
  run = new_run_on (device, frame, chain);
  test_run_push (run, gst_buffer_ref (image));
  test_run_finish (run);
  test_run_assert_samples (run, 1);
  assert_buffer_shows (test_run_buffer (run, 0), expected, chain);
  routes_assert ("input", ON_DEVICE, 1);
  assert_buffer_shows (image, frame, "the input afterwards");
}
GST_END_TEST

GST_START_TEST (test_image_does_not_fit_its_caps)
{
  static const struct {
    VkFormat format;
    guint width;
    VkImageUsageFlags usage;
    const gchar *text;
  } cases[] = {
    { NV12_IMAGE, 62, TRANSFERS, "too small for plane 0 of NV12" },
    { VK_FORMAT_R8G8B8A8_UNORM, 64, TRANSFERS, "cannot hold the planes of NV12" },
    { NV12_IMAGE, 64, VK_IMAGE_USAGE_SAMPLED_BIT, "lacks VK_IMAGE_USAGE_TRANSFER_SRC_BIT" },
  };
  g_autoptr (TestFrame) frame = test_frame_new ("NV12", 64, 32);
  g_autoptr (GstVulkanDevice) device = NULL;
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (NULL);
  device = vulkan_device_open ();
  run = new_run_on (device, frame, "vkscale ! video/x-raw");
  test_run_push (run,
      vulkan_image_new (device, cases[__i__].format, cases[__i__].width, 64, cases[__i__].usage));
  test_run_finish (run);
  test_run_assert_one_error (run, cases[__i__].text);
}
GST_END_TEST

/* The pool of an encoder makes multi-planar images of the coded size. GstVulkanImageBufferPool does
 * that only for a video profile, which lavapipe does not have. */
typedef GstVulkanImageBufferPool EncoderPool;
typedef GstVulkanImageBufferPoolClass EncoderPoolClass;

GType encoder_pool_get_type (void);
G_DEFINE_TYPE (EncoderPool, encoder_pool, GST_TYPE_VULKAN_IMAGE_BUFFER_POOL)

static GstFlowReturn
alloc_coded_image (GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  *buffer = vulkan_image_new (((EncoderPool *) pool)->device, NV12_IMAGE, 112, 48, TRANSFERS);
  return GST_FLOW_OK;
}

static void
encoder_pool_class_init (EncoderPoolClass *klass)
{
  GST_BUFFER_POOL_CLASS (klass)->alloc_buffer = alloc_coded_image;
}

static void
encoder_pool_init (EncoderPool *self)
{
}

static GstPadProbeReturn
answer_as_encoder (GstPad *pad, GstPadProbeInfo *probe, gpointer device)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (probe);
  g_autoptr (GstBufferPool) pool = NULL;
  GstStructure *config;
  GstCaps *caps;

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return answer_with_device (pad, probe, device);
  pool = gst_object_ref_sink (g_object_new (encoder_pool_get_type (), NULL));
  ((EncoderPool *) pool)->device = gst_object_ref (device);
  config = gst_buffer_pool_get_config (pool);
  gst_query_parse_allocation (query, &caps, NULL);
  gst_buffer_pool_config_set_params (config, caps, 1, 0, 0);
  gst_structure_set (config, "usage", G_TYPE_UINT, VK_IMAGE_USAGE_TRANSFER_DST_BIT, NULL);
  fail_unless (gst_buffer_pool_set_config (pool, config));
  gst_query_add_allocation_pool (query, pool, 1, 2, 0);
  return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST (test_pool_of_an_encoder)
{
  static const gchar *const chains[] = { "vkscale",
    "vkscale ! video/x-raw," SIZE " ! vktta variants=identity ! vkttamerge" };
  g_autoptr (TestFrame) frame = random_frame ("NV12", 66, 38), expected = NULL;
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  g_autoptr (GstVulkanDevice) device = NULL;
  g_autoptr (TestRun) run = NULL;
  GstBuffer *output;

  test_memory_begin (NULL);
  expected = test_process (frame, "%s ! video/x-raw," SIZE, chains[__i__]);
  device = vulkan_device_open ();
  run = test_run_new (caps, "%s", test_memory_expand ("%s ! {memory}," SIZE, chains[__i__]));
  gst_pad_add_probe (test_run_pad (run, "sink", "sink"), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
      answer_as_encoder, device, NULL);
  test_run_push (run, test_frame_to_buffer (frame, NULL));
  test_run_finish (run);

  test_run_assert_samples (run, 1);
  output = test_run_buffer (run, 0);
  ck_assert_int_eq (gst_buffer_n_memory (output), 1);
  ck_assert_int_eq (gst_vulkan_image_memory_get_width (
                        (GstVulkanImageMemory *) gst_buffer_peek_memory (output, 0)),
      112);
  assert_buffer_shows (output, expected, run->chain);
  routes_assert ("output", ON_DEVICE, 1);
}
GST_END_TEST

static Suite *
vulkan_image_suite (void)
{
  Suite *suite = suite_create ("vulkan-image");
  TCase *tcase = test_memory_add_case (suite, "vulkan-image");

  vkf_test_layer_keep_semaphores ();
  test_add_loop (tcase, test_vulkancolorconvert, 2, TEST_QUICK, TEST_LONG);
  test_add_loop (tcase, test_adopts_or_shares, 5, TEST_QUICK, TEST_LONG);
  test_add (tcase, test_numbered_frames_on_two_devices, TEST_LONG);
  test_add_loop (tcase, test_device_of_the_application, 3, TEST_LONG);
  test_add (tcase, test_restart_on_another_device, TEST_LONG);
  test_add_loop (tcase, test_image_of_a_decoder, 3, TEST_QUICK, TEST_LONG);
  test_add_loop (tcase, test_image_does_not_fit_its_caps, 3, TEST_LONG);
  test_add_loop (tcase, test_pool_of_an_encoder, 2, TEST_QUICK, TEST_LONG);
  add_picture_cases (suite);
  add_stream_cases (suite);
  add_negotiation_cases (suite);
  return suite;
}

VKF_CHECK_MAIN (vulkan_image)
