#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// A 3x3 convolution on cooperative matrices with float16 sums: Winograd's F(4,3) along x, and three
// ordinary taps along y. The weights stay in registers while the workgroup moves down the picture.
//
// The picture is cut into vertical strips that are M quads wide, where a quad is four adjacent
// pixels. The rows of all strips are numbered consecutively, and each workgroup takes a range of
// them. A subgroup multiplies one point (see winograd.glsl) for MATRICES_N * N output channels.
//
// Shared memory has three buffers, which change roles after each row. The subgroups read a row's
// points from one and write a row's sums to the next. Meanwhile, the sums in the third are turned
// into output pixels, and replaced by the points of the following input row.
//
// The weights are K x N matrices, ordered from outermost by block of output channels, subgroup,
// output channels, input channels and kernel y.
#include "cooperative-matrix.glsl"
#include "conv.glsl"
#include "winograd.glsl"

layout (constant_id = VKF_LAYER_SPEC_SUBGROUPS_N) const uint SUBGROUPS_N = 1; // for each point
layout (constant_id = VKF_LAYER_SPEC_STAGED_PLANES) const uint INPUT_PLANES = 2;
layout (constant_id = VKF_LAYER_SPEC_MATRICES_N) const uint MATRICES_N = 1;

ARRAY_OF (Words2, uvec2, 8);

const uint K_STEPS = INPUT_PLANES * VKF_LANES / K, N_WEIGHTS = MATRICES_N * K_STEPS * 3;
const uint OUTPUT_PLANES = SUBGROUPS_N * MATRICES_N * N / VKF_LANES;
// An output row is stored this many steps after the step that loads its top input row.
const uint LATENCY = 4;

// `staged` is indexed by quad, buffer, point and channel, in units of four channels. QUAD_STRIDE is
// an odd multiple of 16 bytes, which avoids bank conflicts.
const uint POINT_STRIDE = 2 * (INPUT_PLANES > OUTPUT_PLANES ? INPUT_PLANES : OUTPUT_PLANES);
const uint BUFFER_STRIDE = N_POINTS * POINT_STRIDE, QUAD_STRIDE = 3 * BUFFER_STRIDE + 2;
shared uvec2 staged[M * QUAD_STRIDE];
// The biases and slopes are here because there are no registers left for them.
shared Lanes biases[OUTPUT_PLANES], slopes[OUTPUT_PLANES];

// Two adjacent invocations move one plane of one quad into and out of shared memory. Each loads
// four of the input's channels, and stores two of the output's pixels.
#define PARITY (THREAD % 2)
#define QUAD (THREAD / 2 % M)
#define PLANE (THREAD / (2 * M))

// `column` is the address of this invocation's channels of the pixel at corner.x in row 0.
void
load_inputs (uvec2 column, uvec2 corner, out uvec2 inputs[N_POINTS])
{
  bool has_row = PLANE < count_planes (args.src_extent) && corner.y < args.src_extent.height;
  uint width = has_row ? args.src_extent.width : 0;
  uvec2 address = advance (column, 16 * corner.y * args.src_extent.width);

  UNROLL (p, N_POINTS) {
    inputs[p] = uvec2 (0);
    if (corner.x + p < width)
      inputs[p] = Words2 (address).data[2 * p];
  }
}

// Returns the `column` of load_inputs () for the output column `x`. It can lie before the tensor.
uvec2
find_column (uint x)
{
  uint bytes = 16 * index_of (args.src_extent, PLANE, uvec2 (x, 0)) + 8 * PARITY;
  uint borrow;
  uvec2 address = advance (SRC, bytes);

  address.x = usubBorrow (address.x, 16 * args.pad_x, borrow);
  return uvec2 (address.x, address.y - borrow);
}

void
stage_points (uint first, uvec2 inputs[N_POINTS])
{
  Word low[N_POINTS], high[N_POINTS];

  UNROLL (p, N_POINTS) {
    low[p] = to_word (inputs[p].x);
    high[p] = to_word (inputs[p].y);
  }
  transform_inputs (low);
  transform_inputs (high);
  UNROLL (p, N_POINTS)
    staged[first + p * POINT_STRIDE + PARITY] = uvec2 (to_bits (low[p]), to_bits (high[p]));
}

// The results and residuals are those of `pixel` and of the pixel two to its right.

void
load_residuals (uint plane, uvec2 pixel, out uvec4 residuals[2])
{
  UNROLL (n, 2) {
    uvec2 within = min (
        pixel + uvec2 (2 * n, 0), uvec2 (args.dst_extent.width, args.dst_extent.height) - 1);
    uint index =
        index_of (args.dst_extent, min (plane, count_planes (args.dst_extent) - 1), within);

    residuals[n] = Words4 (OTHER (0)).data[index & MAX_VEC4_INDEX];
  }
}

void
compute_results (uint first, out uvec4 results[2])
{
  UNROLL (i, 4) {
    Word inner[4], left, right;

    UNROLL (p, 4)
      inner[p] = to_word (staged[first + (p + 1) * POINT_STRIDE + i / 2][i % 2]);
    transform_sums (PARITY, inner,
        to_word (staged[first + 5 * PARITY * POINT_STRIDE + i / 2][i % 2]), left, right);
    results[0][i] = to_bits (left);
    results[1][i] = to_bits (right);
  }
}

void
store_results (VkfConvParams conv, uint first, uint plane, uvec2 pixel, uvec4 residuals[2])
{
  uvec4 results[2];

  compute_results (first, results);
  UNROLL (n, 2) {
    if (pixel.x + 2 * n >= args.dst_extent.width)
      continue;
    Lanes lanes =
        activate (conv, scale_sums (conv, unpack_lanes (results[n]), biases[PLANE]), slopes[PLANE]);
    if (N_RESIDUALS > 0)
      lanes = apply_residual (conv, 0, lanes, unpack_lanes (residuals[n]));
    clamp_and_store (conv, plane, pixel + uvec2 (2 * n, 0), lanes);
  }
}

Weights weights[N_WEIGHTS];

// Computes the rows from origin.y on of the strip that starts at origin.x.
void
convolve_rows (VkfConvParams conv, uint channel_block, uvec2 origin, uint n_rows)
{
  uint point = gl_SubgroupID / SUBGROUPS_N * POINT_STRIDE;
  uint first_sum = point + gl_SubgroupID % SUBGROUPS_N * MATRICES_N * N / 4;
  uvec2 pixel = origin + uvec2 (QUAD * N_OUTPUTS, 0), column = find_column (pixel.x);
  uint plane = channel_block * OUTPUT_PLANES + PLANE;
  bool is_storer = PLANE < OUTPUT_PLANES && plane < count_planes (args.dst_extent);
  // The offsets of the buffers that are read, written, and turned into pixels
  uvec3 buffers = uvec3 (0, BUFFER_STRIDE, 2 * BUFFER_STRIDE);
  // The sums of the three output rows that the current input row is part of, by kernel y
  HalfSums sums[3 * MATRICES_N];

  UNROLL (i, 3 * MATRICES_N)
    sums[i] = HalfSums (0);
  [[dont_unroll]] for (uint step = 0; step < n_rows + LATENCY; step++) {
    uint own = QUAD * QUAD_STRIDE + buffers.z + 2 * PLANE;
    uvec2 inputs[N_POINTS], result_pixel = pixel + uvec2 (PARITY, step - LATENCY);
    bool has_results = is_storer && step >= LATENCY;
    uvec4 residuals[2] = { uvec4 (0), uvec4 (0) };

    // The loads are issued first and used last, so that the products hide their latency.
    load_inputs (column, pixel + uvec2 (0, step) - uvec2 (args.pad_x, args.pad_y), inputs);
    if (N_RESIDUALS > 0 && is_storer)
      load_residuals (plane, result_pixel, residuals);
    barrier ();
    // Results that need a residual wait for its load, and so are stored after the products.
    if (has_results && N_RESIDUALS == 0)
      store_results (conv, own, plane, result_pixel, residuals);

    UNROLL (w, MATRICES_N) {
      sums[3 * w + 2] = sums[3 * w + 1];
      sums[3 * w + 1] = sums[3 * w];
      sums[3 * w] = HalfSums (0);
    }
    UNROLL (k, K_STEPS) {
      Inputs points;

      coopMatLoad (points, staged, buffers.x + point + k * K / 4, QUAD_STRIDE,
          gl_CooperativeMatrixLayoutRowMajor);
      UNROLL (w, MATRICES_N) UNROLL (y, 3)
        sums[3 * w + y] =
            coopMatMulAdd (points, weights[(w * K_STEPS + k) * 3 + y], sums[3 * w + y]);
    }
    UNROLL (w, MATRICES_N)
      coopMatStore (sums[3 * w + 2], staged, buffers.y + first_sum + w * N / 4, QUAD_STRIDE,
          gl_CooperativeMatrixLayoutRowMajor);

    if (has_results && N_RESIDUALS > 0)
      store_results (conv, own, plane, result_pixel, residuals);
    // The other invocation of the pair must have read the sums that the points replace.
    subgroupBarrier ();
    if (PLANE < INPUT_PLANES)
      stage_points (own, inputs);
    buffers = buffers.zxy;
  }
  barrier ();
}

void
main ()
{
  if (GROUP >= args.n_groups)
    return;

  VkfConvParams conv = Params (args.params).conv;
  uint channel_block = GROUP % args.n_channel_blocks;
  uint row = GROUP / args.n_channel_blocks * conv.rows_per_group;
  uint end = min (row + conv.rows_per_group, args.n_tiles_x * conv.height);

  UNROLL (i, N_WEIGHTS)
    weights[i] =
        load_weights ((channel_block * N_POINTS * SUBGROUPS_N + gl_SubgroupID) * N_WEIGHTS, i);
  if (THREAD < OUTPUT_PLANES) {
    biases[THREAD] = load_table (channel_block * OUTPUT_PLANES + THREAD);
    slopes[THREAD] = load_slopes (conv, channel_block * OUTPUT_PLANES + THREAD);
  }
  [[dont_unroll]] while (row < end) {
    uvec2 origin = uvec2 (row / conv.height * M * N_OUTPUTS, row % conv.height);
    uint n_rows = min (end - row, conv.height - origin.y);

    convolve_rows (conv, channel_block, origin, n_rows);
    row += n_rows;
  }
}
