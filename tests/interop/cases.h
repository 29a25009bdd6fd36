/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Declares the tests that run for every interop backend. */
#pragma once

#include "memory.h"

void add_picture_cases (Suite *suite);
void add_stream_cases (Suite *suite);
void add_negotiation_cases (Suite *suite);
