/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Declares the tests that run for every interop backend. */
#pragma once

#include "memory.h"

/* Scales `count` square frames in the memory under test, with these further properties of vkscale.
 * Fails the test unless a slow consumer gets each frame with its own number as its colour. */
void run_numbered (gint count, gint side, const gchar *properties);

void add_picture_cases (Suite *suite);
void add_stream_cases (Suite *suite);
void add_negotiation_cases (Suite *suite);
