/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Filter weights in double precision, from positions that are exact fractions.
 */
#include "filter.h"

#include <math.h>
#include <string.h>

/* With less of the weight inside the region than this, no tap counts as remaining. */
#define MIN_INSIDE_SHARE 1e-6

typedef struct {
  const VkfFilter *filter;
  const VkfScaleAxis *axis;
  VkfGrid src, dst;
  gint64 ratio_n, ratio_d; /* in pixels */
  gdouble sample_ratio; /* between the two grids */
  gint first, last; /* the region's samples */
  GArray *weights;
  VkfTaps *taps;
} Builder;

static gdouble
sinc (gdouble x)
{
  return x == 0 ? 1 : sin (G_PI * x) / (G_PI * x);
}

/* Mitchell and Netravali's family, for 0 <= x < 2 */
static gdouble
cubic (gdouble x, gdouble b, gdouble c)
{
  if (x < 1)
    return (((12 - 9 * b - 6 * c) * x + 12 * b + 6 * c - 18) * x * x + 6 - 2 * b) / 6;
  return ((((-b - 6 * c) * x + 6 * b + 30 * c) * x - 12 * b - 48 * c) * x + 8 * b + 24 * c) / 6;
}

static gdouble
kernel_radius (const VkfFilter *filter)
{
  switch (filter->method) {
    case VKF_METHOD_BILINEAR:
    case VKF_METHOD_BILINEAR2:
    case VKF_METHOD_HERMITE:
      return 1;
    case VKF_METHOD_LANCZOS:
    case VKF_METHOD_SINC:
      return filter->envelope;
    default:
      return 2;
  }
}

/* For 0 <= x < radius */
static gdouble
kernel_value (VkfMethod method, gdouble radius, gdouble x)
{
  switch (method) {
    case VKF_METHOD_4_TAP:
    case VKF_METHOD_LANCZOS:
      return sinc (x) * sinc (x / radius);
    case VKF_METHOD_SINC:
      return sinc (x);
    case VKF_METHOD_HERMITE:
      return cubic (x, 0, 0);
    case VKF_METHOD_SPLINE:
      return cubic (x, 1, 0);
    case VKF_METHOD_CATROM:
      return cubic (x, 0, 0.5);
    case VKF_METHOD_MITCHELL:
      return cubic (x, 1 / 3.0, 1 / 3.0);
    default:
      return 1 - x;
  }
}

static gdouble
widening (const Builder *self)
{
  VkfMethod method = self->filter->method;

  return method == VKF_METHOD_BILINEAR || method == VKF_METHOD_4_TAP ? 1
                                                                     : MAX (self->sample_ratio, 1);
}

/* How far from its centre a window has weight, in source samples */
static gdouble
reach (const Builder *self)
{
  if (self->filter->method == VKF_METHOD_AREA)
    return (self->sample_ratio + 1) / 2;
  return kernel_radius (self->filter) * widening (self);
}

static gdouble
weight_at (const Builder *self, gdouble distance)
{
  gdouble radius = kernel_radius (self->filter), x = fabs (distance) / widening (self);

  if (self->filter->method == VKF_METHOD_AREA)
    return CLAMP (reach (self) - fabs (distance), 0, MIN (self->sample_ratio, 1));
  /* sinc ends in a step, and rounding must not decide on which side of it a tap falls. */
  return x < radius - 1e-9 ? kernel_value (self->filter->method, radius, x) : 0;
}

/* The source pixel that nearest-neighbour picks for an output position in half pixels */
static gint
nearest_pixel (const Builder *self, gint64 halves)
{
  gint64 scaled = halves * self->ratio_n;

  if (self->filter->sampling == VKF_SAMPLING_CENTER)
    scaled += self->ratio_n;
  else if (self->filter->sampling == VKF_SAMPLING_ALIGN_CORNERS)
    scaled += self->ratio_d;
  return self->axis->src_origin +
      (gint) CLAMP (scaled / (2 * self->ratio_d), 0, self->axis->src_size - 1);
}

/* The position among the source's samples; or, if taps are two apart, among those of a field */
static gdouble
source_position (const Builder *self, gint64 halves, gint field)
{
  gint64 sample = (2 * self->ratio_d) << self->src.shift;
  gint64 position = halves * self->ratio_n +
      (2 * (gint64) self->axis->src_origin - self->src.site) * self->ratio_d - field * sample;

  if (self->filter->sampling == VKF_SAMPLING_CENTER)
    position += self->ratio_n - self->ratio_d;
  return (gdouble) position / (gdouble) (sample * self->taps->tap_step);
}

static void
append_window (Builder *self, gint64 halves, gint field)
{
  gint step = self->taps->tap_step;
  gint first = (self->first - field + step - 1) / step, last = (self->last - field) / step;
  gdouble center = source_position (self, halves, field);
  gint from = (gint) ceil (center - reach (self)), to = (gint) floor (center + reach (self));
  gint start = CLAMP (from, first, last), count = CLAMP (to, first, last) - start + 1;
  gint nearest = step == 1 ? nearest_pixel (self, halves) >> self->src.shift
                           : CLAMP ((gint) ceil (center - 0.5), first, last);
  gdouble inside = 0, outside = 0, share = 0, *weights;

  if (self->filter->method == VKF_METHOD_NEAREST) {
    vkf_taps_append_single (self->taps, nearest * step + field, 0);
    return;
  }
  if (self->sample_ratio == 1 && center == floor (center) && center >= first && center <= last) {
    vkf_taps_append_single (self->taps, (gint) center * step + field, 0);
    return;
  }

  weights = (gpointer) g_array_set_size (self->weights, (guint) count)->data;
  memset (weights, 0, (gsize) count * sizeof *weights);
  for (gint i = from; i <= to; i++) {
    gdouble weight = weight_at (self, i - center);

    if ((i >= first && i <= last) || self->filter->edge == VKF_EDGE_REPLICATE) {
      weights[CLAMP (i, first, last) - start] += weight;
      inside += weight;
    } else {
      outside += weight;
    }
  }

  if (self->filter->edge == VKF_EDGE_CONSTANT && fabs (outside) > 1e-12)
    share = outside / (inside + outside);
  if (inside > MIN_INSIDE_SHARE * fabs (inside + outside))
    vkf_taps_append (self->taps, start * step + field, weights, count, share);
  else
    vkf_taps_append_single (self->taps, nearest * step + field, share);
}

VkfTaps *
vkf_filter_make_taps (const VkfFilter *filter, const VkfScaleAxis *axis, VkfGrid src, VkfGrid dst)
{
  gint corner = filter->sampling == VKF_SAMPLING_ALIGN_CORNERS && axis->dst_size > 1;
  g_autoptr (GArray) weights = g_array_new (FALSE, FALSE, sizeof (gdouble));
  Builder self = {
    .filter = filter,
    .axis = axis,
    .src = src,
    .dst = dst,
    .ratio_n = axis->src_size - corner,
    .ratio_d = axis->dst_size - corner,
    .first = axis->src_origin >> src.shift,
    .last = (axis->src_origin + axis->src_size - 1) >> src.shift,
    .weights = weights,
  };
  gint first_output = axis->dst_origin >> dst.shift;
  gint last_output = (axis->dst_origin + axis->dst_size - 1) >> dst.shift;

  self.sample_ratio = (gdouble) (self.ratio_n << dst.shift) / (gdouble) (self.ratio_d << src.shift);
  self.taps = vkf_taps_new (self.last);
  if (axis->interlaced && self.last > self.first)
    self.taps->tap_step = 2;

  for (gint i = 0; i < GST_VIDEO_SUB_SCALE (dst.shift, axis->output_size); i++) {
    if (i < first_output || i > last_output)
      vkf_taps_append_border (self.taps);
    else
      append_window (&self, 2 * (gint64) ((i << dst.shift) - axis->dst_origin) + dst.site,
          i % self.taps->tap_step);
  }
  return self.taps;
}
