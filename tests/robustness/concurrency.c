/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests pipelines under concurrent seeks, state changes, property changes and buffer use. Every
 * output must show the input frame with its timestamp. */
#include "chains.h"
#include "common/test-common.h"
#include "common/test-model.h"

#include <gst/app/app.h>

#define QUEUE " ! queue max-size-buffers=3 ! "
#define QUEUED_ELEMENTS SCALE QUEUE BORDER QUEUE TILES QUEUE "vkttamerge" QUEUE CHECKED_SINK
#define N_FRAMES 30

static guint
n_rounds (guint usual)
{
  return usual * test_suite_depth ();
}

static void
pause_briefly (GRand *rand)
{
  g_usleep (g_rand_int_range (rand, 0, 4000));
}

static void
stop_cleanly (TestRun *run)
{
  test_numbered_await_frames (run, 2);
  test_run_stop (run);
  test_numbered_assert_clean (run, -1);
}

/* Returns an endless run through vkdetect, or without `detector` through the core elements. */
static TestRun *
new_busy_run (const TestModel *detector)
{
  return detector ? test_numbered_new (-1, SMALL_RGBA,
                        SCALE QUEUE "vkdetect model=%s size=%d" QUEUE CHECKED_SINK, detector->path,
                        TEST_DETECTOR_SIZE)
                  : test_numbered_new (-1, SMALL_RGBA, QUEUED_ELEMENTS);
}

GST_START_TEST (test_seeks_under_load)
{
  g_autoptr (TestModel) detector = __i__ ? test_model_new_detector () : NULL;
  g_autoptr (TestRun) run = new_busy_run (detector);
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_suite_seed ());

  test_run_start (run);
  test_numbered_await_frames (run, 1);
  for (guint i = 0; i < n_rounds (60); i++) {
    fail_unless (gst_element_seek_simple (run->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
        g_rand_int_range (rand, 0, 100) * GST_SECOND));
    if (g_rand_boolean (rand))
      test_numbered_await_frames (run, 1);
    pause_briefly (rand);
  }
  stop_cleanly (run);
}
GST_END_TEST

GST_START_TEST (test_rapid_state_changes)
{
  g_autoptr (TestModel) detector = __i__ ? test_model_new_detector () : NULL;
  g_autoptr (TestRun) run = new_busy_run (detector);
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_suite_seed ());

  for (guint i = 0; i < n_rounds (80); i++) {
    GstState state = g_rand_int_range (rand, GST_STATE_NULL, GST_STATE_PLAYING + 1);

    fail_if (gst_element_set_state (run->pipeline, state) == GST_STATE_CHANGE_FAILURE);
    /* While stopping, a capsfilter whose src pad is already inactive refuses a segment event, and
     * the source then posts an error. */
    if (state <= GST_STATE_READY)
      test_run_ignore_stock_errors (run);
    if (state == GST_STATE_PLAYING && g_rand_boolean (rand))
      test_numbered_await_frames (run, 1);
    pause_briefly (rand);
  }
  test_run_start (run);
  stop_cleanly (run);
}
GST_END_TEST

static const gchar *const element_names[] = { "vkscale", "vkborderfill", "vktta", "vkttamerge",
  "vkroi", "vknetwork", "vkupscale", "vkdetect" };

typedef struct {
  GstElement *element;
  gint is_done; /* atomic */
} Querier;

/* Sends each kind of query that the elements handle. Returns whether a pool was proposed. */
static gboolean
send_queries (GstElement *element)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (SMALL_RGBA);
  g_autoptr (GstQuery) allocation = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstPad) sink = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstPad) src = gst_element_get_static_pad (element, "src");

  for (gint i = 0; i < 2; i++) {
    GstQuery *queries[] = { gst_query_new_drain (), gst_query_new_caps (caps),
      gst_query_new_accept_caps (caps), gst_query_new_context ("gst.vkfilters.device"),
      gst_query_new_latency () };

    for (guint q = 0; q < G_N_ELEMENTS (queries); q++) {
      if (i == 0 ? GST_QUERY_IS_DOWNSTREAM (queries[q]) : GST_QUERY_IS_UPSTREAM (queries[q]))
        gst_pad_query (i == 0 ? sink : src, queries[q]);
      gst_query_unref (queries[q]);
    }
  }
  return gst_pad_query (sink, allocation) && gst_query_get_n_allocation_pools (allocation) > 0;
}

static gpointer
keep_querying (gpointer data)
{
  Querier *querier = data;

  while (!g_atomic_int_get (&querier->is_done)) {
    send_queries (querier->element);
    g_usleep (50);
  }
  return NULL;
}

/* A pipeline stops from the sink to the source, so upstream may query an element in any state. */
GST_START_TEST (test_queries_in_every_state)
{
  static const GstState states[] = { GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED,
    GST_STATE_READY, GST_STATE_PLAYING, GST_STATE_NULL };
  g_autoptr (TestModel) model = g_str_equal (element_names[__i__], "vkdetect")
      ? test_model_new_detector ()
      : test_model_new (3, 1, 0, NULL);
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make (element_names[__i__], NULL));
  Querier querier = { element };
  GThread *thread = g_thread_new ("queries", keep_querying, &querier);

  if (g_object_class_find_property (G_OBJECT_GET_CLASS (element), "model"))
    g_object_set (element, "model", model->path, NULL);
  for (guint i = 0; i < n_rounds (10) * G_N_ELEMENTS (states); i++) {
    GstState state = states[i % G_N_ELEMENTS (states)];

    ck_assert_int_eq (gst_element_set_state (element, state), GST_STATE_CHANGE_SUCCESS);
    ck_assert_int_eq (send_queries (element), state >= GST_STATE_PAUSED);
  }
  g_atomic_int_set (&querier.is_done, TRUE);
  g_thread_join (thread);
}
GST_END_TEST

GST_START_TEST (test_size_and_format_keep_changing)
{
  static const gchar *const formats[] = { "RGB", "GRAY8", "NV12,colorimetry=1:4:0:0" };
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_suite_seed ());
  g_autoptr (TestRun) run = test_numbered_new (-1, "video/x-raw,format=RGB,width=64,height=48",
      "%s vkscale ! video/x-raw,format=RGB" QUEUE BORDER QUEUE TILES QUEUE
      "vkttamerge" QUEUE CHECKED_SINK,
      __i__ ? FOREIGN_MEMORY : "");

  test_run_start (run);
  for (guint i = 0; i < n_rounds (20); i++) {
    gint width = g_rand_int_range (rand, 1, 70), height = g_rand_int_range (rand, 1, 50);
    g_autofree gchar *caps =
        g_strdup_printf ("video/x-raw,format=%s,width=%d,height=%d,framerate=%d/1",
            formats[i % G_N_ELEMENTS (formats)], width, height, TEST_FRAME_RATE);

    test_numbered_await_frames (run, 3);
    gst_util_set_object_arg (G_OBJECT (test_run_element (run, "caps")), "caps", caps);
  }
  stop_cleanly (run);
}
GST_END_TEST

GST_START_TEST (test_properties_from_another_thread)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_suite_seed ());
  g_autoptr (TestRun) run = test_numbered_new (-1, SMALL_RGBA,
      "vkscale name=scale" QUEUE BORDER " name=border" QUEUE TILES " name=tiles" QUEUE
      "vkttamerge" QUEUE CHECKED_SINK);
  static const struct {
    const gchar *element, *property;
    gint min, max;
  } settings[] = {
    { "scale", "crop-x", 0, 2 },
    { "scale", "crop-height", 0, 40 },
    { "scale", "method", 0, 1 },
    { "border", "left", 0, 9 },
    { "border", "bottom", 0, 1 },
    { "border", "border-mode", 1, 4 },
    { "tiles", "padding", 0, 5 },
    { "tiles", "tile-width", 24, 40 },
    { "tiles", "variants", 1, 3 },
  };

  test_run_start (run);
  test_numbered_await_frames (run, 1);
  for (guint i = 0; i < n_rounds (300); i++) {
    guint s = g_rand_int_range (rand, 0, G_N_ELEMENTS (settings));

    g_object_set (test_run_element (run, settings[s].element), settings[s].property,
        g_rand_int_range (rand, settings[s].min, settings[s].max + 1), NULL);
    if (i % 10 == 0)
      test_numbered_await_frames (run, 1);
    pause_briefly (rand);
  }
  stop_cleanly (run);
}
GST_END_TEST

/* With a gain of 0 the models only repeat pixels, so flat frames keep their level. */
GST_START_TEST (test_upscaler_under_every_change)
{
  g_autoptr (TestModel) once = test_model_new (3, 1, 0, NULL),
                        twice = test_model_new (3, 2, 0, NULL);
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_suite_seed ());
  g_autoptr (TestRun) run = test_numbered_new (-1, SMALL_RGBA,
      "%s name=it model=%s" QUEUE CHECKED_SINK, __i__ ? "vkupscale" : "vknetwork", once->path);
  GstElement *it = test_run_element (run, "it");

  test_run_start (run);
  test_numbered_await_frames (run, 1);
  for (guint i = 0; i < n_rounds (80); i++) {
    gint action = g_rand_int_range (rand, 0, 8);

    if (action < 2) {
      g_object_set (it, "model", (action ? twice : once)->path, NULL);
    } else if (action < 5 && __i__) {
      g_object_set (it, "tile-size", g_rand_boolean (rand) ? 32 : 0, NULL);
    } else if (action < 7) {
      fail_unless (
          gst_element_seek_simple (run->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
    } else {
      gst_element_set_state (
          run->pipeline, g_rand_boolean (rand) ? GST_STATE_READY : GST_STATE_NULL);
      test_run_start (run);
      test_numbered_await_frames (run, 1);
    }
    if (i % 4 == 0)
      test_numbered_await_frames (run, 1);
    pause_briefly (rand);
  }
  stop_cleanly (run);
}
GST_END_TEST

GST_START_TEST (test_tee_before_and_after)
{
  g_autoptr (TestRun) run = test_numbered_new (N_FRAMES, LARGE_RGBA,
      "tee name=before" QUEUE CHECKED_SINK
      /* vkborderfill paints writable frames in place, but must not paint one that the other
       * branches share. */
      " before." QUEUE "vkborderfill inside=true left=5 ! fakesink"
      " before." QUEUE SCALE " ! tee name=after" QUEUE CHECKED_SINK " after." QUEUE
      "vkborderfill inside=true left=5 ! fakesink"
      " after." QUEUE CHECKED_SINK " after." QUEUE BORDER " ! " CHECKED_SINK);

  test_run_finish (run);
  test_numbered_assert_clean (run, 4 * N_FRAMES);
}
GST_END_TEST

static GstPadProbeReturn
limit_pool_to_one (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (probe);
  g_autoptr (GstBufferPool) pool = NULL;
  guint size = 0;

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  if (gst_query_get_n_allocation_pools (query) == 0)
    gst_query_add_allocation_pool (query, NULL, 0, 0, 0);
  gst_query_parse_nth_allocation_pool (query, 0, &pool, &size, NULL, NULL);
  if (GPOINTER_TO_INT (data)) {
    gst_clear_object (&pool);
    while (gst_query_get_n_allocation_params (query) > 0)
      gst_query_remove_nth_allocation_param (query, 0);
  }
  gst_query_set_nth_allocation_pool (query, 0, pool, size, 1, 1);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_upstream_pool_of_one)
{
  for (gint foreign = 0; foreign < 2; foreign++) {
    g_autoptr (TestRun) run = test_numbered_new (N_FRAMES, LARGE_RGBA, SCALE QUEUE CHECKED_SINK);

    gst_pad_add_probe (test_run_pad (run, "src", "src"),
        GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PULL, limit_pool_to_one,
        GINT_TO_POINTER (foreign), NULL);
    test_run_finish (run);
    test_numbered_assert_clean (run, N_FRAMES);
  }
}
GST_END_TEST

static void
assert_shows_own_frame (const TestRun *run, GstSample *sample, GstBuffer *buffer)
{
  fail_unless (test_numbered_check_buffer (run, gst_sample_get_caps (sample), buffer));
}

static void
use_in_every_way (gpointer data, gpointer run)
{
  g_autoptr (GstSample) sample = data;
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  gsize half = gst_buffer_get_size (buffer) / 2;
  g_autoptr (GstBuffer) deep = gst_buffer_copy_deep (buffer);
  g_autoptr (GstBuffer) written = gst_buffer_copy (buffer);
  g_autoptr (GstBuffer) rejoined =
      gst_buffer_append (gst_buffer_copy_region (buffer, GST_BUFFER_COPY_ALL, 0, half),
          gst_buffer_copy_region (buffer, GST_BUFFER_COPY_MEMORY, half, -1));

  gst_buffer_memset (written, 0, 0, half);
  assert_shows_own_frame (run, sample, buffer);
  assert_shows_own_frame (run, sample, deep);
  assert_shows_own_frame (run, sample, rejoined);
}

static GstPadProbeReturn
ask_for_device_memory (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (probe);

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta (query, g_type_from_name ("GstVkfDeviceMemoryMetaAPI"), NULL);
  return GST_PAD_PROBE_HANDLED;
}

/* No element keeps the Vulkan device open here, so freeing the last buffer destroys it, on a worker
 * thread. */
GST_START_TEST (test_many_held_frames_outlive_the_pipeline)
{
  const gint n_held = 100;
  g_autoptr (TestRun) run =
      test_numbered_new (-1, SMALL_RGBA, SCALE " ! appsink name=sink sync=false max-buffers=4");
  g_autoptr (GPtrArray) samples = g_ptr_array_new ();

  if (__i__) {
    gst_pad_add_probe (test_run_pad (run, "sink", "sink"), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
        ask_for_device_memory, NULL, NULL);
  }
  test_run_start (run);
  for (gint i = 0; i < n_held; i++) {
    g_ptr_array_add (
        samples, gst_app_sink_pull_sample (GST_APP_SINK (test_run_element (run, "sink"))));
    fail_unless (samples->pdata[i] != NULL);
  }
  test_run_stop (run);
  test_numbered_assert_clean (run, -1);
  gst_clear_object (&run->pipeline);

  GThreadPool *users = g_thread_pool_new (use_in_every_way, run, 4, TRUE, NULL);
  for (gint i = 0; i < n_held; i++) {
    g_thread_pool_push (users, gst_sample_ref (samples->pdata[i]), NULL);
    g_thread_pool_push (users, samples->pdata[i], NULL);
  }
  g_thread_pool_free (users, FALSE, TRUE);
}
GST_END_TEST

static gpointer
run_own_pipeline (gpointer chain)
{
  for (guint round = 0; round < n_rounds (2); round++) {
    g_autoptr (TestRun) run =
        test_numbered_new (10, SMALL_RGBA, "%s ! " CHECKED_SINK, (gchar *) chain);

    test_run_finish (run);
    test_numbered_assert_clean (run, 10);
  }
  return NULL;
}

/* The pipelines also race to create and destroy the Vulkan device and its compute pipelines. */
GST_START_TEST (test_sixteen_pipelines)
{
  static const gchar *const chains[] = { SCALE, FOREIGN_MEMORY BORDER, SCALE " ! queue",
    ALL_ELEMENTS };
  GThread *threads[16];

  /* Load the plugins first, because GStreamer's own loading from many threads is not under test. */
  test_run_free (test_numbered_new (0, SMALL_RGBA, FOREIGN_MEMORY QUEUED_ELEMENTS));
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] =
        g_thread_new ("pipeline", run_own_pipeline, (gpointer) chains[i % G_N_ELEMENTS (chains)]);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}
GST_END_TEST

static Suite *
concurrency_suite (void)
{
  Suite *suite = suite_create ("concurrency");
  TCase *load = test_suite_add_shared_case (suite, "load");
  TCase *lifetimes = test_suite_add_bare_case (suite, "lifetimes");

  test_add_loop (load, test_seeks_under_load, 2, TEST_LONG);
  test_add_loop (load, test_rapid_state_changes, 2, TEST_LONG);
  test_add_loop (load, test_queries_in_every_state, G_N_ELEMENTS (element_names), TEST_QUICK);
  test_add_loop (load, test_size_and_format_keep_changing, 2, TEST_LONG);
  test_add (load, test_properties_from_another_thread, TEST_LONG);
  test_add_loop (load, test_upscaler_under_every_change, 2, TEST_LONG, TEST_FULL);
  test_add (load, test_tee_before_and_after, TEST_QUICK);
  test_add (load, test_upstream_pool_of_one, TEST_QUICK);
  test_add_loop (lifetimes, test_many_held_frames_outlive_the_pipeline, 2, TEST_LONG);
  test_add (lifetimes, test_sixteen_pipelines, TEST_LONG);
  return suite;
}

VKF_CHECK_MAIN (concurrency)
