#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Multiplies batches of float16 matrices on cooperative matrices, with float32 accumulation.
// VkfMatmulParams describes the layout. A subgroup computes M rows and MATRICES_N * N columns of
// the result. The workgroup copies K elements of each of its rows and columns to shared memory at a
// time, because the operands are stored in planes of VKF_LANES elements.
#include "cooperative-matrix.glsl"

layout (constant_id = VKF_LAYER_SPEC_SUBGROUPS_Y) const uint SUBGROUPS_Y = 1;
layout (constant_id = VKF_LAYER_SPEC_MATRICES_N) const uint MATRICES_N = 1;

layout (buffer_reference, std430, buffer_reference_align = 16) readonly buffer Params {
  VkfMatmulParams matmul;
};

const uint GROUP_SIZE = SUBGROUP_SIZE * SUBGROUPS_Y;
const uint TILE_ROWS = SUBGROUPS_Y * M, TILE_COLUMNS = MATRICES_N * N;
const uint K_PLANES = K / VKF_LANES, N_PLANES = N / VKF_LANES;
// An odd stride, in uvec4s, avoids bank conflicts in shared memory.
const uint INPUT_STRIDE = K_PLANES | 1, RESULT_STRIDE = 2 * N_PLANES | 1;

shared uvec4 staged[(TILE_ROWS + TILE_COLUMNS) * INPUT_STRIDE];
shared uvec4 results[TILE_ROWS * RESULT_STRIDE];

// Copies K_PLANES planes of `count` pixels of a tensor to `staged`, at its pixel `destination`.
// Pixels from `end` on, and planes that the tensor lacks, are zero.
void
stage (uvec2 address, VkfExtent extent, uint first_plane, uint first, uint end, uint count,
    uint destination)
{
  UNROLL (i, (count * K_PLANES + GROUP_SIZE - 1) / GROUP_SIZE) {
    uint n = i * GROUP_SIZE + gl_SubgroupID * SUBGROUP_SIZE + gl_SubgroupInvocationID;
    uint pixel = n % count, plane = n / count;
    uvec4 halves = uvec4 (0);

    if (plane < K_PLANES && first + pixel < end && first_plane + plane < count_planes (extent))
      halves = Words4 (address).data[index_of (extent, first_plane + plane, uvec2 (0)) + first +
          pixel];
    if (plane < K_PLANES)
      staged[(destination + pixel) * INPUT_STRIDE + plane] = halves;
  }
}

void
main ()
{
  if (GROUP >= args.n_groups)
    return;

  VkfMatmulParams matmul = Params (args.params).matmul;
  uint tile = GROUP / args.n_channel_blocks, batch = tile / args.n_tiles_x;
  uint first_row = batch * matmul.n_rows + tile % args.n_tiles_x * TILE_ROWS;
  uint end_row = (batch + 1) * matmul.n_rows;
  uint first_column = GROUP % args.n_channel_blocks * TILE_COLUMNS;
  Sums sums[MATRICES_N];

  UNROLL (w, MATRICES_N)
    sums[w] = Sums (0);
  [[dont_unroll]] for (uint plane = 0; plane * VKF_LANES < matmul.depth; plane += K_PLANES) {
    Inputs rows;

    stage (SRC, args.src_extent, plane, first_row, end_row, TILE_ROWS, 0);
    stage (OTHER (0), args.other_extents[0], plane, batch * matmul.n_columns + first_column,
        (batch + 1) * matmul.n_columns, TILE_COLUMNS, TILE_ROWS);
    barrier ();
    coopMatLoad (rows, staged, gl_SubgroupID * M * INPUT_STRIDE, INPUT_STRIDE,
        gl_CooperativeMatrixLayoutRowMajor);
    UNROLL (w, MATRICES_N) {
      Weights columns;

      coopMatLoad (columns, staged, (TILE_ROWS + w * N) * INPUT_STRIDE, INPUT_STRIDE,
          gl_CooperativeMatrixLayoutColumnMajor);
      sums[w] = coopMatMulAdd (rows, columns, sums[w]);
    }
    barrier ();
  }

  // Which invocation holds which element of a cooperative matrix is unspecified. So store the sums
  // to shared memory and read them back.
  UNROLL (w, MATRICES_N) {
    coopMatStore (sums[w], results, gl_SubgroupID * M * RESULT_STRIDE, RESULT_STRIDE,
        gl_CooperativeMatrixLayoutRowMajor);
    subgroupBarrier ();
    for (uint n = gl_SubgroupInvocationID; n < M * N_PLANES; n += SUBGROUP_SIZE) {
      uint row = gl_SubgroupID * M + n % M, index = row * RESULT_STRIDE + 2 * (n / M);
      uint plane = (first_column + w * N) / VKF_LANES + n / M;

      if (first_row + row < end_row && plane * VKF_LANES < matmul.n_columns)
        store_lanes (plane, uvec2 (first_row + row, 0),
            Lanes (uintBitsToFloat (results[index]), uintBitsToFloat (results[index + 1])));
    }
    subgroupBarrier ();
  }
}
