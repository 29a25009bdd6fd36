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

/* ---- A binary heap of boxes. Sorting thousands of them would take longer than the model. ---- */

typedef struct {
  gfloat score;
  guint index; /* of the box; the lower one wins a tie */
} Rank;

static gboolean
is_better (Rank a, Rank b)
{
  return a.score != b.score ? a.score > b.score : a.index < b.index;
}

/* Stores `rank` at `position` or below it, so that each entry is better than its two children. */
static void
sift_down (Rank *heap, gsize length, gsize position, Rank rank)
{
  for (gsize child; (child = 2 * position + 1) < length; position = child) {
    child += child + 1 < length && is_better (heap[child + 1], heap[child]);
    if (is_better (rank, heap[child]))
      break;
    heap[position] = heap[child];
  }
  heap[position] = rank;
}

static Rank *
new_heap (const VkfCandidateBox *boxes, guint n_boxes)
{
  Rank *heap = g_new0 (Rank, n_boxes);

  for (guint n = n_boxes; n-- > 0;)
    sift_down (heap, n_boxes, n, (Rank){ boxes[n].score, n });
  return heap;
}

/* Removes the best box from a heap of `length` entries, and returns the box's index. */
static guint
take_best (Rank *heap, guint length)
{
  const guint best = heap[0].index;

  sift_down (heap, length - 1, 0, heap[length - 1]);
  return best;
}

/* ---- Non-maximum suppression ---- */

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

/* A box is compared only with those that are kept, and not with all other candidates. */
void
vkf_boxes_select (GArray *boxes, const VkfBoxSelection *selection)
{
  const VkfCandidateBox *all = (gpointer) boxes->data;
  g_autofree Rank *heap = new_heap (all, boxes->len);
  g_autofree VkfCandidateBox *kept =
      g_new (VkfCandidateBox, MIN (boxes->len, selection->max_boxes));
  guint n_kept = 0;

  for (guint n_left = boxes->len; n_left > 0 && n_kept < selection->max_boxes; n_left--) {
    const VkfCandidateBox *box = &all[take_best (heap, n_left)];

    if (box->area.size[VKF_X] > 0 && box->area.size[VKF_Y] > 0 &&
        !vkf_rect_is_empty (vkf_box_to_frame (box, &selection->geometry)) &&
        !is_suppressed (box, kept, n_kept, selection->max_overlap))
      kept[n_kept++] = *box;
  }
  g_array_append_vals (g_array_set_size (boxes, 0), kept, n_kept);
}
