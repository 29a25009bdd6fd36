/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Negotiates the caps of a GstVkfImageFilter, and updates its config: all that is derived from the
 * caps, the properties and the crop meta. "The tag" is the image-orientation tag.
 */
#include "caps/interlacing.h"
#include "consumer.h"
#include "image-filter.h"

#define GST_CAT_DEFAULT vkf_debug
#define CLASS_OF GST_VKF_IMAGE_FILTER_GET_CLASS

/* The frame rate assumed for the latency if the caps have none: the lowest of interlaced TV */
#define FALLBACK_RATE 25

static GstCaps *
transform_caps (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstVkfImageFilter *self = (GstVkfImageFilter *) base;
  const GstVkfImageFilterClass *klass = CLASS_OF (self);
  g_autofree VkfFilterProperties *props = vkf_property_store_copy (self->parent.store);
  gboolean may_double_rate = vkf_image_filter_may_double_rate (self, props);
  VkfCapsTransform transform = {
    .keeps_stream = klass->keeps_stream,
    .keeps_pixel_aspect = klass->keeps_pixel_aspect,
    .makes_progressive = klass->makes_progressive,
    /* Deinterlacing can double the frame rate, so upstream may send interlaced video at half the
     * output rate. If `filter` does not mention interlacing, offer that only as a last resort:
     * videorate would choose the half rate, and label progressive video as interlaced. */
    .may_double_rate = may_double_rate &&
        (direction == GST_PAD_SINK || !filter || vkf_caps_mention_interlacing (filter)),
    .transposes = vkf_orientation_transposes (vkf_orientation_from_method (props->direction)),
    .layout = direction == GST_PAD_SRC ? props->element.tensor_layout : props->element.input_layout,
    .map_extent = g_atomic_int_get (&self->is_cropped_by_meta) ? NULL : klass->map_extent,
    .data = props,
  };
  GstCaps *result = vkf_element_transform_caps (&self->parent, direction, caps, filter, transform);

  if (gst_caps_is_empty (result) && may_double_rate && !transform.may_double_rate) {
    transform.may_double_rate = TRUE;
    gst_caps_take (
        &result, vkf_element_transform_caps (&self->parent, direction, caps, filter, transform));
  }
  return result;
}

gboolean
vkf_image_filter_keeps_memory (const GstVkfImageFilter *self)
{
  GstCaps *sink_caps = self->parent.sink_caps;
  const VkfInteropBackend *backend = vkf_backend_of_caps (sink_caps);

  return backend == vkf_backend_of_caps (self->out_caps) &&
      (!backend || !backend->passes_through || backend->passes_through (sink_caps, self->out_caps));
}

static void
apply_geometry (GstVkfImageFilter *self)
{
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  VkfGeometry navigation = self->config.geometry;
  gboolean passthrough = self->config.is_identity && vkf_image_filter_keeps_memory (self) &&
      vkf_image_filter_reads_upstream (self);

  /* Upstream's coordinates are relative to the rectangle of its crop meta. */
  for (gint axis = VKF_X; axis <= VKF_Y; axis++)
    navigation.src.origin[axis] -= self->config.visible.origin[axis];
  vkf_element_set_navigation (&self->parent, &navigation);

  if (passthrough == gst_base_transform_is_passthrough (base))
    return;
  GST_INFO_OBJECT (base, "passthrough is %s", passthrough ? "on" : "off");
  gst_base_transform_set_passthrough (base, passthrough);
  /* In passthrough, downstream answers upstream's allocation query, so upstream must ask again. */
  if (gst_pad_has_current_caps (base->srcpad))
    gst_base_transform_reconfigure_sink (base);
}

/* Deinterlacing adds two fields of latency. Pairing alternate fields into a frame adds one. */
static void
update_latency (GstVkfImageFilter *self)
{
  const VkfConfig *config = &self->config;
  const VkfFraction rate =
      config->buffer.rate.n > 0 ? config->buffer.rate : (VkfFraction){ FALLBACK_RATE, 1 };
  guint n_fields = config->field_handling == VKF_FIELDS_DEINTERLACED ? 2 : 0;
  GstClockTime latency;

  if (config->field_handling != VKF_FIELDS_UNCHANGED &&
      config->buffer.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    n_fields++;
  latency = gst_util_uint64_scale_int (n_fields * GST_SECOND / 2, rate.d, rate.n);
  if (latency == self->latency)
    return;
  GST_OBJECT_LOCK (self);
  self->latency = latency;
  GST_OBJECT_UNLOCK (self);
  gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static gboolean
configure_output (GstVkfImageFilter *self, GstCaps *out_caps, GError **error)
{
  gst_clear_caps (&self->out_caps);
  if (!vkf_image_filter_describe_output (self, out_caps, error))
    return FALSE;
  vkf_element_follow_peers (&self->parent, out_caps);
  self->out_caps = gst_caps_ref (out_caps);
  self->needs_update = FALSE;
  apply_geometry (self);
  update_latency (self);
  return TRUE;
}

static GstCaps *
fixate_caps (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *allowed)
{
  GstVkfImageFilter *self = (GstVkfImageFilter *) base;
  g_autoptr (GstCaps) choice = allowed;
  g_autoptr (GError) error = NULL;
  GstCaps *result;

  gst_clear_caps (&self->allowed);
  /* Without a peer, GstBaseTransform allows only the input's own caps. */
  if (!gst_pad_is_linked (base->srcpad))
    gst_caps_take (&choice, vkf_element_get_allowed_caps (&self->parent));
  self->preferences = vkf_pad_get_consumer_preferences (base->srcpad);
  result = vkf_image_filter_fixate (self, choice, &error);
  if (!result)
    vkf_element_fail (&self->parent, error);
  return result ? result : gst_caps_new_empty ();
}

static gboolean
set_caps (GstBaseTransform *base, GstCaps *in_caps, GstCaps *out_caps)
{
  GstVkfImageFilter *self = (GstVkfImageFilter *) base;
  g_autoptr (GError) error = NULL;

  GST_INFO_OBJECT (base, "%" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, in_caps, out_caps);
  if (vkf_image_filter_describe_input (self, &error) && configure_output (self, out_caps, &error))
    return TRUE;
  vkf_element_fail (&self->parent, error);
  return FALSE;
}

/* Applies a change of the properties or the crop meta. Renegotiates only if the caps change. */
static gboolean
update_config (GstVkfImageFilter *self, GError **error)
{
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (base->srcpad);
  g_autoptr (GstCaps) wanted = NULL;

  if (!vkf_image_filter_describe_input (self, error))
    return FALSE;
  /* A caps query takes longer than processing a frame, so first check whether fixating the last
   * query's result (`allowed`) still gives the current caps. */
  if (current && self->allowed)
    wanted = vkf_image_filter_fixate (self, self->allowed, NULL);
  if (wanted && gst_caps_is_equal (current, wanted))
    return configure_output (self, wanted, error);

  gst_caps_take (&self->allowed, vkf_element_get_allowed_caps (&self->parent));
  self->preferences = vkf_pad_get_consumer_preferences (base->srcpad);
  gst_caps_take (&wanted, vkf_image_filter_fixate (self, self->allowed, error));
  if (!wanted)
    return FALSE;

  /* For equal caps, GstBaseTransform would skip set_caps () and stall the pipeline for nothing. */
  if (!current || !gst_caps_is_equal (current, wanted))
    gst_base_transform_reconfigure_src (base);
  return configure_output (self, wanted, error);
}

/* A zoom never changes the caps. Renderers with precomputed filter weights must be rebuilt. */
static void
follow_zoom (GstVkfImageFilter *self)
{
  if (!vkf_image_filter_follow_zoom (self))
    return;
  for (gint scan = 0; scan < VKF_N_SCANS; scan++)
    if (self->renderers[scan] && !vkf_image_renderer_computes_weights (self->renderers[scan]))
      g_clear_pointer (&self->renderers[scan], vkf_image_renderer_free);
  apply_geometry (self);
}

/* Updates self->props. Changes of zoom and pan do not set `needs_update`; see follow_zoom (). */
static void
take_properties (GstVkfImageFilter *self)
{
  if (!self->keeps_properties)
    self->needs_update |= vkf_property_store_take (
        self->parent.store, offsetof (VkfFilterProperties, zoom), sizeof (VkfZoom));
}

/* Stores the tag that video-direction=auto follows from the next frame on. The pipeline is searched
 * for other rotating elements only when the orientation changes. So if the user later enables
 * rotation in a video sink, a repeated tag does not make this filter stop rotating. */
static void
set_tag (GstVkfImageFilter *self, VkfOrientationTag tag)
{
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  VkfOrientation old_orientation = vkf_image_filter_get_auto_orientation (self);

  if (tag.orientation != self->tag.orientation && GST_IS_VIDEO_DIRECTION (self))
    self->is_rotated_elsewhere =
        vkf_pad_leads_to_rotation (base->sinkpad) || vkf_pad_leads_to_rotation (base->srcpad);
  self->tag = tag;
  if (self->props->direction != GST_VIDEO_ORIENTATION_AUTO ||
      vkf_image_filter_get_auto_orientation (self) == old_orientation)
    return;
  /* Without `out_caps`, fixation chooses the output size afresh, as it does for new input caps. */
  self->needs_update = TRUE;
  gst_clear_caps (&self->out_caps);
}

/* While this filter rotates, the tag is sent as rotate-0, or downstream would rotate again. */
static void
update_downstream_tag (GstVkfImageFilter *self)
{
  GstBaseTransform *base = GST_BASE_TRANSFORM (self);
  gboolean resets_tag = self->props->direction == GST_VIDEO_ORIENTATION_AUTO
      ? !self->is_rotated_elsewhere
      : self->props->direction != GST_VIDEO_ORIENTATION_IDENTITY;

  if (resets_tag != self->resets_tag)
    vkf_orientation_resend (base->sinkpad, base->srcpad, resets_tag);
  self->resets_tag = resets_tag;
}

gboolean
vkf_image_filter_follow_buffer (GstVkfImageFilter *self, GstBuffer *buffer, GError **error)
{
  VkfBufferCrop crop = vkf_buffer_read_crop (buffer, &self->config.buffer);
  gboolean has_new_crop;

  /* Frames from `interlaced_input` have no GstVideoMeta to give a size, so keep the last size. */
  if (self->interlaced_input)
    memcpy (crop.frame_size, self->crop.frame_size, sizeof crop.frame_size);
  has_new_crop = memcmp (&crop, &self->crop, sizeof crop) != 0;
  if (CLASS_OF (self)->finish_outputs &&
      (has_new_crop ||
          (!self->keeps_properties && vkf_property_store_has_changes (self->parent.store))))
    CLASS_OF (self)->finish_outputs (self);
  take_properties (self);

  /* If no tag has come, discard the one that vkf_image_filter_follow_caps () may have predicted. */
  if (!self->tag.is_tagged)
    set_tag (self, (VkfOrientationTag){ 0 });
  self->has_had_buffer = TRUE;
  update_downstream_tag (self);

  self->needs_update |= has_new_crop;
  self->crop = crop;
  if (!self->needs_update)
    follow_zoom (self);
  return !self->needs_update || update_config (self, error);
}

gboolean
vkf_image_filter_follow_caps (GstVkfImageFilter *self, GError **error)
{
  GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD (self);

  take_properties (self);
  /* A tag that arrives after the caps could swap width and height, and muxers such as qtmux refuse
   * new caps. So predict the tag from the sticky events further upstream. */
  if (GST_IS_VIDEO_DIRECTION (self) && !self->tag.is_tagged && !self->has_had_buffer)
    set_tag (self, (VkfOrientationTag){ vkf_pad_peek_upstream_orientation (sink) });
  return vkf_image_filter_describe_input (self, error);
}

void
vkf_image_filter_follow_tag (GstVkfImageFilter *self, VkfOrientationTag tag)
{
  take_properties (self);
  set_tag (self, tag);
  update_downstream_tag (self);
}

void
vkf_image_filter_forget_tag (GstVkfImageFilter *self)
{
  set_tag (self, (VkfOrientationTag){ 0 });
  self->is_rotated_elsewhere = self->resets_tag = self->has_had_buffer = FALSE;
}

void
vkf_image_filter_class_init_caps (GstBaseTransformClass *klass)
{
  klass->transform_caps = transform_caps;
  klass->fixate_caps = fixate_caps;
  klass->set_caps = set_caps;
}
