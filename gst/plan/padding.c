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

/* Of a sample, from the first pixel that it covers, in quarter pixels. A field's rows are twice as
 * far apart, and its chroma lies where that of the frame does. */
static gint
site_in_quarters (VkfGrid grid)
{
  if (grid.field == VKF_WHOLE_FRAME || grid.shift == 0)
    return 2 * grid.site;
  return 2 * vkf_field_parity (grid.field) + grid.site;
}

/* Appends the source at a position in quarter pixels. */
static void
append_sample (VkfTaps *taps, VkfSpan samples, gint quarters, VkfGrid src, VkfGrid dst)
{
  gint spacing = 4 << src.shift, site = site_in_quarters (src);
  gint nearby = CLAMP ((quarters - site) / spacing - 1, samples.first, samples.last);
  gdouble weights[4];
  gint count = MIN ((gint) G_N_ELEMENTS (weights), samples.last - nearby + 1);

  if (src.shift)
    quarters = CLAMP (quarters, samples.first * spacing + site, samples.last * spacing + site);
  for (gint i = 0; i < count; i++) {
    gint distance = ABS ((nearby + i) * spacing + site - quarters);

    /* Halving averages a box two pixels wide; all else interpolates linearly. */
    weights[i] = dst.shift > src.shift ? CLAMP (6 - distance, 0, 4) : MAX (spacing - distance, 0);
  }
  vkf_taps_append (taps, nearby, weights, count, 0);
}

VkfTaps *
vkf_padding_make_taps (const VkfPaddedAxis *axis, VkfGrid src, VkfGrid dst)
{
  const VkfSpan pixels = { axis->picture_origin, axis->picture_origin + axis->picture_size - 1 };
  const VkfSpan samples = vkf_grid_readable (src, vkf_grid_samples (src, pixels));
  VkfTaps *taps = vkf_taps_new (samples.last);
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
    append_sample (taps, samples,
        4 * (axis->picture_origin + a) + (ABS (b - a) == 1 ? (b - a) * site_in_quarters (dst) : 0),
        src, dst);
  }
  return taps;
}
