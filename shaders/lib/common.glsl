// SPDX-License-Identifier: LGPL-2.1-or-later
// Declares the image kernels' bindings and specialisation constants (see interface.h), and maps a
// workgroup to its tile: the rectangle of the destination that the workgroup writes.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_spirv_intrinsics : require

#include "interface.h"

// Enables SignedZeroInfNanPreserve for float32, or else a driver may assume that no value is NaN.
spirv_execution_mode (capabilities = [4466], 4461, 32);

layout (local_size_x_id = VKF_SPEC_WORKGROUP_SIZE) in;
const int WORKGROUP_SIZE = int (gl_WorkGroupSize.x);

layout (constant_id = VKF_SPEC_TILE_WIDTH) const int TILE_WIDTH = 1;
layout (constant_id = VKF_SPEC_TILE_HEIGHT) const int TILE_HEIGHT = 1;
layout (constant_id = VKF_SPEC_TILE_STRIDE) const int TILE_STRIDE = 1;
layout (constant_id = VKF_SPEC_SHARED_WORDS) const int SHARED_WORDS = 1;
layout (constant_id = VKF_SPEC_FLAGS) const int FLAGS = 0;
layout (constant_id = VKF_SPEC_STAGES) const int STAGES = 0;
layout (constant_id = VKF_SPEC_CURVES) const int CURVES = 0;
layout (constant_id = VKF_SPEC_SRC_TYPE) const int SRC_TYPE = 0;
layout (constant_id = VKF_SPEC_SRC_COMPONENTS) const int SRC_COMPONENTS = 1;
layout (constant_id = VKF_SPEC_SRC_PIXEL_STRIDE) const int SRC_PIXEL_STRIDE = 1;
layout (constant_id = VKF_SPEC_SRC_CHROMA_STRIDE) const int SRC_CHROMA_STRIDE = 0;
layout (constant_id = VKF_SPEC_DST_TYPE) const int DST_TYPE = 0;
layout (constant_id = VKF_SPEC_DST_COMPONENTS) const int DST_COMPONENTS = 1;
layout (constant_id = VKF_SPEC_DST_PIXEL_STRIDE) const int DST_PIXEL_STRIDE = 1;
layout (constant_id = VKF_SPEC_DST_CHROMA_STRIDE) const int DST_CHROMA_STRIDE = 0;
layout (constant_id = VKF_SPEC_TAPS) const int TAPS = 0;
layout (constant_id = VKF_SPEC_UPRIGHT_VARIANTS) const int UPRIGHT_VARIANTS = 0;
layout (constant_id = VKF_SPEC_TRANSPOSED_VARIANTS) const int TRANSPOSED_VARIANTS = 0;
layout (constant_id = VKF_SPEC_POSITIONS) const int POSITIONS = 0;
layout (constant_id = VKF_SPEC_SRC_PACKING) const int SRC_PACKING = 0;
layout (constant_id = VKF_SPEC_DST_PACKING) const int DST_PACKING = 0;
layout (constant_id = VKF_SPEC_DST_SUBSAMPLING) const int DST_SUBSAMPLING = 0;

layout (binding = 0, std140) uniform Uniforms { VkfUniforms uniforms; };
layout (binding = 1, std430) readonly restrict buffer Tables { int tables[]; };

// To add push constants, a kernel defines OWN_PUSH_CONSTANTS before it includes this file.
#ifndef OWN_PUSH_CONSTANTS
#define OWN_PUSH_CONSTANTS
#endif
layout (push_constant, std430) uniform PushConstants { VkfPushConstants args; OWN_PUSH_CONSTANTS };
#define COLOR uniforms.color
#define SAMPLES uniforms.samples

shared uint shared_words[SHARED_WORDS];

#define HAS(flag) ((FLAGS & VKF_FLAG_##flag) != 0)
#define HAS_STAGE(stage) ((STAGES & VKF_STAGE_##stage) != 0)
#define UNROLL [[unroll]]
#define THREAD int (gl_LocalInvocationID.x)
#define IMAGE int (gl_WorkGroupID.z)
#define THREAD_ROW int (gl_LocalInvocationID.x / VKF_THREADS_PER_ROW)
#define THREAD_COLUMN int (gl_LocalInvocationID.x % VKF_THREADS_PER_ROW)
#define N_THREAD_ROWS (WORKGROUP_SIZE / VKF_THREADS_PER_ROW)

// Not a const ivec4, because spirv-opt miscompiles vector operations on specialisation constants.
ivec4
unpack_positions (int bits)
{
  return (ivec4 (bits) >> ivec4 (0, 2, 4, 6)) & 3;
}

#define SRC_POSITIONS unpack_positions (POSITIONS)
#define DST_POSITIONS unpack_positions (POSITIONS >> 8)

#include "packing.glsl"

#define SAMPLE_SIZE(type) (type == VKF_TYPE_F32 ? 4 : type >= VKF_TYPE_U16 ? 2 : 1)
const int SRC_SIZE = SAMPLE_SIZE (SRC_TYPE);
const int DST_SIZE = DST_WORD_SIZE != 0 ? DST_WORD_SIZE : SAMPLE_SIZE (DST_TYPE);
const bool SRC_IS_FLOAT = SRC_TYPE >= VKF_TYPE_F16;
// An unbounded source may hold NaN, infinity, and huge or tiny floats, which need extra care. This
// is one comparison because glslang emits invalid SPIR-V for && chains of specialisation constants.
const bool SRC_IS_UNBOUNDED = (HAS (SRC_CLAMPED) ? VKF_TYPE_U8 : SRC_TYPE) >= VKF_TYPE_F16;
const bool DST_IS_FLOAT = DST_TYPE >= VKF_TYPE_F16;
const bool SRC_HAS_CHROMA = SRC_CHROMA_STRIDE != 0;
const bool SRC_HAS_ALPHA = SRC_COMPONENTS == (SRC_HAS_CHROMA ? 2 : 4);
const bool DST_HAS_CHROMA = DST_CHROMA_STRIDE != 0;
const int PIXELS_PER_THREAD = (TILE_WIDTH * TILE_HEIGHT + WORKGROUP_SIZE - 1) / WORKGROUP_SIZE;

// `group` is a plane group (see constants.h). It is constant after inlining, so these macros fold.
#define SRC_PIXEL_STRIDE_OF(group) (group == 0 ? SRC_PIXEL_STRIDE : SRC_CHROMA_STRIDE)
#define DST_PIXEL_STRIDE_OF(group) (group == 0 ? DST_PIXEL_STRIDE : DST_CHROMA_STRIDE)
#define SRC_COMPONENTS_OF(group) (group == 0 ? SRC_COMPONENTS : 2)
#define DST_COMPONENTS_OF(group) (group == 0 ? DST_COMPONENTS : 2)
// The index of a plane group's n-th component. With separate chroma, group 0 holds Y and alpha.
#define SRC_COMPONENT(group, n) (group == 0 && SRC_HAS_CHROMA ? 3 * (n) : group + (n))
#define DST_COMPONENT(group, n) (group == 0 && DST_HAS_CHROMA ? 3 * (n) : group + (n))
#define SUBSAMPLING_X(group) (group == 0 ? 0 : DST_SUBSAMPLING & 3)
#define SUBSAMPLING_Y(group) (group == 0 ? 0 : DST_SUBSAMPLING >> 2)
#define TILE_WIDTH_OF(group) (TILE_WIDTH >> SUBSAMPLING_X (group))
#define TILE_HEIGHT_OF(group) (TILE_HEIGHT >> SUBSAMPLING_Y (group))
#define PIXELS_PER_THREAD_OF(group) \
  ((TILE_WIDTH_OF (group) * TILE_HEIGHT_OF (group) + WORKGROUP_SIZE - 1) / WORKGROUP_SIZE)

// The device address of an image, and the offset and row stride of each component, in bytes
struct Image {
  uvec2 address;
  ivec4 offset;
  ivec4 stride;
};

Image
source_image ()
{
  return Image (args.src, args.src_offset + IMAGE * SAMPLES.src_image_stride, args.src_stride);
}

Image
destination_image ()
{
  return Image (args.dst, args.dst_offset + IMAGE * SAMPLES.dst_image_stride, args.dst_stride);
}

// A workgroup's tile, in the sample coordinates of one plane group
struct Tile {
  ivec2 origin;
  ivec2 size; // clipped to the destination rectangle; may be empty in plane group 1
};

ivec2
unpack_xy (int bits)
{
  return ivec2 (bits & 0xffff, uint (bits) >> 16);
}

// A subsampled chroma sample is written if its top left pixel is in the destination rectangle.
Tile
workgroup_tile (int plane_group)
{
  ivec2 subsampling = ivec2 (SUBSAMPLING_X (plane_group), SUBSAMPLING_Y (plane_group));
  ivec2 start = unpack_xy (args.origin) + ((ivec2 (1) << subsampling) - 1);
  ivec2 end = (start + unpack_xy (args.size)) >> subsampling;
  if (SUBSAMPLING_Y (plane_group) != 0)
    end.y = min (end.y, SAMPLES.dst_chroma_rows);
  ivec2 full = ivec2 (TILE_WIDTH_OF (plane_group), TILE_HEIGHT_OF (plane_group));
  ivec2 origin = (start >> subsampling) + ivec2 (gl_WorkGroupID.xy) * full;
  return Tile (origin, min (full, end - origin));
}

// Returns this invocation's n-th pixel in the tile. Adjacent invocations get adjacent columns.
ivec2
thread_pixel (int plane_group, int n)
{
  uint width = TILE_WIDTH_OF (plane_group);
  return ivec2 (uint (THREAD) % width, uint (THREAD) / width + n * (WORKGROUP_SIZE / width));
}

bool
is_inside (Tile tile, ivec2 pixel)
{
  return all (lessThan (pixel, tile.size));
}

// Pixels outside the tile are computed at a clamped position, so that loads need no branch.
ivec2
clamped_position (Tile tile, ivec2 pixel)
{
  return max (tile.origin + min (pixel, tile.size - 1), 0);
}
