/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The part that the pipelines for video and for pictures share: appsrc, vkupscale and a capsfilter.
 */
#include "upscaler.h"

#include <math.h>

#include "console.h"

VkuUpscaler *
vku_upscaler_new (const VkuOptions *options, const gchar *model_path, GError **error)
{
  g_autoptr (VkuUpscaler) self = g_new0 (VkuUpscaler, 1);
  g_autofree gchar *device = NULL, *model = g_path_get_basename (model_path);

  self->pipeline = vku_pipeline_new ();
  if (!(self->source = (GstAppSrc *) vku_pipeline_add (self->pipeline, "appsrc", error)) ||
      !(self->element = vku_pipeline_add (self->pipeline, "vkupscale", error)) ||
      !(self->capsfilter = vku_pipeline_add (self->pipeline, "capsfilter", error)))
    return NULL;
  g_object_set (self->source, "format", GST_FORMAT_TIME, NULL);
  g_object_set (self->element, "model", model_path, "device-index", options->device_index,
      "tile-size", options->tile_size, "tta", options->tta, NULL);
  gst_element_link_pads_full (
      self->element, "src", self->capsfilter, "sink", GST_PAD_LINK_CHECK_NOTHING);
  if (!vku_pipeline_set_state (self->pipeline, GST_STATE_READY, error))
    return NULL;
  g_object_get (self->element, "scale", &self->model_scale, "device-name", &device, NULL);
  self->description = g_strdup_printf ("Device: %s, model: %s", device, model);
  return g_steal_pointer (&self);
}

void
vku_upscaler_free (VkuUpscaler *self)
{
  vku_pipeline_free (self->pipeline);
  g_free (self->description);
  g_free (self);
}

GstCaps *
vku_make_output_caps (const VkuSize *size)
{
  return gst_caps_new_simple ("video/x-raw", "width", G_TYPE_INT, size->width, "height", G_TYPE_INT,
      size->height, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, "interlace-mode", G_TYPE_STRING,
      "progressive", NULL);
}

void
vku_upscaler_fit (VkuUpscaler *self, gdouble aspect, const VkuSize *size)
{
  /* Rounding to an even number changes each side by at most one pixel. */
  const gboolean fits = fabs (size->height * aspect - size->width) <= 1 + aspect;

  gst_util_set_object_arg (G_OBJECT (self->element), "fit", fits ? "fill" : "contain");
}

gboolean
vku_list_devices (GError **error)
{
  for (gint index = 0;; index++) {
    g_autoptr (VkuPipeline) pipeline = vku_pipeline_new ();
    GstElement *element = vku_pipeline_add (pipeline, "vkscale", error);
    g_autoptr (GError) cause = NULL;
    g_autofree gchar *name = NULL;

    if (!element)
      return FALSE;
    g_object_set (element, "device-index", index, NULL);
    if (vku_pipeline_set_state (pipeline, GST_STATE_READY, &cause)) {
      g_object_get (element, "device-name", &name, NULL);
      vku_print ("%d  %s", index, name);
    } else if (g_str_has_prefix (cause->message, "Vulkan device ")) {
      /* The device exists, and the message names the feature that it lacks. */
      vku_print ("%d  unusable: %s", index, cause->message);
    } else {
      return index > 0 || vku_fail (error, "%s", cause->message);
    }
  }
}
