/* SPDX-License-Identifier: LGPL-2.1-or-later
 * One user's share of a device: its work in flight, and where its first error goes.
 */
#pragma once

#include "device.h"

/* Called once, from any thread. `lost_device` is the device's serial if it has failed as a whole,
 * and else 0. No two calls overlap. */
typedef void (*VkfFailureFunc) (GstObject *owner, const GError *error, guint lost_device);

typedef struct {
  VkfDevice *device;
  gchar *name;
  GWeakRef owner;
  VkfFailureFunc on_failure;
  gint failed;
  guint jobs_in_flight; /* under the queue's lock */
} VkfClient;

/* The owner must drain the client before it lets go. Memory may keep it alive for longer. */
VkfClient *vkf_client_new (VkfDevice *device, GstObject *owner, VkfFailureFunc on_failure);
VkfClient *vkf_client_ref (VkfClient *client);
void vkf_client_unref (VkfClient *client);

void vkf_client_fail (VkfClient *client, const GError *error);
/* TRUE only once the failure has been reported */
gboolean vkf_client_has_failed (VkfClient *client);
