/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/nn/lookup.comp, which reads a tensor at the indices in another one.
 */
#include "dispatch.h"

static const guint32 code[] = {
#include "lookup.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("lookup", code, VKF_ACCESS_READ, FALSE);

void
vkf_lookup_configure (VkfLayerDispatch *dispatch)
{
  const VkfLookup *lookup = &dispatch->layer->lookup;
  VkfLookupParams *params = &dispatch->params.lookup;

  dispatch->kernel = &kernel;
  dispatch->specs[VKF_LAYER_SPEC_RANK] = lookup->indexing.rank;
  *params =
      (VkfLookupParams){ lookup->axis_size, lookup->axis_stride, (gint) lookup->indexing.offset };
  for (gint axis = 0; axis < lookup->indexing.rank; axis++) {
    params->sizes[axis] = (gint) lookup->indexing.sizes[axis];
    params->strides[axis] = (gint) lookup->indexing.strides[axis];
  }
  vkf_layer_dispatch_set_size (dispatch, dispatch->push.dst_extent, 2);
}
