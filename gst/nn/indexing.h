/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A strided view, as in NumPy: it maps the coordinates of a tensor's elements to a flat array.
 *
 * Strides and offsets count elements, not bytes. "The n-th element" means in row-major order.
 */
#pragma once

#include <glib.h>

#define VKF_MAX_RANK 8
/* Initializes an array of VKF_MAX_RANK axes in their own order. */
#define VKF_ALL_AXES \
  { \
    0, 1, 2, 3, 4, 5, 6, 7 \
  }
/* The most elements that a tensor may have, because the shaders use 32-bit indices. */
#define VKF_MAX_COUNT ((gint64) G_MAXINT32)

typedef struct {
  gint rank;
  gint64 sizes[VKF_MAX_RANK];
  gint64 strides[VKF_MAX_RANK];
  gint64 offset;
} VkfIndexing;

/* Rejects negative sizes and shapes past the limits above. Other functions need a valid shape. */
gboolean vkf_sizes_are_valid (gsize rank, const gint64 *sizes);

/* Returns the contiguous row-major view of a shape. */
VkfIndexing vkf_indexing_dense (gint rank, const gint64 *sizes);
/* Returns the product of the sizes of the axes `first` to `end` - 1. */
gint64 vkf_indexing_count_axes (const VkfIndexing *indexing, gint first, gint end);
/* Returns the view without its repeats: each axis with stride 0 has a size of at most 1. */
VkfIndexing vkf_indexing_distinct (const VkfIndexing *indexing);
gint64 vkf_indexing_count_distinct (const VkfIndexing *indexing);
/* Returns the index of the n-th element in the flat array. */
gint64 vkf_indexing_get_offset (const VkfIndexing *indexing, gint64 n);

/* Returns a view of the same elements in the same order, with the fewest axes (at least one). */
VkfIndexing vkf_indexing_simplify (const VkfIndexing *indexing);
gboolean vkf_indexing_is_contiguous (const VkfIndexing *indexing);
gboolean vkf_indexing_is_equivalent (const VkfIndexing *a, const VkfIndexing *b);

VkfIndexing vkf_indexing_transpose (const VkfIndexing *indexing, const gint64 *order);
/* `sizes` must keep the element count. Returns FALSE, changing nothing, if a copy is needed. */
gboolean vkf_indexing_reshape (VkfIndexing *indexing, gint rank, const gint64 *sizes);
/* Sets the rank and sizes of `indexing` to those that it and `other` broadcast to, as in NumPy.
 * A mismatch is left for vkf_indexing_broadcast () to report. */
void vkf_indexing_unite_sizes (VkfIndexing *indexing, const VkfIndexing *other);
/* Broadcasts `indexing` to `sizes` as NumPy does. Returns FALSE if the shapes are incompatible. */
gboolean vkf_indexing_broadcast (VkfIndexing *indexing, gint rank, const gint64 *sizes);

/* Returns the shape as a new string, such as "1x3x64x64". */
gchar *vkf_indexing_describe (const VkfIndexing *indexing);

static inline gint64
vkf_indexing_count (const VkfIndexing *indexing)
{
  return vkf_indexing_count_axes (indexing, 0, indexing->rank);
}
