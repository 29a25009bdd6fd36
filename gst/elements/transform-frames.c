/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A buffer's way through the base class.
 */
#include "transform-private.h"

#include <string.h>

#include "error.h"

static void
end_frame (GstVkfTransform *self)
{
  gst_clear_buffer (&self->frame.buffer);
  vkf_input_clear (&self->frame.input);
}

/* When a push fails amid a frame's outputs, upstream must still get its buffer back. */
GstFlowReturn
vkf_transform_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstVkfTransform *self = VKF_TRANSFORM (parent);
  GstFlowReturn flow;

  if (gst_buffer_get_size (buffer) == 0 && GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP)) {
    if (GST_BUFFER_PTS_IS_VALID (buffer))
      gst_pad_send_event (
          pad, gst_event_new_gap (GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer)));
    gst_buffer_unref (buffer);
    return GST_FLOW_OK;
  }

  flow = self->parent_chain (pad, parent, buffer);
  end_frame (self);
  return flow;
}

static void
read_framing (GstVkfTransform *self, GstBuffer *buffer)
{
  const GstVideoMeta *video = gst_buffer_get_video_meta (buffer);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  GstVideoInterlaceMode mode = self->in.interlace_mode;
  VkfFraming framing = {
    .interlaced = mode == GST_VIDEO_INTERLACE_MODE_MIXED
        ? GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)
        : mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE,
  };

  if (crop && crop->width > 0 && crop->height > 0 && !vkf_format_is_tensor (&self->in.format) &&
      !VKF_TRANSFORM_GET_CLASS (self)->is_inverse) {
    framing.visible = (VkfRect){ { (gint) MIN (crop->x, G_MAXINT), (gint) MIN (crop->y, G_MAXINT) },
      { (gint) MIN (crop->width, G_MAXINT), (gint) MIN (crop->height, G_MAXINT) } };
    framing.size[VKF_X] = video ? (gint) MIN (video->width, G_MAXINT) : 0;
    framing.size[VKF_Y] = video ? (gint) MIN (video->height, G_MAXINT) : 0;
  }
  if (memcmp (&framing, &self->framing, sizeof framing) != 0)
    self->needs_update = TRUE;
  self->framing = framing;
}

static gboolean
follow_changes (GstVkfTransform *self, GstBuffer *buffer, GError **error)
{
  GstVkfTransformClass *klass = VKF_TRANSFORM_GET_CLASS (self);
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;

  if (!self->in_caps)
    return vkf_refuse_caps (error, "A buffer came before any caps");
  if (klass->inspect && !klass->inspect (self, buffer, error))
    return FALSE;

  if (!self->is_mid_frame) {
    if (segment->format == GST_FORMAT_TIME &&
        gst_object_has_active_control_bindings (GST_OBJECT (self))) {
      GstClockTime time =
          gst_segment_to_stream_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));

      if (GST_CLOCK_TIME_IS_VALID (time))
        gst_object_sync_values (GST_OBJECT (self), time);
    }
    vkf_transform_take_settings (self);
    read_framing (self, buffer);
  }
  return !self->needs_update || vkf_transform_update (self, error);
}

GstFlowReturn
vkf_transform_submit_input (GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstVkfTransform *self = VKF_TRANSFORM (base);
  g_autoptr (GError) error = NULL;
  gboolean postponed;
  GstFlowReturn flow;

  if (vkf_client_has_failed (self->client) || !follow_changes (self, buffer, &error)) {
    gst_buffer_unref (buffer);
    return GST_PAD_IS_FLUSHING (base->srcpad) ? GST_FLOW_FLUSHING
                                              : vkf_transform_fail (self, error);
  }

  postponed = self->is_mid_frame && gst_pad_check_reconfigure (base->srcpad);
  flow = vkf_base_transform_class ()->submit_input_buffer (base, is_discont, buffer);
  if (postponed)
    gst_pad_mark_reconfigure (base->srcpad);
  return flow;
}

static gboolean
read_layout (GstVkfTransform *self, GError **error)
{
  const VkfFrameInfo *in = &self->in;
  const GstVideoMeta *meta = gst_buffer_get_video_meta (self->frame.buffer);
  gsize size = gst_buffer_get_size (self->frame.buffer);
  gsize expected = in->image_bytes * (gsize) (in->n_images * self->n_splits + in->n_transposed);
  gboolean is_tensor = vkf_format_is_tensor (&in->format);

  self->frame.layout = in->layout;
  if (!meta || is_tensor)
    return (is_tensor ? size == expected : size >= expected) ||
        vkf_refuse_format (error,
            "The buffer is too %s: it has %" G_GSIZE_FORMAT
            " bytes, but its caps describe %" G_GSIZE_FORMAT,
            size < expected ? "short" : "long", size, expected);

  if ((in->format.video_format != GST_VIDEO_FORMAT_UNKNOWN &&
          meta->format != in->format.video_format) ||
      meta->n_planes < (guint) in->format.n_planes || meta->width < (guint) in->size[VKF_X] ||
      meta->height < (guint) in->size[VKF_Y])
    return vkf_refuse_format (error,
        "The caps say %s %dx%d, but the buffer's video meta says %s %ux%u", in->format.name,
        in->size[VKF_X], in->size[VKF_Y], gst_video_format_to_string (meta->format), meta->width,
        meta->height);

  for (gint plane = 0; plane < in->format.n_planes; plane++) {
    self->frame.layout.offset[plane] = meta->offset[plane];
    self->frame.layout.stride[plane] = meta->stride[plane];
  }
  return vkf_layout_check (self->frame.buffer, in, &self->frame.layout, error);
}

/* Downstream may have been asked nothing about a layout that upstream chose while we were active.
 */
static gboolean
can_pass_through (GstVkfTransform *self)
{
  if (!gst_base_transform_is_passthrough (GST_BASE_TRANSFORM (self)))
    return FALSE;
  return vkf_layout_is_equal (&self->frame.layout, &self->out.layout) ||
      (vkf_transform_ask_downstream (self) && self->downstream_takes_video_meta);
}

static GstFlowReturn
begin_frame (GstVkfTransform *self, GstBuffer **passed)
{
  g_autoptr (GError) error = NULL;

  self->frame.buffer = g_steal_pointer (&GST_BASE_TRANSFORM (self)->queued_buf);
  self->frame.next_output = 0;
  if (!read_layout (self, &error))
    return vkf_transform_fail (self, error);
  if (can_pass_through (self)) {
    *passed = g_steal_pointer (&self->frame.buffer);
    return GST_FLOW_OK;
  }

  if (!self->is_mid_frame && !vkf_transform_ask_downstream (self))
    return GST_FLOW_FLUSHING;
  if (!self->is_planned) {
    self->outputs_per_frame = 1;
    if (!VKF_TRANSFORM_GET_CLASS (self)->plan (self, &error)) {
      vkf_transform_unplan (self);
      return vkf_transform_fail (self, error);
    }
    self->is_planned = TRUE;
  }
  return GST_FLOW_OK;
}

GstFlowReturn
vkf_transform_generate_output (GstBaseTransform *base, GstBuffer **output)
{
  GstVkfTransform *self = VKF_TRANSFORM (base);
  VkfFrame *frame = &self->frame;
  GstFlowReturn flow = base->queued_buf ? begin_frame (self, output) : GST_FLOW_OK;
  g_autoptr (GError) error = NULL;
  guint index;

  if (flow != GST_FLOW_OK || !frame->buffer)
    return flow;

  index = frame->next_output % self->outputs_per_frame;
  if (index == 0)
    vkf_input_clear (&frame->input);
  if (!VKF_TRANSFORM_GET_CLASS (self)->process (self, index, output, &error)) {
    gst_clear_buffer (output);
    return vkf_transform_fail (self, error);
  }

  self->has_posted_error = FALSE;
  if (frame->next_output > 0 && *output)
    vkf_metas_drop_captions (*output);
  if (++frame->next_output == self->outputs_per_frame * (guint) self->n_splits)
    end_frame (self);
  return GST_FLOW_OK;
}

gboolean
vkf_transform_open_input (GstVkfTransform *self, GError **error)
{
  VkfFrame *frame = &self->frame;
  gsize image = frame->next_output / self->outputs_per_frame;
  VkfLayout layout = vkf_layout_moved (&frame->layout, (gssize) (image * self->in.image_bytes));

  return frame->input.buffer ||
      vkf_reader_open (self->reader, frame->buffer, &self->in, &layout, self->settings.n_threads,
          &frame->input, error);
}

void
vkf_transform_stamp (GstVkfTransform *self, GstBuffer *buffer, guint index, guint count)
{
  GstBuffer *source = self->frame.buffer;
  GstClockTime duration = GST_BUFFER_DURATION (source), start;

  gst_buffer_copy_into (
      buffer, source, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize) -1);
  GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_GAP);
  if (count == 1)
    return;

  GST_BUFFER_OFFSET (buffer) = GST_BUFFER_OFFSET_END (buffer) = GST_BUFFER_OFFSET_NONE;
  if (index > 0)
    GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC);
  if (!GST_CLOCK_TIME_IS_VALID (duration) && self->in.rate.n > 0 &&
      GST_BUFFER_PTS_IS_VALID (source))
    duration = gst_util_uint64_scale_int (GST_SECOND, self->in.rate.d, self->in.rate.n);
  if (!GST_CLOCK_TIME_IS_VALID (duration))
    return;

  start = gst_util_uint64_scale (duration, index, count);
  GST_BUFFER_DURATION (buffer) = gst_util_uint64_scale (duration, index + 1, count) - start;
  if (GST_BUFFER_PTS_IS_VALID (buffer))
    GST_BUFFER_PTS (buffer) += start;
  if (GST_BUFFER_DTS_IS_VALID (buffer))
    GST_BUFFER_DTS (buffer) += start;
}

gboolean
vkf_transform_run_chain (
    GstVkfTransform *self, const VkfChain *chain, GstBuffer **output, GError **error)
{
  const VkfMetaMapping mapping = { self->geometry, { self->in.size[VKF_X], self->in.size[VKF_Y] },
    { self->out.size[VKF_X], self->out.size[VKF_Y] },
    vkf_format_is_equal (&self->in.format, &self->out.format) };
  VkfCall call = { .src = &self->frame.input, .n_images = self->in.n_images };
  VkfJob job;

  if (!vkf_transform_open_input (self, error) || !(*output = vkf_transform_new_output (self)))
    return FALSE;

  call.dst = vkf_transform_storage (self, *output, 0);
  vkf_job_begin (&job, self->client);
  vkf_job_hold_buffer (&job, self->frame.input.buffer);
  vkf_chain_record (chain, &job, &call);
  vkf_job_deliver (&job, call.dst);
  if (!vkf_job_submit (&job))
    return FALSE;

  vkf_transform_stamp (self, *output, self->frame.next_output, (guint) self->n_splits);
  vkf_metas_map (*output, self->frame.buffer, &mapping, TRUE);
  return TRUE;
}
