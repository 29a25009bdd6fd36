/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Loads the model that a property names, when the element's state asks for that.
 */
#include "model-property.h"

#include "base/properties.h"
#include "error.h"

struct VkfModelProperty {
  GstElement *element;

  GMutex lock;
  gchar *path;
  gboolean is_open; /* from READY on */
  gboolean is_current; /* the model is that of the path */
  VkfModel *model;
};

void
vkf_model_property_install (GObjectClass *klass, guint precision_id)
{
  static const GEnumValue precisions[] = {
    { VKF_PRECISION_FLOAT16, "float16, with sums in float32", "float16" },
    { VKF_PRECISION_FLOAT32, "float32: slower, and for models that overflow", "float32" },
    { 0 },
  };

  g_object_class_install_property (klass, VKF_PROP_MODEL,
      g_param_spec_string ("model", "Model",
          "An .onnx file, or ncnn's .param with its .bin beside it", NULL,
          VKF_PARAM_FLAGS & ~G_PARAM_CONSTRUCT));
  g_object_class_install_property (klass, precision_id,
      g_param_spec_enum ("precision", "Precision", "Of the model's weights and activations",
          vkf_enum_type ("GstVkfPrecision", precisions), VKF_PRECISION_FLOAT16, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_PROP_SCALE,
      g_param_spec_int ("scale", "Scale",
          "The factor by which the model enlarges, from the READY state on; 0 without a model", 0,
          G_MAXINT, 0, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

VkfModelProperty *
vkf_model_property_new (GstElement *element)
{
  VkfModelProperty *self = g_new0 (VkfModelProperty, 1);

  self->element = element;
  g_mutex_init (&self->lock);
  return self;
}

void
vkf_model_property_free (VkfModelProperty *self)
{
  g_clear_pointer (&self->model, vkf_model_unref);
  g_mutex_clear (&self->lock);
  g_free (self->path);
  g_free (self);
}

/* Reading takes a while, so it is done without the lock. */
static gboolean
load (VkfModelProperty *self, const gchar *path)
{
  g_autoptr (GError) error = NULL;
  VkfModel *model = path && *path ? vkf_model_load (path, &error) : NULL, *unused = model;

  if (!model) {
    if (!error)
      (void) vkf_refuse_settings (&error, "The property model names no file");
    vkf_error_post (error, self->element);
    return FALSE;
  }
  g_mutex_lock (&self->lock);
  if (self->is_open && g_strcmp0 (path, self->path) == 0) {
    unused = self->model;
    self->model = model;
    self->is_current = TRUE;
  }
  g_mutex_unlock (&self->lock);
  g_clear_pointer (&unused, vkf_model_unref);
  g_object_notify (G_OBJECT (self->element), "scale");
  return TRUE;
}

gboolean
vkf_model_property_set (VkfModelProperty *self, const GValue *path)
{
  gboolean is_open;

  g_mutex_lock (&self->lock);
  g_free (self->path);
  self->path = g_value_dup_string (path);
  self->is_current = FALSE;
  is_open = self->is_open;
  g_mutex_unlock (&self->lock);
  return is_open && load (self, g_value_get_string (path));
}

gboolean
vkf_model_property_get (VkfModelProperty *self, guint id, GValue *value)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (id == VKF_PROP_MODEL)
    g_value_set_string (value, self->path);
  else if (id == VKF_PROP_SCALE)
    g_value_set_int (value, self->model ? self->model->scale : 0);
  return id == VKF_PROP_MODEL || id == VKF_PROP_SCALE;
}

gboolean
vkf_model_property_follow (VkfModelProperty *self, GstStateChange transition)
{
  g_autofree gchar *path = NULL;
  gboolean needs_loading;

  g_mutex_lock (&self->lock);
  self->is_open = GST_STATE_TRANSITION_NEXT (transition) != GST_STATE_NULL;
  if (!self->is_open) {
    g_clear_pointer (&self->model, vkf_model_unref);
    self->is_current = FALSE;
  }
  path = g_strdup (self->path);
  needs_loading = !self->is_current &&
      (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
          (transition == GST_STATE_CHANGE_NULL_TO_READY && path));
  g_mutex_unlock (&self->lock);

  if (!needs_loading || load (self, path))
    return TRUE;
  if (transition == GST_STATE_CHANGE_NULL_TO_READY)
    vkf_model_property_follow (self, GST_STATE_CHANGE_READY_TO_NULL);
  return FALSE;
}

VkfModel *
vkf_model_property_ref_model (VkfModelProperty *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->model ? vkf_model_ref (self->model) : NULL;
}
