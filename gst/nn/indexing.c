/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reshapes, transposes and broadcasts strided views of tensors, by computing sizes and strides.
 */
#include "indexing.h"

#include <string.h>

gboolean
vkf_sizes_are_valid (gsize rank, const gint64 *sizes)
{
  gint64 count = 1;

  if (rank > VKF_MAX_RANK)
    return FALSE;
  for (gsize axis = 0; axis < rank; axis++) {
    if (sizes[axis] < 0 || sizes[axis] > VKF_MAX_COUNT / count)
      return FALSE;
    count *= MAX (sizes[axis], 1);
  }
  return TRUE;
}

VkfIndexing
vkf_indexing_dense (gint rank, const gint64 *sizes)
{
  VkfIndexing dense = { rank };
  gint64 stride = 1;

  for (gint axis = rank - 1; axis >= 0; axis--) {
    dense.sizes[axis] = sizes[axis];
    dense.strides[axis] = stride;
    stride *= sizes[axis];
  }
  return dense;
}

gint64
vkf_indexing_count_axes (const VkfIndexing *self, gint first, gint end)
{
  gint64 count = 1;

  for (gint axis = first; axis < end; axis++)
    count *= self->sizes[axis];
  return count;
}

VkfIndexing
vkf_indexing_distinct (const VkfIndexing *self)
{
  VkfIndexing distinct = *self;

  for (gint axis = 0; axis < self->rank; axis++)
    if (self->strides[axis] == 0)
      distinct.sizes[axis] = MIN (self->sizes[axis], 1);
  return distinct;
}

gint64
vkf_indexing_count_distinct (const VkfIndexing *self)
{
  VkfIndexing distinct = vkf_indexing_distinct (self);

  return vkf_indexing_count (&distinct);
}

gint64
vkf_indexing_get_offset (const VkfIndexing *self, gint64 n)
{
  gint64 offset = self->offset;

  for (gint axis = self->rank - 1; axis >= 0 && n > 0; axis--) {
    offset += n % self->sizes[axis] * self->strides[axis];
    n /= self->sizes[axis];
  }
  return offset;
}

VkfIndexing
vkf_indexing_simplify (const VkfIndexing *self)
{
  VkfIndexing simple = { 0, { 1 }, { 1 }, self->offset };

  for (gint axis = 0; axis < self->rank; axis++) {
    gint64 size = self->sizes[axis], stride = self->strides[axis];

    if (size == 1)
      continue;
    if (simple.rank > 0 && simple.strides[simple.rank - 1] == size * stride)
      size *= simple.sizes[--simple.rank];
    simple.sizes[simple.rank] = size;
    simple.strides[simple.rank++] = stride;
  }
  simple.rank = MAX (simple.rank, 1);
  return simple;
}

gboolean
vkf_indexing_is_contiguous (const VkfIndexing *self)
{
  VkfIndexing simple = vkf_indexing_simplify (self);

  return simple.rank == 1 && simple.strides[0] == 1;
}

gboolean
vkf_indexing_is_equivalent (const VkfIndexing *a, const VkfIndexing *b)
{
  VkfIndexing first = vkf_indexing_simplify (a), second = vkf_indexing_simplify (b);

  return first.offset == second.offset &&
      memcmp (first.sizes, second.sizes, sizeof first.sizes) == 0 &&
      memcmp (first.strides, second.strides, sizeof first.strides) == 0;
}

VkfIndexing
vkf_indexing_transpose (const VkfIndexing *self, const gint64 *order)
{
  VkfIndexing transposed = *self;

  for (gint axis = 0; axis < self->rank; axis++) {
    transposed.sizes[axis] = self->sizes[order[axis]];
    transposed.strides[axis] = self->strides[order[axis]];
  }
  return transposed;
}

gboolean
vkf_indexing_reshape (VkfIndexing *self, gint rank, const gint64 *sizes)
{
  VkfIndexing remaining = vkf_indexing_simplify (self), shaped = vkf_indexing_dense (rank, sizes);
  gint from = remaining.rank - 1;

  shaped.offset = self->offset;
  /* Splits the new axes off the old ones, last axis first. An uneven split would need a copy. */
  for (gint axis = rank - 1; axis >= 0 && vkf_indexing_count (self) > 0; axis--) {
    if (remaining.sizes[from] == 1 && from > 0)
      from--;
    if (remaining.sizes[from] % sizes[axis] != 0)
      return FALSE;
    shaped.strides[axis] = remaining.strides[from];
    remaining.sizes[from] /= sizes[axis];
    remaining.strides[from] *= sizes[axis];
  }
  *self = shaped;
  return TRUE;
}

void
vkf_indexing_unite_sizes (VkfIndexing *self, const VkfIndexing *other)
{
  for (; self->rank < other->rank; self->rank++) {
    memmove (self->sizes + 1, self->sizes, (gsize) self->rank * sizeof *self->sizes);
    self->sizes[0] = 1;
  }
  for (gint axis = 0; axis < other->rank; axis++) {
    gint64 *size = &self->sizes[self->rank - other->rank + axis];

    if (*size == 1)
      *size = other->sizes[axis];
  }
}

gboolean
vkf_indexing_broadcast (VkfIndexing *self, gint rank, const gint64 *sizes)
{
  VkfIndexing broadcast = { rank, .offset = self->offset };

  if (self->rank > rank)
    return FALSE;
  for (gint axis = 0; axis < rank; axis++) {
    gint src_axis = axis - (rank - self->rank);

    broadcast.sizes[axis] = sizes[axis];
    if (src_axis < 0 || self->sizes[src_axis] == 1)
      continue;
    if (self->sizes[src_axis] != sizes[axis])
      return FALSE;
    broadcast.strides[axis] = self->strides[src_axis];
  }
  *self = broadcast;
  return TRUE;
}

gchar *
vkf_indexing_describe (const VkfIndexing *self)
{
  GString *text = g_string_new (self->rank > 0 ? NULL : "one number");

  for (gint axis = 0; axis < self->rank; axis++)
    g_string_append_printf (text, "%s%" G_GINT64_FORMAT, axis > 0 ? "x" : "", self->sizes[axis]);
  return g_string_free (text, FALSE);
}
