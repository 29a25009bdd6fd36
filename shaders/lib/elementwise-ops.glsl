// SPDX-License-Identifier: LGPL-2.1-or-later
// Implements the ops of elementwise-ops.h, in forms that avoid inf / inf and inf * 0 for large x.
#include "elementwise-ops.h"

layout (constant_id = VKF_LAYER_SPEC_OP) const int OP = 0;

vec4
where_negative (vec4 x, vec4 then)
{
  return mix (x, then, lessThan (x, vec4 (0)));
}

// Unlike clamp (), this function propagates NaN.
vec4
clip (vec4 x, vec4 low, vec4 high)
{
  x = mix (x, low, lessThan (x, low));
  return mix (x, high, greaterThan (x, high));
}

vec4
sigmoid (vec4 x)
{
  return 1 / (1 + exp (min (-x, 80)));
}

vec4
safe_tanh (vec4 x)
{
  return tanh (clamp (x, -10, 10));
}

vec4
softplus (vec4 x)
{
  return max (x, 0) + log (1 + exp (-abs (x)));
}

// This is formula 7.1.26 of Abramowitz and Stegun, whose error is at most 1.5e-7.
vec4
erf (vec4 x)
{
  vec4 t = 1 / (1 + 0.3275911 * abs (x));
  vec4 series =
      0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429)));
  return sign (x) * (1 - t * series * exp (-x * x));
}

// Computes x to the power y, also where GLSL's pow () is undefined: x < 0, or x = 0 and y <= 0.
vec4
power (vec4 x, vec4 y)
{
  vec4 magnitude = mix (exp2 (y * log2 (abs (x))), vec4 (1), equal (y, vec4 (0)));
  vec4 parity = mix (vec4 (uintBitsToFloat (0x7fc00000)), 1 - 2 * mod (y, 2), equal (y, floor (y)));
  return mix (magnitude, parity * magnitude, lessThan (x, vec4 (0)));
}

// Vulkan bounds the error of sin () and cos () only from -pi to pi. 2 pi is subtracted in two
// parts, of which the first has so few bits that its product is exact.
vec4
reduce_angle (vec4 x)
{
  vec4 turns = round (x / 6.283185307);
  precise vec4 angle = x - turns * 6.28125 - turns * 0.0019353071796;
  return angle;
}

vec4
span_gate (vec4 x, vec4 y)
{
  return (x + y) * (sigmoid (x) - 0.5);
}

// The first clamp keeps the conversion defined. The second holds for NaN too.
ivec4
to_integers (vec4 x)
{
  const int limit = 1 << 30;
  return clamp (ivec4 (clamp (x, -limit, limit)), -limit, limit);
}

// Returns VKF_OP_QUOTIENT, VKF_OP_MOD or VKF_OP_FMOD. A division of floats is not exact enough.
vec4
divide_integers (vec4 x, vec4 y)
{
  ivec4 a = to_integers (x), b = to_integers (y);
  b += ivec4 (equal (b, ivec4 (0)));
  ivec4 quotient = a / b, remainder = a - quotient * b;

  if (OP == VKF_OP_MOD)
    remainder += b * ivec4 (lessThan (remainder * sign (b), ivec4 (0)));
  return vec4 (OP == VKF_OP_QUOTIENT ? quotient : remainder);
}

// `y` is the second operand of a binary op, or the parameter alpha of a unary op. CASE expands to
// `if`, because some drivers do not constant-fold a `switch` on a specialization constant.
vec4
apply_op (vec4 x, vec4 y, float beta)
{
#define CASE(name, result) \
  if (OP == VKF_OP_##name) \
  return result
  CASE (LEAKY, where_negative (x, x * y));
  CASE (CLIP, clip (x, y, vec4 (beta)));
  CASE (SIGMOID, sigmoid (x));
  CASE (SILU, x * sigmoid (x));
  CASE (SWISH, x * sigmoid (x * y));
  CASE (HARD_SIGMOID, clamp (x * y + beta, 0, 1));
  CASE (HARD_SWISH, x * clamp (x * y + beta, 0, 1));
  CASE (TANH, safe_tanh (x));
  CASE (ELU, beta * where_negative (x, y * (exp (min (x, 0)) - 1)));
  CASE (CELU, where_negative (x, y * (exp (min (x, 0) / y) - 1)));
  CASE (SOFTPLUS, softplus (x));
  CASE (SOFTSIGN, x / (1 + abs (x)));
  CASE (MISH, x * safe_tanh (softplus (x)));
  CASE (GELU, x / 2 * (1 + erf (x * inversesqrt (2.0))));
  CASE (GELU_TANH, x / 2 * (1 + safe_tanh (0.7978845608 * (x + 0.044715 * x * x * x))));
  CASE (ERF, erf (x));
  CASE (EXP, exp (x));
  CASE (LOG, log (x));
  CASE (SQRT, sqrt (x));
  CASE (ABS, abs (x));
  CASE (RECIPROCAL, 1 / x);
  CASE (FLOOR, floor (x));
  CASE (CEIL, ceil (x));
  CASE (TRUNCATE, trunc (x));
  CASE (SIN, sin (reduce_angle (x)));
  CASE (COS, cos (reduce_angle (x)));
  // This compares bits, since a driver may optimize isnan () away.
  CASE (IS_NAN, vec4 (greaterThan (floatBitsToUint (x) & 0x7fffffffu, uvec4 (0x7f800000u))));
  CASE (ADD, x + y);
  CASE (SUB, x - y);
  CASE (MUL, x * y);
  CASE (DIV, x / y);
  CASE (POW, power (x, y));
  CASE (MIN, min (x, y));
  CASE (MAX, max (x, y));
  CASE (PRELU, where_negative (x, x * y));
  CASE (KEEP_IF, mix (x, vec4 (0), equal (y, vec4 (0))));
  CASE (QUOTIENT, divide_integers (x, y));
  CASE (MOD, divide_integers (x, y));
  CASE (FMOD, divide_integers (x, y));
  CASE (EQUAL, vec4 (equal (x, y)));
  CASE (LESS, vec4 (lessThan (x, y)));
  CASE (GREATER, vec4 (greaterThan (x, y)));
  CASE (LESS_OR_EQUAL, vec4 (lessThanEqual (x, y)));
  CASE (GREATER_OR_EQUAL, vec4 (greaterThanEqual (x, y)));
  CASE (AND, vec4 (notEqual (x, vec4 (0))) * vec4 (notEqual (y, vec4 (0))));
  CASE (OR, vec4 (notEqual (abs (x) + abs (y), vec4 (0))));
  CASE (NOT_EQUAL, vec4 (notEqual (x, y)));
  CASE (SPAN_GATE, span_gate (x, y));
#undef CASE
  return x;
}

Lanes
apply_to_lanes (Lanes x, Lanes y, float beta)
{
  return Lanes (apply_op (x[0], y[0], beta), apply_op (x[1], y[1], beta));
}
