/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Writes the taps of a VkfPass, which are each output sample's range of source samples and their
 * weights, as tables for shaders/lib/taps.glsl. constants.h defines group pairs.
 */
#include "tables.h"

#include "error.h"

/* The maxStorageBufferRange that Vulkan guarantees */
#define MAX_TABLE_BYTES (128 << 20)

gint *
vkf_tables_find_starts (const VkfTaps *taps, gboolean ordered, gint *count)
{
  guint n_ranges = taps->ranges->len;
  gint *starts = g_new (gint, n_ranges);
  gint next = taps->last;

  *count = 1;
  for (guint n = 0; n < n_ranges; n++) {
    guint i = taps->descends ? n : n_ranges - 1 - n;
    const VkfTapRange *range = vkf_taps_range (taps, i);

    /* The loop goes toward lower source indices. An empty range keeps the start of the range that
     * was visited before it, so that the shader loads no additional samples for it. */
    if (range->count > 0) {
      next = ordered ? MIN (next, range->first) : range->first;
      *count = MAX (*count, range->first - next + range->count);
    }
    starts[i] = next;
  }
  /* Shaders unroll up to three taps completely. More taps use a loop that is unrolled by 4. */
  if (*count >= VKF_TAPS_LOOP)
    *count = GST_ROUND_UP_4 (*count);
  return starts;
}

static void
append_table (GArray *words, const VkfTaps *taps, const gint *starts, gint count)
{
  gsize n_ranges = taps->ranges->len;
  guint offset = g_array_append_val (words, count)->len;
  union {
    gint32 integer;
    gfloat real;
  } * table;

  g_array_set_size (words, offset + (guint) n_ranges * (guint) (VKF_ROW_WEIGHTS + count));
  table = (gpointer) &g_array_index (words, gint32, offset);
  memset (table, 0, (words->len - offset) * sizeof *table);

  for (guint i = 0; i < n_ranges; i++) {
    const VkfTapRange *range = vkf_taps_range (taps, i);
    gint skipped = range->first - starts[i];
    gfloat heaviest = 0;

    table[VKF_ROW_FIRST * n_ranges + i].integer = starts[i];
    table[VKF_ROW_BORDER * n_ranges + i].real = range->border_share;
    table[VKF_ROW_HEAVIEST * n_ranges + i].integer = starts[i];
    for (gint k = 0; k < range->count; k++) {
      gfloat weight = g_array_index (taps->weights, gfloat, range->weights + (guint) k);

      table[(gsize) (VKF_ROW_WEIGHTS + skipped + k) * n_ranges + i].real = weight;
      if (weight > heaviest) {
        heaviest = weight;
        table[VKF_ROW_HEAVIEST * n_ranges + i].integer = range->first + k;
      }
    }
  }
}

/* Writes the tables of one group pair and axis, with the same tap count for every orientation.
 * Returns FALSE if they exceed MAX_TABLE_BYTES. */
static gboolean
write_axis (VkfTables *tables, VkfAxisTable *axes, const VkfPass *pass, VkfTableStyle style,
    gint group_pair, gint axis)
{
  gboolean ordered = style == VKF_TABLES_ORDERED && axis == vkf_pass_row_axis (pass);
  gboolean is_formula = style == VKF_TABLES_OR_FORMULAS, fits = TRUE;
  gint *starts[VKF_N_ORIENTATIONS] = { NULL };
  gint count = 0;

  for (gint orientation = 0; orientation < VKF_N_ORIENTATIONS; orientation++) {
    const VkfTaps *taps = pass->taps[orientation][group_pair][axis];
    gint own_count;

    if (!taps)
      continue;
    starts[orientation] = vkf_tables_find_starts (taps, ordered, &own_count);
    count = MAX (count, own_count);
    is_formula = is_formula && vkf_taps_are_evenly_spaced (taps);
  }

  for (gint orientation = 0; orientation < VKF_N_ORIENTATIONS; orientation++) {
    const VkfTaps *taps = pass->taps[orientation][group_pair][axis];
    VkfAxisTable *table = &axes[(orientation * VKF_N_GROUP_PAIRS + group_pair) * 2 + axis];
    g_autofree gint *own_starts = starts[orientation];

    if (!taps)
      continue;
    *table = (VkfAxisTable){ (gint) tables->words->len + 1, (gint) taps->ranges->len, taps->last,
      taps->entry_spacing };
    fits = fits &&
        table->offset + (gint64) table->stride * (VKF_ROW_WEIGHTS + count) <= MAX_TABLE_BYTES / 4;
    if (is_formula) {
      table->offset = vkf_taps_range (taps, 0)->first;
      table->stride = vkf_taps_range (taps, MIN (taps->ranges->len - 1, 1))->first - table->offset;
    } else if (fits) {
      append_table (tables->words, taps, own_starts, count);
    }
  }

  if (count > 0)
    tables->tap_modes |= (is_formula ? VKF_TAPS_FORMULA : MIN (count, VKF_TAPS_LOOP))
        << (8 * group_pair + 4 * axis);
  return fits;
}

gboolean
vkf_tables_write (
    VkfTables *tables, VkfAxisTable *axes, const VkfPass *pass, VkfTableStyle style, GError **error)
{
  for (gint n = 0; n < 2 * VKF_N_GROUP_PAIRS; n++)
    if (!write_axis (tables, axes, pass, style, n / 2, n % 2))
      return vkf_refuse_settings (
          error, "The filter's weights exceed the limit of %d bytes", MAX_TABLE_BYTES);
  return TRUE;
}
