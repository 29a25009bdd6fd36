/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Moves EXIF data into and out of TIFF files, which libvips does only for the other formats.
 */
#pragma once

#include <glib.h>

/* Returns the EXIF data of a TIFF file as the contents of a JPEG's APP1 segment, or NULL if the
 * data is no TIFF file or has no EXIF tag. Tags that do not fit into one segment are left out. */
GBytes *vku_tiff_extract_exif (const guint8 *data, gsize size);

/* Adds the tags of `exif` to a TIFF file that libvips has written. */
void vku_tiff_insert_exif (GByteArray *file, const guint8 *exif, gsize size);
