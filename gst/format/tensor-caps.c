/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads and writes NNStreamer's caps other/tensor and other/tensors.
 */
#include "tensor-caps.h"

#include <string.h>

#include "error.h"

static gboolean
is_singular (const GstStructure *structure)
{
  return gst_structure_has_name (structure, "other/tensor");
}

gboolean
vkf_structure_is_tensor (const GstStructure *structure)
{
  return is_singular (structure) || gst_structure_has_name (structure, "other/tensors");
}

const gchar *
vkf_tensor_caps_type_field (const GstStructure *structure)
{
  return is_singular (structure) ? "type" : "types";
}

const gchar *
vkf_tensor_caps_dimension_field (const GstStructure *structure)
{
  return is_singular (structure) ? "dimension" : "dimensions";
}

gboolean
vkf_tensor_caps_check_fields (const GstStructure *structure, GError **error)
{
  const gchar *types = vkf_tensor_caps_type_field (structure);
  const gchar *dimensions = vkf_tensor_caps_dimension_field (structure);
  static const gchar *const mistakes[] = { "width", "height", "channels", "dimension", "dimensions",
    "type", "types" };

  for (gsize i = 0; i < G_N_ELEMENTS (mistakes); i++)
    if (gst_structure_has_field (structure, mistakes[i]) && !g_str_equal (mistakes[i], types) &&
        !g_str_equal (mistakes[i], dimensions))
      return vkf_refuse_caps (error,
          "%s caps have no field \"%s\". Give the size as %s=WIDTH:HEIGHT:CHANNELS:BATCH, and the "
          "type as in %s=float32",
          gst_structure_get_name (structure), mistakes[i], dimensions, types);
  return TRUE;
}

/* Returns the text that the user wrote for the dimensions. Without a (string) cast, GStreamer
 * parses "5" as an int, and "5:4" as a hexadecimal flag set. */
static gchar *
dup_dimensions_text (const GValue *value)
{
  if (G_VALUE_HOLDS_STRING (value))
    return g_value_dup_string (value);
  if (G_VALUE_HOLDS_INT (value))
    return g_strdup_printf ("%d", g_value_get_int (value));
  if (GST_VALUE_HOLDS_FLAG_SET (value))
    return g_strdup_printf (
        "%x:%x", gst_value_get_flagset_flags (value), gst_value_get_flagset_mask (value));
  return NULL;
}

static gboolean
parse_one_tensor (const gchar *text, gint *dimensions, gint *rank, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, ":", VKF_MAX_TENSOR_RANK);
  gint n_parts = (gint) g_strv_length (parts);

  if (n_parts == 0)
    return vkf_refuse_format (error, "A tensor has no dimensions");

  for (gint i = 0; i < MAX (n_parts, VKF_IMAGE_TENSOR_RANK); i++) {
    guint64 extent = 1;

    if (i < n_parts &&
        !g_ascii_string_to_unsigned (g_strstrip (parts[i]), 10, 1, G_MAXINT, &extent, NULL))
      return vkf_refuse_format (error,
          "Tensor dimensions \"%s\" are not whole numbers from 1 to the limit of %d", text,
          VKF_MAX_EXTENT);
    dimensions[i] = (gint) extent;
    if (i < VKF_IMAGE_TENSOR_RANK || extent != 1)
      *rank = i + 1;
  }
  memset (dimensions + *rank, 0, (gsize) (VKF_MAX_TENSOR_RANK - *rank) * sizeof *dimensions);
  return TRUE;
}

static GStrv
split_tensors (const gchar *text)
{
  return g_strsplit_set (text ? text : "", ",.", VKF_MAX_TENSORS + 1);
}

gboolean
vkf_tensor_dimensions_parse (const GValue *value, VkfTensorSet *set, GError **error)
{
  g_autofree gchar *text = value ? dup_dimensions_text (value) : NULL;
  g_auto (GStrv) tensors = split_tensors (text);

  set->n_tensors = (gint) g_strv_length (tensors);
  if (set->n_tensors == 0)
    return vkf_refuse_format (error, "Tensor caps have no dimensions");
  if (set->n_tensors > VKF_MAX_TENSORS)
    return vkf_refuse_format (error, "Tensor caps exceed the limit of %d tensors", VKF_MAX_TENSORS);

  for (gint i = 0; i < set->n_tensors; i++)
    if (!parse_one_tensor (tensors[i], set->dimensions[i], &set->ranks[i], error))
      return FALSE;
  return TRUE;
}

static gint
get_dimension (const VkfTensorSet *set, gint tensor, gint axis)
{
  return axis < set->ranks[tensor] ? set->dimensions[tensor][axis] : 1;
}

gboolean
vkf_tensor_sets_have_equal_shapes (const VkfTensorSet *a, const VkfTensorSet *b)
{
  gboolean is_equal = a->n_tensors == b->n_tensors;

  for (gint i = 0; i < a->n_tensors && is_equal; i++)
    for (gint axis = 0; axis < VKF_MAX_TENSOR_RANK; axis++)
      is_equal &= get_dimension (a, i, axis) == get_dimension (b, i, axis);
  return is_equal;
}

static gboolean
parse_types (const gchar *text, VkfTensorSet *set, GError **error)
{
  g_auto (GStrv) names = split_tensors (text);

  if ((gint) g_strv_length (names) != set->n_tensors)
    return vkf_refuse_format (
        error, "Tensor caps need a type for each of their %d tensors", set->n_tensors);

  for (set->type = 0; set->type <= VKF_TYPE_F32; set->type++) {
    gint matches = 0;

    for (gint i = 0; i < set->n_tensors; i++)
      matches += g_strcmp0 (g_strstrip (names[i]), vkf_tensor_type_name (set->type)) == 0;
    if (matches == set->n_tensors)
      return TRUE;
  }
  return vkf_refuse_format (
      error, "Tensors must all be uint8, int8, int16, float16 or float32, not \"%s\"", text);
}

gboolean
vkf_tensor_caps_parse (const GstStructure *structure, VkfTensorSet *set, GError **error)
{
  const gchar *format = gst_structure_get_string (structure, "format");
  gint declared;

  if (!vkf_structure_is_tensor (structure) || (format && !g_str_equal (format, "static")))
    return vkf_refuse_format (error, "The caps are not those of static tensors");

  if (!vkf_tensor_dimensions_parse (
          gst_structure_get_value (structure, vkf_tensor_caps_dimension_field (structure)), set,
          error))
    return FALSE;
  if (gst_structure_get_int (structure, "num_tensors", &declared) && declared != set->n_tensors)
    return vkf_refuse_format (
        error, "Tensor caps have num_tensors=%d but dimensions for %d", declared, set->n_tensors);
  return parse_types (
      gst_structure_get_string (structure, vkf_tensor_caps_type_field (structure)), set, error);
}

gchar *
vkf_tensor_types_to_string (gint type, gint n_tensors)
{
  GString *text = g_string_new (NULL);

  for (gint i = 0; i < n_tensors; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? "," : "", vkf_tensor_type_name (type));
  return g_string_free (text, FALSE);
}

gchar *
vkf_tensor_dimensions_to_string (const VkfTensorSet *set)
{
  GString *text = g_string_new (NULL);

  for (gint i = 0; i < set->n_tensors; i++)
    for (gint axis = 0; axis < set->ranks[i]; axis++)
      g_string_append_printf (text, "%s%d",
          axis > 0    ? ":"
              : i > 0 ? ","
                      : "",
          set->dimensions[i][axis]);
  return g_string_free (text, FALSE);
}

static void
append_structure (GstCaps *caps, GstStructure *structure, gint n_tensors)
{
  GValue types = G_VALUE_INIT;

  gst_value_list_init (&types, 0);
  for (gint type = 0; type <= VKF_TYPE_F32; type++) {
    GValue name = G_VALUE_INIT;

    if (!vkf_tensor_type_name (type))
      continue;
    g_value_init (&name, G_TYPE_STRING);
    g_value_take_string (&name, vkf_tensor_types_to_string (type, n_tensors));
    gst_value_list_append_and_take_value (&types, &name);
  }
  gst_structure_take_value (structure, vkf_tensor_caps_type_field (structure), &types);
  gst_structure_set (structure, "framerate", GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1, NULL);
  gst_caps_append_structure (caps, structure);
}

GstCaps *
vkf_tensor_caps_new (gint max_tensors)
{
  GstCaps *caps = gst_caps_new_empty ();

  for (gint n = 1; n <= MIN (max_tensors, VKF_MAX_IMAGE_TENSORS); n++)
    append_structure (caps,
        gst_structure_new (
            "other/tensors", "format", G_TYPE_STRING, "static", "num_tensors", G_TYPE_INT, n, NULL),
        n);
  /* Listing the types for each of these counts would only make caps queries slow. */
  if (max_tensors > VKF_MAX_IMAGE_TENSORS)
    gst_caps_append_structure (caps,
        gst_structure_new ("other/tensors", "format", G_TYPE_STRING, "static", "num_tensors",
            GST_TYPE_INT_RANGE, VKF_MAX_IMAGE_TENSORS + 1, max_tensors, "framerate",
            GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1, NULL));
  if (max_tensors > 0)
    append_structure (caps, gst_structure_new_empty ("other/tensor"), 1);
  return caps;
}
