/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Lets the benchmarks' source write CUDA memory, and their sink wait for GPU memory. */

#include "config.h"

#include "foreign.h"

#include "util.h"

#ifdef HAVE_CUDA
#include <gst/cuda/gstcuda.h>
#endif
#ifdef HAVE_GL
#include <gst/gl/gl.h>
#endif
#ifdef HAVE_VULKAN_MEMORY
#include <gst/vulkan/vulkan.h>
#endif

#define STAMP_BYTES 64

void
bench_foreign_finish (GstBuffer *buffer)
{
  G_GNUC_UNUSED GstMemory *memory = gst_buffer_peek_memory (buffer, 0);

#ifdef HAVE_CUDA
  if (gst_is_cuda_memory (memory))
    gst_cuda_memory_sync (GST_CUDA_MEMORY_CAST (memory));
#endif
#ifdef HAVE_GL
  if (gst_is_gl_memory (memory)) {
    GstGLContext *context = ((GstGLBaseMemory *) memory)->context;
    g_autoptr (GstBuffer) fence = gst_buffer_new ();
    GstGLSyncMeta *sync = gst_buffer_get_gl_sync_meta (buffer);
    GstMapInfo map;

    /* glupload defers the upload until the memory is first mapped with GST_MAP_GL. */
    if (GST_MEMORY_FLAG_IS_SET (memory, GST_GL_BASE_MEMORY_TRANSFER_NEED_UPLOAD) || !sync) {
      if (gst_memory_map (memory, &map, GST_MAP_READ | GST_MAP_GL))
        gst_memory_unmap (memory, &map);
      sync = gst_buffer_add_gl_sync_meta (context, fence);
      gst_gl_sync_meta_set_sync_point (sync, context);
    }
    gst_gl_sync_meta_wait_cpu (sync, context);
  }
#endif
#ifdef HAVE_VULKAN_MEMORY
  if (gst_is_vulkan_image_memory (memory)) {
    const GstVulkanImageMemory *image = (GstVulkanImageMemory *) memory;
    const VkSemaphoreWaitInfo info = { VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1,
      .pSemaphores = &image->barrier.parent.semaphore,
      .pValues = &image->barrier.parent.semaphore_value };

    vkWaitSemaphores (image->device->device, &info, G_MAXUINT64);
  }
#endif
}

/* vulkandownload cannot read the images of another pipeline's device, but vkscale can. */
GstBuffer *
bench_foreign_make_mappable (GstBuffer *buffer, GstCaps *caps)
{
  g_autoptr (GstElement) source = NULL, sink = NULL;
  g_autoptr (GstSample) sample = NULL;
  GstElement *pipeline;
  GstFlowReturn flow;

  if (!gst_caps_features_contains (gst_caps_get_features (caps, 0), "memory:VulkanImage"))
    return gst_buffer_ref (buffer);
  pipeline = gst_parse_launch (
      "appsrc name=source format=time ! vkscale ! video/x-raw ! appsink name=sink", NULL);
  source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_object_set (source, "caps", caps, NULL);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  g_signal_emit_by_name (source, "push-buffer", buffer, &flow);
  g_signal_emit_by_name (sink, "try-pull-preroll", 60 * GST_SECOND, &sample);
  bench_element_free (pipeline);
  if (!sample)
    bench_fail ("the output cannot be downloaded");
  return gst_buffer_ref (gst_sample_get_buffer (sample));
}

gboolean
bench_foreign_stamp (GstBuffer *buffer, guint8 number)
{
  gboolean is_stamped = FALSE;
#ifdef HAVE_CUDA
  GstCudaMemory *memory = GST_CUDA_MEMORY_CAST (gst_buffer_peek_memory (buffer, 0));
  GstMapInfo map;

  if (!gst_is_cuda_memory (&memory->mem) ||
      !gst_memory_map (&memory->mem, &map, GST_MAP_WRITE | GST_MAP_CUDA))
    return FALSE;
  gst_cuda_context_push (memory->context);
  is_stamped =
      CuMemsetD2D8Async ((CUdeviceptr) map.data, STAMP_BYTES, number, STAMP_BYTES, 1,
          gst_cuda_stream_get_handle (gst_cuda_memory_get_stream (memory))) == CUDA_SUCCESS;
  gst_cuda_context_pop (NULL);
  gst_memory_unmap (&memory->mem, &map);
#endif
  return is_stamped;
}
