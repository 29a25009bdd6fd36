/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The interface between the host and the neural network shaders. Both C and GLSL include this file.
 *
 * A tensor is channels x height x width. The planar layout is ordinary NCHW. The default, packed
 * layout splits the channels into planes of VKF_LANES channels, and interleaves these for each
 * pixel (NC8HW8). A lane is one channel of a plane. Lanes past the last channel hold zero.
 */
#ifndef VKF_LAYER_INTERFACE_H
#define VKF_LAYER_INTERFACE_H

#include "types.h"

#define VKF_LANES 8
#define VKF_LAYER_GROUP_SIZE 128 /* the workgroup size, unless a kernel chooses its own */
#define VKF_DIRECT_TILE_WIDTH 32
#define VKF_MAX_PERMUTE_RANK 8
#define VKF_MAX_EXACT_INTEGER 16777216 /* the shaders hold integers as float32 */

/* Winograd's F(4,3) uses the points 0, A, -A, B, -B and infinity. With these values, the
 * transforms' constants are exact in float16, and results are 3 dB more accurate than with the
 * usual 1 and 2. */
#define VKF_WINOGRAD_A 0.625
#define VKF_WINOGRAD_B 1.5
#define VKF_WINOGRAD_POINTS 6
#define VKF_WINOGRAD_OUTPUTS 4
/* In conv-winograd.comp, a grid of this many invocations computes the same output channels. */
#define VKF_WINOGRAD_ACROSS 8
#define VKF_WINOGRAD_DOWN 4

/* The flags of a tensor's format. A format of 0 means packed float16. */
#define VKF_STORED_F32 1
#define VKF_STORED_PLANAR 2

/* The ids of the specialization constants. "Other" means the inputs after the first. */
#define VKF_LAYER_SPEC_GROUP_SIZE 0
#define VKF_LAYER_SPEC_SRC_FORMAT 1
#define VKF_LAYER_SPEC_OTHER_FORMAT 2
#define VKF_LAYER_SPEC_DST_FORMAT 3
#define VKF_LAYER_SPEC_FLAGS 4
#define VKF_LAYER_SPEC_OP 5
#define VKF_LAYER_SPEC_RANK 6
/* These are for convolutions only. */
#define VKF_LAYER_SPEC_ROWS 7 /* pixel rows per invocation, or per subgroup in conv-coopmat */
#define VKF_LAYER_SPEC_N_RESIDUALS 8 /* residuals are other inputs, added to the result */
#define VKF_LAYER_SPEC_SHUFFLE_X 9
#define VKF_LAYER_SPEC_SHUFFLE_Y 10
#define VKF_LAYER_SPEC_PIXELS_PER_STORE 11 /* 1, 2 or 4; used for planar output */
#define VKF_LAYER_SPEC_SRC_UPSAMPLE 12 /* the input's nearest-neighbour upsampling factor */
#define VKF_LAYER_SPEC_OTHER_UPSAMPLE 13 /* the first residual's factor; id 14 is the second's */
/* These are for cooperative matrices only. An M x K input matrix is multiplied by K x N weights. */
#define VKF_LAYER_SPEC_M 15 /* pixels */
#define VKF_LAYER_SPEC_N 16 /* output channels */
#define VKF_LAYER_SPEC_K 17 /* input channels */
#define VKF_LAYER_SPEC_SUBGROUP_SIZE 18
#define VKF_LAYER_SPEC_SUBGROUPS_Y 19
#define VKF_LAYER_SPEC_SUBGROUPS_N 20 /* a workgroup's subgroups along the output channels */
#define VKF_LAYER_SPEC_STAGED_PLANES 21 /* input planes in shared memory at a time */
#define VKF_LAYER_SPEC_SUBGROUPS_K 22 /* the subgroups that share the inputs of a sum */
#define VKF_LAYER_SPEC_SHARED_VEC4S 23 /* the size of shared memory, in uvec4s */
#define VKF_LAYER_SPEC_MATRICES_N 24 /* a subgroup computes this many times N output channels */
/* The binary VKF_OP_ that combines a convolution's result with its first residual */
#define VKF_LAYER_SPEC_RESIDUAL_OP 25
#define VKF_LAYER_SPEC_PREFETCHES 26 /* conv-winograd.comp loads inputs while it multiplies */
/* The shape of a convolution's filter. Each of these is the id for x, and the next is for y. */
#define VKF_LAYER_SPEC_KERNEL 27
#define VKF_LAYER_SPEC_STRIDE 29
#define VKF_LAYER_SPEC_DILATION 31
/* Four ids, for the three inputs and the output of any layer: the bytes from the tensor of one
 * image of a batch to that of the next. A constant, and any tensor without a batch, has 0. */
#define VKF_LAYER_SPEC_IMAGE_STRIDES 33
#define VKF_N_LAYER_SPECS 37

/* The bits of VKF_LAYER_SPEC_FLAGS. */
#define VKF_LAYER_CHECKS 1 /* a NaN or infinite result sets non_finite_flag */
#define VKF_LAYER_TAKES_MAX 2 /* resample takes the maximum instead of the weighted sum */
#define VKF_LAYER_SCALES 4 /* apply a convolution's gain and offset */
#define VKF_LAYER_CLAMPS 8
#define VKF_LAYER_HAS_SPARE_LANES 16 /* zero the lanes past the last channel before storing */
#define VKF_LAYER_COPIES_PLANES 32 /* permute reads each output plane from one input plane */

VKF_STRUCT (VkfExtent)
{
  int width, height, channels;
};

/* Workgroups are numbered row by row in 2D, so vkCmdDispatchBase () can run a range of rows. */
VKF_STRUCT (VkfLayerPushConstants)
{
  VkfAddress src, others[2], dst;
  VkfAddress params; /* a Vkf*Params struct, then arrays from byte VKF_LAYER_PARAMS_BYTES on */
  VkfAddress weights;
  VkfAddress non_finite_flag; /* points to one uint */
  VkfExtent src_extent, other_extents[2], dst_extent;
  int n_groups; /* the workgroups that have work; any further ones in the 2D dispatch do nothing */
  /* Convolutions and matrix products need these before their first load. `params` adds latency. */
  int n_channel_blocks; /* the workgroups per tile of pixels, each with its own output channels */
  int n_tiles_x;
  int pad_x, pad_y;
};

#define VKF_LAYER_PARAMS_BYTES 128

/* A weight row is one output channel of the convolution before the pixel shuffle. The rows are
 * ordered channel, y, x for a planar output, where y and x are the position within the shuffle.
 * Otherwise the order is y, x, channel, with the channels rounded up to a multiple of VKF_LANES. A
 * row group is VKF_LANES consecutive rows. The arrays after this struct are n_rows biases, n_rows
 * PRelu slopes and, for conv-direct, the first input plane of each row group. */
VKF_STRUCT (VkfConvParams)
{
  int width, height; /* the output size before the pixel shuffle */
  int n_rows;
  int kernel_x, kernel_y, stride_x, stride_y, dilation_x, dilation_y;
  int n_planes; /* the number of input planes that each weight row reads */
  int crop_x, crop_y; /* the pixels that are cut from the left and top after the shuffle */
  float alpha, beta; /* the parameters of the activation */
  float gain, offset, residual_gains[2];
  float low, high;
  float sum_scale; /* the Winograd shaders multiply their sums by this, before they add the bias */
  int rows_per_group; /* conv-winograd-coopmat's rows of pixels for each workgroup */
};

VKF_STRUCT (VkfElementwiseParams)
{
  float alpha, beta;
};

/* The arrays after this struct hold taps_x taps per output column, then taps_y per output row. */
VKF_STRUCT (VkfResampleParams)
{
  int taps_x, taps_y;
  float fill;
};

VKF_STRUCT (VkfResampleTap)
{
  int index; /* the source column or row, or -1 to use `fill` */
  float weight;
};

VKF_STRUCT (VkfPermuteParams)
{
  VkfExtent origin, box; /* the position and size of the output region that is written */
  int offset;
  int sizes[VKF_MAX_PERMUTE_RANK], strides[VKF_MAX_PERMUTE_RANK];
};

/* The values of VKF_LAYER_SPEC_OP for across-channels.comp */
#define VKF_ACROSS_SOFTMAX 0
#define VKF_ACROSS_STANDARDIZE 1 /* `parameter` is added to the variance */
#define VKF_ACROSS_SUM 2 /* the only output channel is the sum times `parameter` */

VKF_STRUCT (VkfAcrossChannelsParams)
{
  int n_channels;
  float parameter;
};

/* The first input has a pixel for each row of each left matrix, and the second a pixel for each
 * column of each right matrix, both with `depth` channels. The output has the pixels of the first
 * input, with n_columns channels. Only a pixel's index, y * width + x, matters. */
VKF_STRUCT (VkfMatmulParams)
{
  int n_rows, n_columns, depth;
};

#define VKF_GRID_PADDING_ZEROS 0
#define VKF_GRID_PADDING_BORDER 1
#define VKF_GRID_PADDING_REFLECTION 2

VKF_STRUCT (VkfGridSampleParams)
{
  int is_nearest, padding, aligns_corners;
};

/* `offset`, `sizes` and `strides` select the input elements that the index 0 stands for. */
VKF_STRUCT (VkfLookupParams)
{
  int axis_size, axis_stride;
  int offset;
  int sizes[VKF_MAX_PERMUTE_RANK], strides[VKF_MAX_PERMUTE_RANK];
};

/* The values of VKF_LAYER_SPEC_OP for ranking.comp. A run is `run_length` consecutive candidates,
 * or fewer if it is the last. */
#define VKF_RANKING_SELECT 0 /* keeps the best candidate of each run */
#define VKF_RANKING_MERGE 1 /* merges two sorted runs, and keeps `merged_length` of them */

VKF_STRUCT (VkfRankingParams)
{
  int takes_smallest;
  int prefers_last; /* VKF_RANKING_SELECT takes the last of equal candidates, and not the first */
  int is_first_stage, n_candidates, run_length, merged_length;
};

#endif
