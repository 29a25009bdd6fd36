/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A plugin whose element vah264enc plays a hardware encoder. It is an x264enc with the real
 * element's properties for constant quality. With VKF_TEST_ENCODER_IS_BUSY set, it does not open.
 */
#include <gst/video/video.h>

#define PACKAGE "gst-vkfilters"

enum {
  PROP_RATE_CONTROL = 1,
  PROP_QPI,
  PROP_QPP,
  PROP_QPB
};

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (id == PROP_RATE_CONTROL && g_str_equal (g_value_get_string (value), "cqp"))
    gst_util_set_object_arg (object, "pass", "quant");
  if (id == PROP_QPP)
    g_object_set_property (object, "quantizer", value);
}

static gboolean
open_encoder (GstVideoEncoder *encoder)
{
  return !g_getenv ("VKF_TEST_ENCODER_IS_BUSY");
}

static void
class_init (gpointer klass, gpointer data)
{
  static const gchar *const quantizers[] = { "qpi", "qpp", "qpb" };

  G_OBJECT_CLASS (klass)->set_property = set_property;
  GST_VIDEO_ENCODER_CLASS (klass)->open = open_encoder;
  g_object_class_install_property (klass, PROP_RATE_CONTROL,
      g_param_spec_string ("rate-control", NULL, NULL, NULL, G_PARAM_WRITABLE));
  for (guint i = 0; i < G_N_ELEMENTS (quantizers); i++)
    g_object_class_install_property (klass, PROP_QPI + i,
        g_param_spec_uint (quantizers[i], NULL, NULL, 0, 51, 26, G_PARAM_WRITABLE));
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  /* A plugin cannot load another while it is being loaded, so x264's must be loaded before. */
  const GType x264enc = g_type_from_name ("GstX264Enc");
  GTypeQuery parent;

  if (!x264enc)
    return FALSE;
  g_type_query (x264enc, &parent);
  return gst_element_register (plugin, "vah264enc", GST_RANK_NONE,
      g_type_register_static_simple (parent.type, "TestHardwareEncoder", parent.class_size,
          class_init, parent.instance_size, NULL, 0));
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, hardwareencoder,
    "Plays a hardware encoder", plugin_init, "1", "LGPL", PACKAGE, "Unknown package origin")
