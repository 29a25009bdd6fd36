// SPDX-License-Identifier: LGPL-2.1-or-later
// Winograd's minimal filtering F(4,3), which makes four adjacent outputs of a three-tap filter from
// six inputs with six multiplications instead of twelve. The inputs and the weights are each
// transformed to six points, and the points' products are transformed to the outputs.
//
// A Word is 32 bits: two float16 channels with HAS_FLOAT16, and otherwise one float32 channel.

#ifdef HAS_FLOAT16
#define Word f16vec2
#define to_word unpackFloat2x16
#define to_bits packFloat2x16
#else
#define Word float
#define to_word uintBitsToFloat
#define to_bits floatBitsToUint
#endif

const uint N_POINTS = VKF_WINOGRAD_POINTS, N_OUTPUTS = VKF_WINOGRAD_OUTPUTS;
const float A = VKF_WINOGRAD_A, B = VKF_WINOGRAD_B;

Word
multiply_add (float factor, Word x, Word y)
{
  return fma (Word (factor), x, y);
}

// Replaces six adjacent inputs by their points, in the order 0, A, -A, B, -B, infinity.
void
transform_inputs (inout Word d[N_POINTS])
{
  Word even_a = multiply_add (-B * B, d[2], d[4]), odd_a = multiply_add (-B * B, d[1], d[3]);
  Word even_b = multiply_add (-A * A, d[2], d[4]), odd_b = multiply_add (-A * A, d[1], d[3]);

  d[0] = multiply_add (A * A * B * B, d[0], multiply_add (-A * A - B * B, d[2], d[4]));
  d[5] = multiply_add (A * A * B * B, d[1], multiply_add (-A * A - B * B, d[3], d[5]));
  d[1] = multiply_add (A, odd_a, even_a);
  d[2] = multiply_add (-A, odd_a, even_a);
  d[3] = multiply_add (B, odd_b, even_b);
  d[4] = multiply_add (-B, odd_b, even_b);
}

// Selects among the bits, because NVIDIA's compiler selects each half of a pair on its own.
Word
by_parity (uint parity, Word if_even, Word if_odd)
{
  return to_word (parity == 0 ? to_bits (if_even) : to_bits (if_odd));
}

// Computes the outputs `parity` and `parity` + 2 from the sums of the points' products. `inner`
// holds the sums for A, -A, B and -B. `outer` is that for 0 if `parity` is 0, and else for
// infinity.
void
transform_sums (uint parity, Word inner[4], Word outer, out Word first, out Word second)
{
#define FACTOR(if_even, if_odd) by_parity (parity, Word (if_even), Word (if_odd))
  Word a = fma (FACTOR (1, -1), inner[1], inner[0]), b = fma (FACTOR (1, -1), inner[3], inner[2]);

  first = fma (FACTOR (1, A), a, fma (FACTOR (1, B), b, FACTOR (outer, 0)));
  second =
      fma (FACTOR (A * A, A * A * A), a, fma (FACTOR (B * B, B * B * B), b, FACTOR (0, outer)));
#undef FACTOR
}

// Turns results of transform_sums () into the convolution's sums. A float16 sum can overflow
// although the true result is small, so this checks the sums before an activation can make them
// finite again.
Lanes
scale_sums (VkfConvParams conv, Lanes sums, Lanes biases)
{
  check_finite (sums[0]);
  check_finite (sums[1]);
  return sums * conv.sum_scale + biases;
}
