/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vkborderfill: adds borders, or repaints a frame's own.
 */
#include "elements.h"
#include "error.h"
#include "plan/border.h"
#include "transform.h"

typedef struct {
  GstVkfTransform parent;
  VkfGeometry picture; /* with `inside`, only the part within the borders */
  VkfChain *copy;
  VkfStep *repaint; /* made when a frame first allows it */
} GstVkBorderFill;

typedef GstVkfTransformClass GstVkBorderFillClass;

GType gst_vk_border_fill_get_type (void);
G_DEFINE_TYPE (GstVkBorderFill, gst_vk_border_fill, VKF_TYPE_TRANSFORM)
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
both_borders (const VkfSettings *settings, gint d)
{
  return (gint64) settings->fill.before[d] + settings->fill.after[d];
}

static gint64
output_length (const VkfSettings *settings, gint d, gint64 region_length)
{
  gint64 multiple = settings->fill.multiple;

  if (settings->fill.inside)
    return region_length;
  return (region_length + both_borders (settings, d) + multiple - 1) / multiple * multiple;
}

static gint
to_length (gint64 length)
{
  return (gint) CLAMP (length, 1, G_MAXINT);
}

/* A crop that does not fit rules nothing out here, so that it can be refused by name. */
static void
map_length (gconstpointer data, gboolean upstream, gint d, VkfRange *range)
{
  const VkfSettings *settings = data;
  gint64 origin = settings->crop.origin[d], size = settings->crop.size[d];
  gint64 multiple = settings->fill.inside ? 1 : settings->fill.multiple;
  gint64 added = settings->fill.inside ? 0 : both_borders (settings, d);
  gint64 shortest = (range->min - 1) / multiple * multiple + 1 - added;

  if (!upstream)
    *range = (VkfRange){ to_length (output_length (settings, d, size ? size : range->min - origin)),
      to_length (output_length (settings, d, size ? size : range->max - origin)) };
  else if (size)
    *range = (VkfRange){ 1, G_MAXINT };
  else
    *range = (VkfRange){ shortest > 1 ? to_length (shortest + origin) : 1,
      range->max == G_MAXINT ? G_MAXINT
                             : to_length (range->max / multiple * multiple - added + origin) };
}

static gboolean
get_shape (GstVkfTransform *base, const VkfFormat *format, const GstStructure *allowed,
    VkfShape *shape, GError **error)
{
  const VkfSettings *settings = &base->settings;
  gint *size = shape->picture.size;
  gint64 width = output_length (settings, VKF_X, size[VKF_X]);
  gint64 height = output_length (settings, VKF_Y, size[VKF_Y]);

  if (settings->fill.inside &&
      (both_borders (settings, VKF_X) >= width || both_borders (settings, VKF_Y) >= height))
    return vkf_refuse_settings (error,
        "With inside=true the borders (left=%d right=%d top=%d bottom=%d) leave nothing of the "
        "%dx%d frame",
        settings->fill.before[VKF_X], settings->fill.after[VKF_X], settings->fill.before[VKF_Y],
        settings->fill.after[VKF_Y], size[VKF_X], size[VKF_Y]);
  if (!vkf_check_size (width, height, error))
    return FALSE;
  size[VKF_X] = (gint) width;
  size[VKF_Y] = (gint) height;
  return TRUE;
}

static gboolean
place (GstVkfTransform *base)
{
  VkfGeometry *picture = &((GstVkBorderFill *) base)->picture;
  const VkfSettings *settings = &base->settings;
  const VkfRect whole = vkf_frame_info_rect (&base->out);

  picture->src = base->region;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    if (settings->fill.inside) {
      picture->src.origin[d] += settings->fill.before[d];
      picture->src.size[d] -= (gint) both_borders (settings, d);
    }
    picture->dst.origin[d] = settings->fill.before[d];
    picture->dst.size[d] = picture->src.size[d];
  }
  base->geometry = settings->fill.inside ? (VkfGeometry){ base->region, whole } : *picture;
  return vkf_rect_is_equal (picture->dst, whole);
}

static VkfPass *
plan_pass (GstVkBorderFill *self, GError **error)
{
  const GstVkfTransform *base = &self->parent;

  return vkf_plan_border (&base->in, &base->out, &self->picture, base->settings.fill.padding,
      &base->settings.border, error);
}

static gboolean
plan (GstVkfTransform *base, GError **error)
{
  GstVkBorderFill *self = (GstVkBorderFill *) base;
  VkfPass *pass = plan_pass (self, error);
  GPtrArray *passes;

  if (!pass)
    return FALSE;
  passes = g_ptr_array_new ();
  g_ptr_array_add (passes, pass);
  self->copy = vkf_chain_new (base->client, passes, base->target);
  return self->copy != NULL;
}

static void
unplan (GstVkfTransform *base)
{
  GstVkBorderFill *self = (GstVkBorderFill *) base;

  g_clear_pointer (&self->copy, vkf_chain_free);
  g_clear_pointer (&self->repaint, vkf_step_free);
}

/* The frame's own storage, if its border may be repainted there */
static VkfStorage *
find_repaintable (GstVkfTransform *base)
{
  GstBuffer *buffer = base->frame.buffer;

  if (!base->settings.fill.inside || !vkf_frames_are_alike (&base->in, &base->out) ||
      !vkf_layout_is_equal (&base->frame.layout, &base->out.layout) ||
      gst_buffer_n_memory (buffer) != 1 || gst_buffer_peek_memory (buffer, 0)->offset != 0 ||
      !gst_buffer_is_writable (buffer) || !gst_buffer_is_all_memory_writable (buffer) ||
      GST_MEMORY_IS_READONLY (gst_buffer_peek_memory (buffer, 0)))
    return NULL;
  return vkf_transform_storage (base, buffer, 0);
}

static gboolean
repaint (GstVkBorderFill *self, VkfStorage *storage, GError **error)
{
  GstVkfTransform *base = &self->parent;
  const VkfInput input = { .storage = storage, .layout = base->out.layout };
  VkfCall call = { &input, .dst = storage, .adds_to_dst = TRUE, .n_images = base->in.n_images };
  VkfRect strips[4];
  VkfJob job;

  if (!self->repaint)
    self->repaint = vkf_step_new (base->client, plan_pass (self, error), VKF_TARGET_IN_PLACE);
  if (!self->repaint)
    return FALSE;

  /* The job holds no reference to the buffer, which goes downstream and must stay writable. */
  vkf_border_strips (base->out.size, self->picture.dst, strips);
  vkf_job_begin (&job, base->client);
  for (gsize i = 0; i < G_N_ELEMENTS (strips); i++) {
    call.rect = strips[i];
    if (call.rect.size[VKF_X] > 0 && call.rect.size[VKF_Y] > 0)
      vkf_step_record (self->repaint, &job, &call);
  }
  return vkf_job_submit (&job);
}

static gboolean
process (GstVkfTransform *base, guint index, GstBuffer **output, GError **error)
{
  GstVkBorderFill *self = (GstVkBorderFill *) base;
  VkfStorage *storage = find_repaintable (base);

  if (!storage)
    return vkf_transform_run_chain (base, self->copy, output, error);
  *output = g_steal_pointer (&base->frame.buffer);
  GST_BUFFER_FLAG_UNSET (*output, GST_BUFFER_FLAG_GAP);
  return repaint (self, storage, error);
}

static void
install_properties (GObjectClass *klass)
{
  vkf_install_crop_settings (klass);
  vkf_install_border_settings (klass);
  vkf_install_pixels (klass, VKF_SETTING (fill.before[VKF_X]), "left", "Left",
      "Pixels of border on the left", 0, 0);
  vkf_install_pixels (klass, VKF_SETTING (fill.after[VKF_X]), "right", "Right",
      "Pixels of border on the right", 0, 0);
  vkf_install_pixels (
      klass, VKF_SETTING (fill.before[VKF_Y]), "top", "Top", "Pixels of border above", 0, 0);
  vkf_install_pixels (
      klass, VKF_SETTING (fill.after[VKF_Y]), "bottom", "Bottom", "Pixels of border below", 0, 0);
  vkf_install_pixels (klass, VKF_SETTING (fill.multiple), "multiple", "Multiple",
      "The right and bottom borders grow until the size is a multiple of this; not with inside", 1,
      1);
  g_object_class_install_property (klass, VKF_SETTING (fill.padding),
      g_param_spec_enum ("border-mode", "Border mode", "What the borders show",
          vkf_enum_type ("GstVkfBorderMode", paddings), VKF_PADDING_CONSTANT, VKF_PARAM_FLAGS));
  g_object_class_install_property (klass, VKF_SETTING (fill.inside),
      g_param_spec_boolean ("inside", "Inside",
          "Keep the size, and repaint the frame's outer pixels from those within", FALSE,
          VKF_PARAM_FLAGS));
}

static void
gst_vk_border_fill_class_init (GstVkBorderFillClass *klass)
{
  vkf_transform_class_setup (klass, 1, 1);
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan border filler",
      "Filter/Effect/Video/Hardware",
      "Pads video and tensors on a GPU: with a colour, or replicated, mirrored or wrapped",
      VKF_AUTHOR);

  klass->keeps_stream = klass->keeps_pixel_aspect = TRUE;
  klass->map_length = map_length;
  klass->get_shape = get_shape;
  klass->place = place;
  klass->plan = plan;
  klass->unplan = unplan;
  klass->process = process;
}

static void
gst_vk_border_fill_init (GstVkBorderFill *self)
{
}
