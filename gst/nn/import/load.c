/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Loads a graph from a model file, and chooses the ONNX or the ncnn parser by the file's extension.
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

static gboolean
read_file (VkfGraph *graph, const gchar *path, GBytes *file, GError **error)
{
  gboolean is_zip =
      g_bytes_get_size (file) >= 4 && memcmp (g_bytes_get_data (file, NULL), "PK\3\4", 4) == 0;

  if (is_zip || has_extension (path, ".pth") || has_extension (path, ".pt") ||
      has_extension (path, ".ckpt") || has_extension (path, ".safetensors"))
    return vkf_refuse_format (error,
        "The file holds PyTorch's weights, without their graph. "
        "Turn it into ONNX with export-onnx.py from the examples");
  if (has_extension (path, ".bin"))
    return vkf_refuse_format (error, "Of ncnn's two files, name the .param");
  if (has_extension (path, ".param"))
    return read_ncnn (graph, path, file, error);
#ifdef HAVE_ONNX
  return vkf_onnx_read (graph, file, path, error);
#else
  return vkf_refuse_format (error,
      "This build reads only ncnn's .param. For ONNX, install protobuf-c and build it again");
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
      vkf_graph_check_operators (graph, error))
    return g_steal_pointer (&graph);
  g_prefix_error (error, "Cannot use the model %s: ", path);
  return NULL;
}
