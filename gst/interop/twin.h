/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Twins, which are the storages behind foreign memory, and the stocks that they come from.
 *
 * Sharing memory takes milliseconds, so a twin goes back to its stock when its user is done. It
 * holds its stock, which holds the client and the context: it may outlive its element. Any thread
 * may take and give back, but not in a job.
 */
#pragma once

#include "gpu/semaphore.h"
#include "kind.h"

/* A kind's own struct begins with this. */
struct VkfTwin {
  VkfTwins *stock; /* while it is out */
  const VkfKind *kind;
  VkfClient *client;
  GstObject *context; /* NULL for a kind that has none */

  VkfStorage *storage;
  VkfSemaphore *semaphore; /* NULL where the CPU must do the waiting */
  GError *why_unshared; /* NULL if it is shared */
};

/* Of twins of one size. With `must_share`, those that cannot be shared are an error. */
VkfTwins *vkf_twins_new (
    const VkfKind *kind, VkfClient *client, GstObject *context, gsize size, gboolean must_share);
void vkf_twins_unref (VkfTwins *stock);
gboolean vkf_twins_are_for (const VkfTwins *stock, const GstObject *context, gsize size);

/* Once sharing has failed, the stock does not try again. */
VkfTwin *vkf_twins_take (VkfTwins *stock, GError **error);
void vkf_twin_give_back (VkfTwin *twin);

/* Makes it the storage of a foreign memory. If that `owns` it, it is given back when that dies. */
void vkf_twin_attach (VkfTwin *twin, GstMemory *memory, gboolean owns);
/* Borrowed; NULL if it has none */
VkfTwin *vkf_memory_get_twin (GstMemory *memory);

/* For share_twin (): sets the storage to new memory of the device. The caller owns the fd. */
gboolean vkf_twin_export (
    VkfTwin *twin, VkfHandle handle, gsize size, VkfExport *export, GError **error);
/* For share_twin (): fails unless the context is on the twin's GPU. */
gboolean vkf_twin_check_gpu (const VkfTwin *twin, GError **error);

static inline VkfDevice *
vkf_twin_get_device (const VkfTwin *twin)
{
  return vkf_client_get_device (twin->client);
}
