/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Writes GstVkfGeometryMeta, and chains it from element to element.
 */
#include "geometry-meta.h"

#include <gst/video/video.h>
#include <string.h>

static const gchar *const source_fields[2][2] = { { "source-x", "source-width" },
  { "source-y", "source-height" } };
static const gchar *const dest_fields[2][2] = { { "dest-x", "dest-width" },
  { "dest-y", "dest-height" } };

#if GST_CHECK_VERSION(1, 28, 0)
static gboolean
matrix_moves_nothing (const GstVideoMetaTransformMatrix *transform)
{
  for (gint row = 0; row < 3; row++)
    for (gint column = 0; column < 3; column++)
      if (transform->matrix[row][column] != (row == column ? 1.0F : 0.0F))
        return FALSE;
  return memcmp (&transform->in_rectangle, &transform->out_rectangle, sizeof (GstVideoRectangle)) ==
      0;
}
#endif

static gboolean
moves_nothing (GQuark type, gconstpointer data)
{
  const GstVideoMetaTransform *scale = data;

#if GST_CHECK_VERSION(1, 28, 0)
  if (GST_VIDEO_META_TRANSFORM_IS_MATRIX (type))
    return matrix_moves_nothing (data);
#endif
  if (GST_VIDEO_META_TRANSFORM_IS_SCALE (type))
    return scale->in_info->width == scale->out_info->width &&
        scale->in_info->height == scale->out_info->height;
  return GST_META_TRANSFORM_IS_COPY (type);
}

/* Where another element moves the picture, the meta is left out. That counts as success, or the
 * element would try again with a transform that tells less. */
static gboolean
transform (GstBuffer *dst, GstCustomMeta *meta, GstBuffer *src, GQuark type, gpointer data,
    gpointer user_data)
{
  const GstStructure *fields = gst_custom_meta_get_structure (meta);
  GstStructure *copy;

  if (!moves_nothing (type, data))
    return TRUE;
  copy = gst_custom_meta_get_structure (gst_buffer_add_custom_meta (dst, VKF_GEOMETRY_META));
  for (gint i = 0; i < gst_structure_n_fields (fields); i++) {
    const gchar *name = gst_structure_nth_field_name (fields, (guint) i);

    gst_structure_set_value (copy, name, gst_structure_get_value (fields, name));
  }
  return TRUE;
}

void
vkf_geometry_meta_register (void)
{
  static const gchar *tags[] = { GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
    GST_META_TAG_VIDEO_ORIENTATION_STR, NULL };

  gst_meta_register_custom (VKF_GEOMETRY_META, tags, transform, NULL, NULL);
}

/* A rectangle of the first frame, and where it lies now */
typedef struct {
  gdouble source_origin[2], source_size[2];
  VkfRect dest;
} History;

static gboolean
read_history (GstBuffer *buffer, History *history)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, VKF_GEOMETRY_META);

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
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, VKF_GEOMETRY_META));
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

void
vkf_geometry_meta_map (GstBuffer *dst, GstBuffer *src, const VkfGeometry *geometry, gboolean begin)
{
  const VkfRect *shown = &geometry->src;
  const History fresh = { { shown->origin[VKF_X], shown->origin[VKF_Y] },
    { shown->size[VKF_X], shown->size[VKF_Y] }, *shown };
  History history;

  if (read_history (src, &history))
    add_geometry_meta (dst, &history, geometry);
  else if (begin)
    add_geometry_meta (dst, &fresh, geometry);
}
