/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses how the axes of a value map to the channels, height and width of a GPU tensor.
 */
#include "layout.h"

/* A convolution's workgroup covers several rows, so a single long row is cut to this width. */
#define ROW_WIDTH 64

VkfExtent
vkf_extent_of (const VkfIndexing *indexing)
{
  if (indexing->rank < 3)
    return (VkfExtent){ 1, 1, (gint) vkf_indexing_count (indexing) };
  return (VkfExtent){ (gint) indexing->sizes[indexing->rank - 1],
    (gint) indexing->sizes[indexing->rank - 2],
    (gint) vkf_indexing_count_axes (indexing, 0, indexing->rank - 2) };
}

static VkfAxisLayout
default_layout (const VkfIndexing *shape)
{
  return (VkfAxisLayout){ VKF_ALL_AXES, vkf_extent_of (shape) };
}

/* Returns the size of the last axis that is longer than 1, from the axis `first` on. */
static gint64
find_width (const VkfIndexing *shape, gint first)
{
  for (gint axis = shape->rank - 1; axis >= first; axis--)
    if (shape->sizes[axis] > 1)
      return shape->sizes[axis];
  return 1;
}

/* Orders the axes by falling stride. An axis of size 1 keeps its place. */
static void
sort_axes (const VkfIndexing *shape, gint64 *order)
{
  for (gint i = 0; i < shape->rank; i++)
    for (gint j = i + 1; j < shape->rank && shape->sizes[i] > 1; j++)
      if (shape->sizes[j] > 1 && ABS (shape->strides[order[j]]) > ABS (shape->strides[order[i]])) {
        gint64 axis = order[i];

        order[i] = order[j];
        order[j] = axis;
      }
}

VkfAxisLayout
vkf_axis_layout_as_stored (const VkfValue *value)
{
  VkfAxisLayout layout = default_layout (&value->shape);
  gint64 count = vkf_value_count (value), pixels, channels, width;
  VkfIndexing sorted;
  gint n_leading = 0;

  if (!value->tensor || vkf_indexing_count_distinct (&value->shape) < count)
    return layout;
  sort_axes (&value->shape, layout.order);
  sorted = vkf_indexing_transpose (&value->shape, layout.order);
  pixels = vkf_extent_pixels (value->tensor->extent);
  if (vkf_indexing_is_contiguous (&sorted) && count % pixels == 0) {
    layout.extent = value->tensor->extent;
    layout.extent.channels = (gint) (count / pixels);
    return layout;
  }

  while (n_leading < sorted.rank &&
      (sorted.sizes[n_leading] == 1 || sorted.strides[n_leading] % pixels == 0))
    n_leading++;
  channels = vkf_indexing_count_axes (&sorted, 0, n_leading);
  width = find_width (&sorted, n_leading);
  layout.extent = channels == 1 || channels == count
      ? vkf_extent_of (&sorted)
      : (VkfExtent){ (gint) width, (gint) (count / channels / width), (gint) channels };
  return layout;
}

VkfAxisLayout
vkf_axis_layout_with_channels (const VkfValue *value, gint first, gint end)
{
  gint64 channels = vkf_indexing_count_axes (&value->shape, first, end);
  gint64 pixels = vkf_value_count (value) / MAX (channels, 1), width;
  VkfAxisLayout layout = { VKF_ALL_AXES };
  VkfIndexing moved;

  for (gint i = 0; i < end; i++)
    layout.order[i] = (first + i) % end;
  moved = vkf_indexing_transpose (&value->shape, layout.order);
  width = find_width (&moved, end - first);
  if (value->tensor && vkf_extent_pixels (value->tensor->extent) == pixels)
    width = value->tensor->extent.width;
  else if (width == pixels && width % ROW_WIDTH == 0)
    width = ROW_WIDTH;
  layout.extent = (VkfExtent){ (gint) width, (gint) (pixels / width), (gint) channels };
  return layout;
}

gint
vkf_value_find_channel_axis (const VkfValue *value)
{
  gint64 pixels = value->tensor ? vkf_extent_pixels (value->tensor->extent) : 1;

  for (gint axis = 0; axis < value->shape.rank && pixels > 1; axis++)
    if (value->shape.sizes[axis] > 1 && value->shape.strides[axis] == pixels)
      return axis;
  return -1;
}

void
vkf_axis_layouts_for_reshape (
    const VkfValue *value, const VkfIndexing *shape, VkfAxisLayout *from, VkfAxisLayout *to)
{
  gint channel_axis = vkf_value_find_channel_axis (value);
  gint lowest =
      channel_axis < 0 || value->shape.sizes[channel_axis] == value->tensor->extent.channels
      ? 0
      : channel_axis;

  *from = *to = default_layout (shape);
  /* Look for the axis of `shape` that is the channel axis of `value`. The last axis may also merge
   * the channel axis with the axes before it, as when attention heads are joined. `lowest` allows
   * that only if the channel axis has all of the tensor's channels, which rules out a pixel
   * shuffle.
   */
  for (gint first = channel_axis; first >= lowest; first--) {
    gint64 outer = vkf_indexing_count_axes (&value->shape, 0, first);
    gint64 size = vkf_indexing_count_axes (&value->shape, first, channel_axis + 1);

    for (gint axis = first == channel_axis ? 0 : MAX (shape->rank - 1, 0); axis < shape->rank;
         axis++)
      if (shape->sizes[axis] == size && vkf_indexing_count_axes (shape, 0, axis) == outer &&
          (outer > 1 || axis >= shape->rank - 2)) {
        *from = vkf_axis_layout_with_channels (value, first, channel_axis + 1);
        *to = vkf_axis_layout_with_channels (&(VkfValue){ *shape, value->tensor }, axis, axis + 1);
        from->extent = to->extent;
        return;
      }
  }
}

void
vkf_indexing_drop_repeats (VkfIndexing *indexing, VkfExtent *extent)
{
  VkfIndexing rest = vkf_indexing_simplify (indexing);
  VkfIndexing reversed = { .offset = indexing->offset };
  gint periods[] = { extent->width, extent->height, extent->channels };

  /* Splits the width, then the height and then the channels off the end of `rest`. */
  for (gint d = 0; d < 3; d++) {
    gint64 size = periods[d], covered = 1;
    gint n_kept = reversed.rank;

    for (periods[d] = 1; covered < size;) {
      gint64 *left = &rest.sizes[rest.rank - 1], *stride = &rest.strides[rest.rank - 1];
      gint64 part = MIN (*left, size / covered);

      if (*left % part != 0 || size / covered % part != 0 || reversed.rank == VKF_MAX_RANK)
        return;
      reversed.sizes[reversed.rank] = part;
      reversed.strides[reversed.rank++] = *stride;
      covered *= part;
      if (*stride != 0 || (d == 2 && periods[d] > 1)) {
        periods[d] = (gint) covered;
        n_kept = reversed.rank;
      }
      *stride *= part;
      *left /= part;
      rest.rank -= *left == 1;
    }
    reversed.rank = n_kept;
  }

  *extent = (VkfExtent){ periods[0], periods[1], periods[2] };
  *indexing = reversed;
  for (gint axis = 0; axis < reversed.rank; axis++) {
    indexing->sizes[axis] = reversed.sizes[reversed.rank - 1 - axis];
    indexing->strides[axis] = reversed.strides[reversed.rank - 1 - axis];
  }
}
