/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/nn/grid-sample.comp, which reads a tensor at the coordinates in another one.
 */
#include "dispatch.h"

static const guint32 code[] = {
#include "grid-sample.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("grid-sample", code, VKF_ACCESS_READ, FALSE);

void
vkf_grid_sample_configure (VkfLayerDispatch *dispatch)
{
  dispatch->kernel = &kernel;
  dispatch->params.grid_sample = dispatch->layer->grid_sample;
  vkf_layer_dispatch_set_size (dispatch, dispatch->push.dst_extent, 4);
}
