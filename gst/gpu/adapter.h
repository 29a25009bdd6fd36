/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The GPUs that Vulkan offers, and the choice among them.
 */
#pragma once

#include "check.h"

typedef struct {
  VkPhysicalDevice handle;
  gint index;
  VkPhysicalDeviceProperties properties;
  VkDeviceSize max_allocation;
  VkDeviceSize import_alignment; /* 0 if host pointers cannot be imported */
  guint32 queue_family;
  guint32 timestamp_bits;
  const gchar *missing; /* a requirement that it does not meet */
} VkfAdapter;

gboolean vkf_instance_create (VkInstance *instance, GError **error);

/* An index of -1 prefers discrete, then integrated, then software devices. */
gboolean vkf_adapter_choose (VkInstance instance, gint index, VkfAdapter *adapter, GError **error);
gboolean vkf_adapter_create_device (const VkfAdapter *adapter, VkDevice *device, GError **error);
