// SPDX-License-Identifier: LGPL-2.1-or-later
// Defines separable.comp's filter_block () for the type Lines, which needs load_tap () and
// bias_of (). LOAD_PADDED () must be like load_tap (), for a tap that may be padding beyond
// Block.last.
//
// Each line is summed as differences from a base (see taps.glsl). A line whose alpha varies is
// premultiplied instead, and has no base. The unrolled filter for common weights adds the same
// terms in the same order as the loop for other weights, so both give the same result.

#ifndef FILTER_BLOCK_STATE
#define FILTER_BLOCK_STATE

vec4 bases[MAX_LINES]; // with bias_of ()
bool premultiplies[MAX_LINES];

// An unbounded source has blocks only if it is finite linear light. It then gets no base: a bright
// base would leave a rounding error in the block's black outputs, which the gamma would amplify.
const bool HAS_BASE = (SRC_IS_UNBOUNDED ? BLOCK_SIZE : 1) == 1;
#ifdef PREMULTIPLY
const bool SKIPS_FIRST_TAP = false;
#else
const bool SKIPS_FIRST_TAP = !SRC_IS_UNBOUNDED; // it is the base, and so adds nothing
#endif

#ifdef PREMULTIPLY
vec4 first_samples[MAX_LINES];
uint alpha_differences[MAX_LINES]; // nonzero once a sample's alpha has differed from the first's

void
begin_alpha_scan (int n, vec4 value)
{
  first_samples[n] = value;
  alpha_differences[n] = 0;
}

void
scan_alpha (int n, vec4 value)
{
  alpha_differences[n] |= alpha_difference (value, first_samples[n]);
}

bool
has_varying_alpha (int n_lines)
{
  uint differences = 0;

  UNROLL for (int n = 0; n < n_lines; n++)
    differences |= alpha_differences[n];
  return differences != 0;
}
#endif

// Adds a sample to the outputs of line `n` that `outputs` selects.
void
add_sample (int n, vec4 value, vec4 weights, bvec4 outputs)
{
  precise vec4 term = value - bases[n];

#ifdef PREMULTIPLY
  term.rgb *= premultiplies[n] ? term.a + ALPHA_EPSILON : 1.0;
#endif
  // A weight of 0 is skipped for unbounded floats, because 0 times infinity would be NaN.
  UNROLL for (int i = 0; i < BLOCK_SIZE; i++)
    if (outputs[i] && (!SRC_IS_UNBOUNDED || BLOCK_SIZE > 1 || weights[i] != 0.0))
      sums[n * BLOCK_SIZE + i] = fma (vec4 (weights[i]), term, sums[n * BLOCK_SIZE + i]);
}

// A single output with many taps adds its base last, which reduces rounding error.
bool
adds_base_last (Block block)
{
  return BLOCK_SIZE == 1 && block.taps.mode == VKF_TAPS_LOOP;
}

#endif

void
begin_sums (Lines lines, int n_lines, Block block, bool may_premultiply)
{
  UNROLL for (int n = 0; n < n_lines; n++) {
    int index = BLOCK_SIZE == 1 ? base_index (block.taps) : block.first;

    bases[n] = HAS_BASE ? finite_base (load_tap (lines, n, index, 0)) : vec4 (0);
#ifdef PREMULTIPLY
    premultiplies[n] = may_premultiply && alpha_differences[n] != 0;
    bases[n] = premultiplies[n] ? bias_of (lines) : bases[n];
#endif
    precise vec4 base = bases[n] - bias_of (lines);
    UNROLL for (int i = 0; i < BLOCK_SIZE; i++)
      sums[n * BLOCK_SIZE + i] = adds_base_last (block) ? vec4 (0) : base;
  }
}

void
add_tap_of_table (Lines lines, int n_lines, Block block, int done, int k)
{
  vec4 weights = load_weights (block, done + k);

  UNROLL for (int n = 0; n < n_lines; n++) {
    vec4 value = LOAD_PADDED (n, block.first + done, k);

#ifdef PREMULTIPLY
    scan_alpha (n, value);
#endif
    add_sample (n, value, weights, bvec4 (true));
  }
}

void
sum_taps_of_table (Lines lines, int n_lines, Block block, bool may_premultiply)
{
  // The taps after the first `lead` come in whole iterations of the loop.
  int lead = BLOCK_SIZE > 1 ? 1 : block.taps.mode == VKF_TAPS_LOOP ? 0 : block.taps.mode;

  begin_sums (lines, n_lines, block, may_premultiply);
  UNROLL for (int k = 0; k < lead; k++)
    if (k > 0 || !SKIPS_FIRST_TAP)
      add_tap_of_table (lines, n_lines, block, 0, k);
  for (int done = lead; done < block.count; done += VKF_BLOCK_UNROLL)
    UNROLL for (int k = 0; k < VKF_BLOCK_UNROLL; k++)
      add_tap_of_table (lines, n_lines, block, done, k);
}

// Alpha is mostly uniform, so the lines are first summed without premultiplying, which also scans
// their alpha. If two samples show beforehand that it varies in every line, that sum is skipped.
void
sum_with_table (Lines lines, int n_lines, Block block)
{
#ifdef PREMULTIPLY
  bool varies_in_all = true;

  UNROLL for (int n = 0; n < n_lines; n++) {
    begin_alpha_scan (n, load_tap (lines, n, block.first, 0));
    scan_alpha (n, LOAD_PADDED (n, block.first + block.count - 1, 0));
    varies_in_all = varies_in_all && alpha_differences[n] != 0;
  }
  if (!varies_in_all)
    sum_taps_of_table (lines, n_lines, block, false);
  if (has_varying_alpha (n_lines))
    sum_taps_of_table (lines, n_lines, block, true);
#else
  sum_taps_of_table (lines, n_lines, block, false);
#endif
}

void
sum_with_pattern (Lines lines, int n_lines, Block block, int pattern)
{
  int count = count_pattern_samples (pattern);

#ifdef PREMULTIPLY
  UNROLL for (int n = 0; n < n_lines; n++) {
    begin_alpha_scan (n, load_tap (lines, n, block.first, 0));
    UNROLL for (int k = 1; k < count; k++)
      scan_alpha (n, load_tap (lines, n, block.first, k));
  }
#endif
  begin_sums (lines, n_lines, block, true);
  UNROLL for (int k = 0; k < count; k++) {
    if (k > 0 || !SKIPS_FIRST_TAP)
      UNROLL for (int n = 0; n < n_lines; n++)
        add_sample (n, load_tap (lines, n, block.first, k),
            uniforms.common_weights[block.common_weights + k], outputs_with_weight (pattern, k));
  }
}

// Computes `sums`. `n_lines` and `pattern` must be constants.
void
filter_block (Lines lines, int n_lines, Block block, int pattern)
{
  if (BLOCK_SIZE > 1 && pattern != 0 && block.weights == VKF_COMMON_WEIGHTS)
    sum_with_pattern (lines, n_lines, block, pattern);
  else
    sum_with_table (lines, n_lines, block);

  UNROLL for (int i = 0; i < n_lines * BLOCK_SIZE; i++) {
    precise vec4 base = bases[i / BLOCK_SIZE] - bias_of (lines);

    if (adds_base_last (block))
      sums[i] += base;
#ifdef PREMULTIPLY
    if (premultiplies[i / BLOCK_SIZE])
      sums[i] = divide_by_alpha (vec4 (sums[i].rgb, sums[i].a + ALPHA_EPSILON));
#endif
  }
}

#undef Lines
#undef LOAD_PADDED
