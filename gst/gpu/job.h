/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A job is the GPU work that an element submits for one GstBuffer. It records commands, inserts the
 * barriers that their buffer accesses require, and submits them.
 *
 * A job is submitted in batches of bounded work, because submitted work cannot be cancelled, and a
 * desktop resets a GPU that is busy with one submission for seconds. Most jobs are one batch.
 *
 * A job lives on the caller's stack. Except between batches, it holds the scheduler's lock, which
 * blocks all other users of the device: from begin to submit, do not compile pipelines, map or push
 * GstBuffers, or allocate except with vkf_job_allocate (). After the first error, recording does
 * nothing, so only the final submit needs to be checked.
 */
#pragma once

#include "device-context.h"

/* One command's access to one buffer */
typedef struct {
  VkfGpuBuffer *buffer;
  gboolean writes;
  gboolean is_disjoint; /* needs no barrier: the previous command wrote other bytes */
} VkfUse;

typedef struct {
  VkfDeviceContext *context;
  VkfDevice *device;
  /* The caller may set these two fields after vkf_job_begin (). The function is called between
   * batches, without the scheduler's lock. If it returns TRUE, the rest of the job is dropped. */
  gboolean (*should_cancel) (gpointer user_data);
  gpointer user_data;

  VkfSubmission *submission; /* the batch that is being recorded; may be NULL after an error */
  VkCommandBuffer commands;
  guint64 work; /* the estimated work in that batch; see VKF_WORK_PER_TAP in kernel.h */
  GSList *held; /* see vkf_job_hold () */
  GError *error;
  gboolean is_cancelled; /* `error` is then set too, but is not reported */
} VkfJob;

/* Begins a job, once the context's pipelines are compiled and fewer than the maximum number of jobs
 * are in flight. A failed compilation is the job's error. Only the context's owner may call it. */
void vkf_job_begin (VkfJob *job, VkfDeviceContext *context);
/* Ends the job without waiting for the GPU. Returns FALSE if the job was cancelled or has failed.
 * An error is reported through vkf_device_context_fail (). */
gboolean vkf_job_submit (VkfJob *job);

/* These begin a job, and end it by waiting for the GPU. Any thread may call them. The job must stay
 * one batch: record no dispatches, and call vkf_job_allocate () only before the first command. */
void vkf_job_begin_blocking (VkfJob *job, VkfDeviceContext *context);
gboolean vkf_job_submit_and_wait (VkfJob *job, GError **error);

/* Takes ownership of `data`, and calls `release` when the GPU has finished the job's last batch.
 * The VkfGpuBuffers that commands use are held automatically, and are released before `data`. */
void vkf_job_hold (VkfJob *job, gpointer data, GDestroyNotify release);

/* Calls vkf_gpu_buffer_new (). Allocating is slow, so this submits what has been recorded, and
 * drops the scheduler's lock meanwhile. Other threads may then change what that lock guards. */
VkfGpuBuffer *vkf_job_allocate (VkfJob *job, VkfLocation location, gsize size);

/* Call this before recording a transfer into `job->commands`. If it returns FALSE, record none. */
gboolean vkf_job_begin_transfer (VkfJob *job, const VkfUse *uses, guint n_uses);
/* Copies the bytes from `start` up to `end` to the same offsets in `to`. Returns FALSE on error. */
gboolean vkf_job_copy (VkfJob *job, VkfGpuBuffer *to, VkfGpuBuffer *from, gsize start, gsize end);
void vkf_job_zero (VkfJob *job, VkfGpuBuffer *buffer);
/* Writes a little data with vkCmdUpdateBuffer (). `offset` and `bytes` are multiples of 4. */
void vkf_job_write (
    VkfJob *job, VkfGpuBuffer *buffer, gsize offset, gconstpointer data, gsize bytes);

/* Returns the limit on the estimated work in one submission batch. */
guint64 vkf_job_get_max_batch_work (const VkfJob *job);
/* Returns how many of `n_rows` rows of workgroups to dispatch next, or 0 after an error. A full
 * batch is submitted first, which drops the lock, so call this before
 * vkf_mirrored_buffer_use (). */
guint32 vkf_job_reserve_rows (VkfJob *job, guint64 work_per_row, guint32 n_rows);
/* Call this before recording a dispatch into `job->commands`. If it returns FALSE, record none. */
gboolean vkf_job_begin_dispatch (VkfJob *job, const VkfUse *uses, guint n_uses);
