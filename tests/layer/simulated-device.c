/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Answers the physical device queries for the test layer's simulated devices. Each is a real device
 * with traits, which change its type, features, limits or memory types. */
#include "layer.h"

#include <string.h>

/* In the order of Trait's bits. */
static const gchar *const trait_names[] = { "software", "integrated", "discrete", "non-coherent",
  "uncached", "minimum-limits", "no-import", "no-8bit-storage", "no-16bit-storage", "no-timeline",
  "no-device-address", "vulkan-1.1", "carve-out", "no-nan-preserve", "1-gigabyte", "16-megabytes",
  "dma-buf", "other-gpu", "no-semaphore-export", "no-float16-accumulator", "portability-subset" };

#define PORTABILITY_SUBSET "VK_KHR_portability_subset"

#define FEATURE(trait, type, structure, member) \
  { \
    trait, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, \
        G_STRUCT_OFFSET (VkPhysicalDevice##structure, member) \
  }
#define FEATURE_1_0(trait, member) FEATURE (trait, FEATURES_2, Features2, features.member)
#define FEATURE_1_1(trait, member) FEATURE (trait, VULKAN_1_1_FEATURES, Vulkan11Features, member)
#define FEATURE_1_2(trait, member) FEATURE (trait, VULKAN_1_2_FEATURES, Vulkan12Features, member)

static const struct {
  Trait trait;
  VkStructureType type;
  glong offset;
} missing_features[] = {
  FEATURE_1_2 (TRAIT_NO_8BIT_STORAGE, storageBuffer8BitAccess),
  FEATURE_1_1 (TRAIT_NO_16BIT_STORAGE, storageBuffer16BitAccess),
  FEATURE_1_2 (TRAIT_NO_TIMELINE, timelineSemaphore),
  FEATURE_1_2 (TRAIT_NO_DEVICE_ADDRESS, bufferDeviceAddress),
  FEATURE_1_0 (TRAIT_MINIMUM_LIMITS, shaderFloat64),
  FEATURE_1_0 (TRAIT_MINIMUM_LIMITS, shaderInt64),
  FEATURE_1_0 (TRAIT_MINIMUM_LIMITS, shaderInt16),
  FEATURE_1_2 (TRAIT_MINIMUM_LIMITS, shaderInt8),
  FEATURE_1_2 (TRAIT_MINIMUM_LIMITS, shaderFloat16),
  FEATURE_1_2 (TRAIT_MINIMUM_LIMITS, scalarBlockLayout),
};

void
vkf_test_layer_simulate (const gchar *devices)
{
  g_setenv ("VKF_TEST_DEVICE", devices ? devices : "", TRUE);
}

static guint
parse_traits (const gchar *text)
{
  g_auto (GStrv) names = g_strsplit (text, "+", -1);
  guint traits = 0;

  for (gchar **name = names; *name; name++) {
    guint bit = 0;

    while (bit < G_N_ELEMENTS (trait_names) && strcmp (*name, trait_names[bit]) != 0)
      bit++;
    if (bit == G_N_ELEMENTS (trait_names))
      g_error ("the test layer cannot simulate a device that is \"%s\"", *name);
    traits |= 1u << bit;
  }
  return traits;
}

void
list_simulated_devices (Instance *instance)
{
  const gchar *listing = g_getenv ("VKF_TEST_DEVICE");
  g_auto (GStrv) descriptions = g_strsplit (listing ? listing : "", ",", MAX_SIMULATED_DEVICES);

  for (gchar **description = descriptions; *description; description++) {
    PhysicalDevice *simulated = &instance->simulated[instance->n_simulated++];

    simulated->traits = parse_traits (*description);
    g_snprintf (simulated->name, sizeof simulated->name, "simulated %s", *description);
  }
}

static VkPhysicalDevice
simulated_handle (Instance *instance, guint index)
{
  PhysicalDevice *simulated = &instance->simulated[index];

  return index + 1 == instance->n_simulated ? simulated->real : (VkPhysicalDevice) simulated;
}

PhysicalDevice
resolve_physical_device (VkPhysicalDevice handle)
{
  Instance *instance = instance_of (handle);

  for (guint i = 0; i < instance->n_simulated; i++) {
    if (simulated_handle (instance, i) == handle)
      return instance->simulated[i];
  }
  return (PhysicalDevice){ .real = handle };
}

VkResult
return_list (gconstpointer items, guint n_items, gsize item_size, uint32_t *count, gpointer list)
{
  *count = list ? MIN (*count, n_items) : n_items;
  if (list)
    memcpy (list, items, *count * item_size);
  return *count < n_items ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult
layer_EnumeratePhysicalDevices (VkInstance handle, uint32_t *count, VkPhysicalDevice *list)
{
  Instance *instance = instance_of (handle);
  VkPhysicalDevice real, handles[MAX_SIMULATED_DEVICES];
  uint32_t n_real = 1;

  RETURN_IF_FAULT ("vkEnumeratePhysicalDevices");
  if (instance->n_simulated == 0)
    return instance->next.EnumeratePhysicalDevices (handle, count, list);
  if (instance->next.EnumeratePhysicalDevices (handle, &n_real, &real) < 0 || n_real == 0)
    return VK_ERROR_INITIALIZATION_FAILED;

  for (guint i = 0; i < instance->n_simulated; i++) {
    instance->simulated[i].loader_data = *(gpointer *) real;
    instance->simulated[i].real = real;
    handles[i] = simulated_handle (instance, i);
  }
  return return_list (handles, instance->n_simulated, sizeof (VkPhysicalDevice), count, list);
}

VkResult
layer_EnumerateDeviceExtensionProperties (
    VkPhysicalDevice handle, const char *layer, uint32_t *count, VkExtensionProperties *list)
{
  PhysicalDevice device = resolve_physical_device (handle);
  PFN_vkEnumerateDeviceExtensionProperties enumerate =
      instance_of (handle)->next.EnumerateDeviceExtensionProperties;
  static const VkExtensionProperties played[] = {
    { VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME, 1 },
    { VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME, 1 },
    { VK_EXT_IMAGE_DRM_FORMAT_MODIFIER_EXTENSION_NAME, 1 },
  };
  uint32_t n_real = 0, n_kept = 0;

  if (layer || !(device.traits & (TRAIT_NO_IMPORT | TRAIT_DMA_BUF | TRAIT_PORTABILITY_SUBSET)))
    return enumerate (device.real, layer, count, list);

  enumerate (device.real, layer, &n_real, NULL);
  g_autofree VkExtensionProperties *extensions =
      g_new0 (VkExtensionProperties, n_real + G_N_ELEMENTS (played) + 1);
  enumerate (device.real, layer, &n_real, extensions);
  for (guint i = 0; i < n_real; i++) {
    if (!(device.traits & TRAIT_NO_IMPORT) ||
        strcmp (extensions[i].extensionName, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME) != 0)
      extensions[n_kept++] = extensions[i];
  }
  for (guint i = 0; (device.traits & TRAIT_DMA_BUF) && i < G_N_ELEMENTS (played); i++)
    extensions[n_kept++] = played[i];
  if (device.traits & TRAIT_PORTABILITY_SUBSET)
    extensions[n_kept++] = (VkExtensionProperties){ PORTABILITY_SUBSET, 1 };
  return return_list (extensions, n_kept, sizeof *extensions, count, list);
}

static void
lower_limits (VkPhysicalDeviceLimits *limits)
{
  limits->maxUniformBufferRange = 16384;
  limits->maxStorageBufferRange = 1u << 27;
  limits->maxPushConstantsSize = 128;
  limits->maxMemoryAllocationCount = MINIMUM_ALLOCATION_COUNT;
  limits->maxBoundDescriptorSets = 4;
  limits->maxPerStageDescriptorStorageBuffers = 4;
  limits->maxComputeSharedMemorySize = 16384;
  limits->maxComputeWorkGroupInvocations = 128;
  for (guint axis = 0; axis < 3; axis++) {
    limits->maxComputeWorkGroupCount[axis] = 65535;
    limits->maxComputeWorkGroupSize[axis] = axis < 2 ? 128 : 64;
  }
  limits->minUniformBufferOffsetAlignment = 256;
  limits->minStorageBufferOffsetAlignment = 256;
  limits->timestampComputeAndGraphics = VK_FALSE;
}

static void
simulate_properties (const PhysicalDevice *device, VkPhysicalDeviceProperties *properties)
{
  if (!device->traits)
    return;
  g_strlcpy (properties->deviceName, device->name, sizeof properties->deviceName);
  properties->deviceType = device->traits & TRAIT_DISCRETE ? VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
      : device->traits & TRAIT_SOFTWARE                    ? VK_PHYSICAL_DEVICE_TYPE_CPU
                                                           : VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  properties->limits.nonCoherentAtomSize = SIMULATED_ATOM_SIZE;
  if (device->traits & TRAIT_MINIMUM_LIMITS)
    lower_limits (&properties->limits);
  if (device->traits & TRAIT_VULKAN_1_1)
    properties->apiVersion = VK_API_VERSION_1_1;
}

void
layer_GetPhysicalDeviceProperties (VkPhysicalDevice handle, VkPhysicalDeviceProperties *properties)
{
  PhysicalDevice device = resolve_physical_device (handle);

  instance_of (handle)->next.GetPhysicalDeviceProperties (device.real, properties);
  simulate_properties (&device, properties);
}

void
layer_GetPhysicalDeviceProperties2 (
    VkPhysicalDevice handle, VkPhysicalDeviceProperties2 *properties)
{
  PhysicalDevice device = resolve_physical_device (handle);
  VkPhysicalDeviceVulkan11Properties *core =
      find_in_chain (properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  VkPhysicalDeviceMaintenance3Properties *maintenance =
      find_in_chain (properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
  VkPhysicalDeviceFloatControlsProperties *floats =
      find_in_chain (properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
  VkPhysicalDeviceIDProperties *ids =
      find_in_chain (properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);

  instance_of (handle)->next.GetPhysicalDeviceProperties2 (device.real, properties);
  if (ids && (device.traits & TRAIT_OTHER_GPU))
    ids->deviceUUID[VK_UUID_SIZE - 1] ^= 1;
  if (floats && (device.traits & TRAIT_NO_NAN_PRESERVE))
    floats->shaderSignedZeroInfNanPreserveFloat32 = VK_FALSE;
  simulate_properties (&device, &properties->properties);
  if (core && (device.traits & TRAIT_MINIMUM_LIMITS))
    core->maxMemoryAllocationSize = MINIMUM_ALLOCATION_SIZE;
  if (maintenance && (device.traits & TRAIT_MINIMUM_LIMITS))
    maintenance->maxMemoryAllocationSize = MINIMUM_ALLOCATION_SIZE;
}

/* Returns the address of missing_features[index] in a pNext chain. Returns NULL if the chain lacks
 * its structure, or if `traits` do not remove that feature. */
static VkBool32 *
find_missing_feature (guint traits, guint index, gconstpointer chain)
{
  gpointer features = find_in_chain (chain, missing_features[index].type);

  if (!features || !(traits & missing_features[index].trait))
    return NULL;
  return G_STRUCT_MEMBER_P (features, missing_features[index].offset);
}

void
layer_GetPhysicalDeviceFeatures2 (VkPhysicalDevice handle, VkPhysicalDeviceFeatures2 *features)
{
  PhysicalDevice device = resolve_physical_device (handle);

  instance_of (handle)->next.GetPhysicalDeviceFeatures2 (device.real, features);
  for (guint i = 0; i < G_N_ELEMENTS (missing_features); i++) {
    VkBool32 *feature = find_missing_feature (device.traits, i, features);

    if (feature)
      *feature = VK_FALSE;
  }
}

void
layer_GetPhysicalDeviceFeatures (VkPhysicalDevice handle, VkPhysicalDeviceFeatures *features)
{
  VkPhysicalDeviceFeatures2 all = { .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 };

  layer_GetPhysicalDeviceFeatures2 (handle, &all);
  *features = all.features;
}

gboolean
simulated_device_supports (guint traits, const VkDeviceCreateInfo *info)
{
  VkPhysicalDeviceFeatures2 plain = { .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
    .pNext = (gpointer) info->pNext };
  gconstpointer chain = info->pNext;
  gboolean enables_subset = FALSE;

  for (guint i = 0; i < info->enabledExtensionCount; i++)
    enables_subset |= strcmp (info->ppEnabledExtensionNames[i], PORTABILITY_SUBSET) == 0;
  if ((traits & TRAIT_PORTABILITY_SUBSET) && !enables_subset)
    return FALSE;
  if (info->pEnabledFeatures) {
    plain.features = *info->pEnabledFeatures;
    chain = &plain;
  }
  for (guint i = 0; i < G_N_ELEMENTS (missing_features); i++) {
    const VkBool32 *feature = find_missing_feature (traits, i, chain);

    if (feature && *feature)
      return FALSE;
  }
  return TRUE;
}

void
layer_GetPhysicalDeviceExternalSemaphoreProperties (VkPhysicalDevice handle,
    const VkPhysicalDeviceExternalSemaphoreInfo *info, VkExternalSemaphoreProperties *properties)
{
  PhysicalDevice device = resolve_physical_device (handle);

  instance_of (handle)->next.GetPhysicalDeviceExternalSemaphoreProperties (
      device.real, info, properties);
  if (device.traits & TRAIT_NO_SEMAPHORE_EXPORT)
    properties->externalSemaphoreFeatures = 0;
}

#ifdef VK_KHR_cooperative_matrix
VkResult
layer_GetPhysicalDeviceCooperativeMatrixPropertiesKHR (
    VkPhysicalDevice handle, uint32_t *count, VkCooperativeMatrixPropertiesKHR *kinds)
{
  PhysicalDevice device = resolve_physical_device (handle);
  PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
      instance_of (handle)->next.GetPhysicalDeviceCooperativeMatrixPropertiesKHR;
  g_autofree VkCooperativeMatrixPropertiesKHR *real = NULL;
  uint32_t n_real = 0, n_kept = 0;

  if (!(device.traits & TRAIT_NO_FLOAT16_ACCUMULATOR))
    return list (device.real, count, kinds);
  list (device.real, &n_real, NULL);
  real = g_new0 (VkCooperativeMatrixPropertiesKHR, n_real);
  for (uint32_t i = 0; i < n_real; i++)
    real[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
  list (device.real, &n_real, real);
  for (uint32_t i = 0; i < n_real; i++)
    if (real[i].ResultType != VK_COMPONENT_TYPE_FLOAT16_KHR)
      real[n_kept++] = real[i];
  return return_list (real, n_kept, sizeof *real, count, kinds);
}
#endif

void
layer_GetPhysicalDeviceQueueFamilyProperties (
    VkPhysicalDevice handle, uint32_t *count, VkQueueFamilyProperties *families)
{
  PhysicalDevice device = resolve_physical_device (handle);

  instance_of (handle)->next.GetPhysicalDeviceQueueFamilyProperties (device.real, count, families);
  for (guint i = 0; families && (device.traits & TRAIT_MINIMUM_LIMITS) && i < *count; i++)
    families[i].timestampValidBits = 0;
}

void
layer_GetPhysicalDeviceMemoryProperties (
    VkPhysicalDevice handle, VkPhysicalDeviceMemoryProperties *memory)
{
  PhysicalDevice device = resolve_physical_device (handle);

  instance_of (handle)->next.GetPhysicalDeviceMemoryProperties (device.real, memory);
  if (!device.traits)
    return;

  const VkDeviceSize heap_size = (VkDeviceSize) 4 << 30;
  guint32 host_heap = device.traits & (TRAIT_DISCRETE | TRAIT_CARVE_OUT) ? 1 : 0;
  VkMemoryPropertyFlags host =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | (host_heap ? 0 : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT |
      (device.traits & TRAIT_NON_COHERENT ? 0 : VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);

  *memory = (VkPhysicalDeviceMemoryProperties){
    .memoryTypeCount = device.traits & TRAIT_UNCACHED ? 2 : 3,
    .memoryTypes = { { VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0 },
        { host | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, host_heap }, { host | cached, host_heap } },
    .memoryHeapCount = host_heap + 1,
    .memoryHeaps = { { heap_size, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT }, { heap_size, 0 } },
  };
  if (device.traits & (TRAIT_1_GIGABYTE | TRAIT_16_MEGABYTES))
    memory->memoryHeaps[0].size = device.traits & TRAIT_1_GIGABYTE ? 1000000000 : 16000000;
}

void
layer_GetPhysicalDeviceMemoryProperties2 (
    VkPhysicalDevice handle, VkPhysicalDeviceMemoryProperties2 *memory)
{
  instance_of (handle)->next.GetPhysicalDeviceMemoryProperties2 (
      resolve_physical_device (handle).real, memory);
  layer_GetPhysicalDeviceMemoryProperties (handle, &memory->memoryProperties);
}
