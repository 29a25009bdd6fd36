/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The size limits of video frames and tensors. docs/formats.md lists them for users.
 */
#pragma once

#include <glib.h>

/* Shaders get coordinates in 16 bits, and the byte offsets within a buffer in 31 bits. */
#define VKF_MAX_EXTENT 32768
#define VKF_MAX_BYTES (G_MAXINT32 - 4095)
#define VKF_MAX_IMAGES 4096 /* in one buffer */
#define VKF_MAX_TENSORS 16 /* in one buffer, which is GStreamer's limit on its memories */
#define VKF_MAX_IMAGE_TENSORS 2 /* in one buffer, if they hold images */
