/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Logs what the driver's compiler reports about a compute pipeline, such as its registers and
 * spills, in the debug category vkfshaders. This uses VK_KHR_pipeline_executable_properties.
 */
#pragma once

#include <vulkan/vulkan.h>

#include "kernel.h"

/* Returns whether the category is enabled, and the device's `extensions` allow statistics. */
gboolean vkf_pipeline_statistics_are_wanted (const gchar *const *extensions);

/* Logs "NAME (CONSTANTS): STATISTIC=VALUE; ...". The pipeline must have been created with
 * VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR. */
void vkf_pipeline_statistics_log (
    VkDevice device, VkPipeline pipeline, const VkfKernel *kernel, const gint32 *constants);
