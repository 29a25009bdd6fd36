/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Errors, messages and the progress bar of gst-vkupscale. Messages are written with stdio, because
 * g_print () would replace the bytes of a file name that is not valid UTF-8.
 */
#include "console.h"

#include <glib/gprintf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BAR_WIDTH 24
#define REDRAW_INTERVAL (200 * G_TIME_SPAN_MILLISECOND)

static struct {
  GMutex lock;
  const gchar *unit;
  gint64 start_time, draw_time;
  gboolean is_drawn;
} progress;

static void
erase_bar (void)
{
  if (progress.is_drawn)
    fputs ("\r\033[K", stderr);
  progress.is_drawn = FALSE;
}

void
vku_print (const gchar *format, ...)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&progress.lock);
  va_list arguments;

  erase_bar ();
  va_start (arguments, format);
  g_vprintf (format, arguments);
  va_end (arguments);
  putchar ('\n');
  fflush (stdout);
}

void
vku_report (const gchar *subject, const gchar *format, ...)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&progress.lock);
  g_autofree gchar *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  erase_bar ();
  /* With one call, a library's message from another thread cannot split the line. */
  fprintf (stderr, "gst-vkupscale: %s%s%s\n", subject ? subject : "", subject ? ": " : "", text);
}

static gdouble
get_elapsed_seconds (void)
{
  return (gdouble) (g_get_monotonic_time () - progress.start_time) / G_TIME_SPAN_SECOND;
}

void
vku_progress_begin (const gchar *unit)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&progress.lock);

  progress.unit = unit;
  progress.start_time = g_get_monotonic_time ();
  progress.draw_time = 0;
}

void
vku_progress_update (gdouble count, gdouble fraction)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&progress.lock);
  const gint64 now = g_get_monotonic_time ();
  const gdouble seconds = get_elapsed_seconds ();
  gchar bar[BAR_WIDTH + 1] = "";

  if (now - progress.draw_time < REDRAW_INTERVAL || !isatty (STDERR_FILENO))
    return;
  progress.draw_time = now;
  progress.is_drawn = TRUE;
  fraction = MIN (fraction, 1);
  fputc ('\r', stderr);
  if (fraction >= 0) {
    memset (bar, '#', (gsize) (fraction * BAR_WIDTH));
    fprintf (stderr, "[%-*s] %3.0f%%  ", BAR_WIDTH, bar, fraction * 100);
  }
  fprintf (stderr, "%.0f %s  %.1f/s", count, progress.unit, count / MAX (seconds, 0.001));
  if (fraction > 0) {
    const gint left = (gint) MIN (seconds * (1 - fraction) / fraction + 0.5, G_MAXINT);

    fprintf (stderr, "  %d:%02d:%02d left", left / 3600, left / 60 % 60, left % 60);
  }
  fputs ("\033[K", stderr);
}

gdouble
vku_progress_end (void)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&progress.lock);

  erase_bar ();
  return get_elapsed_seconds ();
}
