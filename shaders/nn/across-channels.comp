#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Computes the softmax, the standard scores or the scaled sum of the channels of each pixel. An
// invocation reads its pixel's channels once for each statistic, and once more to write them.
#include "layer.glsl"

layout (constant_id = VKF_LAYER_SPEC_OP) const int OP = 0;

layout (buffer_reference, std430, buffer_reference_align = 16) readonly buffer Params {
  VkfAcrossChannelsParams across;
};

const float LOWEST = -3.4e38;

// Lanes past the last channel get the value `fill`. Only the pixel's index matters, so it is in x.
Lanes
load (uint plane, uint pixel, uint n_channels, float fill)
{
  Lanes lanes = load_lanes (SRC, SRC_FORMAT, args.src_extent, plane, uvec2 (pixel, 0));
  UNROLL (i, VKF_LANES)
    LANE (lanes, i) = plane * VKF_LANES + i < n_channels ? LANE (lanes, i) : fill;
  return lanes;
}

float
sum (vec4 low, vec4 high)
{
  return dot (low + high, vec4 (1));
}

void
main ()
{
  uint pixel = GROUP * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
  if (pixel >= args.src_extent.width * args.src_extent.height)
    return;

  VkfAcrossChannelsParams across = Params (args.params).across;
  uint n_planes = uint (across.n_channels + VKF_LANES - 1) / VKF_LANES;
  float centre = OP == VKF_ACROSS_SOFTMAX ? LOWEST : 0, total = 0;

  for (uint plane = 0; plane < n_planes; plane++) {
    Lanes x = load (plane, pixel, across.n_channels, OP == VKF_ACROSS_SOFTMAX ? LOWEST : 0);

    if (OP == VKF_ACROSS_SOFTMAX) {
      // `total` is the sum of the exponentials, relative to the maximum so far.
      vec4 highest = max (x[0], x[1]);
      float maximum = max (centre, max (max (highest.x, highest.y), max (highest.z, highest.w)));

      total = total * exp (centre - maximum) + sum (exp (x[0] - maximum), exp (x[1] - maximum));
      centre = maximum;
    } else {
      centre += sum (x[0], x[1]);
    }
  }
  if (OP == VKF_ACROSS_SUM) {
    store_lanes (0, uvec2 (pixel, 0), splat (centre * across.parameter));
    return;
  }
  if (OP == VKF_ACROSS_STANDARDIZE) {
    centre /= across.n_channels;
    for (uint plane = 0; plane < n_planes; plane++) {
      Lanes x = load (plane, pixel, across.n_channels, centre) - centre;
      total += sum (x[0] * x[0], x[1] * x[1]);
    }
    total = sqrt (total / across.n_channels + across.parameter);
  }

  for (uint plane = 0; plane < n_planes; plane++) {
    Lanes x = load (plane, pixel, across.n_channels, centre) - centre;

    if (OP == VKF_ACROSS_SOFTMAX)
      x = Lanes (exp (x[0]), exp (x[1]));
    store_lanes (plane, uvec2 (pixel, 0), x * (1 / total));
  }
}
