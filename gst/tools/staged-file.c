/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A file that is written under a temporary name, and gets its real name only once it is complete.
 */
#include "staged-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#include "console.h"

VkuStagedFile *
vku_staged_file_new (const gchar *destination, GError **error)
{
  g_autofree gchar *folder = g_path_get_dirname (destination);
  g_autofree gchar *path = g_build_filename (folder, "gst-vkupscale-XXXXXX.part", NULL);
  const gint fd = g_mkstemp_full (path, O_WRONLY, 0666);
  VkuStagedFile *self;

  if (fd < 0) {
    (void) vku_fail (error, "Cannot create a file in %s: %s", folder, g_strerror (errno));
    return NULL;
  }
  self = g_new (VkuStagedFile, 1);
  *self = (VkuStagedFile){ g_steal_pointer (&path), fd };
  return self;
}

gboolean
vku_staged_file_write (VkuStagedFile *self, gconstpointer data, gsize size, GError **error)
{
  for (gsize done = 0; done < size;) {
    const gssize count = write (self->fd, (const guint8 *) data + done, size - done);

    if (count < 0 && errno != EINTR)
      return vku_fail (error, "Cannot write the output: %s", g_strerror (errno));
    done += (gsize) MAX (count, 0);
  }
  return TRUE;
}

gboolean
vku_staged_file_commit (
    VkuStagedFile *self, const gchar *destination, gboolean overwrite, GError **error)
{
  g_autoptr (GFile) from = g_file_new_for_path (self->path), to = g_file_new_for_path (destination);
  g_autofree gchar *path = NULL;

  if (g_fsync (self->fd) != 0)
    return vku_fail (error, "Cannot write the output: %s", g_strerror (errno));
  path = g_steal_pointer (&self->path);
  if (g_file_move (from, to, overwrite ? G_FILE_COPY_OVERWRITE : 0, NULL, NULL, NULL, error))
    return TRUE;
  g_prefix_error (error, "The result is in %s, which cannot be renamed: ", path);
  return FALSE;
}

void
vku_staged_file_free (VkuStagedFile *self)
{
  g_close (self->fd, NULL);
  if (self->path)
    g_unlink (self->path);
  g_free (self->path);
  g_free (self);
}
