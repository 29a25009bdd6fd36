/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vknetwork: runs a fully convolutional model on each image.
 */

/**
 * SECTION:element-vknetwork
 * @title: vknetwork
 * @see_also: vkupscale, vktta
 *
 * Runs a fully convolutional model, such as an upscaler or a denoiser, on each image of video or
 * tensors. It reads ONNX and ncnn's files, and needs nothing but Vulkan to run them.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 videotestsrc ! vknetwork model=realesr-animevideov3-x4.param ! autovideosink
 * ]|
 */

#include "vknetwork.h"

#include "elements.h"
#include "exec/inference.h"
#include "filter-class.h"
#include "memory/allocator.h"
#include "model-property.h"
#include "overflow.h"

#define GST_CAT_DEFAULT vkf_debug

typedef struct {
  VkfFilterSettings filter;
  VkfPrecision precision;

  /* Of the model, so that it changes together with the properties that were set with it */
  gint serial, scale, fixed_size[2];
  gint clamps;
} Settings;

#define SETTING(member) VKF_SETTING (Settings, member)

typedef struct {
  GstVkfImageFilter parent;
  Settings settings;
  VkfModelProperty *property;

  /* Under the object lock: the last has the serial `n_models`. Those before the one in use go. */
  GQueue models;
  gint n_models;
  gboolean is_told_its_model; /* by vkupscale */

  VkfInference *inference;
  gboolean is_prepared;
  VkfOverflowWatch watch;
} GstVkNetwork;

typedef GstVkfImageFilterClass GstVkNetworkClass;

G_DEFINE_TYPE (GstVkNetwork, gst_vk_network, GST_TYPE_VKF_IMAGE_FILTER)
GST_ELEMENT_REGISTER_DEFINE (vknetwork, "vknetwork", GST_RANK_NONE, gst_vk_network_get_type ())

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vk_network_parent_class)

/* ---- The model ---- */

static void
set_number (GstVkNetwork *self, guint id, gint number)
{
  GValue value = G_VALUE_INIT;

  g_value_set_int (g_value_init (&value, G_TYPE_INT), number);
  vkf_settings_store_set (self->parent.parent.store, id, &value);
}

/* Needs the object lock. */
static void
drop_models (GstVkNetwork *self, guint n_kept)
{
  while (self->models.length > n_kept)
    vkf_model_unref (g_queue_pop_head (&self->models));
}

static void
offer_model (GstVkNetwork *self, VkfModel *model)
{
  GST_OBJECT_LOCK (self);
  if (model && model != g_queue_peek_tail (&self->models)) {
    if (MAX (GST_STATE (self), GST_STATE_NEXT (self)) < GST_STATE_PAUSED)
      drop_models (self, 0);
    g_queue_push_tail (&self->models, vkf_model_ref (model));
    set_number (self, SETTING (serial), ++self->n_models);
    set_number (self, SETTING (scale), model->scale);
    set_number (self, SETTING (fixed_size[VKF_X]), model->fixed_size[VKF_X]);
    set_number (self, SETTING (fixed_size[VKF_Y]), model->fixed_size[VKF_Y]);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
offer_own_model (GstVkNetwork *self)
{
  g_autoptr (VkfModel) model = vkf_model_property_ref_model (self->property);

  offer_model (self, model);
}

void
vkf_network_element_use (GstElement *element, VkfModel *model, gboolean clamps)
{
  GstVkNetwork *self = (GstVkNetwork *) element;

  g_atomic_int_set (&self->is_told_its_model, TRUE);
  offer_model (self, model);
  set_number (self, SETTING (clamps), clamps);
  vkf_settings_store_publish (self->parent.parent.store);
}

/* The one of the streaming thread's settings. It stays until that thread asks again. */
static VkfModel *
get_model (GstVkNetwork *self)
{
  VkfModel *model;

  GST_OBJECT_LOCK (self);
  drop_models (self, (guint) (self->n_models - self->settings.serial + 1));
  model = g_queue_peek_head (&self->models);
  GST_OBJECT_UNLOCK (self);
  return model;
}

/* ---- Caps ---- */

static void
map_length (gconstpointer data, gboolean upstream, gint direction, VkfRange *range)
{
  const Settings *settings = data;
  const VkfRect *crop = &settings->filter.crop;
  gint64 scale = settings->scale, fixed = settings->fixed_size[direction];

  if (scale == 0 || crop->origin[direction] > 0 || crop->size[direction] > 0)
    *range = (VkfRange){ 1, G_MAXINT };
  else if (fixed > 0)
    range->min = range->max = (gint) (upstream ? fixed : fixed * scale);
  else if (upstream)
    *range = (VkfRange){ (gint) vkf_divide_up (range->min, scale),
      range->max == G_MAXINT ? G_MAXINT : (gint) (range->max / scale) };
  else
    *range = (VkfRange){ (gint) MIN (range->min * scale, G_MAXINT),
      (gint) MIN (range->max * scale, G_MAXINT) };
}

static gboolean
get_shape (gconstpointer data, VkfSetup *setup, const VkfOffer *offer, const VkfFrameInfo *current,
    VkfShape *shape, GError **error)
{
  const Settings *settings = data;
  gint *size = shape->picture.size;

  shape->n_transposed = setup->buffer.n_transposed;
  if (shape->n_transposed && !vkf_format_is_tensor (offer->format))
    return vkf_refuse_caps (error, "Two tensors can become only two tensors");
  for (gint d = VKF_X; d <= VKF_Y; d++)
    size[d] *= settings->scale;
  return vkf_check_size (size[VKF_X], size[VKF_Y], error);
}

static gboolean
locate (gconstpointer data, const VkfSetup *setup, const VkfPictureSize *out,
    const VkfFormat *format, VkfGeometry *geometry)
{
  *geometry = (VkfGeometry){ setup->region, { { 0, 0 }, { out->size[VKF_X], out->size[VKF_Y] } } };
  return FALSE;
}

/* ---- Frames ---- */

static gboolean
wrap (const GstVkNetwork *self, const VkfModel *model, VkfWrapping *wrapping, GError **error)
{
  const VkfTensorValues *values = &self->settings.filter.element.values;
  const VkfFormat *out = &self->parent.setup.out.format;
  VkfFrameInfo seen = { 0 };

  /* RGB is clamped as it is stored, but a matrix would mix what is out of range into the others. */
  *wrapping = (VkfWrapping){ .precision = self->settings.precision,
    .normalizes = values->mean.n > 0 || values->std.n > 0,
    .reverses_colors = values->channel_order == VKF_CHANNEL_ORDER_BGR && model->n_channels >= 3,
    .clamps =
        self->settings.clamps || (!vkf_format_is_tensor (out) && out->family != VKF_FAMILY_RGB) };

  vkf_format_init_tensor (&seen.format, VKF_TYPE_F32, model->n_channels, VKF_TENSOR_LAYOUT_NCHW);
  if (!vkf_tensor_values_apply (values, &seen, VKF_APPLY_NORMALIZATION, error))
    return FALSE;
  for (gint c = 0; c < model->n_channels; c++) {
    wrapping->mean[c] = c == VKF_ALPHA ? 0 : (gfloat) seen.encoding[c].mean;
    wrapping->std[c] = c == VKF_ALPHA ? 1 : (gfloat) seen.encoding[c].std;
  }
  return TRUE;
}

static gboolean
prepare (GstVkNetwork *self, GError **error)
{
  const VkfSetup *setup = &self->parent.setup;
  VkfClient *client = self->parent.parent.client;
  const gchar *why_plain = vkf_network_why_plain (vkf_client_get_device (client));
  VkfInferenceGivens givens = { get_model (self), .in = &setup->in, .out = &setup->out,
    .region = setup->region, .target = self->parent.target };

  if (!self->inference) {
    self->inference = vkf_inference_new (client);
    if (why_plain)
      GST_INFO_OBJECT (self, "no cooperative matrices: %s", why_plain);
  }
  if (!wrap (self, givens.model, &givens.wrapping, error))
    return FALSE;
  if (vkf_inference_prepare (self->inference, &givens, error))
    return TRUE;
  if (g_error_matches (*error, VKF_ERROR, VKF_ERROR_NO_SPACE))
    g_prefix_error (error,
        "The model needs too much memory at %dx%d, so cut tiles, as vkupscale does: ",
        setup->region.size[VKF_X], setup->region.size[VKF_Y]);
  return FALSE;
}

static void
forget_plan (GstVkfImageFilter *base)
{
  ((GstVkNetwork *) base)->is_prepared = FALSE;
}

static gboolean
is_wanted (gpointer base)
{
  GstPad *src = GST_BASE_TRANSFORM_SRC_PAD (base);
  gboolean is_flushing;

  GST_OBJECT_LOCK (src);
  is_flushing = GST_PAD_IS_FLUSHING (src);
  GST_OBJECT_UNLOCK (src);
  return !is_flushing;
}

static gboolean
run (
    GstVkNetwork *self, const VkfView *view, GstBuffer *output, gboolean transposed, GError **error)
{
  VkfClient *client = self->parent.parent.client;
  VkfStorage *dst = vkf_buffer_get_storage (output, (guint) transposed);
  VkfVerdict *verdict = vkf_verdict_new (&self->watch, client, self->settings.precision, error);
  VkfSlices slices = { client, view, is_wanted, self };

  if (!verdict)
    return FALSE;
  vkf_slices_begin (&slices);
  if (vkf_inference_replay (self->inference, &slices, transposed, dst, verdict->storage))
    vkf_verdict_read_after (verdict, &slices.job);
  else
    vkf_verdict_free (verdict);
  return vkf_slices_end (&slices);
}

static gboolean
run_transposed (GstVkNetwork *self, GstBuffer *output, GError **error)
{
  GstVkfImageFilter *base = &self->parent;
  g_auto (VkfView) view = { 0 };

  return vkf_reader_open_transposed (base->parent.reader, base->frame.buffer, &base->setup.in,
             self->settings.filter.element.n_threads, &view, error) &&
      run (self, &view, output, TRUE, error);
}

static gboolean
render (GstVkfImageFilter *base, GstBuffer **output, GError **error)
{
  GstVkNetwork *self = (GstVkNetwork *) base;

  if (!self->is_prepared)
    self->is_prepared = prepare (self, error);
  if (!self->is_prepared || !vkf_image_filter_open_input (base, error))
    return FALSE;
  *output = vkf_image_filter_new_output (base, 0);
  return *output && run (self, &base->frame.view, *output, FALSE, error) &&
      (!base->setup.in.n_transposed || run_transposed (self, *output, error)) &&
      GST_BASE_TRANSFORM_GET_CLASS (base)->copy_metadata (
          GST_BASE_TRANSFORM (base), base->frame.buffer, *output);
}

/* ---- The object ---- */

static gboolean
stop (GstBaseTransform *base)
{
  GstVkNetwork *self = (GstVkNetwork *) base;
  gboolean has_stopped = PARENT_CLASS->stop (base);

  g_clear_pointer (&self->inference, vkf_inference_free);
  self->watch = (VkfOverflowWatch){ GST_ELEMENT (self) };
  return has_stopped;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstVkNetwork *self = (GstVkNetwork *) element;
  GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
  gboolean has_own_model = !g_atomic_int_get (&self->is_told_its_model);

  if (!has_own_model || vkf_model_property_follow (self->property, transition)) {
    offer_own_model (self);
    vkf_settings_store_publish (self->parent.parent.store);
    result = GST_ELEMENT_CLASS (PARENT_CLASS)->change_state (element, transition);
  }
  if (transition == GST_STATE_CHANGE_READY_TO_NULL) {
    GST_OBJECT_LOCK (self);
    drop_models (self, 0);
    set_number (self, SETTING (scale), 0);
    GST_OBJECT_UNLOCK (self);
    vkf_settings_store_publish (self->parent.parent.store);
  }
  return result;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstVkNetwork *self = (GstVkNetwork *) object;

  if (id != VKF_PROP_MODEL)
    vkf_settings_store_set (self->parent.parent.store, id, value);
  else if (vkf_model_property_set (self->property, value))
    offer_own_model (self);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstVkNetwork *self = (GstVkNetwork *) object;

  if (!vkf_model_property_get (self->property, id, value))
    vkf_settings_store_get (self->parent.parent.store, id, value);
}

static void
finalize (GObject *object)
{
  drop_models ((GstVkNetwork *) object, 0);
  vkf_model_property_free (((GstVkNetwork *) object)->property);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
gst_vk_network_class_init (GstVkNetworkClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  klass->rules = (VkfFilterRules){
    .keeps_stream = TRUE,
    .keeps_pixel_aspect = TRUE,
    .runs_model = TRUE,
    .max_tensor_channels = VKF_MAX_COMPONENTS,
    .map_length = map_length,
    .get_shape = get_shape,
    .locate = locate,
  };
  klass->render = render;
  klass->forget_plan = forget_plan;
  vkf_filter_class_setup (klass, VKF_MAX_TENSORS);
  GST_BASE_TRANSFORM_CLASS (klass)->stop = stop;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  vkf_model_property_install (object_class, SETTING (precision));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan neural network",
      VKF_CLASS, "Runs a fully convolutional ONNX or ncnn model on a GPU", VKF_AUTHOR);
}

static void
gst_vk_network_init (GstVkNetwork *self)
{
  self->property = vkf_model_property_new (GST_ELEMENT (self));
  self->watch.element = GST_ELEMENT (self);
  vkf_image_filter_init_settings (&self->parent, &self->settings.filter, sizeof self->settings);
  self->parent.parent.keeps_best_device = TRUE;
}
