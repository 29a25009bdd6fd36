/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Names turns as GStreamer does, and chains them.
 */
#include "turn.h"

static const GstVideoOrientationMethod methods[] = {
  [VKF_TURN_NONE] = GST_VIDEO_ORIENTATION_IDENTITY,
  [VKF_TURN_MIRRORS_X] = GST_VIDEO_ORIENTATION_HORIZ,
  [VKF_TURN_MIRRORS_Y] = GST_VIDEO_ORIENTATION_VERT,
  [VKF_TURN_MIRRORS_X | VKF_TURN_MIRRORS_Y] = GST_VIDEO_ORIENTATION_180,
  [VKF_TURN_TRANSPOSES] = GST_VIDEO_ORIENTATION_UL_LR,
  [VKF_TURN_TRANSPOSES | VKF_TURN_MIRRORS_X] = GST_VIDEO_ORIENTATION_90R,
  [VKF_TURN_TRANSPOSES | VKF_TURN_MIRRORS_Y] = GST_VIDEO_ORIENTATION_90L,
  [VKF_TURN_TRANSPOSES | VKF_TURN_MIRRORS_X | VKF_TURN_MIRRORS_Y] = GST_VIDEO_ORIENTATION_UR_LL,
};

VkfTurn
vkf_turn_from_method (GstVideoOrientationMethod method)
{
  for (VkfTurn turn = 0; turn < G_N_ELEMENTS (methods); turn++)
    if (methods[turn] == method)
      return turn;
  return VKF_TURN_NONE;
}

GstVideoOrientationMethod
vkf_turn_to_method (VkfTurn turn)
{
  return methods[turn];
}

VkfTurn
vkf_turn_after (VkfTurn second, VkfTurn first)
{
  VkfTurn both = second ^ (first & VKF_TURN_TRANSPOSES);

  for (gint d = VKF_X; d <= VKF_Y; d++)
    both ^= (guint) vkf_turn_mirrors (first, vkf_turn_direction (second, d)) << d;
  return both;
}
