/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs a model that makes no picture, such as a classifier, a detector or a segmenter, on each
 * image of a buffer. Only one thread may use a predictor at a time, and its VkfDeviceContext must
 * outlive it.
 */
#pragma once

#include "format/tensor-caps.h"
#include "plan/scale.h"
#include "render/image-renderer.h"
#include "session-cache.h"

typedef struct VkfPredictor VkfPredictor;

typedef struct {
  VkfModel *model;
  VkfPrePostProcessing pre_post; /* the predictor sets `n_tensors` and `tensor_type` */
  gboolean finds_hidden_overflows; /* also flag NaN or infinity that a later layer makes finite */

  /* How the input becomes the model's image of `size` pixels */
  VkfFrameInfo in;
  gint size[2];
  VkfGeometry geometry;
  VkfScaling scaling;
  VkfBorder border;
  VkfColorOptions color_options;

  /* Flat tensors for the model's first outputs, or a video frame that has the size of its mask */
  VkfFrameInfo out;
  VkfTarget target;
} VkfPredictorParams;

/* Describes the model's outputs for a batch of images as tensors, without a type. The batch is the
 * first axis of an output if that has the size 1, and otherwise a new axis before it. */
gboolean vkf_model_describe_tensors (
    const VkfModel *model, const gint size[2], gint n_images, VkfTensorSet *set, GError **error);

VkfPredictor *vkf_predictor_new (VkfDeviceContext *context);
void vkf_predictor_free (VkfPredictor *predictor);

/* Neither may be called while recording a VkfJob. The model is compiled again only if necessary.
 * After preparing, select the field to read, which may be VKF_WHOLE_FRAME. */
gboolean vkf_predictor_prepare (
    VkfPredictor *predictor, const VkfPredictorParams *params, GError **error);
gboolean vkf_predictor_select_field (VkfPredictor *predictor, VkfField field, GError **error);

/* Records the model into `job` for all images, and a download if `output` is in host memory.
 * `output` is from one of the plugin's pools. NaN or infinity in it sets `non_finite_flag`. */
void vkf_predictor_encode (VkfPredictor *predictor, VkfJob *job, const VkfView *src,
    GstBuffer *output, VkfMirroredBuffer *non_finite_flag);
