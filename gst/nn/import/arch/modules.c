/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Expresses the PyTorch modules and functions that several architectures use as ONNX nodes.
 */
#include "modules.h"

#include <math.h>

gint
vkf_module_conv_full (VkfBuilder *builder, gint x, const gchar *layer, VkfConvModule conv)
{
  const gint64 sizes[] = { conv.is_transposed ? conv.in_channels : conv.out_channels,
    conv.is_transposed ? conv.out_channels : conv.in_channels, conv.kernel[0], conv.kernel[1] };
  const VkfValue *weight = vkf_builder_take (builder, layer, "weight", 4, sizes);
  const VkfValue *bias =
      conv.lacks_bias ? NULL : vkf_builder_take (builder, layer, "bias", 1, &conv.out_channels);

  x = VKF_EMIT (builder, conv.is_transposed ? "ConvTranspose" : "Conv", x,
      vkf_builder_constant (builder, weight), vkf_builder_constant (builder, bias));
  VKF_SET (builder, "pads", conv.padding[0], conv.padding[1], conv.padding[0], conv.padding[1]);
  if (conv.stride)
    VKF_SET (builder, "strides", conv.stride, conv.stride);
  if (conv.dilation)
    VKF_SET (builder, "dilations", conv.dilation, conv.dilation);
  return x;
}

gint
vkf_module_conv (VkfBuilder *builder, gint x, const gchar *layer, gint64 in_channels,
    gint64 out_channels, gint64 kernel)
{
  return vkf_module_conv_full (builder, x, layer,
      (VkfConvModule){ in_channels, out_channels, { kernel, kernel }, { kernel / 2, kernel / 2 } });
}

gint
vkf_module_leaky_relu (VkfBuilder *builder, gint x, gdouble slope)
{
  x = VKF_EMIT (builder, "LeakyRelu", x);
  VKF_SET (builder, "alpha", slope);
  return x;
}

gint
vkf_module_concat (VkfBuilder *builder, const gint *pieces, guint n_pieces)
{
  gint x = vkf_builder_emit (builder, "Concat", pieces, n_pieces);

  VKF_SET (builder, "axis", 1);
  return x;
}

gint
vkf_module_slice_channels (VkfBuilder *builder, gint x, gint64 start, gint64 end)
{
  return VKF_EMIT (builder, "Slice", x, VKF_VECTOR (builder, start), VKF_VECTOR (builder, end),
      VKF_VECTOR (builder, 1));
}

/* ---- Scaling ---- */

gint64
vkf_module_find_shuffle_factor (VkfBuilder *builder, const gchar *layer, gint64 channels)
{
  gint64 n_outputs = vkf_builder_get_size (builder, layer, 0);
  gint64 factor = llround (sqrt ((gdouble) n_outputs / (gdouble) channels));

  return factor * factor * channels == n_outputs ? factor : 0;
}

gint64
vkf_module_find_scale (
    VkfBuilder *builder, const gchar *layer, gint64 in_channels, gint64 *out_channels)
{
  const gint64 candidates[] = { in_channels, 3, 4, 1 };

  for (guint i = 0; i < G_N_ELEMENTS (candidates); i++) {
    gint64 scale = vkf_module_find_shuffle_factor (builder, layer, *out_channels = candidates[i]);

    if (scale > 0)
      return scale;
  }
  vkf_builder_refuse_shape (builder, layer, "no pixel shuffle makes a picture of its outputs");
  return 1;
}

static gint
shuffle (VkfBuilder *builder, const gchar *op, gint x, gint64 factor)
{
  if (factor == 1)
    return x;
  x = VKF_EMIT (builder, op, x);
  VKF_SET (builder, "blocksize", factor);
  vkf_builder_set (builder, "mode", "CRD", NULL);
  return x;
}

gint
vkf_module_pixel_shuffle (VkfBuilder *builder, gint x, gint64 factor)
{
  return shuffle (builder, "DepthToSpace", x, factor);
}

gint
vkf_module_pixel_unshuffle (VkfBuilder *builder, gint x, gint64 factor)
{
  return shuffle (builder, "SpaceToDepth", x, factor);
}

gint
vkf_module_upsample_nearest (VkfBuilder *builder, gint x, gint64 factor)
{
  return factor == 1
      ? x
      : VKF_EMIT (builder, "Resize", x, VKF_NO_EDGE, VKF_VECTOR (builder, 1, 1, factor, factor));
}

/* ---- Padding and cropping. The arithmetic on sizes is folded when the graph is lowered. ---- */

/* Returns the vector of the height and the width of `x`. */
static gint
get_size (VkfBuilder *builder, gint x)
{
  x = VKF_EMIT (builder, "Shape", x);
  VKF_SET (builder, "start", 2);
  return x;
}

/* Returns what `size` lacks to be a multiple of `multiple`. ONNX's Mod is never negative here. */
static gint
get_shortfall (VkfBuilder *builder, gint size, gint64 multiple)
{
  return VKF_EMIT (builder, "Mod", VKF_EMIT (builder, "Neg", size), VKF_VECTOR (builder, multiple));
}

/* Pads all sides by `margin`, and the bottom and the right also by the vector `extra`. */
static gint
pad (VkfBuilder *builder, gint x, const gchar *mode, gint64 margin, gint extra)
{
  gint before = VKF_VECTOR (builder, margin, margin);
  gint pads = VKF_EMIT (builder, "Concat", before, VKF_EMIT (builder, "Add", before, extra));

  VKF_SET (builder, "axis", 0);
  x = VKF_EMIT (builder, "Pad", x, pads, VKF_NO_EDGE, VKF_VECTOR (builder, 2, 3));
  vkf_builder_set (builder, "mode", mode, NULL);
  return x;
}

gint
vkf_module_reflect (VkfBuilder *builder, gint x, gint64 margin, gint64 multiple)
{
  return pad (
      builder, x, "reflect", margin, get_shortfall (builder, get_size (builder, x), multiple));
}

gint
vkf_module_pad_to_fit (VkfBuilder *builder, gint x, gint64 minimum, gint64 multiple)
{
  gint size = get_size (builder, x);
  gint least = VKF_EMIT (builder, "Max", size, VKF_VECTOR (builder, minimum));
  gint padded = VKF_EMIT (builder, "Add", least, get_shortfall (builder, least, multiple));
  gint total = VKF_EMIT (builder, "Sub", padded, size);
  gint reflected =
      VKF_EMIT (builder, "Min", total, VKF_EMIT (builder, "Sub", size, VKF_VECTOR (builder, 1)));

  x = pad (builder, x, "reflect", 0, reflected);
  return pad (builder, x, "edge", 0, VKF_EMIT (builder, "Sub", total, reflected));
}

gint
vkf_module_crop (VkfBuilder *builder, gint x, gint64 margin)
{
  return VKF_EMIT (builder, "Slice", x, VKF_VECTOR (builder, margin, margin),
      VKF_VECTOR (builder, -margin, -margin), VKF_VECTOR (builder, 2, 3));
}

gint
vkf_module_crop_to_scale (VkfBuilder *builder, gint x, gint input, gint64 scale)
{
  gint size = VKF_EMIT (builder, "Mul", get_size (builder, input), VKF_VECTOR (builder, scale));

  return VKF_EMIT (
      builder, "Slice", x, VKF_VECTOR (builder, 0, 0), size, VKF_VECTOR (builder, 2, 3));
}
