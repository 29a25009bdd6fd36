/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Where the samples of one grid lie along one direction of a frame. These are plain values.
 */
#pragma once

#include "format/field.h"

typedef struct {
  gint shift; /* subsampling */
  gint site; /* of the frame's sample 0, in half pixels */
  VkfField field; /* whose samples alone the grid has */
  gint length; /* in samples */
  gint readable; /* a limit below that, where the last chroma row of a field is missing */
} VkfGrid;

/* Inclusive; empty if `last` is less than `first` */
typedef struct {
  gint first, last;
} VkfSpan;

VkfGrid vkf_grid_of (const VkfFrameInfo *picture, gint grid, gint direction);

/* The rows of the grid's field, or else the pixels, that lie among some pixels of the frame */
VkfSpan vkf_grid_pixels (VkfGrid grid, gint origin, gint size);
/* The same for reading: where there is none, the nearest stands in. */
VkfSpan vkf_grid_source_pixels (VkfGrid grid, gint origin, gint size);
/* The samples that cover those pixels */
VkfSpan vkf_grid_samples (VkfGrid grid, VkfSpan pixels);
/* Those of them that can be read, or the nearest that can */
VkfSpan vkf_grid_readable (VkfGrid grid, VkfSpan samples);

/* Samples of the frame from one of this grid to the next */
static inline gint
vkf_grid_spacing (VkfGrid grid)
{
  return grid.field == VKF_WHOLE_FRAME ? 1 : 2;
}
