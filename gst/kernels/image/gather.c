/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/image/gather.comp, in which each output pixel loads its own taps (the source
 * samples that it is made from). A tile is the rectangle that one workgroup writes.
 */
#include "kernels.h"

static const guint32 code[] = {
#include "gather.spv.inc"
};

static const guint32 premultiplying_code[] = {
#include "gather-premultiply.spv.inc"
};

/* Indexed by whether the shader premultiplies alpha */
static const VkfKernel kernels[] = {
  VKF_IMAGE_KERNEL ("gather", code, VKF_N_SHARED_SPECS, sizeof (gint32)),
  VKF_IMAGE_KERNEL ("gather", premultiplying_code, VKF_N_SHARED_SPECS, sizeof (gint32)),
};

gboolean
vkf_gather_configure (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error)
{
  const VkfFormat *src = &pass->src.format;
  gint taps_x = vkf_pass_max_taps (pass, VKF_X), taps_y = vkf_pass_max_taps (pass, VKF_Y);
  gboolean has_loops = pass->computed ? pass->computed->filter.method > VKF_METHOD_BILINEAR
                                      : MAX (taps_x, taps_y) >= VKF_TAPS_LOOP;
  gboolean cuts_regions = vkf_pass_has_weights_per_image (pass);
  gint width = 128, height = has_loops ? 2 : 4;

  if (!vkf_image_dispatch_init (
          dispatch, &kernels[pass->premultiplies], pass, VKF_TABLES_DEFAULT, error))
    return FALSE;
  vkf_image_dispatch_allow_copy (dispatch, pass);
  vkf_image_dispatch_choose_access (dispatch, pass, env,
      (gint64) taps_x * taps_y <= 4 && !vkf_orientation_transposes (pass->orientation) &&
          !cuts_regions && vkf_format_pixel_size (src) >= 4);

  /* The vkroi element crops regions for neural networks, usually to sizes divisible by 32. */
  if (cuts_regions && !has_loops) {
    width = 32;
    height = 32;
  }
  /* With one row per tile, stores follow loads sooner, which keeps PCIe busy in both directions. */
  if (vkf_image_dispatch_is_bound_by_pcie (dispatch, env))
    height = 1;
  height = vkf_kernel_env_limit_tile_height (env, pass, width, height);
  /* An invocation that loops over its taps writes only one pixel. */
  if (has_loops)
    width = VKF_WORKGROUP_SIZE / height;
  vkf_image_dispatch_set_tile (dispatch, width, height, width);
  return TRUE;
}
