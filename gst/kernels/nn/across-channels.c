/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/nn/across-channels.comp, which normalizes or sums the channels of each pixel.
 */
#include "dispatch.h"

static const guint32 code[] = {
#include "across-channels.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("across-channels", code, VKF_ACCESS_READ, FALSE);

void
vkf_across_channels_configure (VkfLayerDispatch *dispatch)
{
  const VkfAcrossChannels *across = &dispatch->layer->across_channels;
  VkfExtent extent = dispatch->push.src_extent;

  dispatch->kernel = &kernel;
  dispatch->specs[VKF_LAYER_SPEC_OP] = across->op;
  dispatch->params.across_channels =
      (VkfAcrossChannelsParams){ extent.channels, across->parameter };
  vkf_layer_dispatch_set_size (
      dispatch, (VkfExtent){ extent.width, extent.height, 1 }, 2 * extent.channels);
}
