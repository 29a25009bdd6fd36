/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Plans operations as passes (see plan/pass.h), selects their kernels, and compares the result with
 * the expected text. No device is needed, and no shader is compiled.
 *
 * Each dispatch is one line: its kernel, the picture that it writes, "tile WxH by N" for a
 * workgroup of N invocations that writes WxH pixels, and whether it may access host memory without
 * a copy.
 */
#include "render/kernel-selection.h"
#include "common/test-suite.h"
#include "format/parse.h"
#include "plan/border.h"
#include "plan/scale.h"
#include "plan/tta.h"

/* The members are target, tuning, is_unified, max_group_size and max_shared_words. */
static const VkfKernelEnv gpu = { VKF_TARGET_DEVICE, &vkf_tuning_nvidia, FALSE, 1024, 12288 };
static const VkfKernelEnv gpu_to_host = { VKF_TARGET_HOST, &vkf_tuning_nvidia, FALSE, 1024, 12288 };
static const VkfKernelEnv in_place = { VKF_TARGET_IN_PLACE, &vkf_tuning_nvidia, FALSE, 1024,
  12288 };
static const VkfKernelEnv integrated = { VKF_TARGET_HOST, &vkf_tuning_nvidia, TRUE, 1024, 8192 };
/* The minimum limits that Vulkan guarantees */
static const VkfKernelEnv minimal = { VKF_TARGET_DEVICE, &vkf_tuning_nvidia, FALSE, 128, 4096 };
static const VkfKernelEnv cpu = { VKF_TARGET_HOST, &vkf_tuning_cpu, TRUE, 1024, 8192 };

typedef struct {
  const gchar *format; /* a video format, or "float16" for a tensor of three planes */
  gint width, height;
} Picture;

typedef struct {
  enum {
    SCALE,
    ZOOM, /* a zoom that changes from frame to frame */
    REGIONS,
    BORDER,
    CUT,
    MERGE
  } operation;
  Picture in, out;
  const VkfKernelEnv *env;
  VkfScaling scaling;
  VkfOrientation orientation;
  gboolean add_borders;
  guint variants;
  const gchar *fast_paths; /* the value of GST_VKF_FAST_PATHS */
} Scenario;

/* clang-format off */
#define UHD(format) { format, 3840, 2160 }
#define FHD(format) { format, 1920, 1080 }
/* clang-format on */
#define METHOD(name) .scaling.filter = { VKF_METHOD_##name, .envelope = 3 }
#define ROTATE_90 .orientation = VKF_ORIENTATION_TRANSPOSES | VKF_ORIENTATION_FLIPS_X

static const struct {
  Scenario scenario;
  const gchar *expected;
} cases[] = {
  /* One tap */
  { { SCALE, UHD ("RGBA"), FHD ("RGBA"), &gpu, METHOD (NEAREST) },
      "gather to RGBA 1920x1080, tile 128x4 by 128, reads host" },
  { { SCALE, FHD ("RGBA"), FHD ("BGRA"), &gpu_to_host, METHOD (LANCZOS) },
      "gather to BGRA 1920x1080, tile 128x1 by 128, reads host, writes host" },
  { { BORDER, FHD ("RGB"), { "RGB", 1940, 1100 }, &gpu_to_host },
      "gather to RGB 1940x1100, tile 128x4 by 128, writes host" },

  /* Two taps */
  { { SCALE, UHD ("RGBA"), FHD ("RGBA"), &gpu, METHOD (BILINEAR) },
      "bilinear to RGBA 1920x1080, tile 128x4 by 128, reads host" },
  { { SCALE, UHD ("NV12"), FHD ("NV12"), &gpu_to_host, METHOD (BILINEAR) },
      "bilinear to NV12 1920x1080, tile 128x32 by 128, reads host, writes host" },
  { { SCALE, FHD ("RGBA"), UHD ("RGBA"), &gpu, METHOD (AUTO) },
      "bilinear to RGBA 3840x2160, tile 128x64 by 128, reads host" },
  { { SCALE, FHD ("RGBA"), UHD ("RGBA"), &gpu_to_host, METHOD (AUTO) },
      "bilinear to RGBA 3840x2160, tile 512x1 by 128, reads host, writes host" },
  { { SCALE, FHD ("RGBA"), UHD ("RGBA"), &integrated, METHOD (AUTO) },
      "bilinear to RGBA 3840x2160, tile 128x64 by 128, reads host, writes host" },
  /* For a tensor, auto is bilinear also when it shrinks. */
  { { SCALE, FHD ("NV12"), { "float16", 640, 360 }, &gpu, METHOD (AUTO) },
      "bilinear to float16 640x360, tile 64x16 by 128, reads host" },

  /* The fast kernels are used from 65,536 pixels on, unless GST_VKF_FAST_PATHS overrides that. */
  { { SCALE, { "RGBA", 256, 255 }, { "RGBA", 100, 100 }, &gpu, METHOD (BILINEAR) },
      "gather to RGBA 100x100, tile 128x4 by 128, reads host" },
  { { SCALE, { "RGBA", 256, 256 }, { "RGBA", 100, 100 }, &gpu, METHOD (BILINEAR) },
      "bilinear to RGBA 100x100, tile 128x4 by 128, reads host" },
  { { SCALE, { "RGBA", 100, 100 }, { "RGBA", 256, 256 }, &gpu, METHOD (BILINEAR) },
      "bilinear to RGBA 256x256, tile 128x64 by 128, reads host" },
  { { SCALE, { "RGBA", 64, 64 }, { "RGBA", 40, 40 }, &gpu, METHOD (BILINEAR), .fast_paths = "1" },
      "bilinear to RGBA 40x40, tile 128x4 by 128, reads host" },
  { { SCALE, UHD ("RGBA"), FHD ("RGBA"), &gpu, METHOD (LANCZOS), .fast_paths = "0" },
      "separable to RGBA 1920x1080 in blocks, tile 120x4 by 128" },

  /* The fast kernels need integer input, output pixels that fill aligned vector stores, no
   * transposition, and a destination other than the source. */
  { { SCALE, FHD ("float16"), UHD ("RGBA"), &gpu, METHOD (BILINEAR) },
      "separable to RGBA 3840x2160, tile 128x8 by 256, reads host" },
  { { SCALE, UHD ("NV12"), FHD ("RGB"), &gpu_to_host, METHOD (BILINEAR) },
      "separable to RGB 1920x1080, tile 128x8 by 128, reads host, writes host" },
  { { SCALE, UHD ("NV12"), { "NV12", 1080, 1920 }, &gpu, METHOD (BILINEAR), ROTATE_90 },
      "separable to NV12 1080x1920, tile 32x32 by 256, reads host" },
  { { SCALE, UHD ("NV12"), { "NV12", 1080, 1920 }, &gpu_to_host, METHOD (BILINEAR), ROTATE_90 },
      "separable to NV12 1080x1920, tile 64x64 by 1024, reads host, writes host" },
  { { SCALE, UHD ("NV12"), FHD ("NV12"), &in_place, METHOD (BILINEAR) },
      "separable to NV12 1920x1080, tile 128x8 by 128, reads host, writes host" },

  /* With two taps, four-byte pixels use the gather kernel if the area is at least halved. */
  { { SCALE, { "RGBA", 200, 100 }, { "RGBA", 125, 80 }, &gpu, METHOD (BILINEAR) },
      "gather to RGBA 125x80, tile 128x4 by 128, reads host" },
  { { SCALE, { "RGBA", 200, 100 }, { "RGBA", 125, 81 }, &gpu, METHOD (BILINEAR) },
      "separable to RGBA 125x81, tile 128x4 by 128, reads host" },
  { { SCALE, { "RGB", 200, 100 }, { "RGBA", 125, 80 }, &gpu, METHOD (BILINEAR) },
      "separable to RGBA 125x80, tile 128x4 by 128, reads host" },

  /* More taps are filtered in blocks of four outputs, which are unrolled if most are alike. */
  { { SCALE, UHD ("RGBA"), FHD ("RGBA"), &gpu, METHOD (LANCZOS) },
      "separable to RGBA 1920x1080 in unrolled blocks, tile 120x4 by 128" },
  { { SCALE, UHD ("RGBA"), { "RGBA", 1366, 768 }, &gpu, METHOD (LANCZOS) },
      "separable to RGBA 1366x768 in blocks, tile 56x4 by 128" },
  { { SCALE, UHD ("NV12"), FHD ("NV12"), &gpu, METHOD (AUTO) },
      "separable to NV12 1920x1080 in unrolled blocks, tile 240x8 by 128" },
  { { SCALE, UHD ("NV12"), FHD ("NV12"), &gpu_to_host, METHOD (AUTO) },
      "separable to NV12 1920x1080 in unrolled blocks, tile 256x8 by 128, reads host, writes "
      "host" },
  { { SCALE, UHD ("RGBA"), FHD ("RGBA"), &minimal, METHOD (LANCZOS) },
      "separable to RGBA 1920x1080 in unrolled blocks, tile 56x4 by 128" },
  { { SCALE, UHD ("RGBA"), FHD ("RGB"), &minimal, METHOD (LANCZOS) },
      "separable to RGB 1920x1080 in unrolled blocks, tile 56x4 by 128" },
  { { SCALE, UHD ("RGBA"), FHD ("RGBA"), &gpu, METHOD (LANCZOS), .scaling.gamma_decode = TRUE },
      "gather to float32 3840x2160, tile 128x4 by 128, reads host\n"
      "separable to RGBA 1920x1080 in unrolled blocks, tile 120x4 by 128" },
  { { SCALE, UHD ("RGBA"), { "RGBA", 854, 480 }, &gpu, METHOD (LANCZOS) },
      "separable to RGBA 854x480 in blocks, tile 48x4 by 128" },

  /* Single outputs are faster with three taps, and at high ratios. */
  { { SCALE, FHD ("RGB"), { "RGB", 1280, 720 }, &gpu, METHOD (AUTO) },
      "separable to RGB 1280x720, tile 128x4 by 128" },
  { { SCALE, UHD ("NV12"), { "NV12", 960, 540 }, &gpu, METHOD (AUTO) },
      "separable to NV12 960x540 in unrolled blocks, tile 240x8 by 128" },
  { { SCALE, UHD ("NV12"), { "NV12", 854, 480 }, &gpu, METHOD (AUTO) },
      "separable to NV12 854x480, tile 128x4 by 128" },
  { { SCALE, FHD ("RGB"), { "RGB", 224, 126 }, &gpu, METHOD (AUTO) },
      "separable to RGB 224x126, tile 32x4 by 128" },

  /* The gather kernel takes over beyond 512 vertical taps, or if a row exceeds shared memory. */
  { { SCALE, { "GRAY8", 16, 1024 }, { "GRAY8", 4, 2 }, &gpu, METHOD (AREA) },
      "separable to GRAY8 4x2, tile 128x8 by 256" },
  { { SCALE, { "GRAY8", 16, 1026 }, { "GRAY8", 4, 2 }, &gpu, METHOD (AREA) },
      "gather to float32 16x2, tile 64x2 by 128\n"
      "gather to GRAY8 4x2, tile 64x2 by 128, reads host" },
  { { SCALE, { "GRAY8", 12, 1026 }, { "GRAY8", 4, 2 }, &gpu, METHOD (AREA) },
      "gather to GRAY8 4x2, tile 64x2 by 128" },
  { { SCALE, UHD ("RGBA"), { "RGBA", 32, 18 }, &gpu_to_host, METHOD (LANCZOS) },
      "gather to float32 3840x18, tile 64x2 by 128\n"
      "gather to RGBA 32x18, tile 64x2 by 128, writes host" },

  /* Letterbox bars get their own passes only where that saves many taps. */
  { { SCALE, FHD ("NV12"), { "float16", 640, 640 }, &gpu, METHOD (BILINEAR), .add_borders = TRUE },
      "bilinear to float16 640x640, tile 64x16 by 128, reads host" },
  { { SCALE, { "RGBA", 32768, 8 }, { "RGBA", 640, 640 }, &gpu, METHOD (LANCZOS),
        .add_borders = TRUE },
      "gather to float32 32768x1, tile 64x2 by 128\n"
      "gather to RGBA 640x1, tile 64x2 by 128\n"
      "gather to RGBA 640x319, tile 128x4 by 128, reads host\n"
      "gather to RGBA 640x320, tile 128x4 by 128, reads host" },

  /* Computed weights */
  { { ZOOM, UHD ("NV12"), FHD ("NV12"), &gpu, METHOD (BILINEAR) },
      "bilinear to NV12 1920x1080, tile 128x16 by 128, reads host, computed weights" },
  { { ZOOM, UHD ("NV12"), FHD ("NV12"), &gpu, METHOD (LANCZOS) },
      "separable to NV12 1920x1080, tile 128x8 by 256, computed weights" },
  { { ZOOM, UHD ("NV12"), FHD ("NV12"), &gpu, METHOD (NEAREST) },
      "gather to NV12 1920x1080, tile 128x4 by 128, computed weights" },
  { { ZOOM, { "GRAY8", 2000, 9 }, { "GRAY8", 5, 7 }, &gpu, METHOD (LANCZOS) },
      "gather to GRAY8 5x7, tile 64x2 by 128, computed weights" },
  { { ZOOM, { "GRAY8", 1000, 900 }, { "GRAY8", 3, 2 }, &gpu, METHOD (LANCZOS) },
      "needs planned taps" },
  { { REGIONS, FHD ("NV12"), { "float16", 224, 224 }, &gpu, METHOD (BILINEAR) },
      "gather to float16 224x224, tile 32x32 by 128, computed weights" },
  { { REGIONS, FHD ("NV12"), { "float16", 224, 224 }, &gpu, METHOD (LANCZOS) },
      "gather to float16 224x224, tile 64x2 by 128, computed weights" },

  /* vktta's tiles. The tta kernel only reorders pixels, so it cannot write subsampled chroma. */
  { { CUT, FHD ("RGB"), { "float16", 256, 256 }, &gpu, .variants = 0x0f },
      "tta to float16 256x256, tile 128x8 by 256" },
  { { CUT, FHD ("RGB"), { "float16", 256, 256 }, &minimal, .variants = 0xf0 },
      "tta to float16 256x256, tile 128x8 by 128" },
  { { CUT, FHD ("NV12"), { "NV12", 256, 256 }, &gpu, .variants = 0x20 },
      "gather to NV12 256x256, tile 128x4 by 128" },
  { { MERGE, { "float16", 256, 256 }, FHD ("RGB"), &gpu, .variants = 0xff },
      "merge to RGB 1920x1080, tile 32x16 by 256" },
  { { MERGE, { "float16", 256, 256 }, FHD ("RGB"), &minimal, .variants = 0xff },
      "merge to RGB 1920x1080, tile 16x8 by 128" },

  /* lavapipe gets smaller workgroup tiles, which compile faster. */
  { { SCALE, UHD ("RGBA"), FHD ("RGBA"), &cpu, METHOD (NEAREST) },
      "gather to RGBA 1920x1080, tile 128x2 by 128, reads host, writes host" },
  { { SCALE, UHD ("NV12"), FHD ("RGB"), &cpu, METHOD (BILINEAR) },
      "separable to RGB 1920x1080, tile 64x4 by 128, reads host" },
  { { SCALE, UHD ("NV12"), { "NV12", 1080, 1920 }, &cpu, METHOD (BILINEAR), ROTATE_90 },
      "separable to NV12 1080x1920, tile 16x16 by 256, reads host" },
  { { MERGE, { "float16", 256, 256 }, FHD ("RGB"), &cpu, .variants = 0xff },
      "merge to RGB 1920x1080, tile 32x8 by 256" },
};

static VkfFrameInfo
describe_picture (Picture picture)
{
  g_autoptr (GstStructure) video =
      gst_structure_new ("video/x-raw", "format", G_TYPE_STRING, picture.format, "width",
          G_TYPE_INT, picture.width, "height", G_TYPE_INT, picture.height, NULL);
  VkfFrameInfo info;
  VkfFormat tensor;

  if (g_str_equal (picture.format, "float16")) {
    vkf_format_init_tensor (&tensor, VKF_TYPE_F16, 3, VKF_TENSOR_LAYOUT_NCHW);
    fail_unless (
        vkf_frame_info_init (&info, &tensor, (gint[]){ picture.width, picture.height }, 1, NULL));
  } else {
    fail_unless (vkf_frame_info_from_structure (&info, video, VKF_TENSOR_LAYOUT_NCHW, NULL));
  }
  return info;
}

static VkfPass *
plan_tiles (const Scenario *scenario, const VkfFrameInfo *in, const VkfFrameInfo *out)
{
  const VkfFrameInfo *frame = scenario->operation == CUT ? in : out;
  const VkfFrameInfo *tile = scenario->operation == CUT ? out : in;
  const VkfRect whole = vkf_frame_info_rect (frame);
  VkfTiling tiling;

  fail_unless (
      vkf_tiling_init (&tiling, frame->size, tile->size, 0, scenario->variants, TRUE, NULL));
  if (scenario->operation == CUT)
    return vkf_plan_cut (
        &(VkfTileSource){ frame, whole, whole }, &tiling, tile, scenario->variants);
  return vkf_plan_merge (tile, &tiling, 1, frame, scenario->variants);
}

static GPtrArray *
plan_scenario (const Scenario *scenario)
{
  const VkfFrameInfo in = describe_picture (scenario->in), out = describe_picture (scenario->out);
  const VkfPictures pictures = { &in, &out };
  const VkfBorder border = { 0 };
  VkfGeometry geometry = vkf_source_region_fit (
      &(VkfSourceRegion){ vkf_frame_info_rect (&in), { 1, 1 }, scenario->orientation },
      &(VkfFitting){ VKF_FIT_AUTO, scenario->add_borders }, &(VkfZoom){ 1 },
      &(VkfPictureSize){ { scenario->out.width, scenario->out.height }, { 1, 1 } },
      out.format.subsampling);
  GPtrArray *passes;
  VkfPass *pass;

  switch (scenario->operation) {
    case SCALE:
      return vkf_plan_scale (&pictures, &geometry, &scenario->scaling, &border, NULL);
    case ZOOM:
      return vkf_plan_zoom (&pictures, &geometry, &scenario->scaling, &border, NULL);
    case REGIONS:
      pass = vkf_plan_regions (&pictures, scenario->orientation, &scenario->scaling, &border, NULL);
      break;
    case BORDER:
      geometry.dst = geometry.src;
      pass = vkf_plan_border (&pictures, &geometry, VKF_PADDING_REFLECT, &border, NULL);
      break;
    default:
      pass = plan_tiles (scenario, &in, &out);
  }
  passes = vkf_passes_new ();
  g_ptr_array_add (passes, pass);
  return passes;
}

static void
append_dispatch (GString *text, const VkfImageDispatch *dispatch, gboolean with_details)
{
  const VkfFrameInfo *dst = &dispatch->pass->dst;

  g_string_append_printf (text, "%s%s to %s %dx%d", text->len > 0 ? "\n" : "",
      dispatch->kernel->name, dst->format.name, dst->size[VKF_X], dst->size[VKF_Y]);
  if (dispatch->remark)
    g_string_append_printf (text, " in %s", dispatch->remark);
  if (!with_details)
    return;
  g_string_append_printf (text, ", tile %dx%d by %d%s%s%s", dispatch->specs[VKF_SPEC_TILE_WIDTH],
      dispatch->specs[VKF_SPEC_TILE_HEIGHT], dispatch->specs[VKF_SPEC_WORKGROUP_SIZE],
      dispatch->src_access & VKF_ACCESS_OVER_PCIE ? ", reads host" : "",
      dispatch->dst_access & VKF_ACCESS_OVER_PCIE ? ", writes host" : "",
      dispatch->pass->computed ? ", computed weights" : "");
}

/* Also checks that every dispatch keeps to the limits of `env`. */
static gchar *
describe_scenario (const Scenario *scenario, VkfKernelEnv env, gboolean with_details)
{
  g_autoptr (GPtrArray) passes = NULL;
  g_autoptr (GArray) dispatches = NULL;
  GString *text;

  g_setenv ("GST_VKF_FAST_PATHS", scenario->fast_paths ? scenario->fast_paths : "", TRUE);
  passes = plan_scenario (scenario);
  if (scenario->operation == ZOOM && !vkf_kernels_can_compute_weights (passes))
    return g_strdup ("needs planned taps");
  env.writes_whole_frames =
      scenario->operation == SCALE || scenario->operation == ZOOM || scenario->operation == BORDER;
  dispatches = vkf_select_kernels (passes, &env, NULL);
  fail_unless (dispatches != NULL);

  text = g_string_new (NULL);
  for (guint i = 0; i < dispatches->len; i++) {
    const VkfImageDispatch *dispatch = &g_array_index (dispatches, VkfImageDispatch, i);

    fail_unless (dispatch->specs[VKF_SPEC_WORKGROUP_SIZE] <= (gint) env.max_group_size);
    fail_unless (dispatch->specs[VKF_SPEC_SHARED_WORDS] <= env.max_shared_words);
    append_dispatch (text, dispatch, with_details);
  }
  return g_string_free (text, FALSE);
}

GST_START_TEST (test_dispatches_are_as_expected)
{
  const Scenario *scenario = &cases[__i__].scenario;
  g_autofree gchar *text = describe_scenario (scenario, *scenario->env, TRUE);

  fail_unless_equals_string (text, cases[__i__].expected);
}
GST_END_TEST

/* Kernels round differently, so the choice must not depend on which memory holds the frames. Also,
 * tests on lavapipe must exercise the same kernels as a GPU. */
GST_START_TEST (test_kernels_are_the_same_for_every_target_and_tuning)
{
  const Scenario *scenario = &cases[__i__].scenario;
  const VkfKernelEnv *others[] = { &gpu_to_host, &integrated, &cpu };
  g_autofree gchar *expected = describe_scenario (scenario, gpu, FALSE);

  for (gsize i = 0; i < G_N_ELEMENTS (others); i++) {
    g_autofree gchar *text = describe_scenario (scenario, *others[i], FALSE);

    fail_unless_equals_string (text, expected);
  }
}
GST_END_TEST

static Suite *
kernel_selection_suite (void)
{
  Suite *suite = suite_create ("kernel-selection");
  TCase *tcase = test_suite_add_unit_case (suite, "kernel-selection");

  tcase_add_loop_test (tcase, test_dispatches_are_as_expected, 0, G_N_ELEMENTS (cases));
  tcase_add_loop_test (
      tcase, test_kernels_are_the_same_for_every_target_and_tuning, 0, G_N_ELEMENTS (cases));
  return suite;
}

VKF_CHECK_MAIN (kernel_selection)
