/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's ArgMax, ArgMin and TopK to stages of ranking.comp, each of which drops candidates.
 */
#include "operators.h"

/* A stage of ArgMax or ArgMin keeps one of this many candidates. */
#define FAN_IN 256

/* Adds a stage that ranks the channels of `values`. `candidates` is NULL in the first stage. */
static VkfTensor *
add_stage (VkfLowering *lowering, VkfTensor *values, VkfTensor *candidates, VkfRanking ranking,
    gint64 n_kept)
{
  VkfLayer layer = { VKF_LAYER_RANKING, .n_inputs = candidates ? 2 : 1,
    .inputs = { values, candidates }, .ranking = ranking };

  layer.ranking.params.is_first_stage = !candidates;
  layer.output =
      vkf_lowering_new_tensor (lowering, n_kept, values->extent.height, values->extent.width);
  if (layer.output)
    layer.output->is_exact = TRUE;
  return vkf_lowering_add_layer (lowering, layer);
}

/* Returns the indices of the best `k` elements along `axis`, the best first. For k > 1, this is a
 * bottom-up merge sort that cuts each sorted run to k elements. */
static const VkfValue *
find_best (VkfLowering *lowering, const VkfValue *x, gint axis, gint k, VkfRankingParams order)
{
  VkfRanking ranking = { k > 1 ? VKF_RANKING_MERGE : VKF_RANKING_SELECT, order };
  VkfRankingParams *params = &ranking.params;
  VkfTensor *values, *candidates = NULL;
  VkfIndexing shape = x->shape;
  VkfAxisLayout layout;

  if (vkf_value_count (x) == 0)
    return vkf_lowering_refuse (lowering, x, NULL, "it is empty");
  if (!vkf_check_indexed_axis (lowering, x, axis))
    return NULL;
  layout = vkf_axis_layout_with_channels (x, axis, axis + 1);
  if (!(values = vkf_lowering_store (lowering, x, &layout)))
    return NULL;

  params->n_candidates = values->extent.channels;
  params->merged_length = 1;
  do {
    gint n_kept = (gint) vkf_divide_up (params->n_candidates, FAN_IN);

    params->run_length = k > 1 ? params->merged_length : MIN (params->n_candidates, FAN_IN);
    if (k > 1) {
      gint pair = 2 * params->run_length;

      params->merged_length = MIN (pair, k);
      n_kept = params->n_candidates / pair * params->merged_length +
          MIN (params->n_candidates % pair, k);
    }
    candidates = add_stage (lowering, values, candidates, ranking, n_kept);
    params->n_candidates = n_kept;
  } while (candidates && params->n_candidates > params->merged_length);

  shape.sizes[axis] = k;
  return vkf_lower_as_integers (
      lowering, vkf_lowering_value_in_layout (lowering, candidates, &shape, &layout));
}

static const VkfValue *
lower_arg_extremum (VkfLowering *lowering, const VkfValue *x, gint takes_smallest)
{
  const VkfRankingParams order = { takes_smallest,
    vkf_lowering_get_int (lowering, "select_last_index", 0) != 0 };
  gboolean keepdims = vkf_lowering_get_int (lowering, "keepdims", 1) != 0;
  gint axis =
      vkf_lowering_axis (lowering, vkf_lowering_get_int (lowering, "axis", 0), x->shape.rank);
  gint64 sizes[VKF_MAX_RANK];
  gint rank = 0;

  if (lowering->error)
    return NULL;
  for (gint i = 0; i < x->shape.rank; i++)
    if (i != axis || keepdims)
      sizes[rank++] = i == axis ? 1 : x->shape.sizes[i];
  return vkf_lowering_reshape (lowering, find_best (lowering, x, axis, 1, order), rank, sizes);
}

/* The result is always sorted, which sorted=0 allows too. */
static const VkfValue *
lower_top_k (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  const VkfRankingParams order = { vkf_lowering_get_int (lowering, "largest", 1) == 0 };
  gint axis =
      vkf_lowering_axis (lowering, vkf_lowering_get_int (lowering, "axis", -1), x->shape.rank);
  gint edge = vkf_edge_at (lowering->node->outputs, 1);
  const VkfValue *indices;
  gint64 k = 0;

  vkf_lowering_get_ints (lowering, 1, "k", &k, 1);
  if (lowering->error)
    return NULL;
  if (k < 1 || k > x->shape.sizes[axis])
    return vkf_lowering_fail (lowering,
        "has k=%" G_GINT64_FORMAT
        ", which is not from 1 to the size of its axis, %" G_GINT64_FORMAT,
        k, x->shape.sizes[axis]);
  indices = find_best (lowering, x, axis, (gint) k, order);
  if (edge != VKF_NO_EDGE)
    lowering->edges[edge] = indices;
  return vkf_lower_gather_elements (lowering, x, axis, indices);
}

const VkfOperator vkf_ranking_operators[] = {
  { "ArgMax", lower_arg_extremum, 1, FALSE, "axis keepdims select_last_index" },
  { "ArgMin", lower_arg_extremum, 1, TRUE, "axis keepdims select_last_index" },
  { "TopK", lower_top_k, 1, .attributes = "axis k largest sorted" },
  { NULL },
};
