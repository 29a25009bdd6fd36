/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/nn/ranking.comp, which runs one stage of ArgMax, ArgMin or TopK.
 */
#include "dispatch.h"

static const guint32 code[] = {
#include "ranking.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("ranking", code, VKF_ACCESS_READ, FALSE);

void
vkf_ranking_configure (VkfLayerDispatch *dispatch)
{
  const VkfRanking *ranking = &dispatch->layer->ranking;
  gint run_length = ranking->params.run_length;

  dispatch->kernel = &kernel;
  dispatch->specs[VKF_LAYER_SPEC_OP] = ranking->op;
  /* Indices are always float32. Saying so in the first stage too can save a pipeline. */
  dispatch->specs[VKF_LAYER_SPEC_OTHER_FORMAT] |= VKF_STORED_F32;
  dispatch->params.ranking = ranking->params;
  vkf_layer_dispatch_set_size (dispatch, dispatch->push.dst_extent,
      ranking->op == VKF_RANKING_MERGE ? 4 * (gint) g_bit_storage ((gulong) run_length)
                                       : run_length);
}
