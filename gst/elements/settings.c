/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads and writes settings as properties, and declares those that elements share.
 */
#include "settings.h"

#include <float.h>
#include <math.h>

/* These start as zeros anyway, and being set means something to vkttamerge. */
#define UNSET_AT_FIRST(flags) ((flags) & ~G_PARAM_CONSTRUCT)

void
vkf_numbers_from_array (VkfNumbers *numbers, const GValue *array)
{
  *numbers = (VkfNumbers){ .n = gst_value_array_get_size (array) };
  for (guint i = 0; i < MIN (numbers->n, G_N_ELEMENTS (numbers->values)); i++) {
    g_auto (GValue) number = G_VALUE_INIT;

    g_value_init (&number, G_TYPE_DOUBLE);
    numbers->values[i] = g_value_transform (gst_value_array_get_value (array, i), &number)
        ? g_value_get_double (&number)
        : NAN;
  }
}

void
vkf_numbers_to_array (const VkfNumbers *numbers, GValue *array)
{
  for (guint i = 0; i < MIN (numbers->n, G_N_ELEMENTS (numbers->values)); i++) {
    GValue number = G_VALUE_INIT;

    g_value_set_double (g_value_init (&number, G_TYPE_DOUBLE), numbers->values[i]);
    gst_value_array_append_and_take_value (array, &number);
  }
}

void
vkf_settings_set (VkfSettings *settings, guint id, const GValue *value)
{
  gpointer field = G_STRUCT_MEMBER_P (settings, id - 1);

  if (G_VALUE_HOLDS_INT (value))
    *(gint *) field = g_value_get_int (value);
  else if (G_VALUE_HOLDS_UINT (value))
    *(guint *) field = g_value_get_uint (value);
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    *(gboolean *) field = g_value_get_boolean (value);
  else if (G_VALUE_HOLDS_ENUM (value))
    *(gint *) field = g_value_get_enum (value);
  else if (G_VALUE_HOLDS_FLAGS (value))
    *(guint *) field = g_value_get_flags (value);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    *(gdouble *) field = g_value_get_double (value);
  else
    vkf_numbers_from_array (field, value);

  settings->has_quant_scale |= id == VKF_SETTING (values.quant_scale);
  settings->has_quant_offset |= id == VKF_SETTING (values.quant_offset);
}

void
vkf_settings_get (const VkfSettings *settings, guint id, GValue *value)
{
  gconstpointer field = (const guint8 *) settings + id - 1;

  if (G_VALUE_HOLDS_INT (value))
    g_value_set_int (value, *(const gint *) field);
  else if (G_VALUE_HOLDS_UINT (value))
    g_value_set_uint (value, *(const guint *) field);
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    g_value_set_boolean (value, *(const gboolean *) field);
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, *(const gint *) field);
  else if (G_VALUE_HOLDS_FLAGS (value))
    g_value_set_flags (value, *(const guint *) field);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    g_value_set_double (value, *(const gdouble *) field);
  else
    vkf_numbers_to_array (field, value);
}

/* GObject runs one class initialiser at a time, and only they call this. */
GType
vkf_enum_type (const gchar *name, const GEnumValue *values)
{
  GType type = g_type_from_name (name);

  if (!type) {
    type = g_enum_register_static (name, values);
    gst_type_mark_as_plugin_api (type, 0);
  }
  return type;
}

static const GEnumValue tensor_types[] = {
  { VKF_TENSOR_TYPE_AUTO, "float16 from video, else the input's", "auto" },
  { VKF_TENSOR_TYPE_UINT8, "Unsigned 8-bit integers", "uint8" },
  { VKF_TENSOR_TYPE_INT8, "Signed 8-bit integers", "int8" },
  { VKF_TENSOR_TYPE_INT16, "Signed 16-bit integers", "int16" },
  { VKF_TENSOR_TYPE_FLOAT16, "16-bit floats", "float16" },
  { VKF_TENSOR_TYPE_FLOAT32, "32-bit floats", "float32" },
  { 0 },
};

static const GEnumValue tensor_layouts[] = {
  { VKF_TENSOR_LAYOUT_AUTO, "What is known of the input, else nchw", "auto" },
  { VKF_TENSOR_LAYOUT_NCHW, "A plane for each channel: dimensions=W:H:C:N", "nchw" },
  { VKF_TENSOR_LAYOUT_NHWC, "Channels interleaved: dimensions=C:W:H:N", "nhwc" },
  { 0 },
};

static const GEnumValue channel_orders[] = {
  { VKF_CHANNEL_ORDER_AUTO, "rgb; on vkttamerge, what vktta used", "auto" },
  { VKF_CHANNEL_ORDER_RGB, "Red, green, blue", "rgb" },
  { VKF_CHANNEL_ORDER_BGR, "Blue, green, red", "bgr" },
  { 0 },
};

static void
install_numbers (
    GObjectClass *klass, guint id, const gchar *name, const gchar *nick, const gchar *blurb)
{
  /* Without an element type, integers are taken as well as doubles. */
  g_object_class_install_property (
      klass, id, gst_param_spec_array (name, nick, blurb, NULL, UNSET_AT_FIRST (VKF_PARAM_FLAGS)));
}

static void
install_tensor_settings (GObjectClass *klass)
{
  GType layout_type = vkf_enum_type ("GstVkfTensorLayout", tensor_layouts);

  g_object_class_install_property (klass, VKF_SETTING (tensor_type),
      g_param_spec_enum ("tensor-type", "Tensor type",
          "Type of an output tensor, where downstream's caps leave it open",
          vkf_enum_type ("GstVkfTensorType", tensor_types), VKF_TENSOR_TYPE_AUTO, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (tensor_layout),
      g_param_spec_enum ("tensor-layout", "Tensor layout",
          "Layout of an output tensor; auto is nchw from video, else the input's", layout_type,
          VKF_TENSOR_LAYOUT_AUTO, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (input_layout),
      g_param_spec_enum ("input-layout", "Input layout",
          "Layout of an input tensor; auto is nchw, or on vkttamerge what vktta used", layout_type,
          VKF_TENSOR_LAYOUT_AUTO, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (values.channel_order),
      g_param_spec_enum ("channel-order", "Channel order",
          "Order of a tensor's colours where it meets video",
          vkf_enum_type ("GstVkfChannelOrder", channel_orders), VKF_CHANNEL_ORDER_AUTO,
          VKF_PARAM_FLAGS));
  install_numbers (klass, VKF_SETTING (values.mean), "mean", "Mean",
      "A tensor stores (value - mean) / std, video's values being 0 to 1. One number, or one for "
      "each colour in the tensor's order, such as \"<0.485,0.456,0.406>\"; empty is 0");
  install_numbers (klass, VKF_SETTING (values.std), "std", "Standard deviation",
      "What a tensor's values are divided by after subtracting mean. One number, or one for each "
      "colour in the tensor's order, such as \"<0.229,0.224,0.225>\"; empty is 1");
  g_object_class_install_property (klass, VKF_SETTING (values.quant_scale),
      g_param_spec_double ("quant-scale", "Quantization scale",
          "On both pads an integer tensor's q stands for (q - quant-offset) * quant-scale; "
          "0 lets the type's whole range stand for 0 to 1",
          0, FLT_MAX, 0, UNSET_AT_FIRST (VKF_PARAM_CONTROLLABLE)));
  g_object_class_install_property (klass, VKF_SETTING (values.quant_offset),
      g_param_spec_int ("quant-offset", "Quantization offset",
          "The integer that stands for 0, where quant-scale is set", G_MININT, G_MAXINT, 0,
          UNSET_AT_FIRST (VKF_PARAM_CONTROLLABLE)));
}

void
vkf_install_common_settings (GObjectClass *klass)
{
  g_object_class_install_property (klass, VKF_SETTING (device_index),
      g_param_spec_int ("device-index", "Device index",
          "The Vulkan device to use; -1 prefers discrete, then integrated, then software devices",
          -1, G_MAXINT, -1,
          (VKF_PARAM_FLAGS & ~GST_PARAM_MUTABLE_PLAYING) | GST_PARAM_MUTABLE_READY));
  g_object_class_install_property (klass, VKF_SETTING (n_threads),
      g_param_spec_uint ("n-threads", "Threads",
          "Threads that copy input which the GPU cannot read in place, up to 16; 0 chooses", 0,
          G_MAXUINT, 0, VKF_PARAM_FLAGS));
  install_tensor_settings (klass);
}

void
vkf_install_pixels (GObjectClass *klass, guint id, const gchar *name, const gchar *nick,
    const gchar *blurb, gint min, gint initial)
{
  g_object_class_install_property (klass, id,
      g_param_spec_int (name, nick, blurb, min, G_MAXINT, initial, VKF_PARAM_CONTROLLABLE));
}

void
vkf_install_crop_settings (GObjectClass *klass)
{
  vkf_install_pixels (klass, VKF_SETTING (crop.origin[VKF_X]), "crop-x", "Crop x",
      "First column of the source region, counted inside any crop meta", 0, 0);
  vkf_install_pixels (klass, VKF_SETTING (crop.origin[VKF_Y]), "crop-y", "Crop y",
      "First row of the source region, counted inside any crop meta", 0, 0);
  vkf_install_pixels (klass, VKF_SETTING (crop.size[VKF_X]), "crop-width", "Crop width",
      "Width of the source region; 0 reaches to the right edge", 0, 0);
  vkf_install_pixels (klass, VKF_SETTING (crop.size[VKF_Y]), "crop-height", "Crop height",
      "Height of the source region; 0 reaches to the bottom edge", 0, 0);
}

void
vkf_install_border_settings (GObjectClass *klass)
{
  g_object_class_install_property (klass, VKF_SETTING (border.color),
      g_param_spec_uint ("border-color", "Border colour",
          "Colour of bars and constant borders as 0xAARRGGBB, converted and normalised like any "
          "pixel",
          0, G_MAXUINT32, 0xff000000, VKF_PARAM_CONTROLLABLE));
  install_numbers (klass, VKF_SETTING (border.value), "border-value", "Border value",
      "Overrides border-color with numbers as the output stores them: one for all channels, or one "
      "each in R,G,B,A, Y,U,V,A or the tensor's order");
}
