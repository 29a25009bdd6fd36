/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Translates between libavformat's description of a video stream and GStreamer's caps.
 */
#pragma once

#include <gst/video/video.h>

#include "av-helpers.h"

/* What the output needs to know about the input's video before it is decoded */
typedef struct {
  GstVideoOrientationMethod direction; /* makes the picture upright */
  gint height; /* of the upright picture */
  gdouble aspect; /* the display aspect ratio of the upright picture */
  AVRational frame_rate; /* 0/1 if it is unknown */
  gboolean is_hdr, is_wide_gamut, is_deep, has_alpha;
} VkuVideoInfo;

gboolean vku_get_video_info (
    AVFormatContext *format, AVStream *stream, VkuVideoInfo *info, GError **error);

/* Returns the display aspect ratio that a picture has once it is upright. */
gdouble vku_get_upright_aspect (
    GstVideoOrientationMethod direction, gint width, gint height, gdouble pixel_aspect);

/* Returns whether the stream's extradata goes ahead of its first packet, instead of into the caps.
 */
gboolean vku_has_headers_in_band (const AVCodecParameters *video);

/* Returns the caps of the stream's packets. */
GstCaps *vku_stream_to_caps (const AVStream *stream, const VkuVideoInfo *info, GError **error);

/* Returns AV_CODEC_ID_NONE for a media type that cannot be muxed. */
enum AVCodecID vku_caps_to_codec (const GstCaps *caps);

/* Describes a stream by the caps before and after its encoder. */
void vku_stream_from_caps (AVStream *stream, const GstCaps *raw, const GstCaps *encoded);
