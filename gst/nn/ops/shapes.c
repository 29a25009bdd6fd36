/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers the ONNX operators that only select or reorder elements. Most only change the strides.
 */
#include "operators.h"

static const VkfValue *
lower_identity (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  return vkf_lowering_get_float (lowering, 2, "training_mode", 0) != 0
      ? vkf_lowering_fail (lowering, "is supported only for inference")
      : x;
}

static const VkfValue *
lower_reshape (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 sizes[VKF_MAX_RANK], *inferred = NULL;
  gint rank = vkf_lowering_get_ints (lowering, 1, "shape", sizes, VKF_MAX_RANK);
  gboolean allowzero = vkf_lowering_get_int (lowering, "allowzero", 0) != 0;
  VkfIndexing known;

  for (gint axis = 0; axis < rank; axis++) {
    if (sizes[axis] == 0 && !allowzero && axis < x->shape.rank)
      sizes[axis] = x->shape.sizes[axis];
    if (sizes[axis] == -1 && !inferred)
      *(inferred = &sizes[axis]) = 1;
  }
  if (!vkf_lowering_check_sizes (lowering, rank, sizes))
    return NULL;
  known = vkf_indexing_dense (rank, sizes);
  if (inferred)
    *inferred = vkf_value_count (x) / MAX (vkf_indexing_count (&known), 1);
  return vkf_lowering_reshape (lowering, x, rank, sizes);
}

static const VkfValue *
lower_flatten (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 attribute = vkf_lowering_get_int (lowering, "axis", 1);
  gint axis = attribute == x->shape.rank ? x->shape.rank
                                         : vkf_lowering_axis (lowering, attribute, x->shape.rank);
  const gint64 sizes[] = { vkf_indexing_count_axes (&x->shape, 0, axis),
    vkf_indexing_count_axes (&x->shape, axis, x->shape.rank) };

  return vkf_lowering_reshape (lowering, x, 2, sizes);
}

static const VkfValue *
lower_squeeze (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 axes[VKF_MAX_RANK], sizes[VKF_MAX_RANK];
  gint n_axes = vkf_lowering_get_ints (lowering, 1, "axes", axes, VKF_MAX_RANK), rank = 0;
  guint axis_mask = 0;

  for (gint i = 0; i < n_axes; i++)
    axis_mask |= 1u << vkf_lowering_axis (lowering, axes[i], x->shape.rank);
  for (gint axis = 0; axis < x->shape.rank; axis++)
    if (n_axes > 0 ? !(axis_mask >> axis & 1) : x->shape.sizes[axis] != 1)
      sizes[rank++] = x->shape.sizes[axis];
  return vkf_lowering_reshape (lowering, x, rank, sizes);
}

static const VkfValue *
lower_unsqueeze (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 axes[VKF_MAX_RANK], sizes[VKF_MAX_RANK];
  gint n_axes = vkf_lowering_get_ints (lowering, 1, "axes", axes, VKF_MAX_RANK - x->shape.rank);
  gint rank = x->shape.rank + n_axes;
  guint axis_mask = 0;

  for (gint i = 0; i < n_axes; i++) {
    guint bit = 1u << vkf_lowering_axis (lowering, axes[i], rank);

    if (axis_mask & bit)
      return vkf_lowering_fail (lowering, "names an axis twice");
    axis_mask |= bit;
  }
  for (gint axis = 0, from = 0; axis < rank; axis++)
    sizes[axis] = axis_mask >> axis & 1 ? 1 : x->shape.sizes[from++];
  return vkf_lowering_reshape (lowering, x, rank, sizes);
}

static const VkfValue *
lower_transpose (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 order[VKF_MAX_RANK];
  gint rank = x->shape.rank,
       count = vkf_lowering_get_ints (lowering, VKF_NO_INPUT, "perm", order, rank);
  guint axis_mask = 0;

  for (gint axis = 0; axis < rank; axis++) {
    order[axis] = axis < count ? vkf_lowering_axis (lowering, order[axis], rank) : rank - 1 - axis;
    axis_mask |= 1u << order[axis];
  }
  if (axis_mask != (1u << rank) - 1 || (count > 0 && count < rank))
    return vkf_lowering_refuse (lowering, x, NULL, "its perm does not name each axis once");
  return vkf_lowering_view (lowering, x, vkf_indexing_transpose (&x->shape, order));
}

static const VkfValue *
lower_expand (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  VkfIndexing shape = { 0 };

  shape.rank = vkf_lowering_get_ints (lowering, 1, "shape", shape.sizes, VKF_MAX_RANK);
  vkf_indexing_unite_sizes (&shape, &x->shape);
  return vkf_lowering_broadcast (lowering, x, shape.rank, shape.sizes);
}

static const VkfValue *
lower_tile (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 repeats[VKF_MAX_RANK];
  VkfIndexing shape = x->shape;

  if (vkf_lowering_get_ints (lowering, 1, "repeats", repeats, shape.rank) != shape.rank)
    return vkf_lowering_refuse (lowering, x, NULL, "it needs a number of repeats for each axis");
  for (gint axis = 0; axis < shape.rank && x; axis++) {
    gint64 sizes[VKF_MAX_RANK + 1];

    if (repeats[axis] == 1)
      continue;
    /* Inserts an axis before this one, broadcasts the new axis, and merges the two. */
    for (gint i = 0; i <= shape.rank; i++)
      sizes[i] = i == axis ? 1 : shape.sizes[i - (i > axis)];
    x = vkf_lowering_reshape (lowering, x, shape.rank + 1, sizes);
    sizes[axis] = repeats[axis];
    if ((x = vkf_lowering_broadcast (lowering, x, shape.rank + 1, sizes)))
      shape.sizes[axis] *= repeats[axis];
    x = vkf_lowering_reshape (lowering, x, shape.rank, shape.sizes);
  }
  return x;
}

const VkfValue *
vkf_lower_slice (
    VkfLowering *lowering, const VkfValue *x, gint axis, gint64 start, gint64 count, gint64 step)
{
  VkfIndexing indexing;

  if (!x || lowering->error)
    return NULL;
  indexing = x->shape;
  if (count > 0)
    indexing.offset += start * indexing.strides[axis];
  if (count > 1)
    indexing.strides[axis] *= step;
  indexing.sizes[axis] = count;
  return vkf_lowering_view (lowering, x, indexing);
}

static const VkfValue *
lower_slice (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 starts[VKF_MAX_RANK], ends[VKF_MAX_RANK];
  gint64 axes[VKF_MAX_RANK] = VKF_ALL_AXES, steps[VKF_MAX_RANK] = { 1, 1, 1, 1, 1, 1, 1, 1 };
  gint count = vkf_lowering_get_ints (lowering, 1, "starts", starts, VKF_MAX_RANK);

  if (vkf_lowering_get_ints (lowering, 2, "ends", ends, count) != count)
    return vkf_lowering_fail (lowering, "has more starts than ends");
  vkf_lowering_get_ints (lowering, 3, "axes", axes, count);
  vkf_lowering_get_ints (lowering, 4, "steps", steps, count);
  for (gint i = 0; i < count && x; i++) {
    gint axis = vkf_lowering_axis (lowering, axes[i], x->shape.rank);
    gint64 axis_size = x->shape.sizes[axis], step = steps[i], last = axis_size - (step < 0);
    gint64 start = vkf_clamp_index (starts[i], axis_size, 0, last);
    gint64 distance = vkf_clamp_index (ends[i], axis_size, -(step < 0), last) - start;

    if (step == 0)
      return vkf_lowering_fail (lowering, "has a step of 0");
    x = vkf_lower_slice (lowering, x, axis, start,
        vkf_divide_up (MAX (step < 0 ? -distance : distance, 0), ABS (step)), step);
  }
  return x;
}

static const VkfValue *
lower_split (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const VkfValue *sizes = vkf_lowering_get_constant (lowering, 1, "split"), *first = NULL;
  gint axis =
      vkf_lowering_axis (lowering, vkf_lowering_get_int (lowering, "axis", 0), x->shape.rank);
  gint64 start = 0, axis_size = x->shape.sizes[axis], n_pieces = lowering->node->outputs->len;

  if (vkf_lowering_get_int (lowering, "num_outputs", n_pieces) != n_pieces)
    return vkf_lowering_fail (lowering, "has not as many outputs as its num_outputs says");
  if (sizes && vkf_value_count (sizes) != n_pieces)
    return vkf_lowering_fail (lowering, "has not as many sizes as outputs");
  for (guint i = 0; i < n_pieces && !lowering->error; i++) {
    gint64 count = sizes ? vkf_to_integer (vkf_value_get (sizes, i))
                         : MIN (vkf_divide_up (axis_size, n_pieces), axis_size - start);
    gint edge = vkf_edge_at (lowering->node->outputs, i);
    const VkfValue *piece;

    if (count < 0 || count > axis_size - start || (i == n_pieces - 1 && count < axis_size - start))
      return vkf_lowering_refuse (lowering, x, NULL, "the pieces do not add up to that");
    piece = vkf_lower_slice (lowering, x, axis, start, count, 1);
    if (edge != VKF_NO_EDGE)
      lowering->edges[edge] = piece;
    first = first ? first : piece;
    start += count;
  }
  return first;
}

/* ---- DepthToSpace and SpaceToDepth. The *_orders arrays are indexed by is_dcr. ---- */

static const gint64 shuffle_orders[2][6] = { { 0, 1, 4, 2, 5, 3 }, { 0, 3, 4, 1, 5, 2 } };

static void
split_channels (gint64 sizes[6], VkfExtent extent, gint factor, gboolean is_dcr)
{
  sizes[1] = sizes[2] = sizes[3] = factor;
  sizes[is_dcr ? 3 : 1] = extent.channels / factor / factor;
  sizes[4] = extent.height;
  sizes[5] = extent.width;
}

VkfIndexing
vkf_shuffle_indexing (VkfExtent extent, gint factor, gboolean is_dcr)
{
  gint64 sizes[6] = { 1 };
  VkfIndexing split;

  split_channels (sizes, extent, factor, is_dcr);
  split = vkf_indexing_dense (6, sizes);
  return vkf_indexing_transpose (&split, shuffle_orders[is_dcr]);
}

static const VkfValue *
lower_shuffle (VkfLowering *lowering, const VkfValue *x, gint to_space)
{
  static const gchar *const modes[] = { "DCR", "CRD", NULL };
  static const gint64 unshuffle_orders[2][6] = { { 0, 1, 3, 5, 2, 4 }, { 0, 3, 5, 1, 2, 4 } };
  gint64 factor = vkf_lowering_get_int (lowering, "blocksize", 0);
  gboolean is_dcr = vkf_lowering_get_enum (lowering, "mode", modes) == 0;
  gint64 n = x->shape.sizes[0], c = x->shape.sizes[1], h = x->shape.sizes[2], w = x->shape.sizes[3];
  gint64 split[6] = { n };

  if (x->shape.rank != 4 || factor < 1 || factor > G_MAXINT16 ||
      (to_space ? c % (factor * factor) : h % factor + w % factor) != 0)
    return vkf_lowering_refuse (lowering, x, NULL, "that does not fit its blocksize");
  if (to_space)
    split_channels (split, (VkfExtent){ (gint) w, (gint) h, (gint) c }, (gint) factor, is_dcr);
  else
    memcpy (split, (gint64[]){ n, c, h / factor, factor, w / factor, factor }, sizeof split);

  x = vkf_lowering_reshape (lowering, x, 6, split);
  if (x)
    x = vkf_lowering_view (lowering, x,
        vkf_indexing_transpose (&x->shape, (to_space ? shuffle_orders : unshuffle_orders)[is_dcr]));
  return vkf_lowering_reshape (lowering, x, 4,
      to_space ? (gint64[]){ n, c / (factor * factor), h * factor, w * factor }
               : (gint64[]){ n, c * factor * factor, h / factor, w / factor });
}

const VkfOperator vkf_shape_operators[] = {
  { "DepthToSpace", lower_shuffle, 1, TRUE, "blocksize mode" },
  { "Dropout", lower_identity, 1, .attributes = "ratio seed" },
  { "Expand", lower_expand, 2 },
  { "Flatten", lower_flatten, 1, .attributes = "axis" },
  { "Identity", lower_identity, 1 },
  { "Reshape", lower_reshape, 2, .attributes = "allowzero" },
  { "Slice", lower_slice, 1, .attributes = "starts ends axes" },
  { "SpaceToDepth", lower_shuffle, 1, FALSE, "blocksize mode" },
  { "Split", lower_split, 1, .attributes = "axis num_outputs split" },
  { "Squeeze", lower_squeeze, 1, .attributes = "axes" },
  { "Tile", lower_tile, 2 },
  { "Transpose", lower_transpose, 1, .attributes = "perm" },
  { "Unsqueeze", lower_unsqueeze, 1, .attributes = "axes" },
  { NULL },
};
