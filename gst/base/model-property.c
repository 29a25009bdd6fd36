/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Loads the model that an element's property names, and stores it with the element's properties.
 */
#include "model-property.h"

#include "error.h"

#define PROPERTY_ID(member) VKF_PROPERTY_ID (VkfInferenceProperties, member)

void
vkf_install_model_properties (GObjectClass *klass)
{
  static const GEnumValue precisions[] = {
    { VKF_PRECISION_MODE_FLOAT16, "float16, with sums in float32", "float16" },
    { VKF_PRECISION_MODE_FLOAT32, "float32: slower, and more exact", "float32" },
    { VKF_PRECISION_MODE_AUTO, "float16, or float32 once the model has overflowed", "auto" },
    { 0 },
  };

  g_object_class_install_property (klass, PROPERTY_ID (model.path),
      g_param_spec_string ("model", "Model",
          "An .onnx, .pth or .safetensors file, or ncnn's .param with its .bin beside it", NULL,
          VKF_PARAM_FLAGS & ~G_PARAM_CONSTRUCT));
  g_object_class_install_property (klass, PROPERTY_ID (precision),
      g_param_spec_enum ("precision", "Precision", "Floating-point type in which the model runs",
          vkf_enum_type ("GstVkfPrecision", precisions), VKF_PRECISION_MODE_AUTO, VKF_PARAM_FLAGS));
}

void
vkf_model_property_init (VkfModelProperty *self, GstVkfElement *element)
{
  self->element = element;
  g_mutex_init (&self->lock);
  vkf_property_store_own_pointer (element->store, offsetof (VkfInferenceProperties, model.model),
      (GBoxedCopyFunc) vkf_model_ref, (GBoxedFreeFunc) vkf_model_unref);
}

void
vkf_model_property_clear (VkfModelProperty *self)
{
  g_mutex_clear (&self->lock);
}

/* The caller must hold `lock`. `model` may be NULL. */
static void
store_model (VkfModelProperty *self, const gchar *path, VkfModel *model)
{
  VkfModelValue value = { model, g_intern_string (path) };

  if (model) {
    value.kind = model->kind;
    value.scale = model->scale;
    memcpy (value.fixed_size, model->fixed_size, sizeof value.fixed_size);
  }
  self->has_model = model != NULL;
  vkf_property_store_write (
      self->element->store, offsetof (VkfInferenceProperties, model), &value, sizeof value);
}

/* Returns the model, or posts an error and returns NULL. This is slow: do not hold `lock`. */
static VkfModel *
load_model (VkfModelProperty *self, const gchar *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VkfModel) model = NULL;

  if (!path || !*path)
    (void) vkf_refuse_settings (&error, "The property model names no file");
  else if ((model = vkf_model_load (path, &error)) && self->check && !self->check (model, &error))
    g_prefix_error (&error, "Cannot use the model %s: ", path);
  if (!error)
    return g_steal_pointer (&model);
  vkf_error_post (error, GST_ELEMENT (self->element));
  return NULL;
}

static void
notify_dependent (VkfModelProperty *self)
{
  if (self->dependent)
    g_object_notify_by_pspec (G_OBJECT (self->element), self->dependent);
}

/* If the new model cannot be loaded, the old path and model are kept. */
static void
set_path (VkfModelProperty *self, const gchar *path)
{
  g_autoptr (VkfModel) model = NULL;
  gboolean loads_at_once;

  g_mutex_lock (&self->lock);
  loads_at_once = self->loads_at_once;
  if (!loads_at_once)
    store_model (self, path, NULL);
  g_mutex_unlock (&self->lock);
  if (!loads_at_once)
    return;

  /* Hold back earlier properties of this g_object_set (), so they take effect with the model. */
  vkf_property_store_block (self->element->store);
  model = load_model (self, path);
  vkf_property_store_unblock (self->element->store);
  if (!model)
    return;

  g_mutex_lock (&self->lock);
  store_model (self, path, self->loads_at_once ? model : NULL);
  g_mutex_unlock (&self->lock);
  notify_dependent (self);
}

void
vkf_model_property_set (VkfModelProperty *self, guint id, const GValue *value)
{
  if (id == PROPERTY_ID (model.path))
    set_path (self, g_value_get_string (value));
  else
    vkf_property_store_set (self->element->store, id, value);
}

static void
close_model (VkfModelProperty *self)
{
  g_autofree gchar *path = NULL;

  g_mutex_lock (&self->lock);
  self->loads_at_once = FALSE;
  g_object_get (self->element, "model", &path, NULL);
  store_model (self, path, NULL);
  g_mutex_unlock (&self->lock);
  vkf_property_store_publish (self->element->store);
}

/* Loads the model unless it is loaded already. Without `is_required`, it is no error if the
 * property is not set. */
static gboolean
open_model (VkfModelProperty *self, gboolean is_required)
{
  g_autoptr (VkfModel) model = NULL;
  g_autofree gchar *path = NULL;
  gboolean has_model;

  g_mutex_lock (&self->lock);
  self->loads_at_once = TRUE;
  has_model = self->has_model;
  g_object_get (self->element, "model", &path, NULL);
  g_mutex_unlock (&self->lock);
  if (has_model || (!path && !is_required))
    return TRUE;
  if (!(model = load_model (self, path)))
    return FALSE;

  g_mutex_lock (&self->lock);
  /* Another thread may have set the property meanwhile. */
  if (!self->has_model)
    store_model (self, path, model);
  g_mutex_unlock (&self->lock);
  vkf_property_store_publish (self->element->store);
  notify_dependent (self);
  return TRUE;
}

gboolean
vkf_model_property_change_state (VkfModelProperty *self, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_NULL_TO_READY && !open_model (self, FALSE)) {
    close_model (self);
    return FALSE;
  }
  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    close_model (self);
  return transition != GST_STATE_CHANGE_READY_TO_PAUSED || open_model (self, TRUE);
}

gboolean
vkf_describe_preprocessing (const VkfModel *model, const VkfTensorValues *values,
    VkfPrecision precision, VkfPrePostProcessing *pre_post, GError **error)
{
  VkfFrameInfo model_input = { 0 };

  *pre_post = (VkfPrePostProcessing){ .precision = precision,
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
