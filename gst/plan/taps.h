/* SPDX-License-Identifier: LGPL-2.1-or-later
 * For each output sample along one axis: which source samples make it, in what shares.
 */
#pragma once

#include "format/info.h"

/* The samples of one grid along one axis */
typedef struct {
  gint shift; /* subsampling */
  gint site; /* of sample 0, in half pixels */
} VkfGrid;

static inline VkfGrid
vkf_grid_of (const VkfFrameInfo *info, gint grid, gint direction)
{
  return (VkfGrid){ vkf_format_grid_shift (&info->format, grid, direction),
    vkf_frame_info_grid_site (info, grid, direction) };
}

typedef struct {
  gint first; /* source index */
  gint count; /* 0 where only the border shows */
  guint weights; /* index into VkfTaps.weights */
  gfloat outside; /* share of the constant border */
} VkfWindow;

typedef struct {
  GArray *windows; /* of VkfWindow, one an entry */
  GArray *weights; /* of gfloat; a window's add up to 1 */
  gint entry_spacing;
  gint tap_step;
  gint last; /* source index */
} VkfTaps;

VkfTaps *vkf_taps_new (gint last);
void vkf_taps_free (VkfTaps *taps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkfTaps, vkf_taps_free)

/* Normalises the weights and drops zeros at either end. */
void vkf_taps_append (
    VkfTaps *taps, gint first, const gdouble *weights, gint count, gdouble outside);
void vkf_taps_append_single (VkfTaps *taps, gint index, gdouble outside);
void vkf_taps_append_border (VkfTaps *taps);
/* Appends all of `other`, or, if that is NULL, `count` entries that nobody will read. */
void vkf_taps_append_all (VkfTaps *taps, const VkfTaps *other, gint count);

/* Entry i is source sample first + i. */
VkfTaps *vkf_taps_new_identity (gint first, gint count);

static inline const VkfWindow *
vkf_taps_window (const VkfTaps *taps, guint entry)
{
  return &g_array_index (taps->windows, VkfWindow, entry);
}

gint vkf_taps_max_count (const VkfTaps *taps);
/* Whether the entries are single taps at equal distances */
gboolean vkf_taps_is_line (const VkfTaps *taps);
gboolean vkf_taps_has_negative_weight (const VkfTaps *taps);
gboolean vkf_taps_has_border (const VkfTaps *taps);
gboolean vkf_taps_blends_border (const VkfTaps *taps);

/* Where each entry's taps start in a table, and how many the longest then has. With `ascending`
 * no entry starts before an earlier one, so that a tile's ends bound all that it reads. */
gint *vkf_taps_lay_out (const VkfTaps *taps, gboolean ascending, gint *count);
/* Appends the rows that shaders/interface.h describes, `count` of them weights. */
void vkf_taps_write_table (const VkfTaps *taps, const gint *starts, gint count, GArray *words);
