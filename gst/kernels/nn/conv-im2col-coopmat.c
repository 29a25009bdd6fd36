/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures conv-im2col-coopmat.comp, which explains the terms, and chooses the shape of its
 * tiles. It suits the small pictures with many channels in classifiers and detectors, because it
 * can divide a layer among all cores, and wastes nothing on a narrow picture.
 */
#include "conv.h"

/* The largest tile, in matrices. A larger one measured slower, as fewer subgroups fit on a core. */
#define MAX_ROWS 2
#define MAX_MATRICES 4
#define MAX_SUBGROUPS_K 8
#define MIN_SUBGROUPS_PER_GROUP 4
/* A core needs about this many subgroups to hide the latency of their loads. */
#define SUBGROUPS_PER_CORE 8

static const guint32 code[] = {
#include "conv-im2col-coopmat.spv.inc"
};

static const VkfKernel kernel =
    VKF_LAYER_KERNEL ("conv-im2col-coopmat", code, VKF_ACCESS_READ, TRUE);

typedef struct {
  gint rows, matrices_n, subgroups_k, tiles_per_group;
  gint staged_steps; /* the matrix products along K for which a subgroup loads inputs at once */
} Shape;

static gint64
count_vectors (const VkfLayerDispatch *dispatch)
{
  const VkfConv *conv = &dispatch->layer->conv;

  return (gint64) vkf_extent_planes (dispatch->push.src_extent) * conv->kernel[VKF_X] *
      conv->kernel[VKF_Y];
}

static gint64
count_tiles (const VkfLayerDispatch *dispatch, const VkfCoopMatrix *matrix, Shape shape)
{
  return vkf_divide_up (
             vkf_conv_count_pixels (&dispatch->layer->conv), (gint64) shape.rows * matrix->m) *
      vkf_divide_up (vkf_conv_count_rows (dispatch), (gint64) shape.matrices_n * matrix->n);
}

/* Each subgroup has room for its staged inputs, and later for its sums in float32. */
static gint
count_shared_vec4s (const VkfCoopMatrix *matrix, Shape shape)
{
  const gint inputs = shape.staged_steps * (gint) matrix->k / VKF_LANES;
  const gint sums = 2 * (gint) matrix->n / VKF_LANES;

  return shape.subgroups_k * shape.tiles_per_group * shape.rows * (gint) matrix->m *
      (MAX (inputs, sums) | 1);
}

/* Takes the largest tile that still gives every core work, and then splits K among subgroups. */
static gboolean
choose_shape (const VkfLayerDispatch *dispatch, const VkfLayerLimits *limits, Shape *shape)
{
  const VkfCoopMatrix *matrix = &limits->coop_matrix;
  const gint64 n_steps = vkf_divide_up (count_vectors (dispatch) * VKF_LANES, matrix->k);
  const gint64 n_matrices = vkf_divide_up (vkf_conv_count_rows (dispatch), matrix->n);
  const gint64 wanted_subgroups = vkf_conv_guess_cores (limits) * SUBGROUPS_PER_CORE;
  /* A tuning that limits the unrolled code of conv-coopmat.comp to few rows limits this too. */
  const gint max_matrices = MIN (limits->tuning->coop_matrix.rows, MAX_MATRICES);
  gint64 n_tiles;

  *shape = (Shape){ MAX_ROWS, vkf_divide_evenly (n_matrices, max_matrices), 1, 1, 2 };
  if (vkf_conv_count_pixels (&dispatch->layer->conv) <= matrix->m)
    shape->rows = 1;
  for (;;) {
    n_tiles = count_tiles (dispatch, matrix, *shape) * dispatch->n_images;
    if (n_tiles * CLAMP (n_steps / 2, 1, MAX_SUBGROUPS_K) >= wanted_subgroups ||
        shape->rows * shape->matrices_n == 1)
      break;
    if (shape->rows >= shape->matrices_n)
      shape->rows = 1;
    else
      shape->matrices_n = vkf_divide_evenly (n_matrices, (shape->matrices_n + 1) / 2);
  }
  while (shape->subgroups_k < MAX_SUBGROUPS_K && n_steps / shape->subgroups_k >= 4 &&
      n_tiles * shape->subgroups_k < wanted_subgroups)
    shape->subgroups_k *= 2;
  if (shape->rows * shape->matrices_n <= MAX_MATRICES && n_steps / shape->subgroups_k >= 4)
    shape->staged_steps = 4;
  shape->staged_steps = (gint) MIN (shape->staged_steps, n_steps);
  shape->tiles_per_group = MAX (MIN_SUBGROUPS_PER_GROUP / shape->subgroups_k, 1);

  while (!vkf_conv_fits_workgroup (
      limits, shape->subgroups_k * shape->tiles_per_group, count_shared_vec4s (matrix, *shape))) {
    if (shape->tiles_per_group * shape->subgroups_k == 1)
      return FALSE;
    *(shape->tiles_per_group > 1 ? &shape->tiles_per_group : &shape->subgroups_k) /= 2;
  }
  return TRUE;
}

static void
write_weights (VkfLayerDispatch *dispatch, gpointer bytes)
{
  const VkfConv *conv = &dispatch->layer->conv;
  const gsize n = dispatch->specs[VKF_LAYER_SPEC_N], k = dispatch->specs[VKF_LAYER_SPEC_K];
  const gsize n_taps = (gsize) conv->kernel[VKF_X] * conv->kernel[VKF_Y];
  const gsize n_inputs = (gsize) conv->weights->shape.sizes[1];
  const gsize row_size = dispatch->weight_bytes / sizeof (guint16) / dispatch->params.conv.n_rows;
  g_autofree gfloat *weights = g_new (gfloat, n_inputs * n_taps);

  for (gint output = 0; output < conv->n_outputs; output++) {
    VkfConvRow row = vkf_conv_get_row (dispatch, output);
    guint16 *row_start = (guint16 *) bytes + row.row / n * n * row_size + row.row % n * k;

    vkf_conv_read_weights (conv, row.output, weights);
    for (gsize i = 0; i < n_inputs; i++) {
      for (gsize tap = 0; tap < n_taps; tap++) {
        const gsize column = (i / VKF_LANES * n_taps + tap) * VKF_LANES + i % VKF_LANES;

        row_start[column / k * n * k + column % k] = vkf_float_to_half (weights[i * n_taps + tap]);
      }
    }
  }
}

gboolean
vkf_conv_im2col_coopmat_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits)
{
  const VkfCoopMatrix *matrix = &limits->coop_matrix;
  const VkfConv *conv = &dispatch->layer->conv;
  gint32 *specs = dispatch->specs;
  gint staged_vectors;
  guint64 n_weights;
  Shape shape;

  if (!vkf_conv_suits_matrices (dispatch, matrix) || !choose_shape (dispatch, limits, &shape))
    return FALSE;

  staged_vectors = shape.staged_steps * (gint) matrix->k / VKF_LANES;
  vkf_conv_configure (dispatch, shape.matrices_n * (gint) matrix->n, 1, 1);
  vkf_conv_configure_matrices (dispatch, matrix);
  vkf_conv_specialize_filter (dispatch);
  dispatch->kernel = &kernel;
  dispatch->n_groups =
      (guint64) vkf_divide_up (count_tiles (dispatch, matrix, shape), shape.tiles_per_group);
  specs[VKF_LAYER_SPEC_GROUP_SIZE] =
      shape.subgroups_k * shape.tiles_per_group * (gint) matrix->subgroup_size;
  specs[VKF_LAYER_SPEC_ROWS] = shape.rows;
  specs[VKF_LAYER_SPEC_MATRICES_N] = shape.matrices_n;
  specs[VKF_LAYER_SPEC_SUBGROUPS_K] = shape.subgroups_k;
  specs[VKF_LAYER_SPEC_SUBGROUPS_N] = shape.tiles_per_group;
  specs[VKF_LAYER_SPEC_STAGED_PLANES] = staged_vectors;
  specs[VKF_LAYER_SPEC_SHARED_VEC4S] = count_shared_vec4s (matrix, shape);

  staged_vectors *= shape.subgroups_k;
  n_weights = (guint64) dispatch->params.conv.n_rows * VKF_LANES * staged_vectors *
      vkf_divide_up (count_vectors (dispatch), staged_vectors);
  dispatch->work = n_weights * vkf_conv_count_pixels (conv) * limits->tuning->coop_matrix_cost;
  dispatch->weight_bytes = n_weights * sizeof (guint16);
  dispatch->write_weights = write_weights;
  return TRUE;
}
