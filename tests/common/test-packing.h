/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Test frames to and from the bytes of buffers. */
#pragma once

#include "common/test-frame.h"

/* Where the planes lie in a buffer. A tensor is one plane. */
typedef struct {
  gsize offset[GST_VIDEO_MAX_PLANES];
  gint stride[GST_VIDEO_MAX_PLANES];
  gsize size;
} TestPlanes;

/* What caps alone imply. */
TestPlanes test_planes_default (const TestFrame *frame);
/* Random offsets and longer rows, aligned to a sample only. Tensors and float video cannot carry
 * a GstVideoMeta, and get the default. */
TestPlanes test_planes_padded (const TestFrame *frame, guint32 seed);

/* Video goes through GStreamer's own pack and unpack functions. */
void test_frame_pack (const TestFrame *frame, const TestPlanes *planes, guint8 *bytes);
void test_frame_unpack (TestFrame *frame, const TestPlanes *planes, const guint8 *bytes);

/* With planes, the buffer has a GstVideoMeta if its format allows; NULL is the default without one.
 * Bytes between rows are not zero, so that reading them shows. */
GstBuffer *test_frame_to_buffer (const TestFrame *frame, const TestPlanes *planes);

/* Follows a GstVideoMeta. Fails the test if the buffer is short, or a tensor is not of its size. */
void test_frame_read (TestFrame *frame, GstBuffer *buffer);
TestFrame *test_frame_from_sample (GstSample *sample, TestTensorLayout layout);

/* Fails the test unless all bits that hold no sample of the frame read from it are zero. */
void test_frame_assert_zero_gaps (const TestFrame *frame, GstBuffer *buffer, const gchar *what);
