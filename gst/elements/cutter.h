/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Has the GPU cut the tiles of vktta's buffers.
 *
 * A cutter belongs to the streaming thread, and lasts while caps, properties and target stay.
 */
#pragma once

#include "exec/image-program.h"
#include "plan/tta.h"
#include "tile-meta.h"

#define VKF_MAX_CUTS_PER_JOB 16

typedef struct VkfCutter VkfCutter;

/* What goes into one buffer. The buffers are borrowed. */
typedef struct {
  gint tile, first_variant;
  GstBuffer *buffer;
  GstBuffer *alpha; /* NULL unless it is to be cut too */
} VkfCut;

/* `out` describes a buffer. It borrows the client, and copies the rest. */
VkfCutter *vkf_cutter_new (VkfClient *client, VkfTarget target, const VkfTileSource *source,
    const VkfTileScheme *scheme, const VkfFrameInfo *out, GError **error);
void vkf_cutter_free (VkfCutter *cutter);

guint vkf_cutter_cuts_per_job (const VkfCutter *cutter);

/* These two return FALSE if the client has failed. `alpha` becomes a buffer for a tile's alpha,
 * which the caller owns, or NULL if none has to travel beside the tiles. */
gboolean vkf_cutter_new_alpha (VkfCutter *cutter, GstBuffer **alpha);
gboolean vkf_cutter_cut (VkfCutter *cutter, const VkfView *frame, const VkfCut *cuts, guint count);
