/* SPDX-License-Identifier: LGPL-2.1-or-later
 * What a source and a sink do with CUDA's and OpenGL's memory. */

#pragma once

#include <gst/gst.h>

/* Waits until the GPU has written the buffer, without moving it. */
void bench_foreign_finish (GstBuffer *buffer);

/* Has CUDA write `number` into the first row, and does not wait for that. */
gboolean bench_foreign_stamp (GstBuffer *buffer, guint8 number);
