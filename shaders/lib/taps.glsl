// SPDX-License-Identifier: LGPL-2.1-or-later
// Reads and sums taps, which are the source samples and weights of an output sample. interface.h
// describes the tables that hold them.
//
// A filter is summed as base + sum (weight * (sample - base)), where the base is one of the
// samples. A flat picture then stays exactly flat, although rounded weights do not sum to 1.

#define TAP_MODE(pair, axis) ((TAPS >> (8 * (pair) + 4 * (axis))) & 15)
#define USES_PAIR(pair) (TAP_MODE (pair, 0) != VKF_TAPS_UNUSED)
#define UNROLL_FACTOR(mode) (mode == VKF_TAPS_FORMULA ? 1 : mode)

layout (binding = 1, std430) readonly restrict buffer Params { VkfPackedWeightParams per_axis[]; };

VkfAxisTable
find_table (int orientation, int group_pair, int axis)
{
  VkfAxisTable table = uniforms.axes[(orientation * VKF_N_GROUP_PAIRS + group_pair) * 2 + axis];

  if (HAS (TABLES_PER_IMAGE))
    return per_axis[table.offset + IMAGE * table.stride].table;
  return table;
}

bool
image_is_unused ()
{
  return HAS (TABLES_PER_IMAGE) && find_table (0, USES_PAIR (0) ? 0 : 1, 0).stride == 0;
}

struct Taps {
  int mode; // a VKF_TAPS_*, or a tap count of 1 to 3
  VkfAxisTable table;
  int range_index;
  int first;
};

int
table_word (Taps taps, int row)
{
  return tables[taps.table.offset + row * taps.table.stride + taps.range_index];
}

Taps
find_taps (int orientation, int group_pair, int axis, int position)
{
  Taps taps;
  taps.mode = TAP_MODE (group_pair, axis);
  taps.table = find_table (orientation, group_pair, axis);
  taps.range_index =
      position * taps.table.range_spacing + (axis == 0 ? args.shift_x : args.shift_y);
  taps.first = taps.mode == VKF_TAPS_FORMULA
      ? taps.table.offset + taps.table.stride * taps.range_index
      : table_word (taps, VKF_ROW_FIRST);
  return taps;
}

// With VKF_TAPS_LOOP, the count is in the table, because a uniform must not bound a loop (see
// VkfUniforms), and a specialisation constant would need a pipeline for each scaling ratio.
int
count_taps (Taps taps)
{
  return taps.mode == VKF_TAPS_LOOP ? tables[taps.table.offset - 1] : UNROLL_FACTOR (taps.mode);
}

int
tap_index (Taps taps, int tap)
{
  if (UNROLL_FACTOR (taps.mode) == 1)
    return taps.first;
  return min (taps.first + tap, taps.table.last);
}

float
tap_weight (Taps taps, int tap)
{
  if (UNROLL_FACTOR (taps.mode) == 1)
    return 1.0;
  return intBitsToFloat (table_word (taps, VKF_ROW_WEIGHTS + tap));
}

int
count_iterations (Taps taps)
{
  return taps.mode == VKF_TAPS_LOOP ? count_taps (taps) >> 2 : 1;
}

// Returns the source index of the base. For integers, any tap will do. Floats of any magnitude use
// the tap with the largest weight, as a huge base of little weight would swamp all the differences.
int
base_index (Taps taps)
{
  if (SRC_IS_UNBOUNDED && UNROLL_FACTOR (taps.mode) > 1)
    return table_word (taps, VKF_ROW_HEAVIEST);
  return tap_index (taps, 0);
}

vec4
finite_base (vec4 base)
{
  return SRC_IS_UNBOUNDED ? mix (vec4 (0), base, lessThan (abs (base), vec4 (1e37))) : base;
}

// Skips a float tap of weight 0, because 0 times infinity would be NaN.
vec4
add_tap (vec4 sum, float weight, vec4 value, vec4 base)
{
  precise vec4 difference = value - base;
  return SRC_IS_UNBOUNDED && weight == 0.0 ? sum : fma (vec4 (weight), difference, sum);
}

// Returns the weight, along one axis, of the border colour that surrounds the picture. The taps of
// source plane group 0 (see constants.h) give it, or those of group 1 if `group` reads only chroma.
float
axis_border_weight (int group, int axis, int position)
{
  if (!HAS (BORDER))
    return 0.0;
  if (TAPS == 0)
    return 1.0;
  Taps taps = find_taps (0, USES_PAIR (2 * group) ? 2 * group : 2 * group + 1, axis, position);
  return intBitsToFloat (table_word (taps, VKF_ROW_BORDER));
}

float
combine_borders (float x, float y)
{
  return x == 1.0 || y == 1.0 ? 1.0 : x + y - x * y;
}

float
border_weight_at (int group, ivec2 position)
{
  return combine_borders (
      axis_border_weight (group, 0, position.x), axis_border_weight (group, 1, position.y));
}
