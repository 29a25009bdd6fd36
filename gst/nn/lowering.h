/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The helpers that lower an ONNX node to values (constants or tensor views) and GPU dispatches.
 *
 * Only the first error is kept. A function that fails returns NULL or a default. All but
 * vkf_constant_set () and vkf_lowering_refuse () accept a NULL value, so checks can be deferred.
 * The compiled graph owns all returned values and tensors.
 */
#pragma once

#include "error.h"
#include "layout.h"

typedef struct {
  VkfCompiledGraph *compiled;
  const VkfNode *node; /* the node being lowered; NULL during pre- and post-processing */
  const VkfValue **edges; /* the value of each graph edge, by edge index */
  gint64 *budget; /* what is left of VKF_PLANNING_BUDGET, which lower.h explains */
  gboolean infers_shapes_only; /* if set, operators may skip computing weights and tables */
  GError *error;
} VkfLowering;

/* Returns the node's first output, or NULL on error. `x` is the node's first input. */
typedef const VkfValue *(*VkfOperatorFunc) (VkfLowering *lowering, const VkfValue *x, gint op_arg);

typedef struct {
  const gchar *name; /* NULL ends a list */
  VkfOperatorFunc lower;
  guint n_inputs; /* the number of required inputs */
  gint op_arg; /* passed to `lower`, so that one function can serve several operators */
  /* The accepted ONNX attributes, separated by spaces. `lower` must read every attribute that can
   * change the result of inference. Any other attribute is an error. */
  const gchar *attributes;
} VkfOperator;

/* Sets the error "The <node's label> <format>", unless an error is already set. Returns NULL. */
gpointer vkf_lowering_fail (VkfLowering *lowering, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
/* Fails with "cannot take 1x3x8x8 and 4x4: `reason`", for the shapes of `a` and optionally `b`. */
gpointer vkf_lowering_refuse (
    VkfLowering *lowering, const VkfValue *a, const VkfValue *b, const gchar *reason);
/* Subtracts `cost` from the budget. Returns FALSE if the budget is exceeded or an error is set. */
gboolean vkf_lowering_spend (VkfLowering *lowering, gint64 cost);
/* The memory is zeroed, and is freed with the compiled graph. */
gpointer vkf_lowering_allocate (VkfLowering *lowering, gint64 count, gsize size);
gboolean vkf_lowering_check_sizes (VkfLowering *lowering, gint rank, const gint64 *sizes);

/* ---- The node's arguments ---- */

#define VKF_NO_INPUT G_MAXUINT

/* Returns the node's n-th input, or NULL if that optional input is omitted. */
const VkfValue *vkf_lowering_get_input (VkfLowering *lowering, guint n);
/* Returns input `n`, or if it is omitted the attribute `name` that older opsets use, or NULL. An
 * input that is not constant is an error. With VKF_NO_INPUT for `n`, only the attribute is read. */
const VkfValue *vkf_lowering_get_constant (VkfLowering *lowering, guint n, const gchar *name);
gdouble vkf_lowering_get_float (
    VkfLowering *lowering, guint n, const gchar *name, gdouble fallback);
/* Fills `integers` and returns their count; more than `max` is an error. The values are clamped to
 * +-2^40, so that sums cannot overflow. */
gint vkf_lowering_get_ints (
    VkfLowering *lowering, guint n, const gchar *name, gint64 *integers, gint max);
gint64 vkf_lowering_get_int (VkfLowering *lowering, const gchar *name, gint64 fallback);
/* Returns a string attribute's index in the NULL-terminated `choices`, or 0 if it is absent. */
gint vkf_lowering_get_enum (VkfLowering *lowering, const gchar *name, const gchar *const *choices);
/* Returns `axis`, plus `rank` if negative. If it is out of range, sets an error and returns 0. */
gint vkf_lowering_axis (VkfLowering *lowering, gint64 axis, gint rank);

/* ---- Values ---- */

const VkfValue *vkf_lowering_view (
    VkfLowering *lowering, const VkfValue *value, VkfIndexing indexing);
/* Returns an int64 or float32 constant of zeros, for vkf_constant_set () to fill. */
VkfValue *vkf_lowering_new_constant (
    VkfLowering *lowering, gboolean is_integer, gint rank, const gint64 *sizes);
/* Returns how many elements of a new constant to fill. That is none for NULL, and none for a large
 * constant during shape inference, which stays zero, since no shape depends on such a table. */
gint64 vkf_constant_count_to_fill (const VkfValue *constant);
void vkf_constant_set (VkfValue *constant, gint64 n, gdouble number);
const VkfValue *vkf_lowering_scalar (VkfLowering *lowering, gdouble number);

/* These share the elements of `value`, except for a reshape that strides cannot express. */
const VkfValue *vkf_lowering_reshape (
    VkfLowering *lowering, const VkfValue *value, gint rank, const gint64 *sizes);
const VkfValue *vkf_lowering_broadcast (
    VkfLowering *lowering, const VkfValue *value, gint rank, const gint64 *sizes);

/* ---- Tensors and layers ---- */

VkfTensor *vkf_lowering_new_tensor (
    VkfLowering *lowering, gint64 channels, gint64 height, gint64 width);
/* Returns `value` as a tensor. `extent` must hold as many elements. May add a layer that copies. */
VkfTensor *vkf_lowering_as_tensor (VkfLowering *lowering, const VkfValue *value, VkfExtent extent);
/* Returns a contiguous view of all of `tensor`, with the given shape. */
const VkfValue *vkf_lowering_value_of (
    VkfLowering *lowering, VkfTensor *tensor, gint rank, const gint64 *sizes);
/* These two functions are like the two above, for a tensor whose axes are in another order. */
VkfTensor *vkf_lowering_store (
    VkfLowering *lowering, const VkfValue *value, const VkfAxisLayout *layout);
const VkfValue *vkf_lowering_value_in_layout (VkfLowering *lowering, VkfTensor *tensor,
    const VkfIndexing *shape, const VkfAxisLayout *layout);
/* Appends `layer` to the compiled graph, and returns the layer's output. */
VkfTensor *vkf_lowering_add_layer (VkfLowering *lowering, VkfLayer layer);
/* Adds a layer that copies `value` into the region of `tensor` at `origin` with the size `box`. */
void vkf_lowering_copy (VkfLowering *lowering, const VkfValue *value, VkfTensor *tensor,
    VkfExtent origin, VkfExtent box);
