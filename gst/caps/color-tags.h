/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses the colorimetry and chroma siting of output video.
 */
#pragma once

#include "format/info.h"

/* Whether `allowed` leaves the format a colorimetry of its own kind */
gboolean vkf_color_tags_can_suit (const GstStructure *allowed, const VkfFormat *format);

/* Narrows `video`, which has that format and size, to the tags that change `source` least. */
void vkf_color_tags_fixate (GstStructure *video, const VkfFormat *format, const gint size[2],
    const VkfFrameInfo *source, const GstStructure *source_caps, VkfColorConversion conversion);
