/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The plugin's elements.
 */
#pragma once

#include <gst/gst.h>

#define VKF_AUTHOR "The gst-vkfilters authors"

GST_ELEMENT_REGISTER_DECLARE (vkscale)
GST_ELEMENT_REGISTER_DECLARE (vkborderfill)
GST_ELEMENT_REGISTER_DECLARE (vktta)
GST_ELEMENT_REGISTER_DECLARE (vkttamerge)
