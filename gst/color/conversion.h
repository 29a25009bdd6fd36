/* SPDX-License-Identifier: LGPL-2.1-or-later
 * What stored numbers mean, and the arithmetic from one frame's numbers to another's.
 */
#pragma once

#include "format/info.h"

/* An array property. `n` counts what was set, even where that is more than is kept. */
typedef struct {
  guint n;
  gdouble values[2 * VKF_MAX_COMPONENTS];
} VkfNumbers;

typedef enum {
  VKF_CHANNEL_ORDER_AUTO,
  VKF_CHANNEL_ORDER_RGB,
  VKF_CHANNEL_ORDER_BGR
} VkfChannelOrder;

/* What caps do not say about a tensor */
typedef struct {
  VkfChannelOrder channel_order;
  VkfNumbers mean;
  VkfNumbers std;
  gdouble quant_scale;
  gint quant_offset;
} VkfTensorValues;

typedef enum {
  VKF_APPLY_NORMALIZATION = 1 << 0,
  VKF_APPLY_CHANNEL_ORDER = 1 << 1
} VkfApplyFlags;

/* Quantization always applies. Video is left as it is. */
gboolean vkf_tensor_values_apply (
    const VkfTensorValues *values, VkfFrameInfo *info, VkfApplyFlags flags, GError **error);

typedef struct {
  guint32 color; /* 0xAARRGGBB */
  VkfNumbers value; /* wins if it is not empty */
} VkfBorder;

typedef struct {
  guint flags; /* VKF_FLAG_* */
  VkfColorConstants constants;
  /* Bit s of needs[d]: destination component d depends on source component s. */
  guint needs[VKF_MAX_COMPONENTS];
} VkfConversion;

void vkf_conversion_init (
    VkfConversion *conversion, const VkfFrameInfo *src, const VkfFrameInfo *dst);
/* `flags` lead into linear or premultiplied light, or out of it; `picture` names the curve. */
void vkf_conversion_add_light (VkfConversion *conversion, guint flags, const VkfFrameInfo *picture);
gboolean vkf_conversion_set_border (
    VkfConversion *conversion, const VkfFrameInfo *dst, const VkfBorder *border, GError **error);

/* Whether a frame is already what it would be converted to */
gboolean vkf_frames_are_alike (const VkfFrameInfo *src, const VkfFrameInfo *dst);
