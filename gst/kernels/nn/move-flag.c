/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/nn/move-flag.comp, which hands the layers' non_finite_flag to the caller.
 */
#include "dispatch.h"

static const guint32 code[] = {
#include "move-flag.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("move-flag", code, VKF_ACCESS_READ, FALSE);

void
vkf_move_flag_configure (VkfLayerDispatch *dispatch)
{
  *dispatch = (VkfLayerDispatch){
    .kernel = &kernel,
    .specs = { [VKF_LAYER_SPEC_GROUP_SIZE] = 1 },
    .n_groups = 1,
  };
}
