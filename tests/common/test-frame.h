/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A video frame or a tensor as plain numbers, whatever its packing. */
#pragma once

#include "common/test-format.h"

#define TEST_PALETTE_COLORS 256

typedef enum {
  TEST_NCHW,
  TEST_NHWC,
} TestTensorLayout;

/* Components are R,G,B,A (or the padding byte), Y,U,V,A, grey, or a tensor's channels. Samples are
 * the stored numbers: 0..1023 in a 10-bit format. */
typedef struct {
  const TestFormat *format;
  gint width, height, n_components;
  gint n_images; /* of a tensor's batch; 1 for video */
  TestTensorLayout layout;
  /* Fields of video caps, NULL where absent. The strings are not freed with the frame. */
  const gchar *colorimetry, *chroma_site, *interlace_mode, *pixel_aspect_ratio;
  gdouble *samples[4];
} TestFrame;

/* New frames are all zero. */
TestFrame *test_frame_new (const gchar *video_format, gint width, gint height);
TestFrame *test_frame_new_tensor (const gchar *type, TestTensorLayout layout, gint width,
    gint height, gint n_channels, gint n_images);
TestFrame *test_frame_new_like (const TestFrame *model, gint width, gint height);
/* Of several tensors, the first. Video ignores the layout. */
TestFrame *test_frame_new_for_caps (const GstCaps *caps, TestTensorLayout layout);
void test_frame_free (TestFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestFrame, test_frame_free)

/* Without a frame rate, so that they also serve as a filter. */
GstCaps *test_frame_caps (const TestFrame *frame);
gchar *test_frame_caps_string (const TestFrame *frame);

gint test_frame_component_width (const TestFrame *frame, gint component);
/* Of one image. */
gint test_frame_component_height (const TestFrame *frame, gint component);
gint test_frame_plane_height (const TestFrame *frame, guint plane);
gsize test_frame_n_samples (const TestFrame *frame, gint component);

/* x and y count the component's own samples. The images of a batch lie below each other. */
gdouble *test_frame_at (const TestFrame *frame, gint component, gint x, gint y);

/* Integers cover their whole range, floats 0..1. */
void test_frame_fill_random (TestFrame *frame, guint32 seed);
/* One value for each component. */
void test_frame_fill_flat (TestFrame *frame, const gdouble *values);

/* Fails the test, naming `what` and the first bad sample, unless the shapes are equal and all
 * samples are within the tolerance. NaN equals NaN. */
void test_frame_assert_close (
    const TestFrame *got, const TestFrame *expected, gdouble tolerance, const gchar *what);
void test_frame_assert_flat (
    const TestFrame *got, const gdouble *values, gdouble tolerance, const gchar *what);
void test_frame_assert_same_shape (
    const TestFrame *got, const TestFrame *expected, const gchar *what);
