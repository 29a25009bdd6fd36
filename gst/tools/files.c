/* SPDX-License-Identifier: LGPL-2.1-or-later
 * File names and folders.
 */
#include "files.h"

#include <gio/gio.h>

const gchar *
vku_get_extension (const gchar *path)
{
  const gchar *dot = strrchr (path, '.');

  return dot && !strpbrk (dot, "/" G_DIR_SEPARATOR_S) ? dot + 1 : "";
}

gchar *
vku_get_stem (const gchar *path)
{
  gchar *name = g_path_get_basename (path), *dot = strrchr (name, '.');

  if (dot)
    *dot = '\0';
  return name;
}

gboolean
vku_has_extension (const gchar *path, const gchar *extension)
{
  return g_ascii_strcasecmp (vku_get_extension (path), extension) == 0;
}

gboolean
vku_has_any_extension (const gchar *path, const gchar *const *extensions)
{
  while (*extensions && !vku_has_extension (path, *extensions))
    extensions++;
  return *extensions != NULL;
}

static gint
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const gchar *const *) a, *(const gchar *const *) b);
}

GPtrArray *
vku_list_folder (const gchar *folder, GError **error)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, error);
  GPtrArray *paths;
  const gchar *name;

  if (!dir)
    return NULL;
  paths = g_ptr_array_new_with_free_func (g_free);
  while ((name = g_dir_read_name (dir)))
    if (name[0] != '.')
      g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
  g_ptr_array_sort (paths, compare_paths);
  return paths;
}

static gchar *
get_file_id (const gchar *path)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileInfo) info = g_file_query_info (file, G_FILE_ATTRIBUTE_ID_FILE, 0, NULL, NULL);

  return info ? g_strdup (g_file_info_get_attribute_string (info, G_FILE_ATTRIBUTE_ID_FILE)) : NULL;
}

gboolean
vku_is_same_file (const gchar *a, const gchar *b)
{
  g_autofree gchar *id_a = get_file_id (a), *id_b = get_file_id (b);

  return id_a && g_strcmp0 (id_a, id_b) == 0;
}
