/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Where the samples of one grid lie along one direction of a frame.
 */
#include "grid.h"

VkfGrid
vkf_grid_of (const VkfFrameInfo *picture, gint grid, gint direction)
{
  gint length = vkf_frame_info_grid_size (picture, grid, direction);

  return (VkfGrid){
    .shift = vkf_format_grid_shift (&picture->format, grid, direction),
    .site = vkf_frame_info_grid_site (picture, grid, direction),
    .field = direction == VKF_Y ? picture->field : VKF_WHOLE_FRAME,
    .length = length,
    .readable = grid && direction == VKF_Y ? CLAMP (picture->chroma_rows, 1, length) : G_MAXINT,
  };
}

VkfSpan
vkf_grid_pixels (VkfGrid grid, gint origin, gint size)
{
  VkfRect rect = vkf_field_rect (grid.field, (VkfRect){ { 0, origin }, { 0, size } });

  return (VkfSpan){ rect.origin[VKF_Y], rect.origin[VKF_Y] + rect.size[VKF_Y] - 1 };
}

VkfSpan
vkf_grid_source_pixels (VkfGrid grid, gint origin, gint size)
{
  VkfSpan span = vkf_grid_pixels (grid, origin, size);

  if (span.last < span.first)
    span.first = span.last = MAX (span.last, 0);
  return span;
}

VkfSpan
vkf_grid_samples (VkfGrid grid, VkfSpan pixels)
{
  if (pixels.last < pixels.first)
    return pixels;
  return (VkfSpan){ pixels.first >> grid.shift, pixels.last >> grid.shift };
}

VkfSpan
vkf_grid_readable (VkfGrid grid, VkfSpan samples)
{
  return (VkfSpan){ MIN (samples.first, grid.readable - 1), MIN (samples.last, grid.readable - 1) };
}
