/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Provides the benchmarks' helpers: clocks, medians, initialisation and fatal errors. */

#include "util.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>

gdouble
bench_clock (clockid_t id)
{
  struct timespec time;

  clock_gettime (id, &time);
  return (gdouble) time.tv_sec + (gdouble) time.tv_nsec * 1e-9;
}

gdouble
bench_now (void)
{
  return bench_clock (CLOCK_MONOTONIC);
}

static gint
compare_doubles (gconstpointer a, gconstpointer b)
{
  gdouble first = *(const gdouble *) a, second = *(const gdouble *) b;

  return (first > second) - (first < second);
}

void
bench_sort (GArray *values)
{
  g_array_sort (values, compare_doubles);
}

gdouble
bench_median (GArray *values)
{
  bench_sort (values);
  return g_array_index (values, gdouble, values->len / 2);
}

void
bench_fail (const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_printerr ("%s: %s\n", g_get_prgname (), message);
  /* Streaming threads may still be running, so exit handlers are not safe. */
  _Exit (EXIT_FAILURE);
}

void
bench_init (gchar ***arguments, const gchar *parameters, const GOptionEntry *entries)
{
  g_autoptr (GOptionContext) context = g_option_context_new (parameters);
  GError *error = NULL;

  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_add_group (context, gst_init_get_option_group ());
  if (!g_option_context_parse_strv (context, arguments, &error))
    bench_fail ("%s", error->message);
}

GstElement *
bench_hold_device (void)
{
  GstElement *element = gst_element_factory_make ("vkscale", NULL);

  if (!element)
    bench_fail ("the vkfilters plugin was not found: set GST_PLUGIN_PATH");
  if (gst_element_set_state (element, GST_STATE_READY) == GST_STATE_CHANGE_FAILURE)
    bench_fail ("vkscale found no usable Vulkan device");
  return element;
}

void
bench_element_free (GstElement *element)
{
  gst_element_set_state (element, GST_STATE_NULL);
  gst_object_unref (element);
}

static void
remove_folder (const gchar *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);

  for (const gchar *name; folder && (name = g_dir_read_name (folder));) {
    g_autofree gchar *entry = g_build_filename (path, name, NULL);

    remove_folder (entry);
  }
  g_remove (path);
}

gchar *
bench_shader_cache_new (void)
{
  g_autoptr (GError) error = NULL;
  gchar *folder = g_dir_make_tmp ("vkfilters-bench-XXXXXX", &error);

  if (!folder)
    bench_fail ("%s", error->message);
  g_setenv ("__GL_SHADER_DISK_CACHE_PATH", folder, TRUE);
  g_setenv ("MESA_SHADER_CACHE_DIR", folder, TRUE);
  return folder;
}

void
bench_shader_cache_free (gchar *folder)
{
  g_unsetenv ("__GL_SHADER_DISK_CACHE_PATH");
  g_unsetenv ("MESA_SHADER_CACHE_DIR");
  remove_folder (folder);
  g_free (folder);
}
