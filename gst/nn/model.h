/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A model that reads one image. If it also makes a picture, padding and cropping adapt it to images
 * of any size.
 *
 * A model is immutable, so any thread may use it. Arrays of two are indexed by VKF_X and VKF_Y.
 */
#pragma once

#include "lower.h"

/* What a model's first output is */
typedef enum {
  VKF_MODEL_PICTURE = 1, /* it has the input's channels, and a whole multiple of its size */
  VKF_MODEL_MASK, /* one channel in the shape of a picture, such as a mask or a depth map */
  VKF_MODEL_TENSORS /* anything else */
} VkfModelKind;

typedef struct {
  VkfGraph *graph; /* its input, and a picture that it makes, are NCHW, whatever the file says */
  VkfModelKind kind;
  gint n_channels; /* 1, 3 or 4 */
  gint scale; /* 0 unless the model makes a picture */
  gint fixed_size[2]; /* the input size that the file requires; 0 for a dynamic dimension */
  gchar *why_no_picture; /* a sentence for error messages, or NULL if the model makes a picture */

  /* Private */
  gint64 shrinkage[2]; /* scale * input size - output size, as unpadded convolutions cause */
  gint64 valid_size[2]; /* an input size that the model is known to accept */
} VkfModel;

/* May add nodes to `graph` (see adapters.h), so no other thread may use the graph meanwhile. */
VkfModel *vkf_model_new (VkfGraph *graph, GError **error);
VkfModel *vkf_model_load (const gchar *path, GError **error);
VkfModel *vkf_model_ref (VkfModel *model);
void vkf_model_unref (VkfModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfModel, vkf_model_unref)

typedef struct {
  guint count;
  VkfIndexing shapes[VKF_MAX_OUTPUTS];
} VkfModelOutputs;

/* Infers the outputs of a model that makes no picture. A mask is described as 1x1xHxW. */
gboolean vkf_model_infer_outputs (
    const VkfModel *model, const gint size[2], VkfModelOutputs *outputs, GError **error);

/* Compiles the model for input `size`. A picture gets exactly `scale` times that size, whatever the
 * padding, crop and size in `pre_post`. Returns NULL on error: VKF_ERROR_NO_SPACE if `size` is too
 * large, such as when a tensor would exceed `max_bytes`, the limit for one GPU buffer. */
VkfCompiledGraph *vkf_model_lower (const VkfModel *model, const gint size[2],
    VkfPrePostProcessing pre_post, guint64 max_bytes, GError **error);
