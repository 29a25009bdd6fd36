/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements GstVkfInferenceFilter: submits a job (GPU work) for each frame.
 * `queue` holds outputs back until they are known to be free of float16 overflow. Held outputs are
 * pushed before any serialized event or query.
 */
#include "inference-filter.h"

#include "meta/tile-meta.h"

#define GST_CAT_DEFAULT vkf_debug

G_DEFINE_ABSTRACT_TYPE (GstVkfInferenceFilter, gst_vkf_inference_filter, GST_TYPE_VKF_IMAGE_FILTER)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vkf_inference_filter_parent_class)
#define CLASS_OF(self) ((GstVkfInferenceFilterClass *) G_OBJECT_GET_CLASS (self))
#define PROPERTY_ID(member) VKF_PROPERTY_ID (VkfInferenceProperties, member)

static GParamSpec *scale_property;

/* ---- Frames ---- */

/* Applies only quant-scale and quant-offset, because the network's pre- and post-processing handles
 * the mean, std and channel-order properties. */
static gboolean
apply_tensor_values (const VkfTensorValues *values, VkfConfig *config, GError **error)
{
  return vkf_tensor_values_apply (values, &config->in, 0, error) &&
      vkf_tensor_values_apply (values, &config->out, 0, error);
}

static gboolean
prepare (GstVkfInferenceFilter *self, GError **error)
{
  const GstVkfImageFilter *base = GST_VKF_IMAGE_FILTER (self);
  const VkfConfig *config = &base->config;
  const gchar *why_direct =
      vkf_session_why_direct (vkf_device_context_get_device (base->parent.context));
  VkfInferenceParams params = { self->props->model.model, .in = &config->in, .out = &config->out,
    .region = config->region, .target = base->target, .range_check = self->range_check };

  if (why_direct)
    GST_INFO_OBJECT (self, "no cooperative matrices: %s", why_direct);
  if (!vkf_describe_preprocessing (params.model, &self->props->filter.element.values,
          vkf_overflow_guard_get_precision (self->guard), &params.pre_post, error))
    return FALSE;
  self->prepared_precision = params.pre_post.precision;
  params.finds_hidden_overflows = self->props->precision == VKF_PRECISION_MODE_AUTO &&
      params.pre_post.precision == VKF_PRECISION_FLOAT16;
  self->prepared_plan = CLASS_OF (self)->prepare (self, &params, error) ? base->plan_serial : 0;
  return self->prepared_plan != 0;
}

static gboolean
is_flushing (gpointer base)
{
  return vkf_pad_is_flushing (GST_BASE_TRANSFORM_SRC_PAD (base));
}

/* A tensor may hold values of any range, unless it is a tile that vkttamerge turns into video. */
static gboolean
outputs_picture (const GstVkfImageFilter *base)
{
  return !vkf_format_is_tensor (&base->config.out.format) ||
      vkf_tile_meta_read (base->frame.buffer, &(VkfTileMeta){ 0 }, NULL);
}

/* Submits a job for the n-th tensor. The last tensor's job also reads back the overflow flag. */
static gboolean
submit_tensor (
    GstVkfInferenceFilter *self, guint n, GstBuffer *output, VkfOverflowFlag *flag, GError **error)
{
  GstVkfImageFilter *base = GST_VKF_IMAGE_FILTER (self);
  g_auto (VkfView) view = { 0 };
  VkfJob job;

  if (!vkf_image_filter_open_tensor (base, n, &view, error))
    return FALSE;
  if (outputs_picture (base))
    vkf_range_check_begin_job (self->range_check);
  vkf_job_begin (&job, base->parent.context);
  job.should_cancel = is_flushing;
  job.user_data = self;
  vkf_view_hold (&view, &job);
  CLASS_OF (self)->encode (self, &job, &view, n, output, vkf_overflow_flag_get_mirrored (flag));
  if (n + 1 == vkf_frame_info_n_tensors (&base->config.in))
    vkf_overflow_flag_read_after (flag, &job);
  vkf_range_check_end_job (self->range_check, &job);
  return vkf_job_submit (&job);
}

/* Resets `guard` for a new model or precision property, which ends any fallback to float32. */
static void
update_guard (GstVkfInferenceFilter *self)
{
  const VkfInferenceProperties *props = self->props;

  if (props->model.model == self->guarded_model && props->precision == self->guarded_mode)
    return;
  g_clear_pointer (&self->guarded_model, vkf_model_unref);
  self->guarded_model = vkf_model_ref (props->model.model);
  self->guarded_mode = props->precision;
  /* A segmenter can turn float16's rounding into a visibly different mask, and nothing shows it. */
  vkf_overflow_guard_reset (self->guard,
      props->precision == VKF_PRECISION_MODE_AUTO && props->model.model->kind == VKF_MODEL_MASK
          ? VKF_PRECISION_MODE_FLOAT32
          : props->precision);
}

static gboolean
render (GstVkfImageFilter *base, GstBuffer **output, GError **error)
{
  GstVkfInferenceFilter *self = (GstVkfInferenceFilter *) base;
  VkfOverflowFlag *flag;

  update_guard (self);
  if ((self->prepared_plan != base->plan_serial ||
          self->prepared_precision != vkf_overflow_guard_get_precision (self->guard)) &&
      !prepare (self, error))
    return FALSE;
  if (!(flag = vkf_output_queue_begin_render (self->queue, error)) ||
      !(*output = vkf_image_filter_new_output (base, 0)))
    return FALSE;
  for (guint n = 0; n < vkf_frame_info_n_tensors (&base->config.in); n++)
    if (!submit_tensor (self, n, *output, flag, error))
      return FALSE;
  vkf_image_filter_map_metas (base, *output);
  return TRUE;
}

/* ---- Held outputs ---- */

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstVkfInferenceFilter *self = (GstVkfInferenceFilter *) parent;
  GstFlowReturn flow;

  vkf_output_queue_enter_chain (self->queue);
  self->may_hold = TRUE;
  flow = self->parent_chain (pad, parent, buffer);
  self->may_hold = FALSE;
  vkf_output_queue_leave_chain (self->queue);
  return flow;
}

static GstFlowReturn
submit_input_buffer (GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  /* GstBaseTransform sets the DISCONT flag on the next output that it pushes itself, so the output
   * of a discontinuous buffer must not be held. */
  ((GstVkfInferenceFilter *) base)->may_hold &= !is_discont;
  return PARENT_CLASS->submit_input_buffer (base, is_discont, buffer);
}

static GstFlowReturn
generate_output (GstBaseTransform *base, GstBuffer **output)
{
  GstVkfInferenceFilter *self = (GstVkfInferenceFilter *) base;

  return vkf_output_queue_generate (self->queue, self->may_hold, output);
}

static void
finish_outputs (GstVkfImageFilter *base)
{
  GstVkfInferenceFilter *self = (GstVkfInferenceFilter *) base;
  GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD (self);

  GST_PAD_STREAM_LOCK (sink);
  if (self->queue)
    vkf_output_queue_push (self->queue, 0);
  GST_PAD_STREAM_UNLOCK (sink);
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkfInferenceFilter *self = (GstVkfInferenceFilter *) base;

  if (GST_EVENT_IS_SERIALIZED (event) && self->queue) {
    /* This can run inside chain (), which turns an empty GAP buffer into a GAP event. The event
     * drains the deinterlacer, whose frames must precede the event, and so must not be held. */
    self->may_hold = FALSE;
    if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
      vkf_output_queue_clear (self->queue);
    else
      vkf_output_queue_push (self->queue, 0);
  }
  return PARENT_CLASS->sink_event (base, event);
}

static gboolean
handle_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED (query))
    finish_outputs (GST_VKF_IMAGE_FILTER (base));
  /* GstBaseTransform's position ignores the outputs that `queue` has pushed, so ask upstream. */
  if (direction == GST_PAD_SRC && GST_QUERY_TYPE (query) == GST_QUERY_POSITION &&
      gst_pad_peer_query (base->sinkpad, query))
    return TRUE;
  return PARENT_CLASS->query (base, direction, query);
}

/* ---- The object ---- */

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  vkf_model_property_set (&((GstVkfInferenceFilter *) object)->model_property, id, value);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstVkfInferenceFilter *self = (GstVkfInferenceFilter *) element;

  if (!vkf_model_property_change_state (&self->model_property, transition))
    return GST_STATE_CHANGE_FAILURE;
  return GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);
}

static gboolean
start (GstBaseTransform *base)
{
  GstVkfInferenceFilter *self = (GstVkfInferenceFilter *) base;

  if (!PARENT_CLASS->start (base))
    return FALSE;
  self->guard = vkf_overflow_guard_new (GST_ELEMENT (self));
  self->range_check = vkf_range_check_new (GST_ELEMENT (self));
  self->queue = vkf_output_queue_new (&self->parent, self->guard, PARENT_CLASS->generate_output);
  return TRUE;
}

static gboolean
stop (GstBaseTransform *base)
{
  GstVkfInferenceFilter *self = (GstVkfInferenceFilter *) base;
  gboolean has_stopped;

  g_clear_pointer (&self->queue, vkf_output_queue_free);
  has_stopped = PARENT_CLASS->stop (base);
  g_clear_pointer (&self->guard, vkf_overflow_guard_free);
  g_clear_pointer (&self->range_check, vkf_range_check_free);
  g_clear_pointer (&self->guarded_model, vkf_model_unref);
  return has_stopped;
}

static void
finalize (GObject *object)
{
  vkf_model_property_clear (&((GstVkfInferenceFilter *) object)->model_property);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

void
vkf_inference_filter_init_properties (GstVkfInferenceFilter *self, VkfInferenceProperties *props,
    gsize size, VkfModelCheckFunc check_model)
{
  vkf_image_filter_init_properties (&self->parent, &props->filter, size);
  vkf_model_property_init (&self->model_property, GST_VKF_ELEMENT (self));
  self->model_property.check = check_model;
  self->model_property.dependent = scale_property;
  self->props = props;
}

static void
install_properties (GObjectClass *klass)
{
  vkf_element_class_use_properties (klass);
  klass->set_property = set_property;
  vkf_install_model_properties (klass);
  scale_property = g_param_spec_int ("scale", "Scale",
      "The factor by which the model enlarges its input; 0 before READY, or without a model that "
      "makes a picture",
      0, G_MAXINT, 0, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (klass, PROPERTY_ID (model.scale), scale_property);
}

static void
gst_vkf_inference_filter_class_init (GstVkfInferenceFilterClass *klass)
{
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstVkfImageFilterClass *filter_class = &klass->parent;

  gst_type_mark_as_plugin_api (GST_TYPE_VKF_INFERENCE_FILTER, 0);
  G_OBJECT_CLASS (klass)->finalize = finalize;
  install_properties (G_OBJECT_CLASS (klass));

  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  base_class->submit_input_buffer = submit_input_buffer;
  base_class->generate_output = generate_output;
  base_class->sink_event = sink_event;
  base_class->query = handle_query;
  base_class->start = start;
  base_class->stop = stop;

  filter_class->parent.keeps_best_device = TRUE;
  filter_class->makes_progressive = TRUE;
  /* A model would amplify the error of rounding the deinterlacer's interpolated rows to 8 bits. */
  filter_class->deinterlaces_to_16_bits = TRUE;
  filter_class->apply_tensor_values = apply_tensor_values;
  filter_class->render = render;
  filter_class->finish_outputs = finish_outputs;
}

static void
gst_vkf_inference_filter_init (GstVkfInferenceFilter *self)
{
  GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD (self);

  self->parent_chain = GST_PAD_CHAINFUNC (sink);
  gst_pad_set_chain_function (sink, chain);
}
