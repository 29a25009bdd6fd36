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
  VkfSpan region, readable; /* the region's samples, and those of them that there are */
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

/* Of an output position in half pixels, among the source's samples */
static gdouble
source_position (const Builder *self, gint64 halves)
{
  gint64 sample = (2 * self->ratio_d) << self->src.shift;
  gint64 position = halves * self->ratio_n +
      (2 * (gint64) self->axis->src_origin - self->src.site) * self->ratio_d -
      vkf_field_parity (self->src.field) * sample;

  if (self->filter->sampling == VKF_SAMPLING_CENTER)
    position += self->ratio_n - self->ratio_d;
  return (gdouble) position / (gdouble) (sample * vkf_grid_spacing (self->src));
}

static gint
nearest_readable (const Builder *self, gint sample)
{
  return CLAMP (sample, self->readable.first, self->readable.last);
}

static gboolean
in_region (const Builder *self, gint sample)
{
  return sample >= self->region.first && sample <= self->region.last;
}

static void
append_window (Builder *self, gint64 halves)
{
  gdouble center = source_position (self, halves);
  gint from = (gint) ceil (center - reach (self)), to = (gint) floor (center + reach (self));
  gint start = nearest_readable (self, from), count = nearest_readable (self, to) - start + 1;
  gint nearest = self->src.field == VKF_WHOLE_FRAME
      ? nearest_pixel (self, halves) >> self->src.shift
      : nearest_readable (self, (gint) ceil (center - 0.5));
  gdouble inside = 0, outside = 0, share = 0, *weights;

  if (self->filter->method == VKF_METHOD_NEAREST) {
    vkf_taps_append_single (self->taps, nearest, 0);
    return;
  }
  if (self->sample_ratio == 1 && center == floor (center) && in_region (self, (gint) center)) {
    vkf_taps_append_single (self->taps, nearest_readable (self, (gint) center), 0);
    return;
  }

  weights = (gpointer) g_array_set_size (self->weights, (guint) count)->data;
  memset (weights, 0, (gsize) count * sizeof *weights);
  for (gint i = from; i <= to; i++) {
    gdouble weight = weight_at (self, i - center);

    if (in_region (self, i) || self->filter->edge == VKF_EDGE_REPLICATE) {
      weights[nearest_readable (self, i) - start] += weight;
      inside += weight;
    } else {
      outside += weight;
    }
  }

  if (self->filter->edge == VKF_EDGE_CONSTANT && fabs (outside) > 1e-12)
    share = outside / (inside + outside);
  if (inside > MIN_INSIDE_SHARE * fabs (inside + outside))
    vkf_taps_append (self->taps, start, weights, count, share);
  else
    vkf_taps_append_single (self->taps, nearest, share);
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
    .region =
        vkf_grid_samples (src, vkf_grid_source_pixels (src, axis->src_origin, axis->src_size)),
    .weights = weights,
  };
  VkfSpan picture = vkf_grid_samples (dst, vkf_grid_pixels (dst, axis->dst_origin, axis->dst_size));

  self.sample_ratio = (gdouble) (self.ratio_n << dst.shift) / (gdouble) (self.ratio_d << src.shift);
  self.readable = vkf_grid_readable (src, self.region);
  self.taps = vkf_taps_new (self.readable.last);

  for (gint i = 0; i < dst.length; i++) {
    gint pixel = (i * vkf_grid_spacing (dst) + vkf_field_parity (dst.field)) << dst.shift;

    if (i < picture.first || i > picture.last)
      vkf_taps_append_border (self.taps);
    else
      append_window (&self, 2 * (gint64) (pixel - axis->dst_origin) + dst.site);
  }
  return self.taps;
}
