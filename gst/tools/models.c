/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Finds the file for a model's name.
 */
#include "models.h"

#include <errno.h>

#include "console.h"
#include "download.h"
#include "files.h"
#include "known-models.h"

/* If a folder has a model in several formats, the first of these is used. */
static const gchar *const extensions[] = { "safetensors", "pth", "onnx", "param", NULL };

static gchar *
get_cache_path (const VkuKnownModel *model)
{
  g_autofree gchar *name = g_path_get_basename (model->location);

  return g_build_filename (g_get_user_cache_dir (), "gst-vkfilters", "models", name, NULL);
}

static gboolean
is_cached (const VkuKnownModel *model)
{
  g_autofree gchar *path = get_cache_path (model), *contents = NULL, *sha256 = NULL;
  gsize size;

  if (g_file_get_contents (path, &contents, &size, NULL))
    sha256 = g_compute_checksum_for_data (G_CHECKSUM_SHA256, (guchar *) contents, size);
  return g_strcmp0 (sha256, model->sha256) == 0;
}

static gchar *
fetch (const VkuKnownModel *model, GError **error)
{
  const gchar *mirror = g_getenv ("GST_VKF_MODELS_URL");
  g_autofree gchar *url =
      g_build_path ("/", mirror && *mirror ? mirror : VKU_MODELS_URL, model->location, NULL);
  g_autofree gchar *path = get_cache_path (model), *folder = g_path_get_dirname (path);
  g_autoptr (GError) cause = NULL;

  if (is_cached (model))
    return g_steal_pointer (&path);
  if (g_mkdir_with_parents (folder, 0700) != 0) {
    (void) vku_fail (error, "Cannot create the folder %s: %s", folder, g_strerror (errno));
    return NULL;
  }
  vku_report (NULL, "Downloading the model %s (licence: %s)", model->name, model->licence);
  if (vku_download (url, model->sha256, path, &cause))
    return g_steal_pointer (&path);
  (void) vku_fail (error,
      "Cannot download the model %s: %s\nGet %s in another way, and put it into the folder %s",
      model->name, cause->message, url, folder);
  return NULL;
}

static gchar *
find_stem (const GPtrArray *paths, const gchar *stem)
{
  for (const gchar *const *extension = extensions; *extension; extension++) {
    for (guint i = 0; i < paths->len; i++) {
      g_autofree gchar *its_stem = vku_get_stem (paths->pdata[i]);

      if (vku_has_extension (paths->pdata[i], *extension) && g_str_equal (its_stem, stem))
        return g_strdup (paths->pdata[i]);
    }
  }
  return NULL;
}

/* realesrgan-ncnn-vulkan's folder has one file for each scale of a model, such as NAME-x2.param. */
static gchar *
find_in_folder (const VkuOptions *options, const GPtrArray *paths, const gchar *name)
{
  g_autofree gchar *file = g_build_filename (options->model_folder, name, NULL);
  g_autofree gchar *for_scale = g_strdup_printf ("%s-x%g", name, options->scale);
  g_autofree gchar *for_any_scale = g_strconcat (name, "-x4", NULL);
  const gchar *stems[] = { name, for_scale, for_any_scale };
  gchar *path = g_file_test (file, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer (&file) : NULL;

  for (gsize i = 0; !path && i < G_N_ELEMENTS (stems); i++)
    path = find_stem (paths, stems[i]);
  return path;
}

gchar *
vku_find_model (const VkuOptions *options, const gchar *name, GError **error)
{
  if (g_file_test (name, G_FILE_TEST_IS_REGULAR))
    return g_strdup (name);
  if (options->model_folder) {
    g_autoptr (GPtrArray) paths = vku_list_folder (options->model_folder, error);
    gchar *path = paths ? find_in_folder (options, paths, name) : NULL;

    if (path || !paths)
      return path;
  }
  for (const VkuKnownModel *model = vku_get_known_models (); model->name; model++)
    if (g_ascii_strcasecmp (model->name, name) == 0)
      return fetch (model, error);
  (void) vku_fail (error, "The model %s is neither a file nor a name from --list-models", name);
  return NULL;
}

gboolean
vku_list_models (const VkuOptions *options, GError **error)
{
  g_autoptr (GPtrArray) paths = NULL;

  for (const VkuKnownModel *model = vku_get_known_models (); model->name; model++)
    vku_print ("%-25s %s (%s)%s", model->name, model->purpose, model->licence,
        is_cached (model) ? ", downloaded" : "");
  if (options->model_folder && !(paths = vku_list_folder (options->model_folder, error)))
    return FALSE;
  for (guint i = 0; paths && i < paths->len; i++) {
    g_autofree gchar *stem = vku_get_stem (paths->pdata[i]);

    if (vku_has_any_extension (paths->pdata[i], extensions))
      vku_print ("%-25s %s", stem, (const gchar *) paths->pdata[i]);
  }
  return TRUE;
}
