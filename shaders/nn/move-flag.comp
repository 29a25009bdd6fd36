#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// If the layers have set the flag for NaN and infinity, clears it, and sets the flag at `dst`.
#include "layer.glsl"

void
main ()
{
  if (Words (args.non_finite_flag).data[0] != 0) {
    Words (args.non_finite_flag).data[0] = 0;
    Words (args.dst).data[0] = 1;
  }
}
