/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The state and helpers for translating one ncnn layer, a line of a .param file, into ONNX nodes.
 *
 * Every blob (ncnn's tensor) becomes a 4D tensor: a batch axis of size 1, the blob's axes from the
 * outermost, then axes of size 1. Blobs of different ranks then broadcast as they do in ncnn. Only
 * the first error is kept, and the functions remain safe to call after an error.
 */
#pragma once

#include "nn/graph.h"

#define VKF_NCNN_N_KEYS 32
#define VKF_NCNN_AUTO (-233) /* ncnn's "not set"; as a pad value it means SAME_UPPER */
#define VKF_NCNN_SAME_LOWER (-234)

typedef struct {
  VkfGraph *graph;
  GBytes *bin;
  gsize bin_offset;
  GError *error;

  /* The remaining members describe the current layer. */
  const gchar *type, *name;
  GArray *inputs, *outputs; /* gint edge indices */
  GArray *input_ranks; /* the gint rank of each input */
  gint rank; /* the first input's rank; vkf_ncnn_translate () changes it to the outputs' rank */
  gint max_rank; /* the highest rank among the inputs */
  GArray *parameters[VKF_NCNN_N_KEYS]; /* gdouble values by key; empty if the key is absent */
  const gchar *strings[VKF_NCNN_N_KEYS]; /* NULL unless the key has a string in place of values */
  guint32 used_keys; /* a bit for each key that has been read */
  VkfNode *node; /* the node that vkf_ncnn_emit () added last */
} VkfNcnnLayer;

void vkf_ncnn_fail (VkfNcnnLayer *layer, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
/* Sets an error that quotes the value of the parameter `key` as unsupported. */
void vkf_ncnn_refuse_parameter (VkfNcnnLayer *layer, gint key);

const GArray *vkf_ncnn_get_array (VkfNcnnLayer *layer, gint key);
/* Returns "" if the parameter is absent. */
const gchar *vkf_ncnn_get_string (VkfNcnnLayer *layer, gint key);
gdouble vkf_ncnn_get_float (VkfNcnnLayer *layer, gint key, gdouble fallback);
gint vkf_ncnn_get_int (VkfNcnnLayer *layer, gint key, gint fallback);
/* Returns the parameter, or 0 if it is absent. Sets an error unless 0 <= value < n_choices. */
gint vkf_ncnn_get_enum (VkfNcnnLayer *layer, gint key, gint n_choices);

/* These return the edge of a new constant or of a new node's output. vkf_ncnn_load () consumes the
 * next array of the .bin file. With `is_tagged` a type tag precedes it; otherwise it is float32. */
gint vkf_ncnn_load (VkfNcnnLayer *layer, gboolean is_tagged, gint rank, const gint64 *sizes);
gint vkf_ncnn_constant (VkfNcnnLayer *layer, const gdouble *values, guint count);
gint vkf_ncnn_emit (VkfNcnnLayer *layer, const gchar *op, const gint *inputs, guint n_inputs);

/* These add an attribute to the node that was emitted last. */
void vkf_ncnn_set (VkfNcnnLayer *layer, const gchar *name, const gdouble *values, guint count);
void vkf_ncnn_set_string (VkfNcnnLayer *layer, const gchar *name, const gchar *string);

/* Returns the axis of the 4D tensor for an ncnn axis of the first input, which may be negative. */
gdouble vkf_ncnn_convert_axis (VkfNcnnLayer *layer, gdouble axis);

/* These shorthands use the caller's variable `layer`. The first argument of INT () and FLOAT () is
 * the key of a layer parameter, as listed in ncnn's docs/developer-guide/operators.md. */
#define LIST(type, ...) \
  (const type[]){ __VA_ARGS__ }, G_N_ELEMENTS (((const type[]){ __VA_ARGS__ }))
#define EMIT(op, ...) vkf_ncnn_emit (layer, op, LIST (gint, __VA_ARGS__))
#define SET(name, ...) vkf_ncnn_set (layer, name, LIST (gdouble, __VA_ARGS__))
#define CONSTANT(...) vkf_ncnn_constant (layer, LIST (gdouble, __VA_ARGS__))
#define FLOAT(key, fallback) vkf_ncnn_get_float (layer, key, fallback)
#define INT(key, fallback) vkf_ncnn_get_int (layer, key, fallback)

static inline gdouble
vkf_ncnn_item (const GArray *values, guint n)
{
  return g_array_index (values, gdouble, n);
}

/* ---- ncnn-expression.c ---- */

/* A size or an index that may depend on the shapes of the layer's inputs */
typedef struct {
  gint edge; /* has one element */
  gdouble literal; /* the value if the file gives it as a number, and otherwise NaN */
} VkfNcnnSize;

/* Emits the list of expressions in the string parameter `key`, and returns its length, which is 0
 * if the parameter is absent. Sets an error if the list has more than `max_count` expressions. */
guint vkf_ncnn_get_expressions (VkfNcnnLayer *layer, gint key, VkfNcnnSize *sizes, guint max_count);

/* ---- ncnn-shapes.c ---- */

/* Translates one type of layer. `x` is the edge of the first input, and `op` is from the table in
 * ncnn-translate.c. The result is that of vkf_ncnn_translate (). */
typedef gint VkfNcnnTranslateFunc (VkfNcnnLayer *layer, gint x, const gchar *op);

VkfNcnnTranslateFunc vkf_ncnn_translate_concat, vkf_ncnn_translate_crop,
    vkf_ncnn_translate_memory_data, vkf_ncnn_translate_permute, vkf_ncnn_translate_reshape,
    vkf_ncnn_translate_shuffle_channel, vkf_ncnn_translate_slice;

/* ---- ncnn-translate.c ---- */

gboolean vkf_ncnn_is_supported (const gchar *type);
/* Emits the nodes for the current layer, whose type must be supported. Returns the edge of the
 * result, for the caller to connect to layer->outputs, or VKF_NO_EDGE if those are defined already.
 * Check layer->error. */
gint vkf_ncnn_translate (VkfNcnnLayer *layer);
