/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vktta: cuts padded tiles, in up to eight orientations.
 */
#include "elements.h"
#include "memory/pool.h"
#include "plan/tta.h"
#include "tile-meta.h"
#include "transform.h"

#define INTERLACE_FLAGS \
  (GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF | \
      GST_VIDEO_BUFFER_FLAG_ONEFIELD)

/* A job costs about as much time as downloading a megabyte, so small buffers share one. */
#define MAX_BUFFERS_PER_JOB 16
#define MAX_BYTES_PER_JOB (10 << 20)

typedef struct {
  GstVkfTransform parent;

  VkfTileMeta meta; /* of the last buffer made; owns `source` and `alpha` */
  GQueue made; /* buffers of this frame that have yet to be pushed */
  gint variants_per_buffer, buffers_per_tile;
  VkfStep *cut[2]; /* for upright variants, and for transposed ones */
  VkfStep *cut_alpha;
  GstBufferPool *alpha_pool;
} GstVkTta;

typedef GstVkfTransformClass GstVkTtaClass;

GType gst_vk_tta_get_type (void);
G_DEFINE_TYPE (GstVkTta, gst_vk_tta, VKF_TYPE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (vktta, "vktta", GST_RANK_NONE, gst_vk_tta_get_type ())

static const GFlagsValue variant_flags[] = {
  { 1 << 0, "As it is", "identity" },
  { 1 << 1, "Left and right swapped", "flip-x" },
  { 1 << 2, "Turned by half", "rotate-180" },
  { 1 << 3, "Top and bottom swapped", "flip-y" },
  { 1 << 4, "Mirrored about the diagonal from the top left", "transpose" },
  { 1 << 5, "Turned a quarter clockwise", "rotate-cw" },
  { 1 << 6, "Mirrored about the diagonal from the top right", "transverse" },
  { 1 << 7, "Turned a quarter anticlockwise", "rotate-ccw" },
  { VKF_ALL_VARIANTS, "All eight", "all" },
  { 0 },
};

static gboolean
is_batched (const GstVkfTransform *base, const VkfFormat *format)
{
  return base->settings.tiles.batch && vkf_format_is_tensor (format);
}

static gboolean
init_tiling (
    const GstVkfTransform *base, const VkfFormat *format, VkfTiling *tiling, GError **error)
{
  return vkf_tiling_init (tiling, base->region.size, base->settings.tiles.size,
      base->settings.tiles.padding, base->settings.tiles.variants, !is_batched (base, format),
      error);
}

static gboolean
get_shape (GstVkfTransform *base, const VkfFormat *format, const GstStructure *allowed,
    VkfShape *shape, GError **error)
{
  gint count = vkf_variants_count (base->settings.tiles.variants);
  gint transposed = vkf_variants_count_transposed (base->settings.tiles.variants);
  gboolean turned = transposed == count;
  VkfFraction *aspect = &shape->picture.pixel_aspect;
  VkfTiling tiling;

  if (!init_tiling (base, format, &tiling, error))
    return FALSE;

  shape->progressive = TRUE;
  shape->picture.size[VKF_X] = tiling.padded[turned];
  shape->picture.size[VKF_Y] = tiling.padded[!turned];
  if (turned)
    *aspect = (VkfFraction){ aspect->d, aspect->n };
  if (!is_batched (base, format))
    return vkf_multiply_rate (&shape->rate, vkf_tiling_n_tiles (&tiling) * count, error);

  if (!turned && tiling.padded[VKF_X] != tiling.padded[VKF_Y])
    shape->n_transposed = shape->n_images * transposed;
  shape->n_images = shape->n_images * count - shape->n_transposed;
  return vkf_multiply_rate (&shape->rate, vkf_tiling_n_tiles (&tiling), error);
}

static gboolean
describe_scheme (const GstVkfTransform *base, VkfTileScheme *scheme, GError **error)
{
  const VkfFormat *format = &base->out.format;

  *scheme = (VkfTileScheme){
    .region_origin = { base->region.origin[VKF_X], base->region.origin[VKF_Y] },
    .frame_size = { base->in.size[VKF_X], base->in.size[VKF_Y] },
    .source_layout = base->in.format.tensor_layout,
    .tile_layout = format->tensor_layout,
    .n_images = base->in.n_images,
    .rate = base->in.rate,
    .channels = format->n_components,
    .alpha_type = vkf_format_is_float (format) ? format->type : VKF_TYPE_F16,
    .values = base->settings.values,
  };
  return vkf_multiply_rate (&scheme->rate, base->n_splits, error) &&
      init_tiling (base, format, &scheme->tiling, error);
}

static gboolean
plan_alpha (GstVkTta *self, const VkfTileSource *source, GError **error)
{
  VkfClient *client = self->parent.client;
  g_autoptr (GstAllocator) allocator = NULL;

  self->cut_alpha = vkf_step_new (client,
      vkf_plan_cut_alpha (source, &self->meta.scheme.tiling, self->meta.scheme.alpha_type, error),
      VKF_TARGET_DEVICE);
  if (!self->cut_alpha)
    return FALSE;

  /* It goes around the model, so the host seldom looks at it. */
  allocator = vkf_allocator_new (client, VKF_ON_DEVICE);
  self->alpha_pool =
      vkf_pool_new (allocator, NULL, vkf_frame_info_bytes (&self->cut_alpha->pass->dst), 0);
  return gst_buffer_pool_set_active (self->alpha_pool, TRUE);
}

static gboolean
plan (GstVkfTransform *base, GError **error)
{
  GstVkTta *self = (GstVkTta *) base;
  const VkfTileSource source = { &base->in, base->visible, base->region };
  const VkfTiling *tiling = &self->meta.scheme.tiling;
  gint count = vkf_variants_count (base->settings.tiles.variants);

  if (!describe_scheme (base, &self->meta.scheme, error))
    return FALSE;
  self->variants_per_buffer = is_batched (base, &base->out.format) ? count : 1;
  self->buffers_per_tile = count / self->variants_per_buffer;
  base->outputs_per_frame = (guint) (vkf_tiling_n_tiles (tiling) * self->buffers_per_tile);

  for (gboolean transposed = FALSE; transposed <= TRUE; transposed++) {
    guint variants = vkf_variants_run (
        vkf_variants_of_kind (tiling->variants, transposed), 0, self->variants_per_buffer);
    VkfFrameInfo dst = base->out;

    if (!variants)
      continue;
    if (transposed && dst.n_transposed)
      vkf_frame_info_get_transposed (&base->out, &dst);
    self->cut[transposed] = vkf_step_new (
        base->client, vkf_plan_cut (&source, tiling, &dst, variants, error), base->target);
    if (!self->cut[transposed])
      return FALSE;
  }

  if (vkf_format_has_alpha (&base->in.format) && !vkf_format_has_alpha (&base->out.format))
    return plan_alpha (self, &source, error);
  return TRUE;
}

static void
unplan (GstVkfTransform *base)
{
  GstVkTta *self = (GstVkTta *) base;

  g_clear_pointer (&self->cut[0], vkf_step_free);
  g_clear_pointer (&self->cut[1], vkf_step_free);
  g_clear_pointer (&self->cut_alpha, vkf_step_free);
  g_clear_pointer (&self->alpha_pool, vkf_pool_close);
  g_queue_clear_full (&self->made, (GDestroyNotify) gst_mini_object_unref);
  gst_clear_buffer (&self->meta.source);
  gst_clear_buffer (&self->meta.alpha);
}

static void
begin_frame (GstVkTta *self)
{
  static gsize frames;
  GstVkfTransform *base = &self->parent;

  /* A flush may have cut the last frame short. */
  g_queue_clear_full (&self->made, (GDestroyNotify) gst_mini_object_unref);
  self->meta.frame = (guint64) g_atomic_pointer_add (&frames, 1);
  self->meta.source_caps = base->in_caps;
  gst_clear_buffer (&self->meta.source);
  self->meta.source = gst_buffer_new ();
  vkf_transform_stamp (base, self->meta.source, base->frame.next_output / base->outputs_per_frame,
      (guint) base->n_splits);
  vkf_metas_copy (self->meta.source, base->frame.buffer);
}

static void
record_alpha (GstVkTta *self, VkfJob *job, const VkfTileMeta *meta)
{
  GstVkfTransform *base = &self->parent;
  VkfRect content = vkf_tiling_rect (&meta->scheme.tiling, meta->tile, 1);
  const VkfCall call = {
    .src = &base->frame.input,
    .dst = vkf_transform_storage (base, meta->alpha, 0),
    .shift = { content.origin[VKF_X], content.origin[VKF_Y] },
    .n_images = base->in.n_images,
  };

  vkf_step_record (self->cut_alpha, job, &call);
}

static void
record_variants (GstVkTta *self, VkfJob *job, const VkfTileMeta *meta, GstBuffer *output)
{
  GstVkfTransform *base = &self->parent;
  const VkfTiling *tiling = &meta->scheme.tiling;
  guint all = vkf_variants_run (tiling->variants, meta->variant, self->variants_per_buffer);
  guint n_tensors = gst_buffer_n_memory (output);
  gint images_done = 0;

  for (gboolean transposed = FALSE; transposed <= TRUE; transposed++) {
    guint variants = vkf_variants_of_kind (all, transposed);
    VkfCall call = {
      .src = &base->frame.input,
      .dst = vkf_transform_storage (base, output, transposed ? n_tensors - 1 : 0),
      .first_dst_image = n_tensors == 1 ? images_done : 0,
      .variants = vkf_variants_pack (variants),
      .n_images = base->in.n_images,
    };

    if (!variants)
      continue;
    vkf_cut_placement (
        self->cut[transposed]->pass, tiling, meta->tile, variants, &call.rect, call.shift);
    vkf_step_record (self->cut[transposed], job, &call);
    images_done += vkf_variants_count (variants) * call.n_images;
  }
}

/* Queues the frame's index-th buffer, complete but for its pixels. */
static GstBuffer *
make_buffer (GstVkTta *self, guint index)
{
  GstVkfTransform *base = &self->parent;
  guint earlier_images = base->frame.next_output / base->outputs_per_frame;
  gint part = (gint) index % self->buffers_per_tile;
  GstBuffer *buffer;

  self->meta.tile = (gint) index / self->buffers_per_tile;
  self->meta.variant = vkf_variants_nth (self->meta.scheme.tiling.variants, part);
  if (self->cut_alpha && part == 0) {
    gst_clear_buffer (&self->meta.alpha);
    if (gst_buffer_pool_acquire_buffer (self->alpha_pool, &self->meta.alpha, NULL) != GST_FLOW_OK)
      return NULL;
  }
  buffer = vkf_transform_new_output (base);
  if (!buffer)
    return NULL;

  vkf_transform_stamp (base, buffer, earlier_images * base->outputs_per_frame + index,
      base->outputs_per_frame * (guint) base->n_splits);
  GST_BUFFER_FLAG_UNSET (buffer, INTERLACE_FLAGS);
  vkf_metas_copy_to_part (buffer, base->frame.buffer);
  vkf_tile_meta_add (buffer, &self->meta);
  g_queue_push_tail (&self->made, buffer);
  return buffer;
}

static gboolean
cut_buffers (GstVkTta *self, guint first, guint count)
{
  GstVkfTransform *base = &self->parent;
  GstBuffer *buffers[MAX_BUFFERS_PER_JOB];
  VkfTileMeta metas[MAX_BUFFERS_PER_JOB];
  VkfJob job;

  for (guint i = 0; i < count; i++) {
    buffers[i] = make_buffer (self, first + i);
    metas[i] = self->meta;
    if (!buffers[i])
      return FALSE;
  }

  vkf_job_begin (&job, base->client);
  vkf_job_hold_buffer (&job, base->frame.input.buffer);
  for (guint i = 0; i < count; i++) {
    record_variants (self, &job, &metas[i], buffers[i]);
    if (self->cut_alpha && (first + i) % (guint) self->buffers_per_tile == 0)
      record_alpha (self, &job, &metas[i]);
  }
  /* After all dispatches, one barrier serves all downloads. */
  for (guint i = 0; i < count; i++)
    for (guint memory = 0; memory < gst_buffer_n_memory (buffers[i]); memory++)
      vkf_job_deliver (&job, vkf_transform_storage (base, buffers[i], memory));
  return vkf_job_submit (&job);
}

static gboolean
process (GstVkfTransform *base, guint index, GstBuffer **output, GError **error)
{
  GstVkTta *self = (GstVkTta *) base;
  guint per_job = (guint) CLAMP (
      (gsize) MAX_BYTES_PER_JOB / vkf_frame_info_buffer_bytes (&base->out), 1, MAX_BUFFERS_PER_JOB);

  if (index == 0)
    begin_frame (self);
  if (!vkf_transform_open_input (base, error))
    return FALSE;
  /* The next job is under way while this one's buffers are pushed, or a short queue would starve
   * the GPU. */
  for (guint next;
       (next = index + self->made.length) < base->outputs_per_frame && self->made.length < per_job;)
    if (!cut_buffers (self, next, MIN (per_job, base->outputs_per_frame - next)))
      return FALSE;
  *output = g_queue_pop_head (&self->made);
  return TRUE;
}

static void
install_properties (GObjectClass *klass)
{
  GType variants_type = g_flags_register_static ("GstVkfVariants", variant_flags);

  gst_type_mark_as_plugin_api (variants_type, 0);
  vkf_install_crop_settings (klass);
  vkf_install_pixels (klass, VKF_SETTING (tiles.size[VKF_X]), "tile-width", "Tile width",
      "Width of a tile without its padding; 0 is the whole region", 0, 0);
  vkf_install_pixels (klass, VKF_SETTING (tiles.size[VKF_Y]), "tile-height", "Tile height",
      "Height of a tile without its padding; 0 is the whole region", 0, 0);
  vkf_install_pixels (klass, VKF_SETTING (tiles.padding), "padding", "Padding",
      "Pixels of context on each side of a tile, reflected past the frame's edge", 0, 10);
  g_object_class_install_property (klass, VKF_SETTING (tiles.variants),
      g_param_spec_flags ("variants", "Variants",
          "The orientations of each tile, which come in the order of these flags", variants_type,
          VKF_ALL_VARIANTS, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (tiles.batch),
      g_param_spec_boolean ("batch", "Batch",
          "For tensors: put a tile's variants into one buffer instead of one each", TRUE,
          VKF_PARAM_FLAGS));
}

static void
gst_vk_tta_class_init (GstVkTtaClass *klass)
{
  vkf_transform_class_setup (klass, 1, VKF_MAX_TENSORS);
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan tile cutter",
      "Filter/Converter/Video/Hardware",
      "Cuts padded tiles in up to eight orientations on a GPU, for test-time augmentation",
      VKF_AUTHOR);

  klass->max_free_channels = 3;
  klass->get_shape = get_shape;
  klass->plan = plan;
  klass->unplan = unplan;
  klass->process = process;
}

static void
gst_vk_tta_init (GstVkTta *self)
{
}
