/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses the colorimetry, HDR metadata and chroma siting of output video.
 */
#include "color-tags.h"

#include "format/colorimetry.h"
#include "narrow.h"

/* MaxCLL, and an unknown MaxFALL */
#define SDR_LIGHT_LEVEL "203:0"

/* Whoever takes such a picture shows it as sRGB, whatever its tag says. */
static gboolean
becomes_srgb (const VkfFrameInfo *source, const VkfFormat *format)
{
  return vkf_transfer_is_hdr (source->space.transfer) && source->format.depth > 8 &&
      format->depth <= 8 && format->family != VKF_FAMILY_YUV;
}

static GstVideoColorimetry
wanted_colorimetry (
    const VkfFrameInfo *source, const VkfFormat *format, gint height, VkfColorConversion conversion)
{
  GstVideoColorimetry wanted = source->colorimetry,
                      usual = vkf_colorimetry_default (format, height);

  if (vkf_format_is_tensor (&source->format))
    gst_video_colorimetry_from_string (&wanted, GST_VIDEO_COLORIMETRY_SRGB);
  if (format->family != source->format.family || vkf_format_is_tensor (&source->format) ||
      vkf_format_is_float (&source->format) || vkf_format_is_float (format)) {
    wanted.range = usual.range;
    wanted.matrix = usual.matrix;
  }
  if (conversion != VKF_CONVERT_NEVER && becomes_srgb (source, format)) {
    wanted.transfer = VKF_SPACE_SRGB.transfer;
    wanted.primaries = VKF_SPACE_SRGB.primaries;
  }
  return wanted;
}

static gboolean
read_offer (const GValue *value, GstVideoColorimetry *offer)
{
  return G_VALUE_HOLDS_STRING (value) &&
      gst_video_colorimetry_from_string (offer, g_value_get_string (value));
}

gboolean
vkf_color_tags_can_suit (const GstStructure *allowed, const VkfFormat *format)
{
  const GValue *offers = gst_structure_get_value (allowed, "colorimetry"), *value;
  GstVideoColorimetry offer;

  for (guint i = 0; (value = vkf_nth_alternative (offers, i)); i++)
    if (read_offer (value, &offer) && vkf_colorimetry_suits (&offer, format))
      return TRUE;
  return !offers;
}

/* A tag of another kind of format is the worst. Next comes one that changes transfer or primaries.
 */
static gint
rate_offer (
    const GstVideoColorimetry *offer, const GstVideoColorimetry *wanted, const VkfFormat *format)
{
  return 12 * vkf_colorimetry_suits (offer, format) +
      4 * gst_video_transfer_function_is_equivalent (offer->transfer, 8, wanted->transfer, 8) +
      4 * (offer->primaries == wanted->primaries) + 2 * (offer->matrix == wanted->matrix) +
      (offer->range == wanted->range);
}

static void
fixate_colorimetry (GstStructure *video, const VkfFormat *format, GstVideoColorimetry wanted)
{
  const GValue *offers = gst_structure_get_value (video, "colorimetry"), *value;
  g_autofree gchar *best = offers ? NULL : gst_video_colorimetry_to_string (&wanted);
  GstVideoColorimetry offer;
  gint best_rating = -1;

  for (guint i = 0; (value = vkf_nth_alternative (offers, i)); i++) {
    if (read_offer (value, &offer) && rate_offer (&offer, &wanted, format) > best_rating) {
      best_rating = rate_offer (&offer, &wanted, format);
      g_free (best);
      best = g_value_dup_string (value);
    }
  }
  vkf_narrow_string (video, "colorimetry", best);
}

/* It stays as long as it is true of the light. */
static void
fixate_metadata (GstStructure *video, const VkfFormat *format, gint height,
    const VkfFrameInfo *source, const GstStructure *source_caps, VkfColorConversion conversion)
{
  static const gchar *const fields[] = { VKF_MASTERING_FIELD, VKF_LIGHT_LEVEL_FIELD };
  const GValue *tag = vkf_nth_alternative (gst_structure_get_value (video, "colorimetry"), 0);
  const gchar *text = tag && G_VALUE_HOLDS_STRING (tag) ? g_value_get_string (tag) : NULL;
  GstVideoTransferFunction from = source->colorimetry.transfer;
  GstVideoTransferFunction to = vkf_colorimetry_parse (text, format, height).transfer;
  gboolean becomes_pq = to == GST_VIDEO_TRANSFER_SMPTE2084;

  if (becomes_pq && !vkf_transfer_is_hdr (from) &&
      (vkf_space_is_known (&source->space) ? conversion != VKF_CONVERT_NEVER
                                           : conversion == VKF_CONVERT_ALWAYS)) {
    vkf_narrow_string (video, VKF_LIGHT_LEVEL_FIELD, SDR_LIGHT_LEVEL);
    return;
  }
  for (gsize i = 0; i < G_N_ELEMENTS (fields) && (from == to || becomes_pq); i++)
    if (gst_structure_has_field (source_caps, fields[i]))
      vkf_narrow (video, fields[i], gst_structure_get_value (source_caps, fields[i]));
}

void
vkf_color_tags_fixate (GstStructure *video, const VkfFormat *format, const gint size[2],
    const VkfFrameInfo *source, const GstStructure *source_caps, VkfColorConversion conversion)
{
  gboolean keeps_format = vkf_format_is_equal (format, &source->format);
  gboolean unchanged = keeps_format && vkf_size_is_equal (size, source->size);
  gboolean has_defaults = format->family != VKF_FAMILY_YUV &&
      (format->family == source->format.family || vkf_format_is_tensor (&source->format));
  gboolean names_site = gst_structure_has_field (source_caps, "chroma-site");
  GstVideoChromaSite site = names_site || vkf_format_is_subsampled (&source->format)
      ? source->chroma_site
      : size[VKF_Y] > VKF_SD_ROWS ? GST_VIDEO_CHROMA_SITE_MPEG2
                                  : GST_VIDEO_CHROMA_SITE_JPEG;
  g_autofree gchar *site_name = gst_video_chroma_site_to_string (site);

  /* An untagged picture stays untagged as long as GStreamer's defaults for it stay the same. */
  if (!(unchanged || has_defaults) || gst_structure_has_field (video, "colorimetry") ||
      gst_structure_has_field (source_caps, "colorimetry"))
    fixate_colorimetry (
        video, format, wanted_colorimetry (source, format, size[VKF_Y], conversion));
  fixate_metadata (video, format, size[VKF_Y], source, source_caps, conversion);
  if (vkf_format_is_subsampled (format)
          ? !unchanged || names_site || gst_structure_has_field (video, "chroma-site")
          : keeps_format && names_site)
    vkf_narrow_string (video, "chroma-site", site_name ? site_name : "jpeg");
}
