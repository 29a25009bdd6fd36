/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Cooperative matrices: whether a device multiplies float16 ones into float32, and in what sizes.
 *
 * With Vulkan headers that lack the extension, no device does.
 */
#pragma once

#include "check.h"

/* A plain value that never changes. An m x k matrix is multiplied by a k x n one. */
typedef struct {
  guint m, n, k; /* 0 without them */
  guint subgroup_size;
} VkfMatrices;

#define VKF_MATRIX_EXTENSIONS "VK_KHR_cooperative_matrix", "VK_EXT_subgroup_size_control"

/* For a device that has both extensions. GST_VKF_MATRICES=0 makes it find none. */
VkfMatrices vkf_matrices_find (VkInstance instance, VkPhysicalDevice handle);
/* Switches on what they need. The result is the features' pNext, which the caller frees. */
gpointer vkf_matrices_enable (VkPhysicalDeviceVulkan12Features *features);
