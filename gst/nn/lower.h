/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Compiles (lowers) a graph of ONNX operators for one input shape into layers that the GPU runs.
 */
#pragma once

#include "compiled-graph.h"

/* Limits the memory and time that one compilation, or one series of shape inferences, may use. The
 * unit is an allocated byte. Work that allocates nothing is charged a nominal number of bytes. */
#define VKF_PLANNING_BUDGET (G_GINT64_CONSTANT (1) << 28)

#define VKF_MAX_MODEL_CHANNELS 4

/* Steps around the model. Normalization and BGR order are undone after it. Zeros turn a step off.
 * Arrays of two are indexed by VKF_X and VKF_Y. For memcmp (), the struct has no padding. */
typedef struct {
  gint64 pad_before[2], pad_after[2]; /* the reflection padding of the input, in pixels */
  gint64 crop[2], size[2]; /* the origin and size of the output region that is kept */
  gboolean normalizes;
  gfloat mean[VKF_MAX_MODEL_CHANNELS], std[VKF_MAX_MODEL_CHANNELS]; /* in the model's RGB or BGR */
  gboolean reverses_colors; /* the model uses BGR order */
  gboolean clamps; /* clamp the output to 0..1 */
  VkfPrecision precision;
  /* If this is above 0, that many of the graph's outputs are stored as they are: nothing is undone,
   * clamped or cropped. Otherwise the first output is a picture, in the type of `precision`. */
  guint n_tensors;
  VkfPrecision tensor_type;
  gboolean scales_depth_map; /* the first tensor is divided by its largest value, if above 1 */
} VkfPrePostProcessing;

/* Fails with all unsupported operators, or else with the first such attribute. The graph must be
 * sorted. */
gboolean vkf_graph_check_operators (const VkfGraph *graph, GError **error);
/* Infers the shapes of the first `n_outputs` outputs, and subtracts the cost from `budget` (see
 * VKF_PLANNING_BUDGET). */
gboolean vkf_graph_infer_shapes (VkfGraph *graph, const VkfIndexing *input, gint64 *budget,
    VkfIndexing *outputs, guint n_outputs, GError **error);
/* Returns a new compiled graph, or NULL. `max_bytes` limits the size of each GPU buffer. */
VkfCompiledGraph *vkf_graph_lower (VkfGraph *graph, const VkfIndexing *input,
    const VkfPrePostProcessing *pre_post, guint64 max_bytes, GError **error);
