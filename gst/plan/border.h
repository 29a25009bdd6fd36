/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Plans the pass that moves a picture and fills what lies around it.
 */
#pragma once

#include "geometry.h"
#include "padding.h"
#include "pass.h"

/* `axes` are the output's; a transposed variant's run along the source's other direction. */
void vkf_recipe_add_padded_taps (
    VkfRecipe *recipe, gint variant, gboolean transposed, const VkfPaddedAxis axes[2]);

/* The geometry's two rectangles have the same size. */
VkfPass *vkf_plan_border (const VkfFrameInfo *src, const VkfFrameInfo *dst,
    const VkfGeometry *geometry, VkfPadding padding, const VkfBorder *border, GError **error);

/* The four strips of a frame around `inner`; some may be empty. */
void vkf_border_strips (const gint size[2], VkfRect inner, VkfRect strips[4]);
