/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Chooses how the axes of a value map to the channels, height and width of a GPU tensor.
 *
 * A transformer's values have their channels last, but are views of tensors that have them first.
 * An operator that works in the order in which its input is stored needs no copy of that input.
 */
#pragma once

#include "compiled-graph.h"

/* The value, transposed by `order`, has the same elements in the same order as a CHW tensor. */
typedef struct {
  gint64 order[VKF_MAX_RANK];
  VkfExtent extent;
} VkfAxisLayout;

/* The last two axes become height and width, and the others channels. A shape with fewer than three
 * axes becomes channels only. */
VkfExtent vkf_extent_of (const VkfIndexing *indexing);

/* Returns the layout that is closest to how `value` is stored. For a constant or a broadcast value,
 * that is its own order of axes with vkf_extent_of (). */
VkfAxisLayout vkf_axis_layout_as_stored (const VkfValue *value);
/* Returns a layout in which the axes `first` to `end` - 1 are the channels, and the other axes, in
 * their order, are the pixels. */
VkfAxisLayout vkf_axis_layout_with_channels (const VkfValue *value, gint first, gint end);
/* Returns the axis that steps through the channels of the value's tensor, or -1 if there is none.
 */
gint vkf_value_find_channel_axis (const VkfValue *value);
/* For a reshape that has to copy `value`, chooses layouts of the input and of the result, which has
 * the shape `shape`, that have the same extent and keep the tensor's channels as channels. */
void vkf_axis_layouts_for_reshape (
    const VkfValue *value, const VkfIndexing *shape, VkfAxisLayout *from, VkfAxisLayout *to);

/* `indexing` has the elements of a tensor of `extent`. Shrinks both to one period, where the
 * elements repeat along the width or the height, or are the same in all channels. */
void vkf_indexing_drop_repeats (VkfIndexing *indexing, VkfExtent *extent);
