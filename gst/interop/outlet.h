/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Where output buffers with one set of caps come from, in our own memory or in a foreign kind.
 *
 * It belongs to the streaming thread, and borrows the client. Buffers may outlive it.
 */
#pragma once

#include "support.h"

typedef struct VkfOutlet VkfOutlet;

/* `kind` and `context` are NULL for our own memory. All is borrowed. */
VkfOutlet *vkf_outlet_new (VkfClient *client, const VkfKind *kind, GstObject *context,
    const VkfFrameInfo *info, GError **error);
void vkf_outlet_free (VkfOutlet *outlet);

GstObject *vkf_outlet_get_context (const VkfOutlet *outlet);
/* Gives `info` the layout in which kernels must write. Tells whether that changed it. */
gboolean vkf_outlet_lay_out (const VkfOutlet *outlet, VkfFrameInfo *info);

/* vkf_buffer_get_storage () finds where to write. Our own memory lies at `home`. `offered` is
 * downstream's pool, if any. NULL means that the client has failed. */
GstBuffer *vkf_outlet_take (VkfOutlet *outlet, VkfLocation home, GstBufferPool *offered);

/* After the last job on a buffer from any outlet has been submitted. FALSE means that the client
 * has failed. */
gboolean vkf_buffer_hand_over (GstBuffer *buffer, VkfClient *client, VkfRouteLog *log);
