/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The plugin's debug categories. docs/troubleshooting.md tells what each logs.
 *
 * They are set once, and then only read, from any thread.
 */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN (vkf_debug);
GST_DEBUG_CATEGORY_EXTERN (vkf_device_debug);
GST_DEBUG_CATEGORY_EXTERN (vkf_memory_debug);
GST_DEBUG_CATEGORY_EXTERN (vkf_timing_debug);

/* Called once, when the plugin loads */
void vkf_debug_init (void);
