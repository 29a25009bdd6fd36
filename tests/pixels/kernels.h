/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tells from the plugin's log which kernels it has recorded and compiled. */
#pragma once

#include <glib.h>

/* Starts counting, from zero. */
void kernels_reset (void);

gint kernels_count_compiled (void);
gint kernels_count_recorded (const gchar *name);
/* Of the lines "ELEMENT: NAME kernel, FORMAT WxH to FORMAT WxH, ..." */
gint kernels_count_matching (const gchar *pattern);
