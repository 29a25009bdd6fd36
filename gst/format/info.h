/* SPDX-License-Identifier: LGPL-2.1-or-later
 * What caps say about a frame: its format, size, layout in memory and meaning.
 */
#pragma once

#include <string.h>

#include "tensor-caps.h"

typedef struct {
  gint origin[2];
  gint size[2];
} VkfRect;

typedef struct {
  gint n, d;
} VkfFraction;

/* By plane, in bytes */
typedef struct {
  gsize offset[VKF_MAX_COMPONENTS];
  gint stride[VKF_MAX_COMPONENTS];
} VkfLayout;

/* A stored number s stands for (s - offset) / range * std + mean. */
typedef struct {
  gdouble offset, range, mean, std;
} VkfEncoding;

typedef struct {
  VkfFormat format;
  gint size[2];
  gint n_images;
  gint n_transposed; /* images in a second tensor, whose sides are swapped */

  VkfLayout layout; /* the default one */
  gsize image_bytes;

  VkfEncoding encoding[VKF_MAX_COMPONENTS];
  GstVideoColorimetry colorimetry;
  GstVideoChromaSite chroma_site;
  GstVideoInterlaceMode interlace_mode;
  VkfFraction pixel_aspect;
  VkfFraction rate;
} VkfFrameInfo;

gboolean vkf_frame_info_init (
    VkfFrameInfo *info, const VkfFormat *format, const gint size[2], gint n_images, GError **error);
gboolean vkf_frame_info_from_tensors (
    VkfFrameInfo *info, const VkfTensorSet *set, VkfTensorLayout layout, GError **error);
gboolean vkf_frame_info_from_structure (
    VkfFrameInfo *info, const GstStructure *structure, VkfTensorLayout layout, GError **error);
void vkf_frame_info_to_tensors (const VkfFrameInfo *info, VkfTensorSet *set);

/* The same frame at another size */
gboolean vkf_frame_info_resize (VkfFrameInfo *info, const gint size[2], GError **error);
/* The second tensor on its own */
void vkf_frame_info_get_transposed (const VkfFrameInfo *info, VkfFrameInfo *transposed);
/* Alpha as a grey picture in the same memory */
void vkf_frame_info_keep_alpha (VkfFrameInfo *info);

gboolean vkf_check_size (gint64 width, gint64 height, GError **error);

gint vkf_frame_info_grid_size (const VkfFrameInfo *info, gint grid, gint direction);
/* Where a grid's first sample lies, in half pixels: 0 or 1 */
gint vkf_frame_info_grid_site (const VkfFrameInfo *info, gint grid, gint direction);
gint vkf_frame_info_plane_rows (const VkfFrameInfo *info, gint plane);
gsize vkf_frame_info_row_bytes (const VkfFrameInfo *info, gint plane);
/* Whether every row of the default layout starts on a 32-bit word */
gboolean vkf_frame_info_is_word_aligned (const VkfFrameInfo *info);
/* Whether the default layout has bytes that belong to no pixel */
gboolean vkf_frame_info_has_gaps (const VkfFrameInfo *info);

/* Of the first tensor, where there are two */
static inline gsize
vkf_frame_info_bytes (const VkfFrameInfo *info)
{
  return info->image_bytes * (gsize) info->n_images;
}

static inline gsize
vkf_frame_info_buffer_bytes (const VkfFrameInfo *info)
{
  return info->image_bytes * (gsize) (info->n_images + info->n_transposed);
}

/* In video caps */
static inline const gchar *
vkf_length_field (gint direction)
{
  return direction == VKF_X ? "width" : "height";
}

static inline VkfRect
vkf_frame_info_rect (const VkfFrameInfo *info)
{
  return (VkfRect){ { 0, 0 }, { info->size[VKF_X], info->size[VKF_Y] } };
}

static inline gboolean
vkf_size_is_equal (const gint a[2], const gint b[2])
{
  return a[VKF_X] == b[VKF_X] && a[VKF_Y] == b[VKF_Y];
}

static inline gboolean
vkf_rect_is_equal (VkfRect a, VkfRect b)
{
  return vkf_size_is_equal (a.origin, b.origin) && vkf_size_is_equal (a.size, b.size);
}

static inline gboolean
vkf_layout_is_equal (const VkfLayout *a, const VkfLayout *b)
{
  return memcmp (a, b, sizeof *a) == 0;
}

static inline VkfLayout
vkf_layout_moved (const VkfLayout *layout, gssize bytes)
{
  VkfLayout moved = *layout;

  for (gint plane = 0; plane < VKF_MAX_COMPONENTS; plane++)
    moved.offset[plane] += (gsize) bytes;
  return moved;
}
