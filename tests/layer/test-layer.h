/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A Vulkan layer for tests: it injects faults, counts calls and simulates other devices.
 *
 * Any program runs on it with
 *
 *   VK_LAYER_PATH=/usr/share/vulkan/explicit_layer.d:BUILD/tests/layer
 *   VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation:VK_LAYER_VKF_test
 *   VKF_TEST_DEVICE=discrete+non-coherent    optional, see vkf_test_layer_simulate()
 *   VKF_TEST_FAIL=vkQueueSubmit:3            optional: fails the third call and all later ones
 *
 * Keep that order in both lists, so that validation sees the simulated device. A program that links
 * to the library calls vkf_test_layer_enable() instead, and needs the manifest beside the library.
 *
 * The layer always fills new memory with noise and surrounds it with guard zones, where the host
 * can reach it: on a simulated device that is all memory. A damaged guard, an object that outlives
 * its device or a misuse of simulated memory is a g_critical().
 */
#pragma once

#include <glib.h>
#include <vulkan/vulkan.h>

#define VKF_TEST_LAYER_NAME "VK_LAYER_VKF_test"

/* DRM format modifiers. Only LINEAR and TILED support every format in a single memory plane. In
 * TILED, both the tiles and the bytes within a tile are in row-major order. */
#define VKF_TEST_MODIFIER_LINEAR G_GUINT64_CONSTANT (0)
#define VKF_TEST_MODIFIER_TILED G_GUINT64_CONSTANT (0x0100000000000001)
#define VKF_TEST_MODIFIER_RARE G_GUINT64_CONSTANT (0x0100000000000002)
#define VKF_TEST_MODIFIER_COMPRESSED G_GUINT64_CONSTANT (0x0100000000000004)
#define VKF_TEST_TILE_BYTES 512
#define VKF_TEST_TILE_ROWS 8

/* Returns the offset of byte `x` of row `y` in a plane with VKF_TEST_MODIFIER_TILED. */
static inline guint64
vkf_test_tiled_offset (guint64 stride, guint64 x, guint64 y)
{
  return (y - y % VKF_TEST_TILE_ROWS) * stride +
      (x - x % VKF_TEST_TILE_BYTES) * VKF_TEST_TILE_ROWS +
      y % VKF_TEST_TILE_ROWS * VKF_TEST_TILE_BYTES + x % VKF_TEST_TILE_BYTES;
}

#pragma GCC visibility push(default)

typedef enum {
  /* Validation sees the simulated device, and so enforces its limits. */
  VKF_TEST_LAYER_BELOW_VALIDATION,
  /* Validation sees only the calls that reach the driver. Use this to inject errors, because
   * validation loses track of its state when a call fails below it. */
  VKF_TEST_LAYER_ABOVE_VALIDATION,
} VkfTestLayerPlace;

/* Enables the layer through environment variables. Call it before any thread is started. */
void vkf_test_layer_enable (VkfTestLayerPlace place);
/* After vkf_test_layer_enable (), disables the validation layer, which times out on work that
 * vkf_test_layer_hold_queues () blocks. */
void vkf_test_layer_enable_alone (void);

/* Chooses the devices that later instances list, all simulated by the first real one. NULL lists
 * the real devices. Commas separate devices, and plus signs join the traits of one:
 *
 *   software, integrated   that type of device, with unified memory
 *   discrete               that type of device, with device memory that cannot be mapped
 *   carve-out              as on AMD's integrated GPUs, the host's memory is not device-local
 *   non-coherent           cached memory is a copy that only flush and invalidate synchronise
 *   uncached               no memory is host-cached
 *   minimum-limits         the least that Vulkan 1.2 allows, and no optional arithmetic types
 *   1-gigabyte, 16-megabytes   that much device memory, past which allocations fail
 *   no-import              no VK_EXT_external_memory_host
 *   dma-buf                imports and exports dma-bufs or memfds, with the modifiers above
 *   other-gpu              a deviceUUID that CUDA and OpenGL do not know
 *   no-semaphore-export    semaphores cannot be exported
 *   no-nan-preserve        no shaderSignedZeroInfNanPreserveFloat32
 *   no-float16-accumulator   cooperative matrices only with float32 results, as on Intel's Arc
 *   portability-subset     lists VK_KHR_portability_subset as MoltenVK does, and insists on it
 *   no-8bit-storage, no-16bit-storage, no-timeline, no-device-address, vulkan-1.1
 *
 * A simulated device is named "simulated " followed by its traits. To simulate several devices, use
 * VKF_TEST_LAYER_ABOVE_VALIDATION. */
void vkf_test_layer_simulate (const gchar *devices);

/* Passes vkDestroySemaphore () on only when the device is destroyed. Call it before any device is
 * open. Mesa 25.0's lavapipe writes to a timeline semaphore after it has signalled the submission's
 * fence, and so can crash when libgstvulkan destroys an image as soon as that fence allows it. */
void vkf_test_layer_keep_semaphores (void);

/* Returns the NULL-terminated names of the calls that are counted and can be made to fail. They are
 * Vulkan's names, except "import": a vkAllocateMemory () that imports a host pointer or an fd. */
const gchar *const *vkf_test_layer_call_names (void);

/* Makes `count` calls fail, starting with the `nth` (from 1) since the last reset. */
void vkf_test_layer_fail (const gchar *call, guint nth, guint count, VkResult result);

/* The `nth` vkQueueSubmit () since the last reset succeeds but never runs, and its device is
 * lost. */
void vkf_test_layer_lose_device (guint nth);

/* Work submitted between these two calls does not start before the second. */
void vkf_test_layer_hold_queues (void);
void vkf_test_layer_release_queues (void);

/* Blocks the thread that makes the `nth` call of this name from now on, with any locks that it
 * holds, until vkf_test_layer_release_call (). `call` may also be "vkFreeMemory". */
void vkf_test_layer_hold_call (const gchar *call, guint nth);
/* Returns whether vkf_test_layer_hold_call () has blocked a thread. */
gboolean vkf_test_layer_is_holding_call (void);
/* Unblocks the thread, or cancels vkf_test_layer_hold_call () if the call has not been made yet. */
void vkf_test_layer_release_call (void);

/* Cancels the injected errors, zeroes the counts of calls, faults, creations and barriers, and sets
 * peak_bytes to live_bytes. */
void vkf_test_layer_reset (void);

guint vkf_test_layer_count_calls (const gchar *call);

typedef struct {
  guint faults;
  guint creations; /* objects of any type, including memory and command buffers */
  guint host_read_barriers;
  /* Buffers acquired from and released to VK_QUEUE_FAMILY_FOREIGN_EXT; never reset. */
  guint taken_dmabufs, returned_dmabufs;
  guint nan_preserving_shaders; /* modules with SignedZeroInfNanPreserve; never reset */
  guint live_instances;
  guint live_objects; /* VkDevices and their child objects */
  guint live_imports;
  guint64 live_bytes; /* excluding imported memory */
  guint64 peak_bytes;
} VkfTestLayerCounts;

VkfTestLayerCounts vkf_test_layer_counts (void);

#pragma GCC visibility pop
