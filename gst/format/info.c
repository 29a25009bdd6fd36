/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes frames from caps, within the limits.
 */
#include "info.h"

#include "error.h"

gboolean
vkf_check_size (gint64 width, gint64 height, GError **error)
{
  if (width < 1 || height < 1 || width > VKF_MAX_LENGTH || height > VKF_MAX_LENGTH)
    return vkf_refuse_format (error,
        "A size of %" G_GINT64_FORMAT "x%" G_GINT64_FORMAT
        " is outside the limit of 1 to %d a side",
        width, height, VKF_MAX_LENGTH);
  return TRUE;
}

static gboolean
check_bytes (guint64 image_bytes, gint n_images, GError **error)
{
  if (n_images > VKF_MAX_IMAGES)
    return vkf_refuse_format (
        error, "A batch of %d images exceeds the limit of %d", n_images, VKF_MAX_IMAGES);
  if (image_bytes * (guint64) n_images > VKF_MAX_BYTES)
    return vkf_refuse_format (error,
        "A buffer of %" G_GUINT64_FORMAT " bytes exceeds the limit of 2 GiB (%d bytes)",
        image_bytes * (guint64) n_images, VKF_MAX_BYTES);
  return TRUE;
}

gint
vkf_frame_info_grid_size (const VkfFrameInfo *info, gint grid, gint direction)
{
  return GST_VIDEO_SUB_SCALE (
      vkf_format_grid_shift (&info->format, grid, direction), info->size[direction]);
}

gint
vkf_frame_info_grid_site (const VkfFrameInfo *info, gint grid, gint direction)
{
  GstVideoChromaSite cosited =
      direction == VKF_X ? GST_VIDEO_CHROMA_SITE_H_COSITED : GST_VIDEO_CHROMA_SITE_V_COSITED;

  return vkf_format_grid_shift (&info->format, grid, direction) && !(info->chroma_site & cosited);
}

/* Packed 4:2:2 has both grids in one plane, and chroma's pairs of pixels make its rows. */
static gint
plane_grid (const VkfFormat *format, gint plane)
{
  return vkf_format_n_grids (format) == 2 && (plane > 0 || format->n_planes == 1);
}

gint
vkf_frame_info_plane_rows (const VkfFrameInfo *info, gint plane)
{
  return vkf_frame_info_grid_size (info, plane_grid (&info->format, plane), VKF_Y);
}

gsize
vkf_frame_info_row_bytes (const VkfFrameInfo *info, gint plane)
{
  gint grid = plane_grid (&info->format, plane);

  return (gsize) vkf_frame_info_grid_size (info, grid, VKF_X) * (gsize) info->format.step[grid] *
      (gsize) vkf_format_sample_size (&info->format);
}

gboolean
vkf_frame_info_is_word_aligned (const VkfFrameInfo *info)
{
  return info->layout.stride[0] % 4 == 0;
}

gboolean
vkf_frame_info_has_gaps (const VkfFrameInfo *info)
{
  gsize samples = (gsize) info->size[VKF_X] * (gsize) info->size[VKF_Y];

  if (vkf_format_n_grids (&info->format) == 2)
    samples += 2 * (gsize) vkf_frame_info_grid_size (info, 1, VKF_X) *
        (gsize) vkf_frame_info_grid_size (info, 1, VKF_Y);
  else
    samples *= (gsize) (info->format.n_components + info->format.padded);
  return samples * (gsize) vkf_format_sample_size (&info->format) != info->image_bytes;
}

static void
take_video_layout (VkfFrameInfo *info, const GstVideoInfo *video)
{
  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    info->layout.offset[plane] = video->offset[plane];
    info->layout.stride[plane] = video->stride[plane];
  }
  info->image_bytes = video->size;
}

gboolean
vkf_frame_info_resize (VkfFrameInfo *info, const gint size[2], GError **error)
{
  guint64 bytes = 0;
  GstVideoInfo video;

  if (!vkf_check_size (size[VKF_X], size[VKF_Y], error))
    return FALSE;
  info->size[VKF_X] = size[VKF_X];
  info->size[VKF_Y] = size[VKF_Y];

  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    gsize row_bytes = vkf_frame_info_row_bytes (info, plane);

    info->layout.offset[plane] = bytes;
    info->layout.stride[plane] = (gint) row_bytes;
    bytes += (guint64) row_bytes * (guint64) vkf_frame_info_plane_rows (info, plane);
  }
  info->image_bytes = bytes;

  if (info->format.video_format != GST_VIDEO_FORMAT_UNKNOWN && bytes <= VKF_MAX_BYTES) {
    if (!gst_video_info_set_interlaced_format (&video, info->format.video_format,
            info->interlace_mode, (guint) size[VKF_X], (guint) size[VKF_Y]))
      return vkf_refuse_format (error, "GStreamer has no layout for %s at %dx%d", info->format.name,
          size[VKF_X], size[VKF_Y]);
    take_video_layout (info, &video);
    bytes = video.size;
  }
  return check_bytes (bytes, info->n_images + info->n_transposed, error);
}

static void
init_encoding (VkfFrameInfo *info)
{
  const VkfFormat *format = &info->format;
  gboolean is_signed = vkf_format_is_signed (format);
  gboolean limited = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235 ||
      (format->family == VKF_FAMILY_YUV && info->colorimetry.range != GST_VIDEO_COLOR_RANGE_0_255);

  for (gint c = 0; c < VKF_MAX_COMPONENTS; c++) {
    gboolean is_chroma = format->family == VKF_FAMILY_YUV && (c == 1 || c == 2);
    VkfEncoding *encoding = &info->encoding[c];
    gdouble unit;

    *encoding = (VkfEncoding){ .range = 1, .std = 1 };
    if (vkf_format_is_float (format))
      continue;

    unit = 1 << (format->depth - 8);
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
  init_encoding (info);
  return vkf_frame_info_resize (info, size, error);
}

/* Where width, height and channels are among a tensor's dimensions */
static const gint *
axis_order (VkfTensorLayout layout)
{
  static const gint nchw[] = { 0, 1, 2 }, nhwc[] = { 1, 2, 0 };

  return layout == VKF_TENSOR_LAYOUT_NHWC ? nhwc : nchw;
}

void
vkf_frame_info_to_tensors (const VkfFrameInfo *info, VkfTensorSet *set)
{
  const gint *order = axis_order (info->format.tensor_layout);

  *set = (VkfTensorSet){ .type = info->format.type, .n_tensors = info->n_transposed ? 2 : 1 };
  for (gint i = 0; i < set->n_tensors; i++) {
    set->dimensions[i][order[0]] = info->size[i];
    set->dimensions[i][order[1]] = info->size[1 - i];
    set->dimensions[i][order[2]] = info->format.n_components;
    set->dimensions[i][3] = i ? info->n_transposed : info->n_images;
  }
}

gboolean
vkf_frame_info_from_tensors (
    VkfFrameInfo *info, const VkfTensorSet *set, VkfTensorLayout layout, GError **error)
{
  const gint *order = axis_order (layout);
  const gint *first = set->dimensions[0], *second = set->dimensions[1];
  const gint size[] = { first[order[0]], first[order[1]] };
  gint channels = first[order[2]];
  g_autofree gchar *text = vkf_tensor_dimensions_to_string (set);
  VkfFormat format;

  if (channels > VKF_MAX_COMPONENTS)
    return vkf_refuse_format (error,
        "Read as %s, the tensor %s has %d channels, over the limit of %d; "
        "input-layout and tensor-layout say how to read dimensions",
        layout == VKF_TENSOR_LAYOUT_NHWC ? "nhwc (C:W:H:N)" : "nchw (W:H:C:N)", text, channels,
        VKF_MAX_COMPONENTS);

  vkf_format_init_tensor (&format, set->type, channels, layout);
  if (!vkf_frame_info_init (info, &format, size, first[3], error))
    return FALSE;
  if (set->n_tensors == 1)
    return TRUE;

  if (second[order[0]] != size[VKF_Y] || second[order[1]] != size[VKF_X] ||
      second[order[2]] != channels)
    return vkf_refuse_format (
        error, "Expected the second tensor to be the first one transposed, but got %s", text);
  info->n_transposed = second[3];
  return check_bytes (info->image_bytes, info->n_transposed, error) &&
      check_bytes (info->image_bytes, info->n_images + info->n_transposed, error);
}

static gboolean
from_video_structure (VkfFrameInfo *info, const GstStructure *structure, GError **error)
{
  g_autoptr (GstCaps) caps = gst_caps_new_full (gst_structure_copy (structure), NULL);
  const gchar *site = gst_structure_get_string (structure, "chroma-site");
  gint size[2] = { 0, 0 };
  GstVideoInfo video;
  VkfFormat format;

  if (!vkf_format_init_video (&format, gst_structure_get_string (structure, "format")))
    return vkf_refuse_format (error, "The caps name no supported video format");
  gst_structure_get_int (structure, "width", &size[VKF_X]);
  gst_structure_get_int (structure, "height", &size[VKF_Y]);
  if (!vkf_frame_info_init (info, &format, size, 1, error))
    return FALSE;

  /* All other fields mean the same for a format that GstVideoInfo knows. */
  if (vkf_format_is_float (&format))
    gst_caps_set_simple (caps, "format", G_TYPE_STRING, "RGBA", NULL);
  if (!gst_caps_is_fixed (caps) || !gst_video_info_from_caps (&video, caps) || video.par_n < 1 ||
      video.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    return vkf_refuse_format (error, "The video caps are not valid");

  info->colorimetry = video.colorimetry;
  /* GstVideoInfo forgets the siting of caps that have no colorimetry. */
  info->chroma_site = site ? gst_video_chroma_site_from_string (site) : video.chroma_site;
  info->interlace_mode = video.interlace_mode;
  info->pixel_aspect = (VkfFraction){ video.par_n, video.par_d };
  init_encoding (info);
  return vkf_frame_info_resize (info, size, error);
}

gboolean
vkf_frame_info_from_structure (
    VkfFrameInfo *info, const GstStructure *structure, VkfTensorLayout layout, GError **error)
{
  VkfTensorSet set;

  if (vkf_structure_is_tensor (structure)) {
    if (!vkf_tensor_caps_parse (structure, &set, error) ||
        !vkf_frame_info_from_tensors (info, &set, layout, error))
      return FALSE;
  } else if (!from_video_structure (info, structure, error)) {
    return FALSE;
  }
  gst_structure_get_fraction (structure, "framerate", &info->rate.n, &info->rate.d);
  return TRUE;
}

void
vkf_frame_info_get_transposed (const VkfFrameInfo *info, VkfFrameInfo *transposed)
{
  const gint size[] = { info->size[VKF_Y], info->size[VKF_X] };

  *transposed = *info;
  transposed->n_images = info->n_transposed;
  transposed->n_transposed = 0;
  vkf_frame_info_resize (transposed, size, NULL);
}

void
vkf_frame_info_keep_alpha (VkfFrameInfo *info)
{
  vkf_format_keep_component (&info->format, VKF_ALPHA);
  info->encoding[0] = info->encoding[VKF_ALPHA];
}
