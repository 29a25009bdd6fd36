/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads a model file. Rejects pipes and huge files, since reading them could block indefinitely.
 */
#include "import.h"

#include "error.h"
#include "file-system.h"

/* A clone without Git LFS, or a "raw" download, has this stub in place of a large file. */
#define LFS_POINTER_PREFIX "version https://git-lfs.github.com/spec/"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Saving a link can give the page about the file, a login page, or a server's error in XML. */
static gboolean
is_web_page (const gchar *text)
{
  static const gchar *const starts[] = { "<!doctype", "<html", "<head", "<body", "<meta", "<script",
    "<!--", "<?xml" };

  if (strncmp (text, BYTE_ORDER_MARK, strlen (BYTE_ORDER_MARK)) == 0)
    text += strlen (BYTE_ORDER_MARK);
  text += strspn (text, " \t\r\n");
  for (gsize i = 0; i < G_N_ELEMENTS (starts); i++)
    if (g_ascii_strncasecmp (text, starts[i], strlen (starts[i])) == 0)
      return TRUE;
  return FALSE;
}

static gboolean
check_file (const gchar *path, guint64 limit, guint64 used, GError **error)
{
  guint64 size;

  if (!vkf_file_get_size (path, &size, error))
    return FALSE;
  if (used + size > limit)
    return vkf_refuse_format (error, "%s %s past the limit of %" G_GUINT64_FORMAT " MiB", path,
        used > 0 ? "takes the model's files" : "is", limit >> 20);
  return TRUE;
}

GBytes *
vkf_model_file_read (const gchar *path, guint64 limit, guint64 used, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autofree gchar *contents = NULL;
  gsize size;

  if (!check_file (path, limit, used, error))
    return NULL;
  if (!g_file_get_contents (path, &contents, &size, &cause))
    (void) vkf_refuse (error, VKF_ERROR_READ, "%s", cause->message);
  else if (strncmp (contents, LFS_POINTER_PREFIX, strlen (LFS_POINTER_PREFIX)) == 0)
    (void) vkf_refuse_format (error,
        "%s is a Git LFS pointer, and not the file that it stands for. "
        "Run 'git lfs pull', or download the file itself",
        path);
  else if (is_web_page (contents))
    (void) vkf_refuse_format (error,
        "%s is a web page, and not a model. Open its link in a browser, and download the file "
        "itself",
        path);
  else
    return g_bytes_new_take (g_steal_pointer (&contents), size);
  return NULL;
}
