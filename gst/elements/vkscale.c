/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vkscale: resizes, converts and letterboxes.
 */
#include "elements.h"
#include "transform.h"

typedef struct {
  GstVkfTransform parent;
  gboolean fills_output; /* fixation chose a size of the picture's own shape */
  VkfChain *chain;
} GstVkScale;

typedef GstVkfTransformClass GstVkScaleClass;

GType gst_vk_scale_get_type (void);
G_DEFINE_TYPE (GstVkScale, gst_vk_scale, VKF_TYPE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (vkscale, "vkscale", GST_RANK_NONE, gst_vk_scale_get_type ())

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
  { 0 },
};

static const GEnumValue samplings[] = {
  { VKF_SAMPLING_CENTER, "The edges of input and output meet", "center" },
  { VKF_SAMPLING_TOP_LEFT, "The first pixels' centres meet", "top-left" },
  { VKF_SAMPLING_ALIGN_CORNERS, "The first and the last pixels' centres meet", "align-corners" },
  { 0 },
};

static const GEnumValue edges[] = {
  { VKF_EDGE_RENORMALIZE, "Nothing: the other taps share their weight", "renormalize" },
  { VKF_EDGE_REPLICATE, "The nearest pixel of the region", "replicate" },
  { VKF_EDGE_CONSTANT, "border-color or border-value", "constant" },
  { 0 },
};

static const GEnumValue roundings[] = {
  { VKF_ROUNDING_NEAREST, "To the nearest, ties to even", "nearest" },
  { VKF_ROUNDING_TOWARD_ZERO, "Toward zero", "toward-zero" },
  { VKF_ROUNDING_UP, "Toward plus infinity", "up" },
  { 0 },
};

static const GEnumValue anchors[] = {
  { VKF_ANCHOR_CENTER, "Bars on both sides", "center" },
  { VKF_ANCHOR_TOP_LEFT, "One bar, to the right or below", "top-left" },
  { 0 },
};

static gboolean
get_shape (GstVkfTransform *base, const VkfFormat *format, const GstStructure *allowed,
    VkfShape *shape, GError **error)
{
  static const gint any_size[] = { 0, 0 };
  GstVkScale *self = (GstVkScale *) base;
  const VkfPictureSize in = shape->picture;
  const gint *subsampling = base->in.format.subsampling;

  /* A subsampled picture that needs no scaling keeps its size, even if that is odd. */
  self->fills_output = vkf_size_fixate (&in, allowed, any_size, &shape->picture);
  if (!vkf_size_is_equal (in.size, shape->picture.size) ||
      format->subsampling[VKF_X] > subsampling[VKF_X] ||
      format->subsampling[VKF_Y] > subsampling[VKF_Y])
    self->fills_output = vkf_size_fixate (&in, allowed, format->subsampling, &shape->picture);
  return vkf_check_size (shape->picture.size[VKF_X], shape->picture.size[VKF_Y], error);
}

static gboolean
place (GstVkfTransform *base)
{
  const VkfPictureSize in = { { base->region.size[VKF_X], base->region.size[VKF_Y] },
    base->in.pixel_aspect };
  const VkfPictureSize out = { { base->out.size[VKF_X], base->out.size[VKF_Y] },
    base->out.pixel_aspect };

  base->geometry = (VkfGeometry){ base->region, vkf_frame_info_rect (&base->out) };
  if (base->settings.scale.add_borders && !((GstVkScale *) base)->fills_output)
    base->geometry.dst =
        vkf_letterbox (&in, &out, base->out.format.subsampling, base->settings.scale.anchor);
  return vkf_rect_is_equal (base->geometry.src, base->geometry.dst);
}

static gboolean
plan (GstVkfTransform *base, GError **error)
{
  GstVkScale *self = (GstVkScale *) base;

  self->chain = vkf_chain_new (base->client,
      vkf_plan_scale (&base->in, &base->out, &base->geometry, base->framing.interlaced,
          &base->settings.scale.scaling, &base->settings.border, error),
      base->target);
  return self->chain != NULL;
}

static void
unplan (GstVkfTransform *base)
{
  g_clear_pointer (&((GstVkScale *) base)->chain, vkf_chain_free);
}

static gboolean
process (GstVkfTransform *base, guint index, GstBuffer **output, GError **error)
{
  return vkf_transform_run_chain (base, ((GstVkScale *) base)->chain, output, error);
}

static void
install_properties (GObjectClass *klass)
{
  vkf_install_crop_settings (klass);
  vkf_install_border_settings (klass);
  g_object_class_install_property (klass, VKF_SETTING (scale.scaling.filter.method),
      g_param_spec_enum ("method", "Method", "The filter that scales",
          vkf_enum_type ("GstVkfScaleMethod", methods), VKF_METHOD_BILINEAR, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (scale.scaling.filter.sampling),
      g_param_spec_enum ("sampling", "Sampling", "How the output's pixels lie over the input's",
          vkf_enum_type ("GstVkfSampling", samplings), VKF_SAMPLING_CENTER, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (scale.scaling.filter.edge),
      g_param_spec_enum ("border-mode", "Border mode", "What taps outside the source region see",
          vkf_enum_type ("GstVkfScaleBorderMode", edges), VKF_EDGE_RENORMALIZE, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (scale.scaling.filter.envelope),
      g_param_spec_double ("envelope", "Envelope", "Lobes on each side of lanczos and sinc", 1, 5,
          3, VKF_PARAM_CONTROLLABLE));
  g_object_class_install_property (klass, VKF_SETTING (scale.scaling.rounding),
      g_param_spec_enum ("rounding", "Rounding", "How results become integers",
          vkf_enum_type ("GstVkfRounding", roundings), VKF_ROUNDING_NEAREST, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (scale.scaling.gamma_decode),
      g_param_spec_boolean ("gamma-decode", "Gamma decode",
          "Filter in linear light, by the transfer function of the caps", FALSE, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (scale.scaling.premultiply),
      g_param_spec_boolean ("premultiply", "Premultiply",
          "Weight colour by alpha while filtering, so that invisible pixels tint nothing", FALSE,
          VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (scale.add_borders),
      g_param_spec_boolean ("add-borders", "Add borders",
          "Add bars where the output has another display aspect ratio than the input", TRUE,
          VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (scale.anchor),
      g_param_spec_enum ("anchor", "Anchor", "Where the picture lies between the bars",
          vkf_enum_type ("GstVkfAnchor", anchors), VKF_ANCHOR_CENTER, VKF_PARAM_FLAGS));
}

static void
gst_vk_scale_class_init (GstVkScaleClass *klass)
{
  vkf_transform_class_setup (klass, 1, 1);
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan scaler",
      "Filter/Converter/Video/Scaler/Colorspace/Hardware",
      "Resizes, converts and letterboxes video and tensors on a GPU", VKF_AUTHOR);

  klass->keeps_stream = TRUE;
  klass->get_shape = get_shape;
  klass->place = place;
  klass->plan = plan;
  klass->unplan = unplan;
  klass->process = process;
}

static void
gst_vk_scale_init (GstVkScale *self)
{
}
