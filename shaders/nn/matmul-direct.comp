#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Multiplies batches of matrices in float32 arithmetic. VkfMatmulParams describes the layout. An
// invocation computes VKF_LANES columns (a plane) of one row of the result.
#include "layer.glsl"

layout (buffer_reference, std430, buffer_reference_align = 16) readonly buffer Params {
  VkfMatmulParams matmul;
};

void
main ()
{
  uvec3 position = get_position (args.dst_extent);
  if (position.z >= count_planes (args.dst_extent))
    return;

  VkfMatmulParams matmul = Params (args.params).matmul;
  uint row = index_of (args.dst_extent, 0, position.xy);
  uint first_column = row / matmul.n_rows * matmul.n_columns;
  Lanes sums = splat (0);

  for (uint plane = 0; plane * VKF_LANES < matmul.depth; plane++) {
    Lanes a = load_lanes (SRC, SRC_FORMAT, args.src_extent, plane, uvec2 (row, 0));

    UNROLL (i, VKF_LANES) {
      uint column = first_column + min (position.z * VKF_LANES + i, matmul.n_columns - 1);
      Lanes b = load_lanes (
          OTHER (0), OTHER_FORMAT, args.other_extents[0], plane, uvec2 (column, 0));

      LANE (sums, i) += dot (a[0], b[0]) + dot (a[1], b[1]);
    }
  }
  store_lanes (position.z, position.xy, sums);
}
