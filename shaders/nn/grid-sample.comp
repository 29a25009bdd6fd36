#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// ONNX's GridSample for one image. The second input has two channels, which give each output
// pixel's x and y in the first input, from -1 to 1.
#include "layer.glsl"

layout (buffer_reference, std430, buffer_reference_align = 16) readonly buffer Params {
  VkfGridSampleParams params;
};

// Returns the position in pixels, with the centre of the first pixel at 0.
vec2
find_source (VkfGridSampleParams params, vec2 normalized, vec2 size)
{
  // -1 and 1 are the centres of the outer pixels with align_corners, and else their outer edges.
  float low = params.aligns_corners != 0 ? 0 : -0.5;
  vec2 span = size - 1 - 2 * low, offset = (normalized + 1) / 2 * span;

  if (params.padding == VKF_GRID_PADDING_REFLECTION)
    offset = span - abs (mod (offset, max (2 * span, 1)) - span);
  return params.padding == VKF_GRID_PADDING_ZEROS ? clamp (low + offset, vec2 (-2), size + 1)
                                                  : clamp (low + offset, vec2 (0), size - 1);
}

void
main ()
{
  uvec3 position = get_position (args.dst_extent);
  if (position.z >= count_planes (args.dst_extent))
    return;

  VkfGridSampleParams params = Params (args.params).params;
  uvec2 size = uvec2 (args.src_extent.width, args.src_extent.height);
  Lanes grid = load_lanes (OTHER (0), OTHER_FORMAT, args.other_extents[0], 0, position.xy);
  vec2 source = find_source (params, grid[0].xy, vec2 (size));
  vec2 corner = params.is_nearest != 0 ? roundEven (source) : floor (source);
  vec2 fraction = params.is_nearest != 0 ? vec2 (0) : source - corner;
  Lanes result = splat (0);

  UNROLL (tap, 4) {
    ivec2 step = ivec2 (tap % 2, tap / 2);
    // A negative coordinate wraps around to a large unsigned value, so it fails the test too.
    uvec2 pixel = uvec2 (ivec2 (corner) + step);
    vec2 weights = mix (1 - fraction, fraction, vec2 (step));

    if (all (lessThan (pixel, size)))
      result += weights.x * weights.y *
          load_lanes (SRC, SRC_FORMAT, args.src_extent, position.z, pixel);
  }
  store_lanes (position.z, position.xy, result);
}
