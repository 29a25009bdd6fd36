#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// One stage of ArgMax, ArgMin or TopK, which rank the channels of each pixel of the first input.
// The candidates are the channel indices in the second input, or in the first stage all channels.
// The output has the indices that remain candidates.
#include "layer.glsl"

layout (constant_id = VKF_LAYER_SPEC_OP) const int OP = 0;

layout (buffer_reference, std430, buffer_reference_align = 16) readonly buffer Params {
  VkfRankingParams params;
};

struct Candidate {
  uint index, key; // the candidate with the larger key ranks first
};

// Maps floats to integers of the same order, with -0 equal to 0, and NaN above infinity. It works
// on the bits, since a driver may assume that no operand of a comparison is NaN.
uint
to_key (float value)
{
  uint bits = floatBitsToUint (value), magnitude = bits & 0x7fffffffu;

  if (magnitude > 0x7f800000u)
    return 0xffffffffu;
  return bits == magnitude ? 0x80000000u + magnitude : 0x80000000u - magnitude;
}

Candidate
load_candidate (VkfRankingParams params, uint n, uint pixel)
{
  uint index = params.is_first_stage != 0
      ? n
      : uint (load_channel (OTHER (0), OTHER_FORMAT, args.other_extents[0], n, pixel));
  index = min (index, uint (args.src_extent.channels - 1));

  uint key = to_key (load_channel (SRC, SRC_FORMAT, args.src_extent, index, pixel));
  return Candidate (index, params.takes_smallest != 0 ? ~key : key);
}

// Returns the best candidate of run `n`.
uint
select_best (VkfRankingParams params, uint n, uint pixel)
{
  uint first = n * params.run_length, end = min (first + params.run_length, params.n_candidates);
  Candidate best = load_candidate (params, first, pixel);

  for (uint i = first + 1; i < end; i++) {
    Candidate next = load_candidate (params, i, pixel);

    if (next.key > best.key || (next.key == best.key && params.prefers_last != 0))
      best = next;
  }
  return best.index;
}

// Returns element `n` of the output, in which each run is the start of a stable merge of two sorted
// runs. A binary search finds how many elements before it come from the left run (the merge path).
uint
merge_runs (VkfRankingParams params, uint n, uint pixel)
{
  uint place = n % params.merged_length, left = n / params.merged_length * 2 * params.run_length;
  uint right = min (left + params.run_length, params.n_candidates);
  uint end = min (right + params.run_length, params.n_candidates);
  uint low = place - min (place, end - right), high = min (place, right - left);

  while (low < high) {
    uint middle = (low + high) / 2;

    if (load_candidate (params, left + middle, pixel).key >=
        load_candidate (params, right + place - middle - 1, pixel).key)
      low = middle + 1;
    else
      high = middle;
  }

  uint next_left = left + low, next_right = right + place - low;
  Candidate a = load_candidate (params, min (next_left, end - 1), pixel);
  Candidate b = load_candidate (params, min (next_right, end - 1), pixel);
  return next_left < right && (next_right >= end || a.key >= b.key) ? a.index : b.index;
}

void
main ()
{
  uvec3 position = get_position (args.dst_extent);
  if (position.z >= count_planes (args.dst_extent))
    return;

  VkfRankingParams params = Params (args.params).params;
  uint pixel = index_of (args.dst_extent, 0, position.xy), first = position.z * VKF_LANES;
  Lanes lanes = splat (0);

  for (uint lane = 0; lane < min (args.dst_extent.channels - first, VKF_LANES); lane++) {
    uint index = OP == VKF_RANKING_MERGE ? merge_runs (params, first + lane, pixel)
                                         : select_best (params, first + lane, pixel);

    // Constant subscripts keep `lanes` in registers.
    UNROLL (i, VKF_LANES)
      LANE (lanes, i) = i == lane ? float (index) : LANE (lanes, i);
  }
  store_lanes (position.z, position.xy, lanes);
}
