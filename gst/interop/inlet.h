/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads one stream of foreign memory, for a reader. It belongs to the streaming thread.
 */
#pragma once

#include "support.h"
#include "twin.h"

/* Two tensors, or a frame and its alpha */
#define VKF_N_STAGING_SIZES 2

struct VkfInlet {
  const VkfKind *kind;
  VkfClient *client;
  GstCaps *caps; /* dressed */

  VkfTwins *staging[VKF_N_STAGING_SIZES];
  guint next_staging;
  VkfRouteLog log;
};

/* Borrows the client. Views may outlive the inlet. */
VkfInlet *vkf_inlet_new (const VkfKind *kind, VkfClient *client, GstCaps *caps);
void vkf_inlet_free (VkfInlet *inlet);

/* A VkfOpenFunc */
gboolean vkf_inlet_open (gpointer inlet, const VkfReading *reading, VkfView *view, GError **error);

/* For read (): a shared twin to copy the input to. The view shows it, all but the layout, and holds
 * both. */
VkfTwin *vkf_inlet_stage (VkfInlet *inlet, GstObject *context, gsize size, GstBuffer *input,
    VkfView *view, GError **error);

/* For read (): the frame is to be copied through the host. */
#define vkf_decline(error, ...) vkf_refuse (error, VKF_ERROR_FAILED, __VA_ARGS__)
/* For read (): it cannot be read at all. */
#define vkf_refuse_reading(error, ...) vkf_refuse (error, VKF_ERROR_READ, __VA_ARGS__)
