/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A model as a graph of ONNX operators, whether it was read from ONNX or from ncnn files.
 *
 * The graph is independent of the input size. It is immutable once sorted, and then thread-safe.
 */
#pragma once

#include "value.h"

#define VKF_MAX_NODES 100000
#define VKF_MAX_EDGES 320000
#define VKF_MAX_MODEL_BYTES (G_GUINT64_CONSTANT (1) << 31)
#define VKF_MAX_OUTPUTS 16
#define VKF_NO_EDGE (-1)

typedef struct {
  const gchar *name;
  const gchar *string; /* this or `value` is set, or neither if the type is unsupported */
  const VkfValue *value;
} VkfAttribute;

typedef struct {
  const gchar *op;
  const gchar *label; /* names the node in error messages, such as "Conv node 'body.2'" */
  GArray *inputs, *outputs; /* gint edge indices; VKF_NO_EDGE for an omitted optional one */
  GArray *attributes;
  gboolean is_visited, is_sorted; /* private to vkf_graph_sort () */
} VkfNode;

typedef struct {
  const gchar *name;
  const VkfValue *constant;
  VkfNode *producer;
} VkfGraphEdge;

typedef struct {
  gint opset;
  gboolean is_from_ncnn; /* if set, nodes may have a few attributes that ONNX does not define */
  gint input, output; /* edge indices; `output` is the first output */
  GArray *further_outputs; /* the edge indices of the other outputs */
  gint input_rank; /* 0 if the file does not declare the input's shape */
  gint64 input_sizes[VKF_MAX_RANK]; /* 0 for a dynamic dimension */
  /* After sorting, the nodes that the sorted outputs depend on, in topological order. Those for
   * the first output come first. */
  GPtrArray *nodes;
  GArray *edges;

  /* Private */
  GTree *edges_by_name, *metadata;
  GStringChunk *strings;
  GPtrArray *all_nodes, *values, *bytes;
} VkfGraph;

VkfGraph *vkf_graph_new (void);
VkfGraph *vkf_graph_ref (VkfGraph *graph);
void vkf_graph_unref (VkfGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfGraph, vkf_graph_unref)

/* ---- Building a graph. Strings are copied, and the graph owns all returned objects. ---- */

/* Returns the index of the edge `name`, which is added if it is new. An empty name returns
 * VKF_NO_EDGE, and NULL always adds an anonymous edge. */
gint vkf_graph_find_edge (VkfGraph *graph, const gchar *name);
/* Adds a constant. Takes ownership of `bytes`, whose size must match `type` and `sizes`. */
const VkfValue *vkf_graph_add_value (
    VkfGraph *graph, VkfDataType type, gint rank, const gint64 *sizes, GBytes *bytes);
/* Adds a float64 constant with a copy of `numbers`, which are in row-major order. */
const VkfValue *vkf_graph_add_numbers (
    VkfGraph *graph, gint rank, const gint64 *sizes, const gdouble *numbers);
/* Returns a new anonymous edge that holds the constant `value`. */
gint vkf_graph_add_constant_edge (VkfGraph *graph, const VkfValue *value);
/* `op` is the ONNX operator. `file_op` is the operator's name in the file, for error messages. */
VkfNode *vkf_graph_add_node (
    VkfGraph *graph, const gchar *op, const gchar *file_op, const gchar *name);
/* Gives a new node its input edges and its only output edge. */
void vkf_node_connect (VkfNode *node, const gint *inputs, guint n_inputs, gint output);
void vkf_graph_add_attribute (
    VkfGraph *graph, VkfNode *node, const gchar *name, const gchar *string, const VkfValue *value);
/* Stores an entry of ONNX's metadata_props. */
void vkf_graph_add_metadata (VkfGraph *graph, const gchar *key, const gchar *value);
/* Call this last, to fill `nodes` for the first output. Fails if the input or output is unset, if
 * an edge is defined twice, or if the output depends on a cycle or on an undefined edge. */
gboolean vkf_graph_sort (VkfGraph *graph, GError **error);
/* Adds the nodes of the other outputs to a sorted graph, which no other thread may use meanwhile.
 * This is a separate step, because a model that makes a picture does not need them to be valid. */
gboolean vkf_graph_sort_further_outputs (VkfGraph *graph, GError **error);

/* Removes each node of a sorted graph that repeats an earlier node. It is in deduplicate.c. */
void vkf_graph_deduplicate (VkfGraph *graph);

static inline VkfGraphEdge *
vkf_graph_get_edge (const VkfGraph *graph, gint edge)
{
  return &g_array_index (graph->edges, VkfGraphEdge, edge);
}

/* Returns the n-th entry of a node's inputs or outputs, or VKF_NO_EDGE if there is none. */
static inline gint
vkf_edge_at (const GArray *edges, guint n)
{
  return n < edges->len ? g_array_index (edges, gint, n) : VKF_NO_EDGE;
}

static inline guint
vkf_graph_count_outputs (const VkfGraph *graph)
{
  return 1 + graph->further_outputs->len;
}

/* Returns the edge index of the n-th output. */
static inline gint
vkf_graph_get_output (const VkfGraph *graph, guint n)
{
  return n == 0 ? graph->output : vkf_edge_at (graph->further_outputs, n - 1);
}

/* Returns NULL if the file has no such entry. */
const gchar *vkf_graph_get_metadata (const VkfGraph *graph, const gchar *key);

/* Returns NULL if the node has no such attribute. */
const VkfAttribute *vkf_node_get_attribute (const VkfNode *node, const gchar *name);
