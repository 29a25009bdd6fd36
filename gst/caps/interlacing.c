/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Which interlace modes can become which, and the choice among them.
 */
#include "interlacing.h"

#include "narrow.h"

#define MODE "interlace-mode"

GstCapsFeatures *
vkf_interlacing_features (gboolean alternate)
{
  return alternate ? gst_caps_features_from_string (GST_CAPS_FEATURE_FORMAT_INTERLACED) : NULL;
}

gboolean
vkf_features_are_alternate (const GstCapsFeatures *features)
{
  return !gst_caps_features_is_any (features) &&
      gst_caps_features_contains (features, GST_CAPS_FEATURE_FORMAT_INTERLACED);
}

static gboolean
allows_mode (const GstStructure *video, GstVideoInterlaceMode mode)
{
  return vkf_allows_string (video, MODE, gst_video_interlace_mode_to_string (mode));
}

static GstStructure *
append_without_order (GstCaps *caps, const GstStructure *video, gboolean alternate)
{
  GstStructure *copy = gst_structure_copy (video);

  gst_structure_remove_field (copy, "field-order");
  gst_caps_append_structure_full (caps, copy, vkf_interlacing_features (alternate));
  return copy;
}

static void
append_as (GstCaps *caps, const GstStructure *video, GstVideoInterlaceMode mode)
{
  gst_structure_set (append_without_order (caps, video, mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE),
      MODE, G_TYPE_STRING, gst_video_interlace_mode_to_string (mode), NULL);
}

void
vkf_interlacing_append_others (
    GstCaps *caps, const GstStructure *video, gboolean alternate, gboolean upstream)
{
  gboolean is_progressive = !alternate && allows_mode (video, GST_VIDEO_INTERLACE_MODE_PROGRESSIVE);

  if (upstream) {
    GstStructure *same_mode = append_without_order (caps, video, alternate);

    if (is_progressive)
      gst_structure_remove_field (same_mode, MODE);
    if (is_progressive || (!alternate && allows_mode (video, GST_VIDEO_INTERLACE_MODE_INTERLEAVED)))
      append_as (caps, video, GST_VIDEO_INTERLACE_MODE_ALTERNATE);
    return;
  }

  if (alternate)
    append_as (caps, video, GST_VIDEO_INTERLACE_MODE_INTERLEAVED);
  if (!is_progressive)
    append_as (caps, video, GST_VIDEO_INTERLACE_MODE_PROGRESSIVE);
}

guint
vkf_interlacing_loss (
    const GstStructure *allowed, GstVideoInterlaceMode source, gboolean makes_progressive)
{
  if (makes_progressive)
    return allows_mode (allowed, GST_VIDEO_INTERLACE_MODE_PROGRESSIVE) ? 0 : 1;
  if (source == GST_VIDEO_INTERLACE_MODE_PROGRESSIVE || allows_mode (allowed, source))
    return 0;
  return allows_mode (allowed, GST_VIDEO_INTERLACE_MODE_INTERLEAVED) ? 1 : 2;
}

gboolean
vkf_interlacing_fixate (
    GstStructure *video, gboolean alternate, GstVideoInterlaceMode wanted, GstVideoFieldOrder order)
{
  const gchar *progressive =
      gst_video_interlace_mode_to_string (GST_VIDEO_INTERLACE_MODE_PROGRESSIVE);

  if (wanted == GST_VIDEO_INTERLACE_MODE_ALTERNATE && !alternate)
    wanted = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  if (!vkf_narrow_string (video, MODE, gst_video_interlace_mode_to_string (wanted)))
    vkf_narrow_string (video, MODE, progressive);

  return order == GST_VIDEO_FIELD_ORDER_UNKNOWN || vkf_allows_string (video, MODE, progressive) ||
      vkf_narrow_string (video, "field-order", gst_video_field_order_to_string (order));
}
