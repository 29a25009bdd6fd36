/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Reads a picture file with libvips.
 */
#pragma once

#include <gst/video/video.h>
#include <vips/vips.h>

#include "png-chunks.h"
#include "tools/options.h"

typedef struct {
  const gchar *path;
  GMappedFile *file;
  VipsImage *image; /* grey or RGB of 8 or 16 bits, with or without alpha; not decoded yet */
  VkuPngChunks png;
  VkuSize size; /* of the upright picture */
  GstVideoFormat format; /* in which the picture goes through vkupscale */
} VkuPicture;

/* Reads only the file's header. `path` must outlive the picture. */
VkuPicture *vku_picture_open (const gchar *path, GError **error);
void vku_picture_free (VkuPicture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VkuPicture, vku_picture_free)

/* Returns the upright picture as a video frame. */
GstSample *vku_picture_decode (VkuPicture *picture, GError **error);
