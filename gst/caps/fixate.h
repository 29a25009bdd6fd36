/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Picks an output's format among those allowed, and fills in the rest of its caps.
 */
#pragma once

#include "size.h"

/* What an element makes of its input in a given format */
typedef struct {
  VkfPictureSize picture;
  gint n_images;
  gint n_transposed;
  VkfFraction rate;
  gboolean progressive; /* whatever the source is */
} VkfShape;

typedef struct {
  /* What the output resembles where it is free to */
  const GstStructure *source_caps;
  const VkfFrameInfo *source;

  gint tensor_type;
  gint tensor_channels;
  VkfTensorLayout tensor_layout;

  /* `allowed` has the width, height and pixel-aspect-ratio that downstream takes, tensors too. */
  gboolean (*get_shape) (gpointer data, const VkfFormat *format, const GstStructure *allowed,
      VkfShape *shape, GError **error);
  gpointer data;
} VkfFixation;

/* The last call of get_shape is the one for the result. An error is that of the best candidate. */
GstCaps *vkf_caps_fixate (GstCaps *allowed, const VkfFixation *fixation, GError **error);
