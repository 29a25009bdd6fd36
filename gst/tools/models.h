/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds the file for a model's name.
 */
#pragma once

#include "options.h"

/* Returns the path of the model `name`, which is a file, a name in the folder of -m, or a known
 * model. A known model is downloaded unless the cache has it. */
gchar *vku_find_model (const VkuOptions *options, const gchar *name, GError **error);

gboolean vku_list_models (const VkuOptions *options, GError **error);
