/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements the data flow of GstVkfImageFilter; see also image-filter-caps.c and -config.c. Where
 * needed, input first goes through `interlaced_input`, which deinterlaces it or weaves it (pairs
 * alternate fields into frames). The resulting frames take the place of upstream's buffers.
 */
#include "image-filter.h"

#include "memory/allocator.h"
#include "meta/tile-meta.h"
#include "meta/timestamps.h"
#include "plan/scale.h"

G_DEFINE_ABSTRACT_TYPE (GstVkfImageFilter, gst_vkf_image_filter, GST_TYPE_VKF_ELEMENT)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vkf_image_filter_parent_class)
#define CLASS_OF GST_VKF_IMAGE_FILTER_GET_CLASS

/* ---- Input ---- */

/* Runs GstBaseTransform's chain function, and takes ownership of `buffer`. The buffer comes from
 * `interlaced_input` if that exists, and otherwise from upstream. */
static GstFlowReturn
process_frame (GstVkfImageFilter *self, GstBuffer *buffer)
{
  GstFlowReturn flow =
      self->parent_chain (GST_BASE_TRANSFORM_SINK_PAD (self), GST_OBJECT (self), buffer);

  /* A frame with several outputs still holds its input buffer if one of the pushes has failed. */
  vkf_frame_clear (&self->frame);
  return flow;
}

/* Takes ownership of `buffer`. */
static GstFlowReturn
add_interlaced_buffer (GstVkfImageFilter *self, GstBuffer *buffer)
{
  g_autoptr (GstBuffer) owned = buffer;
  g_autoptr (GError) error = NULL;

  if (!vkf_interlaced_input_add (self->interlaced_input, owned,
          GST_BASE_TRANSFORM (self)->segment.rate < 0, self->parent.reader,
          self->props->element.n_threads, &error))
    return vkf_element_fail_unless_flushing (&self->parent, error);
  return GST_FLOW_OK;
}

/* Processes the woven or deinterlaced frames that are ready, or with `drains` all that are left.
 * After a failure, the remaining frames are dropped. */
static GstFlowReturn
process_interlaced_frames (GstVkfImageFilter *self, gboolean drains)
{
  VkfInterlacedInput *input = self->interlaced_input;
  GstFlowReturn flow = GST_FLOW_OK;
  guint count;

  while (input && (count = vkf_interlaced_input_advance (input, drains, self->config.doubles_rate)))
    for (guint index = 0; index < count && flow == GST_FLOW_OK; index++) {
      GstBuffer *frame = vkf_interlaced_input_make_frame (input, index, count);

      flow = frame ? process_frame (self, frame)
                   : vkf_element_fail_unless_flushing (&self->parent, NULL);
    }
  return flow;
}

static void
close_interlaced_input (GstVkfImageFilter *self)
{
  if (!self->interlaced_input)
    return;
  g_clear_pointer (&self->interlaced_input, vkf_interlaced_input_free);
  self->active_field_handling = VKF_FIELDS_UNCHANGED;
  self->needs_update = TRUE;
}

/* Drains and closes `interlaced_input`. The next buffer opens a new one if necessary. */
static GstFlowReturn
finish_interlaced_input (GstVkfImageFilter *self)
{
  GstFlowReturn flow = process_interlaced_frames (self, TRUE);

  if (CLASS_OF (self)->finish_outputs)
    CLASS_OF (self)->finish_outputs (self);
  close_interlaced_input (self);
  return flow;
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstVkfImageFilter *self = GST_VKF_IMAGE_FILTER (parent);
  GstFlowReturn flow = vkf_element_take_flow (&self->parent);

  /* An empty GAP buffer must become a GAP event before `interlaced_input` tries to read it. */
  if (flow == GST_FLOW_OK && self->interlaced_input && gst_buffer_get_size (buffer) == 0 &&
      !vkf_element_begin_input (&self->parent, buffer, &flow))
    return flow;
  if (flow == GST_FLOW_OK && self->interlaced_input &&
      (self->config.field_handling != self->active_field_handling ||
          !vkf_interlaced_input_accepts (self->interlaced_input, buffer, self->parent.in_caps)))
    flow = finish_interlaced_input (self);
  if (flow != GST_FLOW_OK) {
    gst_buffer_unref (buffer);
    return flow;
  }

  flow =
      self->interlaced_input ? add_interlaced_buffer (self, buffer) : process_frame (self, buffer);
  return flow == GST_FLOW_OK ? process_interlaced_frames (self, FALSE) : flow;
}

static GstFlowReturn
submit_input_buffer (GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstVkfImageFilter *self = GST_VKF_IMAGE_FILTER (base);
  g_autoptr (GstBuffer) owned = NULL;
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow;

  if (!vkf_element_begin_input (&self->parent, buffer, &flow))
    return flow;
  owned = buffer;

  if (!vkf_image_filter_follow_buffer (self, buffer, &error))
    return vkf_element_fail_unless_flushing (&self->parent, error);

  if (!gst_buffer_get_custom_meta (buffer, VKF_TILE_META))
    return PARENT_CLASS->submit_input_buffer (base, is_discont, g_steal_pointer (&owned));
  /* For a tile (a buffer with part of a frame), do what the parent class does, but without QoS:
   * dropping one late tile would waste the work on all the other tiles of its frame. */
  if (!gst_base_transform_reconfigure (base))
    return GST_PAD_IS_FLUSHING (base->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
  gst_buffer_replace (&base->queued_buf, buffer);
  return GST_FLOW_OK;
}

static VkfScan
find_scan (const VkfConfig *config, GstBuffer *buffer)
{
  if (config->out.interlace_mode == GST_VIDEO_INTERLACE_MODE_PROGRESSIVE)
    return VKF_SCAN_WHOLE;
  if (config->in.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    return (VkfScan) vkf_buffer_get_field (buffer);
  return vkf_buffer_is_interleaved (buffer, &config->in) ? VKF_SCAN_BOTH : VKF_SCAN_WHOLE;
}

/* Takes ownership of `buffer`. */
static void
set_frame (GstVkfImageFilter *self, GstBuffer *buffer, VkfLayout layout)
{
  vkf_frame_clear (&self->frame);
  self->frame =
      (VkfFrame){ buffer, layout, find_scan (&self->config, buffer), (guint) self->config.n_parts };
}

/* Returns whether a woven or deinterlaced frame can be pushed as it is. Such a frame is in device
 * memory, so downstream must be another of our elements. */
static gboolean
can_push_interlaced_frame (const GstVkfImageFilter *self)
{
  const VkfConfig *config = &self->config;

  return config->is_identity && self->parent.allocation.target == VKF_TARGET_DEVICE &&
      !vkf_backend_of_caps (self->out_caps) && !config->out.has_gaps &&
      vkf_layout_is_equal (&config->in.layout, &config->out.layout);
}

/* Does the work of begin_frame () for input that must be woven or deinterlaced. Only negotiation
 * shows that `interlaced_input` is needed, so the first buffer gets here from upstream, and is fed
 * to a new `interlaced_input`. Later buffers are the frames that `interlaced_input` has made. */
static GstFlowReturn
begin_interlaced_frame (GstVkfImageFilter *self, GstBuffer *buffer, GstBuffer **passed)
{
  g_autoptr (GstBuffer) owned = buffer;
  g_autoptr (GError) error = NULL;

  if (!vkf_element_query_allocation (&self->parent))
    return GST_FLOW_FLUSHING;
  if (self->interlaced_input) {
    /* `buffer` is a woven or deinterlaced frame. Drop it if the output has just been renegotiated
     * to interlace-mode=alternate, which needs a single field in each buffer. */
    if (self->config.out.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
      return GST_FLOW_OK;
    if (can_push_interlaced_frame (self))
      *passed = g_steal_pointer (&owned);
    else
      set_frame (self, g_steal_pointer (&owned), self->config.in.layout);
    return GST_FLOW_OK;
  }

  self->interlaced_input = vkf_interlaced_input_new (self->parent.context, &self->config.buffer,
      &self->config.in, self->config.field_handling == VKF_FIELDS_DEINTERLACED, &error);
  if (!self->interlaced_input)
    return vkf_element_fail (&self->parent, error);
  self->active_field_handling = self->config.field_handling;
  return add_interlaced_buffer (self, g_steal_pointer (&owned));
}

/* Upstream may have chosen its strides and offsets from this element's answer to the allocation
 * query. A layout other than the default can pass only if downstream supports GstVideoMeta. */
static gboolean
can_pass_through (GstVkfImageFilter *self)
{
  return self->config.is_identity && vkf_image_filter_keeps_memory (self) &&
      (vkf_backend_of_caps (self->out_caps) ||
          vkf_layout_is_equal (&self->frame.layout, &self->config.out.layout) ||
          (vkf_element_query_allocation (&self->parent) &&
              self->parent.allocation.takes_video_meta));
}

/* Takes ownership of `buffer`, and makes it the current frame. If it can be pushed unchanged, it is
 * returned in `passed` instead. */
static GstFlowReturn
begin_frame (GstVkfImageFilter *self, GstBuffer *buffer, GstBuffer **passed)
{
  const VkfFrameInfo *info = &self->config.buffer;
  g_autoptr (GError) error = NULL;
  VkfByteRange bytes;

  if (!vkf_image_filter_reads_upstream (self))
    return begin_interlaced_frame (self, buffer, passed);

  set_frame (self, buffer, info->layout);
  if (!vkf_planes_read_layout (buffer, info, &self->frame.layout, &error) ||
      (!vkf_backend_of_caps (self->parent.sink_caps) &&
          !vkf_planes_check_bounds (buffer, info, &self->frame.layout, &bytes, &error)))
    return vkf_element_fail (&self->parent, error);
  if (can_pass_through (self)) {
    *passed = g_steal_pointer (&self->frame.buffer);
    return GST_FLOW_OK;
  }
  return vkf_element_query_allocation (&self->parent) ? GST_FLOW_OK : GST_FLOW_FLUSHING;
}

/* ---- Output ---- */

static gboolean
prepare_output (GstVkfImageFilter *self, GError **error)
{
  GstVkfElement *base = &self->parent;

  if (!vkf_element_open_output_pool (base, self->out_caps, &self->config.out, error))
    return FALSE;
  if (vkf_output_pool_apply_layout (base->output_pool, &self->config.out) ||
      self->target != base->allocation.target)
    vkf_image_filter_forget_plan (self);
  self->target = base->allocation.target;
  return TRUE;
}

/* Returns the passes for one frame or field. With `is_identity` the frame is only copied and must
 * keep its exact values, so it gets a 1:1 scale that ignores the subclass' properties. */
static GPtrArray *
plan (GstVkfImageFilter *self, const VkfPictures *pictures, GError **error)
{
  if (!self->config.is_identity)
    return CLASS_OF (self)->plan (self, pictures, error);
  return vkf_plan_scale (pictures, &self->config.geometry,
      &(VkfScaling){ .filter.method = VKF_METHOD_BILINEAR }, &(VkfBorder){ 0 }, error);
}

static gboolean
build_picture (GstVkfImageFilter *self, VkfImageRenderer *renderer, VkfField field, GError **error)
{
  const VkfConfig *config = &self->config;
  const VkfPictures pictures = { &config->in, &config->out, field,
    field != VKF_WHOLE_FRAME && config->swaps_fields ? vkf_field_other (field) : field };
  VkfFrameInfo written;

  vkf_frame_info_get_field (&config->out, pictures.dst_field, TRUE, &written);
  return written.size[VKF_Y] == 0 ||
      vkf_image_renderer_add_passes (renderer, plan (self, &pictures, error), error);
}

VkfImageRenderer *
vkf_image_filter_build (GstVkfImageFilter *self, VkfTarget target, GError **error)
{
  g_autoptr (VkfImageRenderer) renderer = vkf_image_renderer_new (self->parent.context, target);
  VkfScan scan = self->frame.scan;
  gboolean is_built;

  if (scan == VKF_SCAN_BOTH)
    is_built = build_picture (self, renderer, VKF_TOP_FIELD, error) &&
        build_picture (self, renderer, VKF_BOTTOM_FIELD, error);
  else
    is_built = build_picture (self, renderer, (VkfField) scan, error) &&
        vkf_image_renderer_add_spare_row (renderer, &self->config.out, error);
  return is_built ? g_steal_pointer (&renderer) : NULL;
}

gboolean
vkf_image_filter_open_tensor (GstVkfImageFilter *self, guint n, VkfView *view, GError **error)
{
  const VkfFrame *frame = &self->frame;
  const VkfFrameInfo *in = &self->config.in;
  VkfLayout layout = vkf_layout_moved (&frame->layout, (gssize) (frame->image * in->image_bytes));

  return view->buffer ||
      vkf_reader_open_tensor (self->parent.reader, frame->buffer, in, &layout, n,
          self->props->element.n_threads, view, error);
}

gboolean
vkf_image_filter_open_input (GstVkfImageFilter *self, GError **error)
{
  return vkf_image_filter_open_tensor (self, 0, &self->frame.view, error);
}

GstBuffer *
vkf_image_filter_new_output (GstVkfImageFilter *self, guint part)
{
  const VkfConfig *config = &self->config;
  GstBuffer *output = vkf_element_acquire_output (&self->parent);

  if (!output)
    return NULL;
  vkf_buffer_copy_timestamps (output, self->frame.buffer, config->in.rate,
      self->frame.image * (guint) config->n_parts + part,
      (guint) (config->n_splits * config->n_parts));
  vkf_buffer_adapt_field_flags (output, &config->in, &config->out, config->swaps_fields);
  return output;
}

VkfMetaMapping
vkf_image_filter_get_meta_mapping (const GstVkfImageFilter *self)
{
  const VkfFrameInfo *in = &self->config.in, *out = &self->config.out;
  const gint *out_size = vkf_config_get_output_size (&self->config);

  return (VkfMetaMapping){
    .geometry = self->config.geometry,
    .in_size = { in->size[VKF_X], in->size[VKF_Y] },
    .out_size = { out_size[VKF_X], out_size[VKF_Y] },
    .n_images = (gint) vkf_frame_info_buffer_images (in),
    .keeps_format = vkf_format_is_equal (&self->config.buffer.format, &out->format),
    .keeps_color_space = vkf_metas_keep_color_space (&in->color_space, &out->color_space),
  };
}

void
vkf_image_filter_copy_metas (const GstVkfImageFilter *self, GstBuffer *dst)
{
  vkf_metas_copy (dst, self->frame.buffer);
  if (self->config.n_splits > 1)
    vkf_metas_select_image (dst, self->frame.image);
}

void
vkf_image_filter_map_metas (const GstVkfImageFilter *self, GstBuffer *output)
{
  const VkfMetaMapping mapping = vkf_image_filter_get_meta_mapping (self);
  g_autoptr (GstBuffer) image = NULL;

  if (self->config.n_splits > 1) {
    image = gst_buffer_new ();
    vkf_image_filter_copy_metas (self, image);
  }
  vkf_metas_map (output, image ? image : self->frame.buffer, &mapping);
}

gboolean
vkf_image_filter_render (GstVkfImageFilter *self, GstBuffer **output, GError **error)
{
  VkfImageRenderer **renderer = &self->renderers[self->frame.scan];

  if (!*renderer)
    *renderer = vkf_image_filter_build (self, self->target, error);
  if (!*renderer || !vkf_image_filter_open_input (self, error))
    return FALSE;

  *output = vkf_image_filter_new_output (self, 0);
  if (!*output ||
      !vkf_image_renderer_run (*renderer,
          &(VkfImageCall){ &self->frame.view, vkf_buffer_get_mirrored (*output, 0),
              self->config.in.n_images, .geometries = &self->config.geometry }))
    return FALSE;
  vkf_image_filter_map_metas (self, *output);
  return TRUE;
}

static GstFlowReturn
generate_output (GstBaseTransform *base, GstBuffer **output)
{
  GstVkfImageFilter *self = GST_VKF_IMAGE_FILTER (base);
  VkfFrame *frame = &self->frame;
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow = GST_FLOW_OK;
  gboolean is_first;

  *output = NULL;
  if (base->queued_buf)
    flow = begin_frame (self, g_steal_pointer (&base->queued_buf), output);
  if (flow != GST_FLOW_OK || !frame->buffer)
    return flow;

  is_first = frame->image == 0 && frame->part == 0;
  if (is_first && CLASS_OF (self)->count_parts)
    flow = CLASS_OF (self)->count_parts (self, &frame->n_parts);
  if (flow != GST_FLOW_OK || frame->n_parts == 0)
    return flow;

  if ((is_first && !prepare_output (self, &error)) ||
      !CLASS_OF (self)->render (self, output, &error) ||
      !vkf_element_hand_over (&self->parent, output, &self->config.out)) {
    gst_clear_buffer (output);
    return vkf_element_fail_unless_flushing (&self->parent, error);
  }
  self->parent.has_posted_error = FALSE;
  if (!is_first)
    vkf_buffer_drop_captions (*output);

  if (++frame->part == frame->n_parts) {
    frame->part = 0;
    vkf_view_clear (&frame->view);
    if (++frame->image == (guint) self->config.n_splits)
      vkf_frame_clear (&self->frame);
  }
  return GST_FLOW_OK;
}

/* ---- Events and states ---- */

/* Processes the frames that `interlaced_input` holds back until a later field or frame arrives. */
static void
drain (GstVkfImageFilter *self)
{
  vkf_element_defer_flow (&self->parent, process_interlaced_frames (self, TRUE));
}

static gboolean
handle_caps_event (GstVkfImageFilter *self, GstCaps *caps)
{
  g_autoptr (GError) error = NULL;

  if (self->parent.sink_caps && !gst_caps_is_equal (caps, self->parent.sink_caps))
    drain (self);
  if (vkf_element_set_input_caps (&self->parent, caps)) {
    self->crop = (VkfBufferCrop){ 0 };
    gst_clear_caps (&self->out_caps);
    gst_clear_caps (&self->allowed);
    close_interlaced_input (self);
  }

  if (vkf_image_filter_follow_caps (self, &error))
    return TRUE;
  vkf_element_fail (&self->parent, error);
  return FALSE;
}

/* Takes ownership of a TAG event, and returns the event to forward. */
static GstEvent *
handle_tag_event (GstVkfImageFilter *self, GstEvent *event)
{
  VkfOrientationTag tag = self->tag;

  if (!vkf_orientation_tag_read (&tag, event))
    return event;
  if (tag.orientation != self->tag.orientation)
    drain (self);
  vkf_image_filter_follow_tag (self, tag);
  return self->resets_tag ? vkf_orientation_reset (event) : event;
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkfImageFilter *self = GST_VKF_IMAGE_FILTER (base);
  GstCaps *caps;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      gst_event_parse_caps (event, &caps);
      if (handle_caps_event (self, caps))
        break;
      gst_event_unref (event);
      return FALSE;
    case GST_EVENT_FLUSH_STOP:
      if (self->interlaced_input)
        vkf_interlaced_input_clear (self->interlaced_input);
      break;
    case GST_EVENT_TAG:
      event = handle_tag_event (self, event);
      break;
    case GST_EVENT_STREAM_START:
      drain (self);
      vkf_image_filter_forget_tag (self);
      break;
    case GST_EVENT_SEGMENT:
    case GST_EVENT_GAP:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_EOS:
      drain (self);
      break;
    case GST_EVENT_CUSTOM_DOWNSTREAM:
      /* No input follows a still frame, such as a DVD menu, so do not wait for any. */
      if (gst_video_event_parse_still_frame (event, NULL))
        drain (self);
      break;
    default:
      break;
  }
  return PARENT_CLASS->sink_event (base, event);
}

static gboolean
handle_query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  GstClockTime min, max, latency;
  gboolean is_live;

  if (!PARENT_CLASS->query (base, direction, query))
    return FALSE;
  if (direction != GST_PAD_SRC || GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return TRUE;

  GST_OBJECT_LOCK (base);
  latency = GST_VKF_IMAGE_FILTER (base)->latency;
  GST_OBJECT_UNLOCK (base);
  gst_query_parse_latency (query, &is_live, &min, &max);
  gst_query_set_latency (
      query, is_live, min + latency, GST_CLOCK_TIME_IS_VALID (max) ? max + latency : max);
  return TRUE;
}

static gboolean
stop (GstBaseTransform *base)
{
  GstVkfImageFilter *self = GST_VKF_IMAGE_FILTER (base);

  vkf_image_filter_forget_plan (self);
  close_interlaced_input (self);
  GST_OBJECT_LOCK (self);
  self->latency = 0;
  GST_OBJECT_UNLOCK (self);
  gst_clear_caps (&self->out_caps);
  gst_clear_caps (&self->allowed);
  /* Zero `tag` first, or vkf_image_filter_forget_tag () would see a change of orientation, and
   * needlessly search the pipeline for other elements that rotate the picture. */
  self->tag = (VkfOrientationTag){ 0 };
  vkf_image_filter_forget_tag (self);
  self->keeps_properties = FALSE;
  g_atomic_int_set (&self->is_cropped_by_meta, FALSE);
  gst_base_transform_set_passthrough (base, FALSE);
  return PARENT_CLASS->stop (base);
}

void
vkf_image_filter_init_properties (GstVkfImageFilter *self, VkfFilterProperties *props, gsize size)
{
  self->parent.store = vkf_property_store_new (props, size);
  self->props = props;
}

void
vkf_image_filter_class_add_pads (GstVkfImageFilterClass *klass)
{
  vkf_element_class_add_pad (
      GST_ELEMENT_CLASS (klass), GST_PAD_SINK, klass->max_input_tensors, TRUE);
  vkf_element_class_add_pad (GST_ELEMENT_CLASS (klass), GST_PAD_SRC, klass->max_output_tensors,
      klass->keeps_stream && !klass->makes_progressive);
}

static void
gst_vkf_image_filter_class_init (GstVkfImageFilterClass *klass)
{
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_type_mark_as_plugin_api (GST_TYPE_VKF_IMAGE_FILTER, 0);
  vkf_element_class_use_properties (G_OBJECT_CLASS (klass));
  vkf_install_image_filter_properties (G_OBJECT_CLASS (klass));

  vkf_image_filter_class_init_caps (base_class);
  base_class->submit_input_buffer = submit_input_buffer;
  base_class->generate_output = generate_output;
  base_class->sink_event = sink_event;
  base_class->query = handle_query;
  base_class->stop = stop;
  klass->parent.takes_crop_meta = TRUE;
  klass->keeps_stream = TRUE;
  klass->max_input_tensors = klass->max_output_tensors = 1;
  klass->max_tensor_channels = VKF_MAX_COMPONENTS;
  klass->apply_tensor_values = vkf_image_filter_apply_tensor_values;
  klass->render = vkf_image_filter_render;
}

static void
gst_vkf_image_filter_init (GstVkfImageFilter *self)
{
  GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD (self);

  self->parent_chain = GST_PAD_CHAINFUNC (sink);
  gst_pad_set_chain_function (sink, chain);
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), TRUE);
}
