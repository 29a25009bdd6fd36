/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds out whether a device multiplies float16 cooperative matrices with float32 accumulation, and
 * in which size. If the Vulkan headers lack VK_KHR_cooperative_matrix, no device counts as able to.
 */
#pragma once

#include "check.h"

/* The chosen matrix size: an m x k matrix is multiplied by a k x n matrix. */
typedef struct {
  guint m, n, k; /* 0 if cooperative matrices are not used */
  guint subgroup_size;
  gboolean can_require_subgroup_size; /* if FALSE, the device has only one subgroup size */
  gboolean has_float16_accumulator; /* the products can also be summed in a float16 matrix */
} VkfCoopMatrix;

#define VKF_COOP_MATRIX_EXTENSIONS "VK_KHR_cooperative_matrix", "VK_EXT_subgroup_size_control"

#ifdef VK_KHR_cooperative_matrix
/* The device properties on which the choice depends. The names follow Vulkan's. */
typedef struct {
  guint32 vendor_id;
  VkDriverId driver_id;
  guint32 subgroup_size, min_subgroup_size, max_subgroup_size;
  VkShaderStageFlags required_subgroup_size_stages;
  /* integerDotProduct4x8BitPackedMixedSignednessAccelerated */
  gboolean accelerates_mixed_dot_product;
  const VkCooperativeMatrixPropertiesKHR *properties;
  guint32 n_properties;
} VkfCoopMatrixSupport;

/* Returns FALSE if the driver may emulate the matrices, or if conv-direct.comp is faster. */
gboolean vkf_coop_matrix_is_fast (const VkfCoopMatrixSupport *support);
/* Returns the largest matrix size that our shaders can use, fast or not. `m` is 0 if none is. */
VkfCoopMatrix vkf_coop_matrix_choose (const VkfCoopMatrixSupport *support);
#endif

/* `extensions` lists the device's extensions, and must include VKF_COOP_MATRIX_EXTENSIONS. Only
 * fast matrices are chosen, unless the environment has GST_VKF_MATRICES=1 (any) or =0 (none). */
VkfCoopMatrix vkf_coop_matrix_find (
    VkInstance instance, VkPhysicalDevice handle, const gchar *const *extensions);
/* Enables the features that the matrices need. Returns the structures that it has chained to
 * `features->pNext`, which the caller frees with g_free (). */
gpointer vkf_coop_matrix_enable (VkPhysicalDeviceVulkan12Features *features);
