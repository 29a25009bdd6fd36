/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Expresses DySample ("Learning to Upsample by Learning to Sample") with ONNX's GridSample.
 */
#include "dysample.h"

#include "modules.h"

/* Returns GridSample's coordinates, from -1 to 1, along `axis` of the NCHW `offsets`. A position in
 * pixels is the input pixel's centre, plus `initial`, plus half of `offsets`. All terms but the
 * last are folded into one constant, which has no extent along the other spatial axis. */
static gint
to_coordinates (VkfBuilder *builder, gint offsets, gint initial, gint axis)
{
  gint size = VKF_EMIT (
      builder, "Gather", VKF_EMIT (builder, "Shape", offsets), VKF_VECTOR (builder, axis));
  gint step = VKF_EMIT (builder, "Div", VKF_VECTOR (builder, 1), size);
  gint centres =
      VKF_EMIT (builder, "Range", VKF_VECTOR (builder, 0.5), size, VKF_VECTOR (builder, 1));
  gint base;

  if (axis == 2)
    centres = VKF_EMIT (builder, "Reshape", centres, VKF_VECTOR (builder, -1, 1));
  base = VKF_EMIT (
      builder, "Mul", VKF_EMIT (builder, "Add", centres, initial), VKF_VECTOR (builder, 2));
  base = VKF_EMIT (builder, "Sub", VKF_EMIT (builder, "Div", base, size), VKF_VECTOR (builder, 1));
  return VKF_EMIT (builder, "Add", VKF_EMIT (builder, "Mul", offsets, step), base);
}

gint
vkf_module_dysample (
    VkfBuilder *builder, gint x, const gchar *layer, gint64 channels, gint64 n_groups, gint64 scale)
{
  /* The horizontal offsets of all groups and subpixels come first, then the vertical ones. */
  gint64 half = n_groups * scale * scale;
  gint offsets = vkf_module_conv (
      builder, x, vkf_builder_name (builder, "%s.offset", layer), channels, 2 * half, 1);
  gint scope = vkf_module_conv_full (builder, x, vkf_builder_name (builder, "%s.scope", layer),
      (VkfConvModule){ channels, 2 * half, { 1, 1 }, .lacks_bias = TRUE });
  gint initial = vkf_builder_constant (
      builder, vkf_builder_take (builder, layer, "init_pos", 4, (gint64[]){ 1, 2 * half, 1, 1 }));
  gint coordinates[2], grid;

  offsets = VKF_EMIT (builder, "Mul", offsets, VKF_EMIT (builder, "Sigmoid", scope));
  for (gint n = 0; n < 2; n++)
    coordinates[n] = to_coordinates (builder,
        vkf_module_slice_channels (builder, offsets, n * half, (n + 1) * half),
        vkf_module_slice_channels (builder, initial, n * half, (n + 1) * half), 3 - n);
  grid = vkf_module_pixel_shuffle (builder, vkf_module_concat (builder, coordinates, 2), scale);
  grid = VKF_EMIT (builder, "Reshape", grid, VKF_VECTOR (builder, 2, n_groups, 0, 0));
  grid = VKF_EMIT (builder, "Transpose", grid);
  VKF_SET (builder, "perm", 1, 2, 3, 0);

  x = VKF_EMIT (builder, "Reshape", x, VKF_VECTOR (builder, n_groups, -1, 0, 0));
  x = VKF_EMIT (builder, "GridSample", x, grid);
  vkf_builder_set (builder, "padding_mode", "border", NULL);
  return VKF_EMIT (builder, "Reshape", x, VKF_VECTOR (builder, 1, -1, 0, 0));
}
