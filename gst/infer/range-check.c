/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds out what a model makes of mid-grey, from rows of real frames that the GPU copies to host
 * memory. A separate run on a grey image would delay the first frame, because a second session
 * uploads all weights again.
 */
#include "range-check.h"

#include <math.h>

#include "gpu/region-copy.h"

/* The rows that are sampled, evenly spread over the image. Each is copied from every channel. */
#define N_ROWS 16
#define MAX_CHANNELS 3 /* Alpha is not sampled. */
/* An input sample is mid-grey if it is at most this far from 0.5. */
#define GREY_TOLERANCE 0.25
/* A good model may sharpen a thin grey line to black, so a decision needs several rows. */
#define MIN_GREY_ROWS 3
#define MIN_GREY_SAMPLES 16
/* The mean output for mid-grey counts as black or white if it is this close to 0 or 1. */
#define BLACK_OR_WHITE 0.08

struct VkfRangeCheck {
  GstElement *element;
  VkfDeviceContext *context;
  VkfModel *model;
  VkfPrePostProcessing pre_post;
  gint size[2];

  /* This holds the non-finite flag, and then for each of N_ROWS and each channel a row of the
   * model's input, followed by the corresponding row of its output. */
  VkfMirroredBuffer *samples;
  gboolean samples_job; /* the current job is sampled */
  guint n_runs; /* how often the current job has been sampled */
  gint is_evaluating, is_decided; /* atomic */
};

VkfRangeCheck *
vkf_range_check_new (GstElement *element)
{
  VkfRangeCheck *self = g_new0 (VkfRangeCheck, 1);

  self->element = element;
  return self;
}

void
vkf_range_check_free (VkfRangeCheck *self)
{
  g_clear_pointer (&self->samples, vkf_mirrored_buffer_free);
  g_clear_pointer (&self->model, vkf_model_unref);
  g_free (self);
}

static VkfDataType
get_type (const VkfRangeCheck *self)
{
  return self->pre_post.precision == VKF_PRECISION_FLOAT32 ? VKF_DATA_FLOAT32 : VKF_DATA_FLOAT16;
}

static gsize
count_channels (const VkfRangeCheck *self)
{
  return (gsize) MIN (self->model->n_channels, MAX_CHANNELS);
}

static gsize
get_input_row_bytes (const VkfRangeCheck *self)
{
  return (gsize) self->size[VKF_X] * vkf_data_type_size (get_type (self));
}

/* Returns the offset of an input row in `samples`. */
static gsize
get_offset (const VkfRangeCheck *self, gsize row, gsize channel)
{
  return sizeof (guint32) +
      (row * count_channels (self) + channel) * get_input_row_bytes (self) *
      (1 + (gsize) self->model->scale);
}

static gboolean
is_same_normalization (const VkfPrePostProcessing *a, const VkfPrePostProcessing *b)
{
  for (gint c = 0; c < VKF_MAX_MODEL_CHANNELS; c++)
    if (a->mean[c] != b->mean[c] || a->std[c] != b->std[c])
      return FALSE;
  return TRUE;
}

gboolean
vkf_range_check_prepare (VkfRangeCheck *self, VkfDeviceContext *context, VkfModel *model,
    const gint size[2], const VkfPrePostProcessing *pre_post, GError **error)
{
  g_autoptr (VkfModel) old_model = self->model;

  g_clear_pointer (&self->samples, vkf_mirrored_buffer_free);
  *self = (VkfRangeCheck){ self->element, context, vkf_model_ref (model), *pre_post,
    { size[VKF_X], size[VKF_Y] },
    .is_decided = self->is_decided && model == old_model &&
        is_same_normalization (pre_post, &self->pre_post) };
  if (!self->is_decided)
    self->samples = vkf_mirrored_buffer_new (vkf_device_context_get_device (context), VKF_ON_HOST,
        get_offset (self, N_ROWS, 0), FALSE, error);
  return self->is_decided || self->samples;
}

/* ---- Sampling ---- */

void
vkf_range_check_begin_job (VkfRangeCheck *self)
{
  self->samples_job =
      !g_atomic_int_get (&self->is_evaluating) && !g_atomic_int_get (&self->is_decided);
}

void
vkf_range_check_sample (VkfRangeCheck *self, VkfJob *job, const VkfSessionCall *call)
{
  const gsize scale = (gsize) self->model->scale, height = (gsize) self->size[VKF_Y];
  const gsize in_bytes = get_input_row_bytes (self), out_bytes = in_bytes * scale;
  VkfCopyRegion inputs[N_ROWS * MAX_CHANNELS], outputs[N_ROWS * MAX_CHANNELS];
  guint count = 0;

  if (!self->samples_job || self->n_runs == N_ROWS)
    return;

  /* A job may run the model on many tiles. The n-th run replaces every n-th row, so that the
   * samples come from several tiles. */
  for (gsize row = self->n_runs++; row < N_ROWS; row += self->n_runs) {
    for (gsize c = 0; c < count_channels (self); c++, count++) {
      gsize y = c * height + (2 * row + 1) * height / N_ROWS / 2, to = get_offset (self, row, c);

      inputs[count] = (VkfCopyRegion){ call->src.offset + y * in_bytes, to, in_bytes };
      outputs[count] = (VkfCopyRegion){ call->dst[0].offset + (y * scale + scale / 2) * out_bytes,
        to + in_bytes, out_bytes };
    }
  }
  vkf_copy_regions (job, self->samples, call->src.mirrored, inputs, count);
  vkf_copy_regions (job, self->samples, call->dst[0].mirrored, outputs, count);
  vkf_copy_regions (
      job, self->samples, call->non_finite_flag, &(VkfCopyRegion){ 0, 0, sizeof (guint32) }, 1);
}

/* ---- Evaluating ---- */

/* Returns the mean of the output where the input is mid-grey, or NaN if too little of it is. */
static gdouble
measure_grey (const VkfRangeCheck *self, const guint8 *samples)
{
  const gint64 width = self->size[VKF_X], scale = self->model->scale;
  gint n_rows = 0, n_samples = 0;
  gdouble sum = 0;

  for (gsize row = 0; row < N_ROWS; row++) {
    const gint n_before = n_samples;

    for (gsize c = 0; c < count_channels (self); c++) {
      const VkfValue values = { .type = get_type (self),
        .data = samples + get_offset (self, row, c) };

      for (gint64 x = 0; x < width; x++) {
        if (fabs (vkf_value_read (&values, x) - 0.5) <= GREY_TOLERANCE) {
          sum += fmin (fmax (vkf_value_read (&values, width + x * scale + scale / 2), 0), 1);
          n_samples++;
        }
      }
    }
    n_rows += n_samples > n_before;
  }
  return n_rows >= MIN_GREY_ROWS && n_samples >= MIN_GREY_SAMPLES ? sum / n_samples : NAN;
}

static void
evaluate (gpointer data)
{
  VkfRangeCheck *self = data;
  const guint8 *samples = vkf_device_context_is_usable (self->context)
      ? vkf_mirrored_buffer_map (self->samples, self->context, FALSE, NULL)
      : NULL;
  /* An overflow says nothing about the range, and is reported by the VkfOverflowGuard. */
  gdouble grey = samples && !GST_READ_UINT32_LE (samples) ? measure_grey (self, samples) : NAN;

  if (grey < BLACK_OR_WHITE || grey > 1 - BLACK_OR_WHITE)
    GST_ELEMENT_WARNING (self->element, STREAM, FAILED,
        ("The model turns mid-grey into %s. If it is made for other values than 0 to 1, set the "
         "properties mean and std",
            grey < BLACK_OR_WHITE ? "black" : "white"),
        (NULL));
  g_atomic_int_set (&self->is_decided, !isnan (grey));
  g_atomic_int_set (&self->is_evaluating, FALSE);
}

void
vkf_range_check_end_job (VkfRangeCheck *self, VkfJob *job)
{
  /* A job that has failed or was cancelled may not have made the copies. */
  if (self->n_runs > 0 && !job->error) {
    g_atomic_int_set (&self->is_evaluating, TRUE);
    vkf_job_hold (job, self, evaluate);
  }
  self->samples_job = FALSE;
  self->n_runs = 0;
}
