// SPDX-License-Identifier: LGPL-2.1-or-later
// The epilogue of all convolution shaders: activation, pixel shuffle (DepthToSpace), combination
// with other tensors (residuals), clamp and store. A weight row is one output channel before
// the shuffle. A row group is VKF_LANES weight rows, and a plane VKF_LANES tensor channels.
#include "elementwise-ops.glsl"

layout (constant_id = VKF_LAYER_SPEC_ROWS) const uint ROWS = 1;
layout (constant_id = VKF_LAYER_SPEC_N_RESIDUALS) const uint N_RESIDUALS = 0;
layout (constant_id = VKF_LAYER_SPEC_SHUFFLE_X) const uint SHUFFLE_X = 1;
layout (constant_id = VKF_LAYER_SPEC_SHUFFLE_Y) const uint SHUFFLE_Y = 1;
layout (constant_id = VKF_LAYER_SPEC_PIXELS_PER_STORE) const int PIXELS_PER_STORE = 1;
layout (constant_id = VKF_LAYER_SPEC_SRC_UPSAMPLE) const uint SRC_UPSAMPLE = 1;
layout (constant_id = VKF_LAYER_SPEC_OTHER_UPSAMPLE) const uint FIRST_UPSAMPLE = 1;
layout (constant_id = VKF_LAYER_SPEC_OTHER_UPSAMPLE + 1) const uint SECOND_UPSAMPLE = 1;
layout (constant_id = VKF_LAYER_SPEC_RESIDUAL_OP) const int RESIDUAL_OP = VKF_OP_ADD;
// Only the shaders that are specialized for the filter's shape use these.
layout (constant_id = VKF_LAYER_SPEC_KERNEL) const uint KERNEL_X = 1;
layout (constant_id = VKF_LAYER_SPEC_KERNEL + 1) const uint KERNEL_Y = 1;
layout (constant_id = VKF_LAYER_SPEC_STRIDE) const uint STRIDE_X = 1;
layout (constant_id = VKF_LAYER_SPEC_STRIDE + 1) const uint STRIDE_Y = 1;
layout (constant_id = VKF_LAYER_SPEC_DILATION) const uint DILATION_X = 1;
layout (constant_id = VKF_LAYER_SPEC_DILATION + 1) const uint DILATION_Y = 1;
#define STRIDE uvec2 (STRIDE_X, STRIDE_Y)
#define DILATION uvec2 (DILATION_X, DILATION_Y)

layout (buffer_reference, std430, buffer_reference_align = 16) readonly restrict buffer Params {
  VkfConvParams conv;
  layout (offset = VKF_LAYER_PARAMS_BYTES) vec4 tables[];
};

#define UPSAMPLE_OF(n) (n == 0 ? FIRST_UPSAMPLE : SECOND_UPSAMPLE)

// Loads VKF_LANES floats of `tables`, which holds conv.n_rows biases and then as many PRelu slopes.
Lanes
load_table (uint row_group)
{
  return Lanes (
      Params (args.params).tables[2 * row_group], Params (args.params).tables[2 * row_group + 1]);
}

Lanes
load_slopes (VkfConvParams conv, uint row_group)
{
  return OP == VKF_OP_PRELU ? load_table (conv.n_rows / VKF_LANES + row_group) : splat (conv.alpha);
}

// A negative coordinate wraps around to a large unsigned value, so it fails this test too.
bool
is_in_source (uvec2 pixel)
{
  return pixel.x < args.src_extent.width * SRC_UPSAMPLE &&
      pixel.y < args.src_extent.height * SRC_UPSAMPLE;
}

// Maps `pixel` to entry `subpixel` of its DepthToSpace block. Returns false if outside the output.
bool
find_shuffled (VkfConvParams conv, uint subpixel, inout uvec2 pixel)
{
  if (SHUFFLE_X * SHUFFLE_Y > 1)
    pixel = pixel * uvec2 (SHUFFLE_X, SHUFFLE_Y) +
        uvec2 (subpixel % SHUFFLE_X, subpixel / SHUFFLE_X) - uvec2 (conv.crop_x, conv.crop_y);
  return pixel.x < args.dst_extent.width && pixel.y < args.dst_extent.height;
}

vec4
clamp_output (VkfConvParams conv, vec4 values)
{
  return HAS (CLAMPS) ? clip (values, vec4 (conv.low), vec4 (conv.high)) : values;
}

vec4
apply_residual (VkfConvParams conv, uint n, vec4 values, vec4 residual)
{
  if (RESIDUAL_OP == VKF_OP_MUL)
    return values * residual;
  if (RESIDUAL_OP == VKF_OP_SPAN_GATE)
    return span_gate (values, residual);
  return values + conv.residual_gains[n] * residual;
}

Lanes
apply_residual (VkfConvParams conv, uint n, Lanes lanes, Lanes residual)
{
  return Lanes (apply_residual (conv, n, lanes[0], residual[0]),
      apply_residual (conv, n, lanes[1], residual[1]));
}

void
clamp_and_store (VkfConvParams conv, uint plane, uvec2 pixel, Lanes lanes)
{
  store_lanes (plane, pixel, Lanes (clamp_output (conv, lanes[0]), clamp_output (conv, lanes[1])));
}

void
finish_plane (VkfConvParams conv, uint row_group, uvec2 pixel, Lanes lanes)
{
  uint n_planes = count_planes (args.dst_extent);
  uint subpixel = SHUFFLE_X * SHUFFLE_Y > 1 ? row_group / n_planes : 0;
  uint plane = row_group - subpixel * n_planes;

  if (row_group >= n_planes * SHUFFLE_X * SHUFFLE_Y || !find_shuffled (conv, subpixel, pixel))
    return;
  UNROLL (n, N_RESIDUALS)
    lanes = apply_residual (conv, n, lanes,
        load_lanes (
            OTHER (n), OTHER_FORMAT, args.other_extents[n], plane, pixel / UPSAMPLE_OF (n)));
  clamp_and_store (conv, plane, pixel, lanes);
}

// Adds the residuals to the results of PIXELS_PER_STORE weight rows from `row` on, and clamps and
// stores them. The output is planar (NCHW), so the shuffle makes them adjacent pixels of a channel.
void
finish_pixels (VkfConvParams conv, uint row, uvec2 pixel, vec4 values)
{
  uint channel = row / (SHUFFLE_X * SHUFFLE_Y);

  if (channel >= args.dst_extent.channels ||
      !find_shuffled (conv, row % (SHUFFLE_X * SHUFFLE_Y), pixel))
    return;
  UNROLL (n, N_RESIDUALS) {
    float residual;
    UNROLL (i, PIXELS_PER_STORE) {
      if (i == 0 || UPSAMPLE_OF (n) % PIXELS_PER_STORE != 0)
        residual = load_channel (OTHER (n), OTHER_FORMAT, args.other_extents[n], channel,
            index_of (args.other_extents[n], 0, (pixel + uvec2 (i, 0)) / UPSAMPLE_OF (n)));
      values[i] = apply_residual (conv, n, vec4 (values[i]), vec4 (residual)).x;
    }
  }
  // Check for NaN and overflow before the clamp, which would make an infinity finite.
  check_finite (values);
  store_elements (
      index_of (args.dst_extent, channel, pixel), clamp_output (conv, values), PIXELS_PER_STORE);
}

// Applies the activation, the gain and the offset.
Lanes
activate (VkfConvParams conv, Lanes sums, Lanes slopes)
{
  Lanes lanes = apply_to_lanes (sums, slopes, conv.beta);

  return HAS (SCALES) ? lanes * conv.gain + conv.offset : lanes;
}

// Runs the epilogue for one row group of one pixel. `sums` must already include the bias.
void
finish (VkfConvParams conv, uint row_group, uvec2 pixel, Lanes sums, Lanes slopes)
{
  Lanes lanes = activate (conv, sums, slopes);

  if (!IS (DST_FORMAT, PLANAR)) {
    finish_plane (conv, row_group, pixel, lanes);
    return;
  }
  UNROLL (store, VKF_LANES / PIXELS_PER_STORE) {
    vec4 values = vec4 (0);
    UNROLL (i, PIXELS_PER_STORE)
      values[i] = LANE (lanes, store * PIXELS_PER_STORE + i);
    finish_pixels (conv, row_group * VKF_LANES + store * PIXELS_PER_STORE, pixel, values);
  }
}
