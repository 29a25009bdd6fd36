/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Makes an input GstBuffer readable by shaders. The reader tries, in this order: the plugin's own
 * memory, an import of system memory, the VkfOpenFunc for other elements' GPU memory, and a
 * copy into a staging buffer. The root of a GstMemory is its parent, or itself if it has none.
 */
#include "reader.h"

#include <string.h>

#include "pool.h"

#define GST_CAT_DEFAULT vkf_memory_debug

#define MAX_STAGING_POOLS 3
#define MAX_THREADS 16
/* Copying fewer bytes than this takes less time than waking a thread. */
#define MIN_BYTES_PER_THREAD (512 << 10)
/* Smaller memories are faster to copy than to import. */
#define MIN_IMPORT_BYTES (256 << 10)

struct VkfReader {
  VkfDeviceContext *context;
  GstAllocator *allocator;
  GstTaskPool *copy_pool;
  VkfOpenFunc open;
  gpointer opener;
  GDestroyNotify free_opener;
  /* One pool per size. An input has up to three: two tensors, and GstVkfTileMeta's alpha. */
  struct {
    GstBufferPool *pool;
    gsize size;
  } staging[MAX_STAGING_POOLS];
  guint next_staging;
};

VkfReader *
vkf_reader_new (VkfDeviceContext *context)
{
  VkfReader *self = g_new0 (VkfReader, 1);

  self->context = context;
  self->allocator = vkf_allocator_new (context, VKF_ON_HOST);
  self->copy_pool = gst_shared_task_pool_new ();
  gst_shared_task_pool_set_max_threads (GST_SHARED_TASK_POOL (self->copy_pool), MAX_THREADS - 1);
  gst_task_pool_prepare (self->copy_pool, NULL);
  return self;
}

void
vkf_reader_set_opener (VkfReader *self, VkfOpenFunc open, gpointer data, GDestroyNotify free)
{
  if (self->opener)
    self->free_opener (self->opener);
  self->open = open;
  self->opener = data;
  self->free_opener = free;
}

void
vkf_reader_free (VkfReader *self)
{
  vkf_reader_set_opener (self, NULL, NULL, NULL);
  for (gint i = 0; i < MAX_STAGING_POOLS; i++)
    g_clear_pointer (&self->staging[i].pool, vkf_pool_close);
  gst_task_pool_cleanup (self->copy_pool);
  gst_object_unref (self->copy_pool);
  gst_object_unref (self->allocator);
  g_free (self);
}

/* If all rows of `info->layout` start at multiples of 4 bytes, the shaders are specialised for
 * that alignment, so the rows of `view` must have it too. */
static gboolean
shaders_can_read (const VkfFrameInfo *info, const VkfView *view, VkfByteRange range)
{
  gint alignment =
      vkf_frame_info_is_word_aligned (info) ? 4 : vkf_format_sample_size (&info->format);

  for (gint plane = 0; plane < info->format.n_planes; plane++)
    if (view->layout.stride[plane] <= 0 || view->layout.stride[plane] % alignment != 0 ||
        view->layout.offset[plane] % (gsize) alignment != 0)
      return FALSE;
  return view->offset % 4 == 0 && range.end - range.start <= VKF_MAX_BYTES;
}

gboolean
vkf_input_frame_view_in_place (
    const VkfInputFrame *input_frame, VkfMirroredBuffer *mirrored, gsize start, VkfView *view)
{
  const VkfView found = { NULL, mirrored, start + input_frame->memory->offset + input_frame->skip,
    vkf_layout_moved (input_frame->layout, -input_frame->range.start) };

  if (!shaders_can_read (input_frame->info, &found, input_frame->range))
    return FALSE;
  vkf_mirrored_buffer_expect_new_frame (mirrored);
  *view = found;
  view->buffer = gst_buffer_ref (input_frame->buffer);
  return TRUE;
}

/* Attached as qdata to a root GstMemory in system memory when a reader first sees that memory */
typedef struct {
  gint tried; /* set atomically by the thread that attempts the import */
  GstMemory *import; /* set once, atomically */
} ImportState;

G_LOCK_DEFINE_STATIC (import_states);

static void
import_state_free (gpointer data)
{
  ImportState *state = data;

  g_clear_pointer (&state->import, gst_memory_unref);
  g_free (state);
}

static GstMemory *
import_whole (GstAllocator *allocator, GstMemory *root)
{
  GstMemory *import;
  GstMapInfo map;

  if (!gst_memory_map (root, &map, GST_MAP_READ))
    return NULL;
  import = vkf_allocator_import (allocator, map.data - root->offset, root->maxsize);
  gst_memory_unmap (root, &map);
  return import;
}

/* Returns a Vulkan import of the root of `memory`, or NULL if the frame should be copied. The root
 * owns the import. Importing takes longer than copying once, so a memory is imported only when it
 * arrives for the second time, which shows that it is recycled, as by a decoder's pool. */
static GstMemory *
find_import (GstAllocator *allocator, const VkfDevice *device, GstMemory *memory)
{
  GstMemory *root = memory->parent ? memory->parent : memory;
  GQuark key = g_quark_from_static_string ("vkf-import-state");
  GstMemory *import;
  gboolean is_first;
  ImportState *state;

  if (!device->physical.import_alignment || memory->size < MIN_IMPORT_BYTES ||
      memory->size < root->maxsize / 2)
    return NULL;
  /* Only system memory is sure to keep its address. Drivers pin imported pages for writing, and
   * read-only pages cause VK_ERROR_DEVICE_LOST on Intel's driver. */
  if (!gst_memory_is_type (root, GST_ALLOCATOR_SYSMEM) || GST_MEMORY_IS_READONLY (root))
    return NULL;

  G_LOCK (import_states);
  state = gst_mini_object_get_qdata (GST_MINI_OBJECT (root), key);
  is_first = state == NULL;
  if (is_first)
    gst_mini_object_set_qdata (
        GST_MINI_OBJECT (root), key, g_new0 (ImportState, 1), import_state_free);
  G_UNLOCK (import_states);
  if (is_first)
    return NULL;

  /* While one thread imports, other threads find no import yet, and copy the frame. */
  if (g_atomic_int_compare_and_exchange (&state->tried, FALSE, TRUE))
    g_atomic_pointer_set (&state->import, import_whole (allocator, root));
  import = g_atomic_pointer_get (&state->import);
  return import && vkf_memory_get_mirrored (import, device) ? import : NULL;
}

static gboolean
open_in_place (VkfReader *self, const VkfInputFrame *input_frame, VkfView *view)
{
  const VkfDevice *device = vkf_device_context_get_device (self->context);
  VkfMirroredBuffer *mirrored = vkf_memory_get_mirrored (input_frame->memory, device);
  GstMemory *import;

  if (mirrored)
    return vkf_input_frame_view_in_place (input_frame, mirrored, 0, view);
  import = find_import (self->allocator, device, input_frame->memory);
  return import &&
      vkf_input_frame_view_in_place (
          input_frame, vkf_memory_get_mirrored (import, device), import->offset, view);
}

/* One thread's share of a copy: part `index` of `count` equal parts of each plane */
typedef struct {
  const VkfPlaneCopy *planes;
  guint n_planes;
  gsize index, count;
  gpointer task;
} Part;

static void
copy_part (gpointer data)
{
  const Part *part = data;

  for (guint i = 0; i < part->n_planes; i++) {
    const VkfPlaneCopy *plane = &part->planes[i];
    gboolean is_contiguous = plane->src_stride == plane->dst_stride;
    gsize total = is_contiguous ? (plane->rows - 1) * (gsize) plane->dst_stride + plane->row_bytes
                                : plane->rows;
    gsize start = (gsize) ((guint64) total * part->index / part->count);
    gsize end = (gsize) ((guint64) total * (part->index + 1) / part->count);

    if (is_contiguous)
      memcpy (plane->dst + start, plane->src + start, end - start);
    for (gssize row = (gssize) start; !is_contiguous && row < (gssize) end; row++)
      memcpy (plane->dst + row * plane->dst_stride, plane->src + row * plane->src_stride,
          plane->row_bytes);
  }
}

/* One thread copies at only a tenth of PCIe's speed, so large frames are split among threads. */
static void
copy_in_parallel (GstTaskPool *pool, const VkfPlaneCopy *planes, guint n_planes, guint n_threads)
{
  Part parts[MAX_THREADS];
  gsize bytes = 0, count = n_threads;

  for (guint i = 0; i < n_planes; i++)
    bytes += planes[i].rows * planes[i].row_bytes;
  if (count == 0 && bytes >= 2 * (gsize) MIN_BYTES_PER_THREAD)
    count = MIN (g_get_num_processors (), bytes / MIN_BYTES_PER_THREAD);
  count = CLAMP (count, 1, MAX_THREADS);

  /* The calling thread copies the last part, and any part that the task pool did not accept. */
  for (gsize i = 0; i < count; i++) {
    parts[i] = (Part){ planes, n_planes, i, count };
    if (i + 1 < count)
      parts[i].task = gst_task_pool_push (pool, copy_part, &parts[i], NULL);
    if (!parts[i].task)
      copy_part (&parts[i]);
  }
  for (gsize i = 0; i < count; i++)
    if (parts[i].task)
      gst_task_pool_join (pool, parts[i].task);
}

static GstBuffer *
acquire_staging (VkfReader *self, const VkfFrameInfo *info)
{
  gsize size = vkf_frame_info_bytes (info);
  guint i = 0;

  while (i < MAX_STAGING_POOLS && self->staging[i].size != size)
    i++;
  if (i == MAX_STAGING_POOLS) {
    VkfFrameInfo one_tensor;

    vkf_frame_info_get_tensor (info, 0, &one_tensor);
    i = self->next_staging++ % MAX_STAGING_POOLS;
    g_clear_pointer (&self->staging[i].pool, vkf_pool_close);
    self->staging[i].pool = vkf_pool_open (self->context, VKF_ON_HOST, &one_tensor);
    self->staging[i].size = size;
  }
  return vkf_pool_take (self->staging[i].pool);
}

/* Planes are mapped one by one, so that gst_buffer_map () need not merge separate memories. */
static gboolean
copy_planes (VkfReader *self, GstBuffer *buffer, const VkfFrameInfo *info, const VkfLayout *layout,
    guint n_threads, guint8 *dst)
{
  VkfPlaneCopy planes[VKF_MAX_COMPONENTS];
  GstMapInfo maps[VKF_MAX_COMPONENTS];
  gint mapped = 0;

  for (; mapped < vkf_planes_count (info); mapped++) {
    VkfByteRange range = vkf_plane_range (info, layout, mapped);
    guint index, count;
    gsize skip;

    if (!gst_buffer_find_memory (buffer, (gsize) range.start, (gsize) (range.end - range.start),
            &index, &count, &skip) ||
        !gst_buffer_map_range (buffer, index, (gint) count, &maps[mapped], GST_MAP_READ))
      break;
    planes[mapped] = vkf_plane_geometry (info, layout, mapped);
    planes[mapped].src = maps[mapped].data + skip + (layout->offset[mapped] - (gsize) range.start);
    planes[mapped].dst = dst + info->layout.offset[mapped];
  }

  if (mapped == vkf_planes_count (info))
    copy_in_parallel (self->copy_pool, planes, (guint) mapped, n_threads);
  for (gint i = 0; i < mapped; i++)
    gst_buffer_unmap (buffer, &maps[i]);
  return mapped == vkf_planes_count (info);
}

gboolean
vkf_reader_open (VkfReader *self, GstBuffer *buffer, const VkfFrameInfo *info,
    const VkfLayout *layout, guint n_threads, VkfView *view, GError **error)
{
  g_autoptr (GstBuffer) staging = NULL;
  guint index, count;
  gboolean copied;
  GstMapInfo map;
  VkfInputFrame input_frame = { buffer, info, layout };

  *view = (VkfView){ 0 };
  input_frame.is_in_bounds =
      vkf_planes_check_bounds (buffer, info, layout, &input_frame.range, NULL);
  if (input_frame.is_in_bounds &&
      gst_buffer_find_memory (buffer, (gsize) input_frame.range.start,
          (gsize) (input_frame.range.end - input_frame.range.start), &index, &count,
          &input_frame.skip) &&
      count == 1)
    input_frame.memory = gst_buffer_peek_memory (buffer, index);
  if (input_frame.memory && open_in_place (self, &input_frame, view))
    return TRUE;
  if (self->open && !self->open (self->opener, &input_frame, view, error))
    return FALSE;
  if (view->buffer)
    return TRUE;
  if (!input_frame.is_in_bounds)
    return vkf_planes_check_bounds (buffer, info, layout, &input_frame.range, error);

  staging = acquire_staging (self, info);
  if (!staging || !gst_buffer_map (staging, &map, GST_MAP_WRITE))
    return FALSE;
  GST_LOG ("copy %" G_GSIZE_FORMAT " bytes for %s", map.size,
      vkf_device_context_get_name (self->context));
  copied = copy_planes (self, buffer, info, layout, n_threads, map.data);
  gst_buffer_unmap (staging, &map);
  if (!copied)
    return vkf_refuse (error, VKF_ERROR_READ, "Cannot map the input buffer");

  *view = (VkfView){
    .mirrored = vkf_buffer_get_mirrored (staging, 0),
    .layout = info->layout,
  };
  view->buffer = g_steal_pointer (&staging);
  return TRUE;
}

gboolean
vkf_reader_open_tensor (VkfReader *self, GstBuffer *buffer, const VkfFrameInfo *info,
    const VkfLayout *layout, guint n, guint n_threads, VkfView *view, GError **error)
{
  VkfFrameInfo tensor;
  gsize offset = vkf_frame_info_get_tensor (info, n, &tensor);
  const VkfLayout moved = vkf_layout_moved (n == 0 ? layout : &tensor.layout, (gssize) offset);

  return vkf_reader_open (self, buffer, &tensor, &moved, n_threads, view, error);
}
