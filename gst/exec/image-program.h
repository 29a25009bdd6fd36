/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A program of image kernels, which reads one frame and writes another.
 *
 * Passes are recorded once, when the plan changes. Each call then aims the dispatches at a frame,
 * or at a tile of it, and replays them. Ownership and threads are as for a VkfProgram.
 */
#pragma once

#include "gpu/program.h"
#include "image-kernel.h"
#include "memory/view.h"

typedef struct VkfImageProgram VkfImageProgram;

/* `target` is where the destination is wanted. */
VkfImageProgram *vkf_image_program_new (VkfClient *client, VkfTarget target);
void vkf_image_program_free (VkfImageProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfImageProgram, vkf_image_program_free)

/* That of a last pass */
VkfRoute vkf_image_program_get_route (const VkfImageProgram *program);

/* ---- Recording: not in a job. Passes are borrowed. After an error, only freeing is left. ---- */

/* The pass reads the call's source, unless the pass before it was not `last`: that one's result
 * then waits for it in scratch memory. A `last` pass writes the call's destination. */
gboolean vkf_image_program_add (
    VkfImageProgram *program, VkfFitFunc fit, const VkfPass *pass, gboolean last, GError **error);

/* The pass reads and writes `rect` of the call's destination, whatever else the call says. */
gboolean vkf_image_program_add_retouch (
    VkfImageProgram *program, VkfFitFunc fit, const VkfPass *pass, VkfRect rect, GError **error);

/* Whether the geometry of each call decides all that it writes */
gboolean vkf_image_program_is_ruled (const VkfImageProgram *program);

/* ---- Replaying ---- */

/* All of it is borrowed, and what is left zero is not used. */
typedef struct {
  const VkfView *src;
  VkfStorage *dst; /* in its default layout */
  gint n_images;
  gint first_dst_image; /* if not 0, the job's last dispatch wrote the images before it */
  gboolean adds_to_dst; /* what is there already must stay */
  VkfRect rect; /* of the destination frame; all of it if empty */
  gint shift[2]; /* from its coordinates to the entries of the taps */
  gconstpointer own_arguments; /* as the kernel's header describes them */
  VkfBinding further_operands[2]; /* likewise */
  /* For a ruled pass. If each image has its own, one with an empty `dst` makes the image zero. */
  const VkfGeometry *geometries;
} VkfImageCall;

void vkf_image_program_replay (VkfImageProgram *program, VkfJob *job, const VkfImageCall *call);

/* A whole job: replays the program, delivers the destination and submits. The source's
 * buffer is held until the GPU is done. FALSE means that the client has failed. */
gboolean vkf_image_program_run (VkfImageProgram *program, const VkfImageCall *call);
