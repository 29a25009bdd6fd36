// SPDX-License-Identifier: LGPL-2.1-or-later
// Reads the taps (source samples and weights) of a block: adjacent outputs along one axis that are
// filtered together, so that each source sample is loaded once for all of them. interface.h
// describes the tables of blocks, and their patterns.

layout (binding = 1, std430) readonly restrict buffer Weights { vec4 block_weights[]; };

// If 1, a block is a single output, and the ordinary tables of taps.glsl are used.
layout (constant_id = VKF_N_VECTOR_SPECS) const int BLOCK_SIZE = 1;

struct Block {
  int first, count; // the source samples that are visited, including those of weight 0
  int last; // the highest source index that may be read
  Taps taps; // if BLOCK_SIZE is 1
  int weights; // otherwise, the index of the first weights in block_weights
  int common_weights; // the index in uniforms.common_weights, if `weights` is VKF_COMMON_WEIGHTS
};

// Returns the block that holds the output at `position`.
Block
find_block (int group_pair, int axis, int position)
{
  Block block;

  if (BLOCK_SIZE == 1) {
    block.taps = find_taps (0, group_pair, axis, position);
    block.first = block.taps.first;
    block.count = count_taps (block.taps);
    block.last = block.taps.table.last;
  } else {
    VkfAxisTable table = uniforms.axes[(VKF_BLOCK_AXES + group_pair) * 2 + axis];

    block.first = tables[table.offset + 2 * (position >> 2)];
    block.weights = tables[table.offset + 2 * (position >> 2) + 1];
    block.common_weights = (group_pair * 2 + axis) * VKF_MAX_PATTERN_SAMPLES;
    block.count = tables[table.offset - 1];
    block.last = table.last;
  }
  return block;
}

// Returns the weights of a sample, counted from Block.first, for each output.
vec4
load_weights (Block block, int tap)
{
  if (BLOCK_SIZE == 1)
    return vec4 (tap_weight (block.taps, tap));
  return block_weights[block.weights + tap * VKF_BLOCK_INTERLEAVE];
}

// Returns the outputs for which the pattern lets a sample have weight.
bvec4
outputs_with_weight (int pattern, int tap)
{
  return lessThan (
      uvec4 (tap - VKF_PATTERN_START (pattern, 0), tap - VKF_PATTERN_START (pattern, 1),
          tap - VKF_PATTERN_START (pattern, 2), tap - VKF_PATTERN_START (pattern, 3)),
      uvec4 (VKF_PATTERN_TAPS (pattern)));
}

// Returns the number of samples that a block with the pattern visits.
int
count_pattern_samples (int pattern)
{
  return VKF_PATTERN_TAPS (pattern) +
      max (max (VKF_PATTERN_START (pattern, 0), VKF_PATTERN_START (pattern, 1)),
          max (VKF_PATTERN_START (pattern, 2), VKF_PATTERN_START (pattern, 3)));
}
