/* SPDX-License-Identifier: LGPL-2.1-or-later
 * One running pipeline: feeds it, checks it, and notes when its frames arrive. */

#pragma once

#include "jobs.h"
#include "rig.h"

typedef struct {
  const BenchJob *job;
  const gchar *elements; /* for bench_job_expand() */
  const BenchPeer *peer; /* NULL for our own elements */
  guint window; /* if set, the most frames between the source and the sink's map */
  guint rotation; /* input buffers, and outputs kept on the device */

  gboolean device_output; /* which is mapped only for the check or the window */
  guint frame_limit; /* if set, this many frames are sent, the waves first */
  GPtrArray *record; /* receives the output as GstSamples, unchecked */
  GPtrArray *replay; /* a recording to send */
} BenchSetup;

typedef struct {
  guint sent, arrived;
  guint quiet; /* frames since the waves arrived or a pool last grew */
  gboolean checked;
  gboolean held_back; /* the window had to be exceeded for a frame to come */
  gdouble source_cpu; /* seconds used by the streaming thread, as of the last bench_stream_mark() */
  guint source_cpu_frames;
  gdouble element_cpu; /* of regions: seconds in all, from the source to a sink in its thread */
  gsize in_bytes, out_bytes;
} BenchProgress;

typedef struct _BenchStream BenchStream;

BenchStream *bench_stream_start (const BenchSetup *setup, GError **error);
void bench_stream_free (BenchStream *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (BenchStream, bench_stream_free)

/* FALSE if the pipeline has failed or the output was wrong. */
gboolean bench_stream_poll (BenchStream *self, BenchProgress *progress, GError **error);

/* Makes the next frame the waves, and checks it. */
void bench_stream_check (BenchStream *self);

/* Has the streaming thread read its CPU clock before its next frame. */
void bench_stream_mark (BenchStream *self);

/* Waits for EOS, which is sent at once unless there is a frame limit. */
gboolean bench_stream_finish (BenchStream *self, GError **error);

/* After finishing: when each frame left the source, and when it had been mapped in the sink. */
const GArray *bench_stream_departures (BenchStream *self);
const GArray *bench_stream_arrivals (BenchStream *self);
GstClockTime bench_stream_latency (BenchStream *self);

/* Lets go of the CUDA and GL contexts that one stream passes on to the next. */
void bench_stream_drop_contexts (void);
