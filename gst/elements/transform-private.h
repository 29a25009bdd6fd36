/* SPDX-License-Identifier: LGPL-2.1-or-later
 * What the base class' files share.
 */
#pragma once

#include "transform.h"

/* transform-caps.c */
GstCaps *vkf_transform_transform_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter);
GstCaps *vkf_transform_fixate_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *allowed);
gboolean vkf_transform_set_caps (GstBaseTransform *base, GstCaps *in_caps, GstCaps *out_caps);
/* Copies the properties for the streaming thread, and sets needs_update if they have changed. */
void vkf_transform_take_settings (GstVkfTransform *self);
gboolean vkf_transform_describe_input (GstVkfTransform *self, GError **error);
/* Follows a change of properties or framing, renegotiating only if the output's caps must change.
 */
gboolean vkf_transform_update (GstVkfTransform *self, GError **error);
void vkf_transform_unplan (GstVkfTransform *self);

/* transform-pools.c */
gboolean vkf_transform_propose_allocation (GstVkfTransform *self, GstQuery *query);
/* Asks downstream again if it may have changed. FALSE while flushing. */
gboolean vkf_transform_ask_downstream (GstVkfTransform *self);
void vkf_transform_drop_pool (GstVkfTransform *self);

/* transform-frames.c */
GstFlowReturn vkf_transform_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer);
GstFlowReturn vkf_transform_submit_input (
    GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer);
GstFlowReturn vkf_transform_generate_output (GstBaseTransform *base, GstBuffer **output);

static inline GstBaseTransformClass *
vkf_base_transform_class (void)
{
  return g_type_class_peek_static (GST_TYPE_BASE_TRANSFORM);
}
