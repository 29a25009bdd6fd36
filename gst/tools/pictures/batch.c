/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Upscales pictures, several at a time. Each worker thread reads a picture, takes its turn at the
 * one pipeline, and writes the result, so that reading and writing overlap the GPU's work.
 */
#include "batch.h"

#include "save.h"
#include "tools/interrupt.h"
#include "tools/staged-file.h"
#include "tools/upscaler.h"
#include "vips-helpers.h"

#define MAX_WORKERS 16
/* A picture waits if the decoded inputs and outputs in flight would take more bytes than this. */
#define MEMORY_BUDGET ((gsize) 2 << 30)
/* The elements' limit on the size of a frame */
#define MAX_FRAME_BYTES ((gsize) G_MAXINT32)

typedef struct {
  const VkuOptions *options;
  const gchar *model;
  gint model_scale; /* a copy that workers read without pipeline_lock */
  GMutex pipeline_lock; /* guards `upscaler` and `sink` */
  VkuUpscaler *upscaler; /* NULL after a failure, until the next picture needs it */
  GstAppSink *sink;
  GRWLock files_lock; /* held for reading while a worker has a temporary file */
  GRWLock vips_lock; /* held for reading during a job, and for writing while one runs alone */

  GMutex lock; /* guards the members below */
  GCond changed;
  gsize reserved_bytes;
  guint n_finished, n_succeeded;
} Batch;

static gsize
get_frame_bytes (const VkuPicture *picture, const VkuSize *size)
{
  return (gsize) size->width * size->height *
      gst_video_format_get_info (picture->format)->pixel_stride[0];
}

static void
reserve_memory (Batch *self, gsize bytes)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->reserved_bytes > 0 && self->reserved_bytes + bytes > MEMORY_BUDGET)
    g_cond_wait (&self->changed, &self->lock);
  self->reserved_bytes += bytes;
}

static void
release_memory (Batch *self, gsize bytes)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->reserved_bytes -= bytes;
  g_cond_broadcast (&self->changed);
}

static gboolean
open_pipeline (Batch *self, GError **error)
{
  g_autoptr (VkuUpscaler) upscaler = vku_upscaler_new (self->options, self->model, error);

  if (!upscaler || !(self->sink = vku_pipeline_add_sink (upscaler->pipeline, 1, error)))
    return FALSE;
  gst_element_link (GST_ELEMENT (upscaler->source), upscaler->element);
  gst_element_link (upscaler->capsfilter, GST_ELEMENT (self->sink));
  self->upscaler = g_steal_pointer (&upscaler);
  return TRUE;
}

static GstSample *
enlarge (
    Batch *self, const VkuPicture *picture, GstSample *sample, const VkuSize *size, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->pipeline_lock);
  g_autoptr (GstCaps) caps = vku_make_output_caps (size);
  GstSample *enlarged = NULL;

  if (!self->upscaler && !open_pipeline (self, error))
    return NULL;
  gst_caps_set_simple (
      caps, "format", G_TYPE_STRING, gst_video_format_to_string (picture->format), NULL);
  g_object_set (self->upscaler->capsfilter, "caps", caps, NULL);
  /* float16 has only 11 significant bits. */
  gst_util_set_object_arg (G_OBJECT (self->upscaler->element), "precision",
      vku_image_is_deep (picture->image) ? "float32" : "auto");
  vku_upscaler_fit (self->upscaler, (gdouble) picture->size.width / picture->size.height, size);
  if (vku_pipeline_set_state (self->upscaler->pipeline, GST_STATE_PLAYING, error)) {
    gst_app_src_push_sample (self->upscaler->source, sample);
    enlarged = vku_pipeline_pull (self->upscaler->pipeline, self->sink, picture->path, error);
  }
  if (!enlarged) {
    /* The next picture gets a new pipeline. If this one were restarted, appsrc would negotiate the
     * failed picture's caps again. */
    g_clear_pointer (&self->upscaler, vku_upscaler_free);
    if (!*error)
      (void) vku_fail (error, "vkupscale gave no picture");
  }
  return enlarged;
}

static gboolean
write_file (Batch *self, const gchar *path, GBytes *contents, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GRWLockReaderLocker) locker =
      g_rw_lock_reader_locker_new (&self->files_lock);
  g_autoptr (VkuStagedFile) file = vku_staged_file_new (path, error);

  return file &&
      vku_staged_file_write (
          file, g_bytes_get_data (contents, NULL), g_bytes_get_size (contents), error) &&
      vku_staged_file_commit (file, path, self->options->overwrite, error);
}

static gboolean
convert (Batch *self, VkuPicture *picture, const VkuSize *size, const gchar *output, GError **error)
{
  g_autoptr (GstSample) sample = vku_picture_decode (picture, error);
  g_autoptr (GstSample) enlarged = sample ? enlarge (self, picture, sample, size, error) : NULL;
  g_autoptr (GBytes) contents = enlarged
      ? vku_encode_picture (picture, enlarged, output, self->options->quality, error)
      : NULL;

  return contents && write_file (self, output, contents, error);
}

static gboolean
upscale (Batch *self, const VkuJob *job, GError **error)
{
  g_autoptr (VkuPicture) picture = vku_picture_open (job->input, error);
  gsize input_bytes, output_bytes;
  gboolean has_succeeded;
  VkuSize size;

  if (!picture ||
      !vku_options_get_size (self->options, self->model_scale, picture->size.height,
          (gdouble) picture->size.width / picture->size.height, 1, &size, error) ||
      !vku_check_picture_size (job->output, &size, error))
    return FALSE;
  input_bytes = get_frame_bytes (picture, &picture->size);
  output_bytes = get_frame_bytes (picture, &size);
  if (input_bytes > MAX_FRAME_BYTES)
    return vku_fail (error, "The picture has %dx%d pixels, but must be smaller than 2 GiB",
        picture->size.width, picture->size.height);
  if (output_bytes > MAX_FRAME_BYTES)
    return vku_fail (error,
        "The output would have %dx%d pixels, but must be smaller than 2 GiB. Ask for a smaller "
        "size",
        size.width, size.height);

  reserve_memory (self, input_bytes + output_bytes);
  has_succeeded = convert (self, picture, &size, job->output, error);
  release_memory (self, input_bytes + output_bytes);
  return has_succeeded;
}

/* libvips has one error buffer for all threads, so the cause that it gives may be another
 * picture's. A job that fails in libvips is therefore repeated alone. */
static gboolean
upscale_or_find_cause (Batch *self, const VkuJob *job, GError **error)
{
  gboolean has_succeeded;

  g_rw_lock_reader_lock (&self->vips_lock);
  has_succeeded = upscale (self, job, error);
  g_rw_lock_reader_unlock (&self->vips_lock);
  if (!g_error_matches (*error, G_IO_ERROR, VKU_ERROR_FROM_VIPS))
    return has_succeeded;

  g_clear_error (error);
  g_rw_lock_writer_lock (&self->vips_lock);
  vips_error_clear ();
  has_succeeded = upscale (self, job, error);
  g_rw_lock_writer_unlock (&self->vips_lock);
  return has_succeeded;
}

static void
work (gpointer data, gpointer batch)
{
  const VkuJob *job = data;
  Batch *self = batch;
  g_autoptr (GError) error = NULL;
  const gboolean has_succeeded =
      !vku_is_interrupted () && upscale_or_find_cause (self, job, &error);

  if (error && !vku_is_interrupted ())
    vku_report (job->input, "%s", error->message);
  g_mutex_lock (&self->lock);
  self->n_finished++;
  self->n_succeeded += has_succeeded;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

static void
wait_for_workers (Batch *self, guint n_jobs)
{
  vku_progress_begin ("pictures");
  g_mutex_lock (&self->lock);
  while (self->n_finished < n_jobs && !vku_is_interrupted ()) {
    vku_progress_update (self->n_finished, (gdouble) self->n_finished / n_jobs);
    g_cond_wait_until (&self->changed, &self->lock,
        g_get_monotonic_time () + VKU_POLL_INTERVAL_MS * G_TIME_SPAN_MILLISECOND);
  }
  g_mutex_unlock (&self->lock);
  vku_progress_end ();
  if (vku_is_interrupted ()) {
    g_rw_lock_writer_lock (&self->files_lock);
    vku_report (NULL, "Interrupted. Run the command again to do the remaining files.");
    vku_exit_interrupted ();
  }
}

guint
vku_upscale_pictures (const VkuOptions *options, const gchar *model, const GPtrArray *jobs)
{
  g_autoptr (GError) error = NULL;
  Batch self = { options, model };
  GThreadPool *workers;

  if ((VIPS_INIT ("gst-vkupscale") != 0 && !vku_fail_with_vips (&error, "Cannot start libvips")) ||
      !open_pipeline (&self, &error)) {
    vku_report (NULL, "%s", error->message);
    return 0;
  }
  /* The workers are the parallelism, and no operation is ever repeated. */
  vips_concurrency_set (1);
  vips_cache_set_max (0);
  self.model_scale = self.upscaler->model_scale;
  vku_print ("%s, encoder: libvips", self.upscaler->description);

  g_mutex_init (&self.pipeline_lock);
  g_mutex_init (&self.lock);
  g_cond_init (&self.changed);
  g_rw_lock_init (&self.files_lock);
  g_rw_lock_init (&self.vips_lock);
  /* One more than the cores, because one worker is usually waiting for the GPU. */
  workers = g_thread_pool_new (
      work, &self, MIN ((gint) g_get_num_processors () + 1, MAX_WORKERS), FALSE, NULL);
  for (guint i = 0; i < jobs->len; i++)
    g_thread_pool_push (workers, jobs->pdata[i], NULL);
  wait_for_workers (&self, jobs->len);
  g_thread_pool_free (workers, FALSE, TRUE);
  g_rw_lock_clear (&self.vips_lock);
  g_rw_lock_clear (&self.files_lock);
  g_cond_clear (&self.changed);
  g_mutex_clear (&self.lock);
  g_mutex_clear (&self.pipeline_lock);
  g_clear_pointer (&self.upscaler, vku_upscaler_free);
  return self.n_succeeded;
}
