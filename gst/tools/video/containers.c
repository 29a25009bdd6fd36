/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The containers that gst-vkupscale writes, and what each can hold.
 */
#include "containers.h"

#include "tools/files.h"

#define CODECS(...) ((const enum AVCodecID[]){ __VA_ARGS__, AV_CODEC_ID_NONE })
#define H26X AV_CODEC_ID_H264, AV_CODEC_ID_HEVC

static const VkuContainer containers[] = {
  { "mkv", "matroska", "flac", .holds_attachments = TRUE, .holds_covers = TRUE,
      .holds_chapters = TRUE },
  { "mp4", "mp4", "aac", CODECS (H26X, AV_CODEC_ID_AV1, AV_CODEC_ID_VP9), .holds_covers = TRUE,
      .holds_chapters = TRUE },
  { "m4v", "mp4", "aac", CODECS (H26X), .holds_covers = TRUE, .holds_chapters = TRUE },
  { "mov", "mov", "aac", CODECS (H26X, AV_CODEC_ID_PRORES, AV_CODEC_ID_MJPEG),
      .holds_chapters = TRUE },
  { "webm", "webm", "libopus", CODECS (AV_CODEC_ID_AV1, AV_CODEC_ID_VP9, AV_CODEC_ID_VP8),
      .holds_chapters = TRUE },
  /* This muxer takes any codec, but writes most as private data that no player reads. */
  { "ts", "mpegts", "aac", CODECS (H26X),
      CODECS (H26X, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MP2, AV_CODEC_ID_MP3, AV_CODEC_ID_AAC,
          AV_CODEC_ID_AAC_LATM, AV_CODEC_ID_AC3, AV_CODEC_ID_EAC3, AV_CODEC_ID_DTS,
          AV_CODEC_ID_TRUEHD, AV_CODEC_ID_OPUS, AV_CODEC_ID_DVB_SUBTITLE,
          AV_CODEC_ID_DVB_TELETEXT) },
};

const VkuContainer *
vku_container_for_path (const gchar *path)
{
  for (gsize i = 0; i < G_N_ELEMENTS (containers); i++)
    if (vku_has_extension (path, containers[i].extension))
      return &containers[i];
  g_assert_not_reached ();
}

static gboolean
is_listed (const enum AVCodecID *list, enum AVCodecID codec)
{
  while (*list != AV_CODEC_ID_NONE && *list != codec)
    list++;
  return *list != AV_CODEC_ID_NONE;
}

gboolean
vku_container_holds_video (const VkuContainer *self, enum AVCodecID codec)
{
  return self->video_codecs ? is_listed (self->video_codecs, codec) : codec != AV_CODEC_ID_NONE;
}

void
vku_copy_parameters (AVStream *to, const AVStream *from)
{
  avcodec_parameters_copy (to->codecpar, from->codecpar);
  /* The muxer chooses the tag that its container has for the codec. */
  to->codecpar->codec_tag = 0;
  to->time_base = from->time_base;
  to->avg_frame_rate = from->avg_frame_rate;
  to->sample_aspect_ratio = from->sample_aspect_ratio;
}

/* avformat_query_codec () misses many refusals, so this writes a header to memory instead. */
static gboolean
muxer_accepts (const VkuContainer *self, const AVStream *stream)
{
  AVFormatContext *format = NULL;
  gboolean is_accepted;
  uint8_t *header;

  if (avformat_alloc_output_context2 (&format, NULL, self->muxer, NULL) < 0)
    return FALSE;
  vku_copy_parameters (avformat_new_stream (format, NULL), stream);
  avio_open_dyn_buf (&format->pb);
  is_accepted = avformat_write_header (format, NULL) >= 0;
  avio_close_dyn_buf (format->pb, &header);
  av_free (header);
  avformat_free_context (format);
  return is_accepted;
}

gboolean
vku_container_holds (const VkuContainer *self, const AVStream *stream)
{
  const enum AVCodecID codec = stream->codecpar->codec_id;

  if (stream->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT)
    return self->holds_attachments;
  if (vku_is_cover (stream))
    return self->holds_attachments ||
        (self->holds_covers && (codec == AV_CODEC_ID_MJPEG || codec == AV_CODEC_ID_PNG));
  return self->other_codecs ? is_listed (self->other_codecs, codec) : muxer_accepts (self, stream);
}

const VkuContainer *
vku_container_find_for (const AVStream *stream)
{
  for (gsize i = 0; i < G_N_ELEMENTS (containers); i++)
    if (vku_container_holds (&containers[i], stream))
      return &containers[i];
  return NULL;
}
