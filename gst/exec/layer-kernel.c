/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses a layer's kernel, and fills in what all kernels have.
 */
#include "layer-kernel.h"

#include "config.h"

G_STATIC_ASSERT (sizeof (VkfLayerArguments) <= VKF_MAX_ARGUMENT_BYTES);
G_STATIC_ASSERT (sizeof ((VkfLayerDispatch *) NULL)->record <= VKF_RECORD_BYTES);
G_STATIC_ASSERT (VKF_MAX_PERMUTE_RANK == VKF_MAX_RANK);

static void
fit_conv (VkfLayerDispatch *self, const VkfDevice *device)
{
#ifdef HAVE_MATRICES
  if (vkf_conv_matrix_fit (self, device))
    return;
#endif
  vkf_conv_plain_fit (self, device);
}

void
vkf_layer_dispatch_init (
    VkfLayerDispatch *self, const VkfNet *net, const VkfLayer *layer, const VkfDevice *device)
{
  VkfLayerArguments *arguments = &self->arguments;

  *self = (VkfLayerDispatch){ net, layer };
  arguments->src_extent = vkf_net_tensor (net, layer->inputs[0])->extent;
  arguments->dst_extent = vkf_net_tensor (net, layer->output)->extent;
  for (gint i = 1; i < layer->n_inputs; i++) {
    arguments->other_extents[i - 1] = vkf_net_tensor (net, layer->inputs[i])->extent;
    self->specs[VKF_LAYER_SPEC_OTHER_FORMAT] = vkf_net_get_format (net, layer->inputs[i]);
  }
  self->specs[VKF_LAYER_SPEC_GROUP_SIZE] = VKF_LAYER_GROUP_SIZE;
  self->specs[VKF_LAYER_SPEC_SRC_FORMAT] = vkf_net_get_format (net, layer->inputs[0]);
  self->specs[VKF_LAYER_SPEC_DST_FORMAT] = vkf_net_get_format (net, layer->output);
  /* What costs next to nothing is always on, which spares the driver from compiling variants. */
  self->specs[VKF_LAYER_SPEC_FLAGS] = VKF_LAYER_HAS_SPARE_LANES;

  if (layer->kind == VKF_LAYER_CONV)
    fit_conv (self, device);
  else if (layer->kind == VKF_LAYER_MAP)
    vkf_map_fit (self);
  else if (layer->kind == VKF_LAYER_RESAMPLE)
    vkf_resample_fit (self);
  else
    vkf_permute_fit (self);
}

void
vkf_layer_dispatch_cover (VkfLayerDispatch *self, VkfExtent extent, gint n_taps)
{
  gint64 n_invocations = vkf_extent_pixels (extent) * vkf_extent_planes (extent);

  self->n_groups = (guint64) vkf_divide_up (n_invocations, VKF_LAYER_GROUP_SIZE);
  self->work = (guint64) vkf_extent_count (extent) * (guint64) n_taps * VKF_MOVE_WORK;
}
