// SPDX-License-Identifier: LGPL-2.1-or-later
// Reads the tables that say which source samples, in what shares, make an output sample.
//
// A filter is summed as base + sum (weight * (sample - base)), the base being one of the samples,
// so that a flat picture stays exactly flat though rounded weights do not add up to exactly 1.

#define TAPS_ON(pair, direction) ((TAPS >> (8 * (pair) + 4 * (direction))) & 15)
#define USES_PAIR(pair) (TAPS_ON (pair, 0) != VKF_TAPS_UNUSED)
#define ROUND_TAPS(kind) (kind == VKF_TAPS_EVEN ? 1 : kind)

struct Taps {
  int kind;
  VkfAxis axis;
  int entry;
  int first;
};

int
table_word (Taps taps, int row)
{
  return tables[taps.axis.offset + row * taps.axis.entries + taps.entry];
}

Taps
find_taps (int variant, int pair, int direction, int position)
{
  Taps taps;
  taps.kind = TAPS_ON (pair, direction);
  taps.axis = uniforms.axes[(variant * VKF_N_PAIRS + pair) * 2 + direction];
  taps.entry = position * taps.axis.entry_spacing + (direction == 0 ? args.shift_x : args.shift_y);
  taps.first = taps.kind == VKF_TAPS_EVEN ? taps.axis.offset + taps.axis.entries * taps.entry
                                          : table_word (taps, VKF_ROW_FIRST);
  return taps;
}

// This bounds loops, so it is no uniform; and no constant, so that ratios share a pipeline.
int
count_taps (Taps taps)
{
  return taps.kind == VKF_TAPS_ROUNDS ? tables[taps.axis.offset - 1] : ROUND_TAPS (taps.kind);
}

int
count_rounds (Taps taps)
{
  return taps.kind == VKF_TAPS_ROUNDS ? count_taps (taps) >> 2 : 1;
}

int
tap_index (Taps taps, int tap)
{
  if (ROUND_TAPS (taps.kind) == 1)
    return taps.first;
  return min (taps.first + tap, taps.axis.last);
}

float
tap_weight (Taps taps, int tap)
{
  if (ROUND_TAPS (taps.kind) == 1)
    return 1.0;
  return intBitsToFloat (table_word (taps, VKF_ROW_WEIGHTS + tap));
}

// Any integer serves as the base. A float of little weight could be huge, and swamp the others.
int
base_index (Taps taps)
{
  if (SRC_IS_FLOAT && ROUND_TAPS (taps.kind) > 1)
    return table_word (taps, VKF_ROW_HEAVIEST);
  return tap_index (taps, 0);
}

// Whether the tap is known to be the base itself, and so adds nothing
bool
is_base (Taps taps, int tap_in_round)
{
  return !SRC_IS_FLOAT && taps.kind != VKF_TAPS_ROUNDS && tap_in_round == 0;
}

vec4
finite_base (vec4 base)
{
  return SRC_IS_FLOAT ? mix (vec4 (0), base, lessThan (abs (base), vec4 (1e37))) : base;
}

// A short sum may as well start from the base. A long one would lose its small terms to it.
vec4
start_sum (Taps taps, vec4 base)
{
  return taps.kind == VKF_TAPS_ROUNDS ? vec4 (0) : base;
}

vec4
finish_sum (Taps taps, vec4 sum, vec4 base)
{
  return taps.kind == VKF_TAPS_ROUNDS ? base + sum : sum;
}

// A tap without weight must not turn an infinity into NaN.
vec4
add_tap (vec4 sum, float weight, vec4 value, vec4 base)
{
  precise vec4 difference = value - base;
  return SRC_IS_FLOAT && weight == 0.0 ? sum : fma (vec4 (weight), difference, sum);
}

// The share of the constant border in an output sample, judged by the finest source grid it uses
float
border_share (int grid, ivec2 position)
{
  if (!HAS (BORDER))
    return 0.0;
  int pair = USES_PAIR (2 * grid) ? 2 * grid : 2 * grid + 1;
  float x = intBitsToFloat (table_word (find_taps (0, pair, 0, position.x), VKF_ROW_OUTSIDE));
  float y = intBitsToFloat (table_word (find_taps (0, pair, 1, position.y), VKF_ROW_OUTSIDE));
  return x == 1.0 || y == 1.0 ? 1.0 : x + y - x * y;
}
