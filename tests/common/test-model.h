/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Provides a small upscaling model with random weights, as ncnn files and as a float64 reference.
 *
 * The model is a 3x3 convolution, a leaky ReLU and a pixel shuffle, added to the enlarged input. */
#pragma once

#include "reference/reference.h"

typedef struct {
  gchar *path; /* the .param file, in a temporary folder of its own */
  gint n_channels, scale;
  gfloat *weights, *biases;
} TestModel;

/* Ballast is a branch of the graph that has zero weights, and only costs time and memory. It has
 * `n_layers` convolutions with `n_channels` outputs and a `kernel` x `kernel` kernel, and one more
 * that returns to the model's channel count. */
typedef struct {
  gint n_layers, n_channels, kernel;
} TestBallast;

/* `gain` multiplies the weights. `ballast` may be NULL. */
TestModel *test_model_new (gint n_channels, gint scale, gdouble gain, const TestBallast *ballast);
/* Creates a three-channel model that first multiplies its input by 2^17 and then divides it by
 * 2^17, so that samples of 0.5 or more overflow float16. With `hides`, min (x, 1) follows, which
 * makes the overflowed values finite again. */
TestModel *test_model_new_overflowing (gint scale, gboolean hides);
/* Creates such a model that hides its overflow before the layers of `ballast`. Its scale is 1. */
TestModel *test_model_new_overflowing_early (const TestBallast *ballast);
/* Creates a model that upscales by repeating pixels, and then takes the mean of 3x3 pixels with
 * zero padding. test_model_apply () and test_model_expect () do not support it. */
TestModel *test_model_new_mean (gint n_channels, gint scale);
/* Creates an end-to-end detector for inputs of TEST_DETECTOR_SIZE. It finds one object of class 3,
 * from (4, 4) to (8 + 16 R, 8 + 16 G), with the score 0.5 + B / 4. R, G and B are the means of the
 * input. The functions below, other than test_model_free (), do not support it. */
TestModel *test_model_new_detector (void);
#define TEST_DETECTOR_SIZE 32
/* Also deletes the model's files. */
void test_model_free (TestModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestModel, test_model_free)

/* Runs the model on a float tensor. The channel order, mean and std of `values`, which may be NULL,
 * are applied to the input and undone on the output. */
TestFrame *test_model_apply (const TestModel *model, const TestFrame *in, const RefValues *values);

/* test_model_input () converts `region` to the model's float input tensor. test_model_expect ()
 * returns the model's output for `region`, in the format of `out` but not rounded. */
TestFrame *test_model_input (const TestModel *model, const TestFrame *in, RefRect region);
TestFrame *test_model_expect (const TestModel *model, const TestFrame *in, RefRect region,
    const TestFrame *out, const RefValues *values);
/* Frees `result`, and returns its values. They are not rounded, but are clamped to the range of an
 * integer format. */
TestFrame *test_frame_from_result (RefResult *result);
/* Clamps all samples to 0..1. */
void test_frame_clamp (TestFrame *frame);
