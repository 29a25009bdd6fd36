/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Attaches a detector's results to a frame, in both of the forms that GStreamer's elements read.
 */
#pragma once

#include <gst/gst.h>

#include "format/rect.h"

/* The name of the GstVideoRegionOfInterestMeta parameter that holds the confidence */
#define VKF_DETECTION_PARAM "detection"

typedef struct {
  VkfRect rect;
  GQuark label;
  gint class_id;
  gfloat confidence;
} VkfDetection;

/* Adds a GstVideoRegionOfInterestMeta for each VkfDetection in order, with ids that the frame's
 * regions do not have yet. With libgstanalytics, it adds a GstAnalyticsODMtd for each too. */
void vkf_buffer_add_detections (GstBuffer *frame, const GArray *detections);
