/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tries the tile sizes of shaders/image/separable.comp, and measures the shared memory of each.
 */
#include "separable-layout.h"

#include <math.h>

#include "tap-blocks.h"

/* Limits lines * components in an invocation's horizontal filter, as each needs four registers. */
#define MAX_SAMPLES_PER_BLOCK 8
#define SHARED_WORDS_STEP 512

typedef struct {
  gint length, rows; /* output pixels per shared row, and shared rows for plane group 0 */
} Tile;

/* Each list has the best tile first. Wide tiles coalesce stores, and more rows reuse weights. */
static const Tile upright_tiles[] = { { 128, 8 }, { 128, 4 }, { 64, 4 }, { 32, 4 }, { 8, 2 },
  { 0 } };
/* When transposing, `length` sets the length of contiguous reads, and `rows` that of writes. */
static const Tile transposed_tiles[] = { { 64, 64 }, { 64, 32 }, { 32, 32 }, { 16, 32 }, { 16, 16 },
  { 16, 8 }, { 8, 4 }, { 0 } };
/* With blocks, the rows follow from the block size. Each length is a little under a power of two,
 * because a shared row also holds the samples that the filter reads beyond the ends of the tile.
 * 48 is for pixels of four samples at 2160p to 480p, where 24 would leave most invocations idle. */
static const Tile block_tiles[] = { { 480 }, { 240 }, { 120 }, { 56 }, { 48 }, { 24 }, { 16 },
  { 0 } };
/* This list also ends in 16, so that a pass that fits with one list fits with the other. */
static const Tile cache_line_tiles[] = { { 384 }, { 256 }, { 192 }, { 128 }, { 96 }, { 64 }, { 32 },
  { 16 }, { 0 } };

static gint
count_vec4s (const VkfPass *pass, gint group_pair, gint start, gint end)
{
  gint pixel_stride = vkf_shared_pixel_stride (pass, group_pair % 2);
  gint stride_shift = group_pair % 2 == 0 && pass->src.format.has_pair_stride;

  return ((((end * pixel_stride + stride_shift) >> stride_shift) + 3) >> 2) -
      (start * pixel_stride >> stride_shift >> 2);
}

/* Returns the most vec4s that `length` outputs read from one source row. */
static gint
longest_row (const VkfPass *pass, gint group_pair, const VkfTapBlocks *blocks, gint length)
{
  gint longest = 0;

  if (pass->computed) {
    const VkfWeightParams params = vkf_computed_weights_get_params (
        pass->computed, &pass->computed->widest, group_pair, vkf_pass_row_axis (pass));
    gint end = (gint) ceil (params.ratio * (length - 1)) + 1 + GST_ROUND_UP_4 (params.count);

    /* The crop and zoom are not known yet. A row that starts within a vec4 needs one more vec4. */
    return 1 + count_vec4s (pass, group_pair, 0, end);
  }
  for (gint first = 0; first < blocks->n_blocks; first += length / blocks->size) {
    gint left = blocks->firsts[first];
    gint right = blocks->firsts[MIN (first + length / blocks->size, blocks->n_blocks) - 1];

    longest = MAX (longest,
        count_vec4s (pass, group_pair, MIN (left, right), MAX (left, right) + blocks->count));
  }
  return longest;
}

/* Returns the extent of a band along an axis of the destination, in a plane group's samples. */
static gint
band_size (
    const VkfSeparableLayout *self, const VkfPass *pass, gint block_size, gint dst_group, gint axis)
{
  if (axis == VKF_Y && block_size > 1 && !vkf_orientation_transposes (pass->orientation))
    return block_size;
  return self->size[axis] >> vkf_format_group_shift (&pass->dst.format, dst_group, axis);
}

gint
vkf_separable_layout_count_rows (
    const VkfSeparableLayout *self, const VkfPass *pass, gint block_size, gint group_pair)
{
  return band_size (self, pass, block_size, group_pair / 2, !vkf_pass_row_axis (pass)) *
      vkf_shared_planes (pass, group_pair % 2);
}

gint
vkf_separable_layout_count_lines (const VkfSeparableLayout *self, const VkfPass *pass,
    const VkfSeparableLimits *limits, gint dst_group)
{
  gint n_blocks = band_size (self, pass, limits->block_size, dst_group, VKF_X) *
      band_size (self, pass, limits->block_size, dst_group, VKF_Y) / limits->block_size;
  gint lines = 1;

  while (lines * limits->group_size < n_blocks)
    lines *= 2;
  return lines;
}

/* Returns whether the tile consists of whole blocks, which the workgroup covers in one go. */
static gboolean
blocks_fit (const VkfSeparableLayout *self, const VkfPass *pass, const VkfSeparableLimits *limits)
{
  const gint along = vkf_pass_row_axis (pass), rows = limits->block_size;

  for (gint group = 0; group < vkf_format_n_plane_groups (&pass->dst.format); group++) {
    gint lines = vkf_separable_layout_count_lines (self, pass, limits, group);
    gint components = __builtin_popcount (vkf_pass_source_components (pass, group));

    if (band_size (self, pass, rows, group, !along) < rows ||
        band_size (self, pass, rows, group, along) % rows != 0 ||
        (rows > 1 && (lines > limits->max_lines || lines * components > MAX_SAMPLES_PER_BLOCK)))
      return FALSE;
  }
  return TRUE;
}

/* This follows shared_row_stride () and shared_index () in the shader. */
static void
measure_shared_memory (VkfSeparableLayout *self, const VkfPass *pass,
    const VkfSeparableLimits *limits, const VkfTapBlocks blocks[VKF_N_GROUP_PAIRS])
{
  const VkfFormat *dst = &pass->dst.format;
  gint planes = vkf_format_n_plane_groups (dst) == 2 ? 2 : dst->n_components + dst->has_padding;
  gboolean has_pixels = pass->premultiplies ||
      (pass->src.format.pixel_stride[0] == 4 && vkf_format_n_plane_groups (&pass->src.format) == 1);
  gint *size = has_pixels ? &self->shared_pixels : &self->shared_words;

  self->shared_words = limits->is_staged ? planes * self->size[VKF_X] * self->size[VKF_Y] : 1;
  self->shared_pixels = 1;
  for (gint group_pair = 0; group_pair < VKF_N_GROUP_PAIRS; group_pair++) {
    gint vec4s, stride;

    if (!vkf_pass_uses_pair (pass, group_pair))
      continue;
    self->row_vec4s[group_pair] = vec4s = longest_row (pass, group_pair, &blocks[group_pair],
        band_size (self, pass, limits->block_size, group_pair / 2, vkf_pass_row_axis (pass)));
    stride = MIN ((has_pixels ? vec4s : 4 * vec4s) + (vec4s - 1) / 8, G_MAXINT16) | 3;
    *size = MAX (*size,
        stride * vkf_separable_layout_count_rows (self, pass, limits->block_size, group_pair));
  }
}

static gint
count_shared_words (const VkfSeparableLayout *self)
{
  return GST_ROUND_UP_4 (self->shared_words) + 4 * self->shared_pixels;
}

/* Enlarges the array of the shared rows, so that similar scaling ratios share a pipeline. */
static void
round_up_shared_memory (VkfSeparableLayout *self, const VkfSeparableLimits *limits)
{
  gint needed = count_shared_words (self);
  gint wanted = MAX (GST_ROUND_UP_N (needed, SHARED_WORDS_STEP), limits->min_words);
  gint spare = MIN (wanted, limits->max_words) - needed;

  if (self->shared_pixels > 1)
    self->shared_pixels += spare / 4;
  else
    self->shared_words = GST_ROUND_UP_4 (self->shared_words) + spare;
}

static const Tile *
list_tiles (const VkfPass *pass, const VkfSeparableLimits *limits)
{
  if (vkf_orientation_transposes (pass->orientation))
    return transposed_tiles;
  if (limits->block_size == 1)
    return upright_tiles;
  return limits->fills_cache_lines ? cache_line_tiles : block_tiles;
}

gboolean
vkf_separable_layout_find (
    VkfSeparableLayout *self, const VkfPass *pass, const VkfSeparableLimits *limits)
{
  const gint along = vkf_pass_row_axis (pass);
  VkfTapBlocks blocks[VKF_N_GROUP_PAIRS] = { 0 };
  gboolean fits = FALSE;

  for (gint group_pair = 0; group_pair < VKF_N_GROUP_PAIRS; group_pair++)
    if (pass->taps[0][group_pair][along])
      vkf_tap_blocks_init (
          &blocks[group_pair], pass->taps[0][group_pair][along], limits->block_size);
  for (const Tile *tile = list_tiles (pass, limits); tile->length && !fits; tile++) {
    *self = (VkfSeparableLayout){ 0 };
    self->size[along] = tile->length;
    self->size[!along] =
        tile->rows ? tile->rows : limits->block_size << pass->dst.format.subsampling[VKF_Y];
    if (self->size[VKF_X] * self->size[VKF_Y] <= limits->max_pixels &&
        blocks_fit (self, pass, limits)) {
      measure_shared_memory (self, pass, limits, blocks);
      fits = count_shared_words (self) <= limits->max_words;
    }
  }
  for (gint group_pair = 0; group_pair < VKF_N_GROUP_PAIRS; group_pair++)
    vkf_tap_blocks_clear (&blocks[group_pair]);
  if (fits)
    round_up_shared_memory (self, limits);
  return fits;
}
