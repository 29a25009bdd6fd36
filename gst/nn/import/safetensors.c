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
/* A tensor is one member that has three members, and it has at most nine other values. */
#define MAX_MEMBERS (4 * VKF_MAX_TENSORS)
#define MAX_VALUES (16 * VKF_MAX_TENSORS)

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

/* Makes the header safe for JsonParser, which before json-glib 1.10 recurses without a limit, and
 * aborts on an unpaired surrogate. Only the metadata, which is not used, has escape sequences, so
 * they are overwritten. Comments and single quotes could hide brackets, and are rejected. */
static gboolean
sanitize_header (gchar *text, gsize length, GError **error)
{
  gint depth = 0, n_members = 0, n_values = 0;
  gboolean is_in_string = FALSE;

  for (gsize n = 0; n < length; n++) {
    gchar c = text[n];

    if (c == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string && c == '\\' && n + 1 < length) {
      memset (text + n++, '_', 2);
    } else if (!c || (!is_in_string && !strchr ("{}[]:, \t\r\n-+.Eaeflnrstu" G_CSET_DIGITS, c))) {
      return vkf_refuse_format (error, "The safetensors header is not JSON");
    } else if (!is_in_string) {
      depth += (c == '{' || c == '[') - (c == '}' || c == ']');
      n_members += c == ':';
      n_values += c == ',' || c == '{' || c == '[';
    }
    if (depth < 0)
      return vkf_refuse_format (error, "The safetensors header is not JSON");
    if (depth > MAX_DEPTH || n_members > MAX_MEMBERS || n_values > MAX_VALUES)
      return vkf_refuse_format (error,
          "The safetensors header is past the limit of %d tensors, or of %d levels of nesting",
          VKF_MAX_TENSORS, MAX_DEPTH);
  }
  return TRUE;
}

/* Reads the first `max_count` integers of the array `member`. Returns the length of that array, or
 * -1 if it is missing or has something else. */
static gint
read_numbers (JsonObject *entry, const gchar *member, gint64 *numbers, guint max_count)
{
  JsonNode *node = json_object_get_member (entry, member);
  JsonArray *array = node && JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;

  if (!array)
    return -1;
  for (guint n = 0; n < MIN (json_array_get_length (array), max_count); n++) {
    node = json_array_get_element (array, n);
    if (json_node_get_value_type (node) != G_TYPE_INT64)
      return -1;
    numbers[n] = json_node_get_int (node);
  }
  return (gint) json_array_get_length (array);
}

static gboolean
add_tensor (VkfStateDict *dict, const gchar *name, JsonNode *node, GBytes *data, GError **error)
{
  JsonObject *entry = JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;
  JsonNode *dtype = entry ? json_object_get_member (entry, "dtype") : NULL;
  g_autoptr (GBytes) storage = NULL;
  VkfIndexing shape = { 0 };
  VkfDataType type = 0;
  gint64 range[2];

  if (!dtype || json_node_get_value_type (dtype) != G_TYPE_STRING ||
      read_numbers (entry, "data_offsets", range, 2) != 2 ||
      (shape.rank = read_numbers (entry, "shape", shape.sizes, VKF_MAX_RANK)) < 0)
    return vkf_refuse_format (error, "The description of the tensor '%.200s' is damaged", name);
  for (gsize i = 0; i < G_N_ELEMENTS (data_types); i++)
    if (g_str_equal (json_node_get_string (dtype), data_types[i].name))
      type = data_types[i].type;
  if (!type)
    return vkf_refuse_format (error,
        "The tensor '%.200s' has the type %.20s, which is not supported", name,
        json_node_get_string (dtype));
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
  const gchar *bytes = g_bytes_get_data (file, &size), *name;
  guint64 length = 0;
  JsonObjectIter iter;
  JsonNode *node;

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
      !(node = json_parser_get_root (parser)) || !JSON_NODE_HOLDS_OBJECT (node))
    return vkf_refuse_format (error, "The safetensors header is not JSON");

  data = g_bytes_new_from_bytes (file, sizeof length + length, size - sizeof length - length);
  json_object_iter_init (&iter, json_node_get_object (node));
  while (json_object_iter_next (&iter, &name, &node))
    if (!g_str_equal (name, "__metadata__") && !add_tensor (dict, name, node, data, error))
      return FALSE;
  return vkf_state_dict_build (dict, error);
}
