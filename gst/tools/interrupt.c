/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Ctrl-C, and the other signals that ask the program to stop.
 */
#include "interrupt.h"

#include <signal.h>
#include <stdlib.h>

#include "console.h"

static gint caught_signal; /* atomic */

static void
on_signal (int number)
{
  /* NOLINTNEXTLINE(bugprone-signal-handler): this is an atomic store, and no call */
  g_atomic_int_set (&caught_signal, number);
}

void
vku_catch_interrupts (void)
{
  signal (SIGINT, on_signal);
  signal (SIGTERM, on_signal);
#ifdef G_OS_UNIX
  /* nohup has set this signal to be ignored. */
  if (signal (SIGHUP, on_signal) == SIG_IGN)
    signal (SIGHUP, SIG_IGN);
  /* The write fails instead, so that the program can clean up. */
  signal (SIGPIPE, SIG_IGN);
  signal (SIGXFSZ, SIG_IGN);
#endif
}

gboolean
vku_is_interrupted (void)
{
  return g_atomic_int_get (&caught_signal) != 0;
}

void
vku_exit_interrupted (void)
{
  const gint number = g_atomic_int_get (&caught_signal);

  vku_progress_end ();
  signal (number, SIG_DFL);
  raise (number);
  _Exit (128 + number);
}
