/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A GstMemory that shaders can reach and anyone can map.
 */
#pragma once

#include "gpu/job.h"

/* Its allocations' failures, and those of maps, go to the client. */
GstAllocator *vkf_allocator_new (VkfClient *client, VkfLocation home);

/* A memory over foreign pages; it covers exactly `size` bytes from `data` on. */
GstMemory *vkf_allocator_import (GstAllocator *allocator, gpointer data, gsize size);

/* NULL unless the memory is ours and on that device. Byte 0 of a memory is its storage's byte
 * `memory->offset`. */
VkfStorage *vkf_memory_get_storage (GstMemory *memory, const VkfDevice *device);

/* In an allocation query: this element reads device memory, so leave frames there. */
GType vkf_device_memory_meta_api_get_type (void);
