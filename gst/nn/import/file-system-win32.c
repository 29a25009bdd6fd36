/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Implements file-system.h with the Win32 API. g_stat () would not do, because GStatBuf and errno
 * differ between MinGW and the compiler of GStreamer's own binaries.
 */
#include "file-system.h"

#include <windows.h>

#include "error.h"

/* The longest path that Windows allows, in UTF-16 code units */
#define MAX_PATH_UNITS 32768

/* Opens a file or a folder only to ask for its attributes. */
static HANDLE
open_for_queries (const gchar *path, DWORD *error_code)
{
  g_autofree gunichar2 *wide = g_utf8_to_utf16 (path, -1, NULL, NULL, NULL);
  HANDLE file =
      CreateFileW (wide ? wide : L"", 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
          NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);

  *error_code = file == INVALID_HANDLE_VALUE ? GetLastError () : ERROR_SUCCESS;
  return file;
}

gboolean
vkf_file_get_size (const gchar *path, guint64 *size, GError **error)
{
  BY_HANDLE_FILE_INFORMATION info = { 0 };
  g_autofree gchar *message = NULL;
  gboolean is_regular;
  DWORD code;
  HANDLE file = open_for_queries (path, &code);

  if (code != ERROR_SUCCESS) {
    message = g_win32_error_message ((gint) code);
    return vkf_refuse (error, VKF_ERROR_NOT_FOUND, "Cannot open %s: %s", path, message);
  }
  is_regular = GetFileType (file) == FILE_TYPE_DISK && GetFileInformationByHandle (file, &info) &&
      !(info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
  CloseHandle (file);
  *size = (guint64) info.nFileSizeHigh << 32 | info.nFileSizeLow;
  return is_regular || vkf_refuse (error, VKF_ERROR_READ, "%s is not a regular file", path);
}

gchar *
vkf_file_get_real_path (const gchar *path)
{
  g_autofree gunichar2 *wide = g_new (gunichar2, MAX_PATH_UNITS);
  DWORD code, length;
  HANDLE file = open_for_queries (path, &code);

  if (code != ERROR_SUCCESS)
    return NULL;
  length = GetFinalPathNameByHandleW (file, wide, MAX_PATH_UNITS, FILE_NAME_NORMALIZED);
  CloseHandle (file);
  /* Some file systems, such as RAM disks, do not know their paths. They have no links either. */
  if (length == 0 || length >= MAX_PATH_UNITS)
    return g_canonicalize_filename (path, NULL);
  return g_utf16_to_utf8 (wide, (glong) length, NULL, NULL, NULL);
}
