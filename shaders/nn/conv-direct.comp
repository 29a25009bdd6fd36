#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// A direct convolution of any shape, in float32 arithmetic. An invocation computes one row group
// (VKF_LANES output channels) for a column of ROWS pixels. A plane is VKF_LANES input channels.
//
// The float32 weights are ordered by row group, input plane, kernel y, kernel x, channel in the
// plane, channel in the row group. A workgroup's invocations all load the same weight at once.
#include "layer.glsl"
#include "conv.glsl"

void
main ()
{
  if (GROUP >= args.n_groups)
    return;

  VkfConvParams conv = Params (args.params).conv;
  uint row_group = GROUP % args.n_channel_blocks, tile = GROUP / args.n_channel_blocks;
  uvec2 within = uvec2 (gl_LocalInvocationIndex % VKF_DIRECT_TILE_WIDTH,
      gl_LocalInvocationIndex / VKF_DIRECT_TILE_WIDTH);
  uvec2 tile_size = uvec2 (VKF_DIRECT_TILE_WIDTH, gl_WorkGroupSize.x / VKF_DIRECT_TILE_WIDTH);
  uvec2 pixel = (uvec2 (tile % args.n_tiles_x, tile / args.n_tiles_x) * tile_size + within) *
      uvec2 (1, ROWS);
  if (pixel.x >= conv.width || pixel.y >= conv.height)
    return;

  uvec2 corner = pixel * uvec2 (conv.stride_x, conv.stride_y) - uvec2 (args.pad_x, args.pad_y);
  uint first_plane =
      Words (args.params).data[VKF_LAYER_PARAMS_BYTES / 4 + 2 * conv.n_rows + row_group];
  uint n_steps = conv.kernel_y * conv.kernel_x * conv.n_planes;
  uvec2 tap = uvec2 (0);
  uint plane = 0;
  Lanes sums[ROWS];

  UNROLL (r, ROWS)
    sums[r] = load_table (row_group);
  [[dont_unroll]] for (uint step = 0; step < n_steps; step++) {
    uint weights = (row_group * n_steps + step) * VKF_LANES * 2;
    Lanes inputs[ROWS];

    UNROLL (r, ROWS) {
      uvec2 coord =
          corner + tap * uvec2 (conv.dilation_x, conv.dilation_y) + uvec2 (0, r * conv.stride_y);
      inputs[r] = is_in_source (coord)
          ? load_lanes (SRC, SRC_FORMAT, args.src_extent, first_plane + plane,
                coord / SRC_UPSAMPLE)
          : splat (0);
    }
    UNROLL (i, VKF_LANES) UNROLL (half_, 2) {
      vec4 weight = Floats4 (args.weights).data[weights + 2 * i + half_];
      UNROLL (r, ROWS)
        sums[r][half_] += LANE (inputs[r], i) * weight;
    }

    if (++tap.x == conv.kernel_x)
      tap = uvec2 (0, tap.y + 1);
    if (tap.y == conv.kernel_y) {
      tap.y = 0;
      plane++;
    }
  }

  // This loop is not unrolled, so that finish () is inlined only once. A variable index would move
  // `sums` out of registers, so each iteration reads sums[0] and shifts the array down.
  Lanes slopes = load_slopes (conv, row_group);
  [[dont_unroll]] for (uint end = min (pixel.y + ROWS, conv.height); pixel.y < end; pixel.y++) {
    finish (conv, row_group, pixel, sums[0], slopes);
    UNROLL (r, ROWS - 1)
      sums[r] = sums[r + 1];
  }
}
