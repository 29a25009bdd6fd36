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
#include "model-property.h"
#include "output-queue.h"

#define GST_TYPE_VKF_INFERENCE_FILTER (gst_vkf_inference_filter_get_type ())

typedef struct {
  GstVkfImageFilter parent;

  /* Private */
  const VkfInferenceProperties *props;
  VkfModelProperty model_property;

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
  /* Encodes the commands that compute `output` from `src` into `job`. `tensor` is the index of the
   * tensor in the buffer. The shaders set `non_finite_flag` if they store NaN or infinity. */
  void (*encode) (GstVkfInferenceFilter *self, VkfJob *job, const VkfView *src, guint tensor,
      GstBuffer *output, VkfMirroredBuffer *non_finite_flag);
} GstVkfInferenceFilterClass;

GType gst_vkf_inference_filter_get_type (void);

/* Call this in the instance initialiser. `props` is the first member of the subclass' properties
 * struct, which has `size` bytes. `check_model` may be NULL. */
void vkf_inference_filter_init_properties (GstVkfInferenceFilter *self,
    VkfInferenceProperties *props, gsize size, VkfModelCheckFunc check_model);
