/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Turns -i and -o into a list of files to upscale.
 */
#include "jobs.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "console.h"
#include "files.h"

static const gchar *const picture_extensions[] = { "png", "jpg", "jpeg", "webp", "tif", "tiff",
  NULL };
/* The containers that video/containers.c writes */
static const gchar *const video_extensions[] = { "mkv", "mp4", "m4v", "mov", "webm", "ts", NULL };
/* In a folder, these are videos too. They become .mkv files. */
static const gchar *const other_video_extensions[] = { "3gp", "asf", "avi", "dv", "flv", "m2t",
  "m2ts", "mpeg", "mpg", "mts", "mxf", "ogv", "vob", "wmv", "y4m", NULL };

static void
free_job (gpointer data)
{
  VkuJob *job = data;

  g_free (job->input);
  g_free (job->output);
  g_free (job);
}

static void
add_job (VkuJobs *self, const gchar *input, const gchar *output)
{
  VkuJob *job = g_new (VkuJob, 1);

  *job = (VkuJob){ g_strdup (input), g_strdup (output) };
  g_ptr_array_add (
      vku_has_any_extension (output, picture_extensions) ? self->pictures : self->videos, job);
}

/* A link that leads nowhere counts too. */
static gboolean
exists (const gchar *path)
{
  return g_file_test (path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

/* Returns the path in the output folder, or NULL if `input` is neither a picture nor a video. */
static gchar *
get_output_in_folder (const VkuOptions *options, const gchar *input)
{
  g_autofree gchar *stem = vku_get_stem (input), *name = NULL;
  const gchar *extension = vku_get_extension (input);

  if (vku_has_any_extension (input, picture_extensions))
    extension = options->picture_format ? options->picture_format : extension;
  else if (vku_has_any_extension (input, other_video_extensions))
    extension = "mkv";
  else if (!vku_has_any_extension (input, video_extensions))
    return NULL;
  name = g_strconcat (stem, ".", extension, NULL);
  return g_build_filename (options->output, name, NULL);
}

static gboolean
plan_file (VkuJobs *self, const VkuOptions *options, GError **error)
{
  g_autofree gchar *in_folder = g_file_test (options->output, G_FILE_TEST_IS_DIR)
      ? get_output_in_folder (options, options->input)
      : NULL;
  const gchar *output = in_folder ? in_folder : options->output;

  if (!vku_has_any_extension (output, picture_extensions) &&
      !vku_has_any_extension (output, video_extensions))
    return vku_fail (error,
        "The output %s must end in .mkv, .mp4, .mov, .webm or .ts for a video, or in .png, .jpg, "
        ".webp or .tiff for a picture",
        output);
  if (vku_is_same_file (options->input, output))
    return vku_fail (error, "The output %s is the input", output);
  if (exists (output) && !options->overwrite)
    return vku_fail (error, "%s exists. Use --overwrite to replace it", output);
  if (g_file_test (output, G_FILE_TEST_EXISTS) && !g_file_test (output, G_FILE_TEST_IS_REGULAR))
    return vku_fail (error, "The output %s is not a regular file", output);
  add_job (self, options->input, output);
  return TRUE;
}

static gboolean
plan_folder (VkuJobs *self, const VkuOptions *options, GError **error)
{
  g_autoptr (GPtrArray) inputs = vku_list_folder (options->input, error);
  g_autoptr (GHashTable) input_of = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  if (!inputs)
    return FALSE;
  if (vku_is_same_file (options->input, options->output))
    return vku_fail (error, "The output folder must differ from the input folder");
  for (guint i = 0; i < inputs->len; i++) {
    const gchar *input = inputs->pdata[i], *rival;
    g_autofree gchar *output = get_output_in_folder (options, input), *key = NULL;

    if (!output || !g_file_test (input, G_FILE_TEST_IS_REGULAR)) {
      vku_report (input, "Left out, because it is %s",
          g_file_test (input, G_FILE_TEST_IS_DIR) ? "a folder" : "no supported picture or video");
      continue;
    }
    /* Many file systems ignore the case of names. */
    key = g_ascii_strdown (output, -1);
    if ((rival = g_hash_table_lookup (input_of, key)))
      return vku_fail (error, "Both %s and %s would become %s. Rename one", rival, input, output);
    g_hash_table_insert (input_of, g_steal_pointer (&key), (gpointer) input);
    if (vku_is_same_file (input, output))
      return vku_fail (error, "The output %s is the input %s", output, input);
    if (exists (output) && !options->overwrite)
      self->n_existing++;
    else
      add_job (self, input, output);
  }
  if (g_hash_table_size (input_of) == 0)
    return vku_fail (error, "The folder %s has no picture and no video", options->input);
  return g_mkdir_with_parents (options->output, 0777) == 0 ||
      vku_fail (error, "Cannot create the folder %s: %s", options->output, g_strerror (errno));
}

gboolean
vku_jobs_plan (VkuJobs *self, const VkuOptions *options, GError **error)
{
  g_autofree gchar *sample_name = g_strconcat (".", options->picture_format, NULL);

  self->pictures = g_ptr_array_new_with_free_func (free_job);
  self->videos = g_ptr_array_new_with_free_func (free_job);
  self->is_folder = g_file_test (options->input, G_FILE_TEST_IS_DIR);
  if (options->picture_format &&
      (strchr (options->picture_format, '.') ||
          !vku_has_any_extension (sample_name, picture_extensions)))
    return vku_fail (
        error, "--format takes png, jpg, webp or tiff, not %s", options->picture_format);
  if (g_access (options->input, R_OK) != 0)
    return vku_fail (error, "Cannot read %s: %s", options->input, g_strerror (errno));
  if (self->is_folder)
    return plan_folder (self, options, error);
  if (!g_file_test (options->input, G_FILE_TEST_IS_REGULAR))
    return vku_fail (error, "The input %s is neither a regular file nor a folder", options->input);
  return plan_file (self, options, error);
}

void
vku_jobs_clear (VkuJobs *self)
{
  g_clear_pointer (&self->pictures, g_ptr_array_unref);
  g_clear_pointer (&self->videos, g_ptr_array_unref);
}
