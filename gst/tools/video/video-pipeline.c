/* SPDX-License-Identifier: LGPL-2.1-or-later
 * appsrc ! decodebin ! queue ! vkupscale ! capsfilter ! queue ! ENCODER ! appsink
 */
#include "video-pipeline.h"

#include <libavutil/imgutils.h>

/* GStreamer has no negative timestamps, but the decoder needs frames from before time 0. */
#define TIME_OFFSET ((GstClockTimeDiff) 24 * 3600 * GST_SECOND)
#define MAX_QUEUED_PACKETS 16
#define MAX_QUEUED_FRAMES 3

struct VkuVideoPipeline {
  const VkuInput *input;
  VkuVideoInfo info;
  VkuSize size;
  GstClockTimeDiff length;
  VkuUpscaler *upscaler;
  GstElement *decoded_queue, *encoder_queue;
  GstAppSink *sink;
  GstCaps *raw_caps, *encoded_caps;
  gboolean has_pushed;
  VkuFrameTimes *times;

  GMutex lock; /* guards `counts` */
  VkuFrameCounts counts;
};

static GstClockTime
to_clock_time (GstClockTimeDiff time)
{
  return time == GST_CLOCK_STIME_NONE ? GST_CLOCK_TIME_NONE
                                      : (GstClockTime) (MAX (time, -TIME_OFFSET) + TIME_OFFSET);
}

/* ---- Streaming threads ---- */

static void
link_decoder (GstElement *decoder, GstPad *pad, gpointer data)
{
  VkuVideoPipeline *self = data;
  g_autoptr (GstPad) sink = gst_element_get_static_pad (self->decoded_queue, "sink");

  gst_pad_link (pad, sink);
}

static void
follow_caps (VkuVideoPipeline *self, GstEvent *event)
{
  GstVideoInfo info;
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  if (gst_video_info_from_caps (&info, caps))
    vku_upscaler_fit (self->upscaler,
        vku_get_upright_aspect (
            self->info.direction, info.width, info.height, (gdouble) info.par_n / info.par_d),
        &self->size);
}

/* Returns whether to keep a frame. */
static gboolean
accept_frame (VkuVideoPipeline *self, GstBuffer **buffer)
{
  const GstClockTimeDiff time = vku_frame_times_add_frame (self->times,
      GST_BUFFER_PTS_IS_VALID (*buffer) ? (GstClockTimeDiff) GST_BUFFER_PTS (*buffer) - TIME_OFFSET
                                        : GST_CLOCK_STIME_NONE);

  if (time < 0 || time >= self->length)
    return FALSE;
  if (GST_BUFFER_PTS (*buffer) != to_clock_time (time)) {
    *buffer = gst_buffer_make_writable (*buffer);
    GST_BUFFER_PTS (*buffer) = to_clock_time (time);
  }
  return TRUE;
}

static GstPadProbeReturn
on_decoded (GstPad *pad, GstPadProbeInfo *probe, gpointer self)
{
  if (probe->type & GST_PAD_PROBE_TYPE_BUFFER)
    return accept_frame (self, (GstBuffer **) &probe->data) ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
  if (GST_EVENT_TYPE (probe->data) == GST_EVENT_CAPS)
    follow_caps (self, probe->data);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
on_upscaled (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  VkuVideoPipeline *self = data;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->counts.n_upscaled++;
  self->counts.position = (GstClockTimeDiff) GST_BUFFER_PTS (probe->data) - TIME_OFFSET;
  return GST_PAD_PROBE_OK;
}

/* The file has one header, so the encoder must keep its first caps. The capsfilter makes vkupscale
 * convert a later frame of another size or colour space to them. The frame rate and the HDR
 * metadata may still change, but the encoder gains nothing from a restart for those. */
static GstPadProbeReturn
keep_first_caps (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  static const gchar *const fields[] = { "format", "colorimetry", "chroma-site" };
  VkuVideoPipeline *self = data;
  g_autoptr (GstCaps) filter = NULL;
  GstVideoInfo info;
  GstCaps *caps;

  if (GST_EVENT_TYPE (probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  if (self->raw_caps)
    return GST_PAD_PROBE_DROP;
  gst_event_parse_caps (probe->data, &caps);
  self->raw_caps = gst_caps_ref (caps);
  if (self->info.is_deep && gst_video_info_from_caps (&info, caps) && info.finfo->depth[0] <= 8)
    vku_report (self->input->path, "The encoder takes only 8 bits%s",
        self->info.is_hdr ? ", so HDR becomes SDR" : "");
  filter = vku_make_output_caps (&self->size);
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    if (gst_structure_has_field (gst_caps_get_structure (caps, 0), fields[i]))
      gst_caps_set_value (
          filter, fields[i], gst_structure_get_value (gst_caps_get_structure (caps, 0), fields[i]));
  g_object_set (self->upscaler->capsfilter, "caps", filter, NULL);
  return GST_PAD_PROBE_OK;
}

/* ---- Building ---- */

static void
add_probe (VkuVideoPipeline *self, GstElement *element, const gchar *name, GstPadProbeType type,
    GstPadProbeCallback callback)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, name);

  gst_pad_add_probe (pad, type, callback, self, NULL);
}

static GstElement *
add_queue (VkuPipeline *pipeline, GError **error)
{
  GstElement *queue = vku_pipeline_add (pipeline, "queue", error);

  if (queue)
    g_object_set (queue, "max-size-buffers", MAX_QUEUED_FRAMES, "max-size-bytes", 0,
        "max-size-time", (guint64) 0, NULL);
  return queue;
}

static gboolean
add_decoder (VkuVideoPipeline *self, GError **error)
{
  VkuUpscaler *upscaler = self->upscaler;
  g_autoptr (GstCaps) caps = vku_stream_to_caps (self->input->video, &self->info, error);
  GstElement *decoder = caps ? vku_pipeline_add (upscaler->pipeline, "decodebin", error) : NULL;

  if (!decoder || !(self->decoded_queue = add_queue (upscaler->pipeline, error)))
    return FALSE;
  gst_app_src_set_caps (upscaler->source, caps);
  g_object_set (decoder, "sink-caps", caps, NULL);
  g_object_set (upscaler->element, "video-direction", self->info.direction, NULL);
  g_signal_connect (decoder, "pad-added", G_CALLBACK (link_decoder), self);
  gst_element_link (GST_ELEMENT (upscaler->source), decoder);
  gst_element_link (self->decoded_queue, upscaler->element);
  add_probe (self, self->decoded_queue, "src",
      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_decoded);
  return TRUE;
}

static gboolean
add_encoder (VkuVideoPipeline *self, const VkuOptions *options, const VkuContainer *container,
    GError **error)
{
  VkuUpscaler *upscaler = self->upscaler;
  g_autoptr (GstCaps) caps = NULL;
  g_autoptr (GstElement) encoder =
      vku_choose_encoder (options, container, &self->info, &self->size, &caps, error);
  const gchar *name = encoder ? GST_OBJECT_NAME (gst_element_get_factory (encoder)) : NULL;

  if (!encoder || !(self->encoder_queue = add_queue (upscaler->pipeline, error)) ||
      !(self->sink = vku_pipeline_add_sink (upscaler->pipeline, MAX_QUEUED_PACKETS, error)))
    return FALSE;
  gst_bin_add (GST_BIN (upscaler->pipeline), encoder);
  g_object_set (upscaler->capsfilter, "caps", caps, NULL);
  if (!gst_element_link_many (
          upscaler->capsfilter, self->encoder_queue, encoder, GST_ELEMENT (self->sink), NULL))
    return vku_fail (error, "%s cannot encode %dx%d", name, self->size.width, self->size.height);
  add_probe (
      self, self->encoder_queue, "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, keep_first_caps);
  add_probe (self, self->encoder_queue, "src", GST_PAD_PROBE_TYPE_BUFFER, on_upscaled);
  vku_print ("%s, encoder: %s", upscaler->description, name);
  return TRUE;
}

VkuVideoPipeline *
vku_video_pipeline_new (const VkuOptions *options, const gchar *model, const VkuInput *input,
    const VkuContainer *container, GstClockTimeDiff length, GError **error)
{
  g_autoptr (VkuVideoPipeline) self = g_new (VkuVideoPipeline, 1);

  *self = (VkuVideoPipeline){ input, .length = length };
  g_mutex_init (&self->lock);
  /* Subsampled chroma needs an even size. */
  if (!vku_get_video_info (input->format, input->video, &self->info, error) ||
      !(self->upscaler = vku_upscaler_new (options, model, error)) ||
      !vku_options_get_size (options, self->upscaler->model_scale, self->info.height,
          self->info.aspect, 2, &self->size, error) ||
      !add_decoder (self, error) || !add_encoder (self, options, container, error))
    return NULL;
  self->times = vku_frame_times_new (input, self->info.frame_rate);
  if (!vku_pipeline_set_state (self->upscaler->pipeline, GST_STATE_PLAYING, error))
    return NULL;
  if (self->info.has_alpha)
    vku_report (input->path, "The video has an alpha channel, which is left out");
  return g_steal_pointer (&self);
}

void
vku_video_pipeline_free (VkuVideoPipeline *self)
{
  g_clear_pointer (&self->upscaler, vku_upscaler_free);
  gst_clear_caps (&self->raw_caps);
  gst_clear_caps (&self->encoded_caps);
  g_clear_pointer (&self->times, vku_frame_times_free);
  g_mutex_clear (&self->lock);
  g_free (self);
}

/* ---- Packets in ---- */

gboolean
vku_video_pipeline_needs_data (VkuVideoPipeline *self)
{
  return gst_app_src_get_current_level_buffers (self->upscaler->source) < MAX_QUEUED_PACKETS;
}

/* FFmpeg's uncompressed frames have no padding after a row, but GStreamer's default layout has. */
static void
add_video_meta (GstBuffer *buffer, const AVCodecParameters *video)
{
  const GstVideoFormat format =
      gst_video_format_from_fourcc (avcodec_pix_fmt_to_codec_tag (video->format));
  const guint n_planes = gst_video_format_get_info (format)->n_planes;
  gsize offsets[GST_VIDEO_MAX_PLANES] = { 0 }, sizes[GST_VIDEO_MAX_PLANES];
  gint strides[GST_VIDEO_MAX_PLANES];

  av_image_fill_linesizes (strides, video->format, video->width);
  av_image_fill_plane_sizes (sizes, video->format, video->height,
      (const ptrdiff_t[]){ strides[0], strides[1], strides[2], strides[3] });
  for (guint i = 1; i < n_planes; i++)
    offsets[i] = offsets[i - 1] + sizes[i - 1];
  gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, format, (guint) video->width,
      (guint) video->height, n_planes, offsets, strides);
}

/* Some files have the headers only in the extradata. A parser would take a second copy of them for
 * a frame, and give that the packet's timestamps. */
static gboolean
lacks_headers (const AVPacket *packet, const AVCodecParameters *video)
{
  const gint n_bytes = 5; /* a start code and the type of what follows */

  return vku_has_headers_in_band (video) && (packet->flags & AV_PKT_FLAG_KEY) &&
      MIN (packet->size, video->extradata_size) >= n_bytes &&
      memcmp (packet->data, video->extradata, n_bytes) != 0;
}

void
vku_video_pipeline_push (VkuVideoPipeline *self, AVPacket *packet)
{
  const AVCodecParameters *video = self->input->video->codecpar;
  GstBuffer *buffer;

  if (!packet) {
    gst_app_src_end_of_stream (self->upscaler->source);
    return;
  }
  /* AVI has empty packets in the place of dropped frames. */
  if (packet->size == 0) {
    av_packet_free (&packet);
    return;
  }
  buffer = gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY, packet->data,
      (gsize) packet->size, 0, (gsize) packet->size, packet, vku_packet_free);
  if (!self->has_pushed && lacks_headers (packet, video))
    gst_buffer_prepend_memory (buffer,
        gst_memory_new_wrapped (GST_MEMORY_FLAG_READONLY, video->extradata,
            (gsize) video->extradata_size, 0, (gsize) video->extradata_size, NULL, NULL));
  self->has_pushed = TRUE;
  vku_frame_times_add_packet (self->times, packet);
  GST_BUFFER_PTS (buffer) = to_clock_time (packet->pts);
  GST_BUFFER_DTS (buffer) = to_clock_time (packet->dts);
  if (packet->duration > 0)
    GST_BUFFER_DURATION (buffer) = (GstClockTime) packet->duration;
  if (!(packet->flags & AV_PKT_FLAG_KEY))
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT);
  /* An edit list hides this frame. */
  if (packet->flags & AV_PKT_FLAG_DISCARD)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DECODE_ONLY);
  if (video->codec_id == AV_CODEC_ID_RAWVIDEO)
    add_video_meta (buffer, video);
  gst_app_src_push_buffer (self->upscaler->source, buffer);
}

/* ---- Packets out ---- */

static void
send_eos (GstElement *queue, gpointer data)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (queue, "sink");

  gst_pad_send_event (pad, gst_event_new_eos ());
}

void
vku_video_pipeline_drain_encoder (VkuVideoPipeline *self)
{
  /* Sending the event waits for the stream lock, which upstream holds while the queue is full. */
  gst_element_call_async (self->encoder_queue, send_eos, NULL, NULL);
}

/* An encoder may shift its timestamps and its segment, so that the first DTS is not negative. */
static GstClockTimeDiff
from_clock_time (const GstSegment *segment, GstClockTime time)
{
  guint64 running_time;
  const gint sign = GST_CLOCK_TIME_IS_VALID (time)
      ? gst_segment_to_running_time_full (segment, GST_FORMAT_TIME, time, &running_time)
      : 0;

  return sign == 0 ? GST_CLOCK_STIME_NONE : sign * (GstClockTimeDiff) running_time - TIME_OFFSET;
}

static AVPacket *
make_packet (GstSample *sample)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  AVPacket *packet = av_packet_alloc ();

  av_new_packet (packet, (int) gst_buffer_get_size (buffer));
  gst_buffer_extract (buffer, 0, packet->data, (gsize) packet->size);
  packet->pts = from_clock_time (gst_sample_get_segment (sample), GST_BUFFER_PTS (buffer));
  packet->dts = from_clock_time (gst_sample_get_segment (sample), GST_BUFFER_DTS (buffer));
  if (GST_BUFFER_DURATION_IS_VALID (buffer))
    packet->duration = (int64_t) GST_BUFFER_DURATION (buffer);
  if (!GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT))
    packet->flags = AV_PKT_FLAG_KEY;
  return packet;
}

gboolean
vku_video_pipeline_pull (
    VkuVideoPipeline *self, GstClockTime timeout, AVPacket **packet, GError **error)
{
  g_autoptr (GstSample) sample = gst_app_sink_try_pull_sample (self->sink, timeout);

  if (!vku_pipeline_check (self->upscaler->pipeline, self->input->path, error))
    return FALSE;
  if (!sample)
    return TRUE;
  gst_caps_replace (&self->encoded_caps, gst_sample_get_caps (sample));
  *packet = make_packet (sample);
  return (*packet)->pts != AV_NOPTS_VALUE || vku_fail (error, "The encoder gives no timestamps");
}

gboolean
vku_video_pipeline_has_ended (VkuVideoPipeline *self)
{
  return gst_app_sink_is_eos (self->sink);
}

const GstCaps *
vku_video_pipeline_get_raw_caps (VkuVideoPipeline *self)
{
  return self->raw_caps;
}

const GstCaps *
vku_video_pipeline_get_encoded_caps (VkuVideoPipeline *self)
{
  return self->encoded_caps;
}

VkuFrameCounts
vku_video_pipeline_get_counts (VkuVideoPipeline *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->counts;
}

VkuFrameTimes *
vku_video_pipeline_get_times (VkuVideoPipeline *self)
{
  return self->times;
}
