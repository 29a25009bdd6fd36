/* SPDX-License-Identifier: LGPL-2.1-or-later
 * An image-to-image model, which padding and cropping adapt to images of any size.
 *
 * A model is immutable, so any thread may use it. Arrays of two are indexed by VKF_X and VKF_Y.
 */
#pragma once

#include "lower.h"

typedef struct {
  VkfGraph *graph; /* NCHW to NCHW, whatever the layout in the file */
  gint n_channels; /* 1, 3 or 4, for both the input and the output */
  gint scale;
  gint fixed_size[2]; /* the input size that the file requires; 0 for a dynamic dimension */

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

/* Compiles the model for input `size`, with an output of exactly `scale` times that, ignoring the
 * padding, crop and size in `pre_post`. Returns NULL on error: VKF_ERROR_NO_SPACE if `size` is too
 * large, such as when a tensor would exceed `max_bytes`, the limit for one GPU buffer. */
VkfCompiledGraph *vkf_model_lower (const VkfModel *model, const gint size[2],
    VkfPrePostProcessing pre_post, guint64 max_bytes, GError **error);
