/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's Softmax, and its normalizations that compute their statistics from the input.
 */
#include "operators.h"

/* Returns the bit mask of the axes `first` to `end` - 1. */
static guint
mask_of (gint first, gint end)
{
  return (1u << end) - (1u << first);
}

static gboolean
fits_one_invocation (const VkfValue *x, gint first, gint end)
{
  return vkf_indexing_count_axes (&x->shape, first, end) <= VKF_MAX_CHANNELS_PER_INVOCATION;
}

static const VkfValue *
lower_softmax (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  /* Before opset 13, Softmax normalizes over `axis` and all later axes. */
  gboolean is_flattening = lowering->compiled->graph->opset < 13;
  gint first = vkf_lowering_axis (
      lowering, vkf_lowering_get_int (lowering, "axis", is_flattening ? 1 : -1), x->shape.rank);
  gint end = is_flattening ? x->shape.rank : first + 1;

  if (lowering->error)
    return NULL;
  if (fits_one_invocation (x, first, end))
    return vkf_lower_across_channels (
        lowering, x, first, end, (VkfAcrossChannels){ VKF_ACROSS_SOFTMAX });
  x = vkf_lower_binary (lowering, VKF_OP_SUB, x,
      vkf_lower_reduction (lowering, x, mask_of (first, end), VKF_REDUCE_MAX));
  x = vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_EXP }, x);
  return vkf_lower_binary (lowering, VKF_OP_DIV, x,
      vkf_lower_reduction (lowering, x, mask_of (first, end), VKF_REDUCE_SUM));
}

/* Gives the elements along the axis `first` and all later axes a mean of 0 and a variance of 1. */
static const VkfValue *
standardize (VkfLowering *lowering, const VkfValue *x, gint first)
{
  gdouble epsilon = vkf_lowering_get_float (lowering, VKF_NO_INPUT, "epsilon", 1e-5);
  const VkfValue *variance;
  guint axes;

  if (!x || lowering->error)
    return NULL;
  if (fits_one_invocation (x, first, x->shape.rank))
    return vkf_lower_across_channels (lowering, x, first, x->shape.rank,
        (VkfAcrossChannels){ VKF_ACROSS_STANDARDIZE, (gfloat) epsilon });

  axes = mask_of (first, x->shape.rank);
  x = vkf_lower_binary (
      lowering, VKF_OP_SUB, x, vkf_lower_reduction (lowering, x, axes, VKF_REDUCE_MEAN));
  variance = vkf_lower_reduction (
      lowering, vkf_lower_binary (lowering, VKF_OP_MUL, x, x), axes, VKF_REDUCE_MEAN);
  variance =
      vkf_lower_binary (lowering, VKF_OP_ADD, variance, vkf_lowering_scalar (lowering, epsilon));
  return vkf_lower_binary (lowering, VKF_OP_DIV, x,
      vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_SQRT }, variance));
}

static const VkfValue *
lower_layer_normalization (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const VkfValue *bias = vkf_lowering_get_input (lowering, 2);

  x = standardize (lowering, x,
      vkf_lowering_axis (lowering, vkf_lowering_get_int (lowering, "axis", -1), x->shape.rank));
  x = vkf_lower_binary (lowering, VKF_OP_MUL, x, vkf_lowering_get_input (lowering, 1));
  return bias ? vkf_lower_binary (lowering, VKF_OP_ADD, x, bias) : x;
}

/* InstanceNormalization is GroupNormalization with one group for each channel. */
static const VkfValue *
lower_group_normalization (VkfLowering *lowering, const VkfValue *x, gint has_groups)
{
  const VkfIndexing shape = x->shape;
  gint64 channels = shape.rank >= 2 ? shape.sizes[1] : 0;
  gint64 n_groups = has_groups ? vkf_lowering_get_int (lowering, "num_groups", 0) : channels;
  gint64 sizes[4] = { shape.sizes[0], n_groups };

  if (channels < 1 || n_groups < 1 || channels % n_groups != 0)
    return vkf_lowering_refuse (lowering, x, NULL, "the channels do not match the groups");
  sizes[2] = channels / n_groups;
  sizes[3] = vkf_indexing_count_axes (&shape, 2, shape.rank);
  x = standardize (lowering, vkf_lowering_reshape (lowering, x, 4, sizes), 2);
  for (guint i = 1; i <= 2; i++) {
    const VkfValue *parameter = vkf_lowering_get_input (lowering, i);
    /* The scale and the bias are for each group before opset 21, and for each channel since. */
    gint64 per_group = vkf_value_count (parameter) == n_groups ? 1 : sizes[2];

    x = vkf_lower_binary (lowering, i == 1 ? VKF_OP_MUL : VKF_OP_ADD, x,
        vkf_lowering_reshape (lowering, parameter, 3, (gint64[]){ n_groups, per_group, 1 }));
  }
  return vkf_lowering_reshape (lowering, x, shape.rank, shape.sizes);
}

/* stash_type is the type of the statistics, which are computed in float32 here. */
const VkfOperator vkf_normalization_operators[] = {
  { "GroupNormalization", lower_group_normalization, 3, TRUE, "epsilon num_groups stash_type" },
  { "InstanceNormalization", lower_group_normalization, 3, FALSE, "epsilon" },
  { "LayerNormalization", lower_layer_normalization, 2, .attributes = "axis epsilon stash_type" },
  { "Softmax", lower_softmax, 1, .attributes = "axis" },
  { NULL },
};
