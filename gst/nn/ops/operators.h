/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The tables of supported ONNX operators, and the helpers that the files in this folder share.
 *
 * nn/lowering.h explains errors and ownership. Arrays of two are indexed by VKF_X and VKF_Y.
 */
#pragma once

#include "nn/lowering.h"

extern const VkfOperator vkf_arithmetic_operators[], vkf_cast_operators[], vkf_constant_operators[],
    vkf_concat_operators[], vkf_convolution_operators[], vkf_gathering_operators[],
    vkf_grid_sample_operators[], vkf_lookup_operators[], vkf_matmul_operators[],
    vkf_normalization_operators[], vkf_padding_operators[], vkf_pooling_operators[],
    vkf_ranking_operators[], vkf_reduction_operators[], vkf_resizing_operators[],
    vkf_shape_operators[];

/* ---- arithmetic.c ---- */

const VkfValue *vkf_lower_unary (VkfLowering *lowering, VkfElementwiseOp op, const VkfValue *x);
const VkfValue *vkf_lower_binary (
    VkfLowering *lowering, gint op, const VkfValue *a, const VkfValue *b);

/* ---- folding.c ---- */

/* Returns whether vkf_fold () implements `op`. If not, the GPU computes it even for constants. */
gboolean vkf_op_can_fold (gint op);
/* Applies `op` to two constants of the same shape. For a unary op, pass the operand twice. */
const VkfValue *vkf_fold (
    VkfLowering *lowering, VkfElementwiseOp op, const VkfValue *a, const VkfValue *b);
/* Reduces the last axis of the constant `x` with `op`: VKF_OP_ADD, VKF_OP_MUL or VKF_OP_MAX. */
const VkfValue *vkf_fold_reduction (VkfLowering *lowering, gint op, const VkfValue *x);
/* The operands are the condition, and the values where it is true and where it is false. */
const VkfValue *vkf_fold_where (VkfLowering *lowering, const VkfValue *const operands[3]);

/* ---- concat.c ---- */

const VkfValue *vkf_lower_concat (
    VkfLowering *lowering, const VkfValue *const *pieces, guint n_pieces, gint axis);

/* ---- convolution.c ---- */

/* Adds a convolution without a bias. The shape of `weights` is outputs x inputs x 1 x 1. */
VkfTensor *vkf_lower_pointwise_conv (
    VkfLowering *lowering, VkfTensor *input, const VkfValue *weights);

/* ---- integers.c ---- */

/* Returns `x`, which must not be a constant, with an integer type. */
const VkfValue *vkf_lower_as_integers (VkfLowering *lowering, const VkfValue *x);
/* Returns the current node's first output, `result`, with an integer type if the node's data has
 * one. Fails if the GPU would have to run the node on integers, and cannot do that exactly. */
const VkfValue *vkf_lower_result_type (VkfLowering *lowering, const VkfValue *result);
/* Fails if the GPU cannot hold every index along `axis` exactly. */
gboolean vkf_check_indexed_axis (VkfLowering *lowering, const VkfValue *x, gint axis);
/* Returns `count` constant indices into `depth` axes with `sizes`, each as one row-major position.
 * `indices` has `depth` coordinates for each, which may count from the end. */
const VkfValue *vkf_find_positions (
    VkfLowering *lowering, const VkfValue *indices, gint64 count, const gint64 *sizes, gint depth);

/* ---- lookup.c ---- */

const VkfValue *vkf_lower_computed_gather (
    VkfLowering *lowering, const VkfValue *x, gint axis, const VkfValue *indices);
/* `indices` must have the rank of `x`, and be no larger than `x` along the other axes. */
const VkfValue *vkf_lower_gather_elements (
    VkfLowering *lowering, const VkfValue *x, gint axis, const VkfValue *indices);

/* ---- reduction.c ---- */

/* Longer axes are reduced in stages, and not by one invocation of across-channels.comp. */
#define VKF_MAX_CHANNELS_PER_INVOCATION 2048

typedef enum {
  VKF_REDUCE_MEAN,
  VKF_REDUCE_SUM,
  VKF_REDUCE_MAX,
  VKF_REDUCE_PRODUCT,
  VKF_REDUCE_L2
} VkfReduction;

/* Reduces the axes in the bit mask `axes`, which have the size 1 in the result. */
const VkfValue *vkf_lower_reduction (
    VkfLowering *lowering, const VkfValue *x, guint axes, VkfReduction reduction);
/* Applies `across` along the axes `first` to `end` - 1. */
const VkfValue *vkf_lower_across_channels (
    VkfLowering *lowering, const VkfValue *x, gint first, gint end, VkfAcrossChannels across);

/* ---- shapes.c ---- */

/* Returns a view of `count` elements along `axis`, from `start` on and `step` apart. */
const VkfValue *vkf_lower_slice (
    VkfLowering *lowering, const VkfValue *x, gint axis, gint64 start, gint64 count, gint64 step);
/* Returns the view that applies DepthToSpace to a CHW tensor of `extent`, in mode DCR or CRD. */
VkfIndexing vkf_shuffle_indexing (VkfExtent extent, gint factor, gboolean is_dcr);

/* ---- padding.c ---- */

typedef enum {
  VKF_PAD_CONSTANT,
  VKF_PAD_EDGE,
  VKF_PAD_REFLECT,
  VKF_PAD_WRAP
} VkfPadMode;

/* Pads the last two axes. A negative amount crops. */
const VkfValue *vkf_lower_pad (VkfLowering *lowering, const VkfValue *x, const gint64 before[2],
    const gint64 after[2], VkfPadMode mode, gdouble fill);

/* Pads any one axis with the constant `fill`. */
const VkfValue *vkf_lower_pad_axis (
    VkfLowering *lowering, const VkfValue *x, gint axis, gint64 before, gint64 after, gdouble fill);

/* ---- sliding-window.c ---- */

/* The window of a convolution or pooling along one axis. `before` and `after` are the pads. */
typedef struct {
  gint64 kernel, stride, dilation, before, after;
  gint64 count; /* the number of window positions, which is the output size */
} VkfSlidingWindow;

typedef enum {
  VKF_AUTO_PAD_NONE,
  VKF_AUTO_PAD_UPPER,
  VKF_AUTO_PAD_LOWER,
  VKF_AUTO_PAD_VALID
} VkfAutoPad;

#define VKF_WINDOW_ATTRIBUTES "auto_pad dilations kernel_shape pads strides"

/* Reads and checks the node's strides, dilations and pads, and returns its auto_pad. The caller
 * must have set each window's kernel size, which is checked too. */
VkfAutoPad vkf_windows_read (VkfLowering *lowering, VkfSlidingWindow windows[2]);
/* Halves `total` into `before` and `after`. An odd pixel goes after only for VKF_AUTO_PAD_UPPER. */
void vkf_window_pad (VkfSlidingWindow *window, VkfAutoPad mode, gint64 total);
/* Computes `count`, and also the padding unless `mode` is VKF_AUTO_PAD_NONE. */
void vkf_window_slide (
    VkfSlidingWindow *window, VkfAutoPad mode, gint64 in_size, gboolean ceil_mode);

/* The taps of a resample layer along one axis: the source indices and weights for each output. */
typedef struct {
  gint64 size, n_taps;
  VkfResampleTap *taps; /* n_taps for each of `size` outputs; NULL after an error */
} VkfAxisTaps;

/* Allocates taps with a weight of 0 and the index -1, which selects the layer's fill value. */
VkfAxisTaps vkf_axis_taps_new (VkfLowering *lowering, gint64 size, gint64 n_taps);
/* Adds a layer that resamples the last two axes of `x`, whose rank must be at least 3. */
const VkfValue *vkf_lower_resample (VkfLowering *lowering, const VkfValue *x,
    const VkfAxisTaps axes[2], gboolean takes_max, gdouble fill);

static inline gboolean
vkf_op_is_boolean (gint op)
{
  return op == VKF_OP_IS_NAN || op >= VKF_OP_FIRST_BOOLEAN;
}

/* Returns the width (the last axis) for VKF_X, or the height (the axis before it) for VKF_Y. */
static inline gint64
vkf_value_spatial_size (const VkfValue *value, gint axis)
{
  return value->shape.sizes[value->shape.rank - 1 - axis];
}

/* Counts a negative `index` from the end of `size` elements, and clamps it to `low`..`high`. */
static inline gint64
vkf_clamp_index (gint64 index, gint64 size, gint64 low, gint64 high)
{
  return MIN (MAX (index < 0 ? index + size : index, low), high);
}
