/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Builds pipelines from elements, and turns their bus messages into errors and warnings.
 */
#pragma once

#include <gst/app/app.h>

#include "options.h"

/* A GstPipeline that g_autoptr sets to the NULL state before it releases it */
typedef GstElement VkuPipeline;

VkuPipeline *vku_pipeline_new (void);
void vku_pipeline_free (VkuPipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuPipeline, vku_pipeline_free)

/* Adds an element, which the pipeline owns. Returns NULL if the element is not installed. */
GstElement *vku_pipeline_add (VkuPipeline *pipeline, const gchar *factory, GError **error);

/* Adds an appsink that does not wait for the clock, and holds at most `max_buffers`. */
GstAppSink *vku_pipeline_add_sink (VkuPipeline *pipeline, guint max_buffers, GError **error);

gboolean vku_pipeline_set_state (VkuPipeline *pipeline, GstState state, GError **error);

/* Empties the bus. Prints its warnings about the file `subject`, and returns its first error. */
gboolean vku_pipeline_check (VkuPipeline *pipeline, const gchar *subject, GError **error);

/* Waits for the next sample. Returns NULL at EOS, and with `error` set on a failure or an
 * interrupt. */
GstSample *vku_pipeline_pull (
    VkuPipeline *pipeline, GstAppSink *sink, const gchar *subject, GError **error);
