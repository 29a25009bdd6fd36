/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Encodes an enlarged picture with libvips, with the channels and the metadata of its original.
 */
#pragma once

#include "picture.h"

/* Fails if the format that the extension of `output` names cannot hold a picture of that size. */
gboolean vku_check_picture_size (const gchar *output, const VkuSize *size, GError **error);

/* Returns the contents for the file `output`. `enlarged` must have the original's `format`. */
GBytes *vku_encode_picture (const VkuPicture *original, GstSample *enlarged, const gchar *output,
    gint quality, GError **error);
