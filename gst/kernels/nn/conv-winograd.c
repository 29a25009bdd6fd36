/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures conv-winograd.comp, which runs 3x3 convolutions without cooperative matrices. A vector
 * is 16 bytes of channels: eight in the shader's float16 build, and four in its float32 build.
 */
#include "plan/pass.h"
#include "winograd.h"

#define VECTOR_BYTES 16
#define INVOCATIONS_PER_VECTOR (VKF_WINOGRAD_ACROSS * VKF_WINOGRAD_DOWN)
/* The shader's loops have up to ten iterations for each input vector, and Mesa's lavapipe ends an
 * invocation's loops after 65535 iterations. */
#define MAX_INPUT_CHANNELS 16384
/* A pixel of a layer counts as this many for vkf_fast_path_pays (), so 64x64 pixels are enough. */
#define PIXEL_WEIGHT 16

static const guint32 float32_code[] = {
#include "conv-winograd.spv.inc"
};

static const guint32 float16_code[] = {
#include "conv-winograd-float16.spv.inc"
};

static const VkfKernel float32_kernel =
    VKF_LAYER_KERNEL ("conv-winograd", float32_code, VKF_ACCESS_READ, FALSE);
static const VkfKernel float16_kernel =
    VKF_LAYER_KERNEL ("conv-winograd-float16", float16_code, VKF_ACCESS_READ, FALSE);

typedef struct {
  gint word_channels; /* the channels in 32 bits */
  gint rows; /* for each invocation */
  gint n_planes; /* of the output, for each workgroup */
  gboolean prefetches;
} Shape;

static gint
count_vectors (Shape shape)
{
  return shape.n_planes * 2 / shape.word_channels;
}

/* Returns the number of weight vectors that a workgroup reads for each input vector. */
static gint
count_weight_vectors (Shape shape)
{
  return VKF_WINOGRAD_POINTS * 4 * 3 * shape.word_channels * count_vectors (shape);
}

/* The shared array first holds input points and weights, and then one row of each invocation. */
static gint
count_shared_vectors (Shape shape)
{
  gint n_points = VKF_WINOGRAD_POINTS * VKF_WINOGRAD_ACROSS * (VKF_WINOGRAD_DOWN * shape.rows + 2);

  return MAX (n_points + count_weight_vectors (shape),
      count_vectors (shape) * INVOCATIONS_PER_VECTOR * VKF_WINOGRAD_OUTPUTS);
}

/* Takes the tuned shape, with fewer planes if they divide the output more evenly, or if the
 * device's limits demand it. One plane and three rows fit the limits that Vulkan guarantees. */
static Shape
choose_shape (const VkfLayerDispatch *dispatch, const VkfLayerLimits *limits)
{
  gboolean is_packed = dispatch->compiled->precision == VKF_PRECISION_FLOAT16 &&
      dispatch->specs[VKF_LAYER_SPEC_SRC_FORMAT] == 0 && limits->has_fast_float16;
  const VkfWinogradShape *tuned =
      is_packed ? &limits->tuning->winograd_float16 : &limits->tuning->winograd_float32;
  gint64 n_planes = vkf_divide_up (vkf_conv_count_rows (dispatch), VKF_LANES);
  Shape shape = { is_packed ? 2 : 1, tuned->rows, tuned->n_planes, tuned->prefetches };

  while (count_vectors (shape) * INVOCATIONS_PER_VECTOR > (gint) limits->max_group_size ||
      count_shared_vectors (shape) * VECTOR_BYTES > (gint) limits->max_shared_bytes) {
    if (shape.rows > 3)
      shape.rows--;
    else
      shape.n_planes /= 2;
  }
  /* Halve the planes if that leaves fewer of them unused. Other sizes fill a core unevenly. */
  if (shape.n_planes > 1 && (n_planes - 1) % shape.n_planes < shape.n_planes / 2)
    shape.n_planes = n_planes == 1 ? 1 : shape.n_planes / 2;
  return shape;
}

static void
write_weights (VkfLayerDispatch *dispatch, gpointer bytes)
{
  const gsize word_channels = dispatch->sums_in_float16 ? 2 : 1, channels = 4 * word_channels;
  const gsize n_inputs = (gsize) dispatch->push.src_extent.channels;
  const gsize n_input_vectors = (n_inputs + channels - 1) / channels;
  const gsize n_rows = (gsize) dispatch->params.conv.n_rows;
  const gsize block_rows = n_rows / dispatch->push.n_channel_blocks;
  g_autofree VkfWinogradWeights *weights = vkf_winograd_transform_weights (dispatch);

  for (gsize row = 0; row < n_rows; row++) {
    for (gsize input = 0; input < n_inputs; input++) {
      gsize first_point =
          (row / block_rows * n_input_vectors + input / channels) * VKF_WINOGRAD_POINTS;
      gsize word = input % channels / word_channels, order = (input + row) % word_channels;
      gsize first =
          ((first_point * 4 + word) * 3 * word_channels + order) * block_rows + row % block_rows;

      for (gsize y = 0; y < 3; y++) {
        for (gsize point = 0; point < VKF_WINOGRAD_POINTS; point++) {
          gsize index = first + (point * 4 * 3 + y) * word_channels * block_rows;
          gfloat weight = weights[row * n_inputs + input][y][point];

          if (dispatch->sums_in_float16)
            ((guint16 *) bytes)[index] = vkf_float_to_half (weight);
          else
            ((gfloat *) bytes)[index] = weight;
        }
      }
    }
  }
}

gboolean
vkf_conv_winograd_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits)
{
  const VkfConvParams *params = &dispatch->params.conv;
  const gint *size = dispatch->layer->conv.size;
  gint32 *specs = dispatch->specs;
  guint64 n_input_vectors;
  Shape shape;

  if (!vkf_winograd_supports (dispatch) ||
      dispatch->push.src_extent.channels > MAX_INPUT_CHANNELS ||
      !vkf_fast_path_pays ((gint64) size[VKF_X] * size[VKF_Y] * PIXEL_WEIGHT))
    return FALSE;
  shape = choose_shape (dispatch, limits);
  vkf_conv_configure (dispatch, shape.n_planes * VKF_LANES,
      VKF_WINOGRAD_ACROSS * VKF_WINOGRAD_OUTPUTS, VKF_WINOGRAD_DOWN * shape.rows);
  dispatch->sums_in_float16 = shape.word_channels == 2;
  dispatch->kernel = dispatch->sums_in_float16 ? &float16_kernel : &float32_kernel;
  specs[VKF_LAYER_SPEC_GROUP_SIZE] = count_vectors (shape) * INVOCATIONS_PER_VECTOR;
  specs[VKF_LAYER_SPEC_FLAGS] |= VKF_LAYER_SCALES | VKF_LAYER_CLAMPS;
  specs[VKF_LAYER_SPEC_ROWS] = shape.rows;
  specs[VKF_LAYER_SPEC_PREFETCHES] = shape.prefetches;
  specs[VKF_LAYER_SPEC_SHARED_VEC4S] = count_shared_vectors (shape);

  n_input_vectors = (guint64) vkf_divide_up (
      dispatch->push.src_extent.channels, (gint64) 4 * shape.word_channels);
  dispatch->weight_bytes = dispatch->push.n_channel_blocks * n_input_vectors *
      count_weight_vectors (shape) * VECTOR_BYTES;
  /* Each 32-bit word of weights takes one multiply-add instruction for every four pixels. */
  dispatch->work = dispatch->weight_bytes / sizeof (guint32) * params->width * params->height /
      VKF_WINOGRAD_OUTPUTS * VKF_DIRECT_COST;
  dispatch->write_weights = write_weights;
  return TRUE;
}
