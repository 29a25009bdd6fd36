/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Whether a job is worth a fast path, whose kernel takes longer to compile. Any thread may ask.
 */
#pragma once

#include <glib.h>

#define VKF_MIN_FAST_PIXELS (1 << 16)

/* GST_VKF_FAST_PATHS=0 makes it FALSE for any job, and 1 TRUE. */
static inline gboolean
vkf_fast_path_pays (gint64 pixels)
{
  const gchar *choice = g_getenv ("GST_VKF_FAST_PATHS");

  return choice && *choice ? !g_str_equal (choice, "0") : pixels >= VKF_MIN_FAST_PIXELS;
}
