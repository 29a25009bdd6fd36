/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Ignores QoS events while an element catches up with a live source.
 */
#include "startup-qos.h"

/* The stream gets this many times its first lateness to catch up, which is enough for a pipeline
 * that runs at 4/3 of real time. */
#define CATCH_UP_FACTOR 4
/* This field marks a QoS event that a downstream element of this plugin has forwarded. Without it,
 * each element of a chain would in turn ignore QoS for a while. */
#define FILTERED_FIELD "vkf-after-startup"

static gboolean
is_upstream_live (GstPad *sink)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean is_live = FALSE;

  if (gst_pad_peer_query (sink, query))
    gst_query_parse_latency (query, &is_live, NULL, NULL);
  return is_live;
}

static gboolean
is_catching_up (VkfStartupQos *self, GstObject *element, GstPad *sink, GstEvent *event)
{
  GstClockTimeDiff lateness;
  GstClockTime time;
  GstQOSType type;
  gboolean ignores, is_live;

  gst_event_parse_qos (event, &type, NULL, &lateness, &time);
  if (type == GST_QOS_TYPE_THROTTLE || !GST_CLOCK_TIME_IS_VALID (time))
    return FALSE;

  GST_OBJECT_LOCK (element);
  if (!self->has_deadline) {
    GST_OBJECT_UNLOCK (element);
    is_live = is_upstream_live (sink);
    GST_OBJECT_LOCK (element);
    *self = (VkfStartupQos){ TRUE, is_live ? time + (GstClockTime) lateness * CATCH_UP_FACTOR : 0 };
  }
  if (lateness <= 0 || time >= self->deadline)
    self->deadline = 0;
  ignores = self->deadline != 0;
  GST_OBJECT_UNLOCK (element);
  return ignores;
}

GstEvent *
vkf_startup_qos_filter (VkfStartupQos *self, GstObject *element, GstPad *sink, GstEvent *event)
{
  if (gst_structure_has_field (gst_event_get_structure (event), FILTERED_FIELD))
    return event;
  if (is_catching_up (self, element, sink, event)) {
    gst_event_unref (event);
    return NULL;
  }
  event = gst_event_make_writable (event);
  gst_structure_set (
      gst_event_writable_structure (event), FILTERED_FIELD, G_TYPE_BOOLEAN, TRUE, NULL);
  return event;
}
