/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The properties model and precision of an element that runs a model.
 *
 * The model is loaded during the change to READY, and after that by the thread that sets the
 * property. The element can reach READY without a model, but not PAUSED.
 */
#pragma once

#include "element.h"
#include "infer/overflow.h"
#include "nn/model.h"

/* The loaded model. It is part of the properties struct, so that a new model takes effect together
 * with the other properties of the same g_object_set (). Without a model, only `path` is set. */
typedef struct {
  VkfModel *model; /* owned by the property store */
  const gchar *path; /* interned */
  /* These are copied from `model`, which caps queries see as NULL. */
  VkfModelKind kind;
  gint scale, fixed_size[2];
} VkfModelValue;

/* The properties struct of an element that runs a model begins with this struct. */
typedef struct {
  VkfFilterProperties filter;
  VkfModelValue model;
  VkfPrecisionMode precision;
} VkfInferenceProperties;

/* Fails if the element cannot use the model. */
typedef gboolean (*VkfModelCheckFunc) (const VkfModel *model, GError **error);

typedef struct {
  GstVkfElement *element;
  VkfModelCheckFunc check; /* NULL if any model will do */
  GParamSpec *dependent; /* a property that changes with the model, or NULL */

  GMutex lock; /* held by any thread while it changes the VkfModelValue, and guards the rest */
  gboolean loads_at_once; /* setting the property loads the file */
  gboolean has_model;
} VkfModelProperty;

void vkf_install_model_properties (GObjectClass *klass);

/* Call this in the instance initialiser, once the element has its property store. */
void vkf_model_property_init (VkfModelProperty *property, GstVkfElement *element);
void vkf_model_property_clear (VkfModelProperty *property);

/* Implements set_property () for the class that has called vkf_install_model_properties (). */
void vkf_model_property_set (VkfModelProperty *property, guint id, const GValue *value);
/* Call this first in change_state (). Returns FALSE after posting an error. */
gboolean vkf_model_property_change_state (VkfModelProperty *property, GstStateChange transition);

/* Fills in the precision and the steps for mean, std and channel-order. */
gboolean vkf_describe_preprocessing (const VkfModel *model, const VkfTensorValues *values,
    VkfPrecision precision, VkfPrePostProcessing *pre_post, GError **error);
