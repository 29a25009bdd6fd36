/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A stream of the input, other than the upscaled video, on its way to the output.
 */
#pragma once

#include "audio-converter.h"
#include "containers.h"

typedef struct {
  const gchar *subject; /* the input's path, for messages */
  const AVStream *source;
  AVStream *stream;
  GQueue packets; /* of AVPacket, for `stream`; they wait for the video of their time */
  gsize n_bytes; /* the size of those packets */

  /* Private */
  VkuAudioConverter *converter;
  guint n_damaged;
  GstClockTimeDiff next_time;
} VkuTrack;

/* Adds a stream for `source` to `format`. Fails if the container can hold neither that stream nor
 * a conversion of it. */
VkuTrack *vku_track_new (const gchar *subject, const AVStream *source, AVFormatContext *format,
    const VkuContainer *container, GError **error);
void vku_track_free (VkuTrack *track);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuTrack, vku_track_free)

/* Takes a packet from vku_input_read (), or NULL at the end of the stream. */
gboolean vku_track_push (VkuTrack *track, AVPacket *packet, GError **error);

/* Returns the first packet if its PTS is before `time`. */
AVPacket *vku_track_pop_before (VkuTrack *track, GstClockTimeDiff time);
