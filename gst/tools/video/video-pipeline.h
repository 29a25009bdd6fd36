/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The pipeline that decodes, upscales and encodes the video. Its packets come from libavformat and
 * go back to it, with times in nanoseconds on the timeline of vku_input_read ().
 */
#pragma once

#include "encoder.h"
#include "frame-times.h"
#include "tools/upscaler.h"

typedef struct VkuVideoPipeline VkuVideoPipeline;

typedef struct {
  guint64 n_upscaled; /* the frames that have reached the encoder */
  GstClockTimeDiff position; /* the time of the latest of them */
} VkuFrameCounts;

/* Loads the model, chooses the encoder, and prints both. Frames are kept if their time is from 0 to
 * before `length`. */
VkuVideoPipeline *vku_video_pipeline_new (const VkuOptions *options, const gchar *model,
    const VkuInput *input, const VkuContainer *container, GstClockTimeDiff length, GError **error);
void vku_video_pipeline_free (VkuVideoPipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuVideoPipeline, vku_video_pipeline_free)

/* None of the following functions waits, except vku_video_pipeline_pull (). */

gboolean vku_video_pipeline_needs_data (VkuVideoPipeline *pipeline);

/* Takes a packet, or NULL at the end of the stream. */
void vku_video_pipeline_push (VkuVideoPipeline *pipeline, AVPacket *packet);

/* Ends the stream right before the encoder, which then outputs the frames that it holds. */
void vku_video_pipeline_drain_encoder (VkuVideoPipeline *pipeline);

/* Leaves `*packet` NULL if the encoder has no packet within `timeout`. */
gboolean vku_video_pipeline_pull (
    VkuVideoPipeline *pipeline, GstClockTime timeout, AVPacket **packet, GError **error);
gboolean vku_video_pipeline_has_ended (VkuVideoPipeline *pipeline);

/* Returns the caps before and after the encoder, once a packet has been pulled. */
const GstCaps *vku_video_pipeline_get_raw_caps (VkuVideoPipeline *pipeline);
const GstCaps *vku_video_pipeline_get_encoded_caps (VkuVideoPipeline *pipeline);

VkuFrameCounts vku_video_pipeline_get_counts (VkuVideoPipeline *pipeline);
VkuFrameTimes *vku_video_pipeline_get_times (VkuVideoPipeline *pipeline);
