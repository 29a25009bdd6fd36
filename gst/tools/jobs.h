/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Turns -i and -o into a list of files to upscale.
 */
#pragma once

#include "options.h"

typedef struct {
  gchar *input, *output;
} VkuJob;

typedef struct {
  GPtrArray *pictures, *videos; /* of VkuJob */
  gboolean is_folder;
  guint n_existing; /* the inputs in a folder that are skipped, because their output exists */
} VkuJobs;

/* Creates the output folder, if the input is a folder. */
gboolean vku_jobs_plan (VkuJobs *jobs, const VkuOptions *options, GError **error);
void vku_jobs_clear (VkuJobs *jobs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VkuJobs, vku_jobs_clear)
