/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's Gemm, MatMul and Einsum. A product with one constant matrix becomes a convolution.
 */
#include "operators.h"

/* A longer sum is cut into parts of this length, so that many workgroups share the work. */
#define MAX_DEPTH 512

/* Swaps the last two axes. A vector stays as it is. */
static const VkfValue *
transpose_matrix (VkfLowering *lowering, const VkfValue *matrix)
{
  gint64 order[] = VKF_ALL_AXES;

  if (!matrix || matrix->shape.rank < 2)
    return matrix;
  order[matrix->shape.rank - 2]++;
  order[matrix->shape.rank - 1]--;
  return vkf_lowering_view (lowering, matrix, vkf_indexing_transpose (&matrix->shape, order));
}

static VkfAxisLayout
layout_of_rows (const VkfValue *x)
{
  return vkf_axis_layout_with_channels (x, x->shape.rank - 1, x->shape.rank);
}

/* Computes `x` times `weights` as a 1x1 convolution, in which each row of `x` is one pixel. */
static const VkfValue *
multiply_by_weights (VkfLowering *lowering, const VkfValue *x, const VkfValue *weights)
{
  const gint64 sizes[] = { weights->shape.sizes[1], weights->shape.sizes[0], 1, 1 };
  VkfAxisLayout layout = layout_of_rows (x);
  VkfIndexing shape = x->shape;
  VkfTensor *tensor = vkf_lower_pointwise_conv (lowering, vkf_lowering_store (lowering, x, &layout),
      vkf_lowering_reshape (lowering, transpose_matrix (lowering, weights), 4, sizes));

  shape.sizes[shape.rank - 1] = sizes[0];
  return vkf_lowering_value_in_layout (lowering, tensor, &shape, &layout);
}

/* Multiplies each row of `a` with each row of `b`. All axes but the last two must be the same. */
static const VkfValue *
add_matmul (VkfLowering *lowering, const VkfValue *a, const VkfValue *b)
{
  VkfLayer layer = { VKF_LAYER_MATMUL, .n_inputs = 2 };
  VkfAxisLayout layout;
  VkfIndexing shape;
  gint64 height = 1;

  if (!a || !b)
    return NULL;
  layer.matmul = (VkfMatmulParams){ (gint) vkf_value_spatial_size (a, VKF_Y),
    (gint) vkf_value_spatial_size (b, VKF_Y), (gint) vkf_value_spatial_size (a, VKF_X) };
  layout = layout_of_rows (b);
  layer.inputs[1] = vkf_lowering_store (lowering, b, &layout);
  layout = layout_of_rows (a);
  layer.inputs[0] = vkf_lowering_store (lowering, a, &layout);

  /* With the attention windows as its rows, the result can take a broadcast bias and mask. */
  shape = a->shape;
  shape.sizes[shape.rank - 1] = layer.matmul.n_columns;
  for (gint axis = 0; axis < shape.rank - 2 && height == 1; axis++)
    height = shape.sizes[axis];
  layer.output = vkf_lowering_new_tensor (lowering, layer.matmul.n_columns, height,
      vkf_indexing_count_axes (&shape, 0, shape.rank - 1) / MAX (height, 1));
  return vkf_lowering_value_in_layout (
      lowering, vkf_lowering_add_layer (lowering, layer), &shape, &layout);
}

/* Pads each row of the matrices in `x` with zeros, and cuts it into parts of MAX_DEPTH elements.
 * The shape [..., rows, depth] becomes [..., parts, rows, MAX_DEPTH]. */
static const VkfValue *
cut_rows (VkfLowering *lowering, const VkfValue *x)
{
  gint last = x->shape.rank - 1;
  gint64 depth = x->shape.sizes[last], n_parts = vkf_divide_up (depth, MAX_DEPTH);
  gint64 sizes[VKF_MAX_RANK + 1], order[] = VKF_ALL_AXES;

  memcpy (sizes, x->shape.sizes, sizeof x->shape.sizes);
  sizes[last] = n_parts;
  sizes[last + 1] = MAX_DEPTH;
  if (depth % MAX_DEPTH != 0)
    x = vkf_lower_pad_axis (lowering, x, last, 0, n_parts * MAX_DEPTH - depth, 0);
  x = vkf_lowering_reshape (lowering, x, last + 2, sizes);
  order[last - 1]++;
  order[last]--;
  return x ? vkf_lowering_view (lowering, x, vkf_indexing_transpose (&x->shape, order)) : NULL;
}

static const VkfValue *
multiply_rows (VkfLowering *lowering, const VkfValue *a, const VkfValue *b)
{
  const VkfValue *parts;

  if (!a || !b || vkf_value_spatial_size (a, VKF_X) <= MAX_DEPTH)
    return add_matmul (lowering, a, b);
  a = cut_rows (lowering, a);
  parts = add_matmul (lowering, a, cut_rows (lowering, b));
  if (!parts)
    return NULL;
  parts->tensor->is_float32 = TRUE;
  return vkf_lower_reduction (lowering, parts, 1u << (parts->shape.rank - 3), VKF_REDUCE_SUM);
}

/* Multiplies as NumPy's matmul () does: it broadcasts the leading axes, and accepts vectors. */
static const VkfValue *
matmul (VkfLowering *lowering, const VkfValue *a, const VkfValue *b)
{
  VkfIndexing batch = { 0 }, result;
  const VkfValue *operands[2];

  if (!a || !b)
    return NULL;
  if (a->shape.rank < 1 || b->shape.rank < 1 || !vkf_value_count (a) || !vkf_value_count (b) ||
      vkf_value_spatial_size (a, VKF_X) != b->shape.sizes[MAX (b->shape.rank - 2, 0)])
    return vkf_lowering_refuse (lowering, a, b, "the second must be a matrix that fits the first");
  if (vkf_value_is_constant (b) && b->shape.rank == 2)
    return multiply_by_weights (lowering, a, b);

  operands[0] = a;
  operands[1] = transpose_matrix (lowering, b);
  for (gint i = 0; i < 2 && operands[i]; i++) {
    VkfIndexing leading = operands[i]->shape;

    leading.rank = MAX (leading.rank - 2, 0);
    vkf_indexing_unite_sizes (&batch, &leading);
  }
  result = batch;
  for (gint i = 0; i < 2 && operands[i]; i++) {
    gboolean is_matrix = operands[i]->shape.rank > 1;

    batch.sizes[batch.rank] = is_matrix ? vkf_value_spatial_size (operands[i], VKF_Y) : 1;
    batch.sizes[batch.rank + 1] = vkf_value_spatial_size (a, VKF_X);
    operands[i] = vkf_lowering_broadcast (lowering, operands[i], batch.rank + 2, batch.sizes);
    if (is_matrix)
      result.sizes[result.rank++] = batch.sizes[batch.rank];
  }
  return vkf_lowering_reshape (
      lowering, multiply_rows (lowering, operands[0], operands[1]), result.rank, result.sizes);
}

static const VkfValue *
lower_gemm (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const VkfValue *weights = vkf_lowering_get_input (lowering, 1);
  const VkfValue *bias = vkf_lowering_get_input (lowering, 2);

  if (vkf_lowering_get_int (lowering, "transA", 0))
    x = transpose_matrix (lowering, x);
  if (vkf_lowering_get_int (lowering, "transB", 0))
    weights = transpose_matrix (lowering, weights);
  x = vkf_lower_binary (lowering, VKF_OP_MUL, matmul (lowering, x, weights),
      vkf_lowering_scalar (lowering, vkf_lowering_get_float (lowering, VKF_NO_INPUT, "alpha", 1)));
  if (!bias)
    return x;
  bias = vkf_lower_binary (lowering, VKF_OP_MUL, bias,
      vkf_lowering_scalar (lowering, vkf_lowering_get_float (lowering, VKF_NO_INPUT, "beta", 1)));
  return vkf_lower_binary (lowering, VKF_OP_ADD, x, bias);
}

/* ---- Einsum. A term is a string with a letter for each axis. ---- */

/* Transposes `x`, whose term is `from`, to the term `to`, which must have the same letters. */
static const VkfValue *
transpose_to (VkfLowering *lowering, const VkfValue *x, const gchar *from, const gchar *to)
{
  gint64 order[VKF_MAX_RANK];

  for (gint axis = 0; x && axis < x->shape.rank; axis++)
    order[axis] = strchr (from, to[axis]) - from;
  return x ? vkf_lowering_view (lowering, x, vkf_indexing_transpose (&x->shape, order)) : NULL;
}

/* Merges the axes of `x` after the first `n_batch` into two. The last has `n_summed` of them. */
static const VkfValue *
as_matrices (VkfLowering *lowering, const VkfValue *x, gint n_batch, gint n_summed)
{
  gint64 sizes[VKF_MAX_RANK + 2];

  memcpy (sizes, x->shape.sizes, sizeof x->shape.sizes);
  sizes[n_batch] = vkf_indexing_count_axes (&x->shape, n_batch, x->shape.rank - n_summed);
  sizes[n_batch + 1] = vkf_indexing_count_axes (&x->shape, x->shape.rank - n_summed, x->shape.rank);
  return vkf_lowering_reshape (lowering, x, n_batch + 2, sizes);
}

/* Splits "ij, jk -> ik" into "ij", "jk" and "ik". */
static gchar **
split_terms (const gchar *equation)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const gchar *c = equation; *c && text->len <= 3 * VKF_MAX_RANK + 2; c++)
    if (*c != ' ' && !(c[0] == '-' && c[1] == '>'))
      g_string_append_c (text, *c);
  return g_strsplit_set (text->str, ",>", -1);
}

/* Sets `groups[m]` to the letters of the terms in the bit mask m. Returns FALSE unless the terms
 * describe a matrix product: each letter must be in two or three terms, and once in each. */
static gboolean
group_letters (gchar **terms, gchar groups[8][VKF_MAX_RANK + 1])
{
  for (gint t = 0; t < 3; t++) {
    if (strlen (terms[t]) > VKF_MAX_RANK)
      return FALSE;
    for (const gchar *letter = terms[t]; *letter; letter++) {
      guint mask = 0;

      for (gint other = 0; other < 3; other++)
        mask |= strchr (terms[other], *letter) ? 1u << other : 0;
      if (!g_ascii_isalpha (*letter) || strchr (letter + 1, *letter) || mask == 1u << t)
        return FALSE;
      if (!strchr (groups[mask], *letter))
        groups[mask][strlen (groups[mask])] = *letter;
    }
  }
  return TRUE;
}

static const VkfValue *
lower_einsum (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const VkfAttribute *attribute = vkf_node_get_attribute (lowering->node, "equation");
  const gchar *equation = attribute && attribute->string ? attribute->string : "";
  g_auto (GStrv) terms = split_terms (equation);
  gchar groups[8][VKF_MAX_RANK + 1] = { "" };
  const gchar *batch = groups[7], *summed = groups[3], *own[] = { groups[5], groups[6] };
  const VkfValue *operands[] = { x, vkf_lowering_get_input (lowering, 1) };
  g_autofree gchar *product = NULL;
  VkfIndexing shape = { 0 };

  if (lowering->node->inputs->len != 2 || !operands[1] || g_strv_length (terms) != 3 ||
      !group_letters (terms, groups) || (gint) strlen (terms[0]) != x->shape.rank ||
      (gint) strlen (terms[1]) != operands[1]->shape.rank)
    return vkf_lowering_fail (lowering,
        "has the equation '%.80s'. Only products of two matrices are supported", equation);

  for (gint i = 0; i < 2; i++) {
    g_autofree gchar *term = g_strconcat (batch, own[i], summed, NULL);
    const VkfValue *ordered = transpose_to (lowering, operands[i], terms[i], term);

    if (!ordered)
      return NULL;
    for (gsize axis = i ? strlen (batch) : 0; axis < strlen (batch) + strlen (own[i]); axis++)
      shape.sizes[shape.rank++] = ordered->shape.sizes[axis];
    operands[i] = as_matrices (lowering, ordered, (gint) strlen (batch), (gint) strlen (summed));
  }
  product = g_strconcat (batch, own[0], own[1], NULL);
  x = matmul (lowering, operands[0], transpose_matrix (lowering, operands[1]));
  return transpose_to (
      lowering, vkf_lowering_reshape (lowering, x, shape.rank, shape.sizes), product, terms[2]);
}

const VkfOperator vkf_matmul_operators[] = {
  { "Einsum", lower_einsum, 1, .attributes = "equation" },
  { "Gemm", lower_gemm, 2, .attributes = "alpha beta transA transB" },
  { "MatMul", lower_gemm, 2 },
  { NULL },
};
