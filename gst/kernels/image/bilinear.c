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

static gboolean
upscales (const VkfPass *pass)
{
  if (pass->computed)
    return FALSE;
  for (gint group_pair = 0; group_pair < 2 * vkf_format_n_plane_groups (&pass->dst.format);
       group_pair += 2) {
    const VkfTaps *first = pass->taps[0][group_pair][VKF_Y],
                  *second = pass->taps[0][group_pair + 1][VKF_Y];

    if (!first == !second || !visits_every_row (first ? first : second))
      return FALSE;
  }
  return TRUE;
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
  gint taps = MAX (vkf_pass_max_taps (pass, VKF_X), vkf_pass_max_taps (pass, VKF_Y));

  /* A pass with one tap uses gather.comp, which already runs it at full memory bandwidth. */
  if (!vkf_vector_stores_support (pass) || taps != 2)
    return FALSE;
  /* The shader divides by the filtered alpha: inexact if negative weights bring alpha near 0. */
  if (pass->premultiplies && vkf_pass_has_taps (pass, VKF_TAPS_HAVE_NEGATIVE_WEIGHT))
    return FALSE;
  if (pass->computed &&
      (pass->computed->is_per_image || pass->computed->filter.method != VKF_METHOD_BILINEAR))
    return FALSE;
  return find_vector_width (pass, 1) > 0;
}

/* These shapes were the fastest of those measured. */
static Shape
choose_shape (const VkfPass *pass, const VkfKernelEnv *env, gboolean is_upscaling)
{
  gint narrowest = find_vector_width (pass, 1), wide = MAX (find_vector_width (pass, 4), narrowest);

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
  gboolean is_upscaling = upscales (pass);
  Shape shape = choose_shape (pass, env, is_upscaling);
  gint32 *specs = dispatch->specs;

  if (!vkf_image_dispatch_init (
          dispatch, &kernels[pass->premultiplies], pass, VKF_TABLES_DEFAULT, error))
    return FALSE;
  vkf_vector_stores_choose_access (dispatch, pass, env, TRUE);

  shape.item_height = MAX (shape.item_height, 1 << pass->dst.format.subsampling[VKF_Y]);
  specs[SPEC_ITEM_WIDTH] = shape.item_width;
  specs[SPEC_ITEM_HEIGHT] = shape.item_height;
  specs[SPEC_ROWS_IN_FLIGHT] = MIN (shape.rows_in_flight, env->tuning->max_loads_in_flight);
  specs[SPEC_UPSCALES] = is_upscaling;
  vkf_image_dispatch_set_tile (dispatch, shape.items_per_row * shape.item_width,
      VKF_WORKGROUP_SIZE / shape.items_per_row * shape.item_height, 0);
  return TRUE;
}
