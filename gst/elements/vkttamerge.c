/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vkttamerge: turns vktta's tiles back into frames.
 */
#include "assembly.h"
#include "elements.h"
#include "error.h"
#include "transform.h"

#define GST_CAT_DEFAULT vkf_debug

typedef struct {
  GstVkfTransform parent;

  GQueue held_events; /* those that must follow the caps */
  gboolean has_sent_caps;

  VkfTileMeta meta; /* of the current buffer; between buffers only its numbers are valid */
  GstCaps *source_caps;
  VkfAssemblyPlan plan;
  VkfAssembly *assembly;

  GstBuffer *output; /* the frame that is being built */
  guint64 frame;
  gboolean is_finished; /* that frame has been pushed */
  gboolean has_lost_frame;
} GstVkTtaMerge;

typedef GstVkfTransformClass GstVkTtaMergeClass;

GType gst_vk_tta_merge_get_type (void);
G_DEFINE_TYPE (GstVkTtaMerge, gst_vk_tta_merge, VKF_TYPE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (vkttamerge, "vkttamerge", GST_RANK_NONE, gst_vk_tta_merge_get_type ())

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vk_tta_merge_parent_class)

/* `why` is NULL where the loss is no news. */
static void
abandon_frame (GstVkTtaMerge *self, const gchar *why)
{
  if (!self->output)
    return;
  if (why)
    GST_ELEMENT_WARNING (self, STREAM, DECODE,
        ("Dropped a frame with %d of %d tiles missing or incomplete: %s",
            vkf_assembly_missing_tiles (self->assembly),
            vkf_tiling_n_tiles (&self->plan.scheme.tiling), why),
        (NULL));
  gst_clear_buffer (&self->output);
  vkf_assembly_reset (self->assembly);
  self->has_lost_frame = TRUE;
  self->parent.is_mid_frame = FALSE;
}

static gboolean
inspect (GstVkfTransform *base, GstBuffer *buffer, GError **error)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;

  if (!vkf_tile_meta_read (buffer, &self->meta, error))
    return FALSE;
  if (self->meta.frame != self->frame)
    abandon_frame (self, "the next frame began");

  /* Both were zeroed, padding and all.
   * NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
  if (memcmp (&self->plan.scheme, &self->meta.scheme, sizeof (VkfTileScheme)) != 0 ||
      !self->source_caps || !gst_caps_is_strictly_equal (self->source_caps, self->meta.source_caps))
    base->needs_update = TRUE;
  if (base->needs_update)
    abandon_frame (self, "the caps changed");
  base->is_mid_frame = self->output != NULL;
  return TRUE;
}

static void
amend_settings (GstVkfTransform *base, VkfSettings *settings)
{
  const VkfTileScheme *scheme = &((GstVkTtaMerge *) base)->meta.scheme;
  VkfTensorValues *values = &settings->values;

  if (settings->input_layout == VKF_TENSOR_LAYOUT_AUTO)
    settings->input_layout = scheme->tile_layout;
  if (values->channel_order == VKF_CHANNEL_ORDER_AUTO)
    values->channel_order = scheme->values.channel_order;
  if (values->mean.n == 0)
    values->mean = scheme->values.mean;
  if (values->std.n == 0)
    values->std = scheme->values.std;
  if (!settings->has_quant_scale)
    values->quant_scale = scheme->values.quant_scale;
  if (!settings->has_quant_offset)
    values->quant_offset = scheme->values.quant_offset;
}

/* A buffer's variants, if they fit the caps: one tensor holds one shape. */
static gboolean
find_variants (const GstVkTtaMerge *self, guint *variants, GError **error)
{
  const VkfFrameInfo *in = &self->parent.in;
  const VkfTileScheme *scheme = &self->meta.scheme;
  gint images = in->n_images + in->n_transposed, count, transposed;
  gboolean fits;

  *variants =
      vkf_variants_run (scheme->tiling.variants, self->meta.variant, images / scheme->n_images);
  count = vkf_variants_count (*variants);
  transposed = vkf_variants_count_transposed (*variants);
  if (in->n_transposed)
    fits = in->n_transposed == transposed * scheme->n_images && transposed < count;
  else
    fits = transposed == 0 || transposed == count || in->size[VKF_X] == in->size[VKF_Y];

  return (fits && count * scheme->n_images == images) ||
      vkf_refuse_format (error,
          "Expected a batch of at most %d images in vktta's tensors, but got %d, of which %d in a "
          "second tensor",
          vkf_variants_count (
              vkf_variants_run (scheme->tiling.variants, self->meta.variant, VKF_N_VARIANTS)) *
              scheme->n_images,
          images, in->n_transposed);
}

static gboolean
find_factor (const GstVkTtaMerge *self, gint *factor, GError **error)
{
  const gint *got = self->parent.in.size, *padded = self->meta.scheme.tiling.padded;
  gboolean turned = vkf_variant_is_transposed (self->meta.variant);

  *factor = got[VKF_X] / padded[turned];
  return (got[VKF_X] == padded[turned] * *factor && got[VKF_Y] == padded[!turned] * *factor) ||
      vkf_refuse_format (error, "Expected tiles of %dx%d enlarged by a whole factor, but got %dx%d",
          padded[turned], padded[!turned], got[VKF_X], got[VKF_Y]);
}

/* A video filter may well add alpha that vktta did not send. */
static gboolean
check_channels (const GstVkTtaMerge *self, GError **error)
{
  const VkfFormat *format = &self->parent.in.format;
  gint sent = self->meta.scheme.channels;

  return format->n_components == sent ||
      (sent == 3 && vkf_format_has_alpha (format) && !vkf_format_is_tensor (format)) ||
      vkf_refuse_format (error, "Expected tiles of %d channels as vktta sent, but got %d channels",
          sent, format->n_components);
}

static gboolean
find_origin (GstVkfTransform *base, GError **error)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;
  const VkfTileScheme *scheme = &self->meta.scheme;

  if (!check_channels (self, error) || !find_factor (self, &self->plan.factor, error) ||
      !vkf_frame_info_from_structure (&base->origin,
          gst_caps_get_structure (self->meta.source_caps, 0), scheme->source_layout, error))
    return FALSE;

  base->origin.n_images = scheme->n_images;
  base->origin.rate = scheme->rate;
  gst_caps_replace (&base->origin_caps, self->meta.source_caps);
  gst_caps_replace (&self->source_caps, self->meta.source_caps);
  memcpy (&self->plan.scheme, scheme, sizeof *scheme);
  return TRUE;
}

static gboolean
get_shape (GstVkfTransform *base, const VkfFormat *format, const GstStructure *allowed,
    VkfShape *shape, GError **error)
{
  const VkfAssemblyPlan *plan = &((GstVkTtaMerge *) base)->plan;
  gint *size = shape->picture.size;

  if (shape->n_images > 1 && !vkf_format_is_tensor (format))
    return vkf_refuse_caps (
        error, "A batch of %d images can be merged only into a tensor", shape->n_images);
  for (gint d = VKF_X; d <= VKF_Y; d++)
    size[d] = plan->scheme.tiling.region_size[d] * plan->factor;
  return vkf_check_size (size[VKF_X], size[VKF_Y], error);
}

static gboolean
place (GstVkfTransform *base)
{
  const VkfTileScheme *scheme = &((GstVkTtaMerge *) base)->plan.scheme;

  base->geometry.dst = vkf_frame_info_rect (&base->out);
  memcpy (base->geometry.src.origin, scheme->region_origin, sizeof scheme->region_origin);
  memcpy (base->geometry.src.size, scheme->tiling.region_size, sizeof scheme->tiling.region_size);
  return FALSE;
}

static gboolean
plan (GstVkfTransform *base, GError **error)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;

  self->plan.tiles = base->in;
  self->plan.source = base->origin;
  self->plan.out = base->out;
  if (!vkf_tensor_values_apply (&self->plan.scheme.values, &self->plan.source, 0, error))
    return FALSE;
  self->assembly = vkf_assembly_new (base->client, &self->plan);
  return TRUE;
}

static void
unplan (GstVkfTransform *base)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;

  abandon_frame (self, "the caps changed");
  g_clear_pointer (&self->assembly, vkf_assembly_free);
}

static gboolean
open_piece (GstVkTtaMerge *self, VkfTilePiece *piece, GError **error)
{
  GstVkfTransform *base = &self->parent;
  guint n_threads = base->settings.n_threads;
  VkfFrameInfo info;

  if (!vkf_reader_open (base->reader, base->frame.buffer, &base->in, &base->frame.layout, n_threads,
          &piece->first, error))
    return FALSE;

  if (base->in.n_transposed) {
    VkfLayout layout;

    vkf_frame_info_get_transposed (&base->in, &info);
    layout = vkf_layout_moved (&info.layout, (gssize) vkf_frame_info_bytes (&base->in));
    if (!vkf_reader_open (
            base->reader, base->frame.buffer, &info, &layout, n_threads, &piece->transposed, error))
      return FALSE;
  }

  if (vkf_assembly_variants_of (self->assembly, piece->tile) ||
      !vkf_assembly_get_alpha_info (self->assembly, &info))
    return TRUE;
  if (!self->meta.alpha)
    return vkf_refuse_format (error, "Expected alpha in " VKF_TILE_META ", but it came without");
  return vkf_reader_open (
      base->reader, self->meta.alpha, &info, &info.layout, n_threads, &piece->alpha, error);
}

static gboolean
add_piece (GstVkTtaMerge *self, guint variants, GError **error)
{
  VkfTilePiece piece = { self->meta.tile, variants };
  gboolean added = open_piece (self, &piece, error) &&
      vkf_assembly_add (
          self->assembly, &piece, vkf_transform_storage (&self->parent, self->output, 0), error);

  vkf_input_clear (&piece.first);
  vkf_input_clear (&piece.transposed);
  vkf_input_clear (&piece.alpha);
  return added;
}

static GstBuffer *
finish_frame (GstVkTtaMerge *self)
{
  GstVkfTransform *base = &self->parent;
  const gint *frame_size = self->plan.scheme.frame_size;
  const VkfMetaMapping mapping = { base->geometry, { frame_size[VKF_X], frame_size[VKF_Y] },
    { base->out.size[VKF_X], base->out.size[VKF_Y] },
    vkf_format_is_equal (&base->origin.format, &base->out.format) };
  GstBuffer *output = g_steal_pointer (&self->output);

  gst_buffer_copy_into (
      output, self->meta.source, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize) -1);
  vkf_metas_map (output, self->meta.source, &mapping, FALSE);
  if (self->has_lost_frame)
    GST_BUFFER_FLAG_SET (output, GST_BUFFER_FLAG_DISCONT);
  self->has_lost_frame = FALSE;
  self->is_finished = TRUE;
  vkf_assembly_reset (self->assembly);
  return output;
}

static void
release_events (GstVkTtaMerge *self)
{
  GstEvent *event;

  while ((event = g_queue_pop_head (&self->held_events)))
    PARENT_CLASS->sink_event (GST_BASE_TRANSFORM (self), event);
}

static gboolean
process (GstVkfTransform *base, guint index, GstBuffer **output, GError **error)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;
  guint variants;
  gint factor;

  self->has_sent_caps = TRUE;
  release_events (self);

  /* The caps were checked with another buffer's variant. */
  if (!find_factor (self, &factor, error) || !find_variants (self, &variants, error))
    return FALSE;
  if ((self->is_finished && self->meta.frame == self->frame) ||
      (vkf_assembly_variants_of (self->assembly, self->meta.tile) & variants)) {
    GST_DEBUG_OBJECT (self, "ignoring a repeat of tile %d", self->meta.tile);
    return TRUE;
  }

  self->frame = self->meta.frame;
  self->is_finished = FALSE;
  if (!self->output && !(self->output = vkf_transform_new_output (base)))
    return FALSE;
  if (!add_piece (self, variants, error)) {
    abandon_frame (self, NULL);
    return FALSE;
  }
  if (vkf_assembly_missing_tiles (self->assembly) == 0)
    *output = finish_frame (self);
  return TRUE;
}

/* As a pad does, a flush forgets the segment but not the other sticky events. */
static void
flush_events (GstVkTtaMerge *self)
{
  for (guint n = self->held_events.length; n > 0; n--) {
    GstEvent *event = g_queue_pop_head (&self->held_events);

    if (GST_EVENT_IS_STICKY (event) && GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT)
      g_queue_push_tail (&self->held_events, event);
    else
      gst_event_unref (event);
  }
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
      break;
    case GST_EVENT_FLUSH_STOP:
      abandon_frame (self, NULL);
      flush_events (self);
      self->is_finished = FALSE;
      break;
    case GST_EVENT_EOS:
    case GST_EVENT_SEGMENT_DONE:
      abandon_frame (self, "the stream ended");
      release_events (self);
      break;
    default:
      if (!GST_EVENT_IS_SERIALIZED (event) || self->has_sent_caps)
        break;
      /* Without caps a gap means nothing, and gaps might come for ever. */
      if (GST_EVENT_TYPE (event) == GST_EVENT_GAP)
        gst_event_unref (event);
      else
        g_queue_push_tail (&self->held_events, event);
      return TRUE;
  }
  return PARENT_CLASS->sink_event (base, event);
}

static gboolean
stop (GstBaseTransform *base)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;

  abandon_frame (self, NULL);
  g_queue_clear_full (&self->held_events, (GDestroyNotify) gst_mini_object_unref);
  gst_clear_caps (&self->source_caps);
  self->has_sent_caps = self->has_lost_frame = self->is_finished = FALSE;
  return PARENT_CLASS->stop (base);
}

static void
gst_vk_tta_merge_class_init (GstVkTtaMergeClass *klass)
{
  vkf_transform_class_setup (klass, VKF_MAX_TENSORS, 1);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan tile merger",
      "Filter/Converter/Video/Hardware",
      "Undoes vktta's orientations, averages them and stitches the tiles on a GPU", VKF_AUTHOR);

  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = sink_event;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = stop;
  klass->is_inverse = TRUE;
  klass->inspect = inspect;
  klass->amend_settings = amend_settings;
  klass->find_origin = find_origin;
  klass->get_shape = get_shape;
  klass->place = place;
  klass->plan = plan;
  klass->unplan = unplan;
  klass->process = process;
}

static void
gst_vk_tta_merge_init (GstVkTtaMerge *self)
{
  /* Dropping one late tile would waste all the others. */
  gst_base_transform_set_qos_enabled (GST_BASE_TRANSFORM (self), FALSE);
}
