/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Gives each decoded frame a time that is later than the previous frame's, as muxers require. Any
 * thread may call these functions.
 */
#pragma once

#include "input.h"

typedef struct VkuFrameTimes VkuFrameTimes;

VkuFrameTimes *vku_frame_times_new (const VkuInput *input, AVRational frame_rate);
void vku_frame_times_free (VkuFrameTimes *times);

/* Call this for each packet that goes to the decoder. */
void vku_frame_times_add_packet (VkuFrameTimes *times, const AVPacket *packet);

/* Returns the time of a frame that the decoder outputs with the PTS `pts`, which may be
 * GST_CLOCK_STIME_NONE. Returns GST_CLOCK_STIME_NONE if the frame must be dropped. */
GstClockTimeDiff vku_frame_times_add_frame (VkuFrameTimes *times, GstClockTimeDiff pts);

/* Returns the number of frames that were dropped from time 0 on. */
guint64 vku_frame_times_count_dropped (VkuFrameTimes *times);

/* Returns the time of the first frame after `time`, or GST_CLOCK_STIME_NONE if it has not been
 * decoded yet. This forgets the frames up to `time`. */
GstClockTimeDiff vku_frame_times_get_next (VkuFrameTimes *times, GstClockTimeDiff time);
