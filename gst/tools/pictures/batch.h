/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Upscales pictures, several at a time.
 */
#pragma once

#include "tools/jobs.h"

/* Reports each failure, and returns the number of `jobs` that succeeded. On an interrupt it ends
 * the process, and leaves no incomplete file. */
guint vku_upscale_pictures (const VkuOptions *options, const gchar *model, const GPtrArray *jobs);
