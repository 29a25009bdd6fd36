/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lists the kinds, and moves caps between them and system memory.
 */
#include "config.h"

#include "kinds.h"

const VkfKind *const vkf_kinds[] = {
#ifdef HAVE_CUDA
  &vkf_cuda_kind,
#endif
#ifdef HAVE_GL
  &vkf_gl_kind,
#endif
#ifdef HAVE_DMABUF
  &vkf_dmabuf_kind,
#endif
  NULL,
};

const VkfKind *
vkf_kind_of_features (const GstCapsFeatures *features)
{
  if (gst_caps_features_is_any (features) || gst_caps_features_get_size (features) != 1)
    return NULL;
  for (const VkfKind *const *kind = vkf_kinds; *kind; kind++)
    if (gst_caps_features_contains (features, (*kind)->feature))
      return *kind;
  return NULL;
}

const VkfKind *
vkf_kind_of_caps (const GstCaps *fixed)
{
  return vkf_kind_of_features (gst_caps_get_features (fixed, 0));
}

gboolean
vkf_caps_name_kind (const GstCaps *caps, const VkfKind *kind)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    if (vkf_kind_of_features (gst_caps_get_features (caps, i)) == kind)
      return TRUE;
  return FALSE;
}

GstCaps *
vkf_caps_get_plain (const GstCaps *caps)
{
  GstCaps *plain = gst_caps_ref ((GstCaps *) caps);

  for (guint i = gst_caps_get_size (caps); i-- > 0;) {
    if (vkf_kind_of_features (gst_caps_get_features (caps, i))) {
      plain = gst_caps_make_writable (plain);
      gst_caps_remove_structure (plain, i);
    }
  }
  return plain;
}

GstCaps *
vkf_caps_undress (const GstCaps *caps, VkfMemoryFlags kinds)
{
  GstCaps *plain = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const VkfKind *kind = vkf_kind_of_features (gst_caps_get_features (caps, i));
    g_autoptr (GstStructure) structure = NULL;

    if (!kind || !(kinds & kind->flag))
      continue;
    structure = gst_structure_copy (gst_caps_get_structure (caps, i));
    if (!kind->undress || kind->undress (structure))
      plain = gst_caps_merge_structure (plain, g_steal_pointer (&structure));
  }
  return plain;
}

GstCaps *
vkf_caps_undress_fixed (GstCaps *fixed)
{
  const VkfKind *kind = vkf_kind_of_caps (fixed);

  return kind ? vkf_caps_undress (fixed, kind->flag) : gst_caps_ref (fixed);
}

GstCaps *
vkf_caps_dress (
    const GstCaps *plain, const VkfKind *kind, const VkfDevice *device, gboolean is_input)
{
  GstCaps *dressed = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (plain); i++) {
    g_autoptr (GstStructure) structure = NULL;

    /* Alternate fields come in system memory only. */
    if (!gst_caps_features_contains (
            gst_caps_get_features (plain, i), GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY))
      continue;
    structure = gst_structure_copy (gst_caps_get_structure (plain, i));
    if (kind->dress (structure, device, is_input))
      gst_caps_append_structure_full (
          dressed, g_steal_pointer (&structure), gst_caps_features_from_string (kind->feature));
  }
  return dressed;
}
