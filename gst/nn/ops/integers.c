/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tracks and casts the integers that the GPU computes, such as indices and class numbers.
 *
 * The shaders hold them as float32, which is exact up to VKF_MAX_EXACT_INTEGER. A value's `type`
 * says that it has integers, and its tensor's `is_exact` keeps that tensor from being float16.
 */
#include "operators.h"

/* The result of these operators has the type of their data, and is exact for integers. */
static const gchar *const preserving_operators[] = { "Abs", "Add", "Clip", "Concat", "DepthToSpace",
  "Div", "Expand", "Flatten", "Gather", "GatherElements", "GatherND", "Identity", "Max", "MaxPool",
  "Min", "Mod", "Mul", "Neg", "Pad", "ReduceMax", "ReduceSum", "Relu", "Reshape", "Resize",
  "ScatterND", "Slice", "SpaceToDepth", "Split", "Squeeze", "Sub", "Sum", "Tile", "TopK",
  "Transpose", "Unsqueeze", "Where", NULL };
/* These operators accept integers too, but choose the type of their result themselves. */
static const gchar *const converting_operators[] = { "And", "ArgMax", "ArgMin", "Cast", "CastLike",
  "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Not", "Or", "Shape", "Size", "Xor",
  NULL };

const VkfValue *
vkf_lower_as_integers (VkfLowering *lowering, const VkfValue *x)
{
  VkfValue typed;

  if (!x)
    return NULL;
  typed = *x;
  typed.type = VKF_DATA_INT64;
  x->tensor->is_exact = TRUE;
  return vkf_lowering_view (lowering, &typed, x->shape);
}

const VkfValue *
vkf_lower_result_type (VkfLowering *lowering, const VkfValue *result)
{
  const gchar *op = lowering->node->op;
  const VkfValue *data = vkf_lowering_get_input (lowering, g_str_equal (op, "Where") ? 1 : 0);
  gboolean reads_integers = FALSE;

  if (!result || vkf_value_is_constant (result))
    return result;
  if (data && vkf_value_is_integer (data) && g_strv_contains (preserving_operators, op))
    return vkf_lower_as_integers (lowering, result);

  for (guint i = 0; i < lowering->node->inputs->len; i++) {
    const VkfValue *input = vkf_lowering_get_input (lowering, i);

    reads_integers |= input && input->tensor && vkf_value_is_integer (input);
  }
  if (reads_integers && !g_strv_contains (preserving_operators, op) &&
      !g_strv_contains (converting_operators, op))
    return vkf_lowering_fail (lowering, "is not supported on integers that depend on the input");
  return result;
}

gboolean
vkf_check_indexed_axis (VkfLowering *lowering, const VkfValue *x, gint axis)
{
  if (x->shape.sizes[axis] > VKF_MAX_EXACT_INTEGER)
    vkf_lowering_refuse (lowering, x, NULL, "its axis is past the limit of 2^24 indices");
  return !lowering->error;
}

static const VkfValue *
apply_scalar (VkfLowering *lowering, gint op, const VkfValue *x, gdouble scalar)
{
  return vkf_lower_binary (lowering, op, x, vkf_lowering_scalar (lowering, scalar));
}

/* Wraps integers around into the `count` values from `low` on. */
static const VkfValue *
wrap_around (VkfLowering *lowering, const VkfValue *x, gdouble low, gdouble count)
{
  x = apply_scalar (lowering, VKF_OP_MOD, apply_scalar (lowering, VKF_OP_ADD, x, -low), count);
  return apply_scalar (lowering, VKF_OP_ADD, x, low);
}

const VkfValue *
vkf_lower_computed_cast (VkfLowering *lowering, const VkfValue *x, VkfDataType type)
{
  gboolean is_boolean = x->tensor->is_boolean;

  if (type == VKF_DATA_BFLOAT16)
    return vkf_lowering_fail (lowering, "can cast only constants to bfloat16");
  if (type == VKF_DATA_BOOL)
    return is_boolean ? x : apply_scalar (lowering, VKF_OP_NOT_EQUAL, x, 0);
  /* This copies, as a convolution that reads the result makes the result's tensor float16. */
  if (vkf_data_type_is_ieee_float (type))
    return vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_IDENTITY }, x);

  if (!vkf_value_is_integer (x) && !is_boolean)
    x = vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_TRUNCATE }, x);
  x = vkf_lower_as_integers (lowering, x);
  if (type == VKF_DATA_UINT8 || type == VKF_DATA_INT8)
    x = wrap_around (lowering, x, type == VKF_DATA_INT8 ? G_MININT8 : 0, 1 << 8);
  else if (type == VKF_DATA_UINT16 || type == VKF_DATA_INT16)
    x = wrap_around (lowering, x, type == VKF_DATA_INT16 ? G_MININT16 : 0, 1 << 16);
  return vkf_lower_as_integers (lowering, x);
}
