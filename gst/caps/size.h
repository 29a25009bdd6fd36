/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses a scaler's output size and pixel aspect ratio among those that caps allow.
 *
 * It keeps no state.
 */
#pragma once

#include <gst/gst.h>

#include "plan/geometry.h"

/* Whether `allowed` fixes width and height to those of `current`, and takes its pixels */
gboolean vkf_size_can_stay (const VkfPictureSize *current, const GstStructure *allowed);

/* `allowed` may limit width, height and pixel-aspect-ratio. A free length becomes a multiple of
 * 1 << subsampling. Returns whether the result shows the picture's shape as well as whole pixels
 * can, so that it needs no bars. */
gboolean vkf_size_fixate (const VkfPictureSize *in, const GstStructure *allowed,
    const gint subsampling[2], VkfPictureSize *out);
