/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes the GPUs that Vulkan offers, and chooses among them. A VkfPhysicalDevice is valid for
 * as long as its VkInstance.
 */
#pragma once

#include "cooperative-matrix.h"
#include "external-support.h"
#include "foreign-device.h"
#include "tuning.h"

/* Large uploads have a queue of their own, so that they overlap with the previous frame's work. */
typedef enum {
  VKF_QUEUE_COMPUTE,
  VKF_QUEUE_UPLOAD,
  VKF_N_QUEUES
} VkfQueueRole;

typedef struct {
  VkInstance instance;
  VkPhysicalDevice handle;
  gint index; /* the value of the device-index property that selects it; -1 if foreign */
  VkPhysicalDeviceProperties properties;
  VkDeviceSize max_allocation;
  VkDeviceSize import_alignment; /* 0 if host pointers cannot be imported */
  gboolean preserves_nan; /* supports shaderSignedZeroInfNanPreserveFloat32 */
  gboolean reports_budget; /* supports VK_EXT_memory_budget */
  gboolean is_portability_subset; /* lists VK_KHR_portability_subset, which must be enabled */
  gboolean has_float16; /* supports shaderFloat16 */
  gboolean logs_statistics; /* see pipeline-statistics.h */
  VkfDeviceIdentity identity;
  guint n_cores; /* NVIDIA's streaming multiprocessors, or 0 if the device does not report them */
  VkfCoopMatrix coop_matrix;
  VkfExternalSupport external;
  guint32 families[VKF_N_QUEUES];
  guint32 n_families; /* 1 if one Vulkan queue plays both roles */
  guint32 timestamp_bits;
  const gchar *missing; /* the name of a requirement that the device does not meet, or NULL */
} VkfPhysicalDevice;

/* The caller destroys the instance. */
gboolean vkf_instance_create (VkInstance *instance, GError **error);

/* Fills in `physical` for the device `index`. An index of -1 prefers discrete, then integrated,
 * then CPU devices. If it skips an unusable device of a better type, `warning` is set to a message
 * for the user, which the caller frees. */
gboolean vkf_physical_device_choose (
    VkInstance instance, gint index, VkfPhysicalDevice *physical, gchar **warning, GError **error);

/* Fills in `physical` with what the foreign device has enabled. Fails if that is too little. */
gboolean vkf_physical_device_describe_foreign (
    const VkfForeignDevice *foreign, VkfPhysicalDevice *physical, GError **error);

/* Returns the index of the usable device with `uuid`, or -1 if there is none or its type ranks
 * below `present`'s (discrete > integrated > CPU). With `may_be_weaker`, a lower type is accepted
 * too, unless it is CPU. */
gint vkf_physical_device_find_other (
    const VkfPhysicalDevice *present, const guint8 uuid[VKF_UUID_BYTES], gboolean may_be_weaker);

/* The caller destroys the device. */
gboolean vkf_physical_device_create_device (
    const VkfPhysicalDevice *physical, VkDevice *device, GError **error);
