/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Translates the ncnn layers that cut, join or shape blobs into ONNX operators.
 */
#include "ncnn-layer.h"

#define MAX_BLOB_RANK 3
#define SLICE_TO_END ((gdouble) G_MAXINT)

typedef VkfNcnnLayer Layer;

/* Reads a list of Crop from the expressions in key + 10, or else from the array in `key`. */
static guint
get_bounds (Layer *layer, gint key, VkfNcnnSize bounds[MAX_BLOB_RANK])
{
  const GArray *values = vkf_ncnn_get_array (layer, key);
  guint count = vkf_ncnn_get_expressions (layer, key + 10, bounds, MAX_BLOB_RANK);

  if (count > 0)
    return count;
  if (values->len > MAX_BLOB_RANK)
    vkf_ncnn_refuse_parameter (layer, key);
  for (; count < MIN (values->len, MAX_BLOB_RANK); count++)
    bounds[count] =
        (VkfNcnnSize){ CONSTANT (vkf_ncnn_item (values, count)), vkf_ncnn_item (values, count) };
  return count;
}

static gint
crop_by_bounds (Layer *layer, gint x)
{
  VkfNcnnSize starts[MAX_BLOB_RANK], ends[MAX_BLOB_RANK], axes[MAX_BLOB_RANK];
  guint count = get_bounds (layer, 9, starts), n_axes = get_bounds (layer, 11, axes);

  if (get_bounds (layer, 10, ends) != count || (n_axes > 0 && n_axes != count)) {
    vkf_ncnn_fail (layer, "has not as many starts as ends and axes");
    return x;
  }
  for (guint i = 0; i < count; i++)
    x = EMIT ("Slice", x, starts[i].literal == VKF_NCNN_AUTO ? CONSTANT (0) : starts[i].edge,
        ends[i].literal == VKF_NCNN_AUTO ? CONSTANT (SLICE_TO_END) : ends[i].edge,
        CONSTANT (vkf_ncnn_convert_axis (layer, n_axes > 0 ? axes[i].literal : i)));
  return x;
}

gint
vkf_ncnn_translate_crop (Layer *layer, gint x, const gchar *op)
{
  gint reference = vkf_edge_at (layer->inputs, 1);

  if (vkf_ncnn_get_array (layer, 9)->len > 0 || *vkf_ncnn_get_string (layer, 19))
    return crop_by_bounds (layer, x);
  /* If key 0 (woffset) is -233, ncnn reads the crop bounds from the second input's elements. */
  if (INT (0, 0) == VKF_NCNN_AUTO)
    vkf_ncnn_refuse_parameter (layer, 0);
  if (reference != VKF_NO_EDGE) {
    gint starts = CONSTANT (0, INT (2, 0), INT (1, 0), INT (0, 0));

    return EMIT (op, x, starts, EMIT ("Add", EMIT ("Shape", reference), starts));
  }
  for (gint key = 0; key < layer->rank; key++) {
    gint start = INT (key, 0), size = INT (3 + key, 0), from_end = INT (6 + key, 0);
    gint axis = CONSTANT (layer->rank - key);

    x = EMIT (op, x, CONSTANT (start), CONSTANT (from_end > 0 ? -from_end : SLICE_TO_END), axis);
    if (size != VKF_NCNN_AUTO)
      x = EMIT (op, x, CONSTANT (0), CONSTANT (MAX (size, 0)), axis);
  }
  return x;
}

gint
vkf_ncnn_translate_concat (Layer *layer, gint x, const gchar *op)
{
  x = vkf_ncnn_emit (layer, op, (gconstpointer) layer->inputs->data, layer->inputs->len);
  SET ("axis", vkf_ncnn_convert_axis (layer, FLOAT (0, 0)));
  return x;
}

/* Slice has either the size of each output, or the indices at which one output follows another. */
gint
vkf_ncnn_translate_slice (Layer *layer, gint x, const gchar *op)
{
  const GArray *sizes = vkf_ncnn_get_array (layer, 0), *indices = vkf_ncnn_get_array (layer, 2);
  gint axis = CONSTANT (vkf_ncnn_convert_axis (layer, FLOAT (1, 0))), start = CONSTANT (0), end;
  gint axis_size = EMIT ("Gather", EMIT ("Shape", x), axis);
  guint count = layer->outputs->len;

  if (indices->len > 0 ? indices->len + 1 != count : sizes->len != count)
    vkf_ncnn_fail (layer, "has sizes or indices for another number of outputs");
  for (guint i = 0; i < count && !layer->error; i++, start = end) {
    if (indices->len > 0)
      end = i < indices->len ? CONSTANT (vkf_ncnn_item (indices, i)) : axis_size;
    else if (vkf_ncnn_item (sizes, i) != VKF_NCNN_AUTO)
      end = EMIT ("Add", start, CONSTANT (vkf_ncnn_item (sizes, i)));
    else
      end = EMIT ("Add", start,
          EMIT ("Floor", EMIT ("Div", EMIT ("Sub", axis_size, start), CONSTANT (count - i))));
    EMIT (op, x, start, end, axis);
    g_array_index (layer->node->outputs, gint, 0) = vkf_edge_at (layer->outputs, i);
  }
  return VKF_NO_EDGE;
}

/* Sets layer->rank and `sizes` from keys 0 to 2 (width, height, channels), up to the first height
 * or channels that is `unset`. `sizes` gets a 1, the sizes from the outermost, then more 1s. */
static void
read_shape (Layer *layer, gint unset, gint64 sizes[4])
{
  layer->rank = 1;
  while (layer->rank < MAX_BLOB_RANK && INT (layer->rank, unset) != unset)
    layer->rank++;
  for (gint axis = 0; axis < 4; axis++)
    sizes[axis] = axis > 0 && axis <= layer->rank ? INT (layer->rank - axis, unset) : 1;
}

gint
vkf_ncnn_translate_memory_data (Layer *layer, gint x, const gchar *op)
{
  gint64 sizes[4];

  read_shape (layer, 0, sizes);
  return vkf_ncnn_load (layer, INT (21, 1) == 0, 4, sizes);
}

/* Reads the new sizes, from the width outwards, and sets layer->rank to their number. */
static void
read_new_sizes (Layer *layer, VkfNcnnSize sizes[MAX_BLOB_RANK])
{
  guint count = vkf_ncnn_get_expressions (layer, 6, sizes, MAX_BLOB_RANK);
  gint64 numbers[4] = { 1, -1 };

  layer->rank = MAX ((gint) count, 1);
  if (!g_str_equal (layer->type, "Flatten") && count == 0)
    read_shape (layer, VKF_NCNN_AUTO, numbers);
  for (gint i = 0; i < layer->rank && count == 0; i++) {
    gdouble size = (gdouble) numbers[layer->rank - i];

    sizes[i] = (VkfNcnnSize){ CONSTANT (size), size };
  }
}

gint
vkf_ncnn_translate_reshape (Layer *layer, gint x, const gchar *op)
{
  gint old_rank = layer->rank, one = CONSTANT (1), edges[] = { one, one, one, one }, shape;
  VkfNcnnSize sizes[MAX_BLOB_RANK];

  read_new_sizes (layer, sizes);
  /* Key 11 is the depth of a 4D blob, which is unsupported. Even a depth of 0 makes the blob 4D. */
  if (INT (11, VKF_NCNN_AUTO) != VKF_NCNN_AUTO)
    vkf_ncnn_refuse_parameter (layer, 11);
  for (gint i = 0; i < layer->rank; i++) {
    if (layer->rank != old_rank && sizes[i].literal == 0)
      vkf_ncnn_fail (layer, "keeps a size while it changes the rank, which is not supported");
    edges[layer->rank - i] = sizes[i].edge;
  }
  shape = vkf_ncnn_emit (layer, "Concat", edges, G_N_ELEMENTS (edges));
  SET ("axis", 0);
  return EMIT (op, x, shape);
}

gint
vkf_ncnn_translate_permute (Layer *layer, gint x, const gchar *op)
{
  /* The orders of a blob with three axes, by key 0 (order_type) */
  static const gdouble orders[][4] = { { 0, 1, 2, 3 }, { 0, 1, 3, 2 }, { 0, 2, 1, 3 },
    { 0, 2, 3, 1 }, { 0, 3, 1, 2 }, { 0, 3, 2, 1 } };
  gint type = vkf_ncnn_get_enum (layer, 0, layer->rank == 3 ? 6 : layer->rank);

  x = EMIT (op, x);
  /* The two axes of a matrix lie where the channels and the height of an image do. */
  vkf_ncnn_set (layer, "perm", orders[layer->rank == 2 ? 2 * type : type], 4);
  return x;
}

gint
vkf_ncnn_translate_shuffle_channel (Layer *layer, gint x, const gchar *op)
{
  gint n_groups = INT (0, 1), shape = EMIT ("Shape", x);

  if (n_groups < 1)
    vkf_ncnn_refuse_parameter (layer, 0);
  /* With key 1 (reverse), key 0 is the size of a group instead. */
  x = EMIT ("Reshape", EMIT ("Unsqueeze", x, CONSTANT (0)),
      INT (1, 0) ? CONSTANT (1, -1, n_groups, 0, 0) : CONSTANT (1, n_groups, -1, 0, 0));
  x = EMIT (op, x);
  SET ("perm", 0, 2, 1, 3, 4);
  return EMIT ("Reshape", x, shape);
}
