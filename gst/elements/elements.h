/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Declares the plugin's elements for registration, and the metadata that they share.
 */
#pragma once

#include <gst/gst.h>

/* The klass omits "Converter", "Scaler" and "Colorspace". Autopluggers such as autovideoconvert
 * select by those words even at rank NONE, so unrelated pipelines would come to need a GPU. */
#define VKF_CLASS "Filter/Effect/Video/Hardware"
#define VKF_AUTHOR "The gst-vkfilters authors"

GST_ELEMENT_REGISTER_DECLARE (vkscale)
GST_ELEMENT_REGISTER_DECLARE (vkborderfill)
GST_ELEMENT_REGISTER_DECLARE (vktta)
GST_ELEMENT_REGISTER_DECLARE (vkttamerge)
GST_ELEMENT_REGISTER_DECLARE (vknetwork)
GST_ELEMENT_REGISTER_DECLARE (vkupscale)
GST_ELEMENT_REGISTER_DECLARE (vkroi)
GST_ELEMENT_REGISTER_DECLARE (vkdetect)
