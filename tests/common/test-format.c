/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The video formats and tensor types under test, described without the plugin's help. */
#include "common/test-format.h"

#include <math.h>

const gchar *const test_video_formats[] = { "RGB", "BGR", "RGBA", "BGRA", "ARGB", "ABGR", "RGBx",
  "BGRx", "xRGB", "xBGR", "RGBP", "BGRP", "GBR", "GRAY8", "GRAY16_LE", "RGBA64_LE", "RGBA_F16LE",
  "RGBA_F32LE", "NV12", "NV21", "I420", "YV12", "Y42B", "Y444", "YUY2", "UYVY", "AYUV", "P010_10LE",
  "I420_10LE", NULL };
const gchar *const test_tensor_types[] = { "uint8", "int8", "int16", "float16", "float32", NULL };

static const TestFormat tensor_formats[] = {
  { "uint8", TEST_FAMILY_TENSOR, 1, 8, FALSE, 0, G_MAXUINT8, FALSE, FALSE, 1, 1 },
  { "int8", TEST_FAMILY_TENSOR, 1, 8, FALSE, G_MININT8, G_MAXINT8, FALSE, FALSE, 1, 1 },
  { "int16", TEST_FAMILY_TENSOR, 2, 16, FALSE, G_MININT16, G_MAXINT16, FALSE, FALSE, 1, 1 },
  { "float16", TEST_FAMILY_TENSOR, 2, 16, TRUE, 0, 1, FALSE, FALSE, 1, 1 },
  { "float32", TEST_FAMILY_TENSOR, 4, 32, TRUE, 0, 1, FALSE, FALSE, 1, 1 },
};

static TestFormat
describe_video (const gchar *name)
{
  gboolean is_float = g_str_has_prefix (name, "RGBA_F");
  const GstVideoFormatInfo *info = gst_video_format_get_info (
      is_float ? GST_VIDEO_FORMAT_RGBA64_LE : gst_video_format_from_string (name));
  gint depth = g_str_equal (name, "RGBA_F32LE") ? 32 : (gint) info->depth[0];
  TestFormat format = {
    .name = name,
    .family = GST_VIDEO_FORMAT_INFO_IS_YUV (info) ? TEST_FAMILY_YUV : TEST_FAMILY_RGB,
    .bytes = (depth + 7) / 8,
    .depth = depth,
    .is_float = is_float,
    .max = is_float ? 1 : (1 << depth) - 1,
    .has_alpha = GST_VIDEO_FORMAT_INFO_HAS_ALPHA (info),
    .has_padding = strchr (name, 'x') != NULL,
    .sub_x = 1 << info->w_sub[1],
    .sub_y = 1 << info->h_sub[1],
    .video = info,
  };

  if (GST_VIDEO_FORMAT_INFO_IS_GRAY (info))
    format.family = TEST_FAMILY_GRAY;
  return format;
}

const TestFormat *
test_format_get (const gchar *name)
{
  static TestFormat video_formats[G_N_ELEMENTS (test_video_formats) - 1];
  static gsize described;

  if (g_once_init_enter (&described)) {
    for (gsize i = 0; i < G_N_ELEMENTS (video_formats); i++)
      video_formats[i] = describe_video (test_video_formats[i]);
    g_once_init_leave (&described, TRUE);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (video_formats); i++) {
    if (g_strcmp0 (name, video_formats[i].name) == 0)
      return &video_formats[i];
  }
  for (gsize i = 0; i < G_N_ELEMENTS (tensor_formats); i++) {
    if (g_strcmp0 (name, tensor_formats[i].name) == 0)
      return &tensor_formats[i];
  }
  g_error ("%s is no format of the tests", name);
}

guint16
test_half_from_double (gdouble value)
{
  gint sign = signbit (value) ? 0x8000 : 0;
  gdouble size = fabs (value);
  gint exponent;

  if (isnan (value))
    return sign | 0x7e00;
  if (size >= 65520)
    return sign | 0x7c00;
  exponent = size < 0x1p-14 ? -14 : ilogb (size);
  /* The leading one adds itself to the exponent field, as does a carry from rounding. */
  return sign | (((exponent + 14) << 10) + (gint) nearbyint (ldexp (size, 10 - exponent)));
}

gdouble
test_half_to_double (guint16 bits)
{
  gint exponent = (bits >> 10) & 31, fraction = bits & 1023;
  gdouble size = exponent ? ldexp (1024 + fraction, exponent - 25) : ldexp (fraction, -24);

  if (exponent == 31)
    size = fraction ? NAN : INFINITY;
  return bits & 0x8000 ? -size : size;
}

gdouble
test_format_round (const TestFormat *format, gdouble value)
{
  if (!format->is_float)
    return isnan (value) ? 0 : CLAMP (nearbyint (value), format->min, format->max);
  return format->bytes == 2 ? test_half_to_double (test_half_from_double (value)) : (gfloat) value;
}
