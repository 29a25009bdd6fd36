/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Real-CUGAN: two U-Nets of unpadded convolutions with squeeze-and-excitation blocks. The first
 * enlarges the picture by 2 or 3, and the second refines it. The x4 model then doubles the size
 * with a pixel shuffle, and the fast x2 model is the x4 model after a pixel unshuffle.
 */
#include "modules.h"

#define SLOPE 0.1
#define WIDTH G_GINT64_CONSTANT (64)
/* The pro models work on values from 0.15 to 0.85. */
#define PRO_GAIN 0.7
#define PRO_OFFSET 0.15

typedef struct {
  gint64 scale, unshuffle;
  gint64 min_size, size_multiple; /* what spandrel pads the picture to */
  gint64 margin, inner_multiple; /* the model's own reflection padding */
  gint64 kernel, stride, padding; /* of the transposed convolution that ends the first U-Net */
} Variant;

static const Variant x2 = { 2, 1, 32, 1, 18, 2, 4, 2, 3 }, x3 = { 3, 1, 32, 1, 14, 4, 5, 3, 2 },
                     x4 = { 4, 1, 32, 1, 19, 2, 4, 2, 3 }, fast = { 2, 2, 40, 4, 38, 2, 4, 2, 3 };

static gint
add_unpadded (VkfBuilder *builder, gint x, const gchar *layer, gint64 n_in, gint64 n_out)
{
  return vkf_module_conv_full (builder, x, layer, (VkfConvModule){ n_in, n_out, { 3, 3 } });
}

static gint
add_activated (VkfBuilder *builder, gint x, const gchar *layer, gint64 n_in, gint64 n_out)
{
  return vkf_module_leaky_relu (builder, add_unpadded (builder, x, layer, n_in, n_out), SLOPE);
}

static gint
add_conv_pair (
    VkfBuilder *builder, gint x, const gchar *block, gint64 n_in, gint64 n_middle, gint64 n_out)
{
  x = add_activated (builder, x, vkf_builder_name (builder, "%s.conv.0", block), n_in, n_middle);
  return add_activated (
      builder, x, vkf_builder_name (builder, "%s.conv.2", block), n_middle, n_out);
}

/* Adds a pair of convolutions, and weights their channels by squeeze and excitation. */
static gint
add_excited_pair (
    VkfBuilder *builder, gint x, const gchar *block, gint64 n_in, gint64 n_middle, gint64 n_out)
{
  gint gate;

  x = add_conv_pair (builder, x, block, n_in, n_middle, n_out);
  gate = vkf_module_conv (builder, VKF_EMIT (builder, "GlobalAveragePool", x),
      vkf_builder_name (builder, "%s.seblock.conv1", block), n_out, n_out / 8, 1);
  gate = vkf_module_conv (builder, VKF_EMIT (builder, "Relu", gate),
      vkf_builder_name (builder, "%s.seblock.conv2", block), n_out / 8, n_out, 1);
  return VKF_EMIT (builder, "Mul", x, VKF_EMIT (builder, "Sigmoid", gate));
}

static gint
add_down (VkfBuilder *builder, gint x, const gchar *layer, gint64 width)
{
  const VkfConvModule conv = { width, width, { 2, 2 }, .stride = 2 };

  return vkf_module_leaky_relu (builder, vkf_module_conv_full (builder, x, layer, conv), SLOPE);
}

/* Doubles the size of `x`, and adds `skipped`, which is larger by `margin` on each side. */
static gint
add_up (VkfBuilder *builder, gint x, const gchar *layer, gint64 width, gint skipped, gint64 margin)
{
  const VkfConvModule conv = { width, width, { 2, 2 }, .stride = 2, .is_transposed = TRUE };

  x = vkf_module_leaky_relu (builder, vkf_module_conv_full (builder, x, layer, conv), SLOPE);
  return VKF_EMIT (builder, "Add", x, vkf_module_crop (builder, skipped, margin));
}

static gint
add_first_unet (VkfBuilder *builder, gint x, const Variant *variant, gint64 n_in, gint64 n_out)
{
  gint top = add_conv_pair (builder, x, "unet1.conv1", n_in, WIDTH / 2, WIDTH);

  x = add_down (builder, top, "unet1.conv1_down", WIDTH);
  x = add_excited_pair (builder, x, "unet1.conv2", WIDTH, 2 * WIDTH, WIDTH);
  x = add_up (builder, x, "unet1.conv2_up", WIDTH, top, 4);
  x = add_activated (builder, x, "unet1.conv3", WIDTH, WIDTH);
  return vkf_module_conv_full (builder, x, "unet1.conv_bottom",
      (VkfConvModule){ WIDTH, n_out, { variant->kernel, variant->kernel },
          { variant->padding, variant->padding }, variant->stride, .is_transposed = TRUE });
}

static gint
add_second_unet (VkfBuilder *builder, gint input, gint64 channels)
{
  gint top = add_conv_pair (builder, input, "unet2.conv1", channels, WIDTH / 2, WIDTH), middle, x;

  x = add_down (builder, top, "unet2.conv1_down", WIDTH);
  middle = add_excited_pair (builder, x, "unet2.conv2", WIDTH, WIDTH, 2 * WIDTH);
  x = add_down (builder, middle, "unet2.conv2_down", 2 * WIDTH);
  x = add_excited_pair (builder, x, "unet2.conv3", 2 * WIDTH, 4 * WIDTH, 2 * WIDTH);
  x = add_up (builder, x, "unet2.conv3_up", 2 * WIDTH, middle, 4);
  x = add_excited_pair (builder, x, "unet2.conv4", 2 * WIDTH, WIDTH, WIDTH);
  x = add_up (builder, x, "unet2.conv4_up", WIDTH, top, 16);
  x = add_activated (builder, x, "unet2.conv5", WIDTH, WIDTH);
  x = add_unpadded (builder, x, "unet2.conv_bottom", WIDTH, channels);
  return VKF_EMIT (builder, "Add", x, vkf_module_crop (builder, input, 20));
}

static gint
build_real_cugan (VkfBuilder *builder)
{
  gboolean has_shuffle = vkf_builder_has_layer (builder, "conv_final"), is_pro;
  const gchar *last = has_shuffle ? "conv_final" : "unet2.conv_bottom";
  gint64 n_in = vkf_builder_get_size (builder, "unet1.conv1.conv.0", 1), in_channels;
  gint64 n_out = vkf_builder_get_size (builder, last, 0);
  const Variant *variant;
  gint input, x;

  if (has_shuffle)
    variant = n_in == n_out && n_in % 4 == 0 ? &fast : &x4;
  else
    variant = vkf_builder_get_size (builder, "unet1.conv_bottom", 2) == x3.kernel ? &x3 : &x2;
  is_pro = variant != &fast && vkf_builder_take_flag (builder, "pro");
  in_channels = n_in / (variant->unshuffle * variant->unshuffle);
  /* The input is added to the result, and is broadcast if it has one channel. */
  if (has_shuffle && n_out != 4 * in_channels && (in_channels != 1 || n_out % 4 != 0))
    vkf_builder_refuse_shape (builder, last, "its outputs do not fit the input's channels");

  input = vkf_builder_input (builder, in_channels);
  if (is_pro)
    input =
        VKF_EMIT (builder, "Add", VKF_EMIT (builder, "Mul", input, VKF_VECTOR (builder, PRO_GAIN)),
            VKF_VECTOR (builder, PRO_OFFSET));
  x = vkf_module_pad_to_fit (builder, input, variant->min_size, variant->size_multiple);
  x = vkf_module_reflect (builder, x, variant->margin, variant->inner_multiple);
  x = vkf_module_pixel_unshuffle (builder, x, variant->unshuffle);
  x = add_first_unet (builder, x, variant, n_in, has_shuffle ? WIDTH : n_out);
  x = add_second_unet (builder, x, has_shuffle ? WIDTH : n_out);
  if (has_shuffle) {
    /* The definition crops before it shuffles, which would keep the shuffle from being fused. */
    x = vkf_module_pixel_shuffle (builder, add_unpadded (builder, x, last, WIDTH, n_out), 2);
    x = vkf_module_crop_to_scale (builder, vkf_module_crop (builder, x, 2), input, variant->scale);
    x = VKF_EMIT (builder, "Add", x, vkf_module_upsample_nearest (builder, input, variant->scale));
  }
  if (is_pro)
    x = VKF_EMIT (builder, "Div", VKF_EMIT (builder, "Sub", x, VKF_VECTOR (builder, PRO_OFFSET)),
        VKF_VECTOR (builder, PRO_GAIN));
  return vkf_module_crop_to_scale (builder, x, input, variant->scale);
}

const VkfArchitecture vkf_real_cugan_architecture = { "Real-CUGAN", { "unet1.conv2.seblock.conv1" },
  build_real_cugan };
