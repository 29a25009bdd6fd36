/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds the source region: the part of a frame that its crop meta and the crop properties select.
 */
#pragma once

#include "format/parse.h"
#include "properties.h"

/* Resizes `frame`, which describes the caps, if `meta` belongs to a larger frame. `visible` is the
 * part that `meta` selects. It also fails if video-direction has a value that is not supported. */
gboolean vkf_find_source_region (const VkfFilterProperties *props, const VkfBufferCrop *meta,
    VkfFrameInfo *frame, VkfRect *visible, VkfRect *region, GError **error);
