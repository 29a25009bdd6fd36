/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Defines the benchmark's jobs (the pipelines to measure), their performance targets, and the
 * peers: other plugins' elements that are measured for comparison. */

#include "jobs.h"

#include "util.h"

/* clang-format off */
#define UHD(format) { GST_VIDEO_FORMAT_##format, 3840, 2160 }
#define UHD_HDR { GST_VIDEO_FORMAT_P010_10LE, 3840, 2160, .is_hdr = TRUE }
#define FHD(format) { GST_VIDEO_FORMAT_##format, 1920, 1080 }
#define HD(format) { GST_VIDEO_FORMAT_##format, 1280, 720 }
#define SMALL(format) { GST_VIDEO_FORMAT_##format, 800, 450 }

#define PEER(id) (1U << BENCH_PEER_##id)
#define CPU_PEERS (PEER (CPU) | PEER (CPU_THREADS))
#define CUDA_PEERS (PEER (CUDA_COPYING) | PEER (CUDA_MAPPED))
#define SCALING_PEERS (CPU_PEERS | PEER (GL) | CUDA_PEERS)

#define TO_VIDEO " ! video/x-raw,{out}"
/* This matches the peers, which by default filter with two taps and do not premultiply alpha. */
#define SCALE "vkscale method={method} premultiply=false" TO_VIDEO
#define DEFAULTS "vkscale" TO_VIDEO
#define BORDER "vkborderfill left={border} right={border} top={border} bottom={border}" TO_VIDEO
#define TTA "vktta tile-width={tile} tile-height={tile} ! other/tensors"
#define TURN "vkscale method={method} video-direction=90r" TO_VIDEO
#define ZOOM "vkscale method={method} zoom=" G_STRINGIFY (BENCH_ZOOM) TO_VIDEO
#define REGIONS \
  "vkroi method={method} fit=fill ! " \
  "other/tensors,types=float16,dimensions={side}:{side}:3:" G_STRINGIFY (BENCH_N_REGIONS)
#define MERGE "vkttamerge" TO_VIDEO
#define REORDER "vkscale ! video/x-raw,{in}"

const BenchJob bench_transfer_jobs[] = {
  { "rgba-down", SCALE, UHD (RGBA), FHD (RGBA),
    .peers = SCALING_PEERS, .targets = { .of_pcie = 0.92, .over_peers = 1.05 } },
  { "rgba-up", SCALE, FHD (RGBA), UHD (RGBA),
    .peers = SCALING_PEERS, .targets = { .of_pcie = 0.92, .over_peers = 1.05 } },
  { "nv12-down", SCALE, UHD (NV12), FHD (NV12),
    .peers = SCALING_PEERS, .targets = { .of_pcie = 0.92, .over_peers = 1.1 } },
  { "rgba-default", DEFAULTS, UHD (RGBA), FHD (RGBA), .method = "auto", .opaque = TRUE,
    .peers = CUDA_PEERS, .targets = { .over_peers = 1.05 } },
  { "rgba-default-alpha", DEFAULTS, UHD (RGBA), FHD (RGBA), .method = "auto" },
  { "nv12-default", DEFAULTS, UHD (NV12), FHD (NV12), .method = "auto",
    .peers = CUDA_PEERS, .targets = { .over_peers = 1.05 } },
  { "rgba-lanczos", SCALE, UHD (RGBA), FHD (RGBA), .method = "lanczos",
    .peers = CPU_PEERS, .targets = { .of_pcie = 0.85, .over_peers = 4 } },
  { "nv12-lanczos", SCALE, UHD (NV12), FHD (NV12), .method = "lanczos",
    .peers = CPU_PEERS, .targets = { .of_pcie = 0.85, .over_peers = 4 } },
  /* The GL scaler cannot letterbox. */
  { "letterbox-rgb", SCALE, FHD (NV12), { GST_VIDEO_FORMAT_RGB, 640, 640 },
    .peers = CPU_PEERS | CUDA_PEERS, .targets = { .over_peers = 1.25 } },
  { "letterbox-tensor", "vkscale method={method} ! other/tensors,{out}",
    FHD (NV12), { BENCH_FLOAT16_TENSOR, 640, 640 },
    .baseline = "letterbox-rgb", .targets = { .of_pcie = 0.8, .time_of_baseline = 1.2 } },
  { "border", BORDER, FHD (RGBA), .geometry = BENCH_BORDERED,
    .peers = PEER (VIDEOBOX), .targets = { .of_pcie = 0.8, .over_peers = 15 } },
  { "tta-whole", TTA, FHD (RGB), .geometry = BENCH_TILED, .targets = { .of_pcie = 0.85 } },
  { "tta-tiles", TTA, FHD (RGB), .geometry = BENCH_TILED, .tile = 200,
    .targets = { .of_pcie = 0.85 } },
  { "rgba-malloc", SCALE, UHD (RGBA), FHD (RGBA), .malloc_source = TRUE,
    .peers = CPU_PEERS | PEER (GL) | PEER (CUDA_COPYING) | PEER (CUDA_MAPPED_OUTPUT),
    .targets = { .over_peers = 1 } },
  { "hdr-down", SCALE, UHD_HDR, FHD (NV12),
    .peers = PEER (CPU_COLOR), .targets = { .of_pcie = 0.85, .over_peers = 10 } },
  { "nv12-turn", TURN, UHD (NV12), { GST_VIDEO_FORMAT_NV12, 1080, 1920 }, BENCH_TURNED,
    .targets = { .of_pcie = 0.8 } },
  { "zoom-bilinear", ZOOM, UHD (NV12), FHD (NV12), BENCH_ZOOMING,
    .baseline = "still-bilinear", .targets = { .time_of_baseline = 1 / 0.9 } },
  { "zoom-lanczos", ZOOM, UHD (NV12), FHD (NV12), BENCH_ZOOMING, "lanczos",
    .baseline = "still-lanczos", .targets = { .time_of_baseline = 1 / 0.9 } },
  { NULL },
};

const BenchJob bench_kernel_jobs[] = {
  { "kernel-nearest", SCALE, UHD (RGBA), FHD (RGBA), .method = "nearest-neighbour",
    .producer = REORDER, .targets = { .of_copy = 0.6 } },
  { "kernel-bilinear-down", SCALE, UHD (RGBA), FHD (RGBA),
    .producer = REORDER, .targets = { .of_copy = 0.6 } },
  { "kernel-bilinear-up", SCALE, FHD (RGBA), UHD (RGBA),
    .producer = REORDER, .targets = { .kernel_us = 24 } },
  { "kernel-bilinear-nv12", SCALE, UHD (NV12), FHD (NV12),
    .producer = REORDER, .targets = { .kernel_us = 12 } },
  { "kernel-bilinear2", SCALE, UHD (RGBA), FHD (RGBA), .method = "bilinear2",
    .producer = REORDER },
  { "kernel-default", DEFAULTS, UHD (RGBA), FHD (RGBA), .method = "auto", .opaque = TRUE,
    .producer = REORDER },
  { "kernel-default-alpha", DEFAULTS, UHD (RGBA), FHD (RGBA), .method = "auto",
    .producer = REORDER },
  { "kernel-default-up", DEFAULTS, FHD (RGBA), UHD (RGBA), .method = "auto", .opaque = TRUE,
    .producer = REORDER },
  { "kernel-default-nv12", DEFAULTS, UHD (NV12), FHD (NV12), .method = "auto",
    .producer = REORDER },
  { "kernel-default-small", DEFAULTS, UHD (RGBA), SMALL (RGBA), .method = "auto", .opaque = TRUE,
    .producer = REORDER },
  { "kernel-default-nv12-small", DEFAULTS, UHD (NV12), SMALL (NV12), .method = "auto",
    .producer = REORDER },
  { "kernel-default-rgb", DEFAULTS, FHD (RGB), HD (RGB), .method = "auto", .producer = REORDER },
  { "kernel-thumbnail", DEFAULTS, FHD (NV12), { GST_VIDEO_FORMAT_NV12, 160, 90 }, .method = "auto",
    .producer = REORDER },
  { "kernel-border", BORDER, FHD (RGBA), .geometry = BENCH_BORDERED,
    .producer = REORDER, .targets = { .of_copy = 0.6 } },
  { "kernel-merge", MERGE, FHD (RGB), FHD (RGB),
    .producer = REORDER " ! " TTA, .targets = { .of_copy = 0.6 } },
  { "kernel-tta", TTA, FHD (RGB), .geometry = BENCH_TILED,
    .producer = REORDER, .targets = { .kernel_us = 50 } },
  { "kernel-lanczos", SCALE, UHD (RGBA), FHD (RGBA), .method = "lanczos",
    .producer = REORDER, .targets = { .kernel_us = 28 } },
  { "kernel-screen", SCALE, UHD (BGRx), FHD (NV12), .method = "catrom",
    .producer = REORDER, .targets = { .kernel_us = 50 } },
  { "kernel-gamma", "vkscale method={method} gamma-decode=true" TO_VIDEO, UHD (NV12), FHD (NV12),
    .method = "lanczos", .producer = REORDER, .targets = { .kernel_us = 100 } },
  { "kernel-premultiplied", "vkscale method={method}" TO_VIDEO, UHD (RGBA), FHD (RGBA),
    .method = "catrom", .producer = REORDER, .targets = { .kernel_us = 45 } },
  { "kernel-10-bit", SCALE, UHD (I420_10LE), FHD (I420_10LE), .method = "lanczos",
    .producer = REORDER, .targets = { .kernel_us = 30 } },
  { "kernel-photo", SCALE, { GST_VIDEO_FORMAT_RGB, 6000, 4000 },
    { GST_VIDEO_FORMAT_RGB, 1620, 1080 }, .method = "lanczos",
    .producer = REORDER, .targets = { .kernel_us = 120 } },
  { "kernel-display", SCALE, HD (NV12), UHD (BGRx),
    .producer = REORDER, .targets = { .kernel_us = 30 } },
  { "kernel-hdr-lanczos", SCALE, UHD_HDR, FHD (NV12), .method = "lanczos",
    .producer = REORDER, .targets = { .kernel_us = 80 } },
  { "kernel-hdr", SCALE, UHD_HDR, FHD (NV12),
    .producer = REORDER, .targets = { .kernel_us = 45 } },
  { "kernel-turn", TURN, UHD (NV12), { GST_VIDEO_FORMAT_NV12, 1080, 1920 }, BENCH_TURNED,
    .producer = REORDER },
  { "kernel-zoom", ZOOM, UHD (NV12), FHD (NV12), BENCH_ZOOMING, .producer = REORDER },
  { "kernel-deinterlace", SCALE ",framerate=60/1", FHD (NV12), FHD (NV12), BENCH_DEINTERLACED,
    .doubles_rate = TRUE, .producer = REORDER, .targets = { .kernel_us = 25 } },
  { "kernel-deinterlace-single", SCALE ",interlace-mode=progressive", FHD (NV12), FHD (NV12),
    BENCH_DEINTERLACED, .producer = REORDER },
  { "kernel-regions", REGIONS, FHD (NV12), { BENCH_FLOAT16_TENSOR, 224, 224 }, BENCH_REGIONS,
    .producer = REORDER, .targets = { .kernel_us = 60 } },
  { NULL },
};

/* The jobs that costs.c measures, and the baselines that are not reported as jobs of their own. */
static const BenchJob workloads[] = {
  { "stream", SCALE, FHD (RGBA), HD (RGBA) },
  { "chain", SCALE " ! vkborderfill inside=true left=1 ! " TTA " ! " MERGE,
    FHD (RGBA), HD (RGBA), .tile = 400 },
  { "small", SCALE, HD (RGBA), { GST_VIDEO_FORMAT_RGBA, 640, 360 }, .method = "lanczos" },
  { "tenfold", SCALE, { GST_VIDEO_FORMAT_RGBA, 3200, 2880 }, { GST_VIDEO_FORMAT_RGBA, 1600, 1440 },
    .method = "lanczos" },
  { "still-bilinear", ZOOM, UHD (NV12), FHD (NV12), BENCH_ZOOMED },
  { "still-lanczos", ZOOM, UHD (NV12), FHD (NV12), BENCH_ZOOMED, "lanczos" },
  { NULL },
};

#define QUEUE " ! {queue}"
#define CUDA_MEMORY "memory:CUDAMemory"
#define CUDA_SCALE "cudaconvertscale add-borders=true ! video/x-raw(" CUDA_MEMORY "),{out}"
#define GL_SCALE "glcolorconvert ! glcolorscale ! glcolorconvert"

const BenchPeer bench_peers[BENCH_N_PEERS] = {
  [BENCH_PEER_CPU] = { "videoconvertscale 1 thread", "videoconvertscale", NULL, {
    "videoconvertscale method={method} n-threads=1" TO_VIDEO QUEUE } },
  [BENCH_PEER_CPU_THREADS] = { "videoconvertscale all threads", "videoconvertscale", NULL, {
    "videoconvertscale method={method} n-threads={threads}" TO_VIDEO,
    "videoconvertscale method={method} n-threads={threads}" TO_VIDEO QUEUE } },
  [BENCH_PEER_CPU_COLOR] = { "videoconvertscale with colour", "videoconvertscale", NULL, {
    "videoconvertscale method={method} n-threads={threads} gamma-mode=remap primaries-mode=fast"
    TO_VIDEO QUEUE } },
  [BENCH_PEER_VIDEOBOX] = { "videobox", "videobox", NULL, {
    "videobox left=-{border} right=-{border} top=-{border} bottom=-{border}" TO_VIDEO QUEUE } },
  [BENCH_PEER_GL] = { "glcolorscale", "glcolorscale", NULL, {
    "glupload ! " GL_SCALE " ! gldownload" TO_VIDEO QUEUE,
    "glupload" QUEUE " ! " GL_SCALE " ! gldownload" TO_VIDEO QUEUE } },
  [BENCH_PEER_CUDA_COPYING] = { "cudaconvertscale with copies", "cudaconvertscale", NULL, {
    "cudaupload ! " CUDA_SCALE " ! cudadownload" TO_VIDEO QUEUE,
    "cudaupload" QUEUE " ! " CUDA_SCALE QUEUE " ! cudadownload" TO_VIDEO QUEUE } },
  [BENCH_PEER_CUDA_MAPPED_OUTPUT] = { "cudaconvertscale mapped output", "cudaconvertscale", NULL, {
    "cudaupload ! " CUDA_SCALE QUEUE,
    "cudaupload" QUEUE " ! " CUDA_SCALE QUEUE } },
  [BENCH_PEER_CUDA_MAPPED] = { "cudaconvertscale mapped", "cudaconvertscale", CUDA_MEMORY, {
    CUDA_SCALE,
    CUDA_SCALE QUEUE,
    "{queue} ! " CUDA_SCALE QUEUE } },
};
/* clang-format on */

static const BenchJob *
find_job (const gchar *name)
{
  const BenchJob *const tables[] = { bench_transfer_jobs, bench_kernel_jobs, workloads };

  for (guint i = 0; i < G_N_ELEMENTS (tables); i++) {
    for (const BenchJob *job = tables[i]; job->name; job++) {
      if (g_str_equal (job->name, name))
        return job;
    }
  }
  bench_fail ("no job is called %s", name);
}

BenchJob
bench_job_get (const gchar *name, gint divisor)
{
  BenchJob job = *find_job (name);

  job.in.width /= divisor;
  job.in.height /= divisor;
  job.out.width /= divisor;
  job.out.height /= divisor;
  job.tile /= divisor;
  if (!job.method)
    job.method = "bilinear";
  if (job.geometry == BENCH_BORDERED) {
    job.out = job.in;
    job.out.width += 2 * BENCH_BORDER;
    job.out.height += 2 * BENCH_BORDER;
  } else if (job.geometry == BENCH_TILED) {
    job.out.format = BENCH_FLOAT16_TENSOR;
    job.out.width = (job.tile ? job.tile : job.in.width) + 2 * BENCH_TILE_PADDING;
    job.out.height = (job.tile ? job.tile : job.in.height) + 2 * BENCH_TILE_PADDING;
  }
  return job;
}

static gchar *
caps_fields (const BenchFrame *frame)
{
  if (frame->format == BENCH_FLOAT16_TENSOR)
    return g_strdup_printf ("types=float16,dimensions=%d:%d:3:1", frame->width, frame->height);

  gboolean yuv = GST_VIDEO_FORMAT_INFO_IS_YUV (gst_video_format_get_info (frame->format));
  const gchar *yuv_tags = frame->is_hdr ? ",colorimetry=bt2100-pq,chroma-site=mpeg2"
                                        : ",colorimetry=bt709,chroma-site=mpeg2";

  return g_strdup_printf ("format=%s,width=%d,height=%d,pixel-aspect-ratio=1/1%s",
      gst_video_format_to_string (frame->format), frame->width, frame->height, yuv ? yuv_tags : "");
}

GstCaps *
bench_frame_caps (const BenchFrame *frame, const gchar *feature)
{
  g_autofree gchar *fields = caps_fields (frame);
  g_autofree gchar *text =
      g_strconcat ("video/x-raw,framerate=30/1,interlace-mode=progressive,", fields, NULL);
  GstCaps *caps = gst_caps_from_string (text);

  if (feature)
    gst_caps_set_features (caps, 0, gst_caps_features_from_string (feature));
  return caps;
}

static void
substitute (GString *text, const gchar *name, gchar *value)
{
  g_string_replace (text, name, value, 0);
  g_free (value);
}

gchar *
bench_job_expand (const BenchJob *job, const gchar *elements)
{
  GString *text = g_string_new (elements);

  substitute (text, "{in}", caps_fields (&job->in));
  substitute (text, "{out}", caps_fields (&job->out));
  substitute (text, "{side}", g_strdup_printf ("%d", job->out.width));
  substitute (text, "{tile}", g_strdup_printf ("%d", job->tile));
  substitute (text, "{threads}", g_strdup_printf ("%u", g_get_num_processors ()));
  g_string_replace (text, "{method}", job->method, 0);
  g_string_replace (text, "{border}", G_STRINGIFY (BENCH_BORDER), 0);
  /* queue's default limit of 10 MB would hold only one frame. */
  g_string_replace (
      text, "{queue}", "queue silent=true max-size-buffers=4 max-size-bytes=0 max-size-time=0", 0);
  return g_string_free (text, FALSE);
}

guint
bench_job_buffers_per_frame (const BenchJob *job)
{
  if (job->geometry != BENCH_TILED || job->tile == 0)
    return job->doubles_rate ? 2 : 1;
  return ((job->in.width + job->tile - 1) / job->tile) *
      ((job->in.height + job->tile - 1) / job->tile);
}

GstVideoRectangle
bench_job_region (const BenchJob *job, gint index)
{
  gint width = (64 + index * 97 % 449) * job->in.height / 1080;
  gint height = (64 + index * 193 % 449) * job->in.height / 1080;

  return (GstVideoRectangle){ index * 389 % (job->in.width - width),
    index * 211 % (job->in.height - height), width, height };
}
