/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Which caps one pad can have, given the other's.
 */
#pragma once

#include "format/info.h"

GstCaps *vkf_caps_new_template (gint max_tensors);

/* Inclusive */
typedef struct {
  gint min, max;
} VkfRange;

typedef struct {
  gboolean keeps_stream; /* frame rate, interlacing and all other fields pass unchanged */
  gboolean keeps_pixel_aspect;
  gboolean upstream; /* the caps asked for are the sink pad's */
  VkfTensorLayout layout; /* of the given caps */
  /* Turns the given lengths of a side into the other pad's; NULL for any length */
  void (*map_length) (gconstpointer data, gboolean upstream, gint direction, VkfRange *range);
  gconstpointer data;
} VkfCapsRules;

/* The same format comes first, then other formats of that kind, then the other kind. */
GstCaps *vkf_caps_widen (GstCaps *caps, GstCaps *template_caps, const VkfCapsRules *rules);
