/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Computes the memory layout of video frames and tensors, and checks their size limits. Also
 * derives each component's VkfEncoding, the offset and scale from stored samples to values.
 */
#include "info.h"

#include <math.h>

#include "error.h"

#define PALETTE_BYTES 1024

gboolean
vkf_check_size (gint64 width, gint64 height, GError **error)
{
  if (width < 1 || height < 1 || width > VKF_MAX_EXTENT || height > VKF_MAX_EXTENT)
    return vkf_refuse_format (error,
        "A size of %" G_GINT64_FORMAT "x%" G_GINT64_FORMAT
        " is outside the limit of 1 to %d pixels each way",
        width, height, VKF_MAX_EXTENT);
  return TRUE;
}

gint64
vkf_frame_info_buffer_images (const VkfFrameInfo *info)
{
  gint64 n_images = info->n_images;

  for (guint i = 0; i < info->further_tensors.count; i++)
    n_images += info->further_tensors.shapes[i].n_images;
  return n_images;
}

/* The bytes of the first `n_tensors` tensors. Tensors have no padding. */
static guint64
count_bytes (const VkfFrameInfo *info, guint n_tensors)
{
  guint64 bytes = (guint64) info->image_bytes * (guint64) info->n_images;

  for (guint i = 0; i + 1 < n_tensors; i++) {
    const gint *size = info->further_tensors.shapes[i].size;

    bytes += (guint64) size[VKF_X] * (guint64) size[VKF_Y] *
        (guint64) (info->format.n_components * vkf_format_sample_size (&info->format)) *
        (guint64) info->further_tensors.shapes[i].n_images;
  }
  return bytes;
}

guint64
vkf_frame_info_buffer_bytes (const VkfFrameInfo *info)
{
  return count_bytes (info, vkf_frame_info_n_tensors (info));
}

static gboolean
check_bytes (guint64 bytes, gint64 n_images, GError **error)
{
  if (n_images > VKF_MAX_IMAGES)
    return vkf_refuse_format (error,
        "A batch of %" G_GINT64_FORMAT " images exceeds the limit of %d", n_images, VKF_MAX_IMAGES);
  if (bytes > VKF_MAX_BYTES)
    return vkf_refuse_format (error,
        "A buffer of %" G_GUINT64_FORMAT " bytes exceeds the limit of 2 GiB (%d bytes)", bytes,
        VKF_MAX_BYTES);
  return TRUE;
}

gint
vkf_frame_info_group_size (const VkfFrameInfo *info, gint group, gint axis)
{
  gboolean is_halved = axis == VKF_Y && info->field == VKF_WHOLE_FRAME &&
      info->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE;

  return GST_VIDEO_SUB_SCALE (
      vkf_format_group_shift (&info->format, group, axis) + is_halved, info->size[axis]);
}

gint
vkf_frame_info_group_site (const VkfFrameInfo *info, gint group, gint axis)
{
  GstVideoChromaSite cosited =
      axis == VKF_X ? GST_VIDEO_CHROMA_SITE_H_COSITED : GST_VIDEO_CHROMA_SITE_V_COSITED;

  return info->chroma_site & cosited
      ? 0
      : (1 << vkf_format_group_shift (&info->format, group, axis)) - 1;
}

gint
vkf_frame_info_plane_rows (const VkfFrameInfo *info, gint plane)
{
  if (info->format.has_palette && plane > 0)
    return 1;
  return vkf_frame_info_group_size (info, vkf_format_group_of_plane (&info->format, plane), VKF_Y);
}

gint
vkf_frame_info_pixel_stride (const VkfFrameInfo *info, gint plane)
{
  return info->format.pixel_stride[vkf_format_group_of_plane (&info->format, plane)];
}

gsize
vkf_frame_info_row_bytes (const VkfFrameInfo *info, gint plane)
{
  const VkfFormat *format = &info->format;
  gint group = vkf_format_group_of_plane (format, plane),
       n_fields = vkf_format_n_bit_fields (format);
  gint samples = vkf_frame_info_group_size (info, group, VKF_X) * format->pixel_stride[group];

  if (format->has_palette && plane > 0)
    return PALETTE_BYTES;
  if (n_fields)
    return (gsize) ((samples + n_fields - 1) / n_fields) * (gsize) vkf_format_word_size (format);
  return (gsize) samples * (gsize) vkf_format_sample_size (format);
}

static gboolean
has_gaps (const VkfFrameInfo *info)
{
  const VkfFormat *format = &info->format;
  gsize bits = 0;

  for (gint c = 0; c < format->n_components + format->has_padding; c++) {
    gint group = vkf_format_plane_group_of (format, c);
    gint size = vkf_format_n_bit_fields (format) ? vkf_format_depth_of (format, c)
                                                 : 8 * vkf_format_sample_size (format);

    bits += (gsize) vkf_frame_info_group_size (info, group, VKF_X) *
        (gsize) vkf_frame_info_group_size (info, group, VKF_Y) * (gsize) size;
  }
  return bits != 8 * info->image_bytes;
}

gboolean
vkf_frame_info_resize (VkfFrameInfo *info, const gint size[2], GError **error)
{
  guint64 bytes = 0;
  GstVideoInfo video;

  if (!info->is_flat && !vkf_check_size (size[VKF_X], size[VKF_Y], error))
    return FALSE;
  info->size[VKF_X] = size[VKF_X];
  info->size[VKF_Y] = size[VKF_Y];

  /* Start with rows without padding. Integer video then gets GstVideoInfo's layout instead. */
  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    gsize row_bytes = vkf_frame_info_row_bytes (info, plane);

    info->layout.offset[plane] = bytes;
    info->layout.stride[plane] = (gint) row_bytes;
    bytes += (guint64) row_bytes * (guint64) vkf_frame_info_plane_rows (info, plane);
  }
  info->image_bytes = (gsize) MIN (bytes, G_MAXSIZE);

  if (info->format.video_format != GST_VIDEO_FORMAT_UNKNOWN && bytes <= VKF_MAX_BYTES) {
    if (!gst_video_info_set_interlaced_format (&video, info->format.video_format,
            info->interlace_mode, (guint) size[VKF_X], (guint) size[VKF_Y]))
      return vkf_refuse_format (error, "GStreamer has no layout for %s at %dx%d", info->format.name,
          size[VKF_X], size[VKF_Y]);
    for (gint plane = 0; plane < info->format.n_planes; plane++) {
      info->layout.offset[plane] = video.offset[plane];
      info->layout.stride[plane] = video.stride[plane];
    }
    info->image_bytes = video.size;
  }
  info->has_gaps = has_gaps (info);
  info->chroma_rows = vkf_frame_info_group_size (info, 1, VKF_Y);
  return check_bytes (
      vkf_frame_info_buffer_bytes (info), vkf_frame_info_buffer_images (info), error);
}

gboolean
vkf_frame_info_set_layout (VkfFrameInfo *info, const VkfLayout *layout, gsize bytes, GError **error)
{
  info->layout = *layout;
  info->image_bytes = bytes;
  info->has_gaps = has_gaps (info);
  return check_bytes (bytes, 1, error);
}

gboolean
vkf_frame_info_align_rows (VkfFrameInfo *info, gsize alignment, GError **error)
{
  VkfLayout layout = { 0 };
  gsize bytes = 0;

  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    gsize stride = GST_ROUND_UP_N (vkf_frame_info_row_bytes (info, plane), alignment);

    layout.offset[plane] = bytes;
    layout.stride[plane] = (gint) stride;
    bytes += stride * (gsize) vkf_frame_info_plane_rows (info, plane);
  }
  return vkf_frame_info_set_layout (info, &layout, bytes, error);
}

gboolean
vkf_frame_info_make_deep (VkfFrameInfo *info, GError **error)
{
  const VkfFormat old = info->format;
  const gint size[] = { info->size[VKF_X], info->size[VKF_Y] };
  gboolean is_float = vkf_format_is_float (&old);

  info->format = (VkfFormat){
    .name = is_float ? "planar float32" : "planar uint16",
    .family = old.family,
    .type = is_float ? VKF_TYPE_F32 : VKF_TYPE_U16,
    .depth = is_float ? 32 : 16,
    .n_components = old.n_components,
    .subsampling = { old.subsampling[VKF_X], old.subsampling[VKF_Y] },
    .pixel_stride = { 1, vkf_format_is_subsampled (&old) },
    .n_planes = old.n_components,
  };
  for (gint c = 0; c < old.n_components; c++) {
    gint factor = is_float ? 1 : G_MAXUINT16 / vkf_format_max (&old, vkf_format_depth_of (&old, c));

    info->format.plane[c] = c;
    info->encoding[c].offset *= factor;
    info->encoding[c].range *= factor;
  }
  return vkf_frame_info_resize (info, size, error) &&
      vkf_frame_info_align_rows (info, sizeof (guint32), error);
}

void
vkf_frame_info_set_colorimetry (VkfFrameInfo *info, GstVideoColorimetry colorimetry)
{
  const VkfFormat *format = &info->format;
  gboolean is_signed = vkf_format_is_signed (format);
  gboolean limited = colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235 ||
      (format->family == VKF_FAMILY_YUV && colorimetry.range != GST_VIDEO_COLOR_RANGE_0_255);

  info->colorimetry = colorimetry;
  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++) {
    gboolean is_chroma = format->family == VKF_FAMILY_YUV && (c == 1 || c == 2);
    VkfEncoding *encoding = &info->encoding[c];
    gdouble unit;

    *encoding = (VkfEncoding){ .range = 1, .std = 1 };
    if (vkf_format_is_float (format))
      continue;

    unit = ldexp (1, vkf_format_depth_of (format, c) - 8);
    encoding->offset = is_signed ? -128 * unit : is_chroma ? 128 * unit : 0;
    encoding->range = 256 * unit - 1;
    if (limited && c != VKF_ALPHA) {
      encoding->offset = (is_chroma ? 128 : 16) * unit;
      encoding->range = (is_chroma ? 224 : 219) * unit;
    }
  }
}

gboolean
vkf_frame_info_init (
    VkfFrameInfo *info, const VkfFormat *format, const gint size[2], gint n_images, GError **error)
{
  *info = (VkfFrameInfo){
    .format = *format,
    .n_images = n_images,
    .pixel_aspect = { 1, 1 },
    .rate = { 0, 1 },
  };
  vkf_frame_info_set_colorimetry (info, (GstVideoColorimetry){ 0 });
  return vkf_frame_info_resize (info, size, error);
}

gsize
vkf_frame_info_get_tensor (const VkfFrameInfo *info, guint n, VkfFrameInfo *tensor)
{
  *tensor = *info;
  tensor->further_tensors = (VkfFurtherTensors){ 0 };
  if (n == 0)
    return 0;
  tensor->n_images = info->further_tensors.shapes[n - 1].n_images;
  vkf_frame_info_resize (tensor, info->further_tensors.shapes[n - 1].size, NULL);
  return (gsize) count_bytes (info, n);
}

void
vkf_frame_info_keep_alpha (VkfFrameInfo *info)
{
  VkfFormat *format = &info->format;

  format->family = VKF_FAMILY_GRAY;
  format->depth = vkf_format_depth_of (format, VKF_ALPHA);
  format->n_components = 1;
  format->pixel_stride[1] = format->subsampling[VKF_X] = format->subsampling[VKF_Y] = 0;
  format->plane[0] = format->plane[VKF_ALPHA];
  format->position[0] = format->position[VKF_ALPHA];
  info->encoding[0] = info->encoding[VKF_ALPHA];
  info->color_space = (VkfColorSpace){ 0 };
}

void
vkf_frame_info_get_part (const VkfFrameInfo *info, VkfRect rect, VkfFrameInfo *part)
{
  VkfFrameInfo before = *info; /* the area above and to the left of `rect` */

  memcpy (before.size, rect.origin, sizeof before.size);
  *part = *info;
  memcpy (part->size, rect.size, sizeof part->size);
  for (gint plane = 0; plane < info->format.n_planes; plane++)
    part->layout.offset[plane] += vkf_frame_info_row_bytes (&before, plane) +
        (gsize) vkf_frame_info_plane_rows (&before, plane) * (gsize) info->layout.stride[plane];
  part->chroma_rows -= vkf_frame_info_group_size (&before, 1, VKF_Y);
}

void
vkf_frame_info_repeat_edge (VkfFrameInfo *info, const gint size[2])
{
  for (gint axis = VKF_X; axis <= VKF_Y; axis++) {
    info->repeated[axis] = info->size[axis] - size[axis];
    info->size[axis] = size[axis];
  }
}

void
vkf_frame_info_get_padded (const VkfFrameInfo *picture, VkfFrameInfo *frame)
{
  *frame = *picture;
  for (gint axis = VKF_X; axis <= VKF_Y; axis++) {
    frame->size[axis] += picture->repeated[axis];
    frame->repeated[axis] = 0;
  }
}
