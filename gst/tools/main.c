/* SPDX-License-Identifier: LGPL-2.1-or-later
 * gst-vkupscale, which upscales a whole video file, a picture, or a folder of them with vkupscale.
 * It uses the plugin only through GStreamer's API. docs/gst-vkupscale.md is its manual.
 */
#include <locale.h>
#include <stdlib.h>

#include "config.h"
#include "console.h"
#include "interrupt.h"
#include "models.h"
#include "pictures/batch.h"
#include "upscaler.h"
#include "video/transcode.h"

#define EXIT_USAGE 2

static gboolean
check_build_features (const VkuJobs *jobs, GError **error)
{
#ifndef HAVE_LIBVIPS
  if (jobs->pictures->len > 0)
    return vku_fail (error, "This program was built without libvips, which pictures need");
#endif
#ifndef HAVE_LIBAVFORMAT
  if (jobs->videos->len > 0)
    return vku_fail (error, "This program was built without libavformat, which videos need");
#endif
  return TRUE;
}

/* Reports each file that fails, and goes on with the others. Returns the number of files done. */
static guint
run_jobs (const VkuOptions *options, const VkuJobs *jobs, const gchar *model)
{
  guint n_done = 0;

#ifdef HAVE_LIBVIPS
  if (jobs->pictures->len > 0)
    n_done += vku_upscale_pictures (options, model, jobs->pictures);
#endif
#ifdef HAVE_LIBAVFORMAT
  for (guint i = 0; i < jobs->videos->len && !vku_is_interrupted (); i++)
    n_done += vku_upscale_video (options, model, jobs->videos->pdata[i], jobs->is_folder);
#endif
  return n_done;
}

/* Leaves `error` unset if the failures have been reported already. */
static gboolean
upscale (const VkuOptions *options, GError **error)
{
  g_auto (VkuJobs) jobs = { 0 };
  g_autofree gchar *model = NULL;
  guint n_jobs, n_done = 0;

  if (!vku_jobs_plan (&jobs, options, error) || !check_build_features (&jobs, error))
    return FALSE;
  n_jobs = jobs.pictures->len + jobs.videos->len;
  if (n_jobs > 0) {
    if (!(model = vku_find_model (options, options->model, error)))
      return FALSE;
    n_done = run_jobs (options, &jobs, model);
  }
  if (jobs.is_folder && !vku_is_interrupted ())
    vku_print ("%u done, %u already there, %u failed", n_done, jobs.n_existing, n_jobs - n_done);
  return n_done == n_jobs;
}

static gboolean
run (const VkuOptions *options, GError **error)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find ("vkupscale");
  g_autofree gchar *path = NULL;

  /* GStreamer does not search the plugin folder of a prefix other than its own. */
  if (!factory)
    gst_registry_scan_path (gst_registry_get (), PLUGIN_FOLDER);
  if (options->shows_version) {
    vku_print ("gst-vkupscale " VERSION);
    return TRUE;
  }
  if (options->lists_devices)
    return vku_list_devices (error);
  if (options->lists_models)
    return vku_list_models (options, error);
  if (!options->model_to_fetch)
    return upscale (options, error);
  if ((path = vku_find_model (options, options->model_to_fetch, error)))
    vku_print ("%s", path);
  return path != NULL;
}

int
main (int argc, char **argv)
{
  g_auto (VkuOptions) options = { 0 };
  g_autoptr (GError) error = NULL;
  gboolean has_succeeded;

  setlocale (LC_ALL, "");
  if (!vku_options_parse (&options, argc, argv, &error)) {
    vku_report (NULL, "%s. --help lists the options.", error->message);
    return EXIT_USAGE;
  }
  vku_catch_interrupts ();
  has_succeeded = run (&options, &error);
  if (vku_is_interrupted ())
    vku_exit_interrupted ();
  if (error)
    vku_report (NULL, "%s", error->message);
  return has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
