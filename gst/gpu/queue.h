/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A Vulkan queue with its command pool and timeline semaphore. Callers serialise all of it.
 */
#pragma once

#include "check.h"

typedef struct {
  VkDevice device;
  VkQueue queue;
  VkCommandPool command_pool;
  VkSemaphore timeline;
} VkfQueue;

/* Close it even if this fails. */
gboolean vkf_queue_open (VkfQueue *lane, VkDevice device, guint32 family, GError **error);
void vkf_queue_close (VkfQueue *lane);

/* Begins the n-th of `buffers`, and allocates it if it is the next. */
VkCommandBuffer vkf_queue_begin (VkfQueue *lane, GArray *buffers, guint n, GError **error);

/* Runs once the timeline of `after` reaches `wait`, then signals its own. 0 stands for neither. */
gboolean vkf_queue_submit (VkfQueue *lane, VkCommandBuffer commands, const VkfQueue *after,
    guint64 wait, guint64 signal, GError **error);
