#version 460
// SPDX-License-Identifier: LGPL-2.1-or-later
// Reads and converts a square of the padded tile once, and writes it in each orientation.
#include "common.glsl"
#include "load.glsl"
#include "taps.glsl"
#include "color.glsl"
#include "store.glsl"
#include "gather.glsl"
#include "variants.glsl"

void
store_variant (Tile tile, int n)
{
  bool transposed = n >= UPRIGHT_VARIANTS;
  ivec2 whole = unpack_pair (args.size);
  ivec3 walk = ivec3 (0, 1, TILE_PITCH);

  if (transposed) {
    tile = Tile (tile.origin.yx, tile.size.yx);
    whole = whole.yx;
    walk = walk.xzy;
  }
  UNROLL for (int direction = 0; direction < 2; direction++) {
    int reversing = direction == 0 ? VKF_VARIANTS_REVERSING_X : VKF_VARIANTS_REVERSING_Y;
    if (((reversing >> nth_variant (n)) & 1) != 0) {
      tile.origin[direction] = whole[direction] - tile.origin[direction] - tile.size[direction];
      walk.x += (tile.size[direction] - 1) * walk[direction + 1];
      walk[direction + 1] = -walk[direction + 1];
    }
  }
  store_staged (variant_image (destination_image (), args.dst_image_stride, n), 0, tile, walk);
}

void
main ()
{
  Tile tile = workgroup_tile (0);

  UNROLL for (int n = 0; n < PIXELS_PER_THREAD; n++) {
    ivec2 pixel = thread_pixel (0, n);
    stage_pixel (0, pixel, gather_pixel (0, false, 0, clamped_position (tile, pixel)));
  }
  barrier ();
  for (int n = 0; n < UPRIGHT_VARIANTS + TRANSPOSED_VARIANTS; n++)
    store_variant (tile, n);
}
