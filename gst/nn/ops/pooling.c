/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's AveragePool and MaxPool to taps (input index and weight) for resample.comp.
 */
#include <float.h>

#include "operators.h"

static VkfAxisTaps
compute_pool_taps (
    VkfLowering *lowering, const VkfSlidingWindow *window, gint64 in_size, gboolean counts_pads)
{
  VkfAxisTaps axis = vkf_axis_taps_new (lowering, window->count, window->kernel);

  for (gint64 n = 0; axis.taps && n < axis.size; n++) {
    VkfResampleTap *taps = axis.taps + n * axis.n_taps;
    gint n_counted = 0;

    for (gint k = 0; k < axis.n_taps; k++) {
      gint64 position = n * window->stride + k * window->dilation - window->before;
      gboolean is_inside = position >= 0 && position < in_size;

      taps[k].index = is_inside ? (gint) position : -1;
      n_counted += is_inside || (counts_pads && position < in_size + window->after);
    }
    for (gint k = 0; k < axis.n_taps; k++)
      taps[k].weight = 1.0f / (gfloat) MAX (n_counted, 1);
  }
  return axis;
}

static const VkfValue *
lower_pool (VkfLowering *lowering, const VkfValue *x, gint takes_max)
{
  gboolean ceil_mode = vkf_lowering_get_int (lowering, "ceil_mode", 0) != 0;
  gint64 counts_pads = vkf_lowering_get_int (lowering, "count_include_pad", 0), kernel[2];
  VkfSlidingWindow windows[2];
  VkfAxisTaps axes[2];
  VkfAutoPad mode;

  if (x->shape.rank != 4 ||
      vkf_lowering_get_ints (lowering, VKF_NO_INPUT, "kernel_shape", kernel, 2) != 2)
    return vkf_lowering_refuse (lowering, x, NULL, "only pools of two dimensions are supported");
  windows[VKF_X].kernel = kernel[1];
  windows[VKF_Y].kernel = kernel[0];
  mode = vkf_windows_read (lowering, windows);
  if (lowering->error)
    return NULL;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    VkfSlidingWindow *window = &windows[d];

    /* This attribute is ncnn's "full padding" mode: pad the end to round the output size up. */
    if (vkf_lowering_get_int (lowering, "pads_to_stride", 0)) {
      gint64 slack =
          vkf_value_spatial_size (x, d) + window->before + window->after - window->kernel;

      window->after += (window->stride - slack % window->stride) % window->stride;
    }
    vkf_window_slide (window, mode, vkf_value_spatial_size (x, d), ceil_mode);
    axes[d] = compute_pool_taps (lowering, window, vkf_value_spatial_size (x, d), counts_pads != 0);
  }
  return vkf_lower_resample (lowering, x, axes, takes_max, takes_max ? -FLT_MAX : 0);
}

const VkfOperator vkf_pooling_operators[] = {
  { "AveragePool", lower_pool, 1, FALSE, VKF_WINDOW_ATTRIBUTES " ceil_mode count_include_pad" },
  { "MaxPool", lower_pool, 1, TRUE, VKF_WINDOW_ATTRIBUTES " ceil_mode storage_order" },
  { NULL },
};
