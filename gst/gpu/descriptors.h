/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The one kind of descriptor set, which binds a dispatch's uniforms and tables.
 *
 * Frames are reached by address, so they need no descriptor and have no size limit. All functions
 * may be called from any thread.
 */
#pragma once

#include "check.h"

typedef struct VkfDescriptors VkfDescriptors;

/* Borrows the device. Freeing it frees all sets. */
VkfDescriptors *vkf_descriptors_new (VkDevice device, GError **error);
void vkf_descriptors_free (VkfDescriptors *descriptors);

/* The layout of every pipeline: such a set, and the largest push constants */
VkPipelineLayout vkf_descriptors_get_pipeline_layout (const VkfDescriptors *descriptors);

/* Lends a set. Give it back once no work in flight uses it. */
VkDescriptorSet vkf_descriptors_take (VkfDescriptors *descriptors, GError **error);
void vkf_descriptors_give_back (VkfDescriptors *descriptors, VkDescriptorSet set);

/* Points a set that no work uses at its uniforms and its tables, in that order. */
void vkf_descriptors_write (
    const VkfDescriptors *descriptors, VkDescriptorSet set, const VkDescriptorBufferInfo ranges[2]);
