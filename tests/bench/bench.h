/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Declares the state of vkfilters-bench, and its three groups of jobs (benchmarks): transfers,
 * kernels and costs. A peer is another plugin's element that is measured for comparison. */

#pragma once

#include "child.h"
#include "gpu.h"
#include "measure.h"
#include "report.h"

typedef struct {
  gchar **filters; /* patterns for job names; NULL for all */
  gchar **child_command;
  gdouble seconds;
  gint divisor; /* every frame's width and height are divided by this */
  gboolean with_peers;
  gchar *region_peers; /* the path of region-peers.py, or NULL */

  BenchGpu gpu;
  BenchReport report;
} Bench;

gboolean bench_selects (const Bench *self, const gchar *job);

/* Starts the job's section of the report. */
void bench_announce (Bench *self, const BenchJob *job);

/* Returns how many buffers of this size to cycle through, so that none stays in the GPU's cache. */
guint bench_rotation (const Bench *self, gsize bytes);

gboolean bench_on_software (const Bench *self);

/* Returns the value for BenchSetup.window, the limit on frames in flight. Only software devices get
 * a limit, because they gain nothing from deep queues and take long to drain them. */
guint bench_window (const Bench *self);

/* Measures our elements from system memory to system memory, with a queue after them. */
gboolean bench_measure_ours (const Bench *self, const gchar *job_name, gboolean lockstep,
    const BenchRun *run, BenchTiming *timing, GError **error);

void bench_run_transfers (Bench *bench);
void bench_run_kernels (Bench *self);
void bench_run_costs (Bench *self);
/* Two of the costs */
gboolean bench_measure_cold_start (Bench *self, GError **error);
gboolean bench_measure_live_start (Bench *self, GError **error);

/* These run in a child process, and answer the parent's requests. */
gboolean bench_answer_peer (
    Bench *self, const gchar *job_name, BenchPeerId id, gdouble *frame_time, GError **error);
gdouble bench_answer_bare_device (void);
gboolean bench_answer_first_frame (
    Bench *self, const gchar *job_name, gdouble *seconds, GError **error);
gboolean bench_answer_live_start (Bench *self, gdouble *n_lost, GError **error);
gboolean bench_answer_footprint (
    Bench *self, const gchar *job_name, gdouble *frame_time, gdouble *megabytes, GError **error);
