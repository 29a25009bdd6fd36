/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Makes and reads Vulkan images without the plugin, and without vulkanupload and vulkandownload,
 * which garble some widths and make no multi-planar images. */
#pragma once

#include "common/test-common.h"

#include <gst/vulkan/vulkan.h>

/* Opens the first GPU, as an application would: without any extension for sharing memory. */
GstVulkanDevice *vulkan_device_open (void);

/* Returns a buffer with one image of undefined contents. */
GstBuffer *vulkan_image_new (
    GstVulkanDevice *device, VkFormat format, guint width, guint height, VkImageUsageFlags usage);
/* Copies `frame` to the top left of the images, and leaves them in VK_IMAGE_LAYOUT_GENERAL. */
void vulkan_frame_write (GstBuffer *images, const TestFrame *frame);
/* Implements TestMemory.read_back. A buffer in system memory is returned as it is. */
GstBuffer *vulkan_frame_read (GstBuffer *images, const TestFrame *frame);
