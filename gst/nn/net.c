/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Holds layers and tensors, and answers what every stage asks about them.
 */
#include "net.h"

VkfNet *
vkf_net_new (VkfGraph *graph, VkfPrecision precision)
{
  VkfNet *self = g_new (VkfNet, 1);

  *self = (VkfNet){ vkf_graph_ref (graph), precision,
    g_array_new (FALSE, FALSE, sizeof (VkfTensor)), g_array_new (FALSE, FALSE, sizeof (VkfLayer)),
    .bank_sizes = g_array_new (FALSE, TRUE, sizeof (guint64)),
    .memory = g_ptr_array_new_with_free_func (g_free) };
  return self;
}

void
vkf_net_free (VkfNet *self)
{
  vkf_graph_unref (self->graph);
  g_array_unref (self->tensors);
  g_array_unref (self->layers);
  g_array_unref (self->bank_sizes);
  g_ptr_array_unref (self->memory);
  g_free (self);
}

gpointer
vkf_net_allocate (VkfNet *self, gsize size)
{
  gpointer memory = g_malloc0 (MAX (size, 1));

  g_ptr_array_add (self->memory, memory);
  return memory;
}

gint
vkf_net_find_root (const VkfNet *self, gint id, gint *first_plane)
{
  gint plane = 0;

  for (; vkf_net_tensor (self, id)->home == VKF_HOME_PARENT; id = vkf_net_tensor (self, id)->parent)
    plane += vkf_net_tensor (self, id)->first_plane;
  if (first_plane)
    *first_plane = plane;
  return id;
}

void
vkf_net_prune (VkfNet *self)
{
  g_autofree gboolean *is_needed = g_new0 (gboolean, self->tensors->len);
  guint n_kept = 0;

  is_needed[self->output] = TRUE;
  for (guint n = self->layers->len; n-- > 0;) {
    VkfLayer *layer = vkf_net_layer (self, n);

    if (!is_needed[vkf_net_find_root (self, layer->output, NULL)])
      layer->kind = VKF_LAYER_NONE;
    for (gint i = 0; i < layer->n_inputs && layer->kind != VKF_LAYER_NONE; i++)
      is_needed[vkf_net_find_root (self, layer->inputs[i], NULL)] = TRUE;
  }
  for (guint n = 0; n < self->layers->len; n++)
    if (vkf_net_layer (self, n)->kind != VKF_LAYER_NONE)
      *vkf_net_layer (self, n_kept++) = *vkf_net_layer (self, n);
  g_array_set_size (self->layers, n_kept);
}

gint
vkf_net_get_format (const VkfNet *self, gint id)
{
  const VkfTensor *tensor = vkf_net_tensor (self, id);
  gboolean is_wide = self->precision == VKF_PRECISION_FLOAT32 || tensor->home == VKF_HOME_CONSTANT;

  return (is_wide ? VKF_STORED_F32 : 0) | (tensor->is_planar ? VKF_STORED_PLANAR : 0);
}

guint64
vkf_net_get_bytes (const VkfNet *self, gint id)
{
  const VkfTensor *tensor = vkf_net_tensor (self, id);
  guint64 channels = tensor->is_planar ? (guint64) tensor->extent.channels
                                       : (guint64) vkf_extent_planes (tensor->extent) * VKF_LANES;

  return channels * (guint64) vkf_extent_pixels (tensor->extent) *
      (vkf_net_get_format (self, id) & VKF_STORED_F32 ? 4 : 2);
}

guint64
vkf_net_get_arena_bytes (const VkfNet *self)
{
  guint64 bytes = 0;

  for (guint bank = 0; bank < self->bank_sizes->len; bank++)
    bytes += g_array_index (self->bank_sizes, guint64, bank);
  return bytes;
}

gint
vkf_conv_find_output (const VkfConv *conv, gint channel, gint n_channels, gint place)
{
  return conv->shuffles_blocks ? place * n_channels + channel
                               : channel * conv->shuffle[VKF_X] * conv->shuffle[VKF_Y] + place;
}
