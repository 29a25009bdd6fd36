/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Errors, messages and the progress bar of gst-vkupscale. Any thread may call these functions.
 */
#pragma once

#include <gio/gio.h>

/* Sets `error` to a message for the user, and evaluates to FALSE. */
#define vku_fail(error, ...) \
  (g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, __VA_ARGS__), FALSE)

/* Prints a line to the standard output. */
void vku_print (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Prints a line to the standard error. `subject` is the file that it is about, or NULL. */
void vku_report (const gchar *subject, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* Starts the clock of the progress bar. The bar is drawn only if the standard error is a terminal.
 * `unit` is a static string that names what is counted, such as "frames". */
void vku_progress_begin (const gchar *unit);

/* `fraction` is negative if the total is unknown. */
void vku_progress_update (gdouble count, gdouble fraction);

/* Erases the bar, and returns the seconds since vku_progress_begin (). */
gdouble vku_progress_end (void);
