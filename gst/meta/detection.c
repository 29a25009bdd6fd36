/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Writes detections as GstVideoRegionOfInterestMeta, and into GstAnalyticsRelationMeta.
 */
#include "detection.h"

#include "config.h"

#include <gst/video/video.h>
#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

static gint
find_free_id (GstBuffer *frame)
{
  gpointer state = NULL;
  gint id = 0;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              frame, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)))
    id = MAX (id, MIN (((GstVideoRegionOfInterestMeta *) meta)->id, G_MAXINT / 2) + 1);
  return id;
}

#ifdef HAVE_ANALYTICS
static void
add_to_analytics (GstBuffer *frame, const GArray *detections)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (frame);

  /* A frame without detections gets the meta too, so that a tracker sees that its objects left. */
  if (!meta)
    meta = gst_buffer_add_analytics_relation_meta (frame);
  for (guint n = 0; n < detections->len; n++) {
    const VkfDetection *detection = &g_array_index (detections, VkfDetection, n);
    const VkfRect *rect = &detection->rect;

    gst_analytics_relation_meta_add_od_mtd (meta, detection->label, rect->origin[VKF_X],
        rect->origin[VKF_Y], rect->size[VKF_X], rect->size[VKF_Y], detection->confidence,
        &(GstAnalyticsODMtd){ 0 });
  }
}
#endif

void
vkf_buffer_add_detections (GstBuffer *frame, const GArray *detections)
{
  const gint first_id = find_free_id (frame);

  for (guint n = 0; n < detections->len; n++) {
    const VkfDetection *detection = &g_array_index (detections, VkfDetection, n);
    const VkfRect *rect = &detection->rect;
    GstVideoRegionOfInterestMeta *roi = gst_buffer_add_video_region_of_interest_meta_id (frame,
        detection->label, (guint) rect->origin[VKF_X], (guint) rect->origin[VKF_Y],
        (guint) rect->size[VKF_X], (guint) rect->size[VKF_Y]);

    roi->id = first_id + (gint) n;
    roi->parent_id = -1;
    gst_video_region_of_interest_meta_add_param (roi,
        gst_structure_new (VKF_DETECTION_PARAM, "confidence", G_TYPE_DOUBLE,
            (gdouble) detection->confidence, "label_id", G_TYPE_INT, detection->class_id, NULL));
  }
#ifdef HAVE_ANALYTICS
  add_to_analytics (frame, detections);
#endif
}
