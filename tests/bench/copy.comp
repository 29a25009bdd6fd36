/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The plainest copy a shader can do: the yardstick for the kernels. */

#version 460
#extension GL_EXT_buffer_reference : require

layout (local_size_x = 128) in;

layout (buffer_reference, buffer_reference_align = 16) buffer Quads {
  uvec4 at[];
};

layout (push_constant) uniform Copy {
  Quads from;
  Quads to;
  uint count;
};

void main ()
{
  uint first = gl_WorkGroupID.x * 256 + gl_LocalInvocationID.x;
  uint second = first + 128;

  if (second < count) {
    uvec4 a = from.at[first], b = from.at[second];
    to.at[first] = a;
    to.at[second] = b;
  } else if (first < count) {
    to.at[first] = from.at[first];
  }
}
