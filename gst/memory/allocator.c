/* SPDX-License-Identifier: LGPL-2.1-or-later
 * The allocator. Mapping waits for the GPU, and downloads if it must.
 */
#include "allocator.h"

#include <string.h>

/* Mapped Vulkan memory is aligned to 64 bytes at least. */
#define MAX_ALIGN_MASK 63

typedef struct {
  GstMemory parent;
  VkfStorage storage; /* unused in a shared part of another memory */
} VkfMemory;

#define VKF_TYPE_ALLOCATOR (vkf_allocator_get_type ())
G_DECLARE_FINAL_TYPE (VkfAllocator, vkf_allocator, VKF, ALLOCATOR, GstAllocator)

struct _VkfAllocator {
  GstAllocator parent;
  VkfClient *client;
  VkfLocation home;
};

G_DEFINE_TYPE (VkfAllocator, vkf_allocator, GST_TYPE_ALLOCATOR)

GType
vkf_device_memory_meta_api_get_type (void)
{
  /* The tag makes filters that write their own output drop it from the queries they pass on. */
  static const gchar *tags[] = { GST_META_TAG_MEMORY_STR, NULL };
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, gst_meta_api_type_register ("GstVkfDeviceMemoryMetaAPI", tags));
  return type;
}

static VkfStorage *
storage_of (GstMemory *memory)
{
  return &((VkfMemory *) (memory->parent ? memory->parent : memory))->storage;
}

static VkfClient *
client_of (const GstMemory *memory)
{
  return VKF_ALLOCATOR (memory->allocator)->client;
}

VkfStorage *
vkf_memory_get_storage (GstMemory *memory, const VkfDevice *device)
{
  return VKF_IS_ALLOCATOR (memory->allocator) && client_of (memory)->device == device
      ? storage_of (memory)
      : NULL;
}

static GstMemory *
memory_new (GstAllocator *allocator, VkfBlock *block, GstMemoryFlags flags, gsize maxsize,
    gsize offset, gsize size)
{
  VkfMemory *memory = g_new0 (VkfMemory, 1);

  gst_memory_init (&memory->parent, flags, allocator, NULL, maxsize, MAX_ALIGN_MASK, offset, size);
  vkf_storage_init (&memory->storage, block, maxsize);
  memory->storage.is_frame = TRUE;
  return &memory->parent;
}

static GstMemory *
vkf_allocator_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  VkfAllocator *self = VKF_ALLOCATOR (allocator);
  gsize maxsize = params->prefix + size + params->padding;
  g_autoptr (GError) error = NULL;
  VkfBlock *block;
  GstMemory *memory;

  if (params->align > MAX_ALIGN_MASK)
    return gst_allocator_alloc (NULL, size, params);

  block = vkf_block_new (self->client->device, self->home, maxsize, &error);
  if (!block) {
    vkf_client_fail (self->client, error);
    return NULL;
  }

  memory = memory_new (allocator, block, params->flags, MAX (maxsize, 1), params->prefix, size);
  if (block->data && maxsize > size) {
    memset (block->data, 0, params->prefix);
    memset (block->data + params->prefix + size, 0, params->padding);
    storage_of (memory)->unflushed = TRUE;
  }
  return memory;
}

GstMemory *
vkf_allocator_import (GstAllocator *allocator, gpointer data, gsize size)
{
  VkfBlock *block = vkf_block_import (VKF_ALLOCATOR (allocator)->client->device, data, size);
  GstMemory *memory;
  gsize lead;

  if (!block)
    return NULL;
  lead = (gsize) ((guint8 *) data - block->data);
  memory = memory_new (allocator, block, 0, lead + size, lead, size);
  storage_of (memory)->start = lead;
  return memory;
}

static void
vkf_allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  vkf_storage_clear (&((VkfMemory *) memory)->storage);
  g_free (memory);
}

static gboolean
make_ready_for_cpu (VkfStorage *storage, VkfClient *client, gboolean writes, GError **error)
{
  VkfScheduler *queue = client->device->scheduler;
  VkfBlock *host;
  guint64 ticket;
  gboolean ready;

  if (!vkf_storage_download (storage, client, error))
    return FALSE;

  vkf_scheduler_lock (queue);
  host = storage->blocks[VKF_ON_HOST];
  ticket = writes ? host->last_use.ticket : host->last_write.ticket;
  vkf_scheduler_unlock (queue);
  if (!vkf_scheduler_wait (queue, ticket, error))
    return FALSE;

  vkf_scheduler_lock (queue);
  ready = !storage->uninvalidated || vkf_block_invalidate (host, error);
  storage->uninvalidated = !ready;
  if (ready && writes) {
    storage->write_maps++;
    storage->unflushed = TRUE;
    storage->valid[VKF_ON_DEVICE] = FALSE;
    host->cleared = FALSE;
  }
  vkf_scheduler_unlock (queue);
  return ready;
}

static gpointer
memory_map (GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
  VkfStorage *storage = storage_of (memory);
  g_autoptr (GError) error = NULL;

  if (make_ready_for_cpu (storage, client_of (memory), (info->flags & GST_MAP_WRITE) != 0, &error))
    return storage->blocks[VKF_ON_HOST]->data;
  /* Stock filters only warn when a map fails. */
  vkf_client_fail (client_of (memory), error);
  return NULL;
}

static void
memory_unmap (GstMemory *memory, GstMapInfo *info)
{
  VkfScheduler *queue = client_of (memory)->device->scheduler;
  VkfStorage *storage = storage_of (memory);

  if (!(info->flags & GST_MAP_WRITE))
    return;
  vkf_scheduler_lock (queue);
  storage->write_maps--;
  storage->valid[VKF_ON_DEVICE] = FALSE;
  vkf_scheduler_unlock (queue);
}

static GstMemory *
memory_share (GstMemory *memory, gssize offset, gssize size)
{
  GstMemory *root = memory->parent ? memory->parent : memory;
  VkfMemory *part = g_new0 (VkfMemory, 1);

  gst_memory_init (&part->parent, GST_MINI_OBJECT_FLAGS (root) | GST_MINI_OBJECT_FLAG_LOCK_READONLY,
      memory->allocator, root, memory->maxsize, memory->align, memory->offset + (gsize) offset,
      size < 0 ? memory->size - (gsize) offset : (gsize) size);
  return &part->parent;
}

static void
vkf_allocator_finalize (GObject *object)
{
  vkf_client_unref (VKF_ALLOCATOR (object)->client);
  G_OBJECT_CLASS (vkf_allocator_parent_class)->finalize (object);
}

static void
vkf_allocator_class_init (VkfAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = vkf_allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = vkf_allocator_alloc;
  GST_ALLOCATOR_CLASS (klass)->free = vkf_allocator_free;
}

static void
vkf_allocator_init (VkfAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = "VkfMemory";
  allocator->mem_map_full = memory_map;
  allocator->mem_unmap_full = memory_unmap;
  allocator->mem_share = memory_share;
  /* Makes copies of our memory plain system memory. */
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GstAllocator *
vkf_allocator_new (VkfClient *client, VkfLocation home)
{
  VkfAllocator *self = g_object_new (VKF_TYPE_ALLOCATOR, NULL);

  self->client = vkf_client_ref (client);
  self->home = vkf_device_is_unified (client->device) ? VKF_ON_HOST : home;
  return gst_object_ref_sink (self);
}
