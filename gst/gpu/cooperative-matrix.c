/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Queries a device's support for VK_KHR_cooperative_matrix, and chooses the matrix size to use.
 */
#include "cooperative-matrix.h"

#include "tuning.h"

#ifdef VK_KHR_cooperative_matrix

/* Our shaders need full subgroups of a known size, so they also need subgroup size control. */
typedef struct {
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR coop_matrix;
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups;
} Features;

static Features *
chain_features (VkPhysicalDeviceVulkan12Features *v12)
{
  Features *chain = g_new0 (Features, 1);

  chain->coop_matrix.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR;
  chain->coop_matrix.pNext = &chain->subgroups;
  chain->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT;
  v12->pNext = chain;
  return chain;
}

gpointer
vkf_coop_matrix_enable (VkPhysicalDeviceVulkan12Features *v12)
{
  Features *chain = chain_features (v12);

  v12->vulkanMemoryModel = VK_TRUE;
  /* With vulkanMemoryModel enabled, the atomics in shaders/lib/store.glsl need this feature. */
  v12->vulkanMemoryModelDeviceScope = VK_TRUE;
  chain->coop_matrix.cooperativeMatrix = VK_TRUE;
  chain->subgroups.subgroupSizeControl = chain->subgroups.computeFullSubgroups = VK_TRUE;
  return chain;
}

static gboolean
has_features (VkPhysicalDevice handle)
{
  VkPhysicalDeviceVulkan12Features v12 = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES };
  VkPhysicalDeviceFeatures2 features = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v12 };
  g_autofree Features *chain = chain_features (&v12);

  vkGetPhysicalDeviceFeatures2 (handle, &features);
  return v12.shaderFloat16 && v12.vulkanMemoryModel && v12.vulkanMemoryModelDeviceScope &&
      chain->coop_matrix.cooperativeMatrix && chain->subgroups.subgroupSizeControl &&
      chain->subgroups.computeFullSubgroups;
}

/* Leaves `properties` and `n_properties` of the result empty. */
static VkfCoopMatrixSupport
query_support (VkPhysicalDevice handle, const gchar *const *extensions)
{
  VkPhysicalDeviceShaderIntegerDotProductPropertiesKHR dot_product = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES_KHR
  };
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT control = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT
  };
  VkPhysicalDeviceSubgroupProperties subgroups = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, &control
  };
  VkPhysicalDeviceDriverProperties driver = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
    &subgroups };
  VkPhysicalDeviceProperties2 properties = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
    &driver };

  if (g_strv_contains (extensions, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME))
    control.pNext = &dot_product;
  vkGetPhysicalDeviceProperties2 (handle, &properties);
  return (VkfCoopMatrixSupport){
    .vendor_id = properties.properties.vendorID,
    .driver_id = driver.driverID,
    .subgroup_size = subgroups.subgroupSize,
    .min_subgroup_size = control.minSubgroupSize,
    .max_subgroup_size = control.maxSubgroupSize,
    .required_subgroup_size_stages = control.requiredSubgroupSizeStages,
    .accelerates_mixed_dot_product =
        dot_product.integerDotProduct4x8BitPackedMixedSignednessAccelerated != VK_FALSE,
  };
}

/* Vulkan does not report whether matrices are emulated, so infer that from the GPU's generation. */
gboolean
vkf_coop_matrix_is_fast (const VkfCoopMatrixSupport *support)
{
  /* Intel's smallest subgroup has 16 invocations from Xe2 on. On older GPUs, conv-coopmat.comp is
   * slow: Mesa 25 emulates matrices on most integrated ones, and takes a minute to compile the
   * shader. On the Arc A series, the shader spills registers with any workgroup shape. */
  if (support->vendor_id == VKF_VENDOR_INTEL)
    return support->min_subgroup_size >= 16;
  /* Unlike RADV, AMD's own drivers also offer matrices before RDNA 3, the first generation with
   * matrix instructions. RDNA 3 is also the first to accelerate the mixed-sign dot product. */
  if (support->driver_id == VK_DRIVER_ID_AMD_PROPRIETARY ||
      support->driver_id == VK_DRIVER_ID_AMD_OPEN_SOURCE)
    return support->accelerates_mixed_dot_product;
  return TRUE;
}

static gboolean
is_usable (const VkCooperativeMatrixPropertiesKHR *matrix)
{
  const guint32 sizes[] = { matrix->MSize, matrix->NSize, matrix->KSize };

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    if (sizes[i] != 8 && sizes[i] != 16)
      return FALSE;
  return matrix->AType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
      matrix->BType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
      matrix->CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
      matrix->ResultType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
      matrix->scope == VK_SCOPE_SUBGROUP_KHR && !matrix->saturatingAccumulation;
}

static gboolean
has_float16_accumulator (const VkfCoopMatrixSupport *support, const VkfCoopMatrix *size)
{
  for (guint32 i = 0; i < support->n_properties; i++) {
    const VkCooperativeMatrixPropertiesKHR *matrix = &support->properties[i];

    if (matrix->MSize == size->m && matrix->NSize == size->n && matrix->KSize == size->k &&
        matrix->scope == VK_SCOPE_SUBGROUP_KHR && matrix->AType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
        matrix->ResultType == VK_COMPONENT_TYPE_FLOAT16_KHR)
      return TRUE;
  }
  return FALSE;
}

VkfCoopMatrix
vkf_coop_matrix_choose (const VkfCoopMatrixSupport *support)
{
  /* Use the default subgroup size, with which cooperative matrices are certain to work. */
  VkfCoopMatrix best = { .subgroup_size = support->subgroup_size,
    .can_require_subgroup_size =
        (support->required_subgroup_size_stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 };

  if (!best.can_require_subgroup_size && support->min_subgroup_size != support->max_subgroup_size)
    return (VkfCoopMatrix){ 0 };
  for (guint32 i = 0; i < support->n_properties; i++) {
    const VkCooperativeMatrixPropertiesKHR *matrix = &support->properties[i];

    if (is_usable (matrix) &&
        matrix->MSize * matrix->NSize * matrix->KSize > best.m * best.n * best.k) {
      best.m = matrix->MSize;
      best.n = matrix->NSize;
      best.k = matrix->KSize;
    }
  }
  best.has_float16_accumulator = has_float16_accumulator (support, &best);
  return best;
}

VkfCoopMatrix
vkf_coop_matrix_find (VkInstance instance, VkPhysicalDevice handle, const gchar *const *extensions)
{
  PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
      (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR) vkGetInstanceProcAddr (
          instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  const gchar *override = g_getenv ("GST_VKF_MATRICES");
  g_autofree VkCooperativeMatrixPropertiesKHR *matrices = NULL;
  VkfCoopMatrixSupport support = query_support (handle, extensions);
  gboolean is_wanted = g_strcmp0 (override, "1") == 0 ||
      (g_strcmp0 (override, "0") != 0 && vkf_coop_matrix_is_fast (&support));

  if (!is_wanted || !list || !has_features (handle) ||
      list (handle, &support.n_properties, NULL) < VK_SUCCESS)
    return (VkfCoopMatrix){ 0 };
  support.properties = matrices = g_new0 (VkCooperativeMatrixPropertiesKHR, support.n_properties);
  for (guint32 i = 0; i < support.n_properties; i++)
    matrices[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
  if (list (handle, &support.n_properties, matrices) < VK_SUCCESS)
    return (VkfCoopMatrix){ 0 };
  return vkf_coop_matrix_choose (&support);
}

#else

gpointer
vkf_coop_matrix_enable (VkPhysicalDeviceVulkan12Features *v12)
{
  return NULL;
}

VkfCoopMatrix
vkf_coop_matrix_find (VkInstance instance, VkPhysicalDevice handle, const gchar *const *extensions)
{
  return (VkfCoopMatrix){ 0 };
}

#endif
