/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses the kernel (compute shader) for each pass (a step that filters one image into another),
 * and splits very wide filters into a pass per axis. A tap is one weighted source sample.
 */
#include "kernel-selection.h"

#include "kernels/image/computed-weights.h"
#include "kernels/image/kernels.h"
#include "plan/tta.h"

/* For filters of two taps per axis: if the output has at most half the source's area, few output
 * pixels share a source pixel, so staging in shared memory saves no loads. Pixels of other sizes
 * than 4 bytes are still staged, because staging loads them as 32-bit words. */
static gboolean
shares_few_taps (const VkfPass *pass)
{
  const VkfFrameInfo *src = &pass->src, *dst = &pass->dst;

  return vkf_format_pixel_size (&src->format) == 4 &&
      (gint64) src->size[VKF_X] * src->size[VKF_Y] >=
      2 * (gint64) dst->size[VKF_X] * dst->size[VKF_Y];
}

static gboolean
may_take_fast_path (const VkfPass *pass, const VkfKernelEnv *env)
{
  return env->writes_whole_frames && env->target != VKF_TARGET_IN_PLACE &&
      vkf_fast_path_pays (vkf_pass_count_pixels (pass));
}

static gboolean
needs_shared_memory (const VkfPass *pass)
{
  gint taps = MAX (vkf_pass_max_taps (pass, VKF_X), vkf_pass_max_taps (pass, VKF_Y));

  if (pass->type != VKF_PASS_FILTER || taps == 1 || vkf_pass_has_weights_per_image (pass))
    return FALSE;
  return taps > 2 || vkf_orientation_transposes (pass->orientation) || !shares_few_taps (pass);
}

static VkfConfigureFunc
choose_kernel (const VkfPass *pass, const VkfKernelEnv *env)
{
  if (pass->type == VKF_PASS_MERGE)
    return vkf_merge_configure;
  if (pass->type == VKF_PASS_CUT && vkf_cut_mirrors_pixels (&pass->dst))
    return vkf_tta_configure;
  if (may_take_fast_path (pass, env) && vkf_bilinear_supports (pass))
    return vkf_bilinear_configure;
  if (needs_shared_memory (pass) && vkf_separable_supports (pass))
    return vkf_separable_configure;
  return vkf_gather_configure;
}

/* The gather kernel loads taps_x * taps_y samples per pixel; two passes load taps_x + taps_y. */
static gboolean
should_gather_each_axis (const VkfPass *pass)
{
  return pass->type == VKF_PASS_FILTER && !pass->computed &&
      MIN (vkf_pass_max_taps (pass, VKF_X), vkf_pass_max_taps (pass, VKF_Y)) >= VKF_TAPS_LOOP;
}

static void
clear_dispatch (gpointer dispatch)
{
  g_clear_pointer (&((VkfImageDispatch *) dispatch)->tables.words, g_array_unref);
}

static gboolean
append_dispatch (GArray *dispatches, VkfConfigureFunc configure, const VkfPass *pass,
    VkfKernelEnv env, GError **error)
{
  const VkfImageDispatch empty = { .tables.words = g_array_new (FALSE, TRUE, sizeof (gint32)) };

  g_array_append_val (dispatches, empty);
  if (pass->is_intermediate)
    env.target = VKF_TARGET_DEVICE;
  return configure (
      &g_array_index (dispatches, VkfImageDispatch, dispatches->len - 1), pass, &env, error);
}

GArray *
vkf_select_kernels (GPtrArray *passes, const VkfKernelEnv *env, GError **error)
{
  g_autoptr (GArray) dispatches = g_array_new (FALSE, FALSE, sizeof (VkfImageDispatch));

  g_array_set_clear_func (dispatches, clear_dispatch);
  for (guint i = 0; i < passes->len; i++) {
    VkfPass *pass = passes->pdata[i];
    VkfConfigureFunc configure = choose_kernel (pass, env);

    if (configure == vkf_gather_configure && should_gather_each_axis (pass)) {
      VkfPass *vertical = vkf_pass_separate (pass, error);

      if (!vertical)
        return NULL;
      g_ptr_array_insert (passes, (gint) i++, vertical);
      if (!append_dispatch (dispatches, configure, vertical, *env, error))
        return NULL;
    }
    if (!append_dispatch (dispatches, configure, pass, *env, error))
      return NULL;
  }
  return g_steal_pointer (&dispatches);
}

gboolean
vkf_kernels_can_compute_weights (const GPtrArray *passes)
{
  const VkfPass *pass = g_ptr_array_index (passes, passes->len - 1);
  const VkfGeometry *widest = &pass->computed->widest;

  return vkf_computed_weights_fit (pass->computed, widest) &&
      (vkf_separable_supports (pass) || vkf_computed_weights_can_gather (pass->computed, widest));
}
