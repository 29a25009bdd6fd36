/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The output functions for dma-bufs with a tiled DRM format modifier. Shaders write an ordinary
 * buffer, whose planes are then copied into images. These share one dma-buf, as Intel's VA driver
 * needs.
 */
#include <unistd.h>

#include "caps.h"
#include "fences.h"
#include "planes.h"

/* Intel's VA driver counts a plane's offset in rows of tiles, which are at most this high. */
#define TILE_ROWS 32

typedef struct {
  VkfSharedBuffer parent;
  gint fd; /* valid if `has_fd` */
  gboolean has_fd;
  VkfImage *images[VKF_MAX_COMPONENTS];
  VkfFrameInfo linear, tiled; /* the frame in `parent.mirrored`, and in the dma-buf */
} SharedBuffer;

static gboolean
choose_layout (GstObject *api_context, VkfFrameInfo *info, GError **error)
{
  return vkf_frame_info_align_rows (info, VKF_IMAGE_COPY_ALIGNMENT, error);
}

static gpointer
new_pool_data (const VkfOutputParams *params)
{
  return g_memdup2 (&(guint64){ vkf_dmabuf_get_modifier (params->caps) }, sizeof (guint64));
}

static gboolean
share_buffer (VkfSharedBuffer *shared, gsize size, GError **error)
{
  shared->mirrored = vkf_mirrored_buffer_new (
      vkf_shared_buffer_get_device (shared), VKF_ON_DEVICE, size, TRUE, error);
  return shared->mirrored != NULL;
}

static void
close_buffer (VkfSharedBuffer *shared)
{
  SharedBuffer *self = (SharedBuffer *) shared;

  for (gint plane = 0; plane < VKF_MAX_COMPONENTS; plane++)
    g_clear_pointer (&self->images[plane], vkf_image_unref);
  if (self->has_fd)
    close (self->fd);
  self->has_fd = FALSE;
}

/* Fills in `shapes` and the layout of `self->tiled`, with the strides that the driver chooses. */
static gboolean
place_planes (SharedBuffer *self, guint64 modifier, VkfImageShape *shapes, GError **error)
{
  VkfLayout layout = { 0 };
  guint64 end = 0;

  for (gint plane = 0; plane < self->linear.format.n_planes; plane++) {
    VkfImageShape *shape = &shapes[plane];
    guint64 size, alignment;

    *shape = vkf_dmabuf_describe_plane (&self->linear, plane, modifier);
    if (!vkf_image_measure (
            vkf_shared_buffer_get_device (&self->parent), shape, &size, &alignment, error))
      return FALSE;
    while (shape->offset < end || shape->offset % alignment != 0)
      shape->offset += shapes[0].stride * TILE_ROWS;
    end = shape->offset + size;
    layout.offset[plane] = shape->offset;
    layout.stride[plane] = (gint) shape->stride;
  }
  self->tiled = self->linear;
  return vkf_frame_info_set_layout (&self->tiled, &layout, end, error);
}

/* Vulkan can export only one image with a dedicated allocation. So the dma-buf is exported from a
 * buffer, and then each plane is imported from it, as if it were input. */
static gboolean
open_images (SharedBuffer *self, guint64 modifier, GError **error)
{
  VkfDevice *device = vkf_shared_buffer_get_device (&self->parent);
  VkfImageShape shapes[VKF_MAX_COMPONENTS];
  VkfGpuBuffer *storage;
  VkfExport export;

  if (!place_planes (self, modifier, shapes, error) ||
      !(storage = vkf_gpu_buffer_new_exported (
            device->heap, VKF_HANDLE_DMABUF, self->tiled.image_bytes, &export, error)))
    return FALSE;
  vkf_gpu_buffer_unref (storage);
  self->fd = export.fd;
  self->has_fd = TRUE;
  for (gint plane = 0; plane < self->linear.format.n_planes; plane++)
    if (!(self->images[plane] = vkf_image_import (device, self->fd, &shapes[plane], error)))
      return FALSE;
  return TRUE;
}

static gboolean
wrap (VkfSharedBuffer *shared, const VkfFrameInfo *info, gpointer modifier, GstBuffer *buffer,
    GError **error)
{
  SharedBuffer *self = (SharedBuffer *) shared;

  self->linear = *info;
  if (!self->has_fd && !open_images (self, *(const guint64 *) modifier, error)) {
    close_buffer (shared);
    vkf_shared_buffer_release (shared);
    return FALSE;
  }
  vkf_dmabuf_wrap (shared, self->fd, &self->tiled, buffer);
  return TRUE;
}

static gboolean
reclaim_buffer (VkfSharedBuffer *shared, GError **error)
{
  return vkf_dmabuf_wait (((SharedBuffer *) shared)->fd, TRUE, error);
}

static gboolean
hand_over (VkfSharedBuffer *shared, GstBuffer *buffer, GstMemory *memory, GError **error)
{
  SharedBuffer *self = (SharedBuffer *) shared;
  const VkfLayout *layout = &self->linear.layout;
  VkfJob job;

  vkf_job_begin_blocking (&job, shared->context);
  for (gint plane = 0; plane < self->linear.format.n_planes; plane++)
    vkf_image_copy (self->images[plane], &job,
        vkf_mirrored_buffer_use (shared->mirrored, &job, VKF_ACCESS_READ), layout->offset[plane],
        layout->stride[plane]);
  return vkf_job_submit_and_wait (&job, error);
}

const VkfInteropBackend vkf_dmabuf_tiled_output = {
  .feature = "memory:DMABuf",
  .shared_buffer_size = sizeof (SharedBuffer),
  .share_buffer = share_buffer,
  .close_buffer = close_buffer,
  .reclaim_buffer = reclaim_buffer,
  .best_output_path = VKF_TRANSFER_DEVICE_COPY,
  .choose_layout = choose_layout,
  .new_pool_data = new_pool_data,
  .free_pool_data = g_free,
  .wrap = wrap,
  .hand_over = hand_over,
};
