/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Records sequences of a dispatch list's dispatches once, into secondary command buffers, and
 * executes those in each job. Only dispatch-list.c uses this header.
 */
#pragma once

#include "stored-dispatch.h"

typedef struct VkfReplayCache VkfReplayCache;

/* Consecutive dispatches that are executed as one command */
typedef struct {
  guint first, end; /* their indices in the list; `end` is one past the last */
  guint32 depth; /* see vkf_dispatch_list_replay () */
  guint64 work;
} VkfDispatchSequence;

/* `dispatches` holds the list's VkfStoredDispatches, and `buffers` its own VkfMirroredBuffers. Both
 * must outlive the cache. Free the cache only when the GPU has finished the jobs that used it. */
VkfReplayCache *vkf_replay_cache_new (
    const VkfDevice *device, GArray *dispatches, GPtrArray *buffers);
void vkf_replay_cache_free (VkfReplayCache *cache);

/* Returns the longest sequence from `first`, and before `end`, that can be replayed in `job`. It
 * may be empty. */
VkfDispatchSequence vkf_replay_cache_find_sequence (
    const VkfReplayCache *cache, const VkfJob *job, guint first, guint end, guint32 depth);
/* Records the sequence if this is its first use, and executes it in `job`. */
void vkf_replay_cache_execute (
    VkfReplayCache *cache, VkfJob *job, const VkfDispatchSequence *sequence);
