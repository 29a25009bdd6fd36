/* SPDX-License-Identifier: LGPL-2.1-or-later
 * DySample, an upsampler that samples its input at positions that the model computes.
 */
#pragma once

#include "builder.h"

/* Enlarges `x` by `scale`, and keeps its `channels`. These form `n_groups` groups, each of which
 * has its own positions. `layer` names the module, whose end_conv is left to the caller. */
gint vkf_module_dysample (VkfBuilder *builder, gint x, const gchar *layer, gint64 channels,
    gint64 n_groups, gint64 scale);
