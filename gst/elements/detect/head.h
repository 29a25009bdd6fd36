/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Recognises a detector's head (its last layers) by the shapes of its outputs, and decodes them.
 */
#pragma once

#include "nn/model.h"
#include "plan/geometry.h"

typedef enum {
  VKF_HEAD_YOLOV8, /* 1 x (4 + classes) x boxes */
  VKF_HEAD_YOLOV5, /* 1 x boxes x (5 + classes) */
  VKF_HEAD_END_TO_END, /* 1 x boxes x 6: two corners, the score and the class */
  VKF_HEAD_DETR, /* logits with a last class for "no object", and boxes from 0 to 1 */
  VKF_HEAD_SIGMOID_DETR /* the same without that class, as in RT-DETR */
} VkfHeadType;

typedef struct {
  VkfHeadType type;
  gint size[2]; /* of the model's input */
  gint n_boxes;
  gint n_classes; /* 0 for an end-to-end head without labels */
  guint n_outputs; /* how many of the model's outputs are read, which is 1 or 2 */
  guint logits_output; /* for DETR; the boxes are the other output */
} VkfHead;

/* A box that the model proposes */
typedef struct {
  VkfArea area; /* in pixels of the model's input */
  gfloat score;
  gint class_id;
} VkfCandidateBox;

/* `n_labels` is 0 if there are no labels. Fails if the head is unknown or contradicts them. */
gboolean vkf_head_init (
    VkfHead *head, const VkfModel *model, const gint size[2], guint n_labels, GError **error);

/* Appends a VkfCandidateBox for each box that scores above `threshold`, with its best class. Boxes
 * with NaN or infinity are left out. Fails if a box has a class that the head cannot have. */
gboolean vkf_head_decode (const VkfHead *head, const gfloat *const *outputs, gfloat threshold,
    GArray *candidates, GError **error);

/* The other heads are trained to report each object only once. */
static inline gboolean
vkf_head_needs_suppression (const VkfHead *head)
{
  return head->type == VKF_HEAD_YOLOV8 || head->type == VKF_HEAD_YOLOV5;
}
