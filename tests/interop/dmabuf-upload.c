/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Provides the test element dmabufupload, which stands in for a camera or a decoder. Its dma-bufs
 * are memfds. */
#define _GNU_SOURCE
#include "dmabuf-upload.h"

#include "test-layer.h"

#include <gst/allocators/allocators.h>
#include <gst/video/video.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_BYTES 4096

DmabufStyle dmabuf_style;

typedef struct {
  GstBufferPool parent;
  DmabufStyle style;
  GstVideoInfo plain, info;
} DmabufPool;

typedef struct {
  GstElement parent;
  GstPad *src;
  DmabufPool *pool;
} DmabufUpload;

typedef GstBufferPoolClass DmabufPoolClass;
typedef GstElementClass DmabufUploadClass;

GType dmabuf_pool_get_type (void);
GType dmabuf_upload_get_type (void);
G_DEFINE_TYPE (DmabufPool, dmabuf_pool, GST_TYPE_BUFFER_POOL)
G_DEFINE_TYPE (DmabufUpload, dmabuf_upload, GST_TYPE_ELEMENT)

/* The memory starts at an offset of one page in its file. */
static GstMemory *
new_memory (gsize size)
{
  g_autoptr (GstAllocator) allocator = gst_dmabuf_allocator_new ();
  gint fd = memfd_create ("upload", MFD_CLOEXEC);
  GstMemory *memory;

  if (fd < 0 || ftruncate (fd, (off_t) (PAGE_BYTES + size)) != 0)
    g_error ("cannot make a memfd");
  memory = gst_dmabuf_allocator_alloc (allocator, fd, PAGE_BYTES + size);
  gst_memory_resize (memory, PAGE_BYTES, size);
  return memory;
}

static GstFlowReturn
alloc_buffer (GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  DmabufPool *self = (DmabufPool *) pool;
  GstVideoInfo *info = &self->info;
  guint n_planes = GST_VIDEO_INFO_N_PLANES (info);
  guint n_memories = self->style.has_memory_per_plane ? n_planes : 1;

  *buffer = gst_buffer_new ();
  for (guint i = 0; i < n_memories; i++)
    gst_buffer_append_memory (*buffer,
        new_memory ((i + 1 < n_memories ? info->offset[i + 1] : info->size) - info->offset[i]));
  gst_buffer_add_video_meta_full (*buffer, 0, GST_VIDEO_INFO_FORMAT (info), info->width,
      info->height, n_planes, info->offset, info->stride);
  return GST_FLOW_OK;
}

static gboolean
remove_unless_pooled (GstBuffer *buffer, GstMeta **meta, gpointer unused)
{
  if (!GST_META_FLAG_IS_SET (*meta, GST_META_FLAG_POOLED))
    *meta = NULL;
  return TRUE;
}

/* GstBufferPool's default reset_buffer () would resize the memories, and lose their offsets. */
static void
reset_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_TAG_MEMORY);
  gst_buffer_foreach_meta (buffer, remove_unless_pooled, NULL);
}

static void
dmabuf_pool_class_init (DmabufPoolClass *klass)
{
  klass->alloc_buffer = alloc_buffer;
  klass->reset_buffer = reset_buffer;
}

static void
dmabuf_pool_init (DmabufPool *self)
{
}

static gsize
count_rows (const GstVideoInfo *info, guint plane)
{
  return GST_VIDEO_INFO_COMP_HEIGHT (info, plane > 0);
}

static DmabufPool *
open_pool (const GstCaps *caps)
{
  DmabufPool *self = gst_object_ref_sink (g_object_new (dmabuf_pool_get_type (), NULL));
  GstStructure *config = gst_buffer_pool_get_config (&self->parent);
  GstVideoInfo *info = &self->info;

  self->style = dmabuf_style;
  gst_video_info_from_caps (&self->plain, caps);
  *info = self->plain;
  info->size = 0;
  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES (info); p++) {
    info->stride[p] = self->style.extra_stride +
        GST_ROUND_UP_N (info->stride[p], self->style.modifier ? VKF_TEST_TILE_BYTES : 64);
    info->offset[p] = info->size;
    info->size += GST_ROUND_UP_N (
        info->stride[p] * GST_ROUND_UP_N (count_rows (info, p), VKF_TEST_TILE_ROWS), PAGE_BYTES);
  }
  gst_buffer_pool_config_set_params (config, NULL, info->size, 0, 0);
  gst_buffer_pool_set_config (&self->parent, config);
  gst_buffer_pool_set_active (&self->parent, TRUE);
  return self;
}

static void
close_pool (DmabufPool *pool)
{
  gst_buffer_pool_set_active (&pool->parent, FALSE);
  gst_object_unref (pool);
}

static void
copy_plane (const DmabufPool *pool, const GstVideoFrame *from, const GstVideoFrame *to, guint p)
{
  gsize stride = to->info.stride[p];

  for (gsize y = 0; y < count_rows (&pool->info, p); y++) {
    const guint8 *row = (guint8 *) from->data[p] + y * from->info.stride[p];

    for (gsize x = 0; x < (gsize) pool->plain.stride[p]; x++)
      ((guint8 *) to->data[p])[pool->style.modifier ? vkf_test_tiled_offset (stride, x, y)
                                                    : y * stride + x] = row[x];
  }
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *input)
{
  DmabufUpload *self = (DmabufUpload *) parent;
  GstVideoFrame from, to;
  GstBuffer *output;

  if (gst_buffer_pool_acquire_buffer (&self->pool->parent, &output, NULL) != GST_FLOW_OK ||
      !gst_video_frame_map (&from, &self->pool->plain, input, GST_MAP_READ) ||
      !gst_video_frame_map (&to, &self->pool->info, output, GST_MAP_WRITE))
    g_error ("cannot map a frame");
  for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES (&from); p++)
    copy_plane (self->pool, &from, &to, p);
  gst_video_frame_unmap (&from);
  gst_video_frame_unmap (&to);
  gst_buffer_copy_into (output, input, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gst_buffer_unref (input);
  return gst_pad_push (self->src, output);
}

static GstCaps *
add_dmabuf_feature (const GstCaps *plain, const DmabufPool *pool)
{
  GstCaps *caps = gst_caps_copy (plain);
#if GST_CHECK_VERSION(1, 24, 0)
  g_autofree gchar *name = gst_video_dma_drm_fourcc_to_string (
      gst_video_dma_drm_fourcc_from_format (GST_VIDEO_INFO_FORMAT (&pool->info)),
      pool->style.modifier);

  gst_caps_set_simple (
      caps, "format", G_TYPE_STRING, "DMA_DRM", "drm-format", G_TYPE_STRING, name, NULL);
#endif
  gst_caps_set_features_simple (caps, gst_caps_features_from_string ("memory:DMABuf"));
  return caps;
}

static gboolean
sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  DmabufUpload *self = (DmabufUpload *) parent;
  g_autoptr (GstCaps) dmabuf_caps = NULL;
  GstCaps *caps;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return gst_pad_event_default (pad, parent, event);
  gst_event_parse_caps (event, &caps);
  g_clear_pointer (&self->pool, close_pool);
  self->pool = open_pool (caps);
  dmabuf_caps = add_dmabuf_feature (caps, self->pool);
  gst_event_unref (event);
  return gst_pad_push_event (self->src, gst_event_new_caps (dmabuf_caps));
}

static void
finalize (GObject *object)
{
  g_clear_pointer (&((DmabufUpload *) object)->pool, close_pool);
  G_OBJECT_CLASS (dmabuf_upload_parent_class)->finalize (object);
}

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-raw"));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-raw(memory:DMABuf)"));

static void
dmabuf_upload_class_init (DmabufUploadClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  gst_element_class_add_static_pad_template (klass, &sink_template);
  gst_element_class_add_static_pad_template (klass, &src_template);
  gst_element_class_set_static_metadata (
      klass, "dma-buf uploader", "Filter/Video", "Copies frames to memfds", "gst-vkfilters");
}

static void
dmabuf_upload_init (DmabufUpload *self)
{
  GstPad *sink = gst_pad_new_from_static_template (&sink_template, "sink");

  self->src = gst_pad_new_from_static_template (&src_template, "src");
  gst_pad_set_chain_function (sink, chain);
  gst_pad_set_event_function (sink, sink_event);
  gst_element_add_pad (&self->parent, sink);
  gst_element_add_pad (&self->parent, self->src);
}

void
dmabuf_upload_register (void)
{
  gst_element_register (NULL, "dmabufupload", GST_RANK_NONE, dmabuf_upload_get_type ());
}
