/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Fuzzes the safetensors reader, and what is built from its tensors.
 */
#include "graph-checks.h"
#include "nn/import/import.h"
#include "structure.h"

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  g_autoptr (GBytes) file = g_bytes_new (data, size);
  g_autoptr (VkfGraph) graph = vkf_graph_new ();
  g_autoptr (GError) error = NULL;

  if (vkf_safetensors_read (graph, file, &error))
    compile_and_check (graph);
  else
    g_assert_nonnull (error);
  return 0;
}
