/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A stream of the input, other than the upscaled video, on its way to the output.
 */
#include "track.h"

/* Matroska stores a cover as an attachment, which needs a file name and a MIME type. */
static void
make_attachment (AVStream *stream, const AVStream *cover)
{
  const AVCodecDescriptor *codec = avcodec_descriptor_get (cover->codecpar->codec_id);
  const gchar *type = codec && codec->mime_types ? codec->mime_types[0] : "image/jpeg";
  g_autofree gchar *name = g_strconcat (
      "cover.", g_str_equal (type, "image/jpeg") ? "jpg" : strchr (type, '/') + 1, NULL);

  stream->codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
  stream->disposition = 0;
  vku_set_extradata (stream->codecpar, cover->attached_pic.data, (gsize) cover->attached_pic.size);
  av_dict_set (&stream->metadata, "filename", name, AV_DICT_DONT_OVERWRITE);
  av_dict_set (&stream->metadata, "mimetype", type, AV_DICT_DONT_OVERWRITE);
}

static void
queue_packet (VkuTrack *self, AVPacket *packet)
{
  self->n_bytes += (gsize) packet->size;
  g_queue_push_tail (&self->packets, packet);
}

static void
copy_stream (VkuTrack *self, const VkuContainer *container)
{
  AVPacket *cover;

  vku_copy_parameters (self->stream, self->source);
  vku_copy_side_data (self->stream, self->source, AV_PKT_DATA_DISPLAYMATRIX);
  if (!vku_is_cover (self->source))
    return;
  if (container->holds_attachments) {
    make_attachment (self->stream, self->source);
  } else if ((cover = av_packet_clone (&self->source->attached_pic))) {
    cover->pts = cover->dts = 0;
    queue_packet (self, cover);
  }
}

static gboolean
choose_method (VkuTrack *self, const VkuContainer *container, GError **error)
{
  g_autofree gchar *name = vku_describe_stream (self->source);
  const AVCodecParameters *source = self->source->codecpar;
  const VkuContainer *other;

  if (vku_container_holds (container, self->source)) {
    copy_stream (self, container);
    return TRUE;
  }
  if (source->codec_type == AVMEDIA_TYPE_AUDIO) {
    self->converter =
        vku_audio_converter_new (self->source, self->stream, container->audio_encoder, error);
    g_prefix_error (error, "A .%s file cannot hold the %s. ", container->extension, name);
    return self->converter != NULL;
  }
  /* MP4's subtitles are text with a length ahead of it, and Matroska has only the text. */
  if (source->codec_id == AV_CODEC_ID_MOV_TEXT && g_str_equal (container->muxer, "matroska")) {
    self->stream->codecpar->codec_type = AVMEDIA_TYPE_SUBTITLE;
    self->stream->codecpar->codec_id = AV_CODEC_ID_SUBRIP;
    return TRUE;
  }
  other = source->codec_id == AV_CODEC_ID_MOV_TEXT ? vku_container_for_path (".mkv")
                                                   : vku_container_find_for (self->source);
  if (!other)
    return vku_fail (
        error, "No output format can hold the %s. Remove it from the file first", name);
  return vku_fail (error, "A .%s file cannot hold the %s. Use .%s for the output",
      container->extension, name, other->extension);
}

VkuTrack *
vku_track_new (const gchar *subject, const AVStream *source, AVFormatContext *format,
    const VkuContainer *container, GError **error)
{
  g_autoptr (VkuTrack) self = g_new0 (VkuTrack, 1);

  self->subject = subject;
  self->source = source;
  self->stream = avformat_new_stream (format, NULL);
  self->stream->disposition = source->disposition;
  av_dict_copy (&self->stream->metadata, source->metadata, 0);
  return choose_method (self, container, error) ? g_steal_pointer (&self) : NULL;
}

void
vku_track_free (VkuTrack *self)
{
  g_queue_clear_full (&self->packets, vku_packet_free);
  g_clear_pointer (&self->converter, vku_audio_converter_free);
  g_free (self);
}

/* Returns FALSE for the empty packets with which MP4 fills the time between two subtitles. */
static gboolean
extract_text (AVPacket *packet)
{
  const gint length =
      packet->size < 2 ? 0 : MIN (GST_READ_UINT16_BE (packet->data), packet->size - 2);

  if (length == 0)
    return FALSE;
  packet->data += 2;
  packet->size = length;
  return TRUE;
}

static gboolean
convert_audio (VkuTrack *self, const AVPacket *packet, GError **error)
{
  GQueue results = G_QUEUE_INIT;
  const gboolean is_converted =
      vku_audio_converter_push (self->converter, packet, &results, &self->n_damaged, error);

  while (!g_queue_is_empty (&results))
    queue_packet (self, g_queue_pop_head (&results));
  if (!packet && self->n_damaged > 0)
    vku_report (self->subject, "%u damaged packets of audio stream %d became silence",
        self->n_damaged, self->source->index);
  return is_converted;
}

gboolean
vku_track_push (VkuTrack *self, AVPacket *packet, GError **error)
{
  g_autoptr (AVPacket) owned = packet;

  if (self->converter)
    return convert_audio (self, packet, error);
  if (!packet ||
      (self->stream->codecpar->codec_id != self->source->codecpar->codec_id &&
          !extract_text (packet)))
    return TRUE;
  if (packet->pts == AV_NOPTS_VALUE)
    packet->pts = packet->dts != AV_NOPTS_VALUE ? packet->dts : self->next_time;
  self->next_time = packet->pts + packet->duration;
  queue_packet (self, g_steal_pointer (&owned));
  return TRUE;
}

AVPacket *
vku_track_pop_before (VkuTrack *self, GstClockTimeDiff time)
{
  const AVPacket *first = g_queue_peek_head (&self->packets);

  if (!first || first->pts >= time)
    return NULL;
  self->n_bytes -= (gsize) first->size;
  return g_queue_pop_head (&self->packets);
}
