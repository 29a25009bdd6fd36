/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A buffer pool of our memory, for video and tensors.
 */
#pragma once

#include "allocator.h"

/* The last `second_tensor` bytes of each buffer are a memory of their own. The pool is configured
 * but not active, and has no maximum. `caps` may be NULL. */
GstBufferPool *vkf_pool_new (
    GstAllocator *allocator, GstCaps *caps, gsize size, gsize second_tensor);
/* Deactivates and unrefs. */
void vkf_pool_close (GstBufferPool *pool);
