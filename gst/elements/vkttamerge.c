/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The vkttamerge element, which merges vktta's tiles back into frames. A frame is open from the
 * arrival of its first tile until it is pushed or dropped, and several frames can be open at once.
 */

/**
 * SECTION:element-vkttamerge
 * @title: vkttamerge
 * @see_also: vktta
 *
 * Undoes the rotations and flips of vktta's tiles, averages the results, and stitches the frame on
 * a GPU. A model in between may enlarge the tiles by an integer factor, and may reorder them. The
 * output caps depend on the tiles' `GstVkfTileMeta`, so they are set with the first buffer.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 videotestsrc ! vktta tile-width=108 tile-height=108 ! \
 *     vkscale ! video/x-raw,width=256,height=256 ! vkttamerge ! autovideosink
 * ]|
 *
 * Here vkscale stands in for a model that doubles the size.
 */

#include "elements.h"
#include "elements/ttamerge/reorder.h"
#include "elements/ttamerge/state.h"
#include "format/field.h"
#include "memory/allocator.h"
#include "meta/orientation-tag.h"
#include "meta/tile-navigation.h"
#include "meta/transform.h"

#define GST_CAT_DEFAULT vkf_debug

/* An open frame. The struct owns everything that it points to. */
typedef struct {
  VkfMergeState *state;
  GstBuffer *buffer; /* the output; gets its timestamps, flags and metas when the frame is opened */
  VkfFrameAccumulator *accumulator;
  VkfGeometry geometry; /* from vktta's input to the output, for navigation events */
  gchar *orientation; /* the image-orientation tag, or NULL */
} VkfMergeFrame;

typedef struct {
  GstVkfElement parent;
  VkfElementProperties props;

  VkfReorder *reorder; /* holds the VkfMergeFrames */
  gboolean has_lost_frame; /* the next output is flagged DISCONT */
  GQueue held_events; /* serialized events that wait until the src pad has caps */
  gchar *orientation; /* the image-orientation tag of the last output frame */

  VkfMergeState *state; /* the negotiated state for the next frame that is opened */
  gint n_reconfigures; /* the count of RECONFIGURE events when `state` was negotiated */
} GstVkTtaMerge;

typedef GstVkfElementClass GstVkTtaMergeClass;

GType gst_vk_tta_merge_get_type (void);
G_DEFINE_TYPE (GstVkTtaMerge, gst_vk_tta_merge, GST_TYPE_VKF_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE (vkttamerge, "vkttamerge", GST_RANK_NONE, gst_vk_tta_merge_get_type ())

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_vk_tta_merge_parent_class)

/* ---- Negotiation ---- */

static GstCaps *
transform_caps (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  return vkf_element_transform_caps (
      GST_VKF_ELEMENT (base), direction, caps, filter, (VkfCapsTransform){ 0 });
}

static gboolean
forward_event (GstVkTtaMerge *self, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG)
    event = vkf_orientation_restore (event, self->orientation);
  return PARENT_CLASS->sink_event (GST_BASE_TRANSFORM (self), event);
}

static void
push_held_events (GstVkTtaMerge *self)
{
  GstEvent *event;

  while ((event = g_queue_pop_head (&self->held_events)))
    forward_event (self, event);
}

static gboolean
has_caps (GstVkTtaMerge *self, GstCaps *caps)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (GST_BASE_TRANSFORM_SRC_PAD (self));

  return current && gst_caps_is_equal (current, caps);
}

/* Returns FALSE only while flushing. If downstream refuses the caps, the next buffer push fails. */
static gboolean
set_caps (GstVkTtaMerge *self, GstCaps *caps)
{
  if (has_caps (self, caps))
    return TRUE;
  GST_INFO_OBJECT (self, "%" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, self->parent.in_caps, caps);
  return gst_pad_push_event (GST_BASE_TRANSFORM_SRC_PAD (self), gst_event_new_caps (caps));
}

static gboolean
negotiate (GstVkTtaMerge *self, const VkfTileMeta *meta, GError **error)
{
  GstVkfElement *base = &self->parent;
  gint n_reconfigures = g_atomic_int_get (&base->n_reconfigures);

  if (!vkf_property_store_take (base->store, 0, 0) && self->state &&
      n_reconfigures == self->n_reconfigures &&
      vkf_merge_state_matches (self->state, base->in_caps, meta))
    return TRUE;

  g_clear_pointer (&self->state, vkf_merge_state_unref);
  self->state = vkf_merge_state_new (base, &self->props, meta, error);
  self->n_reconfigures = n_reconfigures;
  return self->state != NULL;
}

/* Sets a new frame's `caps` on the src pad, unless earlier frames are still to be pushed. If the
 * pad then has `caps`, also updates the allocation query's result. Returns FALSE if flushing. */
static gboolean
query_allocation (GstVkTtaMerge *self, GstCaps *caps)
{
  if (vkf_reorder_count (self->reorder) == 1 && !set_caps (self, caps))
    return FALSE;
  return !has_caps (self, caps) || vkf_element_query_allocation (&self->parent);
}

/* ---- Input ---- */

static void
free_frame (VkfMergeFrame *frame)
{
  vkf_frame_accumulator_free (frame->accumulator);
  vkf_merge_state_unref (frame->state);
  gst_clear_buffer (&frame->buffer);
  g_free (frame->orientation);
  g_free (frame);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfMergeFrame, free_frame)

static void
copy_frame_metadata (VkfMergeFrame *frame, const VkfTileMeta *meta)
{
  const VkfMergeConfig *config = &frame->state->config;
  const gint *region_size = config->scheme.tiling.region_size;
  const VkfMetaMapping mapping = {
    .geometry = { { { meta->region_origin[VKF_X], meta->region_origin[VKF_Y] },
                      { region_size[VKF_X], region_size[VKF_Y] } },
        vkf_frame_info_rect (&config->out) },
    .in_size = { meta->frame_size[VKF_X], meta->frame_size[VKF_Y] },
    .out_size = { config->out.size[VKF_X], config->out.size[VKF_Y] },
    .n_images = config->out.n_images,
    .keeps_format = vkf_format_is_equal (&config->source.format, &config->out.format),
    .keeps_color_space =
        vkf_metas_keep_color_space (&config->source.color_space, &config->tiles.color_space) &&
        vkf_metas_keep_color_space (&config->tiles.color_space, &config->out.color_space),
  };

  frame->geometry = mapping.geometry;
  frame->orientation = g_strdup (meta->orientation);
  gst_buffer_copy_into (frame->buffer, meta->source,
      GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize) -1);
  vkf_buffer_adapt_field_flags (
      frame->buffer, &config->source, &config->out, frame->state->swaps_fields);
  vkf_metas_map (frame->buffer, meta->source, &mapping);
}

static VkfMergeFrame *
open_frame (GstVkTtaMerge *self, const VkfTileMeta *meta, GError **error)
{
  VkfMergeFrame *frame;
  GstBuffer *buffer;

  if (!negotiate (self, meta, error) || !query_allocation (self, self->state->out_caps) ||
      !(buffer = vkf_element_acquire_output (&self->parent)))
    return NULL;
  frame = g_new (VkfMergeFrame, 1);
  *frame = (VkfMergeFrame){ g_rc_box_acquire (self->state), buffer,
    vkf_frame_accumulator_new (self->state->merger, vkf_buffer_get_mirrored (buffer, 0)) };
  copy_frame_metadata (frame, meta);
  return frame;
}

static void
warn_of_incomplete (GstVkTtaMerge *self, const VkfMergeFrame *frame, const gchar *reason)
{
  GST_ELEMENT_WARNING (self, STREAM, DECODE,
      ("Dropped a frame with %d of %d tiles missing or incomplete: %s",
          vkf_frame_accumulator_missing_tiles (frame->accumulator),
          vkf_tiling_n_tiles (&frame->state->config.scheme.tiling), reason),
      (NULL));
  self->has_lost_frame = TRUE;
}

/* Returns FALSE without setting `error` if flushing, or if a GPU error was already posted. */
static gboolean
add_tile (GstVkTtaMerge *self, GstBuffer *buffer, const VkfTileMeta *meta, GError **error)
{
  gboolean is_discont = GST_BUFFER_IS_DISCONT (buffer);
  const VkfTileArrival arrival = { meta->sender, meta->first_frame, meta->frame, is_discont,
    .follows_loss = is_discont && !GST_BUFFER_IS_DISCONT (meta->source) };
  VkfReorderEntry *entry = vkf_reorder_add_tile (self->reorder, &arrival);
  g_autoptr (VkfMergeFrame) frame = NULL;
  guint variants;

  if (!entry || entry->is_complete) {
    GST_DEBUG_OBJECT (self, "ignoring tile %d of a finished frame", meta->tile);
    return TRUE;
  }

  frame = g_steal_pointer (&entry->frame);
  if (frame && !vkf_merge_state_matches (frame->state, self->parent.in_caps, meta)) {
    warn_of_incomplete (self, frame, "the caps changed");
    g_clear_pointer (&frame, free_frame);
  }
  if (!frame)
    frame = open_frame (self, meta, error);
  if (!frame || !vkf_merge_config_find_variants (&frame->state->config, meta, &variants, error) ||
      !vkf_frame_accumulator_add (frame->accumulator, buffer, meta, variants, self->parent.reader,
          self->props.n_threads, error))
    return FALSE;

  entry->frame = g_steal_pointer (&frame);
  if (vkf_frame_accumulator_missing_tiles (((VkfMergeFrame *) entry->frame)->accumulator) == 0)
    vkf_reorder_complete (self->reorder, entry);
  return TRUE;
}

/* Does not chain up: GstBaseTransform would negotiate without the tile meta, and drop single tiles
 * for QoS. */
static GstFlowReturn
submit_input_buffer (GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow;
  VkfTileMeta meta;

  /* vkf_element_begin_input () turns an empty GAP buffer into a gap event, for which sink_event ()
   * may push frames. vkf_element_take_flow () returns the failure of such a push. */
  if (!vkf_element_begin_input (&self->parent, buffer, &flow))
    return flow == GST_FLOW_OK ? vkf_element_take_flow (&self->parent) : flow;
  if (!vkf_tile_meta_read (buffer, &meta, &error) || !add_tile (self, buffer, &meta, &error)) {
    self->has_lost_frame = TRUE;
    flow = vkf_element_fail_unless_flushing (&self->parent, error);
  }
  gst_buffer_unref (buffer);
  return flow == GST_FLOW_OK ? vkf_element_take_flow (&self->parent) : flow;
}

/* ---- Output ---- */

/* Pushes the caps and events that must precede `frame`, and moves its buffer to `output`. */
static GstFlowReturn
finish_frame (GstVkTtaMerge *self, VkfMergeFrame *frame, GstBuffer **output)
{
  if (!set_caps (self, frame->state->out_caps) || !vkf_element_query_allocation (&self->parent))
    return GST_FLOW_FLUSHING;
  if (!vkf_element_hand_over (&self->parent, &frame->buffer, &frame->state->config.out))
    return vkf_element_fail (&self->parent, NULL);
  g_free (self->orientation);
  self->orientation = g_steal_pointer (&frame->orientation);
  push_held_events (self);
  vkf_orientation_announce (GST_BASE_TRANSFORM_SRC_PAD (self), self->orientation);
  vkf_element_set_navigation (&self->parent, &frame->geometry);

  *output = g_steal_pointer (&frame->buffer);
  if (self->has_lost_frame)
    GST_BUFFER_FLAG_SET (*output, GST_BUFFER_FLAG_DISCONT);
  self->has_lost_frame = self->parent.has_posted_error = FALSE;
  return GST_FLOW_OK;
}

/* Sets `output` to the next complete frame in order (transfer full), or to NULL if none is ready.
 * `reason` is for the warning about any incomplete frames that are dropped on the way. */
static GstFlowReturn
next_output (GstVkTtaMerge *self, const gchar *reason, GstBuffer **output)
{
  VkfReorderEntry entry;

  *output = NULL;
  while (vkf_reorder_pop (self->reorder, &entry)) {
    g_autoptr (VkfMergeFrame) frame = entry.frame;

    if (entry.n_missing > 0) {
      GST_ELEMENT_WARNING (self, STREAM, DECODE,
          ("Lost %" G_GUINT64_FORMAT " frame%s of which no tile came", entry.n_missing,
              entry.n_missing > 1 ? "s" : ""),
          (NULL));
      self->has_lost_frame = TRUE;
    }
    if (entry.is_complete)
      return finish_frame (self, frame, output);
    if (frame && !entry.is_duplicate)
      warn_of_incomplete (self, frame, reason);
  }
  return GST_FLOW_OK;
}

static GstFlowReturn
generate_output (GstBaseTransform *base, GstBuffer **output)
{
  return next_output ((GstVkTtaMerge *) base, "later frames came", output);
}

/* ---- Events and state changes ---- */

/* Drops the incomplete frames that block complete frames, or with `all` every incomplete frame, and
 * pushes the complete frames. An event handler cannot return a GstFlowReturn, so a failure is
 * deferred to the next input buffer. */
static void
stop_waiting (GstVkTtaMerge *self, gboolean all, const gchar *reason)
{
  GstFlowReturn flow;
  GstBuffer *output;
  VkfReorderEntry entry;

  vkf_reorder_stop_waiting (self->reorder, all);
  do {
    flow = next_output (self, reason, &output);
    if (output)
      flow = gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self), output);
  } while (output && flow == GST_FLOW_OK);
  if (flow == GST_FLOW_OK)
    return;

  vkf_element_defer_flow (&self->parent, flow);
  self->has_lost_frame = TRUE;
  /* Drop the frames that were not pushed: they would be out of order after the caller's event. */
  while (vkf_reorder_pop (self->reorder, &entry))
    g_clear_pointer (&entry.frame, free_frame);
}

/* Drops the open frames and held events. Like a GstPad, keeps sticky events except the segment. */
static void
flush (GstVkTtaMerge *self)
{
  self->has_lost_frame |= vkf_reorder_flush (self->reorder);
  for (guint n = self->held_events.length; n > 0; n--) {
    GstEvent *event = g_queue_pop_head (&self->held_events);

    if (GST_EVENT_IS_STICKY (event) && GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT)
      g_queue_push_tail (&self->held_events, event);
    else
      gst_event_unref (event);
  }
}

/* Returns FALSE for a repeated segment, which a funnel sends whenever it switches sink pads. */
static gboolean
changes_segment (GstVkTtaMerge *self, GstEvent *event)
{
  GstSegment segment;

  gst_event_copy_segment (event, &segment);
  segment.position = self->parent.parent.segment.position;
  return !gst_segment_is_equal (&segment, &self->parent.parent.segment);
}

/* Sets provisional caps if there are none, because a sink needs caps to preroll on a gap event. */
static gboolean
ensure_src_caps (GstVkTtaMerge *self)
{
  g_autoptr (GstCaps) guess = NULL;

  if (gst_pad_has_current_caps (GST_BASE_TRANSFORM_SRC_PAD (self)))
    return TRUE;
  guess = self->parent.in_caps ? vkf_merge_guess_caps (&self->parent) : NULL;
  return guess && set_caps (self, guess);
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;
  g_autoptr (GstEvent) owned = event;
  GstCaps *caps;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      gst_event_parse_caps (event, &caps);
      vkf_element_set_input_caps (&self->parent, caps);
      return TRUE;
    case GST_EVENT_STREAM_START:
      g_clear_pointer (&self->orientation, g_free);
      break;
    case GST_EVENT_FLUSH_STOP:
      flush (self);
      break;
    case GST_EVENT_EOS:
    case GST_EVENT_SEGMENT_DONE:
      stop_waiting (self, TRUE, "the stream ended");
      push_held_events (self);
      break;
    case GST_EVENT_GAP:
      stop_waiting (self, FALSE, "a gap came");
      if (!ensure_src_caps (self))
        return TRUE;
      push_held_events (self);
      break;
    default:
      if (!GST_EVENT_IS_SERIALIZED (event))
        break;
      if (!gst_pad_has_current_caps (base->srcpad)) {
        g_queue_push_tail (&self->held_events, g_steal_pointer (&owned));
        return TRUE;
      }
      push_held_events (self);
      if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT && changes_segment (self, event))
        stop_waiting (self, FALSE, "a new segment began");
  }
  return forward_event (self, g_steal_pointer (&owned));
}

static gboolean
start (GstBaseTransform *base)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;

  if (!PARENT_CLASS->start (base))
    return FALSE;
  self->reorder = vkf_reorder_new ((GDestroyNotify) free_frame);
  self->has_lost_frame = FALSE;
  return TRUE;
}

static gboolean
stop (GstBaseTransform *base)
{
  GstVkTtaMerge *self = (GstVkTtaMerge *) base;

  g_clear_pointer (&self->reorder, vkf_reorder_free);
  g_clear_pointer (&self->state, vkf_merge_state_unref);
  g_clear_pointer (&self->orientation, g_free);
  g_queue_clear_full (&self->held_events, (GDestroyNotify) gst_mini_object_unref);
  return PARENT_CLASS->stop (base);
}

static void
gst_vk_tta_merge_class_init (GstVkTtaMergeClass *klass)
{
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);

  vkf_element_class_add_pad (GST_ELEMENT_CLASS (klass), GST_PAD_SINK, VKF_MAX_IMAGE_TENSORS, FALSE);
  vkf_element_class_add_pad (GST_ELEMENT_CLASS (klass), GST_PAD_SRC, 1, FALSE);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan tile merger", VKF_CLASS,
      "Undoes vktta's orientations, averages them and stitches the tiles on a GPU", VKF_AUTHOR);

  base_class->transform_caps = transform_caps;
  base_class->submit_input_buffer = submit_input_buffer;
  base_class->generate_output = generate_output;
  base_class->sink_event = sink_event;
  base_class->start = start;
  base_class->stop = stop;
}

static void
gst_vk_tta_merge_init (GstVkTtaMerge *self)
{
  self->parent.store = vkf_property_store_new (&self->props, sizeof self->props);
  vkf_tile_navigation_save_at (GST_BASE_TRANSFORM_SINK_PAD (self));
}
