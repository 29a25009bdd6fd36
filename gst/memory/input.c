/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Checks a buffer against its layout, and finds, imports or copies its bytes.
 */
#include "input.h"

#include "copy.h"
#include "error.h"
#include "pool.h"

#define GST_CAT_DEFAULT vkf_memory_debug

/* Anything smaller is copied sooner than it is imported. */
#define MIN_IMPORT_BYTES (256 << 10)
#define MAX_STAGING_POOLS 3

struct VkfReader {
  VkfClient *client;
  GstAllocator *allocator;
  VkfCopier *copier;
  /* The last few sizes: a buffer may hold two tensors, and come with its alpha. */
  struct {
    GstBufferPool *pool;
    gsize size;
  } staging[MAX_STAGING_POOLS];
  guint next_staging;
};

/* Bytes of a buffer, end excluded */
typedef struct {
  gint64 start, end;
} Extent;

/* Hangs on foreign memory from its first visit on, and dies with it */
typedef struct {
  gboolean tried;
  GstMemory *import;
} Visit;

G_LOCK_DEFINE_STATIC (visits);

VkfReader *
vkf_reader_new (VkfClient *client)
{
  VkfReader *self = g_new0 (VkfReader, 1);

  self->client = client;
  self->allocator = vkf_allocator_new (client, VKF_ON_HOST);
  self->copier = vkf_copier_new ();
  return self;
}

void
vkf_reader_free (VkfReader *self)
{
  for (gint i = 0; i < MAX_STAGING_POOLS; i++)
    g_clear_pointer (&self->staging[i].pool, vkf_pool_close);
  vkf_copier_free (self->copier);
  gst_object_unref (self->allocator);
  g_free (self);
}

void
vkf_input_clear (VkfInput *input)
{
  gst_clear_buffer (&input->buffer);
}

/* A tensor, however many images it has, is moved as one row. */
static VkfPlaneCopy
plane_shape (const VkfFrameInfo *info, const VkfLayout *layout, gint plane)
{
  if (vkf_format_is_tensor (&info->format))
    return (VkfPlaneCopy){ .row_bytes = vkf_frame_info_bytes (info), .rows = 1 };
  return (VkfPlaneCopy){
    .src_stride = layout->stride[plane],
    .dst_stride = info->layout.stride[plane],
    .row_bytes = vkf_frame_info_row_bytes (info, plane),
    .rows = (gsize) vkf_frame_info_plane_rows (info, plane),
  };
}

static gint
n_pieces (const VkfFrameInfo *info)
{
  return vkf_format_is_tensor (&info->format) ? 1 : info->format.n_planes;
}

static Extent
plane_extent (const VkfFrameInfo *info, const VkfLayout *layout, gint plane)
{
  VkfPlaneCopy shape = plane_shape (info, layout, plane);
  gint64 first_row = (gint64) MIN (layout->offset[plane], G_MAXINT64 / 2);
  gint64 last_row = first_row + (gint64) (shape.rows - 1) * shape.src_stride;

  return (
      Extent){ MIN (first_row, last_row), MAX (first_row, last_row) + (gint64) shape.row_bytes };
}

static gboolean
measure (GstBuffer *buffer, const VkfFrameInfo *info, const VkfLayout *layout, Extent *whole,
    GError **error)
{
  *whole = (Extent){ G_MAXINT64, 0 };
  for (gint plane = 0; plane < n_pieces (info); plane++) {
    VkfPlaneCopy shape = plane_shape (info, layout, plane);
    Extent extent = plane_extent (info, layout, plane);

    if (shape.rows > 1 && (gsize) ABS (shape.src_stride) < shape.row_bytes)
      return vkf_refuse_format (error,
          "The stride of plane %d is %d, but its rows have %" G_GSIZE_FORMAT " bytes", plane,
          layout->stride[plane], shape.row_bytes);
    whole->start = MIN (whole->start, extent.start);
    whole->end = MAX (whole->end, extent.end);
  }

  if (whole->start < 0 || whole->end > (gint64) gst_buffer_get_size (buffer))
    return vkf_refuse_format (error,
        "The buffer is too short: it has %" G_GSIZE_FORMAT " bytes, but its planes reach from "
        "%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
        gst_buffer_get_size (buffer), whole->start, whole->end);
  return TRUE;
}

gboolean
vkf_layout_check (
    GstBuffer *buffer, const VkfFrameInfo *info, const VkfLayout *layout, GError **error)
{
  Extent extent;

  return measure (buffer, info, layout, &extent, error);
}

static void
visit_free (gpointer data)
{
  Visit *visit = data;

  g_clear_pointer (&visit->import, gst_memory_unref);
  g_free (visit);
}

static GstMemory *
import_whole (VkfReader *self, GstMemory *root)
{
  GstMemory *import;
  GstMapInfo map;

  if (!gst_memory_map (root, &map, GST_MAP_READ))
    return NULL;
  import = vkf_allocator_import (self->allocator, map.data - root->offset, root->maxsize);
  gst_memory_unmap (root, &map);
  return import;
}

/* An import costs more than a copy, so it is made only for memory that has come back. Only system
 * memory is sure to stay at its address. */
static GstMemory *
find_import (VkfReader *self, GstMemory *memory)
{
  const VkfDevice *device = self->client->device;
  GstMemory *root = memory->parent ? memory->parent : memory;
  GQuark key = g_quark_from_static_string ("vkf-visit");
  GstMemory *import = NULL;
  Visit *visit;

  if (!device->adapter.import_alignment || memory->size < MIN_IMPORT_BYTES ||
      root->maxsize / 2 > memory->size || !gst_memory_is_type (root, GST_ALLOCATOR_SYSMEM))
    return NULL;

  G_LOCK (visits);
  visit = gst_mini_object_get_qdata (GST_MINI_OBJECT (root), key);
  if (!visit) {
    visit = g_new0 (Visit, 1);
    gst_mini_object_set_qdata (GST_MINI_OBJECT (root), key, visit, visit_free);
  } else if (!visit->tried) {
    visit->tried = TRUE;
    visit->import = import_whole (self, root);
  }
  if (visit->import && vkf_memory_get_storage (visit->import, device))
    import = visit->import;
  G_UNLOCK (visits);
  return import;
}

/* Shaders are built for the default layout's alignment. */
static gboolean
shaders_can_read (const VkfFrameInfo *info, const VkfInput *input, Extent extent)
{
  gint unit = vkf_frame_info_is_word_aligned (info) ? 4 : vkf_format_sample_size (&info->format);

  for (gint plane = 0; plane < info->format.n_planes; plane++)
    if (input->layout.stride[plane] <= 0 || input->layout.stride[plane] % unit != 0 ||
        input->layout.offset[plane] % (gsize) unit != 0)
      return FALSE;
  return input->offset % 4 == 0 && extent.end - extent.start <= VKF_MAX_BYTES;
}

static gboolean
open_in_place (VkfReader *self, GstBuffer *buffer, const VkfFrameInfo *info,
    const VkfLayout *layout, Extent extent, VkfInput *input)
{
  VkfDevice *device = self->client->device;
  GstMemory *memory, *import;
  guint index, count;
  gsize skip;

  if (!gst_buffer_find_memory (buffer, (gsize) extent.start, (gsize) (extent.end - extent.start),
          &index, &count, &skip) ||
      count != 1)
    return FALSE;

  memory = gst_buffer_peek_memory (buffer, index);
  *input = (VkfInput){ NULL, vkf_memory_get_storage (memory, device), memory->offset + skip,
    vkf_layout_moved (layout, -extent.start) };

  if (!input->storage && (import = find_import (self, memory))) {
    input->storage = vkf_memory_get_storage (import, device);
    input->offset += import->offset;
    /* Its owner writes without telling us. */
    vkf_scheduler_lock (device->scheduler);
    input->storage->valid[VKF_ON_DEVICE] = FALSE;
    vkf_scheduler_unlock (device->scheduler);
  }
  if (!input->storage || !shaders_can_read (info, input, extent))
    return FALSE;
  input->buffer = gst_buffer_ref (buffer);
  return TRUE;
}

static GstBuffer *
acquire_staging (VkfReader *self, gsize size)
{
  GstBuffer *buffer = NULL;
  guint i = 0;

  while (i < MAX_STAGING_POOLS && self->staging[i].size != size)
    i++;
  if (i == MAX_STAGING_POOLS) {
    i = self->next_staging++ % MAX_STAGING_POOLS;
    g_clear_pointer (&self->staging[i].pool, vkf_pool_close);
    self->staging[i].pool = vkf_pool_new (self->allocator, NULL, size, 0);
    self->staging[i].size = size;
    gst_buffer_pool_set_active (self->staging[i].pool, TRUE);
  }
  gst_buffer_pool_acquire_buffer (self->staging[i].pool, &buffer, NULL);
  return buffer;
}

/* Planes are mapped one by one, so that separate memories need no merging. */
static gboolean
copy_planes (VkfReader *self, GstBuffer *buffer, const VkfFrameInfo *info, const VkfLayout *layout,
    guint n_threads, guint8 *dst)
{
  VkfPlaneCopy planes[VKF_MAX_COMPONENTS];
  GstMapInfo maps[VKF_MAX_COMPONENTS];
  gint mapped = 0;

  for (; mapped < n_pieces (info); mapped++) {
    Extent extent = plane_extent (info, layout, mapped);
    guint index, count;
    gsize skip;

    if (!gst_buffer_find_memory (buffer, (gsize) extent.start, (gsize) (extent.end - extent.start),
            &index, &count, &skip) ||
        !gst_buffer_map_range (buffer, index, (gint) count, &maps[mapped], GST_MAP_READ))
      break;
    planes[mapped] = plane_shape (info, layout, mapped);
    planes[mapped].src = maps[mapped].data + skip + (layout->offset[mapped] - (gsize) extent.start);
    planes[mapped].dst = dst + info->layout.offset[mapped];
  }

  if (mapped == n_pieces (info))
    vkf_copier_run (self->copier, planes, (guint) mapped, n_threads);
  for (gint i = 0; i < mapped; i++)
    gst_buffer_unmap (buffer, &maps[i]);
  return mapped == n_pieces (info);
}

gboolean
vkf_reader_open (VkfReader *self, GstBuffer *buffer, const VkfFrameInfo *info,
    const VkfLayout *layout, guint n_threads, VkfInput *input, GError **error)
{
  g_autoptr (GstBuffer) staging = NULL;
  gboolean copied;
  GstMapInfo map;
  Extent extent;

  if (!measure (buffer, info, layout, &extent, error))
    return FALSE;
  if (open_in_place (self, buffer, info, layout, extent, input))
    return TRUE;

  staging = acquire_staging (self, vkf_frame_info_bytes (info));
  if (!staging || !gst_buffer_map (staging, &map, GST_MAP_WRITE))
    return FALSE;
  GST_LOG ("copy %" G_GSIZE_FORMAT " bytes for %s", map.size, self->client->name);
  copied = copy_planes (self, buffer, info, layout, n_threads, map.data);
  gst_buffer_unmap (staging, &map);
  if (!copied) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, "Cannot map the input buffer");
    return FALSE;
  }

  *input = (VkfInput){
    .storage = vkf_memory_get_storage (gst_buffer_peek_memory (staging, 0), self->client->device),
    .layout = info->layout,
  };
  input->buffer = g_steal_pointer (&staging);
  return TRUE;
}
