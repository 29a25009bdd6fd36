/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A device's compute pipelines, which are compiled on demand and kept until the device closes, and
 * the descriptor sets for their common layout. Any thread may call these functions.
 *
 * A set binds a dispatch's uniforms and tables (a storage buffer of data such as filter weights).
 * Frames need no descriptors, so maxStorageBufferRange does not limit them: shaders access frames
 * by buffer device address.
 */
#pragma once

#include "kernel.h"
#include "physical-device.h"

typedef struct VkfPipelines VkfPipelines;
typedef struct VkfPipeline VkfPipeline;

/* `physical` and `device` must outlive the result. Freeing it also frees all descriptor sets. */
VkfPipelines *vkf_pipelines_new (
    const VkfPhysicalDevice *physical, VkDevice device, GError **error);
void vkf_pipelines_free (VkfPipelines *pipelines);
VkPipelineLayout vkf_pipelines_get_layout (const VkfPipelines *pipelines);

/* Returns the kernel's pipeline with these specialisation constants (transfer none). It may not
 * have been compiled yet. */
VkfPipeline *vkf_pipelines_find (
    VkfPipelines *pipelines, const VkfKernel *kernel, const gint32 *constants);
gboolean vkf_pipeline_is_compiled (const VkfPipeline *pipeline);
/* Compiles the pipeline, unless that is done. It blocks only threads that compile the same one. */
gboolean vkf_pipeline_compile (VkfPipeline *pipeline, GError **error);
/* The handle may be read once one of the two functions above has returned TRUE. */
const VkPipeline *vkf_pipeline_get_handle (const VkfPipeline *pipeline);

/* Returns an unused descriptor set. Release it once no work in flight uses it. */
VkDescriptorSet vkf_pipelines_acquire_set (VkfPipelines *pipelines, GError **error);
void vkf_pipelines_release_set (VkfPipelines *pipelines, VkDescriptorSet set);
/* Binds the uniforms, `ranges[0]`, and the tables, `ranges[1]`. `set` must not be in use. */
void vkf_pipelines_write_set (
    const VkfPipelines *pipelines, VkDescriptorSet set, const VkDescriptorBufferInfo ranges[2]);
