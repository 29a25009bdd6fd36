/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The chunks of a PNG file that say how to show it, and that libvips neither reads nor writes.
 */
#include "png-chunks.h"

#include <gst/gst.h>

#define SIGNATURE "\x89PNG\r\n\x1a\n"
/* A chunk consists of the length of its data, its type, the data, and a CRC. */
#define CHUNK_OVERHEAD 12
#define GAMMA_UNIT 1e-5

static gboolean
has_type (const guint8 *chunk, const gchar *type)
{
  return memcmp (chunk + 4, type, 4) == 0;
}

VkuPngChunks
vku_png_read_chunks (const guint8 *data, gsize size)
{
  VkuPngChunks found = { g_byte_array_new () };
  gboolean overrides_gamma = FALSE;
  gsize offset = strlen (SIGNATURE);

  if (size < offset || memcmp (data, SIGNATURE, offset) != 0)
    return found;
  while (size - offset >= CHUNK_OVERHEAD && !has_type (data + offset, "IDAT")) {
    const guint8 *chunk = data + offset;
    const gsize length = GST_READ_UINT32_BE (chunk);
    const gboolean names_space = has_type (chunk, "sRGB") || has_type (chunk, "cICP");

    if (length > size - offset - CHUNK_OVERHEAD)
      break;
    if (names_space || has_type (chunk, "gAMA") || has_type (chunk, "cHRM"))
      g_byte_array_append (found.color_chunks, chunk, (guint) (length + CHUNK_OVERHEAD));
    if (has_type (chunk, "gAMA") && length == 4)
      found.gamma = GST_READ_UINT32_BE (chunk + 8) * GAMMA_UNIT;
    overrides_gamma |= names_space || has_type (chunk, "iCCP");
    found.is_animated |= has_type (chunk, "acTL");
    offset += length + CHUNK_OVERHEAD;
  }
  if (overrides_gamma)
    found.gamma = 0;
  return found;
}
