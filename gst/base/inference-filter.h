/* SPDX-License-Identifier: LGPL-2.1-or-later
 * GstVkfInferenceFilter, the base class of image filters that run a neural network.
 *
 * It has the properties model, precision and scale, and derives VkfInferenceParams from those and
 * from mean, std and channel-order. A subclass encodes the GPU work for a frame. A VkfOutputQueue
 * renders a frame again if float16 overflows. Unless a comment says otherwise, only the streaming
 * thread may use the members and functions.
 */
#pragma once

#include "infer/inference.h"
#include "output-queue.h"

#define GST_TYPE_VKF_INFERENCE_FILTER (gst_vkf_inference_filter_get_type ())

/* The loaded model. It is part of the properties struct, so that a new model takes effect together
 * with the other properties of the same g_object_set (). Without a model, only `path` is set. */
typedef struct {
  VkfModel *model; /* owned by the property store */
  const gchar *path; /* interned */
  gint scale, fixed_size[2]; /* copied from `model`, which caps queries see as NULL */
  gint padding; /* unused; avoids padding bytes, as the property store uses memcmp () */
} VkfModelValue;

/* A subclass' properties struct begins with this struct. */
typedef struct {
  VkfFilterProperties filter;
  VkfModelValue model;
  VkfPrecisionMode precision;
} VkfInferenceProperties;

typedef struct {
  GstVkfImageFilter parent;

  /* Private */
  const VkfInferenceProperties *props;
  GMutex model_lock; /* held by any thread while it changes the VkfModelValue */
  gboolean loads_model; /* setting `model` loads the file at once; guarded by `model_lock` */

  GstPadChainFunction parent_chain;
  VkfOverflowGuard *guard; /* NULL below PAUSED */
  VkfRangeCheck *range_check; /* NULL below PAUSED */
  VkfOutputQueue *queue; /* NULL below PAUSED */
  gboolean may_hold; /* `queue` may hold back the current buffer's output */
  guint prepared_plan; /* parent.plan_serial at the last prepare (), or 0 if that failed */
  VkfPrecision prepared_precision;
  /* The model and the precision property at the last reset of `guard` */
  VkfModel *guarded_model; /* owned */
  VkfPrecisionMode guarded_mode;
} GstVkfInferenceFilter;

typedef struct {
  GstVkfImageFilterClass parent;

  /* This is called before the first frame, and after each change of parent.config (VkfConfig) or
   * the precision. The subclass may modify `params`. */
  gboolean (*prepare) (GstVkfInferenceFilter *self, VkfInferenceParams *params, GError **error);
  /* Encodes the commands that compute `dst` from `src` into `job`. `tensor` is the index of the
   * tensor in the buffer. The shaders set `non_finite_flag` if they store NaN or infinity. */
  void (*encode) (GstVkfInferenceFilter *self, VkfJob *job, const VkfView *src, guint tensor,
      VkfMirroredBuffer *dst, VkfMirroredBuffer *non_finite_flag);
} GstVkfInferenceFilterClass;

GType gst_vkf_inference_filter_get_type (void);

/* Call this in the instance initialiser. `props` is the first member of the subclass' properties
 * struct, which has `size` bytes. */
void vkf_inference_filter_init_properties (
    GstVkfInferenceFilter *self, VkfInferenceProperties *props, gsize size);
