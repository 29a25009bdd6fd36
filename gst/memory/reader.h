/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Makes any buffer readable by shaders: where it lies if that can be, else as a copy.
 *
 * This is the one place that tells kinds of input memory apart. A reader belongs to an element's
 * streaming thread, and is not used in a job.
 */
#pragma once

#include "view.h"

typedef struct VkfReader VkfReader;

/* Borrows the client. Views may outlive the reader. */
VkfReader *vkf_reader_new (VkfClient *client);
void vkf_reader_free (VkfReader *reader);

/* `layout` counts from the buffer's start, and is checked. `n_threads` copy; 0 chooses. FALSE
 * without an error means that the client has failed. */
gboolean vkf_reader_open (VkfReader *reader, GstBuffer *buffer, const VkfFrameInfo *info,
    const VkfLayout *layout, guint n_threads, VkfView *view, GError **error);
/* The same for the second tensor of `info`, once the buffer's layout has been read */
gboolean vkf_reader_open_transposed (VkfReader *reader, GstBuffer *buffer, const VkfFrameInfo *info,
    guint n_threads, VkfView *view, GError **error);
