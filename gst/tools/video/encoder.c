/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses and configures the video encoder.
 */
#include "encoder.h"

#include <math.h>

#include "tools/upscaler.h"

/* A setting's value may be one of these names for the quantizer that --quality stands for. */
#define QP "QP" /* from 0 to 51, as in H.264 and H.265 */
#define QP63 "QP63" /* from 0 to 63, as in libvpx and libaom */
#define QP255 "QP255" /* from 0 to 255, as in the bitstream of AV1 and VP9 */

#define NVENC "rc-mode=constqp qp-const=" QP
#define NVENC_CQP "rc-mode=cqp qp-const=" QP
#define VA "rate-control=cqp qpi=" QP " qpp=" QP " qpb=" QP
#define QSV "rate-control=cqp qp-i=" QP " qp-p=" QP " qp-b=" QP
#define AMF "rate-control=cqp qp-i=" QP " qp-p=" QP
/* With a VBV buffer, the default bitrate of 2 Mbit/s would limit the quality. The preset veryfast
 * is about three times as fast as the default, which a GPU outruns many times over. */
#define X264 "pass=qual quantizer=" QP " vbv-buf-capacity=0 speed-preset=veryfast"
/* The mode cq keeps the quality constant as long as the bitrate stays below its target. */
#define VPX \
  "end-usage=cq cq-level=" QP63 " target-bitrate=1000000000 deadline=1000000 cpu-used=5 " \
  "threads=16"

typedef enum {
  FOR_8_BITS = 1 << 0,
  FOR_10_BITS = 1 << 1,
  FOR_BOTH = FOR_8_BITS | FOR_10_BITS
} Depths;

typedef struct {
  const gchar *factory;
  Depths depths;
  const gchar *settings; /* for constant quality; a row is skipped if the element lacks one */
} Candidate;

/* In order of preference: hardware first, and then the codec that most players have. Few players
 * have H.264 with 10 bits. The name of NVENC's mode depends on the version of GStreamer. */
static const Candidate candidates[] = {
  { "nvh264enc", FOR_8_BITS, NVENC },
  { "nvh264enc", FOR_8_BITS, NVENC_CQP },
  { "vah264enc", FOR_8_BITS, VA },
  { "vah264lpenc", FOR_8_BITS, VA },
  { "qsvh264enc", FOR_8_BITS, QSV },
  { "amfh264enc", FOR_8_BITS, AMF },
  { "nvh265enc", FOR_BOTH, NVENC },
  { "nvh265enc", FOR_BOTH, NVENC_CQP },
  { "vah265enc", FOR_BOTH, VA },
  { "vah265lpenc", FOR_BOTH, VA },
  { "qsvh265enc", FOR_BOTH, QSV },
  { "amfh265enc", FOR_BOTH, AMF },
  { "nvav1enc", FOR_BOTH,
      "rc-mode=constqp qp-const-i=" QP255 " qp-const-p=" QP255 " qp-const-b=" QP255 },
  { "vaav1enc", FOR_BOTH, "rate-control=cqp qp=" QP255 },
  { "qsvav1enc", FOR_BOTH, "rate-control=cqp qp-i=" QP255 " qp-p=" QP255 },
  { "x264enc", FOR_8_BITS, X264 },
  { "x265enc", FOR_BOTH, "speed-preset=veryfast option-string=crf=" QP },
  { "vp9enc", FOR_BOTH, VPX " row-mt=true" },
  { "x264enc", FOR_10_BITS, X264 },
  { "svtav1enc", FOR_BOTH, "crf=" QP63 },
  { "av1enc", FOR_BOTH,
      "end-usage=q min-quantizer=" QP63 " max-quantizer=" QP63 " cpu-used=5 row-mt=true" },
  { "vp8enc", FOR_8_BITS, VPX },
};

typedef struct {
  const VkuOptions *options;
  const VkuContainer *container;
  const VkuVideoInfo *info;
  const VkuSize *size;
} Request;

/* ---- Properties ---- */

static gboolean
set_property (GstElement *encoder, const gchar *setting, GError **error)
{
  const gchar *factory = GST_OBJECT_NAME (gst_element_get_factory (encoder));
  g_auto (GStrv) parts = g_strsplit (setting, "=", 2);
  GParamSpec *spec = parts[0] && parts[1]
      ? g_object_class_find_property (G_OBJECT_GET_CLASS (encoder), parts[0])
      : NULL;
  g_auto (GValue) value = G_VALUE_INIT;

  if (!spec || (spec->flags & (G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY)) != G_PARAM_WRITABLE)
    return vku_fail (
        error, "%s is not of the form PROPERTY=VALUE with a property of %s", setting, factory);
  g_value_init (&value, spec->value_type);
  if (G_VALUE_HOLDS_STRING (&value))
    g_value_set_string (&value, parts[1]);
  else if (!gst_value_deserialize (&value, parts[1]) || g_param_value_validate (spec, &value))
    return vku_fail (error, "The property %s of %s cannot be %s", parts[0], factory, parts[1]);
  g_object_set_property (G_OBJECT (encoder), parts[0], &value);
  return TRUE;
}

static gboolean
set_properties (GstElement *encoder, gchar *const *settings, GError **error)
{
  for (; *settings; settings++)
    if (!set_property (encoder, *settings, error))
      return FALSE;
  return TRUE;
}

static void
insert_number (GString *text, const gchar *name, gdouble number)
{
  g_autofree gchar *digits = g_strdup_printf ("%ld", lround (number));

  g_string_replace (text, name, digits, 0);
}

static gboolean
set_quality (GstElement *encoder, const Candidate *candidate, gint quality, GError **error)
{
  /* The default of 90 gives x264's CRF 18, which is commonly taken as visually lossless. */
  const gdouble qp = 14 + 0.37 * (100 - quality);
  g_autoptr (GString) text = g_string_new (candidate->settings);
  g_auto (GStrv) settings = NULL;

  insert_number (text, QP255, qp * 255 / 51);
  insert_number (text, QP63, qp * 63 / 51);
  insert_number (text, QP, qp);
  settings = g_strsplit (text->str, " ", -1);
  return set_properties (encoder, settings, error);
}

/* ---- Caps ---- */

static GstCaps *
make_raw_caps (const Request *request, const gchar *format)
{
  const VkuVideoInfo *info = request->info;
  GstCaps *caps = vku_make_output_caps (request->size);

  /* Encoders do not state the chroma siting, and decoders then assume that of MPEG-2. */
  if (format)
    gst_caps_set_simple (
        caps, "format", G_TYPE_STRING, format, "chroma-site", G_TYPE_STRING, "mpeg2", NULL);
  /* Many players assume BT.709 for HD whatever the file says, so an enlarged DVD must use it. */
  if (format && !info->is_hdr && !info->is_wide_gamut)
    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, GST_VIDEO_COLORIMETRY_BT709, NULL);
  return caps;
}

/* Returns NULL if the encoder takes no 4:2:0 format of that depth at the output's size. */
static GstCaps *
find_raw_caps (const Request *request, GstElement *encoder, gboolean is_deep)
{
  static const gchar *const formats[2][2] = { { "I420", "NV12" }, { "I420_10LE", "P010_10LE" } };
  g_autoptr (GstPad) pad = gst_element_get_static_pad (encoder, "sink");
  g_autoptr (GstCaps) accepted = gst_pad_query_caps (pad, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (formats[0]); i++) {
    g_autoptr (GstCaps) caps = make_raw_caps (request, formats[is_deep][i]);

    if (gst_caps_can_intersect (caps, accepted))
      return g_steal_pointer (&caps);
  }
  return NULL;
}

static GstElement *
make_encoder (const Request *request, const gchar *name, GError **error)
{
  g_autoptr (GstElement) encoder = gst_element_factory_make (name, NULL);
  g_autoptr (GstPad) src = NULL;
  g_autoptr (GstCaps) caps = NULL;

  if (!encoder || !GST_IS_VIDEO_ENCODER (gst_object_ref_sink (encoder))) {
    (void) vku_fail (error, "GStreamer has no video encoder %s", name);
    return NULL;
  }
  src = gst_element_get_static_pad (encoder, "src");
  caps = gst_pad_get_pad_template_caps (src);
  if (!vku_container_holds_video (request->container, vku_caps_to_codec (caps))) {
    (void) vku_fail (error, "A .%s file cannot hold the output of %s%s",
        request->container->extension, name,
        vku_caps_to_codec (caps) == AV_CODEC_ID_NONE ? "" : ". Use .mkv for the output");
    return NULL;
  }
  return g_steal_pointer (&encoder);
}

/* ---- The choice ---- */

/* A hardware encoder may be registered, but lack a free session, or refuse this size. */
static gboolean
encodes_a_frame (
    const Request *request, GstElement *encoder, const GstCaps *raw_caps, GError **error)
{
  g_autoptr (VkuPipeline) pipeline = vku_pipeline_new ();
  g_autoptr (GstCaps) caps = gst_caps_copy (raw_caps);
  GstElement *source = vku_pipeline_add (pipeline, "videotestsrc", error);
  GstAppSink *sink = source ? vku_pipeline_add_sink (pipeline, 0, error) : NULL;
  const AVRational rate = request->info->frame_rate;
  g_autoptr (GstSample) sample = NULL;

  if (!sink)
    return FALSE;
  gst_caps_set_simple (caps, "framerate", GST_TYPE_FRACTION, rate.num, rate.den, NULL);
  gst_util_set_object_arg (G_OBJECT (source), "pattern", "black");
  g_object_set (source, "num-buffers", 1, NULL);
  gst_bin_add (GST_BIN (pipeline), encoder);
  if (gst_element_link_filtered (source, encoder, caps) &&
      gst_element_link (encoder, GST_ELEMENT (sink)) &&
      vku_pipeline_set_state (pipeline, GST_STATE_PLAYING, error))
    sample = vku_pipeline_pull (pipeline, sink, NULL, error);
  if (!sample && !*error)
    (void) vku_fail (error, "It gives no output");
  return sample != NULL;
}

static GstElement *
make_candidate (const Request *request, const Candidate *candidate)
{
  g_autoptr (GstElement) encoder = make_encoder (request, candidate->factory, NULL);

  return encoder && set_quality (encoder, candidate, request->options->quality, NULL)
      ? g_steal_pointer (&encoder)
      : NULL;
}

static GstElement *
find_best (const Request *request, GstCaps **raw_caps, GError **error)
{
  const gboolean is_deep = request->info->is_deep;
  g_autoptr (GString) failures = g_string_new (NULL);

  for (const Candidate *each = candidates; each < candidates + G_N_ELEMENTS (candidates); each++) {
    g_autoptr (GstElement) trial =
        each->depths & (is_deep ? FOR_10_BITS : FOR_8_BITS) ? make_candidate (request, each) : NULL;
    g_autoptr (GstCaps) caps = trial ? find_raw_caps (request, trial, is_deep) : NULL;
    g_autoptr (GError) cause = NULL;

    if (caps && encodes_a_frame (request, trial, caps, &cause)) {
      *raw_caps = g_steal_pointer (&caps);
      /* Not every encoder works a second time after it was stopped. */
      return make_candidate (request, each);
    }
    if (trial)
      g_string_append_printf (failures, "\n%s: %s", each->factory,
          cause ? cause->message : "It does not take this size or bit depth");
  }
  (void) vku_fail (error,
      "No installed encoder makes %dx%d with %d bits for a .%s file. Install x264enc from "
      "gst-plugins-ugly, x265enc from gst-plugins-bad, or vp9enc from gst-plugins-good%s",
      request->size->width, request->size->height, is_deep ? 10 : 8, request->container->extension,
      failures->str);
  return NULL;
}

static gboolean
sets_bitrate (gchar *const *settings)
{
  for (; *settings; settings++)
    if (g_str_has_prefix (*settings, "bitrate=") || g_str_has_prefix (*settings, "target-bitrate="))
      return TRUE;
  return FALSE;
}

/* The user's properties go on top of those for constant quality, unless they ask for a bitrate. */
static GstElement *
make_named (const Request *request, GstCaps **raw_caps, GError **error)
{
  g_autoptr (GstElement) encoder = NULL;
  g_auto (GStrv) words = NULL;

  if (!g_shell_parse_argv (request->options->encoder, NULL, &words, error)) {
    g_prefix_error (error, "Cannot read --encoder: ");
    return NULL;
  }
  for (gsize i = 0; !encoder && !sets_bitrate (words) && i < G_N_ELEMENTS (candidates); i++)
    if (g_str_equal (candidates[i].factory, words[0]))
      encoder = make_candidate (request, &candidates[i]);
  if ((!encoder && !(encoder = make_encoder (request, words[0], error))) ||
      !set_properties (encoder, words + 1, error))
    return NULL;
  /* Without a format in the caps, vkupscale chooses the one that loses the least. */
  if (!(*raw_caps = find_raw_caps (request, encoder, request->info->is_deep)))
    *raw_caps = make_raw_caps (request, NULL);
  return g_steal_pointer (&encoder);
}

GstElement *
vku_choose_encoder (const VkuOptions *options, const VkuContainer *container,
    const VkuVideoInfo *info, const VkuSize *size, GstCaps **raw_caps, GError **error)
{
  const Request request = { options, container, info, size };

  return options->encoder ? make_named (&request, raw_caps, error)
                          : find_best (&request, raw_caps, error);
}
