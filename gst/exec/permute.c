/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes shaders/network/permute.comp.
 */
#include "layer-kernel.h"

static const guint32 code[] = {
#include "permute.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("permute", code, VKF_ACCESS_READ, FALSE);

void
vkf_permute_fit (VkfLayerDispatch *dispatch)
{
  const VkfPermute *permute = &dispatch->layer->permute;
  VkfPermuteRecord *record = &dispatch->record.permute;
  VkfExtent touched = permute->box;

  dispatch->kernel = &kernel;
  dispatch->specs[VKF_LAYER_SPEC_RANK] = permute->at.rank;
  *record = (VkfPermuteRecord){ permute->origin, permute->box, (gint) permute->at.offset };
  for (gint axis = 0; axis < permute->at.rank; axis++) {
    record->sizes[axis] = (gint) permute->at.sizes[axis];
    record->strides[axis] = (gint) permute->at.strides[axis];
  }
  touched.channels += permute->origin.channels % VKF_LANES;
  vkf_layer_dispatch_cover (dispatch, touched, 1);
}
