/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Owns a compiled model's layers (GPU dispatches) and tensors, and removes unused layers.
 */
#include "compiled-graph.h"

VkfCompiledGraph *
vkf_compiled_graph_new (VkfGraph *graph, VkfPrecision precision)
{
  VkfCompiledGraph *self = g_new (VkfCompiledGraph, 1);

  *self = (VkfCompiledGraph){ vkf_graph_ref (graph), precision, g_ptr_array_new (),
    g_array_new (FALSE, FALSE, sizeof (VkfLayer)),
    .arena_chunk_sizes = g_array_new (FALSE, TRUE, sizeof (guint64)),
    .memory = g_ptr_array_new_with_free_func (g_free) };
  return self;
}

void
vkf_compiled_graph_free (VkfCompiledGraph *self)
{
  vkf_graph_unref (self->graph);
  g_ptr_array_unref (self->tensors);
  g_array_unref (self->layers);
  g_array_unref (self->arena_chunk_sizes);
  g_ptr_array_unref (self->memory);
  g_free (self);
}

VkfTensor *
vkf_tensor_find_root (VkfTensor *tensor, gint *first_plane)
{
  gint plane = 0;

  for (; tensor->parent; tensor = tensor->parent)
    plane += tensor->first_plane;
  if (first_plane)
    *first_plane = plane;
  return tensor;
}

void
vkf_compiled_graph_prune (VkfCompiledGraph *self)
{
  guint n_kept = 0;

  for (guint i = 0; i < self->tensors->len; i++) {
    VkfTensor *tensor = g_ptr_array_index (self->tensors, i);

    tensor->producer = NULL;
    tensor->n_readers = tensor->allocation == VKF_ALLOC_OUTPUT;
    tensor->first_use = G_MAXUINT;
  }
  for (guint n = self->layers->len; n-- > 0;) {
    VkfLayer *layer = vkf_compiled_graph_layer (self, n);

    if (vkf_tensor_find_root (layer->output, NULL)->n_readers == 0)
      layer->kind = VKF_LAYER_NONE;
    for (gint i = 0; i < layer->n_inputs && layer->kind != VKF_LAYER_NONE; i++)
      vkf_tensor_find_root (layer->inputs[i], NULL)->n_readers++;
  }
  for (guint n = 0; n < self->layers->len; n++)
    if (vkf_compiled_graph_layer (self, n)->kind != VKF_LAYER_NONE)
      *vkf_compiled_graph_layer (self, n_kept++) = *vkf_compiled_graph_layer (self, n);
  g_array_set_size (self->layers, n_kept);

  for (guint n = 0; n < n_kept; n++) {
    VkfLayer *layer = vkf_compiled_graph_layer (self, n);
    VkfTensor *output = vkf_tensor_find_root (layer->output, NULL);

    output->first_use = MIN (output->first_use, n);
    output->last_use = n;
    for (gint i = 0; i < layer->n_inputs; i++)
      vkf_tensor_find_root (layer->inputs[i], NULL)->last_use = n;
    if (layer->kind != VKF_LAYER_PERMUTE ||
        vkf_extent_is_equal (layer->permute.box, layer->output->extent))
      layer->output->producer = layer;
  }
}

gint
vkf_compiled_graph_get_format (const VkfCompiledGraph *self, const VkfTensor *tensor)
{
  gboolean has_own_type = tensor->allocation == VKF_ALLOC_OUTPUT && !self->outputs_picture;
  gboolean is_float32 = (self->precision == VKF_PRECISION_FLOAT32 && !has_own_type) ||
      tensor->allocation == VKF_ALLOC_CONSTANT ||
      vkf_tensor_find_root ((VkfTensor *) tensor, NULL)->is_float32;

  return (is_float32 ? VKF_STORED_F32 : 0) | (tensor->is_planar ? VKF_STORED_PLANAR : 0);
}

guint64
vkf_compiled_graph_get_bytes (const VkfCompiledGraph *self, const VkfTensor *tensor)
{
  guint64 channels = tensor->is_planar ? (guint64) tensor->extent.channels
                                       : (guint64) vkf_extent_planes (tensor->extent) * VKF_LANES;

  return channels * (guint64) vkf_extent_pixels (tensor->extent) *
      (vkf_compiled_graph_get_format (self, tensor) & VKF_STORED_F32 ? 4 : 2);
}

guint64
vkf_compiled_graph_get_arena_bytes (const VkfCompiledGraph *self)
{
  guint64 bytes = 0;

  for (guint arena_chunk = 0; arena_chunk < self->arena_chunk_sizes->len; arena_chunk++)
    bytes += g_array_index (self->arena_chunk_sizes, guint64, arena_chunk);
  return bytes;
}
