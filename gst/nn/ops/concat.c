/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's Concat to one copy for each input. memory-plan.c removes most of those copies.
 */
#include "operators.h"

static const VkfValue *
concat_constants (VkfLowering *lowering, const VkfValue *const *pieces, guint n_pieces, gint axis,
    const VkfIndexing *shape)
{
  VkfValue *result = vkf_lowering_new_constant (
      lowering, vkf_value_is_integer (pieces[0]), shape->rank, shape->sizes);
  gint64 total_span = vkf_indexing_count_axes (shape, axis, shape->rank), start = 0;

  for (guint i = 0; vkf_constant_count_to_fill (result) > 0 && i < n_pieces; i++) {
    gint64 span = vkf_indexing_count_axes (&pieces[i]->shape, axis, shape->rank);

    for (gint64 n = 0; n < vkf_value_count (pieces[i]); n++)
      vkf_constant_set (
          result, n / span * total_span + start + n % span, vkf_value_get (pieces[i], n));
    start += span;
  }
  return result;
}

/* Returns a layout of `piece` in which joining along `axis` is the same as joining along the width,
 * the height or the channels. `along` receives 1 for that dimension, and 0 for the other two. */
static VkfAxisLayout
choose_layout (const VkfValue *piece, gint axis, gboolean has_channels_last, VkfExtent *along)
{
  const VkfIndexing *shape = &piece->shape;
  gint last = shape->rank - 1, outer = (gint) vkf_indexing_count_axes (shape, 0, axis);
  VkfAxisLayout layout = { VKF_ALL_AXES, vkf_extent_of (shape) };

  if (has_channels_last) {
    gint first_of_row = MIN (axis, last - 1);

    layout = vkf_axis_layout_with_channels (piece, last, last + 1);
    layout.extent.width = (gint) vkf_indexing_count_axes (shape, first_of_row, last);
    layout.extent.height = (gint) vkf_indexing_count_axes (shape, 0, first_of_row);
    *along = (VkfExtent){ axis < last, 0, axis == last };
  } else if (last >= 2 && axis >= last - 1) {
    *along = (VkfExtent){ axis == last, axis == last - 1 };
  } else {
    *along = (VkfExtent){ outer > 1, 0, outer == 1 };
    if (outer > 1)
      layout.extent =
          (VkfExtent){ (gint) vkf_indexing_count_axes (shape, axis, last + 1), 1, outer };
  }
  return layout;
}

const VkfValue *
vkf_lower_concat (VkfLowering *lowering, const VkfValue *const *pieces, guint n_pieces, gint axis)
{
  gboolean is_constant = TRUE, has_channels_last = FALSE;
  VkfExtent along, origin = { 0 };
  VkfAxisLayout layout;
  VkfIndexing shape;
  VkfTensor *tensor;

  if (lowering->error)
    return NULL;
  shape = pieces[0]->shape;
  shape.sizes[axis] = 0;
  for (guint i = 0; i < n_pieces; i++) {
    for (gint other = 0; other < shape.rank; other++)
      if (pieces[i]->shape.rank != shape.rank ||
          (other != axis && pieces[i]->shape.sizes[other] != shape.sizes[other]))
        return vkf_lowering_refuse (lowering, pieces[0], pieces[i], "the sizes do not match");
    shape.sizes[axis] += pieces[i]->shape.sizes[axis];
    is_constant &= vkf_value_is_constant (pieces[i]);
    has_channels_last |=
        shape.rank > 1 && vkf_value_find_channel_axis (pieces[i]) == shape.rank - 1;
  }
  if (!vkf_lowering_check_sizes (lowering, shape.rank, shape.sizes))
    return NULL;
  if (is_constant)
    return concat_constants (lowering, pieces, n_pieces, axis, &shape);

  layout = choose_layout (&(VkfValue){ shape }, axis, has_channels_last, &along);
  tensor = vkf_lowering_new_tensor (
      lowering, layout.extent.channels, layout.extent.height, layout.extent.width);
  for (guint i = 0; i < n_pieces; i++) {
    VkfExtent box = choose_layout (pieces[i], axis, has_channels_last, &along).extent;
    VkfIndexing stored = vkf_indexing_transpose (&pieces[i]->shape, layout.order);

    if (vkf_value_count (pieces[i]) > 0)
      vkf_lowering_copy (
          lowering, vkf_lowering_view (lowering, pieces[i], stored), tensor, origin, box);
    origin.width += along.width * box.width;
    origin.height += along.height * box.height;
    origin.channels += along.channels * box.channels;
  }
  return vkf_lowering_value_in_layout (lowering, tensor, &shape, &layout);
}

static const VkfValue *
lower_concat (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  guint n_pieces = lowering->node->inputs->len;
  g_autofree const VkfValue **pieces = g_new (const VkfValue *, n_pieces);

  for (guint i = 0; i < n_pieces; i++)
    if (!(pieces[i] = vkf_lowering_get_input (lowering, i)))
      return vkf_lowering_fail (lowering, "lacks an input");
  return vkf_lower_concat (lowering, pieces, n_pieces,
      vkf_lowering_axis (lowering, vkf_lowering_get_int (lowering, "axis", 1), x->shape.rank));
}

const VkfOperator vkf_concat_operators[] = {
  { "Concat", lower_concat, 1, .attributes = "axis" },
  { NULL },
};
