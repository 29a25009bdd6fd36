#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Applies a unary or binary op to each element of a tensor. An operand that is narrower or lower
// than the output is repeated, and one with a single channel is broadcast to all channels.
#include "layer.glsl"
#include "elementwise-ops.glsl"

layout (buffer_reference, std430, buffer_reference_align = 16) readonly buffer Params {
  VkfElementwiseParams params;
};

Lanes
load_operand (uvec2 address, int format, VkfExtent extent, uvec3 position)
{
  uvec2 size = uvec2 (extent.width, extent.height);
  if (any (greaterThanEqual (position.xy, size)))
    position.xy %= size;

  Lanes lanes = load_lanes (
      address, format, extent, min (position.z, count_planes (extent) - 1), position.xy);
  UNROLL (i, VKF_LANES)
    LANE (lanes, i) = extent.channels == 1 ? LANE (lanes, 0) : LANE (lanes, i);
  return lanes;
}

void
main ()
{
  uvec3 position = get_position (args.dst_extent);
  if (position.z >= count_planes (args.dst_extent))
    return;

  VkfElementwiseParams params = Params (args.params).params;
  Lanes x = load_operand (SRC, SRC_FORMAT, args.src_extent, position);
  Lanes y = OP >= VKF_OP_FIRST_BINARY
      ? load_operand (OTHER (0), OTHER_FORMAT, args.other_extents[0], position)
      : splat (params.alpha);

  store_lanes (position.z, position.xy, apply_to_lanes (x, y, params.beta));
}
