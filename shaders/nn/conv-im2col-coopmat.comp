#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// A convolution as a matrix product, with float16 input and output and float32 accumulation. The
// left matrix has a row for each output pixel, with all inputs of that pixel (im2col). It is never
// stored: a subgroup gathers the part that it needs next into shared memory.
//
// A tile is ROWS * M consecutive pixels, which may span several rows of the picture, and
// MATRICES_N * N output channels. SUBGROUPS_K subgroups each sum a part of its inputs. The inputs
// come in vectors, each of which is one tap of one plane (a group of VKF_LANES channels). They are
// ordered by plane, kernel y, kernel x. The weights are K x N matrices (inputs x output channels),
// ordered by output channels and then by inputs.
#include "cooperative-matrix.glsl"
#include "conv.glsl"

layout (constant_id = VKF_LAYER_SPEC_SUBGROUPS_N) const uint TILES_PER_GROUP = 1;
layout (constant_id = VKF_LAYER_SPEC_SUBGROUPS_K) const uint SUBGROUPS_K = 1;
layout (constant_id = VKF_LAYER_SPEC_STAGED_PLANES) const uint STAGED_VECTORS = 2;
layout (constant_id = VKF_LAYER_SPEC_SHARED_VEC4S) const uint SHARED_VEC4S = 1;
layout (constant_id = VKF_LAYER_SPEC_MATRICES_N) const uint MATRICES_N = 1;

const uint TILE_PIXELS = ROWS * M, N_TAPS = KERNEL_X * KERNEL_Y;
const uint K_PLANES = K / VKF_LANES, N_PLANES = N / VKF_LANES, N_STEPS = STAGED_VECTORS / K_PLANES;
const uint N_LOADS = (TILE_PIXELS * STAGED_VECTORS + SUBGROUP_SIZE - 1) / SUBGROUP_SIZE;
// An odd stride between pixels avoids bank conflicts in shared memory.
const uint INPUT_STRIDE = STAGED_VECTORS | 1, RESULT_STRIDE = 2 * N_PLANES | 1;
const uint SUBGROUP_VEC4S = SHARED_VEC4S / (TILES_PER_GROUP * SUBGROUPS_K);

// The remainder tells the compiler the range, so that it can share work between the loads.
#define INVOCATION (gl_SubgroupInvocationID % SUBGROUP_SIZE)

shared uvec4 staged[SHARED_VEC4S];

// args.n_tiles_x is the output's width.
uvec2
find_pixel (uint index)
{
  return uvec2 (index % args.n_tiles_x, index / args.n_tiles_x);
}

// `corner` is the input pixel under the filter's first tap.
uvec4
load_vector (uvec2 corner, uint vector)
{
  uint plane = vector / N_TAPS, tap = vector % N_TAPS;
  uvec2 pixel = corner + uvec2 (tap % KERNEL_X, tap / KERNEL_X) * DILATION;
  uint index = index_of (args.src_extent, plane, pixel / SRC_UPSAMPLE);

  return plane < count_planes (args.src_extent) && is_in_source (pixel)
      ? Words4 (SRC).data[index & MAX_VEC4_INDEX]
      : uvec4 (0);
}

// Waits for the other subgroups of the tile, and makes their writes to shared memory visible.
void
tile_barrier ()
{
  if (SUBGROUPS_K > 1)
    barrier ();
  else
    subgroupBarrier ();
}

// Adds up the subgroups' partial sums of one plane of a pixel, the first of which is at `index`.
Lanes
add_parts (uint index)
{
  Lanes total = splat (0);

  UNROLL (part, SUBGROUPS_K)
    total += Lanes (uintBitsToFloat (staged[index + part * SUBGROUP_VEC4S]),
        uintBitsToFloat (staged[index + part * SUBGROUP_VEC4S + 1]));
  return total;
}

void
main ()
{
  if (GROUP >= args.n_groups)
    return;

  // A tile past the last one lies below the picture, where finish () stores nothing.
  uint tile = GROUP * TILES_PER_GROUP + gl_SubgroupID / SUBGROUPS_K;
  uint part = gl_SubgroupID % SUBGROUPS_K, own = gl_SubgroupID * SUBGROUP_VEC4S;
  uint first_pixel = tile / args.n_channel_blocks * TILE_PIXELS;
  uint matrix = tile % args.n_channel_blocks * MATRICES_N;
  // All subgroups get as many stages, because lavapipe takes subgroupBarrier () for barrier ().
  uint n_vectors = count_planes (args.src_extent) * N_TAPS;
  uint n_stages = ((n_vectors - 1) / (STAGED_VECTORS * SUBGROUPS_K) + 1) * SUBGROUPS_K;
  uvec2 corners[N_LOADS];
  Sums sums[MATRICES_N * ROWS];

  UNROLL (i, N_LOADS)
    corners[i] = find_pixel (first_pixel + (i * SUBGROUP_SIZE + INVOCATION) % TILE_PIXELS) *
            STRIDE - uvec2 (args.pad_x, args.pad_y);
  UNROLL (i, MATRICES_N * ROWS)
    sums[i] = Sums (0);

  [[dont_unroll]] for (uint stage = part; stage < n_stages; stage += SUBGROUPS_K) {
    uvec4 loaded[N_LOADS];
    Weights weights[MATRICES_N * N_STEPS];

    // All global loads are issued before the first use, so their latencies overlap.
    UNROLL (i, N_LOADS)
      loaded[i] = load_vector (
          corners[i], stage * STAGED_VECTORS + (i * SUBGROUP_SIZE + INVOCATION) / TILE_PIXELS);
    UNROLL (w, MATRICES_N) UNROLL (step, N_STEPS)
      weights[w * N_STEPS + step] =
          load_weights (((matrix + w) * n_stages + stage) * N_STEPS, step);
    UNROLL (i, N_LOADS) {
      uint n = i * SUBGROUP_SIZE + INVOCATION;

      if (n < TILE_PIXELS * STAGED_VECTORS)
        staged[own + n % TILE_PIXELS * INPUT_STRIDE + n / TILE_PIXELS] = loaded[i];
    }
    subgroupBarrier ();
    UNROLL (step, N_STEPS) UNROLL (r, ROWS) {
      Inputs inputs;

      coopMatLoad (inputs, staged, own + r * M * INPUT_STRIDE + step * K_PLANES, INPUT_STRIDE,
          gl_CooperativeMatrixLayoutRowMajor);
      UNROLL (w, MATRICES_N)
        sums[w * ROWS + r] =
            coopMatMulAdd (inputs, weights[w * N_STEPS + step], sums[w * ROWS + r]);
    }
    subgroupBarrier ();
  }

  // The sums pass through shared memory, as in conv-coopmat.comp.
  VkfConvParams conv = Params (args.params).conv;
  uint first_part = own - part * SUBGROUP_VEC4S;

  UNROLL (w, MATRICES_N) {
    if (w > 0)
      tile_barrier ();
    UNROLL (r, ROWS)
      coopMatStore (sums[w * ROWS + r], staged, own + r * M * RESULT_STRIDE, RESULT_STRIDE,
          gl_CooperativeMatrixLayoutRowMajor);
    tile_barrier ();
    UNROLL (i, (TILE_PIXELS * N_PLANES - 1) / (SUBGROUPS_K * SUBGROUP_SIZE) + 1) {
      uint n = (i * SUBGROUPS_K + part) * SUBGROUP_SIZE + INVOCATION;
      uint pixel = n % TILE_PIXELS, plane = n / TILE_PIXELS;
      uint row_group = (matrix + w) * N_PLANES + plane;

      if (plane < N_PLANES)
        finish (conv, row_group, find_pixel (first_pixel + pixel),
            load_table (row_group) + add_parts (first_part + pixel * RESULT_STRIDE + 2 * plane),
            load_slopes (conv, row_group));
    }
  }
}
