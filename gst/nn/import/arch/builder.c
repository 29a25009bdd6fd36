/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Takes the tensors of a state dict, checks their shapes, and adds edges and nodes to a graph.
 */
#include "builder.h"

#include "error.h"

#define OPSET 21

struct VkfBuilder {
  VkfGraph *graph;
  GTree *tensors;
  GTree *taken; /* the names of the tensors that have been taken */
  GStringChunk *names;
  const VkfArchitecture *architecture;
  const gchar *layer; /* the layer whose tensor was taken last */
  VkfNode *node; /* the node that was emitted last */
  guint n_nodes;
  GError *error;
};

VkfBuilder *
vkf_builder_new (VkfGraph *graph, GTree *tensors)
{
  VkfBuilder *self = g_new (VkfBuilder, 1);

  *self = (VkfBuilder){ graph, tensors, g_tree_new ((GCompareFunc) g_strcmp0),
    g_string_chunk_new (4096), .layer = "input" };
  return self;
}

void
vkf_builder_free (VkfBuilder *self)
{
  g_tree_unref (self->taken);
  g_string_chunk_free (self->names);
  g_free (self);
}

static gboolean
check_is_taken (gpointer name, gpointer value, gpointer data)
{
  VkfBuilder *self = data;

  if (!g_tree_lookup (self->taken, name))
    vkf_builder_fail (self, "the tensor '%.200s' is no part of it", (const gchar *) name);
  return self->error != NULL;
}

gboolean
vkf_builder_run (VkfBuilder *self, const VkfArchitecture *architecture, GError **error)
{
  self->architecture = architecture;
  self->graph->opset = OPSET;
  self->graph->output = architecture->build (self);
  g_tree_foreach (self->tensors, check_is_taken, self);
  if (!self->error)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}

void
vkf_builder_fail (VkfBuilder *self, const gchar *format, ...)
{
  g_autofree gchar *cause = NULL;
  va_list arguments;

  if (self->error)
    return;
  va_start (arguments, format);
  cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  (void) vkf_refuse_format (&self->error,
      "The weights look like %s, but %s. If they are of another architecture, "
      "turn them into ONNX with export-onnx.py from the examples",
      self->architecture->name, cause);
}

const gchar *
vkf_builder_name (VkfBuilder *self, const gchar *format, ...)
{
  g_autofree gchar *name = NULL;
  va_list arguments;

  va_start (arguments, format);
  name = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return g_string_chunk_insert (self->names, name);
}

/* ---- The state dict ---- */

gboolean
vkf_builder_has_layer (VkfBuilder *self, const gchar *layer)
{
  return !self->error &&
      (g_tree_lookup (self->tensors, vkf_builder_name (self, "%s.weight", layer)) ||
          g_tree_lookup (self->tensors, vkf_builder_name (self, "%s.bias", layer)));
}

gboolean
vkf_builder_take_flag (VkfBuilder *self, const gchar *name)
{
  g_tree_insert (self->taken, g_string_chunk_insert (self->names, name), self);
  return g_tree_lookup (self->tensors, name) != NULL;
}

/* Returns NULL on error. */
static const VkfValue *
find_tensor (VkfBuilder *self, const gchar *name)
{
  const VkfValue *value = g_tree_lookup (self->tensors, name);

  if (!value)
    vkf_builder_fail (self, "the tensor '%s' is missing", name);
  return self->error ? NULL : value;
}

static void
refuse_tensor (VkfBuilder *self, const gchar *name, const gchar *reason)
{
  const VkfValue *value = find_tensor (self, name);
  g_autofree gchar *shape = value ? vkf_indexing_describe (&value->shape) : NULL;

  if (shape)
    vkf_builder_fail (self, "the tensor '%s' is %s: %s", name, shape, reason);
}

void
vkf_builder_refuse_shape (VkfBuilder *self, const gchar *layer, const gchar *reason)
{
  refuse_tensor (self, vkf_builder_name (self, "%s.weight", layer), reason);
}

gint64
vkf_builder_get_size (VkfBuilder *self, const gchar *layer, gint axis)
{
  const VkfValue *weight = find_tensor (self, vkf_builder_name (self, "%s.weight", layer));

  if (weight && weight->shape.rank == 4 && vkf_value_count (weight) > 0)
    return weight->shape.sizes[axis];
  vkf_builder_refuse_shape (self, layer, "it must have four axes, none of them empty");
  return 1;
}

const VkfValue *
vkf_builder_take (
    VkfBuilder *self, const gchar *layer, const gchar *member, gint rank, const gint64 *sizes)
{
  const gchar *name = vkf_builder_name (self, "%s.%s", layer, member);
  const VkfValue *value = find_tensor (self, name);
  VkfIndexing expected = { rank };
  g_autofree gchar *shape = NULL;

  g_tree_insert (self->taken, (gpointer) name, self);
  self->layer = g_string_chunk_insert (self->names, layer);
  if (!value ||
      (value->shape.rank == rank && memcmp (value->shape.sizes, sizes, rank * sizeof *sizes) == 0))
    return value;
  memcpy (expected.sizes, sizes, rank * sizeof *sizes);
  shape = vkf_indexing_describe (&expected);
  refuse_tensor (self, name, vkf_builder_name (self, "it must be %s", shape));
  return NULL;
}

/* ---- Edges and nodes ---- */

gint
vkf_builder_input (VkfBuilder *self, gint64 channels)
{
  VkfGraph *graph = self->graph;

  graph->input = vkf_graph_find_edge (graph, "input");
  graph->input_rank = 4;
  graph->input_sizes[0] = 1;
  graph->input_sizes[1] = channels;
  return graph->input;
}

gint
vkf_builder_constant (VkfBuilder *self, const VkfValue *value)
{
  return value ? vkf_graph_add_constant_edge (self->graph, value) : VKF_NO_EDGE;
}

const VkfValue *
vkf_builder_new_value (VkfBuilder *self, gint rank, const gint64 *sizes, const gdouble *numbers)
{
  return vkf_graph_add_numbers (self->graph, rank, sizes, numbers);
}

gint
vkf_builder_emit (VkfBuilder *self, const gchar *op, const gint *inputs, guint n_inputs)
{
  gint output = vkf_graph_find_edge (self->graph, NULL);

  if (++self->n_nodes > VKF_MAX_NODES)
    vkf_builder_fail (self, "their graph is past the limit of %d nodes", VKF_MAX_NODES);
  self->node = vkf_graph_add_node (self->graph, op, op, self->layer);
  vkf_node_connect (self->node, inputs, n_inputs, output);
  return output;
}

void
vkf_builder_set (VkfBuilder *self, const gchar *name, const gchar *string, const VkfValue *value)
{
  vkf_graph_add_attribute (self->graph, self->node, name, string, value);
}
