/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests the stream from vktta to vkttamerge: caps, GstVkfTileMeta, timestamps, QoS and delayed
 * events. */
#include "caps-strings.h"
#include "common/test-common.h"
#include "negotiation-table.h"

#define TILE_META "GstVkfTileMeta"
#define INPUT VIDEO (RGB, 20, 10)
/* This splits INPUT into 3x2 tiles. */
#define TILES "vktta tile-width=8 tile-height=8 padding=1"
#define N_TILES 6
#define FRAME_DURATION (GST_SECOND / 30)

static const GstStructure *
tile_meta (GstBuffer *buffer)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, TILE_META);

  fail_unless (meta != NULL, "The buffer has no tile meta");
  return gst_custom_meta_get_structure (meta);
}

static gint
tile_field (GstBuffer *buffer, const gchar *name)
{
  gint value;

  fail_unless (gst_structure_get_int (tile_meta (buffer), name, &value), "No int %s", name);
  return value;
}

static GstBuffer *
numbered_frame (TestRun *run, guint number)
{
  GstBuffer *buffer = test_run_new_input_buffer (run);

  GST_BUFFER_PTS (buffer) = number * FRAME_DURATION;
  GST_BUFFER_DURATION (buffer) = FRAME_DURATION;
  return buffer;
}

GST_START_TEST (test_caps)
{
#define OBLONG "vktta tile-width=8 tile-height=4 padding=1"
#define RATE(rate) ",framerate=" rate
  static const Negotiation cases[] = {
    { TILES, INPUT, NULL, VIDEO (RGB, 10, 10) RATE ("1440/1") },
    { TILES, INPUT RATE ("0/1"), NULL, SIZED (10, 10) RATE ("0/1") },
    { TILES " variants=flip-x", INPUT RATE ("30000/1001"), NULL,
        SIZED (10, 10) RATE ("180000/1001") },
    { TILES " crop-width=16 crop-y=2", INPUT, NULL, SIZED (10, 10) RATE ("480/1") },
    { "vktta tile-width=30 tile-height=30", INPUT, NULL, SIZED (50, 50) RATE ("240/1") },
    { TILES, INPUT, "other/tensors", TENSORS (float16, "10:10:3:8") RATE ("180/1") },
    { TILES " batch=false", INPUT, "other/tensors",
        TENSORS (float16, "10:10:3:1") RATE ("1440/1") },
    { TILES, TENSORS (float16, "20:10:3:2"), NULL, TENSORS (float16, "10:10:3:16") RATE ("180/1") },
    { OBLONG " variants=identity+flip-y", INPUT, NULL, SIZED (10, 6) RATE ("540/1") },
    { OBLONG " variants=transpose+rotate-cw", INPUT, NULL, SIZED (6, 10) RATE ("540/1") },
    { OBLONG " variants=identity+transpose", INPUT, NULL, SIZED (10, 10) RATE ("540/1") },
    { OBLONG " variants=identity+flip-x+transpose", INPUT, "other/tensors",
        "other/tensors,num_tensors=2,types=\"float16,float16\","
        "dimensions=\"10:6:3:2,6:10:3:1\"" RATE ("270/1") },
    { OBLONG " ! other/tensors ! vkscale", INPUT, NULL, TENSORS (float16, "10:10:3:8") },
    /* A single type allows only one tensor, so the tiles are padded to a square to match their
     * transposes. */
    { OBLONG, INPUT, "other/tensors,types=uint8", TENSORS (uint8, "10:10:3:8") },
    /* With 320 buffers for each frame, the exact output rate does not fit into a GstFraction. */
    { "vktta tile-width=2 tile-height=3 padding=0", INPUT RATE ("10000000/333333"), NULL,
        SIZED (3, 3) RATE ("[9600/1,9601/1]") },
    { "vktta tile-width=2 tile-height=3 padding=0 ! vkttamerge", INPUT RATE ("10000000/333333"),
        NULL, INPUT RATE ("10000000/333333") },
    { TILES, INPUT ",interlace-mode=interleaved", "video/x-raw,interlace-mode=progressive",
        SIZED (10, 10) },
    /* vkttamerge restores the caps of vktta's input. */
    { OBLONG " ! other/tensors ! vkttamerge",
        VIDEO (BGRx, 20, 10) RATE ("30000/1001") ",pixel-aspect-ratio=4/3", NULL,
        VIDEO (BGRx, 20, 10) RATE ("30000/1001") ",pixel-aspect-ratio=4/3" },
    { TILES " ! video/x-raw,format=RGB ! vkttamerge", VIDEO (I420, 20, 10) ",colorimetry=bt709",
        NULL, VIDEO (I420, 20, 10) ",colorimetry=bt709" },
    { TILES " ! vkttamerge", INPUT, SIZED (40, 20), NULL },
  };

  check_negotiations (cases, G_N_ELEMENTS (cases));
}
GST_END_TEST

GST_START_TEST (test_meta_and_timestamps)
{
  static const struct {
    const gchar *wanted;
    gint buffers_per_tile;
  } cases[] = { { "video/x-raw", 3 }, { "other/tensors", 1 } };
  static const gint variants[] = { 1, 3, 7 };

  for (gsize c = 0; c < G_N_ELEMENTS (cases); c++) {
    g_autoptr (TestRun) run =
        test_run_new_sync (TILES " variants=rotate-ccw+flip-x+flip-y", INPUT, cases[c].wanted);
    gint per_tile = cases[c].buffers_per_tile, count = N_TILES * per_tile;
    GstBuffer *input = numbered_frame (run, 5);
    GstClockTime time = GST_BUFFER_PTS (input);

    GST_BUFFER_FLAG_SET (input, GST_BUFFER_FLAG_DISCONT);
    test_run_push (run, input);
    fail_unless_equals_int (gst_harness_buffers_in_queue (run->harness), count);
    for (gint i = 0; i < count; i++) {
      g_autoptr (GstBuffer) tile = gst_harness_pull (run->harness);

      fail_unless_equals_int (tile_field (tile, "tile"), i / per_tile);
      fail_unless_equals_int (tile_field (tile, "variant"), variants[i % per_tile]);
      fail_if (gst_structure_has_field (tile_meta (tile), "alpha"));
      fail_unless_equals_int (GST_BUFFER_IS_DISCONT (tile), i == 0);
      fail_unless_equals_uint64 (GST_BUFFER_PTS (tile), time);
      fail_unless (ABS (GST_CLOCK_DIFF (GST_BUFFER_DURATION (tile), FRAME_DURATION / count)) <= 1);
      time += GST_BUFFER_DURATION (tile);
    }
    fail_unless_equals_uint64 (time, 6 * FRAME_DURATION);
  }
}
GST_END_TEST

GST_START_TEST (test_no_timestamps_are_invented)
{
  g_autoptr (TestRun) run = test_run_new_sync (TILES, INPUT ",framerate=0/1", NULL);

  test_run_push (run, test_run_new_input_buffer (run));
  for (gint i = 0; i < 8 * N_TILES; i++) {
    g_autoptr (GstBuffer) tile = gst_harness_try_pull (run->harness);

    fail_if (GST_BUFFER_PTS_IS_VALID (tile) || GST_BUFFER_DURATION_IS_VALID (tile));
  }
}
GST_END_TEST

GST_START_TEST (test_stock_filters_keep_the_meta_and_the_merge_removes_it)
{
  g_autoptr (TestRun) run = test_run_new_sync (TILES " ! videoconvert ! video/x-raw,format=BGRx ! "
                                                     "videoscale ! " SIZED (30, 30) " ! vkttamerge",
      INPUT, NULL);
  g_autoptr (GstBuffer) output = test_run_process (run, numbered_frame (run, 0));

  test_run_assert_output_caps (run, VIDEO (RGB, 60, 30), "The merged frame");
  fail_if (gst_buffer_get_custom_meta (output, TILE_META));
}
GST_END_TEST

static GstPadProbeReturn
report_lateness (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  gst_pad_push_event (
      pad, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, 1, FRAME_DURATION * 3 / 2));
  return GST_PAD_PROBE_REMOVE;
}

/* At the first output buffer, the sink sends a QoS event that makes the second frame late. */
GST_START_TEST (test_qos_drops_whole_frames)
{
  static const struct {
    const gchar *chain;
    guint buffers[3];
  } cases[] = {
    { TILES, { 8 * N_TILES, 0, 8 * N_TILES } },
    { TILES " qos=false", { 8 * N_TILES, 8 * N_TILES, 8 * N_TILES } },
    { TILES " ! vkttamerge", { 1, 0, 1 } },
    { "vkscale crop-x=2", { 1, 0, 1 } },
    /* Filters between vktta and vkttamerge must not drop single tiles. */
    { TILES " qos=false ! vkscale ! " SIZED (20, 20) " ! vkttamerge", { 1, 1, 1 } },
    { TILES " qos=false ! vkborderfill inside=true top=1 ! vkttamerge", { 1, 1, 1 } },
  };

  for (gsize c = 0; c < G_N_ELEMENTS (cases); c++) {
    g_autoptr (TestRun) run = test_run_new_sync (cases[c].chain, INPUT, NULL);

    gst_harness_set_live (run->harness, FALSE);
    gst_pad_add_probe (
        run->harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, report_lateness, NULL, NULL);
    for (guint frame = 0; frame < 3; frame++) {
      guint count = gst_harness_buffers_received (run->harness);

      test_run_push (run, numbered_frame (run, frame));
      count = gst_harness_buffers_received (run->harness) - count;
      fail_unless (count == cases[c].buffers[frame], "%s: frame %u gave %u buffers", cases[c].chain,
          frame, count);
    }
  }
}
GST_END_TEST

/* Checks the names of the events that have come out since the last call. */
static void
assert_events (TestRun *run, const gchar *expected)
{
  g_autoptr (GString) names = g_string_new (NULL);
  GstEvent *event;

  while ((event = gst_harness_try_pull_event (run->harness))) {
    g_string_append_printf (names, "%s%s", names->len ? " " : "", GST_EVENT_TYPE_NAME (event));
    gst_event_unref (event);
  }
  fail_unless_equals_string (names->str, expected);
}

GST_START_TEST (test_merge_holds_events_until_it_knows_its_size)
{
  g_autoptr (TestRun) run = test_run_new_sync (TILES " ! vkttamerge", INPUT, NULL);

  gst_harness_push_event (
      run->harness, gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "Tiles", NULL)));
  assert_events (run, "stream-start");
  gst_buffer_unref (test_run_process (run, numbered_frame (run, 0)));
  assert_events (run, "caps segment tag");
  gst_buffer_unref (test_run_process (run, numbered_frame (run, 1)));
  gst_harness_push_event (run->harness, gst_event_new_eos ());
  assert_events (run, "eos");
}
GST_END_TEST

GST_START_TEST (test_merge_ends_an_empty_stream)
{
  g_autoptr (TestRun) run = test_run_new_sync (TILES " ! vkttamerge", INPUT, NULL);

  gst_harness_push_event (run->harness, gst_event_new_eos ());
  fail_unless (GST_PAD_IS_EOS (run->harness->sinkpad));
}
GST_END_TEST

GST_START_TEST (test_merge_forgets_a_flushed_segment)
{
  g_autoptr (TestRun) run = test_run_new_sync (TILES " ! vkttamerge", INPUT, NULL);
  g_autoptr (GstEvent) event = NULL;
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = 30 * FRAME_DURATION;
  gst_harness_push_event (run->harness, gst_event_new_flush_start ());
  gst_harness_push_event (run->harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (run->harness, gst_event_new_segment (&segment));
  gst_buffer_unref (test_run_process (run, numbered_frame (run, 30)));

  assert_events (run, "stream-start flush-start flush-stop caps segment");
  event = gst_pad_get_sticky_event (run->harness->sinkpad, GST_EVENT_SEGMENT, 0);
  gst_event_copy_segment (event, &segment);
  fail_unless_equals_uint64 (segment.start, 30 * FRAME_DURATION);
}
GST_END_TEST

/* Each source gives six tiles of the same size and type, so vkttamerge's input caps never
 * change. */
GST_START_TEST (test_merge_renegotiates_when_the_meta_changes)
{
  static const gchar *const sources[] = { INPUT, VIDEO (RGB, 23, 15), VIDEO (RGB, 9, 17),
    VIDEO (BGR, 9, 17), VIDEO (BGR, 9, 17) ",pixel-aspect-ratio=2/1", INPUT };
  g_autoptr (TestRun) run =
      test_run_new_sync (TILES " ! other/tensors ! vkttamerge", NULL, "video/x-raw");

  for (gsize i = 0; i < G_N_ELEMENTS (sources); i++) {
    g_autoptr (TestFrame) input = NULL;
    g_autoptr (TestFrame) output = NULL;

    test_run_set_input (run, sources[i]);
    input = test_run_new_input_frame (run, i);
    output = test_run_process_frame (run, input);
    test_run_assert_output_caps (run, sources[i], "The merged frame");
    test_frame_assert_close (output, input, 0, sources[i]);
  }
}
GST_END_TEST

static gchar *
get_tag (GstPad *pad, const gchar *name)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (pad, GST_EVENT_TAG, 0);
  gchar *value = NULL;
  GstTagList *tags;

  if (event) {
    gst_event_parse_tag (event, &tags);
    gst_tag_list_get_string (tags, name, &value);
  }
  return value;
}

GST_START_TEST (test_orientation_goes_around_the_tiles)
{
  static const gchar *const steps[][2] = {
    { "taglist,image-orientation=rotate-90,title=Upright", "rotate-90" },
    { "taglist,image-orientation=rotate-180", "rotate-180" },
    { "taglist,title=Upright", "rotate-180" },
  };
  g_autoptr (TestRun) tiles = test_run_new_sync (TILES, INPUT, NULL);
  g_autoptr (TestRun) frames = test_run_new_sync (TILES " ! vkttamerge", INPUT, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    TestRun *both[] = { tiles, frames };

    for (guint h = 0; h < 2; h++) {
      gst_harness_push_event (
          both[h]->harness, gst_event_new_tag (gst_tag_list_new_from_string (steps[i][0])));
      test_run_push (both[h], numbered_frame (both[h], i));

      g_autofree gchar *orientation =
          get_tag (both[h]->harness->sinkpad, GST_TAG_IMAGE_ORIENTATION);
      g_autofree gchar *title = get_tag (both[h]->harness->sinkpad, GST_TAG_TITLE);
      fail_unless_equals_string (orientation, both[h] == frames ? steps[i][1] : NULL);
      fail_unless_equals_string (title, "Upright");
    }
  }
}
GST_END_TEST

GST_START_TEST (test_merge_passes_a_leading_gap)
{
  static const gchar *const wanted_caps[] = { NULL, INPUT ",framerate=30/1", "other/tensors" };

  for (gsize i = 0; i < G_N_ELEMENTS (wanted_caps); i++) {
    g_autoptr (TestRun) run =
        test_run_new_sync (TILES " ! other/tensors ! vkttamerge", INPUT, wanted_caps[i]);
    g_autoptr (TestFrame) input = test_run_new_input_frame (run, 1);
    g_autoptr (TestFrame) output = NULL;

    fail_unless (gst_harness_push_event (run->harness, gst_event_new_gap (0, FRAME_DURATION)));
    assert_events (run, "stream-start caps segment gap");
    output = test_run_process_frame (run, input);
    fail_unless (output->width == input->width && output->height == input->height);
  }
}
GST_END_TEST

static Suite *
tile_stream_suite (void)
{
  Suite *suite = suite_create ("tile-stream");
  TCase *tcase = test_suite_add_shared_case (suite, "tiles");

  test_add (tcase, test_caps, TEST_LONG);
  test_add (tcase, test_meta_and_timestamps, TEST_QUICK);
  test_add (tcase, test_no_timestamps_are_invented, TEST_QUICK);
  test_add (tcase, test_stock_filters_keep_the_meta_and_the_merge_removes_it, TEST_QUICK);
  test_add (tcase, test_qos_drops_whole_frames, TEST_LONG);
  test_add (tcase, test_merge_holds_events_until_it_knows_its_size, TEST_QUICK);
  test_add (tcase, test_merge_ends_an_empty_stream, TEST_QUICK);
  test_add (tcase, test_merge_forgets_a_flushed_segment, TEST_QUICK);
  test_add (tcase, test_merge_renegotiates_when_the_meta_changes, TEST_LONG);
  test_add (tcase, test_orientation_goes_around_the_tiles, TEST_QUICK);
  test_add (tcase, test_merge_passes_a_leading_gap, TEST_QUICK);
  return suite;
}

VKF_CHECK_MAIN (tile_stream)
