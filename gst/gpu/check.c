/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Vulkan results as GErrors.
 */
#include "check.h"

GST_DEBUG_CATEGORY (vkf_device_debug);
GST_DEBUG_CATEGORY (vkf_memory_debug);
GST_DEBUG_CATEGORY (vkf_timing_debug);

void
vkf_gpu_init_debug (void)
{
  GST_DEBUG_CATEGORY_INIT (vkf_device_debug, "vkfdevice", 0, "vkfilters: choice of the GPU");
  GST_DEBUG_CATEGORY_INIT (vkf_memory_debug, "vkfmemory", 0, "vkfilters: allocations and copies");
  GST_DEBUG_CATEGORY_INIT (vkf_timing_debug, "vkftiming", 0, "vkfilters: kernel times");
}

static const gchar *
result_name (VkResult result)
{
#define NAMED(name) \
  case name: \
    return #name
  switch (result) {
    NAMED (VK_ERROR_OUT_OF_HOST_MEMORY);
    NAMED (VK_ERROR_OUT_OF_DEVICE_MEMORY);
    NAMED (VK_ERROR_INITIALIZATION_FAILED);
    NAMED (VK_ERROR_DEVICE_LOST);
    NAMED (VK_ERROR_MEMORY_MAP_FAILED);
    NAMED (VK_ERROR_LAYER_NOT_PRESENT);
    NAMED (VK_ERROR_EXTENSION_NOT_PRESENT);
    NAMED (VK_ERROR_FEATURE_NOT_PRESENT);
    NAMED (VK_ERROR_INCOMPATIBLE_DRIVER);
    NAMED (VK_ERROR_TOO_MANY_OBJECTS);
    NAMED (VK_ERROR_OUT_OF_POOL_MEMORY);
    NAMED (VK_ERROR_INVALID_EXTERNAL_HANDLE);
    default:
      return "VK_ERROR_UNKNOWN";
  }
#undef NAMED
}

gboolean
vkf_check_result (VkResult result, const gchar *call, GError **error)
{
  gboolean exhausted =
      result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;

  if (result >= VK_SUCCESS)
    return TRUE;
  g_set_error (error, GST_RESOURCE_ERROR,
      exhausted ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_FAILED,
      "%s failed: %s (%d)", call, result_name (result), result);
  return FALSE;
}
