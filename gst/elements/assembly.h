/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Has the GPU build frames from tiles that arrive in any order.
 *
 * A merger has the programs and the spare memory for one setup. An assembly is one frame in the
 * making, and holds a reference to its merger. Both belong to the streaming thread.
 */
#pragma once

#include "memory/view.h"
#include "merge-setup.h"

typedef struct VkfMerger VkfMerger;
typedef struct VkfAssembly VkfAssembly;

/* Borrows the client, and takes the setup's caps. */
VkfMerger *vkf_merger_new (VkfClient *client, const VkfMergeSetup *setup);
void vkf_merger_unref (VkfMerger *merger);
const VkfMergeSetup *vkf_merger_get_setup (const VkfMerger *merger);

/* `frame` is where it is built, and must last as long. */
VkfAssembly *vkf_assembly_new (VkfMerger *merger, VkfStorage *frame);
void vkf_assembly_free (VkfAssembly *assembly);
const VkfMergeSetup *vkf_assembly_get_setup (const VkfAssembly *assembly);

/* What came in one buffer. A view without a buffer is absent. */
typedef struct {
  gint tile;
  guint variants;
  VkfView first, transposed, alpha;
} VkfTilePiece;

/* Describes a piece's alpha; FALSE if the output has no use for it. */
gboolean vkf_assembly_get_alpha_info (const VkfAssembly *assembly, VkfFrameInfo *info);
/* Which variants of a tile have arrived */
guint vkf_assembly_variants_of (const VkfAssembly *assembly, gint tile);
gint vkf_assembly_missing_tiles (const VkfAssembly *assembly);

/* The piece that completes a frame also delivers it. FALSE without an error means that the client
 * has failed. */
gboolean vkf_assembly_add (VkfAssembly *assembly, const VkfTilePiece *piece, GError **error);
