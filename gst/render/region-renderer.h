/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Scales regions of a frame into the images of a batch for vkroi, usually all at once. Only one
 * thread may use a renderer at a time, and its VkfDeviceContext must outlive it.
 */
#pragma once

#include "image-renderer.h"
#include "plan/scale.h"

typedef struct VkfRegionRenderer VkfRegionRenderer;

/* Must not be called while a VkfJob is being recorded. */
VkfRegionRenderer *vkf_region_renderer_new (VkfDeviceContext *context, VkfTarget target,
    const VkfPictures *pictures, VkfOrientation orientation, const VkfScaling *scaling,
    const VkfBorder *border, GError **error);
void vkf_region_renderer_free (VkfRegionRenderer *renderer);

/* Submits GPU work that scales `src` by `geometries[i]` into image i of `dst`, for i < `count`, and
 * zeroes the other images. FALSE without `error` means that the VkfDeviceContext has failed. */
gboolean vkf_region_renderer_run (VkfRegionRenderer *renderer, const VkfView *src,
    VkfMirroredBuffer *dst, const VkfGeometry *geometries, guint count, GError **error);
