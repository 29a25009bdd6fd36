/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The elements' properties as one plain struct, which is copied whole once a frame.
 */
#pragma once

#include "plan/padding.h"
#include "plan/scale.h"

typedef enum {
  VKF_TENSOR_TYPE_AUTO,
  VKF_TENSOR_TYPE_UINT8,
  VKF_TENSOR_TYPE_INT8,
  VKF_TENSOR_TYPE_INT16,
  VKF_TENSOR_TYPE_FLOAT16,
  VKF_TENSOR_TYPE_FLOAT32
} VkfTensorType;

typedef struct {
  gint device_index;
  guint n_threads;
  VkfTensorType tensor_type;
  VkfTensorLayout tensor_layout;
  VkfTensorLayout input_layout;
  VkfTensorValues values;
  gboolean has_quant_scale, has_quant_offset; /* were set, if only to 0 */
  VkfRect crop;
  VkfBorder border;

  struct {
    VkfScaling scaling;
    gboolean add_borders;
    VkfAnchor anchor;
  } scale;

  struct {
    gint before[2], after[2];
    VkfPadding padding;
    gint multiple;
    gboolean inside;
  } fill;

  struct {
    gint size[2];
    gint padding;
    guint variants;
    gboolean batch;
  } tiles;
} VkfSettings;

/* A setting's property id is its place in the struct, so that no list of them is needed. */
#define VKF_SETTING(field) ((guint) offsetof (VkfSettings, field) + 1)
#define VKF_FIRST_FREE_PROPERTY ((guint) sizeof (VkfSettings) + 1)

#define VKF_PARAM_FLAGS \
  (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define VKF_PARAM_CONTROLLABLE (VKF_PARAM_FLAGS | GST_PARAM_CONTROLLABLE)

void vkf_settings_set (VkfSettings *settings, guint id, const GValue *value);
void vkf_settings_get (const VkfSettings *settings, guint id, GValue *value);

/* `values` must be static. */
GType vkf_enum_type (const gchar *name, const GEnumValue *values);

/* Properties that several elements have */
void vkf_install_common_settings (GObjectClass *klass);
void vkf_install_crop_settings (GObjectClass *klass);
void vkf_install_border_settings (GObjectClass *klass);
/* A number of pixels from `min` up */
void vkf_install_pixels (GObjectClass *klass, guint id, const gchar *name, const gchar *nick,
    const gchar *blurb, gint min, gint initial);

/* Something that is not a number becomes NaN. */
void vkf_numbers_from_array (VkfNumbers *numbers, const GValue *array);
void vkf_numbers_to_array (const VkfNumbers *numbers, GValue *array);
