/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Sums a tile's variants as they come, stores it with the last, and stitches alpha.
 */
#include "assembly.h"

#include "plan/scale.h"
#include "plan/tta.h"

#define MAX_OF_A_KIND VKF_FIRST_TRANSPOSED

typedef struct {
  guint variants;
  VkfStorage *sum; /* while some variants are in and some are not */
} TileState;

struct VkfAssembly {
  VkfClient *client;
  VkfAssemblyPlan plan;
  VkfStep *merge[MAX_OF_A_KIND + 1][MAX_OF_A_KIND + 1]; /* by upright and transposed variants */

  VkfStep *stitch_alpha;
  VkfChain *enlarge_alpha;
  VkfStorage *alpha;

  TileState *tiles;
  GPtrArray *spare_sums;
  gint tiles_done, tiles_with_alpha;
};

VkfAssembly *
vkf_assembly_new (VkfClient *client, const VkfAssemblyPlan *plan)
{
  VkfAssembly *self = g_new0 (VkfAssembly, 1);

  self->client = client;
  self->plan = *plan;
  self->tiles = g_new0 (TileState, (gsize) vkf_tiling_n_tiles (&plan->scheme.tiling));
  self->spare_sums = g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_scratch_free);
  return self;
}

void
vkf_assembly_reset (VkfAssembly *self)
{
  for (gint i = 0; i < vkf_tiling_n_tiles (&self->plan.scheme.tiling); i++) {
    g_clear_pointer (&self->tiles[i].sum, vkf_scratch_free);
    self->tiles[i].variants = 0;
  }
  self->tiles_done = self->tiles_with_alpha = 0;
}

void
vkf_assembly_free (VkfAssembly *self)
{
  vkf_assembly_reset (self);
  for (gint upright = 0; upright <= MAX_OF_A_KIND; upright++)
    for (gint transposed = 0; transposed <= MAX_OF_A_KIND; transposed++)
      g_clear_pointer (&self->merge[upright][transposed], vkf_step_free);
  g_clear_pointer (&self->stitch_alpha, vkf_step_free);
  g_clear_pointer (&self->enlarge_alpha, vkf_chain_free);
  g_clear_pointer (&self->alpha, vkf_scratch_free);
  g_ptr_array_unref (self->spare_sums);
  g_free (self->tiles);
  g_free (self);
}

guint
vkf_assembly_variants_of (const VkfAssembly *self, gint tile)
{
  return self->tiles[tile].variants;
}

gint
vkf_assembly_missing_tiles (const VkfAssembly *self)
{
  return vkf_tiling_n_tiles (&self->plan.scheme.tiling) - self->tiles_done;
}

gboolean
vkf_assembly_get_alpha_info (const VkfAssembly *self, VkfFrameInfo *info)
{
  const VkfAssemblyPlan *plan = &self->plan;

  return vkf_format_has_alpha (&plan->out.format) && vkf_format_has_alpha (&plan->source.format) &&
      plan->scheme.channels < VKF_MAX_COMPONENTS &&
      vkf_tile_alpha_info (
          &plan->source, plan->scheme.alpha_type, plan->scheme.tiling.core, info, NULL);
}

/* Alpha has no padding, so it is enlarged as one plane; tile by tile it would have seams. */
static gboolean
plan_alpha (VkfAssembly *self, GError **error)
{
  const VkfAssemblyPlan *plan = &self->plan;
  const VkfScaling catrom = { .filter.method = VKF_METHOD_CATROM };
  const VkfBorder unused = { 0 };
  VkfFrameInfo tile, plane, out = plan->out;
  VkfGeometry geometry;

  if (!vkf_assembly_get_alpha_info (self, &tile) ||
      !vkf_tile_alpha_info (
          &plan->source, plan->scheme.alpha_type, plan->scheme.tiling.region_size, &plane, error))
    return FALSE;

  vkf_frame_info_keep_alpha (&out);
  geometry = (VkfGeometry){ vkf_frame_info_rect (&plane), vkf_frame_info_rect (&out) };
  self->stitch_alpha =
      vkf_step_new (self->client, vkf_plan_stitch (&tile, &plane, error), VKF_TARGET_IN_PLACE);
  if (self->stitch_alpha)
    self->enlarge_alpha = vkf_chain_new (self->client,
        vkf_plan_scale (&plane, &out, &geometry, FALSE, &catrom, &unused, error),
        VKF_TARGET_DEVICE);
  if (self->enlarge_alpha)
    self->alpha = vkf_scratch_new (self->client, vkf_frame_info_bytes (&plane));
  if (self->alpha)
    return TRUE;
  g_clear_pointer (&self->stitch_alpha, vkf_step_free);
  g_clear_pointer (&self->enlarge_alpha, vkf_chain_free);
  return FALSE;
}

static VkfStep *
find_merge_step (VkfAssembly *self, guint variants, GError **error)
{
  const VkfAssemblyPlan *plan = &self->plan;
  gint transposed = vkf_variants_count_transposed (variants);
  VkfStep **step = &self->merge[vkf_variants_count (variants) - transposed][transposed];

  if (!*step)
    *step = vkf_step_new (self->client,
        vkf_plan_merge (
            &plan->tiles, &plan->scheme.tiling, plan->factor, &plan->out, variants, error),
        VKF_TARGET_DEVICE);
  return *step;
}

/* Four floats for each pixel of the first tile, which is the largest, on each grid of each image */
static gboolean
provide_sum (VkfAssembly *self, TileState *tile, GError **error)
{
  const VkfAssemblyPlan *plan = &self->plan;
  VkfRect rect = vkf_tiling_rect (&plan->scheme.tiling, 0, plan->factor);
  VkfFrameInfo sum;
  VkfFormat format;

  if (self->spare_sums->len > 0) {
    tile->sum = g_ptr_array_steal_index_fast (self->spare_sums, 0);
    return TRUE;
  }
  vkf_format_init_tensor (&format, VKF_TYPE_F32, 4, VKF_TENSOR_LAYOUT_NHWC);
  if (vkf_frame_info_init (&sum, &format, rect.size,
          plan->out.n_images * vkf_format_n_grids (&plan->out.format), error))
    tile->sum = vkf_scratch_new (self->client, vkf_frame_info_bytes (&sum));
  return tile->sum != NULL;
}

static VkfCall
call_for_tile (const VkfAssembly *self, gint tile, gint factor)
{
  VkfRect rect = vkf_tiling_rect (&self->plan.scheme.tiling, tile, factor);

  return (VkfCall){
    .rect = rect,
    .shift = { -rect.origin[VKF_X], -rect.origin[VKF_Y] },
    .n_images = self->plan.out.n_images,
  };
}

static void
record_piece (VkfAssembly *self, VkfJob *job, const VkfStep *step, const VkfTilePiece *piece,
    VkfStorage *frame)
{
  guint all = self->plan.scheme.tiling.variants;
  const TileState *tile = &self->tiles[piece->tile];
  gint sum_mode = (tile->variants ? VKF_SUM_READ : 0) |
      ((tile->variants | piece->variants) != all ? VKF_SUM_WRITE : 0);
  VkfCall call = call_for_tile (self, piece->tile, self->plan.factor);

  call.src = &piece->first;
  call.src_transposed = piece->transposed.buffer ? &piece->transposed : NULL;
  call.dst = frame;
  call.adds_to_dst = self->tiles_done > 0;
  call.sum = tile->sum;
  call.variants = vkf_variants_pack (piece->variants) | sum_mode << VKF_SUM_SHIFT |
      vkf_variants_count (all) << VKF_DIVISOR_SHIFT;
  vkf_step_record (step, job, &call);

  if (piece->alpha.buffer) {
    call = call_for_tile (self, piece->tile, 1);
    call.src = &piece->alpha;
    call.dst = self->alpha;
    vkf_step_record (self->stitch_alpha, job, &call);
  }
}

static void
record_finish (VkfAssembly *self, VkfJob *job, VkfStorage *frame)
{
  if (self->tiles_with_alpha > 0) {
    const VkfInput plane = { .storage = self->alpha,
      .layout = self->stitch_alpha->pass->dst.layout };
    const VkfCall call = { &plane, .dst = frame, .adds_to_dst = TRUE,
      .n_images = self->plan.out.n_images };

    vkf_chain_record (self->enlarge_alpha, job, &call);
  }
  vkf_job_deliver (job, frame);
}

gboolean
vkf_assembly_add (VkfAssembly *self, const VkfTilePiece *piece, VkfStorage *frame, GError **error)
{
  const VkfInput *inputs[] = { &piece->first, &piece->transposed, &piece->alpha };
  TileState *tile = &self->tiles[piece->tile];
  gboolean completes = (tile->variants | piece->variants) == self->plan.scheme.tiling.variants;
  const VkfStep *step = find_merge_step (self, piece->variants, error);
  VkfJob job;

  if (!step || (!completes && !tile->sum && !provide_sum (self, tile, error)) ||
      (piece->alpha.buffer && !self->alpha && !plan_alpha (self, error)))
    return FALSE;

  vkf_job_begin (&job, self->client);
  for (gsize i = 0; i < G_N_ELEMENTS (inputs); i++)
    if (inputs[i]->buffer)
      vkf_job_hold_buffer (&job, inputs[i]->buffer);
  record_piece (self, &job, step, piece, frame);

  tile->variants |= piece->variants;
  self->tiles_done += completes;
  self->tiles_with_alpha += piece->alpha.buffer != NULL;
  if (completes && tile->sum)
    g_ptr_array_add (self->spare_sums, g_steal_pointer (&tile->sum));
  if (vkf_assembly_missing_tiles (self) == 0)
    record_finish (self, &job, frame);
  return vkf_job_submit (&job);
}
