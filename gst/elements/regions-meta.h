/* SPDX-License-Identifier: LGPL-2.1-or-later
 * GstVkfRegionsMeta: which of a frame's regions the images of a buffer show.
 *
 * Arguments are borrowed, and any thread that may write the buffer may call these.
 */
#pragma once

#include "geometry-meta.h"
#include "regions.h"

#define VKF_REGIONS_META "GstVkfRegionsMeta"

void vkf_regions_meta_register (void);

/* For `count` of all the `regions`, from `first` on. `placements` has one for each of those. */
void vkf_regions_meta_add (GstBuffer *buffer, const GArray *regions, guint first, guint count,
    const VkfPlacement *placements);
