/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's GridSample, which reads an image at coordinates that the model computes.
 */
#include "operators.h"

static const VkfValue *
sample_image (
    VkfLowering *lowering, const VkfValue *image, const VkfValue *grid, VkfGridSampleParams params)
{
  VkfLayer layer = { VKF_LAYER_GRID_SAMPLE, .n_inputs = 2, .grid_sample = params };
  VkfAxisLayout layout = { { 0, 3, 1, 2 } };
  gint64 sizes[4] = { 1 };

  if (!image || !grid)
    return NULL;
  sizes[1] = image->shape.sizes[1];
  sizes[2] = grid->shape.sizes[1];
  sizes[3] = grid->shape.sizes[2];
  layout.extent = (VkfExtent){ (gint) sizes[3], (gint) sizes[2], 2 };
  layer.inputs[0] = vkf_lowering_as_tensor (lowering, image, vkf_extent_of (&image->shape));
  layer.inputs[1] = vkf_lowering_store (lowering, grid, &layout);
  layer.output = vkf_lowering_new_tensor (lowering, sizes[1], sizes[2], sizes[3]);
  return vkf_lowering_value_of (lowering, vkf_lowering_add_layer (lowering, layer), 4, sizes);
}

static const VkfValue *
lower_grid_sample (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  /* Opset 20 renamed "bilinear" to "linear". The paddings are in the order of VKF_GRID_PADDING_. */
  static const gchar *const modes[] = { "linear", "bilinear", "nearest", NULL };
  static const gchar *const paddings[] = { "zeros", "border", "reflection", NULL };
  const VkfGridSampleParams params = { vkf_lowering_get_enum (lowering, "mode", modes) == 2,
    vkf_lowering_get_enum (lowering, "padding_mode", paddings),
    vkf_lowering_get_int (lowering, "align_corners", 0) != 0 };
  const VkfValue *grid = vkf_lowering_get_input (lowering, 1), **images;
  gint64 n_images = x->shape.sizes[0];

  if (x->shape.rank != 4 || grid->shape.rank != 4 || n_images < 1 ||
      grid->shape.sizes[0] != n_images || grid->shape.sizes[3] != 2)
    return vkf_lowering_refuse (lowering, x, grid, "it needs pictures, and a 2D grid for each");
  images = vkf_lowering_allocate (lowering, n_images, sizeof (const VkfValue *));
  for (gint64 n = 0; n < n_images && !lowering->error; n++)
    images[n] = sample_image (lowering, vkf_lower_slice (lowering, x, 0, n, 1, 1),
        vkf_lower_slice (lowering, grid, 0, n, 1, 1), params);
  return vkf_lower_concat (lowering, images, (guint) n_images, 0);
}

const VkfOperator vkf_grid_sample_operators[] = {
  { "GridSample", lower_grid_sample, 2, .attributes = "align_corners mode padding_mode" },
  { NULL },
};
