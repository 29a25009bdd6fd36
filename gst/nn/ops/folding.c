/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Constant folding: evaluates on the CPU the ONNX nodes that depend only on constants and shapes.
 */
#include <math.h>

#include "operators.h"

/* Returns NaN for an op that is implemented only in the shaders. */
static gdouble
evaluate (VkfElementwiseOp op, gdouble x, gdouble y)
{
  switch (op.id) {
    case VKF_OP_CLIP:
      return fmin (fmax (x, op.alpha), op.beta);
    case VKF_OP_EXP:
      return exp (x);
    case VKF_OP_LOG:
      return log (x);
    case VKF_OP_SQRT:
      return sqrt (x);
    case VKF_OP_ABS:
      return fabs (x);
    case VKF_OP_RECIPROCAL:
      return 1 / x;
    case VKF_OP_FLOOR:
      return floor (x);
    case VKF_OP_CEIL:
      return ceil (x);
    case VKF_OP_SIN:
      return sin (x);
    case VKF_OP_COS:
      return cos (x);
    case VKF_OP_IS_NAN:
      return isnan (x) != 0;
    case VKF_OP_ADD:
      return x + y;
    case VKF_OP_SUB:
      return x - y;
    case VKF_OP_MUL:
      return x * y;
    case VKF_OP_DIV:
      return x / y;
    case VKF_OP_POW:
      return pow (x, y);
    case VKF_OP_MIN:
      return fmin (x, y);
    case VKF_OP_MAX:
      return fmax (x, y);
    case VKF_OP_PRELU:
      return x < 0 ? x * y : x;
    case VKF_OP_MOD:
      return x - y * floor (x / y);
    case VKF_OP_FMOD:
      return fmod (x, y);
    case VKF_OP_EQUAL:
      return x == y;
    case VKF_OP_NOT_EQUAL:
      return x != y;
    case VKF_OP_LESS:
      return x < y;
    case VKF_OP_GREATER:
      return x > y;
    case VKF_OP_LESS_OR_EQUAL:
      return x <= y;
    case VKF_OP_GREATER_OR_EQUAL:
      return x >= y;
    case VKF_OP_AND:
      return x != 0 && y != 0;
    case VKF_OP_OR:
      return x != 0 || y != 0;
    default:
      return NAN;
  }
}

gboolean
vkf_op_can_fold (gint op)
{
  /* Every op in evaluate () is defined at 1, so NaN means that the op is missing. */
  return !isnan (evaluate ((VkfElementwiseOp){ op }, 1, 1));
}

/* Along an axis where both operands have stride 0, computes one element and broadcasts it. */
const VkfValue *
vkf_fold (VkfLowering *lowering, VkfElementwiseOp op, const VkfValue *a, const VkfValue *b)
{
  gboolean is_integer =
      (vkf_value_is_integer (a) && vkf_value_is_integer (b)) || vkf_op_is_boolean (op.id);
  VkfValue x = *a, y = *b, *result;

  for (gint axis = 0; axis < x.shape.rank; axis++)
    if (x.shape.strides[axis] == 0 && y.shape.strides[axis] == 0)
      x.shape.sizes[axis] = y.shape.sizes[axis] = MIN (x.shape.sizes[axis], 1);
  result = vkf_lowering_new_constant (lowering, is_integer, x.shape.rank, x.shape.sizes);
  for (gint64 n = 0, end = vkf_constant_count_to_fill (result); n < end; n++)
    vkf_constant_set (result, n, evaluate (op, vkf_value_get (&x, n), vkf_value_get (&y, n)));
  return vkf_lowering_broadcast (lowering, result, a->shape.rank, a->shape.sizes);
}

const VkfValue *
vkf_fold_reduction (VkfLowering *lowering, gint op, const VkfValue *x)
{
  gint rank = x->shape.rank - 1;
  gint64 axis_size = x->shape.sizes[rank];
  VkfValue *result =
      vkf_lowering_new_constant (lowering, vkf_value_is_integer (x), rank, x->shape.sizes);

  if (!vkf_lowering_spend (lowering, vkf_value_count (x) * (gint64) sizeof (gfloat)))
    return NULL;
  for (gint64 n = 0, end = vkf_constant_count_to_fill (result); n < end; n++) {
    gdouble total = op == VKF_OP_MAX ? -HUGE_VAL : op == VKF_OP_MUL;

    for (gint64 i = 0; i < axis_size; i++)
      total = evaluate ((VkfElementwiseOp){ op }, total, vkf_value_get (x, n * axis_size + i));
    vkf_constant_set (result, n, total);
  }
  return result;
}

static const VkfValue *
lower_constant (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const GArray *attributes = lowering->node->attributes;

  if (attributes->len != 1 || !g_array_index (attributes, VkfAttribute, 0).value)
    return vkf_lowering_fail (lowering, "has no numbers");
  return g_array_index (attributes, VkfAttribute, 0).value;
}

static const VkfValue *
lower_constant_of_shape (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 sizes[VKF_MAX_RANK];
  gint rank = vkf_lowering_get_ints (lowering, 0, "shape", sizes, VKF_MAX_RANK);
  const VkfValue *value = vkf_lowering_get_constant (lowering, VKF_NO_INPUT, "value");

  value =
      value ? vkf_lowering_reshape (lowering, value, 0, NULL) : vkf_lowering_scalar (lowering, 0);
  return vkf_lowering_broadcast (lowering, value, rank, sizes);
}

static const VkfValue *
lower_shape (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint rank = x->shape.rank;
  gint64 start = vkf_clamp_index (vkf_lowering_get_int (lowering, "start", 0), rank, 0, rank);
  gint64 end = vkf_clamp_index (vkf_lowering_get_int (lowering, "end", rank), rank, 0, rank);
  gint64 count = MAX (end - start, 0);
  VkfValue *shape = vkf_lowering_new_constant (lowering, TRUE, 1, &count);

  for (gint i = 0; shape && i < count; i++)
    vkf_constant_set (shape, i, (gdouble) x->shape.sizes[start + i]);
  return shape;
}

static const VkfValue *
lower_size (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  VkfValue *size = vkf_lowering_new_constant (lowering, TRUE, 0, NULL);

  if (size)
    vkf_constant_set (size, 0, (gdouble) vkf_value_count (x));
  return size;
}

static const VkfValue *
lower_range (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gdouble start = vkf_lowering_get_float (lowering, 0, "start", 0);
  gdouble delta = vkf_lowering_get_float (lowering, 2, "delta", 1);
  gint64 count =
      vkf_to_integer (ceil ((vkf_lowering_get_float (lowering, 1, "limit", 0) - start) / delta));
  VkfValue *range = vkf_lowering_new_constant (
      lowering, vkf_value_is_integer (x), 1, &(gint64){ MAX (count, 0) });

  for (gint64 n = 0, end = vkf_constant_count_to_fill (range); n < end; n++)
    vkf_constant_set (range, n, start + (gdouble) n * delta);
  return range;
}

static const VkfValue *
lower_cumulative_sum (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gboolean is_exclusive = vkf_lowering_get_int (lowering, "exclusive", 0) != 0;
  gboolean is_reversed = vkf_lowering_get_int (lowering, "reverse", 0) != 0;
  gint64 attribute = 0, size, stride;
  VkfValue *result;
  gint axis;

  if (!vkf_value_is_constant (x))
    return vkf_lowering_fail (lowering, "is supported only on constants");
  vkf_lowering_get_ints (lowering, 1, "axis", &attribute, 1);
  axis = vkf_lowering_axis (lowering, attribute, x->shape.rank);
  size = x->shape.sizes[axis];
  stride = vkf_indexing_count_axes (&x->shape, axis + 1, x->shape.rank);
  result =
      vkf_lowering_new_constant (lowering, vkf_value_is_integer (x), x->shape.rank, x->shape.sizes);
  for (gint64 line = 0, end = vkf_constant_count_to_fill (result); line * size < end; line++) {
    gdouble total = 0;

    for (gint64 i = 0; i < size; i++) {
      gint64 n = (line / stride * size + (is_reversed ? size - 1 - i : i)) * stride + line % stride;
      gdouble term = vkf_value_get (x, n);

      vkf_constant_set (result, n, is_exclusive ? total : total + term);
      total += term;
    }
  }
  return result;
}

const VkfValue *
vkf_fold_where (VkfLowering *lowering, const VkfValue *const operands[3])
{
  VkfIndexing shape = { 0 }, computed = { 0 };
  VkfValue inputs[3], *result;

  for (guint i = 0; i < 3; i++) {
    inputs[i] = *operands[i];
    inputs[i].shape = vkf_indexing_distinct (&operands[i]->shape);
    vkf_indexing_unite_sizes (&shape, &operands[i]->shape);
    vkf_indexing_unite_sizes (&computed, &inputs[i].shape);
  }
  for (guint i = 0; i < 3; i++)
    if (!vkf_lowering_broadcast (lowering, operands[i], shape.rank, shape.sizes) ||
        !vkf_indexing_broadcast (&inputs[i].shape, computed.rank, computed.sizes))
      return NULL;
  result = vkf_lowering_new_constant (
      lowering, vkf_value_is_integer (&inputs[1]), computed.rank, computed.sizes);
  for (gint64 n = 0, end = vkf_constant_count_to_fill (result); n < end; n++)
    vkf_constant_set (
        result, n, vkf_value_get (&inputs[vkf_value_get (&inputs[0], n) != 0 ? 1 : 2], n));
  return vkf_lowering_broadcast (lowering, result, shape.rank, shape.sizes);
}

const VkfOperator vkf_constant_operators[] = {
  { "Constant", lower_constant, 0,
      .attributes = "value value_float value_floats value_int value_ints" },
  { "ConstantOfShape", lower_constant_of_shape, 1, .attributes = "value" },
  { "CumSum", lower_cumulative_sum, 2, .attributes = "exclusive reverse" },
  { "Range", lower_range, 3, .attributes = "stash_type" },
  { "Shape", lower_shape, 1, .attributes = "start end" },
  { "Size", lower_size, 1 },
  { NULL },
};
