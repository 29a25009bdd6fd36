/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Upscales one video file.
 */
#pragma once

#include "tools/jobs.h"

/* Reports a failure, and returns whether the job succeeded. On an interrupt it completes the file
 * as far as it goes, and ends the process. In a folder, that file gets another name, so that the
 * next run does not take the job as done. */
gboolean vku_upscale_video (
    const VkuOptions *options, const gchar *model, const VkuJob *job, gboolean is_in_folder);
