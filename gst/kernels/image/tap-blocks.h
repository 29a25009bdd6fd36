/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Groups the taps (source samples and weights) of one axis into blocks of adjacent outputs, which
 * shaders/lib/tap-blocks.glsl reads. shaders/lib/interface.h describes their table and patterns.
 */
#pragma once

#include "tables.h"

typedef struct {
  const VkfTaps *taps; /* borrowed */
  gint size; /* the outputs in a block */
  gint n_blocks;
  gint *firsts; /* the first source index of each block */
  gint count; /* the source samples that each block visits */
} VkfTapBlocks;

/* `size` is VKF_BLOCK_SIZE, or 1 to describe the ordinary table of VKF_TABLES_ORDERED. */
void vkf_tap_blocks_init (VkfTapBlocks *blocks, const VkfTaps *taps, gint size);
void vkf_tap_blocks_clear (VkfTapBlocks *blocks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VkfTapBlocks, vkf_tap_blocks_clear)

/* The next two functions need blocks of VKF_BLOCK_SIZE. */

/* If most blocks have the same weights, and few enough of them, writes those to `common_weights`
 * and returns their pattern. Otherwise returns 0. */
gint32 vkf_tap_blocks_find_pattern (
    const VkfTapBlocks *blocks, VkfFloat4 common_weights[VKF_MAX_PATTERN_SAMPLES]);
/* Appends the table to `words`, and returns its location. Set `has_pattern` only if the shader gets
 * the results of vkf_tap_blocks_find_pattern (). */
VkfAxisTable vkf_tap_blocks_write (const VkfTapBlocks *blocks, gboolean has_pattern, GArray *words);
