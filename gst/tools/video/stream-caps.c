/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Translates between libavformat's description of a video stream and GStreamer's caps. FFmpeg's
 * enums for the matrix, the transfer function and the primaries have the values of ISO/IEC 23091-4.
 */
#include "stream-caps.h"

#include <libavutil/dovi_meta.h>
#include <libavutil/mastering_display_metadata.h>
#include <libavutil/pixdesc.h>

/* The units of GstVideoMasteringDisplayInfo */
#define CHROMATICITY_UNITS 50000
#define LUMINANCE_UNITS 10000

/* The codecs that can be muxed. Those that are marked have decoders outside gst-libav too. */
static const struct {
  enum AVCodecID codec;
  const gchar *media_type;
  gboolean needs_no_libav;
} codecs[] = {
  { AV_CODEC_ID_H264, "video/x-h264", TRUE },
  { AV_CODEC_ID_HEVC, "video/x-h265", TRUE },
  { AV_CODEC_ID_AV1, "video/x-av1", TRUE },
  { AV_CODEC_ID_VP8, "video/x-vp8", TRUE },
  { AV_CODEC_ID_VP9, "video/x-vp9", TRUE },
  { AV_CODEC_ID_MJPEG, "image/jpeg", TRUE },
  { AV_CODEC_ID_FFV1, "video/x-ffv" },
  { AV_CODEC_ID_PRORES, "video/x-prores" },
};

/* ---- The picture ---- */

/* The matrix maps (x, y) to (m[0] x + m[3] y, m[1] x + m[4] y), with y pointing down. */
static GstVideoOrientationMethod
get_direction (const AVStream *stream)
{
  const gint32 *m = vku_get_side_data (stream, AV_PKT_DATA_DISPLAYMATRIX, 9 * sizeof *m);

  if (!m)
    return GST_VIDEO_ORIENTATION_IDENTITY;
  if (ABS ((gint64) m[1]) > ABS ((gint64) m[0])) {
    if (m[1] > 0)
      return m[3] < 0 ? GST_VIDEO_ORIENTATION_90R : GST_VIDEO_ORIENTATION_UL_LR;
    return m[3] < 0 ? GST_VIDEO_ORIENTATION_UR_LL : GST_VIDEO_ORIENTATION_90L;
  }
  if (m[0] < 0)
    return m[4] < 0 ? GST_VIDEO_ORIENTATION_180 : GST_VIDEO_ORIENTATION_HORIZ;
  return m[4] < 0 ? GST_VIDEO_ORIENTATION_VERT : GST_VIDEO_ORIENTATION_IDENTITY;
}

static gboolean
swaps_axes (GstVideoOrientationMethod direction)
{
  return direction == GST_VIDEO_ORIENTATION_90R || direction == GST_VIDEO_ORIENTATION_90L ||
      direction == GST_VIDEO_ORIENTATION_UL_LR || direction == GST_VIDEO_ORIENTATION_UR_LL;
}

gdouble
vku_get_upright_aspect (
    GstVideoOrientationMethod direction, gint width, gint height, gdouble pixel_aspect)
{
  const gdouble aspect = width * pixel_aspect / height;

  return swaps_axes (direction) ? 1 / aspect : aspect;
}

gboolean
vku_get_video_info (AVFormatContext *format, AVStream *stream, VkuVideoInfo *info, GError **error)
{
  const AVCodecParameters *video = stream->codecpar;
  const AVPixFmtDescriptor *pixels = av_pix_fmt_desc_get (video->format);
  const AVRational pixel_aspect = av_guess_sample_aspect_ratio (format, stream, NULL);
  const AVDictionaryEntry *alpha = av_dict_get (stream->metadata, "alpha_mode", NULL, 0);
  const AVDOVIDecoderConfigurationRecord *dolby_vision =
      vku_get_side_data (stream, AV_PKT_DATA_DOVI_CONF, 8);

  if (dolby_vision && dolby_vision->dv_bl_signal_compatibility_id == 0)
    return vku_fail (error,
        "The video is Dolby Vision of profile %d, whose colours only a Dolby decoder can show",
        dolby_vision->dv_profile);
  info->direction = get_direction (stream);
  info->height = swaps_axes (info->direction) ? video->width : video->height;
  info->aspect = vku_get_upright_aspect (info->direction, video->width, video->height,
      pixel_aspect.num > 0 ? av_q2d (pixel_aspect) : 1);
  info->frame_rate = av_guess_frame_rate (format, stream, NULL);
  if (info->frame_rate.num <= 0 || info->frame_rate.den <= 0)
    info->frame_rate = (AVRational){ 0, 1 };
  info->is_hdr =
      video->color_trc == AVCOL_TRC_SMPTE2084 || video->color_trc == AVCOL_TRC_ARIB_STD_B67;
  info->is_wide_gamut =
      video->color_primaries >= AVCOL_PRI_BT2020 && video->color_primaries <= AVCOL_PRI_SMPTE432;
  info->is_deep = info->is_hdr || (pixels && pixels->comp[0].depth > 8);
  info->has_alpha = (alpha && g_str_equal (alpha->value, "1")) ||
      (pixels &&
          (pixels->flags & (AV_PIX_FMT_FLAG_ALPHA | AV_PIX_FMT_FLAG_PAL)) == AV_PIX_FMT_FLAG_ALPHA);
  return TRUE;
}

/* ---- From a stream to caps ---- */

static GstCaps *
make_raw_caps (const AVCodecParameters *video)
{
  const GstVideoFormat format =
      gst_video_format_from_fourcc (avcodec_pix_fmt_to_codec_tag (video->format));
  const gboolean is_stored_so =
      video->codec_tag == 0 || gst_video_format_from_fourcc (video->codec_tag) == format;

  if (format == GST_VIDEO_FORMAT_UNKNOWN || !is_stored_so)
    return NULL;
  return gst_caps_new_simple (
      "video/x-raw", "format", G_TYPE_STRING, gst_video_format_to_string (format), NULL);
}

/* gst-libav has an element for each of FFmpeg's decoders, and its template gives the codec's caps.
 */
static GstCaps *
get_libav_caps (enum AVCodecID codec)
{
  const AVCodec *decoder = avcodec_find_decoder (codec);
  g_autofree gchar *name = g_strconcat ("avdec_", decoder ? decoder->name : "", NULL);
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);

  for (const GList *item = factory ? gst_element_factory_get_static_pad_templates (factory) : NULL;
       item; item = item->next)
    if (((GstStaticPadTemplate *) item->data)->direction == GST_PAD_SINK)
      return gst_caps_fixate (gst_static_pad_template_get_caps (item->data));
  return NULL;
}

static GstCaps *
make_codec_caps (const AVCodecParameters *video)
{
  if (video->codec_id == AV_CODEC_ID_RAWVIDEO)
    return make_raw_caps (video);
  if (video->codec_id == AV_CODEC_ID_MPEG1VIDEO || video->codec_id == AV_CODEC_ID_MPEG2VIDEO)
    return gst_caps_new_simple ("video/mpeg", "mpegversion", G_TYPE_INT,
        video->codec_id == AV_CODEC_ID_MPEG1VIDEO ? 1 : 2, "systemstream", G_TYPE_BOOLEAN, FALSE,
        NULL);
  /* gst-libav leaves this codec to theoradec. */
  if (video->codec_id == AV_CODEC_ID_THEORA)
    return gst_caps_new_empty_simple ("video/x-theora");
  for (gsize i = 0; i < G_N_ELEMENTS (codecs); i++)
    if (codecs[i].codec == video->codec_id && codecs[i].needs_no_libav)
      return gst_caps_new_empty_simple (codecs[i].media_type);
  return get_libav_caps (video->codec_id);
}

/* mpegvideoparse takes MPEG-2 for MPEG-1 if it finds the headers in codec_data. For H.264 and
 * H.265, Annex B begins with a start code, and the configuration record of MP4 with its version. */
gboolean
vku_has_headers_in_band (const AVCodecParameters *video)
{
  if (video->codec_id == AV_CODEC_ID_H264 || video->codec_id == AV_CODEC_ID_HEVC)
    return video->extradata_size < 4 || GST_READ_UINT24_BE (video->extradata) <= 1;
  return video->codec_id == AV_CODEC_ID_MPEG1VIDEO || video->codec_id == AV_CODEC_ID_MPEG2VIDEO;
}

static void
add_stream_format (GstCaps *caps, const AVCodecParameters *video)
{
  const gchar *format = video->codec_id == AV_CODEC_ID_H264 ? "avc" : "hvc1";

  if (video->codec_id == AV_CODEC_ID_AV1)
    gst_caps_set_simple (
        caps, "stream-format", G_TYPE_STRING, "obu-stream", "alignment", G_TYPE_STRING, "tu", NULL);
  if (video->codec_id == AV_CODEC_ID_H264 || video->codec_id == AV_CODEC_ID_HEVC)
    gst_caps_set_simple (caps, "stream-format", G_TYPE_STRING,
        vku_has_headers_in_band (video) ? "byte-stream" : format, "alignment", G_TYPE_STRING, "au",
        NULL);
  if (video->extradata_size > 0 && !vku_has_headers_in_band (video)) {
    g_autoptr (GstBuffer) codec_data =
        gst_buffer_new_memdup (video->extradata, (gsize) video->extradata_size);

    gst_caps_set_simple (caps, "codec_data", GST_TYPE_BUFFER, codec_data, NULL);
  }
}

static void
add_colorimetry (GstCaps *caps, const AVCodecParameters *video)
{
  const GstVideoColorimetry colorimetry = {
    video->color_range == AVCOL_RANGE_JPEG ? GST_VIDEO_COLOR_RANGE_0_255
                                           : GST_VIDEO_COLOR_RANGE_16_235,
    gst_video_color_matrix_from_iso (video->color_space),
    gst_video_transfer_function_from_iso (video->color_trc),
    gst_video_color_primaries_from_iso (video->color_primaries),
  };
  const AVPixFmtDescriptor *pixels = av_pix_fmt_desc_get (video->format);
  const gboolean is_yuv =
      pixels && pixels->nb_components >= 3 && !(pixels->flags & AV_PIX_FMT_FLAG_RGB);
  g_autofree gchar *text = gst_video_colorimetry_to_string (&colorimetry);

  if (is_yuv && text &&
      (colorimetry.matrix || colorimetry.transfer || colorimetry.primaries ||
          video->color_range == AVCOL_RANGE_JPEG))
    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, text, NULL);
}

static guint
to_units (AVRational value, gint units)
{
  return value.den > 0 ? (guint) av_rescale (value.num, units, value.den) : 0;
}

static void
add_hdr_metadata (GstCaps *caps, const AVStream *stream)
{
  const AVMasteringDisplayMetadata *display =
      vku_get_side_data (stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, sizeof *display);
  const AVContentLightMetadata *light =
      vku_get_side_data (stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, sizeof *light);
  GstVideoMasteringDisplayInfo info;

  if (light)
    gst_video_content_light_level_add_to_caps (
        &(GstVideoContentLightLevel){ light->MaxCLL, light->MaxFALL }, caps);
  if (!display || !display->has_primaries || !display->has_luminance)
    return;
  gst_video_mastering_display_info_init (&info);
  for (gint i = 0; i < 4; i++) {
    const AVRational *xy = i < 3 ? display->display_primaries[i] : display->white_point;

    *(i < 3 ? &info.display_primaries[i] : &info.white_point) =
        (GstVideoMasteringDisplayInfoCoordinates){ to_units (xy[0], CHROMATICITY_UNITS),
          to_units (xy[1], CHROMATICITY_UNITS) };
  }
  info.max_display_mastering_luminance = to_units (display->max_luminance, LUMINANCE_UNITS);
  info.min_display_mastering_luminance = to_units (display->min_luminance, LUMINANCE_UNITS);
  gst_video_mastering_display_info_add_to_caps (&info, caps);
}

/* Other codecs flag each frame as interlaced or not, which is more precise than the container. */
static void
add_interlacing (GstCaps *caps, const AVCodecParameters *video)
{
  const AVCodecDescriptor *codec = avcodec_descriptor_get (video->codec_id);
  const gboolean is_top_first =
      video->field_order == AV_FIELD_TT || video->field_order == AV_FIELD_TB;

  if (video->field_order > AV_FIELD_PROGRESSIVE && (codec->props & AV_CODEC_PROP_INTRA_ONLY))
    gst_caps_set_simple (caps, "interlace-mode", G_TYPE_STRING, "interleaved", "field-order",
        G_TYPE_STRING, is_top_first ? "top-field-first" : "bottom-field-first", NULL);
}

GstCaps *
vku_stream_to_caps (const AVStream *stream, const VkuVideoInfo *info, GError **error)
{
  const AVCodecParameters *video = stream->codecpar;
  const AVRational pixel_aspect = stream->sample_aspect_ratio;
  GstCaps *caps = make_codec_caps (video);

  if (!caps) {
    if (video->codec_id == AV_CODEC_ID_RAWVIDEO)
      (void) vku_fail (error, "Uncompressed video must be 8-bit YUV, such as I420 or UYVY");
    else
      (void) vku_fail (error, "GStreamer has no decoder for %s. Install gst-libav",
          avcodec_get_name (video->codec_id));
    return NULL;
  }
  gst_caps_set_simple (caps, "width", G_TYPE_INT, video->width, "height", G_TYPE_INT, video->height,
      "framerate", GST_TYPE_FRACTION, info->frame_rate.num, info->frame_rate.den, NULL);
  /* Only the container's ratio is set here, because the bitstream's may change. */
  if (pixel_aspect.num > 0 && pixel_aspect.den > 0)
    gst_caps_set_simple (
        caps, "pixel-aspect-ratio", GST_TYPE_FRACTION, pixel_aspect.num, pixel_aspect.den, NULL);
  /* Simple codecs such as Huffyuv take their pixel format from the container. */
  if (video->bits_per_coded_sample > 0)
    gst_caps_set_simple (caps, "bpp", G_TYPE_INT, video->bits_per_coded_sample, "depth", G_TYPE_INT,
        video->bits_per_coded_sample, NULL);
  add_stream_format (caps, video);
  add_colorimetry (caps, video);
  add_hdr_metadata (caps, stream);
  add_interlacing (caps, video);
  return caps;
}

/* ---- From caps to a stream ---- */

enum AVCodecID
vku_caps_to_codec (const GstCaps *caps)
{
  for (gsize i = 0; gst_caps_get_size (caps) > 0 && i < G_N_ELEMENTS (codecs); i++)
    if (gst_structure_has_name (gst_caps_get_structure (caps, 0), codecs[i].media_type))
      return codecs[i].codec;
  return AV_CODEC_ID_NONE;
}

static void
set_hdr_metadata (AVStream *stream, const GstCaps *raw)
{
  AVMasteringDisplayMetadata display = { .has_primaries = 1, .has_luminance = 1 };
  GstVideoMasteringDisplayInfo info;
  GstVideoContentLightLevel level;

  if (gst_video_content_light_level_from_caps (&level, raw))
    vku_set_side_data (stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL,
        &(AVContentLightMetadata){
            level.max_content_light_level, level.max_frame_average_light_level },
        sizeof (AVContentLightMetadata));
  if (!gst_video_mastering_display_info_from_caps (&info, raw))
    return;
  for (gint i = 0; i < 4; i++) {
    const GstVideoMasteringDisplayInfoCoordinates *from =
        i < 3 ? &info.display_primaries[i] : &info.white_point;
    AVRational *xy = i < 3 ? display.display_primaries[i] : display.white_point;

    xy[0] = av_make_q (from->x, CHROMATICITY_UNITS);
    xy[1] = av_make_q (from->y, CHROMATICITY_UNITS);
  }
  display.max_luminance = av_make_q ((int) info.max_display_mastering_luminance, LUMINANCE_UNITS);
  display.min_luminance = av_make_q ((int) info.min_display_mastering_luminance, LUMINANCE_UNITS);
  vku_set_side_data (stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, &display, sizeof display);
}

static enum AVPixelFormat
find_pixel_format (const GstVideoFormatInfo *format)
{
  for (const AVPixFmtDescriptor *each = NULL; (each = av_pix_fmt_desc_next (each));)
    if ((each->flags & (AV_PIX_FMT_FLAG_PLANAR | AV_PIX_FMT_FLAG_BE)) == AV_PIX_FMT_FLAG_PLANAR &&
        !(each->flags & AV_PIX_FMT_FLAG_RGB) == !GST_VIDEO_FORMAT_INFO_IS_RGB (format) &&
        each->nb_components == format->n_components &&
        each->comp[0].depth == (int) format->depth[0] && each->log2_chroma_w == format->w_sub[1] &&
        each->log2_chroma_h == format->h_sub[1])
      return av_pix_fmt_desc_get_id (each);
  return AV_PIX_FMT_NONE;
}

void
vku_stream_from_caps (AVStream *stream, const GstCaps *raw, const GstCaps *encoded)
{
  const GValue *codec_data =
      gst_structure_get_value (gst_caps_get_structure (encoded, 0), "codec_data");
  AVCodecParameters *video = stream->codecpar;
  GstVideoInfo info;

  gst_video_info_from_caps (&info, raw);
  video->codec_type = AVMEDIA_TYPE_VIDEO;
  video->codec_id = vku_caps_to_codec (encoded);
  video->format = find_pixel_format (info.finfo);
  video->width = info.width;
  video->height = info.height;
  video->field_order = AV_FIELD_PROGRESSIVE;
  video->sample_aspect_ratio = stream->sample_aspect_ratio = av_make_q (1, 1);
  video->color_range =
      info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255 ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  video->color_space = gst_video_color_matrix_to_iso (info.colorimetry.matrix);
  video->color_trc = gst_video_transfer_function_to_iso (info.colorimetry.transfer);
  video->color_primaries = gst_video_color_primaries_to_iso (info.colorimetry.primaries);
  if (info.chroma_site == GST_VIDEO_CHROMA_SITE_MPEG2)
    video->chroma_location = AVCHROMA_LOC_LEFT;
  set_hdr_metadata (stream, raw);
  if (codec_data && GST_VALUE_HOLDS_BUFFER (codec_data)) {
    g_autofree gpointer data = NULL;
    gsize size;

    gst_buffer_extract_dup (gst_value_get_buffer (codec_data), 0, G_MAXSSIZE, &data, &size);
    if (size > 0)
      vku_set_extradata (video, data, size);
  }
}
