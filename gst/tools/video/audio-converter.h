/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Converts an audio stream to another codec, for a container that cannot hold the original.
 */
#pragma once

#include "av-helpers.h"

typedef struct VkuAudioConverter VkuAudioConverter;

/* Also sets the codec parameters of `to`. `encoder` is flac, aac or libopus. */
VkuAudioConverter *vku_audio_converter_new (
    const AVStream *from, AVStream *to, const gchar *encoder, GError **error);
void vku_audio_converter_free (VkuAudioConverter *converter);

/* Appends the resulting AVPackets to `results`. A NULL `packet` ends the stream. All times are in
 * nanoseconds. A packet that cannot be decoded becomes silence, and is counted in `n_damaged`. */
gboolean vku_audio_converter_push (VkuAudioConverter *converter, const AVPacket *packet,
    GQueue *results, guint *n_damaged, GError **error);
