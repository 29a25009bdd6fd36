#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Reads a strided view of the first input at the indices in the second input, which has the extent
// of the output. This is ONNX's GatherElements. An index that is out of range is clamped.
#include "layer.glsl"

layout (constant_id = VKF_LAYER_SPEC_RANK) const uint RANK = 1;

layout (buffer_reference, std430, buffer_reference_align = 16) readonly buffer Params {
  VkfLookupParams params;
};

// Returns output element `n`, in CHW order.
float
look_up (VkfLookupParams params, uint n, float number)
{
  uint pixels = args.src_extent.width * args.src_extent.height;
  // The first clamp keeps the conversion defined. The second holds for NaN too.
  int index = int (clamp (number, -VKF_MAX_EXACT_INTEGER, VKF_MAX_EXACT_INTEGER));
  index = clamp (index < 0 ? index + params.axis_size : index, 0, params.axis_size - 1);

  uint found = params.offset + index * params.axis_stride;
  UNROLL (i, RANK - 1) {
    uint size = params.sizes[RANK - 1 - i], rest = n / size;
    found += (n - rest * size) * params.strides[RANK - 1 - i];
    n = rest;
  }
  found += n * params.strides[0];
  return load_channel (SRC, SRC_FORMAT, args.src_extent, found / pixels, found % pixels);
}

void
main ()
{
  uvec3 position = get_position (args.dst_extent);
  if (position.z >= count_planes (args.dst_extent))
    return;

  VkfLookupParams params = Params (args.params).params;
  Lanes lanes =
      load_lanes (OTHER (0), OTHER_FORMAT, args.other_extents[0], position.z, position.xy);

  UNROLL (i, VKF_LANES) {
    uint channel = position.z * VKF_LANES + i;

    if (channel < args.dst_extent.channels)
      LANE (lanes, i) =
          look_up (params, index_of (args.dst_extent, channel, position.xy), LANE (lanes, i));
  }
  store_lanes (position.z, position.xy, lanes);
}
