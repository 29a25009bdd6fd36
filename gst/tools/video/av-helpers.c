/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Shorthands for calling FFmpeg's libraries, from version 5.1 on.
 */
#include "av-helpers.h"

/* FFmpeg 6.1 moved a stream's side data into its codec parameters. */
#define HAS_CODED_SIDE_DATA (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT (60, 31, 100))

static gconstpointer
find_side_data (const AVStream *stream, enum AVPacketSideDataType type, gsize *size)
{
#if HAS_CODED_SIDE_DATA
  const AVPacketSideData *found = av_packet_side_data_get (
      stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, type);

  *size = found ? found->size : 0;
  return found ? found->data : NULL;
#else
  return av_stream_get_side_data (stream, type, size);
#endif
}

gconstpointer
vku_get_side_data (const AVStream *stream, enum AVPacketSideDataType type, gsize min_size)
{
  gsize size;
  gconstpointer data = find_side_data (stream, type, &size);

  return size >= min_size ? data : NULL;
}

void
vku_set_side_data (AVStream *stream, enum AVPacketSideDataType type, gconstpointer data, gsize size)
{
#if HAS_CODED_SIDE_DATA
  const AVPacketSideData *added = av_packet_side_data_new (
      &stream->codecpar->coded_side_data, &stream->codecpar->nb_coded_side_data, type, size, 0);

  memcpy (added->data, data, size);
#else
  memcpy (av_stream_new_side_data (stream, type, size), data, size);
#endif
}

void
vku_copy_side_data (AVStream *to, const AVStream *from, enum AVPacketSideDataType type)
{
  gsize size;
  gconstpointer data = find_side_data (from, type, &size);

  if (data)
    vku_set_side_data (to, type, data, size);
}

void
vku_set_extradata (AVCodecParameters *parameters, gconstpointer data, gsize size)
{
  av_free (parameters->extradata);
  parameters->extradata = memcpy (av_mallocz (size + AV_INPUT_BUFFER_PADDING_SIZE), data, size);
  parameters->extradata_size = (int) size;
}

gchar *
vku_describe_stream (const AVStream *stream)
{
  const gchar *type = av_get_media_type_string (stream->codecpar->codec_type);
  const AVDictionaryEntry *file = av_dict_get (stream->metadata, "filename", NULL, 0);

  return g_strdup_printf ("%s stream %d (%s)",
      vku_is_cover (stream) ? "cover"
          : type            ? type
                            : "data",
      stream->index, file ? file->value : avcodec_get_name (stream->codecpar->codec_id));
}
