/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The specialisation constants, uniforms, tables and push constants that all image kernels share.
 * Both C and GLSL include this file. constants.h defines plane groups and group pairs. A word is 32
 * bits. Taps are the source samples and weights of an output sample. The shader reads them from
 * tables, which either the host or computed-weights.comp has filled.
 *
 * A kernel's own specialisation constants have ids from VKF_N_SHARED_SPECS on, and its own push
 * constants follow VkfPushConstants.
 */
#ifndef VKF_INTERFACE_H
#define VKF_INTERFACE_H

#include "constants.h"
#include "types.h"

/* The ids of the specialisation constants */
#define VKF_SPEC_WORKGROUP_SIZE 0
#define VKF_SPEC_TILE_WIDTH 1 /* of the output rectangle that one workgroup writes */
#define VKF_SPEC_TILE_HEIGHT 2
#define VKF_SPEC_TILE_STRIDE 3 /* the row stride of that tile in shared memory, in words */
#define VKF_SPEC_SHARED_WORDS 4
#define VKF_SPEC_FLAGS 5
#define VKF_SPEC_STAGES 6
/* 4 bits each, lowest first: a VKF_CURVE_* for linear-light scaling, source, output; VKF_TONE_* */
#define VKF_SPEC_CURVES 7
#define VKF_SPEC_SRC_TYPE 8
#define VKF_SPEC_SRC_COMPONENTS 9 /* the number of components in plane group 0 */
#define VKF_SPEC_SRC_PIXEL_STRIDE 10 /* in samples, for plane group 0; 1 is planar */
#define VKF_SPEC_SRC_CHROMA_STRIDE 11 /* the same for plane group 1; 0 if there is none */
#define VKF_SPEC_DST_TYPE 12
#define VKF_SPEC_DST_COMPONENTS 13
#define VKF_SPEC_DST_PIXEL_STRIDE 14
#define VKF_SPEC_DST_CHROMA_STRIDE 15
#define VKF_SPEC_POSITIONS 16 /* 2-bit index of each component in its pixel: src | dst << 8 */
#define VKF_SPEC_TAPS 17 /* 4-bit VKF_TAPS_* fields, indexed by group pair * 2 + axis */
#define VKF_SPEC_UPRIGHT_VARIANTS 18 /* test-time augmentation copies that are not transposed */
#define VKF_SPEC_TRANSPOSED_VARIANTS 19
#define VKF_SPEC_SRC_PACKING 20
#define VKF_SPEC_DST_PACKING 21
#define VKF_SPEC_DST_SUBSAMPLING 22 /* log2 of the chroma subsampling: 2 bits each, x first */
#define VKF_N_SHARED_SPECS 23
/* vector-store.glsl adds this id, so kernels that use it start their ids at VKF_N_VECTOR_SPECS. */
#define VKF_SPEC_STORE_WORDS 23
#define VKF_N_VECTOR_SPECS 24

#define VKF_MAX_VECTOR 8 /* the most pixels that store_vector () writes in one call */

/* The bits of VKF_SPEC_SRC_PACKING and VKF_SPEC_DST_PACKING. For a format with bit fields, such as
 * RGB16 or v210, bits 0 to 15 hold the width of each field in 4 bits. If a destination pixel is
 * exactly one such packed word, its component count and pixel stride are given as 1. */
#define VKF_PACKING_WORD_SIZE_SHIFT 16 /* 3 bits: bytes per packed word; 0 without bit fields */
#define VKF_PACKING_BIG_ENDIAN (1 << 19)
#define VKF_PACKING_PALETTE (1 << 20)
#define VKF_PACKING_TWO_PIXEL_STRIDE (1 << 21) /* plane group 0's pixel stride spans two pixels */
#define VKF_PACKING_SWAPPED_END (1 << 22) /* the last U and V of a row are swapped */
/* Only when premultiplying: log2 of the source's chroma subsampling, 2 bits each, x first */
#define VKF_PACKING_SUBSAMPLING_SHIFT 23
/* The index in VkfPushConstants.src_offset that holds the offset of the palette */
#define VKF_PALETTE_OFFSET 3

/* The number of consecutive invocations that work on the same row */
#define VKF_THREADS_PER_ROW 32

#define VKF_FLAG_COPY_BITS (1 << 0) /* samples are copied without conversion to float */
#define VKF_FLAG_ROUND_TOWARD_ZERO (1 << 1)
#define VKF_FLAG_ROUND_UP (1 << 2)
#define VKF_FLAG_IN_RANGE (1 << 3) /* results need no clamping to the sample type's range */
#define VKF_FLAG_BORDER (1 << 4) /* the border colour contributes to some output pixels */
#define VKF_FLAG_SRC_ALIGNED (1 << 5) /* rows are 4-byte aligned */
#define VKF_FLAG_DST_ALIGNED (1 << 6)
#define VKF_FLAG_COALESCE (1 << 7) /* samples are combined into words in shared memory */
#define VKF_FLAG_DITHER (1 << 8)
#define VKF_FLAG_SRC_VEC4S (1 << 9) /* each pixel is four floats, and is 16-byte aligned */
#define VKF_FLAG_LIMIT_HIDDEN_COLOR (1 << 10) /* clamps the colour of nearly transparent pixels */
#define VKF_FLAG_SRC_CLAMPED (1 << 11) /* source floats are near 0..1; denormals do not matter */
#define VKF_FLAG_TRANSPOSES (1 << 12) /* output rows correspond to source columns */
#define VKF_FLAG_TABLES_PER_IMAGE (1 << 13) /* each image of a batch has its own tables */
#define VKF_FLAG_SRC_OVER_PCIE (1 << 14) /* a block's loads may cross PCIe */

/* How the shader reads the taps of an axis. The values 1 to 3 mean that many per output sample. */
#define VKF_TAPS_UNUSED 0
#define VKF_TAPS_LOOP 4 /* a loop unrolled by 4; the tap count is the word before the table */
#define VKF_TAPS_FORMULA 5 /* one tap, no table: VkfAxisTable.offset + stride * range index */

/* The rows of an axis' table. Each row has one word for each tap range (see VkfTapRange). */
#define VKF_ROW_FIRST 0 /* the source index of the first tap */
#define VKF_ROW_BORDER 1 /* the weight of the border colour */
#define VKF_ROW_HEAVIEST 2 /* the source index of the tap with the largest weight */
#define VKF_ROW_WEIGHTS 3 /* the first tap's weight; one more row follows for each further tap */

/* Locates the table of one axis in binding 1. With VKF_FLAG_TABLES_PER_IMAGE, VkfUniforms.axes only
 * locates the VkfPackedWeightParams of image i's table, at the index offset + i * stride. */
VKF_STRUCT (VkfAxisTable)
{
  int offset; /* in words */
  int stride; /* words per table row, which is the number of tap ranges */
  int last; /* the highest source index that a tap may read */
  int range_spacing; /* tap ranges from one output sample to the next */
};

/* separable.comp has extra tables for blocks of four adjacent outputs. They borrow orientation 1's
 * unused entries of VkfUniforms.axes. A table has two words for each block: the source index of its
 * first sample, and the index in binding 1 of its first vec4 of weights. The word before the table
 * is the number of samples in a block, which is 1 plus a multiple of VKF_BLOCK_UNROLL.
 *
 * A vec4 holds the four outputs' weights for one sample. Blocks with equal weights share them. One
 * block's vec4s are VKF_BLOCK_INTERLEAVE apart, so that adjacent invocations' loads coalesce. */
#define VKF_BLOCK_AXES VKF_N_GROUP_PAIRS
#define VKF_BLOCK_SIZE 4
#define VKF_BLOCK_UNROLL 4
#define VKF_BLOCK_INTERLEAVE 32

/* At a scaling ratio such as 2 or 3/2, all blocks but those at the edges have the same weights.
 * These are then in VkfUniforms.common_weights, and the blocks have this in place of an index: */
#define VKF_COMMON_WEIGHTS 0
/* A pattern, which is a specialisation constant, says which common weights are 0. Output n has
 * weight only in VKF_PATTERN_TAPS samples from VKF_PATTERN_START on. 0 means no common weights. */
#define VKF_PATTERN_BITS 6
#define VKF_PATTERN_START(pattern, n) ((pattern) >> VKF_PATTERN_BITS * (n) &63)
#define VKF_PATTERN_TAPS(pattern) VKF_PATTERN_START (pattern, VKF_BLOCK_SIZE)
#define VKF_MAX_PATTERN_SAMPLES 36

#define VKF_POSITION_FRACTION_BITS 44

/* VkfWeightParams (gst/plan/filter.h) for computed-weights.comp. Output sample i is centred on the
 * source position start + i * step. Both are 64-bit fixed-point numbers, split into two words. */
VKF_STRUCT (VkfPackedWeightParams)
{
  VkfAxisTable table; /* the table to fill; its stride is 0 for an unused image */
  int method; /* a VKF_METHOD_* */
  int edge; /* a VKF_EDGE_* */
  int start_low;
  int start_high;
  int step_low;
  int step_high;
  int readable_first; /* the lowest source index that a tap may read; the highest is table.last */
  int picture_first;
  int picture_last;
  int region_first;
  int region_last;
  int count; /* taps per output sample, with zero-weight padding */
  float support; /* in source samples: taps nearer to the centre than this have weight */
  float filter_scale; /* maps a distance in source samples to the filter function's argument */
  float radius;
  float ratio;
};

/* The parameters of a transfer function. VkfCurve (gst/color/curve.h) explains them. */
VKF_STRUCT (VkfCurveUniforms)
{
  float power;
  float offset;
  float slope;
  float encoded_knee;
  float linear_knee;
  float unused0;
  float unused1;
  float unused2;
};

/* For VKF_STAGE_LINEAR_LIGHT to VKF_STAGE_GAMUT. A linear value of 1 is the output's peak white. */
VKF_STRUCT (VkfLinearLightUniforms)
{
  VkfCurveUniforms src_curve;
  VkfCurveUniforms dst_curve;
  VkfFloat4 primaries[3];
  VkfFloat4 from_rgb[3];
  VkfFloat4 src_luminance;
  VkfFloat4 dst_luminance;
  float src_scale;
  float peak;
  float pq_scale; /* 10000 cd/m² in units of the output's peak */
  float knee; /* PQ-encoded: where BT.2390 tone mapping starts to compress */
  float top; /* PQ-encoded: the output's peak */
  float inverse_shoulder; /* 1 / (the PQ-encoded source peak - knee) */
  float hable_scale;
  float unused0;
};

/* The parameters of the other colour conversion stages */
VKF_STRUCT (VkfColorUniforms)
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
  VkfFloat4 border; /* the border colour, as destination sample values */
  VkfFloat4 border_rgba;
  float opaque;
  float snap; /* a result this near an integer is not dithered, rounded up or truncated */
  float out_min;
  float out_max;
  VkfCurveUniforms curve;
};

/* The parameters for addressing, unpacking and packing samples */
VKF_STRUCT (VkfSampleUniforms)
{
  int src_shift;
  int src_mask;
  int dst_shift;
  int dst_chroma_rows; /* the chroma rows that the destination has room for */
  int src_image_stride; /* in bytes */
  int dst_image_stride;
  int dither_table; /* the offset of the dither matrix in binding 1, in words */
  int chroma_widths; /* source width | destination width << 16 */
  int src_last_column;
  int src_last_row;
  int unused0;
  int unused1;
};

/* The uniform buffer, constant across frames. No branch or loop may depend on uniforms alone: Mesa
 * 22's lavapipe would recompile the shader for each dispatch, and keep every copy. */
VKF_STRUCT (VkfUniforms)
{
  VkfColorUniforms color;
  VkfLinearLightUniforms linear_light;
  VkfSampleUniforms samples;
  VkfAxisTable axes[VKF_N_ORIENTATIONS * VKF_N_GROUP_PAIRS * 2];
  VkfFloat4 common_weights[VKF_N_GROUP_PAIRS * 2 * VKF_MAX_PATTERN_SAMPLES];
};

/* The values that change with each dispatch. Offsets and strides are in bytes, per component. */
VKF_STRUCT (VkfPushConstants)
{
  VkfInt4 src_offset;
  VkfInt4 src_stride;
  VkfInt4 dst_offset;
  VkfInt4 dst_stride;
  VkfAddress src;
  VkfAddress dst;
  int origin; /* of the destination rectangle to write, as x | y << 16; likewise `size` */
  int size;
  int shift_x; /* added to a destination coordinate to get the index of its tap range */
  int shift_y;
};

#endif
