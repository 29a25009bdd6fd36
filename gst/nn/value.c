/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads the elements of a constant tensor, and converts between ONNX's data types.
 */
#include "value.h"

#include <math.h>

typedef union {
  gfloat f32;
  gdouble f64;
  gint64 i64;
  gint32 i32;
  guint32 bits;
  gint16 i16;
  guint16 f16;
} Element;

gsize
vkf_data_type_size (VkfDataType type)
{
  static const guint8 sizes[] = { [VKF_DATA_FLOAT16] = 2,
    [VKF_DATA_BFLOAT16] = 2,
    [VKF_DATA_FLOAT32] = 4,
    [VKF_DATA_FLOAT64] = 8,
    [VKF_DATA_INT8] = 1,
    [VKF_DATA_INT16] = 2,
    [VKF_DATA_INT32] = 4,
    [VKF_DATA_INT64] = 8,
    [VKF_DATA_UINT8] = 1,
    [VKF_DATA_BOOL] = 1 };

  return (guint) type < G_N_ELEMENTS (sizes) ? sizes[type] : 0;
}

gboolean
vkf_data_type_is_ieee_float (VkfDataType type)
{
  return type == VKF_DATA_FLOAT16 || type == VKF_DATA_FLOAT32 || type == VKF_DATA_FLOAT64;
}

static gfloat
half_to_float (guint16 half)
{
  Element element = { .bits = (half & 0x7fffu) << 13 };

  if ((half & 0x7c00) == 0x7c00)
    element.bits |= 0x7f800000;
  else if (half & 0x7c00)
    element.bits += 112u << 23;
  else
    element.f32 = (gfloat) (half & 0x3ff) * 0x1p-24f;
  element.bits |= (half & 0x8000u) << 16;
  return element.f32;
}

guint16
vkf_float_to_half (gfloat value)
{
  Element element = { value };
  guint32 sign = element.bits >> 16 & 0x8000, magnitude = element.bits & 0x7fffffff;

  if (isnan (value))
    return 0x7e00;
  if (magnitude < 113u << 23)
    return (guint16) (sign | (guint32) lrintf (fabsf (value) * 0x1p24f));
  magnitude = (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  return (guint16) (sign | MIN (magnitude, 0x7c00));
}

gint64
vkf_to_integer (gdouble number)
{
  if (fabs (number) < 0x1p63)
    return (gint64) number;
  if (isnan (number))
    return 0;
  return number > 0 ? G_MAXINT64 : G_MININT64;
}

gdouble
vkf_value_read (const VkfValue *self, gint64 offset)
{
  Element element;

#define READ(member) \
  (memcpy (&element.member, self->data + offset * sizeof element.member, sizeof element.member), \
      element.member)
  switch (self->type) {
    case VKF_DATA_FLOAT16:
      return half_to_float (READ (f16));
    case VKF_DATA_BFLOAT16:
      return (Element){ .bits = (guint32) READ (f16) << 16 }.f32;
    case VKF_DATA_FLOAT32:
      return READ (f32);
    case VKF_DATA_FLOAT64:
      return READ (f64);
    case VKF_DATA_INT64:
      return (gdouble) READ (i64);
    case VKF_DATA_INT32:
      return READ (i32);
    case VKF_DATA_INT16:
      return READ (i16);
    case VKF_DATA_INT8:
      return (gint8) self->data[offset];
    default:
      return self->data[offset];
  }
#undef READ
}
