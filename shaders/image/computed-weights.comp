#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Fills an image kernel's tables of taps (source indices and filter weights), to match what
// gst/plan/filter.c and gst/kernels/image/tables.c do on the CPU. interface.h has the layout.
//
// The buffer starts with one VkfPackedWeightParams for each table. A row of workgroups fills one
// table, and an invocation writes the taps of one output sample. The source region is the cropped
// input. The border colour may fill the space around that region.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

#include "interface.h"

layout (local_size_x_id = 0) in;
layout (push_constant, std430) uniform PushConstants { uvec2 tables; };

layout (buffer_reference, std430, buffer_reference_align = 4) readonly buffer Params {
  VkfPackedWeightParams at[];
};
layout (buffer_reference, std430, buffer_reference_align = 4) writeonly buffer Words { int at[]; };

const float PI = 3.14159265358979;

VkfPackedWeightParams params;
int output_index;

// The filter's centre is at the source position integer_part + fraction.
struct Centre {
  int integer_part;
  float fraction;
};

// Uses a Taylor series, since Vulkan's sin () may be off by 1/2048, even at its zero crossings.
float
sinc (float x)
{
  float periods = round (x), t = PI * (x - periods), s = t * t;
  float series = 1.0 + s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 +
      s * (1.0 / 362880 + s * (-1.0 / 39916800)))));
  return periods == 0.0 ? series : series * (x - periods) / ((int (periods) & 1) == 0 ? x : -x);
}

float
cubic (float x, float b, float c)
{
  float inner = ((12 - 9 * b - 6 * c) * x + 12 * b + 6 * c - 18) * x * x + 6 - 2 * b;
  float outer = ((b + 6 * c) * (2 - x) - 6 * c) * (2 - x) * (2 - x);
  return (x < 1.0 ? inner : outer) * (1.0 / 6);
}

float
filter_function (float x)
{
  if (params.method == VKF_METHOD_SINC)
    return sinc (x);
  if (params.method == VKF_METHOD_LANCZOS || params.method == VKF_METHOD_4_TAP)
    return sinc (x) * sinc (x / params.radius);
  if (params.method == VKF_METHOD_HERMITE)
    return cubic (x, 0.0, 0.0);
  if (params.method == VKF_METHOD_SPLINE)
    return cubic (x, 1.0, 0.0);
  if (params.method == VKF_METHOD_CATROM)
    return cubic (x, 0.0, 0.5);
  if (params.method == VKF_METHOD_MITCHELL)
    return cubic (x, 1.0 / 3, 1.0 / 3);
  return 1.0 - x;
}

// Returns a source sample's weight before normalisation, even if it is outside the source region.
float
raw_weight (Centre centre, int index)
{
  if (params.method == VKF_METHOD_NEAREST)
    return 1.0;
  if (params.method == VKF_METHOD_BILINEAR)
    return index == centre.integer_part ? 1.0 - centre.fraction : centre.fraction;

  float distance = abs (float (index - centre.integer_part) - centre.fraction);
  if (params.method == VKF_METHOD_AREA)
    return clamp (params.support - distance, 0.0, min (params.ratio, 1.0));
  float x = distance * params.filter_scale;
  // The sinc filter jumps to 0 at its radius. The 1e-6 keeps a rounding error from adding a tap.
  return x < params.radius - 1e-6 ? filter_function (x) : 0.0;
}

bool
in_region (int index)
{
  return index >= params.region_first && index <= params.region_last;
}

bool
tap_contributes (int index)
{
  return params.edge == VKF_EDGE_REPLICATE || params.method == VKF_METHOD_NEAREST ||
      in_region (index);
}

int
readable_index (int index)
{
  return clamp (index, params.readable_first, params.table.last);
}

// Computes start + position * step in 64-bit fixed point. float32 would misplace the centre in a
// wide frame, and pick the wrong sample where the centre is exactly between two.
Centre
find_centre (int position)
{
  const int TOP_BITS = VKF_POSITION_FRACTION_BITS - 32, LOW_BITS = 24 - TOP_BITS;
  uint high, low, carry;

  umulExtended (uint (params.step_low), uint (position), high, low);
  low = uaddCarry (low, uint (params.start_low), carry);
  int top = params.start_high + params.step_high * position + int (high + carry);
  uint fraction = bitfieldInsert (low >> (32 - LOW_BITS), uint (top), LOW_BITS, TOP_BITS);
  return Centre (top >> TOP_BITS, float (fraction) * exp2 (-24.0));
}

void
store (int row, int word)
{
  Words (tables).at[params.table.offset + row * params.table.stride + output_index] = word;
}

// Stores the weights from source index `first` on, multiplied by `factor`. A factor of 0 gives the
// sample `nearest` a weight of 1. Weights beyond the readable samples are added to the edge sample.
void
store_weights (Centre centre, int first, int nearest, float factor)
{
  int start = readable_index (first), tap = 0;
  float sum = 0.0;

  for (int index = first; index < first + params.count; index++) {
    float raw = tap_contributes (index) ? raw_weight (centre, index) : 0.0;
    // Where the filter crosses 0, rounding leaves a tiny weight. It must be 0, or it would spread
    // an infinite sample, or let an opaque sample outweigh transparent ones when premultiplying.
    float weight = factor == 0.0 ? float (index == nearest) : abs (raw) < 2e-7 ? 0.0 : raw * factor;

    sum = readable_index (index) - start == tap ? sum + weight : weight;
    tap = readable_index (index) - start;
    store (VKF_ROW_WEIGHTS + tap, floatBitsToInt (sum));
  }
  while (++tap < params.count)
    store (VKF_ROW_WEIGHTS + tap, 0);
  store (VKF_ROW_FIRST, start);
  store (VKF_ROW_HEAVIEST, readable_index (nearest));
}

void
main ()
{
  params = Params (tables).at[gl_WorkGroupID.y];
  output_index = int (gl_GlobalInvocationID.x);
  if (output_index >= params.table.stride)
    return;
  if (output_index == 0)
    Words (tables).at[params.table.offset - 1] = params.count;

  // A sample in a letterbox bar gets the taps of the picture's edge, and a border weight of 1.
  Centre centre = find_centre (max (min (output_index, params.picture_last), params.picture_first));
  int first = centre.integer_part;
  if (params.method > VKF_METHOD_BILINEAR)
    first += int (floor (centre.fraction - params.support)) + 1;
  int end = first + params.count;
  int nearest = clamp (centre.integer_part + int (centre.fraction > 0.5), first, end - 1);

  float inside = 0.0, outside = 0.0;
  for (int index = first; index < end; index++) {
    float weight = raw_weight (centre, index);
    inside += tap_contributes (index) ? weight : 0.0;
    outside += tap_contributes (index) ? 0.0 : weight;
  }
  bool is_copy = params.ratio == 1.0 && centre.fraction == 0.0 && in_region (centre.integer_part);
  bool has_weight = !is_copy && inside > 1e-6 * abs (inside + outside);
  store_weights (centre, first, nearest, has_weight ? 1.0 / inside : 0.0);

  float border_weight = 0.0;
  if (params.edge == VKF_EDGE_CONSTANT && !is_copy && outside != 0.0)
    border_weight = inside == 0.0 ? 1.0 : outside / (inside + outside);
  if (output_index < params.picture_first || output_index > params.picture_last)
    border_weight = 1.0;
  store (VKF_ROW_BORDER, floatBitsToInt (border_weight));
}
