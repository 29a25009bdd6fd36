/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The plugin's entry point. It opens no Vulkan device, so the plugin loads even without a driver.
 */
#include "config.h"

#include "debug.h"
#include "elements/elements.h"
#include "memory/allocator.h"
#include "meta/geometry-meta.h"
#include "meta/regions-meta.h"
#include "meta/tile-meta.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  vkf_debug_init ();
  vkf_geometry_meta_register ();
  vkf_regions_meta_register ();
  vkf_tile_meta_register ();
  g_type_ensure (vkf_device_memory_meta_api_get_type ());

  return GST_ELEMENT_REGISTER (vkscale, plugin) && GST_ELEMENT_REGISTER (vkborderfill, plugin) &&
      GST_ELEMENT_REGISTER (vktta, plugin) && GST_ELEMENT_REGISTER (vkttamerge, plugin) &&
      GST_ELEMENT_REGISTER (vknetwork, plugin) && GST_ELEMENT_REGISTER (vkupscale, plugin) &&
      GST_ELEMENT_REGISTER (vkroi, plugin) && GST_ELEMENT_REGISTER (vkdetect, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, vkfilters,
    "Neural upscaling and detection, scaling, borders, tiles and tensors with Vulkan", plugin_init,
    VERSION, "LGPL", GST_PACKAGE_NAME, GST_PACKAGE_ORIGIN)
