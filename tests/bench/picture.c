/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Draws the benchmark's input frames (noise for timing, sine waves for checking), and checks the
 * output. */

#include "picture.h"

#include "util.h"

#include <math.h>
#include <string.h>

/* Tolerances are in 8-bit code values. The waves change by up to 4 for each pixel along each
 * axis. */
#define TOLERANCE 3.5
#define NEAREST_TOLERANCE 6
#define PEER_TOLERANCE 16

#define GRID_STEPS 23
/* Source pixels at the edge that are not checked, because filters differ there. */
#define EDGE_MARGIN 8
#define N_VARIANTS 8
#define HDR_GREY 512 /* neutral 10-bit chroma, because the HDR waves are grey */

typedef struct {
  const BenchJob *job;
  gdouble tolerance;
  guint compared;
  GError **error;
} Check;

void
bench_draw_noise (guint8 *data, gsize size)
{
  static gint seed;
  guint64 state = g_atomic_int_add (&seed, 1) + 1;

  for (gsize i = 0; i + sizeof (state) <= size; i += sizeof (state)) {
    state = state * G_GUINT64_CONSTANT (6364136223846793005) + 1;
    guint64 word = state ^ (state >> 32);
    memcpy (data + i, &word, sizeof (word));
  }
}

void
bench_make_opaque (GstVideoFrame *rgba)
{
  for (gint y = 0; y < GST_VIDEO_FRAME_HEIGHT (rgba); y++) {
    guint8 *alpha = GST_VIDEO_FRAME_COMP_DATA (rgba, GST_VIDEO_COMP_A) +
        (gsize) y * GST_VIDEO_FRAME_PLANE_STRIDE (rgba, 0);

    for (gint x = 0; x < GST_VIDEO_FRAME_WIDTH (rgba); x++)
      alpha[(gsize) 4 * x] = 255;
  }
}

/* Chroma has a smaller amplitude, so that the colours stay inside the RGB cube. */
static gdouble
amplitude (gboolean yuv, guint component)
{
  return yuv && component > 0 ? 10 : 30;
}

/* Returns a sine wave after a triangle filter with the radius `blur`, which may be 0. */
static gdouble
blurred_sine (gdouble position, gdouble period, gdouble phase, gdouble blur)
{
  gdouble angle = G_PI * blur / period, gain = blur > 0 ? pow (sin (angle) / angle, 2) : 1;

  return gain * sin (position * 2 * G_PI / period + phase);
}

static gdouble
wave_across (gboolean yuv, guint component, gdouble x, gdouble blur)
{
  return 128 + amplitude (yuv, component) * blurred_sine (x, 53 + 8 * component, component, blur);
}

static gdouble
wave_down (gboolean yuv, guint component, gdouble y, gdouble blur)
{
  return amplitude (yuv, component) * blurred_sine (y, 47, 0, blur);
}

/* site_x () and site_y () return a sample's position in luma pixels, with MPEG-2 chroma siting. */
static gdouble
site_x (const GstVideoFormatInfo *format, guint component, gint column)
{
  return column << format->w_sub[component];
}

static gdouble
site_y (const GstVideoFormatInfo *format, guint component, gint row)
{
  return format->h_sub[component] ? 2 * row + 0.5 : row;
}

void
bench_draw_waves (GstVideoFrame *frame)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  gboolean yuv = GST_VIDEO_FORMAT_INFO_IS_YUV (format);
  gboolean is_hdr = frame->info.colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084;

  for (guint c = 0; c < format->n_components; c++) {
    gint width = GST_VIDEO_FRAME_COMP_WIDTH (frame, c);
    gsize step = GST_VIDEO_FRAME_COMP_PSTRIDE (frame, c);
    gsize stride = GST_VIDEO_FRAME_COMP_STRIDE (frame, c);
    gint *across = g_new (gint, width);

    for (gint x = 0; x < width; x++)
      across[x] = (gint) (256 * wave_across (yuv, c, site_x (format, c, x), 0));
    for (gint y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (frame, c); y++) {
      guint8 *row = GST_VIDEO_FRAME_COMP_DATA (frame, c) + y * stride;
      gint down = (gint) (256 * wave_down (yuv, c, site_y (format, c, y), 0)) + 128;

      for (gint x = 0; x < width; x++)
        if (format->depth[c] == 8)
          row[x * step] = (across[x] + down) >> 8;
        else
          /* GStreamer 1.22 gives P010's V offset as 1 instead of 2 bytes, so round it up. */
          GST_WRITE_UINT16_LE (row + x * step + GST_VIDEO_FRAME_COMP_POFFSET (frame, c) % 2,
              (c == 0 || !is_hdr ? (across[x] + down - 96) >> 6 : HDR_GREY) << format->shift[c]);
    }
    g_free (across);
  }
}

static gboolean
is_yuv (const BenchFrame *frame)
{
  return frame->format != BENCH_FLOAT16_TENSOR &&
      GST_VIDEO_FORMAT_INFO_IS_YUV (gst_video_format_get_info (frame->format));
}

/* Tone-maps a grey from PQ at 1000 cd/m² to BT.709 at 203 cd/m², by BT.2390. The argument and the
 * result are in 8-bit code values. */
static gdouble
tone_map_grey (gdouble code)
{
  const gdouble peak = 0.751827, white = 0.580689, knee = 1.5 * white - 0.5 * peak;
  const gdouble m1 = 2610 / 16384.0, m2 = 2523 / 32.0, c2 = 2413 / 128.0, c3 = 2392 / 128.0;
  gdouble signal = (code - 16) / 219, root, nits;

  if (signal > knee)
    signal = white - (white - knee) * pow (fmax (peak - signal, 0) / (peak - knee), 3);
  root = pow (signal, 1 / m2);
  nits = 10000 * pow ((root - (c3 - c2 + 1)) / (c2 - c3 * root), 1 / m1);
  return 16 + 219 * pow (nits / 203, 1 / 2.4);
}

/* Returns Y, U or V in limited range, for RGB in 8-bit code values. */
static gdouble
to_bt709 (const gdouble rgb[3], guint component)
{
  gdouble luma = 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2];

  if (component == 0)
    return 16 + 219 * luma / 255;
  return 128 + 224 * (component == 1 ? (rgb[2] - luma) / 1.8556 : (rgb[0] - luma) / 1.5748) / 255;
}

/* Returns a component of the output for the source position x, y, in 8-bit code values. */
static gdouble
expected_value (const BenchJob *job, guint component, gdouble x, gdouble y)
{
  static const gdouble bt709[3][2] = { { 0, 1.5748 }, { -0.1873, -0.4681 }, { 1.8556, 0 } };
  gboolean yuv = is_yuv (&job->in);
  gdouble values[4], ratio = (gdouble) job->in.width / job->out.width;

  for (guint c = 0; c < G_N_ELEMENTS (values); c++) {
    /* The default method downscales with a triangle whose radius is one output sample. */
    gdouble blur = g_str_equal (job->method, "auto") ? ratio * (yuv && c > 0 ? 2 : 1) : 0;

    values[c] = wave_across (yuv, c, x, blur) + wave_down (yuv, c, y, blur);
  }
  if (job->in.is_hdr)
    return component == 0 ? tone_map_grey (values[0]) : 128;
  if (yuv == is_yuv (&job->out))
    return values[component];
  if (!yuv)
    return to_bt709 (values, component);
  return 255 * (values[0] - 16) / 219 +
      255 * (bt709[component][0] * (values[1] - 128) + bt709[component][1] * (values[2] - 128)) /
      224;
}

/* Maps a position in the output, or in an unrotated tile, to the source. `index` is the number of
 * the tile or the region. */
static void
to_source (const BenchJob *job, guint index, gdouble *x, gdouble *y)
{
  if (job->geometry == BENCH_TILED) {
    guint columns = job->tile ? (job->in.width + job->tile - 1) / job->tile : 1;
    gint left = (gint) (index % columns) * job->tile, top = (gint) (index / columns) * job->tile;

    *x += left - BENCH_TILE_PADDING;
    *y += top - BENCH_TILE_PADDING;
  } else if (job->geometry == BENCH_REGIONS) {
    const GstVideoRectangle region = bench_job_region (job, (gint) index);

    *x = region.x + CLAMP ((*x + 0.5) * region.w / job->out.width - 0.5, 0, region.w - 1);
    *y = region.y + CLAMP ((*y + 0.5) * region.h / job->out.height - 0.5, 0, region.h - 1);
  } else if (job->geometry == BENCH_TURNED) {
    gdouble ratio = (gdouble) job->in.width / job->out.height, across = *x;

    *x = (*y + 0.5) * ratio - 0.5;
    *y = job->in.height - (across + 0.5) * ratio - 0.5;
  } else {
    gdouble ratio = job->geometry == BENCH_BORDERED ? 1 : (gdouble) job->in.width / job->out.width;

    if (job->geometry == BENCH_ZOOMED || job->geometry == BENCH_ZOOMING)
      ratio /= BENCH_ZOOM;
    *x = (*x + 0.5 - job->out.width / 2.0) * ratio + job->in.width / 2.0 - 0.5;
    *y = (*y + 0.5 - job->out.height / 2.0) * ratio + job->in.height / 2.0 - 0.5;
  }
}

static gboolean
compare (Check *check, guint index, guint component, gdouble x, gdouble y, gdouble got)
{
  const BenchJob *job = check->job;
  gdouble source_x = x, source_y = y, expected;

  to_source (job, index, &source_x, &source_y);
  gdouble depth = MIN (
      MIN (source_x, job->in.width - 1 - source_x), MIN (source_y, job->in.height - 1 - source_y));

  if (depth >= (job->geometry == BENCH_TILED ? 0 : EDGE_MARGIN))
    expected = expected_value (job, component, source_x, source_y);
  else if (depth <= -EDGE_MARGIN && job->geometry != BENCH_TILED)
    expected = component == GST_VIDEO_COMP_A ? 255 : 0;
  else
    return TRUE;

  check->compared++;
  if (fabs (got - expected) <= check->tolerance)
    return TRUE;
  g_set_error (check->error, BENCH_ERROR, 0,
      "wrong output: buffer %u, component %u at %g,%g is %.1f instead of %.1f", index, component, x,
      y, got, expected);
  return FALSE;
}

static gint
grid_point (gint step, gint length)
{
  return step * (length - 1) / GRID_STEPS;
}

static gboolean
check_video (Check *check, GstBuffer *buffer)
{
  const BenchFrame *out = &check->job->out;
  GstVideoInfo info;
  GstVideoFrame frame;
  gboolean right = TRUE;

  gst_video_info_set_format (&info, out->format, out->width, out->height);
  if (!gst_video_frame_map (&frame, &info, buffer, GST_MAP_READ))
    return TRUE;

  for (guint c = 0; c < info.finfo->n_components; c++) {
    for (gint j = 0; j <= GRID_STEPS; j++) {
      for (gint i = 0; right && i <= GRID_STEPS; i++) {
        gint x = grid_point (i, GST_VIDEO_FRAME_COMP_WIDTH (&frame, c));
        gint y = grid_point (j, GST_VIDEO_FRAME_COMP_HEIGHT (&frame, c));
        gint offset = y * GST_VIDEO_FRAME_COMP_STRIDE (&frame, c) +
            x * GST_VIDEO_FRAME_COMP_PSTRIDE (&frame, c);
        const guint8 *sample = GST_VIDEO_FRAME_COMP_DATA (&frame, c) + offset;

        right = compare (check, 0, c, site_x (info.finfo, c, x), site_y (info.finfo, c, y),
            info.finfo->depth[c] == 8 ? *sample : GST_READ_UINT16_LE (sample) / 4.0);
      }
    }
  }
  gst_video_frame_unmap (&frame);
  return right;
}

/* This treats denormals and zero as normal numbers, which is accurate enough for the check. */
static gdouble
from_float16 (guint16 bits)
{
  gdouble magnitude = ldexp (1024 + (bits & 1023), (bits >> 10 & 31) - 25);

  return bits >> 15 ? -magnitude : magnitude;
}

/* Returns the offset of pixel x, y of the unrotated tile in a plane with the orientation
 * `variant`. */
static gsize
variant_offset (const BenchFrame *size, guint variant, gint x, gint y)
{
  static const gboolean flips_x[N_VARIANTS] = { 0, 1, 1, 0, 0, 0, 1, 1 };
  static const gboolean flips_y[N_VARIANTS] = { 0, 0, 1, 1, 0, 1, 1, 0 };
  gsize column = flips_x[variant] ? size->width - 1 - x : x;
  gsize row = flips_y[variant] ? size->height - 1 - y : y;

  return variant < 4 ? row * size->width + column : column * size->height + row;
}

static gboolean
check_tensor (Check *check, GstBuffer *buffer, guint index)
{
  const BenchFrame *out = &check->job->out;
  gsize plane_size = (gsize) out->width * out->height;
  gboolean has_regions = check->job->geometry == BENCH_REGIONS;
  guint images = check->job->geometry == BENCH_TILED ? N_VARIANTS : 1;
  guint planes = 3 * (has_regions ? BENCH_N_REGIONS : images);

  if (gst_buffer_get_size (buffer) != planes * plane_size * sizeof (guint16))
    return TRUE;

  for (guint plane = 0; plane < planes; plane++) {
    for (gint j = 0; j <= GRID_STEPS; j += 2) {
      for (gint i = 0; i <= GRID_STEPS; i += 2) {
        gint x = grid_point (i, out->width), y = grid_point (j, out->height);
        gsize sample = plane * plane_size + variant_offset (out, plane / 3 % images, x, y);
        guint16 bits = 0;

        gst_buffer_extract (buffer, sample * sizeof (bits), &bits, sizeof (bits));
        if (!compare (
                check, has_regions ? plane / 3 : index, plane % 3, x, y, 255 * from_float16 (bits)))
          return FALSE;
      }
    }
  }
  return TRUE;
}

gboolean
bench_check_waves (
    const BenchJob *job, GstBuffer *buffer, guint index, gboolean lenient, GError **error)
{
  Check check = { .job = job, .tolerance = TOLERANCE, .error = error };

  /* Other plugins' elements do no tone mapping, so their output for HDR input is not comparable. */
  if (lenient && job->in.is_hdr)
    check.tolerance = INFINITY;
  else if (lenient)
    check.tolerance = PEER_TOLERANCE;
  else if (g_str_has_prefix (job->method, "nearest"))
    check.tolerance = NEAREST_TOLERANCE;

  if (job->out.format == BENCH_FLOAT16_TENSOR ? !check_tensor (&check, buffer, index)
                                              : !check_video (&check, buffer))
    return FALSE;
  if (check.compared == 0)
    g_set_error (error, BENCH_ERROR, 0, "the output has the wrong size or cannot be mapped");
  return check.compared > 0;
}
