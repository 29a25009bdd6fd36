/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Counts how frames move, from the plugin's vkfmemory log.
 */
#pragma once

#include <gst/gst.h>

typedef struct {
  gint uploads, downloads, copies, imports;
} Traffic;

/* Starts counting, from zero. */
void traffic_reset (void);
Traffic traffic_counts (void);
