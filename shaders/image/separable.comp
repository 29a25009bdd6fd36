#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Scales with a separable filter in one dispatch. A workgroup writes one rectangle, its tile. First
// it filters the source vertically into shared memory: VKF_THREADS_PER_ROW invocations fill each
// such shared row, in vec4s of four consecutive samples of any components. Then each invocation
// filters its pixels along the shared rows. A shared row becomes an output row, or a column if
// TRANSPOSED. Taps are a filter's source samples. constants.h defines plane groups and group pairs.
#include "image.glsl"

// For each group pair: the vec4s that an invocation filters at once, so that their loads overlap
// and share a weight (4 bits per pair), and the capacity of a shared row in vec4s.
layout (constant_id = VKF_N_SHARED_SPECS) const int LOADS_PER_THREAD = 0;
layout (constant_id = VKF_N_SHARED_SPECS + 1) const int ROW_VEC4S_0 = 0;
layout (constant_id = VKF_N_SHARED_SPECS + 2) const int ROW_VEC4S_1 = 0;
layout (constant_id = VKF_N_SHARED_SPECS + 3) const int ROW_VEC4S_2 = 0;
layout (constant_id = VKF_N_SHARED_SPECS + 4) const int ROW_VEC4S_3 = 0;

#define ROW_VEC4S(pair) \
  (pair == 0 ? ROW_VEC4S_0 : pair == 1 ? ROW_VEC4S_1 : pair == 2 ? ROW_VEC4S_2 : ROW_VEC4S_3)

const bool TRANSPOSED = HAS (TRANSPOSES);
// The output axes that correspond to the source's x and y axes
const int SRC_X = TRANSPOSED ? 1 : 0, SRC_Y = 1 - SRC_X;
#define SHARED_ROWS_OF(group) (TRANSPOSED ? TILE_WIDTH_OF (group) : TILE_HEIGHT_OF (group))

// If TRANSPOSED, adjacent invocations read adjacent rows. SRC_X is then 1, and serves as one word
// of padding per row, which avoids bank conflicts.
int
row_start (int shared_row, int row_vec4s)
{
  return shared_row * (4 * row_vec4s + SRC_X);
}

// A shared row is deinterleaved into four parts by index % 4, which avoids bank conflicts.
int
row_word (int shared_row, int row_vec4s, int index)
{
  return row_start (shared_row, row_vec4s) + (index & 3) * row_vec4s + (index >> 2);
}

Taps
tile_taps (int group_pair, int axis, Tile tile, ivec2 pixel)
{
  return find_taps (0, group_pair, axis, clamped_position (tile, pixel)[axis]);
}

#define MAX_LOADS 8
#define N_LOADS(pair) ((LOADS_PER_THREAD >> (4 * (pair))) & 15)

// The source columns that an invocation filters vertically
struct Columns {
  int src_group, plane;
  int vec4_index; // the first vec4; the others follow at intervals of VKF_THREADS_PER_ROW
  int last; // the index of the last sample of a row that may be read
};

vec4
load_values (Columns columns, int row, int n)
{
  Image image = source_image ();
  int vec4_index = columns.vec4_index + n * VKF_THREADS_PER_ROW;

#ifdef PREMULTIPLY
  return load_with_alpha (
      image, columns.src_group, ivec2 (min (vec4_index, columns.last >> 2), row));
#else
  int start = image.offset[columns.plane] + row * image.stride[columns.plane];
  return to_values (load_vec4 (image, start, vec4_index, columns.last));
#endif
}

#ifdef PREMULTIPLY
// Repeats the vertical filter with premultiplied alpha, and replaces the results in `values`.
void
premultiply_columns (int group_pair, Taps y, Columns columns, inout vec4 values[MAX_LOADS])
{
  vec4 sums[MAX_LOADS];

  UNROLL for (int n = 0; n < N_LOADS (group_pair); n++)
    sums[n] = vec4 (0);
  [[dont_unroll]] for (int tap = 0; tap < count_taps (y); tap++) {
    float weight = tap_weight (y, tap);
    UNROLL for (int n = 0; n < N_LOADS (group_pair); n++)
      sums[n] = add_tap (
          sums[n], weight, premultiply (load_values (columns, tap_index (y, tap), n)), vec4 (0));
  }
  UNROLL for (int n = 0; n < N_LOADS (group_pair); n++)
    values[n] = unpremultiply (sums[n], values[n]);
}
#endif

void
filter_columns (int group_pair, Taps y, Columns columns, out vec4 values[MAX_LOADS])
{
  vec4 base[MAX_LOADS];
  uint alpha_differences = 0;

  UNROLL for (int n = 0; n < N_LOADS (group_pair); n++) {
    base[n] = finite_base (load_values (columns, base_index (y), n));
    values[n] = start_sum (y, base[n]);
  }
  for (int iteration = 0; iteration < count_iterations (y); iteration++) {
    UNROLL for (int k = 0; k < y.mode; k++) {
      if (is_base (y, k))
        continue;
      float weight = tap_weight (y, 4 * iteration + k);
      UNROLL for (int n = 0; n < N_LOADS (group_pair); n++) {
        vec4 value = load_values (columns, tap_index (y, 4 * iteration + k), n);
        values[n] = add_tap (values[n], weight, value, base[n]);
#ifdef PREMULTIPLY
        alpha_differences |= alpha_difference (value, base[n]);
#endif
      }
    }
  }
  UNROLL for (int n = 0; n < N_LOADS (group_pair); n++)
    values[n] = finish_sum (y, values[n], base[n]);
#ifdef PREMULTIPLY
  if (alpha_differences != 0)
    premultiply_columns (group_pair, y, columns, values);
#endif
}

int
first_sample_of (int src_group, int x)
{
  return x * SHARED_PIXEL_STRIDE_OF (src_group) >> SRC_STRIDE_SHIFT (src_group);
}

// Returns the number of samples in a row that the pixels to the left of `x` occupy.
int
samples_before (int src_group, int x)
{
  return (x * SHARED_PIXEL_STRIDE_OF (src_group) + SRC_STRIDE_SHIFT (src_group)) >>
      SRC_STRIDE_SHIFT (src_group);
}

// Fills the tile's shared rows for each source plane. Returns the index of their first sample.
int
filter_vertically (int group_pair, Tile tile)
{
  int dst_group = group_pair >> 1, src_group = group_pair & 1;
  int planes = SHARED_PLANES_OF (src_group);
  Taps left = tile_taps (group_pair, SRC_X, tile, ivec2 (0));
  Taps right = tile_taps (group_pair, SRC_X, tile, tile.size);
  if (HAS (DESCENDS)) {
    Taps other = left;
    left = right;
    right = other;
  }
  int end = unclamped_index (right, count_taps (right) - 1) + 1;
  int first_vec4 = first_sample_of (src_group, unclamped_index (left, 0)) >> 2;
  int vec4s = ((samples_before (src_group, end) + 3) >> 2) - first_vec4;
  // The last sample that the tile needs. load_values () clamps its reads to this index.
  int last = samples_before (src_group, min (left.table.last + 1, end)) - 1;

  UNROLL for (int done = 0; done < SHARED_ROWS_OF (dst_group); done += N_THREAD_ROWS) {
    int row = done + THREAD_ROW;
    if (SHARED_ROWS_OF (dst_group) < N_THREAD_ROWS && row >= SHARED_ROWS_OF (dst_group))
      break;
    Taps y = tile_taps (group_pair, SRC_Y, tile, ivec2 (row));
    for (int vec4_index = THREAD_COLUMN; vec4_index < vec4s;
         vec4_index += N_LOADS (group_pair) * VKF_THREADS_PER_ROW) {
      UNROLL for (int plane = 0; plane < planes; plane++) {
        int shared_row = row * planes + plane;
        vec4 values[MAX_LOADS];
        filter_columns (group_pair, y,
            Columns (src_group, SRC_COMPONENT (src_group, plane), first_vec4 + vec4_index, last),
            values);
        UNROLL for (int n = 0; n < N_LOADS (group_pair); n++) {
          int own_vec4 = vec4_index + n * VKF_THREADS_PER_ROW;
          if (own_vec4 >= vec4s)
            break;
          UNROLL for (int k = 0; k < 4; k++)
            shared_words[row_start (shared_row, ROW_VEC4S (group_pair)) +
                k * ROW_VEC4S (group_pair) + own_vec4] = floatBitsToUint (values[n][k]);
        }
      }
    }
  }
  return 4 * first_vec4;
}

vec4
shared_pixel (int src_group, int row, int row_vec4s, int first_sample, int x)
{
  int pixel_stride = SHARED_PIXEL_STRIDE_OF (src_group);
  int index = first_sample_of (src_group, x) - first_sample;
  vec4 values = vec4 (0);

  UNROLL for (int n = 0; n < SHARED_COMPONENTS_OF (src_group); n++) {
    int c = SRC_COMPONENT (src_group, n), word;
    if (pixel_stride == 1)
      word = row_word (row * SRC_COMPONENTS_OF (src_group) + n, row_vec4s, index);
    else if (pixel_stride == 4)
      word = row_start (row, row_vec4s) + SHARED_POSITION (c) * row_vec4s + x - (first_sample >> 2);
    else
      word = row_word (row, row_vec4s, index + SRC_POSITIONS[c]);
    values[c] = uintBitsToFloat (shared_words[word]);
  }
  return SRC_IS_SWAPPED (src_group, x) ? values.xzyw : values;
}

#ifdef PREMULTIPLY
// Repeats the horizontal filter with premultiplied alpha, and replaces the results in `values`.
void
premultiply_rows (int group_pair, Taps x, int first_sample, int count,
    int rows[PIXELS_PER_THREAD], inout vec4 values[PIXELS_PER_THREAD])
{
  vec4 sums[PIXELS_PER_THREAD];

  UNROLL for (int n = 0; n < count; n++)
    sums[n] = vec4 (0);
  [[dont_unroll]] for (int tap = 0; tap < count_taps (x); tap++) {
    float weight = tap_weight (x, tap);
    UNROLL for (int n = 0; n < count; n++) {
      vec4 value = shared_pixel (
          group_pair & 1, rows[n], ROW_VEC4S (group_pair), first_sample, unclamped_index (x, tap));
      sums[n] = add_tap (sums[n], weight, premultiply (value), vec4 (0));
    }
  }
  UNROLL for (int n = 0; n < count; n++)
    values[n] = unpremultiply (sums[n], values[n]);
}
#endif

// Filters `count` of this invocation's pixels, from pixel `first` on. They must have the same taps.
void
filter_rows (int group_pair, Tile tile, int first_sample, int first, int count,
    inout vec4 values[PIXELS_PER_THREAD])
{
  int dst_group = group_pair >> 1, src_group = group_pair & 1;
  Taps x = tile_taps (group_pair, SRC_X, tile, thread_pixel (dst_group, first));
  int rows[PIXELS_PER_THREAD];
  vec4 base[PIXELS_PER_THREAD], sum[PIXELS_PER_THREAD];
  uint alpha_differences = 0;

  UNROLL for (int n = 0; n < count; n++) {
    rows[n] = thread_pixel (dst_group, n)[SRC_Y];
    if (TILE_WIDTH_OF (dst_group) * TILE_HEIGHT_OF (dst_group) < WORKGROUP_SIZE)
      rows[n] = min (rows[n], SHARED_ROWS_OF (dst_group) - 1);
    base[n] = finite_base (
        shared_pixel (src_group, rows[n], ROW_VEC4S (group_pair), first_sample, base_index (x)));
    sum[n] = start_sum (x, base[n]);
  }
  for (int iteration = 0; iteration < count_iterations (x); iteration++) {
    UNROLL for (int k = 0; k < x.mode; k++) {
      if (is_base (x, k))
        continue;
      float weight = tap_weight (x, 4 * iteration + k);
      UNROLL for (int n = 0; n < count; n++) {
        vec4 value = shared_pixel (src_group, rows[n], ROW_VEC4S (group_pair), first_sample,
            unclamped_index (x, 4 * iteration + k));
        sum[n] = add_tap (sum[n], weight, value, base[n]);
#ifdef PREMULTIPLY
        alpha_differences |= alpha_difference (value, base[n]);
#endif
      }
    }
  }
  UNROLL for (int n = 0; n < count; n++)
    sum[n] = finish_sum (x, sum[n], base[n]);
#ifdef PREMULTIPLY
  if (alpha_differences != 0)
    premultiply_rows (group_pair, x, first_sample, count, rows, sum);
#endif
  UNROLL for (int n = 0; n < count; n++)
    values[first + n] = mix (values[first + n], sum[n], WRITE_MASK (group_pair));
}

// Filters along both axes, and sets those components of `values` that the source plane group holds.
void
filter_group_pair (int group_pair, Tile tile, inout vec4 values[PIXELS_PER_THREAD])
{
  int count = PIXELS_PER_THREAD_OF ((group_pair >> 1));

  if (group_pair > 0)
    barrier ();
  int first_sample = filter_vertically (group_pair, tile);
  barrier ();
  if (!TRANSPOSED)
    filter_rows (group_pair, tile, first_sample, 0, count, values);
  UNROLL for (int n = 0; n < (TRANSPOSED ? count : 0); n++)
    filter_rows (group_pair, tile, first_sample, n, 1, values);
}

void
scale_plane_group (int dst_group)
{
  Tile tile = workgroup_tile (dst_group);
  vec4 values[PIXELS_PER_THREAD];
  uvec4 bits[PIXELS_PER_THREAD];

  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_OF (dst_group); n++)
    values[n] = vec4 (0);
  if (USES_PAIR (2 * dst_group))
    filter_group_pair (2 * dst_group, tile, values);
  if (USES_PAIR (2 * dst_group + 1))
    filter_group_pair (2 * dst_group + 1, tile, values);
  UNROLL for (int n = 0; n < PIXELS_PER_THREAD_OF (dst_group); n++) {
    ivec2 position = clamped_position (tile, thread_pixel (dst_group, n));
    bits[n] = encode (convert (values[n], border_weight_at (dst_group, position)), position);
  }
  store_tile (dst_group, tile, bits);
}

void
main ()
{
  scale_plane_group (0);
  if (DST_HAS_CHROMA)
    scale_plane_group (1);
}
