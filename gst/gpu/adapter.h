/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The GPUs that Vulkan offers, and the choice among them.
 */
#pragma once

#include "check.h"

/* Large uploads have a queue of their own, so that they run beside the previous frame's work. */
typedef enum {
  VKF_QUEUE_MAIN,
  VKF_QUEUE_UPLOAD,
  VKF_N_QUEUES
} VkfQueueRole;

typedef struct {
  VkPhysicalDevice handle;
  gint index;
  VkPhysicalDeviceProperties properties;
  VkDeviceSize max_allocation;
  VkDeviceSize import_alignment; /* 0 if host pointers cannot be imported */
  guint32 families[VKF_N_QUEUES];
  guint32 n_families; /* 1 if the lanes share a queue */
  guint32 timestamp_bits;
  const gchar *missing; /* a requirement that it does not meet */
} VkfAdapter;

gboolean vkf_instance_create (VkInstance *instance, GError **error);

/* An index of -1 prefers discrete, then integrated, then software devices. */
gboolean vkf_adapter_choose (VkInstance instance, gint index, VkfAdapter *adapter, GError **error);
gboolean vkf_adapter_create_device (const VkfAdapter *adapter, VkDevice *device, GError **error);
