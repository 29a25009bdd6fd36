/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Decodes the outputs of YOLO and DETR detectors into boxes with a class and a score. An anchor is
 * a cell of one of the grids from which a YOLO predicts.
 */
#include "head.h"

#include <math.h>

#include "error.h"

#define N_COORDINATES 4
#define END_TO_END_FIELDS 6
#define YOLOV5_BOXES_PER_ANCHOR 3
/* The largest integer up to which float32 holds all integers */
#define MAX_CLASS_ID (1 << 24)
/* Scores are compared in blocks of this length. Compilers vectorise a loop of constant length. */
#define BLOCK_LENGTH 1024

/* ---- Recognising the head ---- */

static gint64
count_anchors (const gint size[2])
{
  gint64 count = 0;

  for (gint stride = 8; stride <= 32; stride *= 2)
    count += vkf_divide_up (size[VKF_X], stride) * vkf_divide_up (size[VKF_Y], stride);
  return count;
}

/* The outputs of an ncnn model are filled up to four axes. */
static gboolean
is_table (const VkfIndexing *shape)
{
  return (shape->rank == 3 || (shape->rank == 4 && shape->sizes[3] == 1)) && shape->sizes[0] == 1;
}

static gboolean
set_head (VkfHead *self, VkfHeadType type, gint64 n_boxes, gint64 n_classes)
{
  self->type = type;
  self->n_boxes = (gint) n_boxes;
  self->n_classes = (gint) n_classes;
  return TRUE;
}

static gboolean
recognise_yolo (VkfHead *self, const VkfModelOutputs *outputs)
{
  const gint64 *sizes = outputs->shapes[0].sizes, n_anchors = count_anchors (self->size);

  /* Old exports of YOLOv5 also give the grids from which the first output is made. Any other
   * output, such as a segmenter's, means that the columns after the box are not all classes. */
  for (guint n = 1; n < outputs->count; n++)
    if (outputs->shapes[n].rank != 5)
      return FALSE;
  self->n_outputs = 1;
  if (sizes[2] == n_anchors && sizes[1] > N_COORDINATES)
    return set_head (self, VKF_HEAD_YOLOV8, n_anchors, sizes[1] - N_COORDINATES);
  if (sizes[1] == YOLOV5_BOXES_PER_ANCHOR * n_anchors && sizes[2] > N_COORDINATES + 1)
    return set_head (self, VKF_HEAD_YOLOV5, sizes[1], sizes[2] - N_COORDINATES - 1);
  return sizes[2] == END_TO_END_FIELDS && set_head (self, VKF_HEAD_END_TO_END, sizes[1], 0);
}

/* The shapes do not tell whether the last class means "no object", but the labels do. */
static gboolean
recognise_detr (VkfHead *self, const VkfModelOutputs *outputs, guint n_labels)
{
  const VkfIndexing *shapes = outputs->shapes;
  const gint64 *logits;

  if (outputs->count < 2 || !is_table (&shapes[1]) || shapes[0].sizes[1] != shapes[1].sizes[1])
    return FALSE;
  self->n_outputs = 2;
  self->logits_output = shapes[1].sizes[2] == N_COORDINATES ? 0 : 1;
  logits = shapes[self->logits_output].sizes;
  if (shapes[!self->logits_output].sizes[2] != N_COORDINATES)
    return FALSE;
  if (logits[2] == 1 || logits[2] == n_labels)
    return set_head (self, VKF_HEAD_SIGMOID_DETR, logits[1], logits[2]);
  return set_head (self, VKF_HEAD_DETR, logits[1], logits[2] - 1);
}

static gboolean
refuse_head (const VkfHead *self, const VkfModelOutputs *outputs, GError **error)
{
  g_autoptr (GString) shapes = g_string_new (NULL);
  const gint64 n_anchors = count_anchors (self->size);

  for (guint n = 0; n < outputs->count; n++) {
    g_autofree gchar *shape = vkf_indexing_describe (&outputs->shapes[n]);

    g_string_append_printf (shapes, "%s%s", n > 0 ? ", " : "", shape);
  }
  return vkf_refuse_format (error,
      "The model is no detector of a known kind. Of %dx%d pixels it makes %s, and not "
      "1x(4+C)x%" G_GINT64_FORMAT " (YOLOv8), 1x%" G_GINT64_FORMAT
      "x(5+C) (YOLOv5), 1xNx6 (end-to-end), or 1xNxC and 1xNx4 (DETR)",
      self->size[VKF_X], self->size[VKF_Y], shapes->str, n_anchors,
      YOLOV5_BOXES_PER_ANCHOR * n_anchors);
}

gboolean
vkf_head_init (
    VkfHead *self, const VkfModel *model, const gint size[2], guint n_labels, GError **error)
{
  VkfModelOutputs outputs;

  *self = (VkfHead){ .size = { size[VKF_X], size[VKF_Y] } };
  if (!vkf_model_infer_outputs (model, size, &outputs, error))
    return FALSE;
  if (!is_table (&outputs.shapes[0]) ||
      !(recognise_yolo (self, &outputs) || recognise_detr (self, &outputs, n_labels)))
    return refuse_head (self, &outputs, error);
  if (self->type == VKF_HEAD_END_TO_END)
    self->n_classes = (gint) n_labels;
  return n_labels == 0 || (gint) n_labels == self->n_classes ||
      vkf_refuse_settings (
          error, "The model has %d classes, but there are %u labels", self->n_classes, n_labels);
}

/* ---- Decoding ---- */

static void
add_box (GArray *candidates, VkfArea area, gfloat score, gint class_id)
{
  const VkfCandidateBox box = { area, score, class_id };

  if (isfinite (score + area.origin[VKF_X] + area.origin[VKF_Y]) &&
      isfinite (area.size[VKF_X] + area.size[VKF_Y]))
    g_array_append_val (candidates, box);
}

/* `values` holds the centre's x and y, the width and the height, `step` elements apart. */
static VkfArea
read_centred_area (const gfloat *values, gsize step, gdouble scale_x, gdouble scale_y)
{
  const gdouble width = values[2 * step] * scale_x, height = values[3 * step] * scale_y;

  return (VkfArea){ { values[0] * scale_x - width / 2, values[step] * scale_y - height / 2 },
    { width, height } };
}

/* Returns the index of the first of the largest values. NaN counts as the smallest. */
static gint
find_largest (const gfloat *values, gint count, gsize step)
{
  gint best = 0;

  for (gint n = 1; n < count; n++)
    if (values[n * step] > values[best * step] || isnan (values[best * step]))
      best = n;
  return best;
}

/* The best score and class so far of each of some adjacent boxes */
typedef struct {
  gfloat scores[BLOCK_LENGTH];
  gint classes[BLOCK_LENGTH];
} Best;

/* It has no branch, so that compilers vectorise it. NaN never wins. */
static inline void
keep_better (Best *best, const gfloat *restrict scores, gint class_id, gsize count)
{
  for (gsize i = 0; i < count; i++) {
    const gint wins = -(scores[i] > best->scores[i]);

    best->classes[i] = (best->classes[i] & ~wins) | (class_id & wins);
    best->scores[i] = scores[i] > best->scores[i] ? scores[i] : best->scores[i];
  }
}

/* Each class has a row of scores. Reading the rows in blocks keeps the reads sequential. */
static void
decode_yolov8 (const VkfHead *self, const gfloat *output, gfloat threshold, GArray *candidates)
{
  const gsize n_boxes = (gsize) self->n_boxes;

  for (gsize first = 0; first < n_boxes; first += BLOCK_LENGTH) {
    const gsize count = MIN (BLOCK_LENGTH, n_boxes - first);
    const gfloat *scores = output + N_COORDINATES * n_boxes + first;
    Best best = { 0 };

    for (gint c = 0; c < self->n_classes; c++, scores += n_boxes) {
      if (count == BLOCK_LENGTH)
        keep_better (&best, scores, c, BLOCK_LENGTH);
      else
        keep_better (&best, scores, c, count);
    }
    for (gsize i = 0; i < count; i++)
      if (best.scores[i] > threshold)
        add_box (candidates, read_centred_area (output + first + i, n_boxes, 1, 1), best.scores[i],
            best.classes[i]);
  }
}

static void
decode_yolov5 (const VkfHead *self, const gfloat *row, gfloat threshold, GArray *candidates)
{
  for (gint n = 0; n < self->n_boxes; n++, row += N_COORDINATES + 1 + self->n_classes) {
    const gfloat objectness = row[N_COORDINATES], *scores = row + N_COORDINATES + 1;
    const gint best = objectness > threshold ? find_largest (scores, self->n_classes, 1) : -1;

    if (best >= 0 && objectness * scores[best] > threshold)
      add_box (candidates, read_centred_area (row, 1, 1, 1), objectness * scores[best], best);
  }
}

static gboolean
decode_end_to_end (
    const VkfHead *self, const gfloat *row, gfloat threshold, GArray *candidates, GError **error)
{
  for (gint n = 0; n < self->n_boxes; n++, row += END_TO_END_FIELDS) {
    const VkfArea area = { { row[0], row[1] },
      { (gdouble) row[2] - row[0], (gdouble) row[3] - row[1] } };
    const gfloat score = row[4], class_id = row[5];

    if (!(score > threshold) || isnan (class_id))
      continue;
    if (class_id != floorf (class_id) || class_id < 0 || class_id > MAX_CLASS_ID)
      return vkf_refuse_format (error,
          "The model's output is 1x%dx6, but its last column holds %g, which is no class number",
          self->n_boxes, class_id);
    if (self->n_classes > 0 && (gint) class_id >= self->n_classes)
      return vkf_refuse_settings (error, "The model reports class %d, but there are only %d labels",
          (gint) class_id, self->n_classes);
    add_box (candidates, area, score, (gint) class_id);
  }
  return TRUE;
}

static gfloat
softmax_of (const gfloat *logits, gint count, gint index)
{
  gdouble sum = 0;

  for (gint n = 0; n < count; n++)
    sum += exp ((gdouble) logits[n] - logits[index]);
  return (gfloat) (1 / sum);
}

static void
decode_detr (
    const VkfHead *self, const gfloat *const *outputs, gfloat threshold, GArray *candidates)
{
  const gfloat *logits = outputs[self->logits_output], *box = outputs[!self->logits_output];
  const gint n_logits = self->n_classes + (self->type == VKF_HEAD_DETR);

  for (gint n = 0; n < self->n_boxes; n++, logits += n_logits, box += N_COORDINATES) {
    const gint best = find_largest (logits, self->n_classes, 1);
    const gfloat score = self->type == VKF_HEAD_DETR ? softmax_of (logits, n_logits, best)
                                                     : 1 / (1 + expf (-logits[best]));

    if (score > threshold)
      add_box (candidates, read_centred_area (box, 1, self->size[VKF_X], self->size[VKF_Y]), score,
          best);
  }
}

gboolean
vkf_head_decode (const VkfHead *self, const gfloat *const *outputs, gfloat threshold,
    GArray *candidates, GError **error)
{
  if (self->type == VKF_HEAD_END_TO_END)
    return decode_end_to_end (self, outputs[0], threshold, candidates, error);
  if (self->type == VKF_HEAD_YOLOV8)
    decode_yolov8 (self, outputs[0], threshold, candidates);
  else if (self->type == VKF_HEAD_YOLOV5)
    decode_yolov5 (self, outputs[0], threshold, candidates);
  else
    decode_detr (self, outputs, threshold, candidates);
  return TRUE;
}
