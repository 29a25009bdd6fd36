/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The PyTorch modules and functions that several architectures use, as ONNX nodes.
 *
 * The conventions of builder.h apply. Each function returns the edge of its result.
 */
#pragma once

#include "builder.h"

/* The arguments of torch.nn.Conv2d or ConvTranspose2d. Arrays hold the height, then the width. */
typedef struct {
  gint64 in_channels, out_channels, kernel[2], padding[2];
  gint64 stride, dilation; /* 0 stands for 1 */
  gboolean is_transposed, lacks_bias;
} VkfConvModule;

gint vkf_module_conv_full (VkfBuilder *builder, gint x, const gchar *layer, VkfConvModule conv);
/* A square convolution with a bias, which is padded with zeros to keep the size. */
gint vkf_module_conv (VkfBuilder *builder, gint x, const gchar *layer, gint64 in_channels,
    gint64 out_channels, gint64 kernel);
gint vkf_module_leaky_relu (VkfBuilder *builder, gint x, gdouble slope);

/* Concatenates along the channels. */
gint vkf_module_concat (VkfBuilder *builder, const gint *pieces, guint n_pieces);
gint vkf_module_slice_channels (VkfBuilder *builder, gint x, gint64 start, gint64 end);

/* Returns the factor of the pixel shuffle that turns the output of the convolution `layer` into
 * `channels` channels, or 0 if there is no such factor. */
gint64 vkf_module_find_shuffle_factor (VkfBuilder *builder, const gchar *layer, gint64 channels);
/* Returns the factor of the pixel shuffle after the convolution `layer`, and stores the channels of
 * the picture that results. Those are `in_channels` if possible, or else 3, 4 or 1. */
gint64 vkf_module_find_scale (
    VkfBuilder *builder, const gchar *layer, gint64 in_channels, gint64 *out_channels);
gint vkf_module_pixel_shuffle (VkfBuilder *builder, gint x, gint64 factor);
gint vkf_module_pixel_unshuffle (VkfBuilder *builder, gint x, gint64 factor);
gint vkf_module_upsample_nearest (VkfBuilder *builder, gint x, gint64 factor);

/* Reflects `margin` pixels on all sides, and as many more on the right and at the bottom as make
 * the size without those margins a multiple of `multiple`. */
gint vkf_module_reflect (VkfBuilder *builder, gint x, gint64 margin, gint64 multiple);
/* Pads on the right and at the bottom to at least `minimum`, and to a multiple of `multiple`. As in
 * spandrel, the picture is reflected at most once, and then its last pixel is repeated. */
gint vkf_module_pad_to_fit (VkfBuilder *builder, gint x, gint64 minimum, gint64 multiple);
/* Removes `margin` pixels, at least 1, from all sides. */
gint vkf_module_crop (VkfBuilder *builder, gint x, gint64 margin);
/* Keeps the top left part of `x` that is `scale` times as large as `input`. */
gint vkf_module_crop_to_scale (VkfBuilder *builder, gint x, gint input, gint64 scale);
