/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The runs kernel: the fast path for copies, borders, nearest and bilinear.
 */
#pragma once

#include "image-kernel.h"

/* For a pass that writes a whole frame: whether the kernel can run it, and is the better one */
gboolean vkf_runs_suits (const VkfPass *pass, const VkfRoute *route);

/* It has no arguments of its own. */
gboolean vkf_runs_fit (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfRoute *route, GError **error);
