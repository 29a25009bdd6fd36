/* SPDX-License-Identifier: LGPL-2.1-or-later
 * One plane of a dma-buf, imported as a VkImage. Copying through an image is the only way to undo
 * or apply a driver's tiling. Whoever holds an image must also keep its VkfDevice open.
 */
#pragma once

#include "job.h"

/* Buffer rows that start at multiples of this can be copied to and from images of any format. */
#define VKF_IMAGE_COPY_ALIGNMENT 16

typedef struct VkfImage VkfImage;

typedef struct {
  guint64 modifier;
  guint64 offset, stride; /* in bytes, within the dma-buf */
  gint size[2];
  gint n_samples, sample_bytes; /* samples per pixel, and bytes per sample */
} VkfImageShape;

/* Sets `shape->stride` to the driver's choice for the rest of `shape`, and gets the number of bytes
 * that the plane then takes, and the alignment that its offset needs. */
gboolean vkf_image_measure (
    VkfDevice *device, VkfImageShape *shape, guint64 *size, guint64 *alignment, GError **error);

/* The caller keeps ownership of `fd`. */
VkfImage *vkf_image_import (VkfDevice *device, gint fd, const VkfImageShape *shape, GError **error);
VkfImage *vkf_image_ref (VkfImage *image);
void vkf_image_unref (VkfImage *image);

/* Records a copy of the pixels to linear rows in the buffer of `rows` if that use writes, and
 * otherwise from those rows. `offset` and `stride` are in bytes. `job` keeps `image` alive. */
void vkf_image_copy (VkfImage *image, VkfJob *job, VkfUse rows, gsize offset, gint stride);
