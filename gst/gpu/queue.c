/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The Vulkan calls that begin and submit commands.
 */
#include "queue.h"

gboolean
vkf_queue_open (VkfQueue *queue, VkDevice device, guint32 family, GError **error)
{
  const VkCommandPoolCreateInfo pool_info = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
    .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT | VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
    .queueFamilyIndex = family,
  };
  const VkSemaphoreTypeCreateInfo type = {
    .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
    .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
  };
  const VkSemaphoreCreateInfo semaphore_info = { VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type };
  VkCommandPool pool;
  VkSemaphore semaphore;

  *queue = (VkfQueue){ .device = device };
  vkGetDeviceQueue (device, family, 0, &queue->handle);
  if (!VKF_CALL (error, vkCreateCommandPool, device, &pool_info, NULL, &pool))
    return FALSE;
  queue->command_pool = pool;
  if (!VKF_CALL (error, vkCreateSemaphore, device, &semaphore_info, NULL, &semaphore))
    return FALSE;
  queue->timeline = semaphore;
  return TRUE;
}

void
vkf_queue_close (VkfQueue *queue)
{
  if (!queue->device)
    return;
  vkDestroySemaphore (queue->device, queue->timeline, NULL);
  vkDestroyCommandPool (queue->device, queue->command_pool, NULL);
}

VkCommandBuffer
vkf_queue_begin (VkfQueue *queue, GArray *buffers, guint n, GError **error)
{
  const VkCommandBufferAllocateInfo allocation = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
    .commandPool = queue->command_pool,
    .commandBufferCount = 1,
  };
  const VkCommandBufferBeginInfo begin = {
    .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
    .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
  };
  VkCommandBuffer commands;

  if (n == buffers->len) {
    if (!VKF_CALL (error, vkAllocateCommandBuffers, queue->device, &allocation, &commands))
      return VK_NULL_HANDLE;
    g_array_append_val (buffers, commands);
  }
  commands = g_array_index (buffers, VkCommandBuffer, n);
  return VKF_CALL (error, vkBeginCommandBuffer, commands, &begin) ? commands : VK_NULL_HANDLE;
}

gboolean
vkf_queue_submit (VkfQueue *queue, VkCommandBuffer commands, const VkfQueue *after, guint64 wait,
    guint64 signal, GError **error)
{
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const uint64_t values[] = { wait, signal };
  const VkTimelineSemaphoreSubmitInfo timeline = {
    .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
    .waitSemaphoreValueCount = wait > 0,
    .pWaitSemaphoreValues = &values[0],
    .signalSemaphoreValueCount = signal > 0,
    .pSignalSemaphoreValues = &values[1],
  };
  const VkSubmitInfo info = {
    .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
    .pNext = &timeline,
    .waitSemaphoreCount = wait > 0,
    .pWaitSemaphores = &after->timeline,
    .pWaitDstStageMask = &stages,
    .commandBufferCount = 1,
    .pCommandBuffers = &commands,
    .signalSemaphoreCount = signal > 0,
    .pSignalSemaphores = &queue->timeline,
  };

  return VKF_CALL (error, vkEndCommandBuffer, commands) &&
      VKF_CALL (error, vkQueueSubmit, queue->handle, 1, &info, VK_NULL_HANDLE);
}

gboolean
vkf_queue_submit_semaphore (VkfQueue *queue, VkSemaphore semaphore, gboolean waits, guint64 value,
    guint64 signal, GError **error)
{
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSemaphore semaphores[] = { queue->timeline, semaphore };
  const uint64_t values[] = { signal, value };
  const VkTimelineSemaphoreSubmitInfo timeline = {
    .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
    .waitSemaphoreValueCount = waits ? 1 : 0,
    .pWaitSemaphoreValues = &values[1],
    .signalSemaphoreValueCount = waits ? 1 : 2,
    .pSignalSemaphoreValues = values,
  };
  const VkSubmitInfo info = {
    .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
    .pNext = &timeline,
    .waitSemaphoreCount = timeline.waitSemaphoreValueCount,
    .pWaitSemaphores = &semaphores[1],
    .pWaitDstStageMask = &stages,
    .signalSemaphoreCount = timeline.signalSemaphoreValueCount,
    .pSignalSemaphores = semaphores,
  };

  return VKF_CALL (error, vkQueueSubmit, queue->handle, 1, &info, VK_NULL_HANDLE);
}
