/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The performance parameters for each family of devices, with the reason for each value. tuning.h
 * defines the fields. A batch is the commands of one vkQueueSubmit () call.
 *
 * Only NVIDIA's values come from timings, on an H100 and an H200. The others are those that the
 * drivers' own compiler statistics favour, as tests/drivers prints them.
 */
#include "tuning.h"

/* NVIDIA's PCI device ids from this one on are Volta or newer. */
#define FIRST_VOLTA_ID 0x1d81
/* GCN has only subgroups of 64 invocations. */
#define RDNA_SUBGROUP_SIZE 32

/* clang-format off */
#define ANY_GPU \
  /* About 0.1 s of work on the slowest discrete GPU, and on the slowest integrated GPU */ \
  .max_batch_work = G_GUINT64_CONSTANT (1) << 39, \
  .max_unified_batch_work = G_GUINT64_CONSTANT (1) << 35, \
  /* Eight output pixels for each of a workgroup's 128 invocations */ \
  .max_tile_pixels = 1024, \
  /* The less shared memory a workgroup takes, the more workgroups run at once. */ \
  .min_shared_words = 0, \
  .max_block_shared_words = 4608, \
  .coop_matrix_cost = 1

#define ANY_NVIDIA \
  ANY_GPU, \
  /* The most that separable.comp allows: its MAX_LINES */ \
  .max_loads_in_flight = 8, \
  .max_bilinear_columns = 8, \
  .max_bilinear_pixels = 32, \
  /* An invocation may have 255 registers, so many rows can share each weight that it loads. */ \
  .direct_rows = 8
/* clang-format on */

const VkfTuning vkf_tuning_nvidia = {
  .name = "nvidia",
  ANY_NVIDIA,
  /* Only one such workgroup fits on a core, so no other would hide the latency of its loads. */
  .winograd_float32 = { 6, 4, .prefetches = TRUE },
  /* A row takes more registers in float16, for its partial sums. */
  .winograd_float16 = { 3, 4 },
  .coop_matrix = { .rows = 8, .staged_planes = 8, .matrices_n = 3, .kernel_size = 17 },
  /* The weights of a layer with 64 inputs and 64 outputs, on 12 subgroups */
  .max_resident_matrices = 24,
};

/* Pascal's consumer GPUs offer float16 arithmetic, but at 1/64 of the rate of float32. */
const VkfTuning vkf_tuning_nvidia_pascal = {
  .name = "nvidia-pascal",
  ANY_NVIDIA,
  .winograd_float32 = { 6, 4, .prefetches = TRUE },
  .coop_matrix = { .rows = 8, .staged_planes = 8, .matrices_n = 3, .kernel_size = 17 },
};

const VkfTuning vkf_tuning_nvk = {
  .name = "nvk",
  ANY_NVIDIA,
  .winograd_float32 = { 6, 4 },
  .winograd_float16 = { 3, 4 },
  /* The estimated cycles for each row double from 2 rows to 4. Resident weights would spill. */
  .coop_matrix = { .rows = 2, .staged_planes = 8, .matrices_n = 3, .kernel_size = 17 },
};

/* Polaris and Vega. These are the most rows that leave at least two subgroups on a SIMD. */
const VkfTuning vkf_tuning_amd_gcn = {
  .name = "amd-gcn",
  ANY_GPU,
  .max_loads_in_flight = 8,
  .max_bilinear_columns = 8,
  .max_bilinear_pixels = 32,
  .direct_rows = 4,
  .winograd_float32 = { 3, 4 },
  .winograd_float16 = { 2, 8 },
  .coop_matrix = { .rows = 2, .staged_planes = 8, .matrices_n = 1, .kernel_size = 17 },
};

/* These are the most rows that leave at least six subgroups on a SIMD. Resident weights would
 * spill. */
const VkfTuning vkf_tuning_amd_rdna = {
  .name = "amd-rdna",
  ANY_GPU,
  .max_loads_in_flight = 8,
  .max_bilinear_columns = 8,
  .max_bilinear_pixels = 32,
  .direct_rows = 8,
  .winograd_float32 = { 4, 4 },
  .winograd_float16 = { 3, 4 },
  .coop_matrix = { .rows = 8, .staged_planes = 8, .matrices_n = 3, .kernel_size = 17 },
};

/* An invocation has at most 128 registers, and these shapes stay within them. The float16 Winograd
 * shader needs more with any shape. GPUs of other vendors get these modest values too. */
const VkfTuning vkf_tuning_intel = {
  .name = "intel",
  ANY_GPU,
  .max_loads_in_flight = 8,
  .max_bilinear_columns = 4,
  .max_bilinear_pixels = 8,
  .direct_rows = 3,
  .winograd_float32 = { 2, 4 },
  .coop_matrix = { .rows = 2, .staged_planes = 2, .matrices_n = 1, .kernel_size = 9 },
};

/* The tests run on lavapipe, and spend most of their time in its shader compiler. These values
 * therefore aim for few and small compute pipelines, not for speed. */
const VkfTuning vkf_tuning_cpu = {
  .name = "cpu",
  /* Batches are small, because stopping an element has to wait for those in flight. */
  .max_batch_work = 1 << 28,
  .max_unified_batch_work = 1 << 28,
  /* Two output pixels for each of a workgroup's 128 invocations */
  .max_tile_pixels = 256,
  /* A CPU gains nothing from issuing several memory loads before it uses the first. */
  .max_loads_in_flight = 1,
  .max_bilinear_columns = 8,
  .max_bilinear_pixels = 1,
  /* This is the 16 KiB that Vulkan guarantees. The size of separable.comp's shared array, a
   * specialisation constant, is then the same for all scaling ratios, so pipelines are reused. */
  .min_shared_words = 4096,
  .max_block_shared_words = 4096,
  /* Less unrolled code compiles faster. */
  .direct_rows = 4,
  .winograd_float32 = { 1, 2 },
  .winograd_float16 = { 1, 4 },
  .coop_matrix = { .rows = 2, .staged_planes = 2, .matrices_n = 3, .kernel_size = 17 },
  .max_resident_matrices = 12,
  /* lavapipe emulates cooperative matrices, so they are no faster than conv-direct.comp. */
  .coop_matrix_cost = 8,
};

static const VkfTuning *const families[] = { &vkf_tuning_nvidia, &vkf_tuning_nvidia_pascal,
  &vkf_tuning_nvk, &vkf_tuning_amd_gcn, &vkf_tuning_amd_rdna, &vkf_tuning_intel, &vkf_tuning_cpu };

static const VkfTuning *
find_family (const gchar *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (families); i++)
    if (g_strcmp0 (families[i]->name, name) == 0)
      return families[i];
  return NULL;
}

const VkfTuning *
vkf_tuning_choose (const VkfDeviceIdentity *device)
{
  const VkfTuning *named = find_family (g_getenv ("GST_VKF_TUNING"));

  if (named)
    return named;
  if (device->type == VK_PHYSICAL_DEVICE_TYPE_CPU)
    return &vkf_tuning_cpu;
  if (device->driver_id == VK_DRIVER_ID_NVIDIA_PROPRIETARY)
    return device->device_id < FIRST_VOLTA_ID ? &vkf_tuning_nvidia_pascal : &vkf_tuning_nvidia;
  if (device->vendor_id == VKF_VENDOR_NVIDIA)
    return &vkf_tuning_nvk;
  if (device->vendor_id == VKF_VENDOR_AMD)
    return device->min_subgroup_size == RDNA_SUBGROUP_SIZE ? &vkf_tuning_amd_rdna
                                                           : &vkf_tuning_amd_gcn;
  return &vkf_tuning_intel;
}
