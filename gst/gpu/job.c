/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Records a job, which is an element's GPU work for one GstBuffer, with its barriers and transfers,
 * and submits it in one or more batches (VkfSubmission). A batch runs its large host-to-device
 * copies on the upload queue, and then its other commands on the compute queue.
 */
#include "job.h"

/* Below this size, a separate submission to the upload queue costs more time than it saves. */
#define MIN_BYTES_FOR_UPLOAD_QUEUE (1 << 20)

/* Vulkan's limit for the dataSize of vkCmdUpdateBuffer () */
#define MAX_UPDATE_BYTES 65536

/* Takes the scheduler's lock, which excludes the device's other jobs, even after an error. Begins a
 * batch unless one is open, and assigns it the timeline semaphore value to signal when done. */
static void
lock_and_open_batch (VkfJob *job)
{
  VkfScheduler *scheduler = job->device->scheduler;

  if (!job->submission && !job->error)
    job->submission = vkf_device_context_take_submission (job->context, &job->error);
  vkf_scheduler_lock (scheduler);
  if (!job->submission)
    return;
  job->submission->timeline_value = vkf_scheduler_next_timeline_value (scheduler);
  job->commands = job->submission->commands[VKF_QUEUE_COMPUTE];
  job->work = 0;
}

void
vkf_job_begin_blocking (VkfJob *job, VkfDeviceContext *context)
{
  *job = (VkfJob){ context, vkf_device_context_get_device (context) };
  lock_and_open_batch (job);
}

void
vkf_job_begin (VkfJob *job, VkfDeviceContext *context)
{
  *job = (VkfJob){ context, vkf_device_context_get_device (context) };
  vkf_compiler_wait (vkf_device_context_get_compiler (context), &job->error);
  vkf_device_context_make_room (context);
  lock_and_open_batch (job);
}

/* If `buffer` is shared with another API, records a queue family ownership acquire or release. */
static void
transfer_ownership (VkfJob *job, const VkfGpuBuffer *buffer, gboolean acquires)
{
  const VkBufferMemoryBarrier barrier = vkf_gpu_buffer_describe_transfer (
      buffer, job->device->physical.families[VKF_QUEUE_COMPUTE], acquires);

  if (vkf_gpu_buffer_is_shared (buffer))
    vkCmdPipelineBarrier (job->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
        VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 1, &barrier, 0, NULL);
}

/* Submits even after an error, because mirrored-buffer.c already counts the copies recorded so far
 * as done. Returns the submission, for vkf_device_context_retire (), or NULL if none was open. */
static VkfSubmission *
submit_batch_and_unlock (VkfJob *job)
{
  const VkMemoryBarrier to_host = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
    VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
    VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT };
  VkfSubmission *submission = g_steal_pointer (&job->submission);

  if (submission) {
    vkf_submission_time_kernels (submission, FALSE);
    for (guint i = 0; i < submission->buffers->len; i++)
      transfer_ownership (job, submission->buffers->pdata[i], FALSE);
    if (submission->writes_host_memory)
      vkCmdPipelineBarrier (job->commands,
          VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
          VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
    vkf_scheduler_submit (job->device->scheduler, submission, job->error ? NULL : &job->error);
  }
  vkf_scheduler_unlock (job->device->scheduler);
  return submission;
}

gboolean
vkf_job_submit (VkfJob *job)
{
  VkfSubmission *last = submit_batch_and_unlock (job);
  g_autoptr (GError) error = g_steal_pointer (&job->error);

  if (last) {
    last->ends_job = TRUE;
    last->held = g_steal_pointer (&job->held);
    vkf_device_context_retire_later (job->context, last);
  }
  if (error && !job->is_cancelled)
    vkf_device_context_fail (job->context, error);
  if (job->held) {
    /* No last batch could be opened, and the earlier batches may still use what the job holds. */
    vkf_device_context_drain (job->context);
    vkf_held_list_release (&job->held);
  }
  return !error;
}

gboolean
vkf_job_submit_and_wait (VkfJob *job, GError **error)
{
  VkfScheduler *scheduler = job->device->scheduler;
  VkfSubmission *submission = submit_batch_and_unlock (job);

  if (submission) {
    vkf_scheduler_wait (scheduler, submission->timeline_value, job->error ? NULL : &job->error);
    vkf_device_context_retire (job->context, submission);
  }
  vkf_held_list_release (&job->held);
  if (job->error)
    g_propagate_error (error, job->error);
  return !job->error;
}

void
vkf_job_hold (VkfJob *job, gpointer data, GDestroyNotify release)
{
  vkf_held_list_add (&job->held, data, release);
}

VkfGpuBuffer *
vkf_job_allocate (VkfJob *job, VkfLocation location, gsize size)
{
  VkfGpuBuffer *buffer = NULL;

  if (job->error)
    return NULL;
  /* Allocating is slow, so drop the lock. Other jobs may then submit work that depends on this
   * batch, so submit it first, unless it uses no buffer and so has no commands yet. */
  if (job->submission->buffers->len > 0)
    vkf_device_context_retire_later (job->context, submit_batch_and_unlock (job));
  else
    vkf_scheduler_unlock (job->device->scheduler);
  if (!job->error)
    buffer = vkf_gpu_buffer_new (job->device->heap, location, size, &job->error);
  lock_and_open_batch (job);
  return buffer;
}

/* Submits the batch and begins the next. Other threads can use the device in between. */
static void
begin_next_batch (VkfJob *job)
{
  vkf_device_context_retire_later (job->context, submit_batch_and_unlock (job));
  if (!job->error &&
      (vkf_device_context_has_failed (job->context) ||
          (job->should_cancel && job->should_cancel (job->user_data)))) {
    job->is_cancelled = TRUE;
    vkf_set_error (&job->error, VKF_ERROR_FAILED, VKF_HERE, "The job was cancelled");
  }
  if (!job->error)
    vkf_device_context_make_room (job->context);
  lock_and_open_batch (job);
}

guint64
vkf_job_get_max_batch_work (const VkfJob *job)
{
  const VkfTuning *tuning = job->device->tuning;

  return vkf_device_is_unified (job->device) ? tuning->max_unified_batch_work
                                             : tuning->max_batch_work;
}

guint32
vkf_job_reserve_rows (VkfJob *job, guint64 work_per_row, guint32 n_rows)
{
  guint64 max_work = vkf_job_get_max_batch_work (job);
  /* `needed` is the work (estimated GPU time) that must fit in the open batch: all `n_rows` rows of
   * workgroups if an empty batch could hold them, and otherwise one row. Splitting a dispatch is
   * avoided because the GPU is partly idle while each part finishes. */
  guint64 needed = work_per_row > max_work / n_rows ? work_per_row : work_per_row * n_rows;

  if (!job->error && job->work > 0 && job->work + needed > max_work)
    begin_next_batch (job);
  if (job->error)
    return 0;
  n_rows = (guint32) CLAMP ((max_work - job->work) / MAX (work_per_row, 1), 1, n_rows);
  job->work = MIN (job->work + work_per_row * n_rows, max_work);
  return n_rows;
}

/* Stores the sync point `now` as each buffer's last use. On a buffer's first use in a batch, also
 * references the buffer, and acquires it from the other API if it is shared. */
static void
track_uses (VkfJob *job, const VkfUse *uses, guint n_uses, VkfSyncPoint now)
{
  for (guint i = 0; i < n_uses; i++) {
    VkfGpuBuffer *buffer = uses[i].buffer;

    if (buffer->last_use.timeline_value != now.timeline_value) {
      g_ptr_array_add (job->submission->buffers, vkf_gpu_buffer_ref (buffer));
      transfer_ownership (job, buffer, TRUE);
    }
    buffer->last_use = now;
    if (uses[i].writes) {
      buffer->last_write = now;
      job->submission->writes_host_memory |= buffer->location == VKF_ON_HOST;
    }
  }
}

/* Returns the sync point (batch and command number) of the last command that `use` must await. */
static VkfSyncPoint
last_conflict (const VkfUse *use)
{
  return use->writes ? use->buffer->last_use : use->buffer->last_write;
}

/* Records a barrier if the next command on the compute queue needs one, and calls track_uses (). */
static void
synchronize_command (VkfJob *job, const VkfUse *uses, guint n_uses)
{
  VkfScheduler *scheduler = job->device->scheduler;

  for (guint i = 0; i < n_uses; i++)
    if (!uses[i].is_disjoint)
      vkf_scheduler_order_after (scheduler, job->commands, last_conflict (&uses[i]));
  track_uses (job, uses, n_uses, vkf_scheduler_next_sync_point (scheduler, job->submission));
}

gboolean
vkf_job_begin_transfer (VkfJob *job, const VkfUse *uses, guint n_uses)
{
  if (job->error)
    return FALSE;
  vkf_submission_time_kernels (job->submission, FALSE);
  synchronize_command (job, uses, n_uses);
  return TRUE;
}

gboolean
vkf_job_begin_dispatch (VkfJob *job, const VkfUse *uses, guint n_uses)
{
  if (job->error)
    return FALSE;
  synchronize_command (job, uses, n_uses);
  vkf_submission_time_kernels (job->submission, TRUE);
  return TRUE;
}

gboolean
vkf_job_copy (VkfJob *job, VkfGpuBuffer *to, VkfGpuBuffer *from, gsize start, gsize end)
{
  const VkBufferCopy range = { start, start, end - start };
  const VkfUse uses[] = { { to, TRUE }, { from, FALSE } };
  guint64 after =
      MAX (last_conflict (&uses[0]).timeline_value, last_conflict (&uses[1]).timeline_value);

  if (job->error)
    return FALSE;
  /* Use the compute queue for downloads, small copies, and copies that depend on a command of this
   * batch. The upload queue would run the copy before that command. */
  if (to->location == VKF_ON_HOST || end < MIN_BYTES_FOR_UPLOAD_QUEUE ||
      after == job->submission->timeline_value) {
    vkf_job_begin_transfer (job, uses, G_N_ELEMENTS (uses));
    vkCmdCopyBuffer (job->commands, from->handle, to->handle, 1, &range);
    return TRUE;
  }

  /* Command numbers only decide where barriers go. Semaphores order this copy, so it gets no new
   * number. `from` keeps that of its last use, as the next write may need a barrier after it. */
  track_uses (job, uses, G_N_ELEMENTS (uses),
      (VkfSyncPoint){ job->submission->timeline_value, from->last_use.command });
  return vkf_submission_upload (
      job->submission, to->handle, from->handle, &range, after, &job->error);
}

void
vkf_job_zero (VkfJob *job, VkfGpuBuffer *buffer)
{
  if (vkf_job_begin_transfer (job, &(VkfUse){ buffer, TRUE }, 1))
    vkCmdFillBuffer (job->commands, buffer->handle, 0, VK_WHOLE_SIZE, 0);
}

void
vkf_job_write (VkfJob *job, VkfGpuBuffer *buffer, gsize offset, gconstpointer data, gsize bytes)
{
  if (!vkf_job_begin_transfer (job, &(VkfUse){ buffer, TRUE }, 1))
    return;
  for (gsize done = 0; done < bytes; done += MAX_UPDATE_BYTES)
    vkCmdUpdateBuffer (job->commands, buffer->handle, offset + done,
        MIN (bytes - done, MAX_UPDATE_BYTES), (const guint8 *) data + done);
}
