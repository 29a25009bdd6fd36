/* SPDX-License-Identifier: LGPL-2.1-or-later
 * What vkupscale, which loads the model itself, may tell its vknetwork.
 */
#pragma once

#include <gst/gst.h>

#include "nn/model.h"

/* From the next buffer on. With `clamps`, tensors are cut to 0..1 as video is. Any thread. */
void vkf_network_element_use (GstElement *network, VkfModel *model, gboolean clamps);
