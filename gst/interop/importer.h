/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads a stream in the memory of a VkfInteropBackend for a VkfReader, on the streaming thread.
 */
#pragma once

#include "shared-buffer.h"
#include "support.h"

/* A frame that Vulkan cannot read in place is copied into a staging buffer. An input can need two
 * staging sizes: for two tensors, or for a tile and the alpha buffer in its GstVkfTileMeta. */
#define VKF_N_STAGING_SIZES 2

struct VkfImporter {
  const VkfInteropBackend *backend;
  VkfDeviceContext *context;
  GstCaps *caps; /* the sink caps, with the backend's feature */

  VkfSharedPool *staging[VKF_N_STAGING_SIZES];
  guint next_staging; /* selects the pool to replace next */
  const GError *share_error; /* that of the current frame's staging buffer, or NULL */
  VkfTransferLog log;
};

/* `context` must outlive the importer. The views that it fills may outlive the importer. */
VkfImporter *vkf_importer_new (
    const VkfInteropBackend *backend, VkfDeviceContext *context, GstCaps *caps);
void vkf_importer_free (VkfImporter *importer);

/* The VkfOpenFunc to pass to vkf_reader_set_opener () */
gboolean vkf_importer_open (
    gpointer importer, const VkfInputFrame *input_frame, VkfView *view, GError **error);

/* Returns a shared buffer (transfer none) for a backend to copy `input` into. Fills `view`, except
 * for its layout. The view keeps both the shared buffer and `input` alive. */
VkfSharedBuffer *vkf_importer_stage (VkfImporter *importer, GstObject *api_context, gsize size,
    GstBuffer *input, VkfView *view, GError **error);

/* Fails a backend's read () so that the frame is copied through the host instead. */
#define vkf_decline(error, ...) vkf_refuse (error, VKF_ERROR_FAILED, __VA_ARGS__)
/* Fails a backend's read () with an error that stops the stream. */
#define vkf_refuse_reading(error, ...) vkf_refuse (error, VKF_ERROR_READ, __VA_ARGS__)
