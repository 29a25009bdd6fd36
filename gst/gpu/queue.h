/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The order of a device's work, its timeline, and the thread that retires finished work.
 */
#pragma once

#include "block.h"
#include "stream.h"

/* What one job submits, and keeps alive until the GPU is done with it. Batches are recycled. */
typedef struct {
  VkfStream *stream;
  guint64 ticket; /* the timeline's value once it is done */

  GArray *command_buffers[VKF_N_LANES];
  guint n_begun[VKF_N_LANES];
  VkQueryPool timestamps; /* only while kernel times are logged */
  guint32 n_timestamps;

  GArray *held; /* released last to first */
} VkfBatch;

#define VKF_MAX_TIMESTAMPS 64

VkfQueue *vkf_queue_new (VkfDevice *device, GError **error);
void vkf_queue_free (VkfQueue *queue);

/* The lock guards the queue, and what every block and memory knows about the GPU's use of it.
 * It is held from the beginning of a batch to its submission, so that batches run in the order
 * in which they changed that knowledge. */
void vkf_queue_lock (VkfQueue *queue);
void vkf_queue_unlock (VkfQueue *queue);

/* These need the lock. A failure of theirs, but for the first's allocations, is the queue's. */
VkfBatch *vkf_queue_open_batch (VkfQueue *queue, VkfStream *stream, GError **error);
VkCommandBuffer vkf_queue_begin_commands (
    VkfQueue *queue, VkfBatch *batch, VkfLane lane, GError **error);
gboolean vkf_queue_submit_commands (
    VkfQueue *queue, VkfBatch *batch, VkCommandBuffer commands, gboolean last, GError **error);
/* The batch's main commands wait for its uploads, so its ticket stands for both. */
gboolean vkf_queue_submit_upload (
    VkfQueue *queue, VkCommandBuffer commands, guint64 after_ticket, GError **error);
/* Hands the batch over to be retired, whether or not it could be submitted. */
void vkf_queue_close_batch (VkfQueue *queue, VkfBatch *batch);
/* Blocks while the stream has more than `max_jobs` in flight. */
void vkf_queue_throttle (VkfQueue *queue, VkfStream *stream, guint max_jobs);

/* Whether a command recorded now is certain to run after that moment; needs the lock */
gboolean vkf_queue_is_ordered_after (const VkfQueue *queue, VkfMoment moment);
void vkf_queue_record_barrier (VkfQueue *queue, VkCommandBuffer commands);
VkfMoment vkf_queue_next_moment (VkfQueue *queue, const VkfBatch *batch);

/* These must not have the lock. */
gboolean vkf_queue_wait (VkfQueue *queue, guint64 ticket, GError **error);
/* For a batch that is not closed: waits for it and retires it on the caller's thread. */
gboolean vkf_queue_finish_batch (VkfQueue *queue, VkfBatch *batch, GError **error);
/* Returns once all that the stream's jobs held is released, and their errors are reported. */
void vkf_stream_drain (VkfStream *stream);
gboolean vkf_queue_has_failed (VkfQueue *queue);

void vkf_batch_hold (VkfBatch *batch, gpointer data, GDestroyNotify release);
