/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Plans the passes (steps that read, filter and write an image) that scale a picture. A tap is one
 * weighted source sample. Plane `group` 1 is chroma that is subsampled or has its own pixel stride,
 * and group 0 is the rest. A `pair` is 2 * destination group + source group.
 */
#include "scale.h"

#include <math.h>

#include "border.h"

/* Filling letterbox bars in separate passes costs dispatches, but saves the bars' pixels times the
 * taps per pixel. This many saved taps count as one pixel for vkf_fast_path_pays (). */
#define TAPS_PER_FAST_PATH_PIXEL 256

static VkfSampleGrid
source_grid (const VkfPass *pass, gint group, gint axis)
{
  return vkf_grid_of (&pass->src, group, vkf_orientation_map_axis (pass->orientation, axis));
}

static void
add_taps (VkfPass *pass, const VkfFilter *filter, const VkfGeometry *geometry)
{
  pass->type = VKF_PASS_FILTER;
  pass->orientation = geometry->orientation;
  for (gint pair = 0; pair < VKF_N_GROUP_PAIRS; pair++)
    for (gint d = VKF_X; d <= VKF_Y && vkf_pass_uses_pair (pass, pair); d++)
      pass->taps[0][pair][d] = vkf_filter_make_taps (filter, geometry, d,
          source_grid (pass, pair % 2, d), vkf_grid_of (&pass->dst, pair / 2, d));
}

static void
add_computed_weights (
    VkfPass *pass, const VkfFilter *filter, const VkfGeometry *widest, gboolean may_have_bars)
{
  VkfComputedWeights weights = { *filter, .widest = *widest };

  pass->type = VKF_PASS_FILTER;
  pass->orientation = widest->orientation;
  if (filter->method > VKF_METHOD_BILINEAR)
    weights.flags |= VKF_TAPS_HAVE_NEGATIVE_WEIGHT;
  if (may_have_bars)
    weights.flags |= VKF_TAPS_SHOW_BORDER;
  if (filter->edge == VKF_EDGE_CONSTANT && filter->method != VKF_METHOD_NEAREST)
    weights.flags |= VKF_TAPS_SHOW_BORDER | VKF_TAPS_BLEND_BORDER;

  for (gint pair = 0; pair < VKF_N_GROUP_PAIRS; pair++) {
    weights.uses_pair[pair] = vkf_pass_uses_pair (pass, pair);
    for (gint d = VKF_X; d <= VKF_Y && weights.uses_pair[pair]; d++) {
      weights.src[pair % 2][d] = source_grid (pass, pair % 2, d);
      weights.dst[pair / 2][d] = vkf_grid_of (&pass->dst, pair / 2, d);
    }
  }
  pass->computed = g_memdup2 (&weights, sizeof weights);
}

/* Returns a pass that converts `region` to float RGBA in linear light, at the same coordinates. */
static VkfPass *
plan_to_linear_light (const VkfFrameInfo *src, VkfRect region, GError **error)
{
  const VkfFilter bilinear = { VKF_METHOD_BILINEAR };
  VkfFrameInfo linear;
  VkfFormat format;
  VkfPass *pass;

  vkf_format_init_tensor (&format, VKF_TYPE_F32, 4, VKF_TENSOR_LAYOUT_NHWC);
  if (!vkf_frame_info_init (&linear, &format, src->size, src->n_images, error)) {
    g_prefix_error (error, "gamma-decode needs a float32 copy of the input, of 16 bytes a pixel: ");
    return NULL;
  }
  linear.field = src->field;
  linear.color_space = src->color_space;

  pass = vkf_pass_new (src, &linear);
  pass->is_intermediate = TRUE;
  vkf_conversion_add_linear_light (&pass->conversion, VKF_STAGE_TO_LINEAR, src);
  pass->conversion.stages &= ~(guint) VKF_STAGE_CLAMP;
  add_taps (pass, &bilinear, &(VkfGeometry){ region, region });
  return pass;
}

/* Makes `pass` read the picture `linear`, and re-apply the transfer function after filtering. */
static void
read_linear_light (VkfPass *pass, const VkfFrameInfo *linear)
{
  const VkfFrameInfo original = pass->src;
  guint stages = VKF_STAGE_FROM_LINEAR | (pass->conversion.stages & VKF_STAGE_CLAMP);

  pass->src = *linear;
  pass->reads_finite = !vkf_format_is_float (&original.format);
  vkf_conversion_init (&pass->conversion, linear, &pass->dst);
  vkf_conversion_add_linear_light (&pass->conversion, stages, &original);
  /* `linear` is RGB. Grey output must equal the source's luma, so use the source's YUV matrix. */
  if (pass->dst.format.family == VKF_FAMILY_GRAY && original.format.family == VKF_FAMILY_YUV &&
      !(pass->conversion.stages & VKF_STAGE_LINEAR_LIGHT))
    pass->conversion.matrix = vkf_matrix_from_rgb (&original);
}

/* Whether output pixels coincide with source pixels, so that no interpolation is needed */
static gboolean
keeps_size (const VkfGeometry *geometry)
{
  for (gint d = VKF_X; d <= VKF_Y; d++)
    if (vkf_geometry_viewport_extent (geometry, d) != geometry->dst.size[d] ||
        geometry->viewport_origin[d] != floor (geometry->viewport_origin[d]))
      return FALSE;
  return TRUE;
}

static gboolean
is_video_with_alpha (const VkfFrameInfo *frame)
{
  return !vkf_format_is_tensor (&frame->format) && vkf_format_has_alpha (&frame->format);
}

/* A tensor's fourth channel need not be alpha, so tensors are never premultiplied. Nor is video
 * whose alpha is discarded: its transparent pixels become opaque, so their colour must be kept. */
static gboolean
should_premultiply (const VkfPass *pass, const VkfPictures *pictures, const VkfScaling *scaling)
{
  const VkfFrameInfo *dst = pictures->dst;
  gboolean mixes_samples = vkf_pass_max_taps (pass, VKF_X) > 1 ||
      vkf_pass_max_taps (pass, VKF_Y) > 1 || vkf_pass_has_taps (pass, VKF_TAPS_BLEND_BORDER);

  return scaling->premultiply && mixes_samples && is_video_with_alpha (pictures->src) &&
      (is_video_with_alpha (dst) ||
          (dst->color_options.flattens_alpha && !vkf_format_is_tensor (&dst->format)));
}

/* Resolves VKF_METHOD_AUTO to bilinear, which has faster shaders, if no axis can be downscaled.
 * Tensors always get bilinear, because most models were trained on OpenCV's bilinear scaling. */
static VkfFilter
choose_filter (const VkfFilter *filter, const VkfFrameInfo *dst, gboolean may_shrink)
{
  VkfFilter chosen = *filter;

  if (filter->method == VKF_METHOD_AUTO && (!may_shrink || vkf_format_is_tensor (&dst->format)))
    chosen.method = VKF_METHOD_BILINEAR;
  return chosen;
}

/* Returns the part of the destination that the filter pass writes if the letterbox bars get their
 * own passes: the geometry's `dst`, aligned as vkf_frame_info_get_part () requires. Returns the
 * whole destination if separate passes are impossible or not worthwhile. */
static VkfRect
find_filtered_rect (const VkfPass *pass, const VkfGeometry *geometry)
{
  const VkfFrameInfo *frame = &pass->dst;
  const VkfRect whole = vkf_frame_info_rect (frame), *picture = &geometry->dst;
  gint64 saved_pixels = (gint64) whole.size[VKF_X] * whole.size[VKF_Y], taps = 1;
  VkfRect inside;

  if (frame->interlace_mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE ||
      vkf_format_splits_words (&frame->format) || frame->format.swaps_odd_end)
    return whole;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    /* Multiples of `unit` pixels start a 32-bit word, a chroma sample and the dither matrix. */
    gint unit = (d == VKF_X || frame->color_options.dither ? VKF_DITHER_SIDE : 1)
        << frame->format.subsampling[d];
    gint end = picture->origin[d] + picture->size[d];

    inside.origin[d] = GST_ROUND_DOWN_N (picture->origin[d], unit);
    inside.size[d] = MIN (GST_ROUND_UP_N (end, unit), whole.size[d]) - inside.origin[d];
    taps *= (gint64) (vkf_geometry_viewport_extent (geometry, d) / picture->size[d]) + 1;
  }
  saved_pixels -= (gint64) inside.size[VKF_X] * inside.size[VKF_Y];
  return vkf_fast_path_pays (saved_pixels * taps / TAPS_PER_FAST_PATH_PIXEL) ? inside : whole;
}

/* Appends passes that fill all of `frame` outside `inside` with `color`. */
static void
append_bar_passes (
    GPtrArray *passes, const VkfFrameInfo *frame, VkfRect inside, const VkfConstantColor *color)
{
  VkfRect strips[4];

  vkf_border_strips (frame->size, inside, strips);
  for (gsize i = 0; i < G_N_ELEMENTS (strips); i++) {
    VkfPass *pass;

    if (vkf_rect_is_empty (strips[i]))
      continue;
    pass = g_new0 (VkfPass, 1);
    vkf_frame_info_get_part (frame, strips[i], &pass->dst);
    pass->src = pass->dst;
    pass->constant = *color;
    pass->type = VKF_PASS_FILL;
    g_ptr_array_add (passes, pass);
  }
}

static GPtrArray *
plan_passes (const VkfPictures *pictures, const VkfGeometry *geometry, gboolean viewport_moves,
    const VkfScaling *scaling, const VkfBorder *border, GError **error)
{
  g_autoptr (GPtrArray) passes = vkf_passes_new ();
  g_autoptr (VkfPass) pass = vkf_pass_new_for_pictures (pictures, geometry->src);
  const VkfFilter filter = choose_filter (&scaling->filter, pictures->dst,
      vkf_geometry_shrinks (geometry, VKF_X) || vkf_geometry_shrinks (geometry, VKF_Y));
  gboolean mixes_pixels =
      filter.method != VKF_METHOD_NEAREST && (viewport_moves || !keeps_size (geometry));
  const VkfRect whole = vkf_frame_info_rect (&pass->dst);
  const VkfRect inside = viewport_moves ? whole : find_filtered_rect (pass, geometry);
  const VkfConstantColor *color = &pass->constant;
  VkfGeometry within = *geometry;

  if (!vkf_constant_color_init (&pass->constant, border, &pass->dst, error))
    return NULL;

  if (mixes_pixels && scaling->gamma_decode) {
    VkfPass *first = plan_to_linear_light (&pass->src, geometry->src, error);

    if (!first)
      return NULL;
    g_ptr_array_add (passes, first);
    read_linear_light (pass, &first->dst);
  }

  pass->rounding = scaling->rounding;
  pass->reads_clamped = scaling->reads_clamped;
  if (!vkf_rect_is_equal (inside, whole))
    vkf_frame_info_get_part (pictures->dst, inside, &pass->dst);
  for (gint d = VKF_X; d <= VKF_Y; d++)
    within.dst.origin[d] -= inside.origin[d];
  if (viewport_moves)
    add_computed_weights (pass, &filter, geometry,
        !vkf_rect_is_equal (geometry->dst, vkf_frame_info_rect (pictures->dst)));
  else
    add_taps (pass, &filter, &within);
  pass->premultiplies = should_premultiply (pass, pictures, scaling);
  g_ptr_array_add (passes, g_steal_pointer (&pass));
  if (!vkf_rect_is_equal (inside, whole))
    append_bar_passes (passes, pictures->dst, inside, color);
  return g_steal_pointer (&passes);
}

GPtrArray *
vkf_plan_scale (const VkfPictures *pictures, const VkfGeometry *geometry, const VkfScaling *scaling,
    const VkfBorder *border, GError **error)
{
  return plan_passes (pictures, geometry, FALSE, scaling, border, error);
}

GPtrArray *
vkf_plan_zoom (const VkfPictures *pictures, const VkfGeometry *widest, const VkfScaling *scaling,
    const VkfBorder *border, GError **error)
{
  return plan_passes (pictures, widest, TRUE, scaling, border, error);
}

VkfPass *
vkf_plan_regions (const VkfPictures *pictures, VkfOrientation orientation,
    const VkfScaling *scaling, const VkfBorder *border, GError **error)
{
  const VkfFilter filter = choose_filter (&scaling->filter, pictures->dst, TRUE);
  const VkfGeometry whole = { vkf_frame_info_rect (pictures->src),
    vkf_frame_info_rect (pictures->dst), orientation };
  g_autoptr (VkfPass) pass = vkf_pass_new (pictures->src, pictures->dst);

  if (!vkf_constant_color_init (&pass->constant, border, &pass->dst, error))
    return NULL;
  add_computed_weights (pass, &filter, &whole, TRUE);
  pass->computed->is_per_image = TRUE;
  pass->premultiplies = should_premultiply (pass, pictures, scaling);
  return g_steal_pointer (&pass);
}
