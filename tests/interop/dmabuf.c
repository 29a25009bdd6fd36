/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests memory:DMABuf on the driver that the test layer emulates. */
#define _GNU_SOURCE
#include "cases.h"
#include "dmabuf-upload.h"

#include <gst/allocators/allocators.h>
#include <poll.h>
#include <unistd.h>

#define HAS_MODIFIERS GST_CHECK_VERSION (1, 24, 0)
#define TILED "0x0100000000000001"
#define SCALE "vkscale {on} ! video/x-raw,width=101,height=33"

const TestMemory test_memory = {
  .nick = "dmabuf",
  .feature = "memory:DMABuf",
  .upload = "dmabufupload",
  .download = "identity",
  .work = "identity",
  .traits = "dma-buf+",
  .input_route = SHARED,
  .output_route = SHARED,
  .formats = "RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR RGB BGR Y444 Y42B YUY2 UYVY NV12 NV21 I420 "
             "YV12 P010_10LE NV16 Y210 Y410 RGB16",
};

/* A memfd has no dma-buf fences. To emulate them, this hook runs whenever poll () waits on one
 * fd. */
static void (*on_wait) (gint fd, gshort events);

/* Overrides poll (). It has another name in C, because glibc declares `fds` as write-only, and this
 * function reads it. */
int poll_with_hook (struct pollfd *fds, nfds_t count, int timeout) __asm__("poll");

int
poll_with_hook (struct pollfd *fds, nfds_t count, int timeout)
{
  const struct timespec time = { timeout / 1000, timeout % 1000 * 1000000L };
  void (*function) (gint, gshort) = g_atomic_pointer_get (&on_wait);

  if (function && count == 1)
    function (fds->fd, fds->events);
  return ppoll (fds, count, timeout < 0 ? NULL : &time, NULL);
}

static TestRun *
run_frames (const TestFrame *frame, const gchar *chain)
{
  g_autoptr (GstCaps) caps = test_frame_caps (frame);
  TestRun *run = test_run_new (caps, "%s", test_memory_expand ("%s", chain));

  for (gint i = 0; i < 30; i++)
    test_run_push (run, test_frame_to_buffer (frame, NULL));
  test_run_finish (run);
  return run;
}

static void
assert_scales (const gchar *format, const gchar *route)
{
  g_autoptr (TestFrame) frame = random_frame (format, 301, 45);
  g_autoptr (TestFrame) expected = test_process (frame, "%s", test_memory_expand (SCALE));
  g_autoptr (TestRun) run = NULL;

  routes_reset ();
  run = run_frames (frame, "{up} ! " SCALE);
  test_run_assert_samples (run, 30);
  assert_buffer_shows (test_run_buffer (run, 29), expected, format);
  routes_assert ("input", route, 30);
}

GST_START_TEST (test_layouts)
{
  static const gchar *const formats[] = { "NV12", "I420", "P010_10LE", "RGBA", "YUY2" };
  static const struct {
    DmabufStyle style;
    const gchar *route;
    guint n_formats;
  } cases[] = {
    { { .has_memory_per_plane = TRUE }, ON_DEVICE, 3 },
    { { .extra_stride = 2 }, THROUGH_HOST, 4 },
    { { VKF_TEST_MODIFIER_TILED }, ON_DEVICE, 5 },
    { { VKF_TEST_MODIFIER_TILED, TRUE }, ON_DEVICE, 3 },
    { { VKF_TEST_MODIFIER_TILED, .extra_stride = 2 * VKF_TEST_TILE_BYTES }, ON_DEVICE, 5 },
  };

  test_memory_begin (__i__ % 2 ? "discrete" : NULL);
  dmabuf_style = cases[__i__].style;
  for (guint i = 0; i < cases[__i__].n_formats; i++)
    assert_scales (formats[i], cases[__i__].route);
  ck_assert_int_eq (vkf_test_layer_counts ().live_imports, 0);
}
GST_END_TEST

/* Each dma-buf must be imported once. Upstream's pool has a buffer for each GPU job in flight, plus
 * one. */
GST_START_TEST (test_imports_are_kept_and_given_back)
{
  VkfTestLayerCounts counts;

  test_memory_begin (NULL);
  assert_scales ("NV12", SHARED);
  counts = vkf_test_layer_counts ();
  ck_assert_int_le (vkf_test_layer_count_calls ("import"), 6);
  ck_assert_int_eq (counts.taken_dmabufs, 30);
  ck_assert_int_eq (counts.returned_dmabufs, 30);
}
GST_END_TEST

GST_START_TEST (test_import_fails)
{
  static const gchar *const calls[] = { "import", "vkGetMemoryFdPropertiesKHR", "vkCreateImage",
    "vkBindImageMemory" };

  test_memory_begin_with_faults (NULL);
  dmabuf_style.has_memory_per_plane = __i__ >= 2;
  vkf_test_layer_fail (calls[__i__], 1, G_MAXUINT, VK_ERROR_OUT_OF_DEVICE_MEMORY);
  assert_scales ("NV12", THROUGH_HOST);
  ck_assert_int_eq (vkf_test_layer_count_calls (calls[__i__]), 1);
}
GST_END_TEST

static void
assert_one_error (const gchar *chain, const gchar *text)
{
  g_autoptr (TestFrame) frame = random_frame ("NV12", 64, 48);
  g_autoptr (TestRun) run = run_frames (frame, chain);
  guint n_ours = 0;

  test_run_assert_error (run, text);
  ck_assert_int_eq (run->samples->len, 0);
  for (guint i = 0; i < run->errors->len; i++)
    n_ours += g_str_has_prefix (GST_MESSAGE_SRC_NAME (run->errors->pdata[i]), "vk");
  ck_assert_int_eq (n_ours, 1);
}

GST_START_TEST (test_export_fails)
{
  test_memory_begin_with_faults (NULL);
  vkf_test_layer_fail ("vkGetMemoryFdKHR", 1, G_MAXUINT, VK_ERROR_TOO_MANY_OBJECTS);
  assert_one_error ("vkscale {on} ! {memory}", "Cannot make the output in memory:DMABuf");
}
GST_END_TEST

/* There is no fallback to a CPU copy here, because mapping the dma-buf would give tiled bytes. */
GST_START_TEST (test_tiled_import_fails)
{
  test_memory_begin_with_faults (NULL);
  dmabuf_style.modifier = VKF_TEST_MODIFIER_TILED;
  vkf_test_layer_fail ("import", 1, G_MAXUINT, VK_ERROR_INVALID_EXTERNAL_HANDLE);
  assert_one_error ("{up} ! " SCALE, "Cannot read a tiled dma-buf");
}
GST_END_TEST

/* Returns the planes of a frame with VKF_TEST_MODIFIER_TILED, as linear rows at the same offsets.
 */
static GstBuffer *
undo_tiling (GstBuffer *tiled, const TestFrame *frame)
{
  GstVideoMeta *meta = gst_buffer_get_video_meta (tiled);
  GstBuffer *linear = gst_buffer_new_allocate (NULL, gst_buffer_get_size (tiled), NULL);
  GstMapInfo map;

  fail_unless (gst_buffer_map (tiled, &map, GST_MAP_READ));
  for (guint p = 0; p < meta->n_planes; p++) {
    gsize stride = (gsize) meta->stride[p];

    for (gsize y = 0; y < (gsize) test_frame_plane_height (frame, p); y++)
      for (gsize x = 0; x < stride; x += VKF_TEST_TILE_BYTES)
        gst_buffer_fill (linear, meta->offset[p] + y * stride + x,
            map.data + meta->offset[p] + vkf_test_tiled_offset (stride, x, y), VKF_TEST_TILE_BYTES);
  }
  gst_buffer_unmap (tiled, &map);
  gst_buffer_add_video_meta_full (linear, meta->flags, meta->format, meta->width, meta->height,
      meta->n_planes, meta->offset, meta->stride);
  return linear;
}

/* Intel's VA encoders offer only a tiled modifier. */
GST_START_TEST (test_tiled_output)
{
  static const gchar *const formats[][2] = { { "NV12", "NV12" }, { "P010_10LE", "P010" },
    { "I420", "YU12" }, { "BGRA", "AR24" }, { "YUY2", "YUYV" } };
  g_autoptr (TestFrame) frame = random_frame (formats[__i__][0], 67, 45), expected = NULL;
  g_autoptr (GstBuffer) linear = NULL;
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (__i__ % 2 ? "discrete" : NULL);
  expected = test_process (frame, "vkscale ! video/x-raw,width=601,height=33");
  run = run_frames (frame,
      test_memory_expand ("vkscale {on} ! {memory},drm-format=%s:" TILED ",width=601,height=33",
          formats[__i__][1]));
  test_run_assert_samples (run, 30);
  linear = undo_tiling (test_run_buffer (run, 29), expected);
  assert_buffer_shows (linear, expected, run->chain);
  ck_assert_int_eq (gst_buffer_n_memory (test_run_buffer (run, 29)), 1);
  routes_assert ("output", ON_DEVICE, 30);
}
GST_END_TEST

GST_START_TEST (test_tiled_input_passes_to_the_same_modifier)
{
  g_autoptr (TestFrame) frame = random_frame ("NV12", 64, 48);
  g_autoptr (GstBuffer) linear = NULL;
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (NULL);
  dmabuf_style.modifier = VKF_TEST_MODIFIER_TILED;
  run = run_frames (frame, "{up} ! vkscale {on} ! {memory},drm-format=NV12:" TILED);
  linear = undo_tiling (test_run_buffer (run, 0), frame);
  assert_buffer_shows (linear, frame, "passed");
  ck_assert_int_eq (vkf_test_layer_count_calls ("vkQueueSubmit"), 0);
}
GST_END_TEST

/* Linear output needs no copy, so it is preferred wherever downstream takes it. */
GST_START_TEST (test_tiled_input_is_not_passed_on)
{
  g_autoptr (TestFrame) frame = random_frame ("NV12", 64, 48);
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (NULL);
  dmabuf_style.modifier = VKF_TEST_MODIFIER_TILED;
  run = run_frames (frame, "{up} ! vkscale {on} ! {memory},drm-format={NV12:" TILED ",NV12}");
  assert_buffer_shows (test_run_buffer (run, 0), frame, "rows");
}
GST_END_TEST

GST_START_TEST (test_modifiers_are_the_devices)
{
  g_autoptr (TestRun) run = NULL;

  test_memory_begin (NULL);
  run = test_run_new_sync (test_memory_expand ("vkscale {on}"), NULL, NULL);
  for (guint modifier = 1; modifier <= 4; modifier++) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (test_memory_expand (
        "{memory},format=DMA_DRM,drm-format=NV12:0x010000000000000%u", modifier));
    g_autoptr (GstCaps) taken = gst_pad_peer_query_caps (run->harness->srcpad, caps);
    g_autoptr (GstCaps) given = gst_pad_peer_query_caps (run->harness->sinkpad, caps);

    ck_assert_int_eq (!gst_caps_is_empty (taken), modifier == 1);
    ck_assert_int_eq (!gst_caps_is_empty (given), modifier == 1);
  }
}
GST_END_TEST

GST_START_TEST (test_off_by_default)
{
  g_autoptr (TestRun) run = NULL;
  g_autoptr (GstCaps) caps = NULL;

  test_memory_begin (NULL);
  run = test_run_new_sync ("vkscale", NULL, NULL);
  caps = gst_pad_peer_query_caps (run->harness->srcpad, NULL);
  fail_if (caps_have_feature (caps, test_memory.feature));
}
GST_END_TEST

static GstBuffer *unfinished;
static gint n_write_waits;

static void
finish_writing (gint fd, gshort events)
{
  const guint8 white = 0xff;
  GstMemory *memory = gst_buffer_peek_memory (unfinished, 0);

  if (fd == gst_dmabuf_memory_get_fd (memory) && events == POLLIN)
    ck_assert_int_eq (pwrite (fd, &white, 1, (off_t) memory->offset), 1);
  if (events == POLLOUT)
    g_atomic_int_inc (&n_write_waits);
}

GST_START_TEST (test_waits_for_fences)
{
  g_autoptr (TestFrame) frame = test_frame_new ("RGBA", 8, 8);
  g_autoptr (TestRun) run = NULL;
  g_autoptr (GstSample) sample = NULL;
  g_autoptr (GstBuffer) output = NULL;
  guint8 first;

  test_memory_begin (NULL);
  sample = test_memory_upload (frame);
  unfinished = gst_sample_get_buffer (sample);
  run = test_run_new_sync (test_memory_expand ("vkborderfill {on} right=2"), NULL, NULL);
  gst_harness_set_sink_caps_str (run->harness, test_memory_expand ("{memory}"));
  gst_harness_set_src_caps (run->harness, gst_caps_ref (gst_sample_get_caps (sample)));
  g_atomic_pointer_set (&on_wait, finish_writing);
  output = gst_harness_push_and_pull (run->harness, gst_buffer_ref (unfinished));
  g_atomic_pointer_set (&on_wait, NULL);

  gst_buffer_extract (output, 0, &first, 1);
  ck_assert_int_eq (first, 0xff);
  ck_assert_int_eq (n_write_waits, 1);
  ck_assert_int_eq (gst_buffer_get_video_meta (output)->stride[0] % 256, 0);
}
GST_END_TEST

GST_START_TEST (test_file_is_too_short)
{
  g_autoptr (TestFrame) frame = test_frame_new ("RGBA", 64, 64);
  g_autoptr (GstSample) sample = NULL;
  g_autoptr (TestRun) run = NULL;
  GstBuffer *buffer;

  test_memory_begin (NULL);
  sample = test_memory_upload (frame);
  buffer = gst_sample_get_buffer (sample);
  fail_if (ftruncate (gst_dmabuf_memory_get_fd (gst_buffer_peek_memory (buffer, 0)), 8192));
  run = test_run_new (gst_sample_get_caps (sample), "%s", test_memory_expand (SCALE));
  test_run_push (run, gst_buffer_ref (buffer));
  test_run_finish (run);
  test_run_assert_error (run, "smaller than its GstMemory says");
}
GST_END_TEST

static Suite *
dmabuf_suite (void)
{
  Suite *suite = suite_create ("dmabuf");
  const TestSet with_modifiers = HAS_MODIFIERS ? TEST_LONG : TEST_UNSUPPORTED;
  TCase *tcase = test_memory_add_case (suite, "dmabuf");

  dmabuf_upload_register ();
  test_add_loop (tcase, test_layouts, 5, TEST_LONG, TEST_LONG, with_modifiers);
  test_add (tcase, test_imports_are_kept_and_given_back, TEST_QUICK);
  test_add_loop (tcase, test_import_fails, 4, TEST_LONG);
  test_add (tcase, test_export_fails, TEST_LONG);
  test_add (tcase, test_off_by_default, TEST_QUICK);
  test_add (tcase, test_waits_for_fences, TEST_QUICK);
  test_add (tcase, test_file_is_too_short, TEST_QUICK);
  test_add (tcase, test_tiled_import_fails, with_modifiers);
  test_add_loop (tcase, test_tiled_output, 5, with_modifiers);
  test_add (tcase, test_tiled_input_passes_to_the_same_modifier, with_modifiers);
  test_add (tcase, test_tiled_input_is_not_passed_on, with_modifiers);
  test_add (tcase, test_modifiers_are_the_devices, with_modifiers);
  add_picture_cases (suite);
  add_stream_cases (suite);
  add_negotiation_cases (suite);
  return suite;
}

VKF_CHECK_MAIN (dmabuf)
