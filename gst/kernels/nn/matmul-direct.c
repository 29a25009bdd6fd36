/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/nn/matmul-direct.comp, which multiplies batches of matrices on any device.
 */
#include "dispatch.h"

static const guint32 code[] = {
#include "matmul-direct.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("matmul-direct", code, VKF_ACCESS_READ, FALSE);

void
vkf_matmul_direct_configure (VkfLayerDispatch *dispatch)
{
  const VkfMatmulParams *matmul = &dispatch->layer->matmul;

  dispatch->kernel = &kernel;
  dispatch->params.matmul = *matmul;
  vkf_layer_dispatch_set_size (dispatch, dispatch->push.dst_extent, 1);
  dispatch->work +=
      (guint64) vkf_extent_count (dispatch->push.dst_extent) * matmul->depth * 4 * VKF_DIRECT_COST;
}
