/* SPDX-License-Identifier: LGPL-2.1-or-later
 * PLKSR (Partial Large Kernel CNN) and RealPLKSR: blocks that apply a large kernel to only the
 * first few of their channels. RealPLKSR adds a normalization to each block, and may end in
 * DySample.
 */
#include "dysample.h"
#include "modules.h"

#define CHANNELS G_GINT64_CONSTANT (3)
/* A state dict tells neither the groups nor the dilations, so these are the defaults of the
 * training code. The sparse kernels have the dilations 1 to 4. */
#define N_NORM_GROUPS 4
#define N_SPARSE_KERNELS 4
#define SPARSE_KERNEL 5

typedef enum {
  DENSE,
  SPARSE,
  RECTANGULAR
} LargeKernel;

/* All blocks are like the first, from which these members are read. */
typedef struct {
  gboolean is_real, has_attention, has_layer_norm;
  const gchar *mixer;
  gint64 width, mixer_kernels[2];
  LargeKernel type;
  gint64 partial_width, kernel;
} Plksr;

static Plksr
read_first_block (VkfBuilder *builder, gboolean is_real)
{
  static const gchar *const large_layers[] = { [DENSE] = "feats.1.lk.conv",
    [SPARSE] = "feats.1.lk.convs.0",
    [RECTANGULAR] = "feats.1.lk.mn_conv" };
  /* The misspelt name is PLKSR's own. */
  Plksr self = { is_real, vkf_builder_has_layer (builder, "feats.1.attn.f.0"),
    is_real && vkf_builder_has_layer (builder, "feats.1.layer_norm"),
    is_real ? "channel_mixer" : "channe_mixer", vkf_builder_get_size (builder, "feats.0", 0),
    { 3, 3 }, DENSE };
  const gchar *large;

  if (!is_real) {
    if (vkf_builder_get_size (builder, "feats.1.channe_mixer.0", 2) == 1)
      self.mixer_kernels[0] = 1;
    else if (vkf_builder_get_size (builder, "feats.1.channe_mixer.2", 2) == 1)
      self.mixer_kernels[1] = 1;
    for (LargeKernel type = SPARSE; type <= RECTANGULAR; type++)
      if (vkf_builder_has_layer (builder, large_layers[type]))
        self.type = type;
  }
  large = large_layers[self.type];
  self.partial_width = vkf_builder_get_size (builder, large, 0);
  self.kernel = vkf_builder_get_size (builder, large, 2);
  if (self.partial_width > self.width)
    vkf_builder_refuse_shape (builder, large, "it has more channels than its block");
  if (self.kernel % 2 == 0 || (self.type == RECTANGULAR && self.kernel / 3 % 2 == 0))
    vkf_builder_refuse_shape (builder, large, "the sides of its kernel must be odd");
  if (is_real && !self.has_layer_norm && self.width % N_NORM_GROUPS != 0)
    vkf_builder_refuse_shape (builder, "feats.0", "its outputs must be a multiple of 4");
  return self;
}

static const gchar *
name_layer (VkfBuilder *builder, gint block, const gchar *member)
{
  return vkf_builder_name (builder, "feats.%d.%s", block, member);
}

/* Adds the large kernel, which is one convolution or the sum of several. */
static gint
add_large_kernel (VkfBuilder *builder, const Plksr *self, gint x, gint block)
{
  static const gchar *const rectangles[] = { "lk.mn_conv", "lk.nm_conv", "lk.nn_conv" };
  const gint64 width = self->partial_width;
  gint terms[N_SPARSE_KERNELS];
  guint n_terms = self->type == SPARSE ? N_SPARSE_KERNELS : G_N_ELEMENTS (rectangles);

  if (self->type == DENSE)
    return vkf_module_conv (
        builder, x, name_layer (builder, block, "lk.conv"), width, width, self->kernel);
  for (guint n = 0; n < n_terms; n++) {
    VkfConvModule conv = { width, width, .dilation = self->type == SPARSE ? n + 1 : 1 };
    const gchar *member =
        self->type == SPARSE ? vkf_builder_name (builder, "lk.convs.%u", n) : rectangles[n];

    for (guint axis = 0; axis < 2; axis++) {
      conv.kernel[axis] = self->type == SPARSE ? SPARSE_KERNEL : self->kernel / (axis == n ? 1 : 3);
      conv.padding[axis] = conv.kernel[axis] / 2 * conv.dilation;
    }
    terms[n] = vkf_module_conv_full (builder, x, name_layer (builder, block, member), conv);
  }
  return vkf_builder_emit (builder, "Sum", terms, n_terms);
}

static gint
add_partial_conv (VkfBuilder *builder, const Plksr *self, gint x, gint block)
{
  gint first = add_large_kernel (
      builder, self, vkf_module_slice_channels (builder, x, 0, self->partial_width), block);

  if (self->partial_width == self->width)
    return first;
  x = vkf_module_slice_channels (builder, x, self->partial_width, self->width);
  return vkf_module_concat (builder, (gint[]){ first, x }, 2);
}

static gint
add_normalization (VkfBuilder *builder, const gchar *op, gint x, const gchar *layer, gint64 width)
{
  const VkfValue *weight = vkf_builder_take (builder, layer, "weight", 1, &width);
  const VkfValue *bias = vkf_builder_take (builder, layer, "bias", 1, &width);

  return VKF_EMIT (
      builder, op, x, vkf_builder_constant (builder, weight), vkf_builder_constant (builder, bias));
}

/* Normalizes the channels of each pixel, which ONNX needs as the last axis. */
static gint
add_layer_norm (VkfBuilder *builder, gint x, const gchar *layer, gint64 width)
{
  x = VKF_EMIT (builder, "Transpose", x);
  VKF_SET (builder, "perm", 0, 2, 3, 1);
  x = add_normalization (builder, "LayerNormalization", x, layer, width);
  VKF_SET (builder, "epsilon", 1e-6);
  x = VKF_EMIT (builder, "Transpose", x);
  VKF_SET (builder, "perm", 0, 3, 1, 2);
  return x;
}

static gint
add_block (VkfBuilder *builder, const Plksr *self, gint input, gint block)
{
  const gchar *mixer = name_layer (builder, block, self->mixer);
  const gint64 width = self->width;
  gint x = input;

  if (self->has_layer_norm)
    x = add_layer_norm (builder, x, name_layer (builder, block, "layer_norm"), width);
  x = vkf_module_conv (builder, x, vkf_builder_name (builder, "%s.0", mixer), width, 2 * width,
      self->mixer_kernels[0]);
  x = VKF_EMIT (builder, self->is_real ? "Mish" : "Gelu", x);
  x = vkf_module_conv (builder, x, vkf_builder_name (builder, "%s.2", mixer), 2 * width, width,
      self->mixer_kernels[1]);
  x = add_partial_conv (builder, self, x, block);
  if (self->has_attention) {
    gint gate =
        vkf_module_conv (builder, x, name_layer (builder, block, "attn.f.0"), width, width, 3);

    x = VKF_EMIT (builder, "Mul", x, VKF_EMIT (builder, "Sigmoid", gate));
  }
  x = vkf_module_conv (builder, x, name_layer (builder, block, "refine"), width, width, 1);
  if (self->is_real && !self->has_layer_norm) {
    x = add_normalization (
        builder, "GroupNormalization", x, name_layer (builder, block, "norm"), width);
    VKF_SET (builder, "num_groups", N_NORM_GROUPS);
  }
  return VKF_EMIT (builder, "Add", x, input);
}

/* `x` has scale * scale channels for each channel of `input`, and that channel is added to them. */
static gint
add_dysample (VkfBuilder *builder, gint x, gint input, gint64 scale)
{
  const gint64 width = CHANNELS * scale * scale;
  gint repeated = VKF_EMIT (builder, "Reshape", input, VKF_VECTOR (builder, CHANNELS, 1, 0, 0));

  repeated = VKF_EMIT (builder, "Expand", repeated, VKF_VECTOR (builder, scale * scale, 1, 1));
  repeated = VKF_EMIT (builder, "Reshape", repeated, VKF_VECTOR (builder, 1, width, 0, 0));
  x = VKF_EMIT (builder, "Add", x, repeated);
  x = vkf_module_dysample (builder, x, "to_img", width, scale % 2 ? CHANNELS : 4, scale);
  return scale == 1 ? x : vkf_module_conv (builder, x, "to_img.end_conv", width, CHANNELS, 1);
}

static gint
build (VkfBuilder *builder, gboolean is_real)
{
  const Plksr self = read_first_block (builder, is_real);
  gint input = vkf_builder_input (builder, CHANNELS), block = 1;
  gint x = vkf_module_conv (builder, input, "feats.0", CHANNELS, self.width, 3);
  const gchar *last;
  gint64 scale;

  do
    x = add_block (builder, &self, x, block++);
  while (vkf_builder_has_layer (builder, name_layer (builder, block, "refine")));

  /* In RealPLKSR, a dropout takes the index after the last block. */
  last = vkf_builder_name (builder, "feats.%d", is_real ? block + 1 : block);
  scale = vkf_module_find_shuffle_factor (builder, last, CHANNELS);
  if (scale == 0)
    vkf_builder_refuse_shape (builder, last, "no pixel shuffle makes a picture of its outputs");
  x = vkf_module_conv (builder, x, last, self.width, CHANNELS * scale * scale, 3);
  if (is_real && vkf_builder_has_layer (builder, "to_img.offset"))
    return add_dysample (builder, x, input, scale);
  x = vkf_module_pixel_shuffle (builder, x, scale);
  return VKF_EMIT (builder, "Add", x, vkf_module_upsample_nearest (builder, input, scale));
}

static gint
build_plksr (VkfBuilder *builder)
{
  return build (builder, FALSE);
}

static gint
build_real_plksr (VkfBuilder *builder)
{
  return build (builder, TRUE);
}

const VkfArchitecture vkf_plksr_architecture = { "PLKSR", { "feats.1.channe_mixer.0" },
  build_plksr };
const VkfArchitecture vkf_real_plksr_architecture = { "RealPLKSR", { "feats.1.channel_mixer.0" },
  build_real_plksr };
