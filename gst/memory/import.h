/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lets the GPU read system memory that keeps coming back, such as that of a decoder's pool.
 */
#pragma once

#include "allocator.h"

/* A memory of `allocator` over the bytes of `memory`'s root, or NULL if they had better be copied.
 * It is borrowed: it belongs to that root, and dies with it. Any thread may call this. */
GstMemory *vkf_import_find (GstAllocator *allocator, const VkfDevice *device, GstMemory *memory);
