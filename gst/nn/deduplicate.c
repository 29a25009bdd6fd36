/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Common subexpression elimination. An export of a transformer computes the same attention mask
 * from the image's size in every block, and that can be nine tenths of its nodes.
 */
#include "graph.h"

/* Larger constants in attributes are compared by address, and not by their elements. */
#define MAX_COMPARED_ELEMENTS 64

#define APPEND(key, variable) \
  g_byte_array_append (key, (const guint8 *) &(variable), sizeof (variable))

static void
append_string (GByteArray *key, const gchar *string)
{
  g_byte_array_append (key, (const guint8 *) string, (guint) strlen (string) + 1);
}

static void
append_value (GByteArray *key, const VkfValue *value)
{
  APPEND (key, value->type);
  APPEND (key, value->shape.rank);
  for (gint axis = 0; axis < value->shape.rank; axis++)
    APPEND (key, value->shape.sizes[axis]);
  if (vkf_value_count (value) > MAX_COMPARED_ELEMENTS) {
    guintptr address = (guintptr) value;

    APPEND (key, address);
    return;
  }
  for (gint64 n = 0; n < vkf_value_count (value); n++) {
    gdouble element = vkf_value_get (value, n);

    APPEND (key, element);
  }
}

/* Returns bytes that two nodes with one output share only if they compute the same. */
static GBytes *
describe_node (const VkfNode *node)
{
  GByteArray *key = g_byte_array_new ();

  append_string (key, node->op);
  APPEND (key, node->inputs->len);
  for (guint i = 0; i < node->inputs->len; i++)
    APPEND (key, g_array_index (node->inputs, gint, i));
  for (guint i = 0; i < node->attributes->len; i++) {
    const VkfAttribute *attribute = &g_array_index (node->attributes, VkfAttribute, i);
    guint8 kind = (attribute->string ? 1 : 0) | (attribute->value ? 2 : 0);

    append_string (key, attribute->name);
    APPEND (key, kind);
    if (attribute->string)
      append_string (key, attribute->string);
    if (attribute->value)
      append_value (key, attribute->value);
  }
  return g_byte_array_free_to_bytes (key);
}

static gint
compare_keys (gconstpointer a, gconstpointer b, gpointer unused)
{
  return g_bytes_compare (a, b);
}

static gboolean
is_output (const VkfGraph *self, gint edge)
{
  for (guint n = 0; n < MIN (vkf_graph_count_outputs (self), VKF_MAX_OUTPUTS); n++)
    if (vkf_graph_get_output (self, n) == edge)
      return TRUE;
  return FALSE;
}

static void
read_originals (VkfNode *node, const VkfNode **originals)
{
  for (guint i = 0; i < node->inputs->len; i++) {
    gint *input = &g_array_index (node->inputs, gint, i);

    if (*input != VKF_NO_EDGE && originals[*input])
      *input = vkf_edge_at (originals[*input]->outputs, 0);
  }
}

void
vkf_graph_deduplicate (VkfGraph *self)
{
  g_autoptr (GTree) nodes_by_key =
      g_tree_new_full (compare_keys, NULL, (GDestroyNotify) g_bytes_unref, NULL);
  /* For the output edge of each removed node, the node that replaces it. */
  g_autofree const VkfNode **originals = g_new0 (const VkfNode *, self->edges->len);
  guint n_kept = 0;

  for (guint n = 0; n < self->nodes->len; n++) {
    VkfNode *node = g_ptr_array_index (self->nodes, n);
    gint output = vkf_edge_at (node->outputs, 0);

    read_originals (node, originals);
    if (node->outputs->len == 1 && !is_output (self, output)) {
      g_autoptr (GBytes) key = describe_node (node);

      if ((originals[output] = g_tree_lookup (nodes_by_key, key)))
        continue;
      g_tree_insert (nodes_by_key, g_steal_pointer (&key), node);
    }
    self->nodes->pdata[n_kept++] = node;
  }
  g_ptr_array_set_size (self->nodes, (gint) n_kept);
  /* vkf_graph_sort_further_outputs () may still add other nodes. */
  for (guint n = 0; n < self->all_nodes->len; n++)
    read_originals (g_ptr_array_index (self->all_nodes, n), originals);
}
