/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Folds coordinates back into a picture, and moves chroma between grids.
 */
#include "padding.h"

static gint
modulo (gint value, gint period)
{
  return (value % period + period) % period;
}

/* Coordinates count from the picture's first pixel here. */
static gint
fold (const VkfPaddedAxis *axis, gint x)
{
  gint size = axis->picture_size;

  switch (axis->padding) {
    case VKF_PADDING_REFLECT:
      x = size > 1 ? modulo (x, 2 * size - 2) : 0;
      return x < size ? x : 2 * size - 2 - x;
    case VKF_PADDING_SYMMETRIC:
      x = modulo (x, 2 * size);
      return x < size ? x : 2 * size - 1 - x;
    case VKF_PADDING_WRAP:
      return modulo (x, size);
    default:
      return CLAMP (x, 0, size - 1);
  }
}

static gboolean
in_picture (const VkfPaddedAxis *axis, gint x)
{
  return x >= 0 && x < axis->picture_size;
}

/* Appends the source at a position in half pixels of the frame. */
static void
append_sample (VkfTaps *taps, gint first, gint halves, VkfGrid src, VkfGrid dst)
{
  gint spacing = 2 << src.shift;
  gint nearby = CLAMP ((halves - src.site) / spacing - 1, first, taps->last);
  gint count = MIN (3, taps->last - nearby + 1);
  gdouble weights[3];

  if (src.shift)
    halves = CLAMP (halves, first * spacing + src.site, taps->last * spacing + src.site);
  for (gint i = 0; i < count; i++) {
    gint distance = ABS ((nearby + i) * spacing + src.site - halves);

    /* Halving averages a box two pixels wide; all else interpolates linearly. */
    weights[i] = dst.shift > src.shift ? CLAMP (3 - distance, 0, 2) : MAX (spacing - distance, 0);
  }
  vkf_taps_append (taps, nearby, weights, count, 0);
}

VkfTaps *
vkf_padding_make_taps (const VkfPaddedAxis *axis, VkfGrid src, VkfGrid dst)
{
  VkfTaps *taps = vkf_taps_new ((axis->picture_origin + axis->picture_size - 1) >> src.shift);
  gint direction = axis->reversed ? -1 : 1;

  taps->entry_spacing = 1 << dst.shift;
  for (gint u = 0; u < axis->length; u++) {
    /* The pixels that this sample covers: one and the same unless it is subsampled */
    gint a = axis->start - axis->picture_origin + direction * u;
    gint b = a + direction * dst.shift;

    if (!in_picture (axis, a) && !in_picture (axis, b)) {
      if (axis->padding == VKF_PADDING_CONSTANT) {
        vkf_taps_append_border (taps);
        continue;
      }
      a = fold (axis, a);
      b = fold (axis, b);
    }
    append_sample (taps, axis->picture_origin >> src.shift,
        2 * (axis->picture_origin + a) + (ABS (b - a) == 1 ? (b - a) * dst.site : 0), src, dst);
  }
  return taps;
}
