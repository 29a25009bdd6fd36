/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs a model on each image of a buffer, with the format conversions before and after the model.
 * Only one thread may use a VkfInference at a time, and its VkfDeviceContext must outlive it.
 */
#pragma once

#include "range-check.h"
#include "render/image-renderer.h"
#include "session-cache.h"

typedef struct VkfInference VkfInference;

typedef struct {
  VkfModel *model;
  VkfPrePostProcessing pre_post; /* vkf_model_lower () overrides its padding, crop and size */
  const VkfFrameInfo *in, *out; /* may have a second tensor, with transposed images */
  VkfRect region; /* the part of `in` that the model reads */
  VkfTarget target;
  gboolean finds_hidden_overflows; /* also flag NaN or infinity that a later layer makes finite */
  VkfRangeCheck *range_check; /* must be the same in every call, and outlive the last encode */
} VkfInferenceParams;

VkfInference *vkf_inference_new (VkfDeviceContext *context);
void vkf_inference_free (VkfInference *inference);

/* Not to be called while recording a VkfJob. Recompiles only if `model`, `pre_post`, the size of
 * `region`, the number of tensors or `finds_hidden_overflows` changed. Fails unless `out` is the
 * size of `region` times the model's scale. */
gboolean vkf_inference_prepare (
    VkfInference *inference, const VkfInferenceParams *params, GError **error);

/* Records the model into `job` for all images of the first tensor, or of the transposed one, and a
 * download if `dst` is in host memory. NaN or infinity in the output sets `non_finite_flag`. */
void vkf_inference_encode (VkfInference *inference, VkfJob *job, const VkfView *src,
    gboolean transposed, VkfMirroredBuffer *dst, VkfMirroredBuffer *non_finite_flag);
