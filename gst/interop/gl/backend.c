/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The interop backend for memory:GLMemory. Vulkan cannot access GStreamer's textures, so OpenGL
 * copies them to and from shared buffers: VkBuffers that it imports with EXT_memory_object_fd.
 */
#include <string.h>

#include "format/video-formats.h"
#include "interop/importer.h"
#include "readback.h"

/* Older OpenGL headers lack these GL_ constants. */
#define DEDICATED_MEMORY_OBJECT 0x9581
#define HANDLE_TYPE_OPAQUE_FD 0x9586
#define PIXEL_UNPACK_BUFFER 0x88EC
#define SYNC_GPU_COMMANDS_COMPLETE 0x9117
#define SYNC_FLUSH_COMMANDS_BIT 1
#define TIMEOUT_EXPIRED 0x911B

#define TARGET_FIELD "texture-target"
/* The row alignment in shared buffers, which is OpenGL's default GL_UNPACK_ALIGNMENT */
#define ROW_ALIGNMENT 4

/* The OpenGL objects are used only on the context's thread. They are 0 if sharing failed. */
typedef struct {
  VkfSharedBuffer parent;
  GLuint memory_object, buffer, semaphore;
  GLsync last_read; /* output only: signals when the last copy to the textures has finished */
  VkfLayout layout; /* output only */
} SharedBuffer;

static gboolean
supports (const VkfDevice *device)
{
  return device->physical.external.buffers[VKF_HANDLE_OPAQUE_FD].exports;
}

static gboolean
add_feature (GstStructure *structure, const VkfDevice *device, gboolean is_input)
{
  static GstStaticCaps formats = VKF_FORMATS (GST_GL_MEMORY_VIDEO_FORMATS_STR);

  gst_structure_set (structure, TARGET_FIELD, G_TYPE_STRING, GST_GL_TEXTURE_TARGET_2D_STR, NULL);
  return vkf_structure_keep_format_list (structure, vkf_video_format_list (VKF_COMMON_FORMATS)) &&
      vkf_structure_keep_formats (structure, &formats);
}

static gboolean
remove_feature (GstStructure *structure)
{
  gst_structure_remove_field (structure, TARGET_FIELD);
  return TRUE;
}

/* ---- Shared buffers ---- */

typedef struct {
  SharedBuffer *shared;
  gsize size;
} ImportParams;

/* OpenGL takes ownership of the file descriptors even if an import fails. */
static gboolean
import_buffer (GstGLContext *api_context, const VkfGLExtensions *ext, gpointer data, GError **error)
{
  const ImportParams *params = data;
  SharedBuffer *self = params->shared;
  VkfDevice *device = vkf_shared_buffer_get_device (&self->parent);
  const GstGLFuncs *gl = api_context->gl_vtable;
  VkfExport export;
  gint fd;

  if (!ext->ImportMemoryFd)
    return vkf_refuse (error, VKF_ERROR_FAILED, "OpenGL lacks EXT_memory_object_fd");
  if (!vkf_shared_buffer_check_gpu (&self->parent, error))
    return FALSE;
  if (memcmp (ext->driver_uuid, device->physical.external.driver_uuid, VKF_UUID_BYTES) != 0)
    return vkf_refuse (error, VKF_ERROR_FAILED, "OpenGL and Vulkan have different drivers");
  if (!vkf_shared_buffer_export (&self->parent, VKF_HANDLE_OPAQUE_FD, params->size, &export, error))
    return FALSE;

  ext->CreateMemoryObjects (1, &self->memory_object);
  ext->MemoryObjectParameteriv (self->memory_object, DEDICATED_MEMORY_OBJECT, &export.is_dedicated);
  ext->ImportMemoryFd (self->memory_object, export.size, HANDLE_TYPE_OPAQUE_FD, export.fd);
  gl->GenBuffers (1, &self->buffer);
  gl->BindBuffer (PIXEL_UNPACK_BUFFER, self->buffer);
  ext->BufferStorageMem (PIXEL_UNPACK_BUFFER, (GLsizeiptr) params->size, self->memory_object, 0);
  gl->BindBuffer (PIXEL_UNPACK_BUFFER, 0);

  if (!ext->ImportSemaphoreFd || !device->physical.external.exports_binary_semaphores)
    return TRUE;
  self->parent.semaphore = vkf_external_semaphore_new (device->scheduler, NULL, NULL, &fd, error);
  if (!self->parent.semaphore)
    return FALSE;
  ext->GenSemaphores (1, &self->semaphore);
  ext->ImportSemaphoreFd (self->semaphore, HANDLE_TYPE_OPAQUE_FD, fd);
  return TRUE;
}

static gboolean
share_buffer (VkfSharedBuffer *shared, gsize size, GError **error)
{
  return vkf_gl_run (
      shared->api_context, import_buffer, &(ImportParams){ (SharedBuffer *) shared, size }, error);
}

/* Waits for `fence`, and deletes it. */
static void
wait_on_cpu (const GstGLFuncs *gl, GLsync fence)
{
  while (gl->ClientWaitSync (fence, SYNC_FLUSH_COMMANDS_BIT, GST_SECOND) == TIMEOUT_EXPIRED)
    continue;
  gl->DeleteSync (fence);
}

static gboolean
finish_reading (
    GstGLContext *api_context, const VkfGLExtensions *ext, gpointer data, GError **error)
{
  SharedBuffer *self = data;

  if (self->last_read)
    wait_on_cpu (api_context->gl_vtable, g_steal_pointer (&self->last_read));
  return TRUE;
}

static gboolean
reclaim_buffer (VkfSharedBuffer *shared, GError **error)
{
  return !((SharedBuffer *) shared)->last_read ||
      vkf_gl_run (shared->api_context, finish_reading, shared, error);
}

static gboolean
delete_objects (
    GstGLContext *api_context, const VkfGLExtensions *ext, gpointer data, GError **error)
{
  SharedBuffer *self = data;

  finish_reading (api_context, ext, self, NULL);
  if (self->semaphore)
    ext->DeleteSemaphores (1, &self->semaphore);
  api_context->gl_vtable->DeleteBuffers (1, &self->buffer);
  ext->DeleteMemoryObjects (1, &self->memory_object);
  return TRUE;
}

static void
close_buffer (VkfSharedBuffer *shared)
{
  SharedBuffer *self = (SharedBuffer *) shared;

  if (self->memory_object)
    vkf_gl_run (shared->api_context, delete_objects, self, NULL);
  *self = (SharedBuffer){ *shared };
}

/* ---- Copies between textures and shared buffers ---- */

typedef struct {
  SharedBuffer *shared;
  GstBuffer *frame;
  const VkfLayout *layout;
  const guint8 *bytes; /* the host memory to upload, or NULL to copy from the shared buffer */
  GstMapInfo maps[VKF_MAX_COMPONENTS];
  guint n_mapped;
} TextureCopy;

static gsize
texture_row_bytes (GstGLMemory *texture)
{
  GstGLFormat format;
  guint type;

  gst_gl_format_type_from_sized_gl_format (texture->tex_format, &format, &type);
  return (gsize) texture->tex_width * gst_gl_format_type_n_bytes (format, type);
}

static void
unmap_textures (TextureCopy *copy)
{
  for (guint i = 0; i < copy->n_mapped; i++)
    gst_memory_unmap (copy->maps[i].memory, &copy->maps[i]);
}

/* Map all textures before binding a pixel buffer, because gst_memory_map () may bind another. */
static gboolean
map_textures (TextureCopy *copy, GstMapFlags access, GError **error)
{
  for (; copy->n_mapped < gst_buffer_n_memory (copy->frame); copy->n_mapped++) {
    if (!gst_memory_map (gst_buffer_peek_memory (copy->frame, copy->n_mapped),
            &copy->maps[copy->n_mapped], access | GST_MAP_GL)) {
      unmap_textures (copy);
      return vkf_refuse (error, VKF_ERROR_FAILED, "Cannot map an OpenGL texture");
    }
  }
  return TRUE;
}

static gboolean
read_textures (GstGLContext *api_context, const VkfGLExtensions *ext, gpointer data, GError **error)
{
  const GstGLFuncs *gl = api_context->gl_vtable;
  TextureCopy *copy = data;
  SharedBuffer *self = copy->shared;
  GstGLSyncMeta *sync = gst_buffer_get_gl_sync_meta (copy->frame);
  gboolean is_read;

  if (sync)
    gst_gl_sync_meta_wait (sync, api_context);
  if (!map_textures (copy, GST_MAP_READ, error))
    return FALSE;
  is_read = vkf_gl_read_back (
      api_context, ext, copy->maps, copy->n_mapped, self->buffer, copy->layout, error);
  unmap_textures (copy);
  /* Do not signal after a failure: Vulkan would not wait, so the semaphore would stay signalled. */
  if (!is_read || !vkf_gl_check (api_context, error))
    return FALSE;

  if (!self->semaphore) {
    wait_on_cpu (gl, gl->FenceSync (SYNC_GPU_COMMANDS_COMPLETE, 0));
    return TRUE;
  }
  ext->SignalSemaphore (self->semaphore, 1, &self->buffer, 0, NULL, NULL);
  gl->Flush ();
  return TRUE;
}

static gboolean
write_textures (
    GstGLContext *api_context, const VkfGLExtensions *ext, gpointer data, GError **error)
{
  const GstGLFuncs *gl = api_context->gl_vtable;
  TextureCopy *copy = data;
  SharedBuffer *self = copy->shared;

  if (self->semaphore)
    ext->WaitSemaphore (self->semaphore, 1, &self->buffer, 0, NULL, NULL);
  if (!map_textures (copy, GST_MAP_WRITE, error))
    return FALSE;
  if (self->buffer)
    gl->BindBuffer (PIXEL_UNPACK_BUFFER, self->buffer);
  for (guint i = 0; i < copy->n_mapped; i++) {
    GstGLMemory *texture = (GstGLMemory *) copy->maps[i].memory;
    guintptr pixels = (guintptr) copy->bytes + copy->layout->offset[i];
    GstGLFormat format;
    guint type;

    gst_gl_format_type_from_sized_gl_format (texture->tex_format, &format, &type);
    gl->BindTexture (GL_TEXTURE_2D, texture->tex_id);
    gl->TexSubImage2D (GL_TEXTURE_2D, 0, 0, 0, (GLsizei) texture->tex_width,
        gst_gl_memory_get_texture_height (texture), format, type, GSIZE_TO_POINTER (pixels));
    gl->BindTexture (GL_TEXTURE_2D, 0);
  }
  if (self->buffer) {
    gl->BindBuffer (PIXEL_UNPACK_BUFFER, 0);
    self->last_read = gl->FenceSync (SYNC_GPU_COMMANDS_COMPLETE, 0);
  }
  unmap_textures (copy);
  gst_gl_sync_meta_set_sync_point (gst_buffer_get_gl_sync_meta (copy->frame), api_context);
  gl->Flush ();
  return TRUE;
}

static gboolean
hand_over (VkfSharedBuffer *shared, GstBuffer *buffer, GstMemory *memory, GError **error)
{
  SharedBuffer *self = (SharedBuffer *) shared;
  TextureCopy copy = { self, buffer, &self->layout };
  gboolean is_ready;

  if (shared->share_error)
    is_ready = (copy.bytes = vkf_mirrored_buffer_map (
                    shared->mirrored, shared->context, FALSE, error)) != NULL;
  else if (shared->semaphore)
    is_ready = vkf_shared_buffer_signal (shared, 0, error);
  else
    is_ready = vkf_mirrored_buffer_wait (shared->mirrored, error);
  return is_ready && vkf_gl_run (shared->api_context, write_textures, &copy, error);
}

/* ---- Input ---- */

static void
propose (GstQuery *query, GstPad *pad, VkfDeviceContext *context)
{
  gst_query_add_allocation_meta (query, GST_GL_SYNC_META_API_TYPE, NULL);
}

/* Computes the layout and size of a buffer that receives the textures. Each texture is copied
 * whole, regardless of the video meta, and may be larger than the frame. */
static gboolean
measure_textures (const VkfInputFrame *input_frame, VkfLayout *layout, gsize *size)
{
  const VkfFrameInfo *info = input_frame->info;

  if (gst_buffer_n_memory (input_frame->buffer) != (guint) info->format.n_planes)
    return FALSE;
  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    GstMemory *memory = gst_buffer_peek_memory (input_frame->buffer, (guint) plane);
    GstGLMemory *texture = (GstGLMemory *) memory;
    gsize row_bytes;
    gint rows;

    if (!gst_is_gl_memory (memory) || texture->plane != (guint) plane)
      return FALSE;
    row_bytes = GST_ROUND_UP_N (texture_row_bytes (texture), ROW_ALIGNMENT);
    rows = gst_gl_memory_get_texture_height (texture);
    if (row_bytes < vkf_frame_info_row_bytes (info, plane) ||
        rows < vkf_frame_info_plane_rows (info, plane))
      return FALSE;
    layout->offset[plane] = *size;
    layout->stride[plane] = (gint) row_bytes;
    *size += row_bytes * (gsize) rows;
  }
  return *size <= VKF_MAX_BYTES;
}

static gboolean
read_frame (VkfImporter *importer, const VkfInputFrame *input_frame, VkfView *view,
    VkfTransferPath *path, GError **error)
{
  const GstGLBaseMemory *first;
  VkfLayout layout = { 0 };
  gsize size = 0;
  VkfSharedBuffer *shared;

  if (!measure_textures (input_frame, &layout, &size))
    return vkf_decline (error, "The frame does not have a texture for each plane");
  first = (GstGLBaseMemory *) gst_buffer_peek_memory (input_frame->buffer, 0);
  shared = vkf_importer_stage (
      importer, GST_OBJECT (first->context), size, input_frame->buffer, view, error);
  view->layout = layout;
  return shared &&
      vkf_gl_run (shared->api_context, read_textures,
          &(TextureCopy){ (SharedBuffer *) shared, input_frame->buffer, &layout }, error) &&
      (!shared->semaphore || vkf_external_semaphore_wait (shared->semaphore, 0, error));
}

/* ---- Output ---- */

static gboolean
open_host_buffer (VkfSharedBuffer *shared, gsize size, GError **error)
{
  return TRUE;
}

static gboolean
choose_layout (GstObject *api_context, VkfFrameInfo *info, GError **error)
{
  return vkf_frame_info_align_rows (info, ROW_ALIGNMENT, error);
}

typedef struct {
  const VkfFrameInfo *info;
  GstBuffer *buffer;
} NewTextures;

/* Chooses the layout that the textures have when the CPU maps them. It is GStreamer's default
 * layout if libgstgl's plane sizes add up to GstVideoInfo.size. Otherwise, as at odd heights in
 * GStreamer 1.22, it is the layout of `info`. */
static GstVideoInfo
describe_textures (const VkfFrameInfo *info)
{
  GstVideoInfo video;
  gsize size = 0;

  gst_video_info_set_format (
      &video, info->format.video_format, (guint) info->size[VKF_X], (guint) info->size[VKF_Y]);
  for (gint plane = 0; plane < info->format.n_planes; plane++)
    size += gst_gl_get_plane_data_size (&video, NULL, (guint) plane);
  return size == video.size ? video : vkf_frame_info_to_video (info);
}

static gboolean
add_textures (GstGLContext *api_context, const VkfGLExtensions *ext, gpointer data, GError **error)
{
  const NewTextures *textures = data;
  const VkfFrameInfo *info = textures->info;
  GstGLMemoryAllocator *allocator = gst_gl_memory_allocator_get_default (api_context);
  GstGLVideoAllocationParams *params;
  GstVideoInfo video = describe_textures (info);
  gboolean has_layout;

  params = gst_gl_video_allocation_params_new (
      api_context, NULL, &video, 0, NULL, GST_GL_TEXTURE_TARGET_2D, 0);
  has_layout = gst_gl_memory_setup_buffer (allocator, textures->buffer, params, NULL, NULL, 0);
  gst_gl_allocation_params_free (&params->parent);
  gst_object_unref (allocator);

  for (gint plane = 0; has_layout && plane < info->format.n_planes; plane++) {
    GstMemory *texture = gst_buffer_peek_memory (textures->buffer, (guint) plane);

    has_layout = GST_ROUND_UP_N (texture_row_bytes ((GstGLMemory *) texture), ROW_ALIGNMENT) ==
        (gsize) info->layout.stride[plane];
  }
  gst_buffer_add_gl_sync_meta (api_context, textures->buffer);
  return has_layout ||
      vkf_refuse (error, VKF_ERROR_FAILED, "OpenGL has no textures for %s", info->format.name);
}

static gboolean
wrap (VkfSharedBuffer *shared, const VkfFrameInfo *info, gpointer pool_data, GstBuffer *buffer,
    GError **error)
{
  if (!vkf_gl_run (shared->api_context, add_textures, &(NewTextures){ info, buffer }, error)) {
    g_prefix_error (error, "Cannot make textures of %dx%d: ", info->size[VKF_X], info->size[VKF_Y]);
    vkf_shared_buffer_release (shared);
    return FALSE;
  }
  ((SharedBuffer *) shared)->layout = info->layout;
  vkf_shared_buffer_attach (shared, gst_buffer_peek_memory (buffer, 0), TRUE);
  return TRUE;
}

const VkfInteropBackend vkf_gl_backend = {
  .flag = VKF_MEMORY_GL,
  .feature = GST_CAPS_FEATURE_MEMORY_GL_MEMORY,
  .supports = supports,
  .add_feature = add_feature,
  .remove_feature = remove_feature,
  .find_context = vkf_gl_find_context,
  .set_context = vkf_gl_set_context,
  .identify = vkf_gl_identify,
  .propose = propose,
  .read = read_frame,
  .shared_buffer_size = sizeof (SharedBuffer),
  .share_buffer = share_buffer,
  .open_host_buffer = open_host_buffer,
  .close_buffer = close_buffer,
  .reclaim_buffer = reclaim_buffer,
  .best_output_path = VKF_TRANSFER_DEVICE_COPY,
  .choose_layout = choose_layout,
  .wrap = wrap,
  .hand_over = hand_over,
};
