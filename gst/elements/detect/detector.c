/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Submits a job (GPU work) for each frame, and repeats it in float32 if float16 has overflowed.
 */
#include "detector.h"

#include "format/parse.h"
#include "memory/pool.h"

#define MAX_HEAD_OUTPUTS 2

struct VkfDetector {
  GstVkfElement *element;
  VkfPredictor *predictor;
  VkfOverflowGuard *guard;

  VkfPredictorParams params; /* holds a reference to the model */
  VkfHead head;
  VkfPrecisionMode precision;
  gboolean is_prepared; /* the predictor has `params` */
  GstBufferPool *pool; /* of host buffers for the model's outputs */
};

VkfDetector *
vkf_detector_new (GstVkfElement *element)
{
  VkfDetector *self = g_new (VkfDetector, 1);

  *self = (VkfDetector){ element, vkf_predictor_new (element->context),
    vkf_overflow_guard_new (GST_ELEMENT (element)) };
  return self;
}

void
vkf_detector_free (VkfDetector *self)
{
  g_clear_pointer (&self->pool, vkf_pool_close);
  g_clear_pointer (&self->params.model, vkf_model_unref);
  vkf_overflow_guard_free (self->guard);
  vkf_predictor_free (self->predictor);
  g_free (self);
}

gboolean
vkf_detector_configure (VkfDetector *self, const VkfPredictorParams *params, const VkfHead *head,
    VkfPrecisionMode precision, GError **error)
{
  VkfFrameInfo out;
  VkfTensorSet set;

  if (!vkf_model_describe_tensors (params->model, params->size, 1, &set, error))
    return FALSE;
  set.type = VKF_TYPE_F32;
  set.n_tensors = (gint) head->n_outputs;
  if (!vkf_frame_info_from_flat_tensors (&out, &set, error))
    return FALSE;

  if (params->model != self->params.model || precision != self->precision)
    vkf_overflow_guard_reset (self->guard, precision);
  vkf_model_ref (params->model);
  g_clear_pointer (&self->params.model, vkf_model_unref);
  self->params = *params;
  self->params.out = out;
  self->head = *head;
  self->precision = precision;
  self->is_prepared = FALSE;
  g_clear_pointer (&self->pool, vkf_pool_close);
  self->pool = vkf_pool_open (self->element->context, VKF_ON_HOST, &out);
  return TRUE;
}

static gboolean
prepare (VkfDetector *self, GError **error)
{
  const VkfPrecision precision = vkf_overflow_guard_get_precision (self->guard);

  if (self->is_prepared && precision == self->params.pre_post.precision)
    return TRUE;
  self->params.pre_post.precision = precision;
  self->params.finds_hidden_overflows =
      self->precision == VKF_PRECISION_MODE_AUTO && precision == VKF_PRECISION_FLOAT16;
  self->is_prepared = vkf_predictor_prepare (self->predictor, &self->params, error);
  return self->is_prepared;
}

static gboolean
is_flushing (gpointer element)
{
  return vkf_pad_is_flushing (GST_BASE_TRANSFORM_SRC_PAD (element));
}

/* When this returns, the GPU no longer uses the frame. */
static gboolean
run_once (VkfDetector *self, const VkfView *frame, GstBuffer *outputs, VkfOverflowFlag *flag)
{
  VkfDeviceContext *context = self->element->context;
  gboolean is_submitted;
  VkfJob job;

  vkf_job_begin (&job, context);
  job.should_cancel = is_flushing;
  job.user_data = self->element;
  vkf_predictor_encode (
      self->predictor, &job, frame, outputs, vkf_overflow_flag_get_mirrored (flag));
  vkf_overflow_flag_read_after (flag, &job);
  is_submitted = vkf_job_submit (&job);
  vkf_device_context_drain (context);
  return is_submitted && !vkf_device_context_has_failed (context);
}

static gboolean
decode (VkfDetector *self, GstBuffer *outputs, gfloat threshold, GArray *candidates, GError **error)
{
  const gfloat *values[MAX_HEAD_OUTPUTS] = { NULL };
  GstMapInfo maps[MAX_HEAD_OUTPUTS];
  guint n_mapped = 0;
  gboolean is_decoded;

  for (; n_mapped < self->head.n_outputs &&
       gst_memory_map (gst_buffer_peek_memory (outputs, n_mapped), &maps[n_mapped], GST_MAP_READ);
       n_mapped++)
    values[n_mapped] = (gconstpointer) maps[n_mapped].data;
  is_decoded = n_mapped == self->head.n_outputs &&
      vkf_head_decode (&self->head, values, threshold, g_array_set_size (candidates, 0), error);
  while (n_mapped-- > 0)
    gst_memory_unmap (maps[n_mapped].memory, &maps[n_mapped]);
  return is_decoded;
}

gboolean
vkf_detector_run (VkfDetector *self, const VkfView *frame, VkfField field, gfloat threshold,
    GArray *candidates, GError **error)
{
  g_autoptr (GstBuffer) outputs = vkf_pool_take (self->pool);

  while (outputs) {
    g_autoptr (VkfOverflowFlag) flag = NULL;

    if (!prepare (self, error) || !vkf_predictor_select_field (self->predictor, field, error) ||
        !(flag = vkf_overflow_flag_new (self->guard, self->element->context, error)) ||
        !run_once (self, frame, outputs, flag))
      break;
    if (vkf_overflow_guard_accept (self->guard, flag))
      return decode (self, outputs, threshold, candidates, error);
  }
  return FALSE;
}
