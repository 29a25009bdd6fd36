/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses a frame's detections among the boxes that a model proposes.
 */
#pragma once

#include "head.h"

typedef struct {
  VkfGeometry geometry; /* from the frame to the model's input */
  gdouble max_overlap; /* the intersection over union above which a box is suppressed, or 1 */
  guint max_boxes;
} VkfBoxSelection;

/* Leaves the best VkfCandidateBoxes in `boxes`, best first. A box is removed if it overlaps a
 * better box of its class too much, or if it has no pixel of the frame. */
void vkf_boxes_select (GArray *boxes, const VkfBoxSelection *selection);

/* Returns the box in the frame's pixels, clipped to the source region. It may be empty. */
VkfRect vkf_box_to_frame (const VkfCandidateBox *box, const VkfGeometry *geometry);
