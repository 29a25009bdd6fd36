/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Makes interleaved frames of alternate video, which has one field a buffer.
 *
 * It belongs to the streaming thread. It copies each field at once, and so keeps none of upstream's
 * buffers.
 */
#pragma once

#include "exec/image-program.h"

typedef struct VkfWeaver VkfWeaver;

/* Borrows the client, and copies the descriptions. */
VkfWeaver *vkf_weaver_new (
    VkfClient *client, const VkfFrameInfo *fields, const VkfFrameInfo *frame);
void vkf_weaver_free (VkfWeaver *weaver);

/* `frame` becomes the frame that this field completes, or the one that it shows to lack a field,
 * or NULL. The caller owns it. FALSE without an error means that the client has failed. */
gboolean vkf_weaver_add (
    VkfWeaver *weaver, GstBuffer *buffer, const VkfView *field, GstBuffer **frame, GError **error);

/* Gives up the frame that waits for its second field, or NULL. A missing field is interpolated. */
GstBuffer *vkf_weaver_finish (VkfWeaver *weaver);
