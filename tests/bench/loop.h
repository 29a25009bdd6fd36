/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Sends one input through elements again and again, and times their output. */

#pragma once

#include <gst/gst.h>

typedef struct {
  gdouble frame_ms, first_frame_s, peak_host_mb, device_mb;
  gdouble start, end; /* the timed interval, in bench_now ()'s time */
  guint timed_frames;
} BenchLoopFigures;

/* Runs the elements on `input` until `seconds` after the first output, and returns that output, or
 * exits. The element named "it" gets `model`. Both `model` and `figures` may be NULL. */
GstSample *bench_loop_play (GstSample *input, const gchar *elements, const gchar *model,
    gboolean on_device, gdouble seconds, BenchLoopFigures *figures);

/* Returns an NV12 frame in system memory. */
GstSample *bench_loop_new_noise (gint width, gint height);
