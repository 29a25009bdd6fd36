/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's Reduce operators and global pooling, for resample.comp or across-channels.comp.
 */
#include <float.h>

#include "operators.h"

/* A reduction runs as several resample.comp dispatches (stages). Each shrinks an axis this much. */
#define FAN_IN 8

const VkfValue *
vkf_lower_across_channels (
    VkfLowering *lowering, const VkfValue *x, gint first, gint end, VkfAcrossChannels across)
{
  VkfLayer layer = { VKF_LAYER_ACROSS_CHANNELS, .n_inputs = 1, .across_channels = across };
  VkfAxisLayout layout = vkf_axis_layout_with_channels (x, first, end);
  VkfIndexing shape = x->shape;

  for (gint axis = first; axis < end && across.op == VKF_ACROSS_SUM; axis++)
    shape.sizes[axis] = 1;
  layer.inputs[0] = vkf_lowering_store (lowering, x, &layout);
  layer.output = vkf_lowering_new_tensor (lowering, vkf_indexing_count_axes (&shape, first, end),
      layout.extent.height, layout.extent.width);
  return vkf_lowering_value_in_layout (
      lowering, vkf_lowering_add_layer (lowering, layer), &shape, &layout);
}

/* Reduces the width, the height or both, in stages so that many invocations share the work. All
 * stages but the last average instead of summing, so that their float16 results cannot overflow. */
static const VkfValue *
reduce_image (
    VkfLowering *lowering, const VkfValue *x, const gboolean reduces[2], VkfReduction reduction)
{
  gdouble remaining_scale[2];
  gboolean is_done = FALSE;

  for (gint d = VKF_X; d <= VKF_Y && x; d++)
    remaining_scale[d] = reduces[d] && reduction == VKF_REDUCE_MEAN
        ? 1.0 / (gdouble) vkf_value_spatial_size (x, d)
        : 1;
  while (x && !is_done) {
    VkfAxisTaps axes[2];

    is_done = TRUE;
    for (gint d = VKF_X; d <= VKF_Y; d++) {
      gint64 in_size = vkf_value_spatial_size (x, d),
             n_taps = reduces[d] ? MIN (in_size, FAN_IN) : 1;
      gboolean has_next_stage = reduces[d] && in_size > FAN_IN;
      gdouble weight = has_next_stage ? 1.0 / FAN_IN : remaining_scale[d];

      axes[d] = vkf_axis_taps_new (lowering, vkf_divide_up (in_size, MAX (n_taps, 1)), n_taps);
      for (gint n = 0; axes[d].taps && n < in_size; n++)
        axes[d].taps[n] = (VkfResampleTap){ n, (gfloat) weight };
      remaining_scale[d] /= weight;
      is_done &= !has_next_stage;
    }
    x = vkf_lower_resample (
        lowering, x, axes, reduction == VKF_REDUCE_MAX, reduction == VKF_REDUCE_MAX ? -FLT_MAX : 0);
  }
  return x;
}

/* Returns `x` as kept elements x reduced elements per pixel x height x width, if its last axes are
 * reduced and merge all pixels of its tensor, as after a Reshape for GroupNormalization. */
static const VkfValue *
restore_image (VkfLowering *lowering, const VkfValue *x, gint n_kept)
{
  VkfExtent extent = x->tensor->extent;
  gint64 count = vkf_indexing_count_axes (&x->shape, n_kept, x->shape.rank);
  gint64 pixels = vkf_extent_pixels (extent);

  if (pixels == 1 || count % pixels != 0 || !vkf_indexing_is_contiguous (&x->shape))
    return NULL;
  return vkf_lowering_reshape (lowering, x, 4,
      (gint64[]){ vkf_value_count (x) / count, count / pixels, extent.height, extent.width });
}

/* Moves the reduced axes to the end, and reduces them as one. */
static const VkfValue *
reduce_any_axes (VkfLowering *lowering, const VkfValue *x, guint axes, VkfReduction reduction)
{
  static const gint ops[] = { VKF_OP_ADD, VKF_OP_ADD, VKF_OP_MAX, VKF_OP_MUL };
  gint rank = x->shape.rank, n_kept = 0, n_ordered;
  gint64 order[VKF_MAX_RANK] = { 0 }, sizes[3];
  const VkfValue *image;

  for (gint axis = 0; axis < rank; axis++)
    if (!(axes >> axis & 1))
      order[n_kept++] = axis;
  n_ordered = n_kept;
  for (gint axis = 0; axis < rank; axis++)
    if (axes >> axis & 1)
      order[n_ordered++] = axis;
  x = vkf_lowering_view (lowering, x, vkf_indexing_transpose (&x->shape, order));
  if (x && x->tensor && (image = restore_image (lowering, x, n_kept))) {
    x = reduce_image (lowering, image, (gboolean[]){ TRUE, TRUE }, reduction);
    n_kept = 1;
    if (image->shape.sizes[1] == 1)
      return x;
  }
  if (!x)
    return NULL;

  sizes[0] = vkf_indexing_count_axes (&x->shape, 0, MAX (n_kept - 1, 0));
  sizes[1] = n_kept > 0 ? x->shape.sizes[n_kept - 1] : 1;
  sizes[2] = vkf_indexing_count_axes (&x->shape, n_kept, x->shape.rank);
  x = vkf_lowering_reshape (lowering, x, 3, sizes);
  if (!x || !vkf_value_is_constant (x))
    return reduce_image (lowering, x, (gboolean[]){ TRUE, FALSE }, reduction);

  x = vkf_fold_reduction (lowering, ops[reduction], x);
  return reduction == VKF_REDUCE_MEAN ? vkf_lower_binary (lowering, VKF_OP_DIV, x,
                                            vkf_lowering_scalar (lowering, (gdouble) sizes[2]))
                                      : x;
}

/* The caller must reshape the result. */
static const VkfValue *
reduce (VkfLowering *lowering, const VkfValue *x, guint axes, VkfReduction reduction)
{
  gint rank = x->shape.rank, channel_axis = vkf_value_find_channel_axis (x);

  if (vkf_value_is_constant (x))
    return reduce_any_axes (lowering, x, axes, reduction);
  if (reduction == VKF_REDUCE_PRODUCT)
    return vkf_lowering_fail (lowering, "is supported only on constants");
  if (channel_axis >= 0 && axes == 1u << channel_axis && reduction != VKF_REDUCE_MAX &&
      x->shape.sizes[channel_axis] <= VKF_MAX_CHANNELS_PER_INVOCATION)
    return vkf_lower_across_channels (lowering, x, channel_axis, channel_axis + 1,
        (VkfAcrossChannels){ VKF_ACROSS_SUM,
            reduction == VKF_REDUCE_MEAN ? 1 / (gfloat) x->shape.sizes[channel_axis] : 1 });
  if (rank >= 3 && axes % (1u << (rank - 2)) == 0 &&
      vkf_value_spatial_size (x, VKF_X) <= x->tensor->extent.width)
    return reduce_image (lowering, x,
        (gboolean[]){ (gint) axes >> (rank - 1) & 1, (gint) axes >> (rank - 2) & 1 }, reduction);
  return reduce_any_axes (lowering, x, axes, reduction);
}

const VkfValue *
vkf_lower_reduction (VkfLowering *lowering, const VkfValue *x, guint axes, VkfReduction reduction)
{
  gboolean is_norm = reduction == VKF_REDUCE_L2;
  VkfIndexing shape;

  if (is_norm)
    x = vkf_lower_binary (lowering, VKF_OP_MUL, x, x);
  if (!x || lowering->error)
    return NULL;
  shape = x->shape;
  for (gint axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = axes >> axis & 1 ? 1 : shape.sizes[axis];
  x = reduce (lowering, x, axes, is_norm ? VKF_REDUCE_SUM : reduction);
  if (is_norm)
    x = vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_SQRT }, x);
  return vkf_lowering_reshape (lowering, x, shape.rank, shape.sizes);
}

static const VkfValue *
lower_reduce (VkfLowering *lowering, const VkfValue *x, gint reduction)
{
  gint64 axes[VKF_MAX_RANK], sizes[VKF_MAX_RANK];
  gint n_axes = vkf_lowering_get_ints (lowering, 1, "axes", axes, x->shape.rank), rank = 0;
  gboolean keepdims = vkf_lowering_get_int (lowering, "keepdims", 1) != 0;
  guint axis_mask = n_axes > 0 ? 0 : (1u << x->shape.rank) - 1;

  if (n_axes == 0 && vkf_lowering_get_int (lowering, "noop_with_empty_axes", 0))
    return reduction == VKF_REDUCE_L2
        ? vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_ABS }, x)
        : x;
  for (gint i = 0; i < n_axes; i++)
    axis_mask |= 1u << vkf_lowering_axis (lowering, axes[i], x->shape.rank);
  for (gint axis = 0; axis < x->shape.rank; axis++)
    if (keepdims || !(axis_mask >> axis & 1))
      sizes[rank++] = axis_mask >> axis & 1 ? 1 : x->shape.sizes[axis];
  return vkf_lowering_reshape (
      lowering, vkf_lower_reduction (lowering, x, axis_mask, reduction), rank, sizes);
}

static const VkfValue *
lower_global_pool (VkfLowering *lowering, const VkfValue *x, gint reduction)
{
  return vkf_lower_reduction (lowering, x, ((1u << x->shape.rank) - 1) & ~3u, reduction);
}

#define REDUCTION_ATTRIBUTES "axes keepdims noop_with_empty_axes"

const VkfOperator vkf_reduction_operators[] = {
  { "GlobalAveragePool", lower_global_pool, 1, VKF_REDUCE_MEAN },
  { "GlobalMaxPool", lower_global_pool, 1, VKF_REDUCE_MAX },
  { "ReduceL2", lower_reduce, 1, VKF_REDUCE_L2, REDUCTION_ATTRIBUTES },
  { "ReduceMax", lower_reduce, 1, VKF_REDUCE_MAX, REDUCTION_ATTRIBUTES },
  { "ReduceMean", lower_reduce, 1, VKF_REDUCE_MEAN, REDUCTION_ATTRIBUTES },
  { "ReduceProd", lower_reduce, 1, VKF_REDUCE_PRODUCT, REDUCTION_ATTRIBUTES },
  { "ReduceSum", lower_reduce, 1, VKF_REDUCE_SUM, REDUCTION_ATTRIBUTES },
  { NULL },
};
