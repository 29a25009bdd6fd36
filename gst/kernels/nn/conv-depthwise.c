/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures conv-depthwise.comp, for convolutions that filter each channel on its own.
 */
#include "conv.h"

/* The shader unrolls a row of the filter. */
#define MAX_KERNEL_WIDTH 9

static const guint32 code[] = {
#include "conv-depthwise.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("conv-depthwise", code, VKF_ACCESS_READ, FALSE);

static void
write_weights (VkfLayerDispatch *dispatch, gpointer bytes)
{
  const VkfConv *conv = &dispatch->layer->conv;
  const gsize n_taps = (gsize) conv->kernel[VKF_X] * conv->kernel[VKF_Y];
  g_autofree gfloat *weights = g_new (gfloat, n_taps);
  gfloat (*taps)[VKF_LANES] = bytes;

  for (gint channel = 0; channel < conv->n_outputs; channel++) {
    vkf_conv_read_weights (conv, channel, weights);
    for (gsize tap = 0; tap < n_taps; tap++)
      taps[channel / VKF_LANES * n_taps + tap][channel % VKF_LANES] = weights[tap];
  }
}

gboolean
vkf_conv_depthwise_configure (VkfLayerDispatch *dispatch)
{
  const VkfConv *conv = &dispatch->layer->conv;
  const gint n_taps = conv->kernel[VKF_X] * conv->kernel[VKF_Y];

  if (conv->n_groups == 1 || conv->n_groups != conv->n_outputs ||
      conv->n_groups != dispatch->push.src_extent.channels ||
      conv->shuffle[VKF_X] * conv->shuffle[VKF_Y] > 1 || conv->kernel[VKF_X] > MAX_KERNEL_WIDTH)
    return FALSE;

  vkf_conv_configure (dispatch, VKF_LANES, 1, 1);
  vkf_conv_specialize_filter (dispatch);
  vkf_layer_dispatch_set_size (dispatch, dispatch->push.dst_extent, n_taps);
  dispatch->kernel = &kernel;
  dispatch->specs[VKF_LAYER_SPEC_FLAGS] |= VKF_LAYER_SCALES | VKF_LAYER_CLAMPS;
  dispatch->weight_bytes = (guint64) dispatch->params.conv.n_rows * n_taps * sizeof (gfloat);
  dispatch->write_weights = write_weights;
  return TRUE;
}
