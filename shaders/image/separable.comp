#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Scales with a separable filter in one dispatch. A workgroup writes one rectangle, its tile, in
// one or two bands of rows. It filters the source vertically into shared memory, and then filters
// those shared rows horizontally. A shared row becomes an output row, or a column if TRANSPOSED.
//
// In both steps, an invocation computes a block of adjacent outputs (see tap-blocks.glsl) in
// several lines, which all have the same weights. Vertically, a line is a vec4 of four consecutive
// samples of any components. Horizontally, it is a shared row. constants.h defines group pairs.
#include "image.glsl"
#include "tap-blocks.glsl"
#include "vector-store.glsl"

// The number of lines, in 4 bits for each group pair, and then for each destination plane group
layout (constant_id = VKF_N_VECTOR_SPECS + 1) const int LINE_COUNTS = 0;
// The patterns (see VKF_PATTERN_TAPS) of each group pair, along the output's x and y axis
layout (constant_id = VKF_N_VECTOR_SPECS + 2) const int PATTERN_0_X = 0;
layout (constant_id = VKF_N_VECTOR_SPECS + 3) const int PATTERN_0_Y = 0;
layout (constant_id = VKF_N_VECTOR_SPECS + 4) const int PATTERN_1_X = 0;
layout (constant_id = VKF_N_VECTOR_SPECS + 5) const int PATTERN_1_Y = 0;
layout (constant_id = VKF_N_VECTOR_SPECS + 6) const int PATTERN_2_X = 0;
layout (constant_id = VKF_N_VECTOR_SPECS + 7) const int PATTERN_2_Y = 0;
layout (constant_id = VKF_N_VECTOR_SPECS + 8) const int PATTERN_3_X = 0;
layout (constant_id = VKF_N_VECTOR_SPECS + 9) const int PATTERN_3_Y = 0;

#define PATTERN_ON(pair, axis) \
  (pair == 0        ? PATTERN_0_##axis \
       : pair == 1 ? PATTERN_1_##axis \
       : pair == 2 ? PATTERN_2_##axis \
                   : PATTERN_3_##axis)
#define PATTERN(pair, axis) (axis == 0 ? PATTERN_ON (pair, X) : PATTERN_ON (pair, Y))
#define VERTICAL_LINES(pair) ((LINE_COUNTS >> (4 * (pair))) & 15)
#define HORIZONTAL_LINES(group) VERTICAL_LINES (VKF_N_GROUP_PAIRS + (group))
#define MAX_LINES 8
#define MAX_SUMS 16 // lines times BLOCK_SIZE

// The results of filter_block (), indexed by line * BLOCK_SIZE + output
vec4 sums[MAX_SUMS];

const bool TRANSPOSED = HAS (TRANSPOSES);
// The output axes that correspond to the source's x and y axes
const int SRC_X = TRANSPOSED ? 1 : 0, SRC_Y = 1 - SRC_X;
#define BAND_HEIGHT_OF(group) (TRANSPOSED || BLOCK_SIZE == 1 ? TILE_HEIGHT_OF (group) : BLOCK_SIZE)
#define SHARED_ROWS_OF(group) (TRANSPOSED ? TILE_WIDTH_OF (group) : BAND_HEIGHT_OF (group))

Block
find_band_block (int group_pair, int axis, Tile band, int offset)
{
  return find_block (group_pair, axis, clamped_position (band, ivec2 (offset))[axis]);
}

// ---- Shared memory ----

// If every pixel of the shared rows has four samples, they are in this array, from which one
// instruction loads a pixel. Otherwise they are in shared_words.
layout (constant_id = VKF_N_VECTOR_SPECS + 10) const int SHARED_PIXELS = 1;
shared vec4 shared_pixels[SHARED_PIXELS];
const bool HAS_PIXELS = SHARED_PIXELS > 1;

// The rows divide the array evenly. An odd stride avoids bank conflicts.
int
shared_row_stride (int group_pair)
{
  int n_rows = SHARED_ROWS_OF ((group_pair >> 1)) * SHARED_PLANES_OF ((group_pair & 1));

  return ((HAS_PIXELS ? SHARED_PIXELS : SHARED_WORDS) / n_rows - 1) | 1;
}

// Returns the array index of element `index` + `offset` of a row. Against bank conflicts, there is
// a gap after every 32 samples. A constant `offset` costs fewer instructions.
int
shared_index (int group_pair, int plane, int row, int index, int offset)
{
  const int SHIFT = HAS_PIXELS ? 3 : 5;
  int gaps = ((index + (offset & ((1 << SHIFT) - 1))) >> SHIFT) + (offset >> SHIFT);

  return (plane * SHARED_ROWS_OF ((group_pair >> 1)) + row) * shared_row_stride (group_pair) +
      index + gaps + offset;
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

// ---- Filtering a block ----

// The lines of the vertical step, which are vec4s of the source's rows
struct SourceColumns {
  int src_group;
  int first, spacing; // in vec4s
  int last; // the highest sample that may be read in a row
  int offset, stride; // of the plane, in bytes
};

// The lines of the horizontal step
struct SharedRows {
  int group_pair;
  int first;
  int start; // the source index of their first sample
};

#ifdef PREMULTIPLY
const bool LOADS_PIXELS = (SRC_HAS_CHROMA ? 0 : SRC_PIXEL_STRIDE) != 4;

vec4
in_component_order (vec4 values)
{
  ivec4 at = SRC_POSITIONS;
  return vec4 (values[at.x], values[at.y], values[at.z], values[at.w]);
}
#else
const bool LOADS_PIXELS = false;
#define in_component_order(values) (values)
#endif

// These return the offset that load_tap () adds to each value.
vec4
bias_of (SourceColumns columns)
{
  return LOADS_PIXELS ? vec4 (0) : in_component_order (vec4_biases ());
}

vec4
bias_of (SharedRows rows)
{
  return vec4 (0);
}

// These load sample `first` + `tap` of a line. `tap` should be a constant.
vec4
load_tap (SourceColumns columns, int line, int first, int tap)
{
  int vec4_index = columns.first + line * columns.spacing;

#ifdef PREMULTIPLY
  if (LOADS_PIXELS)
    return load_with_alpha (source_image (), columns.src_group,
        ivec2 (min (vec4_index, columns.last >> 2), first + tap));
#endif
  return in_component_order (load_biased_vec4 (source_image (),
      columns.offset + first * columns.stride + tap * columns.stride, vec4_index, columns.last));
}

vec4
load_tap (SharedRows rows, int line, int first, int tap)
{
  int group_pair = rows.group_pair, src_group = group_pair & 1, row = rows.first + line;
  int pixel_stride = SHARED_PIXEL_STRIDE_OF (src_group), word;
  vec4 values = vec4 (0), pixel;

  if (HAS_PIXELS)
    pixel = shared_pixels[shared_index (group_pair, 0, row, first - (rows.start >> 2), tap)];
  UNROLL for (int n = 0; n < SHARED_COMPONENTS_OF (src_group); n++) {
    int c = SRC_COMPONENT (src_group, n);

    if (pixel_stride == 1)
      word = shared_index (group_pair, n, row, first - rows.start, tap);
    else if (pixel_stride == 2 || pixel_stride == 4)
      word = shared_index (group_pair, 0, row, pixel_stride * first - rows.start,
          pixel_stride * tap) + SRC_POSITIONS[c];
    else
      word = shared_index (group_pair, 0, row,
          first_sample_of (src_group, first + tap) - rows.start + SRC_POSITIONS[c], 0);
    values[c] = HAS_PIXELS ? pixel[SHARED_POSITION (c)] : uintBitsToFloat (shared_words[word]);
  }
  return SRC_IS_SWAPPED (src_group, first + tap) ? values.xzyw : values;
}

// GLSL has no templates, so the filter is included once for each kind of lines. The shared rows are
// long enough for taps of weight 0 beyond the source's last column.
#define Lines SourceColumns
#define LOAD_PADDED(n, first, tap) load_tap (lines, n, min (first + tap, block.last), 0)
#include "filter-block.glsl"
#define Lines SharedRows
#define LOAD_PADDED(n, first, tap) load_tap (lines, n, first, tap)
#include "filter-block.glsl"

// ---- The two steps ----

// Zeroes the byte of a pixel that is no component, as in BGRx, so that it need not be filtered.
vec4
without_padding (int src_group, vec4 pixel)
{
  vec4 result = vec4 (0);

  UNROLL for (int n = 0; n < SHARED_COMPONENTS_OF (src_group); n++) {
    int position = SHARED_POSITION (SRC_COMPONENT (src_group, n));
    result[position] = pixel[position];
  }
  return result;
}

// Filters one task: a block of rows in one plane. `columns` has no plane yet.
void
filter_task (int group_pair, Tile band, int task, SourceColumns columns, int first_vec4,
    int n_vec4s)
{
  int n_blocks = SHARED_ROWS_OF ((group_pair >> 1)) / BLOCK_SIZE;
  int row = n_blocks == 1 ? 0 : int (uint (task) % uint (n_blocks)) * BLOCK_SIZE;
  int plane = SHARED_PLANES_OF (columns.src_group) == 1 ? 0 : int (uint (task) / uint (n_blocks));
  // This tells the compiler that the rows are aligned.
  int mask = HAS (SRC_VEC4S) ? ~15 : HAS (SRC_ALIGNED) ? ~3 : ~0;

  columns.offset = source_image ().offset[SRC_COMPONENT (columns.src_group, plane)] & mask;
  columns.stride = source_image ().stride[SRC_COMPONENT (columns.src_group, plane)] & mask;
  filter_block (columns, VERTICAL_LINES (group_pair),
      find_band_block (group_pair, SRC_Y, band, row), PATTERN (group_pair, SRC_Y));

  UNROLL for (int i = 0; i < VERTICAL_LINES (group_pair) * BLOCK_SIZE; i++) {
    int column = columns.first + i / BLOCK_SIZE * columns.spacing - first_vec4;
    int index = shared_index (group_pair, plane, row, HAS_PIXELS ? column : 4 * column, 0) +
        i % BLOCK_SIZE * shared_row_stride (group_pair);

    if (column < n_vec4s) {
      if (HAS_PIXELS)
        shared_pixels[index] = without_padding (columns.src_group, sums[i]);
      UNROLL for (int k = 0; k < (HAS_PIXELS ? 0 : 4); k++)
        shared_words[index + k] = floatBitsToUint (sums[i][k]);
    }
  }
}

// Fills the band's shared rows for each source plane. Returns the source index of their first
// sample.
int
filter_vertically (int group_pair, Tile band)
{
  int src_group = group_pair & 1;
  int n_tasks = SHARED_ROWS_OF ((group_pair >> 1)) / BLOCK_SIZE * SHARED_PLANES_OF (src_group);
  // Each task is shared among `threads` adjacent invocations, which take part in `n_rounds` tasks.
  int threads = max (WORKGROUP_SIZE / (n_tasks & -n_tasks), VKF_THREADS_PER_ROW);
  int n_rounds = n_tasks * threads / WORKGROUP_SIZE;
  int first_task = threads == WORKGROUP_SIZE ? 0 : int (uint (THREAD) / uint (threads));
  // A task for single outputs is short, and unrolling lets the loads of several tasks overlap.
  int unroll = BLOCK_SIZE == 1 ? n_rounds : 1;
  Block left = find_band_block (group_pair, SRC_X, band, 0);
  Block right = find_band_block (group_pair, SRC_X, band, band.size[SRC_X]);
  int end = max (left.first, right.first) + left.count;
  int first_vec4 = first_sample_of (src_group, min (left.first, right.first)) >> 2;
  int n_vec4s = ((samples_before (src_group, end) + 3) >> 2) - first_vec4;
  int last = samples_before (src_group, min (left.last + 1, end)) - 1;
  // Loads over PCIe are faster if adjacent invocations read whole cache lines.
  int skipped = HAS (SRC_OVER_PCIE) ? first_vec4 & (VKF_THREADS_PER_ROW - 1) : 0;

  [[dont_unroll]] for (int column = (THREAD & (threads - 1)) - skipped; column < n_vec4s;
       column += VERTICAL_LINES (group_pair) * threads) {
    if (HAS (SRC_OVER_PCIE) && column < 0)
      continue;
    [[dont_unroll]] for (int done = 0; done < n_rounds; done += unroll) {
      UNROLL for (int n = 0; n < unroll; n++)
        filter_task (group_pair, band, first_task + (done + n) * (WORKGROUP_SIZE / threads),
            SourceColumns (src_group, first_vec4 + column, threads, last, 0, 0), first_vec4,
            n_vec4s);
    }
  }
  return 4 * first_vec4;
}

// Returns the position in the band of an output of this invocation's block in one of its lines.
// Adjacent invocations get adjacent columns or blocks of columns.
ivec2
band_pixel (int dst_group, int line, int output_index)
{
  uint across = TILE_WIDTH_OF (dst_group) / (TRANSPOSED ? 1 : BLOCK_SIZE);
  ivec2 pixel =
      ivec2 (uint (THREAD) % across, uint (THREAD) / across * HORIZONTAL_LINES (dst_group) + line);

  pixel[SRC_X] = pixel[SRC_X] * BLOCK_SIZE + output_index;
  return pixel;
}

// The unconverted samples of this invocation's pixels, indexed by line * BLOCK_SIZE + output
vec4 values[MAX_SUMS];

// Sets those components of `values` that the source plane group holds. `block` is the first line's.
void
filter_horizontally (int group_pair, Tile band, Block block, int first_sample)
{
  int dst_group = group_pair >> 1, n_lines = HORIZONTAL_LINES (dst_group);
  // If TRANSPOSED, an invocation's lines lie in the same shared row, and differ in their weights.
  int n_blocks = TRANSPOSED ? n_lines : 1, at_once = TRANSPOSED ? 1 : n_lines;

  UNROLL for (int n = 0; n < n_blocks; n++) {
    ivec2 pixel = band_pixel (dst_group, n, 0);

    if (n > 0)
      block = find_band_block (group_pair, SRC_X, band, pixel[SRC_X]);
    filter_block (SharedRows (group_pair, pixel[SRC_Y], first_sample), at_once, block,
        PATTERN (group_pair, SRC_X));
    UNROLL for (int i = 0; i < at_once * BLOCK_SIZE; i++)
      values[n * BLOCK_SIZE + i] =
          mix (values[n * BLOCK_SIZE + i], sums[i], WRITE_MASK (group_pair));
  }
}

void
filter_group_pair (int group_pair, Tile band)
{
  int dst_group = group_pair >> 1;
  bool is_first = (group_pair & 1) == 0 || !USES_PAIR (group_pair - 1);
  // This is looked up early, so that the vertical step hides the latency.
  Block block = find_band_block (group_pair, SRC_X, band, band_pixel (dst_group, 0, 0)[SRC_X]);

  if (DST_HAS_CHROMA || group_pair > 0)
    barrier ();
  int first_sample = filter_vertically (group_pair, band);
  barrier ();
  // If `values` were cleared earlier, it would take registers during the vertical step.
  UNROLL for (int i = 0; i < (is_first ? HORIZONTAL_LINES (dst_group) * BLOCK_SIZE : 0); i++)
    values[i] = vec4 (0);
  if (is_inside (band, band_pixel (dst_group, 0, 0)))
    filter_horizontally (group_pair, band, block, first_sample);
}

// A block's pixels are staged even if they are words, so that adjacent invocations store adjacent
// ones.
bool
is_staged (int dst_group)
{
  return HAS (COALESCE) && (BLOCK_SIZE > 1 || !pixel_is_word (dst_group));
}

// The converted and encoded `values`
uvec4 encoded[MAX_SUMS];

void
encode_line (int dst_group, Tile band, int line)
{
  UNROLL for (int i = 0; i < BLOCK_SIZE; i++) {
    ivec2 position = clamped_position (band, band_pixel (dst_group, line, i));

    encoded[line * BLOCK_SIZE + i] = encode (
        convert (values[line * BLOCK_SIZE + i], border_weight_at (dst_group, position)), position);
  }
}

void
store_line (int dst_group, Tile band, int line)
{
  ivec2 first = band_pixel (dst_group, line, 0);
  uvec4 bits[VKF_MAX_VECTOR];

  UNROLL for (int i = 0; i < VKF_MAX_VECTOR; i++)
    bits[i] = i < BLOCK_SIZE ? encoded[line * BLOCK_SIZE + i] : uvec4 (0);
  UNROLL for (int i = 0; i < BLOCK_SIZE; i++) {
    ivec2 pixel = band_pixel (dst_group, line, i);

    if (is_staged (dst_group))
      stage_pixel (dst_group, pixel, bits[i]);
    else if (STORE_WORDS == 0 && is_inside (band, pixel))
      store_pixel (destination_image (), dst_group, clamped_position (band, pixel), bits[i]);
  }
  if (STORE_WORDS > 0)
    store_vector (dst_group, band.origin + first, BLOCK_SIZE, band.size.x - first.x, bits);
}

void
store_band (int dst_group, Tile band)
{
  if (is_staged (dst_group))
    barrier ();
  if (is_inside (band, band_pixel (dst_group, 0, 0))) {
    // Without a branch between the lines, their conversions overlap.
    UNROLL for (int line = 0; line < HORIZONTAL_LINES (dst_group); line++)
      encode_line (dst_group, band, line);
    UNROLL for (int line = 0; line < HORIZONTAL_LINES (dst_group); line++)
      if (is_inside (band, band_pixel (dst_group, line, 0)))
        store_line (dst_group, band, line);
  }
  if (is_staged (dst_group)) {
    barrier ();
    store_staged (destination_image (), dst_group, band);
  }
}

void
scale_plane_group (int dst_group)
{
  Tile tile = workgroup_tile (dst_group);

  [[dont_unroll]] for (int done = 0; done < TILE_HEIGHT_OF (dst_group);
       done += BAND_HEIGHT_OF (dst_group)) {
    Tile band = Tile (tile.origin + ivec2 (0, done),
        ivec2 (tile.size.x, min (tile.size.y - done, BAND_HEIGHT_OF (dst_group))));

    if (USES_PAIR (2 * dst_group))
      filter_group_pair (2 * dst_group, band);
    if (USES_PAIR (2 * dst_group + 1))
      filter_group_pair (2 * dst_group + 1, band);
    store_band (dst_group, band);
  }
}

void
main ()
{
  scale_plane_group (0);
  if (DST_HAS_CHROMA)
    scale_plane_group (1);
}
