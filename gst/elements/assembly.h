/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Builds frames from tiles that arrive in any order.
 */
#pragma once

#include "exec/step.h"
#include "tile-meta.h"

/* All that stays the same from frame to frame */
typedef struct {
  VkfFrameInfo tiles; /* a buffer of them */
  VkfFrameInfo source; /* what vktta was given */
  VkfFrameInfo out;
  VkfTileScheme scheme;
  gint factor;
} VkfAssemblyPlan;

typedef struct VkfAssembly VkfAssembly;

VkfAssembly *vkf_assembly_new (VkfClient *client, const VkfAssemblyPlan *plan);
void vkf_assembly_free (VkfAssembly *assembly);

/* Forgets all tiles so far. */
void vkf_assembly_reset (VkfAssembly *assembly);

/* What came in one buffer. An input without a buffer is absent. */
typedef struct {
  gint tile;
  guint variants;
  VkfInput first, transposed, alpha;
} VkfTilePiece;

/* Describes a piece's alpha; FALSE if the output has no use for it. */
gboolean vkf_assembly_get_alpha_info (const VkfAssembly *assembly, VkfFrameInfo *info);
/* Which variants of a tile have arrived */
guint vkf_assembly_variants_of (const VkfAssembly *assembly, gint tile);
gint vkf_assembly_missing_tiles (const VkfAssembly *assembly);

/* The piece that completes a frame also delivers it. FALSE without an error means that the client
 * has failed. */
gboolean vkf_assembly_add (
    VkfAssembly *assembly, const VkfTilePiece *piece, VkfStorage *frame, GError **error);
