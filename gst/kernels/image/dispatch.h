/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Helpers with which each image kernel turns a pass (see plan/pass.h) into a VkfImageDispatch.
 *
 * An image kernel loads, filters, converts and stores. Each workgroup writes one rectangle of the
 * destination, its tile. No function here uses a device. See constants.h for plane groups.
 */
#pragma once

#include "gpu/kernel.h"
#include "gpu/tuning.h"
#include "tables.h"

/* Vulkan's guaranteed maxComputeWorkGroupInvocations, and maxComputeSharedMemorySize in words */
#define VKF_WORKGROUP_SIZE 128
#define VKF_SHARED_WORDS 4096

#define VKF_MAX_SPECS 36

/* The first two operands (buffers) of an image kernel. The destination comes first: if both are the
 * same buffer, the first operand's flags decide whether its host or its device copy is used. */
#define VKF_IMAGE_OPERANDS \
  { offsetof (VkfPushConstants, dst), VKF_ACCESS_WRITE }, \
  { \
    offsetof (VkfPushConstants, src), VKF_ACCESS_READ \
  }

/* Initialises a VkfKernel that has only these two operands. `code` is an array of SPIR-V words. */
#define VKF_IMAGE_KERNEL(name, code, n_specs, own_push_bytes) \
  { \
    name, code, sizeof (code), n_specs, sizeof (VkfPushConstants) + (own_push_bytes), \
    { \
      VKF_IMAGE_OPERANDS \
    } \
  }

enum {
  VKF_DST_OPERAND,
  VKF_SRC_OPERAND
};

/* The memory in which the output is needed */
typedef enum {
  VKF_TARGET_DEVICE,
  VKF_TARGET_HOST,
  VKF_TARGET_IN_PLACE /* whichever memory already holds the frame */
} VkfTarget;

/* The device limits and other conditions for which a kernel is configured */
typedef struct {
  VkfTarget target;
  const VkfTuning *tuning;
  gboolean is_unified; /* the GPU shares the host's memory, so no access crosses PCIe */
  guint max_group_size;
  gint max_shared_words;
  gboolean writes_whole_frames; /* the pass is never restricted to a rectangle of the destination */
} VkfKernelEnv;

/* A pass, configured for a kernel and a VkfKernelEnv */
typedef struct {
  const VkfPass *pass; /* borrowed */
  const VkfKernel *kernel;
  gint32 specs[VKF_MAX_SPECS];
  VkfUniforms uniforms;
  VkfTables tables;
  VkfAccess src_access, dst_access; /* added to the access flags of the kernel's operands */
  guint64 taps_per_pixel; /* the most source samples per output pixel, times the flipped copies */
  const gchar *remark; /* for the log, if the kernel has several ways to filter; otherwise NULL */
  gint margin; /* extra columns that the workgroups must cover, beyond the output's width */
} VkfImageDispatch;

/* Fills in `dispatch` for one kernel. The caller zeroes `dispatch`, and sets `tables.words` to an
 * empty GArray that clears new elements. */
typedef gboolean (*VkfConfigureFunc) (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error);

/* The pixel stride and the number of planes of a source row in the shared memory of the separable
 * kernel. They must match SHARED_PIXEL_STRIDE_OF and SHARED_PLANES_OF in premultiply.glsl. */
static inline gint
vkf_shared_pixel_stride (const VkfPass *pass, gint plane_group)
{
  return pass->premultiplies ? VKF_MAX_COMPONENTS : pass->src.format.pixel_stride[plane_group];
}

static inline gint
vkf_shared_planes (const VkfPass *pass, gint plane_group)
{
  return pass->premultiplies ? 1 : vkf_format_group_planes (&pass->src.format, plane_group);
}

/* Returns whether the dispatch both loads and stores across PCIe. */
static inline gboolean
vkf_image_dispatch_is_bound_by_pcie (const VkfImageDispatch *dispatch, const VkfKernelEnv *env)
{
  return !env->is_unified && dispatch->src_access && dispatch->dst_access;
}

/* Returns a one-line description for the log. The caller frees it. */
gchar *vkf_image_dispatch_to_string (const VkfImageDispatch *dispatch);

/* ---- The steps of a VkfConfigureFunc, in the order in which they are called ---- */

/* Sets the specialisation constants, uniforms and tables that depend only on `pass`. */
gboolean vkf_image_dispatch_init (VkfImageDispatch *dispatch, const VkfKernel *kernel,
    const VkfPass *pass, VkfTableStyle style, GError **error);

/* Decides whether a kernel that uses store_tile () accesses host memory directly over PCIe, and
 * whether it combines samples into words in shared memory before storing. `loads_whole_words` says
 * that the kernel reads adjacent 32-bit words, each about once. */
void vkf_image_dispatch_choose_access (VkfImageDispatch *dispatch, const VkfPass *pass,
    const VkfKernelEnv *env, gboolean loads_whole_words);

/* Doubles the workgroup size, unless the device cannot or the dispatch is limited by PCIe. */
void vkf_image_dispatch_prefer_large_workgroup (
    VkfImageDispatch *dispatch, const VkfKernelEnv *env);

/* Returns a tile's `height`, limited by VkfTuning.max_tile_pixels but at least one chroma row. */
gint vkf_kernel_env_limit_tile_height (
    const VkfKernelEnv *env, const VkfPass *pass, gint width, gint height);
/* Sets the size of a workgroup's tile. `stride` is its row stride in shared memory, in words. */
void vkf_image_dispatch_set_tile (VkfImageDispatch *dispatch, gint width, gint height, gint stride);
/* Enlarges the shared memory to at least `words` 32-bit words. */
void vkf_image_dispatch_reserve_shared (VkfImageDispatch *dispatch, gint words);

/* Makes the shader's fetch_pixel () copy bits, if the pass changes no sample value. */
void vkf_image_dispatch_allow_copy (VkfImageDispatch *dispatch, const VkfPass *pass);

/* ---- Helpers for the kernels that include shaders/lib/vector-store.glsl ---- */

/* Returns whether the frame can be written in aligned words. */
gboolean vkf_vector_stores_support (const VkfFrameInfo *frame);
/* Returns whether, in addition, `width` pixels of each plane, or `chroma_width` of a chroma plane,
 * make one store of 4, 8 or 16 bytes, so that stores coalesce. */
gboolean vkf_vector_stores_coalesce (const VkfFrameInfo *frame, gint width, gint chroma_width);
/* Call this instead of vkf_image_dispatch_choose_access (). It also sets VKF_SPEC_STORE_WORDS. */
void vkf_vector_stores_choose_access (VkfImageDispatch *dispatch, const VkfPass *pass,
    const VkfKernelEnv *env, gboolean loads_whole_words);
