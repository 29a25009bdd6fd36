/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds the last activation of a graph, and lowers the division of a depth map by its maximum.
 */
#include "depth-map.h"

#include "nn/ops/operators.h"

/* Returns the edge that `node` multiplies or divides by a constant, or VKF_NO_EDGE. */
static gint
find_scaled_edge (const VkfGraph *graph, const VkfNode *node)
{
  const gboolean multiplies = g_str_equal (node->op, "Mul");

  for (guint n = 0; n < (multiplies ? 2 : g_str_equal (node->op, "Div")); n++) {
    const gint factor = vkf_edge_at (node->inputs, 1 - n);
    const VkfGraphEdge *edge = factor == VKF_NO_EDGE ? NULL : vkf_graph_get_edge (graph, factor);

    if (edge &&
        (edge->constant || (edge->producer && g_str_equal (edge->producer->op, "Constant"))))
      return vkf_edge_at (node->inputs, n);
  }
  return VKF_NO_EDGE;
}

gboolean
vkf_graph_makes_depth_map (const VkfGraph *graph)
{
  static const gchar *const unbounded[] = { "Relu", "Exp", "Softplus", NULL };
  static const gchar *const keeping_the_range[] = { "Cast", "Gather", "Identity", "Reshape",
    "Resize", "Slice", "Squeeze", "Transpose", "Unsqueeze", "Upsample", NULL };
  gboolean is_scaled = FALSE;

  for (gint edge = graph->output; edge != VKF_NO_EDGE;) {
    const VkfNode *node = vkf_graph_get_edge (graph, edge)->producer;

    if (!node)
      break;
    /* Models of metric depth multiply a sigmoid by their largest distance. */
    if (g_strv_contains (unbounded, node->op) || (is_scaled && g_str_equal (node->op, "Sigmoid")))
      return TRUE;
    if (g_strv_contains (keeping_the_range, node->op)) {
      edge = vkf_edge_at (node->inputs, 0);
    } else {
      edge = find_scaled_edge (graph, node);
      is_scaled = TRUE;
    }
  }
  return FALSE;
}

const VkfValue *
vkf_lower_division_by_maximum (VkfLowering *lowering, const VkfValue *x)
{
  const VkfValue *maximum =
      vkf_lower_reduction (lowering, x, (1u << x->shape.rank) - 1, VKF_REDUCE_MAX);

  return vkf_lower_binary (lowering, VKF_OP_DIV, x,
      vkf_lower_binary (lowering, VKF_OP_MAX, maximum, vkf_lowering_scalar (lowering, 1)));
}
