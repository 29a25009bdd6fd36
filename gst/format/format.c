/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The format table, and how formats compare.
 */
#include "format.h"

#include <string.h>

typedef struct {
  const gchar *name;
  gint type;
} VideoRow;

/* One row a format; its layout comes from GStreamer's descriptor of that name. */
static const VideoRow video_rows[] = {
  { "RGBA", VKF_TYPE_U8 },
  { "BGRA", VKF_TYPE_U8 },
  { "ARGB", VKF_TYPE_U8 },
  { "ABGR", VKF_TYPE_U8 },
  { "RGBx", VKF_TYPE_U8 },
  { "BGRx", VKF_TYPE_U8 },
  { "xRGB", VKF_TYPE_U8 },
  { "xBGR", VKF_TYPE_U8 },
  { "RGB", VKF_TYPE_U8 },
  { "BGR", VKF_TYPE_U8 },
  { "RGBP", VKF_TYPE_U8 },
  { "BGRP", VKF_TYPE_U8 },
  { "GBR", VKF_TYPE_U8 },
  { "RGBA64_LE", VKF_TYPE_U16 },
  { "AYUV", VKF_TYPE_U8 },
  { "Y444", VKF_TYPE_U8 },
  { "Y42B", VKF_TYPE_U8 },
  { "YUY2", VKF_TYPE_U8 },
  { "UYVY", VKF_TYPE_U8 },
  { "NV12", VKF_TYPE_U8 },
  { "NV21", VKF_TYPE_U8 },
  { "I420", VKF_TYPE_U8 },
  { "YV12", VKF_TYPE_U8 },
  { "P010_10LE", VKF_TYPE_U16 },
  { "I420_10LE", VKF_TYPE_U16 },
  { "GRAY8", VKF_TYPE_U8 },
  { "GRAY16_LE", VKF_TYPE_U16 },
  { "RGBA_F16LE", VKF_TYPE_F16 },
  { "RGBA_F32LE", VKF_TYPE_F32 },
};

const gchar *
vkf_tensor_type_name (gint type)
{
  static const gchar *const names[] = {
    [VKF_TYPE_U8] = "uint8",
    [VKF_TYPE_S8] = "int8",
    [VKF_TYPE_S16] = "int16",
    [VKF_TYPE_F16] = "float16",
    [VKF_TYPE_F32] = "float32",
  };

  return names[type];
}

void
vkf_format_init_tensor (VkfFormat *format, gint type, gint channels, VkfTensorLayout layout)
{
  gboolean planar = layout != VKF_TENSOR_LAYOUT_NHWC;

  *format = (VkfFormat){
    .name = vkf_tensor_type_name (type),
    .tensor_layout = planar ? VKF_TENSOR_LAYOUT_NCHW : VKF_TENSOR_LAYOUT_NHWC,
    .family = channels == 1 ? VKF_FAMILY_GRAY : VKF_FAMILY_RGB,
    .type = type,
    .n_components = channels,
    .step = { planar ? 1 : channels },
    .n_planes = planar ? channels : 1,
  };
  format->depth = 8 * vkf_format_sample_size (format);
  for (gint c = 0; c < channels; c++)
    (planar ? format->plane : format->position)[c] = c;
}

static void
describe_stock_format (VkfFormat *format, const GstVideoFormatInfo *info)
{
  gint sample_size = vkf_format_sample_size (format);

  format->video_format = info->format;
  format->family = GST_VIDEO_FORMAT_INFO_IS_YUV (info) ? VKF_FAMILY_YUV
      : GST_VIDEO_FORMAT_INFO_IS_RGB (info)            ? VKF_FAMILY_RGB
                                                       : VKF_FAMILY_GRAY;
  format->depth = (gint) info->depth[0];
  format->shift = (gint) info->shift[0];
  format->n_components = (gint) info->n_components;
  format->n_planes = (gint) info->n_planes;
  format->subsampling[VKF_X] = (gint) info->w_sub[1];
  format->subsampling[VKF_Y] = (gint) info->h_sub[1];
  format->step[0] = info->pixel_stride[0] / sample_size;
  format->step[1] = info->w_sub[1] ? info->pixel_stride[1] / sample_size : 0;
  for (gint c = 0; c < format->n_components; c++) {
    format->plane[c] = (gint) info->plane[c];
    /* Rounded up, because GStreamer 1.22 gives P010's V an offset of one byte */
    format->position[c] = ((gint) info->poffset[c] + sample_size - 1) / sample_size;
  }
  format->padded = format->n_components == 3 && format->step[0] == 4;
  if (format->padded)
    format->position[VKF_ALPHA] =
        0 + 1 + 2 + 3 - format->position[0] - format->position[1] - format->position[2];
}

gboolean
vkf_format_init_nth_video (VkfFormat *format, guint n)
{
  if (n >= G_N_ELEMENTS (video_rows))
    return FALSE;

  *format = (VkfFormat){ .type = video_rows[n].type };
  if (vkf_format_is_float (format)) {
    /* GStreamer describes these only from 1.30 on. They lie in memory as such a tensor does. */
    vkf_format_init_tensor (format, format->type, 4, VKF_TENSOR_LAYOUT_NHWC);
    format->tensor_layout = VKF_TENSOR_LAYOUT_AUTO;
  } else {
    describe_stock_format (
        format, gst_video_format_get_info (gst_video_format_from_string (video_rows[n].name)));
  }
  format->name = video_rows[n].name;
  return TRUE;
}

gboolean
vkf_format_init_video (VkfFormat *format, const gchar *name)
{
  for (guint n = 0; n < G_N_ELEMENTS (video_rows); n++)
    if (g_strcmp0 (name, video_rows[n].name) == 0)
      return vkf_format_init_nth_video (format, n);
  return FALSE;
}

void
vkf_format_keep_component (VkfFormat *format, gint component)
{
  format->family = VKF_FAMILY_GRAY;
  format->n_components = 1;
  format->plane[0] = format->plane[component];
  format->position[0] = format->position[component];
}

void
vkf_format_swap_red_blue (VkfFormat *format)
{
  VkfFormat before = *format;

  for (gint c = 0; c <= 2; c += 2) {
    format->plane[c] = before.plane[2 - c];
    format->position[c] = before.position[2 - c];
  }
}

gboolean
vkf_format_is_equal (const VkfFormat *a, const VkfFormat *b)
{
  return g_strcmp0 (a->name, b->name) == 0 && a->n_components == b->n_components &&
      a->tensor_layout == b->tensor_layout;
}

static gint
significant_bits (const VkfFormat *format)
{
  return format->type == VKF_TYPE_F16 ? 11 : format->depth;
}

guint
vkf_format_loss (const VkfFormat *from, const VkfFormat *to)
{
  gint bits_lost = significant_bits (from) - significant_bits (to);
  gint chroma_lost = to->subsampling[VKF_X] + to->subsampling[VKF_Y] - from->subsampling[VKF_X] -
      from->subsampling[VKF_Y];
  gboolean has_color = from->family != VKF_FAMILY_GRAY;
  /* From the worst loss down to mere waste; each is under 4 and outweighs all that follow. */
  const gint costs[] = {
    has_color && to->family == VKF_FAMILY_GRAY,
    vkf_format_has_alpha (from) && !vkf_format_has_alpha (to),
    CLAMP ((bits_lost + 7) / 8, 0, 3),
    has_color ? MAX (chroma_lost, 0) : 0,
    vkf_format_is_float (from) != vkf_format_is_float (to),
    from->family != to->family,
    CLAMP ((7 - bits_lost) / 8, 0, 3),
    MAX (-chroma_lost, 0),
    vkf_format_has_alpha (from) != vkf_format_has_alpha (to),
    !vkf_format_is_equal (from, to),
  };
  guint loss = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (costs); i++)
    loss = 4 * loss + (guint) costs[i];
  return loss;
}
