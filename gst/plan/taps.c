/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Builds lists of taps: the source samples and weights of each output sample along one axis.
 */
#include "taps.h"

#include <math.h>

/* Weights below this are rounding errors at a filter's zero crossings, and count as 0. */
#define NEGLIGIBLE_WEIGHT 1e-12

VkfTaps *
vkf_taps_new (gint last)
{
  VkfTaps *taps = g_new (VkfTaps, 1);

  *taps = (VkfTaps){
    .ranges = g_array_new (FALSE, FALSE, sizeof (VkfTapRange)),
    .weights = g_array_new (FALSE, FALSE, sizeof (gfloat)),
    .entry_spacing = 1,
    .last = last,
    .max_count = 1,
  };
  return taps;
}

void
vkf_taps_free (VkfTaps *taps)
{
  g_array_unref (taps->ranges);
  g_array_unref (taps->weights);
  g_free (taps);
}

static void
append_range (VkfTaps *taps, VkfTapRange range)
{
  g_array_append_val (taps->ranges, range);
  taps->max_count = MAX (taps->max_count, range.count);
  if (range.border_share != 0)
    taps->flags |= VKF_TAPS_SHOW_BORDER | (range.count > 0 ? VKF_TAPS_BLEND_BORDER : 0);
}

void
vkf_taps_append (
    VkfTaps *taps, gint first, const gdouble *weights, gint count, gdouble border_share)
{
  gdouble sum = 0;
  gint start = 0;

  while (count > 0 && fabs (weights[count - 1]) < NEGLIGIBLE_WEIGHT)
    count--;
  while (start < count && fabs (weights[start]) < NEGLIGIBLE_WEIGHT)
    start++;
  for (gint i = start; i < count; i++)
    sum += weights[i];

  append_range (taps,
      (VkfTapRange){ first + start, count - start, taps->weights->len, (gfloat) border_share });
  for (gint i = start; i < count; i++) {
    gfloat weight = fabs (weights[i]) < NEGLIGIBLE_WEIGHT ? 0 : (gfloat) (weights[i] / sum);

    g_array_append_val (taps->weights, weight);
    if (weight < 0)
      taps->flags |= VKF_TAPS_HAVE_NEGATIVE_WEIGHT;
  }
}

void
vkf_taps_append_single (VkfTaps *taps, gint index, gdouble border_share)
{
  const gdouble one = 1;

  vkf_taps_append (taps, index, &one, 1, border_share);
}

void
vkf_taps_append_border (VkfTaps *taps)
{
  vkf_taps_append (taps, 0, NULL, 0, 1);
}

void
vkf_taps_append_all (VkfTaps *taps, const VkfTaps *other, gint count)
{
  for (gint i = 0; i < count; i++) {
    VkfTapRange range = other ? *vkf_taps_range (other, (guint) i) : (VkfTapRange){ 0 };

    range.weights += taps->weights->len;
    range.border_share = 0;
    append_range (taps, range);
  }
  if (other) {
    g_array_append_vals (taps->weights, other->weights->data, other->weights->len);
    taps->last = other->last;
    taps->flags |= other->flags & VKF_TAPS_HAVE_NEGATIVE_WEIGHT;
  }
}

VkfTaps *
vkf_taps_new_identity (gint count)
{
  VkfTaps *taps = vkf_taps_new (count - 1);

  for (gint i = 0; i < count; i++)
    vkf_taps_append_single (taps, i, 0);
  return taps;
}

gdouble
vkf_taps_get_ratio (const VkfTaps *taps)
{
  gint n_entries = 0, lowest = G_MAXINT, highest = 0;

  for (guint entry = 0; entry < taps->ranges->len; entry++) {
    const VkfTapRange *range = vkf_taps_range (taps, entry);

    if (range->count == 0)
      continue;
    n_entries++;
    lowest = MIN (lowest, range->first);
    highest = MAX (highest, range->first + range->count);
  }
  return n_entries > 0 ? (gdouble) (highest - lowest) / n_entries : 0;
}

gboolean
vkf_taps_are_evenly_spaced (const VkfTaps *taps)
{
  const VkfTapRange *ranges = vkf_taps_range (taps, 0);

  for (guint i = 0; i < taps->ranges->len; i++)
    if (ranges[i].count != 1 ||
        (i > 1 && ranges[i].first - ranges[i - 1].first != ranges[1].first - ranges[0].first))
      return FALSE;
  return TRUE;
}
