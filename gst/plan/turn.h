/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The eight ways to turn or mirror a picture. These are plain values.
 */
#pragma once

#include <gst/video/video.h>

#include "format/rect.h"

/* The picture is transposed first, so the mirrors count in the output's directions. */
typedef enum {
  VKF_TURN_NONE = 0,
  VKF_TURN_MIRRORS_X = 1 << VKF_X,
  VKF_TURN_MIRRORS_Y = 1 << VKF_Y,
  VKF_TURN_TRANSPOSES = 1 << 2
} VkfTurnFlag;
typedef guint VkfTurn;

/* Methods that name no turn give none. */
VkfTurn vkf_turn_from_method (GstVideoOrientationMethod method);
GstVideoOrientationMethod vkf_turn_to_method (VkfTurn turn);

/* One that does both */
VkfTurn vkf_turn_after (VkfTurn second, VkfTurn first);

static inline gboolean
vkf_turn_transposes (VkfTurn turn)
{
  return (turn & VKF_TURN_TRANSPOSES) != 0;
}

/* The input's direction that becomes this one of the output, and the reverse */
static inline gint
vkf_turn_direction (VkfTurn turn, gint direction)
{
  return vkf_turn_transposes (turn) ? !direction : direction;
}

/* Whether the input runs backwards along this direction of the output */
static inline gboolean
vkf_turn_mirrors (VkfTurn turn, gint direction)
{
  return (turn & 1U << direction) != 0;
}
