/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The base class' negotiation, and what it derives from caps and properties.
 */
#include "transform-private.h"

#include <string.h>

#include "error.h"

#define GST_CAT_DEFAULT vkf_debug

void
vkf_transform_take_settings (GstVkfTransform *self)
{
  GstVkfTransformClass *klass = VKF_TRANSFORM_GET_CLASS (self);
  VkfSettings settings;

  GST_OBJECT_LOCK (self);
  memcpy (&settings, &self->published, sizeof settings);
  if (klass->amend_settings)
    klass->amend_settings (self, &settings);
  /* Padding bytes that differ cost a needless update at worst.
   * NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
  if (memcmp (&settings, &self->settings, sizeof settings) != 0)
    self->needs_update = TRUE;
  memcpy (&self->settings, &settings, sizeof settings);
  self->is_streaming = TRUE;
  GST_OBJECT_UNLOCK (self);
}

static VkfTensorLayout
output_layout (const VkfSettings *settings, VkfTensorLayout of_origin)
{
  return settings->tensor_layout != VKF_TENSOR_LAYOUT_AUTO ? settings->tensor_layout : of_origin;
}

GstCaps *
vkf_transform_transform_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstVkfTransform *self = VKF_TRANSFORM (base);
  GstVkfTransformClass *klass = VKF_TRANSFORM_GET_CLASS (self);
  gboolean upstream = direction == GST_PAD_SRC;
  g_autoptr (GstCaps) template_caps =
      gst_pad_get_pad_template_caps (upstream ? base->sinkpad : base->srcpad);
  g_autoptr (GstCaps) result = NULL;
  VkfSettings settings;
  VkfCapsRules rules = { klass->keeps_stream, klass->keeps_pixel_aspect, upstream,
    .data = &settings };

  GST_OBJECT_LOCK (self);
  settings = self->is_streaming ? self->settings : self->published;
  rules.map_length = self->is_cropped_by_meta ? NULL : klass->map_length;
  GST_OBJECT_UNLOCK (self);

  rules.layout = upstream ? settings.tensor_layout : settings.input_layout;
  result = vkf_caps_widen (caps, template_caps, &rules);
  return filter ? gst_caps_intersect_full (filter, result, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer (&result);
}

static gboolean
apply_framing (GstVkfTransform *self, GError **error)
{
  const VkfFraming *framing = &self->framing;
  gboolean is_cropped =
      framing->visible.size[VKF_X] > 0 && !vkf_size_is_equal (framing->visible.size, self->in.size);

  GST_OBJECT_LOCK (self);
  self->is_cropped_by_meta = is_cropped;
  GST_OBJECT_UNLOCK (self);

  if (framing->size[VKF_X] > 0 && !vkf_frame_info_resize (&self->in, framing->size, error))
    return FALSE;
  self->visible =
      framing->visible.size[VKF_X] > 0 ? framing->visible : vkf_frame_info_rect (&self->in);
  for (gint d = VKF_X; d <= VKF_Y; d++)
    if (self->visible.size[d] > self->in.size[d] - self->visible.origin[d])
      return vkf_refuse_format (error,
          "The crop meta (%dx%d at %d,%d) does not fit the %dx%d frame", self->visible.size[VKF_X],
          self->visible.size[VKF_Y], self->visible.origin[VKF_X], self->visible.origin[VKF_Y],
          self->in.size[VKF_X], self->in.size[VKF_Y]);
  return vkf_crop_region (self->visible, self->settings.crop, &self->region, error);
}

gboolean
vkf_transform_describe_input (GstVkfTransform *self, GError **error)
{
  GstVkfTransformClass *klass = VKF_TRANSFORM_GET_CLASS (self);

  /* Until this succeeds and the output is known too, no buffer may go by the old description. */
  self->needs_update = TRUE;
  vkf_transform_unplan (self);
  if (!vkf_frame_info_from_structure (
          &self->in, gst_caps_get_structure (self->in_caps, 0), self->settings.input_layout, error))
    return FALSE;
  if (self->in.n_transposed && !klass->is_inverse)
    return vkf_refuse_format (error, "Only vkttamerge takes two tensors in a buffer");

  gst_caps_replace (&self->origin_caps, self->in_caps);
  self->origin = self->in;
  return apply_framing (self, error) && (!klass->find_origin || klass->find_origin (self, error));
}

gboolean
vkf_multiply_rate (VkfFraction *rate, gint factor, GError **error)
{
  return gst_util_fraction_multiply (rate->n, rate->d, factor, 1, &rate->n, &rate->d) ||
      vkf_refuse_caps (error, "%d times the frame rate exceeds the limit of %d", factor, G_MAXINT);
}

static gboolean
get_shape (gpointer data, const VkfFormat *format, const GstStructure *allowed, VkfShape *shape,
    GError **error)
{
  GstVkfTransform *self = data;
  GstVkfTransformClass *klass = VKF_TRANSFORM_GET_CLASS (self);
  const VkfFrameInfo *origin = &self->origin;

  *shape = (VkfShape){
    .picture = { { self->region.size[VKF_X], self->region.size[VKF_Y] }, origin->pixel_aspect },
    .n_images = origin->n_images,
    .rate = origin->rate,
  };
  if (!vkf_format_is_tensor (format) && !klass->is_inverse) {
    shape->n_images = 1;
    if (!vkf_multiply_rate (&shape->rate, origin->n_images, error))
      return FALSE;
  }
  return klass->get_shape (self, format, allowed, shape, error);
}

static GstCaps *
fixate (GstVkfTransform *self, GstCaps *allowed, GError **error)
{
  static const gint types[] = {
    [VKF_TENSOR_TYPE_AUTO] = VKF_TYPE_F16,
    [VKF_TENSOR_TYPE_UINT8] = VKF_TYPE_U8,
    [VKF_TENSOR_TYPE_INT8] = VKF_TYPE_S8,
    [VKF_TENSOR_TYPE_INT16] = VKF_TYPE_S16,
    [VKF_TENSOR_TYPE_FLOAT16] = VKF_TYPE_F16,
    [VKF_TENSOR_TYPE_FLOAT32] = VKF_TYPE_F32,
  };
  const VkfFormat *origin = &self->origin.format;
  gboolean from_tensor = vkf_format_is_tensor (origin);
  VkfTensorType type = self->settings.tensor_type;
  const VkfFixation fixation = {
    .source_caps = gst_caps_get_structure (self->origin_caps, 0),
    .source = &self->origin,
    .tensor_type = from_tensor && type == VKF_TENSOR_TYPE_AUTO ? origin->type : types[type],
    .tensor_channels = MIN (
        origin->n_components, from_tensor ? VKF_TRANSFORM_GET_CLASS (self)->max_free_channels : 3),
    .tensor_layout = output_layout (&self->settings, origin->tensor_layout),
    .get_shape = get_shape,
    .data = self,
  };

  return vkf_caps_fixate (allowed, &fixation, error);
}

GstCaps *
vkf_transform_fixate_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *allowed)
{
  g_autoptr (GstCaps) owned = allowed;
  g_autoptr (GError) error = NULL;
  GstCaps *result = fixate (VKF_TRANSFORM (base), owned, &error);

  if (!result)
    vkf_transform_fail (VKF_TRANSFORM (base), error);
  return result ? result : gst_caps_new_empty ();
}

static gboolean
apply_tensor_values (GstVkfTransform *self, GError **error)
{
  gboolean inverse = VKF_TRANSFORM_GET_CLASS (self)->is_inverse;
  gboolean from_video = !vkf_format_is_tensor (&self->in.format);
  gboolean to_video = !vkf_format_is_tensor (&self->out.format);
  gboolean was_video = !vkf_format_is_tensor (&self->origin.format);
  VkfApplyFlags in_flags = (to_video || inverse ? VKF_APPLY_NORMALIZATION : 0) |
      (to_video || was_video ? VKF_APPLY_CHANNEL_ORDER : 0);
  VkfApplyFlags out_flags = (from_video || !inverse ? VKF_APPLY_NORMALIZATION : 0) |
      (from_video ? VKF_APPLY_CHANNEL_ORDER : 0);

  return vkf_tensor_values_apply (&self->settings.values, &self->in, in_flags, error) &&
      vkf_tensor_values_apply (&self->settings.values, &self->out, out_flags, error);
}

static void
place_picture (GstVkfTransform *self)
{
  GstVkfTransformClass *klass = VKF_TRANSFORM_GET_CLASS (self);
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  gboolean passthrough = klass->place && klass->place (self) &&
      vkf_rect_is_equal (self->region, vkf_frame_info_rect (&self->in)) &&
      vkf_frames_are_alike (&self->in, &self->out);

  GST_OBJECT_LOCK (self);
  self->has_geometry = klass->place != NULL;
  self->navigation = self->geometry;
  for (gint d = VKF_X; d <= VKF_Y; d++)
    self->navigation.src.origin[d] -= self->visible.origin[d];
  GST_OBJECT_UNLOCK (self);

  if (passthrough == gst_base_transform_is_passthrough (base))
    return;
  GST_INFO_OBJECT (self, "passthrough is %s", passthrough ? "on" : "off");
  gst_base_transform_set_passthrough (base, passthrough);
  /* Upstream's allocation was answered by the wrong element. */
  if (gst_pad_has_current_caps (base->srcpad))
    gst_base_transform_reconfigure_sink (base);
}

static gboolean
configure (GstVkfTransform *self, GstCaps *out_caps, GError **error)
{
  if (!vkf_transform_describe_input (self, error) ||
      !vkf_frame_info_from_structure (&self->out, gst_caps_get_structure (out_caps, 0),
          output_layout (&self->settings, self->origin.format.tensor_layout), error) ||
      !apply_tensor_values (self, error))
    return FALSE;

  self->n_splits = 1;
  if (!vkf_format_is_tensor (&self->out.format) && !VKF_TRANSFORM_GET_CLASS (self)->is_inverse) {
    self->n_splits = self->in.n_images;
    self->in.n_images = 1;
  }

  if (!self->out_caps || !gst_caps_is_equal (self->out_caps, out_caps))
    vkf_transform_drop_pool (self);
  gst_caps_replace (&self->out_caps, out_caps);
  place_picture (self);
  self->needs_update = FALSE;
  return TRUE;
}

gboolean
vkf_transform_set_caps (GstBaseTransform *base, GstCaps *in_caps, GstCaps *out_caps)
{
  g_autoptr (GError) error = NULL;

  GST_INFO_OBJECT (base, "%" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, in_caps, out_caps);
  if (configure (VKF_TRANSFORM (base), out_caps, &error))
    return TRUE;
  vkf_transform_fail (VKF_TRANSFORM (base), error);
  return FALSE;
}

gboolean
vkf_transform_update (GstVkfTransform *self, GError **error)
{
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (base->srcpad);
  g_autoptr (GstCaps) possible = NULL, allowed = NULL, wanted = NULL;

  if (!vkf_transform_describe_input (self, error))
    return FALSE;

  possible = vkf_transform_transform_caps (base, GST_PAD_SINK, self->in_caps, NULL);
  allowed = gst_pad_peer_query_caps (base->srcpad, possible);
  if (gst_caps_is_empty (allowed)) {
    /* Fixation can tell how the output differs from what downstream wants. */
    g_autoptr (GstCaps) theirs = gst_pad_peer_query_caps (base->srcpad, NULL);
    g_autoptr (GstCaps) ours = gst_pad_get_pad_template_caps (base->srcpad);

    gst_caps_take (&allowed, gst_caps_intersect_full (theirs, ours, GST_CAPS_INTERSECT_FIRST));
  }
  wanted = fixate (self, allowed, error);
  if (!wanted)
    return FALSE;

  /* GstBaseTransform would skip set_caps () for equal caps, and stall the pipeline for nothing. */
  if (!current || !gst_caps_is_equal (current, wanted))
    gst_base_transform_reconfigure_src (base);
  return configure (self, wanted, error);
}

void
vkf_transform_unplan (GstVkfTransform *self)
{
  VKF_TRANSFORM_GET_CLASS (self)->unplan (self);
  self->is_planned = FALSE;
}
