/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A pool of output buffers in foreign memory, each with its twins.
 */
#pragma once

#include "kind.h"

/* It is used like one from vkf_pool_open (). `info` has the kind's layout, and `offered` is
 * downstream's pool or NULL. All is borrowed. */
GstBufferPool *vkf_twin_pool_open (const VkfKind *kind, VkfClient *client, GstObject *context,
    const VkfFrameInfo *info, GstBufferPool *offered);
