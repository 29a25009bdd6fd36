/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/image/bilinear.comp for a VkfPass, and chooses the rectangle of pixels (the
 * item) that an invocation writes. Taps are the source samples that an output sample is made from.
 */
#include "kernels.h"

/* The shader's own specialisation constants */
enum {
  SPEC_ITEM_WIDTH = VKF_N_VECTOR_SPECS,
  SPEC_ITEM_HEIGHT,
  SPEC_ROWS_IN_FLIGHT,
  SPEC_UPSCALES,
  N_SPECS
};

/* The pixels in a row of an invocation, if the tuning allows and the output format needs no more */
#define USUAL_WIDTH 4

static const guint32 code[] = {
#include "bilinear.spv.inc"
};

static const guint32 premultiplying_code[] = {
#include "bilinear-premultiply.spv.inc"
};

/* Indexed by whether the shader premultiplies alpha */
static const VkfKernel kernels[] = {
  VKF_IMAGE_KERNEL ("bilinear", code, N_SPECS, 0),
  VKF_IMAGE_KERNEL ("bilinear", premultiplying_code, N_SPECS, 0),
};

typedef struct {
  gint item_width, item_height, rows_in_flight; /* the specialisation constants of these names */
  gint items_per_row; /* invocations across the rectangle that a workgroup writes */
} Shape;

/* Returns whether there are two taps, and each output row advances by 0 or 1 source rows. */
static gboolean
visits_every_row (const VkfTaps *taps)
{
  gint count;
  g_autofree gint *starts = vkf_tables_find_starts (taps, FALSE, &count);

  for (guint i = 1; i < taps->ranges->len; i++)
    if (starts[i] != starts[i - 1] && starts[i] != starts[i - 1] + 1)
      return FALSE;
  return count == 2;
}

/* Returns the smallest pixel count, `least` times a power of two, that fills exactly one store of
 * 4, 8 or 16 bytes in each destination plane. Returns 0 if there is none. */
static gint
find_vector_width (const VkfPass *pass, gint least)
{
  for (gint width = least; width <= VKF_MAX_VECTOR; width *= 2)
    if (vkf_vector_stores_coalesce (
            &pass->dst, width, width >> pass->dst.format.subsampling[VKF_X]))
      return width;
  return 0;
}

gboolean
vkf_bilinear_supports (const VkfPass *pass)
{
  const VkfFormat *src = &pass->src.format;
  gint taps = MAX (vkf_pass_max_taps (pass, VKF_X), vkf_pass_max_taps (pass, VKF_Y));

  /* A pass with one tap uses gather.comp, which already runs it at full memory bandwidth. */
  if (taps != 2 || (src->type != VKF_TYPE_U8 && src->type != VKF_TYPE_U16) ||
      vkf_format_n_bit_fields (src) || vkf_orientation_transposes (pass->orientation))
    return FALSE;
  /* The shader unrolls the colour conversion for several pixels. Through linear light, that is so
   * much code that separable.comp is faster. */
  if (pass->conversion.stages & VKF_STAGE_LINEAR_LIGHT)
    return FALSE;
  /* The shader divides by the filtered alpha: inexact if negative weights bring alpha near 0. */
  if (pass->premultiplies && vkf_pass_has_taps (pass, VKF_TAPS_HAVE_NEGATIVE_WEIGHT))
    return FALSE;
  if (pass->computed &&
      (pass->computed->is_per_image || pass->computed->filter.method != VKF_METHOD_BILINEAR))
    return FALSE;
  return find_vector_width (pass, 1) > 0;
}

/* Returns the most pixels in a row of an invocation. A pixel that takes several loads counts twice.
 */
static gint
get_max_width (const VkfPass *pass, const VkfKernelEnv *env)
{
  const VkfFormat *src = &pass->src.format;
  gboolean takes_one_load = vkf_format_n_plane_groups (src) > 1
      ? !vkf_pass_uses_pair (pass, 1)
      : src->n_components == 1 || vkf_format_pixel_size (src) == 4;

  return MIN (env->tuning->max_bilinear_columns / (takes_one_load ? 1 : 2), USUAL_WIDTH);
}

/* Returns the value of the shader's UPSCALES. That code keeps two source rows in registers, so it
 * is not used if the output format needs more pixels for a store than the tuning allows. */
static gboolean
upscales (const VkfPass *pass, const VkfKernelEnv *env)
{
  if (pass->computed ||
      (get_max_width (pass, env) < USUAL_WIDTH &&
          find_vector_width (pass, 1) > get_max_width (pass, env)))
    return FALSE;
  for (gint group_pair = 0; group_pair < VKF_N_GROUP_PAIRS; group_pair++)
    if (pass->taps[0][group_pair][VKF_Y] && !visits_every_row (pass->taps[0][group_pair][VKF_Y]))
      return FALSE;
  return TRUE;
}

/* These shapes were the fastest of those measured. */
static Shape
choose_shape (const VkfPass *pass, const VkfKernelEnv *env, gboolean is_upscaling)
{
  gint narrowest = find_vector_width (pass, 1);
  gint wide = MAX (find_vector_width (pass, get_max_width (pass, env)), narrowest);

  if (env->target == VKF_TARGET_HOST && !env->is_unified)
    return is_upscaling ? (Shape){ wide, 1, 1, VKF_WORKGROUP_SIZE }
                        : (Shape){ wide, 8, 2, VKF_THREADS_PER_ROW };
  if (is_upscaling)
    return (Shape){ MAX (wide, find_vector_width (pass, 2)), 16, 1, VKF_THREADS_PER_ROW };
  return (Shape){ narrowest, 4, 4, narrowest > 1 ? VKF_THREADS_PER_ROW : VKF_WORKGROUP_SIZE };
}

gboolean
vkf_bilinear_configure (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error)
{
  gboolean is_upscaling = upscales (pass, env);
  Shape shape = choose_shape (pass, env, is_upscaling);
  gint32 *specs = dispatch->specs;

  if (!vkf_image_dispatch_init (
          dispatch, &kernels[pass->premultiplies], pass, VKF_TABLES_DEFAULT, error))
    return FALSE;
  vkf_vector_stores_choose_access (dispatch, pass, env, TRUE);

  shape.item_height = MAX (shape.item_height, 1 << pass->dst.format.subsampling[VKF_Y]);
  specs[SPEC_ITEM_WIDTH] = shape.item_width;
  specs[SPEC_ITEM_HEIGHT] = shape.item_height;
  specs[SPEC_ROWS_IN_FLIGHT] =
      CLAMP (env->tuning->max_bilinear_pixels / MAX (shape.item_width, 1), 1, shape.rows_in_flight);
  specs[SPEC_UPSCALES] = is_upscaling;
  vkf_image_dispatch_set_tile (dispatch, shape.items_per_row * shape.item_width,
      VKF_WORKGROUP_SIZE / shape.items_per_row * shape.item_height, 0);
  return TRUE;
}
