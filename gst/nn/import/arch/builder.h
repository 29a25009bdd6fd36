/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The helpers with which an architecture turns the tensors of a state dict into ONNX nodes.
 *
 * A `layer` is the name of a PyTorch module, whose tensors are "LAYER.weight" and "LAYER.bias".
 * Each `x` and each result of the type gint is the index of an edge of the graph. Only the first
 * error is kept, and the functions remain safe to call after an error.
 */
#pragma once

#include "nn/graph.h"

typedef struct VkfBuilder VkfBuilder;

typedef struct {
  const gchar *name;
  const gchar *layers[3]; /* a state dict with any of these layers has this architecture */
  /* Adds the nodes, starting with vkf_builder_input (), and returns the model's output. */
  gint (*build) (VkfBuilder *builder);
} VkfArchitecture;

extern const VkfArchitecture vkf_compact_architecture, vkf_esrgan_architecture,
    vkf_span_architecture, vkf_plksr_architecture, vkf_real_plksr_architecture,
    vkf_real_cugan_architecture;

VkfBuilder *vkf_builder_new (VkfGraph *graph, GTree *tensors);
void vkf_builder_free (VkfBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfBuilder, vkf_builder_free)

/* Builds the graph, and checks that `architecture` has taken every tensor. */
gboolean vkf_builder_run (VkfBuilder *builder, const VkfArchitecture *architecture, GError **error);
/* Sets an error that begins with "The weights look like <architecture>, but <format>". */
void vkf_builder_fail (VkfBuilder *builder, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
/* Formats the name of a layer or a tensor. The builder owns the string. */
const gchar *vkf_builder_name (VkfBuilder *builder, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* ---- The state dict ---- */

/* Returns whether `layer` has a weight or a bias. Returns FALSE after an error, which ends a loop
 * over layers. */
gboolean vkf_builder_has_layer (VkfBuilder *builder, const gchar *layer);
/* Returns whether the state dict has the entry `name`, and takes it, whatever its value. */
gboolean vkf_builder_take_flag (VkfBuilder *builder, const gchar *name);
/* Returns the size of an axis of a convolution's weight, which is at least 1 even on error. */
gint64 vkf_builder_get_size (VkfBuilder *builder, const gchar *layer, gint axis);
/* Sets an error that says that the shape of `layer`'s weight is wrong because of `reason`. */
void vkf_builder_refuse_shape (VkfBuilder *builder, const gchar *layer, const gchar *reason);
/* Takes the tensor "LAYER.MEMBER". Returns NULL unless it has the given shape and no error is set.
 */
const VkfValue *vkf_builder_take (
    VkfBuilder *builder, const gchar *layer, const gchar *member, gint rank, const gint64 *sizes);

/* ---- Edges and nodes ---- */

gint vkf_builder_input (VkfBuilder *builder, gint64 channels);
/* Returns an edge for `value`, which the graph must own. NULL returns VKF_NO_EDGE. */
gint vkf_builder_constant (VkfBuilder *builder, const VkfValue *value);
/* Copies `numbers` into a float64 constant that the graph owns. */
const VkfValue *vkf_builder_new_value (
    VkfBuilder *builder, gint rank, const gint64 *sizes, const gdouble *numbers);
/* Adds a node with one output, named after the layer whose tensor was taken last. */
gint vkf_builder_emit (VkfBuilder *builder, const gchar *op, const gint *inputs, guint n_inputs);
/* Adds an attribute, either `string` or `value`, to the node that was emitted last. */
void vkf_builder_set (
    VkfBuilder *builder, const gchar *name, const gchar *string, const VkfValue *value);

#define VKF_COUNT_ARGUMENTS(type, ...) (sizeof ((type[]){ __VA_ARGS__ }) / sizeof (type))
#define VKF_VECTOR_VALUE(builder, ...) \
  vkf_builder_new_value (builder, 1, (gint64[]){ VKF_COUNT_ARGUMENTS (gdouble, __VA_ARGS__) }, \
      (gdouble[]){ __VA_ARGS__ })

/* These call the functions above with a list of numbers or of input edges. */
#define VKF_VECTOR(builder, ...) \
  vkf_builder_constant (builder, VKF_VECTOR_VALUE (builder, __VA_ARGS__))
#define VKF_EMIT(builder, op, ...) \
  vkf_builder_emit (builder, op, (gint[]){ __VA_ARGS__ }, VKF_COUNT_ARGUMENTS (gint, __VA_ARGS__))
#define VKF_SET(builder, name, ...) \
  vkf_builder_set (builder, name, NULL, VKF_VECTOR_VALUE (builder, __VA_ARGS__))
