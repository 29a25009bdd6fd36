/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Collects a frame's regions from GstVideoRegionOfInterestMeta and GstAnalyticsRelationMeta, and
 * implements GstVkfRegionsMeta, which lists the region that each image of vkroi's output shows.
 */
#include "regions-meta.h"

#include "config.h"

#include <math.h>
#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#include "detection.h"
#include "error.h"

/* ---- Finding the regions of an input frame ---- */

typedef struct {
  GstBuffer *frame;
  GArray *regions;
  VkfRect bounds;
  const VkfRegionSelection *selection;
  GStrv labels;
  gpointer last_match; /* the state of gst_buffer_iterate_meta () in is_also_roi () */
} Search;

static GStrv
split_labels (const gchar *text)
{
  g_auto (GStrv) parts = g_strsplit (text ? text : "", ",", -1);
  g_autoptr (GStrvBuilder) labels = g_strv_builder_new ();

  for (GStrv part = parts; *part; part++)
    if (*g_strstrip (*part))
      g_strv_builder_add (labels, *part);
  return g_strv_builder_end (labels);
}

/* Appends `region`, extended by the margin, unless the selection rejects its label or its size.
 * Returns FALSE if there are then more than VKF_MAX_REGIONS regions. */
static gboolean
add_if_selected (Search *self, VkfRegion region)
{
  const gchar *const *labels = (const gchar *const *) self->labels;

  if (labels[0] && !(region.label && g_strv_contains (labels, g_quark_to_string (region.label))))
    return TRUE;
  for (gint d = VKF_X; d <= VKF_Y; d++) {
    gint64 low = self->bounds.origin[d], high = low + self->bounds.size[d];
    gint64 start = region.rect.origin[d], end = start + region.rect.size[d];
    gint64 margin = llround (self->selection->margin * region.rect.size[d]);

    if (MIN (end, high) - MAX (start, low) < self->selection->min_size)
      return TRUE;
    region.rect.origin[d] = (gint) MAX (start - margin, low);
    region.rect.size[d] = (gint) MIN (end + margin, high) - region.rect.origin[d];
  }
  return g_array_append_val (self->regions, region)->len <= VKF_MAX_REGIONS;
}

#ifdef HAVE_ANALYTICS
/* Returns an array (transfer full) that maps each id in `meta` to the id of its parent detection,
 * or to -1. A parent is given by an IS_PART_OF or a CONTAIN relation. */
static gint *
find_parents (GstAnalyticsRelationMeta *meta)
{
  const GstAnalyticsMtdType type = gst_analytics_od_mtd_get_mtd_type ();
  gsize length = gst_analytics_relation_get_length (meta);
  gint *parents = g_new (gint, length);
  GstAnalyticsODMtd detection, related;
  gpointer state = NULL;

  for (gsize id = 0; id < length; id++)
    parents[id] = -1;
  while (gst_analytics_relation_meta_iterate (meta, &state, type, &detection)) {
    gpointer children = NULL;

    if (gst_analytics_relation_meta_get_direct_related (
            meta, detection.id, GST_ANALYTICS_REL_TYPE_IS_PART_OF, type, NULL, &related))
      parents[detection.id] = (gint) related.id;
    while (gst_analytics_relation_meta_get_direct_related (
        meta, detection.id, GST_ANALYTICS_REL_TYPE_CONTAIN, type, &children, &related))
      parents[related.id] = (gint) detection.id;
  }
  return parents;
}

/* An element that has scaled the frame may have rounded the two boxes differently. */
static gboolean
is_same_detection (GstVideoRegionOfInterestMeta *roi, const VkfRegion *detection)
{
  const gint tolerance = 2;
  const VkfRect *rect = &detection->rect;

  return roi->roi_type == detection->label &&
      ABS ((gint64) (gint) roi->x - rect->origin[VKF_X]) <= tolerance &&
      ABS ((gint64) (gint) roi->y - rect->origin[VKF_Y]) <= tolerance &&
      ABS ((gint64) roi->w - rect->size[VKF_X]) <= tolerance &&
      ABS ((gint64) roi->h - rect->size[VKF_Y]) <= tolerance &&
      gst_video_region_of_interest_meta_get_param (roi, VKF_DETECTION_PARAM);
}

/* Returns whether the detector has also attached `detection` as a region of interest. The two kinds
 * are normally in the same order, so the search starts after the last match and wraps around. */
static gboolean
is_also_roi (Search *self, const VkfRegion *detection)
{
  gconstpointer start = self->last_match;

  do {
    gpointer roi = gst_buffer_iterate_meta_filtered (
        self->frame, &self->last_match, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);

    if (!roi)
      self->last_match = NULL;
    else if (is_same_detection (roi, detection))
      return TRUE;
  } while (self->last_match != start);
  return FALSE;
}

static gboolean
read_detections (Search *self, GstAnalyticsRelationMeta *meta)
{
  g_autofree gint *parents = find_parents (meta);
  GstAnalyticsODMtd detection;
  gpointer state = NULL;

  while (gst_analytics_relation_meta_iterate (
      meta, &state, gst_analytics_od_mtd_get_mtd_type (), &detection)) {
    VkfRegion region = { .id = (gint) detection.id,
      .label = gst_analytics_od_mtd_get_obj_type (&detection),
      .parent_id = parents[detection.id],
      .has_confidence = TRUE };
    VkfRect *rect = &region.rect;

    if (gst_analytics_od_mtd_get_location (&detection, &rect->origin[VKF_X], &rect->origin[VKF_Y],
            &rect->size[VKF_X], &rect->size[VKF_Y], &region.confidence) &&
        !is_also_roi (self, &region) && !add_if_selected (self, region))
      return FALSE;
  }
  return TRUE;
}
#endif

static gboolean
read_meta (Search *self, GstMeta *meta)
{
  const GstVideoRegionOfInterestMeta *roi = (GstVideoRegionOfInterestMeta *) meta;

#ifdef HAVE_ANALYTICS
  if (meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE)
    return read_detections (self, (GstAnalyticsRelationMeta *) meta);
#endif
  if (meta->info->api != GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    return TRUE;
  /* x and y are unsigned, but detectors store negative values for a corner outside the frame. */
  return add_if_selected (self,
      (VkfRegion){ { { (gint) roi->x, (gint) roi->y },
                       { (gint) MIN (roi->w, G_MAXINT), (gint) MIN (roi->h, G_MAXINT) } },
          roi->id, roi->roi_type, roi->parent_id, roi->params });
}

gboolean
vkf_regions_find (GArray *regions, GstBuffer *frame, VkfRect bounds,
    const VkfRegionSelection *selection, GError **error)
{
  g_auto (GStrv) labels = split_labels (selection->labels);
  Search self = { frame, g_array_set_size (regions, 0), bounds, selection, labels };
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (frame, &state)))
    if (!read_meta (&self, meta))
      return vkf_refuse_format (
          error, "The frame's regions exceed the limit of %d", VKF_MAX_REGIONS);
  return TRUE;
}

gboolean
vkf_meta_holds_regions (const GstMeta *meta)
{
#ifdef HAVE_ANALYTICS
  if (meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE)
    return TRUE;
#endif
  return meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
}

/* ---- GstVkfRegionsMeta ---- */

void
vkf_regions_meta_register (void)
{
  /* The meta has no tags, so that other elements copy it even if they change the picture. */
  static const gchar *no_tags[] = { NULL };

  gst_meta_register_custom (VKF_REGIONS_META, no_tags, NULL, NULL, NULL);
}

/* A gst_structure_set () per region would take most of a frame's CPU time. So each region's
 * GstStructure is a copy of one prototype, whose values fill_value () replaces in order. */
typedef struct {
  const VkfRegion *region;
  const VkfPlacement *placement;
  guint next_field;
} FillState;

enum {
  ID,
  PARENT_ID,
  LABEL,
  FIRST_PLACEMENT_FIELD
};

#if GST_CHECK_VERSION(1, 26, 0)
typedef const GstIdStr *FieldName;
#define map_values gst_structure_map_in_place_id_str
#else
typedef GQuark FieldName;
#define map_values gst_structure_map_in_place
#endif

static gboolean
fill_value (FieldName name, GValue *value, gpointer data)
{
  FillState *self = data;
  guint field = self->next_field++;

  if (field == ID)
    g_value_set_int (value, self->region->id);
  else if (field == PARENT_ID)
    g_value_set_int (value, self->region->parent_id);
  else if (field == LABEL)
    g_value_set_static_string (
        value, self->region->label ? g_quark_to_string (self->region->label) : "");
  else
    vkf_placement_get_value (self->placement, field - FIRST_PLACEMENT_FIELD, value);
  return TRUE;
}

/* Takes ownership of `structure`. */
static void
append_structure (GValue *array, GstStructure *structure)
{
  GValue item = G_VALUE_INIT;

  g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), structure);
  gst_value_array_append_and_take_value (array, &item);
}

static void
add_params (GstStructure *fields, const VkfRegion *region)
{
  GValue array = G_VALUE_INIT;

  if (!region->params && !region->has_confidence)
    return;
  gst_value_array_init (&array, 1);
  for (const GList *param = region->params; param; param = param->next)
    append_structure (&array, gst_structure_copy (param->data));
  if (region->has_confidence)
    append_structure (&array,
        gst_structure_new (
            VKF_DETECTION_PARAM, "confidence", G_TYPE_DOUBLE, (gdouble) region->confidence, NULL));
  gst_structure_take_value (fields, "params", &array);
}

void
vkf_regions_meta_add (GstBuffer *buffer, const GArray *regions, guint first, guint count,
    const VkfPlacement *placements)
{
  GstStructure *fields =
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, VKF_REGIONS_META));
  g_autoptr (GstStructure) prototype = gst_structure_new ("region", "id", G_TYPE_INT, 0,
      "parent-id", G_TYPE_INT, 0, "label", G_TYPE_STRING, NULL, NULL);
  GValue array = G_VALUE_INIT;

  vkf_placement_write (&(VkfPlacement){ 0 }, prototype);
  gst_value_array_init (&array, count);
  for (guint i = 0; i < count; i++) {
    const VkfRegion *region = &g_array_index (regions, VkfRegion, first + i);
    GstStructure *entry = gst_structure_copy (prototype);

    map_values (entry, fill_value, &(FillState){ region, &placements[i] });
    add_params (entry, region);
    append_structure (&array, entry);
  }
  gst_structure_set (fields, "count", G_TYPE_INT, count, "first", G_TYPE_INT, first, "total",
      G_TYPE_INT, regions->len, NULL);
  gst_structure_take_value (fields, "regions", &array);
}

GstStructure *
vkf_regions_meta_get_region (GstBuffer *buffer, guint n)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, VKF_REGIONS_META);
  const GValue *regions =
      meta ? gst_structure_get_value (gst_custom_meta_get_structure (meta), "regions") : NULL;
  const GValue *region;

  /* An application may have changed the meta, so the types are checked. */
  if (!regions || !GST_VALUE_HOLDS_ARRAY (regions) || n >= gst_value_array_get_size (regions))
    return NULL;
  region = gst_value_array_get_value (regions, n);
  return GST_VALUE_HOLDS_STRUCTURE (region) ? g_value_get_boxed (region) : NULL;
}

void
vkf_regions_meta_select (GstBuffer *buffer, guint n)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, VKF_REGIONS_META);
  const GstStructure *region = vkf_regions_meta_get_region (buffer, n);
  GValue array = G_VALUE_INIT;
  GstStructure *fields;
  gint first, count;

  if (!meta)
    return;
  fields = gst_custom_meta_get_structure (meta);
  if (!gst_structure_get (fields, "first", G_TYPE_INT, &first, "count", G_TYPE_INT, &count, NULL))
    return;
  gst_value_array_init (&array, 1);
  if (region)
    append_structure (&array, gst_structure_copy (region));
  gst_structure_set (fields, "count", G_TYPE_INT, region != NULL, "first", G_TYPE_INT,
      (guint) first + MIN (n, (guint) count), NULL);
  gst_structure_take_value (fields, "regions", &array);
}
