/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The chunks of a PNG file that say how to show it, and that libvips neither reads nor writes.
 */
#pragma once

#include <glib.h>

/* The size of a PNG file's signature and IHDR chunk, after which other chunks may be inserted */
#define VKU_PNG_HEADER_SIZE 33

typedef struct {
  GByteArray *color_chunks; /* the chunks gAMA, cHRM, sRGB and cICP, as they are in the file */
  gdouble gamma; /* from gAMA; 0 if there is none, or if another chunk overrides it */
  gboolean is_animated;
} VkuPngChunks;

/* Finds nothing in data that is no PNG file. The caller frees `color_chunks`. */
VkuPngChunks vku_png_read_chunks (const guint8 *data, gsize size);
