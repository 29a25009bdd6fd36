/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The containers that gst-vkupscale writes, and what each can hold.
 */
#pragma once

#include "av-helpers.h"

typedef struct {
  const gchar *extension;
  const gchar *muxer; /* libavformat's name */
  const gchar *audio_encoder; /* libavcodec's, for audio that the container cannot hold */
  /* These lists end with AV_CODEC_ID_NONE. With NULL, the muxer is asked. */
  const enum AVCodecID *video_codecs, *other_codecs;
  gboolean holds_attachments, holds_covers, holds_chapters;
} VkuContainer;

/* `path` must have the extension of a container. */
const VkuContainer *vku_container_for_path (const gchar *path);

gboolean vku_container_holds_video (const VkuContainer *container, enum AVCodecID codec);
gboolean vku_container_holds (const VkuContainer *container, const AVStream *stream);

/* Returns the first container that holds the stream, which is usually Matroska, or NULL. */
const VkuContainer *vku_container_find_for (const AVStream *stream);

/* Copies a stream's codec parameters for another container. */
void vku_copy_parameters (AVStream *to, const AVStream *from);
