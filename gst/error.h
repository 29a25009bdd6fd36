/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The limits on frames, and the one way in which bad input is refused.
 */
#pragma once

#include <gst/gst.h>

/* Coordinates reach the shaders in 16 bits, and byte offsets in 31. */
#define VKF_MAX_LENGTH 32768
#define VKF_MAX_BYTES (G_MAXINT32 - 4095)
#define VKF_MAX_IMAGES 4096
#define VKF_MAX_TILES 65536

/* Each sets `error` and is FALSE. */
#define vkf_refuse_format(error, ...) \
  (g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, __VA_ARGS__), FALSE)
#define vkf_refuse_settings(error, ...) \
  (g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, __VA_ARGS__), FALSE)
#define vkf_refuse_caps(error, ...) \
  (g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION, __VA_ARGS__), FALSE)
