/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The interop backends of this build, and their caps features. The caller owns all caps
 * that these functions return.
 */
#pragma once

#include "backend.h"

extern const VkfInteropBackend *const vkf_interop_backends[]; /* NULL-terminated */

/* These two return NULL for system memory, and for a feature that no backend handles. */
const VkfInteropBackend *vkf_backend_of_features (const GstCapsFeatures *features);
const VkfInteropBackend *vkf_backend_of_caps (const GstCaps *fixed);
/* Returns whether a structure of `caps` names the backend's feature. ANY does not count. */
gboolean vkf_caps_have_backend (const GstCaps *caps, const VkfInteropBackend *backend);

/* Returns `caps` without the structures that have a backend's feature. */
GstCaps *vkf_caps_get_system_memory (const GstCaps *caps);
/* Returns the structures that have the feature of one of `backends`, as system-memory caps. */
GstCaps *vkf_caps_remove_features (const GstCaps *caps, VkfMemoryFlags backends);
/* Converts fixed caps to system-memory caps, which are empty if the format is unknown. */
GstCaps *vkf_caps_to_system_memory (GstCaps *fixed);
/* Converts the structures that `backend` supports to its caps feature. `device` may be NULL. */
GstCaps *vkf_caps_add_feature (const GstCaps *system_caps, const VkfInteropBackend *backend,
    const VkfDevice *device, gboolean is_input);

/* Returns whether the API has contexts, such as GstGLContext. `backend` may be NULL. */
static inline gboolean
vkf_backend_has_context (const VkfInteropBackend *backend)
{
  return backend && backend->find_context;
}
