/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads the parameters and weights of one ncnn layer, and adds ONNX nodes for it to the graph.
 */
#include "ncnn-layer.h"

#include "error.h"

/* In ncnn's .bin file, some arrays of weights start with a 32-bit tag for their data type. */
#define TAG_FLOAT32 0
#define TAG_OTHER_FLOAT32 0x0002c056
#define TAG_FLOAT16 0x01306b47
#define TAG_INT8 0x000d4b38

void
vkf_ncnn_fail (VkfNcnnLayer *self, const gchar *format, ...)
{
  g_autofree gchar *cause = NULL;
  va_list arguments;

  if (self->error)
    return;
  va_start (arguments, format);
  cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  (void) vkf_refuse_format (
      &self->error, "The %.80s layer '%.200s' %s", self->type, self->name, cause);
}

void
vkf_ncnn_refuse_parameter (VkfNcnnLayer *self, gint key)
{
  const GArray *values = self->parameters[key];
  gchar first[G_ASCII_DTOSTR_BUF_SIZE];

  g_ascii_formatd (
      first, sizeof first, "%g", values->len > 0 ? g_array_index (values, gdouble, 0) : 0);
  if (self->strings[key])
    vkf_ncnn_fail (self, "has %d=\"%.40s\", which is not supported", key, self->strings[key]);
  else
    vkf_ncnn_fail (
        self, "has %d=%s%s, which is not supported", key, first, values->len > 1 ? ",..." : "");
}

const GArray *
vkf_ncnn_get_array (VkfNcnnLayer *self, gint key)
{
  self->used_keys |= 1u << key;
  if (self->strings[key])
    vkf_ncnn_refuse_parameter (self, key);
  return self->parameters[key];
}

const gchar *
vkf_ncnn_get_string (VkfNcnnLayer *self, gint key)
{
  if (!self->strings[key])
    return "";
  self->used_keys |= 1u << key;
  return self->strings[key];
}

gdouble
vkf_ncnn_get_float (VkfNcnnLayer *self, gint key, gdouble fallback)
{
  const GArray *values = vkf_ncnn_get_array (self, key);

  if (values->len > 1)
    vkf_ncnn_refuse_parameter (self, key);
  return values->len > 0 ? g_array_index (values, gdouble, 0) : fallback;
}

gint
vkf_ncnn_get_int (VkfNcnnLayer *self, gint key, gint fallback)
{
  gdouble number = vkf_ncnn_get_float (self, key, fallback);
  gint64 integer = vkf_to_integer (number);

  if ((gdouble) integer != number)
    vkf_ncnn_refuse_parameter (self, key);
  return (gint) CLAMP (integer, -G_MAXINT, G_MAXINT);
}

gint
vkf_ncnn_get_enum (VkfNcnnLayer *self, gint key, gint n_choices)
{
  gint choice = vkf_ncnn_get_int (self, key, 0);

  if (choice >= 0 && choice < n_choices)
    return choice;
  vkf_ncnn_refuse_parameter (self, key);
  return 0;
}

gdouble
vkf_ncnn_convert_axis (VkfNcnnLayer *self, gdouble axis)
{
  if (!(axis >= -self->rank && axis < self->rank))
    vkf_ncnn_fail (self, "names an axis that its input lacks");
  return 1 + (axis < 0 ? axis + self->rank : axis);
}

static GBytes *
take_bytes (VkfNcnnLayer *self, gsize size)
{
  gsize start = self->bin_offset, padded = GST_ROUND_UP_N (size, (gsize) 4);

  if (padded > g_bytes_get_size (self->bin) - start) {
    vkf_ncnn_fail (
        self, "needs more weights than the .bin has: it is cut short, or another model's");
    return NULL;
  }
  self->bin_offset += padded;
  return g_bytes_new_from_bytes (self->bin, start, size);
}

gint
vkf_ncnn_load (VkfNcnnLayer *self, gboolean is_tagged, gint rank, const gint64 *sizes)
{
  g_autoptr (GBytes) header = is_tagged ? take_bytes (self, sizeof (guint32)) : NULL;
  guint32 tag = header ? GST_READ_UINT32_LE (g_bytes_get_data (header, NULL)) : TAG_FLOAT32;
  VkfDataType type = tag == TAG_FLOAT16 ? VKF_DATA_FLOAT16 : VKF_DATA_FLOAT32;
  VkfIndexing shape;
  GBytes *bytes;

  if (!vkf_sizes_are_valid ((gsize) rank, sizes))
    vkf_ncnn_fail (self, "has weights of a negative size, or past the limit of 2^31 numbers");
  if (tag == TAG_INT8)
    vkf_ncnn_fail (self, "has int8 weights, which are not supported");
  if (tag != TAG_FLOAT32 && tag != TAG_OTHER_FLOAT32 && tag != TAG_FLOAT16)
    vkf_ncnn_fail (self,
        "finds neither float32 nor float16 weights in the .bin, "
        "which may be damaged or another model's");
  if (self->error)
    return VKF_NO_EDGE;
  shape = vkf_indexing_dense (rank, sizes);
  bytes = take_bytes (self, (gsize) vkf_indexing_count (&shape) * vkf_data_type_size (type));
  if (!bytes)
    return VKF_NO_EDGE;
  return vkf_graph_add_constant_edge (
      self->graph, vkf_graph_add_value (self->graph, type, rank, sizes, bytes));
}

static const VkfValue *
add_values (VkfNcnnLayer *self, const gdouble *values, guint count)
{
  return vkf_graph_add_numbers (self->graph, 1, &(gint64){ count }, values);
}

gint
vkf_ncnn_constant (VkfNcnnLayer *self, const gdouble *values, guint count)
{
  return vkf_graph_add_constant_edge (self->graph, add_values (self, values, count));
}

gint
vkf_ncnn_emit (VkfNcnnLayer *self, const gchar *op, const gint *inputs, guint n_inputs)
{
  gint output = vkf_graph_find_edge (self->graph, NULL);

  self->node = vkf_graph_add_node (self->graph, op, self->type, self->name);
  vkf_node_connect (self->node, inputs, n_inputs, output);
  return output;
}

void
vkf_ncnn_set (VkfNcnnLayer *self, const gchar *name, const gdouble *values, guint count)
{
  vkf_graph_add_attribute (self->graph, self->node, name, NULL, add_values (self, values, count));
}

void
vkf_ncnn_set_string (VkfNcnnLayer *self, const gchar *name, const gchar *string)
{
  vkf_graph_add_attribute (self->graph, self->node, name, string, NULL);
}
