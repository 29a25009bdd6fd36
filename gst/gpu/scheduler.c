/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Submits batches of commands (VkfSubmission) to a device's compute and upload queues, waits for
 * them on a timeline semaphore, and stops the device safely after a failure. Also implements
 * semaphores exported to other APIs.
 */
#include "scheduler.h"

#define GST_CAT_DEFAULT vkf_device_debug

/* After a failure a semaphore may never be signalled, so waits check for failure this often. */
#define WAIT_INTERVAL_NS (200 * GST_MSECOND)

struct VkfScheduler {
  const VkfPhysicalDevice *physical;
  VkDevice device;
  const VkfForeignDevice *foreign; /* if not NULL, both queues are one that its owner uses too */
  VkQueue queues[VKF_N_QUEUES];
  VkSemaphore timelines[VKF_N_QUEUES];

  GMutex lock;
  GSList *external_timelines; /* the VkfExternalSemaphores of timeline type that have been used */
  GError *failure; /* set once, atomically */

  guint64 last_upload; /* the last value submitted for the upload queue's timeline */
  guint64 last_timeline_value, completed_timeline_value; /* of the compute queue's timeline */
  guint64 last_command, last_command_before_barrier; /* serial numbers of recorded commands */
};

/* A semaphore with the value that a submission waits for or signals */
typedef struct {
  VkSemaphore semaphore; /* may be VK_NULL_HANDLE */
  guint64 value;
} SemaphoreValue;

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

gboolean
vkf_scheduler_check (VkfScheduler *self, GError **error)
{
  const GError *failure = g_atomic_pointer_get (&self->failure);

  if (failure)
    g_propagate_error (error, g_error_copy (failure));
  return !failure;
}

static void
wait_until_idle (const VkfScheduler *self)
{
  if (!self->foreign) {
    vkDeviceWaitIdle (self->device);
    return;
  }
  /* vkDeviceWaitIdle () would need the locks of all the owner's queues. */
  self->foreign->lock_queue (self->foreign->owner);
  vkQueueWaitIdle (self->queues[VKF_QUEUE_COMPUTE]);
  self->foreign->unlock_queue (self->foreign->owner);
}

static gboolean
submit_to_queue (
    const VkfScheduler *self, VkfQueueRole role, const VkSubmitInfo *info, GError **error)
{
  gboolean is_submitted;

  if (self->foreign)
    self->foreign->lock_queue (self->foreign->owner);
  is_submitted = VKF_CALL (error, vkQueueSubmit, self->queues[role], 1, info, VK_NULL_HANDLE);
  if (self->foreign)
    self->foreign->unlock_queue (self->foreign->owner);
  return is_submitted;
}

/* Returns whether the semaphore's value is below `value`, or `if_unknown` if the device is lost. */
static gboolean
is_counter_below (const VkfScheduler *self, const VkfExternalSemaphore *semaphore, guint64 value,
    gboolean if_unknown)
{
  uint64_t reached;

  return vkGetSemaphoreCounterValue (self->device, semaphore->handle, &reached) == VK_SUCCESS
      ? reached < value
      : if_unknown;
}

static void
signal_from_host (const VkfScheduler *self, const VkfExternalSemaphore *semaphore, guint64 value)
{
  const VkSemaphoreSignalInfo signal = { VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL,
    semaphore->handle, value };

  vkSignalSemaphore (self->device, &signal);
}

/* Returns FALSE if the device waits for a signal that another API (CUDA) can no longer send. */
static gboolean
check_other_apis (const VkfScheduler *self, GError **error)
{
  for (const GSList *item = self->external_timelines; item; item = item->next) {
    const VkfExternalSemaphore *semaphore = item->data;

    if (is_counter_below (self, semaphore, semaphore->wait_value, FALSE) &&
        !semaphore->is_alive (semaphore->data, error))
      return FALSE;
  }
  return TRUE;
}

/* Fails the scheduler permanently, and returns FALSE. Consumes `cause`. Call with the lock held. */
static gboolean
fail (VkfScheduler *self, GError *cause, GError **error)
{
  if (self->failure) {
    g_error_free (cause);
    return vkf_scheduler_check (self, error);
  }
  GST_WARNING ("retiring the device: %s", cause->message);
  g_atomic_pointer_set (&self->failure, cause);

  /* Unblock the queue where it waits for another API, or vkDeviceWaitIdle () might never return. */
  for (const GSList *item = self->external_timelines; item; item = item->next) {
    const VkfExternalSemaphore *semaphore = item->data;

    if (is_counter_below (self, semaphore, semaphore->wait_value, FALSE))
      signal_from_host (self, semaphore, semaphore->wait_value);
  }
  /* Callers go on to free memory, so wait until the GPU is idle, even if the device is lost. */
  wait_until_idle (self);
  /* Unblock other APIs that wait for a signal that the device will never send. */
  for (const GSList *item = self->external_timelines; item; item = item->next) {
    const VkfExternalSemaphore *semaphore = item->data;

    if (semaphore->signal_value > 0 &&
        is_counter_below (self, semaphore, semaphore->signal_value, TRUE))
      signal_from_host (self, semaphore, MAX (semaphore->signal_value, semaphore->wait_value) + 1);
  }
  return vkf_scheduler_check (self, error);
}

gboolean
vkf_scheduler_wait (VkfScheduler *self, guint64 timeline_value, GError **error)
{
  const VkSemaphoreWaitInfo info = {
    .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
    .semaphoreCount = 1,
    .pSemaphores = &self->timelines[VKF_QUEUE_COMPUTE],
    .pValues = &timeline_value,
  };
  gboolean done, was_failure_seen = FALSE;

  vkf_scheduler_lock (self);
  while (self->completed_timeline_value < timeline_value && !self->failure) {
    GError *cause = NULL;
    VkResult result;

    vkf_scheduler_unlock (self);
    result = vkWaitSemaphores (self->device, &info, WAIT_INTERVAL_NS);
    vkf_scheduler_lock (self);
    if (!vkf_check_result (result, "vkWaitSemaphores", VKF_HERE, &cause) ||
        (result == VK_TIMEOUT && !check_other_apis (self, &cause)))
      was_failure_seen = !fail (self, cause, NULL);
    else if (result == VK_SUCCESS && !self->failure)
      self->completed_timeline_value = MAX (self->completed_timeline_value, timeline_value);
  }
  /* Report this thread's failure even if another thread has seen the value meanwhile. */
  done = (!was_failure_seen && self->completed_timeline_value >= timeline_value) ||
      vkf_scheduler_check (self, error);
  vkf_scheduler_unlock (self);
  return done;
}

/* Ends and submits `commands`, which may be VK_NULL_HANDLE. They run after `wait`. Then the queue's
 * own timeline is set to `timeline_value`, and `signal` is signalled. */
static gboolean
submit (VkfScheduler *self, VkfQueueRole role, VkCommandBuffer commands, guint64 timeline_value,
    SemaphoreValue wait, SemaphoreValue signal, GError **error)
{
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSemaphore signalled[] = { self->timelines[role], signal.semaphore };
  const uint64_t values[] = { timeline_value, signal.value, wait.value };
  const VkTimelineSemaphoreSubmitInfo timeline = {
    .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
    .waitSemaphoreValueCount = wait.semaphore ? 1 : 0,
    .pWaitSemaphoreValues = &values[2],
    .signalSemaphoreValueCount = signal.semaphore ? 2 : 1,
    .pSignalSemaphoreValues = values,
  };
  const VkSubmitInfo info = {
    .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
    .pNext = &timeline,
    .waitSemaphoreCount = timeline.waitSemaphoreValueCount,
    .pWaitSemaphores = &wait.semaphore,
    .pWaitDstStageMask = &stages,
    .commandBufferCount = commands ? 1 : 0,
    .pCommandBuffers = &commands,
    .signalSemaphoreCount = timeline.signalSemaphoreValueCount,
    .pSignalSemaphores = signalled,
  };
  GError *cause = NULL;

  /* After a failure, the semaphores that this batch waits for may never be signalled. */
  if (!vkf_scheduler_check (self, error))
    return FALSE;
  if ((commands && !VKF_CALL (&cause, vkEndCommandBuffer, commands)) ||
      !submit_to_queue (self, role, &info, &cause))
    return fail (self, cause, error);
  return TRUE;
}

gboolean
vkf_scheduler_submit (VkfScheduler *self, VkfSubmission *submission, GError **error)
{
  const SemaphoreValue none = { 0 };
  SemaphoreValue wait = none;

  if (submission->has_uploads) {
    if (submission->uploads_after > 0)
      wait = (SemaphoreValue){ self->timelines[VKF_QUEUE_COMPUTE], submission->uploads_after };
    if (!submit (self, VKF_QUEUE_UPLOAD, submission->commands[VKF_QUEUE_UPLOAD],
            ++self->last_upload, wait, none, error))
      return FALSE;
    wait = (SemaphoreValue){ self->timelines[VKF_QUEUE_UPLOAD], self->last_upload };
  }
  return submit (self, VKF_QUEUE_COMPUTE, submission->commands[VKF_QUEUE_COMPUTE],
      submission->timeline_value, wait, none, error);
}

guint64
vkf_scheduler_next_timeline_value (VkfScheduler *self)
{
  return ++self->last_timeline_value;
}

void
vkf_record_memory_barrier (VkCommandBuffer commands)
{
  const VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  const VkMemoryBarrier barrier = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, writes,
    writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT };

  vkCmdPipelineBarrier (commands, stages, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

void
vkf_scheduler_order_after (VkfScheduler *self, VkCommandBuffer commands, VkfSyncPoint earlier)
{
  if (earlier.command <= self->last_command_before_barrier)
    return;
  vkf_record_memory_barrier (commands);
  self->last_command_before_barrier = self->last_command;
}

VkfSyncPoint
vkf_scheduler_next_sync_point (VkfScheduler *self, const VkfSubmission *submission)
{
  return (VkfSyncPoint){ submission->timeline_value, ++self->last_command };
}

/* `next` extends the pNext chain of the create info. On failure, `semaphore` is unchanged. */
static gboolean
create_semaphore (const VkfScheduler *self, VkSemaphoreType type, gconstpointer next,
    VkSemaphore *semaphore, GError **error)
{
  const VkSemaphoreTypeCreateInfo typed = { VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, next,
    type };
  const VkSemaphoreCreateInfo info = { VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &typed };
  VkSemaphore created;

  if (!VKF_CALL (error, vkCreateSemaphore, self->device, &info, NULL, &created))
    return FALSE;
  *semaphore = created;
  return TRUE;
}

VkfScheduler *
vkf_scheduler_new (const VkfPhysicalDevice *physical, VkDevice device,
    const VkfForeignDevice *foreign, GError **error)
{
  VkfScheduler *self = g_new0 (VkfScheduler, 1);

  self->physical = physical;
  self->device = device;
  self->foreign = foreign;
  g_mutex_init (&self->lock);
  for (gint role = 0; self && role < VKF_N_QUEUES; role++) {
    vkGetDeviceQueue (device, physical->families[role], 0, &self->queues[role]);
    if (!create_semaphore (self, VK_SEMAPHORE_TYPE_TIMELINE, NULL, &self->timelines[role], error))
      g_clear_pointer (&self, vkf_scheduler_free);
  }
  return self;
}

void
vkf_scheduler_free (VkfScheduler *self)
{
  wait_until_idle (self);
  for (gint role = 0; role < VKF_N_QUEUES; role++)
    vkDestroySemaphore (self->device, self->timelines[role], NULL);
  g_clear_error (&self->failure);
  g_mutex_clear (&self->lock);
  g_free (self);
}

/* ---- External semaphores ---- */

VkfExternalSemaphore *
vkf_external_semaphore_new (
    VkfScheduler *self, VkfAliveFunc is_alive, gpointer data, gint *fd, GError **error)
{
  VkSemaphoreGetFdInfoKHR get = { VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR,
    .handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT };
  const VkExportSemaphoreCreateInfo exported = { VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
    NULL, get.handleType };
  VkfExternalSemaphore *semaphore;

  if (!create_semaphore (self, is_alive ? VK_SEMAPHORE_TYPE_TIMELINE : VK_SEMAPHORE_TYPE_BINARY,
          &exported, &get.semaphore, error))
    return NULL;
  semaphore = g_new (VkfExternalSemaphore, 1);
  *semaphore = (VkfExternalSemaphore){ self, get.semaphore, is_alive, data };
  if (!VKF_CALL_EXTENSION (error, vkGetSemaphoreFdKHR, self->device, &get, fd))
    g_clear_pointer (&semaphore, vkf_external_semaphore_free);
  return semaphore;
}

void
vkf_external_semaphore_free (VkfExternalSemaphore *semaphore)
{
  VkfScheduler *self = semaphore->scheduler;

  vkf_scheduler_wait (self, semaphore->last_timeline_value, NULL);
  vkf_scheduler_lock (self);
  self->external_timelines = g_slist_remove (self->external_timelines, semaphore);
  vkf_scheduler_unlock (self);
  vkDestroySemaphore (self->device, semaphore->handle, NULL);
  g_free (semaphore);
}

static gboolean
submit_external (VkfExternalSemaphore *semaphore, gboolean waits, guint64 value, GError **error)
{
  VkfScheduler *self = semaphore->scheduler;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const SemaphoreValue external = { semaphore->handle, value }, none = { 0 };

  if (semaphore->is_alive && !semaphore->last_timeline_value)
    self->external_timelines = g_slist_prepend (self->external_timelines, semaphore);
  semaphore->last_timeline_value = ++self->last_timeline_value;
  *(waits ? &semaphore->wait_value : &semaphore->signal_value) = value;
  return submit (self, VKF_QUEUE_COMPUTE, VK_NULL_HANDLE, semaphore->last_timeline_value,
      waits ? external : none, waits ? none : external, error);
}

gboolean
vkf_external_semaphore_signal (VkfExternalSemaphore *semaphore, guint64 value, GError **error)
{
  return submit_external (semaphore, FALSE, value, error);
}

gboolean
vkf_external_semaphore_wait (VkfExternalSemaphore *semaphore, guint64 value, GError **error)
{
  return submit_external (semaphore, TRUE, value, error);
}
