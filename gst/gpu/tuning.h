/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The performance parameters that depend on the family of the device. All devices run the same
 * shaders.
 */
#pragma once

#include <glib.h>
#include <vulkan/vulkan.h>

#define VKF_VENDOR_AMD 0x1002
#define VKF_VENDOR_NVIDIA 0x10de
#define VKF_VENDOR_INTEL 0x8086

/* The properties of a device that tell its family */
typedef struct {
  VkPhysicalDeviceType type;
  VkDriverId driver_id;
  guint32 vendor_id, device_id;
  guint32 min_subgroup_size; /* 0 if the device does not report it */
} VkfDeviceIdentity;

/* The rows of pixels that an invocation of conv-winograd.comp computes, each of which takes 24
 * registers, and the most output planes (groups of 8 channels) that a workgroup computes */
typedef struct {
  gint rows, n_planes;
  gboolean prefetches; /* load the next input channels while the current ones are multiplied */
} VkfWinogradShape;

/* The upper limits on the shape of conv-coopmat.comp. Each bounds unrolled code and its registers.
 */
typedef struct {
  gint rows; /* of pixels, for each subgroup */
  gint staged_planes; /* of the input, in shared memory at once; at least 2 */
  gint matrices_n; /* of output channels, for each subgroup */
  gint kernel_size; /* the shader holds a column of the filter's weights in registers */
} VkfCoopMatrixLimits;

typedef struct {
  const gchar *name;

  /* The most work (see VKF_WORK_PER_TAP in kernel.h) in one queue submission, on a device with
   * memory of its own and on a device that shares the host's memory */
  guint64 max_batch_work, max_unified_batch_work;

  /* ---- Image kernels ---- */

  /* The most output pixels in a workgroup's tile. The code for an invocation's pixels is unrolled,
   * so a larger tile reuses more weights, but takes longer to compile. */
  gint max_tile_pixels;
  /* The most loads of source rows that an invocation issues before it uses the first result. They
   * hide memory latency, and are unrolled too. */
  gint max_loads_in_flight;
  /* The most pixels that an invocation of bilinear.comp has in a row, and in all rows that it loads
   * at once, unless the output format needs more for a store */
  gint max_bilinear_columns, max_bilinear_pixels;
  /* The least shared memory, in 32-bit words, that separable.comp reserves. Scaling ratios that
   * need no more than this share one compute pipeline. */
  gint min_shared_words;
  /* The most shared memory, in 32-bit words, when separable.comp filters blocks of outputs */
  gint max_block_shared_words;

  /* ---- Neural network kernels ---- */

  /* The number of pixel rows that an invocation of conv-direct.comp computes. They are unrolled. */
  gint direct_rows;
  /* The shapes for each kind of arithmetic. 0 rows mean that packed float16 is not worth using. */
  VkfWinogradShape winograd_float32, winograd_float16;
  VkfCoopMatrixLimits coop_matrix;
  /* The most weight matrices that a subgroup of conv-winograd-coopmat.comp keeps in registers, or 0
   * if that shader is not used */
  gint max_resident_matrices;
  /* The cost of a multiply-add in a cooperative matrix, in units of work */
  gint coop_matrix_cost;
} VkfTuning;

extern const VkfTuning vkf_tuning_nvidia, vkf_tuning_nvidia_pascal, vkf_tuning_nvk;
extern const VkfTuning vkf_tuning_amd_gcn, vkf_tuning_amd_rdna, vkf_tuning_intel;
/* The values for drivers that run shaders on the CPU, such as lavapipe */
extern const VkfTuning vkf_tuning_cpu;

/* Returns the values for the device's family, or those that GST_VKF_TUNING names. */
const VkfTuning *vkf_tuning_choose (const VkfDeviceIdentity *device);
