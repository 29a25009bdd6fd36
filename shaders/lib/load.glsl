// SPDX-License-Identifier: LGPL-2.1-or-later
// Reads samples of any format, and turns their bits into the numbers they store.

layout (buffer_reference, std430, buffer_reference_align = 1) readonly buffer InBytes {
  uint8_t at[];
};
layout (buffer_reference, std430, buffer_reference_align = 2) readonly buffer InShorts {
  uint16_t at[];
};
layout (buffer_reference, std430, buffer_reference_align = 4) readonly buffer InWords {
  uint at[];
};

uint
load_word (uvec2 address, int byte)
{
  return InWords (address).at[uint (byte) >> 2];
}

uint
load_sample (uvec2 address, int byte)
{
  if (SRC_SIZE == 1)
    return uint (InBytes (address).at[uint (byte)]);
  if (SRC_SIZE == 2)
    return uint (InShorts (address).at[uint (byte) >> 1]);
  return load_word (address, byte);
}

uvec4
extract_samples (uvec4 words, ivec4 positions)
{
  return (words >> (positions * 8 * SRC_SIZE)) & (SRC_SIZE == 1 ? 0xff : 0xffff);
}

// The bits of a pixel's components on one grid; only those are meaningful.
uvec4
load_pixel (Image image, int grid, ivec2 position)
{
  int pixel_size = SRC_STEP_ON (grid) * SRC_SIZE;
  ivec4 byte = image.offset + position.y * image.stride + position.x * pixel_size;

  if (pixel_size == 4 && SRC_SIZE < 4)
    return extract_samples (uvec4 (load_word (image.address, byte[grid])), SRC_POSITIONS);

  if (SRC_STEP_ON (grid) > 1)
    byte += SRC_POSITIONS * SRC_SIZE;
  uvec4 bits = uvec4 (0);
  UNROLL for (int c = grid; c < SRC_END_ON (grid); c++)
    bits[c] = load_sample (image.address, byte[c]);
  return bits;
}

// Samples 4 * quad and on of a row, whatever components they are. None is read past `last`.
uvec4
load_quad (uvec2 address, int row, int quad, int last)
{
  if (SRC_SIZE == 1 && HAS (SRC_ALIGNED)) {
    uint word = load_word (address, row + 4 * min (quad, last >> 2));
    return extract_samples (uvec4 (word), ivec4 (0, 1, 2, 3));
  }
  if (SRC_SIZE == 2 && HAS (SRC_ALIGNED)) {
    ivec2 byte = row + 4 * min (2 * quad + ivec2 (0, 1), last >> 1);
    uvec2 words = uvec2 (load_word (address, byte.x), load_word (address, byte.y));
    return extract_samples (words.xxyy, ivec4 (0, 1, 0, 1));
  }
  ivec4 byte = row + SRC_SIZE * min (4 * quad + ivec4 (0, 1, 2, 3), last);
  return uvec4 (load_sample (address, byte.x), load_sample (address, byte.y),
      load_sample (address, byte.z), load_sample (address, byte.w));
}

// A device may flush float16 denormals when it unpacks them.
float
half_to_float (uint bits)
{
  float denormal = float (bits & 0x3ff) * (bits >= 0x8000 ? -exp2 (-24.0) : exp2 (-24.0));
  return (bits & 0x7c00) == 0 ? denormal : unpackHalf2x16 (bits).x;
}

vec4
to_numbers (uvec4 bits)
{
  if (SRC_TYPE == VKF_TYPE_F32)
    return uintBitsToFloat (bits);
  if (SRC_TYPE == VKF_TYPE_F16)
    return vec4 (half_to_float (bits.x), half_to_float (bits.y), half_to_float (bits.z),
        half_to_float (bits.w));
  if (SRC_TYPE == VKF_TYPE_U16)
    return vec4 ((bits >> uniforms.src_shift) & uniforms.src_mask);
  if (SRC_TYPE == VKF_TYPE_U8)
    return vec4 (bits);
  return vec4 (bitfieldExtract (ivec4 (bits), 0, 8 * SRC_SIZE));
}

bvec4
src_components_on (int grid)
{
  return grid == 0 ? bvec4 (true, SRC_COUNT > 1, SRC_COUNT > 2, SRC_COUNT > 3)
                   : bvec4 (false, true, true, false);
}
