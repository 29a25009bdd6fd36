/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Opens files so that neither a pipe nor a huge one can hold the element up.
 */
#include "files.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "error.h"

GBytes *
vkf_model_file_read (const gchar *path, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GStatBuf status;
  gchar *contents;
  gsize size;

  if (g_stat (path, &status) != 0)
    (void) vkf_refuse (error, VKF_ERROR_NOT_FOUND, "Cannot open %s: %s", path, g_strerror (errno));
  else if (!S_ISREG (status.st_mode))
    (void) vkf_refuse (error, VKF_ERROR_READ, "%s is not a regular file", path);
  else if ((guint64) status.st_size > VKF_MAX_MODEL_BYTES)
    (void) vkf_refuse_format (error, "%s is past the limit of 2 GiB", path);
  else if (!g_file_get_contents (path, &contents, &size, &cause))
    (void) vkf_refuse (error, VKF_ERROR_READ, "%s", cause->message);
  else
    return g_bytes_new_take (contents, size);
  return NULL;
}

gboolean
vkf_model_file_is (const gchar *path, const gchar *extension)
{
  const gchar *dot = strrchr (path, '.');

  return dot && g_ascii_strcasecmp (dot, extension) == 0;
}
