/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds the device of GStreamer's own Vulkan elements. The backend's API context is a
 * GstVulkanQueue, which refers to its GstVulkanDevice.
 */
#pragma once

#include <gst/vulkan/vulkan.h>

#include "interop/backend.h"

/* Returns the queue on which this plugin submits work to `device` (transfer full). */
GstVulkanQueue *vkf_vulkan_device_get_queue (GstVulkanDevice *device, GError **error);

/* These implement the VkfInteropBackend functions of the same names. */
GstObject *vkf_vulkan_find_context (GstPad *pad, const VkfDevice *device, GError **error);
void vkf_vulkan_set_context (GstElement *element, GstContext *context);
void vkf_vulkan_on_missing_context (GstElement *element, const gchar *type);
gboolean vkf_vulkan_identify (GstObject *api_context, guint8 uuid[VKF_UUID_BYTES]);
VkfForeignDevice vkf_vulkan_get_device (GstObject *api_context);
