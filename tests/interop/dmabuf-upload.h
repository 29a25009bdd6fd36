/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The element dmabufupload, which stands in for a camera or a decoder. Its dma-bufs are memfds.
 */
#pragma once

#include <gst/gst.h>

/* Read when caps arrive */
typedef struct {
  guint64 modifier; /* any but the linear one is the test layer's tiling */
  gboolean has_memory_per_plane;
  gint extra_stride; /* beyond a multiple of 64 */
} DmabufStyle;

extern DmabufStyle dmabuf_style;

void dmabuf_upload_register (void);
