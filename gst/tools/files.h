/* SPDX-License-Identifier: LGPL-2.1-or-later
 * File names and folders. Extensions are given without the dot, and match in either case.
 */
#pragma once

#include <glib.h>

/* Returns a pointer into `path`, to an empty string if there is no extension. */
const gchar *vku_get_extension (const gchar *path);

/* Returns the file's name without its folder and its extension. */
gchar *vku_get_stem (const gchar *path);

gboolean vku_has_extension (const gchar *path, const gchar *extension);
gboolean vku_has_any_extension (const gchar *path, const gchar *const *extensions);

/* Returns the sorted paths of a folder's entries, except those whose names begin with a dot. */
GPtrArray *vku_list_folder (const gchar *folder, GError **error);

/* Returns whether both paths exist and lead to one file, possibly through links. */
gboolean vku_is_same_file (const gchar *a, const gchar *b);
