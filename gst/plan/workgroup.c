/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Fits each kernel's tile into what every Vulkan device has, then to the one it runs on.
 */
#include "workgroup.h"

/* What every device has */
#define GROUP_SIZE 128
#define SHARED_WORDS 4096
/* Where a device has it, this hides more latency for the same shared memory. */
#define LARGE_GROUP_SIZE 256

/* Beyond this an invocation would loop for too long: lavapipe ends all loops after 65535 turns. */
#define MAX_VERTICAL_TAPS 512

typedef struct {
  gint width, height;
} Tile;

/* Best first: a wide tile writes long runs, and a tall one spreads the cost of its weights. */
static const Tile scale_tiles[] = { { 128, 8 }, { 128, 4 }, { 64, 4 }, { 32, 4 }, { 8, 2 } };

static gint
source_planes (const VkfFormat *src, gint grid)
{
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

/* Words of shared memory for each quad of a line's length */
static gint
words_per_quad (const VkfFormat *src, const VkfFormat *dst, gint pair, gint tile_height)
{
  return 4 * (tile_height >> vkf_format_grid_shift (dst, pair / 2, VKF_Y)) *
      source_planes (src, pair % 2);
}

static gboolean
fit_lines (const VkfRecipe *recipe, Tile tile, gint line_quads[VKF_N_PAIRS])
{
  for (gint pair = 0; pair < VKF_N_PAIRS; pair++) {
    line_quads[pair] = recipe->taps[0][pair][VKF_X] ? widest_line (recipe, pair, tile.width) : 0;
    if (line_quads[pair] *
            words_per_quad (&recipe->src.format, &recipe->dst.format, pair, tile.height) >
        SHARED_WORDS)
      return FALSE;
  }
  return TRUE;
}

static const Tile *
find_scale_tile (const VkfRecipe *recipe, gint line_quads[VKF_N_PAIRS])
{
  for (gsize i = 0; i < G_N_ELEMENTS (scale_tiles); i++)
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
  pass->specs[VKF_SPEC_CHUNK_WIDTH] = tile.width;
  pass->specs[VKF_SPEC_CHUNK_HEIGHT] = tile.height;
  pass->specs[VKF_SPEC_CHUNK_STRIDE] = tile.width;
}

static void
shape_remap (VkfPass *pass, const VkfRecipe *recipe)
{
  const VkfFormat *src = &recipe->src.format;
  gboolean long_loops = vkf_recipe_max_taps (recipe, VKF_X) >= VKF_TAPS_ROUNDS ||
      vkf_recipe_max_taps (recipe, VKF_Y) >= VKF_TAPS_ROUNDS;

  set_tile (pass, long_loops ? (Tile){ 64, 2 } : (Tile){ 128, 4 });
  pass->reads_whole_words = pass->taps_per_pixel <= 4 && !recipe->n_transposed &&
      src->step[0] * vkf_format_sample_size (src) >= 4;
}

static void
shape_tta (VkfPass *pass)
{
  const VkfFormat *dst = &pass->dst.format;
  gint layers = pass->specs[VKF_SPEC_DST_COUNT];
  gint pixel_bytes = dst->step[0] * vkf_format_sample_size (dst);
  Tile tile = { 128, 8 };
  gint pitch;

  pass->margin = (VKF_SECTOR_BYTES - 1) / pixel_bytes + 1;
  /* Four more than a multiple of eight keeps a few short columns out of one bank. */
  pitch = GST_ROUND_UP_8 (tile.width + pass->margin) + 4;
  if (layers * pitch * tile.height > SHARED_WORDS)
    tile.height /= 2;
  set_tile (pass, tile);
  pass->specs[VKF_SPEC_CHUNK_STRIDE] = pitch;
  pass->specs[VKF_SPEC_SHARED_WORDS] = layers * pitch * tile.height;
}

static void
shape_merge (VkfPass *pass)
{
  const Tile tile =
      pass->specs[VKF_SPEC_GROUP_SIZE] > GROUP_SIZE ? (Tile){ 32, 16 } : (Tile){ 16, 8 };
  gint layers = pass->specs[VKF_SPEC_SRC_CHROMA_STEP] ? 3 : pass->specs[VKF_SPEC_SRC_COUNT];

  set_tile (pass, tile);
  /* An odd pitch keeps a column out of one bank. */
  pass->specs[VKF_SPEC_CHUNK_STRIDE]++;
  pass->specs[VKF_SPEC_SHARED_WORDS] = layers * pass->specs[VKF_SPEC_CHUNK_STRIDE] * tile.height;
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
    pass->staged_layers = layers;
}

void
vkf_pass_shape_workgroup (VkfPass *pass, const VkfRecipe *recipe)
{
  pass->specs[VKF_SPEC_GROUP_SIZE] = GROUP_SIZE;
  pass->specs[VKF_SPEC_SHARED_WORDS] = 1;
  switch (pass->kernel) {
    case VKF_KERNEL_TTA:
      shape_tta (pass);
      return;
    case VKF_KERNEL_MERGE:
      return;
    case VKF_KERNEL_SCALE:
      set_tile (pass, *find_scale_tile (recipe, pass->line_quads));
      /* With more taps, tiles read their neighbours' rows too. */
      pass->reads_whole_words = vkf_recipe_max_taps (recipe, VKF_Y) <= 2;
      break;
    default:
      shape_remap (pass, recipe);
      break;
  }
  describe_stores (pass);
}

/* On a GPU, little shared memory and many loads in flight pay. In software it pays more that all
 * ratios share one compiled pipeline. */
static void
size_lines (VkfPass *pass, gboolean in_software)
{
  gint32 *specs = pass->specs;

  for (gint pair = 0; pair < VKF_N_PAIRS; pair++) {
    gint needed = pass->line_quads[pair];
    gint per_quad =
        words_per_quad (&pass->src.format, &pass->dst.format, pair, specs[VKF_SPEC_CHUNK_HEIGHT]);
    gint quads = SHARED_WORDS / per_quad, batch = 1;

    if (needed == 0)
      continue;
    if (!in_software) {
      /* An odd multiple of 8 puts the four runs of a line in different banks. */
      quads = MIN (GST_ROUND_UP_16 (needed + 8) - 8, quads);
      batch = MIN ((needed - 1) / VKF_LINE_THREADS + 1, VKF_MAX_BURST);
    }
    specs[VKF_SPEC_LINE_QUADS + pair] = quads;
    specs[VKF_SPEC_BURSTS] |= batch << (4 * pair);
    specs[VKF_SPEC_SHARED_WORDS] = MAX (specs[VKF_SPEC_SHARED_WORDS], quads * per_quad);
  }
}

void
vkf_pass_fit_route (VkfPass *pass, const VkfRoute *route)
{
  gint32 *specs = pass->specs;
  gboolean has_much_to_share = pass->kernel == VKF_KERNEL_TTA || pass->kernel == VKF_KERNEL_MERGE ||
      specs[VKF_SPEC_CHUNK_HEIGHT] * VKF_LINE_THREADS >= LARGE_GROUP_SIZE;

  if (has_much_to_share && route->max_group_size >= LARGE_GROUP_SIZE && !route->in_software &&
      !route->reads_and_writes_across_link)
    specs[VKF_SPEC_GROUP_SIZE] = LARGE_GROUP_SIZE;
  if (pass->kernel == VKF_KERNEL_MERGE)
    shape_merge (pass);
  /* The link carries both ways at once only if writing starts long before all reads are made. */
  if (pass->kernel == VKF_KERNEL_REMAP && route->reads_and_writes_across_link)
    specs[VKF_SPEC_CHUNK_HEIGHT] = 1 << pass->dst.format.subsampling[VKF_Y];
  /* Pixels are unrolled, and a software driver takes long to compile each. */
  if (route->in_software && pass->kernel != VKF_KERNEL_MERGE)
    specs[VKF_SPEC_CHUNK_HEIGHT] = MIN (specs[VKF_SPEC_CHUNK_HEIGHT], 2);
  if (pass->kernel == VKF_KERNEL_SCALE)
    size_lines (pass, route->in_software);
  if (route->staged) {
    specs[VKF_SPEC_FLAGS] |= VKF_FLAG_STAGED;
    specs[VKF_SPEC_SHARED_WORDS] = MAX (specs[VKF_SPEC_SHARED_WORDS],
        pass->staged_layers * specs[VKF_SPEC_CHUNK_STRIDE] * specs[VKF_SPEC_CHUNK_HEIGHT]);
  }
}

void
vkf_pass_count_groups (const VkfPass *pass, const gint size[2], guint32 groups[2])
{
  const gint32 *specs = pass->specs;

  groups[VKF_X] = (guint32) ((size[VKF_X] + pass->margin - 1) / specs[VKF_SPEC_CHUNK_WIDTH] + 1);
  groups[VKF_Y] = (guint32) ((size[VKF_Y] - 1) / specs[VKF_SPEC_CHUNK_HEIGHT] + 1);
}
