/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Checks indices, and tracks the integers that the GPU computes, such as indices and class numbers.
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

const VkfValue *
vkf_find_positions (
    VkfLowering *lowering, const VkfValue *indices, gint64 count, const gint64 *sizes, gint depth)
{
  VkfValue *positions = vkf_lowering_new_constant (lowering, TRUE, 1, &count);

  for (gint64 n = 0, end = vkf_constant_count_to_fill (positions); n < end; n++) {
    gint64 position = 0;

    for (gint axis = 0; axis < depth; axis++) {
      gint64 index = vkf_to_integer (vkf_value_get (indices, n * depth + axis));

      if (index < -sizes[axis] || index >= sizes[axis])
        return vkf_lowering_fail (lowering,
            "has the index %" G_GINT64_FORMAT
            ", which is out of range for a size of %" G_GINT64_FORMAT,
            index, sizes[axis]);
      position = position * sizes[axis] + (index < 0 ? index + sizes[axis] : index);
    }
    vkf_constant_set (positions, n, (gdouble) position);
  }
  return positions;
}
