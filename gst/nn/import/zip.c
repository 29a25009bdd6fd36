/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lists a zip archive with libarchive. Nothing is extracted: a stored record is used where it lies.
 */
#include "zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "error.h"

#define MAX_RECORDS 65536

/* Returns the entry's name in UTF-8, or NULL if libarchive could not convert it. */
static gchar *
get_name (struct archive_entry *entry)
{
#ifdef G_OS_WIN32
  const wchar_t *wide = archive_entry_pathname_w (entry);

  return wide ? g_utf16_to_utf8 (wide, -1, NULL, NULL, NULL) : NULL;
#else
  return g_strdup (archive_entry_pathname (entry));
#endif
}

/* Checksums are not compared, because PyTorch ignores them and can be told to leave them out. */
static gboolean
add_record (struct archive *archive, struct archive_entry *entry, GBytes *file, GTree *records,
    GError **error)
{
  g_autofree gchar *path = get_name (entry);
  const gchar *slash = path ? strchr (path, '/') : NULL;
  /* After a header, libarchive's position in the file is the start of the record's data. */
  guint64 offset = (guint64) archive_filter_bytes (archive, 0);
  guint64 size = (guint64) archive_entry_size (entry), file_size = g_bytes_get_size (file);
  /* libarchive tells the compression method only in this name, as in "ZIP 2.0 (deflation)". */
  gboolean is_stored = strstr (archive_format_name (archive), "(uncompressed)") &&
      !archive_entry_is_encrypted (entry);

  if (!slash || archive_entry_filetype (entry) != AE_IFREG)
    return TRUE;
  if (is_stored && (offset > file_size || size > file_size - offset))
    return vkf_refuse_format (error, "The archive's record %.200s lies outside the file", path);
  g_tree_insert (records, g_strdup (slash + 1),
      is_stored ? g_bytes_new_from_bytes (file, offset, size) : NULL);
  return TRUE;
}

static gboolean
list_records (struct archive *archive, GBytes *file, GTree *records, GError **error)
{
  archive_read_support_format_zip_seekable (archive);
  if (archive_read_open_memory (archive, g_bytes_get_data (file, NULL), g_bytes_get_size (file)) !=
      ARCHIVE_OK)
    return vkf_refuse_format (
        error, "The zip archive is cut short: it lacks the directory at its end");

  for (guint n = 0; n <= MAX_RECORDS; n++) {
    struct archive_entry *entry;
    gint status = archive_read_next_header (archive, &entry);

    if (status == ARCHIVE_EOF)
      return TRUE;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
      return vkf_refuse_format (
          error, "The zip archive is damaged, or has an offset outside the file");
    if (!add_record (archive, entry, file, records, error))
      return FALSE;
  }
  return vkf_refuse_format (error, "The zip archive is past the limit of %d records", MAX_RECORDS);
}

gboolean
vkf_zip_list (GBytes *file, GTree *records, GError **error)
{
#ifndef G_OS_WIN32
  /* The top folder is named after the file, in any language. libarchive drops a name that the
   * thread's locale cannot express. If C.UTF-8 is missing, uselocale () changes nothing. */
  locale_t utf8 = newlocale (LC_CTYPE_MASK, "C.UTF-8", (locale_t) 0), previous = uselocale (utf8);
#endif
  struct archive *archive = archive_read_new ();
  gboolean was_listed = list_records (archive, file, records, error);

  archive_read_free (archive);
#ifndef G_OS_WIN32
  uselocale (previous);
  if (utf8)
    freelocale (utf8);
#endif
  return was_listed;
}
