/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Compiles a graph: lowers each ONNX node to layers (GPU dispatches), fuses them, and plans memory.
 */
#include "lower.h"

#include "depth-map.h"
#include "nn/ops/operators.h"

/* The amounts charged to VKF_PLANNING_BUDGET per node, and per input or attribute of a node. */
#define NODE_COST 256
#define EDGE_COST 16
/* A compilation may spend this much more for each element of the input. */
#define INPUT_ELEMENT_ALLOWANCE 64
/* ONNX defines fewer operators than this. */
#define MAX_LISTED_OPERATORS 256

static const VkfOperator *
find_operator (const VkfNode *node)
{
  static const VkfOperator *const families[] = { vkf_constant_operators, vkf_shape_operators,
    vkf_concat_operators, vkf_gathering_operators, vkf_arithmetic_operators,
    vkf_convolution_operators, vkf_matmul_operators, vkf_normalization_operators,
    vkf_reduction_operators, vkf_padding_operators, vkf_pooling_operators, vkf_resizing_operators,
    vkf_grid_sample_operators, vkf_cast_operators, vkf_lookup_operators, vkf_ranking_operators };

  for (guint i = 0; i < G_N_ELEMENTS (families); i++)
    for (const VkfOperator *entry = families[i]; entry->name; entry++)
      if (g_str_equal (entry->name, node->op))
        return entry;
  return NULL;
}

static gboolean
check_attributes (const VkfNode *node, const VkfOperator *entry, GError **error)
{
  g_auto (GStrv) accepted = g_strsplit (entry->attributes ? entry->attributes : "", " ", -1);

  for (guint i = 0; i < node->attributes->len; i++) {
    const VkfAttribute *attribute = &g_array_index (node->attributes, VkfAttribute, i);

    if (!g_strv_contains ((const gchar *const *) accepted, attribute->name))
      return vkf_refuse_format (error, "The %s has the attribute '%.80s', which is not supported",
          node->label, attribute->name);
    if (vkf_node_get_attribute (node, attribute->name) != attribute)
      return vkf_refuse_format (
          error, "The %s has the attribute '%s' twice", node->label, attribute->name);
  }
  return TRUE;
}

/* Fails with the first node of each operator that is not supported. */
static gboolean
check_operator_names (const VkfGraph *graph, GError **error)
{
  g_autoptr (GPtrArray) lacking = g_ptr_array_new ();
  g_autoptr (GString) labels = g_string_new (NULL);

  for (guint n = 0; n < graph->nodes->len; n++) {
    const VkfNode *node = g_ptr_array_index (graph->nodes, n);

    if (find_operator (node) ||
        g_ptr_array_find_with_equal_func (lacking, node->op, g_str_equal, NULL))
      continue;
    if (lacking->len == MAX_LISTED_OPERATORS) {
      g_string_append (labels, ", and others");
      break;
    }
    g_string_append_printf (labels, "%s%s", lacking->len > 0 ? ", " : "", node->label);
    g_ptr_array_add (lacking, (gpointer) node->op);
  }
  return lacking->len == 0 ||
      vkf_refuse_format (error, "The model has operators that are not supported: %s", labels->str);
}

gboolean
vkf_graph_check_operators (const VkfGraph *graph, GError **error)
{
  if (!check_operator_names (graph, error))
    return FALSE;
  for (guint n = 0; n < graph->nodes->len && !graph->is_from_ncnn; n++) {
    const VkfNode *node = g_ptr_array_index (graph->nodes, n);

    if (!check_attributes (node, find_operator (node), error))
      return FALSE;
  }
  return TRUE;
}

static void
lower_node (VkfLowering *lowering)
{
  const VkfNode *node = lowering->node;
  const VkfOperator *entry = find_operator (node);
  gint output = vkf_edge_at (node->outputs, 0);
  const VkfValue *result;

  for (guint i = 0; i < MAX (entry->n_inputs, node->inputs->len); i++)
    if (!vkf_lowering_get_input (lowering, i) &&
        (i < entry->n_inputs || vkf_edge_at (node->inputs, i) != VKF_NO_EDGE))
      vkf_lowering_fail (
          lowering, "lacks its input %u, or reads an output that is not supported", i + 1);
  if (!vkf_lowering_spend (
          lowering, NODE_COST + EDGE_COST * (gint64) (node->inputs->len + node->attributes->len)))
    return;

  result = entry->lower (lowering, vkf_lowering_get_input (lowering, 0), entry->op_arg);
  result = vkf_lower_result_type (lowering, result);
  if (!result)
    vkf_lowering_fail (lowering, "lacks an input");
  if (output != VKF_NO_EDGE)
    lowering->edges[output] = result;
}

/* Lowers the nodes that the first `n_results` outputs need, and stores those outputs' values. */
static gboolean
lower_nodes (
    VkfLowering *lowering, const VkfValue *input, const VkfValue **results, guint n_results)
{
  const VkfGraph *graph = lowering->compiled->graph;
  guint next = 0;

  lowering->edges = vkf_lowering_allocate (lowering, graph->edges->len, sizeof *lowering->edges);
  if (!lowering->edges)
    return FALSE;
  for (guint id = 0; id < graph->edges->len; id++)
    lowering->edges[id] = vkf_graph_get_edge (graph, (gint) id)->constant;
  lowering->edges[graph->input] = input;
  for (guint n = 0; n < n_results; n++) {
    const VkfValue **result = &lowering->edges[vkf_graph_get_output (graph, n)];

    while (!*result && next < graph->nodes->len && !lowering->error) {
      lowering->node = g_ptr_array_index (graph->nodes, next++);
      lower_node (lowering);
    }
    lowering->node = NULL;
    if (!*result)
      vkf_lowering_fail (lowering, "has an output that is not supported");
    if (!*result || lowering->error)
      return FALSE;
    results[n] = *result;
  }
  return TRUE;
}

static VkfTensor *
new_planar_tensor (VkfLowering *lowering, const VkfIndexing *shape, VkfAllocationType allocation)
{
  VkfExtent extent = vkf_extent_of (shape);
  VkfTensor *tensor =
      vkf_lowering_new_tensor (lowering, extent.channels, extent.height, extent.width);

  if (tensor)
    *tensor = (VkfTensor){ extent, allocation, .is_planar = TRUE };
  return tensor;
}

/* ---- Pre- and post-processing ---- */

static const VkfValue *
apply_per_channel (VkfLowering *lowering, gint op, const VkfValue *x, const gfloat *values)
{
  VkfValue *constant = x
      ? vkf_lowering_new_constant (lowering, FALSE, 3, (gint64[]){ x->shape.sizes[1], 1, 1 })
      : NULL;

  for (gint c = 0; constant && c < x->shape.sizes[1]; c++)
    vkf_constant_set (constant, c, values[c]);
  return vkf_lower_binary (lowering, op, x, constant);
}

static const VkfValue *
reverse_colors (VkfLowering *lowering, const VkfValue *x)
{
  const VkfValue *pieces[] = { vkf_lower_slice (lowering, x, 1, 2, 3, -1), NULL };

  if (!x || x->shape.sizes[1] == 3)
    return pieces[0];
  pieces[1] = vkf_lower_slice (lowering, x, 1, 3, 1, 1);
  return vkf_lower_concat (lowering, pieces, 2, 1);
}

static const VkfValue *
add_preprocessing (VkfLowering *lowering, const VkfValue *x, const VkfPrePostProcessing *pre_post)
{
  if (pre_post->reverses_colors)
    x = reverse_colors (lowering, x);
  /* Convert the NCHW input to the shaders' channel-interleaved layout once, not once per reader. */
  if (x)
    x = vkf_lowering_value_of (lowering,
        vkf_lowering_as_tensor (lowering, x, vkf_extent_of (&x->shape)), x->shape.rank,
        x->shape.sizes);
  if (pre_post->normalizes)
    x = apply_per_channel (lowering, VKF_OP_DIV,
        apply_per_channel (lowering, VKF_OP_SUB, x, pre_post->mean), pre_post->std);
  return vkf_lower_pad (lowering, x, pre_post->pad_before, pre_post->pad_after, VKF_PAD_REFLECT, 0);
}

/* Denormalizes and clamps before cropping, since a crop would block fusion into the last Conv. */
static const VkfValue *
add_postprocessing (VkfLowering *lowering, const VkfValue *x, const VkfPrePostProcessing *pre_post)
{
  if (pre_post->normalizes)
    x = apply_per_channel (lowering, VKF_OP_ADD,
        apply_per_channel (lowering, VKF_OP_MUL, x, pre_post->std), pre_post->mean);
  if (pre_post->clamps)
    x = vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_CLIP, 0, 1 }, x);
  for (gint d = VKF_X; d <= VKF_Y && pre_post->size[d] > 0; d++)
    x = vkf_lower_slice (lowering, x, 3 - d, pre_post->crop[d], pre_post->size[d], 1);
  return pre_post->reverses_colors ? reverse_colors (lowering, x) : x;
}

/* Fills `results` with one value for each output that `pre_post` asks for. */
static gboolean
lower_with_processing (VkfLowering *lowering, const VkfIndexing *input,
    const VkfPrePostProcessing *pre_post, const VkfValue *results[VKF_MAX_OUTPUTS])
{
  const VkfValue *x;

  if (!vkf_lowering_check_sizes (lowering, input->rank, input->sizes))
    return FALSE;
  lowering->compiled->input = new_planar_tensor (lowering, input, VKF_ALLOC_INPUT);
  x = vkf_lowering_value_of (lowering, lowering->compiled->input, input->rank, input->sizes);
  x = add_preprocessing (lowering, x, pre_post);
  if (!lower_nodes (lowering, x, results, MAX (pre_post->n_tensors, 1)))
    return FALSE;
  if (pre_post->scales_depth_map)
    results[0] = vkf_lower_division_by_maximum (lowering, results[0]);
  if (pre_post->n_tensors > 0)
    return !lowering->error;

  x = results[0];
  if (pre_post->size[VKF_X] > 0 &&
      (x->shape.rank != 4 || x->shape.sizes[0] != 1 || x->shape.sizes[1] != input->sizes[1] ||
          x->shape.sizes[2] < pre_post->crop[VKF_Y] + pre_post->size[VKF_Y] ||
          x->shape.sizes[3] < pre_post->crop[VKF_X] + pre_post->size[VKF_X]))
    vkf_lowering_fail (lowering, "does not scale this size as it does others");
  else
    results[0] = add_postprocessing (lowering, x, pre_post);
  return !lowering->error;
}

gboolean
vkf_graph_infer_shapes (VkfGraph *graph, const VkfIndexing *input, gint64 *budget,
    VkfIndexing *outputs, guint n_outputs, GError **error)
{
  g_autoptr (VkfCompiledGraph) compiled = vkf_compiled_graph_new (graph, VKF_PRECISION_FLOAT32);
  VkfLowering lowering = { compiled, .budget = budget, .infers_shapes_only = TRUE };
  const VkfValue *results[VKF_MAX_OUTPUTS];

  if (!lower_with_processing (
          &lowering, input, &(VkfPrePostProcessing){ .n_tensors = n_outputs }, results)) {
    g_propagate_error (error, lowering.error);
    return FALSE;
  }
  for (guint n = 0; n < n_outputs; n++)
    outputs[n] = vkf_indexing_dense (results[n]->shape.rank, results[n]->shape.sizes);
  return TRUE;
}

static void
add_outputs (
    VkfLowering *lowering, const VkfValue *const *results, const VkfPrePostProcessing *pre_post)
{
  VkfCompiledGraph *compiled = lowering->compiled;

  compiled->outputs_picture = pre_post->n_tensors == 0;
  compiled->n_outputs = MAX (pre_post->n_tensors, 1);
  for (guint n = 0; n < compiled->n_outputs; n++) {
    const VkfIndexing *shape = &results[n]->shape;
    VkfTensor *output = new_planar_tensor (lowering, shape, VKF_ALLOC_OUTPUT);

    if (!output)
      return;
    output->is_float32 =
        !compiled->outputs_picture && pre_post->tensor_type == VKF_PRECISION_FLOAT32;
    compiled->outputs[n] = output;
    compiled->output_shapes[n] = vkf_indexing_dense (shape->rank, shape->sizes);
    vkf_lowering_copy (lowering, results[n], output, (VkfExtent){ 0 }, output->extent);
  }
}

/* A broadcast constant is expanded for the GPU, so it can be far larger than in the model file. */
static void
check_constant_bytes (VkfLowering *lowering)
{
  guint64 bytes = 0;

  for (guint n = 0; n < lowering->compiled->layers->len; n++) {
    const VkfLayer *layer = vkf_compiled_graph_layer (lowering->compiled, n);

    for (gint i = 0; i < layer->n_inputs; i++)
      if (layer->inputs[i]->allocation == VKF_ALLOC_CONSTANT)
        bytes += (guint64) vkf_extent_count (layer->inputs[i]->extent) * 4;
    if (layer->kind == VKF_LAYER_CONV)
      bytes += (guint64) vkf_value_count (layer->conv.weights) * 2;
  }
  if (bytes > VKF_MAX_MODEL_BYTES)
    vkf_lowering_fail (lowering, "has weights and constants past the limit of 2 GiB");
}

/* Some constants grow with the image, such as the indices from which an attention mask is made. */
static gint64
get_budget (const VkfIndexing *input)
{
  gint64 count =
      vkf_sizes_are_valid ((gsize) input->rank, input->sizes) ? vkf_indexing_count (input) : 0;

  return VKF_PLANNING_BUDGET + MIN (count * INPUT_ELEMENT_ALLOWANCE, 2 * VKF_PLANNING_BUDGET);
}

VkfCompiledGraph *
vkf_graph_lower (VkfGraph *graph, const VkfIndexing *input, const VkfPrePostProcessing *pre_post,
    guint64 max_bytes, GError **error)
{
  g_autoptr (VkfCompiledGraph) compiled = vkf_compiled_graph_new (graph, pre_post->precision);
  gint64 budget = get_budget (input);
  VkfLowering lowering = { compiled, .budget = &budget };
  const VkfValue *results[VKF_MAX_OUTPUTS];

  if (lower_with_processing (&lowering, input, pre_post, results))
    add_outputs (&lowering, results, pre_post);
  if (!lowering.error) {
    vkf_compiled_graph_fuse (compiled);
    vkf_compiled_graph_choose_precisions (compiled);
    check_constant_bytes (&lowering);
  }
  if (lowering.error) {
    g_propagate_error (error, lowering.error);
    return NULL;
  }
  return vkf_compiled_graph_plan_memory (compiled, max_bytes, error) ? g_steal_pointer (&compiled)
                                                                     : NULL;
}
