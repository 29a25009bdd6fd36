/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes the dispatch of a shader in shaders/nn that runs one layer of a compiled graph.
 *
 * Nothing here calls Vulkan. A plane is a group of VKF_LANES channels of a tensor.
 */
#pragma once

#include "gpu/device.h"
#include "gpu/kernel.h"
#include "nn/compiled-graph.h"

/* The indices of the buffer operands that every layer kernel has. */
enum {
  VKF_LAYER_SRC, /* input i of the layer is operand VKF_LAYER_SRC + i */
  VKF_LAYER_DST = VKF_MAX_LAYER_INPUTS,
  VKF_LAYER_PARAMS,
  VKF_LAYER_WEIGHTS,
  VKF_LAYER_NON_FINITE_FLAG
};

#define VKF_LAYER_OPERAND(member, access) \
  { \
    offsetof (VkfLayerPushConstants, member), access \
  }
#define VKF_LAYER_KERNEL(name, code, weights_access, uses_coop_matrix) \
  { \
    name, code, sizeof code, VKF_N_LAYER_SPECS, sizeof (VkfLayerPushConstants), \
        { VKF_LAYER_OPERAND (src, VKF_ACCESS_READ), \
          VKF_LAYER_OPERAND (others[0], VKF_ACCESS_READ), \
          VKF_LAYER_OPERAND (others[1], VKF_ACCESS_READ), \
          VKF_LAYER_OPERAND (dst, VKF_ACCESS_WRITE), VKF_LAYER_OPERAND (params, VKF_ACCESS_READ), \
          VKF_LAYER_OPERAND (weights, weights_access), \
          VKF_LAYER_OPERAND ( \
              non_finite_flag, VKF_ACCESS_READ | VKF_ACCESS_WRITE | VKF_ACCESS_CLEAR) }, \
        uses_coop_matrix \
  }

/* The device properties on which a layer's kernel and workgroup shape depend. */
typedef struct {
  VkfCoopMatrix coop_matrix;
  guint max_group_size, max_shared_bytes;
  const VkfTuning *tuning;
  gboolean has_fast_float16; /* packed float16 arithmetic is available, and faster than float32 */
  guint n_cores; /* as in VkfPhysicalDevice */
} VkfLayerLimits;

typedef struct VkfLayerDispatch VkfLayerDispatch;

struct VkfLayerDispatch {
  const VkfCompiledGraph *compiled;
  const VkfLayer *layer;
  gint n_images; /* that run at once; `n_groups` and `work` are for one of them */

  const VkfKernel *kernel;
  gint32 specs[VKF_N_LAYER_SPECS]; /* the specialization constants */
  VkfLayerPushConstants push;
  guint64 n_groups; /* the number of workgroups */
  guint64 work; /* the estimated run time, in cooperative-matrix multiply-adds */
  gboolean sums_in_float16; /* a sum may then overflow, although its true value is in range */

  union {
    VkfConvParams conv;
    VkfElementwiseParams elementwise;
    VkfResampleParams resample;
    VkfPermuteParams permute;
    VkfAcrossChannelsParams across_channels;
    VkfMatmulParams matmul;
    VkfGridSampleParams grid_sample;
    VkfLookupParams lookup;
    VkfRankingParams ranking;
  } params;
  /* Each callback, if set, fills a zeroed buffer of table_bytes or weight_bytes. The tables are the
   * arrays that the shader reads after `params`: biases, PRelu slopes or resampling taps.
   * write_weights () may also change `params`. */
  guint64 table_bytes, weight_bytes;
  void (*write_tables) (const VkfLayerDispatch *dispatch, gpointer tables);
  void (*write_weights) (VkfLayerDispatch *dispatch, gpointer weights);
};

/* The `work` of a multiply-add in conv-direct, and of reading one element in the other kernels. */
#define VKF_DIRECT_COST 8
#define VKF_MEMORY_COST 512

VkfLayerLimits vkf_layer_limits_of_device (const VkfDevice *device);
/* Chooses the kernel for `layer` and configures `dispatch`. `compiled` must outlive `dispatch`. */
void vkf_layer_dispatch_init (VkfLayerDispatch *dispatch, const VkfCompiledGraph *compiled,
    const VkfLayer *layer, gint n_images, const VkfLayerLimits *limits);

/* vkf_layer_dispatch_init () sets the tensor formats and extents, then calls one of these. */

void vkf_across_channels_configure (VkfLayerDispatch *dispatch);
void vkf_conv_direct_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits);
void vkf_elementwise_configure (VkfLayerDispatch *dispatch);
void vkf_grid_sample_configure (VkfLayerDispatch *dispatch);
void vkf_lookup_configure (VkfLayerDispatch *dispatch);
void vkf_matmul_direct_configure (VkfLayerDispatch *dispatch);
void vkf_permute_configure (VkfLayerDispatch *dispatch);
void vkf_ranking_configure (VkfLayerDispatch *dispatch);
void vkf_resample_configure (VkfLayerDispatch *dispatch);

/* Sets up move-flag.comp, which runs after a graph's layers. */
void vkf_move_flag_configure (VkfLayerDispatch *dispatch);

/* Each function that returns a gboolean changes nothing if its shader does not suit the layer. */
gboolean vkf_conv_depthwise_configure (VkfLayerDispatch *dispatch);
gboolean vkf_conv_winograd_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits);

/* The next five functions are built only with VK_KHR_cooperative_matrix support (HAVE_MATRICES). */
gboolean vkf_conv_winograd_coopmat_configure (
    VkfLayerDispatch *dispatch, const VkfLayerLimits *limits);
gboolean vkf_matmul_coopmat_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits);
gboolean vkf_conv_coopmat_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits);
gboolean vkf_conv_im2col_coopmat_configure (
    VkfLayerDispatch *dispatch, const VkfLayerLimits *limits);
/* Sets up pack.comp, which must run once on the uploaded `weight_bytes` of weight matrices. */
void vkf_pack_configure (
    VkfLayerDispatch *dispatch, const VkfLayerLimits *limits, guint64 weight_bytes);

/* Sets n_groups and work for a kernel with one invocation for each pixel and plane of `extent`.
 * Each output element reads `n_taps` input elements. */
static inline void
vkf_layer_dispatch_set_size (VkfLayerDispatch *dispatch, VkfExtent extent, gint n_taps)
{
  gint64 n_invocations = vkf_extent_pixels (extent) * vkf_extent_planes (extent);

  dispatch->n_groups = (guint64) vkf_divide_up (n_invocations, VKF_LAYER_GROUP_SIZE);
  dispatch->work = (guint64) vkf_extent_count (extent) * (guint64) n_taps * VKF_MEMORY_COST;
}
