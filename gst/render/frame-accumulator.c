/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Assembles a frame from vktta's tiles. A tile's variants (rotations and flips) are summed in a
 * float buffer as they arrive, and their mean is written to the frame with the last. Alpha that
 * bypassed the model is collected in a plane of its own, and enlarged when the frame is complete.
 */
#include "frame-accumulator.h"

#include "error.h"
#include "image-renderer.h"
#include "plan/scale.h"
#include "plan/tta.h"

#define GST_CAT_DEFAULT vkf_debug

/* An input buffer has at most this many upright (untransposed) variants, and as many transposed. */
#define MAX_VARIANTS VKF_FIRST_TRANSPOSED

struct VkfMerger {
  VkfDeviceContext *context;
  VkfMergeConfig config;

  /* The renderers (lists of compute dispatches) are built on first use. `merge` is indexed by the
   * numbers of upright and of transposed variants in a buffer. */
  VkfImageRenderer *merge[MAX_VARIANTS + 1][MAX_VARIANTS + 1];
  VkfImageRenderer *stitch_alpha;
  VkfImageRenderer *finish; /* enlarges alpha; fills a chroma row only the bottom field has */

  VkfFrameInfo alpha_plane;
  GQueue idle_sums, idle_alphas; /* of VkfMirroredBuffer, for reuse */
};

typedef struct {
  guint variants;
  VkfMirroredBuffer *sum; /* of the `variants` so far; NULL before the first and after the last */
} TileState;

/* The contents of one input buffer. If a VkfView is unused, its `buffer` is NULL. */
typedef struct {
  gint tile;
  guint variants;
  VkfView
      tensors[VKF_MAX_IMAGE_TENSORS]; /* the second has a non-square tile's transposed variants */
  VkfView alpha;
} TileInput;

struct VkfFrameAccumulator {
  VkfMerger *merger;
  VkfMirroredBuffer *frame;
  VkfMirroredBuffer *alpha;
  TileState *tiles;
  gint tiles_done;
};

VkfMerger *
vkf_merger_new (VkfDeviceContext *context, const VkfMergeConfig *config)
{
  VkfMerger *self = g_new0 (VkfMerger, 1);

  self->context = context;
  self->config = *config;
  return self;
}

void
vkf_merger_free (VkfMerger *self)
{
  for (gint upright = 0; upright <= MAX_VARIANTS; upright++)
    for (gint transposed = 0; transposed <= MAX_VARIANTS; transposed++)
      g_clear_pointer (&self->merge[upright][transposed], vkf_image_renderer_free);
  g_clear_pointer (&self->stitch_alpha, vkf_image_renderer_free);
  g_clear_pointer (&self->finish, vkf_image_renderer_free);
  g_queue_clear_full (&self->idle_sums, (GDestroyNotify) vkf_mirrored_buffer_free);
  g_queue_clear_full (&self->idle_alphas, (GDestroyNotify) vkf_mirrored_buffer_free);
  g_free (self);
}

static gboolean
describe_alpha (
    const VkfMergeConfig *config, const gint size[2], VkfFrameInfo *info, GError **error)
{
  return vkf_tile_alpha_info (&config->source, config->scheme.alpha_type, size, info, error);
}

static gboolean
needs_alpha (const VkfMergeConfig *config)
{
  return vkf_format_has_alpha (&config->out.format) &&
      vkf_format_has_alpha (&config->source.format) && config->scheme.channels < VKF_MAX_COMPONENTS;
}

/* Alpha tiles have no padding, so enlarging them separately would leave seams. They are stitched
 * into one plane, and the plane is enlarged. */
static gboolean
build_alpha (VkfMerger *self, VkfImageRenderer *finish, GError **error)
{
  const VkfScaling catrom = { .filter.method = VKF_METHOD_CATROM };
  const VkfTiling *tiling = &self->config.scheme.tiling;
  g_autoptr (VkfImageRenderer) stitch = NULL;
  VkfFrameInfo tile, *plane = &self->alpha_plane, out = self->config.out;

  vkf_frame_info_keep_alpha (&out);
  if (!describe_alpha (&self->config, tiling->tile_size, &tile, error) ||
      !describe_alpha (&self->config, tiling->region_size, plane, error))
    return FALSE;
  stitch = vkf_image_renderer_new_for_pass (
      self->context, VKF_TARGET_IN_PLACE, vkf_plan_stitch (&tile, plane), error);
  if (!stitch ||
      !vkf_image_renderer_add_passes (finish,
          vkf_plan_scale (&(VkfPictures){ plane, &out },
              &(VkfGeometry){ vkf_frame_info_rect (plane), vkf_frame_info_rect (&out) }, &catrom,
              &(VkfBorder){ 0 }, error),
          error))
    return FALSE;
  self->stitch_alpha = g_steal_pointer (&stitch);
  return TRUE;
}

static gboolean
build_finish (VkfMerger *self, GError **error)
{
  g_autoptr (VkfImageRenderer) finish = vkf_image_renderer_new (self->context, VKF_TARGET_DEVICE);

  if (!vkf_image_renderer_add_spare_row (finish, &self->config.out, error) ||
      (needs_alpha (&self->config) && !build_alpha (self, finish, error)))
    return FALSE;
  self->finish = g_steal_pointer (&finish);
  return TRUE;
}

static VkfImageRenderer *
find_merge_renderer (VkfMerger *self, guint variants, GError **error)
{
  const VkfMergeConfig *config = &self->config;
  gint transposed = vkf_variants_count_transposed (variants);
  VkfImageRenderer **renderer =
      &self->merge[vkf_variants_count (variants) - transposed][transposed];

  if (!*renderer)
    *renderer = vkf_image_renderer_new_for_pass (self->context, VKF_TARGET_DEVICE,
        vkf_plan_merge (
            &config->tiles, &config->scheme.tiling, config->factor, &config->out, variants),
        error);
  return *renderer;
}

static VkfMirroredBuffer *
acquire_buffer (VkfMerger *self, GQueue *idle, const VkfFrameInfo *info, GError **error)
{
  return idle->length > 0 ? g_queue_pop_head (idle)
                          : vkf_mirrored_buffer_new (vkf_device_context_get_device (self->context),
                                VKF_ON_DEVICE, vkf_frame_info_bytes (info), FALSE, error);
}

static void
release_buffer (GQueue *idle, VkfMirroredBuffer **mirrored)
{
  if (*mirrored)
    g_queue_push_head (idle, g_steal_pointer (mirrored));
}

/* A sum has four floats per pixel of tile 0, the largest tile. It has one such image per image of a
 * tensor's batch, or two if the output's chroma is subsampled or has its own pixel stride. */
static VkfMirroredBuffer *
acquire_sum (VkfMerger *self, GError **error)
{
  const VkfMergeConfig *config = &self->config;
  VkfRect rect = vkf_tiling_rect (&config->scheme.tiling, 0, config->factor);
  VkfFrameInfo sum;
  VkfFormat format;

  vkf_format_init_tensor (&format, VKF_TYPE_F32, 4, VKF_TENSOR_LAYOUT_NHWC);
  return vkf_frame_info_init (&sum, &format, rect.size,
             config->out.n_images * vkf_format_n_plane_groups (&config->out.format), error)
      ? acquire_buffer (self, &self->idle_sums, &sum, error)
      : NULL;
}

VkfFrameAccumulator *
vkf_frame_accumulator_new (VkfMerger *merger, VkfMirroredBuffer *frame)
{
  VkfFrameAccumulator *self = g_new (VkfFrameAccumulator, 1);

  *self = (VkfFrameAccumulator){ merger, frame,
    .tiles = g_new0 (TileState, (gsize) vkf_tiling_n_tiles (&merger->config.scheme.tiling)) };
  return self;
}

void
vkf_frame_accumulator_free (VkfFrameAccumulator *self)
{
  for (gint i = 0; i < vkf_tiling_n_tiles (&self->merger->config.scheme.tiling); i++)
    g_clear_pointer (&self->tiles[i].sum, vkf_mirrored_buffer_free);
  release_buffer (&self->merger->idle_alphas, &self->alpha);
  g_free (self->tiles);
  g_free (self);
}

gint
vkf_frame_accumulator_missing_tiles (const VkfFrameAccumulator *self)
{
  return vkf_tiling_n_tiles (&self->merger->config.scheme.tiling) - self->tiles_done;
}

static VkfImageCall
call_for_tile (const VkfMergeConfig *config, gint tile, gint factor, const VkfView *src,
    VkfMirroredBuffer *dst)
{
  VkfRect rect = vkf_tiling_rect (&config->scheme.tiling, tile, factor);

  return (VkfImageCall){ src, dst, config->out.n_images, .rect = rect,
    .shift = { -rect.origin[VKF_X], -rect.origin[VKF_Y] } };
}

static void
encode_merge (
    VkfFrameAccumulator *self, VkfJob *job, VkfImageRenderer *renderer, const TileInput *input)
{
  const VkfMergeConfig *config = &self->merger->config;
  const TileState *tile = &self->tiles[input->tile];
  guint all = config->scheme.tiling.variants;
  const VkfMergePushConstants push = {
    .variants = vkf_variants_pack (input->variants),
    .transposed_stride = input->tensors[1].layout.stride[0],
    .sum_mode = (tile->variants ? VKF_MERGE_READS_SUM : 0) |
        ((tile->variants | input->variants) != all ? VKF_MERGE_WRITES_SUM : 0),
    .divisor = vkf_variants_count (all),
  };
  VkfImageCall call =
      call_for_tile (config, input->tile, config->factor, &input->tensors[0], self->frame);

  call.preserves_dst = self->tiles_done > 0;
  call.kernel_push = &push;
  call.extra_operands[VKF_MERGE_TRANSPOSED] =
      (VkfBinding){ input->tensors[1].mirrored, input->tensors[1].offset };
  call.extra_operands[VKF_MERGE_SUM] = (VkfBinding){ tile->sum };
  vkf_image_renderer_encode (renderer, job, &call);

  if (input->alpha.buffer) {
    call = call_for_tile (config, input->tile, 1, &input->alpha, self->alpha);
    vkf_image_renderer_encode (self->merger->stitch_alpha, job, &call);
  }
}

static void
finish_frame (VkfFrameAccumulator *self, VkfJob *job)
{
  const VkfView alpha = { .mirrored = self->alpha, .layout = self->merger->alpha_plane.layout };
  const VkfImageCall call = { &alpha, self->frame, self->merger->config.out.n_images,
    .preserves_dst = TRUE };

  vkf_image_renderer_encode (self->merger->finish, job, &call);
  vkf_mirrored_buffer_sync_home (self->frame, job);
}

static gboolean
submit_input (VkfFrameAccumulator *self, const TileInput *input, GError **error)
{
  VkfMerger *merger = self->merger;
  TileState *tile = &self->tiles[input->tile];
  gboolean completes = (tile->variants | input->variants) == merger->config.scheme.tiling.variants;
  VkfImageRenderer *renderer = find_merge_renderer (merger, input->variants, error);
  VkfJob job;

  if (!renderer || (!merger->finish && !build_finish (merger, error)) ||
      (!completes && !tile->sum && !(tile->sum = acquire_sum (merger, error))) ||
      (input->alpha.buffer && !self->alpha &&
          !(self->alpha =
                  acquire_buffer (merger, &merger->idle_alphas, &merger->alpha_plane, error))))
    return FALSE;

  vkf_job_begin (&job, merger->context);
  for (guint n = 0; n < VKF_MAX_IMAGE_TENSORS; n++)
    vkf_view_hold (&input->tensors[n], &job);
  vkf_view_hold (&input->alpha, &job);
  encode_merge (self, &job, renderer, input);

  tile->variants |= input->variants;
  self->tiles_done += completes;
  if (completes)
    release_buffer (&merger->idle_sums, &tile->sum);
  if (vkf_frame_accumulator_missing_tiles (self) == 0)
    finish_frame (self, &job);
  return vkf_job_submit (&job);
}

static gboolean
open_input (const VkfFrameAccumulator *self, GstBuffer *buffer, GstBuffer *alpha, VkfReader *reader,
    guint n_threads, TileInput *input, GError **error)
{
  const VkfMergeConfig *config = &self->merger->config;
  VkfFrameInfo info;
  VkfLayout layout;

  if (!vkf_planes_read_layout (buffer, &config->tiles, &layout, error))
    return FALSE;
  for (guint n = 0; n < vkf_frame_info_n_tensors (&config->tiles); n++)
    if (!vkf_reader_open_tensor (
            reader, buffer, &config->tiles, &layout, n, n_threads, &input->tensors[n], error))
      return FALSE;

  /* A tile's alpha is read only from the first of the tile's buffers to arrive. */
  if (self->tiles[input->tile].variants || !needs_alpha (config) ||
      !describe_alpha (config, config->scheme.tiling.tile_size, &info, NULL))
    return TRUE;
  if (!alpha)
    return vkf_refuse_format (error, "Expected alpha in " VKF_TILE_META ", but it came without");
  return vkf_reader_open (reader, alpha, &info, &info.layout, n_threads, &input->alpha, error);
}

gboolean
vkf_frame_accumulator_add (VkfFrameAccumulator *self, GstBuffer *buffer, const VkfTileMeta *meta,
    guint variants, VkfReader *reader, guint n_threads, GError **error)
{
  TileInput input = { meta->tile, variants };
  gboolean is_added;

  if (self->tiles[input.tile].variants & variants) {
    GST_DEBUG ("ignoring a repeat of tile %d", input.tile);
    return TRUE;
  }
  is_added = open_input (self, buffer, meta->alpha, reader, n_threads, &input, error) &&
      submit_input (self, &input, error);
  for (guint n = 0; n < VKF_MAX_IMAGE_TENSORS; n++)
    vkf_view_clear (&input.tensors[n]);
  vkf_view_clear (&input.alpha);
  return is_added;
}
