#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Resizes, pools or pads a tensor. Each output pixel is the weighted sum, or the maximum, of input
// pixels. Each output column and each output row has a list of taps: input indices with weights.
#include "layer.glsl"

layout (buffer_reference, std430, buffer_reference_align = 16) readonly restrict buffer Params {
  VkfResampleParams resample;
  layout (offset = VKF_LAYER_PARAMS_BYTES) VkfResampleTap taps[];
};

void
main ()
{
  uvec3 position = get_position (args.dst_extent);
  if (position.z >= count_planes (args.dst_extent))
    return;

  Params params = Params (args.params);
  VkfResampleParams resample = params.resample;
  uint columns = position.x * resample.taps_x;
  uint rows = args.dst_extent.width * resample.taps_x + position.y * resample.taps_y;
  Lanes result = splat (HAS (TAKES_MAX) ? resample.fill : 0);

  for (uint y = 0; y < resample.taps_y; y++) {
    VkfResampleTap row = params.taps[rows + y];

    for (uint x = 0; x < resample.taps_x; x++) {
      VkfResampleTap column = params.taps[columns + x];
      Lanes lanes = min (column.index, row.index) < 0
          ? splat (resample.fill)
          : load_lanes (
                SRC, SRC_FORMAT, args.src_extent, position.z, uvec2 (column.index, row.index));

      if (HAS (TAKES_MAX))
        result = Lanes (max (result[0], lanes[0]), max (result[1], lanes[1]));
      else
        result += row.weight * column.weight * lanes;
    }
  }
  store_lanes (position.z, position.xy, result);
}
