/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Plans the pass that moves a picture and fills what lies around it.
 */
#include "border.h"

void
vkf_recipe_add_padded_taps (
    VkfRecipe *recipe, gint variant, gboolean transposed, const VkfPaddedAxis axes[2])
{
  for (gint pair = 0; pair < VKF_N_PAIRS; pair++)
    for (gint d = VKF_X; d <= VKF_Y && vkf_recipe_uses_pair (recipe, pair); d++)
      recipe->taps[variant][pair][d] =
          vkf_padding_make_taps (&axes[d], vkf_grid_of (&recipe->src, pair % 2, d ^ transposed),
              vkf_grid_of (&recipe->dst, pair / 2, d));
}

VkfPass *
vkf_plan_border (const VkfFrameInfo *src, const VkfFrameInfo *dst, const VkfGeometry *geometry,
    VkfPadding padding, const VkfBorder *border, GError **error)
{
  g_auto (VkfRecipe) recipe = { 0 };
  VkfPaddedAxis axes[2];

  for (gint d = VKF_X; d <= VKF_Y; d++)
    axes[d] = (VkfPaddedAxis){ padding, geometry->src.origin[d], geometry->src.size[d],
      geometry->src.origin[d] - geometry->dst.origin[d], FALSE, dst->size[d] };

  vkf_recipe_init (&recipe, src, dst);
  if (!vkf_conversion_set_border (&recipe.conversion, dst, border, error))
    return NULL;
  vkf_recipe_add_padded_taps (&recipe, 0, FALSE, axes);
  return vkf_pass_new (VKF_KERNEL_REMAP, &recipe, error);
}

void
vkf_border_strips (const gint size[2], VkfRect inner, VkfRect strips[4])
{
  gint left = inner.origin[VKF_X], right = left + inner.size[VKF_X];
  gint top = inner.origin[VKF_Y], bottom = top + inner.size[VKF_Y];

  strips[0] = (VkfRect){ { 0, 0 }, { size[VKF_X], top } };
  strips[1] = (VkfRect){ { 0, bottom }, { size[VKF_X], size[VKF_Y] - bottom } };
  strips[2] = (VkfRect){ { 0, top }, { left, bottom - top } };
  strips[3] = (VkfRect){ { right, top }, { size[VKF_X] - right, bottom - top } };
}
