/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements GstVkfInferenceFilter: loads the model, and submits a job (GPU work) for each frame.
 * `queue` holds outputs back until they are known to be free of float16 overflow. Held outputs are
 * pushed before any serialized event or query.
 *
 * The model is loaded during the change to READY, and after that by the thread that sets the model
 * property. The element can reach READY without a model, but not PAUSED.
 */
#include "inference-filter.h"

#include "error.h"
#include "memory/allocator.h"
#include "meta/tile-meta.h"

#define GST_CAT_DEFAULT vkf_debug

G_DEFINE_ABSTRACT_TYPE (GstVkfInferenceFilter, gst_vkf_inference_filter, GST_TYPE_VKF_IMAGE_FILTER)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vkf_inference_filter_parent_class)
#define CLASS_OF(self) ((GstVkfInferenceFilterClass *) G_OBJECT_GET_CLASS (self))
#define PROPERTY_ID(member) VKF_PROPERTY_ID (VkfInferenceProperties, member)
#define STORE_OF(self) (GST_VKF_ELEMENT (self)->store)

/* ---- Loading the model ---- */

/* The caller must hold `model_lock`. `model` may be NULL. */
static void
store_model (GstVkfInferenceFilter *self, const gchar *path, VkfModel *model)
{
  VkfModelValue value = { model, g_intern_string (path) };

  if (model) {
    value.scale = model->scale;
    memcpy (value.fixed_size, model->fixed_size, sizeof value.fixed_size);
  }
  vkf_property_store_write (
      STORE_OF (self), offsetof (VkfInferenceProperties, model), &value, sizeof value);
}

/* Returns the model, or posts an error and returns NULL. This is slow: do not hold `model_lock`. */
static VkfModel *
load_model (GstVkfInferenceFilter *self, const gchar *path)
{
  g_autoptr (GError) error = NULL;
  VkfModel *model = path && *path ? vkf_model_load (path, &error) : NULL;

  if (!model) {
    if (!error)
      (void) vkf_refuse_settings (&error, "The property model names no file");
    vkf_error_post (error, GST_ELEMENT (self));
  }
  return model;
}

/* Sets the model property. If the new model cannot be loaded, the old path and model are kept. */
static void
set_path (GstVkfInferenceFilter *self, const gchar *path)
{
  g_autoptr (VkfModel) model = NULL;
  gboolean loads_model;

  g_mutex_lock (&self->model_lock);
  loads_model = self->loads_model;
  if (!loads_model)
    store_model (self, path, NULL);
  g_mutex_unlock (&self->model_lock);
  if (!loads_model)
    return;

  /* Hold back earlier properties of this g_object_set (), so they take effect with the model. */
  vkf_property_store_block (STORE_OF (self));
  model = load_model (self, path);
  vkf_property_store_unblock (STORE_OF (self));
  if (!model)
    return;

  g_mutex_lock (&self->model_lock);
  store_model (self, path, self->loads_model ? model : NULL);
  g_mutex_unlock (&self->model_lock);
  g_object_notify (G_OBJECT (self), "scale");
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (id == PROPERTY_ID (model.path))
    set_path ((GstVkfInferenceFilter *) object, g_value_get_string (value));
  else
    vkf_property_store_set (STORE_OF (object), id, value);
}

static void
close_model (GstVkfInferenceFilter *self)
{
  g_autofree gchar *path = NULL;

  g_mutex_lock (&self->model_lock);
  self->loads_model = FALSE;
  g_object_get (self, "model", &path, NULL);
  store_model (self, path, NULL);
  g_mutex_unlock (&self->model_lock);
  vkf_property_store_publish (STORE_OF (self));
}

/* Loads the model unless it is loaded already, in which case the scale property is above 0. Without
 * `is_required`, it is no error if the model property is not set. */
static gboolean
open_model (GstVkfInferenceFilter *self, gboolean is_required)
{
  g_autoptr (VkfModel) model = NULL;
  g_autofree gchar *path = NULL;
  gint scale;

  g_mutex_lock (&self->model_lock);
  self->loads_model = TRUE;
  g_object_get (self, "model", &path, "scale", &scale, NULL);
  g_mutex_unlock (&self->model_lock);
  if (scale > 0 || (!path && !is_required))
    return TRUE;
  if (!(model = load_model (self, path)))
    return FALSE;

  g_mutex_lock (&self->model_lock);
  /* Another thread may have set the property meanwhile. */
  g_object_get (self, "scale", &scale, NULL);
  if (scale == 0)
    store_model (self, path, model);
  g_mutex_unlock (&self->model_lock);
  vkf_property_store_publish (STORE_OF (self));
  g_object_notify (G_OBJECT (self), "scale");
  return TRUE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstVkfInferenceFilter *self = (GstVkfInferenceFilter *) element;

  if (transition == GST_STATE_CHANGE_NULL_TO_READY && !open_model (self, FALSE)) {
    close_model (self);
    return GST_STATE_CHANGE_FAILURE;
  }
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !open_model (self, TRUE))
    return GST_STATE_CHANGE_FAILURE;
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    close_model (self);
  return GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);
}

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
describe_pre_post (
    const GstVkfInferenceFilter *self, VkfPrePostProcessing *pre_post, GError **error)
{
  const VkfTensorValues *values = &self->props->filter.element.values;
  const VkfModel *model = self->props->model.model;
  VkfFrameInfo model_input = { 0 };

  *pre_post = (VkfPrePostProcessing){ .precision = vkf_overflow_guard_get_precision (self->guard),
    .normalizes = values->mean.n > 0 || values->std.n > 0,
    .reverses_colors = values->channel_order == VKF_CHANNEL_ORDER_BGR && model->n_channels >= 3 };

  vkf_format_init_tensor (
      &model_input.format, VKF_TYPE_F32, model->n_channels, VKF_TENSOR_LAYOUT_NCHW);
  if (!vkf_tensor_values_apply (values, &model_input, VKF_APPLY_NORMALIZATION, error))
    return FALSE;
  for (gint c = 0; c < model->n_channels; c++) {
    pre_post->mean[c] = c == VKF_ALPHA ? 0 : (gfloat) model_input.encoding[c].mean;
    pre_post->std[c] = c == VKF_ALPHA ? 1 : (gfloat) model_input.encoding[c].std;
  }
  return TRUE;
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
  if (!describe_pre_post (self, &params.pre_post, error))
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
  CLASS_OF (self)->encode (self, &job, &view, n, vkf_buffer_get_mirrored (output, n),
      vkf_overflow_flag_get_mirrored (flag));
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
  vkf_overflow_guard_reset (self->guard, props->precision);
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
  g_mutex_clear (&((GstVkfInferenceFilter *) object)->model_lock);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

void
vkf_inference_filter_init_properties (
    GstVkfInferenceFilter *self, VkfInferenceProperties *props, gsize size)
{
  vkf_image_filter_init_properties (&self->parent, &props->filter, size);
  vkf_property_store_own_pointer (STORE_OF (self), offsetof (VkfInferenceProperties, model.model),
      (GBoxedCopyFunc) vkf_model_ref, (GBoxedFreeFunc) vkf_model_unref);
  self->props = props;
}

static void
install_properties (GObjectClass *klass)
{
  static const GEnumValue precisions[] = {
    { VKF_PRECISION_MODE_FLOAT16, "float16, with sums in float32", "float16" },
    { VKF_PRECISION_MODE_FLOAT32, "float32: slower, and more exact", "float32" },
    { VKF_PRECISION_MODE_AUTO, "float16, or float32 once the model has overflowed", "auto" },
    { 0 },
  };

  vkf_element_class_use_properties (klass);
  klass->set_property = set_property;
  g_object_class_install_property (klass, PROPERTY_ID (model.path),
      g_param_spec_string ("model", "Model",
          "An .onnx, .pth or .safetensors file, or ncnn's .param with its .bin beside it", NULL,
          VKF_PARAM_FLAGS & ~G_PARAM_CONSTRUCT));
  g_object_class_install_property (klass, PROPERTY_ID (precision),
      g_param_spec_enum ("precision", "Precision", "Floating-point type in which the model runs",
          vkf_enum_type ("GstVkfPrecision", precisions), VKF_PRECISION_MODE_AUTO, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, PROPERTY_ID (model.scale),
      g_param_spec_int ("scale", "Scale",
          "The factor by which the model enlarges its input; 0 before READY or without a model", 0,
          G_MAXINT, 0, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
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

  g_mutex_init (&self->model_lock);
  self->parent_chain = GST_PAD_CHAINFUNC (sink);
  gst_pad_set_chain_function (sink, chain);
}
