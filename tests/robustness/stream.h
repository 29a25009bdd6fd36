/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Pipelines of numbered frames, in which every output must show its own frame.
 *
 * A frame is flat, at a level that follows from its timestamp. Every element keeps such a picture
 * flat, so a stale, torn or unwritten output shows whatever the geometry.
 */
#pragma once

#include "common/test-common.h"

#include <gst/check/gstharness.h>

#define STREAM_FRAME_RATE 30
/* What goes between stream_new()'s source and the chain, for a source that brings its own memory.
 */
#define FOREIGN_MEMORY "identity drop-allocation=true ! "
#define CHECKED_SINK "fakesink signal-handoffs=true enable-last-sample=false"

/* Each element with something to do to a 64x48 frame, and then all of them. */
#define SCALE "vkscale ! video/x-raw,width=41,height=29"
#define BORDER "vkborderfill left=3 bottom=2 border-mode=replicate"
#define TILES "vktta tile-width=32 tile-height=32 padding=2 variants=identity+rotate-cw"
#define ALL_ELEMENTS SCALE " ! " BORDER " ! " TILES " ! vkttamerge"
#define SMALL_RGBA "video/x-raw,format=RGBA,width=64,height=48"
/* Large enough to be imported. */
#define LARGE_RGBA "video/x-raw,format=RGBA,width=320,height=208"

typedef struct {
  gchar *description;
  GstElement *pipeline;
  guint first_number;
  /* Atomic, and summed over the sinks. */
  gint n_checked, n_unmappable;
  /* Complete after stream_stop(). */
  GPtrArray *errors; /* the GError messages of our elements */
  guint n_other_errors;
  gboolean reached_eos;
} Stream;

/* A seekable source named "src" of `n_frames` (-1: endless) with these caps, a capsfilter named
 * "caps", and then the rest. Sinks with handoff signals check what they get. */
Stream *stream_new (gint n_frames, const gchar *caps, const gchar *rest, ...) G_GNUC_PRINTF (3, 4);
void stream_free (Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Stream, stream_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstHarness, gst_harness_teardown)

/* Both are borrowed. */
GstElement *stream_element (Stream *stream, const gchar *name);
GstPad *stream_pad (Stream *stream, const gchar *element, const gchar *pad);

void stream_start (Stream *stream);
/* Waits until the sinks have checked so many more frames. */
void stream_await_frames (Stream *stream, gint count);
/* Waits for EOS or an error. A hang fails the test. */
void stream_await_end (Stream *stream);
/* Goes to NULL and collects the errors. */
void stream_stop (Stream *stream);
/* Collects our elements' errors so far, and drops the others. */
void stream_forgive_stock_errors (Stream *stream);
/* Start, await the end, stop. */
void stream_run (Stream *stream);

/* No error and no failed map; unless it is -1, so many frames were checked. */
void stream_assert_clean (Stream *stream, gint n_checked);
/* Exactly one error came from our elements, and has this text. */
void stream_assert_error (Stream *stream, const gchar *text);

/* Fails the test if the buffer shows anything but its own frame. FALSE: it cannot be mapped. */
gboolean stream_check_buffer (const Stream *stream, const GstCaps *caps, GstBuffer *buffer);
