/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The layout of a session's arena, which is the GPU memory for intermediate tensors. It consists of
 * chunks, which are buffers. All graphs of the session share it, and each chunk repeats for each
 * image of a batch.
 */
#pragma once

#include "gpu/dispatch-list.h"
#include "nn/compiled-graph.h"

typedef struct {
  GArray *chunk_sizes; /* a guint64 for each chunk: its bytes for one image */
  gint n_images;
} VkfArena;

/* The arena gets fewer than `n_images` if they would need much memory. */
void vkf_arena_init (
    VkfArena *arena, const VkfCompiledGraph *const *graphs, guint n_graphs, gint n_images);
void vkf_arena_clear (VkfArena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VkfArena, vkf_arena_clear)

/* Call this before adding other buffers, so that chunk n gets binding VKF_N_CALLER_BINDINGS + n. */
gboolean vkf_arena_add_chunks (const VkfArena *arena, VkfDispatchList *list, GError **error);

/* Returns the bytes from one image's `tensor` to the next image's, or 0 if there is no other. */
guint64 vkf_arena_get_image_stride (
    const VkfArena *arena, const VkfCompiledGraph *compiled, VkfTensor *tensor);
