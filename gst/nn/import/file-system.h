/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The queries about files that differ between POSIX systems and Windows. Paths are in GLib's file
 * name encoding, which is UTF-8 on Windows.
 */
#pragma once

#include <glib.h>

/* Gets the size of a regular file. Fails for any other kind of file. */
gboolean vkf_file_get_size (const gchar *path, guint64 *size, GError **error);
/* Returns the absolute path without symbolic links, or NULL if the file does not exist. */
gchar *vkf_file_get_real_path (const gchar *path);
