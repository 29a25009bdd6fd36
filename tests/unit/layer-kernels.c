/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests which kernel and workgroup shape a layer gets, for the limits of several devices.
 *
 * graph-text.h explains the graphs. The expected text describes the layer after the one that copies
 * the input. For matrices it lists the specialization constants ROWS, SUBGROUPS_Y (or
 * SUBGROUPS_K) x SUBGROUPS_N, MATRICES_N and STAGED_PLANES, which layer-interface.h explains.
 */
#include "common/test-suite.h"
#include "config.h"
#include "graph-text.h"
#include "kernels/nn/dispatch.h"

#define NVIDIA_MATRICES 16, 16, 16, 32, TRUE, TRUE

static const VkfLayerLimits h100 = { { NVIDIA_MATRICES }, 1024, 48 << 10, &vkf_tuning_nvidia,
  .has_fast_float16 = TRUE };
static const VkfLayerLimits no_matrices = { { 0 }, 1024, 48 << 10, &vkf_tuning_nvidia,
  .has_fast_float16 = TRUE };
static const VkfLayerLimits small_no_matrices = { { 0 }, 128, 16 << 10, &vkf_tuning_nvidia };
static const VkfLayerLimits iris_xe = { { 0 }, 1024, 64 << 10, &vkf_tuning_intel };
#ifdef HAVE_MATRICES
/* These are the lowest limits that Vulkan allows. */
static const VkfLayerLimits minimal = { { NVIDIA_MATRICES }, 128, 16 << 10, &vkf_tuning_nvidia };
static const VkfLayerLimits wave64 = { { 16, 16, 16, 64, TRUE, TRUE }, 128, 64 << 10,
  &vkf_tuning_nvidia };
static const VkfLayerLimits b580 = { { 8, 16, 16, 32, TRUE, TRUE }, 1024, 64 << 10,
  &vkf_tuning_intel };
#endif

/* A second layer makes the convolution write to the arena, as it does within a model. */
#define CONV(weights) "c = Conv x " weights "; y = GlobalMaxPool c"
#define LARGE .is_large = TRUE
#define PRODUCT "c = Reshape x 16,16; r = Transpose c; y = MatMul r c"

static const struct {
  const VkfLayerLimits *limits;
  gint n_channels;
  const gchar *graph, *dispatch;
  VkfPrecision precision;
  gboolean is_large; /* the layer takes the fast paths of a large picture */
  gint n_images; /* 0 means 1 */
} cases[] = {
  { &no_matrices, 64, CONV ("[64x64x3x3]"), "conv-direct rows=8" },
  { &no_matrices, 3, "y = Sigmoid x", "elementwise" },
  { &no_matrices, 3, "y = GlobalMaxPool x", "resample" },
  { &no_matrices, 3, "y = Transpose x", "permute" },
  { &no_matrices, 3, "y = Softmax x axis=1", "across-channels" },
  { &no_matrices, 16, PRODUCT, "matmul-direct" },
  { &h100, 16, PRODUCT, "matmul-direct", VKF_PRECISION_FLOAT32 },

  /* A copy moves whole planes if it keeps each pixel's channels together, and aligned to planes. */
  { &no_matrices, 13, "y = Transpose x perm=0,1,3,2", "permute planes" },
  { &no_matrices, 16, "y = Slice x starts=8,1 ends=16,3 axes=1,3", "permute planes" },
  { &no_matrices, 16, "y = Slice x starts=4,1 ends=12,3 axes=1,3", "permute" },
  { &no_matrices, 16, "y = Transpose x perm=0,2,1,3", "permute" },

  /* A large 3x3 convolution uses Winograd's algorithm. */
  { &no_matrices, 64, CONV ("[64x64x3x3]"), "conv-winograd-float16 rows=3 by 128", LARGE },
  { &h100, 64, CONV ("[64x64x3x3]"), "conv-winograd rows=6 by 256", VKF_PRECISION_FLOAT32, LARGE },
  { &iris_xe, 64, CONV ("[64x64x3x3]"), "conv-winograd rows=2 by 256", LARGE },
  { &iris_xe, 64, CONV ("[3x64x3x3]"), "conv-winograd rows=2 by 64", LARGE },
  { &small_no_matrices, 64, CONV ("[64x64x3x3]"), "conv-winograd rows=3 by 128", LARGE },
  { &iris_xe, 64, CONV ("[64x64x3x3] strides=2,2"), "conv-direct rows=3", LARGE },

  /* Cooperative matrices cannot run these layers. */
  { &h100, 64, CONV ("[64x64x3x3]"), "conv-direct rows=8", VKF_PRECISION_FLOAT32 },
  { &h100, 64, CONV ("[64x32x3x3] group=2"), "conv-direct rows=8" },
  { &h100, 64, CONV ("[128x1x3x3] group=64"), "conv-direct rows=8" },
  { &h100, 64, CONV ("[64x1x3x3] group=64"), "conv-depthwise rows=0" },

#ifdef HAVE_MATRICES
  /* These are the tuned shapes for a model's first layer, body, and layer before the shuffle. */
  { &h100, 3, CONV ("[64x3x3x3]"), "conv-coopmat rows=4 subgroups=1x2 matrices=2 planes=2", LARGE },
  { &h100, 128, CONV ("[64x128x3x3]"), "conv-coopmat rows=6 subgroups=2x2 matrices=2 planes=4",
      LARGE },
  { &h100, 128, CONV ("[48x128x3x3]"), "conv-coopmat rows=6 subgroups=1x3 matrices=1 planes=4",
      LARGE },
  { &h100, 96, CONV ("[32x96x3x3]"), "conv-coopmat rows=8 subgroups=2x1 matrices=2 planes=2",
      LARGE },
  { &b580, 64, CONV ("[64x64x3x3]"), "conv-coopmat rows=2 subgroups=1x4 matrices=1 planes=2",
      LARGE },
  /* The weights stay in registers if they fit there. */
  { &h100, 64, CONV ("[64x64x3x3] pads=1,1,1,1"),
      "conv-winograd-coopmat rows=0 by 384 subgroups=0x2 matrices=2 planes=8", LARGE },
  { &h100, 192, CONV ("[64x192x3x3]"), "conv-coopmat rows=6 subgroups=2x2 matrices=2 planes=4",
      LARGE },
  /* Other layers get up to four subgroups, and a number of planes that divides the input's. */
  { &h100, 48, CONV ("[16x48x3x3]"), "conv-coopmat rows=8 subgroups=4x1 matrices=1 planes=2",
      LARGE },
  { &h100, 64, CONV ("[96x64x1x1]"), "conv-coopmat rows=8 subgroups=1x3 matrices=1 planes=8",
      LARGE },
  /* A shape shrinks until it fits the shared memory and the workgroup size. */
  { &h100, 64, CONV ("[64x64x3x3] strides=2,2"),
      "conv-coopmat rows=8 subgroups=1x4 matrices=1 planes=4", LARGE },
  { &minimal, 64, CONV ("[16x64x3x3]"), "conv-coopmat rows=8 subgroups=2x1 matrices=1 planes=2",
      LARGE },
  { &wave64, 64, CONV ("[16x64x3x3]"), "conv-coopmat rows=8 subgroups=2x1 matrices=1 planes=4",
      LARGE },
  /* This is PLKSR's large kernel. */
  { &h100, 16, CONV ("[16x16x17x17] pads=8,8,8,8"),
      "conv-coopmat rows=4 subgroups=4x1 matrices=1 planes=2", LARGE },
  { &h100, 16, PRODUCT, "matmul-coopmat" },
  /* No shape fits, or conv-coopmat does not support the filter. */
  { &minimal, 64, CONV ("[64x64x3x3] strides=2,2"),
      "conv-im2col-coopmat rows=1 subgroups=4x1 matrices=1 planes=8", LARGE },
  { &h100, 64, CONV ("[64x64x1x18] pads=0,9,0,9"),
      "conv-im2col-coopmat rows=1 subgroups=8x1 matrices=1 planes=8", LARGE },
  { &h100, 64, CONV ("[64x64x2x2] dilations=2,1"),
      "conv-im2col-coopmat rows=1 subgroups=8x1 matrices=1 planes=4", LARGE },
  { &h100, 64, CONV ("[64x64x3x3] strides=1,2"),
      "conv-im2col-coopmat rows=1 subgroups=8x1 matrices=1 planes=8", LARGE },
  /* A small picture is divided finely, and a batch of them coarsely. */
  { &h100, 64, CONV ("[64x64x3x3]"),
      "conv-im2col-coopmat rows=1 subgroups=8x1 matrices=1 planes=8" },
  { &h100, 64, CONV ("[64x64x1x1]"), "conv-im2col-coopmat rows=1 subgroups=1x4 matrices=4 planes=8",
      .n_images = 512 },
  /* The optional steps after the accumulation are enabled only where a layer needs them. */
  { &h100, 16, CONV ("[13x16x1x1]"),
      "conv-coopmat rows=8 subgroups=4x1 matrices=1 planes=2 spare-lanes", LARGE },
  { &h100, 16, "c = Conv x [16x16x1x1]; y = Mul c 2",
      "conv-coopmat rows=8 subgroups=4x1 matrices=1 planes=2 scales", LARGE },
  { &h100, 16, "c = Conv x [16x16x1x1]; r = Relu c; y = Clip r 0 1",
      "conv-coopmat rows=8 subgroups=4x1 matrices=1 planes=2 clamps", LARGE },
#endif
};

static gchar *
describe (const VkfLayerDispatch *dispatch)
{
  GString *text = g_string_new (dispatch->kernel->name);
  const gint32 *specs = dispatch->specs, flags = specs[VKF_LAYER_SPEC_FLAGS];

  if (dispatch->layer->kind == VKF_LAYER_CONV)
    g_string_append_printf (text, " rows=%d", specs[VKF_LAYER_SPEC_ROWS]);
  if (g_str_has_prefix (text->str, "conv-winograd"))
    g_string_append_printf (text, " by %d", specs[VKF_LAYER_SPEC_GROUP_SIZE]);
  if (flags & VKF_LAYER_COPIES_PLANES)
    g_string_append (text, " planes");
  if (dispatch->layer->kind == VKF_LAYER_CONV && dispatch->kernel->uses_coop_matrix)
    g_string_append_printf (text, " subgroups=%dx%d matrices=%d planes=%d%s%s%s",
        specs[VKF_LAYER_SPEC_SUBGROUPS_Y] + specs[VKF_LAYER_SPEC_SUBGROUPS_K],
        specs[VKF_LAYER_SPEC_SUBGROUPS_N], specs[VKF_LAYER_SPEC_MATRICES_N],
        specs[VKF_LAYER_SPEC_STAGED_PLANES], flags & VKF_LAYER_SCALES ? " scales" : "",
        flags & VKF_LAYER_CLAMPS ? " clamps" : "",
        flags & VKF_LAYER_HAS_SPARE_LANES ? " spare-lanes" : "");
  return g_string_free (text, FALSE);
}

GST_START_TEST (test_kernel_and_shape)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VkfCompiledGraph) compiled = test_compile_graph (
      cases[__i__].graph, cases[__i__].n_channels, cases[__i__].precision, G_MAXUINT32, &error);
  g_autofree gchar *text = NULL;
  VkfLayerDispatch dispatch;

  if (!compiled)
    ck_abort_msg ("%s: %s", cases[__i__].graph, error->message);
  g_setenv ("GST_VKF_FAST_PATHS", cases[__i__].is_large ? "1" : "", TRUE);
  vkf_layer_dispatch_init (&dispatch, compiled, vkf_compiled_graph_layer (compiled, 1),
      MAX (cases[__i__].n_images, 1), cases[__i__].limits);
  text = describe (&dispatch);
  fail_unless_equals_string (text, cases[__i__].dispatch);
}
GST_END_TEST

static Suite *
layer_kernels_suite (void)
{
  Suite *suite = suite_create ("layer-kernels");
  TCase *tcase = test_suite_add_unit_case (suite, "layer-kernels");

  tcase_add_loop_test (tcase, test_kernel_and_shape, 0, G_N_ELEMENTS (cases));
  return suite;
}

VKF_CHECK_MAIN (layer_kernels)
