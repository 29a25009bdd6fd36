/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Ranges, matrices, transfer curves, normalisation and quantization.
 */
#include "conversion.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "error.h"

/* Float32 errors, as a share of the type's range, that directed rounding must not act on */
#define SNAP_AFTER_CONVERSION 0x1p-21f
#define SNAP_AFTER_CURVE 0x1p-17f

typedef struct {
  gdouble at[3][3];
} Matrix;

static const Matrix identity = { { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };

/* Which of a tensor's channels holds a component */
static gint
channel_of (const VkfFormat *format, gint component)
{
  return vkf_format_is_tensor (format) ? format->plane[component] + format->slot[component]
                                       : component;
}

static gdouble
number_for (const VkfNumbers *numbers, gint channel, gdouble fallback)
{
  return numbers->n == 0 ? fallback : numbers->values[numbers->n == 1 ? 0 : channel];
}

static gboolean
check_normalization (const gchar *name, const VkfNumbers *numbers, const VkfFormat *format,
    gdouble neutral, GError **error)
{
  guint n_colors = (guint) vkf_format_n_colors (format);
  gboolean spares_alpha = vkf_format_has_alpha (format) && numbers->n == VKF_MAX_COMPONENTS &&
      numbers->values[VKF_ALPHA] == neutral;

  if (numbers->n > 1 && numbers->n != n_colors && !spares_alpha)
    return vkf_refuse_settings (error,
        "%s has %u numbers, but is limited to 1 or the tensor's %u colour channels", name,
        numbers->n, n_colors);

  for (guint i = 0; i < numbers->n; i++) {
    gdouble size = fabs (numbers->values[i]);

    if (!(size <= FLT_MAX) || (neutral != 0 && size < FLT_MIN))
      return vkf_refuse_settings (error, "%s holds %g, but is limited to finite%s numbers", name,
          numbers->values[i], neutral != 0 ? ", non-zero" : "");
  }
  return TRUE;
}

gboolean
vkf_tensor_values_apply (
    const VkfTensorValues *values, VkfFrameInfo *info, VkfApplyFlags flags, GError **error)
{
  VkfFormat *format = &info->format;
  gboolean normalized = (flags & VKF_APPLY_NORMALIZATION) != 0;

  if (!vkf_format_is_tensor (format))
    return TRUE;
  if (normalized &&
      (!check_normalization ("mean", &values->mean, format, 0, error) ||
          !check_normalization ("std", &values->std, format, 1, error)))
    return FALSE;
  if (values->quant_scale != 0 && !(values->quant_scale >= FLT_MIN))
    return vkf_refuse_settings (
        error, "quant-scale is %g, under the limit of %g", values->quant_scale, FLT_MIN);

  if ((flags & VKF_APPLY_CHANNEL_ORDER) && values->channel_order == VKF_CHANNEL_ORDER_BGR &&
      format->n_components >= 3)
    vkf_format_swap_red_blue (format);

  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++) {
    VkfEncoding *encoding = &info->encoding[c];

    if (values->quant_scale != 0 && !vkf_format_is_float (format)) {
      encoding->offset = values->quant_offset;
      encoding->range = 1 / values->quant_scale;
    }
    if (normalized && c < vkf_format_n_colors (format)) {
      encoding->mean = number_for (&values->mean, channel_of (format, c), 0);
      encoding->std = number_for (&values->std, channel_of (format, c), 1);
    }
  }
  return TRUE;
}

static void
get_luma_weights (const VkfFrameInfo *info, gdouble *r, gdouble *g, gdouble *b)
{
  if (info->format.family != VKF_FAMILY_YUV ||
      !gst_video_color_matrix_get_Kr_Kb (info->colorimetry.matrix, r, b))
    gst_video_color_matrix_get_Kr_Kb (GST_VIDEO_COLOR_MATRIX_BT601, r, b);
  *g = 1 - *r - *b;
}

static Matrix
matrix_to_rgb (const VkfFrameInfo *info)
{
  gdouble r, g, b;

  if (info->format.family == VKF_FAMILY_RGB)
    return identity;
  if (info->format.family == VKF_FAMILY_GRAY)
    return (Matrix){ { { 1 }, { 1 }, { 1 } } };

  get_luma_weights (info, &r, &g, &b);
  return (Matrix){ {
      { 1, 0, 2 * (1 - r) },
      { 1, -2 * b * (1 - b) / g, -2 * r * (1 - r) / g },
      { 1, 2 * (1 - b), 0 },
  } };
}

static Matrix
matrix_from_rgb (const VkfFrameInfo *info)
{
  gdouble r, g, b;

  if (info->format.family == VKF_FAMILY_RGB)
    return identity;

  get_luma_weights (info, &r, &g, &b);
  return (Matrix){ {
      { r, g, b },
      { -r / (2 * (1 - b)), -g / (2 * (1 - b)), 0.5 },
      { 0.5, -g / (2 * (1 - r)), -b / (2 * (1 - r)) },
  } };
}

static Matrix
matrix_between (const VkfFrameInfo *src, const VkfFrameInfo *dst)
{
  Matrix to_rgb = matrix_to_rgb (src), from_rgb = matrix_from_rgb (dst), product;

  /* Grey is luma, whatever the matrix. */
  if (src->format.family != VKF_FAMILY_RGB && dst->format.family == VKF_FAMILY_GRAY)
    return identity;

  for (gint row = 0; row < 3; row++) {
    for (gint column = 0; column < 3; column++) {
      gdouble sum = 0;

      for (gint k = 0; k < 3; k++)
        sum += from_rgb.at[row][k] * to_rgb.at[k][column];
      /* Exact zeros and ones tell which components are needed at all. */
      product.at[row][column] = fabs (sum - round (sum)) < 1e-12 ? round (sum) : sum;
    }
  }
  return product;
}

static void
set_matrix (VkfConversion *conversion, const VkfFrameInfo *src, const VkfFrameInfo *dst)
{
  Matrix matrix = matrix_between (src, dst);

  for (gint row = 0; row < vkf_format_n_colors (&dst->format); row++) {
    for (gint column = 0; column < vkf_format_n_colors (&src->format); column++) {
      conversion->constants.matrix[row][column] = (gfloat) matrix.at[row][column];
      if (matrix.at[row][column] != 0)
        conversion->needs[row] |= 1U << column;
      if (matrix.at[row][column] != identity.at[row][column])
        conversion->flags |= VKF_FLAG_MATRIX | VKF_FLAG_CONVERT;
    }
    if (!conversion->needs[row])
      conversion->flags |= VKF_FLAG_CONVERT;
  }
  if (vkf_format_has_alpha (&src->format) && vkf_format_has_alpha (&dst->format))
    conversion->needs[VKF_ALPHA] = 1U << VKF_ALPHA;
}

static gboolean
is_normalized (const VkfEncoding *encoding)
{
  return encoding->mean != 0 || encoding->std != 1;
}

static void
set_integer_limits (VkfColorConstants *constants, const VkfFormat *format)
{
  gboolean is_signed = vkf_format_is_signed (format);
  gfloat codes = exp2f ((gfloat) format->depth);

  constants->out_min = is_signed ? -codes / 2 : 0;
  constants->out_max = constants->out_min + codes - 1;
  constants->opaque = CLAMP (rintf (constants->opaque), constants->out_min, constants->out_max);
}

void
vkf_conversion_init (VkfConversion *conversion, const VkfFrameInfo *src, const VkfFrameInfo *dst)
{
  VkfColorConstants *constants = &conversion->constants;

  *conversion = (VkfConversion){ 0 };
  set_matrix (conversion, src, dst);

  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++) {
    const VkfEncoding *in = &src->encoding[c], *out = &dst->encoding[c];

    if (c < src->format.n_components) {
      constants->in_offset[c] = (gfloat) in->offset;
      constants->in_scale[c] = (gfloat) (1 / in->range);
      constants->in_std[c] = (gfloat) in->std;
      constants->in_mean[c] = (gfloat) in->mean;
      if (is_normalized (in))
        conversion->flags |= VKF_FLAG_DENORMALIZE | VKF_FLAG_CONVERT;
    }
    constants->out_mean[c] = (gfloat) out->mean;
    constants->out_inverse_std[c] = (gfloat) (1 / out->std);
    constants->out_scale[c] = (gfloat) out->range;
    constants->out_offset[c] = (gfloat) out->offset;
    if (conversion->needs[c] &&
        (is_normalized (out) || in->offset != out->offset || in->range != out->range))
      conversion->flags |= VKF_FLAG_CONVERT;
  }

  constants->opaque = constants->out_scale[VKF_ALPHA] + constants->out_offset[VKF_ALPHA];
  if (!vkf_format_is_float (&dst->format))
    set_integer_limits (constants, &dst->format);
  if (conversion->flags & VKF_FLAG_CONVERT) {
    constants->snap = (constants->out_max - constants->out_min) * SNAP_AFTER_CONVERSION;
    if (src->format.family == VKF_FAMILY_YUV && dst->format.family != VKF_FAMILY_YUV)
      conversion->flags |= VKF_FLAG_CLAMP;
  }
}

typedef struct {
  gint kind;
  gfloat power, offset, slope, encoded_knee, linear_knee;
} Curve;

static Curve
find_curve (const VkfFrameInfo *info)
{
  const Curve srgb = { VKF_CURVE_POWER, 2.4F, 0.055F, 12.92F, 0.04045F, 0.0031308F };
  const Curve bt709 = { VKF_CURVE_POWER, 1 / 0.45F, 0.099F, 4.5F, 0.081F, 0.018F };

  switch (info->colorimetry.transfer) {
    case GST_VIDEO_TRANSFER_GAMMA10:
      return (Curve){ VKF_CURVE_POWER, 1.0F, 0, 1 };
    case GST_VIDEO_TRANSFER_GAMMA18:
      return (Curve){ VKF_CURVE_POWER, 1.8F, 0, 1 };
    case GST_VIDEO_TRANSFER_GAMMA20:
      return (Curve){ VKF_CURVE_POWER, 2.0F, 0, 1 };
    case GST_VIDEO_TRANSFER_GAMMA22:
      return (Curve){ VKF_CURVE_POWER, 2.2F, 0, 1 };
    case GST_VIDEO_TRANSFER_GAMMA28:
      return (Curve){ VKF_CURVE_POWER, 2.8F, 0, 1 };
    case GST_VIDEO_TRANSFER_ADOBERGB:
      return (Curve){ VKF_CURVE_POWER, 563 / 256.0F, 0, 1 };
    case GST_VIDEO_TRANSFER_SMPTE240M:
      return (Curve){ VKF_CURVE_POWER, 1 / 0.45F, 0.1115F, 4.0F, 0.0913F, 0.0228F };
    case GST_VIDEO_TRANSFER_BT2020_12:
      return (Curve){ VKF_CURVE_POWER, 1 / 0.45F, 0.0993F, 4.5F, 0.08145F, 0.0181F };
    case GST_VIDEO_TRANSFER_LOG100:
      return (Curve){ VKF_CURVE_LOG, 2.0F * log2f (10) };
    case GST_VIDEO_TRANSFER_LOG316:
      return (Curve){ VKF_CURVE_LOG, 2.5F * log2f (10) };
    case GST_VIDEO_TRANSFER_SMPTE2084:
      return (Curve){ VKF_CURVE_PQ };
    case GST_VIDEO_TRANSFER_ARIB_STD_B67:
      return (Curve){ VKF_CURVE_HLG };
    case GST_VIDEO_TRANSFER_SRGB:
      return srgb;
    case GST_VIDEO_TRANSFER_UNKNOWN:
      return info->format.family == VKF_FAMILY_YUV ? bt709 : srgb;
    default:
      return bt709;
  }
}

void
vkf_conversion_add_light (VkfConversion *conversion, guint flags, const VkfFrameInfo *picture)
{
  VkfColorConstants *constants = &conversion->constants;
  Curve curve = find_curve (picture);

  conversion->flags |= flags | VKF_FLAG_CONVERT;
  constants->snap = (constants->out_max - constants->out_min) * SNAP_AFTER_CURVE;
  if ((flags & VKF_FLAG_UNPREMULTIPLY) && !conversion->needs[VKF_ALPHA]) {
    /* Alpha is read for the colours' sake, and must not reach a padding byte. */
    conversion->needs[0] |= 1U << VKF_ALPHA;
    constants->out_scale[VKF_ALPHA] = 0;
    constants->out_offset[VKF_ALPHA] = constants->opaque;
  }
  constants->curve = curve.kind;
  constants->curve_power = curve.power;
  constants->curve_offset = curve.offset;
  constants->curve_slope = curve.slope;
  constants->curve_encoded_knee = curve.encoded_knee;
  constants->curve_linear_knee = curve.linear_knee;
}

static void
multiply (Matrix matrix, const gfloat in[VKF_MAX_COMPONENTS], gfloat out[VKF_MAX_COMPONENTS])
{
  for (gint row = 0; row < 3; row++)
    out[row] = (gfloat) (matrix.at[row][0] * in[0] + matrix.at[row][1] * in[1] +
        matrix.at[row][2] * in[2]);
  out[VKF_ALPHA] = in[VKF_ALPHA];
}

/* In the shaders' own float32 steps, so that bars equal a picture of the same colour */
static void
border_from_color (VkfColorConstants *constants, const VkfFrameInfo *dst, guint32 color)
{
  static const gint shifts[] = { 16, 8, 0, 24 };
  gfloat real[VKF_MAX_COMPONENTS];

  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++)
    constants->border_rgba[c] = (gfloat) ((color >> shifts[c]) & 0xff) * (gfloat) (1 / 255.0);
  multiply (matrix_from_rgb (dst), constants->border_rgba, real);
  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++)
    constants->border[c] = (real[c] - constants->out_mean[c]) * constants->out_inverse_std[c] *
            constants->out_scale[c] +
        constants->out_offset[c];
}

static void
border_from_numbers (
    VkfColorConstants *constants, const VkfFrameInfo *dst, const VkfNumbers *numbers)
{
  gfloat real[VKF_MAX_COMPONENTS] = { 0, 0, 0, 1 };

  constants->border[VKF_ALPHA] = constants->opaque;
  for (gint c = 0; c < dst->format.n_components; c++) {
    const VkfEncoding *encoding = &dst->encoding[c];

    if (numbers->n > 1 && c >= (gint) numbers->n)
      break;
    constants->border[c] = (gfloat) number_for (numbers, channel_of (&dst->format, c), 0);
    real[c] =
        (gfloat) ((constants->border[c] - encoding->offset) / encoding->range * encoding->std +
            encoding->mean);
  }
  multiply (matrix_to_rgb (dst), real, constants->border_rgba);
}

gboolean
vkf_conversion_set_border (
    VkfConversion *conversion, const VkfFrameInfo *dst, const VkfBorder *border, GError **error)
{
  VkfColorConstants *constants = &conversion->constants;
  const VkfFormat *format = &dst->format;
  gint n = (gint) border->value.n;

  if (n > 1 && n != format->n_components && n != vkf_format_n_colors (format))
    return vkf_refuse_settings (error,
        "border-value has %d numbers, but is limited to 1 or the output's %d channels", n,
        format->n_components);
  for (gint i = 0; i < n; i++)
    if (isnan (border->value.values[i]) && !vkf_format_is_float (format))
      return vkf_refuse_settings (error, "border-value holds something that is not a number");

  if (n == 0)
    border_from_color (constants, dst, border->color);
  else
    border_from_numbers (constants, dst, &border->value);

  if (!vkf_format_has_alpha (format))
    constants->border[VKF_ALPHA] = constants->opaque;
  for (gint c = 0; c < VKF_MAX_COMPONENTS && !vkf_format_is_float (format); c++)
    constants->border[c] =
        CLAMP (rintf (constants->border[c]), constants->out_min, constants->out_max);
  return TRUE;
}

gboolean
vkf_frames_are_alike (const VkfFrameInfo *src, const VkfFrameInfo *dst)
{
  VkfConversion conversion;

  vkf_conversion_init (&conversion, src, dst);
  for (gint direction = VKF_X; direction <= VKF_Y; direction++)
    if (vkf_frame_info_grid_site (src, 1, direction) !=
        vkf_frame_info_grid_site (dst, 1, direction))
      return FALSE;
  return vkf_format_is_equal (&src->format, &dst->format) &&
      vkf_size_is_equal (src->size, dst->size) && !(conversion.flags & VKF_FLAG_CONVERT);
}
