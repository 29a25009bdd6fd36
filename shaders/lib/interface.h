/* SPDX-License-Identifier: LGPL-2.1-or-later
 * What the host and the shaders agree on. Both C and GLSL include this file.
 *
 * A frame's components lie on up to two grids. Grid 0 is full size. Grid 1 exists in subsampled
 * YUV only, and holds components 1 and 2. A "pair" is destination grid * 2 + source grid.
 */
#ifndef VKF_INTERFACE_H
#define VKF_INTERFACE_H

#ifdef VULKAN
#define VkfInt4 ivec4
#define VkfFloat4 vec4
#define VkfAddress uvec2
#define VKF_STRUCT(name) struct name
#else
#include <stdint.h>
typedef int32_t VkfInt4[4];
typedef float VkfFloat4[4];
typedef uint64_t VkfAddress;
#define VKF_STRUCT(name) \
  typedef struct name name; \
  struct name
#endif

#define VKF_KERNEL_REMAP 0
#define VKF_KERNEL_SCALE 1
#define VKF_KERNEL_TTA 2
#define VKF_KERNEL_MERGE 3

/* Specialisation constants, by id */
#define VKF_SPEC_GROUP_SIZE 0
#define VKF_SPEC_CHUNK_WIDTH 1
#define VKF_SPEC_CHUNK_HEIGHT 2
#define VKF_SPEC_CHUNK_STRIDE 3 /* of the tile in shared memory */
#define VKF_SPEC_SHARED_WORDS 4
#define VKF_SPEC_FLAGS 5
#define VKF_SPEC_SRC_TYPE 6
#define VKF_SPEC_SRC_COUNT 7 /* components on grid 0 */
#define VKF_SPEC_SRC_STEP 8 /* samples from pixel to pixel on grid 0; 1 is planar */
#define VKF_SPEC_SRC_CHROMA_STEP 9 /* the same on grid 1; 0 without one */
#define VKF_SPEC_DST_TYPE 10
#define VKF_SPEC_DST_COUNT 11
#define VKF_SPEC_DST_STEP 12
#define VKF_SPEC_DST_CHROMA_STEP 13
#define VKF_SPEC_TAPS 14 /* a VKF_TAPS_* in four bits for each pair * 2 + axis */
#define VKF_SPEC_UPRIGHT_VARIANTS 15
#define VKF_SPEC_TRANSPOSED_VARIANTS 16
#define VKF_SPEC_SLOTS \
  17 /* each component's place in its pixel: two bits, source then destination */
#define VKF_SPEC_BURSTS 18 /* four bits a pair: quads that an invocation filters at once */
#define VKF_SPEC_LINE_QUADS 19 /* and the next three: room for a pair's row in shared memory */
#define VKF_N_SPECS 23

/* Invocations that work along one row together */
#define VKF_LINE_THREADS 32
#define VKF_MAX_BURST 8
/* A GPU's cache must first read any sector that is only partly written. */
#define VKF_SECTOR_BYTES 32

#define VKF_TYPE_U8 0
#define VKF_TYPE_S8 1
#define VKF_TYPE_U16 2
#define VKF_TYPE_S16 3
#define VKF_TYPE_F16 4
#define VKF_TYPE_F32 5

#define VKF_FLAG_COPY_BITS (1 << 0) /* samples are moved, never read as numbers */
#define VKF_FLAG_CONVERT (1 << 1)
#define VKF_FLAG_DENORMALIZE (1 << 2)
#define VKF_FLAG_MATRIX (1 << 3)
#define VKF_FLAG_CLAMP (1 << 4)
#define VKF_FLAG_TO_LINEAR (1 << 5)
#define VKF_FLAG_FROM_LINEAR (1 << 6)
#define VKF_FLAG_PREMULTIPLY (1 << 7)
#define VKF_FLAG_UNPREMULTIPLY (1 << 8)
#define VKF_FLAG_ROUND_TOWARD_ZERO (1 << 9)
#define VKF_FLAG_ROUND_UP (1 << 10)
#define VKF_FLAG_BORDER (1 << 11) /* some taps see the constant */
#define VKF_FLAG_SRC_ALIGNED (1 << 12) /* rows start on words */
#define VKF_FLAG_DST_ALIGNED (1 << 13)
#define VKF_FLAG_DST_HALF_HEIGHT_CHROMA (1 << 14)
#define VKF_FLAG_STAGED (1 << 15) /* stores are gathered into words in shared memory */
#define VKF_FLAG_IN_RANGE (1 << 16) /* results cannot leave the range of the type */

/* How an axis is sampled. 1 to 3 are that many taps. */
#define VKF_TAPS_UNUSED 0
#define VKF_TAPS_ROUNDS 4 /* any number of blocks of four taps */
#define VKF_TAPS_LINE 5 /* one tap, at VkfAxis.offset + VkfAxis.entries * index */

/* Rows of an axis' table; each has one word for every entry */
#define VKF_ROW_FIRST 0 /* source index of the first tap */
#define VKF_ROW_OUTSIDE 1 /* share of the constant border */
#define VKF_ROW_HEAVIEST 2 /* source index of the largest weight */
#define VKF_ROW_WEIGHTS 3

#define VKF_CURVE_POWER 0
#define VKF_CURVE_PQ 1
#define VKF_CURVE_HLG 2
#define VKF_CURVE_LOG 3

#define VKF_N_VARIANTS 8
#define VKF_FIRST_TRANSPOSED 4
#define VKF_N_PAIRS 4
/* One bit a variant: does the output's x, or y, run backwards through the source? */
#define VKF_VARIANTS_REVERSING_X 0x66
#define VKF_VARIANTS_REVERSING_Y 0xcc

/* Where the parts of VkfArguments.variants lie, above the variants of three bits each */
#define VKF_SUM_SHIFT 24
#define VKF_DIVISOR_SHIFT 26
#define VKF_SUM_READ 1
#define VKF_SUM_WRITE 2

VKF_STRUCT (VkfAxis)
{
  int offset; /* of the table, in words */
  int entries;
  int taps;
  int last; /* source index that no tap passes */
  int entry_spacing; /* entries from one output sample to the next */
  int tap_step; /* 2 within an interlaced field */
  int unused0;
  int unused1;
};

/* Stored number to stored number, in this order; each part is switched by a flag */
VKF_STRUCT (VkfColorConstants)
{
  VkfFloat4 in_offset;
  VkfFloat4 in_scale;
  VkfFloat4 in_std;
  VkfFloat4 in_mean;
  VkfFloat4 matrix[3];
  VkfFloat4 out_mean;
  VkfFloat4 out_inverse_std;
  VkfFloat4 out_scale;
  VkfFloat4 out_offset;
  VkfFloat4 border; /* as the destination stores it */
  VkfFloat4 border_rgba;
  float opaque;
  float snap; /* results this near an integer are that integer */
  float out_min;
  float out_max;
  int curve;
  float curve_power;
  float curve_offset;
  float curve_slope;
  float curve_encoded_knee;
  float curve_linear_knee;
  float unused0;
  float unused1;
};

/* The uniform buffer: what stays the same from frame to frame */
VKF_STRUCT (VkfConstants)
{
  VkfColorConstants color;
  int src_shift;
  int src_mask;
  int dst_shift;
  int unused;
  VkfAxis axes[VKF_N_VARIANTS * VKF_N_PAIRS * 2];
};

/* The push constants, at the 128 bytes that every device has. Sizes are in bytes. */
VKF_STRUCT (VkfArguments)
{
  VkfInt4 src_offset;
  VkfInt4 src_stride;
  VkfInt4 dst_offset;
  VkfInt4 dst_stride;
  VkfAddress src;
  VkfAddress dst;
  VkfAddress transposed; /* the tensor of a batch that holds its transposed variants */
  VkfAddress sum;
  int transposed_stride; /* 0 without that tensor */
  int src_image_stride;
  int dst_image_stride;
  int origin; /* x | y << 16: the rectangle to write */
  int size;
  int shift_x; /* from the destination's coordinates to table entries */
  int shift_y;
  int variants;
};

#endif
