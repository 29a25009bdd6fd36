/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's Gather, GatherND and ScatterND, which read or replace elements at constant indices.
 * A Gather with other indices is passed on to lookup.c.
 */
#include "operators.h"

static gint64
get_position (const VkfValue *positions, gint64 n)
{
  return (gint64) vkf_value_get (positions, n);
}

/* Positions that shape inference did not compute count as consecutive, which is the cheapest. */
static gboolean
are_consecutive (const VkfValue *positions)
{
  gint64 count = vkf_constant_count_to_fill (positions);

  for (gint64 n = 1; n < count; n++)
    if (get_position (positions, n) != get_position (positions, 0) + n)
      return FALSE;
  return vkf_value_count (positions) > 0;
}

/* Selects the `positions` along `axis`. The caller must reshape the result. */
static const VkfValue *
gather (VkfLowering *lowering, const VkfValue *x, gint axis, const VkfValue *positions)
{
  gint64 sizes[3], count;
  VkfAxisTaps axes[2];
  gint along;

  if (!x || !positions)
    return NULL;
  count = vkf_value_count (positions);
  sizes[0] = vkf_indexing_count_axes (&x->shape, 0, axis);
  sizes[1] = x->shape.sizes[axis];
  sizes[2] = vkf_indexing_count_axes (&x->shape, axis + 1, x->shape.rank);
  if (vkf_value_is_constant (x)) {
    VkfValue *result = vkf_lowering_new_constant (
        lowering, vkf_value_is_integer (x), 3, (gint64[]){ sizes[0], count, sizes[2] });

    for (gint64 n = 0, end = vkf_constant_count_to_fill (result); n < end; n++) {
      gint64 row = n / sizes[2] / count * sizes[1] + get_position (positions, n / sizes[2] % count);

      vkf_constant_set (result, n, vkf_value_get (x, row * sizes[2] + n % sizes[2]));
    }
    return result;
  }
  if (count <= sizes[1] && are_consecutive (positions))
    return vkf_lower_slice (lowering, x, axis, get_position (positions, 0), count, 1);

  along = x->shape.rank >= 3 && axis == x->shape.rank - 1 ? VKF_X : VKF_Y;
  if (along == VKF_Y && !(x = vkf_lowering_reshape (lowering, x, 3, sizes)))
    return NULL;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    axes[d] = vkf_axis_taps_new (lowering, d == along ? count : vkf_value_spatial_size (x, d), 1);
    for (gint64 n = 0; axes[d].taps && n < axes[d].size; n++)
      axes[d].taps[n] =
          (VkfResampleTap){ (gint) (d == along ? get_position (positions, n) : n), 1 };
  }
  return vkf_lower_resample (lowering, x, axes, FALSE, 0);
}

static const VkfValue *
lower_gather (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const VkfValue *indices = vkf_lowering_get_input (lowering, 1);
  gint axis =
      vkf_lowering_axis (lowering, vkf_lowering_get_int (lowering, "axis", 0), x->shape.rank);
  gint64 sizes[2 * VKF_MAX_RANK];
  gint rank = 0;

  if (lowering->error)
    return NULL;
  if (!vkf_value_is_constant (indices))
    return vkf_lower_computed_gather (lowering, x, axis, indices);
  for (gint i = 0; i < x->shape.rank; i++)
    for (gint j = 0; j < (i == axis ? indices->shape.rank : 1); j++)
      sizes[rank++] = i == axis ? indices->shape.sizes[j] : x->shape.sizes[i];
  x = gather (lowering, x, axis,
      vkf_find_positions (lowering, indices, vkf_value_count (indices), &x->shape.sizes[axis], 1));
  return vkf_lowering_reshape (lowering, x, rank, sizes);
}

/* The operands of GatherND and ScatterND, in which each index selects one row. */
typedef struct {
  const VkfValue *rows; /* the data, with all indexed axes merged into the first */
  const VkfValue *positions;
  gint rank; /* the shape of the selected elements */
  gint64 sizes[2 * VKF_MAX_RANK];
} Selection;

static gboolean
select_rows (VkfLowering *lowering, const VkfValue *x, Selection *selection)
{
  const VkfValue *indices = vkf_lowering_get_constant (lowering, 1, "indices");
  gint64 depth = indices && indices->shape.rank ? vkf_value_spatial_size (indices, VKF_X) : 0;
  gint64 sizes[VKF_MAX_RANK];
  gint rank = 1;

  if (depth < 1 || depth > x->shape.rank) {
    vkf_lowering_refuse (lowering, x, indices, "the indices do not fit the data");
    return FALSE;
  }
  selection->rank = indices->shape.rank - 1;
  memcpy (selection->sizes, indices->shape.sizes, sizeof indices->shape.sizes);
  sizes[0] = vkf_indexing_count_axes (&x->shape, 0, (gint) depth);
  for (gint64 axis = depth; axis < x->shape.rank; axis++)
    selection->sizes[selection->rank++] = sizes[rank++] = x->shape.sizes[axis];
  selection->rows = vkf_lowering_reshape (lowering, x, rank, sizes);
  selection->positions = vkf_find_positions (
      lowering, indices, vkf_value_count (indices) / depth, x->shape.sizes, (gint) depth);
  return !lowering->error;
}

static const VkfValue *
lower_gather_nd (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  Selection selection;

  if (vkf_lowering_get_int (lowering, "batch_dims", 0) != 0)
    return vkf_lowering_fail (lowering, "has batch_dims, which is not supported");
  if (!select_rows (lowering, x, &selection))
    return NULL;
  return vkf_lowering_reshape (lowering, gather (lowering, selection.rows, 0, selection.positions),
      selection.rank, selection.sizes);
}

static const VkfValue *
scatter_constant (
    VkfLowering *lowering, const VkfValue *rows, const VkfValue *positions, const VkfValue *updates)
{
  gint64 row_size = vkf_indexing_count_axes (&rows->shape, 1, rows->shape.rank);
  VkfValue *result = vkf_lowering_new_constant (
      lowering, vkf_value_is_integer (rows), rows->shape.rank, rows->shape.sizes);
  gint64 count = vkf_constant_count_to_fill (result);

  for (gint64 n = 0; n < count; n++)
    vkf_constant_set (result, n, vkf_value_get (rows, n));
  if (!vkf_lowering_spend (lowering, count > 0 ? vkf_value_count (updates) : 0))
    return NULL;
  for (gint64 n = 0; count > 0 && n < vkf_value_count (updates); n++)
    vkf_constant_set (result, get_position (positions, n / row_size) * row_size + n % row_size,
        vkf_value_get (updates, n));
  return result;
}

/* Replaces the `rows` at `positions` with the rows of `updates`. */
static const VkfValue *
scatter (
    VkfLowering *lowering, const VkfValue *rows, const VkfValue *positions, const VkfValue *updates)
{
  gint64 n_rows = rows->shape.sizes[0], n_updates = updates->shape.sizes[0], n_sources;
  VkfValue *sources;

  if (vkf_value_is_constant (rows) && vkf_value_is_constant (updates))
    return scatter_constant (lowering, rows, positions, updates);
  if (n_updates == 0)
    return rows;
  /* PyTorch exports an assignment to a slice like this. */
  if (n_updates <= n_rows && are_consecutive (positions)) {
    gint64 first = get_position (positions, 0), end = first + n_updates;
    const VkfValue *pieces[3];
    guint n_pieces = 0;

    if (first > 0)
      pieces[n_pieces++] = vkf_lower_slice (lowering, rows, 0, 0, first, 1);
    pieces[n_pieces++] = updates;
    if (end < n_rows)
      pieces[n_pieces++] = vkf_lower_slice (lowering, rows, 0, end, n_rows - end, 1);
    return vkf_lower_concat (lowering, pieces, n_pieces, 0);
  }

  sources = vkf_lowering_new_constant (lowering, TRUE, 1, &n_rows);
  n_sources = vkf_constant_count_to_fill (sources);
  for (gint64 n = 0; n < n_sources; n++)
    vkf_constant_set (sources, n, (gdouble) n);
  for (gint64 n = 0; n_sources > 0 && n < n_updates; n++)
    vkf_constant_set (sources, get_position (positions, n), (gdouble) (n_rows + n));
  return gather (lowering, vkf_lower_concat (lowering, (const VkfValue *[]){ rows, updates }, 2, 0),
      0, sources);
}

static const VkfValue *
lower_scatter_nd (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  static const gchar *const reductions[] = { "none", NULL };
  const VkfValue *updates = vkf_lowering_get_input (lowering, 2);
  Selection selection;
  VkfIndexing shape;

  vkf_lowering_get_enum (lowering, "reduction", reductions);
  if (!select_rows (lowering, x, &selection))
    return NULL;
  shape = selection.rows->shape;
  shape.sizes[0] = vkf_value_count (selection.positions);
  updates = vkf_lowering_reshape (lowering, updates, shape.rank, shape.sizes);
  return vkf_lowering_reshape (lowering,
      updates ? scatter (lowering, selection.rows, selection.positions, updates) : NULL,
      x->shape.rank, x->shape.sizes);
}

const VkfOperator vkf_gathering_operators[] = {
  { "Gather", lower_gather, 2, .attributes = "axis" },
  { "GatherND", lower_gather_nd, 2, .attributes = "batch_dims" },
  { "ScatterND", lower_scatter_nd, 3, .attributes = "reduction" },
  { NULL },
};
