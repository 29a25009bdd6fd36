/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Makes interleaved frames of alternate video.
 */
#include "weaver.h"

#include "exec/passes.h"
#include "memory/pool.h"
#include "plan/scale.h"

struct VkfWeaver {
  VkfClient *client;
  VkfFrameInfo fields, frame;
  GstBufferPool *pool;
  VkfImageProgram *programs[2][2]; /* by the field's parity, and by whether it is a frame's first */

  GstBuffer *waiting;
  VkfField waiting_field; /* the one that it has */
};

VkfWeaver *
vkf_weaver_new (VkfClient *client, const VkfFrameInfo *fields, const VkfFrameInfo *frame)
{
  VkfWeaver *self = g_new (VkfWeaver, 1);

  *self = (VkfWeaver){ client, *fields, *frame, vkf_pool_open (client, VKF_ON_DEVICE, frame) };
  return self;
}

void
vkf_weaver_free (VkfWeaver *self)
{
  gst_clear_buffer (&self->waiting);
  for (gint i = 0; i < 4; i++)
    g_clear_pointer (&self->programs[i / 2][i % 2], vkf_image_program_free);
  vkf_pool_close (self->pool);
  g_free (self);
}

static gboolean
record_field (VkfWeaver *self, VkfImageProgram *program, VkfField from, VkfField to, GError **error)
{
  const VkfPictures pictures = { &self->fields, &self->frame, from, to };
  const VkfRect whole = vkf_frame_info_rect (&self->frame);
  const VkfScaling bilinear = { .filter.method = VKF_METHOD_BILINEAR };

  return vkf_rect_is_empty (vkf_field_rect (to, whole)) ||
      vkf_record_passes (program,
          vkf_plan_scale (
              &pictures, &(VkfGeometry){ whole, whole }, &bilinear, &(VkfBorder){ 0 }, error),
          error);
}

/* A first field also stands in for the second, in case that never comes. */
static VkfImageProgram *
find_program (VkfWeaver *self, VkfField field, gboolean is_first, GError **error)
{
  VkfImageProgram **program = &self->programs[vkf_field_parity (field)][is_first];

  if (*program)
    return *program;
  *program = vkf_image_program_new (self->client, VKF_TARGET_DEVICE);
  if (!record_field (self, *program, field, field, error) ||
      (is_first && !record_field (self, *program, field, vkf_field_other (field), error)))
    g_clear_pointer (program, vkf_image_program_free);
  return *program;
}

static gboolean
completes_frame (const VkfWeaver *self, GstBuffer *buffer, VkfField field)
{
  GstVideoFieldOrder wrong_order = field == VKF_TOP_FIELD
      ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
      : GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;

  return self->waiting && field != self->waiting_field && self->fields.field_order != wrong_order &&
      !GST_BUFFER_IS_DISCONT (buffer);
}

static gboolean
begin_frame (VkfWeaver *self, GstBuffer *buffer, VkfField field)
{
  self->waiting = vkf_pool_take (self->pool);
  if (!self->waiting)
    return FALSE;
  self->waiting_field = field;
  gst_buffer_copy_into (self->waiting, buffer, GST_BUFFER_COPY_METADATA, 0, (gsize) -1);
  GST_BUFFER_FLAG_UNSET (self->waiting, GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  return TRUE;
}

static void
add_duration (GstBuffer *frame, GstBuffer *field)
{
  if (GST_BUFFER_DURATION_IS_VALID (frame) && GST_BUFFER_DURATION_IS_VALID (field))
    GST_BUFFER_DURATION (frame) += GST_BUFFER_DURATION (field);
}

gboolean
vkf_weaver_add (
    VkfWeaver *self, GstBuffer *buffer, const VkfView *view, GstBuffer **frame, GError **error)
{
  VkfField field = vkf_buffer_get_field (buffer);
  gboolean is_first = !completes_frame (self, buffer, field);
  VkfImageProgram *program = find_program (self, field, is_first, error);
  g_autoptr (GstBuffer) finished = vkf_weaver_finish (self);
  VkfImageCall call = { view, .n_images = 1, .adds_to_dst = !is_first };
  VkfJob job;

  if (!program || (is_first && !begin_frame (self, buffer, field)))
    return FALSE;
  if (!is_first)
    add_duration (finished, buffer);

  call.dst = vkf_buffer_get_storage (is_first ? self->waiting : finished, 0);
  vkf_job_begin (&job, self->client);
  vkf_view_hold (view, &job);
  vkf_image_program_replay (program, &job, &call);
  if (!vkf_job_submit (&job))
    return FALSE;
  *frame = g_steal_pointer (&finished);
  return TRUE;
}

GstBuffer *
vkf_weaver_finish (VkfWeaver *self)
{
  return g_steal_pointer (&self->waiting);
}
