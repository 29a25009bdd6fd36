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
layout (constant_id = VKF_LAYER_SPEC_SHARED_VEC4S) const uint SHARED_VEC4S = 1;
layout (constant_id = VKF_LAYER_SPEC_MATRICES_N) const uint MATRICES_N = 1;

// The sums are stored to shared memory as Results. A shader may declare only matrix types that the
// device supports, so devices without a float16 accumulator get a build with FLOAT32_RESULTS.
#ifdef FLOAT32_RESULTS
#define Results Sums
#define LOAD_RESULT(i) Lanes (uintBitsToFloat (staged[i]), uintBitsToFloat (staged[(i) + 1]))
const uint RESULT_VEC4S = 2; // uvec4s per pixel and plane
#else
#define Results HalfSums
#define LOAD_RESULT(i) unpack_lanes (staged[i])
const uint RESULT_VEC4S = 1;
#endif

const uint GROUP_SIZE = SUBGROUP_SIZE * SUBGROUPS_Y * SUBGROUPS_N;
const uint HALO_WIDTH = (M - 1) * STRIDE_X + KERNEL_X;
const uint HALO_PIXELS = HALO_WIDTH * ((ROWS * SUBGROUPS_Y - 1) * STRIDE_Y + KERNEL_Y);
const uint K_PLANES = K / VKF_LANES, N_PLANES = N / VKF_LANES;
// An odd stride between pixels avoids bank conflicts in shared memory.
const uint INPUT_STRIDE = STAGED_PLANES | 1, RESULT_STRIDE = N_PLANES * RESULT_VEC4S | 1;
// The loop over the kernel's columns is unrolled only for small kernels.
const uint UNROLLED_X = KERNEL_X <= 3 && KERNEL_Y <= 3 ? KERNEL_X : 1;
const uint X_STEPS = KERNEL_X / UNROLLED_X;

shared uvec4 staged[SHARED_VEC4S];

uint
staged_index (uint x, uint y)
{
  return (y * HALO_WIDTH + x) * INPUT_STRIDE;
}

const uint N_LOADS = (HALO_PIXELS + GROUP_SIZE - 1) / GROUP_SIZE, NOWHERE = ~0u;

// Each invocation copies the same pixels of every plane, so it finds their indices only once.
// Otherwise, most of the shader's instructions would compute addresses. For a pixel outside the
// source, it loads pixel 0 and stores it NOWHERE.
uint source_pixels[N_LOADS], staged_pixels[N_LOADS];

// `corner` is the top left pixel. The padding outside the source is zeroed here, and stays so.
void
begin_staging (uvec2 corner)
{
  UNROLL (i, N_LOADS) {
    uint n = i * GROUP_SIZE + THREAD;
    uvec2 pixel = corner + uvec2 (n % HALO_WIDTH, n / HALO_WIDTH);
    uint index = staged_index (n % HALO_WIDTH, n / HALO_WIDTH);
    bool is_copied = n < HALO_PIXELS && is_in_source (pixel);

    source_pixels[i] = is_copied ? index_of (args.src_extent, 0, pixel / SRC_UPSAMPLE) : 0;
    staged_pixels[i] = is_copied ? index : NOWHERE;
    if (n < HALO_PIXELS && !is_copied)
      UNROLL (p, STAGED_PLANES)
        staged[index + p] = uvec4 (0);
  }
}

// All global loads are issued before the first store, so their latencies overlap. The last plane
// stands in for any beyond it, whose weights are 0.
void
stage_planes (uint first_plane)
{
  uvec4 loaded[N_LOADS * STAGED_PLANES];

  UNROLL (p, STAGED_PLANES) {
    uint plane = min (first_plane + p, count_planes (args.src_extent) - 1);
    uvec2 address = advance (SRC, 16 * index_of (args.src_extent, plane, uvec2 (0)));

    UNROLL (i, N_LOADS)
      loaded[i * STAGED_PLANES + p] = Words4 (address).data[source_pixels[i] & MAX_VEC4_INDEX];
  }
  barrier ();
  UNROLL (i, N_LOADS)
    if (staged_pixels[i] != NOWHERE)
      UNROLL (p, STAGED_PLANES)
        staged[staged_pixels[i] + p] = loaded[i * STAGED_PLANES + p];
  barrier ();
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

  begin_staging (origin * STRIDE - uvec2 (args.pad_x, args.pad_y));
  [[dont_unroll]] for (uint stage = 0; stage < n_stages; stage++) {
    stage_planes (stage * STAGED_PLANES);
    [[dont_unroll]] for (uint n = 0; n < STAGED_PLANES / K_PLANES * X_STEPS; n++)
    UNROLL (unrolled, UNROLLED_X) {
      uint k = n / X_STEPS, x = n % X_STEPS + unrolled;
      Weights weights[MATRICES_N * KERNEL_Y];

      UNROLL (w, MATRICES_N) UNROLL (y, KERNEL_Y)
        weights[w * KERNEL_Y + y] =
            load_weights (next_weights + w * matrix_stride, unrolled * KERNEL_Y + y);
      if (unrolled == UNROLLED_X - 1)
        next_weights += UNROLLED_X * KERNEL_Y;
      // Each row of input pixels is loaded once, and added to every output row that depends on it.
      UNROLL (row, (ROWS - 1) * STRIDE_Y + KERNEL_Y) {
        Inputs inputs;

        coopMatLoad (inputs, staged, staged_index (x, first_row * STRIDE_Y + row) + k * K_PLANES,
            STRIDE_X * INPUT_STRIDE, gl_CooperativeMatrixLayoutRowMajor);
        UNROLL (w, MATRICES_N) UNROLL (y, KERNEL_Y) {
          uint r = (row - y) / STRIDE_Y;
          if (row >= y && (row - y) % STRIDE_Y == 0 && r < ROWS)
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
