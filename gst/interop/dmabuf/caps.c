/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Translates between the "format" field of system-memory caps and the "drm-format" of dma-buf caps.
 */
#include "caps.h"

#include "format/parse.h"
#include "format/video-formats.h"
#include "interop/support.h"

#if GST_CHECK_VERSION(1, 24, 0)

#define DRM_FIELD "drm-format"

/* Appends the translations of the format `name` to `list`. */
typedef void (*TranslateFunc) (GValue *list, const gchar *name, gconstpointer data);

/* Appends `name` unless it is NULL or already in `list`. Takes ownership of `name`. */
static void
append_name (GValue *list, gchar *name)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_value_take_string (g_value_init (&value, G_TYPE_STRING), name);
  if (name && !gst_value_intersect (NULL, list, &value))
    gst_value_list_append_value (list, &value);
}

/* Sets the field `to` to the translations of the field `from`. Returns FALSE if there are none. */
static gboolean
translate (GstStructure *structure, const gchar *from, const gchar *to, TranslateFunc function,
    gconstpointer data)
{
  const GValue *names = gst_structure_get_value (structure, from);
  guint count = GST_VALUE_HOLDS_LIST (names) ? gst_value_list_get_size (names) : 1;
  g_auto (GValue) list = G_VALUE_INIT;

  gst_value_list_init (&list, 0);
  for (guint i = 0; i < count; i++) {
    const GValue *name = GST_VALUE_HOLDS_LIST (names) ? gst_value_list_get_value (names, i) : names;

    if (G_VALUE_HOLDS_STRING (name) && g_value_get_string (name))
      function (&list, g_value_get_string (name), data);
  }
  count = gst_value_list_get_size (&list);
  if (count > 0)
    gst_structure_set_value (
        structure, to, count > 1 ? &list : gst_value_list_get_value (&list, 0));
  return count > 0;
}

/* `data` is a VkfExternalSupport that lists the tiled modifiers, or NULL for linear only. */
static void
append_drm_formats (GValue *list, const gchar *name, gconstpointer data)
{
  const VkfExternalSupport *external = data;
  const VkfFormat *format = vkf_video_format_find (name);
  guint32 fourcc = format && format->video_format
      ? gst_video_dma_drm_fourcc_from_format (format->video_format)
      : 0;

  if (!fourcc)
    return;
  append_name (list, gst_video_dma_drm_fourcc_to_string (fourcc, VKF_MODIFIER_LINEAR));
  /* Tiled frames are imported as VkImages, but not with 3 samples per pixel or bit fields (RGB16).
   */
  if (!external || format->pixel_stride[0] == 3 || vkf_format_n_bit_fields (format))
    return;
  for (guint i = 0; i < external->n_modifiers; i++)
    append_name (list, gst_video_dma_drm_fourcc_to_string (fourcc, external->modifiers[i]));
}

gboolean
vkf_dmabuf_add_feature (GstStructure *structure, const VkfDevice *device, gboolean is_input)
{
  if (vkf_structure_is_tensor (structure) ||
      !translate (structure, "format", DRM_FIELD, append_drm_formats,
          device ? &device->physical.external : NULL))
    return FALSE;
  /* Until a device is open, the supported modifiers are unknown, so accept any drm-format. */
  if (!device)
    gst_structure_remove_field (structure, DRM_FIELD);
  gst_structure_set (structure, "format", G_TYPE_STRING, "DMA_DRM", NULL);
  return TRUE;
}

static void
append_video_format (GValue *list, const gchar *name, gconstpointer data)
{
  GstVideoFormat format =
      gst_video_dma_drm_fourcc_to_format (gst_video_dma_drm_fourcc_from_string (name, NULL));

  if (format != GST_VIDEO_FORMAT_UNKNOWN)
    append_name (list, g_strdup (gst_video_format_to_string (format)));
}

gboolean
vkf_dmabuf_remove_feature (GstStructure *structure)
{
  gst_structure_remove_field (structure, "format");
  if (gst_structure_has_field (structure, DRM_FIELD) &&
      !translate (structure, DRM_FIELD, "format", append_video_format, NULL))
    return FALSE;
  gst_structure_remove_field (structure, DRM_FIELD);
  return TRUE;
}

guint64
vkf_dmabuf_get_modifier (const GstCaps *fixed)
{
  const gchar *name = gst_structure_get_string (gst_caps_get_structure (fixed, 0), DRM_FIELD);
  guint64 modifier = VKF_MODIFIER_LINEAR;

  if (name)
    gst_video_dma_drm_fourcc_from_string (name, &modifier);
  return modifier;
}

#else

gboolean
vkf_dmabuf_add_feature (GstStructure *structure, const VkfDevice *device, gboolean is_input)
{
  static GstStaticCaps formats = VKF_FORMATS (GST_VIDEO_FORMATS_ALL);

  return vkf_structure_keep_formats (structure, &formats);
}

gboolean
vkf_dmabuf_remove_feature (GstStructure *structure)
{
  return TRUE;
}

guint64
vkf_dmabuf_get_modifier (const GstCaps *fixed)
{
  return VKF_MODIFIER_LINEAR;
}

#endif
