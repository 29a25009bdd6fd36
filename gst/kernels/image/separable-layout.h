/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses the tile that a workgroup of shaders/image/separable.comp writes, so that the tile's
 * vertically filtered source rows (shared rows) fit into shared memory. The shader's header
 * explains bands, blocks and lines. constants.h defines group pairs.
 */
#pragma once

#include "dispatch.h"

/* What a layout may use */
typedef struct {
  gint block_size; /* 1 or VKF_BLOCK_SIZE */
  gint max_words, max_pixels;
  /* These limit the tile only if block_size is above 1. */
  gint group_size, max_lines;
  gboolean is_staged; /* the tile passes through shared memory before it is stored */
  gboolean fills_cache_lines; /* prefer a width that is a multiple of 32 pixels */
  gint min_words;
} VkfSeparableLimits;

typedef struct {
  gint size[2]; /* the tile's width and height in the destination */
  gint row_vec4s[VKF_N_GROUP_PAIRS]; /* the most vec4s, of four samples each, in a shared row */
  gint shared_words, shared_pixels; /* the sizes of the shader's arrays of these names */
} VkfSeparableLayout;

/* Finds the largest tile within the limits. Returns FALSE if there is none. */
gboolean vkf_separable_layout_find (
    VkfSeparableLayout *layout, const VkfPass *pass, const VkfSeparableLimits *limits);

/* Returns the number of shared rows for a group pair, in all its planes. */
gint vkf_separable_layout_count_rows (
    const VkfSeparableLayout *layout, const VkfPass *pass, gint block_size, gint group_pair);
/* Returns how many lines each invocation filters horizontally, so that the workgroup covers a band.
 */
gint vkf_separable_layout_count_lines (const VkfSeparableLayout *layout, const VkfPass *pass,
    const VkfSeparableLimits *limits, gint dst_group);
