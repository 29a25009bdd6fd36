/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Wraps the functions of an element's pads.
 */
#include "bypass.h"

typedef struct {
  const gint *is_needed;
  GstPad *other;
  GstPadChainFunction chain;
  GstPadEventFunction event;
  GstPadQueryFunction query;
} Own;

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  const Own *own = pad->querydata;

  return g_atomic_int_get (own->is_needed) ? own->chain (pad, parent, buffer)
                                           : gst_pad_push (own->other, buffer);
}

static gboolean
handle_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  const Own *own = pad->querydata;

  return g_atomic_int_get (own->is_needed) ? own->event (pad, parent, event)
                                           : gst_pad_push_event (own->other, event);
}

static gboolean
handle_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  const Own *own = pad->querydata;

  return g_atomic_int_get (own->is_needed) ? own->query (pad, parent, query)
                                           : gst_pad_peer_query (own->other, query);
}

static void
wrap_pad (GstPad *pad, GstPad *other, const gint *is_needed)
{
  const Own own = { is_needed, other, GST_PAD_CHAINFUNC (pad), GST_PAD_EVENTFUNC (pad),
    GST_PAD_QUERYFUNC (pad) };

  if (GST_PAD_IS_SINK (pad))
    gst_pad_set_chain_function (pad, chain);
  gst_pad_set_event_function (pad, handle_event);
  gst_pad_set_query_function_full (pad, handle_query, g_memdup2 (&own, sizeof own), g_free);
}

void
vkf_bypass_install (GstElement *element, const gint *is_needed)
{
  g_autoptr (GstPad) sink = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstPad) src = gst_element_get_static_pad (element, "src");

  wrap_pad (sink, src, is_needed);
  wrap_pad (src, sink, is_needed);
}
