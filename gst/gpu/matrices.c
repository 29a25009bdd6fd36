/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Asks a device about VK_KHR_cooperative_matrix.
 */
#include "matrices.h"

#ifdef VK_KHR_cooperative_matrix

/* The kernels use every subgroup of a workgroup in full, and need to know their size. */
typedef struct {
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices;
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups;
} Features;

static Features *
chain_features (VkPhysicalDeviceVulkan12Features *v12)
{
  Features *own = g_new0 (Features, 1);

  own->matrices.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR;
  own->matrices.pNext = &own->subgroups;
  own->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT;
  v12->pNext = own;
  return own;
}

gpointer
vkf_matrices_enable (VkPhysicalDeviceVulkan12Features *v12)
{
  Features *own = chain_features (v12);

  v12->shaderFloat16 = v12->vulkanMemoryModel = VK_TRUE;
  /* With that model, the image kernels' atomic operations need this. */
  v12->vulkanMemoryModelDeviceScope = VK_TRUE;
  own->matrices.cooperativeMatrix = VK_TRUE;
  own->subgroups.subgroupSizeControl = own->subgroups.computeFullSubgroups = VK_TRUE;
  return own;
}

static gboolean
has_features (VkPhysicalDevice handle)
{
  VkPhysicalDeviceVulkan12Features v12 = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES };
  VkPhysicalDeviceFeatures2 features = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v12 };
  g_autofree Features *own = chain_features (&v12);

  vkGetPhysicalDeviceFeatures2 (handle, &features);
  return v12.shaderFloat16 && v12.vulkanMemoryModel && v12.vulkanMemoryModelDeviceScope &&
      own->matrices.cooperativeMatrix && own->subgroups.subgroupSizeControl &&
      own->subgroups.computeFullSubgroups;
}

/* The one that the device reports, which its matrices are sure to work with; 0 if none can be set.
 */
static guint
find_subgroup_size (VkPhysicalDevice handle)
{
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT control = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT
  };
  VkPhysicalDeviceSubgroupProperties subgroups = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, &control
  };
  VkPhysicalDeviceProperties2 properties = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
    &subgroups };

  vkGetPhysicalDeviceProperties2 (handle, &properties);
  return control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT ? subgroups.subgroupSize
                                                                          : 0;
}

static gboolean
is_usable (const VkCooperativeMatrixPropertiesKHR *kind)
{
  const guint32 sizes[] = { kind->MSize, kind->NSize, kind->KSize };

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    if (sizes[i] != 8 && sizes[i] != 16)
      return FALSE;
  return kind->AType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
      kind->BType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
      kind->CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
      kind->ResultType == VK_COMPONENT_TYPE_FLOAT32_KHR && kind->scope == VK_SCOPE_SUBGROUP_KHR &&
      !kind->saturatingAccumulation;
}

VkfMatrices
vkf_matrices_find (VkInstance instance, VkPhysicalDevice handle)
{
  PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
      (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR) vkGetInstanceProcAddr (
          instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  g_autofree VkCooperativeMatrixPropertiesKHR *kinds = NULL;
  VkfMatrices best = { 0 };
  guint32 count = 0;

  if (g_strcmp0 (g_getenv ("GST_VKF_MATRICES"), "0") == 0 || !list || !has_features (handle) ||
      list (handle, &count, NULL) < VK_SUCCESS)
    return best;
  kinds = g_new0 (VkCooperativeMatrixPropertiesKHR, count);
  for (guint32 i = 0; i < count; i++)
    kinds[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
  best.subgroup_size = find_subgroup_size (handle);
  if (best.subgroup_size == 0 || list (handle, &count, kinds) < VK_SUCCESS)
    return best;

  for (const VkCooperativeMatrixPropertiesKHR *kind = kinds; kind < kinds + count; kind++)
    if (is_usable (kind) && kind->MSize * kind->NSize * kind->KSize > best.m * best.n * best.k)
      best = (VkfMatrices){ kind->MSize, kind->NSize, kind->KSize, best.subgroup_size };
  return best;
}

#else

gpointer
vkf_matrices_enable (VkPhysicalDeviceVulkan12Features *v12)
{
  return NULL;
}

VkfMatrices
vkf_matrices_find (VkInstance instance, VkPhysicalDevice handle)
{
  return (VkfMatrices){ 0 };
}

#endif
