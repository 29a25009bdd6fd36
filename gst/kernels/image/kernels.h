/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The compute kernels that run a VkfPass. Each has a C file and a shader of the same name, and a
 * VkfConfigureFunc. Taps are the source samples that an output sample is made from. A tile is a
 * part of a frame that the vktta (test-time augmentation) element cuts out, and a variant is a
 * rotated or flipped copy of a tile. constants.h defines plane groups.
 */
#pragma once

#include "dispatch.h"

/* ---- gather: each output pixel loads its own taps ---- */

/* Supports any pass except a VKF_PASS_MERGE, or a VKF_PASS_CUT that writes several variants. The
 * kernel has one extra gint32 push constant, from vkf_variants_pack () for a VKF_PASS_CUT. */
gboolean vkf_gather_configure (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error);

/* ---- separable: a separable filter in one dispatch, through shared memory ---- */

/* Returns FALSE if the filter has too many taps, or needs too much shared memory. */
gboolean vkf_separable_supports (const VkfPass *pass);
gboolean vkf_separable_configure (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error);

/* ---- bilinear: the fast path for two taps ---- */

/* The kernel writes only entire frames, and can round differently from the separable kernel. */
gboolean vkf_bilinear_supports (const VkfPass *pass);
gboolean vkf_bilinear_configure (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error);

/* ---- tta: converts a tile once, and writes it with up to four different flips ---- */

/* Supports a VKF_PASS_CUT for which vkf_cut_mirrors_pixels () is TRUE. The kernel has one extra
 * gint32 push constant, from vkf_variants_pack (). */
gboolean vkf_tta_configure (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error);

/* ---- merge: undoes the orientations of a tile's variants, and adds them up ---- */

/* The merge kernel's operands after the destination and the source */
enum {
  VKF_MERGE_TRANSPOSED, /* the tensor of the transposed variants, if they are not in the source */
  VKF_MERGE_SUM /* the partial sum: four floats per pixel, for each plane group or image */
};

enum {
  VKF_MERGE_READS_SUM = 1 << 0,
  VKF_MERGE_WRITES_SUM = 1 << 1 /* the kernel writes the partial sum instead of the destination */
};

/* The merge kernel's push constants, which follow VkfPushConstants */
typedef struct {
  VkfAddress transposed_address, sum_address; /* set by the dispatch list, not by the caller */
  gint32 variants; /* from vkf_variants_pack () */
  gint32 transposed_stride; /* the row stride of VKF_MERGE_TRANSPOSED in bytes; 0 if unused */
  gint32 sum_mode; /* VKF_MERGE_READS_SUM and VKF_MERGE_WRITES_SUM */
  gint32 divisor; /* the total number of variants of the tile */
} VkfMergePushConstants;

gboolean vkf_merge_configure (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error);
