/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Configures shaders/image/separable.comp, and chooses its tile (the rectangle that a workgroup
 * writes) to fit shared memory.
 *
 * A shared row is a vertically filtered source row in shared memory, measured in vec4s of four
 * consecutive samples. It becomes a row of the tile, or a column if the pass transposes. Taps are a
 * filter's source samples. constants.h defines group pairs.
 */
#include "kernels.h"

#include <math.h>

/* The shader's own specialisation constants */
enum {
  SPEC_LOADS_PER_THREAD = VKF_N_SHARED_SPECS,
  SPEC_ROW_VEC4S,
  N_SPECS = SPEC_ROW_VEC4S + VKF_N_GROUP_PAIRS
};

/* A tile larger than MAX_PIXELS gets one invocation for every PIXELS_PER_INVOCATION pixels. */
#define MAX_PIXELS 1024
#define PIXELS_PER_INVOCATION 4

/* More taps would exceed lavapipe's limit of 65535 loop iterations per invocation. */
#define MAX_VERTICAL_TAPS 512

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

typedef struct {
  gint width, rows; /* output pixels per shared row, and shared rows per plane */
} Tile;

/* Best first: wide tiles coalesce stores, and more rows reuse the horizontal weights. */
static const Tile upright_tiles[] = { { 128, 8 }, { 128, 4 }, { 64, 4 }, { 32, 4 }, { 8, 2 },
  { 0 } };
/* When transposing, `width` sets the length of contiguous reads, and `rows` that of writes. */
static const Tile transposed_tiles[] = { { 64, 64 }, { 64, 32 }, { 32, 32 }, { 16, 16 }, { 16, 8 },
  { 8, 4 }, { 0 } };

/* A tile size, the vec4s per shared row for each group pair, and the shared memory limit */
typedef struct {
  Tile tile;
  gint row_vec4s[VKF_N_GROUP_PAIRS];
  gint max_words;
} Layout;

static gint
count_vec4s (const VkfPass *pass, gint group_pair, gint start, gint end)
{
  gint pixel_stride = vkf_shared_pixel_stride (pass, group_pair % 2);
  gint stride_shift = group_pair % 2 == 0 && pass->src.format.has_pair_stride;

  return (((end * pixel_stride + stride_shift) >> stride_shift) + 3) / 4 -
      (start * pixel_stride >> stride_shift) / 4;
}

/* Returns the most vec4s that a tile of `width` pixels reads from one source row. */
static gint
longest_row (const VkfPass *pass, gint group_pair, gint width)
{
  gint along = vkf_pass_row_axis (pass), n_ranges, count, longest = 0;
  const VkfTaps *taps = pass->taps[0][group_pair][along];
  g_autofree gint *starts = NULL;

  if (pass->computed) {
    const VkfWeightParams params = vkf_computed_weights_get_params (
        pass->computed, &pass->computed->widest, group_pair, along);
    gint end = (gint) ceil (params.ratio * (width - 1)) + 1 + GST_ROUND_UP_4 (params.count);

    /* The crop and zoom are not known yet. A row that starts within a vec4 needs one more vec4. */
    return 1 + count_vec4s (pass, group_pair, 0, end);
  }
  n_ranges = (gint) taps->ranges->len;
  starts = vkf_tables_find_starts (taps, TRUE, &count);
  for (gint first = 0; first < n_ranges; first += width) {
    gint left = starts[first], right = starts[MIN (first + width, n_ranges) - 1];

    longest =
        MAX (longest, count_vec4s (pass, group_pair, MIN (left, right), MAX (left, right) + count));
  }
  return longest;
}

static gint
count_rows (const VkfPass *pass, gint group_pair, Tile tile)
{
  gint shift =
      vkf_format_group_shift (&pass->dst.format, group_pair / 2, !vkf_pass_row_axis (pass));

  return (tile.rows >> shift) * vkf_shared_planes (pass, group_pair % 2);
}

static gint
words_of_rows (const VkfPass *pass, gint rows, gint vec4s)
{
  return rows * (4 * vec4s + vkf_orientation_transposes (pass->orientation));
}

static gboolean
rows_fit (const VkfPass *pass, Layout *layout)
{
  const VkfFormat *dst = &pass->dst.format;
  const Tile tile = layout->tile;
  gint along = vkf_pass_row_axis (pass);
  gint planes = vkf_format_n_plane_groups (dst) == 2 ? 2 : dst->n_components + dst->has_padding;

  if (!(tile.rows >> dst->subsampling[!along]) ||
      planes * tile.rows * tile.width > layout->max_words)
    return FALSE;
  for (gint group_pair = 0; group_pair < VKF_N_GROUP_PAIRS; group_pair++) {
    gint width = tile.width >> vkf_format_group_shift (dst, group_pair / 2, along);
    gint *vec4s = &layout->row_vec4s[group_pair];

    if (!vkf_pass_uses_pair (pass, group_pair))
      continue;
    *vec4s = longest_row (pass, group_pair, width);
    if (words_of_rows (pass, count_rows (pass, group_pair, tile), *vec4s) > layout->max_words)
      return FALSE;
  }
  return TRUE;
}

static gboolean
find_layout (const VkfPass *pass, gint max_words, gint max_pixels, Layout *layout)
{
  const Tile *tiles =
      vkf_orientation_transposes (pass->orientation) ? transposed_tiles : upright_tiles;

  for (const Tile *tile = tiles; tile->rows; tile++) {
    *layout = (Layout){ *tile, .max_words = max_words };
    if (tile->width * tile->rows <= max_pixels && rows_fit (pass, layout))
      return TRUE;
  }
  return FALSE;
}

gboolean
vkf_separable_supports (const VkfPass *pass)
{
  Layout layout;

  return vkf_pass_max_taps (pass, !vkf_pass_row_axis (pass)) <= MAX_VERTICAL_TAPS &&
      find_layout (pass, VKF_SHARED_WORDS, G_MAXINT, &layout);
}

/* Chooses the tile and the workgroup size. A large transposed tile pays only when stores cross
 * PCIe, and only with enough invocations to keep its loads in flight. */
static Layout
choose_layout (VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env)
{
  gboolean transposes = vkf_orientation_transposes (pass->orientation);
  gboolean is_large = transposes && dispatch->dst_access && !env->is_unified;
  gint max_pixels = transposes ? env->tuning->max_tile_pixels : MAX_PIXELS;
  Layout layout;

  if (is_large)
    max_pixels = MAX (max_pixels, PIXELS_PER_INVOCATION * (gint) env->max_group_size);
  if (!find_layout (pass, is_large ? env->max_shared_words : VKF_SHARED_WORDS, max_pixels, &layout))
    g_assert_not_reached ();
  if (!transposes)
    layout.tile.rows =
        vkf_kernel_env_limit_tile_height (env, pass, layout.tile.width, layout.tile.rows);
  if (layout.tile.width * layout.tile.rows > MAX_PIXELS)
    dispatch->specs[VKF_SPEC_WORKGROUP_SIZE] =
        layout.tile.width * layout.tile.rows / PIXELS_PER_INVOCATION;
  else if (layout.tile.rows * VKF_THREADS_PER_ROW > VKF_WORKGROUP_SIZE)
    vkf_image_dispatch_prefer_large_workgroup (dispatch, env);
  return layout;
}

static void
size_shared_row (VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env,
    const Layout *layout, gint group_pair)
{
  gint rows = count_rows (pass, group_pair, layout->tile), needed = layout->row_vec4s[group_pair];
  gint room = (layout->max_words - words_of_rows (pass, rows, 0)) / (4 * rows);
  /* The shader stores a shared row as four arrays of `vec4s` words, one per sample index % 4. If
   * that length is an odd multiple of 8, the arrays start in different shared-memory banks. */
  gint wanted =
      vkf_orientation_transposes (pass->orientation) ? needed : GST_ROUND_UP_16 (needed + 8) - 8;
  gint vec4s = MIN (MAX (wanted, env->tuning->min_shared_row_vec4s), room);
  gint n_loads = MIN ((needed - 1) / VKF_THREADS_PER_ROW + 1, env->tuning->max_loads_in_flight);

  dispatch->specs[SPEC_ROW_VEC4S + group_pair] = vec4s;
  dispatch->specs[SPEC_LOADS_PER_THREAD] |= n_loads << (4 * group_pair);
  vkf_image_dispatch_reserve_shared (dispatch, words_of_rows (pass, rows, vec4s));
}

gboolean
vkf_separable_configure (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfKernelEnv *env, GError **error)
{
  gint along = vkf_pass_row_axis (pass), size[2];
  Layout layout;

  if (!vkf_image_dispatch_init (
          dispatch, &kernels[pass->premultiplies], pass, VKF_TABLES_ORDERED, error))
    return FALSE;
  if (vkf_frame_info_is_word_aligned (&pass->src))
    dispatch->specs[VKF_SPEC_FLAGS] |= VKF_FLAG_SRC_ALIGNED;
  if (vkf_orientation_flips (pass->orientation, along))
    dispatch->specs[VKF_SPEC_FLAGS] |= VKF_FLAG_DESCENDS;
  /* With more than two vertical taps, source rows are read repeatedly, which is slow over PCIe. */
  vkf_image_dispatch_choose_access (dispatch, pass, env, vkf_pass_max_taps (pass, !along) <= 2);

  layout = choose_layout (dispatch, pass, env);
  size[along] = layout.tile.width;
  size[!along] = layout.tile.rows;
  vkf_image_dispatch_set_tile (dispatch, size[VKF_X], size[VKF_Y], size[VKF_X]);
  for (gint group_pair = 0; group_pair < VKF_N_GROUP_PAIRS; group_pair++)
    if (layout.row_vec4s[group_pair] > 0)
      size_shared_row (dispatch, pass, env, &layout, group_pair);
  return TRUE;
}
