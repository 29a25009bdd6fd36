/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/nn/matmul-coopmat.comp, which multiplies batches of float16 matrices with
 * VK_KHR_cooperative_matrix.
 */
#include "dispatch.h"

/* With 16 x 16 matrices, a workgroup then covers the 64 x 64 scores of an 8 x 8 attention window.
 * That takes 11 KiB of shared memory. */
#define MAX_SUBGROUPS 4
#define MAX_MATRICES_N 4

static const guint32 code[] = {
#include "matmul-coopmat.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("matmul-coopmat", code, VKF_ACCESS_READ, TRUE);

gboolean
vkf_matmul_coopmat_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits)
{
  const VkfCoopMatrix *coop_matrix = &limits->coop_matrix;
  const VkfMatmulParams *matmul = &dispatch->layer->matmul;
  VkfLayerPushConstants *push = &dispatch->push;
  gint32 *specs = dispatch->specs;
  gint64 n_subgroups, n_matrices;

  if (!coop_matrix->m || specs[VKF_LAYER_SPEC_SRC_FORMAT] || specs[VKF_LAYER_SPEC_OTHER_FORMAT])
    return FALSE;
  n_subgroups = MIN (MAX_SUBGROUPS, limits->max_group_size / coop_matrix->subgroup_size);
  n_matrices = MIN (MAX_MATRICES_N, vkf_divide_up (matmul->n_columns, coop_matrix->n));

  dispatch->kernel = &kernel;
  specs[VKF_LAYER_SPEC_GROUP_SIZE] = (gint) (n_subgroups * coop_matrix->subgroup_size);
  specs[VKF_LAYER_SPEC_M] = (gint) coop_matrix->m;
  specs[VKF_LAYER_SPEC_N] = (gint) coop_matrix->n;
  specs[VKF_LAYER_SPEC_K] = (gint) coop_matrix->k;
  specs[VKF_LAYER_SPEC_SUBGROUP_SIZE] = (gint) coop_matrix->subgroup_size;
  specs[VKF_LAYER_SPEC_SUBGROUPS_Y] = (gint) n_subgroups;
  specs[VKF_LAYER_SPEC_MATRICES_N] = (gint) n_matrices;
  dispatch->params.matmul = *matmul;

  push->n_channel_blocks = (gint) vkf_divide_up (matmul->n_columns, n_matrices * coop_matrix->n);
  push->n_tiles_x = (gint) vkf_divide_up (matmul->n_rows, n_subgroups * coop_matrix->m);
  dispatch->n_groups = (guint64) (vkf_extent_pixels (push->dst_extent) / matmul->n_rows *
      push->n_tiles_x * push->n_channel_blocks);
  dispatch->work = (guint64) vkf_extent_count (push->dst_extent) *
      ((guint64) matmul->depth * limits->tuning->coop_matrix_cost + VKF_MEMORY_COST);
  return TRUE;
}
