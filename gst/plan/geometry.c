/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Crops, letterboxes, and the mapping of coordinates through them.
 */
#include "geometry.h"

#include <math.h>

#include "error.h"

gboolean
vkf_crop_region (VkfRect visible, VkfRect crop, VkfRect *region, GError **error)
{
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    gint rest = visible.size[d] - crop.origin[d];

    if (rest < 1 || crop.size[d] > rest)
      return vkf_refuse_settings (error,
          "The crop (crop-x=%d crop-y=%d crop-width=%d crop-height=%d) does not fit the %dx%d "
          "frame",
          crop.origin[VKF_X], crop.origin[VKF_Y], crop.size[VKF_X], crop.size[VKF_Y],
          visible.size[VKF_X], visible.size[VKF_Y]);
    region->origin[d] = visible.origin[d] + crop.origin[d];
    region->size[d] = crop.size[d] ? crop.size[d] : rest;
  }
  return TRUE;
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
