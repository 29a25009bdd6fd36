/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes a VkDevice that other code has created, such as GStreamer's own Vulkan elements.
 */
#pragma once

#include "check.h"

/* The device must have every supported feature of Vulkan 1.2 enabled. */
typedef struct {
  GstObject *owner; /* keeps the handles valid, and identifies the device */
  VkInstance instance;
  VkPhysicalDevice physical_device;
  VkDevice device;
  gboolean imports_memory; /* VK_KHR_external_memory_fd is enabled */

  /* The first queue of this family is shared with the owner. Each function gets `owner`. */
  guint32 queue_family;
  void (*lock_queue) (GstObject *owner);
  void (*unlock_queue) (GstObject *owner);
} VkfForeignDevice;
