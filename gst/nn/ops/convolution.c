/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's Conv and ConvTranspose, which both become convolution layers.
 */
#include "operators.h"

/* Limits the loop in conv-direct.comp, since Mesa's lavapipe ends loops after 65535 iterations. */
#define MAX_ITERATIONS 60000

/* Adds a convolution layer and returns its output. The caller sets the members `kernel` to
 * `weights` of `conv`, and `shuffle`. `size` is the output size after that pixel shuffle. */
static VkfTensor *
add_conv (VkfLowering *lowering, VkfConv conv, VkfTensor *input, const VkfValue *bias,
    const gint64 size[2])
{
  VkfLayer layer = { VKF_LAYER_CONV, .n_inputs = 1, .inputs = { input } };
  gint n_subpixels = conv.shuffle[VKF_X] * conv.shuffle[VKF_Y];
  gint64 channels = conv.n_outputs / n_subpixels;

  /* conv-direct.comp loops over kernel positions and blocks of VKF_LANES input channels, for up to
   * VKF_LANES convolution groups. The + 2 counts a partly used block at each end. */
  if ((conv.weights->shape.sizes[1] * MIN (conv.n_groups, VKF_LANES) / VKF_LANES + 2) *
          conv.kernel[VKF_X] * conv.kernel[VKF_Y] >
      MAX_ITERATIONS)
    vkf_lowering_fail (lowering, "has more weights for an output than the limit allows");
  if (bias)
    bias = vkf_lowering_reshape (lowering, bias, 1, &channels);
  layer.output = vkf_lowering_new_tensor (lowering, channels, size[VKF_Y], size[VKF_X]);
  conv.scales = vkf_lowering_allocate (lowering, 3 * (gint64) conv.n_outputs, sizeof (gfloat));
  if (lowering->error)
    return NULL;

  conv.biases = conv.scales + conv.n_outputs;
  conv.slopes = conv.biases + conv.n_outputs;
  for (gint n = 0; n < conv.n_outputs; n++) {
    conv.scales[n] = 1;
    conv.biases[n] = bias ? (gfloat) vkf_value_get (bias, n / n_subpixels) : 0;
  }
  conv.gain = 1;
  conv.residual_op = VKF_OP_ADD;
  conv.upsample[0] = conv.upsample[1] = conv.upsample[2] = 1;
  layer.conv = conv;
  return vkf_lowering_add_layer (lowering, layer);
}

static const VkfValue *
convolve_image (VkfLowering *lowering, const VkfValue *x, const VkfConv *conv, const gint64 size[2])
{
  VkfTensor *output =
      add_conv (lowering, *conv, vkf_lowering_as_tensor (lowering, x, vkf_extent_of (&x->shape)),
          vkf_lowering_get_constant (lowering, 2, "bias"), size);
  gint64 channels = conv->n_outputs / (conv->shuffle[VKF_X] * conv->shuffle[VKF_Y]);

  return vkf_lowering_value_of (
      lowering, output, 4, (gint64[]){ 1, channels, size[VKF_Y], size[VKF_X] });
}

VkfTensor *
vkf_lower_pointwise_conv (VkfLowering *lowering, VkfTensor *input, const VkfValue *weights)
{
  VkfConv conv = { { 1, 1 }, { 1, 1 }, { 1, 1 }, .n_groups = 1, .shuffle = { 1, 1 } };

  if (!input || !weights)
    return NULL;
  conv.weights = weights;
  conv.n_outputs = (gint) weights->shape.sizes[0];
  conv.size[VKF_X] = input->extent.width;
  conv.size[VKF_Y] = input->extent.height;
  return add_conv (lowering, conv, input, NULL, (gint64[]){ conv.size[VKF_X], conv.size[VKF_Y] });
}

/* Reads and checks the weights and attributes that Conv and ConvTranspose have in common. */
static gboolean
read_conv (VkfLowering *lowering, const VkfValue *x, gboolean is_transposed, VkfConv *conv,
    VkfSlidingWindow windows[2], VkfAutoPad *mode)
{
  const VkfValue *weights = vkf_lowering_get_constant (lowering, 1, "weights");
  gint64 n_groups = vkf_lowering_get_int (lowering, "group", 1), kernel[2] = { 0 };
  const gint64 *sizes = weights ? weights->shape.sizes : NULL;

  if (!sizes)
    return FALSE;
  if (x->shape.rank != 4 || x->shape.sizes[0] != 1 || weights->shape.rank != 4)
    vkf_lowering_refuse (lowering, x, weights, "only convolutions of one picture are supported");
  else if (n_groups < 1 || n_groups > sizes[0] || sizes[0] % n_groups != 0 || sizes[1] == 0 ||
      x->shape.sizes[1] != (is_transposed ? sizes[0] : sizes[1] * n_groups))
    vkf_lowering_refuse (lowering, x, weights, "the channels do not match the weights and groups");
  else if (vkf_lowering_get_ints (lowering, VKF_NO_INPUT, "kernel_shape", kernel, 2) > 0 &&
      (kernel[0] != sizes[2] || kernel[1] != sizes[3]))
    vkf_lowering_refuse (lowering, x, weights, "its kernel_shape is another");

  *conv = (VkfConv){ .n_groups = (gint) n_groups,
    .n_outputs = (gint) sizes[0],
    .weights = weights,
    .shuffle = { 1, 1 } };
  windows[VKF_X].kernel = sizes[3];
  windows[VKF_Y].kernel = sizes[2];
  *mode = vkf_windows_read (lowering, windows);
  return !lowering->error;
}

static const VkfValue *
lower_conv (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gdouble fill = vkf_lowering_get_float (lowering, VKF_NO_INPUT, "pad_value", 0); /* ncnn only */
  gint64 size[2], before[2], after[2];
  VkfSlidingWindow windows[2];
  VkfAutoPad mode;
  VkfConv conv;

  if (!read_conv (lowering, x, FALSE, &conv, windows, &mode))
    return NULL;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    vkf_window_slide (&windows[d], mode, vkf_value_spatial_size (x, d), FALSE);
    conv.kernel[d] = (gint) windows[d].kernel;
    conv.stride[d] = (gint) windows[d].stride;
    conv.dilation[d] = (gint) windows[d].dilation;
    conv.pad[d] = fill == 0 ? (gint) windows[d].before : 0;
    conv.size[d] = (gint) (size[d] = windows[d].count);
    before[d] = windows[d].before;
    after[d] = windows[d].after;
  }
  if (fill != 0)
    x = vkf_lower_pad (lowering, x, before, after, VKF_PAD_CONSTANT, fill);
  return x ? convolve_image (lowering, x, &conv, size) : NULL;
}

/* ---- ConvTranspose ---- */

/* Returns the weights of the sub-pixel convolution that equals this ConvTranspose. Each output
 * channel becomes stride x stride channels, which a pixel shuffle (DepthToSpace) turns into pixels.
 * This is cheaper than convolving an input with zeros inserted between its pixels. */
static const VkfValue *
split_by_subpixel (VkfLowering *lowering, const VkfConv *conv, const VkfSlidingWindow windows[2])
{
  const VkfValue *weights = conv->weights;
  const VkfSlidingWindow *wx = &windows[VKF_X], *wy = &windows[VKF_Y];
  gint64 n_inputs = weights->shape.sizes[0] / conv->n_groups, n_outputs = weights->shape.sizes[1];
  const gint64 sizes[] = { conv->n_groups * n_outputs * wy->stride * wx->stride, n_inputs,
    conv->kernel[VKF_Y], conv->kernel[VKF_X] };
  VkfValue *split;

  if (lowering->infers_shapes_only)
    return vkf_lowering_broadcast (lowering, vkf_lowering_scalar (lowering, 0), 4, sizes);
  split = vkf_lowering_new_constant (lowering, FALSE, 4, sizes);
  for (gint64 n = 0; split && n < vkf_value_count (weights); n++) {
    gint64 x = n % wx->kernel * wx->dilation, y = n / wx->kernel % wy->kernel * wy->dilation;
    gint64 pair = n / (wx->kernel * wy->kernel), input = pair / n_outputs;
    gint64 channel = input / n_inputs * n_outputs + pair % n_outputs;
    gint64 output = (channel * wy->stride + y % wy->stride) * wx->stride + x % wx->stride;
    gint64 row = (output * n_inputs + input % n_inputs + 1) * sizes[2] - 1 - y / wy->stride;

    vkf_constant_set (split, (row + 1) * sizes[3] - 1 - x / wx->stride, vkf_value_get (weights, n));
  }
  return split;
}

static const VkfValue *
lower_conv_transpose (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 output_padding[2] = { 0 }, output_shape[4] = { 0 }, size[2];
  gint n_sizes = vkf_lowering_get_ints (lowering, VKF_NO_INPUT, "output_shape", output_shape, 4);
  VkfSlidingWindow windows[2];
  VkfAutoPad mode;
  VkfConv conv;

  if (vkf_lowering_get_ints (lowering, VKF_NO_INPUT, "output_padding", output_padding, 2) == 1 ||
      n_sizes % 2 == 1)
    return vkf_lowering_fail (
        lowering, "has too few numbers in its output_padding or output_shape");
  if (!read_conv (lowering, x, TRUE, &conv, windows, &mode))
    return NULL;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    VkfSlidingWindow *window = &windows[d];
    gint64 in_size = vkf_value_spatial_size (x, d), span = (window->kernel - 1) * window->dilation;
    gint64 full = (in_size - 1) * window->stride + span + 1 + output_padding[1 - d];

    /* Some exporters put the batch size and the channels before the height and the width. */
    size[d] = output_shape[MAX (n_sizes, 2) - 1 - d];
    if (!size[d] && (mode == VKF_AUTO_PAD_UPPER || mode == VKF_AUTO_PAD_LOWER))
      size[d] = in_size * window->stride;
    if (size[d])
      vkf_window_pad (window, mode, CLAMP (full - size[d], 0, G_MAXINT32));
    else
      size[d] = full - window->before - window->after;

    conv.kernel[d] = (gint) (span / window->stride + 1);
    conv.stride[d] = conv.dilation[d] = 1;
    conv.pad[d] = (gint) (span / window->stride - window->before / window->stride);
    conv.shuffle[d] = (gint) window->stride;
    conv.crop[d] = (gint) (window->before % window->stride);
    conv.size[d] = (gint) vkf_divide_up (conv.crop[d] + size[d], window->stride);
  }
  conv.weights = split_by_subpixel (lowering, &conv, windows);
  if (!conv.weights)
    return NULL;
  conv.n_outputs = (gint) conv.weights->shape.sizes[0];
  return convolve_image (lowering, x, &conv, size);
}

const VkfOperator vkf_convolution_operators[] = {
  { "Conv", lower_conv, 2, .attributes = VKF_WINDOW_ATTRIBUTES " group" },
  { "ConvTranspose", lower_conv_transpose, 2,
      .attributes = VKF_WINDOW_ATTRIBUTES " group output_padding output_shape" },
  { NULL },
};
