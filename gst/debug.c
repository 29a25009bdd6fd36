/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Defines the plugin's debug categories.
 */
#include "debug.h"

GST_DEBUG_CATEGORY (vkf_debug);
GST_DEBUG_CATEGORY (vkf_device_debug);
GST_DEBUG_CATEGORY (vkf_memory_debug);
GST_DEBUG_CATEGORY (vkf_shaders_debug);
GST_DEBUG_CATEGORY (vkf_timing_debug);

void
vkf_debug_init (void)
{
  GST_DEBUG_CATEGORY_INIT (vkf_debug, "vkfilters", 0, "vkfilters: negotiation and plans");
  GST_DEBUG_CATEGORY_INIT (vkf_device_debug, "vkfdevice", 0, "vkfilters: choice of the GPU");
  GST_DEBUG_CATEGORY_INIT (vkf_memory_debug, "vkfmemory", 0, "vkfilters: allocations and copies");
  GST_DEBUG_CATEGORY_INIT (vkf_shaders_debug, "vkfshaders", 0, "vkfilters: compiler statistics");
  GST_DEBUG_CATEGORY_INIT (vkf_timing_debug, "vkftiming", 0, "vkfilters: kernel times");
}
