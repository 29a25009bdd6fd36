/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's Pad to a lookup of source pixels in resample.comp, or to a Concat with constants.
 */
#include "operators.h"

/* Maps `position`, which may be in the padding, to an input index, or to -1 for the fill value. */
static gint64
find_source (gint64 position, gint64 in_size, VkfPadMode mode)
{
  gint64 period = mode == VKF_PAD_WRAP ? in_size : MAX (2 * in_size - 2, 1);
  gint64 phase = (position % period + period) % period;

  if (mode == VKF_PAD_CONSTANT)
    return position >= 0 && position < in_size ? position : -1;
  if (mode == VKF_PAD_EDGE)
    return CLAMP (position, 0, in_size - 1);
  return phase < in_size ? phase : period - phase;
}

const VkfValue *
vkf_lower_pad (VkfLowering *lowering, const VkfValue *x, const gint64 before[2],
    const gint64 after[2], VkfPadMode mode, gdouble fill)
{
  VkfAxisTaps axes[2];

  if (!x || !(before[VKF_X] || before[VKF_Y] || after[VKF_X] || after[VKF_Y]))
    return x;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    gint64 in_size = vkf_value_spatial_size (x, d), crop = MAX (-before[d], 0);
    gint64 kept = in_size - crop - MAX (-after[d], 0);

    axes[d] = vkf_axis_taps_new (lowering, kept > 0 ? in_size + before[d] + after[d] : 0, 1);
    for (gint64 n = 0; axes[d].taps && n < axes[d].size; n++) {
      gint64 source = find_source (n - MAX (before[d], 0), kept, mode);

      axes[d].taps[n] = (VkfResampleTap){ (gint) (source < 0 ? -1 : crop + source), 1 };
    }
  }
  return vkf_lower_resample (lowering, x, axes, FALSE, fill);
}

const VkfValue *
vkf_lower_pad_axis (
    VkfLowering *lowering, const VkfValue *x, gint axis, gint64 before, gint64 after, gdouble fill)
{
  const VkfValue *pieces[3];
  VkfIndexing shape = x->shape;
  gint64 kept = shape.sizes[axis] + MIN (before, 0) + MIN (after, 0);

  if (kept < 0)
    return vkf_lowering_fail (lowering, "leaves nothing of its input");
  pieces[1] = vkf_lower_slice (lowering, x, axis, MAX (-before, 0), kept, 1);
  for (gint side = 0; side < 3; side += 2) {
    shape.sizes[axis] = MAX (side ? after : before, 0);
    pieces[side] = vkf_lowering_broadcast (
        lowering, vkf_lowering_scalar (lowering, fill), shape.rank, shape.sizes);
  }
  return vkf_lower_concat (lowering, pieces, 3, axis);
}

/* Pads any axis, by reshaping `x` so that this axis is the height. */
static const VkfValue *
pad_as_height (VkfLowering *lowering, const VkfValue *x, gint axis, gint64 before, gint64 after,
    VkfPadMode mode)
{
  VkfIndexing shape = x->shape;
  const gint64 sizes[] = { vkf_indexing_count_axes (&shape, 0, axis), shape.sizes[axis],
    vkf_indexing_count_axes (&shape, axis + 1, shape.rank) };

  x = vkf_lower_pad (lowering, vkf_lowering_reshape (lowering, x, 3, sizes),
      (gint64[]){ 0, before }, (gint64[]){ 0, after }, mode, 0);
  shape.sizes[axis] += before + after;
  return vkf_lowering_reshape (lowering, x, shape.rank, shape.sizes);
}

static const VkfValue *
lower_pad (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  static const gchar *const modes[] = { "constant", "edge", "reflect", "wrap", NULL };
  VkfPadMode mode = (VkfPadMode) vkf_lowering_get_enum (lowering, "mode", modes);
  gdouble fill = vkf_lowering_get_float (lowering, 2, "value", 0);
  gint64 pads[2 * VKF_MAX_RANK], axes[VKF_MAX_RANK] = VKF_ALL_AXES;
  gint64 before[VKF_MAX_RANK] = { 0 }, after[VKF_MAX_RANK] = { 0 }; /* index 0 is the last axis */
  gint rank = x->shape.rank, n_axes = vkf_lowering_get_ints (lowering, 3, "axes", axes, rank),
       done = 0;

  n_axes = n_axes > 0 ? n_axes : rank;
  if (vkf_lowering_get_ints (lowering, 1, "pads", pads, 2 * n_axes) != 2 * n_axes)
    return vkf_lowering_refuse (lowering, x, NULL, "it has too few pads");
  for (gint i = 0; i < n_axes; i++) {
    gint back = rank - 1 - vkf_lowering_axis (lowering, axes[i], rank);

    before[back] = pads[i];
    after[back] = pads[n_axes + i];
  }

  if (rank >= 3 && !vkf_value_is_constant (x)) {
    x = vkf_lower_pad (lowering, x, before, after, mode, fill);
    done = 2;
  }
  for (gint back = done; back < rank && x; back++)
    if (before[back] || after[back])
      x = mode == VKF_PAD_CONSTANT
          ? vkf_lower_pad_axis (lowering, x, rank - 1 - back, before[back], after[back], fill)
          : pad_as_height (lowering, x, rank - 1 - back, before[back], after[back], mode);
  return x;
}

const VkfOperator vkf_padding_operators[] = {
  { "Pad", lower_pad, 1, .attributes = "mode pads value" },
  { NULL },
};
