/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Sums a tile's variants as they come, stores it with the last, and stitches alpha.
 */
#include "assembly.h"

#include "exec/merge.h"
#include "exec/passes.h"
#include "plan/scale.h"
#include "plan/tta.h"

#define MAX_OF_A_KIND VKF_FIRST_TRANSPOSED

struct VkfMerger {
  VkfClient *client;
  VkfMergeSetup setup;

  /* Each program is recorded when it is first needed. */
  VkfImageProgram
      *merge[MAX_OF_A_KIND + 1][MAX_OF_A_KIND + 1]; /* by upright, transposed variants */
  VkfImageProgram *stitch_alpha;
  VkfImageProgram *finish; /* enlarges alpha, and fills the spare row */

  VkfFrameInfo alpha_plane;
  GQueue spare_sums, spare_alphas;
};

typedef struct {
  guint variants;
  VkfStorage *sum; /* while some variants are in and some are not */
} TileState;

struct VkfAssembly {
  VkfMerger *merger;
  VkfStorage *frame;
  VkfStorage *alpha;
  TileState *tiles;
  gint tiles_done;
};

VkfMerger *
vkf_merger_new (VkfClient *client, const VkfMergeSetup *setup)
{
  VkfMerger *self = g_rc_box_new0 (VkfMerger);

  self->client = client;
  memcpy (&self->setup, setup, sizeof *setup);
  return self;
}

static void
merger_clear (gpointer data)
{
  VkfMerger *self = data;

  for (gint upright = 0; upright <= MAX_OF_A_KIND; upright++)
    for (gint transposed = 0; transposed <= MAX_OF_A_KIND; transposed++)
      g_clear_pointer (&self->merge[upright][transposed], vkf_image_program_free);
  g_clear_pointer (&self->stitch_alpha, vkf_image_program_free);
  g_clear_pointer (&self->finish, vkf_image_program_free);
  g_queue_clear_full (&self->spare_sums, (GDestroyNotify) vkf_storage_free);
  g_queue_clear_full (&self->spare_alphas, (GDestroyNotify) vkf_storage_free);
  vkf_merge_setup_clear (&self->setup);
}

void
vkf_merger_unref (VkfMerger *self)
{
  g_rc_box_release_full (self, merger_clear);
}

const VkfMergeSetup *
vkf_merger_get_setup (const VkfMerger *self)
{
  return &self->setup;
}

static gboolean
describe_alpha (const VkfMergeSetup *setup, const gint size[2], VkfFrameInfo *info, GError **error)
{
  return vkf_tile_alpha_info (&setup->source, setup->scheme.alpha_type, size, info, error);
}

static gboolean
needs_alpha (const VkfMergeSetup *setup)
{
  return vkf_format_has_alpha (&setup->out.format) &&
      vkf_format_has_alpha (&setup->source.format) && setup->scheme.channels < VKF_MAX_COMPONENTS;
}

/* Alpha has no padding, so it is enlarged as one plane; tile by tile it would have seams. */
static gboolean
record_alpha (VkfMerger *self, VkfImageProgram *finish, GError **error)
{
  const VkfScaling catrom = { .filter.method = VKF_METHOD_CATROM };
  const VkfTiling *tiling = &self->setup.scheme.tiling;
  g_autoptr (VkfImageProgram) stitch = vkf_image_program_new (self->client, VKF_TARGET_IN_PLACE);
  VkfFrameInfo tile, *plane = &self->alpha_plane, out = self->setup.out;

  vkf_frame_info_keep_alpha (&out);
  if (!describe_alpha (&self->setup, tiling->core, &tile, error) ||
      !describe_alpha (&self->setup, tiling->region_size, plane, error) ||
      !vkf_record_pass (stitch, vkf_plan_stitch (&tile, plane), error) ||
      !vkf_record_passes (finish,
          vkf_plan_scale (&(VkfPictures){ plane, &out },
              &(VkfGeometry){ vkf_frame_info_rect (plane), vkf_frame_info_rect (&out) }, &catrom,
              &(VkfBorder){ 0 }, error),
          error))
    return FALSE;
  self->stitch_alpha = g_steal_pointer (&stitch);
  return TRUE;
}

static gboolean
record_finish (VkfMerger *self, GError **error)
{
  g_autoptr (VkfImageProgram) finish = vkf_image_program_new (self->client, VKF_TARGET_DEVICE);

  if (!vkf_record_spare_row (finish, &self->setup.out, error) ||
      (needs_alpha (&self->setup) && !record_alpha (self, finish, error)))
    return FALSE;
  self->finish = g_steal_pointer (&finish);
  return TRUE;
}

static VkfImageProgram *
find_merge_program (VkfMerger *self, guint variants, GError **error)
{
  const VkfMergeSetup *setup = &self->setup;
  gint transposed = vkf_variants_count_transposed (variants);
  VkfImageProgram **program = &self->merge[vkf_variants_count (variants) - transposed][transposed];

  if (!*program) {
    g_autoptr (VkfPass) pass =
        vkf_plan_merge (&setup->tiles, &setup->scheme.tiling, setup->factor, &setup->out, variants);

    *program = vkf_image_program_new (self->client, VKF_TARGET_DEVICE);
    if (!vkf_image_program_add (*program, vkf_merge_fit, pass, TRUE, error))
      g_clear_pointer (program, vkf_image_program_free);
  }
  return *program;
}

static VkfStorage *
take_storage (VkfMerger *self, GQueue *spares, const VkfFrameInfo *info, GError **error)
{
  return spares->length > 0 ? g_queue_pop_head (spares)
                            : vkf_storage_new (vkf_client_get_device (self->client), VKF_ON_DEVICE,
                                  vkf_frame_info_bytes (info), FALSE, error);
}

static void
return_storage (GQueue *spares, VkfStorage **storage)
{
  if (*storage)
    g_queue_push_head (spares, g_steal_pointer (storage));
}

/* Four floats for each pixel of the first tile, which is the largest, on each grid of each image */
static VkfStorage *
take_sum (VkfMerger *self, GError **error)
{
  const VkfMergeSetup *setup = &self->setup;
  VkfRect rect = vkf_tiling_rect (&setup->scheme.tiling, 0, setup->factor);
  VkfFrameInfo sum;
  VkfFormat format;

  vkf_format_init_tensor (&format, VKF_TYPE_F32, 4, VKF_TENSOR_LAYOUT_NHWC);
  return vkf_frame_info_init (&sum, &format, rect.size,
             setup->out.n_images * vkf_format_n_grids (&setup->out.format), error)
      ? take_storage (self, &self->spare_sums, &sum, error)
      : NULL;
}

VkfAssembly *
vkf_assembly_new (VkfMerger *merger, VkfStorage *frame)
{
  VkfAssembly *self = g_new (VkfAssembly, 1);

  *self = (VkfAssembly){ g_rc_box_acquire (merger), frame,
    .tiles = g_new0 (TileState, (gsize) vkf_tiling_n_tiles (&merger->setup.scheme.tiling)) };
  return self;
}

void
vkf_assembly_free (VkfAssembly *self)
{
  for (gint i = 0; i < vkf_tiling_n_tiles (&self->merger->setup.scheme.tiling); i++)
    g_clear_pointer (&self->tiles[i].sum, vkf_storage_free);
  return_storage (&self->merger->spare_alphas, &self->alpha);
  vkf_merger_unref (self->merger);
  g_free (self->tiles);
  g_free (self);
}

const VkfMergeSetup *
vkf_assembly_get_setup (const VkfAssembly *self)
{
  return &self->merger->setup;
}

guint
vkf_assembly_variants_of (const VkfAssembly *self, gint tile)
{
  return self->tiles[tile].variants;
}

gint
vkf_assembly_missing_tiles (const VkfAssembly *self)
{
  return vkf_tiling_n_tiles (&self->merger->setup.scheme.tiling) - self->tiles_done;
}

gboolean
vkf_assembly_get_alpha_info (const VkfAssembly *self, VkfFrameInfo *info)
{
  const VkfMergeSetup *setup = &self->merger->setup;

  return needs_alpha (setup) && describe_alpha (setup, setup->scheme.tiling.core, info, NULL);
}

static VkfImageCall
call_for_tile (
    const VkfMergeSetup *setup, gint tile, gint factor, const VkfView *src, VkfStorage *dst)
{
  VkfRect rect = vkf_tiling_rect (&setup->scheme.tiling, tile, factor);

  return (VkfImageCall){ src, dst, setup->out.n_images, .rect = rect,
    .shift = { -rect.origin[VKF_X], -rect.origin[VKF_Y] } };
}

static void
merge_piece (VkfAssembly *self, VkfJob *job, VkfImageProgram *program, const VkfTilePiece *piece)
{
  const VkfMergeSetup *setup = &self->merger->setup;
  const TileState *tile = &self->tiles[piece->tile];
  guint all = setup->scheme.tiling.variants;
  const VkfMergeArguments arguments = {
    .variants = vkf_variants_pack (piece->variants),
    .transposed_stride = piece->transposed.layout.stride[0],
    .sum_mode = (tile->variants ? VKF_MERGE_READS_SUM : 0) |
        ((tile->variants | piece->variants) != all ? VKF_MERGE_WRITES_SUM : 0),
    .divisor = vkf_variants_count (all),
  };
  VkfImageCall call = call_for_tile (setup, piece->tile, setup->factor, &piece->first, self->frame);

  call.adds_to_dst = self->tiles_done > 0;
  call.own_arguments = &arguments;
  call.further_operands[VKF_MERGE_TRANSPOSED] =
      (VkfBinding){ piece->transposed.storage, piece->transposed.offset };
  call.further_operands[VKF_MERGE_SUM] = (VkfBinding){ tile->sum };
  vkf_image_program_replay (program, job, &call);

  if (piece->alpha.buffer) {
    call = call_for_tile (setup, piece->tile, 1, &piece->alpha, self->alpha);
    vkf_image_program_replay (self->merger->stitch_alpha, job, &call);
  }
}

static void
finish_frame (VkfAssembly *self, VkfJob *job)
{
  const VkfView alpha = { .storage = self->alpha, .layout = self->merger->alpha_plane.layout };
  const VkfImageCall call = { &alpha, self->frame, self->merger->setup.out.n_images,
    .adds_to_dst = TRUE };

  vkf_image_program_replay (self->merger->finish, job, &call);
  vkf_storage_deliver (self->frame, job);
}

gboolean
vkf_assembly_add (VkfAssembly *self, const VkfTilePiece *piece, GError **error)
{
  VkfMerger *merger = self->merger;
  TileState *tile = &self->tiles[piece->tile];
  gboolean completes = (tile->variants | piece->variants) == merger->setup.scheme.tiling.variants;
  VkfImageProgram *program = find_merge_program (merger, piece->variants, error);
  VkfJob job;

  if (!program || (!merger->finish && !record_finish (merger, error)) ||
      (!completes && !tile->sum && !(tile->sum = take_sum (merger, error))) ||
      (piece->alpha.buffer && !self->alpha &&
          !(self->alpha =
                  take_storage (merger, &merger->spare_alphas, &merger->alpha_plane, error))))
    return FALSE;

  vkf_job_begin (&job, merger->client);
  vkf_view_hold (&piece->first, &job);
  vkf_view_hold (&piece->transposed, &job);
  vkf_view_hold (&piece->alpha, &job);
  merge_piece (self, &job, program, piece);

  tile->variants |= piece->variants;
  self->tiles_done += completes;
  if (completes)
    return_storage (&merger->spare_sums, &tile->sum);
  if (vkf_assembly_missing_tiles (self) == 0)
    finish_frame (self, &job);
  return vkf_job_submit (&job);
}
