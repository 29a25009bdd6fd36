/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The vkborderfill element, which adds borders to a frame or repaints the frame's outer pixels.
 */

/**
 * SECTION:element-vkborderfill
 * @title: vkborderfill
 *
 * Pads video and tensors on a GPU, with a colour or by replicating, mirroring or wrapping the
 * picture. With #GstVkBorderFill:inside it keeps the size, and repaints the frame's outer pixels.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 videotestsrc ! vkborderfill left=32 right=32 border-mode=reflect ! autovideosink
 * ]|
 */

#include "base/image-filter.h"
#include "elements.h"
#include "error.h"
#include "memory/allocator.h"
#include "plan/border.h"
#include "render/repaint.h"

typedef struct {
  VkfFilterProperties filter;
  VkfBorder border;
  gint before[2], after[2]; /* the left and top borders, and the right and bottom borders */
  VkfPadding padding;
  gint multiple;
  gboolean inside;
} Properties;

#define PROPERTY_ID(member) VKF_PROPERTY_ID (Properties, member)

typedef struct {
  GstVkfImageFilter parent;
  Properties props;
  VkfImageRenderer *renderers[VKF_N_SCANS]; /* repaint the input in place; built on first use */
} GstVkBorderFill;

typedef GstVkfImageFilterClass GstVkBorderFillClass;

GType gst_vk_border_fill_get_type (void);
G_DEFINE_TYPE (GstVkBorderFill, gst_vk_border_fill, GST_TYPE_VKF_IMAGE_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    vkborderfill, "vkborderfill", GST_RANK_NONE, gst_vk_border_fill_get_type ())

static const GEnumValue paddings[] = {
  { VKF_PADDING_CONSTANT, "border-color or border-value", "constant" },
  { VKF_PADDING_REPLICATE, "The edge pixel: aaa|abc", "replicate" },
  { VKF_PADDING_REFLECT, "Mirrored about the edge pixel: cb|abc", "reflect" },
  { VKF_PADDING_SYMMETRIC, "Mirrored about the edge: cba|abc", "symmetric" },
  { VKF_PADDING_WRAP, "The opposite side: abc|abc", "wrap" },
  { 0 },
};

static gint64
both_borders (const Properties *props, gint d)
{
  return (gint64) props->before[d] + props->after[d];
}

static gint64
output_extent (const Properties *props, gint d, gint64 region_extent)
{
  gint64 multiple = props->multiple;

  if (props->inside)
    return region_extent;
  return (region_extent + both_borders (props, d) + multiple - 1) / multiple * multiple;
}

static gint
clamp_extent (gint64 extent)
{
  return (gint) CLAMP (extent, 1, G_MAXINT);
}

/* Maps a range of widths or heights (axis `d`) to the other pad (the sink pad if `upstream`), for
 * caps queries. Results are at least 1 even if the crop properties leave no pixels: negotiation
 * then goes on to an error message about the crop, instead of a bare not-negotiated error. */
static void
map_extent (gconstpointer data, gboolean upstream, gint d, VkfRange *range)
{
  const Properties *props = data;
  gint64 origin = props->filter.crop.origin[d], size = props->filter.crop.size[d];
  gint64 max_crop = size ? size : G_MAXINT;
  gint64 multiple = props->inside ? 1 : props->multiple;
  gint64 added = props->inside ? 0 : both_borders (props, d);
  gint64 min_region = (range->min - 1) / multiple * multiple + 1 - added;

  if (!upstream)
    *range =
        (VkfRange){ clamp_extent (output_extent (props, d, MIN (max_crop, range->min - origin))),
          clamp_extent (output_extent (props, d, MIN (max_crop, range->max - origin))) };
  else if (size)
    *range = (VkfRange){ 1, G_MAXINT };
  else
    *range = (VkfRange){ min_region > 1 ? clamp_extent (min_region + origin) : 1,
      range->max == G_MAXINT ? G_MAXINT
                             : clamp_extent (range->max / multiple * multiple - added + origin) };
}

static gboolean
get_shape (
    GstVkfImageFilter *base, const VkfCandidate *candidate, VkfOutputShape *shape, GError **error)
{
  const Properties *props = &((GstVkBorderFill *) base)->props;
  gint *size = shape->picture.size;
  gint64 width = output_extent (props, VKF_X, size[VKF_X]);
  gint64 height = output_extent (props, VKF_Y, size[VKF_Y]);

  if (props->inside &&
      (both_borders (props, VKF_X) >= width || both_borders (props, VKF_Y) >= height))
    return vkf_refuse_settings (error,
        "With inside=true the borders (left=%d right=%d top=%d bottom=%d) leave nothing of the "
        "%dx%d frame",
        props->before[VKF_X], props->after[VKF_X], props->before[VKF_Y], props->after[VKF_Y],
        size[VKF_X], size[VKF_Y]);
  if (!vkf_check_size (width, height, error))
    return FALSE;
  size[VKF_X] = (gint) width;
  size[VKF_Y] = (gint) height;
  return TRUE;
}

/* Returns the rectangle that is copied, and its position in the output. With inside=true, that
 * rectangle is the part of `region`, the cropped input, that the borders do not cover. */
static VkfGeometry
place_picture (const Properties *props, VkfRect region)
{
  VkfGeometry picture = { region };

  for (gint d = VKF_X; d <= VKF_Y; d++) {
    if (props->inside) {
      picture.src.origin[d] += props->before[d];
      picture.src.size[d] -= (gint) both_borders (props, d);
    }
    picture.dst.origin[d] = props->before[d];
    picture.dst.size[d] = picture.src.size[d];
  }
  return picture;
}

static gboolean
locate (GstVkfImageFilter *base, const VkfPictureSize *out, const VkfFormat *format,
    VkfGeometry *geometry)
{
  const Properties *props = &((GstVkBorderFill *) base)->props;
  const VkfRect frame = { { 0, 0 }, { out->size[VKF_X], out->size[VKF_Y] } };
  const VkfGeometry picture = place_picture (props, base->config.region);

  *geometry = props->inside ? (VkfGeometry){ base->config.region, frame } : picture;
  return vkf_rect_is_equal (picture.dst, frame);
}

static GPtrArray *
plan (GstVkfImageFilter *base, const VkfPictures *pictures, GError **error)
{
  const Properties *props = &((GstVkBorderFill *) base)->props;
  const VkfGeometry picture = place_picture (props, base->config.region);
  VkfPass *pass = vkf_plan_border (pictures, &picture, props->padding, &props->border, error);
  GPtrArray *passes = pass ? vkf_passes_new () : NULL;

  if (pass)
    g_ptr_array_add (passes, pass);
  return passes;
}

static void
forget_plan (GstVkfImageFilter *base)
{
  for (gint scan = 0; scan < VKF_N_SCANS; scan++)
    g_clear_pointer (&((GstVkBorderFill *) base)->renderers[scan], vkf_image_renderer_free);
}

/* Returns the input buffer's GPU memory (transfer none) if that buffer can become the output by
 * painting the borders over it. Otherwise returns NULL. */
static VkfMirroredBuffer *
get_in_place_target (GstVkBorderFill *self)
{
  const VkfConfig *config = &self->parent.config;
  GstBuffer *buffer = self->parent.frame.buffer;

  if (!self->props.inside || vkf_backend_of_caps (self->parent.out_caps) ||
      !vkf_conversion_is_identity (&config->in, &config->out) ||
      !vkf_image_filter_reads_upstream (&self->parent) ||
      vkf_frame_info_repeats_edge (&config->out) || vkf_frame_info_has_spare_row (&config->out) ||
      vkf_format_splits_words (&config->out.format) ||
      !vkf_layout_is_equal (&self->parent.frame.layout, &config->out.layout) ||
      gst_buffer_n_memory (buffer) != 1 || gst_buffer_peek_memory (buffer, 0)->offset != 0 ||
      !gst_buffer_is_writable (buffer) || !gst_buffer_is_all_memory_writable (buffer) ||
      GST_MEMORY_IS_READONLY (gst_buffer_peek_memory (buffer, 0)))
    return NULL;
  return vkf_memory_get_mirrored (gst_buffer_peek_memory (buffer, 0),
      vkf_device_context_get_device (self->parent.parent.context));
}

static gboolean
render (GstVkfImageFilter *base, GstBuffer **output, GError **error)
{
  GstVkBorderFill *self = (GstVkBorderFill *) base;
  VkfImageRenderer **renderer = &self->renderers[base->frame.scan];
  VkfMirroredBuffer *mirrored = get_in_place_target (self);

  if (!mirrored)
    return vkf_image_filter_render (base, output, error);

  if (!*renderer)
    *renderer = vkf_image_filter_build (base, VKF_TARGET_IN_PLACE, error);
  *output = g_steal_pointer (&base->frame.buffer);
  GST_BUFFER_FLAG_UNSET (*output, GST_BUFFER_FLAG_GAP);
  vkf_mirrored_buffer_expect_new_frame (mirrored);
  return *renderer &&
      vkf_repaint_border (base->parent.context, *renderer, &base->config.out,
          place_picture (&self->props, base->config.region).dst, mirrored);
}

static void
install_properties (GObjectClass *klass)
{
  vkf_element_class_use_properties (klass);
  vkf_install_border_properties (klass, PROPERTY_ID (border), VKF_OPAQUE_BLACK);

  /**
   * GstVkBorderFill:left:
   *
   * The width of the left border, in pixels.
   */
  vkf_install_pixels (
      klass, PROPERTY_ID (before[VKF_X]), "left", "Left", "Pixels of border on the left", 0, 0);

  /**
   * GstVkBorderFill:right:
   *
   * The width of the right border, in pixels.
   */
  vkf_install_pixels (
      klass, PROPERTY_ID (after[VKF_X]), "right", "Right", "Pixels of border on the right", 0, 0);

  /**
   * GstVkBorderFill:top:
   *
   * The height of the top border, in pixels. An odd number swaps the order of interlaced fields.
   */
  vkf_install_pixels (
      klass, PROPERTY_ID (before[VKF_Y]), "top", "Top", "Pixels of border above", 0, 0);

  /**
   * GstVkBorderFill:bottom:
   *
   * The height of the bottom border, in pixels.
   */
  vkf_install_pixels (
      klass, PROPERTY_ID (after[VKF_Y]), "bottom", "Bottom", "Pixels of border below", 0, 0);

  /**
   * GstVkBorderFill:multiple:
   *
   * The right and bottom borders grow until the width and the height are multiples of this value.
   * The property has no effect with #GstVkBorderFill:inside.
   */
  vkf_install_pixels (klass, PROPERTY_ID (multiple), "multiple", "Multiple",
      "The right and bottom borders grow until the size is a multiple of this; not with inside", 1,
      1);

  /**
   * GstVkBorderFill:border-mode:
   *
   * How the borders are filled. In interlaced video, each field is padded separately.
   */
  g_object_class_install_property (klass, PROPERTY_ID (padding),
      g_param_spec_enum ("border-mode", "Border mode", "What the borders show",
          vkf_enum_type ("GstVkfBorderMode", paddings), VKF_PADDING_CONSTANT, VKF_PARAM_FLAGS));

  /**
   * GstVkBorderFill:inside:
   *
   * Whether to keep the frame's size and paint the borders over its outer pixels.
   */
  g_object_class_install_property (klass, PROPERTY_ID (inside),
      g_param_spec_boolean ("inside", "Inside",
          "Keep the frame size, and paint the borders over the frame's outer pixels", FALSE,
          VKF_PARAM_FLAGS));
}

static void
gst_vk_border_fill_class_init (GstVkBorderFillClass *klass)
{
  klass->keeps_pixel_aspect = TRUE;
  klass->writes_sdr_tensors = TRUE;
  klass->map_extent = map_extent;
  klass->get_shape = get_shape;
  klass->locate = locate;
  klass->plan = plan;
  klass->render = render;
  klass->forget_plan = forget_plan;
  vkf_image_filter_class_add_pads (klass);
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan border filler",
      VKF_CLASS,
      "Pads video and tensors on a GPU: with a colour, or replicated, mirrored or wrapped",
      VKF_AUTHOR);
}

static void
gst_vk_border_fill_init (GstVkBorderFill *self)
{
  vkf_image_filter_init_properties (&self->parent, &self->props.filter, sizeof self->props);
}
