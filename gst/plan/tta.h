/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Plans the passes that cut tiles, and those that put them together again.
 */
#pragma once

#include "pass.h"
#include "tiling.h"

/* The frame that tiles are cut from */
typedef struct {
  const VkfFrameInfo *info;
  VkfRect visible; /* what padding may show */
  VkfRect region;
} VkfTileSource;

/* Writes `variants` of a tile, which are all upright or all transposed; or any as many of that
 * kind. */
VkfPass *vkf_plan_cut (const VkfTileSource *source, const VkfTiling *tiling,
    const VkfFrameInfo *dst, guint variants, GError **error);
/* Which rectangle to write with that pass, and how far into its tables that lies */
void vkf_cut_placement (const VkfPass *pass, const VkfTiling *tiling, gint tile, guint variants,
    VkfRect *rect, gint shift[2]);

/* The alpha that travels beside a tile, as floats of `type`, at a given size */
gboolean vkf_tile_alpha_info (
    const VkfFrameInfo *source, gint type, const gint size[2], VkfFrameInfo *alpha, GError **error);
/* Its tables are shifted by the origin of vkf_tiling_rect (). */
VkfPass *vkf_plan_cut_alpha (
    const VkfTileSource *source, const VkfTiling *tiling, gint type, GError **error);

/* Adds up `variants`, or any set with as many of each kind. Its tables are shifted by minus the
 * rectangle's origin. */
VkfPass *vkf_plan_merge (const VkfFrameInfo *tiles, const VkfTiling *tiling, gint factor,
    const VkfFrameInfo *dst, guint variants, GError **error);
/* Copies a tile into a larger picture, shifted in the same way. */
VkfPass *vkf_plan_stitch (const VkfFrameInfo *tile, const VkfFrameInfo *dst, GError **error);
