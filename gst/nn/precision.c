/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses the tensors that are stored as float32 even if the model runs in float16: GridSample's
 * coordinates, a detector's boxes and integers, for which float16 is too coarse, and powers, which
 * would exceed its range.
 */
#include "compiled-graph.h"

/* A tensor that lies inside another one has the data type of that tensor. */
static gboolean *
find_float32_flag (VkfTensor *tensor)
{
  return &vkf_tensor_find_root (tensor, NULL)->is_float32;
}

/* Marks integers, and all that is computed from them up to the next convolution, such as class
 * numbers that are cast to float and joined with boxes. The indices of a lookup do not count. */
static void
widen_integers (VkfCompiledGraph *compiled)
{
  for (guint n = 0; n < compiled->layers->len; n++) {
    const VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);
    VkfTensor *output = layer->output;

    if (vkf_layer_multiplies_matrices (layer) || output->allocation == VKF_ALLOC_OUTPUT)
      continue;
    for (gint i = 0; i < (layer->kind == VKF_LAYER_LOOKUP ? 1 : layer->n_inputs); i++)
      output->is_exact |= vkf_tensor_find_root (layer->inputs[i], NULL)->is_exact;
    *find_float32_flag (output) |= output->is_exact;
  }
}

/* Marks GridSample's grid, and all that it, an integer or a float32 output is computed from since
 * the last convolution. */
static void
widen_coordinates (VkfCompiledGraph *compiled)
{
  for (guint n = compiled->layers->len; n-- > 0;) {
    const VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);

    if (layer->kind == VKF_LAYER_GRID_SAMPLE)
      *find_float32_flag (layer->inputs[1]) = TRUE;
    for (gint i = 0; i < layer->n_inputs && !vkf_layer_multiplies_matrices (layer); i++)
      *find_float32_flag (layer->inputs[i]) |= *find_float32_flag (layer->output);
  }
}

/* Marks powers, and all that is computed from marked tensors alone, such as a variance. */
static void
widen_powers (VkfCompiledGraph *compiled)
{
  for (guint n = 0; n < compiled->layers->len; n++) {
    const VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);
    gboolean reads_float32 = FALSE, reads_float16 = FALSE;
    gboolean is_power = layer->kind == VKF_LAYER_ELEMENTWISE &&
        (layer->elementwise.id == VKF_OP_POW ||
            (layer->elementwise.id == VKF_OP_MUL && layer->inputs[0] == layer->inputs[1]));

    for (gint i = 0; i < layer->n_inputs; i++)
      if (layer->inputs[i]->allocation != VKF_ALLOC_CONSTANT)
        *(*find_float32_flag (layer->inputs[i]) ? &reads_float32 : &reads_float16) = TRUE;
    if (layer->output->allocation != VKF_ALLOC_OUTPUT &&
        (is_power || (reads_float32 && !reads_float16 && layer->output->producer)))
      *find_float32_flag (layer->output) = TRUE;
  }
}

void
vkf_compiled_graph_choose_precisions (VkfCompiledGraph *compiled)
{
  if (compiled->precision == VKF_PRECISION_FLOAT16) {
    widen_integers (compiled);
    widen_coordinates (compiled);
    widen_powers (compiled);
  }
  for (guint n = 0; n < compiled->layers->len; n++) {
    const VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);

    for (gint i = 0; i < layer->n_inputs && vkf_layer_multiplies_matrices (layer); i++)
      *find_float32_flag (layer->inputs[i]) = FALSE;
    if (layer->kind == VKF_LAYER_CONV)
      *find_float32_flag (layer->output) = FALSE;
  }
  compiled->input->is_float32 = FALSE;
}
