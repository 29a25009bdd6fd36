/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses a scaler's output size and pixel aspect ratio among those that caps allow.
 */
#pragma once

#include "format/info.h"

typedef struct {
  gint size[2];
  VkfFraction pixel_aspect;
} VkfPictureSize;

/* `allowed` may limit width, height and pixel-aspect-ratio. A free side becomes a multiple of
 * 1 << subsampling. Returns whether the result shows the picture's shape as well as whole pixels
 * can, so that it needs no bars. */
gboolean vkf_size_fixate (const VkfPictureSize *in, const GstStructure *allowed,
    const gint subsampling[2], VkfPictureSize *out);

/* The length in `direction` that gives `out`, with its other side and pixels, the input's shape */
gdouble vkf_fitting_length (const VkfPictureSize *in, const VkfPictureSize *out, gint direction);
