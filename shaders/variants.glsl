// SPDX-License-Identifier: LGPL-2.1-or-later
// Finds a variant in a batch. Transposed ones follow the upright, or have a tensor of their own.

// A variant is as many images as the dispatch is deep.
Image
variant_image (Image image, int image_stride, int n)
{
  if (n >= UPRIGHT_VARIANTS && args.transposed_stride != 0) {
    image = Image (args.transposed, image.offset, ivec4 (args.transposed_stride));
    n -= UPRIGHT_VARIANTS;
  }
  image.offset += n * int (gl_NumWorkGroups.z) * image_stride;
  return image;
}
