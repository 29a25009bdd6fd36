/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Copies parts of one mirrored buffer into another on the GPU.
 */
#pragma once

#include "mirrored-buffer.h"

/* In bytes, with no need for alignment */
typedef struct {
  gsize from_offset, to_offset, size;
} VkfCopyRegion;

/* Records the copies into `job`. Neither buffer is uploaded or downloaded for them, so a `to` whose
 * home is the host must not have been written by a shader. */
void vkf_copy_regions (VkfJob *job, VkfMirroredBuffer *to, VkfMirroredBuffer *from,
    const VkfCopyRegion *regions, guint n_regions);
