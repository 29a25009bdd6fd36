/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Computes the parameters, and the tables (arrays) of biases and PRelu slopes, for the
 * convolution shaders. A row of the weight matrix yields one output channel.
 */
#include "conv.h"

#include <math.h>

static gboolean
is_planar (const VkfLayerDispatch *dispatch)
{
  return (dispatch->specs[VKF_LAYER_SPEC_DST_FORMAT] & VKF_STORED_PLANAR) != 0;
}

static gint
count_subpixels (const VkfConv *conv)
{
  return conv->shuffle[VKF_X] * conv->shuffle[VKF_Y];
}

gint64
vkf_conv_count_rows (const VkfLayerDispatch *dispatch)
{
  const VkfConv *conv = &dispatch->layer->conv;

  return is_planar (dispatch)
      ? conv->n_outputs
      : (gint64) count_subpixels (conv) * vkf_extent_planes (dispatch->push.dst_extent) * VKF_LANES;
}

VkfConvRow
vkf_conv_get_row (const VkfLayerDispatch *dispatch, gint n)
{
  const VkfConv *conv = &dispatch->layer->conv;
  VkfExtent extent = dispatch->push.dst_extent;
  gint channel = n / count_subpixels (conv), subpixel = n % count_subpixels (conv);
  gint output = conv->is_dcr ? subpixel * extent.channels + channel : n;

  return (VkfConvRow){ output,
    is_planar (dispatch) ? n : subpixel * vkf_extent_planes (extent) * VKF_LANES + channel,
    output / (conv->n_outputs / conv->n_groups) * (gint) conv->weights->shape.sizes[1] };
}

void
vkf_conv_read_weights (const VkfConv *conv, gint output, gfloat *weights)
{
  const VkfIndexing *indexing = &conv->weights->shape;

  for (gint64 i = 0; i < indexing->sizes[1]; i++) {
    gint64 start = indexing->offset + output * indexing->strides[0] + i * indexing->strides[1];

    for (gint64 y = 0; y < indexing->sizes[2]; y++)
      for (gint64 x = 0; x < indexing->sizes[3]; x++)
        *weights++ = conv->scales[output] *
            (gfloat) vkf_value_read (
                conv->weights, start + y * indexing->strides[2] + x * indexing->strides[3]);
  }
}

void
vkf_conv_write_tables (const VkfLayerDispatch *dispatch, gpointer tables)
{
  const VkfConv *conv = &dispatch->layer->conv;
  gfloat *biases = tables, *slopes = biases + dispatch->params.conv.n_rows;
  gfloat slope = conv->activation.id == VKF_OP_LEAKY ? conv->activation.alpha : 1;

  for (gint n = 0; n < conv->n_outputs; n++) {
    VkfConvRow row = vkf_conv_get_row (dispatch, n);

    biases[row.row] = conv->biases[row.output];
    slopes[row.row] = conv->activation.id == VKF_OP_PRELU ? conv->slopes[row.output] : slope;
  }
}

static gint
get_pixels_per_store (const VkfLayerDispatch *dispatch)
{
  const VkfConv *conv = &dispatch->layer->conv;
  gint bits = conv->shuffle[VKF_X] | conv->crop[VKF_X] | dispatch->push.dst_extent.width;

  /* Vector stores are aligned only if their pixel count divides the shuffle, crop and width. */
  return !is_planar (dispatch) || bits % 2 ? 1 : bits % 4 ? 2 : 4;
}

void
vkf_conv_configure (
    VkfLayerDispatch *dispatch, gint rows_per_block, gint tile_width, gint tile_height)
{
  const VkfConv *conv = &dispatch->layer->conv;
  VkfLayerPushConstants *push = &dispatch->push;
  gint64 n_channel_blocks = vkf_divide_up (vkf_conv_count_rows (dispatch), rows_per_block);
  gint32 *specs = dispatch->specs, op = conv->activation.id;

  /* The identity, Relu and LeakyRelu all run as PRelu, so that fewer pipelines are compiled. */
  specs[VKF_LAYER_SPEC_OP] = op == VKF_OP_IDENTITY || op == VKF_OP_LEAKY ? VKF_OP_PRELU : op;
  specs[VKF_LAYER_SPEC_N_RESIDUALS] = dispatch->layer->n_inputs - 1;
  specs[VKF_LAYER_SPEC_RESIDUAL_OP] = conv->residual_op;
  specs[VKF_LAYER_SPEC_SHUFFLE_X] = conv->shuffle[VKF_X];
  specs[VKF_LAYER_SPEC_SHUFFLE_Y] = conv->shuffle[VKF_Y];
  specs[VKF_LAYER_SPEC_PIXELS_PER_STORE] = get_pixels_per_store (dispatch);
  for (gint i = 0; i < VKF_MAX_LAYER_INPUTS; i++)
    specs[VKF_LAYER_SPEC_SRC_UPSAMPLE + i] = conv->upsample[i];

  push->n_channel_blocks = (gint) n_channel_blocks;
  push->n_tiles_x = (gint) vkf_divide_up (conv->size[VKF_X], tile_width);
  push->pad_x = conv->pad[VKF_X];
  push->pad_y = conv->pad[VKF_Y];
  dispatch->n_groups = (guint64) (n_channel_blocks * push->n_tiles_x *
      vkf_divide_up (conv->size[VKF_Y], tile_height));

  dispatch->params.conv = (VkfConvParams){
    .width = conv->size[VKF_X],
    .height = conv->size[VKF_Y],
    .n_rows = (gint) (n_channel_blocks * rows_per_block),
    .kernel_x = conv->kernel[VKF_X],
    .kernel_y = conv->kernel[VKF_Y],
    .stride_x = conv->stride[VKF_X],
    .stride_y = conv->stride[VKF_Y],
    .dilation_x = conv->dilation[VKF_X],
    .dilation_y = conv->dilation[VKF_Y],
    .crop_x = conv->crop[VKF_X],
    .crop_y = conv->crop[VKF_Y],
    .alpha = conv->activation.alpha,
    .beta = conv->activation.beta,
    .gain = conv->gain,
    .offset = conv->offset,
    .residual_gains = { conv->residual_gains[0], conv->residual_gains[1] },
    .low = conv->clamps ? conv->low : -HUGE_VALF,
    .high = conv->clamps ? conv->high : HUGE_VALF,
  };
  dispatch->table_bytes = (guint64) (n_channel_blocks * rows_per_block) * 2 * sizeof (gfloat);
  dispatch->write_tables = vkf_conv_write_tables;
}

void
vkf_conv_specialize_filter (VkfLayerDispatch *dispatch)
{
  const VkfConv *conv = &dispatch->layer->conv;

  for (gint d = VKF_X; d <= VKF_Y; d++) {
    dispatch->specs[VKF_LAYER_SPEC_KERNEL + d] = conv->kernel[d];
    dispatch->specs[VKF_LAYER_SPEC_STRIDE + d] = conv->stride[d];
    dispatch->specs[VKF_LAYER_SPEC_DILATION + d] = conv->dilation[d];
  }
}

gboolean
vkf_conv_suits_matrices (const VkfLayerDispatch *dispatch, const VkfCoopMatrix *coop_matrix)
{
  return coop_matrix->m > 0 && dispatch->specs[VKF_LAYER_SPEC_SRC_FORMAT] == 0 &&
      dispatch->layer->conv.n_groups == 1 && dispatch->compiled->precision == VKF_PRECISION_FLOAT16;
}

void
vkf_conv_configure_matrices (VkfLayerDispatch *dispatch, const VkfCoopMatrix *coop_matrix)
{
  const VkfConv *conv = &dispatch->layer->conv;
  gint32 *specs = dispatch->specs;

  /* Each flag adds a measurable cost to these shaders, so set only those that the layer needs. */
  specs[VKF_LAYER_SPEC_FLAGS] = (conv->gain != 1 || conv->offset != 0 ? VKF_LAYER_SCALES : 0) |
      (conv->clamps ? VKF_LAYER_CLAMPS : 0) |
      (dispatch->push.dst_extent.channels % VKF_LANES ? VKF_LAYER_HAS_SPARE_LANES : 0);
  specs[VKF_LAYER_SPEC_M] = (gint) coop_matrix->m;
  specs[VKF_LAYER_SPEC_N] = (gint) coop_matrix->n;
  specs[VKF_LAYER_SPEC_K] = (gint) coop_matrix->k;
  specs[VKF_LAYER_SPEC_SUBGROUP_SIZE] = (gint) coop_matrix->subgroup_size;
}
