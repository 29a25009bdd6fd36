/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Follows a stream's image-orientation tag, and tells downstream when the picture has been turned.
 *
 * It is a plain value, which starts as zero and belongs to the streaming thread.
 */
#pragma once

#include "plan/turn.h"

typedef struct {
  VkfTurn turn; /* that the tags ask for */
  gboolean has_stream_tag; /* which outranks a global one */
  gboolean is_applied; /* as far as downstream has been told */
} VkfUpright;

/* Notes a tag event, which it takes. Returns the one to pass on. */
GstEvent *vkf_upright_read (VkfUpright *upright, GstEvent *event);

/* If that is news, sends the tags that have come to `sink` out of `src` again. */
void vkf_upright_set_applied (VkfUpright *upright, gboolean is_applied, GstPad *sink, GstPad *src);
