/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Records sequences of a dispatch list's dispatches once, into secondary command buffers, and
 * executes those in each job. Only dispatch-list.c uses this header.
 */
#pragma once

#include "stored-dispatch.h"

typedef struct VkfCommandCache VkfCommandCache;

/* Consecutive dispatches that are executed with one vkCmdExecuteCommands () */
typedef struct {
  guint first, end; /* their indices in the list; `end` is one past the last */
  guint32 n_images; /* see vkf_dispatch_list_encode_cached () */
  guint64 work;
} VkfDispatchSequence;

/* `dispatches` holds the list's VkfStoredDispatches, and `buffers` its own VkfMirroredBuffers. Both
 * must outlive the cache. Free the cache only when the GPU has finished the jobs that used it. */
VkfCommandCache *vkf_command_cache_new (
    const VkfDevice *device, GArray *dispatches, GPtrArray *buffers);
void vkf_command_cache_free (VkfCommandCache *cache);

/* Returns the longest sequence from `first`, and before `end`, that `job` can execute from a
 * secondary command buffer. The sequence may be empty. */
VkfDispatchSequence vkf_command_cache_find_sequence (
    const VkfCommandCache *cache, const VkfJob *job, guint first, guint end, guint32 n_images);
/* Records the sequence if this is its first use, and executes it in `job`. */
void vkf_command_cache_execute (
    VkfCommandCache *cache, VkfJob *job, const VkfDispatchSequence *sequence);
