/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Copies a frame between GstVulkanImageMemory and a VkBuffer of the same device.
 */
#pragma once

#include "context.h"

typedef enum {
  VKF_IMAGES_TO_BUFFER,
  VKF_BUFFER_TO_IMAGES
} VkfCopyDirection;

/* The frame in the VkBuffer. Offsets and strides must be multiples of 4 and of the texel size. */
typedef struct {
  const VkfGpuBuffer *buffer;
  const VkfFrameInfo *info;
} VkfLinearFrame;

/* Submits the copy, after all work that was submitted to the operation's queue before, and ahead of
 * all later work. `images` has an image for each plane, or one multi-planar image. They may be
 * larger than the frame. Fails if they do not fit the frame's format or size. */
gboolean vkf_vulkan_copy (GstVulkanOperation *operation, GstVulkanQueue *queue,
    VkfCopyDirection direction, GstBuffer *images, const VkfLinearFrame *linear, GError **error);
