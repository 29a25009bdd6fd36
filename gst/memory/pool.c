/* SPDX-License-Identifier: LGPL-2.1-or-later
 * A GstBufferPool of the plugin's own memory (allocator.h). It does not offer
 * GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT, with which avdec_h264 would copy every frame.
 */
#include "pool.h"

#include "format/parse.h"

#define VKF_TYPE_POOL (vkf_pool_get_type ())
G_DECLARE_FINAL_TYPE (VkfPool, vkf_pool, VKF, POOL, GstBufferPool)

struct _VkfPool {
  GstBufferPool parent;
  GstAllocator *allocator;
  GstAllocationParams params;
  guint n_memories; /* per buffer, one for each tensor */
  gsize sizes[VKF_MAX_TENSORS];
  gboolean adds_video_meta;
  VkfFrameInfo video;
};

G_DEFINE_TYPE (VkfPool, vkf_pool, GST_TYPE_BUFFER_POOL)

static const gchar **
vkf_pool_get_options (GstBufferPool *pool)
{
  static const gchar *options[] = { GST_BUFFER_POOL_OPTION_VIDEO_META, NULL };

  return options;
}

static gboolean
vkf_pool_set_config (GstBufferPool *pool, GstStructure *config)
{
  VkfPool *self = VKF_POOL (pool);
  guint size, min_buffers, max_buffers;
  GstCaps *caps;

  if (!gst_buffer_pool_config_get_params (config, &caps, &size, &min_buffers, &max_buffers) ||
      !gst_buffer_pool_config_get_allocator (config, NULL, &self->params))
    return FALSE;

  self->adds_video_meta = FALSE;
  if (caps && !vkf_structure_is_tensor (gst_caps_get_structure (caps, 0))) {
    if (!vkf_frame_info_from_structure (
            &self->video, gst_caps_get_structure (caps, 0), VKF_TENSOR_LAYOUT_AUTO, NULL))
      return FALSE;
    size = MAX (size, (guint) self->video.image_bytes);
    /* pngdec writes two bytes past the end of an ARGB64 frame. */
    if (self->video.format.video_format == GST_VIDEO_FORMAT_ARGB64)
      self->params.padding = MAX (self->params.padding, 2);
    self->adds_video_meta = self->video.format.video_format != GST_VIDEO_FORMAT_UNKNOWN &&
        gst_buffer_pool_config_has_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  }

  self->sizes[0] = size;
  for (guint n = 1; n < self->n_memories; n++)
    self->sizes[0] -= self->sizes[n];
  gst_buffer_pool_config_set_params (config, caps, size, min_buffers, max_buffers);
  return GST_BUFFER_POOL_CLASS (vkf_pool_parent_class)->set_config (pool, config);
}

static GstFlowReturn
vkf_pool_alloc_buffer (GstBufferPool *pool, GstBuffer **result, GstBufferPoolAcquireParams *params)
{
  VkfPool *self = VKF_POOL (pool);
  VkfFrameInfo *video = &self->video;
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  for (guint n = 0; n < self->n_memories; n++) {
    GstMemory *memory = gst_allocator_alloc (self->allocator, self->sizes[n], &self->params);

    if (!memory)
      return GST_FLOW_ERROR;
    gst_buffer_append_memory (buffer, memory);
  }
  if (self->adds_video_meta)
    gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, video->format.video_format,
        (guint) video->size[VKF_X], (guint) video->size[VKF_Y], (guint) video->format.n_planes,
        video->layout.offset, video->layout.stride);
  *result = g_steal_pointer (&buffer);
  return GST_FLOW_OK;
}

static void
vkf_pool_finalize (GObject *object)
{
  gst_object_unref (VKF_POOL (object)->allocator);
  G_OBJECT_CLASS (vkf_pool_parent_class)->finalize (object);
}

static void
vkf_pool_class_init (VkfPoolClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = vkf_pool_finalize;
  GST_BUFFER_POOL_CLASS (klass)->get_options = vkf_pool_get_options;
  GST_BUFFER_POOL_CLASS (klass)->set_config = vkf_pool_set_config;
  GST_BUFFER_POOL_CLASS (klass)->alloc_buffer = vkf_pool_alloc_buffer;
}

static void
vkf_pool_init (VkfPool *self)
{
}

/* A buffer gets one GstMemory for each tensor of `info`, or just one for video or a NULL `info`. */
static GstBufferPool *
pool_new (GstAllocator *allocator, GstCaps *caps, gsize size, const VkfFrameInfo *info)
{
  VkfPool *self = g_object_new (VKF_TYPE_POOL, NULL);
  GstStructure *config = gst_buffer_pool_get_config (GST_BUFFER_POOL (self));

  self->allocator = gst_object_ref (allocator);
  self->n_memories = info ? vkf_frame_info_n_tensors (info) : 1;
  for (guint n = 1; n < self->n_memories; n++) {
    VkfFrameInfo tensor;

    vkf_frame_info_get_tensor (info, n, &tensor);
    self->sizes[n] = vkf_frame_info_bytes (&tensor);
  }
  gst_buffer_pool_config_set_params (config, caps, (guint) size, 0, 0);
  gst_buffer_pool_config_set_allocator (config, allocator, NULL);
  gst_buffer_pool_set_config (GST_BUFFER_POOL (self), config);
  return gst_object_ref_sink (self);
}

GstBufferPool *
vkf_pool_new_for_upstream (GstAllocator *allocator, GstCaps *caps, gsize size)
{
  return pool_new (allocator, caps, size, NULL);
}

GstBufferPool *
vkf_pool_open (VkfDeviceContext *context, VkfLocation home, const VkfFrameInfo *info)
{
  g_autoptr (GstAllocator) allocator = vkf_allocator_new (context, home);
  GstBufferPool *pool = pool_new (allocator, NULL, vkf_frame_info_buffer_bytes (info), info);

  gst_buffer_pool_set_active (pool, TRUE);
  return pool;
}

GstBuffer *
vkf_pool_take (GstBufferPool *pool)
{
  GstBuffer *buffer = NULL;

  gst_buffer_pool_acquire_buffer (pool, &buffer, NULL);
  return buffer;
}

void
vkf_pool_close (GstBufferPool *pool)
{
  gst_buffer_pool_set_active (pool, FALSE);
  gst_object_unref (pool);
}
