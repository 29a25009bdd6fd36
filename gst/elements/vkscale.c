/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vkscale: resizes, converts and letterboxes.
 */

/**
 * SECTION:element-vkscale
 * @title: vkscale
 *
 * Resizes, converts and letterboxes video and tensors on a GPU. Downstream's caps choose the size
 * and the format. Where they ask for what comes in, buffers pass through untouched.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 videotestsrc ! vkscale method=lanczos ! video/x-raw,width=1280,height=720 ! \
 *     autovideosink
 * ]|
 */

#include "elements.h"
#include "filter-class.h"
#include "plan/scale.h"

typedef struct {
  VkfFilterSettings filter;
  VkfBorder border;
  VkfScaling scaling;
  gboolean add_borders;
  VkfAnchor anchor;
} Settings;

#define SETTING(member) VKF_SETTING (Settings, member)

typedef struct {
  GstVkfImageFilter parent;
  Settings settings;
} GstVkScale;

typedef GstVkfImageFilterClass GstVkScaleClass;

G_DEFINE_TYPE (GstVkScale, gst_vk_scale, GST_TYPE_VKF_IMAGE_FILTER)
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

GType
vkf_scale_method_get_type (void)
{
  return vkf_enum_type ("GstVkfScaleMethod", methods);
}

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
get_shape (gconstpointer settings, VkfSetup *setup, const VkfOffer *offer,
    const VkfFrameInfo *current, VkfShape *shape, GError **error)
{
  static const gint any_size[] = { 0, 0 };
  const VkfPictureSize in = shape->picture;
  const gint *had = setup->buffer.format.subsampling, *gets = offer->format->subsampling;

  /* Encoders and muxers cannot follow a pixel aspect ratio that changes with an animated crop. */
  if (current) {
    shape->picture =
        (VkfPictureSize){ { current->size[VKF_X], current->size[VKF_Y] }, current->pixel_aspect };
    setup->fills_output = FALSE;
    if (vkf_size_can_stay (&shape->picture, offer->allowed))
      return TRUE;
  }

  /* A subsampled picture that needs no scaling keeps its size, even if that is odd. */
  setup->fills_output = vkf_size_fixate (&in, offer->allowed, any_size, &shape->picture);
  if (!vkf_size_is_equal (in.size, shape->picture.size) || gets[VKF_X] > had[VKF_X] ||
      gets[VKF_Y] > had[VKF_Y])
    setup->fills_output = vkf_size_fixate (&in, offer->allowed, gets, &shape->picture);
  return vkf_check_size (shape->picture.size[VKF_X], shape->picture.size[VKF_Y], error);
}

static gboolean
locate (gconstpointer data, const VkfSetup *setup, const VkfPictureSize *out,
    const VkfFormat *format, VkfGeometry *geometry)
{
  const Settings *settings = data;
  const VkfPictureSize in = { { setup->region.size[VKF_X], setup->region.size[VKF_Y] },
    setup->buffer.pixel_aspect };

  *geometry = (VkfGeometry){ setup->region, { { 0, 0 }, { out->size[VKF_X], out->size[VKF_Y] } } };
  if (settings->add_borders && !setup->fills_output)
    geometry->dst = vkf_letterbox (&in, out, format->subsampling, settings->anchor);
  return vkf_rect_is_equal (geometry->src, geometry->dst);
}

static GPtrArray *
plan (GstVkfImageFilter *base, const VkfPictures *pictures, GError **error)
{
  const Settings *settings = &((GstVkScale *) base)->settings;

  return vkf_plan_scale (
      pictures, &base->setup.geometry, &settings->scaling, &settings->border, error);
}

static void
install_properties (GObjectClass *klass)
{
  vkf_install_border_properties (klass, SETTING (border));

  /**
   * GstVkScale:method:
   *
   * The filter that scales. Its numbers and nicks are those of videoscale, with area added.
   */
  g_object_class_install_property (klass, SETTING (scaling.filter.method),
      g_param_spec_enum ("method", "Method", "The filter that scales", vkf_scale_method_get_type (),
          VKF_METHOD_BILINEAR, VKF_PARAM_FLAGS));

  /**
   * GstVkScale:sampling:
   *
   * How the output's pixels lie over the input's. Match it to what a model was trained with.
   */
  g_object_class_install_property (klass, SETTING (scaling.filter.sampling),
      g_param_spec_enum ("sampling", "Sampling", "How the output's pixels lie over the input's",
          vkf_enum_type ("GstVkfSampling", samplings), VKF_SAMPLING_CENTER, VKF_PARAM_FLAGS));

  /**
   * GstVkScale:border-mode:
   *
   * What taps outside the source region see.
   */
  g_object_class_install_property (klass, SETTING (scaling.filter.edge),
      g_param_spec_enum ("border-mode", "Border mode", "What taps outside the source region see",
          vkf_enum_type ("GstVkfScaleBorderMode", edges), VKF_EDGE_RENORMALIZE, VKF_PARAM_FLAGS));

  /**
   * GstVkScale:envelope:
   *
   * The lobes on each side of lanczos and sinc. Other methods ignore it.
   */
  g_object_class_install_property (klass, SETTING (scaling.filter.envelope),
      g_param_spec_double ("envelope", "Envelope", "Lobes on each side of lanczos and sinc", 1, 5,
          3, VKF_PARAM_CONTROLLABLE));

  /**
   * GstVkScale:rounding:
   *
   * How results become integers. Floats are always rounded to the nearest.
   */
  g_object_class_install_property (klass, SETTING (scaling.rounding),
      g_param_spec_enum ("rounding", "Rounding", "How results become integers",
          vkf_enum_type ("GstVkfRounding", roundings), VKF_ROUNDING_NEAREST, VKF_PARAM_FLAGS));

  /**
   * GstVkScale:gamma-decode:
   *
   * Filter in linear light. It costs a float copy of the source region.
   */
  g_object_class_install_property (klass, SETTING (scaling.gamma_decode),
      g_param_spec_boolean ("gamma-decode", "Gamma decode",
          "Filter in linear light, by the transfer function of the caps", FALSE, VKF_PARAM_FLAGS));

  /**
   * GstVkScale:premultiply:
   *
   * Weight colour by alpha while filtering. The output has straight alpha either way.
   */
  g_object_class_install_property (klass, SETTING (scaling.premultiply),
      g_param_spec_boolean ("premultiply", "Premultiply",
          "Weight colour by alpha while filtering, so that invisible pixels tint nothing", FALSE,
          VKF_PARAM_FLAGS));

  /**
   * GstVkScale:add-borders:
   *
   * Whether a picture of another shape than the output's gets bars, or is stretched.
   */
  g_object_class_install_property (klass, SETTING (add_borders),
      g_param_spec_boolean ("add-borders", "Add borders",
          "Add bars where the output has another display aspect ratio than the input", TRUE,
          VKF_PARAM_FLAGS));

  /**
   * GstVkScale:anchor:
   *
   * Where the picture lies between the bars.
   */
  g_object_class_install_property (klass, SETTING (anchor),
      g_param_spec_enum ("anchor", "Anchor", "Where the picture lies between the bars",
          vkf_enum_type ("GstVkfAnchor", anchors), VKF_ANCHOR_CENTER, VKF_PARAM_FLAGS));
}

static void
gst_vk_scale_class_init (GstVkScaleClass *klass)
{
  klass->rules = (VkfFilterRules){
    .keeps_stream = TRUE,
    .resamples = TRUE,
    .max_tensor_channels = VKF_MAX_COMPONENTS,
    .get_shape = get_shape,
    .locate = locate,
  };
  klass->plan = plan;
  vkf_filter_class_setup (klass, 1);
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan scaler", VKF_CLASS,
      "Resizes, converts and letterboxes video and tensors on a GPU", VKF_AUTHOR);
}

static void
gst_vk_scale_init (GstVkScale *self)
{
  vkf_image_filter_init_settings (&self->parent, &self->settings.filter, sizeof self->settings);
}
