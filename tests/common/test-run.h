/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs a gst-launch description between appsrc and appsink. */
#pragma once

#include "common/test-frame.h"

typedef struct {
  gchar *chain;
  GstElement *pipeline, *source; /* the source is named "src", the sink "sink" */
  guint n_pushed;
  /* Complete after test_run_finish(). */
  GPtrArray *samples; /* GstSample */
  GPtrArray *errors, *warnings; /* GstMessage */
  GError *error; /* the first, or NULL */
} TestRun;

/* Builds the pipeline and leaves it at NULL. Caps without a frame rate get 30/1. */
TestRun *test_run_new (const GstCaps *caps, const gchar *chain, ...) G_GNUC_PRINTF (2, 3);
/* Takes the buffer; the first starts the pipeline. One without a PTS is stamped at 30 a second. */
void test_run_push (TestRun *run, GstBuffer *buffer);
/* Sends EOS, waits for it or an error, and goes to NULL. A hang fails the test. */
void test_run_finish (TestRun *run);
void test_run_free (TestRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestRun, test_run_free)

/* New, push and finish for one frame. */
TestRun *test_run_frame (const TestFrame *frame, const gchar *chain, ...) G_GNUC_PRINTF (2, 3);

/* Fails the test on an error or another number of samples. */
void test_run_assert_samples (const TestRun *run, guint count);
/* Fails the test unless the first error's message contains the text. */
void test_run_assert_error (const TestRun *run, const gchar *text);

/* Both are borrowed. */
GstSample *test_run_sample (const TestRun *run, guint index);
GstBuffer *test_run_buffer (const TestRun *run, guint index);

/* One frame in, one out, or the test fails. An output tensor is read as NCHW. */
TestFrame *test_process (const TestFrame *frame, const gchar *chain, ...) G_GNUC_PRINTF (2, 3);
