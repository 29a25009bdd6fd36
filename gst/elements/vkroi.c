/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The vkroi element, which crops and scales a frame's regions of interest, and batches them.
 */

/**
 * SECTION:element-vkroi
 * @title: vkroi
 * @see_also: vkscale
 *
 * Crops each region of interest from a frame and scales it to the size in the downstream caps, for
 * a model that follows a detector. An output tensor holds a batch of regions, and an output video
 * frame holds one. Each output buffer's `GstVkfRegionsMeta` lists its regions. A frame without
 * regions becomes a gap event.
 *
 * ## Example launch line
 *
 * |[
 * gst-launch-1.0 videotestsrc ! identity ! vkroi roi-type=person margin=0.1 ! \
 *     other/tensors,types=float16,dimensions=224:224:3:16 ! fakesink
 * ]|
 *
 * Replace `identity` with a detector that attaches regions of interest.
 */

#include "base/image-filter.h"
#include "caps/fixate-field.h"
#include "elements.h"
#include "error.h"
#include "memory/allocator.h"
#include "meta/regions-meta.h"
#include "render/region-renderer.h"

/* The output's width and height if downstream leaves them open. Most classifiers take this size. */
#define DEFAULT_EXTENT 224

typedef struct {
  VkfFilterProperties filter;
  VkfBorder border;
  VkfScaling scaling;
  VkfFitting fitting;
  VkfRegionSelection selection;
} Properties;

#define PROPERTY_ID(member) VKF_PROPERTY_ID (Properties, member)

typedef struct {
  GstVkfImageFilter parent;
  Properties props;

  VkfRegionRenderer *renderer;
  GArray *regions; /* the VkfRegions of the current input frame */
} GstVkRoi;

typedef GstVkfImageFilterClass GstVkRoiClass;

GType gst_vk_roi_get_type (void);
G_DEFINE_TYPE_WITH_CODE (GstVkRoi, gst_vk_roi, GST_TYPE_VKF_IMAGE_FILTER,
    G_IMPLEMENT_INTERFACE (GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE (vkroi, "vkroi", GST_RANK_NONE, gst_vk_roi_get_type ())

static gboolean
get_shape (
    GstVkfImageFilter *base, const VkfCandidate *candidate, VkfOutputShape *shape, GError **error)
{
  const VkfPictureSize square = { { DEFAULT_EXTENT, DEFAULT_EXTENT }, { 1, 1 } };
  g_autoptr (GstStructure) allowed = gst_structure_copy (candidate->allowed);

  if (base->config.buffer.n_images > 1)
    return vkf_refuse_format (error, "Regions belong to one image, but the input is a batch of %d",
        base->config.buffer.n_images);
  vkf_fixate_fraction (allowed, "pixel-aspect-ratio", square.pixel_aspect);
  vkf_size_fixate (&square, allowed, candidate->format->subsampling, &shape->picture);
  shape->n_images = MAX (candidate->n_images, 1);
  shape->rate = (VkfFraction){ 0, 1 };
  return vkf_check_size (shape->picture.size[VKF_X], shape->picture.size[VKF_Y], error);
}

static GstFlowReturn
push_gap (GstBaseTransform *base, GstBuffer *frame)
{
  GstClockTime time =
      GST_BUFFER_PTS_IS_VALID (frame) ? GST_BUFFER_PTS (frame) : base->segment.start;

  if (base->segment.format == GST_FORMAT_TIME)
    gst_pad_push_event (base->srcpad, gst_event_new_gap (time, GST_BUFFER_DURATION (frame)));
  return GST_PAD_IS_FLUSHING (base->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

/* Finds the frame's regions, and sets `n_parts` to the number of output buffers that they need. */
static GstFlowReturn
count_parts (GstVkfImageFilter *base, guint *n_parts)
{
  GstVkRoi *self = (GstVkRoi *) base;
  guint batch_size = (guint) base->config.out.n_images;
  g_autoptr (GError) error = NULL;

  if (!vkf_regions_find (
          self->regions, base->frame.buffer, base->config.region, &self->props.selection, &error))
    return vkf_element_fail (&base->parent, error);
  *n_parts = (self->regions->len + batch_size - 1) / batch_size;
  return *n_parts > 0 ? GST_FLOW_OK : push_gap (GST_BASE_TRANSFORM (self), base->frame.buffer);
}

static VkfGeometry
get_region_geometry (const GstVkRoi *self, guint index)
{
  const VkfConfig *config = &self->parent.config;
  const VkfFrameInfo *out = &config->out;

  return vkf_source_region_fit (
      &(VkfSourceRegion){ g_array_index (self->regions, VkfRegion, index).rect,
          config->in.pixel_aspect, config->orientation },
      &self->props.fitting, &(VkfZoom){ 1, { 0.5, 0.5 } },
      &(VkfPictureSize){ { out->size[VKF_X], out->size[VKF_Y] }, out->pixel_aspect },
      out->format.subsampling);
}

static void
add_metas (const GstVkRoi *self, GstBuffer *output, guint first, const VkfGeometry *geometries,
    guint count)
{
  const VkfConfig *config = &self->parent.config;
  GstBuffer *frame = self->parent.frame.buffer;
  g_autofree VkfPlacement *placements = g_new (VkfPlacement, count);
  VkfPlacement previous;
  gboolean has_previous = vkf_placement_read (&previous, frame);

  for (guint i = 0; i < count; i++)
    placements[i] =
        vkf_placement_map (has_previous ? &previous : NULL, &geometries[i], VKF_DEST_VISIBLE);
  vkf_metas_copy_to_region (output, frame,
      vkf_metas_keep_color_space (&config->in.color_space, &config->out.color_space));
  vkf_regions_meta_add (output, self->regions, first, count, placements);
  /* GstVkfGeometryMeta locates one image in the original frame, so a batch gets none. */
  if (config->out.n_images == 1)
    vkf_geometry_meta_set (output, placements);
}

static gboolean
render (GstVkfImageFilter *base, GstBuffer **output, GError **error)
{
  GstVkRoi *self = (GstVkRoi *) base;
  const VkfConfig *config = &base->config;
  guint first = base->frame.part * (guint) config->out.n_images;
  guint count = MIN (self->regions->len - first, (guint) config->out.n_images);
  g_autofree VkfGeometry *geometries = g_new (VkfGeometry, count);

  if (!self->renderer)
    self->renderer = vkf_region_renderer_new (base->parent.context, base->target,
        &(VkfPictures){ &config->in, &config->out }, config->orientation, &self->props.scaling,
        &self->props.border, error);
  if (!self->renderer || !vkf_image_filter_open_input (base, error))
    return FALSE;
  *output = vkf_image_filter_new_output (base, 0);
  if (!*output)
    return FALSE;
  if (first > 0)
    GST_BUFFER_FLAG_UNSET (*output, GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC);

  for (guint i = 0; i < count; i++)
    geometries[i] = get_region_geometry (self, first + i);
  if (!vkf_region_renderer_run (self->renderer, &base->frame.view,
          vkf_buffer_get_mirrored (*output, 0), geometries, count, error))
    return FALSE;
  add_metas (self, *output, first, geometries, count);
  return TRUE;
}

static void
forget_plan (GstVkfImageFilter *base)
{
  g_clear_pointer (&((GstVkRoi *) base)->renderer, vkf_region_renderer_free);
}

static void
finalize (GObject *object)
{
  g_array_unref (((GstVkRoi *) object)->regions);
  G_OBJECT_CLASS (gst_vk_roi_parent_class)->finalize (object);
}

static void
install_properties (GObjectClass *klass)
{
  vkf_element_class_use_properties (klass);
  vkf_install_border_properties (klass, PROPERTY_ID (border), VKF_OPAQUE_BLACK);
  vkf_install_filter_properties (klass, PROPERTY_ID (scaling));
  vkf_install_fitting_properties (klass, PROPERTY_ID (fitting));
  vkf_install_direction_property (klass);

  /**
   * GstVkRoi:roi-type:
   *
   * A comma-separated list of the labels of the regions to output. An empty list selects all.
   */
  g_object_class_install_property (klass, PROPERTY_ID (selection.labels),
      g_param_spec_string ("roi-type", "Region type",
          "Labels of the regions to take, separated by commas; empty takes all", "",
          VKF_PARAM_FLAGS));

  /**
   * GstVkRoi:margin:
   *
   * Extends each side of a region by this fraction of its width or height, rounded to pixels.
   */
  g_object_class_install_property (klass, PROPERTY_ID (selection.margin),
      g_param_spec_double ("margin", "Margin",
          "Extends each side by this fraction of the region's size", 0, 100, 0, VKF_PARAM_FLAGS));

  /**
   * GstVkRoi:min-size:
   *
   * Regions with a smaller width or height are skipped. Only the part of a region that is inside
   * the frame counts, without the margin.
   */
  vkf_install_pixels (klass, PROPERTY_ID (selection.min_size), "min-size", "Minimum size",
      "Skip regions whose width or height within the frame is less than this", 1, 1);
}

static void
gst_vk_roi_class_init (GstVkRoiClass *klass)
{
  klass->keeps_stream = FALSE;
  klass->writes_sdr_tensors = TRUE;
  klass->get_shape = get_shape;
  klass->count_parts = count_parts;
  klass->render = render;
  klass->forget_plan = forget_plan;
  G_OBJECT_CLASS (klass)->finalize = finalize;
  vkf_image_filter_class_add_pads (klass);
  install_properties (G_OBJECT_CLASS (klass));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Vulkan region cropper",
      VKF_CLASS, "Crops and scales regions of interest into batches on a GPU", VKF_AUTHOR);
}

static void
gst_vk_roi_init (GstVkRoi *self)
{
  self->regions = g_array_new (FALSE, FALSE, sizeof (VkfRegion));
  vkf_image_filter_init_properties (&self->parent, &self->props.filter, sizeof self->props);
}
