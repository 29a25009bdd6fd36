/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Parses an ONNX file with protobuf-c, and fills a VkfGraph with its nodes and initializers.
 */

#include "error.h"
#include "file-system.h"
#include "import.h"
#include "onnx.pb-c.h"

#define MIN_OPSET 7
/* The opset of ONNX 1.24. Before raising it, check the new opset's changes against nn/ops. */
#define MAX_OPSET 29
#define MAX_ATTRIBUTES 32
#define LOCATION_EXTERNAL 1
/* DETR's second input, which is 0 where an image was padded to the size of its batch */
#define PIXEL_MASK "pixel_mask"

/* The values of ONNX's AttributeProto.AttributeType. */
enum {
  ATTRIBUTE_FLOAT = 1,
  ATTRIBUTE_INT,
  ATTRIBUTE_STRING,
  ATTRIBUTE_TENSOR,
  ATTRIBUTE_FLOATS = 6,
  ATTRIBUTE_INTS
};

typedef struct {
  VkfGraph *graph;
  const gchar *folders[2]; /* of the model's path, and of the file that the path may link to */
  GHashTable *external_files; /* maps each external data file's real path to its GBytes */
  guint64 n_bytes; /* the total size of the files read so far */
} Reader;

/* ---- Tensors ---- */

static gboolean
is_in_folder (const gchar *real_path, const gchar *folder)
{
  g_autofree gchar *real_folder = vkf_file_get_real_path (folder);
  g_autofree gchar *prefix =
      g_build_filename (real_folder ? real_folder : folder, G_DIR_SEPARATOR_S, NULL);

  return g_str_has_prefix (real_path, prefix);
}

/* Returns the contents of an external data file (transfer none), or NULL on error. The file may be
 * in either folder of the model. In Hugging Face's cache, for example, the model and its data are
 * both symbolic links into one other folder. */
static GBytes *
open_external (Reader *reader, const gchar *location, GError **error)
{
  g_autofree gchar *path = g_build_filename (reader->folders[0], location, NULL);
  g_autofree gchar *other_path = g_build_filename (reader->folders[1], location, NULL);
  g_autofree gchar *real = vkf_file_get_real_path (path);
  GBytes *bytes;

  real = real ? real : vkf_file_get_real_path (other_path);
  if (g_path_is_absolute (location) ||
      (real && !is_in_folder (real, reader->folders[0]) &&
          !is_in_folder (real, reader->folders[1]))) {
    (void) vkf_refuse_format (error, "%.200s lies outside the model's folder", location);
    return NULL;
  }
  if (real && (bytes = g_hash_table_lookup (reader->external_files, real)))
    return bytes;
  bytes = vkf_model_file_read (real ? real : path, VKF_MAX_MODEL_BYTES, reader->n_bytes, error);
  if (!bytes)
    return NULL;
  g_hash_table_insert (reader->external_files, g_strdup (real ? real : path), bytes);
  reader->n_bytes += g_bytes_get_size (bytes);
  return bytes;
}

static GBytes *
read_external (Reader *reader, const Vkfonnx__Tensor *tensor, gsize size, GError **error)
{
  const gchar *location = "";
  guint64 offset = 0, length = size;
  gboolean is_readable = TRUE;
  GBytes *file;

  for (gsize i = 0; i < tensor->n_external; i++) {
    const Vkfonnx__Entry *entry = tensor->external[i];
    gboolean is_offset = g_str_equal (entry->key, "offset");

    if (g_str_equal (entry->key, "location"))
      location = entry->value;
    else if (is_offset || g_str_equal (entry->key, "length"))
      is_readable &= g_ascii_string_to_unsigned (
          entry->value, 10, 0, VKF_MAX_MODEL_BYTES, is_offset ? &offset : &length, NULL);
  }
  file = open_external (reader, location, error);
  if (file && is_readable && offset + length <= g_bytes_get_size (file))
    return g_bytes_new_from_bytes (file, offset, length);
  if (file)
    (void) vkf_refuse_format (error, "Its offset and length do not fit %.200s", location);
  return NULL;
}

static GBytes *
take_inline_data (Vkfonnx__Tensor *tensor, VkfDataType type)
{
  gsize size = vkf_data_type_size (type);
  guint8 *bytes;

  if (tensor->has_raw)
    return g_bytes_new_take (g_steal_pointer (&tensor->raw.data), tensor->raw.len);
  if (type == VKF_DATA_FLOAT32)
    return g_bytes_new (tensor->floats, tensor->n_floats * size);
  if (type == VKF_DATA_FLOAT64)
    return g_bytes_new (tensor->doubles, tensor->n_doubles * size);
  if (type == VKF_DATA_INT64)
    return g_bytes_new (tensor->int64s, tensor->n_int64s * size);

  /* ONNX stores every other type in int32_data, with one element in each int32. */
  bytes = g_malloc_n (tensor->n_int32s, size);
  for (gsize n = 0; n < tensor->n_int32s; n++)
    memcpy (bytes + n * size, &tensor->int32s[n], size);
  return g_bytes_new_take (bytes, tensor->n_int32s * size);
}

static gboolean
read_data (Reader *reader, Vkfonnx__Tensor *tensor, const VkfValue **value, GError **error)
{
  g_autoptr (GBytes) bytes = NULL;
  const gint64 *sizes = (const gint64 *) tensor->dims;
  VkfDataType type = tensor->type;
  VkfIndexing shape;
  gsize size;

  if (vkf_data_type_size (type) == 0)
    return vkf_refuse_format (error, "Its data type, %d, is not supported", tensor->type);
  if (!vkf_sizes_are_valid (tensor->n_dims, sizes))
    return vkf_refuse_format (error,
        "Its shape is negative, or past the limit of %d axes and 2^31 numbers", VKF_MAX_RANK);

  shape = vkf_indexing_dense ((gint) tensor->n_dims, sizes);
  size = (gsize) vkf_indexing_count (&shape) * vkf_data_type_size (type);
  bytes = tensor->location == LOCATION_EXTERNAL ? read_external (reader, tensor, size, error)
                                                : take_inline_data (tensor, type);
  if (!bytes)
    return FALSE;
  if (g_bytes_get_size (bytes) != size)
    return vkf_refuse_format (error,
        "It has %" G_GSIZE_FORMAT " bytes, but its shape needs %" G_GSIZE_FORMAT,
        g_bytes_get_size (bytes), size);
  *value = vkf_graph_add_value (reader->graph, type, shape.rank, sizes, g_steal_pointer (&bytes));
  return TRUE;
}

static gboolean
read_tensor (Reader *reader, Vkfonnx__Tensor *tensor, const gchar *name, const VkfValue **value,
    GError **error)
{
  if (read_data (reader, tensor, value, error))
    return TRUE;
  g_prefix_error (error, "Cannot read the tensor '%.200s': ", name);
  return FALSE;
}

/* ---- Nodes ---- */

static const VkfValue *
copy_data (Reader *reader, VkfDataType type, gint rank, gconstpointer data, gsize count)
{
  return vkf_graph_add_value (reader->graph, type, rank, &(gint64){ (gint64) count },
      g_bytes_new (data, count * vkf_data_type_size (type)));
}

static gboolean
read_attribute (Reader *reader, VkfNode *node, const Vkfonnx__Attribute *proto, GError **error)
{
  const VkfValue *value = NULL;

  if (proto->type == ATTRIBUTE_FLOAT)
    value = copy_data (reader, VKF_DATA_FLOAT32, 0, &proto->f, 1);
  else if (proto->type == ATTRIBUTE_INT)
    value = copy_data (reader, VKF_DATA_INT64, 0, &proto->i, 1);
  else if (proto->type == ATTRIBUTE_FLOATS)
    value = copy_data (reader, VKF_DATA_FLOAT32, 1, proto->floats, proto->n_floats);
  else if (proto->type == ATTRIBUTE_INTS)
    value = copy_data (reader, VKF_DATA_INT64, 1, proto->ints, proto->n_ints);
  else if (proto->type == ATTRIBUTE_TENSOR && proto->t &&
      !read_tensor (reader, proto->t, node->label, &value, error))
    return FALSE;
  vkf_graph_add_attribute (
      reader->graph, node, proto->name, proto->type == ATTRIBUTE_STRING ? proto->s : NULL, value);
  return TRUE;
}

static gboolean
is_standard (const gchar *domain)
{
  return !*domain || g_str_equal (domain, "ai.onnx");
}

static gboolean
add_edges (Reader *reader, GArray *edges, gchar **names, gsize count)
{
  for (gsize i = 0; i < count && reader->graph->edges->len <= VKF_MAX_EDGES; i++)
    g_array_append_vals (edges, &(gint){ vkf_graph_find_edge (reader->graph, names[i]) }, 1);
  return reader->graph->edges->len <= VKF_MAX_EDGES;
}

static gboolean
read_node (Reader *reader, const Vkfonnx__Node *proto, GError **error)
{
  g_autofree gchar *op_type = is_standard (proto->domain)
      ? g_strdup (proto->op)
      : g_strconcat (proto->domain, ".", proto->op, NULL);
  VkfNode *node = vkf_graph_add_node (reader->graph, op_type, op_type,
      *proto->name || proto->n_outputs == 0 ? proto->name : proto->outputs[0]);

  if (proto->n_attributes > MAX_ATTRIBUTES ||
      !add_edges (reader, node->inputs, proto->inputs, proto->n_inputs) ||
      !add_edges (reader, node->outputs, proto->outputs, proto->n_outputs))
    return vkf_refuse_format (error,
        "The %s is past the limit of %d attributes, or of %d edges in all", node->label,
        MAX_ATTRIBUTES, VKF_MAX_EDGES);
  for (gsize i = 0; i < proto->n_attributes; i++)
    if (!read_attribute (reader, node, proto->attributes[i], error))
      return FALSE;
  return TRUE;
}

/* ---- The model ---- */

static gboolean
read_input (VkfGraph *graph, gint edge, const Vkfonnx__Port *port, GError **error)
{
  const Vkfonnx__TensorType *tensor = port->type ? port->type->tensor : NULL;

  if (!tensor || !vkf_data_type_is_ieee_float (tensor->type))
    return vkf_refuse_format (
        error, "The input '%.200s' is not a tensor of float, float16 or double", port->name);
  if (tensor->shape && tensor->shape->n_dims > VKF_MAX_RANK)
    return vkf_refuse_format (error, "The input is past the limit of %d axes", VKF_MAX_RANK);

  graph->input = edge;
  graph->input_rank = tensor->shape ? (gint) tensor->shape->n_dims : 0;
  for (gint axis = 0; axis < graph->input_rank; axis++)
    graph->input_sizes[axis] = MAX (tensor->shape->dims[axis]->size, 0);
  return TRUE;
}

static VkfNode *
add_mask_node (VkfGraph *graph, const gchar *op, const gint *inputs, guint n_inputs, gint output)
{
  VkfNode *node = vkf_graph_add_node (graph, op, op, PIXEL_MASK);

  vkf_node_connect (node, inputs, n_inputs, output);
  return node;
}

/* Defines the input PIXEL_MASK as ones, with its declared height and width, or else the image's. */
static void
fill_pixel_mask (Reader *reader, const Vkfonnx__Port *port)
{
  VkfGraph *graph = reader->graph;
  const Vkfonnx__TensorType *tensor = port->type ? port->type->tensor : NULL;
  gint sizes = vkf_graph_find_edge (graph, NULL);
  gint64 declared[3] = { 1 };
  VkfNode *node;

  for (gsize axis = 1; tensor && tensor->shape && tensor->shape->n_dims == 3 && axis < 3; axis++)
    declared[axis] = tensor->shape->dims[axis]->size;
  if (declared[1] > 0 && declared[2] > 0) {
    vkf_graph_get_edge (graph, sizes)->constant =
        copy_data (reader, VKF_DATA_INT64, 1, declared, 3);
  } else {
    gint shape = vkf_graph_find_edge (graph, NULL);
    gint axes = vkf_graph_add_constant_edge (
        graph, copy_data (reader, VKF_DATA_INT64, 1, (gint64[]){ 0, 2, 3 }, 3));

    add_mask_node (graph, "Shape", &graph->input, 1, shape);
    add_mask_node (graph, "Gather", (gint[]){ shape, axes }, 2, sizes);
  }
  node =
      add_mask_node (graph, "ConstantOfShape", &sizes, 1, vkf_graph_find_edge (graph, PIXEL_MASK));
  vkf_graph_add_attribute (graph, node, "value", NULL,
      tensor && vkf_data_type_is_ieee_float (tensor->type)
          ? copy_data (reader, VKF_DATA_FLOAT32, 0, &(gfloat){ 1 }, 1)
          : copy_data (reader, VKF_DATA_INT64, 0, &(gint64){ 1 }, 1));
}

/* The edges below `n_used` are those that the nodes and outputs name. */
static gboolean
read_inputs (Reader *reader, const Vkfonnx__Graph *proto, gint n_used, GError **error)
{
  VkfGraph *graph = reader->graph;
  const Vkfonnx__Port *image = NULL, *mask = NULL;
  gint n_known = (gint) graph->edges->len;

  for (gsize i = 0; i < proto->n_inputs; i++) {
    const Vkfonnx__Port *port = proto->inputs[i];
    gint edge = vkf_graph_find_edge (graph, port->name);

    /* Old exporters list the initializers among the inputs, whether they are used or not. */
    if (edge < n_known &&
        (edge == VKF_NO_EDGE || edge >= n_used || vkf_graph_get_edge (graph, edge)->constant))
      continue;
    if (g_str_equal (port->name, PIXEL_MASK))
      mask = port;
    else if (!image)
      image = port;
  }
  if (!image)
    image = g_steal_pointer (&mask);
  if (image && !read_input (graph, vkf_graph_find_edge (graph, image->name), image, error))
    return FALSE;
  if (mask)
    fill_pixel_mask (reader, mask);
  return TRUE;
}

static gboolean
read_graph (Reader *reader, const Vkfonnx__Graph *proto, GError **error)
{
  VkfGraph *graph = reader->graph;
  gint n_used;

  if (proto->n_nodes > VKF_MAX_NODES || proto->n_initializers > VKF_MAX_EDGES)
    return vkf_refuse_format (error, "The model is past the limit of %d nodes", VKF_MAX_NODES);
  if (proto->n_outputs > 0)
    graph->output = vkf_graph_find_edge (graph, proto->outputs[0]->name);
  /* One more than the limit is enough for vkf_graph_sort_further_outputs () to report it. */
  for (gsize i = 1; i < MIN (proto->n_outputs, VKF_MAX_OUTPUTS + 1); i++)
    g_array_append_vals (
        graph->further_outputs, &(gint){ vkf_graph_find_edge (graph, proto->outputs[i]->name) }, 1);
  for (gsize i = 0; i < proto->n_nodes; i++)
    if (!read_node (reader, proto->nodes[i], error))
      return FALSE;

  /* An initializer whose name has no edge yet is unused. It is not read, so any type is allowed. */
  n_used = (gint) graph->edges->len;
  for (gsize i = 0; i < proto->n_initializers; i++) {
    Vkfonnx__Tensor *tensor = proto->initializers[i];
    gint edge = vkf_graph_find_edge (graph, tensor->name);

    if (edge != VKF_NO_EDGE && edge < n_used &&
        !read_tensor (
            reader, tensor, tensor->name, &vkf_graph_get_edge (graph, edge)->constant, error))
      return FALSE;
  }
  return read_inputs (reader, proto, n_used, error);
}

static gboolean
read_model (Reader *reader, const Vkfonnx__Model *model, GError **error)
{
  for (gsize i = 0; model && i < model->n_opsets; i++)
    if (is_standard (model->opsets[i]->domain))
      reader->graph->opset = (gint) CLAMP (model->opsets[i]->version, 1, G_MAXINT);
  if (!model || !model->graph || reader->graph->opset == 0)
    return vkf_refuse_format (error, "The file is not an ONNX model, or is cut short");
  if (reader->graph->opset < MIN_OPSET || reader->graph->opset > MAX_OPSET)
    return vkf_refuse_format (error, "The model has opset %d, and only %d to %d are supported",
        reader->graph->opset, MIN_OPSET, MAX_OPSET);
  for (gsize i = 0; i < model->n_metadata; i++)
    vkf_graph_add_metadata (reader->graph, model->metadata[i]->key, model->metadata[i]->value);
  return read_graph (reader, model->graph, error);
}

/* Caps protobuf-c's allocations: an empty message is two bytes in the file, but a full struct. */
static void *
allocate_within_budget (void *data, size_t size)
{
  guint64 *budget = data;

  if (size > *budget)
    return NULL;
  *budget -= size;
  return g_try_malloc (MAX (size, 1));
}

static void
free_memory (void *data, void *memory)
{
  g_free (memory);
}

gboolean
vkf_onnx_read (VkfGraph *graph, GBytes *file, const gchar *path, GError **error)
{
  g_autofree gchar *real_path = vkf_file_get_real_path (path), *folder = g_path_get_dirname (path);
  g_autofree gchar *real_folder = g_path_get_dirname (real_path ? real_path : path);
  g_autoptr (GHashTable) external_files =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref);
  Reader reader = { graph, { folder, real_folder }, external_files, g_bytes_get_size (file) };
  guint64 budget = 4 * reader.n_bytes + (256 << 20);
  ProtobufCAllocator allocator = { allocate_within_budget, free_memory, &budget };
  Vkfonnx__Model *model =
      vkfonnx__model__unpack (&allocator, reader.n_bytes, g_bytes_get_data (file, NULL));
  gboolean was_read = read_model (&reader, model, error);

  vkfonnx__model__free_unpacked (model, &allocator);
  return was_read;
}
