#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// A separable filter in one dispatch. A workgroup filters its source rows vertically into shared
// memory, whole words at a time and blind to what the samples mean, and then along those lines.
#include "common.glsl"
#include "load.glsl"
#include "taps.glsl"
#include "color.glsl"
#include "store.glsl"

// Four bits for each pair, and then the quads that a line of each pair has room for
layout (constant_id = VKF_N_SHARED_SPECS) const int BURSTS = 0;
layout (constant_id = VKF_N_SHARED_SPECS + 1) const int LINE_QUADS_0 = 0;
layout (constant_id = VKF_N_SHARED_SPECS + 2) const int LINE_QUADS_1 = 0;
layout (constant_id = VKF_N_SHARED_SPECS + 3) const int LINE_QUADS_2 = 0;
layout (constant_id = VKF_N_SHARED_SPECS + 4) const int LINE_QUADS_3 = 0;

#define LINE_QUADS_ON(pair) \
  (pair == 0 ? LINE_QUADS_0 : pair == 1 ? LINE_QUADS_1 : pair == 2 ? LINE_QUADS_2 : LINE_QUADS_3)

// The samples of a quad lie in four runs, so that neither stage walks shared memory in fours.
int
line_word (int line, int line_quads, int index)
{
  return (4 * line + (index & 3)) * line_quads + (index >> 2);
}

// An invocation filters this many quads at once, so that their loads overlap and share a weight.
#define MAX_BURST 8
#define BURST_ON(pair) ((BURSTS >> (4 * (pair))) & 15)

struct Columns {
  int plane;
  int quad; // the first; the others follow VKF_LINE_THREADS apart
  int last; // sample of a row
};

vec4
load_numbers (Columns columns, int row, int n)
{
  Image image = source_image ();
  int start = image.offset[columns.plane] + row * image.stride[columns.plane];
  return to_numbers (load_quad (image, start, columns.quad + n * VKF_LINE_THREADS, columns.last));
}

void
filter_columns (int pair, Taps y, Columns columns, out vec4 numbers[MAX_BURST])
{
  vec4 base[MAX_BURST];

  UNROLL for (int n = 0; n < BURST_ON (pair); n++) {
    base[n] = finite_base (load_numbers (columns, base_index (y), n));
    numbers[n] = start_sum (y, base[n]);
  }
  for (int nth_round = 0; nth_round < count_rounds (y); nth_round++) {
    UNROLL for (int k = 0; k < y.kind; k++) {
      if (is_base (y, k))
        continue;
      float weight = tap_weight (y, 4 * nth_round + k);
      UNROLL for (int n = 0; n < BURST_ON (pair); n++)
        numbers[n] = add_tap (numbers[n], weight,
            load_numbers (columns, tap_index (y, 4 * nth_round + k), n), base[n]);
    }
  }
  UNROLL for (int n = 0; n < BURST_ON (pair); n++)
    numbers[n] = finish_sum (y, numbers[n], base[n]);
}

int
first_sample_of (int grid, int x)
{
  return x * SRC_STEP_ON (grid) >> SRC_HALVING_ON (grid);
}

// Those that the pixels left of x need
int
samples_before (int grid, int x)
{
  return (x * SRC_STEP_ON (grid) + SRC_HALVING_ON (grid)) >> SRC_HALVING_ON (grid);
}

// Fills a line for each row of the chunk and plane of the source. Returns the lines' first sample.
int
filter_vertically (int pair, Chunk chunk)
{
  int dst_grid = pair >> 1, grid = pair & 1;
  int planes = SRC_STEP_ON (grid) == 1 ? SRC_COUNT_ON (grid) : 1;
  Taps left = find_taps (0, pair, 0, clamped_position (chunk, ivec2 (0)).x);
  Taps right = find_taps (0, pair, 0, clamped_position (chunk, chunk.size).x);
  int end = right.first + count_taps (right);
  int first_quad = first_sample_of (grid, left.first) >> 2;
  int quads = ((samples_before (grid, end) + 3) >> 2) - first_quad;
  // A burst that overshoots the chunk's samples reads the last of them again.
  int last = samples_before (grid, min (left.axis.last + 1, end)) - 1;

  UNROLL for (int rows_done = 0; rows_done < CHUNK_HEIGHT_ON (dst_grid); rows_done += N_LINES) {
    int row = rows_done + LINE;
    if (CHUNK_HEIGHT_ON (dst_grid) < N_LINES && row >= CHUNK_HEIGHT_ON (dst_grid))
      break;
    Taps y = find_taps (0, pair, 1, clamped_position (chunk, ivec2 (0, row)).y);
    for (int quad = PLACE_IN_LINE; quad < quads; quad += BURST_ON (pair) * VKF_LINE_THREADS) {
      UNROLL for (int plane = 0; plane < planes; plane++) {
        int line = row * planes + plane;
        vec4 numbers[MAX_BURST];
        filter_columns (
            pair, y, Columns (SRC_COMPONENT (grid, plane), first_quad + quad, last), numbers);
        UNROLL for (int n = 0; n < BURST_ON (pair); n++) {
          int own = quad + n * VKF_LINE_THREADS;
          if (own >= quads)
            break;
          UNROLL for (int k = 0; k < 4; k++)
            shared_words[(4 * line + k) * LINE_QUADS_ON (pair) + own] =
                floatBitsToUint (numbers[n][k]);
        }
      }
    }
  }
  return 4 * first_quad;
}

vec4
line_pixel (int grid, int row, int line_quads, int first_sample, int x)
{
  int step = SRC_STEP_ON (grid);
  int index = first_sample_of (grid, x) - first_sample;
  vec4 numbers = vec4 (0);

  UNROLL for (int n = 0; n < SRC_COUNT_ON (grid); n++) {
    int c = SRC_COMPONENT (grid, n), word;
    if (step == 1)
      word = line_word (row * SRC_COUNT_ON (grid) + n, line_quads, index);
    else if (step == 4)
      word = (4 * row + SRC_POSITIONS[c]) * line_quads + x - (first_sample >> 2);
    else
      word = line_word (row, line_quads, index + SRC_POSITIONS[c]);
    numbers[c] = uintBitsToFloat (shared_words[word]);
  }
  return SRC_IS_SWAPPED (grid, x) ? numbers.xzyw : numbers;
}

// Sets the components that the pair's source grid holds.
void
filter_pair (int pair, Chunk chunk, inout vec4 numbers[PIXELS_PER_THREAD])
{
  int dst_grid = pair >> 1, grid = pair & 1;
  Taps x = find_taps (0, pair, 0, clamped_position (chunk, thread_pixel (dst_grid, 0)).x);
  int rows[PIXELS_PER_THREAD];
  vec4 base[PIXELS_PER_THREAD], sum[PIXELS_PER_THREAD];

  if (pair > 0)
    barrier ();
  int first_sample = filter_vertically (pair, chunk);
  barrier ();

  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (dst_grid); n++) {
    rows[n] = thread_pixel (dst_grid, n).y;
    if (CHUNK_WIDTH_ON (dst_grid) * CHUNK_HEIGHT_ON (dst_grid) < GROUP_SIZE)
      rows[n] = min (rows[n], CHUNK_HEIGHT_ON (dst_grid) - 1);
    base[n] = finite_base (
        line_pixel (grid, rows[n], LINE_QUADS_ON (pair), first_sample, base_index (x)));
    sum[n] = start_sum (x, base[n]);
  }
  for (int nth_round = 0; nth_round < count_rounds (x); nth_round++) {
    UNROLL for (int k = 0; k < x.kind; k++) {
      if (is_base (x, k))
        continue;
      float weight = tap_weight (x, 4 * nth_round + k);
      UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (dst_grid); n++) {
        vec4 value = line_pixel (
            grid, rows[n], LINE_QUADS_ON (pair), first_sample, x.first + 4 * nth_round + k);
        sum[n] = add_tap (sum[n], weight, value, base[n]);
      }
    }
  }
  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (dst_grid); n++)
    numbers[n] = mix (numbers[n], finish_sum (x, sum[n], base[n]), src_components_on (grid));
}

void
scale_grid (int grid)
{
  Chunk chunk = workgroup_chunk (grid);
  vec4 numbers[PIXELS_PER_THREAD];
  uvec4 bits[PIXELS_PER_THREAD];

  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (grid); n++)
    numbers[n] = vec4 (0);
  if (USES_PAIR (2 * grid))
    filter_pair (2 * grid, chunk, numbers);
  if (USES_PAIR (2 * grid + 1))
    filter_pair (2 * grid + 1, chunk, numbers);
  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_ON (grid); n++) {
    ivec2 position = clamped_position (chunk, thread_pixel (grid, n));
    bits[n] = encode (convert (numbers[n], border_share (grid, position)), position);
  }
  store_chunk (grid, chunk, bits);
}

void
main ()
{
  scale_grid (0);
  if (DST_HAS_CHROMA)
    scale_grid (1);
}
