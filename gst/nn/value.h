/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The value of a graph edge: either a constant, or a strided view of a tensor on the GPU.
 *
 * A value is immutable. Its data belongs to the VkfGraph or VkfCompiledGraph that created it.
 */
#pragma once

#include <string.h>

#include "indexing.h"

/* The values are those of ONNX's TensorProto.DataType. */
typedef enum {
  VKF_DATA_FLOAT32 = 1,
  VKF_DATA_UINT8,
  VKF_DATA_INT8,
  VKF_DATA_UINT16,
  VKF_DATA_INT16,
  VKF_DATA_INT32,
  VKF_DATA_INT64,
  VKF_DATA_BOOL = 9,
  VKF_DATA_FLOAT16,
  VKF_DATA_FLOAT64,
  VKF_DATA_UINT32,
  VKF_DATA_UINT64,
  VKF_DATA_BFLOAT16 = 16
} VkfDataType;

typedef struct VkfTensor VkfTensor;

typedef struct {
  VkfIndexing shape;
  VkfTensor *tensor; /* NULL for a constant */
  VkfDataType type;
  const guint8 *data; /* the elements of a constant, which may be unaligned */
} VkfValue;

/* Returns the bytes per element, or 0 for a type that a VkfValue cannot hold, such as uint16. */
gsize vkf_data_type_size (VkfDataType type);
gboolean vkf_data_type_is_ieee_float (VkfDataType type);
/* Rounds to the nearest float16. A value that is too large becomes infinity. */
guint16 vkf_float_to_half (gfloat number);
/* Truncates towards zero and saturates. NaN becomes 0. */
gint64 vkf_to_integer (gdouble number);

/* Returns element `offset` of a constant's `data`, ignoring the strides and offset in `shape`. */
gdouble vkf_value_read (const VkfValue *value, gint64 offset);

static inline gdouble
vkf_value_get (const VkfValue *value, gint64 n)
{
  return vkf_value_read (value, vkf_indexing_get_offset (&value->shape, n));
}

static inline gint64
vkf_value_count (const VkfValue *value)
{
  return vkf_indexing_count (&value->shape);
}

static inline gboolean
vkf_value_is_constant (const VkfValue *value)
{
  return value->tensor == NULL;
}

static inline gboolean
vkf_value_is_integer (const VkfValue *value)
{
  return !vkf_data_type_is_ieee_float (value->type) && value->type != VKF_DATA_BFLOAT16;
}
