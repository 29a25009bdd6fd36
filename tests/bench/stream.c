/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs one benchmark pipeline: feeds it, checks its output, and notes when its frames arrive. The
 * input is noise, except for a frame of sine waves whose output is checked. */

#include "stream.h"

#include "picture.h"
#include "util.h"

#include <math.h>

#define NO_FRAME G_MAXUINT
#define FRAME_DURATION (GST_SECOND / 30)
#define WINDOW_PATIENCE (30 * G_TIME_SPAN_SECOND)
#define STALL_SECONDS 120
#define FILL_QUEUES_US 20000

struct _BenchStream {
  BenchSetup setup;
  BenchRig rig;
  GstElement *pipeline;
  GstVideoInfo source_info;
  gboolean ended;

  /* Only the sink's thread uses these. */
  guint buffers;
  gdouble departure_cpu; /* the thread's CPU clock; only for BENCH_REGIONS, which has no queue */
  GQueue kept;

  GMutex lock;
  GCond arrival;
  BenchProgress progress;
  GArray *departures, *arrivals;
  guint waves_frame;
  gboolean stopping, marking;
  GError *error;
};

static GList *contexts;

static G_DEFINE_QUARK (bench - holds - noise, holds_noise) static G_DEFINE_QUARK (
    bench - seen - by - sink, seen_by_sink)

    /* Stores a flag as qdata on the buffer's first memory, and returns its old value. */
    static gboolean swap_flag (GstBuffer *buffer, GQuark flag, gboolean value)
{
  GstMiniObject *memory = GST_MINI_OBJECT_CAST (gst_buffer_peek_memory (buffer, 0));
  gboolean old = gst_mini_object_get_qdata (memory, flag) != NULL;

  if (old != value)
    gst_mini_object_set_qdata (memory, flag, value ? memory : NULL, NULL);
  return old;
}

/* Maps each memory separately, because gst_buffer_map () would merge several by copying them. */
static gboolean
touch (GstBuffer *buffer, GstMapFlags access, gboolean draw_noise)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);
    GstMapInfo map;

    if (!gst_memory_map (memory, &map, access))
      return FALSE;
    if (draw_noise)
      bench_draw_noise (map.data, map.size);

    volatile guint8 *last = map.data + map.size - 1;
    if (access == GST_MAP_WRITE)
      *last = (guint8) g_get_monotonic_time ();
    else
      (void) *last;
    gst_memory_unmap (memory, &map);
  }
  return TRUE;
}

static gboolean
draw (BenchStream *self, GstBuffer *buffer, gboolean waves, gboolean *fresh)
{
  GstVideoFrame frame;

  *fresh = !swap_flag (buffer, holds_noise_quark (), !waves);
  if (!waves && !touch (buffer, GST_MAP_WRITE, *fresh))
    return FALSE;
  if (!waves && !(*fresh && self->setup.job->opaque))
    return TRUE;

  if (!gst_video_frame_map (
          &frame, &self->source_info, buffer, GST_MAP_WRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
    return FALSE;
  (waves ? bench_draw_waves : bench_make_opaque) (&frame);
  gst_video_frame_unmap (&frame);
  return TRUE;
}

/* Returns how many frames before and after a frame its output depends on. */
static guint
count_neighbours (const BenchSetup *setup)
{
  return setup->job->geometry == BENCH_DEINTERLACED && !setup->record;
}

/* Returns the number of the frame to send, or NO_FRAME at the end. */
static guint
begin_frame (BenchStream *self, gboolean *waves)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);
  BenchProgress *progress = &self->progress;
  gint64 deadline = g_get_monotonic_time () + WINDOW_PATIENCE;
  guint neighbours = count_neighbours (&self->setup);

  while (self->setup.window &&
      progress->sent - progress->arrived >= self->setup.window + neighbours &&
      !progress->held_back && !self->stopping)
    progress->held_back = !g_cond_wait_until (&self->arrival, &self->lock, deadline);

  if (self->marking) {
    progress->source_cpu = bench_clock (CLOCK_THREAD_CPUTIME_ID);
    progress->source_cpu_frames = progress->sent;
    self->marking = FALSE;
  }
  if (self->stopping || (self->setup.frame_limit && progress->sent == self->setup.frame_limit))
    return NO_FRAME;
  *waves = ABS ((gint64) progress->sent - self->waves_frame) <= neighbours;
  return progress->sent++;
}

/* Gives a replayed tile a new frame number, because vkttamerge would drop it as a late
 * duplicate. */
static void
renumber_tile (GstBuffer *buffer, guint frame)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, "GstVkfTileMeta");

  if (meta)
    gst_structure_set (gst_custom_meta_get_structure (meta), "private-frame", G_TYPE_UINT64,
        (guint64) frame, NULL);
}

/* Sets the zoom between two frames on the streaming thread, as a GstControlBinding would. */
static void
change_zoom (BenchStream *self, guint frame, gboolean waves)
{
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (self->pipeline), "source");
  g_autoptr (GstPad) pad = gst_pad_get_peer (source->srcpads->data);

  g_object_set (
      GST_PAD_PARENT (pad), "zoom", BENCH_ZOOM + (waves ? 0 : sin (frame / 5.0) / 20), NULL);
}

static void
add_regions (const BenchJob *job, GstBuffer *buffer)
{
  for (gint i = 0; i < BENCH_N_REGIONS; i++) {
    const GstVideoRectangle region = bench_job_region (job, i);

    gst_buffer_add_video_region_of_interest_meta (
        buffer, "object", region.x, region.y, region.w, region.h);
  }
}

static GstFlowReturn
produce (gpointer data, GstBufferPool *pool, GstBuffer **buffer)
{
  BenchStream *self = data;
  GPtrArray *replay = self->setup.replay;
  gboolean waves = FALSE, fresh = FALSE;
  guint frame = begin_frame (self, &waves);

  if (frame == NO_FRAME)
    return GST_FLOW_EOS;

  if (replay) {
    GstSample *sample = replay->pdata[waves ? 0 : 1 + frame % (replay->len - 1)];

    *buffer = gst_buffer_copy (gst_sample_get_buffer (sample));
    renumber_tile (*buffer, frame);
  } else {
    GstFlowReturn flow = gst_buffer_pool_acquire_buffer (pool, buffer, NULL);

    if (flow != GST_FLOW_OK)
      return flow;
    if (!draw (self, *buffer, waves, &fresh)) {
      gst_clear_buffer (buffer);
      return GST_FLOW_ERROR;
    }
  }
  if (self->setup.job->geometry == BENCH_ZOOMING && !self->setup.record)
    change_zoom (self, frame, waves);
  if (self->setup.job->geometry == BENCH_REGIONS && !self->setup.record)
    add_regions (self->setup.job, *buffer);
  GST_BUFFER_PTS (*buffer) = frame * FRAME_DURATION;
  GST_BUFFER_DURATION (*buffer) = FRAME_DURATION;

  gdouble now = bench_now ();
  g_mutex_lock (&self->lock);
  g_array_append_val (self->departures, now);
  self->progress.in_bytes = gst_buffer_get_size (*buffer);
  if (fresh)
    self->progress.quiet = 0;
  g_mutex_unlock (&self->lock);
  if (self->setup.job->geometry == BENCH_REGIONS)
    self->departure_cpu = bench_clock (CLOCK_THREAD_CPUTIME_ID);
  return GST_FLOW_OK;
}

static void
keep (BenchStream *self, GstPad *pad, GstBuffer *buffer)
{
  if (self->setup.record) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

    g_ptr_array_add (self->setup.record, gst_sample_new (buffer, caps, NULL, NULL));
    return;
  }
  /* Keep recent outputs. Otherwise the pool would reuse one buffer, which would stay in the GPU's
   * cache. */
  g_queue_push_tail (&self->kept, gst_buffer_ref (buffer));
  if (self->kept.length > self->setup.rotation)
    gst_buffer_unref (g_queue_pop_head (&self->kept));
}

static void
consume (gpointer data, GstPad *pad, GstBuffer *buffer)
{
  BenchStream *self = data;
  const BenchSetup *setup = &self->setup;
  gdouble cpu =
      self->departure_cpu > 0 ? bench_clock (CLOCK_THREAD_CPUTIME_ID) - self->departure_cpu : 0;
  guint per_frame =
      setup->record && setup->job->doubles_rate ? 1 : bench_job_buffers_per_frame (setup->job);
  guint frame = self->buffers / per_frame, index = self->buffers % per_frame;
  gboolean fresh = !swap_flag (buffer, seen_by_sink_quark (), TRUE);
  g_autoptr (GError) error = NULL;

  self->buffers++;
  if (setup->device_output)
    keep (self, pad, buffer);
  if ((!setup->device_output || setup->window) && !touch (buffer, GST_MAP_READ, FALSE))
    g_set_error (&error, BENCH_ERROR, 0, "the output cannot be mapped");

  gdouble now = bench_now ();
  g_mutex_lock (&self->lock);
  gboolean waves = frame == self->waves_frame;
  g_mutex_unlock (&self->lock);

  if (waves && !error && !setup->record) {
    bench_check_waves (setup->job, buffer, index, setup->peer != NULL, &error);
    /* Stall once, so that the pools grow now instead of during the timed interval. */
    if (index == 0)
      g_usleep (FILL_QUEUES_US);
  }

  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);
  if (!self->error)
    self->error = g_steal_pointer (&error);
  if (fresh || waves)
    self->progress.quiet = 0;
  if (index == per_frame - 1) {
    g_array_append_val (self->arrivals, now);
    self->progress.arrived++;
    self->progress.element_cpu += cpu;
    self->progress.quiet++;
    self->progress.checked |= waves;
    self->progress.out_bytes = per_frame * gst_buffer_get_size (buffer);
    g_cond_signal (&self->arrival);
  }
}

static GstVideoFormat
find_similar_format (GstVideoFormat format)
{
  switch (format) {
    case GST_VIDEO_FORMAT_NV12:
      return GST_VIDEO_FORMAT_I420;
    case GST_VIDEO_FORMAT_P010_10LE:
      return GST_VIDEO_FORMAT_I420_10LE;
    case GST_VIDEO_FORMAT_I420_10LE:
      return GST_VIDEO_FORMAT_P010_10LE;
    default:
      return GST_VIDEO_FORMAT_BGRA;
  }
}

static GstCaps *
source_caps (const BenchSetup *setup)
{
  BenchFrame frame = setup->job->in;

  if (setup->replay) {
    GstCaps *caps = gst_caps_copy (gst_sample_get_caps (setup->replay->pdata[0]));

    if (setup->job->geometry == BENCH_DEINTERLACED)
      gst_caps_set_simple (caps, "interlace-mode", G_TYPE_STRING, "interleaved", NULL);
    return caps;
  }
  /* An element in passthrough would not upload the frame, so give it a format that it must
   * convert. */
  if (setup->record)
    frame.format = find_similar_format (frame.format);
  return bench_frame_caps (&frame, setup->peer ? setup->peer->source_feature : NULL);
}

BenchStream *
bench_stream_start (const BenchSetup *setup, GError **error)
{
  g_autoptr (BenchStream) self = g_new0 (BenchStream, 1);
  g_autofree gchar *elements = bench_job_expand (setup->job, setup->elements);

  g_mutex_init (&self->lock);
  g_cond_init (&self->arrival);
  self->setup = *setup;
  self->departures = g_array_new (FALSE, FALSE, sizeof (gdouble));
  self->arrivals = g_array_new (FALSE, FALSE, sizeof (gdouble));
  self->waves_frame = setup->frame_limit ? 0 : NO_FRAME;
  self->rig = (BenchRig){
    .caps = source_caps (setup),
    .pool = setup->job->malloc_source ? BENCH_POOL_OWN : BENCH_POOL_OFFERED,
    .min_buffers = setup->rotation,
    .device_output = setup->device_output,
    .produce = produce,
    .consume = consume,
    .data = self,
  };
  if (setup->replay)
    self->rig.pool = BENCH_POOL_NONE;
  else
    gst_video_info_from_caps (&self->source_info, self->rig.caps);

  self->pipeline = bench_rig_build (&self->rig, elements, error);
  if (!self->pipeline)
    return NULL;
  for (GList *item = contexts; item; item = item->next)
    gst_element_set_context (self->pipeline, item->data);
  if (gst_element_set_state (self->pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    if (!bench_rig_ended (self->pipeline, 0, error))
      g_set_error (error, BENCH_ERROR, 0, "the pipeline does not start");
    return NULL;
  }
  return g_steal_pointer (&self);
}

void
bench_stream_drop_contexts (void)
{
  g_list_free_full (g_steal_pointer (&contexts), (GDestroyNotify) gst_mini_object_unref);
}

static void
stop_source (BenchStream *self)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  self->stopping = TRUE;
  g_cond_signal (&self->arrival);
}

void
bench_stream_free (BenchStream *self)
{
  stop_source (self);
  if (self->pipeline) {
    bench_stream_drop_contexts ();
    contexts = gst_element_get_contexts (self->pipeline);
    bench_element_free (self->pipeline);
  }
  g_queue_clear_full (&self->kept, (GDestroyNotify) gst_mini_object_unref);
  gst_caps_unref (self->rig.caps);
  g_array_unref (self->departures);
  g_array_unref (self->arrivals);
  g_clear_error (&self->error);
  g_cond_clear (&self->arrival);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static gboolean
watch (BenchStream *self, GstClockTime timeout, BenchProgress *progress, GError **error)
{
  g_autoptr (GError) failure = NULL;

  self->ended = self->ended || bench_rig_ended (self->pipeline, timeout, &failure);

  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);
  const GArray *departures = self->departures;

  if (departures->len > 0 && !self->ended &&
      bench_now () - g_array_index (departures, gdouble, departures->len - 1) > STALL_SECONDS)
    bench_fail ("%s has stalled", self->setup.job->name);
  if (!self->error)
    self->error = g_steal_pointer (&failure);
  if (self->error)
    g_propagate_error (error, g_error_copy (self->error));
  *progress = self->progress;
  return self->error == NULL;
}

gboolean
bench_stream_poll (BenchStream *self, BenchProgress *progress, GError **error)
{
  return watch (self, 0, progress, error);
}

void
bench_stream_check (BenchStream *self)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  self->waves_frame = self->progress.sent + count_neighbours (&self->setup);
}

void
bench_stream_mark (BenchStream *self)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  self->marking = TRUE;
}

gboolean
bench_stream_finish (BenchStream *self, GError **error)
{
  BenchProgress progress;

  if (!self->setup.frame_limit)
    stop_source (self);
  do {
    if (!watch (self, GST_SECOND, &progress, error))
      return FALSE;
  } while (!self->ended);

  if (progress.arrived != progress.sent)
    g_set_error (error, BENCH_ERROR, 0, "%u of %u frames arrived", progress.arrived, progress.sent);
  return progress.arrived == progress.sent;
}

const GArray *
bench_stream_departures (BenchStream *self)
{
  return self->departures;
}

const GArray *
bench_stream_arrivals (BenchStream *self)
{
  return self->arrivals;
}

GstClockTime
bench_stream_latency (BenchStream *self)
{
  return bench_rig_latency (self->pipeline);
}
