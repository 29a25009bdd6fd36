/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures the convolution shader that uses VK_KHR_cooperative_matrix, and chooses the shape of
 * its workgroups. The shader multiplies M x K matrices (pixels x input channels) by K x N weight
 * matrices (input x output channels). A plane is a group of VKF_LANES channels of a tensor.
 */
#include "conv.h"

#include "plan/pass.h"

/* The tuned shapes are for filters up to this size. A larger one leaves registers for fewer rows.
 */
#define MAX_SMALL_KERNEL 3
#define MAX_ROWS_WITH_LARGE_KERNEL 4
#define MAX_STRIDE 2

static const guint32 code[] = {
#include "conv-coopmat.spv.inc"
};

/* The build of the shader for devices that have no float16 accumulator matrix type. */
static const guint32 float32_results_code[] = {
#include "conv-coopmat-float32-results.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("conv-coopmat", code, VKF_ACCESS_READ, TRUE);
static const VkfKernel float32_results_kernel =
    VKF_LAYER_KERNEL ("conv-coopmat", float32_results_code, VKF_ACCESS_READ, TRUE);

/* Each member sets the VKF_LAYER_SPEC_ specialization constant of its name (layer-interface.h). */
typedef struct {
  gint rows, subgroups_y, subgroups_n, staged_planes, matrices_n;
} WorkgroupShape;

/* Returns the size of the shader's shared array, which first holds the `halo` input pixels that a
 * workgroup reads, then its results. An odd pixel stride (`| 1`) avoids bank conflicts. */
static gint
count_shared_vec4s (const VkfConv *conv, const VkfCoopMatrix *coop_matrix, WorkgroupShape shape)
{
  gint m = (gint) coop_matrix->m, stride = conv->stride[VKF_X];
  gint halo = ((m - 1) * stride + conv->kernel[VKF_X]) *
      ((shape.rows * shape.subgroups_y - 1) * stride + conv->kernel[VKF_Y]);
  gint result_vec4s =
      (gint) coop_matrix->n / VKF_LANES * (coop_matrix->has_float16_accumulator ? 1 : 2);

  return MAX (halo * (shape.staged_planes | 1),
      shape.subgroups_y * shape.subgroups_n * shape.rows * m * (result_vec4s | 1));
}

static gboolean
fits_limits (const VkfConv *conv, const VkfLayerLimits *limits, WorkgroupShape shape)
{
  return vkf_conv_fits_workgroup (limits, shape.subgroups_y * shape.subgroups_n,
      count_shared_vec4s (conv, &limits->coop_matrix, shape));
}

/* Sets `shape` to the one that measured fastest for such a layer, or returns FALSE if there is
 * none. `n_matrices` is output channels / N, and `n_steps` input channels / K, both rounded up. */
static gboolean
find_tuned_shape (gint64 n_matrices, gint64 n_steps, gint k_planes, WorkgroupShape *shape)
{
  /* With matrices_n = 2, each input matrix that is loaded is used for 2 * N output channels. */
  if (n_matrices % 4 == 0 && n_steps % 2 == 0)
    *shape = (WorkgroupShape){ 6, 2, 2, 2 * k_planes, 2 };
  /* At most K input channels, as in a model's first layer. */
  else if (n_matrices % 4 == 0 && n_steps == 1)
    *shape = (WorkgroupShape){ 4, 1, 2, k_planes, 2 };
  /* ESRGAN's dense blocks have 32 output channels: 2 matrices if N is 16. */
  else if (n_matrices == 2 && n_steps % 2 == 0)
    *shape = (WorkgroupShape){ 8, 2, 1, k_planes, 2 };
  /* The first layer of SPAN, with 48 output channels */
  else if (n_matrices == 3 && n_steps == 1)
    *shape = (WorkgroupShape){ 4, 2, 1, k_planes, 3 };
  /* The layer before a 4x pixel shuffle to RGB has 48 output channels: 3 matrices if N is 16. */
  else if (n_matrices == 3 && n_steps % 2 == 0)
    *shape = (WorkgroupShape){ 6, 1, 3, 2 * k_planes, 1 };
  else
    return FALSE;
  return TRUE;
}

/* Tries find_tuned_shape (), and otherwise takes up to four subgroups, as the limits allow.
 * Four subgroups with about 26 KiB of shared memory measured fastest: several such workgroups share
 * a GPU core, and one loads while another multiplies. Returns FALSE if no shape fits the limits. */
static gboolean
choose_shape (const VkfLayerDispatch *dispatch, const VkfLayerLimits *limits, WorkgroupShape *shape)
{
  const VkfConv *conv = &dispatch->layer->conv;
  gint k_planes = (gint) limits->coop_matrix.k / VKF_LANES;
  gint64 n_matrices = vkf_divide_up (vkf_conv_count_rows (dispatch), limits->coop_matrix.n);
  gint64 n_steps = vkf_divide_up (vkf_extent_planes (dispatch->push.src_extent), k_planes);
  gboolean is_small = MAX (conv->kernel[VKF_X], conv->kernel[VKF_Y]) <= MAX_SMALL_KERNEL;

  if (is_small && find_tuned_shape (n_matrices, n_steps, k_planes, shape)) {
    shape->rows = MIN (shape->rows, limits->tuning->coop_matrix.rows);
    if (shape->staged_planes <= limits->tuning->coop_matrix.staged_planes &&
        shape->matrices_n <= limits->tuning->coop_matrix.matrices_n &&
        fits_limits (conv, limits, *shape))
      return TRUE;
  }
  *shape = (WorkgroupShape){ limits->tuning->coop_matrix.rows, .matrices_n = 1 };
  if (!is_small)
    shape->rows = MIN (shape->rows, MAX_ROWS_WITH_LARGE_KERNEL);
  shape->subgroups_n = vkf_divide_evenly (n_matrices, 4);
  for (shape->subgroups_y = 4 / shape->subgroups_n; shape->subgroups_y > 0;
       shape->subgroups_y /= 2) {
    gint max_planes =
        MIN (shape->subgroups_y == 1 ? 8 : 4, limits->tuning->coop_matrix.staged_planes);

    for (gint steps = max_planes / k_planes; steps > 0; steps--) {
      shape->staged_planes = steps * k_planes;
      if (n_steps % steps == 0 && fits_limits (conv, limits, *shape))
        return TRUE;
    }
  }
  return FALSE;
}

static void
write_weights (VkfLayerDispatch *dispatch, gpointer bytes)
{
  const VkfConv *conv = &dispatch->layer->conv;
  const gsize n = dispatch->specs[VKF_LAYER_SPEC_N], k = dispatch->specs[VKF_LAYER_SPEC_K];
  const gsize width = conv->kernel[VKF_X], height = conv->kernel[VKF_Y];
  const gsize n_inputs = (gsize) conv->weights->shape.sizes[1], step_size = width * height * n * k;
  const gsize n_steps = (gsize) dispatch->params.conv.n_planes * VKF_LANES / k;
  g_autofree gfloat *weights = g_new (gfloat, n_inputs * width * height);

  for (gint output = 0; output < conv->n_outputs; output++) {
    VkfConvRow row = vkf_conv_get_row (dispatch, output);
    guint16 *row_start = (guint16 *) bytes + row.row / n * n_steps * step_size + row.row % n * k;
    const gfloat *next = weights;

    vkf_conv_read_weights (conv, row.output, weights);
    for (gsize i = 0; i < n_inputs; i++) {
      guint16 *taps = row_start + i / k * step_size + i % k;

      for (gsize y = 0; y < height; y++)
        for (gsize x = 0; x < width; x++)
          taps[(x * height + y) * n * k] = vkf_float_to_half (*next++);
    }
  }
}

static gboolean
supports_layer (const VkfLayerDispatch *dispatch, const VkfLayerLimits *limits)
{
  const VkfConv *conv = &dispatch->layer->conv;

  return vkf_conv_suits_matrices (dispatch, &limits->coop_matrix) && conv->dilation[VKF_X] == 1 &&
      conv->dilation[VKF_Y] == 1 && conv->stride[VKF_X] == conv->stride[VKF_Y] &&
      conv->stride[VKF_X] <= MAX_STRIDE &&
      MAX (conv->kernel[VKF_X], conv->kernel[VKF_Y]) <= limits->tuning->coop_matrix.kernel_size;
}

/* This shader loads each input once, where conv-im2col-coopmat.comp loads it for every tap. For a
 * small picture, that pays only if its tiles are at least half full, and occupy half the cores. */
static gboolean
is_faster (const VkfLayerDispatch *dispatch, const VkfLayerLimits *limits, WorkgroupShape shape)
{
  const VkfCoopMatrix *matrix = &limits->coop_matrix;
  const VkfConv *conv = &dispatch->layer->conv;
  const gint64 pixels = vkf_conv_count_pixels (conv),
               height = (gint64) shape.rows * shape.subgroups_y;
  const gint64 n_tiles =
      vkf_divide_up (conv->size[VKF_X], matrix->m) * vkf_divide_up (conv->size[VKF_Y], height);
  const gint64 n_channel_blocks = vkf_divide_up (
      vkf_conv_count_rows (dispatch), (gint64) shape.subgroups_n * shape.matrices_n * matrix->n);

  return vkf_fast_path_pays (pixels) ||
      (conv->kernel[VKF_X] * conv->kernel[VKF_Y] > 1 && conv->stride[VKF_X] == 1 &&
          dispatch->push.src_extent.channels >= (gint) matrix->k &&
          2 * pixels >= n_tiles * matrix->m * height &&
          2 * n_tiles * n_channel_blocks * dispatch->n_images >= vkf_conv_guess_cores (limits));
}

gboolean
vkf_conv_coopmat_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits)
{
  const VkfCoopMatrix *coop_matrix = &limits->coop_matrix;
  const VkfConv *conv = &dispatch->layer->conv;
  VkfConvParams *params = &dispatch->params.conv;
  gint32 *specs = dispatch->specs;
  guint64 n_weights;
  WorkgroupShape shape;

  if (!supports_layer (dispatch, limits) || !choose_shape (dispatch, limits, &shape) ||
      !is_faster (dispatch, limits, shape))
    return FALSE;

  vkf_conv_configure (dispatch, shape.subgroups_n * shape.matrices_n * (gint) coop_matrix->n,
      (gint) coop_matrix->m, shape.rows * shape.subgroups_y);
  vkf_conv_configure_matrices (dispatch, coop_matrix);
  vkf_conv_specialize_filter (dispatch);
  dispatch->kernel = coop_matrix->has_float16_accumulator ? &kernel : &float32_results_kernel;
  specs[VKF_LAYER_SPEC_GROUP_SIZE] =
      shape.subgroups_y * shape.subgroups_n * (gint) coop_matrix->subgroup_size;
  specs[VKF_LAYER_SPEC_ROWS] = shape.rows;
  specs[VKF_LAYER_SPEC_SUBGROUPS_Y] = shape.subgroups_y;
  specs[VKF_LAYER_SPEC_SUBGROUPS_N] = shape.subgroups_n;
  specs[VKF_LAYER_SPEC_MATRICES_N] = shape.matrices_n;
  specs[VKF_LAYER_SPEC_STAGED_PLANES] = shape.staged_planes;
  specs[VKF_LAYER_SPEC_SHARED_VEC4S] = count_shared_vec4s (conv, coop_matrix, shape);

  params->n_planes = shape.staged_planes *
      (gint) vkf_divide_up (vkf_extent_planes (dispatch->push.src_extent), shape.staged_planes);
  n_weights =
      (guint64) params->n_rows * params->n_planes * VKF_LANES * params->kernel_x * params->kernel_y;
  dispatch->work = n_weights * params->width * params->height * limits->tuning->coop_matrix_cost;
  dispatch->weight_bytes = n_weights * sizeof (guint16);
  dispatch->write_weights = write_weights;
  return TRUE;
}
