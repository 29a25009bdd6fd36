/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes shaders/network/pack.comp.
 */
#include "layer-kernel.h"

static const guint32 code[] = {
#include "pack.spv.inc"
};

static const VkfKernel kernel =
    VKF_LAYER_KERNEL ("pack", code, VKF_ACCESS_READ | VKF_ACCESS_WRITE, TRUE);

void
vkf_pack_fit (VkfLayerDispatch *dispatch, const VkfDevice *device, guint64 weight_bytes)
{
  const VkfMatrices *matrices = &device->adapter.matrices;

  *dispatch = (VkfLayerDispatch){
    .kernel = &kernel,
    .specs = {
      [VKF_LAYER_SPEC_GROUP_SIZE] = (gint) matrices->subgroup_size,
      [VKF_LAYER_SPEC_M] = (gint) matrices->m,
      [VKF_LAYER_SPEC_N] = (gint) matrices->n,
      [VKF_LAYER_SPEC_K] = (gint) matrices->k,
      [VKF_LAYER_SPEC_SUBGROUP_SIZE] = (gint) matrices->subgroup_size,
    },
    .n_groups = weight_bytes / (sizeof (guint16) * matrices->n * matrices->k),
  };
}
