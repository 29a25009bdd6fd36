/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The same bytes on the host, on the device, or on both, and the copies that keep them current.
 *
 * A storage has one owner, who also holds its device. Any thread may use it: its state is under
 * the scheduler's lock, which a job holds and the other functions take. The owner may free it
 * while jobs are in flight, since they hold the blocks.
 */
#pragma once

#include "external.h"
#include "job.h"

typedef struct VkfStorage VkfStorage;

/* `home` is where results are delivered; a block in the other location is made when it is needed.
 * Only a frame's uploads and downloads are logged. */
VkfStorage *vkf_storage_new (
    VkfDevice *device, VkfLocation home, gsize size, gboolean is_frame, GError **error);
/* A frame in someone else's memory, as for vkf_block_import (). `data` becomes its byte `*start`.
 */
VkfStorage *vkf_storage_import (VkfDevice *device, gpointer data, gsize size, gsize *start);
/* A frame in a block that another API uses too, which it takes. It stays there, and cannot be
 * mapped. */
VkfStorage *vkf_storage_new_shared (VkfDevice *device, VkfBlock *block);
void vkf_storage_free (VkfStorage *storage);

/* ---- In a job ---- */

/* Brings the bytes to where a dispatch needs them. The use's block is NULL after an error. */
VkfUse vkf_storage_use (VkfStorage *storage, VkfJob *job, VkfAccess access);
/* Brings a result to its home. */
void vkf_storage_deliver (VkfStorage *storage, VkfJob *job);

/* ---- Outside any job ---- */

/* For the CPU. It waits for the GPU, and downloads on behalf of `client` if it must. */
guint8 *vkf_storage_map (VkfStorage *storage, VkfClient *client, gboolean writes, GError **error);
void vkf_storage_unmap (VkfStorage *storage, gboolean writes);

/* Waits until the jobs that write it are done. */
gboolean vkf_storage_wait (VkfStorage *storage, GError **error);

/* Call it when the bytes arrive as a new frame. Whoever owns imported memory, or keeps a mapping
 * for writing, changes them unseen, so an earlier upload no longer counts. */
void vkf_storage_expect_new_frame (VkfStorage *storage);
