/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The vkupscale element, which tiles a frame, runs an upscaling model and merges the results.
 */

/**
 * SECTION:element-vkupscale
 * @title: vkupscale
 * @see_also: vknetwork
 *
 * Enlarges video with a model such as Real-ESRGAN, and scales the result to the size in the
 * downstream caps. Frames that need too much GPU memory are processed in tiles. All intermediate
 * images are in floating point.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 filesrc location=in.mp4 ! decodebin ! \
 *     vkupscale model=realesr-animevideov3-x4.param ! x264enc ! mp4mux ! filesink location=out.mp4
 * ]|
 */

#include "base/fitting.h"
#include "base/inference-filter.h"
#include "elements.h"
#include "error.h"
#include "infer/upscaler.h"
#include "memory/allocator.h"

/* The radius of the Lanczos filter. It equals the default of vkscale's envelope property. */
#define LANCZOS_LOBES 3

typedef struct {
  VkfInferenceProperties inference;
  VkfBorder border;
  VkfFitting fitting;
  VkfMethod method;
  gboolean tta;
  gint tile_size, padding;
} Properties;

#define PROPERTY_ID(member) VKF_PROPERTY_ID (Properties, member)

typedef struct {
  GstVkfInferenceFilter parent;
  Properties props;
  VkfUpscaler *upscaler;
} GstVkUpscale;

typedef GstVkfInferenceFilterClass GstVkUpscaleClass;

GType gst_vk_upscale_get_type (void);
G_DEFINE_TYPE_WITH_CODE (GstVkUpscale, gst_vk_upscale, GST_TYPE_VKF_INFERENCE_FILTER,
    G_IMPLEMENT_INTERFACE (GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE (vkupscale, "vkupscale", GST_RANK_NONE, gst_vk_upscale_get_type ())

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vk_upscale_parent_class)

static gboolean
check_model (const VkfModel *model, GError **error)
{
  return model->kind == VKF_MODEL_PICTURE || vkf_refuse_format (error, "%s", model->why_no_picture);
}

/* If the class had no map_extent (), caps queries would offer downstream's size to upstream first.
 * Upstream could then produce the output size, which would leave nothing to enlarge. */
static void
allow_any_extent (gconstpointer data, gboolean upstream, gint axis, VkfRange *range)
{
  *range = (VkfRange){ 1, G_MAXINT };
}

static gboolean
get_shape (
    GstVkfImageFilter *base, const VkfCandidate *candidate, VkfOutputShape *shape, GError **error)
{
  const Properties *props = &((GstVkUpscale *) base)->props;

  return vkf_fitting_get_shape (
      &props->fitting, base, props->inference.model.scale, FALSE, candidate, shape, error);
}

static gboolean
locate (GstVkfImageFilter *base, const VkfPictureSize *out, const VkfFormat *format,
    VkfGeometry *geometry)
{
  const Properties *props = &((GstVkUpscale *) base)->props;
  const VkfZoom centered = { 1, { 0.5, 0.5 } };

  *geometry = vkf_fitting_get_geometry (&props->fitting, &base->config, &centered, out, format);
  return FALSE;
}

static gboolean
prepare (GstVkfInferenceFilter *base, VkfInferenceParams *params, GError **error)
{
  GstVkUpscale *self = (GstVkUpscale *) base;
  const Properties *props = &self->props;
  const VkfUpscaleOptions options = {
    .geometry = GST_VKF_IMAGE_FILTER (self)->config.geometry,
    .filter = { .method = props->method, .envelope = LANCZOS_LOBES },
    .border = props->border,
    .tta = props->tta,
    .tile_size = props->tile_size,
    .padding = props->padding,
  };

  if (!self->upscaler)
    self->upscaler = vkf_upscaler_new (GST_VKF_ELEMENT (self)->context);
  return vkf_upscaler_prepare (self->upscaler, params, &options, error);
}

static void
encode (GstVkfInferenceFilter *base, VkfJob *job, const VkfView *src, guint tensor,
    GstBuffer *output, VkfMirroredBuffer *non_finite_flag)
{
  vkf_upscaler_encode (((GstVkUpscale *) base)->upscaler, job, src,
      vkf_buffer_get_mirrored (output, 0), non_finite_flag);
}

static gboolean
stop (GstBaseTransform *base)
{
  gboolean has_stopped = PARENT_CLASS->stop (base);

  g_clear_pointer (&((GstVkUpscale *) base)->upscaler, vkf_upscaler_free);
  return has_stopped;
}

static void
install_properties (GObjectClass *klass)
{
  vkf_element_class_use_properties (klass);
  vkf_install_border_properties (klass, PROPERTY_ID (border), VKF_OPAQUE_BLACK);
  vkf_install_fitting_properties (klass, PROPERTY_ID (fitting));
  vkf_install_direction_property (klass);

  /**
   * GstVkUpscale:tta:
   *
   * Whether to average the model's results for all eight orientations. This takes 8 times as long.
   */
  g_object_class_install_property (klass, PROPERTY_ID (tta),
      g_param_spec_boolean ("tta", "Test-time augmentation",
          "Average the model's results for all eight orientations", FALSE, VKF_PARAM_FLAGS));

  /**
   * GstVkUpscale:tile-size:
   *
   * The width and height of a tile, without padding. With 0, a frame is processed in one piece if
   * GPU memory allows, and otherwise in the largest tiles that fit.
   */
  vkf_install_pixels (klass, PROPERTY_ID (tile_size), "tile-size", "Tile size",
      "Side of a tile without its padding; 0 chooses by the device's memory", 0, 0);

  /**
   * GstVkUpscale:padding:
   *
   * The pixels of context that are added on each side of a tile or an untiled frame. Beyond the
   * picture's edge, the picture is reflected.
   */
  vkf_install_pixels (klass, PROPERTY_ID (padding), "padding", "Padding",
      "Pixels of context on each side of a tile or a whole frame, reflected past the edge", 0, 10);

  /**
   * GstVkUpscale:method:
   *
   * The filter that scales the model's result to the output size. It also resamples chroma before
   * and after the model.
   */
  g_object_class_install_property (klass, PROPERTY_ID (method),
      g_param_spec_enum ("method", "Method",
          "The filter that scales the model's result to the output size, and resamples chroma",
          vkf_scale_method_get_type (), VKF_METHOD_LANCZOS, VKF_PARAM_FLAGS));
}

static void
gst_vk_upscale_class_init (GstVkUpscaleClass *klass)
{
  klass->parent.map_extent = allow_any_extent;
  klass->parent.get_shape = get_shape;
  klass->parent.locate = locate;
  klass->prepare = prepare;
  klass->encode = encode;
  vkf_image_filter_class_add_pads (&klass->parent);
  GST_BASE_TRANSFORM_CLASS (klass)->stop = stop;
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan neural upscaler",
      VKF_CLASS, "Enlarges video with a model such as Real-ESRGAN on a GPU", VKF_AUTHOR);
}

static void
gst_vk_upscale_init (GstVkUpscale *self)
{
  vkf_inference_filter_init_properties (
      &self->parent, &self->props.inference, sizeof self->props, check_model);
}
