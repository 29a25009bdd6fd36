/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A planned pass, made ready on a device and recorded into jobs.
 */
#pragma once

#include "gpu/bindings.h"
#include "memory/input.h"
#include "plan/pass.h"

GST_DEBUG_CATEGORY_EXTERN (vkf_debug);

/* Where a step's results are wanted */
typedef enum {
  VKF_TARGET_DEVICE,
  VKF_TARGET_HOST,
  VKF_TARGET_IN_PLACE /* wherever the frame is */
} VkfTarget;

typedef struct {
  VkfPass *pass;
  VkfBindings *bindings;
  VkPipeline pipeline;
  VkfAccess src_access, dst_access;
} VkfStep;

/* Takes the pass. A NULL pass gives NULL, so that a planner's result can be handed straight in.
 * Any other NULL means that the client has failed. */
VkfStep *vkf_step_new (VkfClient *client, VkfPass *pass, VkfTarget target);
void vkf_step_free (VkfStep *step);

/* What differs from one dispatch of a step to the next */
typedef struct {
  const VkfInput *src, *src_transposed;
  VkfStorage *dst;
  gint first_dst_image;
  gboolean adds_to_dst; /* what is there already must stay */
  VkfStorage *sum;
  VkfRect rect; /* empty for all of the destination */
  gint shift[2];
  gint variants; /* as in VkfArguments */
  gint n_images;
} VkfCall;

void vkf_step_record (const VkfStep *step, VkfJob *job, const VkfCall *call);

/* Steps of which each reads what the one before it wrote */
typedef struct VkfChain VkfChain;

/* Takes the VkfPasses; NULL as for a step. */
VkfChain *vkf_chain_new (VkfClient *client, GPtrArray *passes, VkfTarget target);
void vkf_chain_free (VkfChain *chain);
void vkf_chain_record (const VkfChain *chain, VkfJob *job, const VkfCall *call);

/* Device memory that never leaves an element. NULL means that the client has failed. */
VkfStorage *vkf_scratch_new (VkfClient *client, gsize size);
void vkf_scratch_free (VkfStorage *scratch);
