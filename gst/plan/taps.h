/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Sample grids, and taps between them. Taps say, for each output sample along one axis, which
 * source samples it is a weighted sum of.
 */
#pragma once

#include "format/field.h"

/* The sample positions of one plane group along one axis of a frame or a field. Plane group 0 has
 * the full-resolution components, and plane group 1 has chroma (see shaders/lib/constants.h). */
typedef struct {
  gint shift; /* log2 of the subsampling factor */
  gint site; /* the position of the frame's sample 0 (chroma siting), in half pixels */
  VkfField field; /* the field whose rows the grid has, or VKF_WHOLE_FRAME */
  gint n_samples;
  gint n_readable; /* samples from this index on must not be read (a field's last chroma row) */
} VkfSampleGrid;

/* A range that includes both ends. It is empty if `last` is less than `first`. */
typedef struct {
  gint first, last;
} VkfSpan;

static inline VkfSampleGrid
vkf_grid_of (const VkfFrameInfo *picture, gint group, gint axis)
{
  gint n_samples = vkf_frame_info_group_size (picture, group, axis);

  return (VkfSampleGrid){
    .shift = vkf_format_group_shift (&picture->format, group, axis),
    .site = vkf_frame_info_group_site (picture, group, axis),
    .field = axis == VKF_Y ? picture->field : VKF_WHOLE_FRAME,
    .n_samples = n_samples,
    .n_readable = group && axis == VKF_Y ? CLAMP (picture->chroma_rows, 1, n_samples) : G_MAXINT,
  };
}

/* Returns the frame's pixels from `origin` to `origin + size - 1`. If the grid belongs to a field,
 * only that field's rows count, and the result is in the field's row numbers. */
static inline VkfSpan
vkf_grid_pixels (VkfSampleGrid grid, gint origin, gint size)
{
  return (VkfSpan){ vkf_field_count_rows (grid.field, origin),
    vkf_field_count_rows (grid.field, origin + size) - 1 };
}

/* Returns vkf_grid_pixels (), or if that is empty, the field's row above `origin`, or its row 0. */
static inline VkfSpan
vkf_grid_source_pixels (VkfSampleGrid grid, gint origin, gint size)
{
  VkfSpan span = vkf_grid_pixels (grid, origin, size);

  if (span.last < span.first)
    span.first = span.last = MAX (span.last, 0);
  return span;
}

/* Returns the samples that cover `pixels`. */
static inline VkfSpan
vkf_grid_samples (VkfSampleGrid grid, VkfSpan pixels)
{
  if (pixels.last < pixels.first)
    return pixels;
  return (VkfSpan){ pixels.first >> grid.shift, pixels.last >> grid.shift };
}

/* Clamps both ends of `samples` to the last readable sample. */
static inline VkfSpan
vkf_grid_clamp_readable (VkfSampleGrid grid, VkfSpan samples)
{
  gint last = grid.n_readable - 1;

  return (VkfSpan){ MIN (samples.first, last), MIN (samples.last, last) };
}

/* Returns the distance between the grid's samples, in samples of the frame with both fields. */
static inline gint
vkf_grid_spacing (VkfSampleGrid grid)
{
  return grid.field == VKF_WHOLE_FRAME ? 1 : 2;
}

/* The adjacent source samples that contribute to one output sample */
typedef struct {
  gint first; /* the index of the first source sample */
  gint count; /* 0 if the output sample shows only the border colour */
  guint weights; /* the index of the first weight in VkfTaps.weights */
  gfloat border_share; /* the border colour's share of the output sample, from 0 to 1 */
} VkfTapRange;

/* What a shader must be able to handle in a VkfTaps. A range is a VkfTapRange. */
typedef enum {
  VKF_TAPS_HAVE_NEGATIVE_WEIGHT = 1 << 0,
  VKF_TAPS_SHOW_BORDER = 1 << 1, /* a range has a share of the border colour */
  VKF_TAPS_BLEND_BORDER = 1 << 2 /* a range has both such a share and source samples */
} VkfTapFlags;

typedef struct {
  GArray *ranges; /* of VkfTapRange; its elements are called entries */
  GArray *weights; /* of gfloat; the weights of each range add up to 1 */
  gint entry_spacing; /* entries per output sample; above 1 if chroma has an entry per pixel */
  gint last; /* the highest source index that may be read */
  gboolean descends; /* later entries read earlier samples, as in a flipped picture */
  gint max_count; /* the largest VkfTapRange.count, and at least 1 */
  guint flags; /* VkfTapFlags */
} VkfTaps;

VkfTaps *vkf_taps_new (gint last);
void vkf_taps_free (VkfTaps *taps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfTaps, vkf_taps_free)

/* Appends an entry. The weights are normalised, and zeros at either end are dropped. */
void vkf_taps_append (
    VkfTaps *taps, gint first, const gdouble *weights, gint count, gdouble border_share);
void vkf_taps_append_single (VkfTaps *taps, gint index, gdouble border_share);
void vkf_taps_append_border (VkfTaps *taps);
/* Appends the `count` entries of `other`, with `border_share` set to 0. If `other` is NULL, it
 * appends `count` empty entries, as placeholders for output that nobody reads. */
void vkf_taps_append_all (VkfTaps *taps, const VkfTaps *other, gint count);

VkfTaps *vkf_taps_new_identity (gint count);

static inline const VkfTapRange *
vkf_taps_range (const VkfTaps *taps, guint entry)
{
  return &g_array_index (taps->ranges, VkfTapRange, entry);
}

/* Returns the source samples that are read, divided by the entries that read any. This is about
 * the ratio of a downscale. */
gdouble vkf_taps_get_ratio (const VkfTaps *taps);

/* Whether every entry reads one sample, and those samples are equally far apart */
gboolean vkf_taps_are_evenly_spaced (const VkfTaps *taps);
