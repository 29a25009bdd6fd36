/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes shaders/network/map.comp.
 */
#include "layer-kernel.h"

static const guint32 code[] = {
#include "map.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("map", code, VKF_ACCESS_READ, FALSE);

void
vkf_map_fit (VkfLayerDispatch *dispatch)
{
  const VkfFunction *function = &dispatch->layer->map;

  dispatch->kernel = &kernel;
  dispatch->specs[VKF_LAYER_SPEC_FUNCTION] = function->id;
  dispatch->record.map = (VkfMapRecord){ function->a, function->b };
  vkf_layer_dispatch_cover (dispatch, dispatch->arguments.dst_extent, dispatch->layer->n_inputs);
}
