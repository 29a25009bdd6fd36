/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The properties model, precision and scale, and the model that the first one names.
 *
 * The model is loaded on the way to READY, and from then on by whoever sets the property. Failures
 * are posted on the element. It has a lock of its own, and any thread may call these.
 */
#pragma once

#include "base/settings.h"
#include "nn/model.h"

#define VKF_PROP_MODEL (VKF_FIRST_FREE_PROPERTY + 1)
#define VKF_PROP_SCALE (VKF_FIRST_FREE_PROPERTY + 2)

typedef struct VkfModelProperty VkfModelProperty;

/* `precision_id` is that of a VkfPrecision. */
void vkf_model_property_install (GObjectClass *klass, guint precision_id);

/* It does not keep the element alive. */
VkfModelProperty *vkf_model_property_new (GstElement *element);
void vkf_model_property_free (VkfModelProperty *property);

/* TRUE if that loaded a model. After a failure in mid-stream the old one stays. */
gboolean vkf_model_property_set (VkfModelProperty *property, const GValue *path);
/* FALSE if `id` is neither VKF_PROP_MODEL nor VKF_PROP_SCALE */
gboolean vkf_model_property_get (VkfModelProperty *property, guint id, GValue *value);

/* Call it before a change to READY or PAUSED, and after one to NULL. FALSE fails the change. READY
 * can be reached without a model, and PAUSED cannot. */
gboolean vkf_model_property_follow (VkfModelProperty *property, GstStateChange transition);
/* A new reference to the latest model, or NULL */
VkfModel *vkf_model_property_ref_model (VkfModelProperty *property);
