/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses among one dispatch, a pass for each axis, and a pass into linear light first.
 */
#include "scale.h"

#include "workgroup.h"

static void
add_taps (
    VkfRecipe *recipe, const VkfFilter *filter, const VkfGeometry *geometry, gboolean interlaced)
{
  for (gint pair = 0; pair < VKF_N_PAIRS; pair++) {
    for (gint d = VKF_X; d <= VKF_Y && vkf_recipe_uses_pair (recipe, pair); d++) {
      const VkfScaleAxis axis = { geometry->src.origin[d], geometry->src.size[d],
        geometry->dst.origin[d], geometry->dst.size[d], recipe->dst.size[d],
        interlaced && d == VKF_Y };

      recipe->taps[0][pair][d] = vkf_filter_make_taps (filter, &axis,
          vkf_grid_of (&recipe->src, pair % 2, d), vkf_grid_of (&recipe->dst, pair / 2, d));
    }
  }
}

static gboolean
add_pass (GPtrArray *passes, gint kernel, const VkfRecipe *recipe, GError **error)
{
  VkfPass *pass = vkf_pass_new (kernel, recipe, error);

  if (pass)
    g_ptr_array_add (passes, pass);
  return pass != NULL;
}

/* The source's own numbers and columns as floats. It has the rows of the destination's first grid,
 * and below them those of its second. */
static gboolean
init_filtered_columns (
    VkfRecipe *columns, const VkfRecipe *recipe, const gint rows[2], GError **error)
{
  const VkfFormat *src = &recipe->src.format;
  const gint size[] = { recipe->src.size[VKF_X], rows[0] + rows[1] };
  VkfFormat format;

  vkf_format_init_tensor (&format, VKF_TYPE_F32, src->n_components, VKF_TENSOR_LAYOUT_NCHW);
  format.step[1] = format.subsampling[VKF_X] = src->subsampling[VKF_X];

  *columns = (VkfRecipe){ .src = recipe->src };
  for (gint c = 0; c < src->n_components; c++)
    columns->conversion.needs[c] = 1U << c;
  return vkf_frame_info_init (&columns->dst, &format, size, recipe->dst.n_images, error);
}

/* Shrinks in two passes where a tile's source would not fit shared memory. */
static gboolean
add_pass_for_each_axis (GPtrArray *passes, VkfRecipe *recipe, GError **error)
{
  const gint rows[] = { recipe->dst.size[VKF_Y],
    vkf_format_n_grids (&recipe->dst.format) == 2
        ? vkf_frame_info_grid_size (&recipe->dst, 1, VKF_Y)
        : 0 };
  g_auto (VkfRecipe) columns = { 0 };

  if (!init_filtered_columns (&columns, recipe, rows, error))
    return FALSE;

  for (gint src_grid = 0; src_grid < vkf_format_n_grids (&recipe->src.format); src_grid++) {
    VkfTaps **first_pass = columns.taps[0][2 * src_grid + src_grid];

    first_pass[VKF_X] =
        vkf_taps_new_identity (0, vkf_frame_info_grid_size (&recipe->src, src_grid, VKF_X));
    first_pass[VKF_Y] = vkf_taps_new (0);
    for (gint dst_grid = 0; dst_grid < 2; dst_grid++) {
      VkfTaps **second_pass = &recipe->taps[0][2 * dst_grid + src_grid][VKF_Y];
      g_autoptr (VkfTaps) vertical = g_steal_pointer (second_pass);

      vkf_taps_append_all (first_pass[VKF_Y], vertical, rows[dst_grid]);
      if (!vertical)
        continue;
      *second_pass = vkf_taps_new (rows[0] + rows[1] - 1);
      for (gint row = 0; row < rows[dst_grid]; row++)
        vkf_taps_append_single (*second_pass, dst_grid * rows[0] + row,
            vkf_taps_window (vertical, (guint) row)->outside);
    }
  }

  recipe->src = columns.dst;
  return add_pass (passes, VKF_KERNEL_REMAP, &columns, error) &&
      add_pass (passes, VKF_KERNEL_REMAP, recipe, error);
}

/* When a picture shrinks well, few outputs of a two-tap filter read the same pixel,
 * so shared memory would save nothing, unless it is needed to read narrow pixels as words. */
static gboolean
shares_few_taps (const VkfRecipe *recipe)
{
  const VkfFrameInfo *src = &recipe->src, *dst = &recipe->dst;

  return src->format.step[0] * vkf_format_sample_size (&src->format) == 4 &&
      (gint64) src->size[VKF_X] * src->size[VKF_Y] >=
      2 * (gint64) dst->size[VKF_X] * dst->size[VKF_Y];
}

static gboolean
add_filter_passes (GPtrArray *passes, VkfRecipe *recipe, GError **error)
{
  gint across = vkf_recipe_max_taps (recipe, VKF_X), down = vkf_recipe_max_taps (recipe, VKF_Y);

  if ((across == 1 && down == 1) || (across <= 2 && down <= 2 && shares_few_taps (recipe)))
    return add_pass (passes, VKF_KERNEL_REMAP, recipe, error);
  if (vkf_recipe_fits_scale_kernel (recipe))
    return add_pass (passes, VKF_KERNEL_SCALE, recipe, error);
  if (MIN (across, down) < VKF_TAPS_ROUNDS)
    return add_pass (passes, VKF_KERNEL_REMAP, recipe, error);
  return add_pass_for_each_axis (passes, recipe, error);
}

/* Turns the region into RGBA floats in the light that it is to be filtered in, at the same place.
 */
static gboolean
add_light_pass (GPtrArray *passes, const VkfFrameInfo *src, VkfRect region, gboolean interlaced,
    guint flags, VkfFrameInfo *light, GError **error)
{
  const VkfFilter bilinear = { VKF_METHOD_BILINEAR };
  const VkfGeometry unmoved = { region, region };
  g_auto (VkfRecipe) recipe = { 0 };
  VkfFormat format;

  vkf_format_init_tensor (&format, VKF_TYPE_F32, 4, VKF_TENSOR_LAYOUT_NHWC);
  if (!vkf_frame_info_init (light, &format, src->size, src->n_images, error))
    return FALSE;

  vkf_recipe_init (&recipe, src, light);
  vkf_conversion_add_light (&recipe.conversion, flags, src);
  recipe.conversion.flags &= ~(guint) VKF_FLAG_CLAMP;
  add_taps (&recipe, &bilinear, &unmoved, interlaced);
  return add_filter_passes (passes, &recipe, error);
}

GPtrArray *
vkf_plan_scale (const VkfFrameInfo *src, const VkfFrameInfo *dst, const VkfGeometry *geometry,
    gboolean interlaced, const VkfScaling *scaling, const VkfBorder *border, GError **error)
{
  g_autoptr (GPtrArray) passes = g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_pass_free);
  gboolean mixes_pixels = scaling->filter.method != VKF_METHOD_NEAREST &&
      !vkf_size_is_equal (geometry->src.size, geometry->dst.size);
  gboolean linear = mixes_pixels && scaling->gamma_decode;
  gboolean premultiplied =
      mixes_pixels && scaling->premultiply && vkf_format_has_alpha (&src->format);
  g_auto (VkfRecipe) recipe = { 0 };

  vkf_recipe_init (&recipe, src, dst);
  if (linear || premultiplied) {
    guint clamp = recipe.conversion.flags & VKF_FLAG_CLAMP;
    VkfFrameInfo light;

    if (!add_light_pass (passes, src, geometry->src, interlaced,
            (linear ? VKF_FLAG_TO_LINEAR : 0) | (premultiplied ? VKF_FLAG_PREMULTIPLY : 0), &light,
            error))
      return NULL;
    vkf_recipe_init (&recipe, &light, dst);
    vkf_conversion_add_light (&recipe.conversion,
        (linear ? VKF_FLAG_FROM_LINEAR : 0) | (premultiplied ? VKF_FLAG_UNPREMULTIPLY : 0) | clamp,
        src);
  }

  recipe.rounding = scaling->rounding;
  add_taps (&recipe, &scaling->filter, geometry, interlaced);
  if (!vkf_conversion_set_border (&recipe.conversion, dst, border, error) ||
      !add_filter_passes (passes, &recipe, error))
    return NULL;
  return g_steal_pointer (&passes);
}
