/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lists the interop backends, and adds or removes their caps features.
 */
#include "config.h"

#include "backends.h"

const VkfInteropBackend *const vkf_interop_backends[] = {
#ifdef HAVE_CUDA
  &vkf_cuda_backend,
#endif
#ifdef HAVE_GL
  &vkf_gl_backend,
#endif
#ifdef HAVE_DMABUF
  &vkf_dmabuf_backend,
#endif
#ifdef HAVE_VULKAN_MEMORY
  &vkf_vulkan_backend,
#endif
  NULL,
};

const VkfInteropBackend *
vkf_backend_of_features (const GstCapsFeatures *features)
{
  if (gst_caps_features_is_any (features) || gst_caps_features_get_size (features) != 1)
    return NULL;
  for (const VkfInteropBackend *const *backend = vkf_interop_backends; *backend; backend++)
    if (gst_caps_features_contains (features, (*backend)->feature))
      return *backend;
  return NULL;
}

const VkfInteropBackend *
vkf_backend_of_caps (const GstCaps *fixed)
{
  return vkf_backend_of_features (gst_caps_get_features (fixed, 0));
}

gboolean
vkf_caps_have_backend (const GstCaps *caps, const VkfInteropBackend *backend)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    if (vkf_backend_of_features (gst_caps_get_features (caps, i)) == backend)
      return TRUE;
  return FALSE;
}

GstCaps *
vkf_caps_get_system_memory (const GstCaps *caps)
{
  GstCaps *system_caps = gst_caps_ref ((GstCaps *) caps);

  for (guint i = gst_caps_get_size (caps); i-- > 0;) {
    if (vkf_backend_of_features (gst_caps_get_features (caps, i))) {
      system_caps = gst_caps_make_writable (system_caps);
      gst_caps_remove_structure (system_caps, i);
    }
  }
  return system_caps;
}

GstCaps *
vkf_caps_remove_features (const GstCaps *caps, VkfMemoryFlags backends)
{
  GstCaps *system_caps = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const VkfInteropBackend *backend = vkf_backend_of_features (gst_caps_get_features (caps, i));
    g_autoptr (GstStructure) structure = NULL;

    if (!backend || !(backends & backend->flag))
      continue;
    structure = gst_structure_copy (gst_caps_get_structure (caps, i));
    if (!backend->remove_feature || backend->remove_feature (structure))
      system_caps = gst_caps_merge_structure (system_caps, g_steal_pointer (&structure));
  }
  return system_caps;
}

GstCaps *
vkf_caps_to_system_memory (GstCaps *fixed)
{
  const VkfInteropBackend *backend = vkf_backend_of_caps (fixed);

  return backend ? vkf_caps_remove_features (fixed, backend->flag) : gst_caps_ref (fixed);
}

GstCaps *
vkf_caps_add_feature (const GstCaps *system_caps, const VkfInteropBackend *backend,
    const VkfDevice *device, gboolean is_input)
{
  GstCaps *with_feature = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (system_caps); i++) {
    g_autoptr (GstStructure) structure = NULL;

    /* This skips format:Interlaced caps: alternate fields work only in system memory. */
    if (!gst_caps_features_contains (
            gst_caps_get_features (system_caps, i), GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY))
      continue;
    structure = gst_structure_copy (gst_caps_get_structure (system_caps, i));
    if (backend->add_feature (structure, device, is_input))
      gst_caps_append_structure_full (with_feature, g_steal_pointer (&structure),
          gst_caps_features_from_string (backend->feature));
  }
  return with_feature;
}
