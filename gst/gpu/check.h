/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The one check of Vulkan results, which names the call; and this layer's debug categories.
 */
#pragma once

#include <gst/gst.h>
#include <vulkan/vulkan.h>

GST_DEBUG_CATEGORY_EXTERN (vkf_device_debug);
GST_DEBUG_CATEGORY_EXTERN (vkf_memory_debug);
GST_DEBUG_CATEGORY_EXTERN (vkf_timing_debug);

void vkf_gpu_init_debug (void);

gboolean vkf_check_result (VkResult result, const gchar *call, GError **error);

#define VKF_CALL(error, function, ...) vkf_check_result (function (__VA_ARGS__), #function, error)
