#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// dst[i] = FACTOR * src[count - 1 - i] + bias + table[i % 2] + addend
#extension GL_EXT_buffer_reference : require

layout (local_size_x = 64) in;
layout (constant_id = 0) const int FACTOR = 1;

layout (buffer_reference, std430, buffer_reference_align = 4) buffer Words {
  int at[];
};
layout (binding = 0) uniform Uniforms {
  int bias;
};
layout (binding = 1, std430) readonly buffer Tables {
  int table[];
};
layout (push_constant, std430) uniform Arguments {
  Words dst, src;
  int addend;
};

void
main ()
{
  uint i = gl_GlobalInvocationID.x, count = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  dst.at[i] = FACTOR * src.at[count - 1 - i] + bias + table[i % 2] + addend;
}
