/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The code that all convolution kernels share. A row holds the weights of one output
 * channel before the pixel shuffle. shaders/lib/layer-interface.h gives the order of the rows.
 */
#pragma once

#include "dispatch.h"

typedef struct {
  gint output, row; /* the output channel's index in VkfConv.weights, and in the shader's tables */
  gint first_input; /* the first input channel of this output channel's convolution group */
} VkfConvRow;

gint64 vkf_conv_count_rows (const VkfLayerDispatch *dispatch);
/* `n` is (channel * shuffle height + y) * shuffle width + x, for a channel after the shuffle. */
VkfConvRow vkf_conv_get_row (const VkfLayerDispatch *dispatch, gint n);
/* Reads one output channel's weights times conv->scales[output], in input channel, y, x order. */
void vkf_conv_read_weights (const VkfConv *conv, gint output, gfloat *weights);

static inline gint64
vkf_conv_count_pixels (const VkfConv *conv)
{
  return (gint64) conv->size[VKF_X] * conv->size[VKF_Y];
}

/* A device that does not report its cores is taken for a GPU of medium size. */
static inline gint64
vkf_conv_guess_cores (const VkfLayerLimits *limits)
{
  const gint64 medium = 40;

  return limits->n_cores ? limits->n_cores : medium;
}

/* Returns the size of the fewest equal parts of `count` that are no larger than `limit`. */
static inline gint
vkf_divide_evenly (gint64 count, gint limit)
{
  return (gint) vkf_divide_up (count, vkf_divide_up (count, limit));
}

/* Returns whether the device can run a workgroup with that many subgroups and shared vec4s. */
static inline gboolean
vkf_conv_fits_workgroup (const VkfLayerLimits *limits, gint n_subgroups, gint n_shared_vec4s)
{
  return (guint) n_subgroups * limits->coop_matrix.subgroup_size <= limits->max_group_size &&
      (gsize) n_shared_vec4s * sizeof (gfloat[4]) <= limits->max_shared_bytes;
}

/* Configures workgroups that each compute `rows_per_block` rows for a tile of output pixels. The
 * caller must still set the kernel, the weights and params.conv.n_planes. */
void vkf_conv_configure (
    VkfLayerDispatch *dispatch, gint rows_per_block, gint tile_width, gint tile_height);
/* Sets the specialization constants for the filter's size, stride and dilation. */
void vkf_conv_specialize_filter (VkfLayerDispatch *dispatch);
/* Returns whether the device has cooperative matrices, and the layer is one float16 product. */
gboolean vkf_conv_suits_matrices (
    const VkfLayerDispatch *dispatch, const VkfCoopMatrix *coop_matrix);
/* For a shader that uses cooperative matrices, sets their size and the flags of the epilogue. */
void vkf_conv_configure_matrices (VkfLayerDispatch *dispatch, const VkfCoopMatrix *coop_matrix);
/* Writes the table of biases, followed by the table of PRelu slopes. */
void vkf_conv_write_tables (const VkfLayerDispatch *dispatch, gpointer tables);
