/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Allocates the output buffers for one set of caps, in the plugin's own memory or through an
 * interop backend. Only the streaming thread uses the pool. Its buffers may outlive it.
 */
#pragma once

#include "support.h"

typedef struct VkfOutputPool VkfOutputPool;

/* `api_context` is NULL if the memory in `caps` has none. `context` must outlive the pool. */
VkfOutputPool *vkf_output_pool_new (VkfDeviceContext *context, GstCaps *caps,
    GstObject *api_context, const VkfFrameInfo *info, GError **error);
void vkf_output_pool_free (VkfOutputPool *output_pool);

/* Returns the `api_context` that the pool was created with (transfer none). */
GstObject *vkf_output_pool_get_context (const VkfOutputPool *output_pool);
/* Sets the layout of `info` to that of the pool's buffers. Returns whether `info` changed. */
gboolean vkf_output_pool_apply_layout (const VkfOutputPool *output_pool, VkfFrameInfo *info);

/* Returns a buffer to write through vkf_buffer_get_mirrored (), or NULL once the device context has
 * failed. `home` places the plugin's memory on host or device. `downstream_pool` may be NULL. */
GstBuffer *vkf_output_pool_take (
    VkfOutputPool *output_pool, VkfLocation home, GstBufferPool *downstream_pool);

/* If `buffer` has a backend's memory, synchronises or copies so that downstream reads what Vulkan
 * writes. Call it after submitting all GPU work on `buffer`. A failure is reported to `context`. */
gboolean vkf_buffer_hand_over (GstBuffer *buffer, VkfDeviceContext *context, VkfTransferLog *log);
