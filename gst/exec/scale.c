/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes shaders/image/scale.comp, and fits its lines into shared memory.
 *
 * A line is one row of the chunk after the vertical filter, and a quad is four samples of it.
 */
#include "scale.h"

/* As in the shader */
enum {
  SPEC_BURSTS = VKF_N_SHARED_SPECS,
  SPEC_LINE_QUADS,
  N_SPECS = SPEC_LINE_QUADS + VKF_N_PAIRS
};
#define MAX_BURST 8

/* Beyond this an invocation would loop for too long: lavapipe ends all loops after 65535 turns. */
#define MAX_VERTICAL_TAPS 512

static const guint32 code[] = {
#include "scale.spv.inc"
};

static const VkfKernel kernel = { "scale", code, sizeof code, N_SPECS, sizeof (VkfArguments),
  { VKF_IMAGE_OPERANDS } };

typedef struct {
  gint width, height;
} Chunk;

/* Best first: a wide chunk writes long runs, and a tall one spreads the cost of its weights. */
static const Chunk chunks[] = { { 128, 8 }, { 128, 4 }, { 64, 4 }, { 32, 4 }, { 8, 2 } };

static gint
source_planes (const VkfFormat *src, gint grid)
{
  if (src->step[grid] > 1)
    return 1;
  return grid ? 2 : src->n_components - (vkf_format_n_grids (src) == 2 ? 2 : 0);
}

/* The most quads that a chunk reads from one source row */
static gint
longest_line (const VkfPass *pass, gint pair, gint chunk_width)
{
  const VkfTaps *taps = pass->taps[0][pair][VKF_X];
  gint step = pass->src.format.step[pair % 2], entries = (gint) taps->windows->len;
  gint halving = pair % 2 == 0 && pass->src.format.steps_by_pairs, count, longest = 0;
  g_autofree gint *starts = vkf_tables_find_starts (taps, TRUE, &count);

  chunk_width >>= vkf_format_grid_shift (&pass->dst.format, pair / 2, VKF_X);
  for (gint left = 0; left < entries; left += chunk_width) {
    gint end = starts[MIN (left + chunk_width, entries) - 1] + count;
    gint first_sample = starts[left] * step >> halving,
         end_sample = (end * step + halving) >> halving;

    longest = MAX (longest, (end_sample + 3) / 4 - first_sample / 4);
  }
  return longest;
}

/* Words of shared memory for each quad of a line's length */
static gint
words_per_quad (const VkfPass *pass, gint pair, gint chunk_height)
{
  return 4 * (chunk_height >> vkf_format_grid_shift (&pass->dst.format, pair / 2, VKF_Y)) *
      source_planes (&pass->src.format, pair % 2);
}

static gboolean
lines_fit (const VkfPass *pass, Chunk chunk, gint line_quads[VKF_N_PAIRS])
{
  for (gint pair = 0; pair < VKF_N_PAIRS; pair++) {
    line_quads[pair] = pass->taps[0][pair][VKF_X] ? longest_line (pass, pair, chunk.width) : 0;
    if (line_quads[pair] * words_per_quad (pass, pair, chunk.height) > VKF_SHARED_WORDS)
      return FALSE;
  }
  return TRUE;
}

static const Chunk *
find_chunk (const VkfPass *pass, gint line_quads[VKF_N_PAIRS])
{
  for (gsize i = 0; i < G_N_ELEMENTS (chunks); i++)
    if (chunks[i].height >> pass->dst.format.subsampling[VKF_Y] &&
        lines_fit (pass, chunks[i], line_quads))
      return &chunks[i];
  return NULL;
}

gboolean
vkf_scale_can_run (const VkfPass *pass)
{
  gint line_quads[VKF_N_PAIRS];

  return vkf_pass_max_taps (pass, VKF_Y) <= MAX_VERTICAL_TAPS && find_chunk (pass, line_quads);
}

/* On a GPU, little shared memory and many loads in flight pay. In software it pays more that all
 * ratios share one compiled pipeline. */
static void
size_line (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfRoute *route, gint pair, gint needed)
{
  gint per_quad = words_per_quad (pass, pair, dispatch->specs[VKF_SPEC_CHUNK_HEIGHT]);
  gint quads = VKF_SHARED_WORDS / per_quad, burst = 1;

  if (!route->in_software) {
    /* An odd multiple of 8 puts the four runs of a line in different banks. */
    quads = MIN (GST_ROUND_UP_16 (needed + 8) - 8, quads);
    burst = MIN ((needed - 1) / VKF_LINE_THREADS + 1, MAX_BURST);
  }
  dispatch->specs[SPEC_LINE_QUADS + pair] = quads;
  dispatch->specs[SPEC_BURSTS] |= burst << (4 * pair);
  vkf_image_dispatch_share (dispatch, quads * per_quad);
}

gboolean
vkf_scale_fit (
    VkfImageDispatch *dispatch, const VkfPass *pass, const VkfRoute *route, GError **error)
{
  gint line_quads[VKF_N_PAIRS];
  const Chunk *chunk = find_chunk (pass, line_quads);

  g_assert (chunk);
  if (!vkf_image_dispatch_init (dispatch, &kernel, pass, VKF_TABLES_ASCENDING, error))
    return FALSE;
  if (vkf_frame_info_is_word_aligned (&pass->src))
    dispatch->specs[VKF_SPEC_FLAGS] |= VKF_FLAG_SRC_ALIGNED;
  /* With more taps, chunks read their neighbours' rows too. */
  vkf_image_dispatch_choose_access (dispatch, pass, route, vkf_pass_max_taps (pass, VKF_Y) <= 2);
  if (chunk->height * VKF_LINE_THREADS > VKF_GROUP_SIZE)
    vkf_image_dispatch_prefer_large_group (dispatch, route);

  vkf_image_dispatch_set_chunk (
      dispatch, chunk->width, vkf_route_chunk_height (route, pass, chunk->height), chunk->width);
  for (gint pair = 0; pair < VKF_N_PAIRS; pair++)
    if (line_quads[pair] > 0)
      size_line (dispatch, pass, route, pair, line_quads[pair]);
  return TRUE;
}
