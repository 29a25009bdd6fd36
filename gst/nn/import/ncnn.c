/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Parses the text of an ncnn .param file, which has a header and then one line for each layer.
 */
#include "error.h"
#include "import.h"
#include "ncnn-layer.h"

#define MAGIC "7767517"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
/* The file writes array parameter k as "<ARRAY_KEYS - k>=<count>,<element>,<element>...". */
#define ARRAY_KEYS (-23300)
#define FIRST_HINT_KEY 30 /* this and higher parameter keys do not affect the result */
#define MAX_BLOBS 80000
#define MAX_LISTED_TYPES 128 /* more than ncnn has */
#define ONNX_OPSET 19

typedef struct {
  VkfNcnnLayer layer;
  GArray *ranks; /* by graph edge, the gint rank of its blob (ncnn's tensor); 0 until produced */
  GArray *read_edges; /* the gint edge indices of every layer's inputs */
  gint64 n_blobs;
  GPtrArray *lacking_types; /* the unsupported layer types, each once */
  GString *lacking_text; /* lists them for the error message */
} Reader;

static gboolean
parse_integer (const gchar *text, gint64 min, gint64 max, gint64 *integer)
{
  return text && g_ascii_string_to_signed (text, 10, min, max, integer, NULL);
}

/* Parses numbers that are separated by commas. A last comma is allowed, as it makes ncnn read a
 * single number as an array. */
static gboolean
parse_numbers (const gchar *text, GArray *values)
{
  gchar *end;

  do {
    gdouble number = g_ascii_strtod (text, &end);

    if (end == text || (*end != ',' && *end != '\0'))
      return FALSE;
    g_array_append_val (values, number);
    text = end + (*end == ',');
  } while (*text);
  return TRUE;
}

static gboolean
parse_parameter (VkfNcnnLayer *layer, gchar *text)
{
  gchar *value = strchr (text, '='), *quote;
  gboolean is_counted;
  GArray *values;
  gint64 key;

  if (!value)
    return FALSE;
  *value++ = '\0';
  is_counted = parse_integer (text, ARRAY_KEYS - VKF_NCNN_N_KEYS + 1, ARRAY_KEYS, &key);
  if (!is_counted && !parse_integer (text, 0, VKF_NCNN_N_KEYS - 1, &key))
    return FALSE;
  key = is_counted ? ARRAY_KEYS - key : key;
  values = g_array_set_size (layer->parameters[key], 0);
  layer->strings[key] = NULL;

  if (!is_counted && *value == '"' && (quote = strchr (value + 1, '"'))) {
    *quote = '\0';
    layer->strings[key] = value + 1;
    return quote[1] == '\0';
  }
  if (!parse_numbers (value, values) ||
      (is_counted && vkf_ncnn_item (values, 0) != values->len - 1))
    return FALSE;
  if (is_counted)
    g_array_remove_index (values, 0);
  return TRUE;
}

static gint *
rank_of (Reader *reader, gint edge)
{
  g_array_set_size (reader->ranks, reader->layer.graph->edges->len);
  return &g_array_index (reader->ranks, gint, edge);
}

static gboolean
parse_blobs (Reader *reader, gchar **rest, gint64 count, GArray *edges)
{
  g_array_set_size (edges, 0);
  reader->n_blobs += count;
  for (gint64 i = 0; i < count; i++) {
    const gchar *name = strtok_r (NULL, BLANKS, rest);

    if (!name)
      return FALSE;
    g_array_append_vals (edges, &(gint){ vkf_graph_find_edge (reader->layer.graph, name) }, 1);
  }
  return TRUE;
}

/* Parses the rest of a layer's line, after the layer's type and name. */
static void
parse_layer (Reader *reader, gchar **rest)
{
  VkfNcnnLayer *layer = &reader->layer;
  gint64 n_inputs, n_outputs;
  gchar *word;

  if (!parse_integer (strtok_r (NULL, BLANKS, rest), 0, MAX_BLOBS, &n_inputs) ||
      !parse_integer (strtok_r (NULL, BLANKS, rest), 1, MAX_BLOBS, &n_outputs) ||
      !parse_blobs (reader, rest, n_inputs, layer->inputs) ||
      !parse_blobs (reader, rest, n_outputs, layer->outputs))
    vkf_ncnn_fail (layer, "does not list as many blobs as it counts");
  if (reader->n_blobs > (gint64) 2 * MAX_BLOBS)
    vkf_ncnn_fail (layer, "takes the model past the limit of %d blobs", MAX_BLOBS);

  layer->used_keys = 0;
  memset (layer->strings, 0, sizeof layer->strings);
  for (gint key = 0; key < VKF_NCNN_N_KEYS; key++)
    g_array_set_size (layer->parameters[key], 0);
  while (!layer->error && (word = strtok_r (NULL, BLANKS, rest)))
    if (!parse_parameter (layer, word))
      vkf_ncnn_fail (layer, "has a parameter that cannot be read, at '%.20s'", word);

  layer->rank = layer->max_rank = 0;
  g_array_set_size (layer->input_ranks, 0);
  for (guint i = 0; i < layer->inputs->len && !layer->error; i++) {
    gint edge = vkf_edge_at (layer->inputs, i), rank = *rank_of (reader, edge);

    if (rank == 0)
      vkf_ncnn_fail (layer, "reads '%.200s' before a layer makes it, or is part of a cycle",
          vkf_graph_get_edge (layer->graph, edge)->name);
    g_array_append_val (layer->input_ranks, rank);
    layer->rank = i == 0 ? rank : layer->rank;
    layer->max_rank = MAX (layer->max_rank, rank);
  }
}

static gboolean
is_zero_or_empty (const VkfNcnnLayer *layer, gint key)
{
  for (guint i = 0; i < layer->parameters[key]->len; i++)
    if (vkf_ncnn_item (layer->parameters[key], i) != 0)
      return FALSE;
  return !layer->strings[key] || !*layer->strings[key];
}

static void
add_layer (Reader *reader)
{
  VkfNcnnLayer *layer = &reader->layer;
  gint result = vkf_ncnn_translate (layer);

  /* Reject parameters that vkf_ncnn_translate () did not read, unless they turn a feature off. */
  for (gint key = 0; key < FIRST_HINT_KEY; key++)
    if (!(layer->used_keys >> key & 1) && !is_zero_or_empty (layer, key))
      vkf_ncnn_refuse_parameter (layer, key);
  for (guint i = 0; i < layer->outputs->len && !layer->error; i++) {
    gint edge = vkf_edge_at (layer->outputs, i);

    if (result != VKF_NO_EDGE) {
      vkf_ncnn_emit (layer, "Identity", &result, 1);
      g_array_index (layer->node->outputs, gint, 0) = edge;
    }
    *rank_of (reader, edge) = layer->rank;
  }
  layer->graph->output = vkf_edge_at (layer->outputs, 0);
  g_array_append_vals (reader->read_edges, layer->inputs->data, layer->inputs->len);
}

/* Makes an output of each blob that no layer reads. Their edges are in the order of the file. */
static void
add_further_outputs (Reader *reader)
{
  VkfGraph *graph = reader->layer.graph;
  g_autofree gboolean *is_read = g_new0 (gboolean, graph->edges->len);

  for (guint i = 0; i < reader->read_edges->len; i++)
    is_read[vkf_edge_at (reader->read_edges, i)] = TRUE;
  for (gint edge = 0; edge < (gint) graph->edges->len; edge++)
    if (*rank_of (reader, edge) > 0 && !is_read[edge] && edge != graph->output)
      g_array_append_val (graph->further_outputs, edge);
}

/* Adds the current layer to the list of unsupported types, if it is the first of its type. */
static void
note_lacking_type (Reader *reader)
{
  const VkfNcnnLayer *layer = &reader->layer;
  GPtrArray *types = reader->lacking_types;

  if (types->len > MAX_LISTED_TYPES ||
      g_ptr_array_find_with_equal_func (types, layer->type, g_str_equal, NULL))
    return;
  g_ptr_array_add (types, (gpointer) layer->type);
  if (types->len > MAX_LISTED_TYPES)
    g_string_append (reader->lacking_text, ", and more");
  else
    g_string_append_printf (reader->lacking_text, "%s%.40s (layer '%.40s')",
        types->len > 1 ? ", " : "", layer->type, layer->name);
}

static gboolean
parse_text (Reader *reader, gchar *text, GError **error)
{
  VkfNcnnLayer *layer = &reader->layer;
  gint64 n_layers, n_found = 0;
  gchar *lines, *words, *line;

  if (g_str_has_prefix (text, BYTE_ORDER_MARK))
    text += strlen (BYTE_ORDER_MARK);
  if (g_strcmp0 (strtok_r (text, BLANKS, &lines), MAGIC) != 0 ||
      !parse_integer (strtok_r (NULL, BLANKS, &lines), 0, G_MAXINT64, &n_layers) ||
      !strtok_r (NULL, BLANKS, &lines))
    return vkf_refuse_format (
        error, "The file is not ncnn's .param, which begins with " MAGIC " and two counts");
  if (n_layers > VKF_MAX_NODES)
    return vkf_refuse_format (error, "The model is past the limit of %d layers", VKF_MAX_NODES);

  /* After an error, the remaining lines are still searched for unsupported types. */
  while ((line = strtok_r (NULL, "\r\n", &lines))) {
    layer->type = strtok_r (line, BLANKS, &words);
    if (!layer->type || n_found++ >= n_layers)
      continue;
    layer->name = strtok_r (NULL, BLANKS, &words);
    layer->name = layer->name ? layer->name : "";
    if (!vkf_ncnn_is_supported (layer->type))
      note_lacking_type (reader);
    if (layer->error || reader->lacking_types->len > 0)
      continue;
    parse_layer (reader, &words);
    if (!layer->error)
      add_layer (reader);
  }
  if (reader->lacking_types->len > 0) {
    g_clear_error (&layer->error);
    return vkf_refuse_format (
        error, "The model has layer types that are not supported: %s", reader->lacking_text->str);
  }
  if (layer->error) {
    g_propagate_error (error, layer->error);
    return FALSE;
  }
  if (n_found != n_layers)
    return vkf_refuse_format (error,
        "The .param counts %" G_GINT64_FORMAT " layers, but has %" G_GINT64_FORMAT, n_layers,
        n_found);
  return layer->bin_offset == g_bytes_get_size (layer->bin) ||
      vkf_refuse_format (
          error, "The .bin has more weights than the .param asks for, so it is another model's");
}

gboolean
vkf_ncnn_read (VkfGraph *graph, GBytes *param, GBytes *bin, GError **error)
{
  g_autoptr (GPtrArray) arrays = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  gsize size = g_bytes_get_size (param);
  g_autofree gchar *text = g_strndup (size ? g_bytes_get_data (param, NULL) : "", size);
  g_autoptr (GPtrArray) lacking_types = g_ptr_array_new ();
  g_autoptr (GString) lacking_text = g_string_new (NULL);
  Reader reader = { { graph, bin }, .lacking_types = lacking_types, .lacking_text = lacking_text };

  g_ptr_array_add (arrays, reader.ranks = g_array_new (FALSE, TRUE, sizeof (gint)));
  g_ptr_array_add (arrays, reader.read_edges = g_array_new (FALSE, FALSE, sizeof (gint)));
  g_ptr_array_add (arrays, reader.layer.inputs = g_array_new (FALSE, FALSE, sizeof (gint)));
  g_ptr_array_add (arrays, reader.layer.input_ranks = g_array_new (FALSE, FALSE, sizeof (gint)));
  g_ptr_array_add (arrays, reader.layer.outputs = g_array_new (FALSE, FALSE, sizeof (gint)));
  for (gint key = 0; key < VKF_NCNN_N_KEYS; key++)
    g_ptr_array_add (
        arrays, reader.layer.parameters[key] = g_array_new (FALSE, FALSE, sizeof (gdouble)));
  graph->opset = ONNX_OPSET;
  graph->is_from_ncnn = TRUE;
  if (!parse_text (&reader, text, error))
    return FALSE;
  add_further_outputs (&reader);
  return TRUE;
}
