/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads and writes NNStreamer's caps other/tensor and other/tensors.
 */
#pragma once

#include "format.h"
#include "limits.h"

#define VKF_IMAGE_TENSOR_RANK 4
/* NNStreamer writes up to this many dimensions. */
#define VKF_MAX_TENSOR_RANK 16

/* The tensors of one buffer */
typedef struct {
  gint type; /* VKF_TYPE_*, the same for every tensor */
  gint n_tensors;
  gint ranks[VKF_MAX_TENSORS];
  gint dimensions[VKF_MAX_TENSORS][VKF_MAX_TENSOR_RANK]; /* innermost first */
} VkfTensorSet;

/* Compares the tensors' dimensions. Outer dimensions of 1 make no difference. */
gboolean vkf_tensor_sets_have_equal_shapes (const VkfTensorSet *a, const VkfTensorSet *b);

gboolean vkf_structure_is_tensor (const GstStructure *structure);

/* These return static strings: "type" and "dimension", or the plurals for other/tensors. */
const gchar *vkf_tensor_caps_type_field (const GstStructure *structure);
const gchar *vkf_tensor_caps_dimension_field (const GstStructure *structure);

/* Fails if `structure` has a field such as "width", which a user may mistake for a tensor field. */
gboolean vkf_tensor_caps_check_fields (const GstStructure *structure, GError **error);

gboolean vkf_tensor_caps_parse (const GstStructure *structure, VkfTensorSet *set, GError **error);
/* Parses the dimensions field `value`, which may be NULL. Does not change set->type. A tensor
 * gets at least VKF_IMAGE_TENSOR_RANK dimensions, and beyond those no outer dimension of 1. */
gboolean vkf_tensor_dimensions_parse (const GValue *value, VkfTensorSet *set, GError **error);

/* These format the values of the two caps fields. The caller frees the strings. */
gchar *vkf_tensor_types_to_string (gint type, gint n_tensors);
gchar *vkf_tensor_dimensions_to_string (const VkfTensorSet *set);

/* Returns new caps for other/tensors and other/tensor, with every supported type and any size.
 * With 0 for `max_tensors`, they are empty. */
GstCaps *vkf_tensor_caps_new (gint max_tensors);
