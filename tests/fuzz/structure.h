/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Turns a fuzzer's bytes into a GstStructure.
 */
#pragma once

#include <gst/gst.h>

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

/* The first line is the name, the others are "FIELD TYPE VALUE" with one letter for the type:
 * i int, u unsigned, U 64-bit unsigned, d double, b boolean, f fraction, m flag set, s string,
 * B buffer of that size, c caps (0 is ANY), a array of doubles. (With GStreamer's own syntax, its
 * parser would be what gets fuzzed.) Returns NULL if there is no name. */
GstStructure *structure_from_bytes (const guint8 *data, gsize size);
