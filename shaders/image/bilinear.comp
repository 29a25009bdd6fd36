#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Scales 8- and 16-bit input with up to two taps (source samples) per axis. A workgroup writes one
// rectangle, its tile. Each invocation writes adjacent pixels in several rows, so it looks up its
// horizontal taps once and uses vector stores. Unless UPSCALES is set or alpha varies, the result
// is bit-identical to that of separable.comp. constants.h defines plane groups and group pairs.
#include "image.glsl"
#include "vector-store.glsl"

// The size of the rectangle that one invocation writes, in plane group 0
layout (constant_id = VKF_N_VECTOR_SPECS) const int ITEM_WIDTH = 1;
layout (constant_id = VKF_N_VECTOR_SPECS + 1) const int ITEM_HEIGHT = 1;
// The number of rows that are loaded before the first is stored, so that their loads overlap
layout (constant_id = VKF_N_VECTOR_SPECS + 2) const int ROWS_IN_FLIGHT = 1;
// Set if, for each group pair, the output rows advance by 0 or 1 source rows
layout (constant_id = VKF_N_VECTOR_SPECS + 3) const bool UPSCALES = false;

#define MAX_ROWS_IN_FLIGHT 4

// The arrays are globals, indexed by the pixel's position in the item. Mesa's RADV can crash on a
// partly assigned array that is passed to a function.

// The part of the workgroup's tile that one invocation writes
struct WorkItem {
  Tile tile;
  ivec2 corner; // relative to the tile
  int width, rows;
  float border_weights[VKF_MAX_VECTOR]; // the border colour's weight in each column
} item;

// The two source columns of an output pixel
struct Columns {
  int x[2]; // left and right
  float weight; // the weight of the right column
  vec4 tops[2], bottoms[2]; // left and right samples, plus LOAD_BIAS (see premultiply.glsl)
} columns[2][VKF_MAX_VECTOR]; // for each source plane group

// The unconverted samples of the current row
vec4 values[VKF_MAX_VECTOR];
uvec4 encoded[MAX_ROWS_IN_FLIGHT][VKF_MAX_VECTOR];

ivec2
item_position (int n, int row)
{
  return clamped_position (item.tile, item.corner + ivec2 (n, row));
}

void
find_columns (int group_pair)
{
  UNROLL for (int n = 0; n < (USES_PAIR (group_pair) ? item.width : 0); n++) {
    Taps x = find_taps (0, group_pair, 0, item_position (n, 0).x);
    columns[group_pair & 1][n].x[0] = tap_index (x, 0);
    columns[group_pair & 1][n].x[1] = tap_index (x, 1);
    columns[group_pair & 1][n].weight = tap_weight (x, 1);
  }
}

int
count_sides (int group_pair)
{
  return TAP_MODE (group_pair, 0) > 1 ? 2 : 1;
}

bool
loads_pixel_as_word (int src_group)
{
  return src_group == 0 && SRC_TYPE == VKF_TYPE_U8 && SRC_PIXEL_STRIDE == 4;
}

// Like load_pixel (), but leaves a 4-byte pixel packed: unpacking would stall until the load ends.
uvec4
load_packed (int src_group, ivec2 position)
{
  Image image = source_image ();

  if (loads_pixel_as_word (src_group))
    return uvec4 (
        load_word (image.address, image.offset[0] + position.y * image.stride[0] + 4 * position.x));
  uvec4 bits = load_pixel (image, src_group, position);
#ifdef PREMULTIPLY
  if (src_group == 1)
    bits.a = floatBitsToUint (load_chroma_alpha (image, position));
#endif
  return bits;
}

vec4
unpack_biased (int src_group, uvec4 bits)
{
  vec4 biased =
      biased_values (loads_pixel_as_word (src_group) ? bits.xxxx >> (8 * SRC_POSITIONS) : bits);

#ifdef PREMULTIPLY
  biased = join_biased (src_group, biased, uintBitsToFloat (bits.a));
#endif
  return biased;
}

// Interpolates from `first` to `second`. `bias` has been added to both, but not to the result.
// `one` must be 1.
vec4
interpolate (vec4 first, vec4 second, float weight, float bias, float one)
{
  precise vec4 base = first - bias;
  precise vec4 difference = fma (first, vec4 (-one), second);
  vec4 result = fma (vec4 (weight), difference, base);

#ifdef PREMULTIPLY
  precise float second_alpha = second.a - bias;
  result.rgb = fma (vec4 (color_weight (weight, second_alpha, result.a)), difference, base).rgb;
  result.rgb = first.a != second.a ? snap_to_integers (result.rgb) : result.rgb;
#endif
  return result;
}

vec4
interpolate (vec4 first, vec4 second, float weight, float bias)
{
  return interpolate (first, second, weight, bias, 1.0);
}

// Moves the bottom samples to `tops`, and loads the source row `row` into `bottoms`.
void
load_row (int group_pair, int row)
{
  int src_group = group_pair & 1;

  UNROLL for (int n = 0; n < item.width; n++) {
    UNROLL for (int side = 0; side < count_sides (group_pair); side++) {
      columns[src_group][n].tops[side] = columns[src_group][n].bottoms[side];
      columns[src_group][n].bottoms[side] = unpack_biased (
          src_group, load_packed (src_group, ivec2 (columns[src_group][n].x[side], row)));
    }
  }
}

vec4
blend_rows (int group_pair, float weight, int n, int side)
{
  vec4 bottom = columns[group_pair & 1][n].bottoms[side];

  if (TAP_MODE (group_pair, 1) > 1)
    return interpolate (columns[group_pair & 1][n].tops[side], bottom, weight, LOAD_BIAS);
  precise vec4 only = bottom - LOAD_BIAS;
  return only;
}

// Interpolates one row, and sets those components of `values` that the source plane group holds.
void
blend (int group_pair, Taps y)
{
  float weight = tap_weight (y, 1);

  UNROLL for (int n = 0; n < item.width; n++) {
    vec4 value = blend_rows (group_pair, weight, n, 0);
    if (TAP_MODE (group_pair, 0) > 1)
      value = interpolate (
          value, blend_rows (group_pair, weight, n, 1), columns[group_pair & 1][n].weight, 0.0);
    values[n] = mix (values[n], value, WRITE_MASK (group_pair));
  }
}

void
filter_row (int group_pair, int row)
{
  if (!USES_PAIR (group_pair))
    return;
  Taps y = find_taps (0, group_pair, 1, item_position (0, row).y);

  load_row (group_pair, tap_index (y, 0));
  if (y.mode > 1)
    load_row (group_pair, tap_index (y, 1));
  blend (group_pair, y);
}

void
clear_values ()
{
  UNROLL for (int n = 0; n < item.width; n++)
    values[n] = vec4 (0);
}

// Converts `values` into encoded[slot].
void
encode_row (int dst_group, int row, int slot)
{
  float border_weight = axis_border_weight (dst_group, 1, item_position (0, row).y);

  UNROLL for (int n = 0; n < VKF_MAX_VECTOR; n++) {
    encoded[slot][n] = uvec4 (0);
    if (n < item.width)
      encoded[slot][n] = encode (
          convert (values[n], combine_borders (item.border_weights[n], border_weight)),
          item_position (n, row));
  }
}

void
store_row (int dst_group, int row, int slot)
{
  store_vector (dst_group, item.tile.origin + item.corner + ivec2 (0, row), item.width,
      item.tile.size.x - item.corner.x, encoded[slot]);
}

// Uses do-while, because lavapipe would run one more iteration of a for loop with all lanes masked.
void
scale_rows (int dst_group)
{
  int in_flight = min (ROWS_IN_FLIGHT, ITEM_HEIGHT >> SUBSAMPLING_Y (dst_group)), done = 0;

  find_columns (2 * dst_group);
  find_columns (2 * dst_group + 1);
  do {
    UNROLL for (int row = 0; row < in_flight; row++) {
      clear_values ();
      filter_row (2 * dst_group, done + row);
      filter_row (2 * dst_group + 1, done + row);
      encode_row (dst_group, done + row, row);
    }
    UNROLL for (int row = 0; row < in_flight; row++)
      if (row == 0 || done + row < item.rows)
        store_row (dst_group, done + row, row);
    done += in_flight;
  } while (done < item.rows);
}

// ---- Upscaling ----

// The two horizontally filtered source rows that the current output row lies between
struct SourceRows {
  Taps y; // of the next output row
  float weight; // of its second tap
  int top; // the source row in `tops`
  vec4 tops[VKF_MAX_VECTOR], bottoms[VKF_MAX_VECTOR];
} source_rows[2]; // for each source plane group

// The left and right samples of a source row, as load_packed () returns them. There is a slot for
// each source plane group, and one for the very first row, so that its loads overlap the second's.
uvec4 loaded[3][VKF_MAX_VECTOR][2];
#define FIRST_ROW_SLOT 2

void
load_sides (int group_pair, int row, int slot)
{
  int src_group = group_pair & 1;

  UNROLL for (int n = 0; n < item.width; n++)
    UNROLL for (int side = 0; side < count_sides (group_pair); side++)
      loaded[slot][n][side] = load_packed (src_group, ivec2 (columns[src_group][n].x[side], row));
}

// Moves `bottoms` to `tops`, and filters the loaded samples into `bottoms`.
void
filter_sides (int group_pair, int slot)
{
  int src_group = group_pair & 1;

  UNROLL for (int n = 0; n < item.width; n++) {
    source_rows[src_group].tops[n] = source_rows[src_group].bottoms[n];
    source_rows[src_group].bottoms[n] = interpolate (
        unpack_biased (src_group, loaded[slot][n][0]),
        unpack_biased (src_group, loaded[slot][n][count_sides (group_pair) - 1]),
        columns[src_group][n].weight, LOAD_BIAS);
  }
}

void
find_vertical_taps (int group_pair, int row)
{
  Taps y = find_taps (0, group_pair, 1, item_position (0, row).y);

  source_rows[group_pair & 1].y = y;
  source_rows[group_pair & 1].weight = tap_weight (y, 1);
}

bool
needs_next_row (int group_pair)
{
  bool has_moved = source_rows[group_pair & 1].y.first != source_rows[group_pair & 1].top;

  return USES_PAIR (group_pair) && has_moved;
}

void
begin_rows (int group_pair)
{
  if (!USES_PAIR (group_pair))
    return;
  find_vertical_taps (group_pair, 0);
  source_rows[group_pair & 1].top = -1;
  find_columns (group_pair);
  load_sides (group_pair, source_rows[group_pair & 1].y.first, FIRST_ROW_SLOT);
  load_sides (group_pair, tap_index (source_rows[group_pair & 1].y, 1), group_pair & 1);
  filter_sides (group_pair, FIRST_ROW_SLOT);
}

// Moves on by one source row, unless only the plane group's other group pair needs that.
void
advance_rows (int group_pair)
{
  if (!USES_PAIR (group_pair) || (USES_PAIR ((group_pair ^ 1)) && !needs_next_row (group_pair)))
    return;
  source_rows[group_pair & 1].top = source_rows[group_pair & 1].y.first;
  filter_sides (group_pair, group_pair & 1);
  load_sides (group_pair, tap_index (source_rows[group_pair & 1].y, 2), group_pair & 1);
}

// Sets the group pair's components of `values`, and prefetches the taps of the next output row.
void
interpolate_rows (int group_pair, int row)
{
  if (!USES_PAIR (group_pair))
    return;
  int src_group = group_pair & 1;
  float weight = source_rows[src_group].weight;
  // A weight is never NaN, so this is 1. With a constant, NVIDIA's compiler would keep
  // bottoms - tops in registers from row to row, and spill others.
  float one = floatBitsToInt (weight) != -1 ? 1.0 : 0.0;

  find_vertical_taps (group_pair, row + 1);
  UNROLL for (int n = 0; n < item.width; n++)
    values[n] = mix (values[n],
        interpolate (
            source_rows[src_group].tops[n], source_rows[src_group].bottoms[n], weight, 0.0, one),
        WRITE_MASK (group_pair));
}

// Loads and horizontally filters each source row only once, and reuses it for several output rows.
void
upscale_rows (int dst_group)
{
  int first = 2 * dst_group, second = first + 1, row = 0;

  begin_rows (first);
  begin_rows (second);
  do {
    bool first_moves, second_moves;

    advance_rows (first);
    advance_rows (second);
    do {
      clear_values ();
      interpolate_rows (first, row);
      interpolate_rows (second, row);
      encode_row (dst_group, row, 0);
      store_row (dst_group, row++, 0);
      first_moves = needs_next_row (first);
      second_moves = needs_next_row (second);
    } while (row < item.rows && !first_moves && !second_moves);
  } while (row < item.rows);
}

void
scale_plane_group (int dst_group)
{
  uint items_per_row = TILE_WIDTH / ITEM_WIDTH;
  int rows = ITEM_HEIGHT >> SUBSAMPLING_Y (dst_group);

  item.tile = workgroup_tile (dst_group);
  item.width = ITEM_WIDTH >> SUBSAMPLING_X (dst_group);
  item.corner =
      ivec2 (uint (THREAD) % items_per_row * item.width, uint (THREAD) / items_per_row * rows);
  item.rows = min (rows, item.tile.size.y - item.corner.y);
  if (!is_inside (item.tile, item.corner))
    return;
  UNROLL for (int n = 0; n < item.width; n++)
    item.border_weights[n] = axis_border_weight (dst_group, 0, item_position (n, 0).x);
  if (UPSCALES)
    upscale_rows (dst_group);
  else
    scale_rows (dst_group);
}

void
main ()
{
  scale_plane_group (0);
  if (DST_HAS_CHROMA)
    scale_plane_group (1);
}
