/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A pipeline between a source and a sink that call back for every buffer. */

#pragma once

#include <gst/gst.h>

typedef enum {
  BENCH_POOL_OFFERED, /* downstream's, or system memory if it offers none */
  BENCH_POOL_OWN, /* recycled malloc memory, whatever is offered */
  BENCH_POOL_NONE, /* the callback brings its own buffers */
} BenchPool;

typedef struct {
  GstCaps *caps; /* of the source */
  BenchPool pool;
  guint min_buffers;
  gboolean device_output; /* the sink asks for frames that stay on the device */

  GstFlowReturn (*produce) (gpointer data, GstBufferPool *pool, GstBuffer **buffer);
  void (*consume) (gpointer data, GstPad *pad, GstBuffer *buffer);
  gpointer data;
} BenchRig;

/* `elements` is in gst-launch syntax. `rig` must outlive the pipeline. */
GstElement *bench_rig_build (const BenchRig *rig, const gchar *elements, GError **error);

/* TRUE once the pipeline has ended; `error` is set unless that was by EOS. */
gboolean bench_rig_ended (GstElement *pipeline, GstClockTime timeout, GError **error);

/* The latency that the elements declare. */
GstClockTime bench_rig_latency (GstElement *pipeline);
