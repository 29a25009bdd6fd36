/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Writes the output file with libavformat. GStreamer 1.22's matroskamux drops the flags of tracks
 * and attached fonts, escapes the text of subtitles, and takes neither PGS nor TrueHD.
 */
#include "output.h"

#include <libavcodec/bsf.h>

#include "stream-caps.h"
#include "track.h"

#define WRITE_FAILURE "Cannot write the output"
/* A track stops waiting for the video at this size, for example if the video has ended early. */
#define MAX_TRACK_BYTES ((gsize) 32 << 20)
/* Audio decoders need this much from before the start, such as AAC's priming samples. */
#define AUDIO_PREROLL (100 * GST_MSECOND)
#define MIN_VIDEO_TIMESCALE 10000

struct VkuOutput {
  const VkuContainer *container;
  const VkuInput *input;
  GstClockTimeDiff length;
  AVFormatContext *format;
  AVStream *video;
  GPtrArray *tracks; /* of VkuTrack or NULL, for each stream of the input */
  int64_t *last_dts; /* for each stream of the output, in its time base */
  gboolean has_header;
  GQueue held_frames; /* of AVPacket */
  GstClockTimeDiff held_pts, written_pts; /* the latest PTS among those frames */
  guint64 n_written_frames;
};

/* ---- Streams and metadata ---- */

/* Removes tags about the size and the encoding of a stream, which mkvmerge and FFmpeg write. */
static void
remove_statistics (AVDictionary **tags)
{
  static const gchar *const prefixes[] = { "BPS", "DURATION", "NUMBER_OF_", "_STATISTICS_",
    "ENCODER", "alpha_mode" };
  const AVDictionaryEntry *tag;

  for (gsize i = 0; i < G_N_ELEMENTS (prefixes); i++) {
    while ((tag = av_dict_get (*tags, prefixes[i], NULL, AV_DICT_IGNORE_SUFFIX))) {
      g_autofree gchar *key = g_strdup (tag->key);

      av_dict_set (tags, key, NULL, 0);
    }
  }
}

static gboolean
is_partial (const VkuOutput *self)
{
  return self->input->start > 0 || self->length != G_MAXINT64;
}

static void
add_video (VkuOutput *self)
{
  const AVStream *source = self->input->video;

  self->video = avformat_new_stream (self->format, NULL);
  self->video->disposition = source->disposition;
  self->video->avg_frame_rate = source->avg_frame_rate;
  /* A multiple of the input's timescale keeps the timestamps exact, if the container can. */
  self->video->time_base = av_make_q (1, source->time_base.den);
  while (self->video->time_base.den < MIN_VIDEO_TIMESCALE)
    self->video->time_base.den *= 2;
  av_dict_copy (&self->video->metadata, source->metadata, 0);
  remove_statistics (&self->video->metadata);
  vku_copy_side_data (self->video, source, AV_PKT_DATA_STEREO3D);
  vku_copy_side_data (self->video, source, AV_PKT_DATA_SPHERICAL);
}

/* Returns whether a stream is something to see or hear, unlike timecodes or a sensor's data. */
static gboolean
is_content (const AVStream *stream)
{
  const AVCodecParameters *codec = stream->codecpar;

  /* A broadcast may announce audio that it never sends. */
  if (codec->codec_type == AVMEDIA_TYPE_AUDIO)
    return codec->sample_rate > 0 && codec->ch_layout.nb_channels > 0;
  if (codec->codec_type == AVMEDIA_TYPE_VIDEO)
    return codec->width > 0 && !(stream->disposition & AV_DISPOSITION_TIMED_THUMBNAILS);
  return codec->codec_type == AVMEDIA_TYPE_SUBTITLE || codec->codec_type == AVMEDIA_TYPE_ATTACHMENT;
}

static gboolean
add_streams (VkuOutput *self, GError **error)
{
  for (guint i = 0; i < self->input->n_streams; i++) {
    const AVStream *source = self->input->format->streams[i];
    VkuTrack *track = NULL;

    if (source == self->input->video) {
      add_video (self);
    } else if (is_content (source)) {
      if (!(track =
                  vku_track_new (self->input->path, source, self->format, self->container, error)))
        return FALSE;
      if (track->converter || is_partial (self))
        remove_statistics (&track->stream->metadata);
    }
    g_ptr_array_add (self->tracks, track);
  }
  return TRUE;
}

static gboolean
add_chapters (VkuOutput *self, GError **error)
{
  const AVFormatContext *source = self->input->format;

  if (source->nb_chapters > 0 && !self->container->holds_chapters)
    return vku_fail (error, "A .%s file cannot hold chapters. Use .mkv for the output",
        self->container->extension);
  self->format->chapters = av_calloc (source->nb_chapters, sizeof (AVChapter *));
  for (guint i = 0; i < source->nb_chapters; i++) {
    const AVChapter *from = source->chapters[i];
    const GstClockTimeDiff start = vku_to_nanoseconds (from->start, from->time_base);
    const GstClockTimeDiff end = MAX (vku_to_nanoseconds (from->end, from->time_base), start);
    AVChapter *to;

    if (start < 0 || start - self->input->start >= self->length ||
        (start < self->input->start && end <= self->input->start))
      continue;
    to = av_mallocz (sizeof *to);
    *to = (AVChapter){ .id = from->id,
      .time_base = VKU_NANOSECONDS,
      .start = MAX (start - self->input->start, 0),
      .end = MIN (end - self->input->start, self->length) };
    av_dict_copy (&to->metadata, from->metadata, 0);
    self->format->chapters[self->format->nb_chapters++] = to;
  }
  return TRUE;
}

static void
copy_file_tags (VkuOutput *self)
{
  /* These describe the input's container. */
  static const gchar *const keys[] = { "major_brand", "minor_version", "compatible_brands" };

  av_dict_copy (&self->format->metadata, self->input->format->metadata, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    av_dict_set (&self->format->metadata, keys[i], NULL, 0);
  remove_statistics (&self->format->metadata);
}

static void
free_track (gpointer track)
{
  if (track)
    vku_track_free (track);
}

VkuOutput *
vku_output_new (
    const VkuContainer *container, const VkuInput *input, GstClockTimeDiff length, GError **error)
{
  g_autoptr (VkuOutput) self = g_new (VkuOutput, 1);

  *self = (VkuOutput){ container, input, length, .held_pts = GST_CLOCK_STIME_NONE,
    .tracks = g_ptr_array_new_with_free_func (free_track) };
  if (!vku_check_av (avformat_alloc_output_context2 (&self->format, NULL, container->muxer, NULL),
          WRITE_FAILURE, error) ||
      !add_streams (self, error) || !add_chapters (self, error))
    return NULL;
  copy_file_tags (self);
  self->last_dts = g_new (int64_t, self->format->nb_streams);
  for (guint i = 0; i < self->format->nb_streams; i++)
    self->last_dts[i] = AV_NOPTS_VALUE;
  return g_steal_pointer (&self);
}

void
vku_output_free (VkuOutput *self)
{
  g_queue_clear_full (&self->held_frames, vku_packet_free);
  g_ptr_array_unref (self->tracks);
  if (self->format)
    avio_closep (&self->format->pb);
  avformat_free_context (self->format);
  g_free (self->last_dts);
  g_free (self);
}

gboolean
vku_output_open (VkuOutput *self, const gchar *path, GError **error)
{
  g_autofree gchar *url = vku_make_file_url (path);

  for (guint i = 0; i < self->tracks->len; i++) {
    const AVStream *source = self->input->format->streams[i];
    const VkuTrack *track = self->tracks->pdata[i];
    g_autofree gchar *name = vku_describe_stream (source);

    if (track && track->stream->codecpar->codec_id != source->codecpar->codec_id)
      vku_report (self->input->path, "A .%s file cannot hold the %s, so it becomes %s",
          self->container->extension, name, avcodec_get_name (track->stream->codecpar->codec_id));
    /* The demuxer itself discards the stream in which MP4 stores chapters. */
    else if (!track && source != self->input->video && source->discard != AVDISCARD_ALL &&
        source->codecpar->codec_id != AV_CODEC_ID_DVD_NAV)
      vku_report (self->input->path, "The %s is left out", name);
  }
  return vku_check_av (avio_open (&self->format->pb, url, AVIO_FLAG_WRITE), WRITE_FAILURE, error);
}

/* ---- Packets ---- */

/* Takes the packet, whose times are in nanoseconds. */
static gboolean
write_packet (VkuOutput *self, AVStream *stream, AVPacket *packet, GError **error)
{
  G_GNUC_UNUSED g_autoptr (AVPacket) owned = packet;
  int64_t *last_dts = &self->last_dts[stream->index];
  const gint min_step = self->format->oformat->flags & AVFMT_TS_NONSTRICT ? 0 : 1;

  av_packet_rescale_ts (packet, VKU_NANOSECONDS, stream->time_base);
  packet->stream_index = stream->index;
  if (packet->dts == AV_NOPTS_VALUE && stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO)
    packet->dts = packet->pts;
  /* Real files have timestamps that repeat or step back a little, which the muxer would refuse. */
  if (packet->dts != AV_NOPTS_VALUE) {
    packet->dts = MIN (packet->dts, packet->pts);
    if (*last_dts != AV_NOPTS_VALUE)
      packet->dts = MAX (packet->dts, *last_dts + min_step);
    packet->pts = MAX (packet->pts, packet->dts);
    *last_dts = packet->dts;
  }
  return vku_check_av (av_interleaved_write_frame (self->format, packet), WRITE_FAILURE, error);
}

static gboolean
write_track (VkuOutput *self, VkuTrack *track, GstClockTimeDiff end, GError **error)
{
  AVPacket *packet;

  while (track && (packet = vku_track_pop_before (track, end)))
    if (!write_packet (self, track->stream, packet, error))
      return FALSE;
  return TRUE;
}

static gboolean
write_tracks (VkuOutput *self, GstClockTimeDiff end, GError **error)
{
  for (guint i = 0; i < self->tracks->len; i++)
    if (!write_track (self, self->tracks->pdata[i], end, error))
      return FALSE;
  return TRUE;
}

/* Returns FALSE if the packet lies outside the part to keep. */
static gboolean
clip (const VkuOutput *self, const AVStream *stream, AVPacket *packet)
{
  const GstClockTimeDiff time = vku_packet_get_time (packet);

  if (time == GST_CLOCK_STIME_NONE)
    return TRUE;
  if (stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE && time < 0) {
    packet->duration += time;
    packet->pts = packet->dts = 0;
    return packet->duration > 0;
  }
  /* A part has no preroll, so that consecutive parts have each packet once. */
  return time < self->length && time >= (self->input->start > 0 ? 0 : -AUDIO_PREROLL);
}

gboolean
vku_output_add_packet (VkuOutput *self, AVPacket *packet, GError **error)
{
  g_autoptr (AVPacket) owned = packet;
  VkuTrack *track = self->tracks->pdata[packet->stream_index];

  if (!track || !clip (self, track->source, packet))
    return TRUE;
  if (!vku_track_push (track, g_steal_pointer (&owned), error))
    return FALSE;
  return !self->has_header || track->n_bytes < MAX_TRACK_BYTES ||
      write_track (self, track, G_MAXINT64, error);
}

/* Encoders that output Annex B or OBUs have their parameter sets in the first packet. */
static void
extract_extradata (AVCodecParameters *video, const AVPacket *first)
{
  g_autoptr (AVPacket) packet = av_packet_clone (first);
  AVBSFContext *filter = NULL;
  const uint8_t *data;
  size_t size;

  if (av_bsf_alloc (av_bsf_get_by_name ("extract_extradata"), &filter) >= 0 &&
      avcodec_parameters_copy (filter->par_in, video) >= 0 && av_bsf_init (filter) >= 0 &&
      av_bsf_send_packet (filter, packet) >= 0 && av_bsf_receive_packet (filter, packet) >= 0 &&
      (data = av_packet_get_side_data (packet, AV_PKT_DATA_NEW_EXTRADATA, &size)))
    vku_set_extradata (video, data, size);
  av_bsf_free (&filter);
}

static gboolean
write_header (VkuOutput *self, const AVPacket *first, const GstCaps *raw, const GstCaps *encoded,
    GError **error)
{
  AVCodecParameters *video = self->video->codecpar;
  AVDictionary *options = NULL;
  int status;

  vku_stream_from_caps (self->video, raw, encoded);
  if (!video->extradata)
    extract_extradata (video, first);
  if (g_str_equal (self->container->muxer, "mp4") || g_str_equal (self->container->muxer, "mov")) {
    /* Apple's players do not take the default, hev1. */
    if (video->codec_id == AV_CODEC_ID_HEVC)
      video->codec_tag = MKTAG ('h', 'v', 'c', '1');
    /* Without this, the muxer drops the data for stereo and spherical video. */
    self->format->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
    av_dict_set (&options, "movflags", "+write_colr", 0);
  }
  status = avformat_write_header (self->format, &options);
  av_dict_free (&options);
  self->has_header = status >= 0;
  return vku_check_av (status, WRITE_FAILURE, error);
}

gboolean
vku_output_flush_frames (VkuOutput *self, GError **error)
{
  AVPacket *packet;

  while ((packet = g_queue_pop_head (&self->held_frames))) {
    if (!write_packet (self, self->video, packet, error))
      return FALSE;
    self->n_written_frames++;
  }
  self->written_pts = self->held_pts;
  return write_tracks (self, self->written_pts, error);
}

gboolean
vku_output_add_frame (
    VkuOutput *self, AVPacket *packet, const GstCaps *raw, const GstCaps *encoded, GError **error)
{
  g_autoptr (AVPacket) owned = packet;

  if (!self->has_header && !write_header (self, packet, raw, encoded, error))
    return FALSE;
  /* A frame that is shown after all earlier ones shows that those have no gap between them. */
  if (packet->pts > self->held_pts) {
    if (!vku_output_flush_frames (self, error))
      return FALSE;
    self->held_pts = packet->pts;
  }
  g_queue_push_tail (&self->held_frames, g_steal_pointer (&owned));
  return TRUE;
}

guint64
vku_output_get_frames (const VkuOutput *self, GstClockTimeDiff *last_pts)
{
  *last_pts = self->written_pts;
  return self->n_written_frames;
}

gboolean
vku_output_finish (VkuOutput *self, GstClockTimeDiff end, GError **error)
{
  for (guint i = 0; i < self->tracks->len; i++)
    if (self->tracks->pdata[i] && !vku_track_push (self->tracks->pdata[i], NULL, error))
      return FALSE;
  return write_tracks (self, end, error) &&
      vku_check_av (av_write_trailer (self->format), WRITE_FAILURE, error) &&
      vku_check_av (avio_closep (&self->format->pb), WRITE_FAILURE, error);
}
