/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests the allocation query, passthrough, and in-place processing. */
#include "caps-strings.h"
#include "common/test-common.h"

#define OUR_MEMORY "VkfMemory"
#define RGB VIDEO (RGB, 13, 9)
#define FLOATS TENSORS (float32, "13:9:3:1")

static GstQuery *
query_allocation (TestRun *run)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (run->harness->srcpad);
  GstQuery *query = gst_query_new_allocation (caps, TRUE);

  fail_unless (gst_pad_peer_query (run->harness->srcpad, query));
  return query;
}

/* Acquires a buffer from the proposed pool, as an upstream element would. The buffer outlives the
 * pool. */
static GstBuffer *
buffer_from_pool (GstQuery *query, const gchar *what)
{
  g_autoptr (GstBufferPool) pool = NULL;
  GstStructure *config;
  GstBuffer *buffer;
  GstCaps *caps;
  guint size, min, max;

  fail_unless (gst_query_get_n_allocation_pools (query) > 0, "%s offers no pool", what);
  gst_query_parse_allocation (query, &caps, NULL);
  gst_query_parse_nth_allocation_pool (query, 0, &pool, &size, &min, &max);
  /* If the pool has a maximum size or the video alignment option, avdec_h264 copies every frame or
   * does not use the pool. */
  fail_unless_equals_int (max, 0);
  fail_if (gst_buffer_pool_has_option (pool, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT));

  config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_set_params (config, caps, size, min, max);
  fail_unless (gst_buffer_pool_set_config (pool, config));
  fail_unless (gst_buffer_pool_set_active (pool, TRUE));
  fail_unless_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
  fail_unless (gst_buffer_pool_set_active (pool, FALSE));
  return buffer;
}

static void
assert_our_memory (GstBuffer *buffer)
{
  fail_unless_equals_int (gst_buffer_n_memory (buffer), 1);
  fail_unless (gst_memory_is_type (gst_buffer_peek_memory (buffer, 0), OUR_MEMORY));
}

/* This frame fills whole pages, so a write past its end could crash. */
GST_START_TEST (test_pngdec_may_overrun_argb64)
{
  g_autoptr (TestRun) run = test_run_new_sync ("vkscale crop-x=2", NULL, NULL);
  g_autoptr (GstQuery) query = NULL;
  g_autoptr (GstBuffer) buffer = NULL;
  gsize size, maxsize;

  gst_harness_set_src_caps_str (run->harness, VIDEO (ARGB64, 64, 64));
  query = query_allocation (run);
  buffer = buffer_from_pool (query, "vkscale");
  size = gst_buffer_get_sizes (buffer, NULL, &maxsize);
  ck_assert_uint_ge (maxsize, size + 2);
}
GST_END_TEST

GST_START_TEST (test_upstream_is_offered_our_memory)
{
  static const gchar *const elements[] = { "vkscale crop-x=2", "vkborderfill left=2", "vktta",
    "vkttamerge" };
  static const gchar *const inputs[] = { VIDEO (I420, 854, 481), VIDEO (RGBA_F16LE, 13, 9),
    FLOATS };

  for (gsize i = 0; i < G_N_ELEMENTS (elements) * G_N_ELEMENTS (inputs); i++) {
    const gchar *element = elements[i / G_N_ELEMENTS (inputs)];
    const gchar *input = inputs[i % G_N_ELEMENTS (inputs)];
    g_autoptr (TestRun) run = test_run_new_sync (element, input, NULL);
    g_autoptr (GstQuery) query = query_allocation (run);
    g_autoptr (TestFrame) frame = test_run_new_input_frame (run, 1);
    g_autoptr (GstAllocator) allocator = NULL;
    g_autoptr (GstMemory) memory = NULL;
    GstAllocationParams params;

    if (frame->format->video) {
      g_autoptr (GstBuffer) buffer = buffer_from_pool (query, element);

      assert_our_memory (buffer);
      fail_unless_equals_uint64 (gst_buffer_get_size (buffer), test_planes_default (frame).size);
    } else {
      /* With a pool, GstBaseTransform would give NNStreamer's tensor_filter a non-empty output
       * buffer, although it expects an empty one. */
      fail_unless_equals_int (gst_query_get_n_allocation_pools (query), 0);
    }

    /* Upstream elements that have their own pool use only the proposed allocator. */
    fail_unless (gst_query_get_n_allocation_params (query) > 0);
    gst_query_parse_nth_allocation_param (query, 0, &allocator, &params);
    fail_unless (params.align <= 63);
    memory = gst_allocator_alloc (allocator, 1001, &params);
    fail_unless (gst_memory_is_type (memory, OUR_MEMORY));
    fail_unless_equals_uint64 (memory->size, 1001);

    if (input == inputs[0]) {
      fail_unless (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
      fail_unless (g_str_equal (element, "vkttamerge") ||
          gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL));
    }
  }
}
GST_END_TEST

GST_START_TEST (test_output_is_recycled)
{
  g_autoptr (TestRun) run = test_run_new_sync ("vkscale", RGB, SIZED (20, 20));
  g_autoptr (GPtrArray) seen = g_ptr_array_new ();
  GQuark mark = g_quark_from_static_string ("seen-before");

  for (gint i = 0; i < 40; i++) {
    g_autoptr (GstBuffer) output = test_run_process (run, test_run_new_input_buffer (run));
    GstMiniObject *memory = GST_MINI_OBJECT (gst_buffer_peek_memory (output, 0));
    guint8 byte;

    assert_our_memory (output);
    fail_unless_equals_int (gst_buffer_extract (output, 0, &byte, 1), 1);
    /* Mark memories with qdata, because a new GstMemory could have the address of a freed one. */
    if (!gst_mini_object_get_qdata (memory, mark))
      g_ptr_array_add (seen, memory);
    gst_mini_object_set_qdata (memory, mark, seen, NULL);
  }
  fail_unless (seen->len <= 10, "40 frames took %u memories", seen->len);
}
GST_END_TEST

static gboolean
passes_through (TestRun *run)
{
  g_autoptr (GstBuffer) input = test_run_new_input_buffer (run);
  g_autoptr (GstBuffer) output = test_run_process (run, gst_buffer_ref (input));

  if (gst_buffer_peek_memory (output, 0) != gst_buffer_peek_memory (input, 0))
    return FALSE;
  fail_if (gst_buffer_get_custom_meta (output, "GstVkfGeometryMeta"));
  return TRUE;
}

GST_START_TEST (test_passthrough)
{
  static const struct {
    const gchar *chain, *input, *wanted;
    gboolean expected;
  } cases[] = {
    { "vkscale", RGB, NULL, TRUE },
    { "vkscale method=mitchell gamma-decode=true", RGB, RGB, TRUE },
    { "vkscale crop-width=13 crop-height=9", RGB, NULL, TRUE },
    { "vkscale mean=<0.5>", RGB, NULL, TRUE },
    { "vkscale", VIDEO (I420, 13, 9), NULL, TRUE },
    { "vkscale", VIDEO (I420, 13, 9), "video/x-raw,colorimetry=bt601", TRUE },
    { "vkscale", VIDEO (RGBA_F32LE, 13, 9), NULL, TRUE },
    { "vkscale", FLOATS, NULL, TRUE },
    { "vkscale", FLOATS, TENSORS (float32, "13:9:3"), TRUE },
    { "vkborderfill", RGB, NULL, TRUE },
    { "vkborderfill inside=true", RGB, NULL, TRUE },
    { "vkborderfill multiple=4", VIDEO (NV12, 12, 8), NULL, TRUE },
    /* These keep the size, but must still process the frame. */
    { "vkscale crop-x=1", RGB, RGB, FALSE },
    { "vkscale", RGB, "video/x-raw,format=BGR", FALSE },
    { "vkscale", RGB, RGB ",pixel-aspect-ratio=2/1", FALSE },
    { "vkscale", VIDEO (I420, 13, 9), "video/x-raw,format=I420,colorimetry=bt709", FALSE },
    { "vkscale", VIDEO (I420, 13, 9), "video/x-raw,format=I420,chroma-site=mpeg2", FALSE },
    { "vkscale mean=<0.5>", FLOATS, NULL, FALSE },
    { "vkscale tensor-layout=nhwc", TENSORS (float32, "3:3:3:1"), NULL, FALSE },
    { "vkborderfill crop-x=1 left=1", RGB, NULL, FALSE },
    { "vkborderfill inside=true left=1", RGB, NULL, FALSE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run = test_run_new_sync (cases[i].chain, cases[i].input, cases[i].wanted);

    fail_unless (passes_through (run) == cases[i].expected, "%s ! %s ! %s: passthrough is %s",
        cases[i].input, cases[i].chain, GST_STR_NULL (cases[i].wanted),
        cases[i].expected ? "off" : "on");
  }
}
GST_END_TEST

/* The caps do not change here, so GstBaseTransform does not call set_caps (). */
GST_START_TEST (test_properties_toggle_passthrough)
{
  static const struct {
    const gchar *chain, *caps, *work, *rest;
  } cases[] = {
    { "vkscale", RGB, "crop-x=3", "crop-x=0" },
    { "vkscale", FLOATS, "std=<2>", "std=<1>" },
    { "vkborderfill inside=true", RGB, "top=2", "top=0" },
    { "vkborderfill", RGB, "crop-x=2 right=2", "crop-x=0 right=0" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run = test_run_new_sync (cases[i].chain, cases[i].caps, cases[i].caps);

    for (gint round = 0; round < 2; round++) {
      fail_unless (passes_through (run), "%s works with %s", cases[i].chain, cases[i].rest);
      test_run_set_properties (run, cases[i].work);
      fail_if (passes_through (run), "%s rests with %s", cases[i].chain, cases[i].work);
      test_run_set_properties (run, cases[i].rest);
    }
  }
}
GST_END_TEST

/* In passthrough, upstream may use only the metas that downstream supports. */
GST_START_TEST (test_passthrough_relays_downstreams_offer)
{
  for (gint understood = 0; understood <= 1; understood++) {
    g_autoptr (TestRun) run = test_run_new_sync ("vkscale", RGB, NULL);
    g_autoptr (GstQuery) query = NULL;

    if (understood)
      gst_harness_add_propose_allocation_meta (run->harness, GST_VIDEO_META_API_TYPE, NULL);
    query = query_allocation (run);
    fail_unless_equals_int (
        gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL), understood);
  }
}
GST_END_TEST

static GstBuffer *
frame_in_our_memory (TestRun *run, const TestFrame *frame)
{
  g_autoptr (GstQuery) query = query_allocation (run);
  g_autoptr (GstBuffer) foreign = test_frame_to_buffer (frame, NULL);
  g_autoptr (GstAllocator) allocator = NULL;
  GstBuffer *buffer;
  GstMapInfo map;

  gst_query_parse_nth_allocation_param (query, 0, &allocator, NULL);
  buffer = gst_buffer_new_allocate (allocator, gst_buffer_get_size (foreign), NULL);
  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_WRITE));
  fail_unless_equals_uint64 (gst_buffer_extract (foreign, 0, map.data, map.size), map.size);
  gst_buffer_unmap (buffer, &map);
  return buffer;
}

/* Compares all bytes, including the row padding, which test_frame_to_buffer () fills with a
 * marker. */
static void
assert_bytes (GstBuffer *buffer, const TestFrame *frame, const gchar *what)
{
  g_autoptr (GstBuffer) expected = test_frame_to_buffer (frame, NULL);
  GstMapInfo map;

  fail_unless (gst_buffer_map (expected, &map, GST_MAP_READ));
  fail_unless (gst_buffer_memcmp (buffer, 0, map.data, map.size) == 0, "%s", what);
  gst_buffer_unmap (expected, &map);
}

#define REPAINT "vkborderfill inside=true left=3 right=1 top=2 bottom=1 border-mode=reflect"

GST_START_TEST (test_inside_writes_only_the_border)
{
  static const gchar *const inputs[] = { RGB, VIDEO (NV12, 13, 9), TENSORS (float16, "13:9:3:2") };

  for (gsize i = 0; i < G_N_ELEMENTS (inputs); i++) {
    g_autoptr (TestRun) run = test_run_new_sync (REPAINT, inputs[i], NULL);
    g_autoptr (TestFrame) frame = test_run_new_input_frame (run, 1);
    g_autoptr (TestFrame) expected = test_run_process_frame (run, frame);
    GstBuffer *input = frame_in_our_memory (run, frame);
    gconstpointer memory = gst_buffer_peek_memory (input, 0);
    g_autoptr (GstBuffer) output = test_run_process (run, input);

    fail_unless (gst_buffer_peek_memory (output, 0) == memory, "%s was copied", inputs[i]);
    fail_if (*test_frame_at (expected, 0, 0, 0) == *test_frame_at (frame, 0, 0, 0));
    assert_bytes (output, expected, inputs[i]);
  }
}
GST_END_TEST

GST_START_TEST (test_inside_spares_a_shared_frame)
{
  g_autoptr (TestRun) run = test_run_new_sync (REPAINT, RGB, NULL);
  g_autoptr (TestFrame) frame = test_run_new_input_frame (run, 1);
  g_autoptr (TestFrame) expected = test_run_process_frame (run, frame);
  g_autoptr (GstBuffer) kept = frame_in_our_memory (run, frame);

  /* gst_buffer_copy () returns a writable buffer that still shares the memory. */
  for (gint copy = 0; copy <= 1; copy++) {
    g_autoptr (TestFrame) output = NULL;

    test_run_push (run, copy ? gst_buffer_copy (kept) : gst_buffer_ref (kept));
    output = test_run_pull_frame (run);
    test_frame_assert_close (output, expected, 0, REPAINT);
    assert_bytes (kept, frame, "The shared frame was painted over");
  }
}
GST_END_TEST

static Suite *
allocation_suite (void)
{
  Suite *suite = suite_create ("allocation");
  TCase *tcase = test_suite_add_shared_case (suite, "memory");

  test_add (tcase, test_pngdec_may_overrun_argb64, TEST_QUICK);
  test_add (tcase, test_upstream_is_offered_our_memory, TEST_QUICK);
  test_add (tcase, test_output_is_recycled, TEST_QUICK);
  test_add (tcase, test_passthrough, TEST_QUICK);
  test_add (tcase, test_properties_toggle_passthrough, TEST_QUICK);
  test_add (tcase, test_passthrough_relays_downstreams_offer, TEST_QUICK);
  test_add (tcase, test_inside_writes_only_the_border, TEST_QUICK);
  test_add (tcase, test_inside_spares_a_shared_frame, TEST_QUICK);
  return suite;
}

VKF_CHECK_MAIN (allocation)
