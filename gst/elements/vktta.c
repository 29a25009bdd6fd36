/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The vktta element, which splits frames into padded tiles for test-time augmentation. Each tile is
 * sent in up to eight orientations, which are called variants.
 */

/**
 * SECTION:element-vktta
 * @title: vktta
 * @see_also: vkttamerge
 *
 * Cuts each frame into padded tiles, and sends each tile in up to eight orientations, for a model
 * that runs with test-time augmentation. Each buffer carries a `GstVkfTileMeta`, from which
 * vkttamerge rebuilds the frame, and a `GstVkfGeometryMeta`, which locates the tile in the frame.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 videotestsrc ! vktta tile-width=128 tile-height=128 ! other/tensors ! \
 *     identity ! vkttamerge ! autovideosink
 * ]|
 *
 * Replace `identity` with an element that runs a model.
 */

#include "base/image-filter.h"
#include "elements.h"
#include "format/color-space.h"
#include "meta/tile-navigation.h"
#include "meta/timestamps.h"
#include "render/tile-splitter.h"

typedef struct {
  VkfFilterProperties filter;
  gint size[2];
  gint padding;
  guint variants;
  gboolean batch;
} Properties;

#define PROPERTY_ID(member) VKF_PROPERTY_ID (Properties, member)

typedef struct {
  GstVkfImageFilter parent;
  Properties props;

  VkfTileSplitter *splitter;
  VkfTileMeta meta; /* of the last queued buffer; owns `source`, `source_caps` and `alpha` */
  GQueue pending; /* output buffers of the current frame that have not been pushed yet */
  guint64 n_frames;
  gboolean has_dropped_frame; /* QoS dropped a frame, so the next frame is flagged DISCONT */
  gchar *orientation; /* the image-orientation tag; sent in the tile meta, not as an event */
} GstVkTta;

typedef GstVkfImageFilterClass GstVkTtaClass;

GType gst_vk_tta_get_type (void);
G_DEFINE_TYPE (GstVkTta, gst_vk_tta, GST_TYPE_VKF_IMAGE_FILTER)
GST_ELEMENT_REGISTER_DEFINE (vktta, "vktta", GST_RANK_NONE, gst_vk_tta_get_type ())

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vk_tta_parent_class)

static const GFlagsValue variant_flags[] = {
  { 1 << 0, "Unchanged", "identity" },
  { 1 << 1, "Left and right swapped", "flip-x" },
  { 1 << 2, "Rotated by 180 degrees", "rotate-180" },
  { 1 << 3, "Top and bottom swapped", "flip-y" },
  { 1 << 4, "Mirrored about the diagonal from the top left", "transpose" },
  { 1 << 5, "Rotated by 90 degrees clockwise", "rotate-cw" },
  { 1 << 6, "Mirrored about the diagonal from the top right", "transverse" },
  { 1 << 7, "Rotated by 90 degrees anticlockwise", "rotate-ccw" },
  { VKF_ALL_VARIANTS, "All eight", "all" },
  { 0 },
};

static gboolean
init_tiling (const Properties *props, const VkfConfig *config, gboolean one_size, VkfTiling *tiling,
    GError **error)
{
  return vkf_tiling_init (
      tiling, config->region.size, props->size, props->padding, props->variants, one_size, error);
}

static gboolean
get_shape (
    GstVkfImageFilter *base, const VkfCandidate *candidate, VkfOutputShape *shape, GError **error)
{
  const Properties *props = &((GstVkTta *) base)->props;
  gint n_variants = vkf_variants_count (props->variants);
  gint n_transposed = vkf_variants_count_transposed (props->variants);
  gboolean all_transposed = n_transposed == n_variants;
  gboolean batched = props->batch && vkf_format_is_tensor (candidate->format);
  VkfFraction *aspect = &shape->picture.pixel_aspect;
  VkfTiling tiling;

  if (!init_tiling (props, &base->config, !batched || candidate->one_tensor, &tiling, error))
    return FALSE;

  shape->picture.size[VKF_X] = tiling.padded_size[all_transposed];
  shape->picture.size[VKF_Y] = tiling.padded_size[!all_transposed];
  if (all_transposed)
    *aspect = (VkfFraction){ aspect->d, aspect->n };
  base->config.n_parts = vkf_tiling_n_tiles (&tiling) * (batched ? 1 : n_variants);
  if (!batched)
    return TRUE;

  /* Transposed variants of a non-square tile have another shape, so they need a second tensor. */
  if (!all_transposed && tiling.padded_size[VKF_X] != tiling.padded_size[VKF_Y]) {
    shape->further_tensors =
        vkf_transposed_tensor (shape->picture.size, shape->n_images * n_transposed);
    n_variants -= n_transposed;
  }
  shape->n_images *= n_variants;
  return TRUE;
}

/* Returns the input caps (transfer full), made progressive if this element deinterlaces. */
static GstCaps *
get_frame_caps (const GstVkTta *self)
{
  const VkfConfig *config = &self->parent.config;
  GstCaps *caps = self->parent.parent.in_caps;
  GstStructure *video;

  if (config->in.interlace_mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE ||
      config->buffer.interlace_mode == GST_VIDEO_INTERLACE_MODE_PROGRESSIVE)
    return gst_caps_ref (caps);
  video = gst_structure_copy (gst_caps_get_structure (caps, 0));
  gst_structure_set (video, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
  gst_structure_remove_field (video, "field-order");
  return gst_caps_new_full (video, NULL);
}

/* Returns the frame's caps for the tile meta (transfer full). Tensor tiles have no colorimetry in
 * their own caps, so vkttamerge takes it from the returned caps. If this element converts the
 * transfer function or the primaries, the returned caps therefore state the converted ones. */
static GstCaps *
get_source_caps (const GstVkTta *self)
{
  const VkfConfig *config = &self->parent.config;
  const VkfColorSpace *color_space = &config->out.color_space;
  GstCaps *caps = get_frame_caps (self);
  GstVideoColorimetry colorimetry = config->in.colorimetry;
  g_autofree gchar *colorimetry_name = NULL;
  VkfLinearLight linear_light;

  if (vkf_format_is_tensor (&config->in.format) ||
      !vkf_linear_light_init (
          &linear_light, &config->in.color_space, color_space, &config->out.color_options))
    return caps;
  colorimetry.transfer = color_space->transfer;
  colorimetry.primaries = color_space->primaries;
  colorimetry_name = gst_video_colorimetry_to_string (&colorimetry);
  caps = gst_caps_make_writable (caps);
  gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, colorimetry_name, NULL);
  gst_structure_remove_fields (gst_caps_get_structure (caps, 0), VKF_HDR_FIELDS, NULL);
  return caps;
}

static gboolean
start_tile_splitter (GstVkTta *self, GError **error)
{
  const VkfConfig *config = &self->parent.config;
  const VkfTileSource source = { &config->in, config->visible, config->region };
  const VkfFormat *format = &config->out.format;
  VkfTileScheme *scheme = &self->meta.scheme;

  *scheme = (VkfTileScheme){
    .source_layout = config->in.format.tensor_layout,
    .tile_layout = format->tensor_layout,
    .n_images = config->in.n_images,
    .rate = config->in.rate,
    .channels = format->n_components,
    .alpha_type = vkf_format_is_float (format) ? format->type : VKF_TYPE_F16,
    .values = self->props.filter.element.values,
  };
  gst_caps_take (&self->meta.source_caps, get_source_caps (self));
  memcpy (self->meta.region_origin, config->region.origin, sizeof self->meta.region_origin);
  memcpy (self->meta.frame_size, config->in.size, sizeof self->meta.frame_size);

  if (vkf_multiply_rate (&scheme->rate, config->n_splits, error) &&
      init_tiling (&self->props, config, vkf_frame_info_n_tensors (&config->out) == 1,
          &scheme->tiling, error))
    self->splitter = vkf_tile_splitter_new (
        self->parent.parent.context, self->parent.target, &source, scheme, &config->out, error);
  return self->splitter != NULL;
}

static void
clear_frame (GstVkTta *self)
{
  g_queue_clear_full (&self->pending, (GDestroyNotify) gst_mini_object_unref);
  gst_clear_buffer (&self->meta.source);
  gst_clear_buffer (&self->meta.alpha);
}

static void
forget_plan (GstVkfImageFilter *base)
{
  clear_frame ((GstVkTta *) base);
  gst_clear_caps (&((GstVkTta *) base)->meta.source_caps);
  g_clear_pointer (&((GstVkTta *) base)->splitter, vkf_tile_splitter_free);
}

static void
begin_frame (GstVkTta *self)
{
  const VkfConfig *config = &self->parent.config;
  const VkfFrame *frame = &self->parent.frame;

  /* A flush may have left buffers of the previous frame in the queue. */
  clear_frame (self);
  self->meta.frame = self->n_frames++;
  self->meta.orientation = self->orientation;
  self->meta.source = gst_buffer_new ();
  vkf_buffer_copy_timestamps (
      self->meta.source, frame->buffer, config->in.rate, frame->image, (guint) config->n_splits);
  vkf_image_filter_copy_metas (&self->parent, self->meta.source);
  /* Converting colours invalidates GstVideoHDRMeta. vkttamerge cannot tell that vktta did so. */
  if (!vkf_metas_keep_color_space (&config->in.color_space, &config->out.color_space))
    vkf_metas_remove_hdr (self->meta.source);
  if (self->has_dropped_frame)
    GST_BUFFER_FLAG_SET (self->meta.source, GST_BUFFER_FLAG_DISCONT);
  self->has_dropped_frame = FALSE;
}

static void
add_metas (const GstVkTta *self, GstBuffer *tile)
{
  VkfMetaMapping mapping = vkf_image_filter_get_meta_mapping (&self->parent);

  mapping.geometry = vkf_tile_meta_get_geometry (&self->meta);
  vkf_metas_map_to_tile (tile, self->meta.source, &mapping);
  vkf_tile_meta_add (tile, &self->meta);
}

/* Queues the frame's next output buffer, with timestamps and metas. Fills in `cut`, which describes
 * the pixels that the tile splitter still has to write into the buffer. */
static gboolean
queue_buffer (GstVkTta *self, VkfCut *cut)
{
  GstVkfImageFilter *base = &self->parent;
  const VkfTiling *tiling = &self->meta.scheme.tiling;
  guint part = base->frame.part + self->pending.length;
  gint buffers_per_tile = base->config.n_parts / vkf_tiling_n_tiles (tiling);
  gint index_in_tile = (gint) part % buffers_per_tile;

  *cut = (VkfCut){ (gint) part / buffers_per_tile,
    vkf_variants_nth (tiling->variants, index_in_tile), vkf_image_filter_new_output (base, part) };
  if (!cut->buffer)
    return FALSE;
  g_queue_push_tail (&self->pending, cut->buffer);

  if (index_in_tile == 0) {
    gst_clear_buffer (&self->meta.alpha);
    if (!vkf_tile_splitter_new_alpha (self->splitter, &self->meta.alpha))
      return FALSE;
    cut->alpha = self->meta.alpha;
  }
  self->meta.tile = cut->tile;
  self->meta.variant = cut->first_variant;
  add_metas (self, cut->buffer);
  return TRUE;
}

static gboolean
render (GstVkfImageFilter *base, GstBuffer **output, GError **error)
{
  GstVkTta *self = (GstVkTta *) base;
  guint cuts_per_job, remaining = (guint) base->config.n_parts - base->frame.part;

  if ((!self->splitter && !start_tile_splitter (self, error)) ||
      !vkf_image_filter_open_input (base, error))
    return FALSE;
  if (base->frame.part == 0)
    begin_frame (self);

  /* Submit the next GPU job, which fills up to `cuts_per_job` buffers, before all buffers of the
   * previous job are pushed. Otherwise the GPU would idle while a push blocks downstream. */
  cuts_per_job = vkf_tile_splitter_cuts_per_job (self->splitter);
  while (self->pending.length < MIN (remaining, cuts_per_job)) {
    VkfCut cuts[VKF_MAX_CUTS_PER_JOB];
    guint n_cuts = MIN (cuts_per_job, remaining - self->pending.length);

    for (guint i = 0; i < n_cuts; i++)
      if (!queue_buffer (self, &cuts[i]))
        return FALSE;
    if (!vkf_tile_splitter_cut (self->splitter, &base->frame.view, cuts, n_cuts))
      return FALSE;
  }
  *output = g_queue_pop_head (&self->pending);
  return TRUE;
}

static GstFlowReturn
submit_input_buffer (GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstFlowReturn flow = PARENT_CLASS->submit_input_buffer (base, is_discont, buffer);

  ((GstVkTta *) base)->has_dropped_frame |= flow == GST_BASE_TRANSFORM_FLOW_DROPPED;
  return flow;
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkTta *self = (GstVkTta *) base;
  GstEventType type = GST_EVENT_TYPE (event);
  gboolean handled;

  if (type == GST_EVENT_TAG)
    event = vkf_orientation_withhold (event, &self->orientation);
  handled = !event || PARENT_CLASS->sink_event (base, event);

  if (type == GST_EVENT_STREAM_START)
    g_clear_pointer (&self->orientation, g_free);
  if (type == GST_EVENT_FLUSH_STOP)
    self->meta.first_frame = self->n_frames;
  return handled;
}

static gboolean
stop (GstBaseTransform *base)
{
  GstVkTta *self = (GstVkTta *) base;

  g_clear_pointer (&self->orientation, g_free);
  self->meta.first_frame = self->n_frames;
  return PARENT_CLASS->stop (base);
}

static void
install_properties (GObjectClass *klass)
{
  GType variants_type = g_flags_register_static ("GstVkfVariants", variant_flags);

  gst_type_mark_as_plugin_api (variants_type, 0);
  vkf_element_class_use_properties (klass);

  /**
   * GstVkTta:tile-width:
   *
   * The width of a tile, without padding. 0 means the width of the input after cropping.
   */
  vkf_install_pixels (klass, PROPERTY_ID (size[VKF_X]), "tile-width", "Tile width",
      "Width of a tile without its padding; 0 is the whole region", 0, 0);

  /**
   * GstVkTta:tile-height:
   *
   * The height of a tile, without padding. 0 means the height of the input after cropping.
   */
  vkf_install_pixels (klass, PROPERTY_ID (size[VKF_Y]), "tile-height", "Tile height",
      "Height of a tile without its padding; 0 is the whole region", 0, 0);

  /**
   * GstVkTta:padding:
   *
   * The pixels of context that are added on each side of a tile, and that vkttamerge removes again.
   * Beyond the frame's edge, the frame is reflected.
   */
  vkf_install_pixels (klass, PROPERTY_ID (padding), "padding", "Padding",
      "Pixels of context on each side of a tile, reflected past the frame's edge", 0, 10);

  /**
   * GstVkTta:variants:
   *
   * The orientations in which each tile is sent. They are sent in the order of these flags.
   */
  g_object_class_install_property (klass, PROPERTY_ID (variants),
      g_param_spec_flags ("variants", "Variants",
          "The orientations of each tile, which come in the order of these flags", variants_type,
          VKF_ALL_VARIANTS, VKF_PARAM_FLAGS));

  /**
   * GstVkTta:batch:
   *
   * Whether a tile's variants share one tensor buffer. Video always has one variant per buffer.
   */
  g_object_class_install_property (klass, PROPERTY_ID (batch),
      g_param_spec_boolean ("batch", "Batch",
          "For tensors: put a tile's variants into one buffer instead of one each", TRUE,
          VKF_PARAM_FLAGS));
}

static void
gst_vk_tta_class_init (GstVkTtaClass *klass)
{
  klass->keeps_stream = FALSE;
  klass->max_output_tensors = VKF_MAX_IMAGE_TENSORS;
  klass->max_tensor_channels = 3;
  klass->get_shape = get_shape;
  klass->render = render;
  klass->forget_plan = forget_plan;
  GST_BASE_TRANSFORM_CLASS (klass)->submit_input_buffer = submit_input_buffer;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = sink_event;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = stop;
  vkf_image_filter_class_add_pads (klass);
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan tile splitter",
      VKF_CLASS,
      "Splits frames into padded tiles in up to eight orientations on a GPU, for test-time "
      "augmentation",
      VKF_AUTHOR);
}

static void
gst_vk_tta_init (GstVkTta *self)
{
  static gsize n_instances;

  self->meta.sender = (guint64) g_atomic_pointer_add (&n_instances, 1);
  vkf_image_filter_init_properties (&self->parent, &self->props.filter, sizeof self->props);
  vkf_tile_navigation_restore_at (GST_BASE_TRANSFORM_SRC_PAD (self));
}
