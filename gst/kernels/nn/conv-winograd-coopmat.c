/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures conv-winograd-coopmat.comp, which keeps all weights of a 3x3 convolution in registers.
 * The shader multiplies M x K matrices (sets of four pixels x input channels) by K x N weight
 * matrices (input x output channels). A plane is a group of VKF_LANES channels of a tensor.
 */
#include "plan/pass.h"
#include "winograd.h"

/* The registers hold the weights for this many output matrices. More take further workgroups. */
#define MAX_OUTPUT_MATRICES 4
/* A workgroup takes at most this many rows, so that a long dispatch can be split between queue
 * submissions. It takes at least MIN_ROWS, over which the cost of loading the weights is spread. */
#define MAX_ROWS 512
#define MIN_ROWS 4
/* A core holds one workgroup. The GPUs that get this kernel report their cores, so this number is
 * for lavapipe, where it makes small test pictures span several workgroups. */
#define DEFAULT_CORES 3

static const guint32 code[] = {
#include "conv-winograd-coopmat.spv.inc"
};

static const VkfKernel kernel =
    VKF_LAYER_KERNEL ("conv-winograd-coopmat", code, VKF_ACCESS_READ, TRUE);

typedef struct {
  gint k_steps; /* the input channels divided by K, rounded up */
  gint subgroups_n, matrices_n; /* the VKF_LAYER_SPEC_ specialization constants of these names */
} Shape;

static gint
count_invocations (const VkfCoopMatrix *matrix, Shape shape)
{
  return VKF_WINOGRAD_POINTS * shape.subgroups_n * (gint) matrix->subgroup_size;
}

static gboolean
fits_limits (const VkfLayerLimits *limits, Shape shape)
{
  const VkfCoopMatrix *matrix = &limits->coop_matrix;
  gint m = (gint) matrix->m, n_outputs = shape.subgroups_n * shape.matrices_n * (gint) matrix->n;
  gint channels = MAX (shape.k_steps * (gint) matrix->k, n_outputs);
  gint shared_bytes = m * (3 * VKF_WINOGRAD_POINTS * channels * 2 + 16) + n_outputs * 2 * 4;

  /* An invocation moves four channels of four pixels to or from shared memory. */
  return shape.matrices_n * shape.k_steps * 3 <= limits->tuning->max_resident_matrices &&
      count_invocations (matrix, shape) >= m * channels / 4 &&
      count_invocations (matrix, shape) <= (gint) limits->max_group_size &&
      shared_bytes <= (gint) limits->max_shared_bytes;
}

/* Prefers few subgroups, because each input matrix that a subgroup loads then serves more outputs.
 */
static gboolean
choose_shape (const VkfLayerDispatch *dispatch, const VkfLayerLimits *limits, Shape *shape)
{
  gint64 total = vkf_divide_up (vkf_conv_count_rows (dispatch), limits->coop_matrix.n);
  gint n_matrices = vkf_divide_evenly (total, MAX_OUTPUT_MATRICES);
  gint k_steps = (gint) vkf_divide_up (dispatch->push.src_extent.channels, limits->coop_matrix.k);

  for (gint subgroups = 1; subgroups <= n_matrices; subgroups++) {
    *shape = (Shape){ k_steps, subgroups, n_matrices / subgroups };
    if (n_matrices % subgroups == 0 && fits_limits (limits, *shape))
      return TRUE;
  }
  return FALSE;
}

static void
write_weights (VkfLayerDispatch *dispatch, gpointer bytes)
{
  const gint32 *specs = dispatch->specs;
  const gsize n = specs[VKF_LAYER_SPEC_N], k = specs[VKF_LAYER_SPEC_K];
  const gsize n_inputs = (gsize) dispatch->push.src_extent.channels;
  const gsize n_rows = (gsize) dispatch->params.conv.n_rows;
  const gsize block_rows = n_rows / dispatch->push.n_channel_blocks;
  const gsize row_size = (gsize) dispatch->params.conv.n_planes * VKF_LANES * 3;
  g_autofree VkfWinogradWeights *weights = vkf_winograd_transform_weights (dispatch);

  for (gsize row = 0; row < n_rows; row++) {
    guint16 *row_start = (guint16 *) bytes + row % n * k +
        (row / block_rows * VKF_WINOGRAD_POINTS * block_rows + row % block_rows / n * n) * row_size;

    for (gsize input = 0; input < n_inputs; input++)
      for (gsize y = 0; y < 3; y++)
        for (gsize point = 0; point < VKF_WINOGRAD_POINTS; point++)
          row_start[point * block_rows * row_size + (input / k * 3 + y) * n * k + input % k] =
              vkf_float_to_half (weights[row * n_inputs + input][y][point]);
  }
}

/* Divides the rows of all strips among the workgroups, so that all cores finish at the same time.
 */
static void
share_rows (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits)
{
  VkfConvParams *params = &dispatch->params.conv;
  gint64 n_rows = (gint64) dispatch->push.n_tiles_x * params->height;
  gint64 n_cores = limits->n_cores ? limits->n_cores : DEFAULT_CORES;
  gint64 per_block = MAX (n_cores / dispatch->push.n_channel_blocks, 1);

  per_block *= vkf_divide_up (n_rows, per_block * MAX_ROWS);
  params->rows_per_group = (gint) MAX (vkf_divide_up (n_rows, per_block), MIN_ROWS);
  dispatch->n_groups =
      (guint64) (vkf_divide_up (n_rows, params->rows_per_group) * dispatch->push.n_channel_blocks);
}

/* The shader reads and writes packed float16 at the same size, and holds one residual in registers.
 */
static gboolean
supports_layer (const VkfLayerDispatch *dispatch)
{
  const VkfConv *conv = &dispatch->layer->conv;
  const gint32 *specs = dispatch->specs;

  return vkf_winograd_supports (dispatch) &&
      dispatch->compiled->precision == VKF_PRECISION_FLOAT16 && dispatch->layer->n_inputs <= 2 &&
      (specs[VKF_LAYER_SPEC_SRC_FORMAT] | specs[VKF_LAYER_SPEC_OTHER_FORMAT] |
          specs[VKF_LAYER_SPEC_DST_FORMAT]) == 0 &&
      conv->upsample[0] * conv->upsample[1] * conv->shuffle[VKF_X] * conv->shuffle[VKF_Y] == 1 &&
      conv->pad[VKF_X] >= 0;
}

/* With few channels or a small picture, the transforms cost more than the products that they save.
 */
static gboolean
is_faster (const VkfLayerDispatch *dispatch, const VkfCoopMatrix *matrix)
{
  return dispatch->push.src_extent.channels > (gint) matrix->k &&
      dispatch->push.dst_extent.channels > 2 * (gint) matrix->n &&
      vkf_fast_path_pays (vkf_extent_pixels (dispatch->push.dst_extent));
}

gboolean
vkf_conv_winograd_coopmat_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits)
{
  const VkfCoopMatrix *matrix = &limits->coop_matrix;
  VkfConvParams *params = &dispatch->params.conv;
  gint32 *specs = dispatch->specs;
  guint64 n_weights;
  Shape shape;

  if (!matrix->has_float16_accumulator || !supports_layer (dispatch) ||
      !is_faster (dispatch, matrix) || !choose_shape (dispatch, limits, &shape))
    return FALSE;

  vkf_conv_configure (dispatch, shape.subgroups_n * shape.matrices_n * (gint) matrix->n,
      (gint) matrix->m * VKF_WINOGRAD_OUTPUTS, dispatch->push.dst_extent.height);
  vkf_conv_configure_matrices (dispatch, matrix);
  share_rows (dispatch, limits);
  dispatch->kernel = &kernel;
  dispatch->sums_in_float16 = TRUE;
  params->n_planes = shape.k_steps * (gint) matrix->k / VKF_LANES;
  specs[VKF_LAYER_SPEC_GROUP_SIZE] = count_invocations (matrix, shape);
  specs[VKF_LAYER_SPEC_SUBGROUPS_N] = shape.subgroups_n;
  specs[VKF_LAYER_SPEC_MATRICES_N] = shape.matrices_n;
  specs[VKF_LAYER_SPEC_STAGED_PLANES] = params->n_planes;

  n_weights = (guint64) params->n_rows * params->n_planes * VKF_LANES * 3 * VKF_WINOGRAD_POINTS;
  dispatch->work = n_weights * params->width * params->height / VKF_WINOGRAD_OUTPUTS *
      limits->tuning->coop_matrix_cost;
  dispatch->weight_bytes = n_weights * sizeof (guint16);
  dispatch->write_weights = write_weights;
  return TRUE;
}
