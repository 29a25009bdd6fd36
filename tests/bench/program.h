/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Runs another program, and reads the figures that it prints. */

#pragma once

#include <glib.h>

/* Returns the program's standard output. Exits if the program fails. */
GBytes *bench_program_run (const gchar *const *arguments);

/* Returns the number of the line that consists of `name`, a tab and a number, or else 0. */
gdouble bench_program_find_figure (GBytes *output, const gchar *name);
