#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// A depthwise convolution, in float32 arithmetic. An invocation computes one pixel of one plane (a
// group of VKF_LANES channels). The float32 weights are ordered by plane, kernel y, kernel x, and
// channel in the plane.
#include "layer.glsl"
#include "conv.glsl"

// The loop over the kernel's rows is unrolled only for small kernels.
const uint UNROLLED_Y = KERNEL_Y <= 3 ? KERNEL_Y : 1;

void
main ()
{
  uvec3 position = get_position (args.dst_extent);
  if (position.z >= count_planes (args.dst_extent))
    return;

  VkfConvParams conv = Params (args.params).conv;
  uvec2 corner = position.xy * STRIDE - uvec2 (args.pad_x, args.pad_y);
  Lanes sums = load_table (position.z), slopes = load_slopes (conv, position.z);

  [[dont_unroll]] for (uint row = 0; row < KERNEL_Y; row += UNROLLED_Y)
  UNROLL (y, UNROLLED_Y) UNROLL (x, KERNEL_X) {
    uvec2 pixel = corner + uvec2 (x, row + y) * DILATION;
    uint weights = 2 * ((position.z * KERNEL_Y + row + y) * KERNEL_X + x);
    // A load without a branch around it can be issued together with the others.
    Lanes inputs = load_lanes (SRC, SRC_FORMAT, args.src_extent, position.z,
        is_in_source (pixel) ? pixel / SRC_UPSAMPLE : uvec2 (0));

    UNROLL (half_, 2)
      sums[half_] += (is_in_source (pixel) ? inputs[half_] : vec4 (0)) *
          Floats4 (args.weights).data[weights + half_];
  }
  finish (conv, position.z, position.xy, sums, slopes);
}
