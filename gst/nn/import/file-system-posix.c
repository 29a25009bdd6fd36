/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements file-system.h with stat () and realpath ().
 */
#include "file-system.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>

#include "error.h"

gboolean
vkf_file_get_size (const gchar *path, guint64 *size, GError **error)
{
  GStatBuf status;

  if (g_stat (path, &status) != 0)
    return vkf_refuse (error, VKF_ERROR_NOT_FOUND, "Cannot open %s: %s", path, g_strerror (errno));
  *size = (guint64) status.st_size;
  return S_ISREG (status.st_mode) ||
      vkf_refuse (error, VKF_ERROR_READ, "%s is not a regular file", path);
}

gchar *
vkf_file_get_real_path (const gchar *path)
{
  return realpath (path, NULL);
}
