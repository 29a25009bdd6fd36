/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/nn/permute.comp, which copies a strided view of a tensor into another tensor.
 */
#include "dispatch.h"

static const guint32 code[] = {
#include "permute.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("permute", code, VKF_ACCESS_READ, FALSE);

/* Returns whether the view moves pixels but keeps the channels of a pixel together, in planes that
 * line up with the output's. The shader then needs one address and one load for a whole plane. */
static gboolean
copies_planes (const VkfPermute *permute, VkfExtent src, VkfExtent dst)
{
  const VkfIndexing *view = &permute->indexing;
  gint64 src_pixels = vkf_extent_pixels (src), box_pixels = vkf_extent_pixels (permute->box);
  gint64 inner = vkf_indexing_count_axes (view, 1, view->rank), steps = box_pixels / inner;
  gint64 low = view->offset % src_pixels, high = low;

  for (gint axis = 0; axis < view->rank; axis++)
    *(view->strides[axis] < 0 ? &low : &high) +=
        (MAX (axis == 0 ? steps : view->sizes[axis], 1) - 1) * view->strides[axis];
  return box_pixels % inner == 0 && steps * view->strides[0] == src_pixels && low >= 0 &&
      high < src_pixels && view->offset / src_pixels % VKF_LANES == 0 &&
      permute->origin.channels % VKF_LANES == 0 &&
      (permute->box.channels % VKF_LANES == 0 ||
          permute->origin.channels + permute->box.channels == dst.channels);
}

void
vkf_permute_configure (VkfLayerDispatch *dispatch)
{
  const VkfPermute *permute = &dispatch->layer->permute;
  VkfPermuteParams *params = &dispatch->params.permute;
  VkfExtent touched = permute->box;

  dispatch->kernel = &kernel;
  dispatch->specs[VKF_LAYER_SPEC_RANK] = permute->indexing.rank;
  /* A planar input gains little, and would need another pipeline. */
  if (!(dispatch->specs[VKF_LAYER_SPEC_SRC_FORMAT] & VKF_STORED_PLANAR) &&
      copies_planes (permute, dispatch->push.src_extent, dispatch->push.dst_extent))
    dispatch->specs[VKF_LAYER_SPEC_FLAGS] |= VKF_LAYER_COPIES_PLANES;
  *params = (VkfPermuteParams){ permute->origin, permute->box, (gint) permute->indexing.offset };
  for (gint axis = 0; axis < permute->indexing.rank; axis++) {
    params->sizes[axis] = (gint) permute->indexing.sizes[axis];
    params->strides[axis] = (gint) permute->indexing.strides[axis];
  }
  touched.channels += permute->origin.channels % VKF_LANES;
  vkf_layer_dispatch_set_size (dispatch, touched, 1);
}
