/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Splits a filter into a pass for each direction.
 */
#include "separate.h"

/* Into the source's own numbers and columns as floats. The result has the rows of the
 * destination's first grid, and below them those of its second. */
static VkfPass *
new_vertical_pass (const VkfPass *pass, const gint rows[2], GError **error)
{
  const VkfFormat *src = &pass->src.format;
  const gint size[] = { pass->src.size[VKF_X], rows[0] + rows[1] };
  g_autoptr (VkfPass) vertical = g_new0 (VkfPass, 1);
  VkfFormat format;

  vkf_format_init_tensor (&format, VKF_TYPE_F32, src->n_components, VKF_TENSOR_LAYOUT_NCHW);
  format.step[1] = vkf_format_n_grids (src) == 2;
  format.subsampling[VKF_X] = src->subsampling[VKF_X];
  if (!vkf_frame_info_init (&vertical->dst, &format, size, pass->dst.n_images, error)) {
    g_prefix_error (error, "Scaling by this ratio needs a float32 picture in between: ");
    return NULL;
  }

  vertical->src = pass->src;
  for (gint c = 0; c < src->n_components; c++)
    vertical->conversion.needs[c] = 1U << c;
  return g_steal_pointer (&vertical);
}

VkfPass *
vkf_pass_separate (VkfPass *pass, GError **error)
{
  gint down = !vkf_pass_along (pass);
  const gint rows[] = { pass->dst.size[down],
    vkf_format_n_grids (&pass->dst.format) == 2 ? vkf_frame_info_grid_size (&pass->dst, 1, down)
                                                : 0 };
  VkfPass *vertical = new_vertical_pass (pass, rows, error);

  if (!vertical)
    return NULL;

  for (gint src_grid = 0; src_grid < vkf_format_n_grids (&pass->src.format); src_grid++) {
    VkfTaps **first = vertical->taps[0][2 * src_grid + src_grid];

    first[VKF_X] =
        vkf_taps_new_identity (0, vkf_frame_info_grid_size (&pass->src, src_grid, VKF_X));
    first[VKF_Y] = vkf_taps_new (0);
    for (gint dst_grid = 0; dst_grid < 2; dst_grid++) {
      VkfTaps **second = &pass->taps[0][2 * dst_grid + src_grid][down];
      g_autoptr (VkfTaps) moved = g_steal_pointer (second);

      vkf_taps_append_all (first[VKF_Y], moved, rows[dst_grid]);
      if (!moved)
        continue;
      *second = vkf_taps_new (rows[0] + rows[1] - 1);
      for (gint row = 0; row < rows[dst_grid]; row++)
        vkf_taps_append_single (
            *second, dst_grid * rows[0] + row, vkf_taps_window (moved, (guint) row)->outside);
    }
  }

  pass->src = vertical->dst;
  return vertical;
}
