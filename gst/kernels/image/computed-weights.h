/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The kernel that fills an image kernel's tables of taps (source indices and filter weights) on the
 * GPU, for a pass with VkfComputedWeights. The tables' buffer starts with one VkfPackedWeightParams
 * for each table, which the host rewrites for each dispatch. The tables follow.
 */
#pragma once

#include "gpu/dispatch-list.h"
#include "tables.h"

#define VKF_WEIGHTS_WORKGROUP_SIZE 64

/* Its operand is the tables' buffer, and its specialisation constant VKF_WEIGHTS_WORKGROUP_SIZE. */
extern const VkfKernel vkf_computed_weights_kernel;

/* Replaces vkf_tables_write (): sizes the empty `tables` for the kernel, and sets `axes`. */
void vkf_computed_weights_reserve (VkfTables *tables, VkfAxisTable *axes, const VkfPass *pass);

typedef struct {
  GArray *params; /* of VkfPackedWeightParams; the caller frees the array */
  gint n_geometries; /* how many of the given geometries fit in the buffer; at least 1 */
  VkfLaunch launch; /* for vkf_computed_weights_kernel */
  guint64 n_taps; /* the image kernel's taps, summed over all output pixels */
} VkfWeightDispatch;

/* Prepares a dispatch for one geometry, or for one per image. An empty VkfGeometry.dst makes the
 * image kernel zero that image. Every other geometry must satisfy vkf_computed_weights_fit (). */
VkfWeightDispatch vkf_computed_weights_pack (
    const VkfPass *pass, const VkfGeometry *geometries, gint n_geometries);

/* Returns whether the tables of `geometry` fit in the buffer, and within lavapipe's loop limit. */
gboolean vkf_computed_weights_fit (const VkfComputedWeights *weights, const VkfGeometry *geometry);
/* Returns whether the gather kernel can load all taps of a pixel within lavapipe's loop limit. */
gboolean vkf_computed_weights_can_gather (
    const VkfComputedWeights *weights, const VkfGeometry *geometry);
