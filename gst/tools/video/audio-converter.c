/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Converts an audio stream to another codec, for a container that cannot hold the original.
 */
#include "audio-converter.h"

#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>

#define FAILURE "Cannot convert the audio"
#define BITS_PER_CHANNEL 96000
/* Timestamps may stray this far from the count of samples before samples are added or dropped. */
#define MAX_DRIFT_MS 15
/* A longer gap is not filled with silence, but remains a gap in the timestamps. */
#define MAX_FILLED_SECONDS 10

struct VkuAudioConverter {
  AVCodecContext *decoder, *encoder;
  SwrContext *resampler;
  AVAudioFifo *fifo; /* collects the samples for one frame of the encoder */
  int64_t fifo_start; /* the time of the FIFO's first sample, in samples; may be AV_NOPTS_VALUE */
};

static void
free_frame (AVFrame *frame)
{
  av_frame_free (&frame);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (AVFrame, free_frame)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuAudioConverter, vku_audio_converter_free)

static void
choose_format (AVCodecContext *encoder, const AVCodecContext *decoder)
{
  /* The only layouts that Opus has, by the number of channels. FLAC and AAC have them too. */
  static const uint64_t layouts[] = { AV_CH_LAYOUT_MONO, AV_CH_LAYOUT_STEREO, AV_CH_LAYOUT_SURROUND,
    AV_CH_LAYOUT_QUAD, AV_CH_LAYOUT_5POINT0_BACK, AV_CH_LAYOUT_5POINT1_BACK, AV_CH_LAYOUT_6POINT1,
    AV_CH_LAYOUT_7POINT1 };
  const gint n_channels = CLAMP (decoder->ch_layout.nb_channels, 1, (gint) G_N_ELEMENTS (layouts));

  av_channel_layout_from_mask (&encoder->ch_layout, layouts[n_channels - 1]);
  if (encoder->codec_id == AV_CODEC_ID_FLAC) {
    if (decoder->ch_layout.order == AV_CHANNEL_ORDER_NATIVE &&
        decoder->ch_layout.nb_channels == n_channels)
      encoder->ch_layout = decoder->ch_layout;
    encoder->sample_rate = decoder->sample_rate;
    encoder->sample_fmt =
        av_get_bytes_per_sample (decoder->sample_fmt) > 2 ? AV_SAMPLE_FMT_S32 : AV_SAMPLE_FMT_S16;
  } else {
    const gboolean is_aac = encoder->codec_id == AV_CODEC_ID_AAC;

    encoder->sample_rate = is_aac && decoder->sample_rate == 44100 ? 44100 : 48000;
    encoder->sample_fmt = is_aac ? AV_SAMPLE_FMT_FLTP : AV_SAMPLE_FMT_FLT;
    encoder->bit_rate = (int64_t) BITS_PER_CHANNEL * n_channels;
  }
  encoder->time_base = av_make_q (1, encoder->sample_rate);
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
}

static gboolean
open_codecs (VkuAudioConverter *self, const AVStream *from, const gchar *name, GError **error)
{
  const AVCodec *decoder = avcodec_find_decoder (from->codecpar->codec_id);
  const AVCodec *encoder = avcodec_find_encoder_by_name (name);

  if (!decoder || !encoder)
    return vku_fail (error, FAILURE ": libavcodec has no %s for %s",
        decoder ? "encoder" : "decoder",
        decoder ? name : avcodec_get_name (from->codecpar->codec_id));
  self->decoder = avcodec_alloc_context3 (decoder);
  self->encoder = avcodec_alloc_context3 (encoder);
  avcodec_parameters_to_context (self->decoder, from->codecpar);
  self->decoder->pkt_timebase = VKU_NANOSECONDS;
  if (!vku_check_av (avcodec_open2 (self->decoder, decoder, NULL), FAILURE, error))
    return FALSE;
  choose_format (self->encoder, self->decoder);
  return vku_check_av (avcodec_open2 (self->encoder, encoder, NULL), FAILURE, error);
}

VkuAudioConverter *
vku_audio_converter_new (const AVStream *from, AVStream *to, const gchar *encoder, GError **error)
{
  g_autoptr (VkuAudioConverter) self = g_new0 (VkuAudioConverter, 1);

  if (!open_codecs (self, from, encoder, error))
    return NULL;
  avcodec_parameters_from_context (to->codecpar, self->encoder);
  to->time_base = self->encoder->time_base;
  self->resampler = swr_alloc ();
  self->fifo = av_audio_fifo_alloc (
      self->encoder->sample_fmt, self->encoder->ch_layout.nb_channels, self->encoder->frame_size);
  self->fifo_start = AV_NOPTS_VALUE;
  return g_steal_pointer (&self);
}

void
vku_audio_converter_free (VkuAudioConverter *self)
{
  avcodec_free_context (&self->decoder);
  avcodec_free_context (&self->encoder);
  swr_free (&self->resampler);
  g_clear_pointer (&self->fifo, av_audio_fifo_free);
  g_free (self);
}

/* Returns a frame in the encoder's format. It has no buffer if `n_samples` is 0. */
static AVFrame *
new_frame (const VkuAudioConverter *self, gint n_samples)
{
  AVFrame *frame = av_frame_alloc ();

  frame->format = self->encoder->sample_fmt;
  frame->sample_rate = self->encoder->sample_rate;
  frame->ch_layout = self->encoder->ch_layout;
  frame->nb_samples = n_samples;
  if (n_samples > 0) {
    av_frame_get_buffer (frame, 0);
    av_samples_set_silence (frame->data, 0, n_samples, frame->ch_layout.nb_channels, frame->format);
  }
  return frame;
}

static int
encode (VkuAudioConverter *self, const AVFrame *frame, GQueue *results)
{
  int status = avcodec_send_frame (self->encoder, frame);

  while (status >= 0) {
    g_autoptr (AVPacket) packet = av_packet_alloc ();

    if ((status = avcodec_receive_packet (self->encoder, packet)) >= 0) {
      av_packet_rescale_ts (packet, self->encoder->time_base, VKU_NANOSECONDS);
      g_queue_push_tail (results, g_steal_pointer (&packet));
    }
  }
  return status == AVERROR (EAGAIN) || status == AVERROR_EOF ? 0 : status;
}

/* Encodes frames for as long as the FIFO has at least `min_samples`. */
static int
encode_fifo (VkuAudioConverter *self, gint min_samples, GQueue *results)
{
  int status = 0;

  while (status >= 0 && av_audio_fifo_size (self->fifo) >= min_samples) {
    g_autoptr (AVFrame) frame =
        new_frame (self, MIN (av_audio_fifo_size (self->fifo), self->encoder->frame_size));

    av_audio_fifo_read (self->fifo, (void **) frame->data, frame->nb_samples);
    frame->pts = self->fifo_start;
    self->fifo_start += frame->nb_samples;
    status = encode (self, frame, results);
  }
  return status;
}

/* Prepares the FIFO for samples of the time `pts`. Returns FALSE if they come too late. */
static gboolean
align_fifo (VkuAudioConverter *self, GstClockTimeDiff pts)
{
  const gint rate = self->encoder->sample_rate;
  const int64_t time =
      pts == AV_NOPTS_VALUE ? 0 : av_rescale_q (pts, VKU_NANOSECONDS, self->encoder->time_base);
  int64_t gap;

  if (self->fifo_start == AV_NOPTS_VALUE)
    self->fifo_start = time;
  gap = time - self->fifo_start - av_audio_fifo_size (self->fifo);
  if (pts == AV_NOPTS_VALUE || ABS (gap) <= rate * MAX_DRIFT_MS / 1000)
    return TRUE;
  if (gap > (int64_t) rate * MAX_FILLED_SECONDS) {
    self->fifo_start += gap;
  } else if (gap > 0) {
    g_autoptr (AVFrame) silence = new_frame (self, (gint) gap);

    av_audio_fifo_write (self->fifo, (void **) silence->data, silence->nb_samples);
  }
  return gap > 0;
}

/* A NULL `decoded` drains the resampler. */
static int
resample (VkuAudioConverter *self, AVFrame *decoded)
{
  g_autoptr (AVFrame) frame = new_frame (self, 0);
  int status;

  if (decoded && decoded->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
    av_channel_layout_default (&decoded->ch_layout, decoded->ch_layout.nb_channels);
  status = swr_convert_frame (self->resampler, frame, decoded);
  /* A broadcast switches between stereo and surround sound. */
  if (status == AVERROR_INPUT_CHANGED) {
    swr_close (self->resampler);
    status = swr_convert_frame (self->resampler, frame, decoded);
  }
  return status < 0 ? status
                    : av_audio_fifo_write (self->fifo, (void **) frame->data, frame->nb_samples);
}

gboolean
vku_audio_converter_push (VkuAudioConverter *self, const AVPacket *packet, GQueue *results,
    guint *n_damaged, GError **error)
{
  g_autoptr (AVFrame) decoded = av_frame_alloc ();
  int status = 0;

  *n_damaged += avcodec_send_packet (self->decoder, packet) < 0;
  while (status >= 0 && avcodec_receive_frame (self->decoder, decoded) >= 0)
    if (align_fifo (self, decoded->best_effort_timestamp))
      status = resample (self, decoded);
  if (status >= 0 && !packet && swr_is_initialized (self->resampler))
    status = resample (self, NULL);
  if (status >= 0)
    status = encode_fifo (self, packet ? self->encoder->frame_size : 1, results);
  if (status >= 0 && !packet)
    status = encode (self, NULL, results);
  return vku_check_av (status, FAILURE, error);
}
