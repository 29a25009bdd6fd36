/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A Vulkan queue with its command pool and timeline semaphore.
 *
 * It has no lock: the scheduler, which owns it, calls all of this under its own.
 */
#pragma once

#include "check.h"

typedef struct {
  VkDevice device;
  VkQueue handle;
  VkCommandPool command_pool;
  VkSemaphore timeline;
} VkfQueue;

/* Close it even if this fails. */
gboolean vkf_queue_open (VkfQueue *queue, VkDevice device, guint32 family, GError **error);
/* Frees all command buffers too. Nothing may be running. */
void vkf_queue_close (VkfQueue *queue);

/* Begins the n-th VkCommandBuffer of `buffers`, which grows by one if it has only n. */
VkCommandBuffer vkf_queue_begin (VkfQueue *queue, GArray *buffers, guint n, GError **error);

/* Ends and submits `commands`. They run once the timeline of `after` has reached `wait`, and then
 * this queue's is set to `signal`. A value of 0 leaves that part out. */
gboolean vkf_queue_submit (VkfQueue *queue, VkCommandBuffer commands, const VkfQueue *after,
    guint64 wait, guint64 signal, GError **error);

/* Submits no commands. It either `waits` for `value` of another semaphore, or signals that. Then
 * this queue's timeline is set to `signal`. */
gboolean vkf_queue_submit_semaphore (VkfQueue *queue, VkSemaphore semaphore, gboolean waits,
    guint64 value, guint64 signal, GError **error);
