/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses and configures the video encoder.
 */
#pragma once

#include "containers.h"
#include "stream-caps.h"
#include "tools/options.h"

/* Returns the encoder of --encoder, or else the best one that encodes a trial frame. Also returns
 * the raw caps to give it. The caller owns a full reference to both. */
GstElement *vku_choose_encoder (const VkuOptions *options, const VkuContainer *container,
    const VkuVideoInfo *info, const VkuSize *size, GstCaps **raw_caps, GError **error);
