/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The order of a device's work, its timeline, and the thread that retires finished work.
 */
#pragma once

#include "block.h"
#include "client.h"

/* What one job submits, and keeps alive until the GPU is done with it. Batches are recycled. */
typedef struct {
  VkfClient *client;
  guint64 ticket; /* the timeline's value once it is done */

  GArray *command_buffers[VKF_N_QUEUES];
  guint n_begun[VKF_N_QUEUES];
  VkQueryPool timestamps; /* only while kernel times are logged */
  guint32 n_timestamps;

  GArray *held; /* released last to first */
} VkfBatch;

#define VKF_MAX_TIMESTAMPS 64

VkfScheduler *vkf_scheduler_new (VkfDevice *device, GError **error);
void vkf_scheduler_free (VkfScheduler *queue);

/* The lock guards the queue, and what every block and memory knows about the GPU's use of it.
 * It is held from the beginning of a batch to its submission, so that batches run in the order
 * in which they changed that knowledge. */
void vkf_scheduler_lock (VkfScheduler *queue);
void vkf_scheduler_unlock (VkfScheduler *queue);

/* These need the lock. A failure of theirs, but for the first's allocations, is the queue's. */
VkfBatch *vkf_scheduler_open_batch (VkfScheduler *queue, VkfClient *client, GError **error);
VkCommandBuffer vkf_scheduler_begin_commands (
    VkfScheduler *queue, VkfBatch *batch, VkfQueueRole lane, GError **error);
gboolean vkf_scheduler_submit_commands (
    VkfScheduler *queue, VkfBatch *batch, VkCommandBuffer commands, gboolean last, GError **error);
/* The batch's main commands wait for its uploads, so its ticket stands for both. */
gboolean vkf_scheduler_submit_upload (
    VkfScheduler *queue, VkCommandBuffer commands, guint64 after_ticket, GError **error);
/* Hands the batch over to be retired, whether or not it could be submitted. */
void vkf_scheduler_close_batch (VkfScheduler *queue, VkfBatch *batch);
/* Blocks while the client has more than `max_jobs` in flight. */
void vkf_scheduler_throttle (VkfScheduler *queue, VkfClient *client, guint max_jobs);

/* Whether a command recorded now is certain to run after that moment; needs the lock */
gboolean vkf_scheduler_is_ordered_after (const VkfScheduler *queue, VkfMoment moment);
void vkf_scheduler_record_barrier (VkfScheduler *queue, VkCommandBuffer commands);
VkfMoment vkf_scheduler_next_moment (VkfScheduler *queue, const VkfBatch *batch);

/* These must not have the lock. */
gboolean vkf_scheduler_wait (VkfScheduler *queue, guint64 ticket, GError **error);
/* For a batch that is not closed: waits for it and retires it on the caller's thread. */
gboolean vkf_scheduler_finish_batch (VkfScheduler *queue, VkfBatch *batch, GError **error);
/* Returns once all that the client's jobs held is released, and their errors are reported. */
void vkf_client_drain (VkfClient *client);
gboolean vkf_scheduler_has_failed (VkfScheduler *queue);

void vkf_batch_hold (VkfBatch *batch, gpointer data, GDestroyNotify release);
