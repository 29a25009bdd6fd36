/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Non-maximum suppression, and the mapping of boxes from the model's input to the frame.
 */
#include "selection.h"

#include <math.h>

VkfRect
vkf_box_to_frame (const VkfCandidateBox *box, const VkfGeometry *geometry)
{
  const VkfArea area = vkf_geometry_to_input (geometry, box->area);
  VkfRect rect;

  for (gint d = VKF_X; d <= VKF_Y; d++) {
    const gdouble low = geometry->src.origin[d], high = low + geometry->src.size[d];

    rect.origin[d] = (gint) lround (CLAMP (area.origin[d], low, high));
    rect.size[d] =
        (gint) lround (CLAMP (area.origin[d] + area.size[d], low, high)) - rect.origin[d];
  }
  return rect;
}

static gint
compare_scores (gconstpointer a, gconstpointer b)
{
  const gfloat first = ((const VkfCandidateBox *) a)->score;
  const gfloat second = ((const VkfCandidateBox *) b)->score;

  return (first < second) - (first > second);
}

static gdouble
intersection_over_union (const VkfArea *a, const VkfArea *b)
{
  gdouble shared = 1;

  for (gint d = VKF_X; d <= VKF_Y; d++) {
    const gdouble length = MIN (a->origin[d] + a->size[d], b->origin[d] + b->size[d]) -
        MAX (a->origin[d], b->origin[d]);

    if (length <= 0)
      return 0;
    shared *= length;
  }
  return shared / (a->size[VKF_X] * a->size[VKF_Y] + b->size[VKF_X] * b->size[VKF_Y] - shared);
}

static gboolean
is_suppressed (
    const VkfCandidateBox *box, const VkfCandidateBox *better, guint n_better, gdouble max_overlap)
{
  for (guint n = 0; n < n_better && max_overlap < 1; n++)
    if (better[n].class_id == box->class_id &&
        intersection_over_union (&better[n].area, &box->area) > max_overlap)
      return TRUE;
  return FALSE;
}

/* A box is compared only with those that are kept, so the time is linear in the number of boxes. */
void
vkf_boxes_select (GArray *boxes, const VkfBoxSelection *selection)
{
  VkfCandidateBox *all = (gpointer) boxes->data;
  guint n_kept = 0;

  g_array_sort (boxes, compare_scores);
  for (guint n = 0; n < boxes->len && n_kept < selection->max_boxes; n++)
    if (all[n].area.size[VKF_X] > 0 && all[n].area.size[VKF_Y] > 0 &&
        !vkf_rect_is_empty (vkf_box_to_frame (&all[n], &selection->geometry)) &&
        !is_suppressed (&all[n], all, n_kept, selection->max_overlap))
      all[n_kept++] = all[n];
  g_array_set_size (boxes, n_kept);
}
