/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's elementwise operators: activations, arithmetic and BatchNormalization.
 */
#include <float.h>
#include <math.h>

#include "operators.h"

/* A difference of constants is left to the GPU if it is this large, and this many times larger than
 * its operands. An attention mask is such a table, with 64 or more elements for each pixel. */
#define MIN_UNFOLDED_ELEMENTS 16384
#define MIN_UNFOLDED_GROWTH 8
/* An exported GroupNormalization multiplies each group by 1, and adds 0 to it. */
#define MAX_NEUTRAL_ELEMENTS 64

/* Returns `value` as a tensor without the repeats that elementwise.comp can supply itself. */
static VkfTensor *
as_operand (VkfLowering *lowering, const VkfValue *value, VkfAxisLayout layout)
{
  VkfIndexing indexing = vkf_indexing_transpose (&value->shape, layout.order);

  if (vkf_value_count (value) > 0)
    vkf_indexing_drop_repeats (&indexing, &layout.extent);
  return vkf_lowering_as_tensor (
      lowering, vkf_lowering_view (lowering, value, indexing), layout.extent);
}

/* Rates an operand as the one whose layout the result takes. A whole tensor then needs no copy. */
static gint
rate_layout (const VkfValue *value)
{
  VkfAxisLayout layout = vkf_axis_layout_as_stored (value);
  VkfIndexing stored = vkf_indexing_transpose (&value->shape, layout.order);

  if (!value->tensor || vkf_indexing_count_distinct (&stored) < vkf_value_count (value))
    return 0;
  return vkf_indexing_is_contiguous (&stored) ? 2 : 1;
}

/* `b` has the shape of `a`, or is NULL for a unary op. */
static const VkfValue *
add_elementwise (VkfLowering *lowering, VkfElementwiseOp op, const VkfValue *a, const VkfValue *b)
{
  VkfLayer layer = { VKF_LAYER_ELEMENTWISE, .n_inputs = b ? 2 : 1, .elementwise = op };
  VkfAxisLayout layout = vkf_axis_layout_as_stored (b && rate_layout (b) > rate_layout (a) ? b : a);
  gboolean is_same =
      b && a->tensor && a->tensor == b->tensor && vkf_indexing_is_equivalent (&a->shape, &b->shape);

  layer.inputs[0] = as_operand (lowering, a, layout);
  if (b)
    layer.inputs[1] = is_same ? layer.inputs[0] : as_operand (lowering, b, layout);
  layer.output = vkf_lowering_new_tensor (
      lowering, layout.extent.channels, layout.extent.height, layout.extent.width);
  if (layer.output)
    layer.output->is_boolean = vkf_op_is_boolean (op.id);
  return vkf_lowering_value_in_layout (
      lowering, vkf_lowering_add_layer (lowering, layer), &a->shape, &layout);
}

const VkfValue *
vkf_lower_unary (VkfLowering *lowering, VkfElementwiseOp op, const VkfValue *x)
{
  if (!x)
    return NULL;
  return vkf_value_is_constant (x) && vkf_op_can_fold (op.id)
      ? vkf_fold (lowering, op, x, x)
      : add_elementwise (lowering, op, x, NULL);
}

/* Returns whether `b` is a small constant with which `op` returns its first operand. */
static gboolean
is_neutral (gint op, const VkfValue *b)
{
  VkfValue distinct = *b;

  distinct.shape = vkf_indexing_distinct (&b->shape);
  if (!vkf_value_is_constant (b) || (op != VKF_OP_MUL && op != VKF_OP_ADD) ||
      vkf_value_count (&distinct) > MAX_NEUTRAL_ELEMENTS)
    return FALSE;
  for (gint64 n = 0; n < vkf_value_count (&distinct); n++)
    if (vkf_value_get (&distinct, n) != (op == VKF_OP_MUL))
      return FALSE;
  return TRUE;
}

static gboolean
is_table_of_differences (gint op, const VkfValue *a, const VkfValue *b)
{
  gint64 n_operands =
      vkf_indexing_count_distinct (&a->shape) + vkf_indexing_count_distinct (&b->shape);
  VkfIndexing table = a->shape;

  for (gint axis = 0; axis < table.rank; axis++)
    table.strides[axis] |= b->shape.strides[axis];
  return op == VKF_OP_SUB && !vkf_value_is_integer (a) &&
      vkf_indexing_count_distinct (&table) >=
      MAX (MIN_UNFOLDED_ELEMENTS, MIN_UNFOLDED_GROWTH * n_operands);
}

const VkfValue *
vkf_lower_binary (VkfLowering *lowering, gint op, const VkfValue *a, const VkfValue *b)
{
  VkfIndexing shape = { 0 };
  gboolean is_identity;

  if (!a || !b)
    return NULL;
  is_identity = !vkf_value_is_constant (a) && is_neutral (op, b);
  vkf_indexing_unite_sizes (&shape, &a->shape);
  vkf_indexing_unite_sizes (&shape, &b->shape);
  a = vkf_lowering_broadcast (lowering, a, shape.rank, shape.sizes);
  b = vkf_lowering_broadcast (lowering, b, shape.rank, shape.sizes);
  if (!a || !b || is_identity)
    return b ? a : NULL;
  if (vkf_value_is_constant (a) && vkf_value_is_constant (b) && vkf_op_can_fold (op) &&
      !is_table_of_differences (op, a, b))
    return vkf_fold (lowering, (VkfElementwiseOp){ op }, a, b);
  return add_elementwise (lowering, (VkfElementwiseOp){ op }, a, b);
}

static gfloat
get_attribute (VkfLowering *lowering, const gchar *name, gdouble fallback)
{
  return (gfloat) vkf_lowering_get_float (lowering, VKF_NO_INPUT, name, fallback);
}

static const VkfValue *
lower_unary (VkfLowering *lowering, const VkfValue *x, gint id)
{
  static const gchar *const approximations[] = { "none", "tanh", NULL };
  VkfElementwiseOp op = { id };

  switch (id) {
    case VKF_OP_LEAKY:
      op.alpha = get_attribute (lowering, "alpha", 0.01);
      break;
    case VKF_OP_CLIP:
      op.alpha = (gfloat) vkf_lowering_get_float (lowering, 1, "min", -FLT_MAX);
      op.beta = (gfloat) vkf_lowering_get_float (lowering, 2, "max", FLT_MAX);
      break;
    case VKF_OP_HARD_SIGMOID:
    case VKF_OP_HARD_SWISH:
      op.alpha = get_attribute (lowering, "alpha", id == VKF_OP_HARD_SWISH ? 1.0 / 6 : 0.2);
      op.beta = get_attribute (lowering, "beta", 0.5);
      break;
    case VKF_OP_ELU:
    case VKF_OP_CELU:
      op.alpha = get_attribute (lowering, "alpha", 1);
      op.beta = 1;
      break;
    case VKF_OP_SWISH:
      op.alpha = get_attribute (lowering, "alpha", 1);
      if (op.alpha == 1)
        op = (VkfElementwiseOp){ VKF_OP_SILU };
      break;
    case VKF_OP_GELU:
      if (vkf_lowering_get_enum (lowering, "approximate", approximations))
        op.id = VKF_OP_GELU_TANH;
      break;
    default:
      break;
  }
  return vkf_lower_unary (lowering, op, x);
}

static const VkfValue *
lower_relu (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  return vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_LEAKY, 0 }, x);
}

static const VkfValue *
lower_selu (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const VkfElementwiseOp selu = { VKF_OP_ELU, get_attribute (lowering, "alpha", 1.6732632423543772),
    get_attribute (lowering, "gamma", 1.0507009873554805) };

  return vkf_lower_unary (lowering, selu, x);
}

/* Lowers Not as x == 0, and Neg as x * -1. */
static const VkfValue *
lower_with_scalar (VkfLowering *lowering, const VkfValue *x, gint op)
{
  VkfValue *scalar = vkf_lowering_new_constant (lowering, TRUE, 0, NULL);

  if (scalar)
    vkf_constant_set (scalar, 0, op == VKF_OP_MUL ? -1 : 0);
  return vkf_lower_binary (lowering, op, x, scalar);
}

static const VkfValue *
lower_binary (VkfLowering *lowering, const VkfValue *x, gint op)
{
  gboolean has_integers = TRUE, is_constant = TRUE;

  for (guint i = 0; i < lowering->node->inputs->len; i++) {
    const VkfValue *operand = vkf_lowering_get_input (lowering, i);

    has_integers &= operand && vkf_value_is_integer (operand);
    is_constant &= !operand || vkf_value_is_constant (operand);
  }
  if (op == VKF_OP_MOD && !has_integers && !is_constant)
    return vkf_lowering_fail (lowering, "is supported only on integers and constants");
  if (op == VKF_OP_DIV && has_integers && !is_constant)
    op = VKF_OP_QUOTIENT;
  if (op == VKF_OP_MOD && vkf_lowering_get_int (lowering, "fmod", 0))
    op = VKF_OP_FMOD;
  for (guint i = 1; i < lowering->node->inputs->len && x; i++)
    x = vkf_lower_binary (lowering, op, x, vkf_lowering_get_input (lowering, i));
  return x;
}

static const VkfValue *
lower_where (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const VkfValue *const operands[] = { x, vkf_lowering_get_input (lowering, 1),
    vkf_lowering_get_input (lowering, 2) };
  const VkfValue *chosen, *others;

  if (!operands[0]->tensor && !operands[1]->tensor && !operands[2]->tensor)
    return vkf_fold_where (lowering, operands);
  chosen = vkf_lower_binary (lowering, VKF_OP_KEEP_IF, operands[1], x);
  others = vkf_lower_binary (
      lowering, VKF_OP_KEEP_IF, operands[2], lower_with_scalar (lowering, x, VKF_OP_EQUAL));
  return vkf_lower_binary (lowering, VKF_OP_ADD, chosen, others);
}

static const VkfValue *
lower_mean (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  return vkf_lower_binary (lowering, VKF_OP_MUL, lower_binary (lowering, x, VKF_OP_ADD),
      vkf_lowering_scalar (lowering, 1.0 / lowering->node->inputs->len));
}

static const VkfValue *
lower_batch_normalization (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  static const gchar *const names[] = { "scale", "bias", "mean", "variance" };
  gint64 sizes[VKF_MAX_RANK] = { x->shape.sizes[1], 1, 1, 1, 1, 1, 1, 1 };
  const VkfValue *params[G_N_ELEMENTS (names)], *gain, *offset;

  if (x->shape.rank < 2 || vkf_lowering_get_int (lowering, "training_mode", 0) ||
      lowering->node->outputs->len > 1)
    return vkf_lowering_fail (lowering, "is supported only for inference, on two or more axes");
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    params[i] = vkf_lowering_reshape (
        lowering, vkf_lowering_get_constant (lowering, i + 1, names[i]), x->shape.rank - 1, sizes);

  gain = vkf_lower_binary (lowering, VKF_OP_ADD, params[3],
      vkf_lowering_scalar (lowering, get_attribute (lowering, "epsilon", 1e-5)));
  gain = vkf_lower_binary (lowering, VKF_OP_DIV, params[0],
      vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_SQRT }, gain));
  offset = vkf_lower_binary (
      lowering, VKF_OP_SUB, params[1], vkf_lower_binary (lowering, VKF_OP_MUL, params[2], gain));
  return vkf_lower_binary (
      lowering, VKF_OP_ADD, vkf_lower_binary (lowering, VKF_OP_MUL, x, gain), offset);
}

const VkfOperator vkf_arithmetic_operators[] = {
  { "Abs", lower_unary, 1, VKF_OP_ABS },
  { "Add", lower_binary, 2, VKF_OP_ADD },
  { "And", lower_binary, 2, VKF_OP_AND },
  { "BatchNormalization", lower_batch_normalization, 5,
      .attributes = "epsilon momentum spatial training_mode" },
  { "Ceil", lower_unary, 1, VKF_OP_CEIL },
  { "Celu", lower_unary, 1, VKF_OP_CELU, "alpha" },
  { "Clip", lower_unary, 1, VKF_OP_CLIP, "min max" },
  { "Cos", lower_unary, 1, VKF_OP_COS },
  { "Div", lower_binary, 2, VKF_OP_DIV },
  { "Elu", lower_unary, 1, VKF_OP_ELU, "alpha" },
  { "Equal", lower_binary, 2, VKF_OP_EQUAL },
  { "Erf", lower_unary, 1, VKF_OP_ERF },
  { "Exp", lower_unary, 1, VKF_OP_EXP },
  { "Floor", lower_unary, 1, VKF_OP_FLOOR },
  { "Gelu", lower_unary, 1, VKF_OP_GELU, "approximate" },
  { "Greater", lower_binary, 2, VKF_OP_GREATER },
  { "GreaterOrEqual", lower_binary, 2, VKF_OP_GREATER_OR_EQUAL },
  { "HardSigmoid", lower_unary, 1, VKF_OP_HARD_SIGMOID, "alpha beta" },
  { "HardSwish", lower_unary, 1, VKF_OP_HARD_SWISH },
  { "IsNaN", lower_unary, 1, VKF_OP_IS_NAN },
  { "LeakyRelu", lower_unary, 1, VKF_OP_LEAKY, "alpha" },
  { "Less", lower_binary, 2, VKF_OP_LESS },
  { "LessOrEqual", lower_binary, 2, VKF_OP_LESS_OR_EQUAL },
  { "Log", lower_unary, 1, VKF_OP_LOG },
  { "Max", lower_binary, 1, VKF_OP_MAX },
  { "Mean", lower_mean, 1 },
  { "Min", lower_binary, 1, VKF_OP_MIN },
  { "Mish", lower_unary, 1, VKF_OP_MISH },
  { "Mod", lower_binary, 2, VKF_OP_MOD, "fmod" },
  { "Mul", lower_binary, 2, VKF_OP_MUL },
  { "Neg", lower_with_scalar, 1, VKF_OP_MUL },
  { "Not", lower_with_scalar, 1, VKF_OP_EQUAL },
  { "Or", lower_binary, 2, VKF_OP_OR },
  { "PRelu", lower_binary, 2, VKF_OP_PRELU },
  { "Pow", lower_binary, 2, VKF_OP_POW },
  { "Reciprocal", lower_unary, 1, VKF_OP_RECIPROCAL },
  { "Relu", lower_relu, 1 },
  { "Selu", lower_selu, 1, .attributes = "alpha gamma" },
  { "Sigmoid", lower_unary, 1, VKF_OP_SIGMOID },
  { "Sin", lower_unary, 1, VKF_OP_SIN },
  { "Softplus", lower_unary, 1, VKF_OP_SOFTPLUS },
  { "Softsign", lower_unary, 1, VKF_OP_SOFTSIGN },
  { "Sqrt", lower_unary, 1, VKF_OP_SQRT },
  { "Sub", lower_binary, 2, VKF_OP_SUB },
  { "Sum", lower_binary, 1, VKF_OP_ADD },
  { "Swish", lower_unary, 1, VKF_OP_SWISH, "alpha" },
  { "Tanh", lower_unary, 1, VKF_OP_TANH },
  { "Where", lower_where, 3 },
  { "Xor", lower_binary, 2, VKF_OP_NOT_EQUAL },
  { NULL },
};
