/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A file that is written under a temporary name, and gets its real name only once it is complete.
 */
#pragma once

#include <glib.h>

typedef struct {
  gchar *path; /* the temporary name, which ends in .part */
  gint fd;
} VkuStagedFile;

/* Creates an empty file in the folder of `destination`. */
VkuStagedFile *vku_staged_file_new (const gchar *destination, GError **error);

gboolean vku_staged_file_write (
    VkuStagedFile *file, gconstpointer data, gsize size, GError **error);

/* Flushes the file to disk and renames it. If only the renaming fails, the file is kept under its
 * temporary name, which the error gives. */
gboolean vku_staged_file_commit (
    VkuStagedFile *file, const gchar *destination, gboolean overwrite, GError **error);

/* Deletes the file unless it was committed. */
void vku_staged_file_free (VkuStagedFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuStagedFile, vku_staged_file_free)
