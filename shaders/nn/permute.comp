#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Copies a strided view of the input tensor into a box (a 3D region) of the output tensor.
#include "layer.glsl"

layout (constant_id = VKF_LAYER_SPEC_RANK) const uint RANK = 1;

layout (buffer_reference, std430, buffer_reference_align = 16) readonly buffer Params {
  VkfPermuteParams permute;
};

// Returns where element `index` of the view is in the input, in CHW order even for NC8HW8 input.
uint
find_element (VkfPermuteParams permute, uint index)
{
  uint found = permute.offset;

  UNROLL (i, RANK - 1) {
    uint size = permute.sizes[RANK - 1 - i], rest = index / size;
    found += (index - rest * size) * permute.strides[RANK - 1 - i];
    index = rest;
  }
  return found + index * permute.strides[0];
}

float
gather (VkfPermuteParams permute, uint index)
{
  uint pixels = args.src_extent.width * args.src_extent.height;
  uint found = find_element (permute, index);

  return IS (SRC_FORMAT, PLANAR)
      ? load_element (SRC, SRC_FORMAT, found)
      : load_channel (SRC, SRC_FORMAT, args.src_extent, found / pixels, found % pixels);
}

void
main ()
{
  VkfPermuteParams permute = Params (args.params).permute;
  uint first = permute.origin.channels, end = first + permute.box.channels;
  uvec3 position = get_position (permute.box);
  uvec2 pixel = position.xy + uvec2 (permute.origin.width, permute.origin.height);
  uint plane = position.z + first / VKF_LANES, start = plane * VKF_LANES;
  Lanes lanes = splat (0);

  if (start >= end)
    return;
  if (HAS (COPIES_PLANES)) {
    uint pixels = args.src_extent.width * args.src_extent.height;
    uint found = find_element (permute, index_of (permute.box, start - first, position.xy));

    store_lanes (plane, pixel,
        load_lanes (SRC, SRC_FORMAT, args.src_extent, found / pixels / VKF_LANES,
            uvec2 (found % pixels, 0)));
    return;
  }
  // A store writes VKF_LANES channels (a plane), so load the output's channels outside the box.
  if (start < first || (start + VKF_LANES > end && end < args.dst_extent.channels))
    lanes = load_lanes (DST, DST_FORMAT, args.dst_extent, plane, pixel);
  UNROLL (i, VKF_LANES)
    if (start + i >= first && start + i < end)
      LANE (lanes, i) = gather (permute, index_of (permute.box, start + i - first, position.xy));
  store_lanes (plane, pixel, lanes);
}
