/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Fixates output caps. It ranks the formats that downstream accepts by what a conversion to them
 * loses, and takes the first format that the element can produce.
 */
#include "fixate.h"

#include <string.h>

#include "color-tags.h"
#include "error.h"
#include "fixate-field.h"
#include "format/parse.h"
#include "format/video-formats.h"
#include "interlacing.h"

/* The terms of Choice.loss. Each outweighs the sum of all the terms that are listed after it. */
#define LOSS_OF_MEDIA_TYPE (1U << 28) /* video becomes tensors, or the reverse */
#define LOSS_OF_FIELDS (1U << 26) /* the interlace mode changes */
#define LOSS_OF_RATE (1U << 25) /* the frame rate is doubled */
#define LOSS_OF_FORMAT 2U
#define LOSS_OF_COLORIMETRY 1U

/* One format of one structure in downstream's caps */
typedef struct {
  const GstStructure *structure;
  gboolean is_alternate; /* the structure has the caps feature format:Interlaced */
  VkfFormat format;
  guint loss;
  gboolean one_tensor, keeps_odd_size; /* passed to the element in VkfCandidate */
} Choice;

static gboolean
refuse_mismatch (const gchar *actual, const GstStructure *allowed, GError **error)
{
  g_autofree gchar *text = gst_structure_to_string (allowed);

  return vkf_refuse_caps (error, "The output is %s, but downstream expects %s", actual, text);
}

static void
copy_other_fields (GstStructure *video, const GstStructure *source)
{
  static const gchar *const decided[] = { "format", "width", "height", "framerate",
    "pixel-aspect-ratio", "colorimetry", "chroma-site", "interlace-mode", "field-order",
    VKF_HDR_FIELDS, NULL };

  for (gint i = 0; !vkf_structure_is_tensor (source) && i < gst_structure_n_fields (source); i++) {
    const gchar *field = gst_structure_nth_field_name (source, (guint) i);

    if (!g_strv_contains (decided, field))
      vkf_fixate_field (video, field, gst_structure_get_value (source, field));
  }
}

static gboolean
wants_progressive (const VkfFixateParams *params)
{
  return params->is_progressive || (params->preferences & VKF_PREFER_PICTURE_FILE);
}

static GstVideoInterlaceMode
wanted_interlacing (const VkfFixateParams *params)
{
  return wants_progressive (params) ? GST_VIDEO_INTERLACE_MODE_PROGRESSIVE
                                    : params->source->interlace_mode;
}

/* Progressive output needs no interlace-mode field, since that is the default. */
static gboolean
fixate_interlacing (GstStructure *video, const Choice *choice, const VkfFixateParams *params,
    const VkfOutputShape *shape)
{
  if (!gst_structure_has_field (video, "interlace-mode") &&
      (wants_progressive (params) ||
          !gst_structure_has_field (params->source_caps, "interlace-mode")))
    return TRUE;
  return vkf_interlacing_fixate (
             video, choice->is_alternate, wanted_interlacing (params), shape->field_order) ||
      shape->any_field_order;
}

static gboolean
get_shape (const VkfFixateParams *params, const VkfCandidate *candidate, VkfOutputShape *shape,
    GError **error)
{
  const VkfFrameInfo *source = params->source;

  *shape = (VkfOutputShape){
    .picture = { { source->size[VKF_X], source->size[VKF_Y] }, source->pixel_aspect },
    .n_images = source->n_images,
    .rate = source->rate,
    .field_order = source->field_order,
    .any_field_order = TRUE,
  };
  return params->get_shape (params->data, candidate, shape, error);
}

/* Fixates a fraction, but omits the field if `value` is the default that caps imply, and neither
 * the input nor downstream has the field. */
static gboolean
fixate_optional (GstStructure *structure, const VkfFixateParams *params, const gchar *field,
    VkfFraction value, VkfFraction implied)
{
  if (value.n == implied.n && value.d == implied.d && !gst_structure_has_field (structure, field) &&
      !gst_structure_has_field (params->source_caps, field))
    return TRUE;
  return vkf_fixate_fraction (structure, field, value);
}

static gboolean
needs_double_rate (const GstStructure *structure, const VkfFixateParams *params)
{
  return params->may_double_rate &&
      !vkf_allows_fraction (structure, "framerate", params->source->rate);
}

static gboolean
fixate_framerate (GstStructure *structure, const VkfFixateParams *params, VkfFraction rate)
{
  /* If the input has no frame rate, any rate that downstream asks for is accepted. */
  if (fixate_optional (structure, params, "framerate", rate, (VkfFraction){ 0, 1 }) ||
      !gst_structure_has_field (params->source_caps, "framerate"))
    return TRUE;
  return params->may_double_rate && vkf_multiply_rate (&rate, 2, NULL) &&
      vkf_fixate_fraction (structure, "framerate", rate) &&
      (vkf_structure_is_tensor (structure) ||
          vkf_fixate_string (structure, "interlace-mode", "progressive"));
}

static gboolean
fixate_extent (GstStructure *video, const Choice *choice, const VkfFixateParams *params, gint axis,
    gint extent)
{
  const gchar *field = vkf_extent_field (axis);
  gboolean prefers_even =
      (params->preferences & VKF_PREFER_EVEN_SIZE) && choice->format.subsampling[axis] > 0;

  return (prefers_even && vkf_fixate_int (video, field, GST_ROUND_UP_2 (extent))) ||
      vkf_fixate_int (video, field, extent);
}

static gboolean
fixate_video (
    GstStructure *video, const Choice *choice, const VkfFixateParams *params, GError **error)
{
  const VkfCandidate candidate = { &choice->format, video, .preferences = params->preferences,
    .keeps_odd_size = choice->keeps_odd_size };
  VkfOutputShape shape;
  const VkfPictureSize *picture = &shape.picture;

  if (!get_shape (params, &candidate, &shape, error))
    return FALSE;

  if (!fixate_extent (video, choice, params, VKF_X, picture->size[VKF_X]) ||
      !fixate_extent (video, choice, params, VKF_Y, picture->size[VKF_Y]) ||
      !fixate_optional (
          video, params, "pixel-aspect-ratio", picture->pixel_aspect, (VkfFraction){ 1, 1 }) ||
      !fixate_framerate (video, params, shape.rate)) {
    g_autofree gchar *actual = g_strdup_printf ("%dx%d with %d:%d pixels at %d/%d frames a second",
        picture->size[VKF_X], picture->size[VKF_Y], picture->pixel_aspect.n,
        picture->pixel_aspect.d, shape.rate.n, shape.rate.d);

    return refuse_mismatch (actual, choice->structure, error);
  }
  if (!fixate_interlacing (video, choice, params, &shape))
    return refuse_mismatch (
        gst_video_field_order_to_string (shape.field_order), choice->structure, error);

  gst_structure_set (video, "format", G_TYPE_STRING, choice->format.name, NULL);
  vkf_color_tags_fixate (video, &choice->format, picture->size,
      &(VkfColorSource){
          params->source, params->source_caps, params->conversion, params->preferences });
  copy_other_fields (video, params->source_caps);
  return TRUE;
}

/* Sets the shapes of `set`, and `rate`, for tensors that hold images. `requested` may be NULL. */
static gboolean
get_image_tensors (const VkfTensorSet *requested, const Choice *choice,
    const VkfFixateParams *params, VkfTensorSet *set, VkfFraction *rate, GError **error)
{
  g_autoptr (GstStructure) allowed =
      gst_structure_new ("allowed", "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
  VkfFrameInfo info = { .format = choice->format };
  VkfOutputShape shape;

  if (requested) {
    if (!vkf_frame_info_from_tensors (&info, requested, params->tensor_layout, error))
      return FALSE;
    gst_structure_set (allowed, "width", G_TYPE_INT, info.size[VKF_X], "height", G_TYPE_INT,
        info.size[VKF_Y], NULL);
  }
  if (!get_shape (params,
          &(VkfCandidate){ &info.format, allowed, choice->one_tensor, info.n_images }, &shape,
          error))
    return FALSE;

  memcpy (info.size, shape.picture.size, sizeof info.size);
  info.n_images = shape.n_images;
  info.further_tensors = shape.further_tensors;
  vkf_frame_info_to_tensors (&info, set);
  *rate = shape.rate;
  return TRUE;
}

/* `dimensions` is one of the values that downstream allows, or NULL if downstream allows any. */
static gboolean
fixate_tensors_as (GstStructure *tensors, const GValue *dimensions, const Choice *choice,
    const VkfFixateParams *params, GError **error)
{
  g_autofree gchar *types = NULL, *actual = NULL;
  VkfTensorSet requested = { .type = choice->format.type }, set;
  VkfFraction rate = params->source->rate;

  if (dimensions && !vkf_tensor_dimensions_parse (dimensions, &requested, error))
    return FALSE;
  if (params->results) {
    set = params->results->tensors;
    if (choice->one_tensor && params->results->has_mask)
      set.n_tensors = 1;
  } else if (!get_image_tensors (
                 dimensions ? &requested : NULL, choice, params, &set, &rate, error)) {
    return FALSE;
  }
  types = vkf_tensor_types_to_string (choice->format.type, set.n_tensors);
  actual = vkf_tensor_dimensions_to_string (&set);

  if ((dimensions && !vkf_tensor_sets_have_equal_shapes (&requested, &set)) ||
      !vkf_fixate_string (tensors, vkf_tensor_caps_type_field (tensors), types) ||
      (gst_structure_has_field (tensors, "num_tensors") &&
          !vkf_fixate_int (tensors, "num_tensors", set.n_tensors)) ||
      !fixate_framerate (tensors, params, rate)) {
    g_autofree gchar *text = g_strdup_printf (
        "the %s tensor %s at %d/%d buffers a second", types, actual, rate.n, rate.d);

    return refuse_mismatch (text, choice->structure, error);
  }
  if (dimensions)
    gst_structure_set_value (tensors, vkf_tensor_caps_dimension_field (tensors), dimensions);
  else
    vkf_fixate_string (tensors, vkf_tensor_caps_dimension_field (tensors), actual);
  return TRUE;
}

/* Returns NULL if `error` is already set, so that only the first failure is reported. */
static GError **
unless_set (GError **error)
{
  return error && *error ? NULL : error;
}

static gboolean
fixate_tensors (
    GstStructure *tensors, const Choice *choice, const VkfFixateParams *params, GError **error)
{
  const GValue *options =
      gst_structure_get_value (choice->structure, vkf_tensor_caps_dimension_field (tensors));
  guint n = 0;

  if (!vkf_tensor_caps_check_fields (tensors, error))
    return FALSE;
  do {
    if (fixate_tensors_as (
            tensors, vkf_nth_alternative (options, n), choice, params, unless_set (error)))
      return TRUE;
  } while (vkf_nth_alternative (options, ++n));
  return FALSE;
}

/* Returns the format that vkf_format_loss () compares each choice with: the input's format, but RGB
 * becomes 4:2:0 YUV with VKF_PREFER_420, and a mask is grey. The result need not be a real
 * GstVideoFormat. */
static VkfFormat
get_wanted_video (const VkfFixateParams *params)
{
  VkfFormat wanted = params->source->format;

  if (params->results)
    return *vkf_video_format_find ("GRAY8");
  if (wanted.family != VKF_FAMILY_RGB || !(params->preferences & VKF_PREFER_420))
    return wanted;
  wanted.family = VKF_FAMILY_YUV;
  wanted.subsampling[VKF_X] = wanted.subsampling[VKF_Y] = 1;
  wanted.type = VKF_TYPE_U8;
  /* A tensor's type says nothing about the depth of the picture in it. */
  if (vkf_format_is_tensor (&wanted))
    wanted.depth = 8;
  if (params->preferences & VKF_PREFER_NO_ALPHA)
    wanted.n_components = 3;
  return wanted;
}

/* Sets the format and the loss of `choice`. Returns FALSE if `name` is not a supported format. */
static gboolean
score_video (
    Choice *choice, const gchar *name, const VkfFormat *wanted, const VkfFixateParams *params)
{
  const VkfFormat *source = &params->source->format, *format = vkf_video_format_find (name);

  if (!format)
    return FALSE;
  choice->format = *format;
  choice->loss = LOSS_OF_MEDIA_TYPE *
          (vkf_format_is_tensor (source) || (params->results && !params->results->has_mask)) +
      LOSS_OF_FIELDS *
          vkf_interlacing_loss (
              choice->structure, params->source->interlace_mode, wants_progressive (params)) +
      LOSS_OF_RATE * needs_double_rate (choice->structure, params) +
      LOSS_OF_FORMAT * vkf_format_loss (wanted, &choice->format) +
      LOSS_OF_COLORIMETRY * !vkf_color_tags_allow_format (choice->structure, &choice->format);
  return TRUE;
}

static void
init_wanted_tensor (VkfFormat *wanted, const VkfFixateParams *params)
{
  static const gint types[] = {
    [VKF_TENSOR_TYPE_AUTO] = VKF_TYPE_F16,
    [VKF_TENSOR_TYPE_UINT8] = VKF_TYPE_U8,
    [VKF_TENSOR_TYPE_INT8] = VKF_TYPE_S8,
    [VKF_TENSOR_TYPE_INT16] = VKF_TYPE_S16,
    [VKF_TENSOR_TYPE_FLOAT16] = VKF_TYPE_F16,
    [VKF_TENSOR_TYPE_FLOAT32] = VKF_TYPE_F32,
  };
  const VkfFormat *source = &params->source->format;
  gboolean from_tensor = vkf_format_is_tensor (source);

  vkf_format_init_tensor (wanted,
      from_tensor && params->tensor_type == VKF_TENSOR_TYPE_AUTO ? source->type
                                                                 : types[params->tensor_type],
      MIN (source->n_components, from_tensor ? params->max_tensor_channels : 3),
      params->tensor_layout);
}

static gboolean
score_tensors (
    Choice *choice, const gchar *types, const VkfFormat *wanted, const VkfFixateParams *params)
{
  for (gint type = 0; type <= VKF_TYPE_F32; type++) {
    if (vkf_tensor_type_name (type) && g_str_has_prefix (types, vkf_tensor_type_name (type))) {
      vkf_format_init_tensor (&choice->format, type, wanted->n_components, wanted->tensor_layout);
      choice->loss = LOSS_OF_MEDIA_TYPE * !vkf_format_is_tensor (&params->source->format) +
          LOSS_OF_RATE * needs_double_rate (choice->structure, params) +
          LOSS_OF_FORMAT * vkf_format_loss (wanted, &choice->format);
      return TRUE;
    }
  }
  return FALSE;
}

/* A model's results are float32 unless float16 is asked for. Unless they have a mask, they come
 * before video, and so a mismatch is reported for them. */
static void
add_result_choices (GArray *choices, Choice choice, const VkfFixateParams *params)
{
  const gint preferred =
      params->tensor_type == VKF_TENSOR_TYPE_FLOAT16 ? VKF_TYPE_F16 : VKF_TYPE_F32;
  const gint types[] = { preferred, VKF_TYPE_F16 + VKF_TYPE_F32 - preferred };
  const gboolean prefers_video =
      params->results->has_mask && !vkf_format_is_tensor (&params->source->format);

  for (guint i = 0; i < G_N_ELEMENTS (types); i++) {
    vkf_format_init_tensor (&choice.format, types[i], 1, VKF_TENSOR_LAYOUT_NCHW);
    choice.loss = LOSS_OF_MEDIA_TYPE * prefers_video +
        LOSS_OF_RATE * needs_double_rate (choice.structure, params) + LOSS_OF_FORMAT * i;
    g_array_append_val (choices, choice);
  }
}

static gint
compare_loss (gconstpointer a, gconstpointer b)
{
  return (gint) ((const Choice *) a)->loss - (gint) ((const Choice *) b)->loss;
}

/* Returns an array of Choice, best first. The sort is stable, so downstream's order breaks ties. */
static GArray *
rank_choices (GstCaps *allowed, const VkfFixateParams *params)
{
  GArray *choices = g_array_new (FALSE, FALSE, sizeof (Choice));
  const VkfFormat wanted_video = get_wanted_video (params);
  VkfFormat wanted_tensor;

  init_wanted_tensor (&wanted_tensor, params);
  for (guint i = 0; i < gst_caps_get_size (allowed); i++) {
    Choice choice = { gst_caps_get_structure (allowed, i),
      vkf_features_are_alternate (gst_caps_get_features (allowed, i)) };
    gboolean is_tensor = vkf_structure_is_tensor (choice.structure);
    const GValue *name,
        *names = gst_structure_get_value (
            choice.structure, is_tensor ? vkf_tensor_caps_type_field (choice.structure) : "format");

    if (choice.is_alternate && wanted_interlacing (params) != GST_VIDEO_INTERLACE_MODE_ALTERNATE)
      continue;
    if (is_tensor && params->results) {
      add_result_choices (choices, choice, params);
      continue;
    }
    for (guint n = 0; (name = vkf_nth_alternative (names, n)); n++)
      if (G_VALUE_HOLDS_STRING (name) &&
          (is_tensor ? score_tensors : score_video) (&choice, g_value_get_string (name),
              is_tensor ? &wanted_tensor : &wanted_video, params))
        g_array_append_val (choices, choice);
  }
  g_array_sort (choices, compare_loss);
  return choices;
}

/* Whether an odd size is kept, and not scaled to an even one, for a subsampled format. It is kept
 * if 4:2:0 is merely preferred (VKF_PREFER_420) and downstream also accepts a format without
 * subsampling. It is also kept with VKF_PREFER_EVEN_SIZE, which pads by a row or a column. */
static gboolean
keeps_odd_size (const GArray *choices, VkfPreferences preferences)
{
  for (guint i = 0; i < choices->len && (preferences & VKF_PREFER_420); i++)
    if (!vkf_format_is_subsampled (&g_array_index (choices, Choice, i).format))
      return TRUE;
  return (preferences & VKF_PREFER_EVEN_SIZE) != 0;
}

GstCaps *
vkf_caps_fixate (GstCaps *allowed, const VkfFixateParams *params, GError **error)
{
  g_autoptr (GArray) choices = rank_choices (allowed, params);
  gboolean keeps_odd = keeps_odd_size (choices, params->preferences);
  g_autoptr (GError) first_error = NULL;

  /* The vktta element puts transposed tiles in a second tensor of the buffer. The second pass, if
   * no choice allows that, sets `one_tensor`, for which vktta pads its tiles to squares, and a
   * model gives only its mask. */
  for (gboolean one_tensor = FALSE; one_tensor <= TRUE; one_tensor++) {
    for (guint i = 0; i < choices->len; i++) {
      Choice *choice = &g_array_index (choices, Choice, i);
      g_autoptr (GstStructure) structure = gst_structure_copy (choice->structure);
      GstCaps *caps;

      choice->one_tensor = one_tensor;
      choice->keeps_odd_size = keeps_odd;
      if (!(vkf_structure_is_tensor (structure) ? fixate_tensors : fixate_video) (
              structure, choice, params, unless_set (&first_error)))
        continue;
      caps = gst_caps_new_empty ();
      gst_caps_append_structure_full (
          caps, g_steal_pointer (&structure), vkf_interlacing_features (choice->is_alternate));
      return gst_caps_fixate (caps);
    }
  }

  if (first_error)
    g_propagate_error (error, g_steal_pointer (&first_error));
  else
    (void) vkf_refuse_caps (error, "Downstream takes none of the formats on offer");
  return NULL;
}

gboolean
vkf_multiply_rate (VkfFraction *rate, gint factor, GError **error)
{
  gdouble product = (gdouble) rate->n * factor / rate->d;

  if (product > G_MAXINT)
    return vkf_refuse_caps (
        error, "%d times the frame rate exceeds the limit of %d", factor, G_MAXINT);
  if (!gst_util_fraction_multiply (rate->n, rate->d, factor, 1, &rate->n, &rate->d))
    gst_util_double_to_fraction (product, &rate->n, &rate->d);
  return TRUE;
}
