/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Submission without waiting, and what follows when work ends or fails.
 */
#include "queue.h"

#define GST_CAT_DEFAULT vkf_device_debug

/* Work behind a failure may never be signalled, so waiters look up now and then. */
#define WAIT_SLICE_NS (200 * GST_MSECOND)

typedef struct {
  gpointer data;
  GDestroyNotify release;
} Held;

struct VkfQueue {
  VkfDevice *device;
  VkQueue handle;
  VkCommandPool command_pool;
  VkSemaphore timeline;
  GThread *completion_thread;

  GMutex lock;
  GCond batch_closed, batch_retired;
  GQueue in_flight, idle;
  gboolean quitting;
  GError *failure; /* set once, atomically */

  guint64 last_ticket, completed_ticket;
  guint64 last_command, last_command_before_barrier;
};

void
vkf_queue_lock (VkfQueue *self)
{
  g_mutex_lock (&self->lock);
}

void
vkf_queue_unlock (VkfQueue *self)
{
  g_mutex_unlock (&self->lock);
}

gboolean
vkf_queue_has_failed (VkfQueue *self)
{
  return g_atomic_pointer_get (&self->failure) != NULL;
}

static gboolean
check_working (VkfQueue *self, GError **error)
{
  if (self->failure)
    g_propagate_error (error, g_error_copy (self->failure));
  return !self->failure;
}

/* Takes `cause`. What the GPU has done is unknown from here on, so nothing more is trusted. */
static gboolean
fail (VkfQueue *self, GError *cause, GError **error)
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
vkf_queue_wait (VkfQueue *self, guint64 ticket, GError **error)
{
  const guint64 values[] = { ticket };
  const VkSemaphoreWaitInfo info = {
    .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
    .semaphoreCount = 1,
    .pSemaphores = &self->timeline,
    .pValues = values,
  };
  gboolean done;

  vkf_queue_lock (self);
  while (self->completed_ticket < ticket && !self->failure) {
    GError *cause = NULL;
    VkResult result;

    vkf_queue_unlock (self);
    result = vkWaitSemaphores (self->device->handle, &info, WAIT_SLICE_NS);
    vkf_queue_lock (self);
    if (!vkf_check_result (result, "vkWaitSemaphores", &cause))
      fail (self, cause, NULL);
    else if (result == VK_SUCCESS && !self->failure)
      self->completed_ticket = MAX (self->completed_ticket, ticket);
  }
  done = self->completed_ticket >= ticket || check_working (self, error);
  vkf_queue_unlock (self);
  return done;
}

void
vkf_batch_hold (VkfBatch *batch, gpointer data, GDestroyNotify release)
{
  const Held held = { data, release };

  g_array_append_val (batch->held, held);
}

static void
log_kernel_time (VkfQueue *self, const VkfBatch *batch)
{
  const VkfAdapter *adapter = &self->device->adapter;
  guint64 stamps[VKF_MAX_TIMESTAMPS], ticks = 0;

  if (batch->n_timestamps == 0 ||
      vkGetQueryPoolResults (self->device->handle, batch->timestamps, 0, batch->n_timestamps,
          sizeof stamps, stamps, sizeof stamps[0], VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
    return;
  for (guint32 i = 0; i < batch->n_timestamps; i += 2)
    ticks += (stamps[i + 1] - stamps[i]) & (G_MAXUINT64 >> (64 - adapter->timestamp_bits));
  GST_CAT_LOG (vkf_timing_debug, "%s: kernels took %.0f ns", batch->stream->name,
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
vkf_queue_finish_batch (VkfQueue *self, VkfBatch *batch, GError **error)
{
  gboolean done = vkf_queue_wait (self, batch->ticket, error);

  release_held (batch);
  vkf_queue_lock (self);
  g_queue_push_head (&self->idle, batch);
  vkf_queue_unlock (self);
  return done;
}

/* Since streams outlive their jobs, this thread never drops the device's last reference. */
static gpointer
retire_batches (gpointer data)
{
  VkfQueue *self = data;

  vkf_queue_lock (self);
  while (!self->quitting) {
    VkfBatch *batch = g_queue_pop_head (&self->in_flight);
    g_autoptr (GError) error = NULL;

    if (!batch) {
      g_cond_wait (&self->batch_closed, &self->lock);
      continue;
    }

    vkf_queue_unlock (self);
    if (vkf_queue_wait (self, batch->ticket, &error))
      log_kernel_time (self, batch);
    else
      vkf_stream_fail (batch->stream, error);
    release_held (batch);
    vkf_queue_lock (self);

    batch->stream->jobs_in_flight--;
    g_queue_push_head (&self->idle, batch);
    g_cond_broadcast (&self->batch_retired);
  }
  vkf_queue_unlock (self);
  return NULL;
}

void
vkf_queue_throttle (VkfQueue *self, VkfStream *stream, guint max_jobs)
{
  while (stream->jobs_in_flight > max_jobs)
    g_cond_wait (&self->batch_retired, &self->lock);
}

void
vkf_stream_drain (VkfStream *stream)
{
  VkfQueue *queue = stream->device->queue;

  vkf_queue_lock (queue);
  vkf_queue_throttle (queue, stream, 0);
  vkf_queue_unlock (queue);
}

static gboolean
ensure_timestamps (VkfQueue *self, VkfBatch *batch, GError **error)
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
vkf_queue_open_batch (VkfQueue *self, VkfStream *stream, GError **error)
{
  VkfBatch *batch;

  if (!check_working (self, error))
    return NULL;

  if (g_queue_is_empty (&self->idle)) {
    batch = g_new0 (VkfBatch, 1);
    batch->command_buffers = g_array_new (FALSE, FALSE, sizeof (VkCommandBuffer));
    batch->held = g_array_new (FALSE, FALSE, sizeof (Held));
    g_queue_push_head (&self->idle, batch);
  }
  if (!ensure_timestamps (self, g_queue_peek_head (&self->idle), error))
    return NULL;

  batch = g_queue_pop_head (&self->idle);
  batch->stream = stream;
  batch->ticket = ++self->last_ticket;
  batch->n_begun = batch->n_timestamps = 0;
  return batch;
}

VkCommandBuffer
vkf_queue_begin_commands (VkfQueue *self, VkfBatch *batch, GError **error)
{
  const VkCommandBufferAllocateInfo allocation = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
    .commandPool = self->command_pool,
    .commandBufferCount = 1,
  };
  const VkCommandBufferBeginInfo begin = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
    .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
  };
  VkCommandBuffer commands;
  GError *cause = NULL;

  if (batch->n_begun < batch->command_buffers->len)
    commands = g_array_index (batch->command_buffers, VkCommandBuffer, batch->n_begun);
  else if (VKF_CALL (
               &cause, vkAllocateCommandBuffers, self->device->handle, &allocation, &commands))
    g_array_append_val (batch->command_buffers, commands);

  if (cause || !VKF_CALL (&cause, vkBeginCommandBuffer, commands, &begin)) {
    fail (self, cause, error);
    return VK_NULL_HANDLE;
  }
  batch->n_begun++;
  return commands;
}

gboolean
vkf_queue_submit_commands (VkfQueue *self, VkfBatch *batch, gboolean last, GError **error)
{
  const guint64 values[] = { batch->ticket };
  const VkTimelineSemaphoreSubmitInfo timeline = {
    .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
    .signalSemaphoreValueCount = last ? 1 : 0,
    .pSignalSemaphoreValues = values,
  };
  const VkSubmitInfo info = {
    .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
    .pNext = &timeline,
    .commandBufferCount = 1,
    .pCommandBuffers = &g_array_index (batch->command_buffers, VkCommandBuffer, batch->n_begun - 1),
    .signalSemaphoreCount = timeline.signalSemaphoreValueCount,
    .pSignalSemaphores = &self->timeline,
  };
  GError *cause = NULL;

  return (VKF_CALL (&cause, vkEndCommandBuffer, *info.pCommandBuffers) &&
             VKF_CALL (&cause, vkQueueSubmit, self->handle, 1, &info, VK_NULL_HANDLE)) ||
      fail (self, cause, error);
}

void
vkf_queue_close_batch (VkfQueue *self, VkfBatch *batch)
{
  batch->stream->jobs_in_flight++;
  g_queue_push_tail (&self->in_flight, batch);
  g_cond_signal (&self->batch_closed);
}

gboolean
vkf_queue_is_ordered_after (const VkfQueue *self, VkfMoment moment)
{
  return moment.command <= self->last_command_before_barrier;
}

void
vkf_queue_record_barrier (VkfQueue *self, VkCommandBuffer commands)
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
vkf_queue_next_moment (VkfQueue *self, const VkfBatch *batch)
{
  return (VkfMoment){ batch->ticket, ++self->last_command };
}

static gboolean
queue_open (VkfQueue *self, GError **error)
{
  VkDevice device = self->device->handle;
  const VkCommandPoolCreateInfo pool_info = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
    .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT | VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
    .queueFamilyIndex = self->device->adapter.queue_family,
  };
  const VkSemaphoreTypeCreateInfo type = {
    .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
    .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
  };
  const VkSemaphoreCreateInfo semaphore_info = { VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type };
  VkCommandPool pool;
  VkSemaphore semaphore;

  vkGetDeviceQueue (device, pool_info.queueFamilyIndex, 0, &self->handle);
  if (!VKF_CALL (error, vkCreateCommandPool, device, &pool_info, NULL, &pool))
    return FALSE;
  self->command_pool = pool;
  if (!VKF_CALL (error, vkCreateSemaphore, device, &semaphore_info, NULL, &semaphore))
    return FALSE;
  self->timeline = semaphore;
  self->completion_thread = g_thread_try_new ("vkf-completion", retire_batches, self, error);
  return self->completion_thread != NULL;
}

VkfQueue *
vkf_queue_new (VkfDevice *device, GError **error)
{
  VkfQueue *self = g_new0 (VkfQueue, 1);

  self->device = device;
  g_mutex_init (&self->lock);
  g_cond_init (&self->batch_closed);
  g_cond_init (&self->batch_retired);
  if (!queue_open (self, error))
    g_clear_pointer (&self, vkf_queue_free);
  return self;
}

void
vkf_queue_free (VkfQueue *self)
{
  VkDevice device = self->device->handle;
  VkfBatch *batch;

  vkf_queue_lock (self);
  self->quitting = TRUE;
  g_cond_signal (&self->batch_closed);
  vkf_queue_unlock (self);
  g_clear_pointer (&self->completion_thread, g_thread_join);

  vkDeviceWaitIdle (device);
  while ((batch = g_queue_pop_head (&self->idle))) {
    vkDestroyQueryPool (device, batch->timestamps, NULL);
    g_array_unref (batch->command_buffers);
    g_array_unref (batch->held);
    g_free (batch);
  }
  vkDestroySemaphore (device, self->timeline, NULL);
  vkDestroyCommandPool (device, self->command_pool, NULL);

  g_clear_error (&self->failure);
  g_cond_clear (&self->batch_retired);
  g_cond_clear (&self->batch_closed);
  g_mutex_clear (&self->lock);
  g_free (self);
}
