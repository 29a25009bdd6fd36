/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Compares the outputs of two runs that should be the same.
 */
#pragma once

#include "common/test-common.h"

/* Fails the test unless both samples have the same shape and the same numbers. */
void assert_same_picture (GstSample *got, GstSample *expected, const gchar *what);

/* The same for every sample of two finished runs, of which there must be at least one. */
void assert_same_output (const TestRun *got, const TestRun *expected, const gchar *what);
