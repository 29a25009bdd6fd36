/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads a VkfGraph from ONNX, ncnn, PyTorch or safetensors files. Nothing in a model file is
 * executed as code.
 */
#pragma once

#include "nn/graph.h"

#define VKF_ZIP_MAGIC "PK\3\4"

/* Returns a new graph that is sorted and has only supported operators, or NULL on error. */
VkfGraph *vkf_graph_load (const gchar *path, GError **error);
/* vkf_graph_load () sorts and checks only what the first output needs. This does the rest. */
gboolean vkf_graph_load_further_outputs (VkfGraph *graph, GError **error);

/* All parsers fill an empty `graph` and leave it unsorted. vkf_onnx_read () exists only with the
 * build option `onnx`, and accepts external data only from the folder of `path`, the model's file,
 * from that of the file that `path` links to, and from their subfolders. */
gboolean vkf_ncnn_read (VkfGraph *graph, GBytes *param, GBytes *bin, GError **error);
gboolean vkf_onnx_read (VkfGraph *graph, GBytes *file, const gchar *path, GError **error);
/* These two files have only weights, so the graph is that of the architecture which has such
 * tensors. vkf_safetensors_read () exists only with the build option `safetensors`. */
gboolean vkf_pytorch_read (VkfGraph *graph, GBytes *file, GError **error);
gboolean vkf_safetensors_read (VkfGraph *graph, GBytes *file, GError **error);

/* Returns the contents of a regular file, or NULL on error. Fails without reading if its size plus
 * `used`, the bytes of the model's other files, exceeds `limit`. Also rejects a Git LFS pointer
 * and a web page. */
GBytes *vkf_model_file_read (const gchar *path, guint64 limit, guint64 used, GError **error);

static inline gboolean
vkf_bytes_have_prefix (GBytes *bytes, const gchar *prefix)
{
  return g_bytes_get_size (bytes) >= strlen (prefix) &&
      memcmp (g_bytes_get_data (bytes, NULL), prefix, strlen (prefix)) == 0;
}
