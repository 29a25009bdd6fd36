/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Transforms the weights of a 3x3 convolution for Winograd's F(4,3) along x.
 */
#include "winograd.h"

#include <math.h>

#define A VKF_WINOGRAD_A
#define B VKF_WINOGRAD_B
#define SCALE_A (1 / (2 * A * A * (A * A - B * B)))
#define SCALE_B (1 / (2 * B * B * (B * B - A * A)))
#define N_TAPS 9

/* Each row evaluates the polynomial of three weights at one point, with its Lagrange factor. */
static const gdouble transform[VKF_WINOGRAD_POINTS][3] = {
  { 1 / (A * A * B * B), 0, 0 },
  { SCALE_A, (SCALE_A * A), (SCALE_A * A * A) },
  { SCALE_A, (SCALE_A * -A), (SCALE_A * A * A) },
  { SCALE_B, (SCALE_B * B), (SCALE_B * B * B) },
  { SCALE_B, (SCALE_B * -B), (SCALE_B * B * B) },
  { 0, 0, 1 },
};

gboolean
vkf_winograd_supports (const VkfLayerDispatch *dispatch)
{
  const VkfConv *conv = &dispatch->layer->conv;

  for (gint d = VKF_X; d <= VKF_Y; d++)
    if (conv->kernel[d] != 3 || conv->stride[d] != 1 || conv->dilation[d] != 1)
      return FALSE;
  return conv->n_groups == 1 && !(dispatch->specs[VKF_LAYER_SPEC_SRC_FORMAT] & VKF_STORED_PLANAR);
}

/* Returns the power of two that brings the largest Euclidean norm of a row of weights to between
 * 0.5 and 1. The sums are then about as large as the inputs, so that in float16 neither do large
 * weights make them overflow, nor do small weights become denormals. */
static gfloat
choose_sum_scale (const gfloat *weights, gsize n_rows, gsize row_size)
{
  gdouble largest = 0;
  gint exponent;

  for (gsize row = 0; row < n_rows; row++) {
    gdouble squares = 0;

    for (gsize i = 0; i < row_size; i++, weights++)
      squares += (gdouble) *weights * *weights;
    largest = MAX (largest, squares);
  }
  frexp (isfinite (largest) ? sqrt (largest) : 0, &exponent);
  return ldexpf (1, CLAMP (exponent, -100, 100));
}

VkfWinogradWeights *
vkf_winograd_transform_weights (VkfLayerDispatch *dispatch)
{
  const VkfConv *conv = &dispatch->layer->conv;
  const gsize n_rows = (gsize) dispatch->params.conv.n_rows;
  const gsize n_inputs = (gsize) conv->weights->shape.sizes[1];
  g_autofree gfloat *weights = g_new0 (gfloat, n_rows * n_inputs * N_TAPS);
  VkfWinogradWeights *transformed = g_new (VkfWinogradWeights, n_rows * n_inputs);
  gdouble factor;

  for (gint n = 0; n < conv->n_outputs; n++) {
    VkfConvRow row = vkf_conv_get_row (dispatch, n);

    vkf_conv_read_weights (conv, row.output, weights + row.row * n_inputs * N_TAPS);
  }
  dispatch->params.conv.sum_scale = choose_sum_scale (weights, n_rows, n_inputs * N_TAPS);
  factor = 1 / dispatch->params.conv.sum_scale;
  for (gsize n = 0; n < n_rows * n_inputs * 3; n++) {
    const gfloat *taps = weights + 3 * n;

    for (gint p = 0; p < VKF_WINOGRAD_POINTS; p++)
      transformed[n / 3][n % 3][p] = (gfloat) (factor *
          (transform[p][0] * taps[0] + transform[p][1] * taps[1] + transform[p][2] * taps[2]));
  }
  return transformed;
}
