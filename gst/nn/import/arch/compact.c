/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Real-ESRGAN's Compact (SRVGGNetCompact): a chain of convolutions with PReLU, whose result is
 * pixel-shuffled and added to the enlarged input.
 */
#include "modules.h"

/* Convolutions have the even indices, and activations the odd ones. */
static const gchar *
name_layer (VkfBuilder *builder, gint index)
{
  return vkf_builder_name (builder, "body.%d", index);
}

static gint
add_prelu (VkfBuilder *builder, gint x, const gchar *layer, gint64 channels)
{
  gint slopes =
      vkf_builder_constant (builder, vkf_builder_take (builder, layer, "weight", 1, &channels));

  return VKF_EMIT (
      builder, "PRelu", x, VKF_EMIT (builder, "Reshape", slopes, VKF_VECTOR (builder, -1, 1, 1)));
}

static gint
build_compact (VkfBuilder *builder)
{
  gint64 width = vkf_builder_get_size (builder, "body.0", 0);
  gint64 in_channels = vkf_builder_get_size (builder, "body.0", 1), out_channels, scale;
  gint input = vkf_builder_input (builder, in_channels), x = input, index = 0;
  const gchar *last;

  do {
    x = vkf_module_conv (
        builder, x, name_layer (builder, index), index > 0 ? width : in_channels, width, 3);
    x = add_prelu (builder, x, name_layer (builder, index + 1), width);
    index += 2;
  } while (vkf_builder_has_layer (builder, name_layer (builder, index + 1)) ||
      vkf_builder_has_layer (builder, name_layer (builder, index + 2)));

  last = name_layer (builder, index);
  scale = vkf_module_find_scale (builder, last, in_channels, &out_channels);
  if (out_channels != in_channels && in_channels != 1)
    vkf_builder_refuse_shape (builder, last, "its outputs do not fit the input's channels");
  x = vkf_module_conv (builder, x, last, width, out_channels * scale * scale, 3);
  x = vkf_module_pixel_shuffle (builder, x, scale);
  return VKF_EMIT (builder, "Add", x, vkf_module_upsample_nearest (builder, input, scale));
}

const VkfArchitecture vkf_compact_architecture = { "Compact", { "body.0" }, build_compact };
