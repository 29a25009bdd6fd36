/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Warms streams up, has them checked, and times them. */

#pragma once

#include "stream.h"

typedef struct {
  gdouble start, end; /* the timed stretch, on bench_now() */
  gdouble frame_time; /* median seconds from one frame to the next, over all streams */

  /* Of the first stream. */
  gdouble transit_time; /* median seconds from the source to the sink's map */
  gdouble cpu_time; /* seconds a frame in the source's thread */
  gdouble element_cpu_time; /* the part of that in vkroi */
  GstClockTime declared_latency;
  guint timed_frames;
  BenchProgress progress;
} BenchTiming;

typedef struct {
  gdouble seconds; /* 0 for no warm-up and the fewest frames */
  guint streams; /* 0 is 1 */
  void (*while_running) (gpointer data); /* called after the timed stretch */
  gpointer data;
} BenchRun;

gboolean bench_measure (
    const BenchSetup *setup, const BenchRun *run, BenchTiming *timing, GError **error);
