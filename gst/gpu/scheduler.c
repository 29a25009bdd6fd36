/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Submission without waiting, and what follows when work ends or fails.
 */
#include "scheduler.h"

#include "queue.h"

#define GST_CAT_DEFAULT vkf_device_debug

/* Work behind a failure may never be signalled, so waiters look up now and then. */
#define WAIT_SLICE_NS (200 * GST_MSECOND)

typedef struct {
  gpointer data;
  GDestroyNotify release;
} Held;

struct VkfScheduler {
  VkfDevice *device;
  VkfQueue lanes[VKF_N_QUEUES];
  GThread *completion_thread;

  GMutex lock;
  GCond batch_closed, batch_retired;
  GQueue in_flight, idle;
  gboolean quitting;
  GError *failure; /* set once, atomically */

  guint64 last_upload;
  guint64 last_ticket, completed_ticket;
  guint64 last_command, last_command_before_barrier;
};

void
vkf_scheduler_lock (VkfScheduler *self)
{
  g_mutex_lock (&self->lock);
}

void
vkf_scheduler_unlock (VkfScheduler *self)
{
  g_mutex_unlock (&self->lock);
}

gboolean
vkf_scheduler_has_failed (VkfScheduler *self)
{
  return g_atomic_pointer_get (&self->failure) != NULL;
}

static gboolean
check_working (VkfScheduler *self, GError **error)
{
  if (self->failure)
    g_propagate_error (error, g_error_copy (self->failure));
  return !self->failure;
}

/* Takes `cause`. What the GPU has done is unknown from here on, so nothing more is trusted. */
static gboolean
fail (VkfScheduler *self, GError *cause, GError **error)
{
  if (self->failure) {
    g_error_free (cause);
  } else {
    GST_WARNING ("retiring the device: %s", cause->message);
    g_atomic_pointer_set (&self->failure, cause);
    /* Memory may be freed only once nothing runs, which a lost device promises too. */
    vkDeviceWaitIdle (self->device->handle);
  }
  return check_working (self, error);
}

gboolean
vkf_scheduler_wait (VkfScheduler *self, guint64 ticket, GError **error)
{
  const guint64 values[] = { ticket };
  const VkSemaphoreWaitInfo info = {
    .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
    .semaphoreCount = 1,
    .pSemaphores = &self->lanes[VKF_QUEUE_MAIN].timeline,
    .pValues = values,
  };
  gboolean done;

  vkf_scheduler_lock (self);
  while (self->completed_ticket < ticket && !self->failure) {
    GError *cause = NULL;
    VkResult result;

    vkf_scheduler_unlock (self);
    result = vkWaitSemaphores (self->device->handle, &info, WAIT_SLICE_NS);
    vkf_scheduler_lock (self);
    if (!vkf_check_result (result, "vkWaitSemaphores", &cause))
      fail (self, cause, NULL);
    else if (result == VK_SUCCESS && !self->failure)
      self->completed_ticket = MAX (self->completed_ticket, ticket);
  }
  done = self->completed_ticket >= ticket || check_working (self, error);
  vkf_scheduler_unlock (self);
  return done;
}

void
vkf_batch_hold (VkfBatch *batch, gpointer data, GDestroyNotify release)
{
  const Held held = { data, release };

  g_array_append_val (batch->held, held);
}

static void
log_kernel_time (VkfScheduler *self, const VkfBatch *batch)
{
  const VkfAdapter *adapter = &self->device->adapter;
  guint64 stamps[VKF_MAX_TIMESTAMPS], ticks = 0;

  if (batch->n_timestamps == 0 ||
      vkGetQueryPoolResults (self->device->handle, batch->timestamps, 0, batch->n_timestamps,
          sizeof stamps, stamps, sizeof stamps[0], VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
    return;
  for (guint32 i = 0; i < batch->n_timestamps; i += 2)
    ticks += (stamps[i + 1] - stamps[i]) & (G_MAXUINT64 >> (64 - adapter->timestamp_bits));
  GST_CAT_LOG (vkf_timing_debug, "%s: kernels took %.0f ns", batch->client->name,
      (gdouble) ticks * adapter->properties.limits.timestampPeriod);
}

static void
release_held (VkfBatch *batch)
{
  for (guint i = batch->held->len; i-- > 0;)
    g_array_index (batch->held, Held, i).release (g_array_index (batch->held, Held, i).data);
  g_array_set_size (batch->held, 0);
}

gboolean
vkf_scheduler_finish_batch (VkfScheduler *self, VkfBatch *batch, GError **error)
{
  gboolean done = vkf_scheduler_wait (self, batch->ticket, error);

  release_held (batch);
  vkf_scheduler_lock (self);
  g_queue_push_head (&self->idle, batch);
  vkf_scheduler_unlock (self);
  return done;
}

/* Since streams outlive their jobs, this thread never drops the device's last reference. */
static gpointer
retire_batches (gpointer data)
{
  VkfScheduler *self = data;

  vkf_scheduler_lock (self);
  while (!self->quitting) {
    VkfBatch *batch = g_queue_pop_head (&self->in_flight);
    g_autoptr (GError) error = NULL;

    if (!batch) {
      g_cond_wait (&self->batch_closed, &self->lock);
      continue;
    }

    vkf_scheduler_unlock (self);
    if (vkf_scheduler_wait (self, batch->ticket, &error))
      log_kernel_time (self, batch);
    else
      vkf_client_fail (batch->client, error);
    release_held (batch);
    vkf_scheduler_lock (self);

    batch->client->jobs_in_flight--;
    g_queue_push_head (&self->idle, batch);
    g_cond_broadcast (&self->batch_retired);
  }
  vkf_scheduler_unlock (self);
  return NULL;
}

void
vkf_scheduler_throttle (VkfScheduler *self, VkfClient *client, guint max_jobs)
{
  while (client->jobs_in_flight > max_jobs)
    g_cond_wait (&self->batch_retired, &self->lock);
}

void
vkf_client_drain (VkfClient *client)
{
  VkfScheduler *queue = client->device->scheduler;

  vkf_scheduler_lock (queue);
  vkf_scheduler_throttle (queue, client, 0);
  vkf_scheduler_unlock (queue);
}

static gboolean
ensure_timestamps (VkfScheduler *self, VkfBatch *batch, GError **error)
{
  const VkQueryPoolCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
    .queryType = VK_QUERY_TYPE_TIMESTAMP,
    .queryCount = VKF_MAX_TIMESTAMPS,
  };
  gboolean wanted = self->device->adapter.timestamp_bits > 0 &&
      gst_debug_category_get_threshold (vkf_timing_debug) >= GST_LEVEL_LOG;
  VkQueryPool pool = wanted ? batch->timestamps : VK_NULL_HANDLE;

  if (wanted && !pool &&
      !VKF_CALL (error, vkCreateQueryPool, self->device->handle, &info, NULL, &pool))
    return FALSE;
  if (!wanted && batch->timestamps)
    vkDestroyQueryPool (self->device->handle, batch->timestamps, NULL);
  batch->timestamps = pool;
  return TRUE;
}

VkfBatch *
vkf_scheduler_open_batch (VkfScheduler *self, VkfClient *client, GError **error)
{
  VkfBatch *batch;

  if (!check_working (self, error))
    return NULL;

  if (g_queue_is_empty (&self->idle)) {
    batch = g_new0 (VkfBatch, 1);
    for (gint lane = 0; lane < VKF_N_QUEUES; lane++)
      batch->command_buffers[lane] = g_array_new (FALSE, FALSE, sizeof (VkCommandBuffer));
    batch->held = g_array_new (FALSE, FALSE, sizeof (Held));
    g_queue_push_head (&self->idle, batch);
  }
  if (!ensure_timestamps (self, g_queue_peek_head (&self->idle), error))
    return NULL;

  batch = g_queue_pop_head (&self->idle);
  batch->client = client;
  batch->ticket = ++self->last_ticket;
  batch->n_begun[VKF_QUEUE_MAIN] = batch->n_begun[VKF_QUEUE_UPLOAD] = batch->n_timestamps = 0;
  return batch;
}

VkCommandBuffer
vkf_scheduler_begin_commands (
    VkfScheduler *self, VkfBatch *batch, VkfQueueRole lane, GError **error)
{
  GError *cause = NULL;
  VkCommandBuffer commands = vkf_queue_begin (
      &self->lanes[lane], batch->command_buffers[lane], batch->n_begun[lane]++, &cause);

  if (!commands)
    fail (self, cause, error);
  return commands;
}

gboolean
vkf_scheduler_submit_commands (
    VkfScheduler *self, VkfBatch *batch, VkCommandBuffer commands, gboolean last, GError **error)
{
  guint64 upload = batch->n_begun[VKF_QUEUE_UPLOAD] > 0 ? self->last_upload : 0;
  GError *cause = NULL;

  /* After a failure, what this would wait for may never come. */
  return check_working (self, error) &&
      (vkf_queue_submit (&self->lanes[VKF_QUEUE_MAIN], commands, &self->lanes[VKF_QUEUE_UPLOAD],
           upload, last ? batch->ticket : 0, &cause) ||
          fail (self, cause, error));
}

gboolean
vkf_scheduler_submit_upload (
    VkfScheduler *self, VkCommandBuffer commands, guint64 after_ticket, GError **error)
{
  GError *cause = NULL;

  return vkf_queue_submit (&self->lanes[VKF_QUEUE_UPLOAD], commands, &self->lanes[VKF_QUEUE_MAIN],
             after_ticket, ++self->last_upload, &cause) ||
      fail (self, cause, error);
}

void
vkf_scheduler_close_batch (VkfScheduler *self, VkfBatch *batch)
{
  batch->client->jobs_in_flight++;
  g_queue_push_tail (&self->in_flight, batch);
  g_cond_signal (&self->batch_closed);
}

gboolean
vkf_scheduler_is_ordered_after (const VkfScheduler *self, VkfMoment moment)
{
  return moment.command <= self->last_command_before_barrier;
}

void
vkf_scheduler_record_barrier (VkfScheduler *self, VkCommandBuffer commands)
{
  const VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  const VkMemoryBarrier barrier = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, writes,
    writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT };

  vkCmdPipelineBarrier (commands, stages, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
  self->last_command_before_barrier = self->last_command;
}

VkfMoment
vkf_scheduler_next_moment (VkfScheduler *self, const VkfBatch *batch)
{
  return (VkfMoment){ batch->ticket, ++self->last_command };
}

static gboolean
queue_open (VkfScheduler *self, GError **error)
{
  for (gint lane = 0; lane < VKF_N_QUEUES; lane++)
    if (!vkf_queue_open (
            &self->lanes[lane], self->device->handle, self->device->adapter.families[lane], error))
      return FALSE;
  self->completion_thread = g_thread_try_new ("vkf-completion", retire_batches, self, error);
  return self->completion_thread != NULL;
}

VkfScheduler *
vkf_scheduler_new (VkfDevice *device, GError **error)
{
  VkfScheduler *self = g_new0 (VkfScheduler, 1);

  self->device = device;
  g_mutex_init (&self->lock);
  g_cond_init (&self->batch_closed);
  g_cond_init (&self->batch_retired);
  if (!queue_open (self, error))
    g_clear_pointer (&self, vkf_scheduler_free);
  return self;
}

void
vkf_scheduler_free (VkfScheduler *self)
{
  VkDevice device = self->device->handle;
  VkfBatch *batch;

  vkf_scheduler_lock (self);
  self->quitting = TRUE;
  g_cond_signal (&self->batch_closed);
  vkf_scheduler_unlock (self);
  g_clear_pointer (&self->completion_thread, g_thread_join);

  vkDeviceWaitIdle (device);
  while ((batch = g_queue_pop_head (&self->idle))) {
    vkDestroyQueryPool (device, batch->timestamps, NULL);
    for (gint lane = 0; lane < VKF_N_QUEUES; lane++)
      g_array_unref (batch->command_buffers[lane]);
    g_array_unref (batch->held);
    g_free (batch);
  }
  for (gint lane = 0; lane < VKF_N_QUEUES; lane++)
    vkf_queue_close (&self->lanes[lane]);

  g_clear_error (&self->failure);
  g_cond_clear (&self->batch_retired);
  g_cond_clear (&self->batch_closed);
  g_mutex_clear (&self->lock);
  g_free (self);
}
