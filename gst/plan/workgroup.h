/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The tile that a workgroup writes, and the shared memory it needs for that.
 */
#pragma once

#include "pass.h"

/* Shaders take up to three taps singly, and more in blocks of four. */
static inline gint
vkf_padded_tap_count (gint count)
{
  return count < VKF_TAPS_ROUNDS ? count : GST_ROUND_UP_4 (count);
}

/* Whether VKF_KERNEL_SCALE has room for the source rows of even its smallest tile */
gboolean vkf_recipe_fits_scale_kernel (const VkfRecipe *recipe);

/* Completes a pass whose formats and tables are set. */
void vkf_pass_shape_workgroup (VkfPass *pass, const VkfRecipe *recipe);

/* Where a pass is to run */
typedef struct {
  gboolean in_software;
  guint max_group_size;
  gboolean staged;
  gboolean reads_and_writes_across_link;
} VkfRoute;

/* The last step of specialising a pass */
void vkf_pass_fit_route (VkfPass *pass, const VkfRoute *route);
void vkf_pass_count_groups (const VkfPass *pass, const gint size[2], guint32 groups[2]);
