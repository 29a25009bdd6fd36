/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Describes the GPU memory that a program tests, such as memory:GLMemory. Also counts, from the
 * debug log, how each buffer is transferred (its route): shared, copied on the device, or copied
 * through the host. */
#pragma once

#include "common/test-common.h"
#include "test-layer.h"

#define SHARED "shared"
#define ON_DEVICE "copied on the device"
#define THROUGH_HOST "copied through the host"

typedef struct {
  const gchar *nick, *feature;
  /* gst-launch fragments. `work` rewrites the picture unchanged, without waiting for the GPU. */
  const gchar *upload, *download, *work;
  const gchar *traits; /* the test layer traits that this memory needs, each followed by "+" */
  /* The expected routes of input from `upload`, and of any output. */
  const gchar *input_route, *output_route;
  const gchar *formats; /* the video formats that this memory can hold, separated by spaces */
  /* The simulated device for the device-loss test, or NULL for the real device. */
  const gchar *device_to_lose;
  gboolean has_contexts; /* and their GPU is never one that the test layer simulates */
  gboolean uploads_even_heights_only;
  gint upload_width_multiple; /* 0 if `upload` takes any width */
  gboolean needs_common_context; /* a buffer from another pipeline may be copied through the host */
  /* Returns a buffer of `frame`'s format and size in system memory. NULL if mapping does that. */
  GstBuffer *(*read_back) (GstBuffer *buffer, const TestFrame *frame);
} TestMemory;

/* Each test program defines this. */
extern const TestMemory test_memory;

/* Begins a test on the real GPU, or on simulated `devices` if those are not NULL. The first device
 * stays open until the test ends. Add such tests to test_memory_add_case (). */
void test_memory_begin (const gchar *devices);
/* Like test_memory_begin (), but puts the test layer above the validation layer, which loses track
 * of its state when a call fails below it. */
void test_memory_begin_with_faults (const gchar *device);
TCase *test_memory_add_case (Suite *suite, const gchar *name);

/* Formats a gst-launch description. {up}, {down} and {work} become the fragments of `test_memory`,
 * {memory} becomes its video caps, and {on} becomes the external-memory property that enables it.
 * The result is valid until the test ends. */
const gchar *test_memory_expand (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Resets the counts of routes to zero. */
void routes_reset (void);
/* Fails the test unless `count` buffers have taken `route` since routes_reset (), and none has
 * taken another route. `direction` is "input" or "output". A count of -1 means at least one. */
void routes_assert (const gchar *direction, const gchar *route, gint count);
gint routes_count (const gchar *direction, const gchar *route);

gboolean test_memory_has_format (const gchar *format);
/* Returns the least width from `width` on that the uploader takes. */
gint test_memory_round_width (gint width);

/* Runs the frame through {up} and `rest`, which must pass it on unchanged. */
TestRun *test_memory_run_upload (const TestFrame *frame, const gchar *rest);
/* Uploads the frame to the memory under test, in a pipeline that has its own context and has
 * ended. */
GstSample *test_memory_upload (const TestFrame *frame);
/* Fails the test unless the buffer has exactly the pixels of `expected`. */
void assert_buffer_shows (GstBuffer *buffer, const TestFrame *expected, const gchar *what);
gboolean caps_have_feature (const GstCaps *caps, const gchar *feature);

TestFrame *random_frame (const gchar *format, gint width, gint height);
