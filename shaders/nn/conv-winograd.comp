#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// A 3x3 convolution without cooperative matrices: Winograd's F(4,3) along x, and three ordinary
// taps along y. It computes in packed float16 if HAS_FLOAT16 is defined, and otherwise in float32.
//
// A vector is four Words (see winograd.glsl), so eight float16 or four float32 channels. A
// workgroup computes a tile of pixels for N_VECTORS output vectors, and an invocation four pixels
// in each of ROWS rows for one of these vectors. The input passes through shared memory one vector
// at a time.
//
// The weights are ordered from outermost by block of N_VECTORS output vectors, input vector, point,
// input Word, kernel y, channel order (see order_channels ()) and output vector.
#ifdef HAS_FLOAT16
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#include "layer.glsl"
#include "conv.glsl"
#include "winograd.glsl"

layout (constant_id = VKF_LAYER_SPEC_SHARED_VEC4S) const uint SHARED_VEC4S = 1;
layout (constant_id = VKF_LAYER_SPEC_PREFETCHES) const bool PREFETCHES = false;

#ifdef HAS_FLOAT16
const uint WORD_CHANNELS = 2;
#else
const uint WORD_CHANNELS = 1;
#endif
const uint VECTOR_CHANNELS = 4 * WORD_CHANNELS, VECTORS_PER_PLANE = VKF_LANES / VECTOR_CHANNELS;

// The invocations of one output vector form a grid of ACROSS x DOWN.
const uint ACROSS = VKF_WINOGRAD_ACROSS, DOWN = VKF_WINOGRAD_DOWN;
const uint GROUP_SIZE = gl_WorkGroupSize.x, N_VECTORS = GROUP_SIZE / (ACROSS * DOWN);
const uint TILE_WIDTH = ACROSS * N_OUTPUTS;

// `staged` holds POINT_SIZE input vectors for each point, followed by N_WEIGHTS weight vectors.
const uint POINT_SIZE = ACROSS * (DOWN * ROWS + 2), FIRST_WEIGHT = N_POINTS * POINT_SIZE;
const uint N_WEIGHTS = N_POINTS * 4 * 3 * WORD_CHANNELS * N_VECTORS;
const uint N_WEIGHT_LOADS = (N_WEIGHTS + GROUP_SIZE - 1) / GROUP_SIZE;
shared uvec4 staged[SHARED_VEC4S];

// For each point, the sums of this invocation's output vector in each of its rows
Word sums[N_POINTS * ROWS * 4];
#define SUM(point, i) sums[(point) * ROWS * 4 + (i)]

#define THREAD gl_LocalInvocationIndex

// Loads the six pixels of one input vector from which entry `n` of each point is made.
void
load_pixels (uint vector, uvec2 corner, uint n, out uvec4 pixels[N_POINTS])
{
  UNROLL (p, N_POINTS) {
    uvec2 pixel = corner + uvec2 (n % ACROSS * N_OUTPUTS + p, n / ACROSS);
    uint index = index_of (args.src_extent, vector / VECTORS_PER_PLANE, pixel / SRC_UPSAMPLE) *
        VECTORS_PER_PLANE + vector % VECTORS_PER_PLANE;

    pixels[p] = uvec4 (0);
    if (n < POINT_SIZE && is_in_source (pixel))
      pixels[p] = WORD_CHANNELS == 2 || IS (SRC_FORMAT, F32)
          ? Words4 (SRC).data[index & MAX_VEC4_INDEX]
          : floatBitsToUint (vec4 (Halves4 (SRC).data[index]));
  }
}

// The global loads of this invocation that are in flight
uvec4 loaded_pixels[N_POINTS], loaded_weights[N_WEIGHT_LOADS];

void
begin_loads (uint vector, uvec2 corner, uint first_weight)
{
  load_pixels (vector, corner, THREAD, loaded_pixels);
  UNROLL (i, N_WEIGHT_LOADS)
    loaded_weights[i] = Words4 (args.weights).data[MAX_VEC4_INDEX &
        first_weight + vector * N_WEIGHTS + min (i * GROUP_SIZE + THREAD, N_WEIGHTS - 1)];
}

void
stage_points (uint n, uvec4 pixels[N_POINTS])
{
  UNROLL (word, 4) {
    Word d[N_POINTS];
    UNROLL (p, N_POINTS)
      d[p] = to_word (pixels[p][word]);
    transform_inputs (d);
    UNROLL (p, N_POINTS)
      pixels[p][word] = to_bits (d[p]);
  }
  UNROLL (p, N_POINTS)
    staged[p * POINT_SIZE + n] = pixels[p];
}

// Copies the points and weights that begin_loads () has loaded to shared memory. A small workgroup
// has to load further pixels.
void
stage_vector (uint vector, uvec2 corner)
{
  barrier ();
  if (THREAD < POINT_SIZE)
    stage_points (THREAD, loaded_pixels);
  UNROLL (i, N_WEIGHT_LOADS)
    if (i * GROUP_SIZE + THREAD < N_WEIGHTS)
      staged[FIRST_WEIGHT + i * GROUP_SIZE + THREAD] = loaded_weights[i];
  if (GROUP_SIZE < POINT_SIZE) {
    [[dont_unroll]] for (uint n = GROUP_SIZE + THREAD; n < POINT_SIZE; n += GROUP_SIZE) {
      load_pixels (vector, corner, n, loaded_pixels);
      stage_points (n, loaded_pixels);
    }
  }
  barrier ();
}

// A pair of float16 inputs reaches a pair of outputs in two products: as it is, and swapped. The
// swap rotates the integer, because NVIDIA's compiler splits a product with `.yx` into two.
Word
order_channels (uint bits, uint order)
{
  return to_word (order == 0 ? bits : bits << 16 | bits >> 16);
}

// Adds the products of one staged point to `sums`. In float16 they are first summed among
// themselves, which rounds less than adding each to the much larger total.
void
add_point (uint point)
{
  uint first_input = point * POINT_SIZE + THREAD / ACROSS % DOWN * ROWS * ACROSS + THREAD % ACROSS;
  uvec4 inputs[ROWS + 2];
  Word parts[ROWS * 4];

  UNROLL (r, ROWS + 2)
    inputs[r] = staged[first_input + r * ACROSS];
  UNROLL (i, ROWS * 4)
    parts[i] = WORD_CHANNELS == 1 ? SUM (point, i) : Word (0);
  UNROLL (word, 4) UNROLL (y, 3) UNROLL (order, WORD_CHANNELS) {
    uint n = ((point * 4 + word) * 3 + y) * WORD_CHANNELS + order;
    uvec4 weights = staged[FIRST_WEIGHT + n * N_VECTORS + THREAD / (ACROSS * DOWN)];

    UNROLL (r, ROWS) UNROLL (i, 4)
      parts[4 * r + i] = fma (
          order_channels (inputs[r + y][word], order), to_word (weights[i]), parts[4 * r + i]);
  }
  UNROLL (i, ROWS * 4)
    SUM (point, i) = WORD_CHANNELS == 1 ? parts[i] : SUM (point, i) + parts[i];
}

// Stores this invocation's four pixels of its first row to shared memory.
void
stage_results ()
{
  UNROLL (parity, 2) {
    uvec4 firsts, seconds;

    UNROLL (i, 4) {
      Word first, second;
      transform_sums (parity, Word[](SUM (1, i), SUM (2, i), SUM (3, i), SUM (4, i)),
          SUM (5 * parity, i), first, second);
      firsts[i] = to_bits (first);
      seconds[i] = to_bits (second);
    }
    staged[THREAD * N_OUTPUTS + parity] = firsts;
    staged[THREAD * N_OUTPUTS + parity + 2] = seconds;
  }
}

// Runs the epilogue for what stage_results () stored, with adjacent invocations on adjacent pixels.
void
finish_results (uint channel_block, uvec2 origin)
{
  const uint N_PLANES = N_VECTORS / VECTORS_PER_PLANE, N_PIXELS = TILE_WIDTH * DOWN;
  VkfConvParams conv = Params (args.params).conv;

  [[dont_unroll]] for (uint n = THREAD; n < N_PLANES * N_PIXELS; n += GROUP_SIZE) {
    uint row_group = channel_block * N_PLANES + n / N_PIXELS;
    uint index = n / N_PIXELS * VECTORS_PER_PLANE * N_PIXELS + n % N_PIXELS;
    uvec2 pixel = origin + uvec2 (n % TILE_WIDTH, n / TILE_WIDTH % DOWN * ROWS);
    Lanes results = WORD_CHANNELS == 2
        ? unpack_lanes (staged[index])
        : Lanes (uintBitsToFloat (staged[index]), uintBitsToFloat (staged[index + N_PIXELS]));

    if (pixel.x < conv.width && pixel.y < conv.height)
      finish (conv, row_group, pixel, scale_sums (conv, results, load_table (row_group)),
          load_slopes (conv, row_group));
  }
}

void
main ()
{
  if (GROUP >= args.n_groups)
    return;

  uint channel_block = GROUP % args.n_channel_blocks, tile = GROUP / args.n_channel_blocks;
  uvec2 origin = uvec2 (tile % args.n_tiles_x * TILE_WIDTH, tile / args.n_tiles_x * DOWN * ROWS);
  uint n_inputs = (args.src_extent.channels + VECTOR_CHANNELS - 1) / VECTOR_CHANNELS;
  uint first_weight = channel_block * n_inputs * N_WEIGHTS;
  uvec2 corner = origin - uvec2 (args.pad_x, args.pad_y);

  UNROLL (p, N_POINTS) UNROLL (i, ROWS * 4)
    SUM (p, i) = Word (0);
  if (PREFETCHES)
    begin_loads (0, corner, first_weight);
  [[dont_unroll]] for (uint vector = 0; vector < n_inputs; vector++) {
    if (!PREFETCHES)
      begin_loads (vector, corner, first_weight);
    stage_vector (vector, corner);
    if (PREFETCHES)
      begin_loads (min (vector + 1, n_inputs - 1), corner, first_weight);
    UNROLL (p, N_POINTS)
      add_point (p);
  }

  // This loop is not unrolled, so that finish () is inlined only once. A variable index would move
  // `sums` out of registers, so each iteration reads the first row and shifts the others up.
  [[dont_unroll]] for (uint r = 0; r < ROWS; r++) {
    barrier ();
    stage_results ();
    barrier ();
    finish_results (channel_block, origin + uvec2 (0, r));
    UNROLL (p, N_POINTS) UNROLL (i, ROWS * 4 - 4)
      SUM (p, i) = SUM (p, i + 4);
  }
}
