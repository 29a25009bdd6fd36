/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Imports and exports dma-bufs with every modifier that Mesa's driver for AMD or Intel reports. The
 * kernel driver is a no-op, so this shows that the drivers and the validation layer accept the
 * layouts, and checks no pixels. */
#define _GNU_SOURCE
#include "common/test-common.h"

#include <gst/allocators/allocators.h>
#include <sys/mman.h>
#include <unistd.h>

#define ELEMENT "vkscale external-memory=dmabuf"
#define DMABUF "video/x-raw(memory:DMABuf),format=DMA_DRM"
#define INTEL_TILE_BYTES 128
#define INTEL_TILE_ROWS 32
#define INTEL_X_TILED G_GUINT64_CONSTANT (0x0100000000000001)
/* AMD's largest tiles, of 256 KiB, are this many rows high and at most this many bytes wide. */
#define AMD_TILE_ROWS 512
#define AMD_TILE_BYTES 1024

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_P010_10LE,
  GST_VIDEO_FORMAT_BGRA };
static const gint sizes[][2] = { { 1280, 720 }, { 1920, 1080 } };

/* Returns the drm-format values for `format` that the element takes on this device. */
static GPtrArray *
list_drm_formats (GstVideoFormat format)
{
  g_autoptr (TestRun) run = test_run_new_sync (ELEMENT, NULL, NULL);
  g_autoptr (GstCaps) filter = gst_caps_from_string (DMABUF);
  g_autoptr (GstCaps) caps =
      gst_caps_normalize (gst_pad_peer_query_caps (run->harness->srcpad, filter));
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const gchar *name = gst_structure_get_string (gst_caps_get_structure (caps, i), "drm-format");

    if (gst_video_dma_drm_fourcc_from_string (name, NULL) ==
            gst_video_dma_drm_fourcc_from_format (format) &&
        !g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
      g_ptr_array_add (names, g_strdup (name));
  }
  fail_unless (names->len > 1, "the driver has no tiled modifier");
  return names;
}

/* Lays out a surface as VA does: one dma-buf, with one pitch and whole tiles for all planes. */
static GstBuffer *
new_surface (GstVideoFormat format, const gint size[2], guint64 modifier)
{
  g_autoptr (GstAllocator) allocator = gst_dmabuf_allocator_new ();
  gboolean has_small_tiles = g_getenv ("VKF_TEST_I915") && modifier != INTEL_X_TILED;
  gint tile_rows = g_getenv ("VKF_TEST_I915") ? INTEL_TILE_ROWS : AMD_TILE_ROWS;
  gint fd = memfd_create ("surface", MFD_CLOEXEC);
  GstBuffer *buffer = gst_buffer_new ();
  GstVideoInfo info;

  gst_video_info_set_format (&info, format, size[0], size[1]);
  info.size = 0;
  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES (&info); p++) {
    info.stride[p] =
        GST_ROUND_UP_N (info.stride[p], has_small_tiles ? INTEL_TILE_BYTES : AMD_TILE_BYTES);
    info.offset[p] = info.size;
    info.size +=
        (gsize) info.stride[p] * GST_ROUND_UP_N (GST_VIDEO_INFO_COMP_HEIGHT (&info, p), tile_rows);
  }
  fail_unless (ftruncate (fd, (off_t) GST_ROUND_UP_N (info.size, 65536)) == 0);
  gst_buffer_append_memory (buffer, gst_dmabuf_allocator_alloc (allocator, fd, info.size));
  gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, format, size[0], size[1],
      GST_VIDEO_INFO_N_PLANES (&info), info.offset, info.stride);
  return buffer;
}

/* Scales one frame to the other size, with the same modifier. */
static GstBuffer *
scale (GstBuffer *input, const gchar *drm_format, const gint from[2], const gint to[2])
{
  g_autofree gchar *text =
      g_strdup_printf (DMABUF ",drm-format=%s,width=%d,height=%d", drm_format, from[0], from[1]);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  g_autoptr (TestRun) run = test_run_new (caps,
      ELEMENT " method=nearest-neighbour ! " DMABUF ",drm-format=%s,width=%d,height=%d", drm_format,
      to[0], to[1]);

  test_run_push (run, input);
  test_run_finish (run);
  test_run_assert_samples (run, 1);
  fail_unless (gst_is_dmabuf_memory (gst_buffer_peek_memory (test_run_buffer (run, 0), 0)));
  return gst_buffer_ref (test_run_buffer (run, 0));
}

/* The driver must take VA's layout, and also the layout that the element exports. */
GST_START_TEST (test_every_modifier)
{
  g_autoptr (GPtrArray) names = list_drm_formats (formats[__i__]);
  const gint *n_host_copies = test_suite_count_log_lines ("copied through the host");

  gst_debug_set_active (TRUE);
  gst_debug_set_threshold_for_name ("vkfmemory", GST_LEVEL_INFO);
  for (guint i = 0; i < 2 * names->len; i++) {
    const gchar *name = names->pdata[i / 2];
    const gint *size = sizes[i % 2], *other = sizes[1 - i % 2];
    const GstVideoMeta *meta;
    GstBuffer *output;
    guint64 modifier;

    gst_video_dma_drm_fourcc_from_string (name, &modifier);
    output = scale (new_surface (formats[__i__], size, modifier), name, size, other);
    meta = gst_buffer_get_video_meta (output);
    if (modifier && meta->n_planes == 2 && g_getenv ("VKF_TEST_I915")) {
      ck_assert_int_eq (meta->stride[1], meta->stride[0]);
      ck_assert_int_eq (meta->offset[1] % ((gsize) meta->stride[0] * INTEL_TILE_ROWS), 0);
    }
    gst_buffer_unref (scale (output, name, other, size));
  }
  ck_assert_int_eq (*n_host_copies, 0);
}
GST_END_TEST

static Suite *
dmabuf_suite (void)
{
  Suite *suite = suite_create ("dmabuf");

  test_add_loop (test_suite_add_case (suite, "dmabuf"), test_every_modifier, G_N_ELEMENTS (formats),
      TEST_QUICK, TEST_LONG);
  return suite;
}

VKF_CHECK_MAIN (dmabuf)
