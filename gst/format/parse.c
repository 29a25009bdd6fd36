/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Converts caps to VkfFrameInfo and back to tensor dimensions, and reads GstVideoCropMeta.
 */
#include "parse.h"

#include "error.h"
#include "video-formats.h"

/* Returns where width, height and channels are in a tensor's dimensions, counted from innermost. */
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

  *set = (VkfTensorSet){ info->format.type, (gint) vkf_frame_info_n_tensors (info) };
  for (gint i = 0; i < set->n_tensors; i++) {
    VkfFrameInfo tensor;

    vkf_frame_info_get_tensor (info, (guint) i, &tensor);
    set->ranks[i] = VKF_IMAGE_TENSOR_RANK;
    set->dimensions[i][order[0]] = tensor.size[VKF_X];
    set->dimensions[i][order[1]] = tensor.size[VKF_Y];
    set->dimensions[i][order[2]] = tensor.format.n_components;
    set->dimensions[i][3] = tensor.n_images;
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

  if (set->n_tensors > VKF_MAX_IMAGE_TENSORS)
    return vkf_refuse_format (
        error, "Tensor caps exceed the limit of %d tensors", VKF_MAX_IMAGE_TENSORS);
  for (gint i = 0; i < set->n_tensors; i++)
    if (set->ranks[i] > VKF_IMAGE_TENSOR_RANK)
      return vkf_refuse_format (error, "Tensor dimensions \"%s\" exceed the limit of %d axes", text,
          VKF_IMAGE_TENSOR_RANK);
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
  info->further_tensors = vkf_transposed_tensor (size, second[3]);
  return vkf_frame_info_resize (info, size, error);
}

gboolean
vkf_frame_info_from_flat_tensors (VkfFrameInfo *info, const VkfTensorSet *set, GError **error)
{
  VkfFurtherTensors *further = &info->further_tensors;
  gint counts[VKF_MAX_TENSORS] = { 0 };
  VkfFormat format;

  vkf_format_init_tensor (&format, set->type, 1, VKF_TENSOR_LAYOUT_NCHW);
  if (!vkf_frame_info_init (info, &format, (gint[]){ 1, 1 }, 1, error))
    return FALSE;
  for (gint i = 0; i < set->n_tensors; i++) {
    gdouble count = 1;

    for (gint axis = 0; axis < set->ranks[i]; axis++)
      count *= set->dimensions[i][axis];
    if (count * vkf_format_sample_size (&format) > VKF_MAX_BYTES)
      return vkf_refuse_format (
          error, "A tensor of %.0f numbers exceeds the limit of 2 GiB", count);
    counts[i] = (gint) count;
  }
  info->is_flat = TRUE;
  for (; further->count + 1 < (guint) set->n_tensors; further->count++)
    further->shapes[further->count] = (VkfTensorShape){ { counts[further->count + 1], 1 }, 1 };
  return vkf_frame_info_resize (info, (gint[]){ counts[0], 1 }, error);
}

/* Returns a copy of `structure` that is adjusted so that gst_video_info_from_caps () accepts it. */
static GstCaps *
make_video_info_caps (const GstStructure *structure, const VkfFrameInfo *info)
{
  GstCaps *caps = gst_caps_new_full (gst_structure_copy (structure), NULL);
  g_autofree gchar *complete = gst_video_colorimetry_to_string (&info->colorimetry);

  /* GstVideoInfo requires this feature for alternate video, and ignores it for other video. */
  gst_caps_set_features_simple (
      caps, gst_caps_features_from_string (GST_CAPS_FEATURE_FORMAT_INTERLACED));
  if (vkf_format_is_float (&info->format))
    gst_caps_set_simple (caps, "format", G_TYPE_STRING, "RGBA", NULL);
  /* GstVideoInfo's default chroma siting can depend on whether it accepts the colorimetry, so give
   * it the valid colorimetry from vkf_colorimetry_parse (). */
  if (gst_structure_has_field (structure, "colorimetry"))
    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, complete, NULL);
  return caps;
}

gboolean
vkf_check_video_format (const gchar *name, GError **error)
{
  GstVideoFormat known;

  if (vkf_video_format_find (name))
    return TRUE;
  known = name ? gst_video_format_from_string (name) : GST_VIDEO_FORMAT_UNKNOWN;
  if (known == GST_VIDEO_FORMAT_UNKNOWN)
    return vkf_refuse_format (error, "The video format %s is unknown", name ? name : "in the caps");
  return vkf_refuse_format (error, "The %svideo format %s is not supported; add a videoconvert",
      GST_VIDEO_FORMAT_INFO_IS_TILED (gst_video_format_get_info (known)) ? "tiled " : "", name);
}

static gboolean
from_video_structure (VkfFrameInfo *info, const GstStructure *structure, GError **error)
{
  const gchar *name = gst_structure_get_string (structure, "format");
  const gchar *site = gst_structure_get_string (structure, "chroma-site");
  const VkfFormat *format = vkf_video_format_find (name);
  g_autoptr (GstCaps) caps = NULL;
  gint size[2] = { 0, 0 };
  GstVideoInfo video;

  if (!format)
    return vkf_check_video_format (name, error);
  gst_structure_get_int (structure, "width", &size[VKF_X]);
  gst_structure_get_int (structure, "height", &size[VKF_Y]);
  if (!vkf_frame_info_init (info, format, size, 1, error))
    return FALSE;
  vkf_frame_info_set_colorimetry (info,
      vkf_colorimetry_parse (
          gst_structure_get_string (structure, "colorimetry"), format, size[VKF_Y]));
  info->color_space = vkf_color_space_parse (structure, &info->colorimetry, format);

  caps = make_video_info_caps (structure, info);
  if (!gst_caps_is_fixed (caps) || !gst_video_info_from_caps (&video, caps))
    return vkf_refuse_format (error, "The video caps are not valid");
  if (video.par_n < 1)
    return vkf_refuse_format (
        error, "The pixel-aspect-ratio %d/%d is not valid", video.par_n, video.par_d);
  if (video.interlace_mode == GST_VIDEO_INTERLACE_MODE_FIELDS)
    return vkf_refuse_format (
        error, "interlace-mode=fields is not supported, but interleaved, mixed and alternate are");

  /* Parse chroma-site here, because GstVideoInfo discards it if the caps have no colorimetry. */
  info->chroma_site = site ? gst_video_chroma_site_from_string (site) : video.chroma_site;
  info->interlace_mode = video.interlace_mode;
  info->field_order = GST_VIDEO_INFO_FIELD_ORDER (&video);
  info->pixel_aspect = (VkfFraction){ video.par_n, video.par_d };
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

static gint
clamp_to_int (guint number)
{
  return (gint) MIN (number, G_MAXINT);
}

VkfBufferCrop
vkf_buffer_read_crop (GstBuffer *buffer, const VkfFrameInfo *info)
{
  const GstVideoCropMeta *meta = gst_buffer_get_video_crop_meta (buffer);
  const GstVideoMeta *video = gst_buffer_get_video_meta (buffer);
  VkfBufferCrop crop = { 0 };

  if (!meta || meta->width == 0 || meta->height == 0 || vkf_format_is_tensor (&info->format))
    return crop;
  crop.visible = (VkfRect){ { clamp_to_int (meta->x), clamp_to_int (meta->y) },
    { clamp_to_int (meta->width), clamp_to_int (meta->height) } };
  /* For alternate video, GstVideoMeta may have the field's or the frame's height, so ignore it. */
  if (video && info->interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE) {
    crop.frame_size[VKF_X] = clamp_to_int (video->width);
    crop.frame_size[VKF_Y] = clamp_to_int (video->height);
  }
  return crop;
}
