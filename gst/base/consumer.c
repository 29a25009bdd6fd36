/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Walks from a pad through the pipeline, and inspects the elements on the way. The consumer is the
 * first downstream element that outputs no raw video: an encoder, a muxer or a sink.
 */
#include "consumer.h"

#include "caps/fixate-field.h"
#include "element.h"
#include "format/video-formats.h"

/* ---- The walk ---- */

/* The walk calls this for each pad through which it enters an element or a bin. `state` has the
 * value that the previous element on this branch left in it. Returning FALSE ends the branch. */
typedef gboolean (*VisitFunc) (GstPad *pad, GstElement *element, guint *state, gpointer data);

typedef struct {
  VisitFunc visit;
  gpointer data;
  GHashTable *seen_pads; /* a pipeline may join its branches again, or have a loop */
  guint state;
} Walk;

/* This GstPadForwardFunction returns FALSE, so that gst_pad_forward () visits every branch. */
static gboolean
follow_link (GstPad *pad, gpointer data)
{
  Walk branch = *(Walk *) data;
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);
  /* The inner pad of a ghost pad has no parent element. */
  g_autoptr (GstElement) element = peer ? gst_pad_get_parent_element (peer) : NULL;

  if (peer && g_hash_table_add (branch.seen_pads, gst_object_ref (peer)) &&
      (!element || vkf_pad_passes_frames (peer) ||
          branch.visit (peer, element, &branch.state, branch.data)))
    gst_pad_forward (peer, follow_link, &branch);
  return FALSE;
}

static void
walk_from (GstPad *pad, VisitFunc visit, gpointer data)
{
  g_autoptr (GHashTable) seen_pads = g_hash_table_new_full (NULL, NULL, gst_object_unref, NULL);

  follow_link (pad, &(Walk){ visit, data, seen_pads });
}

static gboolean
is_our_pad (GstPad *pad)
{
  return vkf_pad_get_system_template_caps (pad) != NULL;
}

/* ---- The consumer ---- */

/* What is known about the elements on a branch, up to and including the consumer */
typedef enum {
  REFUSES_DEEP_FORMATS = 1 << 0, /* formats of more than 8 bits */
  REFUSES_RGB = 1 << 1,
  REFUSES_420 = 1 << 2,
  REFUSES_ALPHA = 1 << 3,
  REFUSES_ALL_FORMATS = REFUSES_DEEP_FORMATS | REFUSES_RGB | REFUSES_420 | REFUSES_ALPHA,
  ASKS_FOR_HDR = 1 << 4,
  CAN_RESIZE = 1 << 5
} BranchFlag;

typedef struct {
  gboolean has_consumer;
  VkfPreferences shared; /* the preferences that all consumers found so far have in common */
} Consumers;

static gboolean
has_media_type (GstCaps *caps, const gchar *prefix)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    if (g_str_has_prefix (gst_structure_get_name (gst_caps_get_structure (caps, i)), prefix))
      return TRUE;
  return FALSE;
}

/* Returns the REFUSES_* flags that do not apply to an element which accepts `format`. */
static guint
classify_format (const VkfFormat *format)
{
  return (format->depth > 8 ? REFUSES_DEEP_FORMATS : 0) |
      (format->family == VKF_FAMILY_RGB ? REFUSES_RGB : 0) |
      (vkf_format_is_420 (format) ? REFUSES_420 : 0) |
      (vkf_format_has_alpha (format) ? REFUSES_ALPHA : 0);
}

/* Returns REFUSES_* flags. Caps without a format, or with DMA_DRM, count as refusing nothing. */
static guint
find_refused_formats (GstCaps *caps)
{
  guint refused = has_media_type (caps, "video/x-raw") ? REFUSES_ALL_FORMATS : 0;

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *structure = gst_caps_get_structure (caps, i);
    const GValue *names = gst_structure_get_value (structure, "format"), *name;

    if (!gst_structure_has_name (structure, "video/x-raw"))
      continue;
    if (!names)
      return 0;
    for (guint n = 0; (name = vkf_nth_alternative (names, n)); n++) {
      const gchar *text = G_VALUE_HOLDS_STRING (name) ? g_value_get_string (name) : NULL;
      const VkfFormat *format = vkf_video_format_find (text);

      if (format)
        refused &= ~classify_format (format);
      else if (g_strcmp0 (text, "DMA_DRM") == 0)
        return 0;
    }
  }
  return refused;
}

static gboolean
asks_for_hdr (GstCaps *caps)
{
  const gchar *tag = gst_caps_get_size (caps) > 0
      ? gst_structure_get_string (gst_caps_get_structure (caps, 0), "colorimetry")
      : NULL;
  GstVideoColorimetry colorimetry;

  return tag && gst_video_colorimetry_from_string (&colorimetry, tag) &&
      vkf_transfer_is_hdr (colorimetry.transfer);
}

/* Detects scalers, videocrop and videobox by calling their transform_caps () with a fixed size. */
static gboolean
can_resize (GstElement *element, GstCaps *accepted)
{
  const gint probe_size = 1024;
  g_autoptr (GstCaps) input = NULL, output = NULL;
  gint width = 0, height = 0;

  if (!GST_IS_BASE_TRANSFORM (element) || gst_caps_get_size (accepted) == 0)
    return FALSE;
  input = gst_caps_copy_nth (accepted, 0);
  gst_caps_set_simple (
      input, "width", G_TYPE_INT, probe_size, "height", G_TYPE_INT, probe_size, NULL);
  output = GST_BASE_TRANSFORM_GET_CLASS (element)->transform_caps (
      GST_BASE_TRANSFORM (element), GST_PAD_SINK, input, NULL);

  for (guint i = 0; output && i < gst_caps_get_size (output); i++)
    if (!gst_structure_get (gst_caps_get_structure (output, i), "width", G_TYPE_INT, &width,
            "height", G_TYPE_INT, &height, NULL) ||
        width != probe_size || height != probe_size)
      return TRUE;
  return FALSE;
}

/* Returns the caps of all src pad templates together, which are empty for a sink. */
static GstCaps *
get_output_caps (GstElement *element)
{
  GstCaps *caps = gst_caps_new_empty ();

  for (const GList *item = gst_element_get_pad_template_list (element); item; item = item->next)
    if (GST_PAD_TEMPLATE_DIRECTION (item->data) == GST_PAD_SRC)
      gst_caps_append (caps, gst_pad_template_get_caps (item->data));
  return caps;
}

/* A mixer has request sink pads. Selectors and multiqueue have them too, but with ANY caps. */
static gboolean
is_mixer (GstElement *element)
{
  for (const GList *item = gst_element_get_pad_template_list (element); item; item = item->next)
    if (GST_PAD_TEMPLATE_DIRECTION (item->data) == GST_PAD_SINK &&
        GST_PAD_TEMPLATE_PRESENCE (item->data) == GST_PAD_REQUEST &&
        !gst_caps_is_any (GST_PAD_TEMPLATE_CAPS (item->data)))
      return TRUE;
  return FALSE;
}

/* `output` is the consumer's src template caps, and `refused` its own REFUSES_* flags. `branch` has
 * the BranchFlags of the whole branch, including the consumer. */
static VkfPreferences
get_preferences (GstElement *consumer, GstCaps *output, guint refused, guint branch)
{
  const gchar *klass = gst_element_get_metadata (consumer, GST_ELEMENT_METADATA_KLASS);
  VkfPreferences preferences = branch & REFUSES_ALPHA ? VKF_PREFER_NO_ALPHA : 0;
  gboolean is_encoder = klass && strstr (klass, "Encoder");

  if (branch & REFUSES_DEEP_FORMATS)
    preferences |= VKF_PREFER_8_BITS | (refused & REFUSES_DEEP_FORMATS ? VKF_PREFER_SDR : 0);
  if (has_media_type (output, "image/"))
    preferences |=
        VKF_PREFER_PICTURE_FILE | VKF_PREFER_SQUARE_PIXELS | VKF_PREFER_SDR | VKF_PREFER_8_BITS;
  if (has_media_type (output, "image/jpeg"))
    preferences |= VKF_PREFER_FULL_RANGE_BT601;
  if (has_media_type (output, "image/webp"))
    preferences |= VKF_PREFER_LIMITED_RANGE_BT601;
  if (is_encoder && has_media_type (output, "video/") && (branch & REFUSES_RGB) &&
      !(branch & REFUSES_420))
    preferences |= VKF_PREFER_420;
  if ((has_media_type (output, "video/x-h264") || has_media_type (output, "video/x-h265")) &&
      !(branch & CAN_RESIZE))
    preferences |= VKF_PREFER_EVEN_SIZE;

  /* If a caps filter demands HDR, do not prefer SDR: a converter would just relabel it as HDR. */
  if (branch & ASKS_FOR_HDR)
    preferences &= ~(guint) (VKF_PREFER_PICTURE_FILE | VKF_PREFER_SDR | VKF_PREFER_8_BITS);
  return preferences;
}

static gboolean
end_branch (Consumers *consumers, VkfPreferences preferences)
{
  consumers->shared = consumers->has_consumer ? consumers->shared & preferences : preferences;
  consumers->has_consumer = TRUE;
  return FALSE;
}

static gboolean
visit_consumer (GstPad *pad, GstElement *element, guint *branch, gpointer consumers)
{
  g_autoptr (GstCaps) output = NULL, accepted = NULL;
  gboolean outputs_raw_video;
  guint refused;

  if (is_our_pad (pad))
    return end_branch (consumers, 0);
  if (GST_IS_GHOST_PAD (pad))
    return TRUE;
  output = get_output_caps (element);
  outputs_raw_video = gst_caps_is_any (output) || has_media_type (output, "video/x-raw");
  if (outputs_raw_video && is_mixer (element))
    return end_branch (consumers, 0);

  accepted = gst_pad_query_caps (pad, NULL);
  refused = find_refused_formats (accepted);
  *branch |= refused | (asks_for_hdr (accepted) ? ASKS_FOR_HDR : 0);
  if (!outputs_raw_video)
    return end_branch (consumers, get_preferences (element, output, refused, *branch));
  *branch |= can_resize (element, accepted) ? CAN_RESIZE : 0;
  return TRUE;
}

VkfPreferences
vkf_pad_get_consumer_preferences (GstPad *src)
{
  Consumers consumers = { 0 };

  walk_from (src, visit_consumer, &consumers);
  return consumers.shared;
}

/* ---- Memory ---- */

typedef struct {
  const VkfInteropBackend *backend;
  gboolean all_use_it;
} MemorySearch;

/* gldownload and cudadownload list GPU memory first, but would only copy it to system memory. */
static gboolean
is_downloader_input (GstPad *pad, GstElement *element)
{
  GstElementFactory *factory = gst_element_get_factory (element);

  return GST_PAD_IS_SINK (pad) && factory &&
      g_str_has_suffix (GST_OBJECT_NAME (factory), "download");
}

/* Filters such as videocrop accept any memory in a caps query, but fail when they process GPU
 * memory, so only the pad template counts. Between two of this plugin's elements, system-memory
 * caps are better: those buffers already stay on the GPU. */
static gboolean
visit_memory_user (GstPad *pad, GstElement *element, guint *state, gpointer data)
{
  g_autoptr (GstCaps) template_caps = gst_pad_get_pad_template_caps (pad);
  MemorySearch *search = data;

  if (gst_caps_is_any (template_caps))
    return TRUE;
  search->all_use_it &= !is_our_pad (pad) && !is_downloader_input (pad, element) &&
      vkf_caps_have_backend (template_caps, search->backend);
  return FALSE;
}

gboolean
vkf_pad_peers_use_memory (GstPad *pad, const VkfInteropBackend *backend)
{
  MemorySearch search = { backend, TRUE };

  walk_from (pad, visit_memory_user, &search);
  return search.all_use_it;
}

static gboolean
visit_own_peer (GstPad *pad, GstElement *element, guint *state, gpointer is_found)
{
  g_autoptr (GstCaps) template_caps = gst_pad_get_pad_template_caps (pad);

  *(gboolean *) is_found |= is_our_pad (pad);
  return gst_caps_is_any (template_caps);
}

gboolean
vkf_pad_has_own_peer (GstPad *pad)
{
  gboolean is_found = FALSE;

  walk_from (pad, visit_own_peer, &is_found);
  return is_found;
}

/* ---- Rotation ---- */

/* Video sinks do not implement GstVideoDirection, but their rotate-method has the same values. */
static GstVideoOrientationMethod
get_orientation_method (GstElement *element)
{
  static const gchar *const names[] = { "video-direction", "rotate-method" };
  gint method = GST_VIDEO_ORIENTATION_IDENTITY;

  for (gsize i = 0; i < G_N_ELEMENTS (names) && method == GST_VIDEO_ORIENTATION_IDENTITY; i++) {
    GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (element), names[i]);

    if (spec && G_TYPE_IS_ENUM (spec->value_type) && (spec->flags & G_PARAM_READABLE))
      g_object_get (element, names[i], &method, NULL);
  }
  return (GstVideoOrientationMethod) method;
}

/* An upstream element in auto mode counts as rotating: before GStreamer 1.24, videoflip applies the
 * image-orientation tag but passes it on unchanged, so the picture would be rotated twice. */
static gboolean
visit_rotation (GstPad *pad, GstElement *element, guint *state, gpointer data)
{
  GstVideoOrientationMethod method = get_orientation_method (element);
  gboolean *is_found = data;

  *is_found |= method == GST_VIDEO_ORIENTATION_AUTO ? GST_PAD_IS_SRC (pad) && !is_our_pad (pad)
                                                    : method != GST_VIDEO_ORIENTATION_IDENTITY;
  return !*is_found;
}

gboolean
vkf_pad_leads_to_rotation (GstPad *pad)
{
  gboolean is_found = FALSE;

  walk_from (pad, visit_rotation, &is_found);
  return is_found;
}

static gboolean
visit_tags (GstPad *pad, GstElement *element, guint *state, gpointer data)
{
  const VkfOrientationTag tag = vkf_pad_get_orientation_tag (pad);

  if (tag.is_tagged)
    *(VkfOrientation *) data = tag.orientation;
  return !tag.is_tagged && !is_mixer (element) &&
      get_orientation_method (element) == GST_VIDEO_ORIENTATION_IDENTITY;
}

VkfOrientation
vkf_pad_peek_upstream_orientation (GstPad *sink)
{
  VkfOrientation orientation = VKF_ORIENTATION_IDENTITY;

  walk_from (sink, visit_tags, &orientation);
  return orientation;
}
