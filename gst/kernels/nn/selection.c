/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses the compute shader for a neural network layer, and sets the parameters common to all.
 */
#include "config.h"
#include "dispatch.h"

G_STATIC_ASSERT (sizeof (VkfLayerPushConstants) <= VKF_MAX_PUSH_CONSTANT_BYTES);
G_STATIC_ASSERT (sizeof ((VkfLayerDispatch *) NULL)->params <= VKF_LAYER_PARAMS_BYTES);
G_STATIC_ASSERT (VKF_MAX_PERMUTE_RANK == VKF_MAX_RANK);

VkfLayerLimits
vkf_layer_limits_of_device (const VkfDevice *device)
{
  return (VkfLayerLimits){
    .coop_matrix = device->physical.coop_matrix,
    .max_group_size = vkf_device_max_workgroup_size (device),
    .max_shared_bytes = vkf_device_max_shared_bytes (device),
    .tuning = device->tuning,
    .has_fast_float16 = device->physical.has_float16 && device->tuning->winograd_float16.rows > 0,
    .n_cores = device->physical.n_cores,
  };
}

static void
configure_conv (VkfLayerDispatch *self, const VkfLayerLimits *limits)
{
#ifdef HAVE_MATRICES
  if (vkf_conv_winograd_coopmat_configure (self, limits) ||
      vkf_conv_coopmat_configure (self, limits) || vkf_conv_im2col_coopmat_configure (self, limits))
    return;
#endif
  if (!vkf_conv_depthwise_configure (self) && !vkf_conv_winograd_configure (self, limits))
    vkf_conv_direct_configure (self, limits);
}

static void
configure_matmul (VkfLayerDispatch *self, const VkfLayerLimits *limits)
{
#ifdef HAVE_MATRICES
  if (vkf_matmul_coopmat_configure (self, limits))
    return;
#endif
  vkf_matmul_direct_configure (self);
}

void
vkf_layer_dispatch_init (VkfLayerDispatch *self, const VkfCompiledGraph *compiled,
    const VkfLayer *layer, gint n_images, const VkfLayerLimits *limits)
{
  VkfLayerPushConstants *push = &self->push;

  *self = (VkfLayerDispatch){ compiled, layer, n_images };
  push->src_extent = layer->inputs[0]->extent;
  push->dst_extent = layer->output->extent;
  for (gint i = 1; i < layer->n_inputs; i++) {
    push->other_extents[i - 1] = layer->inputs[i]->extent;
    self->specs[VKF_LAYER_SPEC_OTHER_FORMAT] =
        vkf_compiled_graph_get_format (compiled, layer->inputs[i]);
  }
  self->specs[VKF_LAYER_SPEC_GROUP_SIZE] = VKF_LAYER_GROUP_SIZE;
  self->specs[VKF_LAYER_SPEC_SRC_FORMAT] =
      vkf_compiled_graph_get_format (compiled, layer->inputs[0]);
  self->specs[VKF_LAYER_SPEC_DST_FORMAT] = vkf_compiled_graph_get_format (compiled, layer->output);
  /* This flag zeroes the padding after a tensor's last channel. That is nearly free, so the flag is
   * set even for a tensor without padding, which leaves fewer distinct pipelines to compile. */
  self->specs[VKF_LAYER_SPEC_FLAGS] = VKF_LAYER_HAS_SPARE_LANES;

  if (layer->kind == VKF_LAYER_CONV)
    configure_conv (self, limits);
  else if (layer->kind == VKF_LAYER_ELEMENTWISE)
    vkf_elementwise_configure (self);
  else if (layer->kind == VKF_LAYER_RESAMPLE)
    vkf_resample_configure (self);
  else if (layer->kind == VKF_LAYER_ACROSS_CHANNELS)
    vkf_across_channels_configure (self);
  else if (layer->kind == VKF_LAYER_MATMUL)
    configure_matmul (self, limits);
  else if (layer->kind == VKF_LAYER_GRID_SAMPLE)
    vkf_grid_sample_configure (self);
  else if (layer->kind == VKF_LAYER_LOOKUP)
    vkf_lookup_configure (self);
  else if (layer->kind == VKF_LAYER_RANKING)
    vkf_ranking_configure (self);
  else
    vkf_permute_configure (self);
}
