/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads a safetensors file: the 64-bit size of a JSON header, the header, and the tensors' data.
 */
#include <json-glib/json-glib.h>

#include "error.h"
#include "import.h"
#include "state-dict.h"

#define MAX_HEADER_BYTES (8 << 20)
/* The header is an object of objects, which have arrays. */
#define MAX_DEPTH 3
/* A tensor takes 10 values, and one for each axis. */
#define MAX_VALUES (20 * VKF_MAX_STATE_DICT_TENSORS)
/* These may occur outside a string. The letters are those of exponents, true, false and null. */
#define JSON_CHARACTERS "\"{}[]:, \t\r\n-+.Eaeflnrstu" G_CSET_DIGITS

static const struct {
  const gchar *name;
  VkfDataType type;
} data_types[] = {
  { "F32", VKF_DATA_FLOAT32 },
  { "F16", VKF_DATA_FLOAT16 },
  { "BF16", VKF_DATA_BFLOAT16 },
  { "F64", VKF_DATA_FLOAT64 },
  { "I64", VKF_DATA_INT64 },
  { "I32", VKF_DATA_INT32 },
  { "I16", VKF_DATA_INT16 },
  { "I8", VKF_DATA_INT8 },
  { "U8", VKF_DATA_UINT8 },
  { "BOOL", VKF_DATA_BOOL },
};

/* Makes the header safe for JsonParser, of which version 1.6 has these weaknesses:
 * - It recurses without a limit. Comments and single quotes could hide brackets from the count of
 *   the depth, so they are rejected.
 * - It accepts several values at the top, and leaks all but the last.
 * - It aborts on an unpaired surrogate. Only the unused metadata has escape sequences, so they are
 *   overwritten.
 * - Names with equal hashes take it quadratic time. Each object therefore becomes an array in which
 *   names and values alternate. */
static gboolean
sanitize_header (gchar *text, gsize length, GError **error)
{
  gint depth = 0, n_values = 0;
  gboolean is_in_string = FALSE;

  for (gchar *c = text; c < text + length; c++) {
    gboolean is_stray = depth == 0 && !g_ascii_isspace (*c) && (*c != '{' || n_values > 0);

    if (*c == '"')
      is_in_string = !is_in_string;
    if (is_in_string && c[0] == '\\' && c[1])
      memset (c++, '_', 2);
    if (!*c || is_stray || (!is_in_string && !strchr (JSON_CHARACTERS, *c)))
      return vkf_refuse_format (error, "The safetensors header is not JSON");
    if (is_in_string)
      continue;

    if (*c == '{' || *c == '}')
      *c = *c == '{' ? '[' : ']';
    if (*c == ':')
      *c = ',';
    depth += (*c == '[') - (*c == ']');
    n_values += *c == '[' || *c == ',';
    if (depth > MAX_DEPTH || n_values > MAX_VALUES)
      return vkf_refuse_format (error,
          "The safetensors header is past the limit of %d values, or of %d levels of nesting",
          MAX_VALUES, MAX_DEPTH);
  }
  return TRUE;
}

/* These three functions return NULL if `node` is NULL or has another type. */
static JsonArray *
get_array (JsonNode *node)
{
  return node && JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;
}

static const gchar *
get_string (JsonNode *node)
{
  return node && JSON_NODE_HOLDS_VALUE (node) ? json_node_get_string (node) : NULL;
}

static JsonNode *
get_member (JsonNode *node, const gchar *name)
{
  JsonArray *members = get_array (node);

  for (guint n = 0; members && n + 1 < json_array_get_length (members); n += 2)
    if (g_strcmp0 (get_string (json_array_get_element (members, n)), name) == 0)
      return json_array_get_element (members, n + 1);
  return NULL;
}

/* Reads the first `max_count` integers of the array `member`. Returns the length of that array, or
 * -1 if it is missing or has something else. */
static gint
read_numbers (JsonNode *entry, const gchar *member, gint64 *numbers, guint max_count)
{
  JsonArray *array = get_array (get_member (entry, member));

  if (!array)
    return -1;
  for (guint n = 0; n < MIN (json_array_get_length (array), max_count); n++) {
    JsonNode *node = json_array_get_element (array, n);

    if (json_node_get_value_type (node) != G_TYPE_INT64)
      return -1;
    numbers[n] = json_node_get_int (node);
  }
  return (gint) json_array_get_length (array);
}

static gboolean
add_tensor (VkfStateDict *dict, const gchar *name, JsonNode *entry, GBytes *data, GError **error)
{
  const gchar *dtype = get_string (get_member (entry, "dtype"));
  g_autoptr (GBytes) storage = NULL;
  VkfIndexing shape = { 0 };
  VkfDataType type = 0;
  gint64 range[2];

  if (!dtype || read_numbers (entry, "data_offsets", range, 2) != 2 ||
      (shape.rank = read_numbers (entry, "shape", shape.sizes, VKF_MAX_RANK)) < 0)
    return vkf_refuse_format (error, "The description of the tensor '%.200s' is damaged", name);
  for (gsize i = 0; i < G_N_ELEMENTS (data_types); i++)
    if (g_str_equal (dtype, data_types[i].name))
      type = data_types[i].type;
  if (!type)
    return vkf_refuse_format (
        error, "The tensor '%.200s' has the type %.20s, which is not supported", name, dtype);
  if (range[0] < 0 || range[1] < range[0] || (guint64) range[1] > g_bytes_get_size (data))
    return vkf_refuse_format (
        error, "The tensor '%.200s' lies outside the file, which is cut short or damaged", name);

  /* vkf_state_dict_add () reports an invalid shape. */
  if (vkf_sizes_are_valid ((gsize) shape.rank, shape.sizes)) {
    shape = vkf_indexing_dense (shape.rank, shape.sizes);
    if (vkf_indexing_count (&shape) * (gint64) vkf_data_type_size (type) != range[1] - range[0])
      return vkf_refuse_format (
          error, "The offsets of the tensor '%.200s' do not match its shape", name);
  }
  storage = g_bytes_new_from_bytes (data, (gsize) range[0], (gsize) (range[1] - range[0]));
  return vkf_state_dict_add (dict, name, type, &shape, storage, error);
}

gboolean
vkf_safetensors_read (VkfGraph *graph, GBytes *file, GError **error)
{
  g_autoptr (VkfStateDict) dict = vkf_state_dict_new (graph, file);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GBytes) data = NULL;
  g_autofree gchar *header = NULL;
  gsize size;
  const gchar *bytes = g_bytes_get_data (file, &size);
  guint64 length = 0;
  JsonArray *members;

  if (size >= sizeof length)
    memcpy (&length, bytes, sizeof length);
  if (length == 0 || length > size - sizeof length)
    return vkf_refuse_format (error, "The file is cut short: its header ends outside the file");
  if (length > MAX_HEADER_BYTES)
    return vkf_refuse_format (
        error, "The safetensors header is past the limit of %d MiB", MAX_HEADER_BYTES >> 20);
  header = g_strndup (bytes + sizeof length, length);
  if (!sanitize_header (header, length, error))
    return FALSE;
  if (!json_parser_load_from_data (parser, header, (gssize) length, NULL) ||
      !(members = get_array (json_parser_get_root (parser))))
    return vkf_refuse_format (error, "The safetensors header is not JSON");

  data = g_bytes_new_from_bytes (file, sizeof length + length, size - sizeof length - length);
  for (guint n = 0; n + 1 < json_array_get_length (members); n += 2) {
    const gchar *name = get_string (json_array_get_element (members, n));

    if (!name)
      return vkf_refuse_format (error, "The safetensors header is not JSON");
    if (!g_str_equal (name, "__metadata__") &&
        !add_tensor (dict, name, json_array_get_element (members, n + 1), data, error))
      return FALSE;
  }
  return vkf_state_dict_build (dict, error);
}
