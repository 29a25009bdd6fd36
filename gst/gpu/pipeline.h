/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The embedded shaders, specialised on demand and kept for the device's life.
 */
#pragma once

#include "device.h"
#include "interface.h"

VkfPipelines *vkf_pipelines_new (VkDevice device, GError **error);
void vkf_pipelines_free (VkfPipelines *pipelines);

/* All kernels share these. */
VkDescriptorSetLayout vkf_pipelines_set_layout (const VkfPipelines *pipelines);
VkPipelineLayout vkf_pipelines_layout (const VkfPipelines *pipelines);

/* Compiling can take a while, so call this before beginning a job. */
VkPipeline vkf_pipelines_get (
    VkfPipelines *pipelines, gint kernel, const gint32 specs[VKF_N_SPECS], GError **error);
