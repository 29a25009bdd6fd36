/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Queries what each VkPhysicalDevice supports, chooses the best, and creates a VkDevice for it.
 */
#include "physical-device.h"

#include <string.h>

#include "pipeline-statistics.h"

#define GST_CAT_DEFAULT vkf_device_debug

#define not_found(error, ...) vkf_refuse (error, VKF_ERROR_NOT_FOUND, __VA_ARGS__)

/* Older headers lack the first two, and the third is among the provisional extensions. */
#define PORTABILITY_ENUMERATION "VK_KHR_portability_enumeration"
#define ENUMERATE_PORTABILITY_BIT 1
#define PORTABILITY_SUBSET "VK_KHR_portability_subset"

static const gchar *const matrix_extensions[] = { VKF_COOP_MATRIX_EXTENSIONS };

static gboolean
has_instance_extension (const gchar *name)
{
  g_autofree VkExtensionProperties *extensions = NULL;
  guint32 count = 0;

  if (vkEnumerateInstanceExtensionProperties (NULL, &count, NULL) < VK_SUCCESS)
    return FALSE;
  extensions = g_new0 (VkExtensionProperties, count + 1);
  if (vkEnumerateInstanceExtensionProperties (NULL, &count, extensions) < VK_SUCCESS)
    return FALSE;
  for (guint32 i = 0; i < count; i++)
    if (g_str_equal (extensions[i].extensionName, name))
      return TRUE;
  return FALSE;
}

gboolean
vkf_instance_create (VkInstance *instance, GError **error)
{
  const VkApplicationInfo application = {
    .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
    .pEngineName = "gst-vkfilters",
    .apiVersion = VK_API_VERSION_1_2,
  };
  /* Unless it is asked for them, the loader hides drivers such as MoltenVK on macOS. */
  const gchar *portability = PORTABILITY_ENUMERATION;
  gboolean asks_for_portability = has_instance_extension (portability);
  const VkInstanceCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
    .flags = asks_for_portability ? ENUMERATE_PORTABILITY_BIT : 0,
    .pApplicationInfo = &application,
    .enabledExtensionCount = asks_for_portability ? 1 : 0,
    .ppEnabledExtensionNames = &portability,
  };
  g_autoptr (GError) cause = NULL;

  if (VKF_CALL (&cause, vkCreateInstance, &info, NULL, instance))
    return TRUE;
  *instance = VK_NULL_HANDLE;
  return not_found (error, "No working Vulkan driver was found: %s", cause->message);
}

static GStrv
list_extensions (VkPhysicalDevice handle)
{
  g_autofree VkExtensionProperties *extensions = NULL;
  guint32 count = 0;
  GStrv names;

  if (vkEnumerateDeviceExtensionProperties (handle, NULL, &count, NULL) < VK_SUCCESS)
    count = 0;
  extensions = g_new0 (VkExtensionProperties, count + 1);
  if (vkEnumerateDeviceExtensionProperties (handle, NULL, &count, extensions) < VK_SUCCESS)
    count = 0;
  names = g_new0 (gchar *, count + 1);
  for (guint32 i = 0; i < count; i++)
    names[i] = g_strdup (extensions[i].extensionName);
  return names;
}

static gboolean
find_family (const VkQueueFamilyProperties *families, guint32 count, VkQueueFlags wanted,
    VkQueueFlags unwanted, guint32 *index)
{
  for (guint32 i = 0; i < count; i++) {
    if ((families[i].queueFlags & (wanted | unwanted)) == wanted) {
      *index = i;
      return TRUE;
    }
  }
  return FALSE;
}

/* Prefers compute-only and transfer-only families, the likeliest to have dedicated hardware. */
static gboolean
find_queue_families (VkfPhysicalDevice *physical)
{
  const VkQueueFlags busy = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT;
  g_autofree VkQueueFamilyProperties *families = NULL;
  guint32 count = 0, *compute = &physical->families[VKF_QUEUE_COMPUTE];

  vkGetPhysicalDeviceQueueFamilyProperties (physical->handle, &count, NULL);
  families = g_new0 (VkQueueFamilyProperties, count);
  vkGetPhysicalDeviceQueueFamilyProperties (physical->handle, &count, families);
  if (!find_family (families, count, VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT, compute) &&
      !find_family (families, count, VK_QUEUE_COMPUTE_BIT, 0, compute))
    return FALSE;

  physical->timestamp_bits = families[*compute].timestampValidBits;
  physical->families[VKF_QUEUE_UPLOAD] = *compute;
  physical->n_families = 1 +
      find_family (
          families, count, VK_QUEUE_TRANSFER_BIT, busy, &physical->families[VKF_QUEUE_UPLOAD]);
  return TRUE;
}

/* Records the optional features. Returns the name of a required feature that is missing, or NULL.
 */
static const gchar *
query_features (VkfPhysicalDevice *physical)
{
  VkPhysicalDeviceVulkan12Features v12 = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES };
  VkPhysicalDeviceVulkan11Features v11 = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
    &v12 };
  VkPhysicalDeviceFeatures2 features = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11 };

  vkGetPhysicalDeviceFeatures2 (physical->handle, &features);
  physical->has_float16 = v12.shaderFloat16 != VK_FALSE;
  if (!v11.storageBuffer16BitAccess)
    return "storageBuffer16BitAccess";
  if (!v12.storageBuffer8BitAccess)
    return "storageBuffer8BitAccess";
  if (!v12.timelineSemaphore)
    return "timelineSemaphore";
  return v12.bufferDeviceAddress ? NULL : "bufferDeviceAddress";
}

static VkfDeviceIdentity
identify (VkPhysicalDevice handle, const gchar *const *extensions)
{
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT subgroups = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT
  };
  VkPhysicalDeviceDriverProperties driver = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES };
  VkPhysicalDeviceProperties2 all = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver };

  if (g_strv_contains (extensions, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))
    driver.pNext = &subgroups;
  vkGetPhysicalDeviceProperties2 (handle, &all);
  return (VkfDeviceIdentity){ all.properties.deviceType, driver.driverID, all.properties.vendorID,
    all.properties.deviceID, subgroups.minSubgroupSize };
}

static void
describe (VkInstance instance, VkPhysicalDevice handle, gint index, VkfPhysicalDevice *physical)
{
  VkPhysicalDeviceExternalMemoryHostPropertiesEXT import = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT
  };
  VkPhysicalDeviceMaintenance3Properties allocation = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES
  };
  VkPhysicalDeviceFloatControlsProperties floats = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES, &allocation
  };
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV cores = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV, &floats
  };
  VkPhysicalDeviceProperties2 properties = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
    &floats };
  g_auto (GStrv) names = list_extensions (handle);
  const gchar *const *extensions = (const gchar *const *) names;

  *physical = (VkfPhysicalDevice){ instance, handle, index };
  vkGetPhysicalDeviceProperties (handle, &physical->properties);
  if (physical->properties.apiVersion < VK_API_VERSION_1_2) {
    physical->missing = "Vulkan 1.2";
    return;
  }

  if (g_strv_contains (extensions, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME))
    allocation.pNext = &import;
  if (g_strv_contains (extensions, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    properties.pNext = &cores;
  vkGetPhysicalDeviceProperties2 (handle, &properties);
  physical->identity = identify (handle, extensions);
  physical->logs_statistics = vkf_pipeline_statistics_are_wanted (extensions);
  physical->n_cores = cores.shaderSMCount;
  physical->max_allocation = allocation.maxMemoryAllocationSize;
  physical->import_alignment = import.minImportedHostPointerAlignment;
  physical->preserves_nan = floats.shaderSignedZeroInfNanPreserveFloat32;
  physical->is_portability_subset = g_strv_contains (extensions, PORTABILITY_SUBSET);
  physical->reports_budget = g_strv_contains (extensions, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  if (g_strv_contains (extensions, matrix_extensions[0]) &&
      g_strv_contains (extensions, matrix_extensions[1]))
    physical->coop_matrix = vkf_coop_matrix_find (instance, handle, extensions);
  vkf_external_support_query (&physical->external, handle, extensions);
  physical->missing =
      find_queue_families (physical) ? query_features (physical) : "a compute queue";
}

gboolean
vkf_physical_device_describe_foreign (
    const VkfForeignDevice *foreign, VkfPhysicalDevice *physical, GError **error)
{
  VkfExternalSupport *external = &physical->external;
  VkfExternalSupport enabled = { 0 };

  describe (foreign->instance, foreign->physical_device, -1, physical);
  if (physical->missing)
    return not_found (error, "The peer's Vulkan device (%s) lacks %s",
        physical->properties.deviceName, physical->missing);

  /* Take back all that needs a device extension or a second queue. */
  physical->import_alignment = 0;
  physical->logs_statistics = FALSE;
  physical->coop_matrix = (VkfCoopMatrix){ 0 };
  memcpy (enabled.device_uuid, external->device_uuid, VKF_UUID_BYTES);
  memcpy (enabled.driver_uuid, external->driver_uuid, VKF_UUID_BYTES);
  if (foreign->imports_memory)
    enabled.buffers[VKF_HANDLE_OPAQUE_FD] = external->buffers[VKF_HANDLE_OPAQUE_FD];
  *external = enabled;
  physical->n_families = 1;
  physical->families[VKF_QUEUE_COMPUTE] = physical->families[VKF_QUEUE_UPLOAD] =
      foreign->queue_family;
  return TRUE;
}

static gint
rank_of_type (const VkfPhysicalDevice *physical)
{
  switch (physical->properties.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
      return 4;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
      return 3;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
      return 1;
    default:
      return 2;
  }
}

/* Returns the first device with the highest rank_of_type (), or NULL if there is none. */
static const VkfPhysicalDevice *
find_best (const VkfPhysicalDevice *physical_devices, guint32 count, gboolean must_be_usable)
{
  const VkfPhysicalDevice *best = NULL;

  for (const VkfPhysicalDevice *physical = physical_devices; physical < physical_devices + count;
       physical++)
    if (!(must_be_usable && physical->missing) &&
        (!best || rank_of_type (physical) > rank_of_type (best)))
      best = physical;
  return best;
}

static gchar *
list_physical_devices (const VkfPhysicalDevice *physical_devices, guint32 count)
{
  GString *listing = g_string_new (NULL);

  for (guint32 i = 0; i < count; i++) {
    g_string_append_printf (listing, "%sdevice-index=%u is %s", i ? "; " : "", i,
        physical_devices[i].properties.deviceName);
    if (physical_devices[i].missing)
      g_string_append_printf (listing, ", which lacks %s", physical_devices[i].missing);
  }
  return g_string_free (listing, FALSE);
}

static VkfPhysicalDevice *
describe_all (VkInstance instance, guint32 *count, GError **error)
{
  g_autofree VkPhysicalDevice *handles = NULL;
  VkfPhysicalDevice *physical_devices;

  if (!VKF_CALL (error, vkEnumeratePhysicalDevices, instance, count, NULL)) {
    g_prefix_error (error, "No Vulkan driver has a device: ");
    return NULL;
  }
  handles = g_new0 (VkPhysicalDevice, *count);
  if (handles && !VKF_CALL (error, vkEnumeratePhysicalDevices, instance, count, handles))
    return NULL;
  if (!handles || *count == 0) {
    (void) not_found (error, "No Vulkan driver has a device");
    return NULL;
  }

  physical_devices = g_new (VkfPhysicalDevice, *count);
  for (guint32 i = 0; i < *count; i++)
    describe (instance, handles[i], (gint) i, &physical_devices[i]);
  return physical_devices;
}

gboolean
vkf_physical_device_choose (
    VkInstance instance, gint index, VkfPhysicalDevice *physical, gchar **warning, GError **error)
{
  guint32 count = 0;
  g_autofree VkfPhysicalDevice *physical_devices = describe_all (instance, &count, error);
  g_autofree gchar *listing = NULL;
  const VkfPhysicalDevice *wanted, *chosen;

  if (!physical_devices)
    return FALSE;
  listing = list_physical_devices (physical_devices, count);
  GST_INFO ("%s", listing);
  if (index >= (gint) count)
    return not_found (error, "There is no Vulkan device with device-index=%d. Found %u: %s", index,
        count, listing);

  wanted = index < 0 ? find_best (physical_devices, count, FALSE) : &physical_devices[index];
  chosen = index < 0 ? find_best (physical_devices, count, TRUE) : wanted;
  if (!chosen || chosen->missing)
    return not_found (error, "Vulkan device %d (%s) lacks %s", wanted->index,
        wanted->properties.deviceName, wanted->missing);
  if (rank_of_type (chosen) < rank_of_type (wanted))
    *warning =
        g_strdup_printf ("Vulkan device %d (%s) lacks %s, so %s is used instead", wanted->index,
            wanted->properties.deviceName, wanted->missing, chosen->properties.deviceName);

  *physical = *chosen;
  GST_INFO ("chose device %d: %s", physical->index, physical->properties.deviceName);
  return TRUE;
}

gint
vkf_physical_device_find_other (
    const VkfPhysicalDevice *present, const guint8 uuid[VKF_UUID_BYTES], gboolean may_be_weaker)
{
  guint32 count = 0;
  g_autofree VkfPhysicalDevice *physical_devices = describe_all (present->instance, &count, NULL);

  for (guint32 i = 0; physical_devices && i < count; i++) {
    const VkfPhysicalDevice *other = &physical_devices[i];

    if (!other->missing && memcmp (other->external.device_uuid, uuid, VKF_UUID_BYTES) == 0 &&
        (rank_of_type (other) >= rank_of_type (present) ||
            (may_be_weaker && other->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)))
      return other->index;
  }
  return -1;
}

gboolean
vkf_physical_device_create_device (
    const VkfPhysicalDevice *physical, VkDevice *device, GError **error)
{
  const gchar *extensions[4 + G_N_ELEMENTS (matrix_extensions) + VKF_MAX_SHARING_EXTENSIONS];
  G_GNUC_UNUSED g_autofree gpointer matrix_features = NULL;
  const gfloat priority = 1;
  VkDeviceQueueCreateInfo queues[VKF_N_QUEUES];
  VkPhysicalDeviceVulkan12Features v12 = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
    .storageBuffer8BitAccess = VK_TRUE,
    .shaderFloat16 = physical->has_float16,
    .timelineSemaphore = VK_TRUE,
    .bufferDeviceAddress = VK_TRUE,
  };
  VkPhysicalDeviceVulkan11Features v11 = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
    .pNext = &v12,
    .storageBuffer16BitAccess = VK_TRUE,
  };
  const VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
    .pNext = &v11,
    .pipelineExecutableInfo = VK_TRUE,
  };
  VkDeviceCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
    .pNext = &v11,
    .queueCreateInfoCount = physical->n_families,
    .pQueueCreateInfos = queues,
    .ppEnabledExtensionNames = extensions,
  };

  if (physical->import_alignment)
    extensions[info.enabledExtensionCount++] = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
  if (physical->reports_budget)
    extensions[info.enabledExtensionCount++] = VK_EXT_MEMORY_BUDGET_EXTENSION_NAME;
  if (physical->is_portability_subset)
    extensions[info.enabledExtensionCount++] = PORTABILITY_SUBSET;
  if (physical->logs_statistics) {
    info.pNext = &statistics;
    extensions[info.enabledExtensionCount++] = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
  }
  for (guint i = 0; i < physical->external.n_extensions; i++)
    extensions[info.enabledExtensionCount++] = physical->external.extensions[i];
  if (physical->coop_matrix.m) {
    matrix_features = vkf_coop_matrix_enable (&v12);
    for (guint i = 0; i < G_N_ELEMENTS (matrix_extensions); i++)
      extensions[info.enabledExtensionCount++] = matrix_extensions[i];
  }
  for (gint role = 0; role < VKF_N_QUEUES; role++)
    queues[role] = (VkDeviceQueueCreateInfo){
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = physical->families[role],
      .queueCount = 1,
      .pQueuePriorities = &priority,
    };
  if (VKF_CALL (error, vkCreateDevice, physical->handle, &info, NULL, device))
    return TRUE;
  *device = VK_NULL_HANDLE;
  return FALSE;
}
