/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Provides the benchmarks' helpers: clocks, medians, initialisation and fatal errors. */

#pragma once

#include <gst/gst.h>
#include <time.h>

#define BENCH_ERROR g_quark_from_static_string ("bench-error")

gdouble bench_clock (clockid_t id);

/* Seconds on the monotonic clock. */
gdouble bench_now (void);

/* Both sort the array, which holds doubles and is not empty. */
void bench_sort (GArray *values);
gdouble bench_median (GArray *values);

G_NORETURN void bench_fail (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Parses the command line and initialises GStreamer, or exits. */
void bench_init (gchar ***arguments, const gchar *parameters, const GOptionEntry *entries);

/* Returns an element in READY, which keeps the plugin's Vulkan device open until
 * bench_element_free (). */
GstElement *bench_hold_device (void);
void bench_element_free (GstElement *element);

/* Makes an empty folder the on-disk shader cache of NVIDIA's and Mesa's drivers, in the child
 * processes that start from now on. bench_shader_cache_free () undoes that, and deletes the folder.
 */
gchar *bench_shader_cache_new (void);
void bench_shader_cache_free (gchar *folder);
