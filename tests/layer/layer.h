/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Declares the types and functions that the test layer's source files share. */
#pragma once

#include "test-layer.h"

#include <vulkan/vk_layer.h>

#define MAX_SIMULATED_DEVICES 8
#define MAX_TIMELINES 4
/* The largest nonCoherentAtomSize that Vulkan allows. */
#define SIMULATED_ATOM_SIZE 256
#define MINIMUM_ALLOCATION_COUNT 4096
#define MINIMUM_ALLOCATION_SIZE (1u << 30)

/* clang-format off */
/* The object types whose vkCreate* () and vkDestroy* () functions have the usual signature. */
#define PLAIN_OBJECTS(X) PLAIN_OBJECTS_BUT_SEMAPHORES (X) X (Semaphore)
#define PLAIN_OBJECTS_BUT_SEMAPHORES(X) \
  X (Buffer) X (CommandPool) X (DescriptorPool) X (DescriptorSetLayout) X (Fence) X (Image) \
  X (PipelineCache) X (PipelineLayout) X (QueryPool) X (ShaderModule)

#ifdef VK_KHR_cooperative_matrix
#define MATRIX_CALLS(X) X (GetPhysicalDeviceCooperativeMatrixPropertiesKHR)
#else
#define MATRIX_CALLS(X)
#endif

/* Every call that takes a VkPhysicalDevice must be listed, because the layers below and the driver
 * do not know the handles of simulated devices. */
#define INSTANCE_CALLS(X) MATRIX_CALLS (X) \
  X (DestroyInstance) X (EnumeratePhysicalDevices) X (EnumerateDeviceExtensionProperties) \
  X (GetPhysicalDeviceProperties) X (GetPhysicalDeviceProperties2) \
  X (GetPhysicalDeviceFeatures) X (GetPhysicalDeviceFeatures2) \
  X (GetPhysicalDeviceMemoryProperties) X (GetPhysicalDeviceMemoryProperties2) \
  X (GetPhysicalDeviceQueueFamilyProperties) X (CreateDevice) \
  X (GetPhysicalDeviceFormatProperties2) X (GetPhysicalDeviceImageFormatProperties2) \
  X (GetPhysicalDeviceExternalBufferProperties) X (GetPhysicalDeviceExternalSemaphoreProperties)

#define FALLIBLE_DEVICE_CALLS(X) \
  X (AllocateMemory) X (MapMemory) X (FlushMappedMemoryRanges) X (InvalidateMappedMemoryRanges) \
  X (BindBufferMemory) X (GetMemoryHostPointerPropertiesEXT) X (CreateComputePipelines) \
  X (AllocateDescriptorSets) X (AllocateCommandBuffers) X (ResetCommandPool) \
  X (BeginCommandBuffer) X (EndCommandBuffer) X (GetQueryPoolResults) X (QueueSubmit) \
  X (WaitSemaphores) X (GetSemaphoreCounterValue) X (QueueWaitIdle) X (DeviceWaitIdle) \
  X (GetMemoryFdKHR) X (GetMemoryFdPropertiesKHR) X (GetSemaphoreFdKHR) X (BindImageMemory)

#define OTHER_DEVICE_CALLS(X) \
  X (DestroyDevice) X (FreeMemory) X (UnmapMemory) X (GetBufferMemoryRequirements) \
  X (DestroyPipeline) X (CmdPipelineBarrier) X (QueueSubmit2) X (CreateGraphicsPipelines)

/* The layer passes these straight to the driver, or to the emulation in dmabuf-driver.c. */
#define PASSED_DEVICE_CALLS(X) \
  X (GetImageMemoryRequirements) X (GetImageDrmFormatModifierPropertiesEXT) \
  X (GetImageSubresourceLayout) X (CmdCopyImageToBuffer) X (CmdCopyBufferToImage) \
  X (CmdCopyBuffer) X (SignalSemaphore)
/* clang-format on */

#define DECLARE_NEXT(name) PFN_vk##name name;
#define DECLARE_NEXT_PAIR(type) DECLARE_NEXT (Create##type) DECLARE_NEXT (Destroy##type)

typedef enum {
  TRAIT_SOFTWARE = 1 << 0,
  TRAIT_INTEGRATED = 1 << 1,
  TRAIT_DISCRETE = 1 << 2,
  TRAIT_NON_COHERENT = 1 << 3,
  TRAIT_UNCACHED = 1 << 4,
  TRAIT_MINIMUM_LIMITS = 1 << 5,
  TRAIT_NO_IMPORT = 1 << 6,
  TRAIT_NO_8BIT_STORAGE = 1 << 7,
  TRAIT_NO_16BIT_STORAGE = 1 << 8,
  TRAIT_NO_TIMELINE = 1 << 9,
  TRAIT_NO_DEVICE_ADDRESS = 1 << 10,
  TRAIT_VULKAN_1_1 = 1 << 11,
  TRAIT_CARVE_OUT = 1 << 12,
  TRAIT_NO_NAN_PRESERVE = 1 << 13,
  TRAIT_1_GIGABYTE = 1 << 14,
  TRAIT_16_MEGABYTES = 1 << 15,
  TRAIT_DMA_BUF = 1 << 16,
  TRAIT_OTHER_GPU = 1 << 17,
  TRAIT_NO_SEMAPHORE_EXPORT = 1 << 18,
  TRAIT_NO_FLOAT16_ACCUMULATOR = 1 << 19,
  TRAIT_PORTABILITY_SUBSET = 1 << 20,
} Trait;

/* A simulated device. The struct's address is its VkPhysicalDevice, except that the last simulated
 * device uses the real device's handle. */
typedef struct {
  gpointer loader_data;
  VkPhysicalDevice real;
  guint traits;
  gchar name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
} PhysicalDevice;

typedef struct {
  VkInstance handle;
  PFN_vkGetInstanceProcAddr get_proc_addr;
  struct {
    INSTANCE_CALLS (DECLARE_NEXT)
  } next;
  PhysicalDevice simulated[MAX_SIMULATED_DEVICES];
  guint n_simulated;
} Instance;

typedef struct {
  VkDevice handle;
  PFN_vkGetDeviceProcAddr get_proc_addr;
  struct {
    PLAIN_OBJECTS (DECLARE_NEXT_PAIR)
    FALLIBLE_DEVICE_CALLS (DECLARE_NEXT)
    OTHER_DEVICE_CALLS (DECLARE_NEXT)
    PASSED_DEVICE_CALLS (DECLARE_NEXT)
  } next, driver; /* with TRAIT_DMA_BUF, `next` is dmabuf-driver.c, and `driver` the real driver */
  guint traits;
  VkPhysicalDeviceMemoryProperties real_memory, shown_memory;

  /* The remaining fields are guarded by layer_lock (). */
  GHashTable *allocations;
  VkDeviceSize first_heap_bytes;
  gint live_objects;
  GArray *kept_semaphores; /* see vkf_test_layer_keep_semaphores () */
  gboolean lost;
  struct {
    VkSemaphore semaphores[MAX_TIMELINES];
    guint64 values[MAX_TIMELINES];
    guint count;
  } last_signals; /* the last timeline values that were really submitted to the driver */
  VkSemaphore gate; /* a timeline semaphore that blocks held submissions until gate_value + 1 */
  guint64 gate_value;
} Device;

/* The layer's own version of each call is layer_NAME. */
#define DECLARE_HOOK(name) __typeof__ (vk##name) layer_##name;
#define DECLARE_HOOK_PAIR(type) DECLARE_HOOK (Create##type) DECLARE_HOOK (Destroy##type)
INSTANCE_CALLS (DECLARE_HOOK)
PLAIN_OBJECTS (DECLARE_HOOK_PAIR)
FALLIBLE_DEVICE_CALLS (DECLARE_HOOK)
OTHER_DEVICE_CALLS (DECLARE_HOOK)

/* entry.c */
void layer_lock (void);
void layer_unlock (void);
Instance *instance_of (gconstpointer dispatchable);
Device *device_of (gconstpointer dispatchable);
void foreach_device_locked (void (*function) (Device *));
gpointer find_in_chain (gconstpointer chain, VkStructureType type);

/* faults.c */
extern VkfTestLayerCounts layer_counts; /* guarded by layer_lock () */
void wait_if_held (const gchar *call);
VkResult count_call (const gchar *call);
gboolean submission_loses_device_locked (void);
void count_objects (Device *device, gint change);
void read_fault_from_environment (void);

#define RETURN_IF_FAULT(call) \
  G_STMT_START \
  { \
    VkResult fault = count_call (call); \
    if (fault != VK_SUCCESS) \
      return fault; \
  } \
  G_STMT_END

/* simulated-device.c */
void list_simulated_devices (Instance *instance);
PhysicalDevice resolve_physical_device (VkPhysicalDevice handle);
gboolean simulated_device_supports (guint traits, const VkDeviceCreateInfo *info);
/* Returns `items` through `count` and `list`, as Vulkan's vkEnumerate* () functions do. */
VkResult return_list (
    gconstpointer items, guint n_items, gsize item_size, uint32_t *count, gpointer list);

/* dmabuf-driver.c */
void play_dmabuf_driver (Device *device);
/* Returns 0 for a format that the emulated driver does not support. */
guint dmabuf_pixel_bytes (VkFormat format);

/* queue.c */
VkResult note_device_loss (Device *device, VkResult result);
