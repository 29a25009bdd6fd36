/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Installs the properties that several elements share. A property has a gtk-doc comment only if
 * there is more to say than its blurb does. The source region is the input after cropping.
 */
#include "properties.h"

#include <float.h>

#include "interop/backend.h"

#define ELEMENT_PROPERTY_ID(member) VKF_PROPERTY_ID (VkfElementProperties, member)
#define CROP_PROPERTY_ID(member) VKF_PROPERTY_ID (VkfFilterProperties, crop.member)

/* Without G_PARAM_CONSTRUCT, a property starts as zero, and VkfElementProperties.was_set shows
 * whether the user has set it. */
#define WITHOUT_CONSTRUCT(flags) ((flags) & ~G_PARAM_CONSTRUCT)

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

/* ---- GstVkfElement ---- */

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
  { VKF_TENSOR_LAYOUT_AUTO, "The input's layout if it is known, otherwise nchw", "auto" },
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
install_channel_values (
    GObjectClass *klass, guint id, const gchar *name, const gchar *nick, const gchar *blurb)
{
  /* With a NULL element_spec, the array accepts integers as well as doubles. */
  g_object_class_install_property (klass, id,
      gst_param_spec_array (name, nick, blurb, NULL, WITHOUT_CONSTRUCT (VKF_PARAM_FLAGS)));
}

static void
install_tensor_properties (GObjectClass *klass)
{
  GType layout_type = vkf_enum_type ("GstVkfTensorLayout", tensor_layouts);

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (tensor_type),
      g_param_spec_enum ("tensor-type", "Tensor type",
          "Type of an output tensor, where downstream's caps leave it open. NNStreamer's default "
          "build aborts on float16, so give it float32",
          vkf_enum_type ("GstVkfTensorType", tensor_types), VKF_TENSOR_TYPE_AUTO, VKF_PARAM_FLAGS));

  /* Tensor caps do not state the layout, so each pad needs a property for it. */
  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (tensor_layout),
      g_param_spec_enum ("tensor-layout", "Tensor layout",
          "Layout of an output tensor; auto is nchw from video, else the input's", layout_type,
          VKF_TENSOR_LAYOUT_AUTO, VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (input_layout),
      g_param_spec_enum ("input-layout", "Input layout",
          "Layout of an input tensor; auto is nchw, or on vkttamerge what vktta used", layout_type,
          VKF_TENSOR_LAYOUT_AUTO, VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (values.channel_order),
      g_param_spec_enum ("channel-order", "Channel order",
          "Order of a tensor's colour channels, when converting from or to video",
          vkf_enum_type ("GstVkfChannelOrder", channel_orders), VKF_CHANNEL_ORDER_AUTO,
          VKF_PARAM_FLAGS));

  install_channel_values (klass, ELEMENT_PROPERTY_ID (values.mean), "mean", "Mean",
      "A tensor stores (value - mean) / std, for video values from 0 to 1. One number, or one for "
      "each colour in the tensor's order, such as \"<0.485,0.456,0.406>\"; empty is 0");

  install_channel_values (klass, ELEMENT_PROPERTY_ID (values.std), "std", "Standard deviation",
      "What a tensor's values are divided by after subtracting mean. One number, or one for each "
      "colour in the tensor's order, such as \"<0.229,0.224,0.225>\"; empty is 1");

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (values.quant_scale),
      g_param_spec_double ("quant-scale", "Quantization scale",
          "On both pads, an integer tensor element q represents (q - quant-offset) * quant-scale; "
          "with 0, the type's full range represents 0 to 1",
          0, FLT_MAX, 0, WITHOUT_CONSTRUCT (VKF_PARAM_CONTROLLABLE)));

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (values.quant_offset),
      g_param_spec_int ("quant-offset", "Quantization offset",
          "Zero point of quantised tensors; used if quant-scale is set", G_MININT, G_MAXINT, 0,
          WITHOUT_CONSTRUCT (VKF_PARAM_CONTROLLABLE)));
}

static const GFlagsValue memory_flags[] = {
  { VKF_MEMORY_CUDA, "memory:CUDAMemory", "cuda" },
  { VKF_MEMORY_GL, "memory:GLMemory", "gl" },
  { VKF_MEMORY_DMABUF, "memory:DMABuf", "dmabuf" },
  { VKF_MEMORY_VULKAN, "memory:VulkanImage", "vulkan" },
  { 0 },
};

static void
install_device_properties (GObjectClass *klass)
{
  GType memory_type = g_flags_register_static ("GstVkfExternalMemory", memory_flags);
  const GParamFlags mutable_in_ready =
      (VKF_PARAM_FLAGS & ~GST_PARAM_MUTABLE_PLAYING) | GST_PARAM_MUTABLE_READY;

  gst_type_mark_as_plugin_api (memory_type, 0);

  /**
   * GstVkfElement:device-index:
   *
   * The index of the device in the order of vkEnumeratePhysicalDevices (). -1 chooses the GPU of a
   * CUDA, OpenGL or Vulkan peer, and otherwise the fastest type of device that has the required
   * features.
   */
  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (device_index),
      g_param_spec_int ("device-index", "Device index",
          "Index of the Vulkan device; -1 prefers the GPU of a CUDA, OpenGL or Vulkan peer, then "
          "discrete, integrated and software devices",
          -1, G_MAXINT, -1, mutable_in_ready));

  /**
   * GstVkfElement:external-memory:
   *
   * The types of GPU memory that both pads accept besides system memory, if they are compiled in.
   */
  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (external_memory),
      g_param_spec_flags ("external-memory", "External memory",
          "Types of GPU memory to negotiate with peers (0 = system memory only)", memory_type,
          VKF_MEMORY_CUDA | VKF_MEMORY_GL | VKF_MEMORY_VULKAN, mutable_in_ready));

  g_object_class_install_property (klass, VKF_PROP_DEVICE_NAME,
      g_param_spec_string ("device-name", "Device name",
          "The Vulkan device in use, from the READY state on", NULL,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static const GEnumValue color_conversions[] = {
  { VKF_CONVERT_AUTO, "When the caps differ, except between similar SDR colour spaces", "auto" },
  { VKF_CONVERT_ALWAYS, "Whenever the caps differ; tensors count as sRGB", "always" },
  { VKF_CONVERT_NEVER, "Convert only the matrix and the range", "never" },
  { 0 },
};

static const GEnumValue tone_mappings[] = {
  { VKF_TONE_BT2390, "BT.2390: only highlights are compressed", "bt2390" },
  { VKF_TONE_HABLE, "Hable's filmic curve", "hable" },
  { VKF_TONE_REINHARD, "Reinhard's curve with a white point", "reinhard" },
  { VKF_TONE_CLIP, "Clip values above the output's peak", "clip" },
  { 0 },
};

static const GEnumValue dithers[] = {
  { VKF_DITHER_NONE, "No dithering", "none" },
  { VKF_DITHER_BAYER, "Ordered dithering with a Bayer matrix", "bayer" },
  { VKF_DITHER_BLUE_NOISE, "Ordered dithering with blue noise", "blue-noise" },
  { 0 },
};

static void
install_rendering_properties (GObjectClass *klass)
{
  /**
   * GstVkfElement:color-conversion:
   *
   * When the transfer function and primaries are converted. Matrix and range always are.
   */
  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (color_options.conversion),
      g_param_spec_enum ("color-conversion", "Colour conversion",
          "When transfer function and primaries are converted",
          vkf_enum_type ("GstVkfColorConversion", color_conversions), VKF_CONVERT_AUTO,
          VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (color_options.tone_mapping),
      g_param_spec_enum ("tone-mapping", "Tone mapping",
          "The curve that brings the source's peak down to the output's",
          vkf_enum_type ("GstVkfToneMapping", tone_mappings), VKF_TONE_BT2390, VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (color_options.source_peak),
      g_param_spec_double ("source-peak", "Source peak",
          "Peak luminance of HDR input in cd/m2; 0 uses its MaxCLL, or its mastering display's "
          "peak, or else 1000",
          0, VKF_PQ_PEAK, 0, VKF_PARAM_CONTROLLABLE));

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (color_options.dither),
      g_param_spec_enum ("dither", "Dither", "Dithering of integer output, to reduce banding",
          vkf_enum_type ("GstVkfDither", dithers), VKF_DITHER_NONE, VKF_PARAM_FLAGS));
}

void
vkf_install_element_properties (GObjectClass *klass)
{
  install_device_properties (klass);

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (n_threads),
      g_param_spec_uint ("n-threads", "Threads",
          "Threads that copy input which the GPU cannot read in place, up to 16 (0 = automatic)", 0,
          G_MAXUINT, 0, VKF_PARAM_FLAGS));
  install_tensor_properties (klass);
  install_rendering_properties (klass);
}

/* ---- Image filters ---- */

void
vkf_install_pixels (GObjectClass *klass, guint id, const gchar *name, const gchar *nick,
    const gchar *blurb, gint min, gint initial)
{
  g_object_class_install_property (klass, id,
      g_param_spec_int (name, nick, blurb, min, G_MAXINT, initial, VKF_PARAM_CONTROLLABLE));
}

void
vkf_install_crop_properties (GObjectClass *klass)
{
  vkf_install_pixels (klass, CROP_PROPERTY_ID (origin[VKF_X]), "crop-x", "Crop x",
      "First column of the source region, counted inside any crop meta", 0, 0);

  vkf_install_pixels (klass, CROP_PROPERTY_ID (origin[VKF_Y]), "crop-y", "Crop y",
      "First row of the source region, counted inside any crop meta", 0, 0);

  vkf_install_pixels (klass, CROP_PROPERTY_ID (size[VKF_X]), "crop-width", "Crop width",
      "Width of the source region, clipped to the frame (0 = to the right edge)", 0, 0);

  vkf_install_pixels (klass, CROP_PROPERTY_ID (size[VKF_Y]), "crop-height", "Crop height",
      "Height of the source region, clipped to the frame (0 = to the bottom edge)", 0, 0);
}

void
vkf_install_image_filter_properties (GObjectClass *klass)
{
  static const GEnumValue modes[] = {
    { VKF_DEINTERLACE_AUTO, "Deinterlace if the output is progressive or a tensor", "auto" },
    { VKF_DEINTERLACE_NEVER, "Treat an interlaced frame as progressive", "never" },
    { 0 },
  };

  vkf_install_crop_properties (klass);

  /**
   * GstVkfImageFilter:deinterlace:
   *
   * Whether interlaced video is deinterlaced if the output is progressive video or a tensor. The
   * method is motion-adaptive, and adds one frame of latency.
   */
  g_object_class_install_property (klass, VKF_PROPERTY_ID (VkfFilterProperties, deinterlace),
      g_param_spec_enum ("deinterlace", "Deinterlace",
          "Whether interlaced video is deinterlaced where the output is progressive or a tensor",
          vkf_enum_type ("GstVkfDeinterlace", modes), VKF_DEINTERLACE_AUTO, VKF_PARAM_FLAGS));
}

void
vkf_install_direction_property (GObjectClass *klass)
{
  /* g_object_class_override_property () would inherit the interface's default of identity. */
  /**
   * GstVkScale:video-direction:
   *
   * How the picture is rotated or flipped. auto follows the image-orientation tag, unless another
   * element in the pipeline rotates the picture. If this element follows the tag, or has a fixed
   * direction other than identity, downstream gets the tag as rotate-0.
   */
  g_object_class_install_property (klass, VKF_PROPERTY_ID (VkfFilterProperties, direction),
      g_param_spec_enum ("video-direction", "Video direction",
          "Rotation and flipping; auto follows the image-orientation tag",
          GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_AUTO, VKF_PARAM_CONTROLLABLE));
}

void
vkf_install_border_properties (GObjectClass *klass, guint id, guint32 default_color)
{
  g_object_class_install_property (klass, id + (guint) offsetof (VkfBorder, color),
      g_param_spec_uint ("border-color", "Border colour",
          "Colour of bars and constant borders as 0xAARRGGBB, converted and normalised like any "
          "pixel",
          0, G_MAXUINT32, default_color, VKF_PARAM_CONTROLLABLE));

  install_channel_values (klass, id + (guint) offsetof (VkfBorder, value), "border-value",
      "Border value",
      "Overrides border-color with raw sample values of the output format: one for all channels, "
      "or one per channel in the order R,G,B,A, Y,U,V,A or that of the tensor");

  g_object_class_install_property (klass, ELEMENT_PROPERTY_ID (color_options.flattens_alpha),
      g_param_spec_boolean ("flatten-alpha", "Flatten alpha",
          "Composite the picture over border-color, which makes it opaque", FALSE,
          VKF_PARAM_FLAGS));
}

/* ---- Scaling ---- */

static const GEnumValue methods[] = {
  { VKF_METHOD_NEAREST, "Nearest neighbour", "nearest-neighbour" },
  { VKF_METHOD_BILINEAR, "Bilinear, always two taps: fast, but aliases when shrinking",
      "bilinear" },
  { VKF_METHOD_4_TAP, "Lanczos-2, always four taps", "4-tap" },
  { VKF_METHOD_LANCZOS, "Lanczos, antialiased", "lanczos" },
  { VKF_METHOD_BILINEAR2, "Bilinear, antialiased", "bilinear2" },
  { VKF_METHOD_SINC, "Sinc without a window, antialiased", "sinc" },
  { VKF_METHOD_HERMITE, "Hermite cubic (B=0, C=0), antialiased", "hermite" },
  { VKF_METHOD_SPLINE, "Cubic B-spline (B=1, C=0), antialiased", "spline" },
  { VKF_METHOD_CATROM, "Catmull-Rom cubic (B=0, C=1/2), antialiased", "catrom" },
  { VKF_METHOD_MITCHELL, "Mitchell cubic (B=1/3, C=1/3), antialiased", "mitchell" },
  { VKF_METHOD_AREA, "The mean of what each output pixel covers", "area" },
  { VKF_METHOD_AUTO, "bilinear2 along an axis where video output shrinks, otherwise bilinear",
      "auto" },
  { 0 },
};

GType
vkf_scale_method_get_type (void)
{
  return vkf_enum_type ("GstVkfScaleMethod", methods);
}

static const GEnumValue edges[] = {
  { VKF_EDGE_RENORMALIZE, "Drop those samples, and renormalise the remaining weights",
      "renormalize" },
  { VKF_EDGE_REPLICATE, "The nearest pixel of the region", "replicate" },
  { VKF_EDGE_CONSTANT, "border-color or border-value", "constant" },
  { 0 },
};

static const GEnumValue anchors[] = {
  { VKF_ANCHOR_CENTER, "Bars on both sides", "center" },
  { VKF_ANCHOR_TOP_LEFT, "One bar, to the right or below", "top-left" },
  { 0 },
};

static const GEnumValue fits[] = {
  { VKF_FIT_AUTO, "contain if add-borders is true, otherwise fill", "auto" },
  { VKF_FIT_CONTAIN, "Letterbox the whole picture", "contain" },
  { VKF_FIT_COVER, "Crop the picture to the output's aspect ratio", "cover" },
  { VKF_FIT_FILL, "Stretch the whole picture", "fill" },
  { 0 },
};

void
vkf_install_filter_properties (GObjectClass *klass, guint id)
{
  /**
   * GstVkScale:method:
   *
   * The resampling filter. The values and nicks are those of videoscale, plus area and auto.
   */
  g_object_class_install_property (klass, id + (guint) offsetof (VkfScaling, filter.method),
      g_param_spec_enum ("method", "Method", "The scaling filter", vkf_scale_method_get_type (),
          VKF_METHOD_AUTO, VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, id + (guint) offsetof (VkfScaling, filter.edge),
      g_param_spec_enum ("border-mode", "Border mode",
          "What the filter samples outside the source region",
          vkf_enum_type ("GstVkfScaleBorderMode", edges), VKF_EDGE_RENORMALIZE, VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, id + (guint) offsetof (VkfScaling, filter.envelope),
      g_param_spec_double ("envelope", "Envelope", "Lobes on each side of lanczos and sinc", 1, 5,
          3, VKF_PARAM_CONTROLLABLE));

  /**
   * GstVkScale:premultiply:
   *
   * Weights colour by alpha while filtering video whose alpha is kept or flattened. The output has
   * straight alpha either way. Tensors are never premultiplied.
   */
  g_object_class_install_property (klass, id + (guint) offsetof (VkfScaling, premultiply),
      g_param_spec_boolean ("premultiply", "Premultiply",
          "Weight colour by alpha while filtering, so that invisible pixels tint nothing", TRUE,
          VKF_PARAM_FLAGS));
}

void
vkf_install_fitting_properties (GObjectClass *klass, guint id)
{
  /**
   * GstVkScale:fit:
   *
   * How the picture is scaled if its aspect ratio differs from the output's. With auto,
   * #GstVkScale:add-borders chooses between letterboxing and stretching.
   */
  g_object_class_install_property (klass, id + (guint) offsetof (VkfFitting, fit),
      g_param_spec_enum ("fit", "Fit",
          "How to fit a picture whose aspect ratio differs from the output's",
          vkf_enum_type ("GstVkfFit", fits), VKF_FIT_AUTO, VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, id + (guint) offsetof (VkfFitting, add_borders),
      g_param_spec_boolean ("add-borders", "Add borders",
          "Add bars where the output has another display aspect ratio than the input", TRUE,
          VKF_PARAM_FLAGS));

  g_object_class_install_property (klass, id + (guint) offsetof (VkfFitting, anchor),
      g_param_spec_enum ("anchor", "Anchor", "Position of a letterboxed picture in the output",
          vkf_enum_type ("GstVkfAnchor", anchors), VKF_ANCHOR_CENTER, VKF_PARAM_FLAGS));
}

void
vkf_install_zoom_properties (GObjectClass *klass)
{
  /**
   * GstVkScale:zoom:
   *
   * The magnification. It divides the width and height of the viewport, which is the visible part
   * of the source region. It never changes the caps.
   */
  g_object_class_install_property (klass, VKF_PROPERTY_ID (VkfFilterProperties, zoom.factor),
      g_param_spec_double ("zoom", "Zoom",
          "Magnification: divides the width and height of the visible part of the picture", 1, 1000,
          1, VKF_PARAM_CONTROLLABLE));

  /**
   * GstVkScale:pan-x:
   *
   * The viewport's position in the rotated source region, from 0 (left) to 1 (right).
   */
  g_object_class_install_property (klass, VKF_PROPERTY_ID (VkfFilterProperties, zoom.pan[VKF_X]),
      g_param_spec_double ("pan-x", "Pan x",
          "Position of the zoomed viewport, from the left edge to the right", 0, 1, 0.5,
          VKF_PARAM_CONTROLLABLE));

  /**
   * GstVkScale:pan-y:
   *
   * The viewport's position in the rotated source region, from 0 (top) to 1 (bottom).
   */
  g_object_class_install_property (klass, VKF_PROPERTY_ID (VkfFilterProperties, zoom.pan[VKF_Y]),
      g_param_spec_double ("pan-y", "Pan y",
          "Position of the zoomed viewport, from the top edge to the bottom", 0, 1, 0.5,
          VKF_PARAM_CONTROLLABLE));
}
