/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Fits each kernel's tile into what every Vulkan device has.
 */
#include "workgroup.h"

#include <stdlib.h>

static gint
knob (const gchar *name, gint fallback)
{
  const gchar *text = g_getenv (name);
  return text ? atoi (text) : fallback;
}

#define GROUP_SIZE knob ("K_GROUP", 128)
#define SHARED_WORDS knob ("K_SHARED", 4096)

/* Beyond this an invocation would loop for too long: lavapipe ends all loops after 65535 turns. */
#define MAX_VERTICAL_TAPS 512

typedef struct {
  gint width, height;
} Tile;

/* Best first: a wide tile writes long runs, and a tall one spreads the cost of its weights. */
static const Tile scale_tiles[] = { { 128, 8 }, { 128, 4 }, { 64, 4 }, { 32, 4 }, { 8, 2 } };

static gint
source_planes (const VkfRecipe *recipe, gint grid)
{
  const VkfFormat *src = &recipe->src.format;

  if (src->step[grid] > 1)
    return 1;
  return grid ? 2 : vkf_format_n_grids (src) == 2 ? 1 : src->n_components;
}

/* The most fours of samples that a tile reads from one source row */
static gint
widest_line (const VkfRecipe *recipe, gint pair, gint tile_width)
{
  const VkfTaps *taps = recipe->taps[0][pair][VKF_X];
  gint step = recipe->src.format.step[pair % 2], entries = (gint) taps->windows->len;
  gint count, widest = 0;
  g_autofree gint *starts = vkf_taps_lay_out (taps, TRUE, &count);

  tile_width >>= pair / 2;
  for (gint left = 0; left < entries; left += tile_width) {
    gint end = starts[MIN (left + tile_width, entries) - 1] + vkf_padded_tap_count (count);

    widest = MAX (widest, (end * step + 3) / 4 - starts[left] * step / 4);
  }
  return widest;
}

static gboolean
fit_lines (const VkfRecipe *recipe, Tile tile, gint line_quads[VKF_N_PAIRS])
{
  for (gint pair = 0; pair < VKF_N_PAIRS; pair++) {
    gint rows = tile.height >> vkf_format_grid_shift (&recipe->dst.format, pair / 2, VKF_Y);
    gint room, needed;

    if (!recipe->taps[0][pair][VKF_X])
      continue;
    room = SHARED_WORDS / (4 * rows * source_planes (recipe, pair % 2));
    needed = widest_line (recipe, pair, tile.width);
    if (needed > room)
      return FALSE;
    /* An odd multiple of 8 puts the four runs of a line in different banks. */
    line_quads[pair] = MIN (GST_ROUND_UP_16 (needed + 8) - 8, room);
  }
  return TRUE;
}

static const Tile *
find_scale_tile (const VkfRecipe *recipe, gint line_quads[VKF_N_PAIRS])
{
  for (gsize i = (gsize) knob ("K_SKIP", 0); i < G_N_ELEMENTS (scale_tiles); i++)
    if (fit_lines (recipe, scale_tiles[i], line_quads))
      return &scale_tiles[i];
  return NULL;
}

gboolean
vkf_recipe_fits_scale_kernel (const VkfRecipe *recipe)
{
  gint line_quads[VKF_N_PAIRS];

  return vkf_recipe_max_taps (recipe, VKF_Y) <= MAX_VERTICAL_TAPS &&
      find_scale_tile (recipe, line_quads);
}

static void
set_tile (VkfPass *pass, Tile tile)
{
  pass->specs[VKF_SPEC_TILE_WIDTH] = tile.width;
  pass->specs[VKF_SPEC_TILE_HEIGHT] = tile.height;
  pass->specs[VKF_SPEC_TILE_PITCH] = tile.width;
}

static void
shape_scale (VkfPass *pass, const VkfRecipe *recipe)
{
  gint line_quads[VKF_N_PAIRS] = { 0 };

  set_tile (pass, *find_scale_tile (recipe, line_quads));
  pass->specs[VKF_SPEC_SHARED_WORDS] = SHARED_WORDS;
  for (gint pair = 0; pair < VKF_N_PAIRS; pair++)
    pass->constants.axes[2 * pair + VKF_X].line_quads = line_quads[pair];
  pass->reads_whole_words = TRUE;
}

static void
shape_remap (VkfPass *pass, const VkfRecipe *recipe)
{
  const VkfFormat *src = &recipe->src.format;
  gboolean long_loops = vkf_recipe_max_taps (recipe, VKF_X) >= VKF_TAPS_BLOCKS ||
      vkf_recipe_max_taps (recipe, VKF_Y) >= VKF_TAPS_BLOCKS;

  set_tile (pass, long_loops ? (Tile){ 64, 2 } : (Tile){ 128, knob ("K_REMAP_H", 4) });
  pass->specs[VKF_SPEC_SHARED_WORDS] = 1;
  pass->reads_whole_words = pass->taps_per_pixel == 1 && !recipe->n_transposed &&
      src->step[0] * vkf_format_sample_size (src) >= 4;
}

/* For kernels that read a square of shared memory both along and across */
static void
shape_square (VkfPass *pass, gint layers, gint side)
{
  set_tile (pass, (Tile){ side, side });
  /* An odd pitch keeps a column out of one bank. */
  if (layers * (side + 1) * side <= SHARED_WORDS)
    pass->specs[VKF_SPEC_TILE_PITCH]++;
  pass->specs[VKF_SPEC_SHARED_WORDS] = layers * pass->specs[VKF_SPEC_TILE_PITCH] * side;
}

/* Staging writes a grid's rows whole, so nothing else may lie between its samples. */
static void
describe_stores (VkfPass *pass)
{
  const VkfFormat *dst = &pass->dst.format;
  const gint counts[] = { pass->specs[VKF_SPEC_DST_COUNT], 2 };
  gboolean dense = TRUE;
  gint layers = 0;

  pass->writes_whole_words = TRUE;
  for (gint grid = 0; grid < vkf_format_n_grids (dst); grid++) {
    dense = dense && (dst->step[grid] == 1 || dst->step[grid] == counts[grid]);
    layers = MAX (layers, counts[grid]);
    if (!dense || dst->step[grid] * vkf_format_sample_size (dst) != 4)
      pass->writes_whole_words = FALSE;
  }
  if (dense && !pass->writes_whole_words)
    pass->staging_words =
        layers * pass->specs[VKF_SPEC_TILE_PITCH] * pass->specs[VKF_SPEC_TILE_HEIGHT];
}

void
vkf_pass_shape_workgroup (VkfPass *pass, const VkfRecipe *recipe)
{
  const gint32 *specs = pass->specs;

  pass->specs[VKF_SPEC_GROUP_SIZE] = GROUP_SIZE;
  switch (pass->kernel) {
    case VKF_KERNEL_TTA:
      shape_square (pass, specs[VKF_SPEC_DST_COUNT], knob ("K_TTA", 32));
      pass->writes_whole_words = knob ("K_TTA_DIRECT", 0);
      return;
    case VKF_KERNEL_MERGE:
      shape_square (pass, specs[VKF_SPEC_SRC_CHROMA_STEP] ? 3 : specs[VKF_SPEC_SRC_COUNT],
          knob ("K_MERGE", 32));
      return;
    case VKF_KERNEL_SCALE:
      shape_scale (pass, recipe);
      break;
    default:
      shape_remap (pass, recipe);
      break;
  }
  describe_stores (pass);
}
