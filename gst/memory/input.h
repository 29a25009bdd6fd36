/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Makes any buffer readable by shaders: in place if it can be, else as a copy.
 */
#pragma once

#include "allocator.h"
#include "format/info.h"

/* A frame that shaders can read */
typedef struct {
  GstBuffer *buffer; /* keeps the storage alive */
  VkfStorage *storage;
  gsize offset; /* into the storage, on a word; the layout counts from here */
  VkfLayout layout;
} VkfInput;

void vkf_input_clear (VkfInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VkfInput, vkf_input_clear)

/* Whether the buffer holds every byte of every plane. `layout` counts from the buffer's start. */
gboolean vkf_layout_check (
    GstBuffer *buffer, const VkfFrameInfo *info, const VkfLayout *layout, GError **error);

typedef struct VkfReader VkfReader;

VkfReader *vkf_reader_new (VkfClient *client);
void vkf_reader_free (VkfReader *reader);

/* Checks the layout too. FALSE without an error means the client has failed. */
gboolean vkf_reader_open (VkfReader *reader, GstBuffer *buffer, const VkfFrameInfo *info,
    const VkfLayout *layout, guint n_threads, VkfInput *input, GError **error);
