/* SPDX-License-Identifier: LGPL-2.1-or-later
 * GstHarness for test frames: everything happens in the test's own thread. */
#pragma once

#include "common/test-common.h"

#include <gst/check/gstharness.h>

#define VIDEO(format, width, height) \
  "video/x-raw,format=" #format ",width=" #width ",height=" #height
#define SIZED(width, height) "video/x-raw,width=" #width ",height=" #height
#define TENSORS(type, dimensions) \
  "other/tensors,format=static,num_tensors=1,types=" #type ",dimensions=(string)" dimensions

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstHarness, gst_harness_teardown)

/* `chain` is a gst-launch description; a single element is the harness's `element` itself.
 * `wanted` is what downstream accepts, NULL for anything. `input` may be NULL, to be set later. */
GstHarness *harness_new (const gchar *chain, const gchar *input, const gchar *wanted);
/* Caps without a frame rate get 30/1. */
void harness_set_input (GstHarness *harness, const gchar *input);
/* Takes "name=value name=value". */
void harness_set_properties (GstHarness *harness, const gchar *properties);

/* Noise in the input's caps. */
TestFrame *harness_new_frame (GstHarness *harness, guint32 seed);
GstBuffer *harness_new_buffer (GstHarness *harness);

/* These take the buffer, and fail the test unless it is accepted. */
void harness_push (GstHarness *harness, GstBuffer *buffer);
/* Exactly one buffer must come out. */
GstBuffer *harness_process (GstHarness *harness, GstBuffer *buffer);

/* Reads the next output; a tensor as NCHW. */
TestFrame *harness_pull_frame (GstHarness *harness);
TestFrame *harness_process_frame (GstHarness *harness, const TestFrame *frame);

/* Fails the test unless the output's caps have all that `expected` has. */
void harness_assert_output (GstHarness *harness, const gchar *expected, const gchar *what);

/* A stream to negotiate, and what must come of it. */
typedef struct {
  const gchar *chain, *input, *wanted;
  const gchar *expected; /* NULL if it must be refused */
} Negotiation;

/* Sends a frame through each. */
void harness_check_negotiations (const Negotiation *cases, gsize count);
