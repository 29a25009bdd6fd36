/* SPDX-License-Identifier: LGPL-2.1-or-later
 * SPAN (Swift Parameter-free Attention Network): six blocks that gate their own result, followed by
 * a pixel shuffle. Most of its convolutions are stored as the branches in which they were trained.
 */
#include "modules.h"

#define N_BLOCKS 6
#define N_TAPS 9
/* The time to merge the branches grows with the cube of the channels. Most models have 48. */
#define MAX_CHANNELS 256

/* A convolution as a row-major matrix with a row for each output, and a bias for each row. */
typedef struct {
  gdouble *weight, *bias;
} Matrix;

static void
clear_matrix (Matrix *matrix)
{
  g_free (matrix->weight);
  g_free (matrix->bias);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Matrix, clear_matrix)

static gdouble *
read_numbers (const VkfValue *value)
{
  gint64 count = vkf_value_count (value);
  gdouble *numbers = g_new (gdouble, count);

  for (gint64 n = 0; n < count; n++)
    numbers[n] = vkf_value_get (value, n);
  return numbers;
}

/* Both members are NULL if an error is set. */
static Matrix
take_matrix (VkfBuilder *builder, const gchar *parent, const gchar *child, gint64 in_channels,
    gint64 out_channels, gint64 kernel)
{
  const gchar *layer = vkf_builder_name (builder, "%s.%s", parent, child);
  const VkfValue *weight = vkf_builder_take (
      builder, layer, "weight", 4, (gint64[]){ out_channels, in_channels, kernel, kernel });
  const VkfValue *bias = vkf_builder_take (builder, layer, "bias", 1, &out_channels);

  return weight && bias ? (Matrix){ read_numbers (weight), read_numbers (bias) } : (Matrix){ 0 };
}

/* Adds `factor` times `from` to `to`. */
static void
accumulate (gdouble *restrict to, const gdouble *restrict from, gdouble factor, gint64 count)
{
  for (gint64 n = 0; n < count; n++)
    to[n] += factor * from[n];
}

/* Adds a Conv3XC module as one 3x3 convolution. The module is the sum of a 1x1 convolution, and of
 * a chain of a 1x1, a 3x3 and a 1x1 convolution with twice the channels between them. Its member
 * eval_conv is only a cache of the merged weights, which may be stale, so it is computed anew. */
static gint
add_conv3xc (VkfBuilder *builder, gint x, const gchar *layer, gint64 n_in, gint64 n_out)
{
  g_auto (Matrix) skip = take_matrix (builder, layer, "sk", n_in, n_out, 1);
  g_auto (Matrix) expand = take_matrix (builder, layer, "conv.0", n_in, 2 * n_in, 1);
  g_auto (Matrix) middle = take_matrix (builder, layer, "conv.1", 2 * n_in, 2 * n_out, 3);
  g_auto (Matrix) reduce = take_matrix (builder, layer, "conv.2", 2 * n_out, n_out, 1);
  g_auto (Matrix) merged = take_matrix (builder, layer, "eval_conv", n_in, n_out, 3);
  const gint64 row_size = 2 * n_in * N_TAPS;

  if (!skip.weight || !expand.weight || !middle.weight || !reduce.weight || !merged.weight)
    return x;
  for (gint64 out = 0; out < n_out; out++) {
    /* One output's row of the product of `reduce` and `middle`, and that row times `expand`. */
    g_autofree gdouble *row = g_new0 (gdouble, row_size), *taps = g_new0 (gdouble, N_TAPS * n_in);
    gdouble bias = skip.bias[out] + reduce.bias[out];

    for (gint64 n = 0; n < 2 * n_out; n++) {
      accumulate (row, middle.weight + n * row_size, reduce.weight[out * 2 * n_out + n], row_size);
      bias += reduce.weight[out * 2 * n_out + n] * middle.bias[n];
    }
    for (gint64 n = 0; n < row_size; n++) {
      accumulate (taps + n % N_TAPS * n_in, expand.weight + n / N_TAPS * n_in, row[n], n_in);
      bias += row[n] * expand.bias[n / N_TAPS];
    }
    accumulate (taps + N_TAPS / 2 * n_in, skip.weight + out * n_in, 1, n_in);
    for (gint64 n = 0; n < N_TAPS * n_in; n++)
      merged.weight[out * N_TAPS * n_in + n] = taps[n % N_TAPS * n_in + n / N_TAPS];
    merged.bias[out] = bias;
  }

  x = VKF_EMIT (builder, "Conv", x,
      vkf_builder_constant (builder,
          vkf_builder_new_value (builder, 4, (gint64[]){ n_out, n_in, 3, 3 }, merged.weight)),
      vkf_builder_constant (builder, vkf_builder_new_value (builder, 1, &n_out, merged.bias)));
  VKF_SET (builder, "pads", 1, 1, 1, 1);
  return x;
}

/* Adds an attention block (SPAB). `inner` receives the result of its first activation. */
static gint
add_block (VkfBuilder *builder, gint input, gint index, gint64 width, gint *inner)
{
  gint x = input, gate;

  for (gint n = 1; n <= 3; n++) {
    x = add_conv3xc (
        builder, x, vkf_builder_name (builder, "block_%d.c%d_r", index, n), width, width);
    if (n < 3)
      x = VKF_EMIT (builder, "Mul", x, VKF_EMIT (builder, "Sigmoid", x));
    if (n == 1)
      *inner = x;
  }
  gate = VKF_EMIT (builder, "Sub", VKF_EMIT (builder, "Sigmoid", x), VKF_VECTOR (builder, 0.5));
  return VKF_EMIT (builder, "Mul", VKF_EMIT (builder, "Add", x, input), gate);
}

/* The mean and the range are not in the state dict, so these are the defaults of SPAN's training
 * code. The output is from 0 to 1 even so. */
static gint
normalize (VkfBuilder *builder, gint x)
{
  const VkfValue *mean = vkf_builder_new_value (
      builder, 3, (gint64[]){ 3, 1, 1 }, (gdouble[]){ 0.4488, 0.4371, 0.4040 });

  x = VKF_EMIT (builder, "Sub", x, vkf_builder_constant (builder, mean));
  return VKF_EMIT (builder, "Mul", x, VKF_VECTOR (builder, 255));
}

static gint
build_span (VkfBuilder *builder)
{
  gint64 width = vkf_builder_get_size (builder, "conv_1.sk", 0);
  gint64 in_channels = vkf_builder_get_size (builder, "conv_1.sk", 1), out_channels;
  gint64 scale = vkf_module_find_scale (builder, "upsampler.0", in_channels, &out_channels);
  gint x = vkf_builder_input (builder, in_channels), features[4];

  if (MAX (width, in_channels) > MAX_CHANNELS)
    vkf_builder_refuse_shape (
        builder, "conv_1.sk", "that is past the limit of " G_STRINGIFY (MAX_CHANNELS) " channels");
  if (!vkf_builder_take_flag (builder, "no_norm")) {
    if (in_channels != 3)
      vkf_builder_refuse_shape (builder, "conv_1.sk", "without 'no_norm' it must have 3 inputs");
    x = normalize (builder, x);
  }

  x = features[0] = add_conv3xc (builder, x, "conv_1", in_channels, width);
  x = features[2] = add_block (builder, x, 1, width, &features[3]);
  for (gint index = 2; index <= N_BLOCKS; index++)
    x = add_block (builder, x, index, width, &features[3]);
  features[1] = add_conv3xc (builder, x, "conv_2", width, width);

  x = vkf_module_concat (builder, features, G_N_ELEMENTS (features));
  x = vkf_module_conv (builder, x, "conv_cat", 4 * width, width, 1);
  x = vkf_module_conv (builder, x, "upsampler.0", width, out_channels * scale * scale, 3);
  return vkf_module_pixel_shuffle (builder, x, scale);
}

const VkfArchitecture vkf_span_architecture = { "SPAN", { "block_1.c1_r.sk" }, build_span };
