/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The interop backend for memory:DMABuf. It uses no semaphores: the CPU waits for the input's
 * implicit fences, and for Vulkan to finish the output. Linear input in one dma-buf is read in
 * place. Input that is tiled or in several dma-bufs is copied into a VkBuffer on the GPU.
 */
#include <gst/allocators/gstdmabuf.h>
#include <unistd.h>

#include "caps.h"
#include "fences.h"
#include "gpu/fork.h"
#include "interop/importer.h"
#include "planes.h"

/* The largest stride alignment that AMD, Intel and NVIDIA drivers need to import our output */
#define ROW_ALIGNMENT 256

static gboolean
supports (const VkfDevice *device)
{
  return device->physical.external.buffers[VKF_HANDLE_DMABUF].imports;
}

static gboolean
passes_through (const GstCaps *in_caps, const GstCaps *out_caps)
{
  return vkf_dmabuf_get_modifier (in_caps) == vkf_dmabuf_get_modifier (out_caps);
}

/* ---- Input ---- */

typedef struct {
  VkfImageShape shape;
  VkfImage *image;
  GError *error;
} PlaneImport;

/* Caches the imports of one GstMemory into one device, as qdata. A failed import is not retried. */
typedef struct {
  VkfDeviceContext *context;
  GMutex lock; /* guards the members below, since the branches of a tee share the memory */
  VkfMirroredBuffer *whole; /* the whole dma-buf, imported as a VkBuffer */
  GError *whole_error;
  PlaneImport planes[VKF_MAX_COMPONENTS];
} Imports;

/* This lock is held only to look up or replace the Imports struct in a memory's qdata. */
G_LOCK_DEFINE_STATIC (imports);

static void
imports_clear (gpointer data)
{
  Imports *self = data;

  if (!vkf_fork_allows_gpu (NULL))
    return;
  g_clear_pointer (&self->whole, vkf_mirrored_buffer_free);
  g_clear_error (&self->whole_error);
  for (gint plane = 0; plane < VKF_MAX_COMPONENTS; plane++) {
    g_clear_pointer (&self->planes[plane].image, vkf_image_unref);
    g_clear_error (&self->planes[plane].error);
  }
  vkf_device_context_unref (self->context);
  g_mutex_clear (&self->lock);
}

static void
imports_unref (Imports *self)
{
  g_atomic_rc_box_release_full (self, imports_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Imports, imports_unref)

/* Finds or creates the memory's Imports for the device of `context` (transfer full). */
static Imports *
find_imports (GstMemory *memory, VkfDeviceContext *context)
{
  const VkfDevice *device = vkf_device_context_get_device (context);
  GstMiniObject *root = GST_MINI_OBJECT (memory->parent ? memory->parent : memory);
  g_autofree gchar *name = g_strdup_printf ("vkf-dmabuf-%d", device->physical.index);
  GQuark key = g_quark_from_string (name);
  G_GNUC_UNUSED g_autoptr (Imports) stale = NULL; /* freed after the lock is released */
  Imports *self;

  G_LOCK (imports);
  self = gst_mini_object_get_qdata (root, key);
  /* Another VkfDevice with the same index means that the device failed and was reopened. */
  if (!self || vkf_device_context_get_device (self->context) != device) {
    stale = gst_mini_object_steal_qdata (root, key);
    self = g_atomic_rc_box_new0 (Imports);
    self->context = vkf_device_context_ref (context);
    g_mutex_init (&self->lock);
    gst_mini_object_set_qdata (root, key, self, (GDestroyNotify) imports_unref);
  }
  g_atomic_rc_box_acquire (self);
  G_UNLOCK (imports);
  return self;
}

/* Returns the dma-buf as a Vulkan buffer (transfer none), which is cached in `memory`'s qdata. */
static VkfMirroredBuffer *
import_whole (GstMemory *memory, VkfDeviceContext *context, GError **error)
{
  VkfDevice *device = vkf_device_context_get_device (context);
  g_autoptr (Imports) self = find_imports (memory, context);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!self->whole && !self->whole_error) {
    VkfGpuBuffer *buffer = vkf_gpu_buffer_import_dmabuf (
        device->heap, gst_dmabuf_memory_get_fd (memory), &self->whole_error);

    self->whole = buffer ? vkf_mirrored_buffer_new_shared (device, buffer) : NULL;
  }
  if (!self->whole)
    g_propagate_error (error, g_error_copy (self->whole_error));
  return self->whole;
}

/* Returns plane `n` as a Vulkan image (transfer full). A change of `shape` imports it again. */
static VkfImage *
import_plane (GstMemory *memory, VkfDeviceContext *context, gint n, const VkfImageShape *shape,
    GError **error)
{
  g_autoptr (Imports) self = find_imports (memory, context);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  PlaneImport *plane = &self->planes[n];

  if (memcmp (&plane->shape, shape, sizeof *shape) != 0) {
    g_clear_pointer (&plane->image, vkf_image_unref);
    g_clear_error (&plane->error);
    plane->shape = *shape;
    plane->image = vkf_image_import (vkf_device_context_get_device (context),
        gst_dmabuf_memory_get_fd (memory), shape, &plane->error);
  }
  if (!plane->image)
    g_propagate_error (error, g_error_copy (plane->error));
  return plane->image ? vkf_image_ref (plane->image) : NULL;
}

static VkfImage *
open_plane (VkfImporter *importer, const VkfInputFrame *input_frame, gint plane, GError **error)
{
  VkfImageShape shape = vkf_dmabuf_describe_plane (
      input_frame->info, plane, vkf_dmabuf_get_modifier (importer->caps));
  GstMemory *memory;
  guint index, count;
  gsize skip;

  if (input_frame->layout->stride[plane] <= 0 ||
      !gst_buffer_find_memory (
          input_frame->buffer, input_frame->layout->offset[plane], 1, &index, &count, &skip)) {
    (void) vkf_decline (error, "Its rows run from the bottom up");
    return NULL;
  }
  memory = gst_buffer_peek_memory (input_frame->buffer, index);
  shape.offset = memory->offset + skip;
  shape.stride = (guint64) input_frame->layout->stride[plane];
  return import_plane (memory, importer->context, plane, &shape, error);
}

static gboolean
copy_planes (VkfImporter *importer, const VkfInputFrame *input_frame, VkfView *view, GError **error)
{
  g_autoptr (GPtrArray) images = g_ptr_array_new_with_free_func ((GDestroyNotify) vkf_image_unref);
  VkfFrameInfo staged = *input_frame->info;
  VkfJob job;

  for (gint plane = 0; plane < staged.format.n_planes; plane++) {
    VkfImage *image = open_plane (importer, input_frame, plane, error);

    if (!image)
      return FALSE;
    g_ptr_array_add (images, image);
  }
  if (!vkf_frame_info_align_rows (&staged, VKF_IMAGE_COPY_ALIGNMENT, error) ||
      !vkf_importer_stage (importer, NULL, staged.image_bytes, input_frame->buffer, view, error))
    return FALSE;
  view->layout = staged.layout;

  vkf_job_begin (&job, importer->context);
  vkf_view_hold (view, &job);
  for (guint plane = 0; plane < images->len; plane++)
    vkf_image_copy (images->pdata[plane], &job,
        vkf_mirrored_buffer_use (
            view->mirrored, &job, VKF_ACCESS_WRITE | (plane ? VKF_ACCESS_DISJOINT : 0)),
        staged.layout.offset[plane], staged.layout.stride[plane]);
  return vkf_job_submit (&job);
}

/* Before GStreamer 1.24, caps cannot say that a dma-buf is tiled. A subclass of GstDmaBufAllocator,
 * such as VA's, may then hold tiled data that only its gst_memory_map () makes linear. */
static gboolean
has_known_layout (GstMemory *memory)
{
  return gst_is_dmabuf_memory (memory) &&
      (GST_CHECK_VERSION (1, 24, 0) ||
          G_OBJECT_TYPE (memory->allocator) == GST_TYPE_DMABUF_ALLOCATOR);
}

static gboolean
read_on_device (VkfImporter *importer, const VkfInputFrame *input_frame, VkfView *view,
    VkfTransferPath *path, GError **error)
{
  if (!input_frame->is_in_bounds)
    return vkf_decline (error, "Its planes do not fit into it");
  for (guint i = 0; i < gst_buffer_n_memory (input_frame->buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (input_frame->buffer, i);

    if (!has_known_layout (memory))
      return vkf_decline (error, "The frame does not lie in dma-bufs of a known layout");
    if (!vkf_dmabuf_wait (gst_dmabuf_memory_get_fd (memory), FALSE, error))
      return FALSE;
    if (vkf_dmabuf_get_size (gst_dmabuf_memory_get_fd (memory)) < memory->offset + memory->size)
      return vkf_refuse_reading (error, "A dma-buf is smaller than its GstMemory says");
  }

  if (input_frame->memory && vkf_dmabuf_get_modifier (importer->caps) == VKF_MODIFIER_LINEAR) {
    VkfMirroredBuffer *whole = import_whole (input_frame->memory, importer->context, error);

    if (!whole)
      return FALSE;
    if (vkf_input_frame_view_in_place (input_frame, whole, 0, view)) {
      *path = VKF_TRANSFER_SHARED;
      return TRUE;
    }
  }
  return copy_planes (importer, input_frame, view, error);
}

static gboolean
read_frame (VkfImporter *importer, const VkfInputFrame *input_frame, VkfView *view,
    VkfTransferPath *path, GError **error)
{
  GError *reason = NULL;

  if (read_on_device (importer, input_frame, view, path, &reason))
    return TRUE;
  /* A tiled dma-buf cannot be copied through the host, because mmap () does not undo the tiling. */
  if (reason && vkf_dmabuf_get_modifier (importer->caps) != VKF_MODIFIER_LINEAR) {
    g_prefix_error (&reason, "Cannot read a tiled dma-buf: ");
    reason->code = VKF_ERROR_READ;
  }
  if (reason)
    g_propagate_error (error, reason);
  return FALSE;
}

/* ---- Shared buffers and linear output ---- */

typedef struct {
  VkfSharedBuffer parent;
  gint fd; /* valid while `parent.mirrored` is set */
} SharedBuffer;

static gboolean
share_buffer (VkfSharedBuffer *shared, gsize size, GError **error)
{
  VkfExport export;

  if (!vkf_shared_buffer_export (shared, VKF_HANDLE_DMABUF, size, &export, error))
    return FALSE;
  *(SharedBuffer *) shared = (SharedBuffer){ *shared, export.fd };
  return TRUE;
}

static void
close_buffer (VkfSharedBuffer *shared)
{
  if (shared->mirrored)
    close (((SharedBuffer *) shared)->fd);
}

static gboolean
reclaim_buffer (VkfSharedBuffer *shared, GError **error)
{
  return vkf_dmabuf_wait (((SharedBuffer *) shared)->fd, TRUE, error);
}

static gboolean
choose_layout (GstObject *api_context, VkfFrameInfo *info, GError **error)
{
  return vkf_frame_info_align_rows (info, ROW_ALIGNMENT, error);
}

static gboolean
wrap (VkfSharedBuffer *shared, const VkfFrameInfo *info, gpointer pool_data, GstBuffer *buffer,
    GError **error)
{
  vkf_dmabuf_wrap (shared, ((SharedBuffer *) shared)->fd, info, buffer);
  return TRUE;
}

static gboolean
hand_over (VkfSharedBuffer *shared, GstBuffer *buffer, GstMemory *memory, GError **error)
{
  return vkf_mirrored_buffer_wait (shared->mirrored, error);
}

static const VkfInteropBackend *
choose_output (const GstCaps *caps)
{
  return vkf_dmabuf_get_modifier (caps) == VKF_MODIFIER_LINEAR ? &vkf_dmabuf_backend
                                                               : &vkf_dmabuf_tiled_output;
}

const VkfInteropBackend vkf_dmabuf_backend = {
  .flag = VKF_MEMORY_DMABUF,
  .feature = GST_CAPS_FEATURE_MEMORY_DMABUF,
  .supports = supports,
  .add_feature = vkf_dmabuf_add_feature,
  .remove_feature = vkf_dmabuf_remove_feature,
  .passes_through = passes_through,
  .read = read_frame,
  .shared_buffer_size = sizeof (SharedBuffer),
  .share_buffer = share_buffer,
  .close_buffer = close_buffer,
  .reclaim_buffer = reclaim_buffer,
  .choose_output = choose_output,
  .best_output_path = VKF_TRANSFER_SHARED,
  .choose_layout = choose_layout,
  .wrap = wrap,
  .hand_over = hand_over,
};
