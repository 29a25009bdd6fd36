/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures conv-direct.comp, which runs any convolution on any device. A workgroup computes one
 * row group: VKF_LANES rows of the weight matrix, where each row yields one output channel. A plane
 * is a group of VKF_LANES channels of a tensor.
 */
#include "conv.h"

static const guint32 code[] = {
#include "conv-direct.spv.inc"
};

static const VkfKernel kernel = VKF_LAYER_KERNEL ("conv-direct", code, VKF_ACCESS_READ, FALSE);

typedef struct {
  gint first, last;
} PlaneRange;

/* Returns a new array with the range of input planes that each row group needs. The row groups have
 * different ranges only in a grouped convolution. */
static PlaneRange *
find_planes (const VkfLayerDispatch *dispatch)
{
  const VkfConv *conv = &dispatch->layer->conv;
  PlaneRange *planes = g_new0 (PlaneRange, dispatch->push.n_channel_blocks);

  for (gint n = 0; n < conv->n_outputs; n++) {
    VkfConvRow row = vkf_conv_get_row (dispatch, n);
    PlaneRange *range = &planes[row.row / VKF_LANES];

    if (row.row % VKF_LANES == 0)
      range->first = row.first_input / VKF_LANES;
    range->last = (row.first_input + (gint) conv->weights->shape.sizes[1] - 1) / VKF_LANES;
  }
  return planes;
}

/* The shader reads the same number of planes, n_planes, for every row group. If that would run past
 * the input's last plane, the row group starts at an earlier plane, with weights of 0 there. */
static gint
get_first_plane (const VkfLayerDispatch *dispatch, const PlaneRange *planes, gint row_group)
{
  return MIN (planes[row_group].first,
      vkf_extent_planes (dispatch->push.src_extent) - dispatch->params.conv.n_planes);
}

static void
write_tables (const VkfLayerDispatch *dispatch, gpointer tables)
{
  g_autofree PlaneRange *planes = find_planes (dispatch);
  gint32 *first_planes = (gint32 *) tables + (gsize) 2 * dispatch->params.conv.n_rows;

  vkf_conv_write_tables (dispatch, tables);
  for (gint row_group = 0; row_group < dispatch->push.n_channel_blocks; row_group++)
    first_planes[row_group] = get_first_plane (dispatch, planes, row_group);
}

static void
write_weights (VkfLayerDispatch *dispatch, gpointer bytes)
{
  const VkfConv *conv = &dispatch->layer->conv;
  gsize n_taps = (gsize) conv->kernel[VKF_X] * conv->kernel[VKF_Y];
  gsize n_inputs = (gsize) conv->weights->shape.sizes[1];
  g_autofree PlaneRange *planes = find_planes (dispatch);
  g_autofree gfloat *weights = g_new (gfloat, n_inputs * n_taps);
  gfloat (*steps)[VKF_LANES][VKF_LANES] = bytes;

  for (gint n = 0; n < conv->n_outputs; n++) {
    VkfConvRow row = vkf_conv_get_row (dispatch, n);
    gint row_group = row.row / VKF_LANES;
    gsize first = (gsize) row_group * dispatch->params.conv.n_planes * VKF_LANES + row.first_input -
        (gsize) get_first_plane (dispatch, planes, row_group) * VKF_LANES;

    vkf_conv_read_weights (conv, row.output, weights);
    for (gsize i = 0; i < n_inputs; i++)
      for (gsize tap = 0; tap < n_taps; tap++)
        steps[(first + i) / VKF_LANES * n_taps + tap][(first + i) % VKF_LANES]
             [row.row % VKF_LANES] = weights[i * n_taps + tap];
  }
}

void
vkf_conv_direct_configure (VkfLayerDispatch *dispatch, const VkfLayerLimits *limits)
{
  VkfConvParams *params = &dispatch->params.conv;
  g_autofree PlaneRange *planes = NULL;
  guint64 n_weights;

  vkf_conv_configure (dispatch, VKF_LANES, VKF_DIRECT_TILE_WIDTH,
      VKF_LAYER_GROUP_SIZE / VKF_DIRECT_TILE_WIDTH * limits->tuning->direct_rows);
  dispatch->kernel = &kernel;
  dispatch->specs[VKF_LAYER_SPEC_ROWS] = limits->tuning->direct_rows;
  dispatch->specs[VKF_LAYER_SPEC_FLAGS] |= VKF_LAYER_SCALES | VKF_LAYER_CLAMPS;

  planes = find_planes (dispatch);
  for (gint row_group = 0; row_group < dispatch->push.n_channel_blocks; row_group++)
    params->n_planes = MAX (params->n_planes, planes[row_group].last - planes[row_group].first + 1);
  n_weights =
      (guint64) params->n_rows * params->n_planes * VKF_LANES * params->kernel_x * params->kernel_y;
  dispatch->work = n_weights * params->width * params->height * VKF_DIRECT_COST;
  dispatch->table_bytes += dispatch->push.n_channel_blocks * sizeof (gint32);
  dispatch->weight_bytes = n_weights * sizeof (gfloat);
  dispatch->write_tables = write_tables;
  dispatch->write_weights = write_weights;
}
