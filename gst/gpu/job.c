/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Transfers, barriers and dispatches. Barriers follow from what each command uses.
 */
#include "job.h"

#include "pipeline.h"

#define GST_CAT_DEFAULT vkf_memory_debug

/* Enough to keep the GPU busy while the CPU wakes up and records the next */
#define MAX_JOBS_IN_FLIGHT 4

/* A smaller upload ends sooner than a second submission would begin. */
#define MIN_BYTES_FOR_UPLOAD_LANE (1 << 20)

/* Taps in one submission: a fraction of a second even on a weak device, whose watchdog may end
 * anything longer */
#define MAX_WORK_ON_GPU (G_GUINT64_CONSTANT (1) << 30)
#define MAX_WORK_IN_SOFTWARE (G_GUINT64_CONSTANT (1) << 24)

void
vkf_storage_init (VkfStorage *storage, VkfBlock *block, gsize size)
{
  *storage = (VkfStorage){ .home = block->side, .size = size };
  storage->blocks[block->side] = block;
  storage->valid[block->side] = TRUE;
}

void
vkf_storage_clear (VkfStorage *storage)
{
  g_clear_pointer (&storage->blocks[VKF_ON_HOST], vkf_block_unref);
  g_clear_pointer (&storage->blocks[VKF_ON_DEVICE], vkf_block_unref);
}

static void
open_job (VkfJob *job, VkfClient *client)
{
  VkfScheduler *queue = client->device->scheduler;

  *job = (VkfJob){ .device = client->device, .client = client };
  job->batch = vkf_scheduler_open_batch (queue, client, &job->error);
  if (!job->batch)
    return;
  job->commands = vkf_scheduler_begin_commands (queue, job->batch, VKF_QUEUE_MAIN, &job->error);
  if (job->commands && job->batch->timestamps)
    vkCmdResetQueryPool (job->commands, job->batch->timestamps, 0, VKF_MAX_TIMESTAMPS);
}

void
vkf_job_begin (VkfJob *job, VkfClient *client)
{
  vkf_scheduler_lock (client->device->scheduler);
  vkf_scheduler_throttle (client->device->scheduler, client, MAX_JOBS_IN_FLIGHT - 1);
  open_job (job, client);
}

/* Timestamps come in pairs, around each run of dispatches. */
static void
time_kernels (VkfJob *job, gboolean running)
{
  VkfBatch *batch = job->batch;

  if (batch->timestamps && batch->n_timestamps % 2 != (guint32) running &&
      batch->n_timestamps < VKF_MAX_TIMESTAMPS)
    vkCmdWriteTimestamp (job->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, batch->timestamps,
        batch->n_timestamps++);
}

/* Submits even after an error: storages already count on the transfers recorded before it. */
static void
submit_recorded (VkfJob *job)
{
  const VkMemoryBarrier to_host = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
    VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
    VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT };

  if (!job->commands)
    return;
  time_kernels (job, FALSE);
  if (job->wrote_to_host)
    vkCmdPipelineBarrier (job->commands,
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
        VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
  vkf_scheduler_submit_commands (
      job->device->scheduler, job->batch, job->commands, TRUE, job->error ? NULL : &job->error);
}

gboolean
vkf_job_submit (VkfJob *job)
{
  submit_recorded (job);
  if (job->batch)
    vkf_scheduler_close_batch (job->device->scheduler, job->batch);
  vkf_scheduler_unlock (job->device->scheduler);

  if (!job->error)
    return TRUE;
  vkf_client_fail (job->client, job->error);
  g_clear_error (&job->error);
  return FALSE;
}

static void
note_uses (VkfJob *job, const VkfUse *uses, guint n_uses, VkfMoment now)
{
  for (guint i = 0; i < n_uses; i++) {
    VkfBlock *block = uses[i].block;

    if (block->last_use.ticket != now.ticket)
      vkf_batch_hold (job->batch, vkf_block_ref (block), (GDestroyNotify) vkf_block_unref);
    block->last_use = now;
    if (uses[i].writes) {
      block->last_write = now;
      job->wrote_to_host |= block->side == VKF_ON_HOST;
    }
  }
}

static VkfMoment
must_follow (const VkfUse *use)
{
  return use->writes ? use->block->last_use : use->block->last_write;
}

/* Comes before each command of the main lane. */
static void
order_command (VkfJob *job, const VkfUse *uses, guint n_uses)
{
  VkfScheduler *queue = job->device->scheduler;

  for (guint i = 0; i < n_uses; i++)
    if (!uses[i].alongside && !vkf_scheduler_is_ordered_after (queue, must_follow (&uses[i])))
      vkf_scheduler_record_barrier (queue, job->commands);
  note_uses (job, uses, n_uses, vkf_scheduler_next_moment (queue, job->batch));
}

static VkfBlock *
prepare_side (VkfJob *job, VkfStorage *storage, VkfLocation side, gboolean writes)
{
  if (!job->error && !storage->blocks[side])
    storage->blocks[side] = vkf_block_new (job->device, side, storage->size, &job->error);
  if (job->error)
    return NULL;
  if (side == VKF_ON_DEVICE)
    return storage->blocks[side];

  /* A decoder keeps its frames mapped, and may write to them again between uses. */
  if (storage->unflushed && !vkf_block_flush (storage->blocks[side], &job->error))
    return NULL;
  storage->unflushed = storage->write_maps > 0;
  storage->uninvalidated |= writes;
  if (storage->is_frame && !vkf_device_is_unified (job->device))
    GST_LOG ("%s %" G_GSIZE_FORMAT " bytes for %s", writes ? "download" : "upload", storage->size,
        job->client->name);
  return storage->blocks[side];
}

static void
copy_to_side (VkfJob *job, VkfStorage *storage, VkfLocation side)
{
  const VkBufferCopy everything = { storage->start, storage->start,
    storage->size - storage->start };
  VkfScheduler *queue = job->device->scheduler;
  VkfUse uses[] = { { NULL, TRUE }, { NULL, FALSE } };
  VkCommandBuffer commands = job->commands;
  guint64 after;

  if (storage->valid[side])
    return;
  uses[0].block = prepare_side (job, storage, side, TRUE);
  uses[1].block = prepare_side (job, storage, !side, FALSE);
  if (!uses[0].block || !uses[1].block)
    return;

  after = MAX (must_follow (&uses[0]).ticket, must_follow (&uses[1]).ticket);
  if (side == VKF_ON_DEVICE && storage->size >= MIN_BYTES_FOR_UPLOAD_LANE &&
      after < job->batch->ticket) {
    /* Semaphores order this lane; a barrier is still owed to earlier readers of the source. */
    note_uses (job, uses, G_N_ELEMENTS (uses),
        (VkfMoment){ job->batch->ticket, uses[1].block->last_use.command });
    commands = vkf_scheduler_begin_commands (queue, job->batch, VKF_QUEUE_UPLOAD, &job->error);
  } else {
    time_kernels (job, FALSE);
    order_command (job, uses, G_N_ELEMENTS (uses));
  }

  if (commands)
    vkCmdCopyBuffer (commands, uses[1].block->buffer, uses[0].block->buffer, 1, &everything);
  storage->valid[side] = commands &&
      (commands == job->commands ||
          vkf_scheduler_submit_upload (queue, commands, after, &job->error));
}

static VkfLocation
choose_side (const VkfJob *job, const VkfStorage *storage, VkfAccess access)
{
  if (vkf_device_is_unified (job->device))
    return VKF_ON_HOST;
  if (!(access & VKF_ACCESS_OVER_PCIE) || storage->home == VKF_ON_DEVICE)
    return VKF_ON_DEVICE;
  if (!(access & VKF_ACCESS_READ))
    return VKF_ON_HOST;
  if (access & VKF_ACCESS_WRITE)
    return storage->valid[VKF_ON_HOST] ? VKF_ON_HOST : VKF_ON_DEVICE;
  return storage->valid[VKF_ON_DEVICE] ? VKF_ON_DEVICE : VKF_ON_HOST;
}

VkfBlock *
vkf_job_use (VkfJob *job, VkfStorage *storage, VkfAccess access)
{
  VkfLocation side = choose_side (job, storage, access);
  VkfUse use = { NULL, (access & VKF_ACCESS_WRITE) != 0, (access & VKF_ACCESS_ALONGSIDE) != 0 };

  g_assert (job->n_uses < VKF_MAX_USES);
  if (access & VKF_ACCESS_READ)
    copy_to_side (job, storage, side);
  use.block = prepare_side (job, storage, side, use.writes);
  if (!use.block)
    return NULL;

  if ((access & VKF_ACCESS_CLEAR) && !use.block->cleared) {
    time_kernels (job, FALSE);
    order_command (job, &use, 1);
    vkCmdFillBuffer (job->commands, use.block->buffer, 0, VK_WHOLE_SIZE, 0);
    use.block->cleared = TRUE;
  }
  if (use.writes) {
    storage->valid[side] = TRUE;
    storage->valid[!side] = FALSE;
  }
  job->uses[job->n_uses++] = use;
  return use.block;
}

void
vkf_job_deliver (VkfJob *job, VkfStorage *storage)
{
  copy_to_side (job, storage, storage->home);
}

void
vkf_job_hold_buffer (VkfJob *job, GstBuffer *buffer)
{
  if (job->batch)
    vkf_batch_hold (job->batch, gst_buffer_ref (buffer), (GDestroyNotify) gst_mini_object_unref);
}

static gboolean
start_next_submission (VkfJob *job)
{
  VkfScheduler *queue = job->device->scheduler;

  job->commands =
      vkf_scheduler_submit_commands (queue, job->batch, job->commands, FALSE, &job->error)
      ? vkf_scheduler_begin_commands (queue, job->batch, VKF_QUEUE_MAIN, &job->error)
      : VK_NULL_HANDLE;
  return job->commands != VK_NULL_HANDLE;
}

void
vkf_job_dispatch (VkfJob *job, const VkfDispatch *dispatch)
{
  VkPipelineLayout layout = vkf_pipelines_layout (job->device->pipelines);
  guint64 max_work = vkf_device_is_software (job->device) ? MAX_WORK_IN_SOFTWARE : MAX_WORK_ON_GPU;
  guint32 rows = dispatch->groups[1];
  guint32 band = (guint32) CLAMP (max_work * rows / MAX (dispatch->work, 1), 1, rows);
  guint n_uses = job->n_uses;

  job->n_uses = 0;
  if (job->error)
    return;

  order_command (job, job->uses, n_uses);
  time_kernels (job, TRUE);
  for (guint32 row = 0; row < rows; row += band) {
    if (row > 0 && !start_next_submission (job))
      return;
    vkCmdBindPipeline (job->commands, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch->pipeline);
    vkCmdBindDescriptorSets (job->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1,
        &dispatch->descriptors, 0, NULL);
    vkCmdPushConstants (job->commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
        sizeof dispatch->arguments, &dispatch->arguments);
    vkCmdDispatchBase (
        job->commands, 0, row, 0, dispatch->groups[0], MIN (band, rows - row), dispatch->groups[2]);
  }
}

/* Bypasses the completion thread, which may itself be the caller: it runs buffers' destructors. */
gboolean
vkf_storage_download (VkfStorage *storage, VkfClient *client, GError **error)
{
  VkfScheduler *queue = client->device->scheduler;
  VkfJob job = { 0 };

  vkf_scheduler_lock (queue);
  if (!storage->valid[VKF_ON_HOST]) {
    open_job (&job, client);
    copy_to_side (&job, storage, VKF_ON_HOST);
    submit_recorded (&job);
  }
  vkf_scheduler_unlock (queue);

  if (job.batch)
    vkf_scheduler_finish_batch (queue, job.batch, job.error ? NULL : &job.error);
  if (job.error)
    g_propagate_error (error, job.error);
  return !job.error;
}
