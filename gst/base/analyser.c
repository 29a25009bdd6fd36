/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements GstVkfAnalyser: follows the caps, the crop and the image-orientation tag, and lets the
 * subclass read each frame.
 */
#include "analyser.h"

#include "consumer.h"
#include "error.h"
#include "format/field.h"

G_DEFINE_ABSTRACT_TYPE (GstVkfAnalyser, gst_vkf_analyser, GST_TYPE_VKF_ELEMENT)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vkf_analyser_parent_class)
#define CLASS_OF(self) ((GstVkfAnalyserClass *) G_OBJECT_GET_CLASS (self))

/* ---- Negotiation ---- */

/* Both pads have the same caps, which must be among those that the sink pad can read. */
static GstCaps *
transform_caps (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) any = gst_caps_new_any ();
  g_autoptr (GstCaps) wanted = filter
      ? gst_caps_intersect_full (filter, caps, GST_CAPS_INTERSECT_FIRST)
      : gst_caps_ref (caps);

  return vkf_element_transform_caps (
      GST_VKF_ELEMENT (base), GST_PAD_SRC, any, wanted, (VkfCapsTransform){ 0 });
}

static gboolean
set_caps (GstBaseTransform *base, GstCaps *in_caps, GstCaps *out_caps)
{
  GstVkfAnalyser *self = (GstVkfAnalyser *) base;
  g_autoptr (GError) error = NULL;

  self->needs_update |= vkf_element_set_input_caps (&self->parent, in_caps);
  if (!self->needs_update)
    return TRUE;
  if (!vkf_frame_info_from_structure (&self->info, gst_caps_get_structure (self->parent.in_caps, 0),
          VKF_TENSOR_LAYOUT_AUTO, &error)) {
    vkf_element_fail (&self->parent, error);
    return FALSE;
  }
  vkf_element_follow_peers (&self->parent, out_caps);
  return TRUE;
}

/* Downstream gets upstream's buffers, so it says which metas they may have. If it proposes no
 * memory, this element proposes memory that the GPU can read without a copy. */
static gboolean
handle_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  if (direction != GST_PAD_SINK || GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return PARENT_CLASS->query (base, direction, query);
  ((GstVkfElement *) base)->is_settled = TRUE;
  if (gst_pad_peer_query (base->srcpad, query) &&
      (gst_query_get_n_allocation_pools (query) > 0 ||
          gst_query_get_n_allocation_params (query) > 0))
    return TRUE;
  return vkf_element_propose_memory (GST_VKF_ELEMENT (base), query);
}

/* ---- Frames ---- */

/* What downstream does with the picture is no matter here, because it gets the frame unturned. */
static VkfOrientation
choose_orientation (GstVkfAnalyser *self)
{
  if (self->props->direction != GST_VIDEO_ORIENTATION_AUTO)
    return vkf_orientation_from_method (self->props->direction);
  return self->tag.orientation == VKF_ORIENTATION_IDENTITY ||
          vkf_pad_leads_to_rotation (GST_BASE_TRANSFORM_SINK_PAD (self))
      ? VKF_ORIENTATION_IDENTITY
      : self->tag.orientation;
}

static gboolean
update (GstVkfAnalyser *self, GError **error)
{
  VkfRect visible;

  if (!vkf_frame_info_from_structure (&self->info, gst_caps_get_structure (self->parent.in_caps, 0),
          VKF_TENSOR_LAYOUT_AUTO, error) ||
      !vkf_find_source_region (
          self->props, &self->crop, &self->info, &visible, &self->source.region, error))
    return FALSE;
  self->source.pixel_aspect = self->info.pixel_aspect;
  self->source.orientation = choose_orientation (self);
  self->parent.is_settled = TRUE;
  self->needs_update = !CLASS_OF (self)->configure (self, error);
  return !self->needs_update;
}

/* Of an interlaced frame, only the earlier field is read, which needs no other frame. */
static VkfField
choose_field (const VkfFrameInfo *info, GstBuffer *frame)
{
  if (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    return vkf_buffer_get_field (frame);
  return vkf_buffer_is_interleaved (frame, info) ? vkf_buffer_get_first_field (frame, info)
                                                 : VKF_WHOLE_FRAME;
}

static gboolean
analyse (GstVkfAnalyser *self, GstBuffer *frame, GError **error)
{
  const VkfBufferCrop crop = vkf_buffer_read_crop (frame, &self->info);
  g_auto (VkfView) view = { 0 };
  VkfLayout layout;

  self->needs_update |= vkf_property_store_take (self->parent.store, 0, 0);
  self->needs_update |= memcmp (&crop, &self->crop, sizeof crop) != 0;
  self->crop = crop;
  return (!self->needs_update || update (self, error)) &&
      vkf_planes_read_layout (frame, &self->info, &layout, error) &&
      vkf_reader_open (self->parent.reader, frame, &self->info, &layout,
          self->props->element.n_threads, &view, error) &&
      CLASS_OF (self)->analyse (self, &view, choose_field (&self->info, frame), error);
}

static GstFlowReturn
submit_input_buffer (GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstFlowReturn flow;

  if (!vkf_element_begin_input (GST_VKF_ELEMENT (base), buffer, &flow))
    return flow;
  return PARENT_CLASS->submit_input_buffer (base, is_discont, buffer);
}

/* The frame is made writable only after the GPU has read it, and its references are gone. */
static GstFlowReturn
generate_output (GstBaseTransform *base, GstBuffer **output)
{
  GstVkfAnalyser *self = (GstVkfAnalyser *) base;
  g_autoptr (GstBuffer) frame = g_steal_pointer (&base->queued_buf);
  g_autoptr (GError) error = NULL;

  *output = NULL;
  if (!frame)
    return GST_FLOW_OK;
  if (!analyse (self, frame, &error))
    return vkf_element_fail_unless_flushing (&self->parent, error);
  self->parent.has_posted_error = FALSE;
  *output = gst_buffer_make_writable (g_steal_pointer (&frame));
  CLASS_OF (self)->add_metas (self, *output);
  return GST_FLOW_OK;
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkfAnalyser *self = (GstVkfAnalyser *) base;
  const VkfOrientation before = self->tag.orientation;

  if (!GST_EVENT_IS_SERIALIZED (event))
    return PARENT_CLASS->sink_event (base, event);
  if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START)
    self->tag = (VkfOrientationTag){ 0 };
  else if (GST_EVENT_TYPE (event) == GST_EVENT_TAG)
    vkf_orientation_tag_read (&self->tag, event);
  self->needs_update |= self->tag.orientation != before;
  return PARENT_CLASS->sink_event (base, event);
}

/* ---- The object ---- */

static gboolean
start (GstBaseTransform *base)
{
  GstVkfAnalyser *self = (GstVkfAnalyser *) base;

  self->tag = (VkfOrientationTag){ 0 };
  self->needs_update = TRUE;
  return PARENT_CLASS->start (base);
}

void
vkf_analyser_init_properties (GstVkfAnalyser *self, VkfFilterProperties *props, gsize size)
{
  self->parent.store = vkf_property_store_new (props, size);
  self->props = props;
}

static void
gst_vkf_analyser_class_init (GstVkfAnalyserClass *klass)
{
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_type_mark_as_plugin_api (GST_TYPE_VKF_ANALYSER, 0);
  vkf_element_class_use_properties (G_OBJECT_CLASS (klass));
  vkf_install_crop_properties (G_OBJECT_CLASS (klass));
  vkf_install_direction_property (G_OBJECT_CLASS (klass));
  vkf_element_class_add_passing_pads (GST_ELEMENT_CLASS (klass));

  base_class->transform_caps = transform_caps;
  base_class->set_caps = set_caps;
  base_class->query = handle_query;
  base_class->submit_input_buffer = submit_input_buffer;
  base_class->generate_output = generate_output;
  base_class->sink_event = sink_event;
  base_class->start = start;
}

static void
gst_vkf_analyser_init (GstVkfAnalyser *self)
{
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), TRUE);
}
