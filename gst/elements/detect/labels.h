/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads the names of a detector's classes.
 */
#pragma once

#include "nn/model.h"

/* Returns the labels from the file at `path`, or if that is NULL or empty from the model's entry
 * `names`. The array of strings is empty if neither exists, and NULL on error. */
GPtrArray *vkf_labels_load (const gchar *path, const VkfModel *model, GError **error);

/* Returns the class's label, or its number if it has none. */
GQuark vkf_labels_get (const GPtrArray *labels, gint class_id);
