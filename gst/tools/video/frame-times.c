/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Gives each decoded frame a time that is later than the previous frame's, as muxers require.
 */
#include "frame-times.h"

#define DEFAULT_FRAME_RATE ((AVRational){ 25, 1 })

struct VkuFrameTimes {
  gboolean lacks_pts;
  guint reorder_depth;
  GstClockTimeDiff frame_duration;

  GMutex lock; /* guards the members below */
  GArray *packet_times; /* with `lacks_pts`, the DTS that no frame has taken yet */
  GArray *frame_times;
  GstClockTimeDiff last_time, next_time; /* the start and the end of the latest frame */
  guint64 n_dropped;
};

#define TIME_AT(array, index) g_array_index (array, GstClockTimeDiff, index)

VkuFrameTimes *
vku_frame_times_new (const VkuInput *input, AVRational frame_rate)
{
  VkuFrameTimes *self = g_new0 (VkuFrameTimes, 1);

  g_mutex_init (&self->lock);
  self->lacks_pts = input->lacks_pts;
  self->reorder_depth = (guint) input->video->codecpar->video_delay;
  self->frame_duration =
      vku_to_nanoseconds (1, av_inv_q (frame_rate.num > 0 ? frame_rate : DEFAULT_FRAME_RATE));
  self->packet_times = g_array_new (FALSE, FALSE, sizeof (GstClockTimeDiff));
  self->frame_times = g_array_new (FALSE, FALSE, sizeof (GstClockTimeDiff));
  self->last_time = GST_CLOCK_STIME_NONE;
  self->next_time = -input->start;
  return self;
}

void
vku_frame_times_free (VkuFrameTimes *self)
{
  g_array_unref (self->packet_times);
  g_array_unref (self->frame_times);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
vku_frame_times_add_packet (VkuFrameTimes *self, const AVPacket *packet)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->lacks_pts)
    g_array_append_vals (self->packet_times, &packet->dts, 1);
}

/* The frames take the packets' times in turn. The decoder's `pts` is only that of a nearby packet,
 * at most `reorder_depth` packets later. If it is later still, the decoder has skipped frames. */
static GstClockTimeDiff
take_packet_time (VkuFrameTimes *self, GstClockTimeDiff pts)
{
  GArray *times = self->packet_times;
  GstClockTimeDiff time;
  guint n_skipped = 0;

  if (times->len == 0)
    return GST_CLOCK_STIME_NONE;
  while (n_skipped + self->reorder_depth + 1 < times->len &&
      TIME_AT (times, n_skipped + self->reorder_depth + 1) <= pts)
    n_skipped++;
  time = TIME_AT (times, n_skipped);
  g_array_remove_range (times, 0, n_skipped + 1);
  return time;
}

GstClockTimeDiff
vku_frame_times_add_frame (VkuFrameTimes *self, GstClockTimeDiff pts)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClockTimeDiff time = self->lacks_pts ? take_packet_time (self, pts) : pts;

  if (time == GST_CLOCK_STIME_NONE)
    time = self->next_time;
  if (time <= self->last_time) {
    self->n_dropped += time >= 0;
    return GST_CLOCK_STIME_NONE;
  }
  self->last_time = time;
  self->next_time = time + self->frame_duration;
  if (time >= 0)
    g_array_append_val (self->frame_times, time);
  return time;
}

guint64
vku_frame_times_count_dropped (VkuFrameTimes *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->n_dropped;
}

GstClockTimeDiff
vku_frame_times_get_next (VkuFrameTimes *self, GstClockTimeDiff time)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GArray *times = self->frame_times;
  guint n_earlier = 0;

  while (n_earlier < times->len && TIME_AT (times, n_earlier) <= time)
    n_earlier++;
  g_array_remove_range (times, 0, n_earlier);
  return times->len > 0 ? TIME_AT (times, 0) : GST_CLOCK_STIME_NONE;
}
