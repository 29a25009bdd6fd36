/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The interop backend for memory:VulkanImage. Shaders work on buffers, so each frame is copied
 * between its images and a VkBuffer of the images' device, which is called the peer's device here.
 *
 * If the element has adopted that device (see base/peers.c), its shaders use this very buffer, and
 * the order in the one queue synchronises all work. Otherwise the buffer is imported from the
 * element's device, or else is a host-visible copy, and the CPU waits for each device in turn.
 */
#include <string.h>

#include "copy.h"
#include "gpu/image.h"
#include "interop/importer.h"

#define UPLOAD_TIMEOUT_S 30

typedef struct {
  VkfSharedBuffer parent;
  VkfDevice *peer_device;
  VkfGpuBuffer *peer_buffer;
  GstVulkanOperation *operation;
  gsize size;
  VkfFrameInfo info; /* output only */
} SharedBuffer;

/* ---- Caps ---- */

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_BGRA,
  GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_ABGR, GST_VIDEO_FORMAT_RGBx, GST_VIDEO_FORMAT_BGRx,
  GST_VIDEO_FORMAT_xRGB, GST_VIDEO_FORMAT_xBGR, GST_VIDEO_FORMAT_AYUV, GST_VIDEO_FORMAT_YUY2,
  GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_NV21, GST_VIDEO_FORMAT_I420,
  GST_VIDEO_FORMAT_P010_10LE };

static gboolean
supports (const VkfDevice *device)
{
  return TRUE;
}

/* Returns whether GstVulkanImageBufferPool knows a VkFormat for each plane. */
static gboolean
can_allocate (GstVideoFormat format)
{
  GstVideoInfo info;

  gst_video_info_set_format (&info, format, 1, 1);
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (&info); plane++)
    if (gst_vulkan_format_from_video_info (&info, plane) == VK_FORMAT_UNDEFINED)
      return FALSE;
  return TRUE;
}

static gboolean
add_feature (GstStructure *structure, const VkfDevice *device, gboolean is_input)
{
  g_auto (GValue) list = G_VALUE_INIT;

  gst_value_list_init (&list, G_N_ELEMENTS (formats));
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_auto (GValue) name = G_VALUE_INIT;

    g_value_set_static_string (
        g_value_init (&name, G_TYPE_STRING), gst_video_format_to_string (formats[i]));
    if (is_input || can_allocate (formats[i]))
      gst_value_list_append_value (&list, &name);
  }
  return vkf_structure_keep_format_list (structure, &list);
}

/* ---- Shared buffers ---- */

static gboolean
is_on_one_device (const SharedBuffer *self)
{
  return self->peer_device == vkf_shared_buffer_get_device (&self->parent);
}

static gboolean
open_peer (SharedBuffer *self, gsize size, GError **error)
{
  const VkfForeignDevice foreign = vkf_vulkan_get_device (self->parent.api_context);
  g_autoptr (GstVulkanCommandPool) pool = NULL;
  g_autoptr (GError) cause = NULL;

  self->size = size;
  if (!(self->peer_device = vkf_device_adopt (&foreign, error)))
    return FALSE;
  if (!(pool = gst_vulkan_queue_create_command_pool (GST_VULKAN_QUEUE (foreign.owner), &cause)))
    return vkf_refuse (error, VKF_ERROR_FAILED, "%s", cause->message);
  self->operation = gst_vulkan_operation_new (pool);
  return TRUE;
}

static gboolean
import_into_peer (SharedBuffer *self, GError **error)
{
  const VkfDevice *device = vkf_shared_buffer_get_device (&self->parent);
  VkfExport export;

  if (!vkf_shared_buffer_check_gpu (&self->parent, error))
    return FALSE;
  if (!self->peer_device->physical.external.buffers[VKF_HANDLE_OPAQUE_FD].imports ||
      memcmp (self->peer_device->physical.external.driver_uuid,
          device->physical.external.driver_uuid, VKF_UUID_BYTES) != 0)
    return vkf_refuse (
        error, VKF_ERROR_FAILED, "The peer's Vulkan device cannot import this device's memory");
  if (!vkf_shared_buffer_export (&self->parent, VKF_HANDLE_OPAQUE_FD, self->size, &export, error))
    return FALSE;
  self->peer_buffer =
      vkf_gpu_buffer_import_exported (self->peer_device->heap, self->size, &export, error);
  return self->peer_buffer != NULL;
}

static gboolean
share_buffer (VkfSharedBuffer *shared, gsize size, GError **error)
{
  SharedBuffer *self = (SharedBuffer *) shared;

  if (!open_peer (self, size, error))
    return FALSE;
  if (!is_on_one_device (self))
    return import_into_peer (self, error);
  self->peer_buffer = vkf_gpu_buffer_new (self->peer_device->heap, VKF_ON_DEVICE, size, error);
  if (self->peer_buffer)
    shared->mirrored =
        vkf_mirrored_buffer_new_shared (self->peer_device, vkf_gpu_buffer_ref (self->peer_buffer));
  return self->peer_buffer != NULL;
}

static gboolean
open_host_buffer (VkfSharedBuffer *shared, gsize size, GError **error)
{
  SharedBuffer *self = (SharedBuffer *) shared;

  if (open_peer (self, size, error))
    self->peer_buffer = vkf_gpu_buffer_new (self->peer_device->heap, VKF_ON_HOST, size, error);
  return self->peer_buffer != NULL;
}

static void
close_buffer (VkfSharedBuffer *shared)
{
  SharedBuffer *self = (SharedBuffer *) shared;

  /* Finalizing the operation waits for its copies. */
  gst_clear_object (&self->operation);
  g_clear_pointer (&self->peer_buffer, vkf_gpu_buffer_unref);
  g_clear_pointer (&self->peer_device, vkf_device_release);
}

/* Returns whether the element's device uses `peer_buffer` itself. */
static gboolean
is_direct (const SharedBuffer *self)
{
  return is_on_one_device (self) && !self->parent.share_error;
}

static gboolean
wait_for_copy (VkfSharedBuffer *shared, GError **error)
{
  SharedBuffer *self = (SharedBuffer *) shared;

  return is_direct (self) || gst_vulkan_operation_wait (self->operation) ||
      vkf_refuse (error, VKF_ERROR_FAILED, "The peer's Vulkan device did not finish a copy");
}

static gboolean
copy (SharedBuffer *self, VkfCopyDirection direction, GstBuffer *images, const VkfFrameInfo *info,
    GError **error)
{
  return vkf_vulkan_copy (self->operation, GST_VULKAN_QUEUE (self->parent.api_context), direction,
      images, &(VkfLinearFrame){ self->peer_buffer, info }, error);
}

/* Copies between the host-visible buffers of the two devices. */
static gboolean
copy_on_host (SharedBuffer *self, gboolean to_peer, GError **error)
{
  VkfMirroredBuffer *ours = self->parent.mirrored;
  guint8 *data = vkf_mirrored_buffer_map (ours, self->parent.context, !to_peer, error);
  gboolean is_copied = data && vkf_gpu_buffer_invalidate (self->peer_buffer, error);

  if (is_copied)
    memcpy (to_peer ? self->peer_buffer->data : data, to_peer ? data : self->peer_buffer->data,
        self->size);
  if (data)
    vkf_mirrored_buffer_unmap (ours, !to_peer);
  return is_copied && vkf_gpu_buffer_flush (self->peer_buffer, error);
}

/* ---- Input ---- */

static void
propose (GstQuery *query, GstPad *pad, VkfDeviceContext *context)
{
  /* This makes upstream's GstVulkanQueue the one that vkf_vulkan_device_get_queue () returns. */
  g_autoptr (GstObject) queue = vkf_vulkan_find_context (pad, NULL, NULL);

  /* Unfinished GPU work holds input buffers, so ask upstream for spare buffers in its pool. */
  gst_query_add_allocation_pool (query, NULL, 0, VKF_JOBS_IN_FLIGHT, 0);
}

/* vulkanupload releases its source buffer as soon as it has submitted the copy, so its upstream
 * would overwrite that buffer with the next frame. Waiting for the image here prevents that. */
static gboolean
wait_for_upload (GstBuffer *images, GError **error)
{
  GstMemory *memory = gst_buffer_peek_memory (images, 0);
  const GstVulkanImageMemory *image = (GstVulkanImageMemory *) memory;
  const uint64_t value = image->barrier.parent.semaphore_value;
  const VkSemaphoreWaitInfo info = { VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1,
    .pSemaphores = &image->barrier.parent.semaphore, .pValues = &value };
  VkResult result;

  if (image->barrier.image_layout != VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL ||
      !image->barrier.parent.semaphore || vkf_memory_get_shared_buffer (memory))
    return TRUE;
  result = vkWaitSemaphores (image->device->device, &info, UPLOAD_TIMEOUT_S * GST_SECOND);
  if (result == VK_TIMEOUT)
    return vkf_refuse (error, VKF_ERROR_READ, "A Vulkan image was busy for %d s", UPLOAD_TIMEOUT_S);
  return vkf_check_result (result, "vkWaitSemaphores", VKF_HERE, error);
}

static gboolean
read_images (VkfImporter *importer, const VkfInputFrame *input_frame, VkfView *view, GError **error)
{
  GstBuffer *images = input_frame->buffer;
  const GstVulkanImageMemory *first = (GstVulkanImageMemory *) gst_buffer_peek_memory (images, 0);
  g_autoptr (GstVulkanQueue) queue = vkf_vulkan_device_get_queue (first->device, error);
  VkfFrameInfo staged = *input_frame->info;
  VkfSharedBuffer *shared;
  VkfJob job;

  if (!queue || !vkf_frame_info_align_rows (&staged, VKF_IMAGE_COPY_ALIGNMENT, error) ||
      !(shared = vkf_importer_stage (
            importer, GST_OBJECT (queue), staged.image_bytes, images, view, error)) ||
      !wait_for_upload (images, error) ||
      !copy ((SharedBuffer *) shared, VKF_IMAGES_TO_BUFFER, images, &staged, error))
    return FALSE;
  view->layout = staged.layout;
  if (!is_direct ((SharedBuffer *) shared))
    return wait_for_copy (shared, error) &&
        (!shared->share_error || copy_on_host ((SharedBuffer *) shared, FALSE, error));

  /* This empty job keeps the images alive during the copy, even if no other job uses the view. */
  vkf_job_begin (&job, importer->context);
  vkf_view_hold (view, &job);
  return vkf_job_submit (&job);
}

static gboolean
read_frame (VkfImporter *importer, const VkfInputFrame *input_frame, VkfView *view,
    VkfTransferPath *path, GError **error)
{
  GError *reason = NULL;

  if (gst_buffer_n_memory (input_frame->buffer) == 0 ||
      !gst_is_vulkan_image_memory (gst_buffer_peek_memory (input_frame->buffer, 0)))
    return vkf_decline (error, "The frame is not in Vulkan images");
  if (read_images (importer, input_frame, view, &reason))
    return TRUE;
  /* Mapping an image does not undo its tiling, so the caller must not fall back to that. */
  if (reason) {
    reason->code = VKF_ERROR_READ;
    g_propagate_error (error, reason);
  }
  return FALSE;
}

/* ---- Output ---- */

static gboolean
choose_layout (GstObject *api_context, VkfFrameInfo *info, GError **error)
{
  return vkf_frame_info_align_rows (info, VKF_IMAGE_COPY_ALIGNMENT, error);
}

static gboolean
allocates_transfer_destinations (GstBufferPool *pool, const GstVulkanDevice *device)
{
  g_autoptr (GstStructure) config = NULL;
  guint usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  GstCaps *caps = NULL;

  if (!pool || !GST_IS_VULKAN_IMAGE_BUFFER_POOL (pool) ||
      GST_VULKAN_IMAGE_BUFFER_POOL (pool)->device != device)
    return FALSE;
  config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_get_params (config, &caps, NULL, NULL, NULL);
  gst_structure_get_uint (config, "usage", &usage);
  return caps && (usage & VK_IMAGE_USAGE_TRANSFER_DST_BIT);
}

/* Returns the pool that allocates the images. An encoder's pool is used as it is configured, since
 * it makes multi-planar images of the coded size, with the encoder's usage flags and profile. */
static gpointer
new_pool_data (const VkfOutputParams *params)
{
  GstVulkanDevice *device = GST_VULKAN_QUEUE (params->api_context)->device;
  GstStructure *config;
  GstBufferPool *pool;

  if (allocates_transfer_destinations (params->downstream_pool, device)) {
    pool = gst_object_ref (params->downstream_pool);
  } else {
    pool = gst_vulkan_image_buffer_pool_new (device);
    config = gst_buffer_pool_get_config (pool);
    gst_buffer_pool_config_set_params (
        config, (GstCaps *) params->caps, (guint) params->info->image_bytes, 0, 0);
    gst_buffer_pool_set_config (pool, config);
  }
  /* If either call has failed, wrap () gets no images, and reports that. */
  gst_buffer_pool_set_active (pool, TRUE);
  return pool;
}

/* Runs before an image is destroyed, which libgstvulkan does without waiting for the GPU. */
static void
wait_for_queue (gpointer data, GstMiniObject *image)
{
  g_autoptr (GstVulkanQueue) queue = data;

  gst_vulkan_queue_submit_lock (queue);
  vkQueueWaitIdle (queue->queue);
  gst_vulkan_queue_submit_unlock (queue);
}

static gboolean
wrap (VkfSharedBuffer *shared, const VkfFrameInfo *info, gpointer pool_data, GstBuffer *buffer,
    GError **error)
{
  g_autoptr (GstBuffer) images = NULL;

  if (gst_buffer_pool_acquire_buffer (pool_data, &images, NULL) != GST_FLOW_OK) {
    vkf_shared_buffer_release (shared);
    return vkf_refuse (error, VKF_ERROR_FAILED, "The device cannot make images for %s at %dx%d",
        info->format.name, info->size[VKF_X], info->size[VKF_Y]);
  }
  /* The images move to `buffer`, so their pool will not hand them out again. */
  for (guint i = 0; i < gst_buffer_n_memory (images); i++) {
    GstMemory *image = gst_buffer_get_memory (images, i);

    gst_mini_object_weak_ref (
        GST_MINI_OBJECT (image), wait_for_queue, gst_object_ref (shared->api_context));
    gst_buffer_append_memory (buffer, image);
  }
  ((SharedBuffer *) shared)->info = *info;
  vkf_shared_buffer_attach (shared, gst_buffer_peek_memory (buffer, 0), TRUE);
  return TRUE;
}

static gboolean
hand_over (VkfSharedBuffer *shared, GstBuffer *buffer, GstMemory *memory, GError **error)
{
  SharedBuffer *self = (SharedBuffer *) shared;

  if (shared->share_error
          ? !copy_on_host (self, TRUE, error)
          : !is_direct (self) && !vkf_mirrored_buffer_wait (shared->mirrored, error))
    return FALSE;
  return copy (self, VKF_BUFFER_TO_IMAGES, buffer, &self->info, error);
}

const VkfInteropBackend vkf_vulkan_backend = {
  .flag = VKF_MEMORY_VULKAN,
  .feature = GST_CAPS_FEATURE_MEMORY_VULKAN_IMAGE,
  .supports = supports,
  .add_feature = add_feature,
  .find_context = vkf_vulkan_find_context,
  .set_context = vkf_vulkan_set_context,
  .on_missing_context = vkf_vulkan_on_missing_context,
  .identify = vkf_vulkan_identify,
  .get_device = vkf_vulkan_get_device,
  .propose = propose,
  .read = read_frame,
  .reads_through_host = TRUE,
  .shared_buffer_size = sizeof (SharedBuffer),
  .share_buffer = share_buffer,
  .open_host_buffer = open_host_buffer,
  .close_buffer = close_buffer,
  .reclaim_buffer = wait_for_copy,
  .best_output_path = VKF_TRANSFER_DEVICE_COPY,
  .choose_layout = choose_layout,
  .new_pool_data = new_pool_data,
  .free_pool_data = gst_object_unref,
  .wrap = wrap,
  .hand_over = hand_over,
};
