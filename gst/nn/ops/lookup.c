/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's GatherElements, and Gather with indices that the GPU computes, for lookup.comp.
 */
#include "operators.h"

static gboolean
check_operands (VkfLowering *lowering, const VkfValue *x, gint axis, const VkfValue *indices)
{
  if (!x || !indices || lowering->error)
    return FALSE;
  if (!vkf_value_is_integer (indices))
    vkf_lowering_fail (lowering, "has indices that are not integers");
  else if (vkf_value_count (x) == 0 || vkf_value_count (indices) == 0)
    vkf_lowering_refuse (lowering, x, indices, "one of them is empty");
  return vkf_check_indexed_axis (lowering, x, axis);
}

/* lookup.comp reads only tensors, so this uploads a constant. */
static const VkfValue *
as_tensor_view (VkfLowering *lowering, const VkfValue *x)
{
  if (!vkf_value_is_constant (x))
    return x;
  return vkf_lowering_value_of (lowering,
      vkf_lowering_as_tensor (lowering, x, (VkfExtent){ 1, 1, (gint) vkf_value_count (x) }),
      x->shape.rank, x->shape.sizes);
}

/* `starts` has the shape of `indices`. It selects the elements of `x` that the index 0 stands for.
 */
static const VkfValue *
add_lookup (VkfLowering *lowering, const VkfValue *x, gint axis, const VkfValue *indices,
    VkfIndexing starts)
{
  VkfLayer layer = { VKF_LAYER_LOOKUP, .n_inputs = 2, .inputs = { x->tensor } };
  VkfAxisLayout layout;

  if (!indices)
    return NULL;
  layout = vkf_axis_layout_as_stored (indices);
  starts = vkf_indexing_transpose (&starts, layout.order);
  layer.lookup = (VkfLookup){ vkf_indexing_simplify (&starts), (gint) x->shape.sizes[axis],
    (gint) x->shape.strides[axis] };
  layer.inputs[1] = vkf_lowering_store (lowering, indices, &layout);
  layer.output = vkf_lowering_new_tensor (
      lowering, layout.extent.channels, layout.extent.height, layout.extent.width);
  return vkf_lowering_value_in_layout (
      lowering, vkf_lowering_add_layer (lowering, layer), &indices->shape, &layout);
}

const VkfValue *
vkf_lower_computed_gather (
    VkfLowering *lowering, const VkfValue *x, gint axis, const VkfValue *indices)
{
  gint n_index_axes = indices->shape.rank;
  VkfIndexing starts = { x->shape.rank - 1 + n_index_axes };
  gint64 index_sizes[VKF_MAX_RANK];

  if (starts.rank > VKF_MAX_RANK)
    return vkf_lowering_fail (lowering, "makes a tensor past the limit of %d axes", VKF_MAX_RANK);
  if (!check_operands (lowering, x, axis, indices) || !(x = as_tensor_view (lowering, x)))
    return NULL;
  starts.offset = x->shape.offset;
  for (gint i = 0; i < starts.rank; i++) {
    gboolean is_index_axis = i >= axis && i < axis + n_index_axes;
    gint from = i < axis ? i : i + 1 - n_index_axes;

    index_sizes[i] = is_index_axis ? indices->shape.sizes[i - axis] : 1;
    starts.sizes[i] = is_index_axis ? index_sizes[i] : x->shape.sizes[from];
    starts.strides[i] = is_index_axis ? 0 : x->shape.strides[from];
  }
  indices = vkf_lowering_reshape (lowering, indices, starts.rank, index_sizes);
  return add_lookup (lowering, x, axis,
      vkf_lowering_broadcast (lowering, indices, starts.rank, starts.sizes), starts);
}

static VkfIndexing
find_starts (const VkfValue *x, gint axis, const VkfValue *indices)
{
  VkfIndexing starts = x->shape;

  memcpy (starts.sizes, indices->shape.sizes, sizeof starts.sizes);
  starts.strides[axis] = 0;
  return starts;
}

const VkfValue *
vkf_lower_gather_elements (
    VkfLowering *lowering, const VkfValue *x, gint axis, const VkfValue *indices)
{
  if (!check_operands (lowering, x, axis, indices) || !(x = as_tensor_view (lowering, x)))
    return NULL;
  return add_lookup (lowering, x, axis, indices, find_starts (x, axis, indices));
}

static const VkfValue *
fold_gather_elements (VkfLowering *lowering, const VkfValue *x, gint axis, const VkfValue *indices,
    const VkfValue *positions)
{
  VkfIndexing starts = find_starts (x, axis, indices);
  VkfValue *result =
      vkf_lowering_new_constant (lowering, vkf_value_is_integer (x), starts.rank, starts.sizes);

  for (gint64 n = 0, end = vkf_constant_count_to_fill (result); n < end; n++)
    vkf_constant_set (result, n,
        vkf_value_read (x,
            vkf_indexing_get_offset (&starts, n) +
                (gint64) vkf_value_get (positions, n) * x->shape.strides[axis]));
  return result;
}

static const VkfValue *
lower_gather_elements (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const VkfValue *indices = vkf_lowering_get_input (lowering, 1), *positions = NULL;
  gint rank = x->shape.rank;
  gint axis = vkf_lowering_axis (lowering, vkf_lowering_get_int (lowering, "axis", 0), rank);

  for (gint i = 0; i < rank; i++)
    if (indices->shape.rank != rank || (i != axis && indices->shape.sizes[i] > x->shape.sizes[i]))
      return vkf_lowering_refuse (lowering, x, indices, "the indices do not fit the data");
  if (!lowering->error && vkf_value_is_constant (indices))
    positions =
        vkf_find_positions (lowering, indices, vkf_value_count (indices), &x->shape.sizes[axis], 1);
  return positions && vkf_value_is_constant (x)
      ? fold_gather_elements (lowering, x, axis, indices, positions)
      : vkf_lower_gather_elements (lowering, x, axis, indices);
}

const VkfOperator vkf_lookup_operators[] = {
  { "GatherElements", lower_gather_elements, 2, .attributes = "axis" },
  { NULL },
};
