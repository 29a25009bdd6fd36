/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The plugin's debug categories. docs/troubleshooting.md describes what each category logs.
 */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN (vkf_debug);
GST_DEBUG_CATEGORY_EXTERN (vkf_device_debug);
GST_DEBUG_CATEGORY_EXTERN (vkf_memory_debug);
GST_DEBUG_CATEGORY_EXTERN (vkf_shaders_debug);
GST_DEBUG_CATEGORY_EXTERN (vkf_timing_debug);

/* Registers the categories. Call it once, before anything is logged. */
void vkf_debug_init (void);
