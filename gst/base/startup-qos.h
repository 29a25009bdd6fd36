/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Drops the GST_EVENT_QOS events that an element's own start causes. A live source does not wait
 * while the first frame's shaders compile, so the next frames are late too. The element soon
 * catches up, and neither it nor any element upstream should drop those frames.
 */
#pragma once

#include <gst/gst.h>

/* Zero this struct when the element starts. The element's object lock guards it. */
typedef struct {
  gboolean has_deadline;
  GstClockTime deadline; /* the running time from which QoS events count */
} VkfStartupQos;

/* Takes ownership of a QoS event, and returns the event to handle, or NULL if it is ignored. Call
 * it without the lock, from any thread. */
GstEvent *vkf_startup_qos_filter (
    VkfStartupQos *qos, GstObject *element, GstPad *sink, GstEvent *event);
