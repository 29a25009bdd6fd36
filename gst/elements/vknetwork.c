/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The vknetwork element, which runs a neural network on each image. An image
 * may be a tile: a part of a frame that an upstream vktta has cut out.
 */

/**
 * SECTION:element-vknetwork
 * @title: vknetwork
 * @see_also: vkupscale, vktta
 *
 * Runs a model on each image of video or tensors. An upscaler or a denoiser gives a picture, a
 * segmenter or a depth model gives grey video, and any other model, such as a classifier, gives
 * tensors. It reads ONNX, ncnn and PyTorch models, and needs nothing but Vulkan to run them.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 videotestsrc ! vknetwork model=realesr-animevideov3-x4.param ! autovideosink
 * ]|
 */

#include "base/inference-filter.h"
#include "elements.h"
#include "infer/predictor.h"
#include "memory/allocator.h"
#include "meta/tile-meta.h"

typedef struct {
  GstVkfInferenceFilter parent;
  VkfInferenceProperties props;
  /* The first is for a model that makes a picture, and the second for any other. One is NULL. */
  VkfInference *inference;
  VkfPredictor *predictor;
  guint64 tile_sender, tile_frame; /* the vktta and the frame that the last tile came from */
} GstVkNetwork;

typedef GstVkfInferenceFilterClass GstVkNetworkClass;

GType gst_vk_network_get_type (void);
G_DEFINE_TYPE (GstVkNetwork, gst_vk_network, GST_TYPE_VKF_INFERENCE_FILTER)
GST_ELEMENT_REGISTER_DEFINE (vknetwork, "vknetwork", GST_RANK_NONE, gst_vk_network_get_type ())

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vk_network_parent_class)

/* Maps a range of widths or heights to the other pad (the sink pad if `upstream`). */
static void
map_extent (gconstpointer data, gboolean upstream, gint axis, VkfRange *range)
{
  const VkfInferenceProperties *props = data;
  const VkfRect *crop = &props->filter.crop;
  gint64 scale = props->model.scale, fixed = props->model.fixed_size[axis];

  /* If the model has a fixed input size, any input maps to any output size here, so that
   * negotiation reaches check_input_size (), which reports a wrong input size. */
  if (crop->origin[axis] > 0 || crop->size[axis] > 0 || (fixed > 0 ? !upstream : scale == 0))
    *range = (VkfRange){ 1, G_MAXINT };
  else if (fixed > 0)
    range->min = range->max = (gint) fixed;
  else if (upstream)
    *range = (VkfRange){ (gint) vkf_divide_up (range->min, scale),
      range->max == G_MAXINT ? G_MAXINT : (gint) (range->max / scale) };
  else
    *range = (VkfRange){ (gint) MIN (range->min * scale, G_MAXINT),
      (gint) MIN (range->max * scale, G_MAXINT) };
}

/* For a model with a fixed input size, only that size is offered upstream, so that a scaler there
 * produces it. If the query's `filter` excludes that size, any size is offered: an empty result
 * would end in a bare not-negotiated error, whereas check_input_size () names the right size. */
static GstCaps *
transform_caps (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstCaps *result = PARENT_CLASS->transform_caps (base, direction, caps, filter);
  g_autofree VkfInferenceProperties *props = NULL;
  g_autoptr (GstCaps) any_size = NULL;

  if (direction != GST_PAD_SRC || !filter || !gst_caps_is_empty (result))
    return result;
  props = vkf_property_store_copy (GST_VKF_ELEMENT (base)->store);
  any_size = gst_caps_make_writable (PARENT_CLASS->transform_caps (base, direction, caps, NULL));
  for (guint i = 0; i < gst_caps_get_size (any_size); i++)
    for (gint d = VKF_X; d <= VKF_Y; d++)
      if (props->model.fixed_size[d])
        gst_structure_remove_field (gst_caps_get_structure (any_size, i), vkf_extent_field (d));
  gst_caps_take (&result, gst_caps_intersect_full (filter, any_size, GST_CAPS_INTERSECT_FIRST));
  return result;
}

static gboolean
check_input_size (const VkfModelValue *model, const gint size[2], GError **error)
{
  gint wanted[2];

  for (gint d = VKF_X; d <= VKF_Y; d++)
    wanted[d] = model->fixed_size[d] ? model->fixed_size[d] : size[d];
  return vkf_size_is_equal (wanted, size) ||
      vkf_refuse_caps (error,
          "The model's input has a fixed size: it takes %dx%d, and not %dx%d. "
          "Put vkscale before vknetwork%s",
          wanted[VKF_X], wanted[VKF_Y], size[VKF_X], size[VKF_Y],
          model->kind == VKF_MODEL_PICTURE ? ", or use vkupscale, which cuts tiles" : "");
}

static gboolean
get_results (GstVkfImageFilter *base, VkfResultShapes *results, GError **error)
{
  const VkfModelValue *model = &((GstVkNetwork *) base)->props.model;
  const VkfConfig *config = &base->config;

  if (model->kind == VKF_MODEL_PICTURE)
    return TRUE;
  if (vkf_frame_info_n_tensors (&config->buffer) > 1)
    return vkf_refuse_caps (error,
        "A model that makes no picture takes one tensor in a buffer, not two. Put the caps "
        "other/tensors,num_tensors=1 before vknetwork");
  results->has_mask = model->kind == VKF_MODEL_MASK;
  return check_input_size (model, config->region.size, error) &&
      vkf_model_describe_tensors (
          model->model, config->region.size, config->buffer.n_images, &results->tensors, error);
}

static gboolean
get_shape (
    GstVkfImageFilter *base, const VkfCandidate *candidate, VkfOutputShape *shape, GError **error)
{
  const VkfModelValue *model = &((GstVkNetwork *) base)->props.model;
  const VkfFurtherTensors *further = &base->config.buffer.further_tensors;
  gint *size = shape->picture.size;

  if (model->kind == VKF_MODEL_TENSORS)
    return vkf_refuse_caps (
        error, "%s. So the output must be other/tensors", model->model->why_no_picture);
  if (further->count > 0 && !vkf_format_is_tensor (candidate->format))
    return vkf_refuse_caps (error, "Two tensors can become only two tensors");
  if (!check_input_size (model, size, error))
    return FALSE;
  for (gint d = VKF_X; d <= VKF_Y; d++)
    size[d] = model->kind == VKF_MODEL_MASK ? base->config.results.tensors.dimensions[0][d]
                                            : size[d] * model->scale;
  shape->further_tensors = vkf_transposed_tensor (size, further->shapes[0].n_images);
  return vkf_check_size (size[VKF_X], size[VKF_Y], error);
}

static gboolean
locate (GstVkfImageFilter *base, const VkfPictureSize *out, const VkfFormat *format,
    VkfGeometry *geometry)
{
  *geometry =
      (VkfGeometry){ base->config.region, { { 0, 0 }, { out->size[VKF_X], out->size[VKF_Y] } } };
  return FALSE;
}

static gboolean
prepare_predictor (GstVkNetwork *self, const VkfInferenceParams *params, GError **error)
{
  const gint *size = params->region.size;
  const VkfPredictorParams for_predictor = { params->model, params->pre_post,
    params->finds_hidden_overflows, *params->in, { size[VKF_X], size[VKF_Y] },
    { params->region, { { 0, 0 }, { size[VKF_X], size[VKF_Y] } } },
    { .filter.method = VKF_METHOD_BILINEAR },
    .color_options = self->props.filter.element.color_options, .out = *params->out,
    .target = params->target };

  g_clear_pointer (&self->inference, vkf_inference_free);
  if (!self->predictor)
    self->predictor = vkf_predictor_new (GST_VKF_ELEMENT (self)->context);
  return vkf_predictor_prepare (self->predictor, &for_predictor, error) &&
      vkf_predictor_select_field (self->predictor, VKF_WHOLE_FRAME, error);
}

static gboolean
prepare (GstVkfInferenceFilter *base, VkfInferenceParams *params, GError **error)
{
  GstVkNetwork *self = (GstVkNetwork *) base;
  const VkfFormat *out = &params->out->format;

  if (params->model->kind != VKF_MODEL_PICTURE)
    return prepare_predictor (self, params, error);
  g_clear_pointer (&self->predictor, vkf_predictor_free);
  /* RGB video is clamped when it is stored. For YUV or grey, clamp the model's result before the
   * colour matrix, which would spread an out-of-range channel into the other components. */
  params->pre_post.clamps = !vkf_format_is_tensor (out) && out->family != VKF_FAMILY_RGB;
  if (!self->inference)
    self->inference = vkf_inference_new (GST_VKF_ELEMENT (self)->context);
  if (vkf_inference_prepare (self->inference, params, error))
    return TRUE;
  if (g_error_matches (*error, VKF_ERROR, VKF_ERROR_NO_SPACE))
    g_prefix_error (error,
        "The model needs too much memory at %dx%d%s, so cut tiles, as vkupscale does: ",
        params->region.size[VKF_X], params->region.size[VKF_Y],
        params->pre_post.precision == VKF_PRECISION_FLOAT32 ? " in float32" : "");
  return FALSE;
}

static void
encode (GstVkfInferenceFilter *base, VkfJob *job, const VkfView *src, guint tensor,
    GstBuffer *output, VkfMirroredBuffer *non_finite_flag)
{
  GstVkNetwork *self = (GstVkNetwork *) base;

  if (self->predictor)
    vkf_predictor_encode (self->predictor, job, src, output, non_finite_flag);
  else
    vkf_inference_encode (self->inference, job, src, tensor,
        vkf_buffer_get_mirrored (output, tensor), non_finite_flag);
}

/* Defers property changes, such as a new model, until all of vktta's tiles of a frame are done. */
static GstFlowReturn
submit_input_buffer (GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstVkNetwork *self = (GstVkNetwork *) base;
  GstVkfImageFilter *filter = GST_VKF_IMAGE_FILTER (base);
  VkfTileMeta tile = { 0 };
  gboolean is_tile = vkf_tile_meta_read (buffer, &tile, NULL);
  GstFlowReturn flow;

  if (!is_tile || tile.sender != self->tile_sender || tile.frame != self->tile_frame)
    filter->keeps_properties = FALSE;
  self->tile_sender = tile.sender;
  self->tile_frame = tile.frame;
  flow = PARENT_CLASS->submit_input_buffer (base, is_discont, buffer);
  filter->keeps_properties = is_tile;
  return flow;
}

/* A CAPS event ends the deferral of property changes. It never comes between two tiles of one
 * frame, and the new caps may be valid only with a new model that has been deferred. */
static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS)
    GST_VKF_IMAGE_FILTER (base)->keeps_properties = FALSE;
  return PARENT_CLASS->sink_event (base, event);
}

static gboolean
stop (GstBaseTransform *base)
{
  gboolean has_stopped = PARENT_CLASS->stop (base);

  g_clear_pointer (&((GstVkNetwork *) base)->inference, vkf_inference_free);
  g_clear_pointer (&((GstVkNetwork *) base)->predictor, vkf_predictor_free);
  return has_stopped;
}

static void
gst_vk_network_class_init (GstVkNetworkClass *klass)
{
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);

  klass->parent.keeps_pixel_aspect = TRUE;
  klass->parent.max_input_tensors = VKF_MAX_IMAGE_TENSORS;
  klass->parent.max_output_tensors = VKF_MAX_TENSORS;
  klass->parent.map_extent = map_extent;
  klass->parent.get_results = get_results;
  klass->parent.get_shape = get_shape;
  klass->parent.locate = locate;
  klass->prepare = prepare;
  klass->encode = encode;
  vkf_image_filter_class_add_pads (&klass->parent);
  base_class->transform_caps = transform_caps;
  base_class->submit_input_buffer = submit_input_buffer;
  base_class->sink_event = sink_event;
  base_class->stop = stop;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan neural network",
      VKF_CLASS, "Runs an ONNX, ncnn or PyTorch model on a GPU", VKF_AUTHOR);
}

static void
gst_vk_network_init (GstVkNetwork *self)
{
  vkf_inference_filter_init_properties (&self->parent, &self->props, sizeof self->props, NULL);
}
