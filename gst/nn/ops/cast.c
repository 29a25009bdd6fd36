/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lowers ONNX's Cast and CastLike, on the CPU for constants and otherwise on the GPU.
 */
#include <math.h>

#include "operators.h"

/* Rounds to nearest, with ties to even. A bfloat16 is the upper half of a float32. */
static gfloat
round_to_bfloat16 (gfloat value)
{
  guint32 bits;

  if (isnan (value))
    return value;
  memcpy (&bits, &value, sizeof bits);
  bits = (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
  memcpy (&value, &bits, sizeof bits);
  return value;
}

/* A value that is out of range for an integer type wraps around. */
static gdouble
convert_element (gdouble value, VkfDataType type)
{
  gint64 integer = vkf_to_integer (value);

  switch (type) {
    case VKF_DATA_UINT8:
      return (guint8) integer;
    case VKF_DATA_INT8:
      return (gint8) integer;
    case VKF_DATA_UINT16:
      return (guint16) integer;
    case VKF_DATA_INT16:
      return (gint16) integer;
    case VKF_DATA_UINT32:
      return (guint32) integer;
    case VKF_DATA_INT32:
      return (gint32) integer;
    case VKF_DATA_BOOL:
      return value != 0;
    case VKF_DATA_BFLOAT16:
      return round_to_bfloat16 ((gfloat) value);
    default:
      return value;
  }
}

static const VkfValue *
apply_scalar (VkfLowering *lowering, gint op, const VkfValue *x, gdouble scalar)
{
  return vkf_lower_binary (lowering, op, x, vkf_lowering_scalar (lowering, scalar));
}

/* Wraps integers around into the `count` values from `low` on. */
static const VkfValue *
wrap_around (VkfLowering *lowering, const VkfValue *x, gdouble low, gdouble count)
{
  x = apply_scalar (lowering, VKF_OP_MOD, apply_scalar (lowering, VKF_OP_ADD, x, -low), count);
  return apply_scalar (lowering, VKF_OP_ADD, x, low);
}

static const VkfValue *
cast_on_gpu (VkfLowering *lowering, const VkfValue *x, VkfDataType type)
{
  gboolean is_boolean = x->tensor->is_boolean;

  if (type == VKF_DATA_BFLOAT16)
    return vkf_lowering_fail (lowering, "can cast only constants to bfloat16");
  if (type == VKF_DATA_BOOL)
    return is_boolean ? x : apply_scalar (lowering, VKF_OP_NOT_EQUAL, x, 0);
  /* This copies, as a convolution that reads the result makes the result's tensor float16. */
  if (vkf_data_type_is_ieee_float (type))
    return vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_IDENTITY }, x);

  if (!vkf_value_is_integer (x) && !is_boolean)
    x = vkf_lower_unary (lowering, (VkfElementwiseOp){ VKF_OP_TRUNCATE }, x);
  x = vkf_lower_as_integers (lowering, x);
  if (type == VKF_DATA_UINT8 || type == VKF_DATA_INT8)
    x = wrap_around (lowering, x, type == VKF_DATA_INT8 ? G_MININT8 : 0, 1 << 8);
  else if (type == VKF_DATA_UINT16 || type == VKF_DATA_INT16)
    x = wrap_around (lowering, x, type == VKF_DATA_INT16 ? G_MININT16 : 0, 1 << 16);
  return vkf_lower_as_integers (lowering, x);
}

static const VkfValue *
cast (VkfLowering *lowering, const VkfValue *x, VkfDataType type)
{
  gboolean is_ieee_float = vkf_data_type_is_ieee_float (type);
  VkfValue distinct = *x, *result;

  /* Ignore casts between float types: the element's `precision` property picks the GPU's type. */
  if (is_ieee_float && !vkf_value_is_integer (x))
    return x;
  if (!vkf_value_is_constant (x))
    return cast_on_gpu (lowering, x, type);

  /* Along an axis with stride 0, convert one element and broadcast it. */
  distinct.shape = vkf_indexing_distinct (&x->shape);
  result = vkf_lowering_new_constant (
      lowering, !is_ieee_float && type != VKF_DATA_BFLOAT16, x->shape.rank, distinct.shape.sizes);
  for (gint64 n = 0, end = vkf_constant_count_to_fill (result); n < end; n++) {
    gdouble value = vkf_value_get (&distinct, n);

    /* Integer constants are stored as int64, which cannot hold the upper half of uint64's range. */
    if (type == VKF_DATA_UINT64 && (value <= -1 || value > 0x1p63))
      return vkf_lowering_fail (lowering, "makes a uint64 past the limit of 2^63");
    vkf_constant_set (result, n, convert_element (value, type));
  }
  return vkf_lowering_broadcast (lowering, result, x->shape.rank, x->shape.sizes);
}

static const VkfValue *
lower_cast (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  gint64 type = vkf_lowering_get_int (lowering, "to", 0);

  if (!(type >= VKF_DATA_FLOAT32 && type <= VKF_DATA_INT64) &&
      !(type >= VKF_DATA_BOOL && type <= VKF_DATA_UINT64) && type != VKF_DATA_BFLOAT16)
    return vkf_lowering_fail (
        lowering, "casts to the data type %" G_GINT64_FORMAT ", which is not supported", type);
  return cast (lowering, x, (VkfDataType) type);
}

static const VkfValue *
lower_cast_like (VkfLowering *lowering, const VkfValue *x, gint op_arg)
{
  return cast (lowering, x, vkf_lowering_get_input (lowering, 1)->type);
}

const VkfOperator vkf_cast_operators[] = {
  /* saturate and round_mode apply only to the float8 types, which lower_cast () rejects. */
  { "Cast", lower_cast, 1, .attributes = "to saturate round_mode" },
  { "CastLike", lower_cast_like, 2, .attributes = "saturate round_mode" },
  { NULL },
};
