// SPDX-License-Identifier: LGPL-2.1-or-later
// Premultiplied filtering: colour = sum (weight * alpha * colour) / sum (weight * alpha). The sums
// run over the taps, which are the source samples that an output sample is made from.
//
// The filter of each axis reads and returns straight (not premultiplied) alpha. A kernel weights
// colour by alpha only where the samples that it has loaded differ in alpha. So areas of uniform
// alpha are bit-identical to the result without PREMULTIPLY. constants.h defines plane groups and
// group pairs.
//
// The kernels are compiled with and without PREMULTIPLY. With a specialisation constant instead,
// drivers would take up to twice as long to compile every pipeline, even for formats without alpha.

#ifndef PREMULTIPLY

#define SHARED_PIXEL_STRIDE_OF(group) SRC_PIXEL_STRIDE_OF (group)
#define SHARED_PLANES_OF(group) (SRC_PIXEL_STRIDE_OF (group) == 1 ? SRC_COMPONENTS_OF (group) : 1)
#define SHARED_COMPONENTS_OF(group) SRC_COMPONENTS_OF (group)
#define SHARED_POSITION(component) SRC_POSITIONS[component]
#define LOAD_BIAS VALUE_BIAS
#define WRITE_MASK(pair) src_component_mask ((pair) & 1)

#else

// The layout of a source row in shared memory. Each sample needs its alpha, so every format is
// expanded to pixels of R,G,B,A or Y,U,V,A. `group` is a plane group (see constants.h).
#define SHARED_PIXEL_STRIDE_OF(group) 4
#define SHARED_PLANES_OF(group) 1
#define SHARED_COMPONENTS_OF(group) (group == 1 ? 3 : SRC_COMPONENTS)
#define SHARED_POSITION(component) (component)
// The offset that bilinear.comp and separable.comp add to each loaded value (see
// biased_values () in load.glsl). It is 0 if chroma has its own plane group: a chroma sample's
// alpha is a mean of several pixels, and floats near VALUE_BIAS (2^23) cannot hold its fraction.
#define LOAD_BIAS (SRC_HAS_CHROMA ? 0.0 : VALUE_BIAS)
// The components that a group pair yields. Pair 3 (U and V) yields alpha too if pair 2 is unused.
#define WRITE_MASK(pair) \
  ((pair) == 3 && !USES_PAIR (2) ? bvec4 (false, true, true, true) \
                                 : src_component_mask ((pair) & 1))

// Added to every alpha, so that fully transparent taps still have a weighted mean colour
const float ALPHA_EPSILON = 1e-12;
// A relative difference from the straight filter's result that counts as a rounding error
const float ROUNDING_ERROR = 1e-6;

// Returns the mean alpha of the pixels that a chroma sample covers. Alpha must be planar.
float
load_chroma_alpha (Image image, ivec2 position)
{
  const int SHIFT_X = (SRC_PACKING >> VKF_PACKING_SUBSAMPLING_SHIFT) & 3;
  const int SHIFT_Y = (SRC_PACKING >> (VKF_PACKING_SUBSAMPLING_SHIFT + 2)) & 3;
  ivec2 last = ivec2 (SAMPLES.src_last_column, SAMPLES.src_last_row);
  float sum = 0.0;

  UNROLL for (int n = 0; n < 1 << (SHIFT_X + SHIFT_Y); n++) {
    ivec2 within = ivec2 (n & ((1 << SHIFT_X) - 1), n >> SHIFT_X);
    ivec2 pixel = min (ivec2 (position.x << SHIFT_X, position.y << SHIFT_Y) + within, last);
    int byte = image.offset.a + pixel.y * image.stride.a + pixel.x * SRC_SIZE;
    uint bits = in_host_order (uvec4 (load_bytes (image.address, byte, SRC_SIZE))).x;

    if (SRC_TYPE == VKF_TYPE_U16)
      bits = (bits >> SAMPLES.src_shift) & SAMPLES.src_mask;
    sum += SRC_IS_FLOAT ? uintBitsToFloat (bits) : float (bits);
  }
  return sum * (1.0 / float (1 << (SHIFT_X + SHIFT_Y)));
}

// Returns the values of a pixel's components in one plane group, together with its alpha.
vec4
load_with_alpha (Image image, int group, ivec2 position)
{
  vec4 values = to_values (load_pixel (image, group, position));

  if (group == 1)
    values.a = load_chroma_alpha (image, position);
  return values;
}

// Returns load_with_alpha () + LOAD_BIAS, given biased_values () and load_chroma_alpha ().
vec4
join_biased (int group, vec4 biased, float chroma_alpha)
{
  if (!SRC_HAS_CHROMA)
    return biased;
  precise vec4 values = biased - VALUE_BIAS;
  return vec4 (values.rgb, group == 1 ? chroma_alpha : values.a);
}

// Returns nonzero if `a` and `b` differ in alpha. The result is an integer because combining
// booleans with || would put branches into a filter's innermost loop.
uint
alpha_difference (vec4 a, vec4 b)
{
  return floatBitsToUint (a.a) ^ floatBitsToUint (b.a);
}

// Returns a term of the premultiplied sum, which the caller multiplies by the tap's weight.
vec4
premultiply (vec4 straight)
{
  float alpha = straight.a + ALPHA_EPSILON;
  return vec4 (straight.rgb * alpha, alpha);
}

// Removes the rounding error of the division by alpha, which rounding up or toward zero would turn
// into an error of 1. If the colour is converted (STAGES != 0), encode () removes it instead.
vec3
snap_to_integers (vec3 color)
{
  if (STAGES != 0 || (FLAGS & (VKF_FLAG_ROUND_UP | VKF_FLAG_ROUND_TOWARD_ZERO)) == 0)
    return color;
  vec3 rounded = roundEven (color);
  return mix (
      color, rounded, lessThan (abs (color - rounded), vec3 (ROUNDING_ERROR * COLOR.out_max)));
}

// Converts the premultiplied `sum` to straight alpha.
vec4
divide_by_alpha (vec4 sum)
{
  // Negative weights can make sum.a 0 in spite of ALPHA_EPSILON. Dividing by ALPHA_EPSILON then
  // loses nothing: alpha is returned as 0, so the next axis's premultiply () restores sum.rgb.
  float divisor = abs (sum.a) < 0.5 * ALPHA_EPSILON ? ALPHA_EPSILON : sum.a;

  return vec4 (
      snap_to_integers (sum.rgb / divisor), abs (sum.a) < 4.0 * ALPHA_EPSILON ? 0.0 : sum.a);
}

// Like divide_by_alpha (), but `unweighted`, which is the straight filter's result, is kept where
// the two agree, so that constant colour and alpha stay exactly constant.
vec4
unpremultiply (vec4 sum, vec4 unweighted)
{
  vec4 straight = divide_by_alpha (sum);

  // The straight filter is inexact too: it sums differences from one tap, which may have weight 0.
  unweighted.rgb = snap_to_integers (unweighted.rgb);
  return mix (straight, unweighted,
      lessThan (abs (straight - unweighted), ROUNDING_ERROR * abs (straight)));
}

// With two taps, premultiplying only changes the weight of the colours. Returns the second tap's
// colour weight, which is exactly `weight` if its alpha equals the interpolated `result_alpha`.
float
color_weight (float weight, float second_alpha, float result_alpha)
{
  return fma (weight, (second_alpha - result_alpha) / (result_alpha + ALPHA_EPSILON), weight);
}

// Negative weights can cancel a sum's alpha but not its colour, which makes colour / alpha huge.
// This clamps such invisible pixels in float video. Integer output is clamped anyway.
vec4
limit_hidden_color (vec4 v)
{
  return abs (v.a) < 1e-3 ? vec4 (clamp (v.rgb, -64.0, 64.0), v.a) : v;
}

#endif
