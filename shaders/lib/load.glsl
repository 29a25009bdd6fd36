// SPDX-License-Identifier: LGPL-2.1-or-later
// Loads source samples of any format, and converts their bits to unnormalised float values. `group`
// is a plane group (see constants.h), and `row` is the byte offset of a row.

layout (buffer_reference, std430, buffer_reference_align = 1) readonly buffer InBytes {
  uint8_t at[];
};
layout (buffer_reference, std430, buffer_reference_align = 2) readonly buffer InShorts {
  uint16_t at[];
};
layout (buffer_reference, std430, buffer_reference_align = 4) readonly buffer InWords {
  uint at[];
};

layout (buffer_reference, std430, buffer_reference_align = 16) readonly buffer InUvec4s {
  uvec4 at[];
};

uint
load_word (uvec2 address, int byte)
{
  return InWords (address).at[uint (byte) >> 2];
}

uint
load_bytes (uvec2 address, int byte, int size)
{
  if (size == 1)
    return uint (InBytes (address).at[uint (byte)]);
  if (size == 2)
    return uint (InShorts (address).at[uint (byte) >> 1]);
  return load_word (address, byte);
}

uvec4
extract_samples (uvec4 words, ivec4 positions)
{
  return (words >> (positions * 8 * SRC_SIZE)) & (SRC_SIZE == 1 ? 0xff : 0xffff);
}

uvec4
in_host_order (uvec4 bits)
{
  return SRC_IS (BIG_ENDIAN) ? swap_two_bytes (bits) : bits;
}

uint
load_bit_field (Image image, int row, int nth_word, int field)
{
  uint word = load_bytes (image.address, row + nth_word * SRC_WORD_SIZE, SRC_WORD_SIZE);
  if (SRC_IS (PALETTE))
    word = load_word (image.address, image.offset[VKF_PALETTE_OFFSET] + 4 * int (word));
  if (SRC_IS (BIG_ENDIAN))
    word = swap_four_bytes (word);
  return bitfieldExtract (
      word, bit_field_offset (SRC_PACKING, field), bit_field_width (SRC_PACKING, field));
}

uint
load_nth_field (Image image, int row, uint index)
{
  return load_bit_field (image, row, int (index / SRC_FIELDS), int (index % SRC_FIELDS));
}

uvec4
load_bit_field_pixel (Image image, int group, ivec2 position)
{
  int row = image.offset[0] + position.y * image.stride[0];
  uvec4 bits = uvec4 (0);

  UNROLL for (int n = 0; n < SRC_COMPONENTS_OF (group); n++) {
    int c = SRC_COMPONENT (group, n);
    bits[c] = SRC_PIXEL_STRIDE_OF (group) == SRC_FIELDS
        ? load_bit_field (image, row, position.x, SRC_POSITIONS[c])
        : load_nth_field (image, row, position.x * SRC_PIXEL_STRIDE_OF (group) + SRC_POSITIONS[c]);
  }
  return bits;
}

// Returns the bits of a pixel's components. Only those in plane group `group` are meaningful.
uvec4
load_pixel (Image image, int group, ivec2 position)
{
  if (SRC_WORD_SIZE != 0)
    return load_bit_field_pixel (image, group, position);

  int pixel_size = SRC_PIXEL_STRIDE_OF (group) * SRC_SIZE;
  ivec4 byte = image.offset + position.y * image.stride +
      (position.x * pixel_size >> SRC_STRIDE_SHIFT (group));

  if (pixel_size == 4 && SRC_SIZE < 4) {
    uvec4 bits = extract_samples (uvec4 (load_word (image.address, byte[group])), SRC_POSITIONS);
    return in_host_order (SRC_IS_SWAPPED (group, position.x) ? bits.xzyw : bits);
  }

  if (pixel_size == 2 && SRC_SIZE == 1 && SRC_STRIDE_SHIFT (group) == 0 && HAS (SRC_ALIGNED))
    return extract_samples (uvec4 (load_bytes (image.address, byte[group], 2)), SRC_POSITIONS);

  if (SRC_PIXEL_STRIDE_OF (group) > 1)
    byte += SRC_POSITIONS * SRC_SIZE;
  uvec4 bits = uvec4 (0);
  UNROLL for (int n = 0; n < SRC_COMPONENTS_OF (group); n++) {
    int c = SRC_COMPONENT (group, n);
    bits[c] = load_bytes (image.address, byte[c], SRC_SIZE);
  }
  return in_host_order (bits);
}

// Loads the four consecutive samples of a row that start at sample 4 * vec4_index, whichever
// components they are. Nothing is read beyond the 32-bit word that holds the sample `last`.
uvec4
load_vec4 (Image image, int row, int vec4_index, int last)
{
  uvec2 address = image.address;
  ivec4 index = min (4 * vec4_index + ivec4 (0, 1, 2, 3), last);

  if (SRC_WORD_SIZE != 0)
    return uvec4 (load_nth_field (image, row, index.x), load_nth_field (image, row, index.y),
        load_nth_field (image, row, index.z), load_nth_field (image, row, index.w));
  if (HAS (SRC_VEC4S))
    return InUvec4s (address).at[(uint (row) >> 4) + min (vec4_index, last >> 2)];
  if (SRC_SIZE == 1 && HAS (SRC_ALIGNED)) {
    uint word = load_word (address, row + 4 * min (vec4_index, last >> 2));
    return extract_samples (uvec4 (word), ivec4 (0, 1, 2, 3));
  }
  if (SRC_SIZE == 2 && HAS (SRC_ALIGNED)) {
    ivec2 byte = row + 4 * min (2 * vec4_index + ivec2 (0, 1), last >> 1);
    uvec2 words = uvec2 (load_word (address, byte.x), load_word (address, byte.y));
    return in_host_order (extract_samples (words.xxyy, ivec4 (0, 1, 0, 1)));
  }
  ivec4 byte = row + SRC_SIZE * index;
  return in_host_order (
      uvec4 (load_bytes (address, byte.x, SRC_SIZE), load_bytes (address, byte.y, SRC_SIZE),
          load_bytes (address, byte.z, SRC_SIZE), load_bytes (address, byte.w, SRC_SIZE)));
}

// Converts float16 denormals by hand, because unpackHalf2x16 () may flush them to zero.
float
half_to_float (uint bits)
{
  float denormal = float (bits & 0x3ff) * (bits >= 0x8000 ? -exp2 (-24.0) : exp2 (-24.0));
  return SRC_IS_UNBOUNDED && (bits & 0x7c00) == 0 ? denormal : unpackHalf2x16 (bits).x;
}

vec4
to_values (uvec4 bits)
{
  if (SRC_TYPE == VKF_TYPE_F32)
    return uintBitsToFloat (bits);
  if (SRC_TYPE == VKF_TYPE_F16)
    return vec4 (half_to_float (bits.x), half_to_float (bits.y), half_to_float (bits.z),
        half_to_float (bits.w));
  if (SRC_TYPE == VKF_TYPE_U16)
    return vec4 ((bits >> SAMPLES.src_shift) & SAMPLES.src_mask);
  if (SRC_TYPE == VKF_TYPE_U8)
    return vec4 (bits);
  return vec4 (bitfieldExtract (ivec4 (bits), 0, 8 * SRC_SIZE));
}

const float VALUE_BIAS = 8388608.0;

// Returns to_values (bits) + VALUE_BIAS for unsigned samples, ignoring bits above the sample.
// Putting a sample into the mantissa of 2^23 avoids an integer-to-float conversion.
vec4
biased_values (uvec4 bits)
{
  uvec4 bias = uvec4 (floatBitsToUint (VALUE_BIAS));

  if (SRC_TYPE == VKF_TYPE_U16)
    return uintBitsToFloat (bias | ((bits >> SAMPLES.src_shift) & SAMPLES.src_mask));
  return uintBitsToFloat (bitfieldInsert (bias, bits, 0, 8));
}

// The offsets that load_biased_vec4 () adds to its four values
vec4
vec4_biases ()
{
  if (SRC_TYPE != VKF_TYPE_U8 && SRC_TYPE != VKF_TYPE_U16)
    return vec4 (0);
  if (!HAS (SRC_ALIGNED) || SRC_WORD_SIZE != 0 || SRC_IS (BIG_ENDIAN))
    return vec4 (VALUE_BIAS);
  // 8-bit samples have no shift. But with a constant bias, NVIDIA needs one more instruction each.
  ivec2 shifts = ivec2 (SAMPLES.src_shift, SAMPLES.src_shift + (SRC_SIZE == 1 ? 8 : 0));
  return intBitsToFloat (floatBitsToInt (VALUE_BIAS) - (shifts.xyxy << 23));
}

// Returns the values of load_vec4 () plus vec4_biases (). A sample in the low half of a word is not
// shifted down: it gets a smaller bias, in whose mantissa its lowest bit counts as 1.
vec4
load_biased_vec4 (Image image, int row, int vec4_index, int last)
{
  if (SRC_TYPE != VKF_TYPE_U8 && SRC_TYPE != VKF_TYPE_U16)
    return to_values (load_vec4 (image, row, vec4_index, last));
  if (!HAS (SRC_ALIGNED) || SRC_WORD_SIZE != 0 || SRC_IS (BIG_ENDIAN))
    return biased_values (load_vec4 (image, row, vec4_index, last));

  uvec4 bits;
  if (SRC_SIZE == 1) {
    uint word = load_word (image.address, row + 4 * min (vec4_index, last >> 2));
    bits = uvec2 (word, word >> 16).xxyy & uvec4 (0xff, 0xff00, 0xff, 0xff00);
  } else {
    ivec2 byte = row + 4 * min (2 * vec4_index + ivec2 (0, 1), last >> 1);
    uvec2 words = uvec2 (load_word (image.address, byte.x), load_word (image.address, byte.y));
    bits = words.xxyy >> uvec4 (0, 16, 0, 16) & SAMPLES.src_mask << SAMPLES.src_shift;
  }
  return uintBitsToFloat (bits | floatBitsToUint (vec4_biases ()));
}

bvec4
src_component_mask (int group)
{
  if (group == 1)
    return bvec4 (false, true, true, false);
  if (SRC_HAS_CHROMA)
    return bvec4 (true, false, false, SRC_HAS_ALPHA);
  return bvec4 (true, SRC_COMPONENTS > 1, SRC_COMPONENTS > 2, SRC_COMPONENTS > 3);
}
