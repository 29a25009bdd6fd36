/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads figures from the plugin's debug log. */

#pragma once

#include <gst/gst.h>

/* Only elements that start in between are sure to log. */
void bench_log_start (const gchar *category);
void bench_log_stop (const gchar *category);

/* How many lines began with `prefix` between two readings of bench_now(). */
guint bench_log_count (const gchar *prefix, gdouble from, gdouble to);

/* The seconds that each job's kernels took, in order. */
GArray *bench_log_kernel_times (void);
