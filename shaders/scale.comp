#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// A separable filter in one dispatch. A workgroup filters its source rows vertically into shared
// memory, whole words at a time and blind to what the samples mean, and then along those lines.
#include "common.glsl"
#include "load.glsl"
#include "taps.glsl"
#include "color.glsl"
#include "store.glsl"

// Invocations that share a line, reading 128 adjacent bytes or more
const int LINE_THREADS = 32;

// The samples of a quad lie in four runs, so that neither stage walks shared memory in fours.
int
line_word (int line, int line_quads, int index)
{
  return (4 * line + (index & 3)) * line_quads + (index >> 2);
}

vec4
load_numbers (int plane, int row, int quad, int last)
{
  Image image = source_image ();
  return biased_numbers (load_quad (image.address, image.offset[plane] + row * image.stride[plane], quad, last));
}

vec4
filter_column (Taps y, int plane, int quad, int last)
{
  vec4 base = load_numbers (plane, base_index (y), quad, last);
  if (y.kind == 1)
    return remove_bias (base);

  base = finite_base (base);
  vec4 sum = vec4 (0);
  for (int block = 0; block < block_count (y); block++) {
    UNROLL for (int k = 0; k < y.kind; k++) {
      int tap = 4 * block + k;
      if (!is_base (y, k))
        sum = add_tap (sum, tap_weight (y, tap), load_numbers (plane, tap_index (y, tap), quad, last), base);
    }
  }
  precise vec4 numbers = remove_bias (base) + sum;
  return numbers;
}

// Fills a line for each row of the tile and plane of the source. Returns the lines' first sample.
int
filter_vertically (int pair, Tile tile)
{
  int dst_grid = pair >> 1, grid = pair & 1;
  int step = SRC_STEP_ON (grid);
  int planes = step == 1 ? SRC_END_ON (grid) - grid : 1;
  Taps left = find_taps (0, pair, 0, clamped_position (tile, ivec2 (0)).x);
  Taps right = find_taps (0, pair, 0, clamped_position (tile, tile.size).x);
  int first_quad = (left.first * step) >> 2;
  int quads = (((right.first + right.axis.taps) * step + 3) >> 2) - first_quad;
  int last = (left.axis.last + 1) * step - 1;

  for (int row = THREAD / LINE_THREADS; row < TILE_HEIGHT_ON (dst_grid); row += GROUP_SIZE / LINE_THREADS) {
    Taps y = find_taps (0, pair, 1, clamped_position (tile, ivec2 (0, row)).y);
    for (int quad = THREAD % LINE_THREADS; quad < quads; quad += LINE_THREADS) {
      UNROLL for (int plane = 0; plane < planes; plane++) {
        vec4 numbers = filter_column (y, grid + plane, first_quad + quad, last);
        UNROLL for (int k = 0; k < 4; k++)
          shared_words[line_word (row * planes + plane, left.axis.line_quads, 4 * quad + k)] =
              floatBitsToUint (numbers[k]);
      }
    }
  }
  return 4 * first_quad;
}

vec4
line_pixel (int grid, int row, int line_quads, int first_sample, int x)
{
  int step = SRC_STEP_ON (grid);
  int index = x * step - first_sample;
  vec4 numbers = vec4 (0);

  UNROLL for (int c = grid; c < SRC_END_ON (grid); c++) {
    int word;
    if (step == 1)
      word = line_word (row * (SRC_END_ON (grid) - grid) + c - grid, line_quads, index);
    else if (step == 4)
      word = (4 * row + constants.src_slot[c]) * line_quads + (index >> 2);
    else
      word = line_word (row, line_quads, index + constants.src_slot[c]);
    numbers[c] = uintBitsToFloat (shared_words[word]);
  }
  return numbers;
}

// Sets the components that the pair's source grid holds.
void
filter_pair (int pair, Tile tile, inout vec4 numbers[PIXELS_PER_THREAD])
{
  int dst_grid = pair >> 1, grid = pair & 1;
  Taps x = find_taps (0, pair, 0, clamped_position (tile, thread_pixel (dst_grid, 0)).x);
  int rows[PIXELS_PER_THREAD];
  vec4 base[PIXELS_PER_THREAD], sum[PIXELS_PER_THREAD];

  if (pair > 0)
    barrier ();
  int first_sample = filter_vertically (pair, tile);
  barrier ();

  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (dst_grid); n++) {
    rows[n] = min (thread_pixel (dst_grid, n).y, TILE_HEIGHT_ON (dst_grid) - 1);
    base[n] = finite_base (line_pixel (grid, rows[n], x.axis.line_quads, first_sample, base_index (x)));
    sum[n] = vec4 (0);
  }
  for (int block = 0; block < block_count (x); block++) {
    UNROLL for (int k = 0; k < x.kind; k++) {
      if (is_base (x, k))
        continue;
      float weight = tap_weight (x, 4 * block + k);
      UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (dst_grid); n++) {
        vec4 value = line_pixel (grid, rows[n], x.axis.line_quads, first_sample, x.first + 4 * block + k);
        sum[n] = add_tap (sum[n], weight, value, base[n]);
      }
    }
  }
  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (dst_grid); n++)
    numbers[n] = mix (numbers[n], base[n] + sum[n], src_components_on (grid));
}

void
scale_grid (int grid)
{
  Tile tile = workgroup_tile (grid);
  vec4 numbers[PIXELS_PER_THREAD];
  uvec4 bits[PIXELS_PER_THREAD];

  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (grid); n++)
    numbers[n] = vec4 (0);
  if (USES_PAIR (2 * grid))
    filter_pair (2 * grid, tile, numbers);
  if (USES_PAIR (2 * grid + 1))
    filter_pair (2 * grid + 1, tile, numbers);
  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (grid); n++)
    bits[n] = encode (convert (numbers[n], border_share (grid, clamped_position (tile, thread_pixel (grid, n)))));
  store_tile (grid, tile, bits);
}

void
main ()
{
  scale_grid (0);
  if (DST_HAS_CHROMA)
    scale_grid (1);
}
