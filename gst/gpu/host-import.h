/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Creates a VkfGpuBuffer whose memory is a host pointer.
 */
#pragma once

#include "buffer.h"

/* Imports all pages that the range touches. They must be mapped PROT_WRITE, and must outlive the
 * buffer. Returns NULL if the driver refuses. */
VkfGpuBuffer *vkf_gpu_buffer_import (VkfHeap *heap, gpointer data, gsize size);
