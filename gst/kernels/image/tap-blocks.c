/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds the source samples that each block of adjacent outputs reads, and writes the blocks'
 * weights.
 */
#include "tap-blocks.h"

static gint
count_outputs (const VkfTapBlocks *self, gint block)
{
  return MIN (self->size, (gint) self->taps->ranges->len - block * self->size);
}

static const VkfTapRange *
get_range (const VkfTapBlocks *self, gint block, gint output)
{
  return vkf_taps_range (self->taps, (guint) (block * self->size + output));
}

void
vkf_tap_blocks_init (VkfTapBlocks *self, const VkfTaps *taps, gint size)
{
  g_autofree gint *starts = NULL;

  *self = (VkfTapBlocks){ taps, size, ((gint) taps->ranges->len + size - 1) / size };
  self->firsts = vkf_tables_find_starts (taps, TRUE, &self->count);
  if (size == 1)
    return;

  starts = self->firsts;
  self->firsts = g_new (gint, self->n_blocks);
  self->count = 1;
  for (gint block = 0; block < self->n_blocks; block++) {
    const gint *own = starts + (gsize) block * size;

    self->firsts[block] = MIN (own[0], own[count_outputs (self, block) - 1]);
    for (gint i = 0; i < count_outputs (self, block); i++) {
      const VkfTapRange *range = get_range (self, block, i);

      if (range->count > 0)
        self->count = MAX (self->count, range->first + range->count - self->firsts[block]);
    }
  }
  self->count = 1 + GST_ROUND_UP_N (self->count - 1, VKF_BLOCK_UNROLL);
}

void
vkf_tap_blocks_clear (VkfTapBlocks *self)
{
  g_clear_pointer (&self->firsts, g_free);
}

/* Returns a block's weights as floats, ordered by source sample and then by output. */
static GBytes *
collect_weights (const VkfTapBlocks *self, gint block)
{
  const VkfTaps *taps = self->taps;
  const gsize n_weights = (gsize) self->count * self->size;
  gfloat *weights = g_new0 (gfloat, n_weights);

  for (gint i = 0; i < count_outputs (self, block); i++) {
    const VkfTapRange *range = get_range (self, block, i);

    for (gint k = 0; k < range->count; k++)
      weights[(range->first + k - self->firsts[block]) * self->size + i] =
          g_array_index (taps->weights, gfloat, range->weights + (guint) k);
  }
  return g_bytes_new_take (weights, n_weights * sizeof *weights);
}

/* Stores the n-th distinct set of weights in `words`. Returns the index of its first vec4. */
static guint
append_weights (GArray *words, GBytes *weights, guint n)
{
  gsize bytes;
  const gfloat (*vec4s)[4] = g_bytes_get_data (weights, &bytes);
  guint n_vec4s = (guint) (bytes / sizeof *vec4s), first;

  if (n % VKF_BLOCK_INTERLEAVE == 0)
    g_array_set_size (words, GST_ROUND_UP_4 (words->len) + 4 * n_vec4s * VKF_BLOCK_INTERLEAVE);
  first = words->len / 4 - n_vec4s * VKF_BLOCK_INTERLEAVE + n % VKF_BLOCK_INTERLEAVE;
  for (gsize i = 0; i < n_vec4s; i++)
    memcpy (&g_array_index (words, gint32, 4 * (first + i * VKF_BLOCK_INTERLEAVE)), vec4s[i],
        sizeof *vec4s);
  return first;
}

/* The middle block is the farthest from the edges. */
static GBytes *
collect_common_weights (const VkfTapBlocks *self)
{
  return collect_weights (self, self->n_blocks / 2);
}

/* Returns 0 unless the block has four outputs with taps, and at most VKF_MAX_PATTERN_SAMPLES
 * samples. The pattern must end with the last of them, because the shader does not clamp its
 * indices. */
static gint32
describe_pattern (const VkfTapBlocks *self, gint block)
{
  gint starts[VKF_BLOCK_SIZE], n_taps = 0, end = 0;
  gint32 pattern = 0;

  if (count_outputs (self, block) < VKF_BLOCK_SIZE)
    return 0;
  for (gint i = 0; i < VKF_BLOCK_SIZE; i++) {
    const VkfTapRange *range = get_range (self, block, i);

    if (range->count == 0)
      return 0;
    starts[i] = range->first - self->firsts[block];
    n_taps = MAX (n_taps, range->count);
    end = MAX (end, starts[i] + range->count);
  }
  if (end > VKF_MAX_PATTERN_SAMPLES)
    return 0;
  for (gint i = 0; i < VKF_BLOCK_SIZE; i++)
    pattern |= MIN (starts[i], end - n_taps) << VKF_PATTERN_BITS * i;
  return pattern | n_taps << VKF_PATTERN_BITS * VKF_BLOCK_SIZE;
}

gint32
vkf_tap_blocks_find_pattern (
    const VkfTapBlocks *self, VkfFloat4 common_weights[VKF_MAX_PATTERN_SAMPLES])
{
  g_autoptr (GBytes) common = collect_common_weights (self);
  const gint32 pattern = describe_pattern (self, self->n_blocks / 2);
  gint n_common = 0;

  for (gint block = 0; block < self->n_blocks && pattern; block++) {
    g_autoptr (GBytes) weights = collect_weights (self, block);

    n_common += g_bytes_equal (weights, common);
  }
  if (2 * n_common <= self->n_blocks)
    return 0;
  memcpy (common_weights, g_bytes_get_data (common, NULL),
      MIN (self->count, VKF_MAX_PATTERN_SAMPLES) * sizeof *common_weights);
  return pattern;
}

VkfAxisTable
vkf_tap_blocks_write (const VkfTapBlocks *self, gboolean has_pattern, GArray *words)
{
  g_autoptr (GBytes) common = collect_common_weights (self);
  g_autoptr (GHashTable) written =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  const guint offset = g_array_append_val (words, self->count)->len;

  g_array_set_size (words, offset + 2 * (guint) self->n_blocks);
  for (gint block = 0; block < self->n_blocks; block++) {
    g_autoptr (GBytes) weights = collect_weights (self, block);
    guint index = GPOINTER_TO_UINT (g_hash_table_lookup (written, weights));

    if (has_pattern && g_bytes_equal (weights, common)) {
      index = VKF_COMMON_WEIGHTS;
    } else if (index == 0) {
      index = append_weights (words, weights, g_hash_table_size (written));
      g_hash_table_insert (written, g_steal_pointer (&weights), GUINT_TO_POINTER (index));
    }
    g_array_index (words, gint32, offset + 2 * (gsize) block) = self->firsts[block];
    g_array_index (words, guint32, offset + 2 * (gsize) block + 1) = index;
  }
  return (VkfAxisTable){ (gint) offset, self->n_blocks, self->taps->last };
}
