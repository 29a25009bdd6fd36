// SPDX-License-Identifier: LGPL-2.1-or-later
// The push constants, and the tensor loads and stores, that all neural network shaders share. A
// plane is a group of VKF_LANES channels, and a lane is one channel of a plane. A tensor is stored
// plane by plane, with the lanes of each pixel adjacent, unless its format is PLANAR (NCHW).
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require

#include "layer-interface.h"

layout (local_size_x_id = VKF_LAYER_SPEC_GROUP_SIZE) in;
layout (constant_id = VKF_LAYER_SPEC_SRC_FORMAT) const int SRC_FORMAT = 0;
layout (constant_id = VKF_LAYER_SPEC_OTHER_FORMAT) const int OTHER_FORMAT = 0;
layout (constant_id = VKF_LAYER_SPEC_DST_FORMAT) const int DST_FORMAT = 0;
layout (constant_id = VKF_LAYER_SPEC_FLAGS) const int FLAGS = 0;
layout (constant_id = VKF_LAYER_SPEC_IMAGE_STRIDES) const uint SRC_IMAGE_STRIDE = 0;
layout (constant_id = VKF_LAYER_SPEC_IMAGE_STRIDES + 1) const uint FIRST_IMAGE_STRIDE = 0;
layout (constant_id = VKF_LAYER_SPEC_IMAGE_STRIDES + 2) const uint SECOND_IMAGE_STRIDE = 0;
layout (constant_id = VKF_LAYER_SPEC_IMAGE_STRIDES + 3) const uint DST_IMAGE_STRIDE = 0;

layout (push_constant, std430) uniform PushConstants { VkfLayerPushConstants args; };

#define HAS(flag) ((FLAGS & VKF_LAYER_##flag) != 0)
#define IS(format, flag) ((format & VKF_STORED_##flag) != 0)
#define UNROLL(i, n) [[unroll]] for (uint i = 0; i < (n); i++)
#define GROUP (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x)

#define ARRAY_OF(name, type, bytes) \
  layout (buffer_reference, std430, buffer_reference_align = bytes) restrict buffer name { \
    type data[]; \
  }
ARRAY_OF (Halves, float16_t, 2);
ARRAY_OF (Halves2, f16vec2, 4);
ARRAY_OF (Halves4, f16vec4, 8);
ARRAY_OF (Floats, float, 4);
ARRAY_OF (Floats2, vec2, 8);
ARRAY_OF (Floats4, vec4, 16);
ARRAY_OF (Words, uint, 4);
ARRAY_OF (Words4, uvec4, 16);

// A buffer is smaller than 4 GiB. If an index is masked with this, compilers can use 32-bit
// offsets.
const uint MAX_VEC4_INDEX = 0x0fffffff;

// Returns `address` plus `bytes`. A constant index into the result then costs no instruction.
uvec2
advance (uvec2 address, uint bytes)
{
  uint carry;
  address.x = uaddCarry (address.x, bytes, carry);
  return uvec2 (address.x, address.y + carry);
}

// The addresses of the tensors of this workgroup's image. A batch has one image for each z.
#define IN_IMAGE(address, stride) \
  (stride == 0 ? address : advance (address, gl_WorkGroupID.z * stride))
#define SRC IN_IMAGE (args.src, SRC_IMAGE_STRIDE)
#define OTHER(n) IN_IMAGE (args.others[n], (n == 0 ? FIRST_IMAGE_STRIDE : SECOND_IMAGE_STRIDE))
#define DST IN_IMAGE (args.dst, DST_IMAGE_STRIDE)

// The VKF_LANES channels of one pixel in one plane.
#define Lanes mat2x4
#define LANE(lanes, i) lanes[(i) / 4][(i) % 4]

Lanes
splat (float value)
{
  return Lanes (vec4 (value), vec4 (value));
}

Lanes
unpack_lanes (uvec4 halves)
{
  return Lanes (unpackHalf2x16 (halves.x), unpackHalf2x16 (halves.y), unpackHalf2x16 (halves.z),
      unpackHalf2x16 (halves.w));
}

uint
count_planes (VkfExtent extent)
{
  return uint (extent.channels + VKF_LANES - 1) / VKF_LANES;
}

uint
index_of (VkfExtent extent, uint plane, uvec2 pixel)
{
  return (plane * extent.height + pixel.y) * extent.width + pixel.x;
}

// Returns this invocation's (x, y, plane), in a shader with one invocation per pixel and plane.
uvec3
get_position (VkfExtent extent)
{
  uint index = GROUP * gl_WorkGroupSize.x + gl_LocalInvocationIndex, row = index / extent.width;
  return uvec3 (index - row * extent.width, row % extent.height, row / extent.height);
}

float
load_element (uvec2 address, int format, uint index)
{
  return IS (format, F32) ? Floats (address).data[index] : float (Halves (address).data[index]);
}

// `pixel` is y * width + x.
float
load_channel (uvec2 address, int format, VkfExtent extent, uint channel, uint pixel)
{
  uint pixels = extent.width * extent.height;
  return load_element (address, format,
      IS (format, PLANAR)
          ? channel * pixels + pixel
          : (channel / VKF_LANES * pixels + pixel) * VKF_LANES + channel % VKF_LANES);
}

Lanes
load_lanes (uvec2 address, int format, VkfExtent extent, uint plane, uvec2 pixel)
{
  uint index = index_of (extent, plane, pixel);

  if (IS (format, PLANAR)) {
    Lanes lanes = splat (0);
    UNROLL (i, VKF_LANES) {
      uint channel = plane * VKF_LANES + i;
      if (channel < extent.channels)
        LANE (lanes, i) = load_element (address, format, index_of (extent, channel, pixel));
    }
    return lanes;
  }
  if (IS (format, F32))
    return Lanes (Floats4 (address).data[2 * index], Floats4 (address).data[2 * index + 1]);
  return unpack_lanes (Words4 (address).data[index]);
}

// With VKF_LAYER_CHECKS, sets non_finite_flag if a value would be stored as NaN or infinity (in
// float16, from 65520 on). It compares bits, since a driver may optimize isnan () away.
void
check_finite (vec4 values)
{
  uint first_non_finite = IS (DST_FORMAT, F32) ? 0x7f800000 : floatBitsToUint (65520.0);
  if (HAS (CHECKS) &&
      any (greaterThanEqual (floatBitsToUint (values) & 0x7fffffff, uvec4 (first_non_finite))))
    Words (args.non_finite_flag).data[0] = 1;
}

// Stores `count` values at element `index` of DST. `count` is 1, 2 or 4, and divides `index`.
void
store_elements (uint index, vec4 values, int count)
{
  if (IS (DST_FORMAT, F32)) {
    if (count == 4)
      Floats4 (DST).data[index / 4] = values;
    else if (count == 2)
      Floats2 (DST).data[index / 2] = values.xy;
    else
      Floats (DST).data[index] = values.x;
  } else if (count == 4) {
    Halves4 (DST).data[index / 4] = f16vec4 (values);
  } else if (count == 2) {
    Halves2 (DST).data[index / 2] = f16vec2 (values.xy);
  } else {
    Halves (DST).data[index] = float16_t (values.x);
  }
}

void
store_lanes (uint plane, uvec2 pixel, Lanes lanes)
{
  VkfExtent extent = args.dst_extent;
  uint index = index_of (extent, plane, pixel);

  // Zero the lanes past the last channel: a convolution weights them by 0, but inf * 0 is NaN.
  if (HAS (HAS_SPARE_LANES))
    UNROLL (i, VKF_LANES)
      LANE (lanes, i) = plane * VKF_LANES + i < extent.channels ? LANE (lanes, i) : 0;
  check_finite (lanes[0]);
  check_finite (lanes[1]);

  if (IS (DST_FORMAT, PLANAR)) {
    UNROLL (i, VKF_LANES) {
      uint channel = plane * VKF_LANES + i;
      if (channel < extent.channels)
        store_elements (index_of (extent, channel, pixel), vec4 (LANE (lanes, i)), 1);
    }
    return;
  }
#ifdef HAS_FLOAT16
  if (!IS (DST_FORMAT, F32)) {
    Words4 (DST).data[index] =
        uvec4 (packFloat2x16 (f16vec2 (lanes[0].xy)), packFloat2x16 (f16vec2 (lanes[0].zw)),
            packFloat2x16 (f16vec2 (lanes[1].xy)), packFloat2x16 (f16vec2 (lanes[1].zw)));
    return;
  }
#endif
  // Avoid packHalf2x16 (), which truncates instead of rounding on some devices.
  store_elements (index * VKF_LANES, lanes[0], 4);
  store_elements (index * VKF_LANES + 4, lanes[1], 4);
}
