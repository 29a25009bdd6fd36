/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The scale kernel: a separable filter in one dispatch, through shared memory.
 */
#pragma once

#include "image-kernel.h"

/* Whether it has room for the source rows of even its smallest chunk */
gboolean vkf_scale_can_run (const VkfPass *pass);

/* It has no arguments of its own. */
gboolean vkf_scale_fit (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfRoute *route, GError **error);
