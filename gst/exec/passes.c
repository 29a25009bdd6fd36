/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses among the kernels, and between one dispatch and one for each direction.
 */
#include "passes.h"

#include "blocks.h"
#include "fast-paths.h"
#include "plan/border.h"
#include "plan/separate.h"
#include "plan/tta.h"
#include "remap.h"
#include "rules.h"
#include "runs.h"
#include "scale.h"
#include "tta.h"

/* When a picture shrinks well, few outputs of a two-tap filter read the same pixel, so shared
 * memory would save nothing, unless it is needed to read narrow pixels as words. */
static gboolean
shares_few_taps (const VkfPass *pass)
{
  const VkfFrameInfo *src = &pass->src, *dst = &pass->dst;

  return vkf_format_pixel_size (&src->format) == 4 &&
      (gint64) src->size[VKF_X] * src->size[VKF_Y] >=
      2 * (gint64) dst->size[VKF_X] * dst->size[VKF_Y];
}

static gboolean
record_filter (VkfImageProgram *program, VkfPass *pass, gboolean last, GError **error)
{
  gint across = vkf_pass_max_taps (pass, VKF_X), down = vkf_pass_max_taps (pass, VKF_Y);
  gint most = MAX (across, down);
  g_autoptr (VkfPass) vertical = NULL;

  if (most == 1 || pass->ruling.is_for_each_image ||
      (most == 2 && !pass->n_transposed && shares_few_taps (pass)))
    return vkf_image_program_add (program, vkf_remap_fit, pass, last, error);
  if (vkf_scale_can_run (pass))
    return vkf_image_program_add (program, vkf_scale_fit, pass, last, error);

  if (MIN (across, down) >= VKF_TAPS_ROUNDS && !pass->is_ruled) {
    vertical = vkf_pass_separate (pass, error);
    if (!vertical || !vkf_image_program_add (program, vkf_remap_fit, vertical, FALSE, error))
      return FALSE;
  }
  return vkf_image_program_add (program, vkf_remap_fit, pass, last, error);
}

static gboolean
record_one (VkfImageProgram *program, VkfPass *pass, gboolean last, GError **error)
{
  gboolean mirrors =
      pass->n_upright + pass->n_transposed > 0 && vkf_cut_mirrors_pixels (&pass->dst);

  if (pass->is_filter)
    return record_filter (program, pass, last, error);
  return vkf_image_program_add (program, mirrors ? vkf_tta_fit : vkf_remap_fit, pass, last, error);
}

/* For a pass that writes all of its destination; NULL if there is none */
static VkfFitFunc
find_fast_path (const VkfImageProgram *program, const VkfPass *pass)
{
  const VkfRoute route = vkf_image_program_get_route (program);
  const gint *in = pass->src.size, *out = pass->dst.size;

  if (route.target == VKF_TARGET_IN_PLACE ||
      !vkf_fast_path_pays (MAX ((gint64) in[VKF_X] * in[VKF_Y], (gint64) out[VKF_X] * out[VKF_Y])))
    return NULL;
  if (vkf_runs_suits (pass, &route))
    return vkf_runs_fit;
  return vkf_blocks_suits (pass, &route) ? vkf_blocks_fit : NULL;
}

gboolean
vkf_can_record_ruled (const GPtrArray *passes)
{
  const VkfPass *pass = g_ptr_array_index (passes, passes->len - 1);

  return vkf_scale_can_run (pass) || vkf_rules_are_light (&pass->ruling, &pass->widest);
}

gboolean
vkf_record_passes (VkfImageProgram *program, GPtrArray *passes, GError **error)
{
  g_autoptr (GPtrArray) owned = passes;

  for (guint i = 0; owned && i < owned->len; i++) {
    VkfPass *pass = owned->pdata[i];
    gboolean last = i + 1 == owned->len || ((VkfPass *) owned->pdata[i + 1])->is_bar;
    VkfFitFunc fast = last ? find_fast_path (program, pass) : NULL;

    if (fast ? !vkf_image_program_add (program, fast, pass, TRUE, error)
             : !record_one (program, pass, last, error))
      return FALSE;
  }
  return owned != NULL;
}

gboolean
vkf_record_pass (VkfImageProgram *program, VkfPass *pass, GError **error)
{
  g_autoptr (VkfPass) owned = pass;

  return owned && record_one (program, owned, TRUE, error);
}

gboolean
vkf_record_spare_row (VkfImageProgram *program, const VkfFrameInfo *frame, GError **error)
{
  gint top = (frame->chroma_rows - 1) << frame->format.subsampling[VKF_Y];
  const VkfRect last_rows = { { 0, top }, { frame->size[VKF_X], frame->size[VKF_Y] - top } };
  g_autoptr (VkfPass) pass =
      vkf_frame_info_has_spare_row (frame) ? vkf_plan_spare_row (frame) : NULL;

  return !pass || vkf_image_program_add_retouch (program, vkf_remap_fit, pass, last_rows, error);
}
