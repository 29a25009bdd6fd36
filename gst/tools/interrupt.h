/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Ctrl-C, and the other signals that ask the program to stop.
 */
#pragma once

#include <glib.h>

/* How long a loop may wait before it calls vku_is_interrupted () again */
#define VKU_POLL_INTERVAL_MS 20

void vku_catch_interrupts (void);
gboolean vku_is_interrupted (void);

/* Ends the process by the signal that was caught, so that a shell also leaves its loop. This does
 * not wait for other threads, which may be busy with a frame for a long time. */
G_NORETURN void vku_exit_interrupted (void);
