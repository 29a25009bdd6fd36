/* SPDX-License-Identifier: LGPL-2.1-or-later
 * VkfFrameInfo, the counterpart of GstVideoInfo that describes both video frames and tensors.
 *
 * parse.h makes a VkfFrameInfo from caps. format.h defines plane groups and pixel strides.
 */
#pragma once

#include <string.h>

#include "color-space.h"
#include "format.h"
#include "limits.h"

/* The offset and the row stride of each plane, in bytes */
typedef struct {
  gsize offset[VKF_MAX_COMPONENTS];
  gint stride[VKF_MAX_COMPONENTS];
} VkfLayout;

/* A stored sample s represents the value (s - offset) / range * std + mean. That value is nominally
 * in 0..1, or in -0.5..0.5 for chroma. */
typedef struct {
  gdouble offset, range, mean, std;
} VkfEncoding;

typedef enum {
  VKF_WHOLE_FRAME,
  VKF_TOP_FIELD, /* the even rows */
  VKF_BOTTOM_FIELD
} VkfField;

typedef struct {
  gint size[2];
  gint n_images;
} VkfTensorShape;

/* The tensors that follow the first one in a buffer. They have the first tensor's format. */
typedef struct {
  guint count;
  VkfTensorShape shapes[VKF_MAX_TENSORS - 1];
} VkfFurtherTensors;

/* All members but `further_tensors` describe a video frame, or the first tensor of a buffer. */
typedef struct {
  VkfFormat format;
  gint size[2];
  gint repeated[2]; /* extra columns and rows beyond `size`: copies of the last column and row */
  gint n_images; /* the batch size of a tensor; 1 for video */
  VkfFurtherTensors further_tensors;
  /* The tensors hold no images, but a model's results. Each is described as one row of one channel,
   * which may be longer than VKF_MAX_EXTENT. No image kernel reads or writes it. */
  gboolean is_flat;

  VkfLayout layout; /* the default layout, for buffers without GstVideoMeta */
  gsize image_bytes;
  gboolean has_gaps; /* some bits of an image belong to no pixel, such as row padding */
  /* The number of U and V rows that exist in memory. A single field of an interlaced frame can
   * have one row fewer than its height calls for. */
  gint chroma_rows;

  VkfEncoding encoding[VKF_MAX_COMPONENTS];
  GstVideoColorimetry colorimetry;
  VkfColorSpace color_space;
  VkfColorOptions color_options; /* used when this frame is the destination of a conversion */
  GstVideoChromaSite chroma_site;
  GstVideoInterlaceMode interlace_mode;
  GstVideoFieldOrder field_order;
  VkfField field; /* set if this describes only one field of an interlaced frame */
  VkfFraction pixel_aspect;
  VkfFraction rate;
} VkfFrameInfo;

/* Describes a progressive frame without colorimetry. Like the other functions here that take a
 * GError, it fails if the frame exceeds the limits of limits.h. */
gboolean vkf_frame_info_init (
    VkfFrameInfo *info, const VkfFormat *format, const gint size[2], gint n_images, GError **error);
/* Sets the size and resets the layout. Call it too after setting interlace_mode or
 * further_tensors. */
gboolean vkf_frame_info_resize (VkfFrameInfo *info, const gint size[2], GError **error);
/* Both replace info->layout of video. `bytes` is a frame's size, and `alignment` is in bytes. */
gboolean vkf_frame_info_set_layout (
    VkfFrameInfo *info, const VkfLayout *layout, gsize bytes, GError **error);
gboolean vkf_frame_info_align_rows (VkfFrameInfo *info, gsize alignment, GError **error);
/* Changes the format to planar uint16, or to planar float32 if the format is float. The new format
 * represents every sample of the old format exactly. */
gboolean vkf_frame_info_make_deep (VkfFrameInfo *info, GError **error);
/* Also derives info->encoding from colorimetry.range (full or limited) and the format's depth. */
void vkf_frame_info_set_colorimetry (VkfFrameInfo *info, GstVideoColorimetry colorimetry);

/* Describes the buffer's n-th tensor on its own, and returns its offset in the buffer, in bytes. */
gsize vkf_frame_info_get_tensor (const VkfFrameInfo *info, guint n, VkfFrameInfo *tensor);
/* The number of images and the size in bytes, summed over all tensors of the buffer */
gint64 vkf_frame_info_buffer_images (const VkfFrameInfo *info);
guint64 vkf_frame_info_buffer_bytes (const VkfFrameInfo *info);

/* Describes `rect` of a progressive frame as a frame of its own, in the same memory. The origin of
 * `rect` must not separate pixels that share a packed word (v210) or a chroma sample. */
void vkf_frame_info_get_part (const VkfFrameInfo *info, VkfRect rect, VkfFrameInfo *part);
/* Makes `info` describe a picture of `size` in the top left corner of the frame. The frame's other
 * columns and rows are to repeat the picture's last ones. */
void vkf_frame_info_repeat_edge (VkfFrameInfo *info, const gint size[2]);
/* Reverses vkf_frame_info_repeat_edge (): `frame` includes the repeated columns and rows. */
void vkf_frame_info_get_padded (const VkfFrameInfo *picture, VkfFrameInfo *frame);
/* Makes `info` describe only the frame's alpha, as a grey picture in the same memory. */
void vkf_frame_info_keep_alpha (VkfFrameInfo *info);

gboolean vkf_check_size (gint64 width, gint64 height, GError **error);

/* The width or height of a plane group, in samples. With interlace-mode=alternate, the height is
 * that of one field. */
gint vkf_frame_info_group_size (const VkfFrameInfo *info, gint group, gint axis);
/* The chroma siting: the group's first sample is this many half pixels from pixel 0's centre. */
gint vkf_frame_info_group_site (const VkfFrameInfo *info, gint group, gint axis);
gint vkf_frame_info_plane_rows (const VkfFrameInfo *info, gint plane);
/* The number of samples that `plane` stores for each pixel, such as 4 for RGBA. If the plane holds
 * subsampled chroma, it is the number for each U and V pair: 2 for NV12's UV plane, 4 for YUY2. */
gint vkf_frame_info_pixel_stride (const VkfFrameInfo *info, gint plane);
gsize vkf_frame_info_row_bytes (const VkfFrameInfo *info, gint plane);

static inline gboolean
vkf_frame_info_repeats_edge (const VkfFrameInfo *info)
{
  return info->repeated[VKF_X] > 0 || info->repeated[VKF_Y] > 0;
}

/* Whether every row of the default layout starts on a 32-bit word */
static inline gboolean
vkf_frame_info_is_word_aligned (const VkfFrameInfo *info)
{
  return info->layout.stride[0] % 4 == 0;
}

/* The bytes of the frame or the first tensor. vkf_frame_info_buffer_bytes () counts all tensors. */
static inline gsize
vkf_frame_info_bytes (const VkfFrameInfo *info)
{
  return info->image_bytes * (gsize) info->n_images;
}

/* A video frame counts as one tensor. */
static inline guint
vkf_frame_info_n_tensors (const VkfFrameInfo *info)
{
  return 1 + info->further_tensors.count;
}

/* Describes a second tensor (none if `n_images` is 0) whose images have `size` transposed. */
static inline VkfFurtherTensors
vkf_transposed_tensor (const gint size[2], gint n_images)
{
  return (VkfFurtherTensors){ n_images > 0, { { { size[VKF_Y], size[VKF_X] }, n_images } } };
}

static inline VkfRect
vkf_frame_info_rect (const VkfFrameInfo *info)
{
  return (VkfRect){ { 0, 0 }, { info->size[VKF_X], info->size[VKF_Y] } };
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
