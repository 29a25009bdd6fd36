/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The matrices between grey, RGB and YUV.
 */
#include "matrix.h"

#include <math.h>

static const VkfMatrix identity = { { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };

static void
get_luma_weights (const VkfFrameInfo *info, gdouble *r, gdouble *g, gdouble *b)
{
  if (info->format.family != VKF_FAMILY_YUV ||
      !gst_video_color_matrix_get_Kr_Kb (info->colorimetry.matrix, r, b))
    gst_video_color_matrix_get_Kr_Kb (GST_VIDEO_COLOR_MATRIX_BT601, r, b);
  *g = 1 - *r - *b;
}

VkfMatrix
vkf_matrix_to_rgb (const VkfFrameInfo *info)
{
  gdouble r, g, b;

  if (info->format.family == VKF_FAMILY_RGB)
    return identity;
  if (info->format.family == VKF_FAMILY_GRAY)
    return (VkfMatrix){ { { 1 }, { 1 }, { 1 } } };

  get_luma_weights (info, &r, &g, &b);
  return (VkfMatrix){ {
      { 1, 0, 2 * (1 - r) },
      { 1, -2 * b * (1 - b) / g, -2 * r * (1 - r) / g },
      { 1, 2 * (1 - b), 0 },
  } };
}

VkfMatrix
vkf_matrix_from_rgb (const VkfFrameInfo *info)
{
  gdouble r, g, b;

  if (info->format.family == VKF_FAMILY_RGB)
    return identity;

  get_luma_weights (info, &r, &g, &b);
  return (VkfMatrix){ {
      { r, g, b },
      { -r / (2 * (1 - b)), -g / (2 * (1 - b)), 0.5 },
      { 0.5, -g / (2 * (1 - r)), -b / (2 * (1 - r)) },
  } };
}

VkfMatrix
vkf_matrix_between (const VkfFrameInfo *src, const VkfFrameInfo *dst)
{
  VkfMatrix to_rgb = vkf_matrix_to_rgb (src), from_rgb = vkf_matrix_from_rgb (dst), product;

  /* Grey is luma, whatever the matrix. */
  if (src->format.family != VKF_FAMILY_RGB && dst->format.family == VKF_FAMILY_GRAY)
    return identity;

  for (gint row = 0; row < 3; row++) {
    for (gint column = 0; column < 3; column++) {
      gdouble sum = 0;

      for (gint k = 0; k < 3; k++)
        sum += from_rgb.at[row][k] * to_rgb.at[k][column];
      /* Exact zeros and ones tell which components are needed at all. */
      product.at[row][column] = fabs (sum - round (sum)) < 1e-12 ? round (sum) : sum;
    }
  }
  return product;
}
