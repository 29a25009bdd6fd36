/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The vkscale element, which resizes, converts, rotates, zooms and letterboxes.
 */

/**
 * SECTION:element-vkscale
 * @title: vkscale
 *
 * Resizes, converts, rotates, zooms and letterboxes video and tensors on a GPU. The downstream caps
 * choose the size and the format. If nothing has to change, buffers pass through untouched.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 videotestsrc ! vkscale method=lanczos ! video/x-raw,width=1280,height=720 ! \
 *     autovideosink
 * ]|
 */

#include "base/fitting.h"
#include "elements.h"
#include "plan/scale.h"
#include "render/kernel-selection.h"

typedef struct {
  VkfFilterProperties filter;
  VkfBorder border;
  VkfScaling scaling;
  VkfFitting fitting;
} Properties;

#define PROPERTY_ID(member) VKF_PROPERTY_ID (Properties, member)

typedef struct {
  GstVkfImageFilter parent;
  Properties props;
} GstVkScale;

typedef GstVkfImageFilterClass GstVkScaleClass;

GType gst_vk_scale_get_type (void);
G_DEFINE_TYPE_WITH_CODE (GstVkScale, gst_vk_scale, GST_TYPE_VKF_IMAGE_FILTER,
    G_IMPLEMENT_INTERFACE (GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE (vkscale, "vkscale", GST_RANK_NONE, gst_vk_scale_get_type ())

static const GEnumValue samplings[] = {
  { VKF_SAMPLING_CENTER, "Align the outer edges of input and output", "center" },
  { VKF_SAMPLING_TOP_LEFT, "Align the centres of the first pixels", "top-left" },
  { VKF_SAMPLING_ALIGN_CORNERS, "Align the centres of the first and of the last pixels",
      "align-corners" },
  { 0 },
};

static const GEnumValue roundings[] = {
  { VKF_ROUNDING_NEAREST, "To the nearest, ties to even", "nearest" },
  { VKF_ROUNDING_TOWARD_ZERO, "Toward zero", "toward-zero" },
  { VKF_ROUNDING_UP, "Toward plus infinity", "up" },
  { 0 },
};

static gboolean
get_shape (
    GstVkfImageFilter *base, const VkfCandidate *candidate, VkfOutputShape *shape, GError **error)
{
  const VkfConfig *config = &base->config;
  gboolean gains_subsampling = FALSE;

  for (gint d = VKF_X; d <= VKF_Y; d++)
    gains_subsampling |= candidate->format->subsampling[d] >
        config->buffer.format.subsampling[vkf_orientation_map_axis (config->orientation, d)];
  return vkf_fitting_get_shape (
      &((GstVkScale *) base)->props.fitting, base, 1, gains_subsampling, candidate, shape, error);
}

static gboolean
locate (GstVkfImageFilter *base, const VkfPictureSize *out, const VkfFormat *format,
    VkfGeometry *geometry)
{
  const Properties *props = &((GstVkScale *) base)->props;

  *geometry =
      vkf_fitting_get_geometry (&props->fitting, &base->config, &base->config.zoom, out, format);
  return vkf_rect_is_equal (geometry->src, geometry->dst) && vkf_geometry_is_scale_only (geometry);
}

static GPtrArray *
plan (GstVkfImageFilter *base, const VkfPictures *pictures, GError **error)
{
  const Properties *props = &((GstVkScale *) base)->props;
  const VkfConfig *config = &base->config;
  const VkfFrameInfo *out = &config->out;

  /* For an animated zoom, prefer to compute the filter weights on the GPU. If the filter has too
   * many taps for that, the CPU computes the weights again whenever the zoom changes. */
  if (config->has_animated_zoom) {
    const VkfGeometry unzoomed = vkf_fitting_get_geometry (&props->fitting, config, &(VkfZoom){ 1 },
        &(VkfPictureSize){ { out->size[VKF_X], out->size[VKF_Y] }, out->pixel_aspect },
        &out->format);
    g_autoptr (GPtrArray) passes =
        vkf_plan_zoom (pictures, &unzoomed, &props->scaling, &props->border, error);

    if (!passes || vkf_kernels_can_compute_weights (passes))
      return g_steal_pointer (&passes);
  }
  return vkf_plan_scale (pictures, &config->geometry, &props->scaling, &props->border, error);
}

static void
install_properties (GObjectClass *klass)
{
  vkf_element_class_use_properties (klass);
  vkf_install_border_properties (klass, PROPERTY_ID (border), VKF_OPAQUE_BLACK);
  vkf_install_filter_properties (klass, PROPERTY_ID (scaling));
  vkf_install_fitting_properties (klass, PROPERTY_ID (fitting));
  vkf_install_direction_property (klass);
  vkf_install_zoom_properties (klass);

  /**
   * GstVkScale:sampling:
   *
   * How output pixels are aligned with input pixels. Use the alignment that a model was trained on.
   */
  g_object_class_install_property (klass, PROPERTY_ID (scaling.filter.sampling),
      g_param_spec_enum ("sampling", "Sampling",
          "How output pixel coordinates map to input coordinates",
          vkf_enum_type ("GstVkfSampling", samplings), VKF_SAMPLING_CENTER, VKF_PARAM_FLAGS));

  /**
   * GstVkScale:rounding:
   *
   * How results are rounded for integer formats. Float formats always round to nearest.
   */
  g_object_class_install_property (klass, PROPERTY_ID (scaling.rounding),
      g_param_spec_enum ("rounding", "Rounding", "Rounding mode for integer output",
          vkf_enum_type ("GstVkfRounding", roundings), VKF_ROUNDING_NEAREST, VKF_PARAM_FLAGS));

  /**
   * GstVkScale:gamma-decode:
   *
   * Whether to filter in linear light. This needs an intermediate float copy of the cropped input.
   */
  g_object_class_install_property (klass, PROPERTY_ID (scaling.gamma_decode),
      g_param_spec_boolean ("gamma-decode", "Gamma decode",
          "Filter in linear light, by the transfer function of the caps", FALSE, VKF_PARAM_FLAGS));
}

static void
gst_vk_scale_class_init (GstVkScaleClass *klass)
{
  klass->resamples = TRUE;
  klass->writes_sdr_tensors = TRUE;
  klass->get_shape = get_shape;
  klass->locate = locate;
  klass->plan = plan;
  vkf_image_filter_class_add_pads (klass);
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan scaler", VKF_CLASS,
      "Resizes, converts, rotates and letterboxes video and tensors on a GPU", VKF_AUTHOR);
}

static void
gst_vk_scale_init (GstVkScale *self)
{
  vkf_image_filter_init_properties (&self->parent, &self->props.filter, sizeof self->props);
}
