/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Fixates an element's output caps. It chooses the video format or tensor type that loses least,
 * asks the element for the size and the frame rate, and fills in the other fields.
 */
#pragma once

#include "format/info.h"
#include "format/tensor-caps.h"
#include "preferences.h"
#include "size.h"

/* The property tensor-type */
typedef enum {
  VKF_TENSOR_TYPE_AUTO,
  VKF_TENSOR_TYPE_UINT8,
  VKF_TENSOR_TYPE_INT8,
  VKF_TENSOR_TYPE_INT16,
  VKF_TENSOR_TYPE_FLOAT16,
  VKF_TENSOR_TYPE_FLOAT32
} VkfTensorType;

/* One output format that downstream accepts, with the constraints that come with it */
typedef struct {
  const VkfFormat *format;
  const GstStructure *allowed; /* limits width, height and pixel-aspect-ratio, also of tensors */
  gboolean one_tensor; /* the element must not put a second tensor in a buffer */
  gint n_images; /* the batch size in downstream's tensor dimensions, or 0 if it names none */
  VkfPreferences preferences; /* see preferences.h */
  gboolean keeps_odd_size; /* do not scale to an even size merely because `format` is subsampled */
} VkfCandidate;

/* The output that an element would produce for a VkfCandidate */
typedef struct {
  VkfPictureSize picture;
  gint n_images;
  VkfFurtherTensors further_tensors;
  VkfFraction rate;
  GstVideoFieldOrder field_order;
  gboolean any_field_order; /* the element can also produce the opposite field order */
} VkfOutputShape;

/* The outputs of a model that makes no picture */
typedef struct {
  VkfTensorSet tensors; /* without a type; `n_tensors` is 0 if the element makes pictures */
  gboolean has_mask; /* the first tensor is a grey picture, which may also be output by itself */
} VkfResultShapes;

typedef struct {
  /* The input, which the output resembles wherever downstream leaves a choice */
  const GstStructure *source_caps;
  const VkfFrameInfo *source;
  gboolean is_progressive; /* the output is progressive even if the input is interlaced */
  gboolean may_double_rate; /* may output a frame for each field, if downstream needs that rate */
  VkfColorConversion conversion;
  VkfPreferences preferences;

  /* These apply to tensor output. */
  VkfTensorType tensor_type; /* preferred if downstream allows several types */
  VkfTensorLayout tensor_layout; /* not negotiated, because tensor caps have no layout */
  gint max_tensor_channels; /* the most channels kept by default; for video input, 3 is used */
  /* If set, output tensors have these shapes, and get_shape () is asked only about video. */
  const VkfResultShapes *results;

  /* Adjusts `shape`, which starts as the input's shape. Returns FALSE to reject the candidate. */
  gboolean (*get_shape) (
      gpointer data, const VkfCandidate *candidate, VkfOutputShape *shape, GError **error);
  gpointer data;
} VkfFixateParams;

/* Returns new fixed caps from `allowed`. If no candidate works, returns NULL with the error of the
 * best candidate. On success, the last call of get_shape () was for the returned caps. With
 * VKF_PREFER_EVEN_SIZE, the caps may have one column and one row more than that shape. */
GstCaps *vkf_caps_fixate (GstCaps *allowed, const VkfFixateParams *params, GError **error);

/* Multiplies `rate` by `factor`, approximately if the fraction overflows. Fails above G_MAXINT. */
gboolean vkf_multiply_rate (VkfFraction *rate, gint factor, GError **error);
