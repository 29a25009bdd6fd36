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
} VkfStream;

/* The owner must drain the stream before it lets go. Memory may keep it alive for longer. */
VkfStream *vkf_stream_new (VkfDevice *device, GstObject *owner, VkfFailureFunc on_failure);
VkfStream *vkf_stream_ref (VkfStream *stream);
void vkf_stream_unref (VkfStream *stream);

void vkf_stream_fail (VkfStream *stream, const GError *error);
/* TRUE only once the failure has been reported */
gboolean vkf_stream_has_failed (VkfStream *stream);
