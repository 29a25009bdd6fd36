/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The remap kernel, in which each output pixel fetches its own taps. It can run any pass that
 * writes one variant.
 */
#pragma once

#include "image-kernel.h"

/* Its own argument is one gint32: the variant, if the pass has any. */
gboolean vkf_remap_fit (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfRoute *route, GError **error);
