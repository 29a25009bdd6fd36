// SPDX-License-Identifier: LGPL-2.1-or-later
// Stores several adjacent pixels of one invocation with stores of 4, 8 or 16 bytes per plane.

layout (buffer_reference, std430, buffer_reference_align = 8) writeonly buffer OutUvec2s {
  uvec2 at[];
};
layout (buffer_reference, std430, buffer_reference_align = 16) writeonly buffer OutUvec4s {
  uvec4 at[];
};

// The most 32-bit words that one instruction may store, given the alignment of the rows. In
// separable.comp, 0 means that store_vector () is not used.
layout (constant_id = VKF_SPEC_STORE_WORDS) const int STORE_WORDS = 1;

#define MAX_VECTOR_WORDS (4 * VKF_MAX_VECTOR)

// Stores `width` pixels of a plane group (see constants.h), of which the first `count` are inside
// the frame. The rest of a partly used word is row padding, and is zeroed. A store of several words
// never overruns a row, as the host then picks a `width` that divides the frame's width.
void
store_vector (int group, ivec2 position, int width, int count, uvec4 bits[VKF_MAX_VECTOR])
{
  Image image = destination_image ();
  int pixel_stride = DST_PIXEL_STRIDE_OF (group), pixel_size = pixel_stride * DST_SIZE;
  int n_words = width * pixel_size / 4;
  int words_per_store = max (min (STORE_WORDS, n_words & -n_words), 1);

  UNROLL for (int plane = 0; plane < DST_PLANES_OF (group); plane++) {
    int first = DST_COMPONENT (group, plane);
    uint start = image.offset[first] + position.y * image.stride[first] + position.x * pixel_size;
    uint words[MAX_VECTOR_WORDS];

    UNROLL for (int w = 0; w < n_words; w++)
      words[w] = 0;
    UNROLL for (int n = 0; n < width; n++) {
      bool may_be_padding = words_per_store == 1 && n * pixel_size % 4 != 0;
      uvec4 samples = may_be_padding && n >= count ? uvec4 (0) : pack_samples (bits[n]);
      UNROLL for (int k = 0; k < pixel_stride; k++) {
        int c = DST_COMPONENT (group, pixel_stride == 1 ? plane : k);
        int byte = n * pixel_size + (pixel_stride == 1 ? 0 : DST_POSITIONS[c] * DST_SIZE);
        words[byte >> 2] += samples[c] << (8 * (byte & 3));
      }
    }
    UNROLL for (int w = 0; w < n_words; w += words_per_store) {
      if (4 * w >= count * pixel_size)
        break;
      if (words_per_store == 4)
        OutUvec4s (image.address).at[(start >> 4) + w / 4] =
            uvec4 (words[w], words[w + 1], words[w + 2], words[w + 3]);
      else if (words_per_store == 2)
        OutUvec2s (image.address).at[(start >> 3) + w / 2] = uvec2 (words[w], words[w + 1]);
      else
        OutWords (image.address).at[(start >> 2) + w] = words[w];
    }
  }
}
