/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Submits all work for a device in one order, and tracks its progress with a timeline semaphore.
 * Each batch of commands (VkfSubmission) signals a higher timeline value than the one before.
 *
 * If submitting or waiting fails, the state of the GPU is unknown. The scheduler has then failed
 * permanently, and every later submission, or wait for unfinished work, returns that first error.
 */
#pragma once

#include "submission.h"

typedef struct VkfScheduler VkfScheduler;

/* Returns whether the API that imported a semaphore can still signal it. It must not block. */
typedef gboolean (*VkfAliveFunc) (gpointer data, GError **error);

/* A semaphore exported to another API, so that each API can wait for the other on the GPU */
typedef struct {
  VkfScheduler *scheduler;
  VkSemaphore handle;
  VkfAliveFunc is_alive; /* NULL if the semaphore is binary */
  gpointer data; /* passed to is_alive */

  /* The scheduler's lock guards these: the timeline value of the last batch that used the
   * semaphore, and the last semaphore values that the device was told to wait for and to signal. */
  guint64 last_timeline_value, wait_value, signal_value;
} VkfExternalSemaphore;

/* `foreign` is NULL if the plugin has created `device`. The three must outlive the scheduler. Free
 * it only after all batches finish. */
VkfScheduler *vkf_scheduler_new (const VkfPhysicalDevice *physical, VkDevice device,
    const VkfForeignDevice *foreign, GError **error);
void vkf_scheduler_free (VkfScheduler *scheduler);

/* The lock also guards the usage state in VkfGpuBuffer and VkfMirroredBuffer. A job (job.h) holds
 * it while it records a batch, so batches run in the order in which they changed that state. */
void vkf_scheduler_lock (VkfScheduler *scheduler);
void vkf_scheduler_unlock (VkfScheduler *scheduler);

/* These two functions may be called with or without the lock. */
gboolean vkf_scheduler_has_failed (VkfScheduler *scheduler);
/* Returns FALSE, with a copy of the first error, if the scheduler has failed. */
gboolean vkf_scheduler_check (VkfScheduler *scheduler, GError **error);

/* Records a vkCmdPipelineBarrier () between all earlier and all later dispatches and transfers. */
void vkf_record_memory_barrier (VkCommandBuffer commands);

/* ---- Call these with the lock held ---- */

/* Returns the value for a new batch. Submit that batch before unlocking, unless it is empty. */
guint64 vkf_scheduler_next_timeline_value (VkfScheduler *scheduler);
/* Records a global memory barrier, unless one has been recorded since the command `earlier`. */
void vkf_scheduler_order_after (
    VkfScheduler *scheduler, VkCommandBuffer commands, VkfSyncPoint earlier);
/* Returns the sync point of the command that the caller is about to record. */
VkfSyncPoint vkf_scheduler_next_sync_point (
    VkfScheduler *scheduler, const VkfSubmission *submission);
/* Ends the command buffers, and submits them to their queues. */
gboolean vkf_scheduler_submit (VkfScheduler *scheduler, VkfSubmission *submission, GError **error);

/* ---- Call these without the lock, from any thread ---- */

/* Blocks until the batch with `timeline_value`, and all batches before it, have completed. */
gboolean vkf_scheduler_wait (VkfScheduler *scheduler, guint64 timeline_value, GError **error);

/* Creates a semaphore, and exports it as `fd`, which the caller owns. The caller must keep the
 * device open. Without `is_alive` the semaphore is binary, and values are ignored. Otherwise it is
 * a timeline semaphore: if `is_alive` returns FALSE the scheduler fails, and if the scheduler fails
 * the other API's waits are released. */
VkfExternalSemaphore *vkf_external_semaphore_new (
    VkfScheduler *scheduler, VkfAliveFunc is_alive, gpointer data, gint *fd, GError **error);
/* Waits until the device no longer uses `semaphore`, and frees it. */
void vkf_external_semaphore_free (VkfExternalSemaphore *semaphore);
/* Has the device signal `value` after all batches that have been submitted so far. */
gboolean vkf_external_semaphore_signal (
    VkfExternalSemaphore *semaphore, guint64 value, GError **error);
/* Later batches wait on the GPU for `value`. The other API must already have queued the signal. */
gboolean vkf_external_semaphore_wait (
    VkfExternalSemaphore *semaphore, guint64 value, GError **error);
