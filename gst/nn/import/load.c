/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Loads a graph from a model file, and chooses the parser. PyTorch's formats and safetensors are
 * told by the file's contents, and ncnn by its extension. Any other file is taken for ONNX.
 */
#include "import.h"

#include "config.h"
#include "error.h"
#include "nn/lower.h"

#define MAX_PARAM_BYTES (16 << 20)

static gboolean
has_extension (const gchar *path, const gchar *extension)
{
  const gchar *dot = strrchr (path, '.');

  return dot && g_ascii_strcasecmp (dot, extension) == 0;
}

static gboolean
read_ncnn (VkfGraph *graph, const gchar *path, GBytes *param, GError **error)
{
  const gchar *extension = strrchr (path, '.');
  g_autofree gchar *stem = g_strndup (path, (gsize) (extension - path));
  g_autofree gchar *lower = g_strconcat (stem, ".bin", NULL),
                   *upper = g_strconcat (stem, ".BIN", NULL);
  gboolean is_upper =
      !g_file_test (lower, G_FILE_TEST_EXISTS) && g_file_test (upper, G_FILE_TEST_EXISTS);
  g_autoptr (GBytes) bin =
      vkf_model_file_read (is_upper ? upper : lower, VKF_MAX_MODEL_BYTES, 0, error);

  return bin && vkf_ncnn_read (graph, param, bin, error);
}

/* The header's size has 64 bits, of which the upper half is 0, and the header is a JSON object. */
static gboolean
is_safetensors (GBytes *file)
{
  gsize size;
  const gchar *data = g_bytes_get_data (file, &size);

  return size > 8 && memcmp (data + 4, "\0\0\0\0{", 5) == 0;
}

static gboolean
read_safetensors (VkfGraph *graph, GBytes *file, GError **error)
{
#ifdef HAVE_SAFETENSORS
  return vkf_safetensors_read (graph, file, error);
#else
  return vkf_refuse_format (
      error, "This build cannot read safetensors. Install json-glib and build it again");
#endif
}

static gboolean
has_any_prefix (GBytes *file, const gchar *const *prefixes)
{
  while (*prefixes && !vkf_bytes_have_prefix (file, *prefixes))
    prefixes++;
  return *prefixes != NULL;
}

static gboolean
read_file (VkfGraph *graph, const gchar *path, GBytes *file, GError **error)
{
  /* A pickle begins with the opcode PROTO and the number of its protocol. */
  static const gchar *const pytorch[] = { VKF_ZIP_MAGIC, "\x80\2", "\x80\3", "\x80\4", "\x80\5",
    NULL };
  /* These are gzip, xz, Zstandard, 7-Zip and RAR. */
  static const gchar *const compressed[] = { "\x1f\x8b\x08", "\3757zXZ", "\x28\xb5\x2f\xfd",
    "7z\xbc\xaf", "Rar!", NULL };

  /* This comes first, because the size of a header can look like the start of a pickle. */
  if (is_safetensors (file))
    return read_safetensors (graph, file, error);
  if (has_any_prefix (file, pytorch))
    return vkf_pytorch_read (graph, file, error);
  if (has_any_prefix (file, compressed))
    return vkf_refuse_format (error, "The file is a compressed archive. Unpack the model first");
  if (has_extension (path, ".pth") || has_extension (path, ".pt") ||
      has_extension (path, ".ckpt") || has_extension (path, ".safetensors"))
    return vkf_refuse_format (
        error, "The file is neither from torch.save () nor safetensors, or is cut short");
  if (has_extension (path, ".bin"))
    return vkf_refuse_format (error, "Of ncnn's two files, name the .param");
  if (has_extension (path, ".param"))
    return read_ncnn (graph, path, file, error);
#ifdef HAVE_ONNX
  return vkf_onnx_read (graph, file, path, error);
#else
  return vkf_refuse_format (
      error, "This build cannot read ONNX. Install protobuf-c and build it again");
#endif
}

VkfGraph *
vkf_graph_load (const gchar *path, GError **error)
{
  guint64 limit = has_extension (path, ".param") ? MAX_PARAM_BYTES : VKF_MAX_MODEL_BYTES;
  g_autoptr (GBytes) file = vkf_model_file_read (path, limit, 0, error);
  g_autoptr (VkfGraph) graph = vkf_graph_new ();

  if (!file)
    return NULL;
  if (read_file (graph, path, file, error) && vkf_graph_sort (graph, error) &&
      vkf_graph_check_operators (graph, error)) {
    vkf_graph_deduplicate (graph);
    return g_steal_pointer (&graph);
  }
  g_prefix_error (error, "Cannot use the model %s: ", path);
  return NULL;
}

gboolean
vkf_graph_load_further_outputs (VkfGraph *graph, GError **error)
{
  if (!vkf_graph_sort_further_outputs (graph, error) || !vkf_graph_check_operators (graph, error))
    return FALSE;
  vkf_graph_deduplicate (graph);
  return TRUE;
}
