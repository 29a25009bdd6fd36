/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads labels from a text file, or from the metadata that Ultralytics writes into an ONNX file.
 */
#include "labels.h"

#include "error.h"
#include "nn/import/import.h"

#define MAX_FILE_BYTES (16 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static gboolean
read_file (GPtrArray *labels, const gchar *path, GError **error)
{
  g_autoptr (GBytes) file = vkf_model_file_read (path, MAX_FILE_BYTES, 0, error);
  g_autofree gchar *text = NULL;
  g_auto (GStrv) lines = NULL;
  gsize size;
  const gchar *data = file ? g_bytes_get_data (file, &size) : NULL;

  if (!file)
    return FALSE;
  if (size > 0 && !g_utf8_validate_len (data, size, NULL))
    return vkf_refuse_settings (error, "The labels file %s is not text in UTF-8", path);
  text = g_strndup (size > 0 ? data : "", size);
  lines = g_regex_split_simple ("\r\n|\r|\n",
      text + (g_str_has_prefix (text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0), G_REGEX_RAW,
      0);

  for (GStrv line = lines; *line; line++)
    g_ptr_array_add (labels, g_strdup (g_strstrip (*line)));
  while (labels->len > 0 && !*(gchar *) g_ptr_array_index (labels, labels->len - 1))
    g_ptr_array_remove_index (labels, labels->len - 1);
  return labels->len > 0 || vkf_refuse_settings (error, "The labels file %s is empty", path);
}

/* Appends the Python string literal at `text`. Returns the text after it, or NULL. */
static const gchar *
read_literal (GPtrArray *labels, const gchar *text)
{
  const gchar *end = text + 1;
  g_autofree gchar *escaped = NULL;

  if (*text != '\'' && *text != '"')
    return NULL;
  while (*end && *end != *text)
    end += end[0] == '\\' && end[1] ? 2 : 1;
  if (!*end)
    return NULL;
  escaped = g_strndup (text + 1, (gsize) (end - text - 1));
  g_ptr_array_add (labels, g_strcompress (escaped));
  return g_utf8_validate (g_ptr_array_index (labels, labels->len - 1), -1, NULL) ? end + 1 : NULL;
}

/* Reads a Python dict such as {0: 'person', 1: 'bicycle'}, or a list of strings. */
static gboolean
read_names (GPtrArray *labels, const gchar *text, GError **error)
{
  while (text && *(text += strspn (text, "{}[], \n"))) {
    gchar *end = (gchar *) text;

    if (g_ascii_isdigit (*text) && g_ascii_strtoull (text, &end, 10) != labels->len)
      text = NULL;
    else
      text = read_literal (labels, end + strspn (end, ": "));
  }
  return text ||
      vkf_refuse_format (error,
          "The model's metadata `names` is not a list of class names in order. Name a file of "
          "labels with the property labels");
}

GPtrArray *
vkf_labels_load (const gchar *path, const VkfModel *model, GError **error)
{
  g_autoptr (GPtrArray) labels = g_ptr_array_new_with_free_func (g_free);
  const gchar *names = vkf_graph_get_metadata (model->graph, "names");

  if (path && *path ? read_file (labels, path, error) : !names || read_names (labels, names, error))
    return g_steal_pointer (&labels);
  return NULL;
}

GQuark
vkf_labels_get (const GPtrArray *labels, gint class_id)
{
  const gchar *label = (guint) class_id < labels->len ? g_ptr_array_index (labels, class_id) : "";
  g_autofree gchar *number = *label ? NULL : g_strdup_printf ("%d", class_id);

  return g_quark_from_string (number ? number : label);
}
