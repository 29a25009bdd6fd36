/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Writes the output file with libavformat: the encoded video, and everything else from the input.
 */
#pragma once

#include "containers.h"
#include "input.h"

typedef struct VkuOutput VkuOutput;

/* Fails if the container cannot hold one of the input's streams. Nothing is written yet. `length`
 * is the time to keep, or G_MAXINT64. */
VkuOutput *vku_output_new (
    const VkuContainer *container, const VkuInput *input, GstClockTimeDiff length, GError **error);
void vku_output_free (VkuOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuOutput, vku_output_free)

/* Says which streams are converted or left out, and opens the file. */
gboolean vku_output_open (VkuOutput *output, const gchar *path, GError **error);

/* Takes a packet of any stream of the input but the upscaled video. */
gboolean vku_output_add_packet (VkuOutput *output, AVPacket *packet, GError **error);

/* Takes a packet from the encoder, with its times in nanoseconds. `raw` and `encoded` are the caps
 * before and after the encoder. */
gboolean vku_output_add_frame (VkuOutput *output, AVPacket *packet, const GstCaps *raw,
    const GstCaps *encoded, GError **error);

/* An encoder sends a frame ahead of the B-frames that are shown before it, so the latest frames are
 * held back until they are known to leave no gap. This writes them, after the encoder's EOS. */
gboolean vku_output_flush_frames (VkuOutput *output, GError **error);

/* Returns the number of video frames in the file, and the latest PTS among them. */
guint64 vku_output_get_frames (const VkuOutput *output, GstClockTimeDiff *last_pts);

/* Writes what the other streams have before `end`, and completes the file, which must have a frame.
 */
gboolean vku_output_finish (VkuOutput *output, GstClockTimeDiff end, GError **error);
