/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Computes the VkfConfig of a GstVkfImageFilter from its caps, its properties and the crop meta.
 * The source region, config.region, is the part of the frame that the meta and crop-* select.
 */
#include "color/conversion.h"
#include "error.h"
#include "format/field.h"
#include "format/video-formats.h"
#include "image-filter.h"
#include "source-region.h"

#define CLASS_OF GST_VKF_IMAGE_FILTER_GET_CLASS

void
vkf_image_filter_forget_plan (GstVkfImageFilter *self)
{
  self->plan_serial++;
  for (gint scan = 0; scan < VKF_N_SCANS; scan++)
    g_clear_pointer (&self->renderers[scan], vkf_image_renderer_free);
  if (CLASS_OF (self)->forget_plan)
    CLASS_OF (self)->forget_plan (self);
}

gboolean
vkf_image_filter_describe_input (GstVkfImageFilter *self, GError **error)
{
  VkfConfig *config = &self->config;
  VkfFrameInfo *buffer = &config->buffer;
  GstVideoOrientationMethod direction = self->props->direction;

  /* No buffer may be processed until vkf_image_filter_describe_output () has run too. */
  self->needs_update = TRUE;
  vkf_image_filter_forget_plan (self);

  config->orientation = direction == GST_VIDEO_ORIENTATION_AUTO
      ? vkf_image_filter_get_auto_orientation (self)
      : vkf_orientation_from_method (direction);
  config->zoom = self->props->zoom;

  if (!vkf_frame_info_from_structure (buffer, gst_caps_get_structure (self->parent.in_caps, 0),
          self->props->element.input_layout, error))
    return FALSE;
  if ((gint) vkf_frame_info_n_tensors (buffer) > CLASS_OF (self)->max_input_tensors)
    return vkf_refuse_format (error, "This element takes one tensor in a buffer, not two");
  if (!vkf_find_source_region (
          self->props, &self->crop, buffer, &config->visible, &config->region, error))
    return FALSE;
  g_atomic_int_set (&self->is_cropped_by_meta,
      self->crop.frame_size[VKF_X] > 0 || !vkf_size_is_equal (config->visible.size, buffer->size));
  config->results = (VkfResultShapes){ 0 };
  return !CLASS_OF (self)->get_results ||
      CLASS_OF (self)->get_results (self, &config->results, error);
}

/* Returns whether unscaled rows move by an odd distance, so that the top field's rows land in the
 * bottom field. With vertical scaling each field is scaled separately, and rows stay in theirs. */
static gboolean
moves_rows_to_other_field (const VkfGeometry *geometry)
{
  const VkfRect *src = &geometry->src, *dst = &geometry->dst;
  gint first_row = src->origin[VKF_Y] +
      (vkf_orientation_flips (geometry->orientation, VKF_Y) ? src->size[VKF_Y] - 1 : 0);

  return src->size[VKF_Y] == dst->size[VKF_Y] && geometry->hidden[VKF_Y] == 0 &&
      !vkf_orientation_transposes (geometry->orientation) &&
      (first_row + dst->origin[VKF_Y]) % 2 != 0;
}

/* A subclass that interpolates rows (`resamples`) can produce either field order, so it keeps the
 * negotiated order as long as the output size is unchanged. Otherwise the order is the input's,
 * swapped if rows move to the other field. */
static void
choose_field_order (GstVkfImageFilter *self, const VkfFormat *format, VkfOutputShape *shape)
{
  const GstVkfImageFilterClass *klass = CLASS_OF (self);
  const VkfFrameInfo *current = self->out_caps ? &self->config.out : NULL;
  VkfGeometry geometry;

  if (!klass->locate || shape->field_order == GST_VIDEO_FIELD_ORDER_UNKNOWN)
    return;

  shape->any_field_order = klass->resamples;
  klass->locate (self, &shape->picture, format, &geometry);
  if (klass->resamples && current && current->field_order != GST_VIDEO_FIELD_ORDER_UNKNOWN &&
      vkf_size_is_equal (current->size, shape->picture.size))
    shape->field_order = current->field_order;
  else if (moves_rows_to_other_field (&geometry))
    shape->field_order = vkf_field_order_swapped (shape->field_order);
}

static gboolean
get_shape (gpointer data, const VkfCandidate *candidate, VkfOutputShape *shape, GError **error)
{
  GstVkfImageFilter *self = data;
  VkfConfig *config = &self->config;

  memcpy (shape->picture.size, config->region.size, sizeof shape->picture.size);
  if (!vkf_format_is_tensor (candidate->format)) {
    if (!vkf_multiply_rate (&shape->rate, shape->n_images, error))
      return FALSE;
    shape->n_images = 1;
  }

  config->n_parts = 1;
  if (!CLASS_OF (self)->get_shape (self, candidate, shape, error))
    return FALSE;
  memcpy (config->picture_size, shape->picture.size, sizeof config->picture_size);
  choose_field_order (self, candidate->format, shape);
  return vkf_multiply_rate (&shape->rate, config->n_parts, error);
}

/* Returns the frame that video output should resemble. A mask does not have the input's colours. */
static VkfFrameInfo
get_fixation_source (const VkfConfig *config)
{
  VkfFrameInfo source = config->buffer;

  if (config->results.has_mask && !vkf_format_is_tensor (&source.format)) {
    source.format = *vkf_video_format_find ("GRAY8");
    source.color_space = VKF_COLOR_SPACE_SRGB;
    source.chroma_site = GST_VIDEO_CHROMA_SITE_UNKNOWN;
    source.colorimetry = vkf_colorimetry_default (&source.format, source.size[VKF_Y]);
  }
  return source;
}

GstCaps *
vkf_image_filter_fixate (GstVkfImageFilter *self, GstCaps *allowed, GError **error)
{
  const GstVkfImageFilterClass *klass = CLASS_OF (self);
  const VkfElementProperties *props = &self->props->element;
  const VkfConfig *config = &self->config;
  const VkfFrameInfo source = get_fixation_source (config);
  const VkfFixateParams params = {
    .source_caps = gst_caps_get_structure (self->parent.in_caps, 0),
    .source = &source,
    .is_progressive = !klass->keeps_stream || klass->makes_progressive ||
        vkf_orientation_transposes (config->orientation),
    .may_double_rate = vkf_image_filter_may_double_rate (self, self->props) &&
        config->buffer.interlace_mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE,
    .conversion = props->color_options.conversion,
    .preferences = self->preferences & ~(guint) (klass->keeps_stream ? 0 : VKF_SIZE_PREFERENCES),
    .tensor_type = props->tensor_type,
    .tensor_layout = vkf_output_layout (props, &config->buffer),
    .max_tensor_channels = klass->max_tensor_channels,
    .results = config->results.tensors.n_tensors > 0 ? &config->results : NULL,
    .get_shape = get_shape,
    .data = self,
  };

  return vkf_element_fixate_caps (&self->parent, allowed, &params, error);
}

gboolean
vkf_image_filter_apply_tensor_values (
    const VkfTensorValues *values, VkfConfig *config, GError **error)
{
  gboolean from_video = !vkf_format_is_tensor (&config->in.format);
  gboolean to_video = !vkf_format_is_tensor (&config->out.format);

  return vkf_tensor_values_apply (values, &config->in,
             to_video ? VKF_APPLY_NORMALIZATION | VKF_APPLY_CHANNEL_ORDER : 0, error) &&
      vkf_tensor_values_apply (values, &config->out,
          VKF_APPLY_NORMALIZATION | (from_video ? VKF_APPLY_CHANNEL_ORDER : 0), error);
}

/* Updates config.geometry. Returns TRUE if the output is just a copy of the source region. */
static gboolean
update_geometry (GstVkfImageFilter *self)
{
  const VkfFrameInfo *out = &self->config.out;
  const gint *pixels = vkf_config_get_output_size (&self->config);
  const VkfPictureSize size = { { pixels[VKF_X], pixels[VKF_Y] }, out->pixel_aspect };

  return CLASS_OF (self)->locate &&
      CLASS_OF (self)->locate (self, &size, &out->format, &self->config.geometry);
}

static gboolean
has_controlled_zoom (GstVkfImageFilter *self)
{
  static const gchar *const names[] = { "zoom", "pan-x", "pan-y" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autoptr (GstControlBinding) binding =
        gst_object_get_control_binding (GST_OBJECT (self), names[i]);

    if (binding && !gst_control_binding_is_disabled (binding))
      return TRUE;
  }
  return FALSE;
}

static void
describe_geometry (GstVkfImageFilter *self)
{
  VkfConfig *config = &self->config;
  const VkfFrameInfo *in = &config->in, *out = &config->out;
  gboolean is_copy = update_geometry (self);

  config->has_animated_zoom = has_controlled_zoom (self);
  config->swaps_fields = in->field_order != GST_VIDEO_FIELD_ORDER_UNKNOWN &&
          out->field_order != GST_VIDEO_FIELD_ORDER_UNKNOWN
      ? in->field_order != out->field_order
      : moves_rows_to_other_field (&config->geometry);
  config->is_identity = is_copy && !config->has_animated_zoom && !config->swaps_fields &&
      vkf_rect_is_equal (config->region, vkf_frame_info_rect (in)) &&
      !vkf_frame_info_repeats_edge (out) && vkf_conversion_is_identity (in, out);
}

static void
choose_field_handling (GstVkfImageFilter *self)
{
  VkfConfig *config = &self->config;
  const VkfFrameInfo *from = &config->buffer, *to = &config->out;
  VkfFraction doubled = from->rate;

  if (from->interlace_mode == GST_VIDEO_INTERLACE_MODE_PROGRESSIVE ||
      from->interlace_mode == to->interlace_mode)
    config->field_handling = VKF_FIELDS_UNCHANGED;
  else if (to->interlace_mode == GST_VIDEO_INTERLACE_MODE_PROGRESSIVE &&
      self->props->deinterlace == VKF_DEINTERLACE_AUTO)
    config->field_handling = VKF_FIELDS_DEINTERLACED;
  else
    config->field_handling = from->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE
        ? VKF_FIELDS_WOVEN
        : VKF_FIELDS_UNCHANGED;

  config->doubles_rate = config->field_handling == VKF_FIELDS_DEINTERLACED &&
      vkf_image_filter_may_double_rate (self, self->props) && from->rate.n > 0 &&
      vkf_multiply_rate (&doubled, 2, NULL) &&
      gst_util_fraction_compare (doubled.n, doubled.d, to->rate.n, to->rate.d) == 0;
}

/* Makes config.in describe the frames after deinterlacing or pairing alternate fields, if any. */
static gboolean
describe_whole_frames (GstVkfImageFilter *self, GError **error)
{
  VkfConfig *config = &self->config;
  VkfFieldHandling handling = self->active_field_handling != VKF_FIELDS_UNCHANGED
      ? self->active_field_handling
      : config->field_handling;
  gboolean deinterlaces = handling == VKF_FIELDS_DEINTERLACED;
  VkfFrameInfo *in = &config->in;
  /* Store those frames as planar uint16 or float32 if the input has a palette, which no shader
   * writes. When deinterlacing, also do so with `deinterlaces_to_16_bits`, or if the shader cannot
   * read the input's sample type. */
  gboolean needs_wider_format = in->format.has_palette ||
      (deinterlaces &&
          (CLASS_OF (self)->deinterlaces_to_16_bits ||
              !vkf_format_has_native_samples (&in->format)));

  if (handling == VKF_FIELDS_UNCHANGED)
    return TRUE;
  if (!vkf_frame_info_weave (in, error) ||
      (needs_wider_format && !vkf_frame_info_make_deep (in, error)))
    return FALSE;
  if (deinterlaces) {
    in->interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
    in->field_order = GST_VIDEO_FIELD_ORDER_UNKNOWN;
  }
  if (config->doubles_rate)
    in->rate = config->out.rate;
  return TRUE;
}

static gboolean
parse_output (GstVkfImageFilter *self, const GstStructure *structure, GError **error)
{
  VkfConfig *config = &self->config;
  VkfFrameInfo *out = &config->out;
  VkfTensorSet set;

  if (config->results.tensors.n_tensors == 0 || !vkf_structure_is_tensor (structure))
    return vkf_frame_info_from_structure (
        out, structure, vkf_output_layout (&self->props->element, &config->buffer), error);
  if (!vkf_tensor_caps_parse (structure, &set, error) ||
      !vkf_frame_info_from_flat_tensors (out, &set, error))
    return FALSE;
  gst_structure_get_fraction (structure, "framerate", &out->rate.n, &out->rate.d);
  /* get_shape () sets these, but is not called for such tensors. */
  config->n_parts = 1;
  memcpy (config->picture_size, out->size, sizeof config->picture_size);
  return TRUE;
}

gboolean
vkf_image_filter_describe_output (GstVkfImageFilter *self, GstCaps *out_caps, GError **error)
{
  g_autoptr (GstCaps) system_caps = vkf_caps_to_system_memory (out_caps);
  VkfConfig *config = &self->config;
  const VkfElementProperties *props = &self->props->element;
  VkfFrameInfo *in = &config->in, *out = &config->out;

  *in = config->buffer;
  if (!parse_output (self, gst_caps_get_structure (system_caps, 0), error) ||
      !CLASS_OF (self)->apply_tensor_values (&props->values, config, error))
    return FALSE;
  if (vkf_orientation_transposes (config->orientation) &&
      out->interlace_mode != GST_VIDEO_INTERLACE_MODE_PROGRESSIVE)
    return vkf_refuse_caps (error,
        "A rotation by 90 degrees needs progressive output, but downstream expects interlaced "
        "video");
  vkf_frame_info_repeat_edge (out, config->picture_size);
  if (CLASS_OF (self)->writes_sdr_tensors && vkf_format_is_tensor (&out->format) &&
      vkf_transfer_is_hdr (in->color_space.transfer))
    out->color_space = VKF_COLOR_SPACE_SRGB;
  vkf_color_options_apply (&props->color_options, in, out);

  config->n_splits = vkf_format_is_tensor (&out->format) ? 1 : in->n_images;
  in->n_images /= config->n_splits;
  choose_field_handling (self);
  if (!describe_whole_frames (self, error))
    return FALSE;
  describe_geometry (self);
  return TRUE;
}

gboolean
vkf_image_filter_follow_zoom (GstVkfImageFilter *self)
{
  VkfConfig *config = &self->config;
  const VkfGeometry old = config->geometry, *now = &config->geometry;
  const VkfZoom *zoom = &self->props->zoom;
  gboolean has_moved = FALSE;

  if (zoom->factor == config->zoom.factor && zoom->pan[VKF_X] == config->zoom.pan[VKF_X] &&
      zoom->pan[VKF_Y] == config->zoom.pan[VKF_Y])
    return FALSE;
  /* When the zoom returns to 1, passthrough may become possible again. */
  self->needs_update = zoom->factor == 1 && config->zoom.factor != 1 && !has_controlled_zoom (self);
  if (self->needs_update)
    return FALSE;

  config->zoom = *zoom;
  update_geometry (self);
  for (gint axis = VKF_X; axis <= VKF_Y; axis++)
    has_moved |= now->hidden[axis] != old.hidden[axis] ||
        now->viewport_origin[axis] != old.viewport_origin[axis];
  config->has_animated_zoom |= has_moved;
  config->is_identity &= !has_moved;
  return has_moved;
}
