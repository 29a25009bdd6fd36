/* SPDX-License-Identifier: LGPL-2.1-or-later
 * ESRGAN (RRDBNet) and ESRGAN+: a trunk of residual-in-residual dense blocks (RRDB), followed by
 * stages that each double the size. Real-ESRGAN's x2 and x1 models begin with a pixel unshuffle.
 */
#include "modules.h"

#define SLOPE 0.2
#define RESIDUAL_GAIN 0.2
/* This only keeps the scale from overflowing. A model may enlarge by less, as model.c checks. */
#define MAX_DOUBLINGS 8

/* The names of the layers. The original naming numbers those that are NULL. */
typedef struct {
  const gchar *first, *trunk, *dense_block, *conv_suffix;
  const gchar *after_trunk, *doubling, *before_last, *last;
} Naming;

static const Naming namings[] = {
  { "model.0", "model.1.sub", "RDB", ".0" },
  /* The later releases of ESRGAN, BSRGAN and RealSR */
  { "conv_first", "RRDB_trunk", "RDB", "", "trunk_conv", "upconv", "HRconv", "conv_last" },
  /* Real-ESRGAN and BasicSR */
  { "conv_first", "body", "rdb", "", "conv_body", "conv_up", "conv_hr", "conv_last" },
};

typedef struct {
  const Naming *naming;
  gint64 width, growth; /* the channels of the trunk, and those that a dense layer adds */
  gboolean is_plus;
} Esrgan;

/* `rrdb` counts from 0, and `block` and `conv` from 1. A `conv` of 0 names ESRGAN+'s shortcut. */
static const gchar *
name_dense_layer (VkfBuilder *builder, const Naming *naming, gint rrdb, gint block, gint conv)
{
  return vkf_builder_name (builder, "%s.%d.%s%d.conv%d%s", naming->trunk, rrdb, naming->dense_block,
      block, MAX (conv, 1), conv > 0 ? naming->conv_suffix : "x1");
}

static gint
add_damped (VkfBuilder *builder, gint x, gint residual)
{
  return VKF_EMIT (
      builder, "Add", VKF_EMIT (builder, "Mul", residual, VKF_VECTOR (builder, RESIDUAL_GAIN)), x);
}

static gint
add_dense_block (VkfBuilder *builder, const Esrgan *self, gint x, gint rrdb, gint block)
{
  const VkfConvModule shortcut = { self->width, self->growth, { 1, 1 }, .lacks_bias = TRUE };
  gint features[5] = { x }, all = x;

  for (gint n = 1; n < 5; n++) {
    gint y =
        vkf_module_conv (builder, all, name_dense_layer (builder, self->naming, rrdb, block, n),
            self->width + (n - 1) * self->growth, self->growth, 3);

    y = vkf_module_leaky_relu (builder, y, SLOPE);
    if (self->is_plus && n == 2) {
      gint skipped = vkf_module_conv_full (
          builder, x, name_dense_layer (builder, self->naming, rrdb, block, 0), shortcut);

      y = VKF_EMIT (builder, "Add", y, skipped);
    }
    features[n] = self->is_plus && n == 4 ? VKF_EMIT (builder, "Add", y, features[2]) : y;
    all = vkf_module_concat (builder, features, n + 1);
  }
  return add_damped (builder, x,
      vkf_module_conv (builder, all, name_dense_layer (builder, self->naming, rrdb, block, 5),
          self->width + 4 * self->growth, self->width, 3));
}

static gint
add_trunk (VkfBuilder *builder, const Esrgan *self, gint input)
{
  const Naming *naming = self->naming;
  gint x = input, rrdb = 0;

  for (; vkf_builder_has_layer (builder, name_dense_layer (builder, naming, rrdb, 1, 1)); rrdb++) {
    gint y = x;

    for (gint block = 1; block <= 3; block++)
      y = add_dense_block (builder, self, y, rrdb, block);
    x = add_damped (builder, x, y);
  }
  x = vkf_module_conv (builder, x,
      naming->after_trunk ? naming->after_trunk
                          : vkf_builder_name (builder, "%s.%d", naming->trunk, rrdb),
      self->width, self->width, 3);
  return VKF_EMIT (builder, "Add", x, input);
}

/* Names the convolution of the n-th doubling, from 1. In the original naming, each doubling takes
 * three indices: the upsampling, the convolution and the activation. */
static const gchar *
name_doubling (VkfBuilder *builder, const Naming *naming, gint n)
{
  return naming->doubling ? vkf_builder_name (builder, "%s%d", naming->doubling, n)
                          : vkf_builder_name (builder, "model.%d", 3 * n);
}

static gint
build_with_naming (VkfBuilder *builder, const Naming *naming)
{
  Esrgan self = { naming, vkf_builder_get_size (builder, naming->first, 0) };
  gint64 in_channels = vkf_builder_get_size (builder, naming->first, 1), out_channels, unshuffle;
  const gchar *before_last = naming->before_last, *last = naming->last;
  gint n_doublings = 0, input, x;

  self.growth = vkf_builder_get_size (builder, name_dense_layer (builder, naming, 0, 1, 1), 0);
  self.is_plus = vkf_builder_has_layer (builder, name_dense_layer (builder, naming, 0, 1, 0)) ||
      vkf_builder_has_layer (builder, name_dense_layer (builder, naming, 0, 2, 0));
  while (n_doublings < MAX_DOUBLINGS &&
      vkf_builder_has_layer (builder, name_doubling (builder, naming, n_doublings + 1)))
    n_doublings++;
  if (!last) {
    before_last = vkf_builder_name (builder, "model.%d", 3 * n_doublings + 2);
    last = vkf_builder_name (builder, "model.%d", 3 * n_doublings + 4);
  }
  out_channels = vkf_builder_get_size (builder, last, 0);
  unshuffle = in_channels == 16 * out_channels ? 4 : in_channels == 4 * out_channels ? 2 : 1;
  if (unshuffle > 1 << n_doublings)
    vkf_builder_refuse_shape (builder, naming->first, "its pixel unshuffle shrinks the picture");

  input = vkf_builder_input (builder, in_channels / (unshuffle * unshuffle));
  /* spandrel pads to a multiple of 4 for either factor, which changes the pixels near the edge. */
  x = vkf_module_pad_to_fit (builder, input, 2, unshuffle > 1 ? 4 : 1);
  x = vkf_module_pixel_unshuffle (builder, x, unshuffle);
  x = vkf_module_conv (builder, x, naming->first, in_channels, self.width, 3);
  x = add_trunk (builder, &self, x);
  for (gint n = 1; n <= n_doublings; n++) {
    x = vkf_module_upsample_nearest (builder, x, 2);
    x = vkf_module_conv (builder, x, name_doubling (builder, naming, n), self.width, self.width, 3);
    x = vkf_module_leaky_relu (builder, x, SLOPE);
  }
  x = vkf_module_conv (builder, x, before_last, self.width, self.width, 3);
  x = vkf_module_leaky_relu (builder, x, SLOPE);
  x = vkf_module_conv (builder, x, last, self.width, out_channels, 3);
  return vkf_module_crop_to_scale (builder, x, input, (1 << n_doublings) / unshuffle);
}

static gint
build_esrgan (VkfBuilder *builder)
{
  const Naming *naming = namings;

  while (naming < namings + G_N_ELEMENTS (namings) - 1 &&
      !vkf_builder_has_layer (builder, name_dense_layer (builder, naming, 0, 1, 1)))
    naming++;
  return build_with_naming (builder, naming);
}

const VkfArchitecture vkf_esrgan_architecture = { "ESRGAN",
  { "model.1.sub.0.RDB1.conv1.0", "RRDB_trunk.0.RDB1.conv1", "body.0.rdb1.conv1" }, build_esrgan };
