/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Shorthands for calling FFmpeg's libraries, from version 5.1 on.
 */
#pragma once

#include <gst/gst.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

#include "tools/console.h"

#define VKU_NANOSECONDS ((AVRational){ 1, (int) GST_SECOND })

static inline void
vku_packet_free (gpointer packet)
{
  av_packet_free ((AVPacket **) &packet);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (AVPacket, vku_packet_free)

/* Returns whether `status` is no error. Otherwise sets `error` to `what` and FFmpeg's message. */
static inline gboolean
vku_check_av (int status, const gchar *what, GError **error)
{
  return status >= 0 || vku_fail (error, "%s: %s", what, av_err2str (status));
}

/* The prefix keeps libavformat from reading a colon in the path as the end of a protocol's name. */
static inline gchar *
vku_make_file_url (const gchar *path)
{
  return g_strconcat ("file:", path, NULL);
}

/* Returns GST_CLOCK_STIME_NONE for AV_NOPTS_VALUE, which is the same number. */
static inline GstClockTimeDiff
vku_to_nanoseconds (int64_t timestamp, AVRational time_base)
{
  return av_rescale_q_rnd (
      timestamp, time_base, VKU_NANOSECONDS, AV_ROUND_NEAR_INF | AV_ROUND_PASS_MINMAX);
}

static inline gboolean
vku_is_cover (const AVStream *stream)
{
  return (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
}

/* Returns NULL unless the stream has that side data, with at least `min_size` bytes. */
gconstpointer vku_get_side_data (
    const AVStream *stream, enum AVPacketSideDataType type, gsize min_size);
void vku_set_side_data (
    AVStream *stream, enum AVPacketSideDataType type, gconstpointer data, gsize size);

/* Copies the stream's side data of that type, if it has any. */
void vku_copy_side_data (AVStream *to, const AVStream *from, enum AVPacketSideDataType type);

void vku_set_extradata (AVCodecParameters *parameters, gconstpointer data, gsize size);

/* Returns words such as "subtitle stream 3 (subrip)". */
gchar *vku_describe_stream (const AVStream *stream);
