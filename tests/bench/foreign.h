/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lets the benchmarks' source write CUDA memory, and their sink wait for GPU memory. */

#pragma once

#include <gst/gst.h>

/* Waits until the GPU has written the buffer, without downloading it. */
void bench_foreign_finish (GstBuffer *buffer);

/* Returns a new reference to `buffer`, or for Vulkan images a copy in system memory. */
GstBuffer *bench_foreign_make_mappable (GstBuffer *buffer, GstCaps *caps);

/* Has CUDA write `number` into the start of the first row, asynchronously. */
gboolean bench_foreign_stamp (GstBuffer *buffer, guint8 number);
