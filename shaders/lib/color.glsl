// SPDX-License-Identifier: LGPL-2.1-or-later
// From the numbers that the source stores to those of the destination, before rounding.

#define COLOR uniforms.color

const float PQ_M1 = 2610.0 / 16384.0, PQ_M2 = 2523.0 / 32.0;
const float PQ_C1 = 107.0 / 128.0, PQ_C2 = 2413.0 / 128.0, PQ_C3 = 2392.0 / 128.0;
const float HLG_A = 0.17883277, HLG_B = 0.28466892, HLG_C = 0.55991073;

// pow () is undefined at 0.
vec3
power (vec3 x, float exponent)
{
  return mix (pow (x, vec3 (exponent)), vec3 (0), lessThanEqual (x, vec3 (0)));
}

vec3
to_linear (vec3 encoded)
{
  vec3 v = abs (encoded);
  if (CURVE == VKF_CURVE_PQ) {
    v = power (min (v, 1.5), 1.0 / PQ_M2);
    v = power ((v - PQ_C1) / (PQ_C2 - PQ_C3 * v), 1.0 / PQ_M1);
  } else if (CURVE == VKF_CURVE_HLG) {
    v = mix ((exp ((v - HLG_C) / HLG_A) + HLG_B) / 12.0, v * v / 3.0, lessThan (v, vec3 (0.5)));
  } else if (CURVE == VKF_CURVE_LOG) {
    v = exp2 ((v - 1.0) * COLOR.curve_power);
  } else {
    v = mix (power ((v + COLOR.curve_offset) / (1.0 + COLOR.curve_offset), COLOR.curve_power),
        v / COLOR.curve_slope, lessThan (v, vec3 (COLOR.curve_encoded_knee)));
  }
  return sign (encoded) * v;
}

vec3
from_linear (vec3 linear)
{
  vec3 v = abs (linear);
  if (CURVE == VKF_CURVE_PQ) {
    v = power (v, PQ_M1);
    v = power ((PQ_C1 + PQ_C2 * v) / (1.0 + PQ_C3 * v), PQ_M2);
  } else if (CURVE == VKF_CURVE_HLG) {
    v = mix (
        HLG_A * log (12.0 * v - HLG_B) + HLG_C, sqrt (3.0 * v), lessThan (v, vec3 (1.0 / 12.0)));
  } else if (CURVE == VKF_CURVE_LOG) {
    v = max (1.0 + log2 (max (v, 1e-9)) / COLOR.curve_power, 0.0);
  } else {
    v = mix ((1.0 + COLOR.curve_offset) * power (v, 1.0 / COLOR.curve_power) - COLOR.curve_offset,
        v * COLOR.curve_slope, lessThan (v, vec3 (COLOR.curve_linear_knee)));
  }
  return sign (linear) * v;
}

vec4
to_filter_space (vec4 v, bool linear, bool premultiplied)
{
  if (linear)
    v.rgb = to_linear (v.rgb);
  if (premultiplied)
    v.rgb *= v.a;
  return v;
}

vec4
mix_border (vec4 v, vec4 border, float share)
{
  return share == 0.0 ? v : share == 1.0 ? border : v + share * (border - v);
}

#define SRC_IN_FILTER_SPACE (RUNS (FROM_LINEAR) || RUNS (UNPREMULTIPLY))

vec4
from_filter_space (vec4 v, float border_share)
{
  if (HAS (BORDER)) {
    vec4 border = to_filter_space (COLOR.border_rgba, RUNS (FROM_LINEAR), RUNS (UNPREMULTIPLY));
    v = mix_border (v, border, border_share);
  }
  if (RUNS (UNPREMULTIPLY))
    v.rgb = v.a > 1e-6 ? v.rgb / v.a : vec3 (0);
  if (RUNS (FROM_LINEAR))
    v.rgb = from_linear (v.rgb);
  return v;
}

// `precise` keeps multiplications and additions apart, so that tensors are alike on every device.
vec4
convert (vec4 numbers, float border_share)
{
  vec4 v = numbers;
  if (RUNS (RESCALE)) {
    precise vec4 real = (v - COLOR.in_offset) * COLOR.in_scale;
    if (RUNS (DENORMALIZE))
      real = real * COLOR.in_std + COLOR.in_mean;
    v = SRC_IN_FILTER_SPACE ? from_filter_space (real, border_share) : real;
    if (RUNS (MATRIX))
      v.rgb = v.rgb * mat3 (COLOR.matrix[0].rgb, COLOR.matrix[1].rgb, COLOR.matrix[2].rgb);
    if (RUNS (CLAMP))
      v.rgb = clamp (v.rgb, 0.0, 1.0);
    v = to_filter_space (v, RUNS (TO_LINEAR), RUNS (PREMULTIPLY));
    precise vec4 stored = (v - COLOR.out_mean) * COLOR.out_inverse_std;
    if (!DST_IS_FLOAT)
      stored = stored * COLOR.out_scale + COLOR.out_offset;
    v = stored;
  }
  if (SRC_COUNT < 4)
    v.a = COLOR.opaque;
  if (HAS (BORDER))
    v = mix_border (
        v, COLOR.border, SRC_IN_FILTER_SPACE && border_share != 1.0 ? 0.0 : border_share);
  return v;
}
