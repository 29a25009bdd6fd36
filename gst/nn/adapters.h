/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Adds to a graph the steps that its publisher leaves to the calling program, so that the graph
 * turns an NCHW image into an NCHW image.
 *
 * The graph must be sorted, and stays sorted. No other thread may use it meanwhile.
 */
#pragma once

#include "graph.h"

/* These adapt a graph whose input, or whose output, is NHWC. */
void vkf_graph_transpose_input (VkfGraph *graph);
void vkf_graph_transpose_output (VkfGraph *graph);

/* Whether the graph has the layers of Real-CUGAN's 4x network, but ends before the last addition.
 * The official ncnn models are like this, and output only a residual. */
gboolean vkf_graph_is_real_cugan_residual (const VkfGraph *graph);
/* Adds the input to the output, cropped by `margin` pixels on each side, and enlarged by `scale`
 * with nearest-neighbour upsampling. The graph's opset must be 11 or later. */
void vkf_graph_add_enlarged_input (VkfGraph *graph, gint64 margin, gint scale);
