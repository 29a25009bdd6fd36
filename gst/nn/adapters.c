/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Adds nodes before and after a model's graph: transposes for NHWC, and the sum with the input for
 * a model that outputs only a residual.
 */
#include "adapters.h"

#define FIRST 0
#define LAST (-1)

/* Inserts a node at `position` in the sorted nodes, as the producer of the edge `output`. */
static VkfNode *
insert_node (VkfGraph *graph, gint position, const gchar *op, const gint *inputs, guint n_inputs,
    gint output)
{
  VkfNode *node = vkf_graph_add_node (graph, op, op, position == FIRST ? "input" : "output");

  vkf_node_connect (node, inputs, n_inputs, output);
  vkf_graph_get_edge (graph, output)->producer = node;
  g_ptr_array_insert (graph->nodes, position, node);
  return node;
}

/* Appends a node, whose output becomes the graph's. */
static VkfNode *
append_node (VkfGraph *graph, const gchar *op, const gint *inputs, guint n_inputs)
{
  graph->output = vkf_graph_find_edge (graph, NULL);
  return insert_node (graph, LAST, op, inputs, n_inputs, graph->output);
}

/* Returns a constant with one integer for each axis of an image. */
static const VkfValue *
add_integers (VkfGraph *graph, const gint64 values[4])
{
  return vkf_graph_add_value (
      graph, VKF_DATA_INT64, 1, &(gint64){ 4 }, g_bytes_new (values, 4 * sizeof *values));
}

static gint
add_integers_edge (VkfGraph *graph, const gint64 values[4])
{
  return vkf_graph_add_constant_edge (graph, add_integers (graph, values));
}

/* ---- NHWC ---- */

void
vkf_graph_transpose_input (VkfGraph *graph)
{
  const gint64 *nhwc = graph->input_sizes, nchw[] = { nhwc[0], nhwc[3], nhwc[1], nhwc[2] };
  gint input = vkf_graph_find_edge (graph, NULL);

  vkf_graph_add_attribute (graph, insert_node (graph, FIRST, "Transpose", &input, 1, graph->input),
      "perm", NULL, add_integers (graph, (gint64[]){ 0, 2, 3, 1 }));
  graph->input = input;
  memcpy (graph->input_sizes, nchw, sizeof nchw);
}

void
vkf_graph_transpose_output (VkfGraph *graph)
{
  vkf_graph_add_attribute (graph, append_node (graph, "Transpose", &(gint){ graph->output }, 1),
      "perm", NULL, add_integers (graph, (gint64[]){ 0, 3, 1, 2 }));
}

/* ---- Residuals ---- */

gboolean
vkf_graph_is_real_cugan_residual (const VkfGraph *graph)
{
  /* The output channels of each Conv, including those of the squeeze-and-excitation blocks. Each
   * Conv depends on the one before, so every topological order has this sequence. */
  static const gint64 channels[] = { 32, 64, 64, 128, 64, 8, 64, 64, 32, 64, 64, 64, 128, 16, 128,
    128, 256, 128, 16, 128, 64, 64, 8, 64, 64, 64, 12 };
  const gchar *last_op = "";
  guint n_convs = 0;

  for (guint n = 0; n < graph->nodes->len; n++) {
    const VkfNode *node = g_ptr_array_index (graph->nodes, n);
    gint edge = vkf_edge_at (node->inputs, 1);
    const VkfValue *weights =
        edge == VKF_NO_EDGE ? NULL : vkf_graph_get_edge (graph, edge)->constant;

    if (g_str_equal (node->op, "Conv") &&
        (!weights || n_convs == G_N_ELEMENTS (channels) ||
            weights->shape.sizes[0] != channels[n_convs++]))
      return FALSE;
    last_op = g_str_equal (node->op, "Identity") ? last_op : node->op;
  }
  return graph->is_from_ncnn && n_convs == G_N_ELEMENTS (channels) &&
      g_str_equal (last_op, "DepthToSpace");
}

void
vkf_graph_add_enlarged_input (VkfGraph *graph, gint64 margin, gint scale)
{
  const gint residual = graph->output;
  const gint64 end = margin > 0 ? -margin : G_MAXINT;
  gint scales = add_integers_edge (graph, (gint64[]){ 1, 1, scale, scale });
  VkfNode *resize;

  append_node (graph, "Slice",
      (gint[]){ graph->input, add_integers_edge (graph, (gint64[]){ 0, 0, margin, margin }),
          add_integers_edge (graph, (gint64[]){ G_MAXINT, G_MAXINT, end, end }) },
      3);
  resize = append_node (graph, "Resize", (gint[]){ graph->output, VKF_NO_EDGE, scales }, 3);
  vkf_graph_add_attribute (graph, resize, "coordinate_transformation_mode", "asymmetric", NULL);
  vkf_graph_add_attribute (graph, resize, "nearest_mode", "floor", NULL);
  append_node (graph, "Add", (gint[]){ residual, graph->output }, 2);
}
