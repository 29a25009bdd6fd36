/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Builds a model's graph of nodes and edges, and sorts the nodes topologically.
 */
#include "graph.h"

#include "error.h"

static void
free_node (gpointer data)
{
  VkfNode *node = data;

  g_array_unref (node->inputs);
  g_array_unref (node->outputs);
  g_array_unref (node->attributes);
  g_free (node);
}

VkfGraph *
vkf_graph_new (void)
{
  VkfGraph *self = g_atomic_rc_box_new0 (VkfGraph);

  self->input = self->output = VKF_NO_EDGE;
  self->further_outputs = g_array_new (FALSE, FALSE, sizeof (gint));
  self->nodes = g_ptr_array_new ();
  self->edges = g_array_new (FALSE, FALSE, sizeof (VkfGraphEdge));
  /* A crafted file could make all names collide in a hash table, so use a balanced tree. */
  self->edges_by_name = g_tree_new ((GCompareFunc) g_strcmp0);
  self->metadata = g_tree_new ((GCompareFunc) g_strcmp0);
  self->strings = g_string_chunk_new (4096);
  self->all_nodes = g_ptr_array_new_with_free_func (free_node);
  self->values = g_ptr_array_new_with_free_func (g_free);
  self->bytes = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  return self;
}

VkfGraph *
vkf_graph_ref (VkfGraph *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_graph (gpointer data)
{
  VkfGraph *self = data;

  g_array_unref (self->further_outputs);
  g_ptr_array_unref (self->nodes);
  g_array_unref (self->edges);
  g_tree_unref (self->edges_by_name);
  g_tree_unref (self->metadata);
  g_string_chunk_free (self->strings);
  g_ptr_array_unref (self->all_nodes);
  g_ptr_array_unref (self->values);
  g_ptr_array_unref (self->bytes);
}

void
vkf_graph_unref (VkfGraph *self)
{
  g_atomic_rc_box_release_full (self, clear_graph);
}

gint
vkf_graph_find_edge (VkfGraph *self, const gchar *name)
{
  VkfGraphEdge edge = { "" };
  gpointer known;

  if (name && !*name)
    return VKF_NO_EDGE;
  if (name && g_tree_lookup_extended (self->edges_by_name, name, NULL, &known))
    return GPOINTER_TO_INT (known);
  if (name) {
    edge.name = g_string_chunk_insert (self->strings, name);
    g_tree_insert (self->edges_by_name, (gpointer) edge.name, GUINT_TO_POINTER (self->edges->len));
  }
  g_array_append_val (self->edges, edge);
  return (gint) self->edges->len - 1;
}

const VkfValue *
vkf_graph_add_value (
    VkfGraph *self, VkfDataType type, gint rank, const gint64 *sizes, GBytes *bytes)
{
  VkfValue *value = g_new (VkfValue, 1);

  *value =
      (VkfValue){ vkf_indexing_dense (rank, sizes), NULL, type, g_bytes_get_data (bytes, NULL) };
  g_ptr_array_add (self->values, value);
  g_ptr_array_add (self->bytes, bytes);
  return value;
}

const VkfValue *
vkf_graph_add_numbers (VkfGraph *self, gint rank, const gint64 *sizes, const gdouble *numbers)
{
  VkfIndexing shape = vkf_indexing_dense (rank, sizes);

  return vkf_graph_add_value (self, VKF_DATA_FLOAT64, rank, sizes,
      g_bytes_new (numbers, vkf_indexing_count (&shape) * sizeof *numbers));
}

gint
vkf_graph_add_constant_edge (VkfGraph *self, const VkfValue *value)
{
  gint edge = vkf_graph_find_edge (self, NULL);

  vkf_graph_get_edge (self, edge)->constant = value;
  return edge;
}

VkfNode *
vkf_graph_add_node (VkfGraph *self, const gchar *op, const gchar *file_op, const gchar *name)
{
  g_autofree gchar *label = g_strdup_printf ("%.80s node '%.200s'", file_op, name);
  VkfNode *node = g_new (VkfNode, 1);

  *node = (VkfNode){ g_string_chunk_insert (self->strings, op),
    g_string_chunk_insert (self->strings, label), g_array_new (FALSE, FALSE, sizeof (gint)),
    g_array_new (FALSE, FALSE, sizeof (gint)), g_array_new (FALSE, FALSE, sizeof (VkfAttribute)) };
  g_ptr_array_add (self->all_nodes, node);
  return node;
}

void
vkf_node_connect (VkfNode *node, const gint *inputs, guint n_inputs, gint output)
{
  g_array_append_vals (node->inputs, inputs, n_inputs);
  g_array_append_val (node->outputs, output);
}

void
vkf_graph_add_attribute (
    VkfGraph *self, VkfNode *node, const gchar *name, const gchar *string, const VkfValue *value)
{
  VkfAttribute attribute = { g_string_chunk_insert (self->strings, name),
    string ? g_string_chunk_insert (self->strings, string) : NULL, value };

  g_array_append_val (node->attributes, attribute);
}

void
vkf_graph_add_metadata (VkfGraph *self, const gchar *key, const gchar *value)
{
  g_tree_insert (self->metadata, g_string_chunk_insert (self->strings, key),
      g_string_chunk_insert (self->strings, value));
}

const gchar *
vkf_graph_get_metadata (const VkfGraph *self, const gchar *key)
{
  return g_tree_lookup (self->metadata, key);
}

const VkfAttribute *
vkf_node_get_attribute (const VkfNode *node, const gchar *name)
{
  for (guint i = 0; i < node->attributes->len; i++)
    if (g_str_equal (g_array_index (node->attributes, VkfAttribute, i).name, name))
      return &g_array_index (node->attributes, VkfAttribute, i);
  return NULL;
}

static gboolean
is_defined (const VkfGraph *self, gint id)
{
  const VkfGraphEdge *edge = vkf_graph_get_edge (self, id);

  return edge->producer || edge->constant || id == self->input;
}

static gboolean
find_producers (VkfGraph *self, GError **error)
{
  for (guint n = 0; n < self->all_nodes->len; n++) {
    VkfNode *node = g_ptr_array_index (self->all_nodes, n);

    for (guint i = 0; i < node->outputs->len; i++) {
      gint id = vkf_edge_at (node->outputs, i);
      VkfGraphEdge *edge = id == VKF_NO_EDGE ? NULL : vkf_graph_get_edge (self, id);

      if (edge && is_defined (self, id))
        return vkf_refuse_format (
            error, "The %s makes '%.200s', which exists already", node->label, edge->name);
      if (edge)
        edge->producer = node;
    }
  }
  return TRUE;
}

typedef struct {
  VkfNode *node;
  guint next_input;
} Visit;

/* Appends the ancestors of `last`, then `last`, to self->nodes. It searches depth first with its
 * own stack, `path`, because recursion could overflow the C stack on a deep graph. */
static gboolean
add_with_producers (VkfGraph *self, VkfNode *last, GError **error)
{
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (Visit));

  g_array_append_vals (path, &(Visit){ last }, 1);
  while (path->len > 0) {
    Visit *visit = &g_array_index (path, Visit, path->len - 1);
    VkfNode *node = visit->node, *producer;
    gint id;

    node->is_visited = TRUE;
    if (visit->next_input == node->inputs->len) {
      node->is_sorted = TRUE;
      g_ptr_array_add (self->nodes, node);
      g_array_set_size (path, path->len - 1);
      continue;
    }
    id = vkf_edge_at (node->inputs, visit->next_input++);
    if (id == VKF_NO_EDGE)
      continue;
    if (!is_defined (self, id))
      return vkf_refuse_format (error,
          "The %s reads '%.200s', which nothing makes. A model may have only one input",
          node->label, vkf_graph_get_edge (self, id)->name);

    producer = vkf_graph_get_edge (self, id)->producer;
    if (!producer || producer->is_sorted)
      continue;
    if (producer->is_visited)
      return vkf_refuse_format (error, "The %s is part of a cycle", node->label);
    g_array_append_vals (path, &(Visit){ producer }, 1);
  }
  return TRUE;
}

static gboolean
sort_output (VkfGraph *self, gint edge, GError **error)
{
  VkfNode *last;

  if (edge == VKF_NO_EDGE)
    return vkf_refuse_format (error, "The model has no output, or one without a name");
  if (!is_defined (self, edge))
    return vkf_refuse_format (
        error, "Nothing makes the model's output '%.200s'", vkf_graph_get_edge (self, edge)->name);
  last = vkf_graph_get_edge (self, edge)->producer;
  return !last || last->is_sorted || add_with_producers (self, last, error);
}

gboolean
vkf_graph_sort (VkfGraph *self, GError **error)
{
  if (self->input == VKF_NO_EDGE)
    return vkf_refuse_format (error, "The model has no input");
  return find_producers (self, error) && sort_output (self, self->output, error);
}

gboolean
vkf_graph_sort_further_outputs (VkfGraph *self, GError **error)
{
  if (vkf_graph_count_outputs (self) > VKF_MAX_OUTPUTS)
    return vkf_refuse_format (error, "The model is past the limit of %d outputs", VKF_MAX_OUTPUTS);
  for (guint n = 1; n < vkf_graph_count_outputs (self); n++)
    if (!sort_output (self, vkf_graph_get_output (self, n), error))
      return FALSE;
  return TRUE;
}
