/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Defines the benchmark's jobs (the pipelines to measure), their performance targets, and the
 * peers: other plugins' elements that are measured for comparison. */

#pragma once

#include <gst/video/video.h>

#define BENCH_BORDER 32
#define BENCH_TILE_PADDING 10
#define BENCH_ZOOM 1.25
#define BENCH_N_REGIONS 64
#define BENCH_FLOAT16_TENSOR GST_VIDEO_FORMAT_UNKNOWN

/* How the output relates to the input. The check of the output picture needs this. */
typedef enum {
  BENCH_SCALED, /* letterboxed if the aspect ratios differ */
  BENCH_BORDERED,
  BENCH_TILED, /* each tile in all eight orientations, as one batch */
  BENCH_TURNED, /* rotated clockwise by 90 degrees */
  BENCH_ZOOMED, /* by BENCH_ZOOM */
  /* By a factor near BENCH_ZOOM that changes with each frame, but by exactly BENCH_ZOOM for the
   * checked frame. */
  BENCH_ZOOMING,
  BENCH_REGIONS, /* the regions of bench_job_region (), each stretched to the output size */
  BENCH_DEINTERLACED, /* at the same size */
} BenchGeometry;

typedef enum {
  BENCH_PEER_CPU,
  BENCH_PEER_CPU_THREADS,
  BENCH_PEER_CPU_COLOR,
  BENCH_PEER_VIDEOBOX,
  BENCH_PEER_GL,
  BENCH_PEER_CUDA_COPYING,
  BENCH_PEER_CUDA_MAPPED_OUTPUT,
  BENCH_PEER_CUDA_MAPPED,
  BENCH_N_PEERS,
} BenchPeerId;

typedef struct {
  const gchar *name;
  const gchar *element; /* the peer is measured only if this element is installed */
  const gchar *source_feature;
  const gchar *arrangements[4]; /* alternative pipelines, of which the fastest counts */
} BenchPeer;

typedef struct {
  GstVideoFormat format;
  gint width, height;
  gboolean is_hdr; /* the transfer function is PQ */
} BenchFrame;

/* A value of 0 means that there is no target. */
typedef struct {
  gdouble of_pcie;
  gdouble over_peers;
  gdouble of_copy;
  gdouble kernel_us;
  gdouble time_of_baseline;
} BenchTargets;

typedef struct {
  const gchar *name;
  const gchar *elements; /* see bench_job_expand() */
  BenchFrame in, out;
  BenchGeometry geometry;
  const gchar *method;
  gint tile; /* the tile size, or 0 for the whole frame */
  gboolean doubles_rate; /* each field becomes a frame, and kernel times are for one output frame */
  gboolean malloc_source;
  gboolean opaque; /* RGBA's alpha is 255 instead of noise */
  const gchar *producer; /* for kernel jobs, the elements that put the input into device memory */
  guint peers; /* a bit for each BenchPeerId */
  const gchar *baseline;
  BenchTargets targets;
} BenchJob;

/* The job tables end with an entry whose name is NULL. */
extern const BenchJob bench_transfer_jobs[];
extern const BenchJob bench_kernel_jobs[];
extern const BenchPeer bench_peers[BENCH_N_PEERS];

/* Returns the named job, with its frame and tile sizes divided by `divisor`. */
BenchJob bench_job_get (const gchar *name, gint divisor);

/* Fills in {in} and {out} (caps fields), {method}, {side}, {tile}, {border}, {threads} and
 * {queue}. */
gchar *bench_job_expand (const BenchJob *job, const gchar *elements);

GstCaps *bench_frame_caps (const BenchFrame *frame, const gchar *feature);
guint bench_job_buffers_per_frame (const BenchJob *job);
/* Returns a region of interest whose width and height are 6 to 47 % of the frame's height. */
GstVideoRectangle bench_job_region (const BenchJob *job, gint index);
