/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Which metas survive, how regions of interest move, and GstVkfGeometryMeta.
 */
#include "metas.h"

#include "exec/step.h"
#include "tile-meta.h"

#define GST_CAT_DEFAULT vkf_debug

#define GEOMETRY_META "GstVkfGeometryMeta"

static const gchar *const source_fields[2][2] = { { "source-x", "source-width" },
  { "source-y", "source-height" } };
static const gchar *const dest_fields[2][2] = { { "dest-x", "dest-width" },
  { "dest-y", "dest-height" } };

void
vkf_geometry_meta_register (void)
{
  static const gchar *tags[] = { GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
    GST_META_TAG_VIDEO_ORIENTATION_STR, NULL };

  gst_meta_register_custom (GEOMETRY_META, tags, NULL, NULL, NULL);
}

/* A rectangle of the first frame, and where it lies now */
typedef struct {
  gdouble source_origin[2], source_size[2];
  VkfRect dest;
} History;

static gboolean
read_history (GstBuffer *buffer, History *history)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, GEOMETRY_META);

  for (gint d = VKF_X; meta && d <= VKF_Y; d++)
    if (!gst_structure_get (gst_custom_meta_get_structure (meta), source_fields[d][0],
            G_TYPE_DOUBLE, &history->source_origin[d], source_fields[d][1], G_TYPE_DOUBLE,
            &history->source_size[d], dest_fields[d][0], G_TYPE_INT, &history->dest.origin[d],
            dest_fields[d][1], G_TYPE_INT, &history->dest.size[d], NULL) ||
        history->dest.size[d] < 1)
      return FALSE;
  return meta != NULL;
}

static gdouble
to_first_frame (const History *history, const VkfGeometry *geometry, gint d, gint position)
{
  gdouble in_input = vkf_geometry_to_input (geometry, d, position);

  return history->source_origin[d] +
      (in_input - history->dest.origin[d]) * history->source_size[d] / history->dest.size[d];
}

/* The destination is rounded to pixels, and the source follows it so that the mapping stays exact.
 */
static void
add_geometry_meta (GstBuffer *buffer, const History *history, const VkfGeometry *geometry)
{
  GstStructure *fields =
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, GEOMETRY_META));
  VkfRect dest = history->dest;

  if (!vkf_geometry_map_rect (geometry, &dest))
    dest = geometry->dst;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    gdouble start = to_first_frame (history, geometry, d, dest.origin[d]);
    gdouble end = to_first_frame (history, geometry, d, dest.origin[d] + dest.size[d]);

    gst_structure_set (fields, source_fields[d][0], G_TYPE_DOUBLE, start, source_fields[d][1],
        G_TYPE_DOUBLE, end - start, dest_fields[d][0], G_TYPE_INT, dest.origin[d],
        dest_fields[d][1], G_TYPE_INT, dest.size[d], NULL);
  }
}

static void
map_region_of_interest (
    GstBuffer *dst, const GstVideoRegionOfInterestMeta *roi, const VkfGeometry *geometry)
{
  VkfRect rect = { { (gint) MIN (roi->x, G_MAXINT), (gint) MIN (roi->y, G_MAXINT) },
    { (gint) MIN (roi->w, G_MAXINT), (gint) MIN (roi->h, G_MAXINT) } };
  GstVideoRegionOfInterestMeta *copy;

  if (!vkf_geometry_map_rect (geometry, &rect))
    return;
  copy = gst_buffer_add_video_region_of_interest_meta_id (dst, roi->roi_type,
      (guint) rect.origin[VKF_X], (guint) rect.origin[VKF_Y], (guint) rect.size[VKF_X],
      (guint) rect.size[VKF_Y]);
  copy->id = roi->id;
  copy->parent_id = roi->parent_id;
  for (const GList *param = roi->params; param; param = param->next)
    gst_video_region_of_interest_meta_add_param (copy, gst_structure_copy (param->data));
}

static gboolean
has_tag (const GstMeta *meta, const gchar *tag)
{
  return gst_meta_api_type_has_tag (meta->info->api, g_quark_from_static_string (tag));
}

/* Steps through the metas that can be transformed and do not describe the input's memory. */
static GstMeta *
next_portable_meta (GstBuffer *buffer, gpointer *state)
{
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (buffer, state)))
    if (meta->info->transform_func && meta->info->api != GST_VIDEO_CROP_META_API_TYPE &&
        !has_tag (meta, GST_META_TAG_MEMORY_STR) &&
        !has_tag (meta, GST_META_TAG_MEMORY_REFERENCE_STR))
      break;
  return meta;
}

static void
copy_meta (GstBuffer *dst, GstBuffer *src, GstMeta *meta)
{
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };

  meta->info->transform_func (dst, meta, src, g_quark_from_static_string ("gst-copy"), &whole);
}

static void
scale_meta (GstBuffer *dst, GstBuffer *src, GstMeta *meta, const VkfMetaMapping *mapping)
{
  GstVideoInfo in, out;
  GstVideoMetaTransform scale = { &in, &out };

  gst_video_info_set_format (&in, GST_VIDEO_FORMAT_GRAY8, (guint) mapping->in_size[VKF_X],
      (guint) mapping->in_size[VKF_Y]);
  gst_video_info_set_format (&out, GST_VIDEO_FORMAT_GRAY8, (guint) mapping->out_size[VKF_X],
      (guint) mapping->out_size[VKF_Y]);
  meta->info->transform_func (dst, meta, src, gst_video_meta_transform_scale_get_quark (), &scale);
}

static gboolean
is_custom (const GstMeta *meta, const gchar *name)
{
  return gst_meta_info_is_custom (meta->info) &&
      gst_custom_meta_has_name ((GstCustomMeta *) meta, name);
}

void
vkf_metas_map (GstBuffer *dst, GstBuffer *src, const VkfMetaMapping *mapping, gboolean announce)
{
  const VkfGeometry *geometry = &mapping->geometry;
  gboolean only_scales = vkf_size_is_equal (geometry->src.size, mapping->in_size) &&
      vkf_size_is_equal (geometry->dst.size, mapping->out_size);
  gboolean moves = !only_scales || !vkf_size_is_equal (mapping->in_size, mapping->out_size);
  gpointer state = NULL;
  History history;
  GstMeta *meta;

  while ((meta = next_portable_meta (src, &state))) {
    if (has_tag (meta, GST_META_TAG_VIDEO_COLORSPACE_STR) && !mapping->keeps_colors)
      continue;
    if (!moves || !has_tag (meta, GST_META_TAG_VIDEO_SIZE_STR))
      copy_meta (dst, src, meta);
    else if (meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
      map_region_of_interest (dst, (GstVideoRegionOfInterestMeta *) meta, geometry);
    else if (only_scales && !is_custom (meta, GEOMETRY_META))
      scale_meta (dst, src, meta, mapping);
    else if (!is_custom (meta, GEOMETRY_META))
      GST_INFO ("dropping %s, which cannot follow a crop or border", g_type_name (meta->info->api));
  }

  if (moves && read_history (src, &history)) {
    add_geometry_meta (dst, &history, geometry);
  } else if (moves && announce) {
    history = (History){ { geometry->src.origin[VKF_X], geometry->src.origin[VKF_Y] },
      { geometry->src.size[VKF_X], geometry->src.size[VKF_Y] }, geometry->src };
    add_geometry_meta (dst, &history, geometry);
  }
}

void
vkf_metas_copy (GstBuffer *dst, GstBuffer *src)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = next_portable_meta (src, &state)))
    copy_meta (dst, src, meta);
}

void
vkf_metas_copy_to_part (GstBuffer *dst, GstBuffer *src)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = next_portable_meta (src, &state)))
    if (!has_tag (meta, GST_META_TAG_VIDEO_SIZE_STR) &&
        !has_tag (meta, GST_META_TAG_VIDEO_ORIENTATION_STR) &&
        !has_tag (meta, GST_META_TAG_VIDEO_COLORSPACE_STR) && !is_custom (meta, VKF_TILE_META))
      copy_meta (dst, src, meta);
}

void
vkf_metas_drop_captions (GstBuffer *buffer)
{
  GstMeta *meta;

  while ((meta = gst_buffer_get_meta (buffer, GST_VIDEO_CAPTION_META_API_TYPE)))
    gst_buffer_remove_meta (buffer, meta);
}
