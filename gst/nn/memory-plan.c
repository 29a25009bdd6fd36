/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Plans the GPU memory of a compiled graph. It removes the copies of Concat by aliasing tensors,
 * chooses each tensor's layout, and lets tensors with disjoint lifetimes share memory.
 *
 * A planar tensor is NCHW. A packed tensor is a sequence of planes, each of which interleaves
 * VKF_LANES channels. The arena is the memory for intermediate tensors, and a chunk is one of its
 * buffers. An alias is a tensor that is stored in some of the planes of its parent tensor.
 */
#include "compiled-graph.h"
#include "error.h"

#define ALIGNMENT ((guint64) 256)
/* Above this, padding to VKF_LANES channels wastes little, and packed loads beat planar ones. */
#define MAX_PLANAR_CHANNELS 4

/* ---- Concat. A "piece" is the permute layer that copies one input to the output. ---- */

/* Returns whether the permute `layer` copies complete planes unchanged. If so, `root` receives the
 * outermost tensor that contains them, and `first_plane` the first plane's index in `root`. */
static gboolean
find_copied_planes (const VkfLayer *layer, VkfTensor **root, gint *first_plane)
{
  const VkfPermute *permute = &layer->permute;
  VkfExtent from = layer->inputs[0]->extent, box = permute->box;
  VkfExtent to = layer->output->extent;
  gint64 pixels = vkf_extent_pixels (from), first = permute->indexing.offset / pixels;
  gboolean ends_both = first + box.channels == from.channels &&
      permute->origin.channels + box.channels == to.channels;

  *root = vkf_tensor_find_root (layer->inputs[0], first_plane);
  *first_plane += (gint) (first / VKF_LANES);
  return (*root)->allocation == VKF_ALLOC_ARENA &&
      (*root)->is_float32 == vkf_tensor_find_root (layer->output, NULL)->is_float32 &&
      vkf_indexing_is_contiguous (&permute->indexing) &&
      permute->indexing.offset % (pixels * VKF_LANES) == 0 && from.width == to.width &&
      from.height == to.height && vkf_extent_pixels (box) == pixels &&
      permute->origin.channels % VKF_LANES == 0 && (box.channels % VKF_LANES == 0 || ends_both);
}

static void
set_parent (VkfTensor *tensor, VkfTensor *parent, gint first_plane)
{
  tensor->allocation = VKF_ALLOC_PARENT;
  tensor->parent = parent;
  tensor->first_plane = first_plane;
}

/* If a Concat's inputs already are consecutive planes of one tensor, makes its output an alias of
 * them. This happens in a DenseNet-style dense block, where each Concat is a prefix of the next. */
static gboolean
reuse_pieces (VkfLayer *pieces, guint n_pieces)
{
  VkfTensor *common_root = NULL, *root;
  gint start = 0, plane;

  if (pieces->output->allocation != VKF_ALLOC_ARENA)
    return FALSE;
  for (guint i = 0; i < n_pieces; i++) {
    if (!find_copied_planes (&pieces[i], &root, &plane))
      return FALSE;
    plane -= pieces[i].permute.origin.channels / VKF_LANES;
    if (i > 0 && (root != common_root || plane != start))
      return FALSE;
    common_root = root;
    start = plane;
  }
  set_parent (pieces->output, common_root, start);
  for (guint i = 0; i < n_pieces; i++)
    pieces[i].kind = VKF_LAYER_NONE;
  return TRUE;
}

/* Makes the source of `piece` an alias of its destination, if possible, and removes the copy. */
static void
alias_piece (VkfLayer *piece)
{
  gint plane, start;
  VkfTensor *root, *concat = vkf_tensor_find_root (piece->output, &start);

  if (concat->allocation == VKF_ALLOC_ARENA && find_copied_planes (piece, &root, &plane) &&
      root != concat && vkf_extent_is_equal (root->extent, piece->permute.box)) {
    set_parent (root, concat, start + piece->permute.origin.channels / VKF_LANES);
    piece->kind = VKF_LAYER_NONE;
  }
}

/* Goes from the last layer to the first. A dense block's last Concat then becomes the parent of all
 * its inputs first, which lets reuse_pieces () turn the earlier Concats into aliases. */
static void
alias_concats (VkfCompiledGraph *compiled)
{
  for (guint end = compiled->layers->len, first; end > 0; end = first) {
    VkfLayer *pieces = vkf_compiled_graph_layer (compiled, first = end - 1);

    while (first > 0 && pieces[-1].output == pieces->output)
      pieces = vkf_compiled_graph_layer (compiled, --first);
    if (pieces->kind == VKF_LAYER_PERMUTE && !reuse_pieces (pieces, end - first))
      for (guint i = 0; i < end - first; i++)
        alias_piece (&pieces[i]);
  }
  vkf_compiled_graph_prune (compiled);
}

/* ---- Layouts ---- */

/* Tensors with few channels often have the most pixels, so they become planar, which avoids padding
 * them to VKF_LANES channels. Inputs of convolutions and matrix products, and the parents of
 * aliases, must stay packed. */
static void
choose_formats (VkfCompiledGraph *compiled)
{
  VkfTensor **tensors = (VkfTensor **) compiled->tensors->pdata;

  for (guint id = 0; id < compiled->tensors->len; id++) {
    VkfTensor *tensor = tensors[id];

    if (tensor->allocation == VKF_ALLOC_ARENA || tensor->allocation == VKF_ALLOC_CONSTANT)
      tensor->is_planar = tensor->extent.channels <= MAX_PLANAR_CHANNELS;
  }
  for (guint id = 0; id < compiled->tensors->len; id++)
    if (tensors[id]->parent)
      tensors[id]->parent->is_planar = FALSE;
  for (guint n = 0; n < compiled->layers->len; n++) {
    const VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);

    for (gint i = 0; i < layer->n_inputs && vkf_layer_multiplies_matrices (layer); i++)
      layer->inputs[i]->is_planar = FALSE;
  }
}

/* ---- Lifetimes ---- */

/* Places `tensor` in the first gap of the arena that is large enough, and adds it to `live`, which
 * holds the tensors that may still be in use, sorted by arena chunk and offset. */
static void
allocate (VkfCompiledGraph *compiled, GPtrArray *live, VkfTensor *tensor, guint64 max_bytes)
{
  guint64 bytes = vkf_compiled_graph_get_bytes (compiled, tensor), offset = 0, *chunk_size;
  guint chunk = 0, index = 0;

  while (index < live->len) {
    const VkfTensor *next = g_ptr_array_index (live, index);

    if (next->last_use < tensor->first_use) {
      g_ptr_array_remove_index (live, index);
      continue;
    }
    if (next->arena_chunk > chunk || (next->arena_chunk == chunk && next->offset >= offset + bytes))
      break;
    if (next->arena_chunk == chunk)
      offset =
          GST_ROUND_UP_N (next->offset + vkf_compiled_graph_get_bytes (compiled, next), ALIGNMENT);
    if (offset + bytes > max_bytes) {
      chunk++;
      offset = 0;
    }
    index++;
  }
  tensor->arena_chunk = chunk;
  tensor->offset = offset;
  g_ptr_array_insert (live, (gint) index, tensor);

  if (chunk == compiled->arena_chunk_sizes->len)
    g_array_set_size (compiled->arena_chunk_sizes, chunk + 1);
  chunk_size = &g_array_index (compiled->arena_chunk_sizes, guint64, chunk);
  *chunk_size = MAX (*chunk_size, offset + bytes);
}

gboolean
vkf_compiled_graph_plan_memory (VkfCompiledGraph *compiled, guint64 max_bytes, GError **error)
{
  g_autoptr (GPtrArray) live = g_ptr_array_new ();

  alias_concats (compiled);
  choose_formats (compiled);
  for (guint n = 0; n < compiled->layers->len; n++) {
    const VkfLayer *layer = vkf_compiled_graph_layer (compiled, n);
    VkfTensor *output = vkf_tensor_find_root (layer->output, NULL);

    for (gint i = -1; i < layer->n_inputs; i++) {
      guint64 bytes = vkf_compiled_graph_get_bytes (
          compiled, i < 0 ? output : vkf_tensor_find_root (layer->inputs[i], NULL));

      if (bytes > max_bytes)
        return vkf_refuse (error, VKF_ERROR_NO_SPACE,
            "The %s needs %" G_GUINT64_FORMAT
            " MiB in one piece, past the limit of %" G_GUINT64_FORMAT,
            layer->label, bytes >> 20, max_bytes >> 20);
    }
    if (output->allocation == VKF_ALLOC_ARENA && output->first_use == n)
      allocate (compiled, live, output, max_bytes);
  }
  return TRUE;
}
