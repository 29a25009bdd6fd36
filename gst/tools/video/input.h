/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads the packets of a video file with libavformat, on one continuous timeline.
 */
#pragma once

#include "av-helpers.h"

typedef struct {
  GstClockTimeDiff offset; /* added to the stream's timestamps */
  GstClockTimeDiff next_time; /* where its latest packet ended, or GST_CLOCK_STIME_NONE */
} VkuStreamClock;

typedef struct {
  const gchar *path;
  AVFormatContext *format;
  AVStream *video; /* the stream to upscale */
  guint n_streams; /* the streams that were known when the file was opened */
  /* AVI files and bare streams store frames in decoding order without a PTS. Their video packets
   * get the DTS as their PTS. */
  gboolean lacks_pts;
  GstClockTimeDiff start; /* the time in the file that packets have as time 0 */
  GstClockTimeDiff duration; /* from `start` on, or GST_CLOCK_STIME_NONE */

  /* Private */
  VkuStreamClock *clocks; /* for each stream */
  guint n_reported_streams;
  gboolean is_open;
} VkuInput;

/* Opens the file, and seeks to a keyframe before `start` if the file has an index. */
VkuInput *vku_input_open (const gchar *path, GstClockTimeDiff start, GError **error);
void vku_input_free (VkuInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuInput, vku_input_free)

/* Returns a packet whose times are in nanoseconds after `start`, and so may be negative. Returns
 * NULL at the end of the file, or with `error` set. */
AVPacket *vku_input_read (VkuInput *input, GError **error);

/* Returns a packet's PTS, or else its DTS, or else GST_CLOCK_STIME_NONE. */
static inline GstClockTimeDiff
vku_packet_get_time (const AVPacket *packet)
{
  return packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
}
