/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads the packets of a video file with libavformat, on one continuous timeline. The video is
 * demuxed here too, so that all streams get the same treatment of edit lists and start times.
 */
#include "input.h"

#include "tools/interrupt.h"
#include "tools/options.h"

/* In MPEG streams, timestamps that jump by more than this start a new recording or a new chapter.
 * A shorter jump forward is a gap in the reception. */
#define MAX_JUMP_FORWARD (10 * GST_SECOND)
#define MAX_JUMP_BACK (GST_SECOND / 2)
/* A seek goes this far before the start, to catch the audio and subtitles that are stored early. */
#define SEEK_MARGIN (10 * GST_SECOND)
/* A file that ends earlier than it states by more than this, is reported as cut short. */
#define MAX_MISSING_TIME (GST_SECOND / 2)

static gboolean
is_format (const VkuInput *self, const gchar *name)
{
  return g_str_equal (self->format->iformat->name, name);
}

static gboolean
may_jump (const VkuInput *self)
{
  return (self->format->iformat->flags & AVFMT_TS_DISCONT) != 0;
}

static int
check_interrupt (void *data)
{
  return !((const VkuInput *) data)->is_open && vku_is_interrupted ();
}

/* An MPEG program stream has no list of its streams, and a DVD's subtitles may begin at any time.
 */
static gboolean
find_late_streams (VkuInput *self, GError **error)
{
  g_autoptr (AVPacket) packet = av_packet_alloc ();

  while (av_read_frame (self->format, packet) >= 0)
    av_packet_unref (packet);
  return vku_check_av (
      av_seek_frame (self->format, -1, 0, AVSEEK_FLAG_BYTE), "Cannot rewind the file", error);
}

static AVStream *
find_video (const AVFormatContext *format)
{
  AVStream *found = NULL;

  for (guint i = 0; i < format->nb_streams; i++) {
    AVStream *stream = format->streams[i];

    if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !vku_is_cover (stream) &&
        (!found || (stream->disposition & ~found->disposition & AV_DISPOSITION_DEFAULT)))
      found = stream;
  }
  return found;
}

static gboolean
open_file (VkuInput *self, GError **error)
{
  g_autofree gchar *url = vku_make_file_url (self->path);
  AVDictionary *options = NULL;
  int status;

  self->format = avformat_alloc_context ();
  self->format->interrupt_callback = (AVIOInterruptCB){ check_interrupt, self };
  av_dict_set (&options, "protocol_whitelist", "file", 0);
  av_dict_set (&options, "scan_all_pmts", "1", 0);
  /* The default of 5 MB may not reach the first keyframe of a broadcast. */
  av_dict_set (&options, "probesize", "50M", 0);
  status = avformat_open_input (&self->format, url, NULL, &options);
  av_dict_free (&options);
  if (status == AVERROR_INVALIDDATA || status == AVERROR_EOF)
    return vku_fail (error, "This is no video file, or its header or its index is missing");
  if (!vku_check_av (status, "Cannot open the file", error))
    return FALSE;
  if (is_format (self, "image2") || g_str_has_suffix (self->format->iformat->name, "_pipe"))
    return vku_fail (error, "The input is a picture, but the output's name is that of a video");
  /* In MPEG streams, only some frames have a PTS. */
  if (may_jump (self))
    self->format->flags |= AVFMT_FLAG_GENPTS;
  return vku_check_av (
      avformat_find_stream_info (self->format, NULL), "Cannot read the file's streams", error);
}

static void
set_timeline (VkuInput *self, GstClockTimeDiff start)
{
  const AVFormatContext *format = self->format;
  const gboolean knows_duration =
      format->duration > 0 && format->duration_estimation_method != AVFMT_DURATION_FROM_BITRATE;
  GstClockTimeDiff offset = -start;

  self->lacks_pts = is_format (self, "avi") || (format->iformat->flags & AVFMT_NOTIMESTAMPS) ||
      format->start_time == AV_NOPTS_VALUE;
  self->start = start;
  /* The clock of an MPEG stream starts anywhere. Other formats keep their timestamps. */
  if (may_jump (self) && format->start_time != AV_NOPTS_VALUE)
    offset -= format->start_time * GST_USECOND;
  self->duration = knows_duration ? vku_to_nanoseconds (format->duration, AV_TIME_BASE_Q) - start
                                  : GST_CLOCK_STIME_NONE;
  /* libavformat shortens the duration of an AVI file that is cut short, but not its frame count. */
  if (is_format (self, "avi") && self->video->nb_frames > 0)
    self->duration = vku_to_nanoseconds (self->video->nb_frames, self->video->time_base) - start;
  self->clocks = g_new (VkuStreamClock, self->n_streams);
  for (guint i = 0; i < self->n_streams; i++)
    self->clocks[i] = (VkuStreamClock){ offset, GST_CLOCK_STIME_NONE };
}

VkuInput *
vku_input_open (const gchar *path, GstClockTimeDiff start, GError **error)
{
  g_autoptr (VkuInput) self = g_new0 (VkuInput, 1);

  self->path = path;
  if (!open_file (self, error) || (is_format (self, "mpeg") && !find_late_streams (self, error)))
    return NULL;
  self->video = find_video (self->format);
  if (!self->video || self->video->codecpar->width <= 0 || self->video->codecpar->height <= 0) {
    (void) vku_fail (error, self->video ? "The video has no frame" : "The file has no video");
    return NULL;
  }
  self->n_streams = self->n_reported_streams = self->format->nb_streams;
  set_timeline (self, start);
  /* Where timestamps may jump, only reading from the beginning tells the time. If the seek fails,
   * the file is also read from the beginning. */
  if (start > SEEK_MARGIN && !may_jump (self))
    avformat_seek_file (self->format, -1, INT64_MIN, (start - SEEK_MARGIN) / GST_USECOND,
        (start - SEEK_MARGIN) / GST_USECOND, 0);
  /* From here on the caller sees an interrupt between two packets, where it is no read error. */
  self->is_open = TRUE;
  return g_steal_pointer (&self);
}

void
vku_input_free (VkuInput *self)
{
  avformat_close_input (&self->format);
  g_free (self->clocks);
  g_free (self);
}

static gboolean
is_jump (GstClockTimeDiff step)
{
  return step > MAX_JUMP_FORWARD || step < -MAX_JUMP_BACK;
}

/* Updates the stream's offset for its next DTS. The video's offset closes the video's jumps. Audio
 * meets the same jump a little earlier or later, and has an offset of its own in between. */
static void
close_jump (VkuInput *self, const AVStream *stream, GstClockTimeDiff dts)
{
  const VkuStreamClock *video = &self->clocks[self->video->index];
  VkuStreamClock *clock = &self->clocks[stream->index];
  const GstClockTimeDiff with_video_offset = dts + video->offset;
  const gboolean is_steady =
      stream == self->video || stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;

  if (!is_steady || clock->next_time == GST_CLOCK_STIME_NONE ||
      ABS (with_video_offset - clock->next_time) <= MAX_JUMP_BACK) {
    clock->offset = video->offset;
  } else if (is_jump (dts + clock->offset - clock->next_time)) {
    /* After a long pause, audio continues where the video is. */
    const gboolean has_paused = with_video_offset > clock->next_time && stream != self->video &&
        video->next_time != GST_CLOCK_STIME_NONE &&
        ABS (with_video_offset - video->next_time) < MAX_JUMP_FORWARD;

    clock->offset = has_paused ? video->offset : clock->next_time - dts;
  }
}

static void
move_to_timeline (VkuInput *self, AVPacket *packet)
{
  const AVStream *stream = self->format->streams[packet->stream_index];
  VkuStreamClock *clock = &self->clocks[stream->index];

  av_packet_rescale_ts (packet, stream->time_base, VKU_NANOSECONDS);
  if (may_jump (self) && packet->dts != AV_NOPTS_VALUE)
    close_jump (self, stream, packet->dts);
  if (packet->pts != AV_NOPTS_VALUE)
    packet->pts += clock->offset;
  if (packet->dts != AV_NOPTS_VALUE)
    packet->dts += clock->offset;
  if (stream == self->video && self->lacks_pts) {
    if (packet->dts == AV_NOPTS_VALUE)
      packet->dts = clock->next_time == GST_CLOCK_STIME_NONE ? clock->offset : clock->next_time;
    packet->pts = packet->dts;
  }
  if (packet->dts != AV_NOPTS_VALUE)
    clock->next_time = packet->dts + packet->duration;
  else if (packet->pts != AV_NOPTS_VALUE)
    clock->next_time = packet->pts + packet->duration;
}

static void
report_late_streams (VkuInput *self)
{
  for (; self->n_reported_streams < self->format->nb_streams; self->n_reported_streams++) {
    g_autofree gchar *stream =
        vku_describe_stream (self->format->streams[self->n_reported_streams]);

    vku_report (self->path, "The %s begins in the middle of the file, and is left out", stream);
  }
}

static void
report_early_end (const VkuInput *self)
{
  const AVRational rate = av_guess_frame_rate (self->format, self->video, NULL);
  /* A DTS is behind its PTS by up to this many frames. */
  const gint delay = self->video->codecpar->video_delay + 1;
  const GstClockTimeDiff slack =
      MAX_MISSING_TIME + (rate.num > 0 ? vku_to_nanoseconds (delay, av_inv_q (rate)) : 0);
  GstClockTimeDiff end = GST_CLOCK_STIME_NONE;

  for (guint i = 0; i < self->n_streams; i++)
    end = MAX (end, self->clocks[i].next_time);
  if (end != GST_CLOCK_STIME_NONE && self->duration > end + slack && !may_jump (self)) {
    g_autofree gchar *found = vku_format_time (MAX (self->start + end, 0));
    g_autofree gchar *stated = vku_format_time (self->start + self->duration);

    vku_report (self->path, "The file is cut short: it ends at %s instead of %s", found, stated);
  }
}

AVPacket *
vku_input_read (VkuInput *self, GError **error)
{
  g_autoptr (AVPacket) packet = av_packet_alloc ();
  int status;

  while ((status = av_read_frame (self->format, packet)) >= 0) {
    const gboolean is_cut = (packet->flags & AV_PKT_FLAG_CORRUPT) && !may_jump (self) &&
        self->format->pb && avio_feof (self->format->pb);

    report_late_streams (self);
    if ((guint) packet->stream_index < self->n_streams && !is_cut &&
        !vku_is_cover (self->format->streams[packet->stream_index])) {
      move_to_timeline (self, packet);
      return g_steal_pointer (&packet);
    }
    av_packet_unref (packet);
  }
  if (self->format->pb && self->format->pb->error < 0)
    vku_check_av (self->format->pb->error, "Cannot read the file", error);
  /* Some demuxers report a file that ends in the middle of a packet as invalid. */
  else if (status == AVERROR_EOF || (self->format->pb && avio_feof (self->format->pb)))
    report_early_end (self);
  else
    vku_check_av (status, "Cannot read the file", error);
  return NULL;
}
