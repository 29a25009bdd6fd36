/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements the test layer's submissions and waits, which can block work and simulate a lost
 * device. */
#include "layer.h"

static gboolean holding; /* whether new submissions are blocked; guarded by layer_lock () */

static void
wait_for_real_work (Device *device)
{
  layer_lock ();
  __typeof__ (device->last_signals) last = device->last_signals;
  layer_unlock ();

  VkSemaphoreWaitInfo info = { .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
    .semaphoreCount = last.count,
    .pSemaphores = last.semaphores,
    .pValues = last.values };
  if (last.count > 0)
    device->next.WaitSemaphores (device->handle, &info, G_MAXUINT64);

  /* Nothing more is submitted, and the semaphores may now be destroyed. */
  layer_lock ();
  device->last_signals.count = 0;
  layer_unlock ();
}

/* Once a device is lost, returns VK_ERROR_DEVICE_LOST for every call. The application may then free
 * everything, so this first waits for the work that the real driver is running. */
VkResult
note_device_loss (Device *device, VkResult result)
{
  layer_lock ();
  device->lost |= result == VK_ERROR_DEVICE_LOST;
  gboolean lost = device->lost;
  layer_unlock ();

  if (!lost)
    return result;
  wait_for_real_work (device);
  return VK_ERROR_DEVICE_LOST;
}

static void
submit_gate_locked (Device *device, VkQueue queue)
{
  VkSemaphoreTypeCreateInfo type = { .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
    .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE };
  VkSemaphoreCreateInfo create = { .sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
    .pNext = &type };
  guint64 value = device->gate_value + 1;
  VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  VkTimelineSemaphoreSubmitInfo values = {
    .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
    .waitSemaphoreValueCount = 1,
    .pWaitSemaphoreValues = &value,
  };
  VkSubmitInfo submit = { .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
    .pNext = &values,
    .waitSemaphoreCount = 1,
    .pWaitSemaphores = &device->gate,
    .pWaitDstStageMask = &stage };

  if ((!device->gate &&
          device->next.CreateSemaphore (device->handle, &create, NULL, &device->gate)) ||
      device->next.QueueSubmit (queue, 1, &submit, VK_NULL_HANDLE))
    g_error ("the test layer cannot hold the queue");
}

static void
open_gate_locked (Device *device)
{
  if (!device->gate)
    return;
  VkSemaphoreSignalInfo signal = { .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
    .semaphore = device->gate,
    .value = ++device->gate_value };
  if (device->next.SignalSemaphore (device->handle, &signal) != VK_SUCCESS)
    g_error ("the test layer cannot release the queue");
}

void
vkf_test_layer_hold_queues (void)
{
  layer_lock ();
  holding = TRUE;
  layer_unlock ();
}

void
vkf_test_layer_release_queues (void)
{
  layer_lock ();
  holding = FALSE;
  foreach_device_locked (open_gate_locked);
  layer_unlock ();
}

static void
remember_signal_locked (Device *device, const VkSubmitInfo *submit)
{
  const VkTimelineSemaphoreSubmitInfo *values =
      find_in_chain (submit->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  guint i = 0;

  if (!values || values->signalSemaphoreValueCount == 0)
    return;
  while (i < device->last_signals.count &&
      device->last_signals.semaphores[i] != submit->pSignalSemaphores[0])
    i++;
  g_assert (i < MAX_TIMELINES);
  device->last_signals.count = MAX (device->last_signals.count, i + 1);
  device->last_signals.semaphores[i] = submit->pSignalSemaphores[0];
  device->last_signals.values[i] = values->pSignalSemaphoreValues[0];
}

VkResult
layer_QueueSubmit (VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence)
{
  Device *device = device_of (queue);
  VkResult result = note_device_loss (device, count_call ("vkQueueSubmit"));

  if (result != VK_SUCCESS)
    return result;

  layer_lock ();
  if (submission_loses_device_locked ()) {
    device->lost = TRUE;
  } else {
    if (holding)
      submit_gate_locked (device, queue);
    result = device->next.QueueSubmit (queue, count, submits, fence);
    for (guint i = 0; i < count && result == VK_SUCCESS; i++)
      remember_signal_locked (device, &submits[i]);
  }
  layer_unlock ();
  return result;
}

/* Only libgstvulkan calls this. Its submissions are neither counted nor held. */
VkResult
layer_QueueSubmit2 (VkQueue queue, uint32_t count, const VkSubmitInfo2 *submits, VkFence fence)
{
  Device *device = device_of (queue);
  VkResult result = note_device_loss (device, VK_SUCCESS);

  return result != VK_SUCCESS ? result : device->next.QueueSubmit2 (queue, count, submits, fence);
}

VkResult
layer_WaitSemaphores (VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout)
{
  Device *device = device_of (handle);
  VkResult result = note_device_loss (device, count_call ("vkWaitSemaphores"));

  return result != VK_SUCCESS ? result : device->next.WaitSemaphores (handle, info, timeout);
}

VkResult
layer_GetSemaphoreCounterValue (VkDevice handle, VkSemaphore semaphore, uint64_t *value)
{
  Device *device = device_of (handle);
  VkResult result = note_device_loss (device, count_call ("vkGetSemaphoreCounterValue"));

  return result != VK_SUCCESS ? result
                              : device->next.GetSemaphoreCounterValue (handle, semaphore, value);
}

/* vkQueueWaitIdle () and vkDeviceWaitIdle () always call the driver, even if the layer then returns
 * a simulated failure, because the caller may go on to destroy its semaphores. The wait in
 * note_device_loss () is not enough for that: it does not cover vkQueueSubmit2 (), and Mesa's queue
 * thread still uses a semaphore for a moment after signalling it. */
VkResult
layer_QueueWaitIdle (VkQueue queue)
{
  Device *device = device_of (queue);
  VkResult fault = count_call ("vkQueueWaitIdle");
  VkResult result = device->next.QueueWaitIdle (queue);

  return note_device_loss (device, fault != VK_SUCCESS ? fault : result);
}

VkResult
layer_DeviceWaitIdle (VkDevice handle)
{
  Device *device = device_of (handle);
  VkResult fault = count_call ("vkDeviceWaitIdle");
  VkResult result = device->next.DeviceWaitIdle (handle);

  return note_device_loss (device, fault != VK_SUCCESS ? fault : result);
}
