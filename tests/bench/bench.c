/* SPDX-License-Identifier: LGPL-2.1-or-later
 * vkfilters-bench measures the elements against the hardware's limits, and against their peers:
 * other plugins' elements that do the same work. */

#include "bench.h"

#include "util.h"

#include <stdlib.h>

#define SMOKE_DIVISOR 10
/* Buffers are cycled through this many bytes: four times the largest L2 cache of data-centre
 * GPUs. */
#define ROTATION_BYTES 200000000
#define MAX_ROTATION 24

gboolean
bench_selects (const Bench *self, const gchar *job)
{
  for (gchar **filter = self->filters; filter && *filter; filter++) {
    if (g_pattern_match_simple (*filter, job))
      return TRUE;
  }
  return self->filters == NULL;
}

static const gchar *
format_name (const BenchFrame *frame)
{
  return frame->format == BENCH_FLOAT16_TENSOR ? "float16"
                                               : gst_video_format_to_string (frame->format);
}

void
bench_announce (Bench *self, const BenchJob *job)
{
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "%s %dx%d to ", format_name (&job->in), job->in.width, job->in.height);
  if (job->geometry == BENCH_TILED)
    g_string_append_printf (text, "%u x 8 x ", bench_job_buffers_per_frame (job));
  if (job->geometry == BENCH_REGIONS)
    g_string_append_printf (text, "%d x ", BENCH_N_REGIONS);
  g_string_append_printf (
      text, "%s %dx%d", format_name (&job->out), job->out.width, job->out.height);
  if (g_str_has_prefix (job->elements, "vkscale"))
    g_string_append_printf (text, ", %s", job->method);
  if (job->in.format == GST_VIDEO_FORMAT_RGBA && g_str_equal (job->method, "auto"))
    g_string_append (text, job->opaque ? ", opaque" : ", random alpha");
  if (job->malloc_source)
    g_string_append (text, ", from malloc memory");
  bench_report_job (&self->report, job->name, text->str);
}

guint
bench_rotation (const Bench *self, gsize bytes)
{
  gsize count = ROTATION_BYTES / (bytes * self->divisor * self->divisor);

  return self->seconds > 0 ? CLAMP (count, 3, MAX_ROTATION) : 2;
}

gboolean
bench_on_software (const Bench *self)
{
  return self->gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

guint
bench_window (const Bench *self)
{
  return bench_on_software (self) ? 2 : 0;
}

static gboolean
answer (gchar **request, gdouble figures[BENCH_CHILD_FIGURES], gpointer data, GError **error)
{
  guint words = g_strv_length (request);

  if (words == 3 && g_str_equal (request[0], "peer")) {
    guint64 id;

    return g_ascii_string_to_unsigned (request[2], 10, 0, BENCH_N_PEERS - 1, &id, error) &&
        bench_answer_peer (data, request[1], id, &figures[0], error);
  }
  if (words == 2 && g_str_equal (request[0], "footprint"))
    return bench_answer_footprint (data, request[1], &figures[0], &figures[1], error);
  if (words == 2 && g_str_equal (request[0], "first-frame"))
    return bench_answer_first_frame (data, request[1], &figures[0], error);
  if (words == 1 && g_str_equal (request[0], "live-start"))
    return bench_answer_live_start (data, &figures[0], error);
  if (words == 1 && g_str_equal (request[0], "bare-device")) {
    figures[0] = bench_answer_bare_device ();
    return TRUE;
  }
  g_set_error (error, BENCH_ERROR, 0, "unknown request");
  return FALSE;
}

static void
describe_machine (Bench *self, GstElement *element)
{
  g_autofree gchar *version = gst_version_string ();
  g_autofree gchar *device = NULL;

  g_object_get (element, "device-name", &device, NULL);
  if (g_strcmp0 (device, self->gpu.properties.deviceName) != 0)
    bench_fail ("the elements use %s, the benchmark %s", device, self->gpu.properties.deviceName);

  g_autofree gchar *text =
      g_strdup_printf ("%s, %u cores, %s", device, g_get_num_processors (), version);
  bench_report_job (&self->report, "machine", text);
}

static gboolean
run (Bench *self, const gchar *csv_path)
{
  GstElement *holder = bench_hold_device ();

  bench_gpu_find (&self->gpu);
  bench_gpu_open (&self->gpu);
  bench_report_open (&self->report, csv_path, self->seconds > 0);
  describe_machine (self, holder);

  bench_run_transfers (self);
  bench_run_costs (self);
  bench_run_kernels (self);

  if (self->report.jobs == 1)
    bench_fail ("no job has such a name; --smoke shows them all");
  bench_report_close (&self->report);
  bench_gpu_clear (&self->gpu);
  bench_element_free (holder);
  return self->report.failed == 0;
}

int
main (int argc, char **argv)
{
  Bench self = { .seconds = 0.3, .divisor = 1, .with_peers = TRUE };
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_autofree gchar *csv_path = NULL;
  gboolean smoke = FALSE, child = FALSE, succeeded = TRUE;
  const GOptionEntry entries[] = {
    { "csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_path, "Also write the figures here", "FILE" },
    { "seconds", 0, 0, G_OPTION_ARG_DOUBLE, &self.seconds, "Time a measurement (0.3)", "S" },
    { "no-peers", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &self.with_peers,
        "Measure only this plugin's elements" },
    { "region-peers", 0, 0, G_OPTION_ARG_FILENAME, &self.region_peers,
        "The path of region-peers.py", "FILE" },
    { "smoke", 0, 0, G_OPTION_ARG_NONE, &smoke, "Only check the outputs, on tiny frames" },
    { "child", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &child },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_STRING_ARRAY, &self.filters },
    { NULL },
  };

  /* Let the OpenGL elements run on a machine without a display. */
  if (!g_getenv ("DISPLAY") && !g_getenv ("WAYLAND_DISPLAY")) {
    g_setenv ("GST_GL_PLATFORM", "egl", FALSE);
    g_setenv ("GST_GL_WINDOW", "egl-device", FALSE);
  }
  bench_init (&arguments, "[JOB...] - JOB is a name or a pattern such as 'kernel-*'", entries);
  if (!(self.seconds > 0 && self.seconds <= 60))
    bench_fail ("--seconds must be above 0 and at most 60");

  g_autofree gchar *seconds = g_strdup_printf ("--seconds=%g", self.seconds);
  gchar *child_command[] = { argv[0], "--child", smoke ? "--smoke" : seconds, NULL };

  self.child_command = child_command;
  if (smoke) {
    self.seconds = 0;
    self.divisor = SMOKE_DIVISOR;
  }

  if (child)
    bench_child_serve (answer, &self);
  else
    succeeded = run (&self, csv_path);

  bench_stream_drop_contexts ();
  g_strfreev (self.filters);
  g_free (self.region_peers);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
