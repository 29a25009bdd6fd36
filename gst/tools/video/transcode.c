/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Upscales one video file. One thread moves packets from the input to the pipeline or the output,
 * and from the pipeline to the output. It never blocks, so that it always sees errors and Ctrl-C.
 */
#include "transcode.h"

#include "output.h"
#include "tools/files.h"
#include "tools/interrupt.h"
#include "tools/staged-file.h"
#include "video-pipeline.h"

/* After Ctrl-C the encoder gets this long to output the frames that it holds. */
#define DRAIN_TIME (800 * G_TIME_SPAN_MILLISECOND)
/* The decoder gets this much beyond the end, so that it outputs the last frames in order. */
#define DECODE_MARGIN GST_SECOND
/* A file may store audio and subtitles this much later than the video of the same time. */
#define READ_MARGIN (10 * GST_SECOND)

typedef struct {
  const VkuOptions *options;
  const VkuJob *job;
  GstClockTimeDiff length; /* of the part to keep, or G_MAXINT64 */
  VkuInput *input;
  VkuOutput *output;
  VkuVideoPipeline *pipeline;
  VkuStagedFile *file;

  GQueue waiting; /* of AVPacket: video that the pipeline has no room for, or does not need yet */
  guint n_before_keyframe; /* how many of them come before the latest keyframe */
  gboolean has_reached_start, has_passed_end; /* by the video packets that were read */
  gboolean has_read_all, has_pushed_all;
} Transcode;

static void
clear_transcode (Transcode *self)
{
  g_queue_clear_full (&self->waiting, vku_packet_free);
  g_clear_pointer (&self->pipeline, vku_video_pipeline_free);
  g_clear_pointer (&self->output, vku_output_free);
  g_clear_pointer (&self->input, vku_input_free);
  g_clear_pointer (&self->file, vku_staged_file_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Transcode, clear_transcode)

static gboolean
prepare (Transcode *self, const gchar *model, GError **error)
{
  const VkuContainer *container = vku_container_for_path (self->job->output);

  return (self->input = vku_input_open (self->job->input, self->options->start, error)) &&
      (self->output = vku_output_new (container, self->input, self->length, error)) &&
      (self->file = vku_staged_file_new (self->job->output, error)) &&
      (self->pipeline = vku_video_pipeline_new (
           self->options, model, self->input, container, self->length, error)) &&
      vku_output_open (self->output, self->file->path, error);
}

/* ---- Reading ---- */

static gboolean
is_beyond_end (const Transcode *self, const AVPacket *packet, GstClockTimeDiff margin)
{
  /* No later packet has a PTS before this DTS. */
  return packet->dts != AV_NOPTS_VALUE && packet->dts - margin > self->length;
}

/* Decoding begins two keyframes before the start, because in an open GOP the frames right after a
 * keyframe may refer to earlier ones. */
static void
add_video_packet (Transcode *self, AVPacket *packet)
{
  const GstClockTimeDiff time = vku_packet_get_time (packet);

  self->has_read_all = is_beyond_end (self, packet, READ_MARGIN);
  self->has_passed_end |= is_beyond_end (self, packet, DECODE_MARGIN);
  if (self->has_passed_end) {
    av_packet_free (&packet);
    return;
  }
  self->has_reached_start |= time > 0 || time == GST_CLOCK_STIME_NONE;
  if (!self->has_reached_start && (packet->flags & AV_PKT_FLAG_KEY)) {
    while (self->n_before_keyframe-- > 0)
      vku_packet_free (g_queue_pop_head (&self->waiting));
    self->n_before_keyframe = self->waiting.length;
  }
  g_queue_push_tail (&self->waiting, packet);
}

static gboolean
read_packet (Transcode *self, GError **error)
{
  AVPacket *packet = vku_input_read (self->input, error);

  if (!packet) {
    self->has_read_all = TRUE;
    return !*error;
  }
  if (packet->stream_index != self->input->video->index)
    return vku_output_add_packet (self->output, packet, error);
  add_video_packet (self, packet);
  return TRUE;
}

/* Moves one packet. Sets `is_idle` if there was nothing to do. */
static gboolean
feed (Transcode *self, gboolean *is_idle, GError **error)
{
  *is_idle = self->has_pushed_all || !vku_video_pipeline_needs_data (self->pipeline);
  if (*is_idle)
    return TRUE;
  if (self->has_read_all || (self->has_reached_start && !g_queue_is_empty (&self->waiting))) {
    AVPacket *packet = g_queue_pop_head (&self->waiting);

    self->has_pushed_all = !packet;
    vku_video_pipeline_push (self->pipeline, packet);
    return TRUE;
  }
  return read_packet (self, error);
}

/* ---- Writing ---- */

static gboolean
collect (Transcode *self, gboolean may_wait, GError **error)
{
  g_autoptr (AVPacket) packet = NULL;

  if (!vku_video_pipeline_pull (
          self->pipeline, may_wait ? VKU_POLL_INTERVAL_MS * GST_MSECOND : 0, &packet, error))
    return FALSE;
  return !packet ||
      vku_output_add_frame (self->output, g_steal_pointer (&packet),
          vku_video_pipeline_get_raw_caps (self->pipeline),
          vku_video_pipeline_get_encoded_caps (self->pipeline), error);
}

/* Returns the time, in whole microseconds, at which the frames in the output file end. */
static GstClockTimeDiff
get_written_end (const Transcode *self)
{
  GstClockTimeDiff last, next;

  if (vku_output_get_frames (self->output, &last) == 0)
    return 0;
  next = vku_frame_times_get_next (vku_video_pipeline_get_times (self->pipeline), last);
  return MAX (next, last + GST_USECOND) / GST_USECOND * GST_USECOND;
}

static void
show_progress (const Transcode *self)
{
  const VkuFrameCounts counts = vku_video_pipeline_get_counts (self->pipeline);
  const GstClockTimeDiff total =
      self->input->duration > 0 ? MIN (self->input->duration, self->length) : self->length;

  vku_progress_update (
      (gdouble) counts.n_upscaled, total == G_MAXINT64 ? -1 : (gdouble) counts.position / total);
}

static gboolean
transfer (Transcode *self, GError **error)
{
  gboolean is_idle;

  while (!vku_is_interrupted () && !vku_video_pipeline_has_ended (self->pipeline)) {
    if (!feed (self, &is_idle, error) || !collect (self, is_idle, error))
      return FALSE;
    /* This call lets the pipeline forget the times of the frames that are written. */
    get_written_end (self);
    show_progress (self);
  }
  /* An element that fails may post its error just before the EOS. */
  return collect (self, FALSE, error);
}

static gboolean
complete_file (Transcode *self, const gchar *path, GError **error)
{
  return vku_output_finish (self->output, self->length, error) &&
      vku_staged_file_commit (self->file, path, self->options->overwrite, error);
}

static gboolean
finish (Transcode *self, gdouble seconds, GError **error)
{
  const guint64 n_dropped =
      vku_frame_times_count_dropped (vku_video_pipeline_get_times (self->pipeline));
  GstClockTimeDiff last;
  guint64 n_frames;

  if (!self->has_pushed_all)
    return vku_fail (error, "The decoder stopped before the end of the video");
  if (!vku_output_flush_frames (self->output, error))
    return FALSE;
  if ((n_frames = vku_output_get_frames (self->output, &last)) == 0)
    return vku_fail (error,
        self->options->start > 0 ? "The video has no frame in the part that --start selects"
                                 : "No frame of the video can be decoded");
  if (!complete_file (self, self->job->output, error))
    return FALSE;
  if (n_dropped > 0)
    vku_report (self->job->input,
        "%" G_GUINT64_FORMAT " frames are left out, because their timestamps repeat or go back",
        n_dropped);
  vku_print ("Wrote %s: %" G_GUINT64_FORMAT " frames in %.1f s, %.1f per second", self->job->output,
      n_frames, seconds, (gdouble) n_frames / seconds);
  return TRUE;
}

/* ---- Ctrl-C ---- */

static gboolean
drain_encoder (Transcode *self, GError **error)
{
  const gint64 deadline = g_get_monotonic_time () + DRAIN_TIME;

  vku_video_pipeline_drain_encoder (self->pipeline);
  while (!vku_video_pipeline_has_ended (self->pipeline)) {
    if (g_get_monotonic_time () > deadline)
      return TRUE;
    if (!collect (self, TRUE, error))
      return FALSE;
  }
  return vku_output_flush_frames (self->output, error);
}

static gchar *
make_partial_name (const gchar *path)
{
  const gchar *extension = vku_get_extension (path);

  return g_strdup_printf ("%.*spartial.%s", (gint) (extension - path), path, extension);
}

static gboolean
finish_early (Transcode *self, gboolean is_in_folder, GError **error)
{
  g_autofree gchar *path =
      is_in_folder ? make_partial_name (self->job->output) : g_strdup (self->job->output);
  g_autofree gchar *start = NULL, *duration = NULL;
  GstClockTimeDiff end;

  if (!drain_encoder (self, error))
    return FALSE;
  if ((end = MIN (get_written_end (self), self->length)) == 0)
    return vku_fail (error, "Interrupted before the first frame was encoded. No file is written");
  start = vku_format_time (self->options->start + end);
  if (self->length != G_MAXINT64)
    duration = vku_format_time (self->length - end);
  /* The file may have audio from before `end` further on. */
  self->length = end;
  self->has_passed_end = TRUE;
  while (!self->has_read_all)
    if (!read_packet (self, error))
      return FALSE;
  if (!complete_file (self, path, error))
    return FALSE;
  vku_report (self->job->input,
      "Interrupted. %s has the video up to %s. To write the rest to another file, use --start "
      "%s%s%s",
      path, start, start, duration ? " --duration " : "", duration ? duration : "");
  return TRUE;
}

gboolean
vku_upscale_video (
    const VkuOptions *options, const gchar *model, const VkuJob *job, gboolean is_in_folder)
{
  g_auto (Transcode) self = { options, job,
    options->end == G_MAXINT64 ? G_MAXINT64 : options->end - options->start };
  g_autoptr (GError) error = NULL;

  /* The program words its own messages. */
  av_log_set_level (AV_LOG_QUIET);
  if (prepare (&self, model, &error)) {
    gboolean has_transferred;
    gdouble seconds;

    vku_progress_begin ("frames");
    has_transferred = transfer (&self, &error);
    seconds = vku_progress_end ();
    if (has_transferred && vku_is_interrupted ())
      finish_early (&self, is_in_folder, &error);
    else if (has_transferred)
      finish (&self, seconds, &error);
  } else if (vku_is_interrupted ()) {
    g_clear_error (&error);
  }
  if (error)
    vku_report (job->input, "%s", error->message);
  if (vku_is_interrupted ()) {
    g_clear_pointer (&self.file, vku_staged_file_free);
    vku_exit_interrupted ();
  }
  return !error;
}
