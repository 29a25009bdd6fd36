/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The interop backend for memory:CUDAMemory. Output is Vulkan memory that CUDA imports. Input that
 * is already in Vulkan memory is read in place, and CUDA copies other input into Vulkan memory.
 */
#include "format/parse.h"
#include "interop/importer.h"
#include "memory.h"
#include "upstream-pool.h"

/* The VKF_COMMON_FORMATS (format/video-formats.h) that libgstcuda supports, plus NVDEC's formats */
static GstStaticCaps formats = VKF_FORMATS (
    "{ RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, RGB, BGR, RGBP, BGRP, GBR, Y444, Y42B, YUY2, UYVY, "
    "NV12, NV21, I420, YV12, P010_10LE, I420_10LE, P012_LE, P016_LE, Y444_16LE, GBR_16LE }");

static gboolean
supports (const VkfDevice *device)
{
  const VkfExternalSupport *external = &device->physical.external;

  return external->is_nvidia && external->buffers[VKF_HANDLE_OPAQUE_FD].exports &&
      external->exports_timelines;
}

static gboolean
add_feature (GstStructure *structure, const VkfDevice *device, gboolean is_input)
{
  return vkf_structure_is_tensor (structure) || vkf_structure_keep_formats (structure, &formats);
}

/* ---- Input ---- */

/* Copies the frame to `to`, with the offsets and strides of `input_frame->info->layout`. `source`
 * is the CUDA address of the byte at offset `input_frame->range.start` in the input buffer. */
static gboolean
copy_planes (const VkfInputFrame *input_frame, CUdeviceptr source, CUdeviceptr to, CUstream stream,
    GError **error)
{
  const VkfFrameInfo *info = input_frame->info;

  if (vkf_format_is_tensor (&info->format))
    return VKF_CUDA (error, CuMemcpyDtoDAsync, to, source, vkf_frame_info_bytes (info), stream);

  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    const VkfPlaneCopy geometry = vkf_plane_geometry (info, input_frame->layout, plane);
    const CUDA_MEMCPY2D copy = {
      .srcMemoryType = CU_MEMORYTYPE_DEVICE,
      .srcDevice = source + (input_frame->layout->offset[plane] - (gsize) input_frame->range.start),
      .srcPitch = MAX ((gsize) geometry.src_stride, geometry.row_bytes),
      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
      .dstDevice = to + info->layout.offset[plane],
      .dstPitch = (gsize) geometry.dst_stride,
      .WidthInBytes = geometry.row_bytes,
      .Height = geometry.rows,
    };

    if (geometry.src_stride < 0)
      return vkf_decline (error, "Its rows run from the bottom up");
    if (!VKF_CUDA (error, CuMemcpy2DAsync, &copy, stream))
      return FALSE;
  }
  return TRUE;
}

/* The copy and semaphore signal go on the input's CUDA stream, so they follow upstream's writes. */
static gboolean
read_mapped (VkfImporter *importer, const VkfInputFrame *input_frame, const GstMapInfo *map,
    VkfView *view, VkfTransferPath *path, GError **error)
{
  GstCudaMemory *memory = GST_CUDA_MEMORY_CAST (map->memory);
  CUstream stream = gst_cuda_stream_get_handle (gst_cuda_memory_get_stream (memory));
  g_autoptr (VkfCudaScope) scope = vkf_cuda_enter (memory->context, error);
  VkfSharedBuffer *shared = vkf_memory_get_shared_buffer (map->memory);

  if (!scope)
    return FALSE;
  if (shared && !shared->share_error &&
      vkf_shared_buffer_get_device (shared) == vkf_device_context_get_device (importer->context) &&
      vkf_input_frame_view_in_place (input_frame, shared->mirrored, 0, view)) {
    *path = VKF_TRANSFER_SHARED;
    return vkf_cuda_sync_to_vulkan ((VkfCudaBuffer *) shared, stream, error);
  }

  shared = vkf_importer_stage (importer, GST_OBJECT (memory->context),
      vkf_frame_info_bytes (input_frame->info), input_frame->buffer, view, error);
  view->layout = input_frame->info->layout;
  return shared &&
      copy_planes (input_frame, (CUdeviceptr) (map->data + input_frame->skip),
          ((VkfCudaBuffer *) shared)->pointer, stream, error) &&
      vkf_cuda_sync_to_vulkan ((VkfCudaBuffer *) shared, stream, error);
}

static gboolean
read_frame (VkfImporter *importer, const VkfInputFrame *input_frame, VkfView *view,
    VkfTransferPath *path, GError **error)
{
  g_autoptr (GError) context_error = NULL;
  GstMapInfo map;
  gboolean is_read;

  if (!input_frame->memory || !gst_is_cuda_memory (input_frame->memory))
    return vkf_decline (error, "The frame does not lie in one piece of CUDA memory");
  if (!gst_memory_map (input_frame->memory, &map, GST_MAP_READ | GST_MAP_CUDA))
    return vkf_decline (error, "CUDA cannot map it");
  is_read = read_mapped (importer, input_frame, &map, view, path, error);
  gst_memory_unmap (input_frame->memory, &map);

  if (!is_read &&
      !vkf_cuda_is_alive (GST_CUDA_MEMORY_CAST (input_frame->memory)->context, &context_error))
    vkf_device_context_fail (importer->context, context_error);
  return is_read;
}

/* ---- Output ---- */

/* CUDA textures and NVENC need libgstcuda's own layout, which only a trial allocation reveals. */
static gboolean
choose_layout (GstObject *api_context, VkfFrameInfo *info, GError **error)
{
  const GstVideoInfo wanted = vkf_frame_info_to_video (info);
  g_autoptr (GstMemory) prototype =
      gst_cuda_allocator_alloc (NULL, GST_CUDA_CONTEXT (api_context), NULL, &wanted);
  VkfLayout layout = { 0 };
  gsize size;

  if (!prototype)
    return vkf_cuda_is_alive (api_context, error) &&
        vkf_refuse (error, VKF_ERROR_NO_SPACE, "CUDA cannot allocate a frame of %s %dx%d",
            info->format.name, wanted.width, wanted.height);
  size = prototype->size;
  for (gint plane = 0; plane < info->format.n_planes; plane++) {
    layout.offset[plane] = GST_CUDA_MEMORY_CAST (prototype)->info.offset[plane];
    layout.stride[plane] = GST_CUDA_MEMORY_CAST (prototype)->info.stride[plane];
    /* libgstcuda allocates one row too few for NV21 with an odd height. */
    while (size < (gsize) vkf_plane_range (info, &layout, plane).end)
      size += (gsize) layout.stride[0];
  }
  return vkf_frame_info_set_layout (info, &layout, size, error);
}

/* Returns the GstCudaStream for output. It is the stream of downstream's pool if possible, because
 * work on one stream runs in order, so downstream need not wait on the CPU for each frame. */
static gpointer
new_pool_data (const VkfOutputParams *params)
{
  GstCudaContext *context = GST_CUDA_CONTEXT (params->api_context);
  GstBufferPool *downstream_pool = params->downstream_pool;
  GstCudaStream *stream = NULL;

  if (downstream_pool && GST_IS_CUDA_BUFFER_POOL (downstream_pool) &&
      GST_CUDA_BUFFER_POOL (downstream_pool)->context == context) {
    g_autoptr (GstStructure) config = gst_buffer_pool_get_config (downstream_pool);

    stream = gst_buffer_pool_config_get_cuda_stream (config);
  }
  return stream ? stream : gst_cuda_stream_new (context);
}

static gboolean
wrap (VkfSharedBuffer *shared, const VkfFrameInfo *info, gpointer stream, GstBuffer *buffer,
    GError **error)
{
  gboolean is_video = !vkf_format_is_tensor (&info->format);
  const GstVideoInfo video = is_video ? vkf_frame_info_to_video (info) : (GstVideoInfo){ 0 };

  if (!stream) {
    vkf_shared_buffer_release (shared);
    return vkf_refuse (error, VKF_ERROR_FAILED, "Cannot make a CUDA stream");
  }
  vkf_cuda_buffer_wrap (
      (VkfCudaBuffer *) shared, GST_CUDA_STREAM (stream), is_video ? &video : NULL, buffer);
  return TRUE;
}

const VkfInteropBackend vkf_cuda_backend = {
  .flag = VKF_MEMORY_CUDA,
  .feature = GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY,
  .supports = supports,
  .add_feature = add_feature,
  .find_context = vkf_cuda_find_context,
  .identify = vkf_cuda_identify,
  .propose = vkf_cuda_propose,
  .read = read_frame,
  .shared_buffer_size = sizeof (VkfCudaBuffer),
  .share_buffer = vkf_cuda_share_buffer,
  .open_host_buffer = vkf_cuda_open_host_buffer,
  .close_buffer = vkf_cuda_close_buffer,
  .on_release = vkf_cuda_on_release,
  .reclaim_buffer = vkf_cuda_reclaim_buffer,
  .best_output_path = VKF_TRANSFER_SHARED,
  .choose_layout = choose_layout,
  .new_pool_data = new_pool_data,
  .free_pool_data = (GDestroyNotify) gst_mini_object_unref,
  .wrap = wrap,
  .hand_over = vkf_cuda_hand_over,
};
