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
