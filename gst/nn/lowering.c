/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Helpers for lowering ONNX nodes: they read a node's arguments, and create values (constants, or
 * strided views of tensors), tensors (arrays in GPU memory) and layers (GPU dispatches).
 */
#include "lowering.h"

#define MAX_LAYERS 100000
/* Shape inference computes constants of up to this many elements: enough for a row of a frame. */
#define MAX_INFERRED_ELEMENTS 32768
#define MAX_INTEGER (G_GINT64_CONSTANT (1) << 40)

gpointer
vkf_lowering_fail (VkfLowering *self, const gchar *format, ...)
{
  g_autofree gchar *cause = NULL;
  va_list arguments;

  if (self->error)
    return NULL;
  va_start (arguments, format);
  cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  (void) vkf_refuse_format (
      &self->error, "The %s %s", self->node ? self->node->label : "model", cause);
  return NULL;
}

/* Reports a limit that a smaller input might stay within. On VKF_ERROR_NO_SPACE, the element
 * vkupscale can retry with smaller tiles of the frame, and vknetwork advises using tiles. */
static void
fail_for_size (VkfLowering *self, const gchar *cause)
{
  if (!self->error)
    (void) vkf_refuse (&self->error, VKF_ERROR_NO_SPACE, "The %s %s",
        self->node ? self->node->label : "model", cause);
}

gpointer
vkf_lowering_refuse (VkfLowering *self, const VkfValue *a, const VkfValue *b, const gchar *reason)
{
  g_autofree gchar *first = vkf_indexing_describe (&a->shape);
  g_autofree gchar *second = b ? vkf_indexing_describe (&b->shape) : NULL;

  return vkf_lowering_fail (
      self, "cannot take %s%s%s: %s", first, b ? " and " : "", b ? second : "", reason);
}

gboolean
vkf_lowering_spend (VkfLowering *self, gint64 cost)
{
  *self->budget = MAX (*self->budget - cost, -1);
  if (*self->budget < 0)
    fail_for_size (self, "takes the work of planning past its limit");
  return !self->error;
}

gpointer
vkf_lowering_allocate (VkfLowering *self, gint64 count, gsize size)
{
  gint64 bytes = MIN (count, MAX_INTEGER) * (gint64) size;
  gpointer memory;

  if (!vkf_lowering_spend (self, bytes))
    return NULL;
  memory = g_malloc0 ((gsize) MAX (bytes, 1));
  g_ptr_array_add (self->compiled->memory, memory);
  return memory;
}

gboolean
vkf_lowering_check_sizes (VkfLowering *self, gint rank, const gint64 *sizes)
{
  if (rank > VKF_MAX_RANK)
    vkf_lowering_fail (self, "makes a tensor past the limit of %d axes", VKF_MAX_RANK);
  for (gint axis = 0; axis < rank && !self->error; axis++)
    if (sizes[axis] < 0)
      vkf_lowering_fail (self, "makes a shape with a negative size");
  if (!vkf_sizes_are_valid ((gsize) rank, sizes))
    fail_for_size (self, "makes a tensor past the limit of 2^31 numbers");
  return !self->error;
}

/* ---- The node's arguments ---- */

const VkfValue *
vkf_lowering_get_input (VkfLowering *self, guint n)
{
  gint edge = vkf_edge_at (self->node->inputs, n);

  return edge == VKF_NO_EDGE ? NULL : self->edges[edge];
}

const VkfValue *
vkf_lowering_get_constant (VkfLowering *self, guint n, const gchar *name)
{
  const VkfValue *input = vkf_lowering_get_input (self, n);
  const VkfAttribute *attribute = vkf_node_get_attribute (self->node, name);

  if (input && !vkf_value_is_constant (input))
    return vkf_lowering_fail (self, "needs its %s to be constant", name);
  if (input && attribute)
    return vkf_lowering_fail (self, "has its %s both as an input and as an attribute", name);
  if (!input && attribute && !attribute->value)
    return vkf_lowering_fail (self, "has no numbers in its %s", name);
  return input || !attribute ? input : attribute->value;
}

gdouble
vkf_lowering_get_float (VkfLowering *self, guint n, const gchar *name, gdouble fallback)
{
  const VkfValue *value = vkf_lowering_get_constant (self, n, name);

  if (value && vkf_value_count (value) > 1)
    vkf_lowering_fail (self, "has several numbers for its %s", name);
  return value && vkf_value_count (value) == 1 ? vkf_value_get (value, 0) : fallback;
}

static gint64
to_bounded_integer (gdouble number)
{
  return CLAMP (vkf_to_integer (number), -MAX_INTEGER, MAX_INTEGER);
}

gint
vkf_lowering_get_ints (VkfLowering *self, guint n, const gchar *name, gint64 *integers, gint max)
{
  const VkfValue *value = vkf_lowering_get_constant (self, n, name);
  gint64 count = value ? vkf_value_count (value) : 0;

  if (count > max) {
    vkf_lowering_fail (self, "has %" G_GINT64_FORMAT " numbers for its %s, past the limit of %d",
        count, name, max);
    return 0;
  }
  for (gint i = 0; i < count; i++)
    integers[i] = to_bounded_integer (vkf_value_get (value, i));
  return (gint) count;
}

gint64
vkf_lowering_get_int (VkfLowering *self, const gchar *name, gint64 fallback)
{
  return to_bounded_integer (vkf_lowering_get_float (self, VKF_NO_INPUT, name, (gdouble) fallback));
}

gint
vkf_lowering_get_enum (VkfLowering *self, const gchar *name, const gchar *const *choices)
{
  const VkfAttribute *attribute = vkf_node_get_attribute (self->node, name);

  if (!attribute)
    return 0;
  for (gint i = 0; choices[i]; i++)
    if (g_strcmp0 (attribute->string, choices[i]) == 0)
      return i;
  vkf_lowering_fail (self, "has the %s '%.80s', which is not supported", name,
      attribute->string ? attribute->string : "");
  return 0;
}

gint
vkf_lowering_axis (VkfLowering *self, gint64 axis, gint rank)
{
  if (axis >= -rank && axis < rank)
    return (gint) (axis < 0 ? axis + rank : axis);
  vkf_lowering_fail (self, "names the axis %" G_GINT64_FORMAT " of %d", axis, rank);
  return 0;
}

/* ---- Values ---- */

static VkfValue *
keep_value (VkfLowering *self, VkfValue value)
{
  VkfValue *kept = vkf_lowering_allocate (self, 1, sizeof value);

  if (!vkf_value_is_constant (&value) && vkf_value_count (&value) == 0)
    return vkf_lowering_fail (self, "leaves nothing of its input");
  if (kept)
    *kept = value;
  return kept;
}

const VkfValue *
vkf_lowering_view (VkfLowering *self, const VkfValue *value, VkfIndexing indexing)
{
  return value ? keep_value (self, (VkfValue){ indexing, value->tensor, value->type, value->data })
               : NULL;
}

VkfValue *
vkf_lowering_new_constant (VkfLowering *self, gboolean is_integer, gint rank, const gint64 *sizes)
{
  VkfValue value = { .type = is_integer ? VKF_DATA_INT64 : VKF_DATA_FLOAT32 };

  if (!vkf_lowering_check_sizes (self, rank, sizes))
    return NULL;
  value.shape = vkf_indexing_dense (rank, sizes);
  if (self->infers_shapes_only && vkf_value_count (&value) > MAX_INFERRED_ELEMENTS)
    memset (value.shape.strides, 0, sizeof value.shape.strides);
  value.data = vkf_lowering_allocate (
      self, vkf_indexing_count_distinct (&value.shape), vkf_data_type_size (value.type));
  return value.data ? keep_value (self, value) : NULL;
}

gint64
vkf_constant_count_to_fill (const VkfValue *constant)
{
  gint64 count = constant ? vkf_value_count (constant) : 0;

  return constant && vkf_indexing_count_distinct (&constant->shape) == count ? count : 0;
}

void
vkf_constant_set (VkfValue *constant, gint64 n, gdouble number)
{
  gpointer data = (gpointer) constant->data;

  if (vkf_value_is_integer (constant))
    ((gint64 *) data)[n] = vkf_to_integer (number);
  else
    ((gfloat *) data)[n] = (gfloat) number;
}

const VkfValue *
vkf_lowering_scalar (VkfLowering *self, gdouble number)
{
  VkfValue *scalar = vkf_lowering_new_constant (self, FALSE, 0, NULL);

  if (scalar)
    vkf_constant_set (scalar, 0, number);
  return scalar;
}

const VkfValue *
vkf_lowering_reshape (VkfLowering *self, const VkfValue *value, gint rank, const gint64 *sizes)
{
  VkfIndexing indexing, dense;
  VkfValue *copy;

  if (!value || !vkf_lowering_check_sizes (self, rank, sizes))
    return NULL;
  indexing = value->shape;
  dense = vkf_indexing_dense (rank, sizes);
  if (vkf_indexing_count (&dense) != vkf_value_count (value))
    return vkf_lowering_refuse (self, value, &(VkfValue){ dense }, "their numbers are not as many");
  if (vkf_indexing_reshape (&indexing, rank, sizes))
    return vkf_lowering_view (self, value, indexing);
  if (!vkf_value_is_constant (value)) {
    VkfAxisLayout from, to;

    vkf_axis_layouts_for_reshape (value, &dense, &from, &to);
    return vkf_lowering_value_in_layout (
        self, vkf_lowering_store (self, value, &from), &dense, &to);
  }

  copy = vkf_lowering_new_constant (self, vkf_value_is_integer (value), rank, sizes);
  for (gint64 n = 0, end = vkf_constant_count_to_fill (copy); n < end; n++)
    vkf_constant_set (copy, n, vkf_value_get (value, n));
  return copy;
}

const VkfValue *
vkf_lowering_broadcast (VkfLowering *self, const VkfValue *value, gint rank, const gint64 *sizes)
{
  VkfIndexing indexing;

  if (!value || !vkf_lowering_check_sizes (self, rank, sizes))
    return NULL;
  indexing = value->shape;
  if (!vkf_indexing_broadcast (&indexing, rank, sizes))
    return vkf_lowering_refuse (
        self, value, &(VkfValue){ vkf_indexing_dense (rank, sizes) }, "the sizes do not match");
  return vkf_lowering_view (self, value, indexing);
}

/* ---- Tensors and layers ---- */

VkfTensor *
vkf_lowering_new_tensor (VkfLowering *self, gint64 channels, gint64 height, gint64 width)
{
  VkfTensor *tensor;

  if (channels < 1 || height < 1 || width < 1)
    vkf_lowering_fail (self, "leaves nothing of its input");
  vkf_lowering_check_sizes (self, 3, (gint64[]){ channels, height, width });
  tensor = vkf_lowering_allocate (self, 1, sizeof *tensor);
  if (tensor) {
    tensor->extent = (VkfExtent){ (gint) width, (gint) height, (gint) channels };
    g_ptr_array_add (self->compiled->tensors, tensor);
  }
  return tensor;
}

static VkfTensor *
new_constant_tensor (VkfLowering *self, const VkfValue *value, VkfExtent extent)
{
  VkfTensor *tensor = vkf_lowering_new_tensor (self, extent.channels, extent.height, extent.width);

  if (tensor)
    *tensor = (VkfTensor){ extent, VKF_ALLOC_CONSTANT, .constant = value };
  return tensor;
}

/* Returns whether `value`, with the size `extent`, covers consecutive whole planes (groups of
 * VKF_LANES channels) of its tensor. A new tensor can then alias those planes, with no copy. */
static gboolean
is_plane_range (const VkfValue *value, VkfExtent extent)
{
  const VkfTensor *tensor = value->tensor;
  gint64 pixels = vkf_extent_pixels (extent), first = value->shape.offset / pixels;

  return !tensor->is_planar && vkf_indexing_is_contiguous (&value->shape) &&
      pixels == vkf_extent_pixels (tensor->extent) &&
      value->shape.offset % (pixels * VKF_LANES) == 0 &&
      (extent.channels % VKF_LANES == 0 || first + extent.channels == tensor->extent.channels);
}

VkfTensor *
vkf_lowering_as_tensor (VkfLowering *self, const VkfValue *value, VkfExtent extent)
{
  VkfTensor *tensor;

  if (!value || self->error)
    return NULL;
  if (vkf_value_is_constant (value))
    return new_constant_tensor (self, value, extent);
  if (is_plane_range (value, extent) && vkf_extent_is_equal (extent, value->tensor->extent))
    return value->tensor;

  tensor = vkf_lowering_new_tensor (self, extent.channels, extent.height, extent.width);
  if (tensor && is_plane_range (value, extent)) {
    tensor->allocation = VKF_ALLOC_PARENT;
    tensor->parent = vkf_tensor_find_root (value->tensor, &tensor->first_plane);
    tensor->first_plane += (gint) (value->shape.offset / (vkf_extent_pixels (extent) * VKF_LANES));
  } else {
    vkf_lowering_copy (self, value, tensor, (VkfExtent){ 0 }, extent);
  }
  return self->error ? NULL : tensor;
}

const VkfValue *
vkf_lowering_value_of (VkfLowering *self, VkfTensor *tensor, gint rank, const gint64 *sizes)
{
  return self->error
      ? NULL
      : keep_value (self, (VkfValue){ vkf_indexing_dense (rank, sizes), tensor, VKF_DATA_FLOAT32 });
}

VkfTensor *
vkf_lowering_store (VkfLowering *self, const VkfValue *value, const VkfAxisLayout *layout)
{
  if (value)
    value = vkf_lowering_view (self, value, vkf_indexing_transpose (&value->shape, layout->order));
  return vkf_lowering_as_tensor (self, value, layout->extent);
}

const VkfValue *
vkf_lowering_value_in_layout (
    VkfLowering *self, VkfTensor *tensor, const VkfIndexing *shape, const VkfAxisLayout *layout)
{
  VkfIndexing stored = vkf_indexing_transpose (shape, layout->order), view;

  if (self->error)
    return NULL;
  view = stored = vkf_indexing_dense (stored.rank, stored.sizes);
  for (gint axis = 0; axis < stored.rank; axis++) {
    view.sizes[layout->order[axis]] = stored.sizes[axis];
    view.strides[layout->order[axis]] = stored.strides[axis];
  }
  return keep_value (self, (VkfValue){ view, tensor, VKF_DATA_FLOAT32 });
}

VkfTensor *
vkf_lowering_add_layer (VkfLowering *self, VkfLayer layer)
{
  if (self->compiled->layers->len == MAX_LAYERS)
    vkf_lowering_fail (self, "takes the model past the limit of %d layers", MAX_LAYERS);
  if (!vkf_lowering_spend (self, sizeof layer))
    return NULL;
  layer.label = self->node ? self->node->label : "model's input or output";
  g_array_append_val (self->compiled->layers, layer);
  return layer.output;
}

void
vkf_lowering_copy (
    VkfLowering *self, const VkfValue *value, VkfTensor *tensor, VkfExtent origin, VkfExtent box)
{
  VkfLayer layer = { VKF_LAYER_PERMUTE, .n_inputs = 1, .output = tensor };
  VkfIndexing stored;

  if (!value || self->error)
    return;
  layer.inputs[0] = value->tensor;
  layer.permute = (VkfPermute){ vkf_indexing_simplify (&value->shape), origin, box };
  if (vkf_value_is_constant (value)) {
    /* Upload each broadcast axis (stride 0) with size 1, and let the layer broadcast it again. */
    stored = vkf_indexing_distinct (&layer.permute.indexing);
    layer.inputs[0] = new_constant_tensor (self, vkf_lowering_view (self, value, stored),
        (VkfExtent){ 1, 1, (gint) vkf_indexing_count (&stored) });
    stored = vkf_indexing_dense (stored.rank, stored.sizes);
    vkf_indexing_broadcast (&stored, stored.rank, layer.permute.indexing.sizes);
    layer.permute.indexing = stored;
  }
  vkf_lowering_add_layer (self, layer);
}
