/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/image/separable.comp, whose header explains tiles, blocks and lines. Taps are
 * a filter's source samples. constants.h defines group pairs.
 */
#include "kernels.h"

#include "separable-layout.h"
#include "tap-blocks.h"

/* The shader's own specialisation constants */
enum {
  SPEC_BLOCK_SIZE = VKF_N_VECTOR_SPECS,
  SPEC_LINE_COUNTS,
  SPEC_PATTERNS,
  SPEC_SHARED_PIXELS = SPEC_PATTERNS + 2 * VKF_N_GROUP_PAIRS,
  N_SPECS
};

/* Without blocks, a tile larger than MAX_PIXELS gets one invocation for every PIXELS_PER_INVOCATION
 * pixels. */
#define MAX_PIXELS 1024
#define PIXELS_PER_INVOCATION 4
/* The largest tile for VKF_STAGE_LINEAR_LIGHT, whose long code is unrolled for each pixel */
#define MAX_PIXELS_IN_LINEAR_LIGHT 512

/* More taps would exceed lavapipe's limit of 65535 loop iterations per invocation. */
#define MAX_VERTICAL_TAPS 512
#define MAX_BLOCK_TAPS 256
/* The highest downscaling ratios at which blocks are faster than single outputs */
#define MAX_PLANAR_RATIO 4.25
#define MAX_PACKED_RATIO 6.25
/* An unrolled filter that premultiplies holds all its samples in registers. With more samples than
 * this, the loop is faster. */
#define MAX_PREMULTIPLIED_PATTERN 29
/* The most vertical taps with which blocks read a host frame in place: lanczos at 2:1 */
#define MAX_TAPS_OVER_PCIE 12
/* The most shared rows in which an invocation filters a block. More would take too many registers.
 */
#define MAX_BLOCK_LINES 2
/* Blocks and premultiplying leave a float32 rounding error in a flat area beside an edge. When
 * rounding up or toward zero, a result this near an integer, as a fraction of the sample range,
 * counts as that integer. */
#define SNAP_AFTER_FILTER 0x1p-21f

static const guint32 code[] = {
#include "separable.spv.inc"
};

static const guint32 premultiplying_code[] = {
#include "separable-premultiply.spv.inc"
};

/* Indexed by whether the shader premultiplies alpha */
static const VkfKernel kernels[] = {
  VKF_IMAGE_KERNEL ("separable", code, N_SPECS, 0),
  VKF_IMAGE_KERNEL ("separable", premultiplying_code, N_SPECS, 0),
};

gboolean
vkf_separable_supports (const VkfPass *pass)
{
  const VkfSeparableLimits limits = { 1, VKF_SHARED_WORDS, G_MAXINT, VKF_WORKGROUP_SIZE,
    .is_staged = TRUE };
  VkfSeparableLayout layout;

  return vkf_pass_max_taps (pass, !vkf_pass_row_axis (pass)) <= MAX_VERTICAL_TAPS &&
      vkf_separable_layout_find (&layout, pass, &limits);
}

/* ---- Whether outputs are filtered in blocks ---- */

/* Two taps gain little from blocks, and without them give the same result as in the gather and
 * bilinear kernels. With three taps, blocks are faster only if they premultiply. This asks the
 * format instead, so that uniform alpha gives the same result with and without premultiplying. */
static gboolean
has_taps_for_blocks (const VkfPass *pass)
{
  gint taps = MAX (vkf_pass_max_taps (pass, VKF_X), vkf_pass_max_taps (pass, VKF_Y));

  return taps > (vkf_format_has_alpha (&pass->src.format) ? 2 : 3) && taps <= MAX_BLOCK_TAPS;
}

/* At a high ratio, a block's long loops leave too few invocations to hide the latency of the loads.
 * With four samples in a pixel, blocks are still faster, because single outputs get tiny tiles. */
static gboolean
has_ratio_for_blocks (const VkfPass *pass)
{
  const VkfFormat *src = &pass->src.format;
  const VkfTaps *taps =
      pass->taps[0][vkf_pass_uses_pair (pass, 0) ? 0 : 1][vkf_pass_row_axis (pass)];

  return src->pixel_stride[0] == 4 || vkf_format_has_alpha (src) ||
      vkf_taps_get_ratio (taps) <=
      (src->pixel_stride[0] == 1 ? MAX_PLANAR_RATIO : MAX_PACKED_RATIO);
}

/* Blocks multiply some samples by 0, so every sample must be finite. */
static gboolean
suits_blocks (const VkfPass *pass, const VkfKernelEnv *env)
{
  return env->writes_whole_frames && env->target != VKF_TARGET_IN_PLACE && !pass->computed &&
      has_taps_for_blocks (pass) && has_ratio_for_blocks (pass) &&
      (!vkf_format_is_float (&pass->src.format) || pass->reads_clamped || pass->reads_finite);
}

static VkfSeparableLimits
limits_for_blocks (const VkfPass *pass, const VkfKernelEnv *env)
{
  const VkfTuning *tuning = env->tuning;
  /* The colour conversion is unrolled for each pixel, and through linear light it is long. */
  gboolean is_long = pass->conversion.stages & (VKF_STAGE_LINEAR_LIGHT | VKF_STAGE_FROM_LINEAR);

  return (VkfSeparableLimits){
    .block_size = VKF_BLOCK_SIZE,
    .max_words = MIN (env->max_shared_words, tuning->max_block_shared_words),
    .max_pixels = G_MAXINT,
    .group_size = VKF_WORKGROUP_SIZE,
    .max_lines = is_long ? 1 : MIN (tuning->max_loads_in_flight, MAX_BLOCK_LINES),
    .is_staged = TRUE,
  };
}

/* Blocks affect the rounding, so the result must not depend on VkfKernelEnv.target. */
static gboolean
uses_blocks (const VkfPass *pass, const VkfKernelEnv *env)
{
  const VkfSeparableLimits limits = limits_for_blocks (pass, env);
  VkfSeparableLayout layout;

  return suits_blocks (pass, env) && vkf_separable_layout_find (&layout, pass, &limits);
}

/* ---- Tables, memory access and the tile ---- */

/* Writes the blocks' weights. For a large picture, it also sets the patterns (see interface.h) that
 * unroll the filter. They do not change the result, but take longer to compile. */
static void
write_block_tables (VkfImageDispatch *dispatch, const VkfPass *pass)
{
  gboolean unrolls = vkf_fast_path_pays (vkf_pass_count_pixels (pass));

  dispatch->remark = "blocks";
  for (gint n = 0; n < 2 * VKF_N_GROUP_PAIRS; n++) {
    gint32 *pattern = &dispatch->specs[SPEC_PATTERNS + n];
    g_auto (VkfTapBlocks) blocks = { 0 };

    if (!vkf_pass_uses_pair (pass, n / 2))
      continue;
    vkf_tap_blocks_init (&blocks, pass->taps[0][n / 2][n % 2], VKF_BLOCK_SIZE);
    if (unrolls && (!pass->premultiplies || blocks.count <= MAX_PREMULTIPLIED_PATTERN))
      *pattern = vkf_tap_blocks_find_pattern (
          &blocks, dispatch->uniforms.common_weights + (gsize) n * VKF_MAX_PATTERN_SAMPLES);
    dispatch->uniforms.axes[2 * VKF_BLOCK_AXES + n] =
        vkf_tap_blocks_write (&blocks, *pattern != 0, dispatch->tables.words);
    if (*pattern)
      dispatch->remark = "unrolled blocks";
  }
}

/* Returns whether workgroups share few source rows. Reading a host frame over PCIe is then faster
 * than uploading it first, because the upload would compete with the shader's stores over PCIe. */
static gboolean
rereads_few_rows (const VkfPass *pass)
{
  return pass->src.size[VKF_Y] >= 2 * pass->dst.size[VKF_Y] &&
      vkf_pass_max_taps (pass, VKF_Y) <= MAX_TAPS_OVER_PCIE;
}

static VkfSeparableLimits
configure_blocks (VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env)
{
  VkfSeparableLimits limits = limits_for_blocks (pass, env);
  gboolean transposes = vkf_orientation_transposes (pass->orientation);
  gboolean coalesces = vkf_vector_stores_coalesce (&pass->dst, VKF_BLOCK_SIZE, VKF_BLOCK_SIZE);
  gboolean crosses_pcie = env->target == VKF_TARGET_HOST && !env->is_unified;
  gboolean reads_host = crosses_pcie && !transposes && rereads_few_rows (pass);
  gint32 *flags = &dispatch->specs[VKF_SPEC_FLAGS];

  write_block_tables (dispatch, pass);
  if (!transposes && vkf_vector_stores_support (&pass->dst) && (coalesces || !crosses_pcie))
    vkf_vector_stores_choose_access (dispatch, pass, env, reads_host);
  else
    vkf_image_dispatch_choose_access (dispatch, pass, env, reads_host);
  if (dispatch->src_access & VKF_ACCESS_OVER_PCIE)
    *flags |= VKF_FLAG_SRC_OVER_PCIE;
  if (!coalesces)
    dispatch->specs[VKF_SPEC_STORE_WORDS] = MIN (dispatch->specs[VKF_SPEC_STORE_WORDS], 1);
  limits.fills_cache_lines = dispatch->dst_access && !env->is_unified;
  if (limits.fills_cache_lines && !transposes && !dispatch->specs[VKF_SPEC_STORE_WORDS])
    *flags |= VKF_FLAG_COALESCE;
  return limits;
}

static VkfSeparableLimits
configure_single_outputs (VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env)
{
  VkfSeparableLimits limits = { 1, VKF_SHARED_WORDS, env->tuning->max_tile_pixels,
    VKF_WORKGROUP_SIZE };

  /* With more than two vertical taps, source rows are read repeatedly, which is slow over PCIe. */
  vkf_image_dispatch_choose_access (
      dispatch, pass, env, vkf_pass_max_taps (pass, !vkf_pass_row_axis (pass)) <= 2);
  if (!vkf_orientation_transposes (pass->orientation) &&
      (pass->conversion.stages & VKF_STAGE_LINEAR_LIGHT))
    limits.max_pixels = MIN (limits.max_pixels, MAX_PIXELS_IN_LINEAR_LIGHT);
  /* A large transposed tile is faster only when the stores cross PCIe. */
  if (vkf_orientation_transposes (pass->orientation) && dispatch->dst_access && !env->is_unified) {
    limits.max_words = env->max_shared_words;
    limits.max_pixels = MAX (limits.max_pixels, PIXELS_PER_INVOCATION * (gint) env->max_group_size);
  }
  return limits;
}

static void
choose_group_size (VkfImageDispatch *dispatch, const VkfKernelEnv *env,
    const VkfSeparableLayout *layout, VkfSeparableLimits *limits)
{
  gint32 *size = &dispatch->specs[VKF_SPEC_WORKGROUP_SIZE];
  gint pixels = layout->size[VKF_X] * layout->size[VKF_Y];

  if (limits->block_size > 1)
    *size = limits->group_size;
  else if (pixels > MAX_PIXELS)
    *size = pixels / PIXELS_PER_INVOCATION;
  else if (layout->size[!vkf_pass_row_axis (dispatch->pass)] * VKF_THREADS_PER_ROW > *size)
    vkf_image_dispatch_prefer_large_workgroup (dispatch, env);
  limits->group_size = *size;
}

/* Returns the value of SPEC_LINE_COUNTS. Vertically, the lines of single outputs cover a shared
 * row if they can. A block has enough loads in flight with one line. */
static gint32
count_lines (const VkfPass *pass, const VkfKernelEnv *env, const VkfSeparableLayout *layout,
    const VkfSeparableLimits *limits)
{
  gint most = limits->block_size > 1 ? 1 : env->tuning->max_loads_in_flight;
  gint32 counts = 0;

  for (gint group_pair = 0; group_pair < VKF_N_GROUP_PAIRS; group_pair++) {
    gint n_tasks, threads;

    if (!vkf_pass_uses_pair (pass, group_pair))
      continue;
    /* This follows filter_vertically () in the shader. */
    n_tasks = vkf_separable_layout_count_rows (layout, pass, limits->block_size, group_pair) /
        limits->block_size;
    threads = MAX (limits->group_size / (n_tasks & -n_tasks), VKF_THREADS_PER_ROW);
    counts |= MIN ((layout->row_vec4s[group_pair] - 1) / threads + 1, most) << (4 * group_pair);
  }
  for (gint group = 0; group < vkf_format_n_plane_groups (&pass->dst.format); group++)
    counts |= vkf_separable_layout_count_lines (layout, pass, limits, group)
        << (4 * (VKF_N_GROUP_PAIRS + group));
  return counts;
}

gboolean
vkf_separable_configure (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error)
{
  const gint block_size = uses_blocks (pass, env) ? VKF_BLOCK_SIZE : 1;
  VkfColorUniforms *color = &dispatch->uniforms.color;
  VkfSeparableLimits limits;
  VkfSeparableLayout layout;

  if (!vkf_image_dispatch_init (
          dispatch, &kernels[pass->premultiplies], pass, VKF_TABLES_ORDERED, error))
    return FALSE;
  if (vkf_frame_info_is_word_aligned (&pass->src))
    dispatch->specs[VKF_SPEC_FLAGS] |= VKF_FLAG_SRC_ALIGNED;
  if (pass->conversion.stages & VKF_STAGE_FROM_LINEAR)
    dispatch->specs[VKF_SPEC_FLAGS] |= VKF_FLAG_SRC_VEC4S;
  if (block_size > 1 || pass->premultiplies)
    color->snap = MAX (color->snap, (color->out_max - color->out_min) * SNAP_AFTER_FILTER);
  limits = block_size > 1 ? configure_blocks (dispatch, pass, env)
                          : configure_single_outputs (dispatch, pass, env);
  limits.is_staged = (dispatch->specs[VKF_SPEC_FLAGS] & VKF_FLAG_COALESCE) != 0;
  limits.min_words = env->tuning->min_shared_words;
  if (!vkf_separable_layout_find (&layout, pass, &limits))
    g_assert_not_reached ();

  choose_group_size (dispatch, env, &layout, &limits);
  vkf_image_dispatch_set_tile (
      dispatch, layout.size[VKF_X], layout.size[VKF_Y], layout.size[VKF_X]);
  dispatch->specs[VKF_SPEC_SHARED_WORDS] = layout.shared_words;
  dispatch->specs[SPEC_SHARED_PIXELS] = layout.shared_pixels;
  dispatch->specs[SPEC_BLOCK_SIZE] = block_size;
  dispatch->specs[SPEC_LINE_COUNTS] = count_lines (pass, env, &layout, &limits);
  return TRUE;
}
