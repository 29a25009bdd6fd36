#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// A convolution on cooperative matrices, with float16 input and output and float32 accumulation.
//
// A subgroup computes ROWS rows of M pixels for MATRICES_N * N output channels. The workgroup
// copies the input pixels that it needs (HALO_PIXELS) to shared memory, STAGED_PLANES planes at a
// time. A plane is a group of VKF_LANES channels. The weights are K x N matrices (input x output
// channels), ordered from outermost by output channels, input channels, kernel x, kernel y.
#include "cooperative-matrix.glsl"
#include "conv.glsl"

layout (constant_id = VKF_LAYER_SPEC_SUBGROUPS_Y) const uint SUBGROUPS_Y = 1;
layout (constant_id = VKF_LAYER_SPEC_SUBGROUPS_N) const uint SUBGROUPS_N = 1;
layout (constant_id = VKF_LAYER_SPEC_STAGED_PLANES) const uint STAGED_PLANES = 2;
layout (constant_id = VKF_LAYER_SPEC_KERNEL_X) const uint KERNEL_X = 1;
layout (constant_id = VKF_LAYER_SPEC_KERNEL_Y) const uint KERNEL_Y = 1;
layout (constant_id = VKF_LAYER_SPEC_STRIDE) const uint STRIDE = 1;
layout (constant_id = VKF_LAYER_SPEC_SHARED_VEC4S) const uint SHARED_VEC4S = 1;
layout (constant_id = VKF_LAYER_SPEC_MATRICES_N) const uint MATRICES_N = 1;

// The sums are stored to shared memory as Results. A shader may declare only matrix types that the
// device supports, so devices without a float16 accumulator get a build with FLOAT32_RESULTS.
#ifdef FLOAT32_RESULTS
#define Results Sums
#define LOAD_RESULT(i) Lanes (uintBitsToFloat (staged[i]), uintBitsToFloat (staged[(i) + 1]))
const uint RESULT_VEC4S = 2; // uvec4s per pixel and plane
#else
#define Results coopmat<float16_t, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
#define LOAD_RESULT(i) unpack_lanes (staged[i])
const uint RESULT_VEC4S = 1;
#endif

const uint GROUP_SIZE = SUBGROUP_SIZE * SUBGROUPS_Y * SUBGROUPS_N;
const uint HALO_WIDTH = (M - 1) * STRIDE + KERNEL_X;
const uint HALO_PIXELS = HALO_WIDTH * ((ROWS * SUBGROUPS_Y - 1) * STRIDE + KERNEL_Y);
const uint K_PLANES = K / VKF_LANES, N_PLANES = N / VKF_LANES;
// An odd stride between pixels avoids bank conflicts in shared memory.
const uint INPUT_STRIDE = STAGED_PLANES | 1, RESULT_STRIDE = N_PLANES * RESULT_VEC4S | 1;
// The loop over the kernel's columns is unrolled only for small kernels.
const uint UNROLLED_X = KERNEL_X <= 3 && KERNEL_Y <= 3 ? KERNEL_X : 1;
const uint X_STEPS = KERNEL_X / UNROLLED_X;
const uint N_LOADS = (HALO_PIXELS * STAGED_PLANES + GROUP_SIZE - 1) / GROUP_SIZE;

shared uvec4 staged[SHARED_VEC4S];

#define THREAD (gl_SubgroupID * SUBGROUP_SIZE + gl_SubgroupInvocationID)

// Copies STAGED_PLANES planes of the workgroup's input pixels, whose top left is `corner`, to
// shared memory. All global loads are issued before the first store, so their latencies overlap.
void
stage_planes (uvec2 corner, uint first_plane)
{
  uint n_planes = count_planes (args.src_extent);
  uvec4 loaded[N_LOADS];

  UNROLL (i, N_LOADS) {
    uint n = i * GROUP_SIZE + THREAD, pixel = n / STAGED_PLANES;
    uint plane = first_plane + n % STAGED_PLANES;
    uvec2 coord = corner + uvec2 (pixel % HALO_WIDTH, pixel / HALO_WIDTH);

    loaded[i] = uvec4 (0);
    if (pixel < HALO_PIXELS && plane < n_planes && is_in_source (coord))
      loaded[i] = Words4 (args.src).data[index_of (args.src_extent, plane, coord / SRC_UPSAMPLE)];
  }
  barrier ();
  UNROLL (i, N_LOADS) {
    uint n = i * GROUP_SIZE + THREAD, pixel = n / STAGED_PLANES;
    if (pixel < HALO_PIXELS)
      staged[pixel * INPUT_STRIDE + n % STAGED_PLANES] = loaded[i];
  }
  barrier ();
}

Weights
load_weights (uint index)
{
  Weights weights;

  if (!IS_PACKED (weights))
    return load_unpacked (index);

  uvec4 words = Words4 (args.weights).data[index * WEIGHTS_SIZE + gl_SubgroupInvocationID];
  UNROLL (i, 4) {
    f16vec2 pair = unpackFloat2x16 (words[i]);
    weights[2 * i] = pair.x;
    weights[2 * i + 1] = pair.y;
  }
  return weights;
}

void
main ()
{
  if (GROUP >= args.n_groups)
    return;

  uint tile = GROUP / args.n_channel_blocks;
  uint matrix = ((GROUP - tile * args.n_channel_blocks) * SUBGROUPS_N +
      gl_SubgroupID % SUBGROUPS_N) * MATRICES_N;
  uint first_row = gl_SubgroupID / SUBGROUPS_N * ROWS;
  uvec2 origin = uvec2 (tile % args.n_tiles_x * M, tile / args.n_tiles_x * ROWS * SUBGROUPS_Y);
  uint n_stages = (count_planes (args.src_extent) + STAGED_PLANES - 1) / STAGED_PLANES;
  uint matrix_stride = n_stages * (STAGED_PLANES / K_PLANES) * KERNEL_X * KERNEL_Y;
  uint next_weights = matrix * matrix_stride;
  Sums sums[MATRICES_N * ROWS];

  UNROLL (w, MATRICES_N) {
    Sums bias;

    coopMatLoad (bias, Floats (args.params).data, VKF_LAYER_PARAMS_BYTES / 4 + (matrix + w) * N, 0,
        gl_CooperativeMatrixLayoutRowMajor);
    UNROLL (r, ROWS)
      sums[w * ROWS + r] = bias;
  }

  [[dont_unroll]] for (uint stage = 0; stage < n_stages; stage++) {
    stage_planes (origin * STRIDE - uvec2 (args.pad_x, args.pad_y), stage * STAGED_PLANES);
    [[dont_unroll]] for (uint n = 0; n < STAGED_PLANES / K_PLANES * X_STEPS; n++)
    UNROLL (unrolled, UNROLLED_X) {
      uint k = n / X_STEPS, x = n % X_STEPS + unrolled;
      Weights weights[MATRICES_N * KERNEL_Y];

      UNROLL (w, MATRICES_N) UNROLL (y, KERNEL_Y)
        weights[w * KERNEL_Y + y] = load_weights (next_weights + w * matrix_stride + y);
      next_weights += KERNEL_Y;
      // Each row of input pixels is loaded once, and added to every output row that depends on it.
      UNROLL (row, (ROWS - 1) * STRIDE + KERNEL_Y) {
        Inputs inputs;

        coopMatLoad (inputs, staged,
            ((first_row * STRIDE + row) * HALO_WIDTH + x) * INPUT_STRIDE + k * K_PLANES,
            STRIDE * INPUT_STRIDE, gl_CooperativeMatrixLayoutRowMajor);
        UNROLL (w, MATRICES_N) UNROLL (y, KERNEL_Y) {
          uint r = (row - y) / STRIDE;
          if (row >= y && (row - y) % STRIDE == 0 && r < ROWS)
            sums[w * ROWS + r] =
                coopMatMulAdd (inputs, weights[w * KERNEL_Y + y], sums[w * ROWS + r]);
        }
      }
    }
  }

  // finish () needs each element's pixel and channel, but which invocation holds which element of a
  // cooperative matrix is unspecified. So store the sums to shared memory and read them back.
  VkfConvParams conv = Params (args.params).conv;
  uint first = gl_SubgroupID * ROWS * M * RESULT_STRIDE;

  barrier ();
  UNROLL (w, MATRICES_N) {
    if (w > 0)
      subgroupBarrier ();
    UNROLL (r, ROWS)
      coopMatStore (Results (sums[w * ROWS + r]), staged, first + r * M * RESULT_STRIDE,
          RESULT_STRIDE, gl_CooperativeMatrixLayoutRowMajor);
    subgroupBarrier ();
    for (uint n = gl_SubgroupInvocationID; n < M * N_PLANES; n += SUBGROUP_SIZE) {
      uint x = n % M, plane = n / M, row_group = (matrix + w) * N_PLANES + plane;
      Lanes slopes = load_slopes (conv, row_group);

      UNROLL (r, ROWS)
        finish (conv, row_group, origin + uvec2 (x, first_row + r),
            LOAD_RESULT (first + (r * M + x) * RESULT_STRIDE + plane * RESULT_VEC4S), slopes);
    }
  }
}
