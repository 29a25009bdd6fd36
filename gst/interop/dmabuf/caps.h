/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Converts dma-buf caps. Since GStreamer 1.24 they have a DRM format and modifier in "drm-format".
 * In older versions they have the fields of system-memory caps, and imply a linear layout.
 */
#pragma once

#include "interop/backend.h"

/* These two implement the VkfInteropBackend functions of the same names. */
gboolean vkf_dmabuf_add_feature (
    GstStructure *structure, const VkfDevice *device, gboolean is_input);
gboolean vkf_dmabuf_remove_feature (GstStructure *structure);

guint64 vkf_dmabuf_get_modifier (const GstCaps *fixed);
