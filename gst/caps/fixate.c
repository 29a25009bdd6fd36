/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Fixates output caps: format, shape, colorimetry and what passes along.
 */
#include "fixate.h"

#include <string.h>

#include "error.h"

/* More than any vkf_format_loss (): video left free stays video, and a tensor a tensor. */
#define CHANGE_OF_KIND (1U << 24)
/* GStreamer takes taller video for high definition. */
#define SD_ROWS 576

typedef struct {
  const GstStructure *structure;
  VkfFormat format;
  guint loss;
} Candidate;

/* Narrows a field to `value`, if it may have that value. */
static gboolean
try_value (GstStructure *structure, const gchar *field, const GValue *value)
{
  const GValue *allowed = gst_structure_get_value (structure, field);

  if (allowed && !gst_value_intersect (NULL, allowed, value))
    return FALSE;
  gst_structure_set_value (structure, field, value);
  return TRUE;
}

static gboolean
try_string (GstStructure *structure, const gchar *field, const gchar *text)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_value_set_string (g_value_init (&value, G_TYPE_STRING), text);
  return text && try_value (structure, field, &value);
}

static gboolean
try_int (GstStructure *structure, const gchar *field, gint number)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_value_set_int (g_value_init (&value, G_TYPE_INT), number);
  return try_value (structure, field, &value);
}

static gboolean
try_fraction (GstStructure *structure, const gchar *field, VkfFraction fraction)
{
  g_auto (GValue) value = G_VALUE_INIT;

  gst_value_set_fraction (g_value_init (&value, GST_TYPE_FRACTION), fraction.n, fraction.d);
  return try_value (structure, field, &value);
}

/* A field's alternatives: those of a list, else itself */
static const GValue *
nth_alternative (const GValue *value, guint n)
{
  if (value && GST_VALUE_HOLDS_LIST (value))
    return n < gst_value_list_get_size (value) ? gst_value_list_get_value (value, n) : NULL;
  return n == 0 ? value : NULL;
}

static gboolean
refuse_mismatch (const gchar *made, const GstStructure *allowed, GError **error)
{
  g_autofree gchar *text = gst_structure_to_string (allowed);

  return vkf_refuse_caps (error, "The output is %s, but downstream expects %s", made, text);
}

static GstVideoColorimetry
wanted_colorimetry (const VkfFrameInfo *source, const VkfFormat *format, gint height)
{
  GstVideoColorimetry wanted = source->colorimetry;

  if (vkf_format_is_tensor (&source->format))
    gst_video_colorimetry_from_string (&wanted, GST_VIDEO_COLORIMETRY_SRGB);
  if (format->family == source->format.family && !vkf_format_is_tensor (&source->format) &&
      !vkf_format_is_float (format))
    return wanted;

  wanted.range =
      format->family == VKF_FAMILY_YUV ? GST_VIDEO_COLOR_RANGE_16_235 : GST_VIDEO_COLOR_RANGE_0_255;
  if (format->family == VKF_FAMILY_RGB)
    wanted.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
  else if (format->family == VKF_FAMILY_YUV && height > SD_ROWS)
    wanted.matrix = GST_VIDEO_COLOR_MATRIX_BT709;
  else
    wanted.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
  return wanted;
}

static void
fixate_colorimetry (GstStructure *video, GstVideoColorimetry wanted)
{
  const GValue *allowed = gst_structure_get_value (video, "colorimetry"), *value;
  g_autofree gchar *best = allowed ? NULL : gst_video_colorimetry_to_string (&wanted);
  gint best_score = -1;

  for (guint i = 0; (value = nth_alternative (allowed, i)); i++) {
    GstVideoColorimetry offer;
    gint score;

    if (!G_VALUE_HOLDS_STRING (value) ||
        !gst_video_colorimetry_from_string (&offer, g_value_get_string (value)))
      continue;
    /* Transfer and primaries are not converted, so a tag that changes them is the worst. */
    score = 4 * gst_video_transfer_function_is_equivalent (offer.transfer, 8, wanted.transfer, 8) +
        4 * (offer.primaries == wanted.primaries) + 2 * (offer.matrix == wanted.matrix) +
        (offer.range == wanted.range);
    if (score > best_score) {
      best_score = score;
      g_free (best);
      best = g_value_dup_string (value);
    }
  }
  try_string (video, "colorimetry", best);
}

static void
fixate_color (
    GstStructure *video, const VkfFixation *fixation, const VkfFormat *format, const gint size[2])
{
  const VkfFrameInfo *source = fixation->source;
  gboolean unchanged =
      vkf_format_is_equal (format, &source->format) && vkf_size_is_equal (size, source->size);
  gboolean has_defaults = format->family != VKF_FAMILY_YUV &&
      (format->family == source->format.family || vkf_format_is_tensor (&source->format));
  gboolean names_site = gst_structure_has_field (fixation->source_caps, "chroma-site");
  GstVideoChromaSite site = names_site || vkf_format_n_grids (&source->format) == 2
      ? source->chroma_site
      : size[VKF_Y] > SD_ROWS ? GST_VIDEO_CHROMA_SITE_MPEG2
                              : GST_VIDEO_CHROMA_SITE_JPEG;
  g_autofree gchar *site_name = gst_video_chroma_site_to_string (site);

  /* An untagged picture stays untagged as long as GStreamer's defaults for it stay the same. */
  if (!(unchanged || has_defaults) || gst_structure_has_field (video, "colorimetry") ||
      gst_structure_has_field (fixation->source_caps, "colorimetry"))
    fixate_colorimetry (video, wanted_colorimetry (source, format, size[VKF_Y]));
  if (vkf_format_n_grids (format) == 2 &&
      (!unchanged || gst_structure_has_field (video, "chroma-site") || names_site))
    try_string (video, "chroma-site", site_name ? site_name : "jpeg");
}

static void
pass_fields_along (GstStructure *video, const GstStructure *source, const VkfShape *shape)
{
  static const gchar *const decided[] = { "format", "width", "height", "framerate",
    "pixel-aspect-ratio", "colorimetry", "chroma-site", NULL };
  static const gchar *const interlacing[] = { "interlace-mode", "field-order", NULL };

  for (gint i = 0; !vkf_structure_is_tensor (source) && i < gst_structure_n_fields (source); i++) {
    const gchar *field = gst_structure_nth_field_name (source, (guint) i);

    if (!g_strv_contains (decided, field) &&
        !(shape->progressive && g_strv_contains (interlacing, field)))
      try_value (video, field, gst_structure_get_value (source, field));
  }
  if (gst_structure_has_field (video, "interlace-mode"))
    try_string (video, "interlace-mode", "progressive");
}

/* A field that the source does without is left out, unless it has something to say. */
static gboolean
fixate_optional (GstStructure *structure, const VkfFixation *fixation, const gchar *field,
    VkfFraction value, VkfFraction implied)
{
  if (value.n == implied.n && value.d == implied.d && !gst_structure_has_field (structure, field) &&
      !gst_structure_has_field (fixation->source_caps, field))
    return TRUE;
  return try_fraction (structure, field, value);
}

static gboolean
fixate_rate (GstStructure *structure, const VkfFixation *fixation, VkfFraction rate)
{
  /* A source without a frame rate takes on any. */
  return fixate_optional (structure, fixation, "framerate", rate, (VkfFraction){ 0, 1 }) ||
      !gst_structure_has_field (fixation->source_caps, "framerate");
}

static gboolean
fixate_video (
    GstStructure *video, const Candidate *candidate, const VkfFixation *fixation, GError **error)
{
  VkfShape shape = { .n_images = 1 };
  const VkfPictureSize *picture = &shape.picture;

  if (!fixation->get_shape (fixation->data, &candidate->format, video, &shape, error))
    return FALSE;

  if (!try_int (video, "width", picture->size[VKF_X]) ||
      !try_int (video, "height", picture->size[VKF_Y]) ||
      !fixate_optional (
          video, fixation, "pixel-aspect-ratio", picture->pixel_aspect, (VkfFraction){ 1, 1 }) ||
      !fixate_rate (video, fixation, shape.rate)) {
    g_autofree gchar *made = g_strdup_printf ("%dx%d with %d:%d pixels at %d/%d frames a second",
        picture->size[VKF_X], picture->size[VKF_Y], picture->pixel_aspect.n,
        picture->pixel_aspect.d, shape.rate.n, shape.rate.d);

    return refuse_mismatch (made, candidate->structure, error);
  }
  gst_structure_set (video, "format", G_TYPE_STRING, candidate->format.name, NULL);
  fixate_color (video, fixation, &candidate->format, picture->size);
  pass_fields_along (video, fixation->source_caps, &shape);
  return TRUE;
}

/* `dimensions` is one of downstream's, or NULL if it has none. */
static gboolean
fixate_tensors_as (GstStructure *tensors, const GValue *dimensions, const Candidate *candidate,
    const VkfFixation *fixation, GError **error)
{
  g_autoptr (GstStructure) allowed =
      gst_structure_new ("allowed", "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
  g_autofree gchar *types = NULL, *made = NULL;
  VkfTensorSet asked = { .type = candidate->format.type }, set;
  VkfFrameInfo info = { .format = candidate->format };
  VkfShape shape = { .n_images = 1 };

  if (dimensions) {
    if (!vkf_tensor_dimensions_parse (dimensions, &asked, error) ||
        !vkf_frame_info_from_tensors (&info, &asked, fixation->tensor_layout, error))
      return FALSE;
    gst_structure_set (allowed, "width", G_TYPE_INT, info.size[VKF_X], "height", G_TYPE_INT,
        info.size[VKF_Y], NULL);
  }
  if (!fixation->get_shape (fixation->data, &info.format, allowed, &shape, error))
    return FALSE;

  memcpy (info.size, shape.picture.size, sizeof info.size);
  info.n_images = shape.n_images;
  info.n_transposed = shape.n_transposed;
  vkf_frame_info_to_tensors (&info, &set);
  types = vkf_tensor_types_to_string (set.type, set.n_tensors);
  made = vkf_tensor_dimensions_to_string (&set);

  if ((dimensions && memcmp (&asked, &set, sizeof set) != 0) ||
      !try_string (tensors, vkf_tensor_caps_type_field (tensors), types) ||
      !fixate_rate (tensors, fixation, shape.rate)) {
    g_autofree gchar *text = g_strdup_printf (
        "the %s tensor %s at %d/%d buffers a second", types, made, shape.rate.n, shape.rate.d);

    return refuse_mismatch (text, candidate->structure, error);
  }
  if (dimensions)
    gst_structure_set_value (tensors, vkf_tensor_caps_dimension_field (tensors), dimensions);
  else
    try_string (tensors, vkf_tensor_caps_dimension_field (tensors), made);
  return TRUE;
}

/* Only the first failure is reported. */
static GError **
unless_set (GError **error)
{
  return error && *error ? NULL : error;
}

static gboolean
fixate_tensors (
    GstStructure *tensors, const Candidate *candidate, const VkfFixation *fixation, GError **error)
{
  const GValue *choices =
      gst_structure_get_value (candidate->structure, vkf_tensor_caps_dimension_field (tensors));
  guint n = 0;

  do {
    if (fixate_tensors_as (
            tensors, nth_alternative (choices, n), candidate, fixation, unless_set (error)))
      return TRUE;
  } while (nth_alternative (choices, ++n));
  return FALSE;
}

static gboolean
init_named_format (Candidate *candidate, const gchar *name, const VkfFixation *fixation)
{
  gboolean from_tensor = vkf_format_is_tensor (&fixation->source->format);
  VkfFormat wanted;

  if (!vkf_structure_is_tensor (candidate->structure)) {
    if (!vkf_format_init_video (&candidate->format, name))
      return FALSE;
    candidate->loss = vkf_format_loss (&fixation->source->format, &candidate->format) +
        (from_tensor ? CHANGE_OF_KIND : 0);
    return TRUE;
  }

  vkf_format_init_tensor (
      &wanted, fixation->tensor_type, fixation->tensor_channels, fixation->tensor_layout);
  for (gint type = 0; type <= VKF_TYPE_F32; type++) {
    if (vkf_tensor_type_name (type) && g_str_has_prefix (name, vkf_tensor_type_name (type))) {
      vkf_format_init_tensor (&candidate->format, type, wanted.n_components, wanted.tensor_layout);
      candidate->loss =
          vkf_format_loss (&wanted, &candidate->format) + (from_tensor ? 0 : CHANGE_OF_KIND);
      return TRUE;
    }
  }
  return FALSE;
}

static gint
compare_loss (gconstpointer a, gconstpointer b)
{
  return (gint) ((const Candidate *) a)->loss - (gint) ((const Candidate *) b)->loss;
}

/* The sort is stable, so that downstream's order settles ties. */
static GArray *
rank_candidates (GstCaps *allowed, const VkfFixation *fixation)
{
  GArray *candidates = g_array_new (FALSE, FALSE, sizeof (Candidate));

  for (guint i = 0; i < gst_caps_get_size (allowed); i++) {
    Candidate candidate = { gst_caps_get_structure (allowed, i) };
    const GValue *name,
        *names = gst_structure_get_value (candidate.structure,
            vkf_structure_is_tensor (candidate.structure)
                ? vkf_tensor_caps_type_field (candidate.structure)
                : "format");

    for (guint n = 0; (name = nth_alternative (names, n)); n++)
      if (G_VALUE_HOLDS_STRING (name) &&
          init_named_format (&candidate, g_value_get_string (name), fixation))
        g_array_append_val (candidates, candidate);
  }
  g_array_sort (candidates, compare_loss);
  return candidates;
}

GstCaps *
vkf_caps_fixate (GstCaps *allowed, const VkfFixation *fixation, GError **error)
{
  g_autoptr (GArray) candidates = rank_candidates (allowed, fixation);
  g_autoptr (GError) first_error = NULL;

  for (guint i = 0; i < candidates->len; i++) {
    const Candidate *candidate = &g_array_index (candidates, Candidate, i);
    g_autoptr (GstStructure) structure = gst_structure_copy (candidate->structure);

    if ((vkf_structure_is_tensor (structure) ? fixate_tensors : fixate_video) (
            structure, candidate, fixation, unless_set (&first_error)))
      return gst_caps_fixate (gst_caps_new_full (g_steal_pointer (&structure), NULL));
  }

  if (first_error)
    g_propagate_error (error, g_steal_pointer (&first_error));
  else
    (void) vkf_refuse_caps (error, "Downstream takes none of the formats on offer");
  return NULL;
}
