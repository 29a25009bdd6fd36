/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Fuzzes the architectures and the graph compiler. Each line of the input is a tensor's name and
 * its sizes, separated by spaces. A mutation of a real file would rarely get past its reader.
 */
#include "graph-checks.h"
#include "nn/import/arch/architectures.h"
#include "structure.h"

#define MAX_COUNT (1 << 19)

static void
add_tensor (VkfGraph *graph, GTree *tensors, const gchar *line)
{
  static const gfloat zeros[MAX_COUNT];
  g_auto (GStrv) words = g_strsplit (line, " ", 1 + VKF_MAX_RANK);
  VkfIndexing shape = { 0 };
  GBytes *bytes;

  if (!words[0])
    return;
  for (; words[1 + shape.rank]; shape.rank++)
    shape.sizes[shape.rank] = g_ascii_strtoll (words[1 + shape.rank], NULL, 10);
  if (!vkf_sizes_are_valid (shape.rank, shape.sizes) || vkf_indexing_count (&shape) > MAX_COUNT)
    return;
  bytes = g_bytes_new_static (zeros, vkf_indexing_count (&shape) * sizeof *zeros);
  g_tree_insert (tensors, g_string_chunk_insert (graph->strings, words[0]),
      (gpointer) vkf_graph_add_value (graph, VKF_DATA_FLOAT32, shape.rank, shape.sizes, bytes));
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  g_autofree gchar *text = g_strndup (size ? (const gchar *) data : "", size);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (VkfGraph) graph = vkf_graph_new ();
  g_autoptr (GTree) tensors = g_tree_new ((GCompareFunc) g_strcmp0);
  g_autoptr (GError) error = NULL;

  for (gchar **line = lines; *line; line++)
    add_tensor (graph, tensors, *line);
  if (vkf_architecture_build (graph, tensors, &error))
    compile_and_check (graph);
  else
    g_assert_nonnull (error);
  return 0;
}
