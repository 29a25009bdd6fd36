/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Crops, letterboxes, and the mapping of coordinates through them.
 */
#include "geometry.h"

#include <gst/gst.h>
#include <math.h>

gboolean
vkf_crop_rect (VkfRect whole, VkfRect crop, VkfRect *part)
{
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    gint rest = whole.size[d] - crop.origin[d];

    if (rest < 1)
      return FALSE;
    part->origin[d] = whole.origin[d] + crop.origin[d];
    part->size[d] = crop.size[d] ? MIN (crop.size[d], rest) : rest;
  }
  return TRUE;
}

gdouble
vkf_fitting_length (const VkfPictureSize *in, const VkfPictureSize *out, gint direction)
{
  gdouble wide = (gdouble) in->size[VKF_X] * in->pixel_aspect.n * out->pixel_aspect.d;
  gdouble high = (gdouble) in->size[VKF_Y] * in->pixel_aspect.d * out->pixel_aspect.n;

  return direction == VKF_X ? out->size[VKF_Y] * wide / high : out->size[VKF_X] * high / wide;
}

VkfRect
vkf_letterbox (const VkfPictureSize *in, const VkfPictureSize *out, const gint subsampling[2],
    VkfAnchor anchor)
{
  VkfRect picture = { 0 };

  for (gint d = VKF_X; d <= VKF_Y; d++) {
    gdouble fitting = rint (vkf_fitting_length (in, out, d));

    picture.size[d] = (gint) CLAMP (fitting, 1, out->size[d]);
    if (anchor == VKF_ANCHOR_CENTER)
      picture.origin[d] =
          GST_ROUND_DOWN_N ((out->size[d] - picture.size[d]) / 2, 1 << subsampling[d]);
  }
  return picture;
}

static gdouble
map (const VkfRect *from, const VkfRect *to, gint d, gdouble position)
{
  return to->origin[d] + (position - from->origin[d]) * to->size[d] / from->size[d];
}

gdouble
vkf_geometry_to_output (const VkfGeometry *geometry, gint direction, gdouble position)
{
  return map (&geometry->src, &geometry->dst, direction, position);
}

gdouble
vkf_geometry_to_input (const VkfGeometry *geometry, gint direction, gdouble position)
{
  return map (&geometry->dst, &geometry->src, direction, position);
}

gboolean
vkf_geometry_map_rect (const VkfGeometry *geometry, VkfRect *rect)
{
  const VkfRect *src = &geometry->src, *dst = &geometry->dst;
  VkfRect mapped;

  for (gint d = VKF_X; d <= VKF_Y; d++) {
    gdouble start = MAX (rect->origin[d], src->origin[d]);
    gdouble end = MIN ((gdouble) rect->origin[d] + rect->size[d], src->origin[d] + src->size[d]);

    if (end < start || (end == start && rect->size[d] > 0))
      return FALSE;
    /* However small it gets, it keeps a pixel. */
    mapped.origin[d] = MIN ((gint) round (vkf_geometry_to_output (geometry, d, start)),
        dst->origin[d] + dst->size[d] - 1);
    mapped.size[d] =
        MAX ((gint) round (vkf_geometry_to_output (geometry, d, end)) - mapped.origin[d],
            MIN (rect->size[d], 1));
  }
  *rect = mapped;
  return TRUE;
}
