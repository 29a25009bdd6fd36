/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Compiles a fuzzed graph, and asserts the bounds that the shaders rely on without checking.
 */
#include "graph-checks.h"

#include "nn/model.h"

#define MAX_BYTES (64 << 20)

static void
check_range (const VkfIndexing *indexing, gint64 count)
{
  gint64 low = indexing->offset, high = indexing->offset;

  for (gint axis = 0; axis < indexing->rank; axis++)
    *(indexing->strides[axis] < 0 ? &low : &high) +=
        (indexing->sizes[axis] - 1) * indexing->strides[axis];
  g_assert_true (low >= 0 && high < count);
}

static void
check_permute (const VkfPermute *permute, VkfExtent in, VkfExtent out)
{
  check_range (&permute->indexing, vkf_extent_count (in));
  g_assert_cmpint (vkf_indexing_count (&permute->indexing), ==, vkf_extent_count (permute->box));
  g_assert_cmpint (permute->origin.width + permute->box.width, <=, out.width);
  g_assert_cmpint (permute->origin.height + permute->box.height, <=, out.height);
  g_assert_cmpint (permute->origin.channels + permute->box.channels, <=, out.channels);
}

static void
check_resample (const VkfResample *resample, VkfExtent in, VkfExtent out)
{
  g_assert_cmpint (in.channels, ==, out.channels);
  for (gint d = VKF_X; d <= VKF_Y; d++)
    for (gint64 n = 0; n < (gint64) resample->n_taps[d] * (d ? out.height : out.width); n++)
      g_assert_true (resample->taps[d][n].index >= -1 &&
          resample->taps[d][n].index < (d ? in.height : in.width));
}

static void
check_conv (const VkfLayer *layer)
{
  const VkfConv *conv = &layer->conv;
  const gint64 *sizes = conv->weights->shape.sizes;
  VkfExtent out = layer->output->extent;

  g_assert_cmpint (sizes[0], ==, conv->n_outputs);
  g_assert_cmpint (sizes[1] * conv->n_groups, ==, layer->inputs[0]->extent.channels);
  g_assert_true (sizes[2] == conv->kernel[VKF_Y] && sizes[3] == conv->kernel[VKF_X]);
  g_assert_cmpint (out.channels * conv->shuffle[VKF_X] * conv->shuffle[VKF_Y], ==, conv->n_outputs);
  vkf_value_get (conv->weights, vkf_value_count (conv->weights) - 1);
  for (gint i = 1; i < layer->n_inputs; i++) {
    VkfExtent residual = layer->inputs[i]->extent;

    residual.width *= conv->upsample[i];
    residual.height *= conv->upsample[i];
    g_assert_true (vkf_extent_is_equal (residual, out));
  }
}

static void
check_elementwise (const VkfLayer *layer)
{
  VkfExtent out = layer->output->extent;

  for (gint i = 0; i < layer->n_inputs; i++) {
    VkfExtent in = layer->inputs[i]->extent;

    g_assert_true (out.width % in.width == 0 && out.height % in.height == 0);
    g_assert_true (in.channels == 1 || in.channels == out.channels);
  }
}

static void
check_matmul (const VkfMatmulParams *matmul, VkfExtent left, VkfExtent right, VkfExtent out)
{
  g_assert_true (left.channels == matmul->depth && right.channels == matmul->depth);
  g_assert_cmpint (out.channels, ==, matmul->n_columns);
  g_assert_cmpint (vkf_extent_pixels (out), ==, vkf_extent_pixels (left));
  g_assert_cmpint (
      vkf_extent_pixels (left) * matmul->n_columns, ==, vkf_extent_pixels (right) * matmul->n_rows);
}

static void
check_tensor (const VkfCompiledGraph *compiled, VkfTensor *tensor)
{
  gint first_plane;
  const VkfTensor *root = vkf_tensor_find_root (tensor, &first_plane);

  g_assert_cmpint (vkf_extent_pixels (tensor->extent), ==, vkf_extent_pixels (root->extent));
  g_assert_cmpint (first_plane, >=, 0);
  g_assert_cmpint (
      first_plane + vkf_extent_planes (tensor->extent), <=, vkf_extent_planes (root->extent));
  if (root->allocation == VKF_ALLOC_ARENA)
    g_assert_cmpuint (root->offset + vkf_compiled_graph_get_bytes (compiled, root), <=,
        g_array_index (compiled->arena_chunk_sizes, guint64, root->arena_chunk));
  if (root->allocation == VKF_ALLOC_CONSTANT) {
    g_assert_cmpint (vkf_value_count (root->constant), ==, vkf_extent_count (root->extent));
    vkf_value_get (root->constant, vkf_value_count (root->constant) - 1);
  }
}

/* Frees `compiled` and clears `error`. Exactly one of them must be set. */
static void
check_compiled_graph (VkfCompiledGraph *compiled, GError **error)
{
  g_assert_true (!compiled != !*error);
  for (guint n = 0; compiled && n < compiled->layers->len; n++) {
    const VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);
    VkfExtent in = layer->inputs[0]->extent, out = layer->output->extent;

    for (gint i = -1; i < layer->n_inputs; i++)
      check_tensor (compiled, i < 0 ? layer->output : layer->inputs[i]);
    if (layer->kind == VKF_LAYER_PERMUTE)
      check_permute (&layer->permute, in, out);
    else if (layer->kind == VKF_LAYER_RESAMPLE)
      check_resample (&layer->resample, in, out);
    else if (layer->kind == VKF_LAYER_CONV)
      check_conv (layer);
    else if (layer->kind == VKF_LAYER_ELEMENTWISE)
      check_elementwise (layer);
    else if (layer->kind == VKF_LAYER_MATMUL)
      check_matmul (&layer->matmul, in, layer->inputs[1]->extent, out);
    else
      g_assert_cmpint (vkf_extent_pixels (layer->inputs[layer->n_inputs - 1]->extent), ==,
          vkf_extent_pixels (out));
  }
  g_clear_pointer (&compiled, vkf_compiled_graph_free);
  g_clear_error (error);
}

void
compile_and_check (VkfGraph *graph)
{
  VkfIndexing shape = { 4, { 1, 6, 9, 14 } };
  g_autoptr (VkfModel) model = NULL;
  g_autoptr (GError) error = NULL;
  gboolean makes_image;
  VkfCompiledGraph *compiled;

  if (!vkf_graph_sort (graph, &error) || !vkf_graph_check_operators (graph, &error)) {
    g_assert_nonnull (error);
    return;
  }
  vkf_graph_deduplicate (graph);
  if (graph->input_rank > 0) {
    shape.rank = graph->input_rank;
    for (gint axis = 0; axis < shape.rank; axis++)
      shape.sizes[axis] = graph->input_sizes[axis] ? graph->input_sizes[axis] : 5;
  }
  compiled = vkf_graph_lower (graph, &shape, &(VkfPrePostProcessing){ 0 }, MAX_BYTES, &error);
  makes_image = compiled && compiled->output_shapes[0].rank == 4 &&
      compiled->output_shapes[0].sizes[1] == shape.sizes[1];
  check_compiled_graph (compiled, &error);
  /* For any graph that is not image-to-image, the search for a valid size would be too slow. */
  if (!makes_image)
    return;

  model = vkf_model_new (graph, &error);
  g_assert_true (!model != !error);
  if (model)
    check_compiled_graph (
        vkf_model_lower (model, (gint[]){ 13, 9 },
            (VkfPrePostProcessing){ .normalizes = TRUE, .reverses_colors = model->n_channels > 1 },
            MAX_BYTES, &error),
        &error);
}
