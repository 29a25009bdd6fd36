/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Creates the pad templates of a GstVkfElement, by which other code also recognises its pads.
 */
#include "element.h"

#define SYSTEM_CAPS_KEY "vkf-system-caps"
#define PASSES_FRAMES_KEY "vkf-passes-frames"

/* Takes ownership of `system_caps`. `is_input` selects the memory that can be read, not written. */
static GstPadTemplate *
add_template (
    GstElementClass *klass, GstPadDirection direction, GstCaps *system_caps, gboolean is_input)
{
  g_autoptr (GstCaps) caps = gst_caps_copy (system_caps);
  GstPadTemplate *template;

  for (const VkfInteropBackend *const *backend = vkf_interop_backends; *backend; backend++)
    gst_caps_append (caps, vkf_caps_add_feature (system_caps, *backend, NULL, is_input));
  GST_MINI_OBJECT_FLAG_SET (system_caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  template = gst_pad_template_new (
      direction == GST_PAD_SINK ? "sink" : "src", direction, GST_PAD_ALWAYS, caps);
  g_object_set_data_full (
      G_OBJECT (template), SYSTEM_CAPS_KEY, system_caps, (GDestroyNotify) gst_caps_unref);
  gst_element_class_add_pad_template (klass, template);
  return template;
}

void
vkf_element_class_add_pad (
    GstElementClass *klass, GstPadDirection direction, gint max_tensors, gboolean alternate)
{
  add_template (klass, direction, vkf_caps_new_template (direction, max_tensors, alternate),
      direction == GST_PAD_SINK);
}

void
vkf_element_class_add_passing_pads (GstElementClass *klass)
{
  for (GstPadDirection direction = GST_PAD_SRC; direction <= GST_PAD_SINK; direction++) {
    GstPadTemplate *template =
        add_template (klass, direction, vkf_caps_new_template (GST_PAD_SINK, 0, TRUE), TRUE);

    g_object_set_data (G_OBJECT (template), PASSES_FRAMES_KEY, GINT_TO_POINTER (TRUE));
  }
}

static gpointer
get_template_data (GstPad *pad, const gchar *key)
{
  g_autoptr (GstPadTemplate) template = gst_pad_get_pad_template (pad);

  return template ? g_object_get_data (G_OBJECT (template), key) : NULL;
}

GstCaps *
vkf_pad_get_system_template_caps (GstPad *pad)
{
  return get_template_data (pad, SYSTEM_CAPS_KEY);
}

gboolean
vkf_pad_passes_frames (GstPad *pad)
{
  return get_template_data (pad, PASSES_FRAMES_KEY) != NULL;
}
