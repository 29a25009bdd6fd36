/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs another program, and reads the figures that it prints. */

#include "program.h"

#include "util.h"

#include <gio/gio.h>

GBytes *
bench_program_run (const gchar *const *arguments)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GSubprocess) child =
      g_subprocess_newv (arguments, G_SUBPROCESS_FLAGS_STDOUT_PIPE, &error);
  GBytes *output;

  if (!child || !g_subprocess_communicate (child, NULL, NULL, &output, NULL, &error))
    bench_fail ("%s", error->message);
  if (!g_subprocess_get_successful (child))
    bench_fail ("%s failed", arguments[0]);
  return output;
}

gdouble
bench_program_find_figure (GBytes *output, const gchar *name)
{
  g_autofree gchar *text = g_strndup (g_bytes_get_data (output, NULL), g_bytes_get_size (output));
  g_auto (GStrv) lines = g_strsplit (text ? text : "", "\n", -1);
  g_autofree gchar *lead = g_strconcat (name, "\t", NULL);

  for (gchar **line = lines; *line; line++)
    if (g_str_has_prefix (*line, lead))
      return g_ascii_strtod (*line + strlen (lead), NULL);
  return 0;
}
