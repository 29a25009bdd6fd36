/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Computes the sizes of an arena's chunks, and how many images run at once.
 */
#include "arena.h"

#define ALIGNMENT ((guint64) 128)
/* The images of a batch run at once only as far as their inputs and tensors fit into this. */
#define MAX_BATCH_BYTES ((guint64) 512 << 20)

#define SIZE_AT(sizes, n) g_array_index (sizes, guint64, n)

void
vkf_arena_init (
    VkfArena *self, const VkfCompiledGraph *const *graphs, guint n_graphs, gint n_images)
{
  GArray *sizes = g_array_new (FALSE, TRUE, sizeof (guint64));
  guint64 image_bytes = vkf_compiled_graph_get_bytes (graphs[0], graphs[0]->input);

  for (guint i = 0; i < n_graphs; i++) {
    const GArray *own = graphs[i]->arena_chunk_sizes;

    g_array_set_size (sizes, MAX (sizes->len, own->len));
    for (guint n = 0; n < own->len; n++)
      SIZE_AT (sizes, n) = MAX (SIZE_AT (sizes, n), GST_ROUND_UP_N (SIZE_AT (own, n), ALIGNMENT));
  }
  for (guint n = 0; n < sizes->len; n++)
    image_bytes += SIZE_AT (sizes, n);
  *self = (VkfArena){ sizes, (gint) CLAMP (MAX_BATCH_BYTES / image_bytes, 1, (guint) n_images) };
}

void
vkf_arena_clear (VkfArena *self)
{
  g_clear_pointer (&self->chunk_sizes, g_array_unref);
}

gboolean
vkf_arena_add_chunks (const VkfArena *self, VkfDispatchList *list, GError **error)
{
  guint binding;

  for (guint n = 0; n < self->chunk_sizes->len; n++)
    if (!vkf_dispatch_list_add_scratch (
            list, SIZE_AT (self->chunk_sizes, n) * (guint64) self->n_images, &binding, error))
      return FALSE;
  return TRUE;
}

guint64
vkf_arena_get_image_stride (
    const VkfArena *self, const VkfCompiledGraph *compiled, VkfTensor *tensor)
{
  const VkfTensor *root = vkf_tensor_find_root (tensor, NULL);

  if (self->n_images == 1 || root->allocation == VKF_ALLOC_CONSTANT)
    return 0;
  return root->allocation == VKF_ALLOC_ARENA ? SIZE_AT (self->chunk_sizes, root->arena_chunk)
                                             : vkf_compiled_graph_get_bytes (compiled, root);
}
